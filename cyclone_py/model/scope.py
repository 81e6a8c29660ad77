"""The names in view while a spec is lowered, and the state that the lowering's parts share."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

from cyclone_py import limits
from cyclone_py.diagnostics import Code, Problems, did_you_mean
from cyclone_py.model.core import NOWHERE, Role, Variable
from cyclone_py.source import Span, Spanned
from cyclone_py.syntax import tree
from cyclone_py.terms.build import Terms
from cyclone_py.terms.term import FALSE, Term, variable
from cyclone_py.terms.types import ERROR_TYPE, Type


class Value(NamedTuple):
    """An int that involves `**` may have a real term, since its value is the real power."""

    type: Type
    term: Term


ERROR = Value(ERROR_TYPE, FALSE)


class Function(NamedTuple):
    syntax: tree.Function
    parameters: tuple[Type, ...]
    result: Type
    # Why it is not pure, if it is not.
    impurity: str | None
    is_sound: bool


class Record(NamedTuple):
    fields: dict[str, Variable]


Meaning: TypeAlias = Variable | Function | Record | Type


def span_of(syntax: Spanned) -> Span:
    return Span(syntax.start, syntax.end)


class Scope:
    def __init__(self, problems: Problems, spec: tree.Spec, check_time: Callable[[], None]) -> None:
        self.problems = problems
        self.terms = Terms()
        self.globals: dict[str, Meaning] = {}
        self.locals: dict[str, Variable] = {}
        self.variables: list[Variable] = []
        self.starting: dict[Term, Term] = {}
        self.initial_copies: dict[str, Variable] = {}
        self.operation_types: dict[tuple[int, int], str] = {}
        # Each division that may be by zero, under the node, edge or claim that is being lowered.
        self.divisions: dict[Span, dict[Span, None]] = {}
        self.owner = NOWHERE
        # Where each global is declared, to tell a name used too early from an unknown one.
        self.declared_at = {name.text: name.start for item in reversed(spec.declarations) for name in _declared(item)}
        # How many calls are being inlined. Their code was checked when it was declared.
        self.inlining = 0
        self._skipped_words = spec.skipped_words
        self._check_time = check_time
        self._expansion = 0

    def report(self, code: Code, span: Spanned, message: str) -> Value:
        if not self.inlining:
            self.problems.add(code, span, message)
        return ERROR

    def unknown(self, kind: str, name: tree.Name, candidates: Iterable[str]) -> None:
        if name.text not in self._skipped_words:
            self.report(
                Code.UNKNOWN_NAME,
                name,
                f"unknown {kind} '{name.text}'" + did_you_mean(name.text, [*candidates, *sorted(self._skipped_words)]),
            )

    def lookup(self, name: tree.Name, kind: str = "name") -> Meaning | None:
        found = self.locals.get(name.text) or self.globals.get(name.text)
        if found is None and name.text in self.declared_at:
            line = self.problems.source.line_of(self.declared_at[name.text])
            message = f"'{name.text}' cannot be used until its declaration on line {line} is complete"
            self.report(Code.UNKNOWN_NAME, name, message)
        elif found is None:
            members = [f"#{member}" for each in self.variables for member in each.type.members]
            self.unknown(kind, name, [*self.locals, *self.globals, *members])
        return found

    def declare(self, name: tree.Name, meaning: Meaning) -> None:
        if name.text in self.globals:
            line = self.problems.source.line_of(self.declared_at[name.text])
            self.report(Code.DUPLICATE, name, f"'{name.text}' is already declared on line {line}")
        else:
            self.globals[name.text] = meaning

    def bind(self, name: tree.Name, kind: Type, term: Term, role: Role) -> None:
        """Name a pick, or the value of a `for` or a quantifier."""
        if name.text in self.locals or name.text in self.globals:
            self.report(Code.DUPLICATE, name, f"'{name.text}' is already in use; a bound name may not hide another")
        self.locals[name.text] = Variable(name.text, kind, (), (term,), role)

    @contextmanager
    def nested(self, *, hide_locals: bool = False) -> Iterator[None]:
        outer = self.locals
        self.locals = {} if hide_locals else dict(outer)
        yield
        self.locals = outer

    def initial_copy(self, original: Variable) -> Variable:
        """The hidden variable that keeps a starting value for `initial`."""
        if original.name not in self.initial_copies:
            cells = [
                variable(f"initial({cell.value.name})", original.type, cell.value.span, self.starting[cell].bounds)
                for cell in original.cells
            ]
            copy = Variable(f"initial({original.name})", original.type, original.dimensions, tuple(cells), Role.FIXED)
            self.initial_copies[original.name] = copy
        return self.initial_copies[original.name]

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


def _declared(item: tree.Declaration) -> list[tree.Name]:
    return [each.name for each in item.declarators] if isinstance(item, tree.Variables) else [item.name]
