"""Lowers declarations, and the setup that gives each variable its starting value."""

from math import prod
from typing import assert_never

from cyclone_py import limits
from cyclone_py.diagnostics import Code
from cyclone_py.model import operators
from cyclone_py.model.channels import cell_names, with_buffer
from cyclone_py.model.core import Channel, Check, CheckKind, Role, Variable
from cyclone_py.model.defines import Defines
from cyclone_py.model.index import SymbolKind
from cyclone_py.model.meanings import ERROR, Array, Context, DeclaredChannel, Effect, Function, Record, Value
from cyclone_py.model.scope import Scope, span_of
from cyclone_py.model.statements import Statements
from cyclone_py.syntax import tree
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, variable
from cyclone_py.terms.types import ERROR_TYPE, Kind, Type


class Declarations:
    """Declares into the scope's current machine, or else into the graph."""

    def __init__(self, scope: Scope, defines: Defines) -> None:
        self.scope, self._defines = scope, defines
        self.setup = Statements(scope, Context.INITIALISER)
        self._functions: list[Function] = []

    def declare(self, syntax: tree.Declaration) -> None:
        scope = self.scope
        match syntax:
            case tree.Variables():
                kind = (self.setup.local_type if syntax.constant else self.setup.stored_type)(syntax.type)
                symbol = SymbolKind.CONSTANT if syntax.constant else SymbolKind.VARIABLE
                for each in syntax.declarators:
                    scope.declare(each.name, self._variable(each.name.text, each, kind, syntax.constant), symbol)
            case tree.Record():
                scope.declare(syntax.name, self._record(syntax), SymbolKind.RECORD)
            case tree.Typedef():
                scope.declare(syntax.name, self._typedef(syntax), SymbolKind.TYPE)
            case tree.Function():
                self._functions.append(Function(syntax, scope.instance))
                scope.declare(syntax.name, self._functions[-1], SymbolKind.FUNCTION)
            case tree.Channels():
                if scope.instance and scope.instance.name:
                    scope.report(Code.MISPLACED, syntax, "declare channels in the graph, before the machines")
                for channel in syntax.channels:
                    scope.channels.append(self._channel(channel))
                    declared = DeclaredChannel(len(scope.channels) - 1, scope.channels[-1])
                    scope.declare(channel.name, declared, SymbolKind.CHANNEL)
            case _:
                assert_never(syntax)

    def check_functions(self) -> None:
        """Check those that no initialiser has called."""
        for function in self._functions:
            self.setup.signature(function)

    def _record(self, syntax: tree.Record) -> Record:
        fields: dict[str, Variable] = {}
        for group in syntax.fields:
            kind = self.setup.stored_type(group.type)
            if group.constant:
                self.scope.report(Code.MISPLACED, group, "a record's field cannot be a constant")
            for each in group.declarators:
                if each.name.text in fields:
                    self.scope.report(Code.DUPLICATE, each.name, f"'{each.name.text}' is already a field")
                fields[each.name.text] = self._variable(f"{syntax.name.text}.{each.name.text}", each, kind, False)
                self.scope.index.declare(each.name, SymbolKind.FIELD, fields[each.name.text])
        offsets = {each.name.text: each.name.start for group in syntax.fields for each in group.declarators}
        return Record(fields, offsets)

    def _typedef(self, syntax: tree.Typedef) -> Type:
        written = syntax.type
        if written.name.text != "scalar" or len(written.arguments) != 1:
            return self.setup.stored_type(written)
        if self.scope.instance and self.scope.instance.name:
            return self.scope.report(
                Code.MISPLACED, syntax, "declare a scalar set in the graph, before the machines"
            ).type
        size = self._size(written.arguments[0], "a scalar set")
        return Type(Kind.SCALAR, limits=(0, size - 1), name=syntax.name.text) if size else ERROR_TYPE

    def _channel(self, syntax: tree.Channel) -> Channel:
        dimensions = tuple(self._dimension(size) for size in syntax.sizes)
        types = tuple(self.setup.stored_type(each) for each in syntax.payload)
        for written, kind in zip(syntax.payload, types):
            if kind.kind is Kind.STRING:
                self.scope.report(Code.TYPE, written, "a channel cannot carry a string; use an enum")
        channel = Channel(syntax.name.text, span_of(syntax.name), dimensions, types)
        if syntax.buffer is None:
            return channel
        capacity = self._size(syntax.buffer, "a buffer")
        if capacity and capacity > limits.BUFFER:
            self.scope.report(Code.LIMIT, syntax.buffer, f"a buffer holds at most {limits.BUFFER:,} messages")
        elif capacity and ERROR_TYPE not in (*dimensions, *types):
            return with_buffer(channel, capacity, self.setup.frame)
        return channel._replace(types=(ERROR_TYPE,))

    def _size(self, syntax: tree.Expr, what: str) -> int | None:
        size = self.setup.constant(syntax)
        if size is not None and size < 1:
            self.scope.report(Code.BAD_RANGE, syntax, f"{what} has a size of at least 1")
            return None
        return size

    def _dimension(self, syntax: tree.Expr | tree.TypeName) -> Type:
        if isinstance(syntax, tree.Name) and isinstance(self.scope.find(syntax.text), Type):
            syntax = tree.TypeName(syntax, (), (), syntax.start, syntax.end)
        if isinstance(syntax, tree.TypeName):
            return self.inhabited_domain(syntax)
        size = self._size(syntax, "an array")
        return Type(Kind.INT, limits=(0, size - 1)) if size else ERROR_TYPE

    def inhabited_domain(self, syntax: tree.TypeName) -> Type:
        domain = self.setup.domain_of(syntax)
        if domain.size is not None and domain.size < 1:
            return self.scope.report(Code.BAD_RANGE, syntax, f"{domain} has no values").type
        return domain

    def _variable(self, own_name: str, syntax: tree.Declarator, kind: Type, is_constant: bool) -> Variable:
        name, span = self.scope.qualified(own_name), span_of(syntax.name)
        dimensions = tuple(self._dimension(size) for size in syntax.sizes)
        if is_constant and syntax.value is None:
            kind = self.scope.report(Code.MISPLACED, span, "a constant needs a value").type
        if syntax.where and (is_constant or dimensions):
            self.scope.report(Code.MISPLACED, syntax.where, "a constant or an array takes no where")
        shell = Variable(name, kind, dimensions, (), Role.CONSTANT if is_constant else Role.VARIABLE)
        if ERROR_TYPE in (kind, *dimensions):
            return shell._replace(type=ERROR_TYPE, dimensions=())
        self.scope.expand(_cell_count(dimensions), span)
        values = self._starting_values(shell, syntax)
        if len(values) < _cell_count(dimensions):
            # A string variable may be declared, but nothing can use it.
            is_string = kind.kind is Kind.STRING and syntax.value is None
            return Variable(name, kind if is_string else ERROR_TYPE, (), (variable(name, kind, span),), Role.LOCAL)
        if is_constant and all(value.op is Op.CONST for value in values):
            declared = self._constant(shell, values, syntax.name)
        else:
            declared = self._stored(shell, values, syntax)
        self.scope.keep(own_name, declared)
        return declared

    def _starting_values(self, shell: Variable, syntax: tree.Declarator) -> list[Term]:
        """One term for each cell, or fewer after an error."""
        frame, kind = self.setup.frame, shell.type
        frame.reads_run = frame.reads_written = False
        frame.effects.clear()
        if defined := self._defines.value(self.scope, syntax.name, kind):
            return [defined] * _cell_count(shell.dimensions)
        if syntax.value is None:
            names = cell_names(shell.name, shell.dimensions)
            return [frame.choose(each, kind, syntax.name) for each in names if kind.kind is not Kind.STRING]
        values = self._initialiser(syntax.value, kind, shell.dimensions, shell.name)
        domain = self.scope.instance.family.domain if self.scope.instance else None
        if Effect.WRITE in frame.effects and domain and domain.kind is Kind.SCALAR:
            message = f"this initialiser writes a variable, so the order of the instances over {domain} would matter"
            self.scope.report(Code.SYMMETRY, syntax.value, message)
        return values

    def _constant(self, shell: Variable, values: list[Term], name: tree.Name) -> Variable:
        if self.setup.frame.reads_run:
            return shell._replace(cells=tuple(values), role=Role.FIXED)
        for value in values:
            if shell.type.limits and not shell.type.limits[0] <= value.value <= shell.type.limits[1]:
                self.scope.report(Code.BAD_RANGE, name, f"{value.value} is outside {shell.type}")
        return shell._replace(cells=tuple(values))

    def _stored(self, shell: Variable, values: list[Term], syntax: tree.Declarator) -> Variable:
        """A variable, or a constant whose value only a run gives."""
        frame, span, is_fixed = self.setup.frame, span_of(syntax.name), shell.role is Role.CONSTANT
        names = cell_names(shell.name, shell.dimensions)
        cells = [
            variable(name, shell.type, span, each.bounds if is_fixed else None) for name, each in zip(names, values)
        ]
        declared = shell._replace(cells=tuple(cells), role=Role.FIXED if is_fixed else Role.VARIABLE)
        if syntax.where and not is_fixed and not shell.dimensions:
            declared = declared._replace(where=self._where(declared, syntax.name, syntax.where))
            frame.obey_where(declared, values[0], is_free=syntax.value is None)
        frame.commit(dict(zip(cells, values)))
        if not is_fixed:
            self.scope.starting.update(zip(cells, values))
        return declared

    def _where(self, declared: Variable, name: tree.Name, syntax: tree.Expr) -> Check:
        with self.scope.nested():
            self.scope.name_locally(name, declared._replace(role=Role.LOCAL))
            inner = Statements(self.scope, Context.WHERE)
            holds = inner.truth(syntax)
        if any(check.is_fault for check in inner.frame.checks):
            self.scope.report(Code.MISPLACED, syntax, "an index in a where must be within its array by its type alone")
        self.scope.where_readings[declared.cells[0]] = tuple(inner.frame.checks)
        return Check(CheckKind.WHERE, holds, span_of(syntax), declared.name)

    def _initialiser(
        self, syntax: tree.Expr | tree.ListValue, kind: Type, dimensions: tuple[Type, ...], name: str
    ) -> list[Term]:
        if not isinstance(syntax, tree.ListValue):
            return self._copied_or_filled(syntax, kind, dimensions, name)
        if not dimensions:
            self.scope.report(Code.TYPE, syntax, f"expected {kind}, found a list")
        elif dimensions[0].kind is Kind.SCALAR:
            message = f"a list would tell the interchangeable values of {dimensions[0]} apart; give one value for all"
            self.scope.report(Code.SYMMETRY, syntax, message)
        elif len(syntax.items) != dimensions[0].size:
            self.scope.report(Code.TYPE, syntax, f"expected {dimensions[0].size} values, found {len(syntax.items)}")
        else:
            return [term for item in syntax.items for term in self._initialiser(item, kind, dimensions[1:], name)]
        return []

    def _copied_or_filled(self, syntax: tree.Expr, kind: Type, dimensions: tuple[Type, ...], name: str) -> list[Term]:
        found = self.setup.operand(syntax)
        if not isinstance(found, Array) or not dimensions:
            values, repeats = [self.setup.single(found, syntax)], _cell_count(dimensions)
        elif self.setup.has_shape(found, dimensions, syntax):
            values, repeats = [Value(found.type, term) for term in found.terms], 1
        else:
            return []
        values = [operators.convert(self.scope, value, kind, syntax) for value in values]
        if ERROR in values:
            return []
        return [self.setup.frame.fitted(value.term, kind, name, syntax) for value in values] * repeats


def _cell_count(dimensions: tuple[Type, ...]) -> int:
    return prod(each.size or 1 for each in dimensions)
