"""The names in view while a spec is lowered, and the state that the lowering's parts share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from math import inf

from cyclone_py import limits
from cyclone_py.diagnostics import Code, Edit, Problems, Severity
from cyclone_py.model import hints
from cyclone_py.model.core import NOWHERE, Channel, Check, Role, Variable
from cyclone_py.model.index import SymbolIndex, SymbolKind
from cyclone_py.model.meanings import ERROR, Family, Instance, Meaning, Namespace, Value
from cyclone_py.source import Span, Spanned
from cyclone_py.syntax import tree
from cyclone_py.terms.build import Terms
from cyclone_py.terms.term import Term, variable
from cyclone_py.terms.types import BOOL_TYPE, Type


def span_of(syntax: Spanned) -> Span:
    return Span(syntax.start, syntax.end)


class Scope:
    def __init__(self, problems: Problems, spec: tree.Spec, check_time: Callable[[], None], index: SymbolIndex) -> None:
        self.problems, self.index = problems, index
        self.terms = Terms()
        self.globals = Namespace(spec.declarations)
        self.locals: dict[str, Variable] = {}
        self._local_offsets: dict[str, int] = {}
        self.families: dict[str, Family] = {}
        # The machine whose code is being lowered. All code of a plain graph is in its one machine.
        self.instance: Instance | None = None
        self.enum_members: dict[str, None] = {}
        # The graph's own variables and constants; an instance keeps its own.
        self.variables: list[Variable] = []
        self.channels: list[Channel] = []
        self.starting: dict[Term, Term] = {}
        # What reading a variable's `where` checks, by its cell.
        self.where_readings: dict[Term, tuple[Check, ...]] = {}
        self.deadlock = variable("deadlock", BOOL_TYPE, NOWHERE)
        self.operation_types: dict[tuple[int, int], str] = {}
        # The hidden variables behind `initial` and `old`, and the cell or test that each of their cells follows.
        self.copies: list[Variable] = []
        self.initial_cells: dict[Term, Term] = {}
        self.old_cells: dict[Term, Term] = {}
        # The variable that holds each cell, as of the last copy made.
        self.wholes: dict[Term, Variable] = {}
        # How many calls are being inlined. Their code was checked before.
        self.inlining = 0
        # A function sees only what is declared before this offset.
        self._horizon: float = inf
        self._skipped_words = spec.skipped_words
        self._checks_start, self._check_keeps_built_ins = spec.checks_start or inf, spec.check_keeps_built_ins
        self._check_time = check_time
        self._expansion = 0

    def report(self, code: Code, span: Spanned, message: str, edit: Edit | None = None) -> Value:
        # Inlined code has had its diagnostics, but an error must never go unsaid.
        if not self.inlining or (code.severity is Severity.ERROR and not self.problems.errors):
            self.problems.add(code, span, message, edit)
        return ERROR

    def unknown(self, kind: str, name: tree.Name, candidates: Iterable[str], hint: hints.Hint | None = None) -> None:
        if name.text in self._skipped_words:
            return
        advice, mend = hint or hints.spelling(name.text, [*candidates, *sorted(self._skipped_words)])
        self.report(
            Code.UNKNOWN_NAME, name, f"unknown {kind} '{name.text}'{advice}", Edit(name, mend) if mend else None
        )

    # Data names

    @property
    def _namespaces(self) -> tuple[Namespace, ...]:
        return (self.instance.names, self.globals) if self.instance else (self.globals,)

    def find(self, name: str) -> Meaning | None:
        """What the name means here, if anything. A machine's own name hides the graph's."""
        if name in self.locals:
            return self.locals[name]
        names = self._namespace_of(name)
        return names.meanings[name] if names else None

    def _namespace_of(self, name: str) -> Namespace | None:
        for names in self._namespaces:
            if name in names.meanings and names.offsets[name] < self._horizon:
                return names
        return None

    def is_declared(self, name: str) -> bool:
        """Whether it is in view, or will be."""
        return name in self.locals or any(name in names.offsets for names in self._namespaces)

    def is_in_check(self, name: tree.Name) -> bool:
        """Whether an instructor wrote it, who cannot know what names a submission declares."""
        return name.start >= self._checks_start

    def hides_built_in(self, name: tree.Name) -> bool:
        if self._check_keeps_built_ins and self.is_in_check(name):
            return name.text in self.locals
        return self.is_declared(name.text)

    def lookup(self, name: tree.Name, kind: hints.Sought = hints.Sought.VALUE) -> Meaning | None:
        """Reports a name that means nothing here."""
        if name.text in self.locals:
            self.index.refer(name, self._local_offsets[name.text])
            return self.locals[name.text]
        if home := self._namespace_of(name.text):
            self.index.refer(name, home.offsets[name.text])
            return home.meanings[name.text]
        if offsets := [names.offsets[name.text] for names in self._namespaces if name.text in names.offsets]:
            self.index.refer(name, offsets[0])
            line = self.problems.source.line_of(offsets[0])
            message = f"'{name.text}' cannot be used until its declaration on line {line} is complete"
            self.report(Code.UNKNOWN_NAME, name, message)
        else:
            known = [*self.locals, *(each for names in self._namespaces for each in names.meanings)]
            hint = hints.unknown_name(name.text, kind, self.enum_members, self.families, self.instance)
            self.unknown(kind, name, known, hint)
        return None

    def declare(self, name: tree.Name, meaning: Meaning, kind: SymbolKind) -> None:
        self.index.declare(name, kind, meaning)
        names = self.instance.names if self.instance and self.instance.name else self.globals
        if name.text in names.meanings:
            line = self.problems.source.line_of(names.offsets[name.text])
            self.report(Code.DUPLICATE, name, f"'{name.text}' is already declared on line {line}")
        else:
            names.meanings[name.text], names.offsets[name.text] = meaning, name.start

    def declare_local(self, name: tree.Name, local: Variable, kind: SymbolKind) -> None:
        self.index.declare(name, kind, local)
        self.name_locally(name, local)

    def name_locally(self, name: tree.Name, local: Variable) -> None:
        self.locals[name.text], self._local_offsets[name.text] = local, name.start

    def qualified(self, name: str) -> str:
        return self.instance.qualified(name) if self.instance else name

    def keep(self, name: str, declared: Variable) -> None:
        """Make the variable part of the model. `name` is not qualified."""
        if self.instance and self.instance.name:
            self.instance.variables[name] = declared
        else:
            self.variables.append(declared)

    def all_variables(self) -> list[Variable]:
        return [*self.variables, *(each for family in self.families.values() for each in family.variables())]

    def bind(self, name: tree.Name, kind: Type, term: Term, symbol: SymbolKind) -> None:
        """Name a pick, a received value, or the value of a `for` or a quantifier."""
        if name.text in self.locals or (self.find(name.text) and not self.is_in_check(name)):
            self.report(Code.DUPLICATE, name, f"'{name.text}' is already in use; a bound name may not hide another")
        role = Role.BOUND if symbol is SymbolKind.BOUND else Role.PICK
        self.declare_local(name, Variable(name.text, kind, (), (term,), role), symbol)

    @property
    def is_in_family(self) -> bool:
        """Whether the code is lowered for each of several instances, so that a range may be empty in some."""
        return self.instance is not None and self.instance.family.domain is not None

    @contextmanager
    def nested(self) -> Iterator[None]:
        outer = self.locals, self._local_offsets
        self.locals, self._local_offsets = dict(self.locals), dict(self._local_offsets)
        yield
        self.locals, self._local_offsets = outer

    @contextmanager
    def within(self, instance: Instance | None, horizon: float = inf) -> Iterator[None]:
        """See the names of this machine, and no locals."""
        outer = self.locals, self._local_offsets, self.instance, self._horizon
        self.locals, self._local_offsets, self.instance, self._horizon = {}, {}, instance, horizon
        yield
        self.locals, self._local_offsets, self.instance, self._horizon = outer

    # Machines and their nodes

    def family(self, name: tree.Name) -> Family | None:
        if name.text not in self.families:
            self.unknown("machine", name, self.families)
            return None
        self.index.refer(name, self.families[name.text].syntax.name.start)
        return self.families[name.text]

    def node(self, family: Family, name: tree.Name) -> int | None:
        """The node's number within an instance."""
        if name.text not in family.nodes:
            self.unknown("node", name, family.nodes)
            return None
        self.index.refer(name, family.syntax.nodes[family.nodes[name.text]].name.start)
        return family.nodes[name.text]

    # Limits

    def foresee(self, copies: int, span: Spanned) -> None:
        """Refuse now what would be refused after the work of expanding it."""
        self.expand(copies, span)
        self._expansion -= copies

    def expand(self, copies: int, span: Spanned) -> None:
        """Account for code or cells that the text does not spell out."""
        self._check_time()
        self._expansion += copies
        if self._expansion > limits.EXPANSION:
            message = f"the spec expands past the limit of {limits.EXPANSION:,} parts here"
            raise self.problems.fatal(Code.LIMIT, span, message)
