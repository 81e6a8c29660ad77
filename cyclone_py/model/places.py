"""Resolves what an expression names: a variable, a cell, a machine's variable or its node."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from cyclone_py.diagnostics import Code, Edit
from cyclone_py.model import copies, operators
from cyclone_py.model.core import CheckKind, Role, Variable
from cyclone_py.model.frame import Frame, Place
from cyclone_py.model.meanings import (
    ERROR,
    Array,
    Context,
    DeclaredChannel,
    Family,
    Function,
    Meaning,
    Record,
    Value,
)
from cyclone_py.model.scope import Scope
from cyclone_py.source import Spanned
from cyclone_py.syntax import tree
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term
from cyclone_py.terms.types import BOOL_TYPE, Kind, Type

_CHANGING = frozenset([Role.VARIABLE, Role.BUFFER])
_KNOWN_WHEN_COMPILING = frozenset([Role.CONSTANT, Role.LOCAL, Role.BOUND])
_NOUNS = {Function: "a function", Record: "a record", Type: "a type", DeclaredChannel: "a channel"}


class Places(ABC):
    def __init__(self, scope: Scope, context: Context) -> None:
        self.scope, self.terms, self.frame = scope, scope.terms, Frame(scope)
        self.context = context
        # Inside `old`.
        self.reads_earlier = False

    @abstractmethod
    def value(self, syntax: tree.Expr) -> Value: ...

    def typed(self, syntax: tree.Expr, kind: Type) -> Value:
        return operators.convert(self.scope, self.value(syntax), kind, syntax)

    def place(self, syntax: tree.Expr, *, writing: bool = False) -> Place | None:
        """None after an error."""
        if isinstance(syntax, tree.Name):
            start, indices = self._start(self.scope.lookup(syntax), syntax, syntax), None
        elif isinstance(syntax, tree.Access):
            start, indices = self._accessed(syntax, writing=writing), syntax.indices
        else:
            self.scope.report(Code.NOT_WRITABLE, syntax, "expected a variable, a field or an array cell")
            return None
        if start and writing and start.variable.role not in (Role.VARIABLE, Role.LOCAL):
            kind = "a constant" if start.variable.role in (Role.CONSTANT, Role.FIXED) else "read-only"
            self.scope.report(Code.NOT_WRITABLE, syntax, f"'{start.variable.name}' is {kind}")
            start = None
        return self._indexed(start, indices, lazy=not writing) if indices else start

    def _indexed(self, start: Place | None, indices: tuple[tree.Expr, ...], *, lazy: bool) -> Place | None:
        if start and len(indices) > len(start.open_dimensions):
            shape = f"has {len(start.open_dimensions)} dimension(s)" if start.open_dimensions else "is not an array"
            self.scope.report(Code.TYPE, start.span, f"'{start.variable.name}' {shape}")
            start = None
        if start is None:
            for index in indices:
                self.value(index)
            return None
        positions = self.positions(start.variable.name, indices, start.open_dimensions, lazy=lazy)
        return None if positions is None else Place(start.variable, start.positions + positions, start.span)

    def positions(
        self, subject: str, indices: Sequence[tree.Expr], dimensions: Sequence[Type], *, lazy: bool = True
    ) -> tuple[Term, ...] | None:
        """The indices counted from 0, each checked against its dimension; None after an error."""
        found = [self._position(subject, *pair, lazy=lazy) for pair in zip(indices, dimensions)]
        return None if None in found else tuple(filter(None, found))

    def _position(self, subject: str, syntax: tree.Expr, dimension: Type, *, lazy: bool) -> Term | None:
        index = self.typed(syntax, dimension)
        if index is ERROR:
            return None
        if not dimension.limits:
            return self.tally(index.term)
        whole, first = self.terms.floor(index.term), dimension.limits[0]
        self.frame.require_within(CheckKind.INDEX, whole, dimension.limits, subject, syntax, lazy=lazy)
        return self.terms.add(whole, self.terms.const(-first)) if first else whole

    def tally(self, truth: Term) -> Term:
        return self.terms.ite(truth, self.terms.const(1), self.terms.const(0))

    def _start(self, found: Meaning | None, name: tree.Name, span: Spanned) -> Place | None:
        if isinstance(found, Variable):
            return Place(found, (), span) if found.type.kind is not Kind.ERROR else None
        if found:
            self.scope.report(Code.TYPE, name, f"'{name.text}' is {_NOUNS[type(found)]}, not a value")
        return None

    def _accessed(self, syntax: tree.Access, *, writing: bool) -> Place | None:
        """The place before the access's own indices."""
        name, field = syntax.name, syntax.field
        if field is None:
            return self._start(self.scope.lookup(name), name, syntax)
        if name.text in self.scope.families and not isinstance(self.scope.find(name.text), Record):
            family = self.scope.families[name.text]
            self.scope.index.refer(name, family.syntax.name.start)
            return self._member(family, syntax, field, writing=writing)
        if not self.scope.is_declared(name.text) and "" not in self.scope.families:
            self.scope.family(name)
            return None
        found = self.scope.lookup(name)
        if isinstance(found, Record) and not syntax.instance:
            if field.text in found.fields:
                self.scope.index.refer(field, found.offsets[field.text])
            else:
                self.scope.unknown("field", field, found.fields)
            return self._start(found.fields.get(field.text), field, syntax)
        if isinstance(found, Type) and field.text in found.members:
            member = f"#{field.text}"
            self.scope.report(Code.TYPE, syntax, f"an enum's member is written '{member}'", Edit(syntax, member))
        elif isinstance(found, Variable) and found.dimensions and not syntax.instance:
            self.scope.report(Code.TYPE, syntax, "an array has no fields; keep its size in a constant")
        elif found:
            shape = "an array of records" if syntax.instance else "a record"
            self.scope.report(Code.TYPE, name, f"'{name.text}' is not {shape}")
        return None

    # Machines

    def instance_position(self, family: Family, machine: tree.Name, index: tree.Expr | None) -> Term | None:
        """Which of the family's instances is meant; None after an error."""
        if not family.instances:
            message = f"'{family.name}' cannot be read yet: the graph's own declarations are set before the machines"
            self.scope.report(Code.UNKNOWN_NAME, machine, message)
        elif family.domain and index:
            return self._position(family.name, index, family.domain, lazy=True)
        elif family.domain:
            message = f"'{family.name}' has an instance for each value of its domain; say which: '{family.name}[...]'"
            self.scope.report(Code.TYPE, machine, message)
        elif index:
            self.scope.report(Code.TYPE, index, f"'{family.name}' is one machine, and takes no index")
        else:
            return self.terms.const(0)
        return None

    def _member(self, family: Family, syntax: tree.Access, field: tree.Name, *, writing: bool) -> Place | None:
        position = self.instance_position(family, syntax.name, syntax.instance)
        if position is None:
            return None
        is_known = position.op is Op.CONST and 0 <= position.value < len(family.instances)
        instance = family.instances[position.value if is_known else -1]
        found = instance.names.meanings.get(field.text)
        if found is None:
            self._unknown_member(family, syntax, field)
            return None
        self.scope.index.refer(field, instance.names.offsets[field.text])
        if writing and not (is_known and instance is self.scope.instance):
            message = f"only '{family.name}' itself writes its '{field.text}'; send a message, or share a global"
            self.scope.report(Code.NOT_WRITABLE, syntax, message)
            return None
        start = self._start(found, field, syntax)
        if start is None or (is_known and self.context is not Context.INITIALISER) or not family.domain:
            return start
        if whole := family.joined(field.text):
            return Place(whole, (position,), syntax)
        if is_known and family.domain.kind is not Kind.SCALAR:
            return start
        message = f"the instances' '{field.text}' differ in type or size, or are not all set yet; use a constant index"
        self.scope.report(Code.NOT_CONSTANT, syntax, message)
        return None

    def _unknown_member(self, family: Family, syntax: tree.Access, field: tree.Name) -> None:
        names = family.instances[0].names
        if field.text in names.offsets:
            line = self.scope.problems.source.line_of(names.offsets[field.text])
            message = f"'{family.name}.{field.text}' cannot be used until its declaration on line {line} is complete"
            self.scope.report(Code.UNKNOWN_NAME, field, message)
        elif field.text in family.nodes:
            mend = self.scope.problems.source.quote(syntax).rpartition(".")[0] + f" at {field.text}"
            self.scope.report(Code.TYPE, syntax, f"'{field.text}' is a node, so write '{mend}'", Edit(syntax, mend))
        else:
            self.scope.unknown("variable", field, names.offsets)

    def is_at(self, syntax: tree.At) -> Value:
        scope, terms = self.scope, self.terms
        if syntax.machine:
            family = scope.family(syntax.machine)
            position = self.instance_position(family, syntax.machine, syntax.instance) if family else None
        elif scope.instance:
            family, position = scope.instance.family, terms.const(scope.instance.position)
        else:
            return scope.report(Code.MISPLACED, syntax, f"say which machine: 'MACHINE at {syntax.node.text}'")
        node = scope.node(family, syntax.node) if family else None
        if family is None or node is None or position is None:
            return ERROR
        if not self.may_read_state("a machine's node", syntax):
            return ERROR
        is_single = position.op is Op.CONST and not self.reads_earlier
        instances = [family.instances[position.value % len(family.instances)]] if is_single else family.instances
        scope.expand(len(instances) - 1, syntax)
        tests = [terms.eq(self.frame.get(each.location), terms.const(node)) for each in instances]
        if self.reads_earlier:
            tests = copies.old_tests(scope, family, node, tests)
        return Value(BOOL_TYPE, terms.lookup(position, *tests))

    # Reading

    def may_read_state(self, what: str, span: Spanned) -> bool:
        if self.context is Context.WHERE:
            self.scope.report(Code.MISPLACED, span, f"a where may read only its own variable and constants, not {what}")
            return False
        self.frame.reads_state = self.frame.reads_run = True
        return True

    def read(self, place: Place) -> Value | Array:
        source, frame = place.variable, self.frame
        if source.role in _CHANGING:
            if not self.may_read_state(f"'{source.name}'", place.span):
                return ERROR
            if self.reads_earlier:
                place = place._replace(variable=copies.old_copy(self.scope, source))
        elif source.role not in _KNOWN_WHEN_COMPILING:
            frame.reads_run = True
        if len(place.positions) == len(source.dimensions):
            return Value(source.type.unranged, frame.read(place))
        cells = place.cells(self.terms)
        self.scope.expand(len(cells), place.span)
        return Array(source.name, source.type.unranged, place.open_dimensions, tuple(map(frame.read, cells)))

    def single(self, found: Value | Array, span: Spanned) -> Value:
        if isinstance(found, Array):
            return self.scope.report(Code.TYPE, span, f"'{found.name}' is an array, not a value; give an index")
        return found

    def has_shape(self, array: Array, dimensions: tuple[Type, ...], span: Spanned) -> bool:
        """Reports an array that has not these dimensions. Ranges of ints need only be equally long."""
        found, wanted = _shape(array.dimensions), _shape(dimensions)
        if found != wanted:
            message = f"the arrays need one shape, but are {wanted} and {found}"
            differing = set(array.dimensions) ^ set(dimensions)
            operators.mismatch(self.scope, span, message, *differing)
        return found == wanted


def _shape(dimensions: tuple[Type, ...]) -> str:
    return "".join(f"[{each.size if each.kind is Kind.INT else each}]" for each in dimensions)
