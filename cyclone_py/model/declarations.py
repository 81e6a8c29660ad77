"""Lowers global declarations, and the setup that gives each variable its starting value."""

from itertools import product
from math import prod

from cyclone_py.diagnostics import Code
from cyclone_py.model.core import Check, CheckKind, Role, Variable
from cyclone_py.model.expressions import FUNCTION, INITIALISER, WHERE
from cyclone_py.model.scope import ERROR, Function, Record, Scope, span_of
from cyclone_py.model.statements import Statements
from cyclone_py.syntax import tree
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, variable
from cyclone_py.terms.types import ERROR_TYPE, Kind, Type


class Declarations:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.setup = Statements(scope, INITIALISER)

    def declare(self, syntax: tree.Declaration) -> None:
        if isinstance(syntax, tree.Variables):
            kind = (self.setup.local_type if syntax.constant else self.setup.stored_type)(syntax.type)
            for each in syntax.declarators:
                self.scope.declare(each.name, self._variable(each.name.text, each, kind, syntax.constant))
        elif isinstance(syntax, tree.Record):
            self.scope.declare(syntax.name, self._record(syntax))
        elif isinstance(syntax, tree.Typedef):
            self.scope.declare(syntax.name, self._typedef(syntax))
        else:
            self.scope.declare(syntax.name, self._function(syntax))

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
        return Record(fields)

    def _typedef(self, syntax: tree.Typedef) -> Type:
        written = syntax.type
        if written.name.text == "scalar" and len(written.arguments) == 1:
            size = self._size(written.arguments[0], "a scalar set")
            return Type(Kind.SCALAR, limits=(0, size - 1), name=syntax.name.text) if size else ERROR_TYPE
        return self.setup.stored_type(written)

    def _size(self, syntax: tree.Expr, what: str) -> int | None:
        size = self.setup.constant(syntax)
        if size is not None and size < 1:
            self.scope.report(Code.BAD_RANGE, syntax, f"{what} has a size of at least 1")
            return None
        return size

    def _function(self, syntax: tree.Function) -> Function:
        """Checks the body once, on unknown arguments."""
        trial, errors = Statements(self.scope, FUNCTION), self.scope.problems.errors
        parameters = tuple(trial.local_type(each.domain) for each in syntax.parameters)
        function = Function(syntax, parameters, trial.local_type(syntax.result), None, True)
        names = [each.name for each in syntax.parameters]
        unknowns = [variable(name.text, kind, span_of(name)) for name, kind in zip(names, parameters)]
        result = trial.function_body(function, unknowns, names)
        is_sound = errors == self.scope.problems.errors and result is not None
        return function._replace(impurity=trial.frame.impurity, is_sound=is_sound)

    def _dimension(self, syntax: tree.Expr) -> Type:
        if isinstance(syntax, tree.Name) and isinstance(self.scope.globals.get(syntax.text), Type):
            return self.setup.domain_of(tree.TypeName(syntax, (), (), syntax.start, syntax.end))
        size = self._size(syntax, "an array")
        return Type(Kind.INT, limits=(0, size - 1)) if size else ERROR_TYPE

    def _variable(self, name: str, syntax: tree.Declarator, kind: Type, is_constant: bool) -> Variable:
        dimensions = tuple(self._dimension(size) for size in syntax.sizes)
        role, span, frame = Role.CONSTANT if is_constant else Role.VARIABLE, span_of(syntax.name), self.setup.frame
        if is_constant and syntax.value is None:
            kind = self.scope.report(Code.MISPLACED, span, "a constant needs a value").type
        if syntax.where and (is_constant or dimensions):
            self.scope.report(Code.MISPLACED, syntax.where, "a constant or an array takes no where")
        if ERROR_TYPE in (kind, *dimensions):
            return Variable(name, ERROR_TYPE, (), (), role)
        sizes = [dimension.size or 1 for dimension in dimensions]
        self.scope.expand(prod(sizes), span)
        labels = product(*[[f"[{each.label(i)}]" for i in range(size)] for each, size in zip(dimensions, sizes)])
        names = [name + "".join(label) for label in labels]
        frame.reads_run = False
        if syntax.value is None:
            values = [frame.choose(each, kind, span) for each in names if kind.kind is not Kind.STRING]
        else:
            values = self._initialiser(syntax.value, kind, dimensions, name)
        if len(values) < len(names):
            # A string variable may be declared, but nothing can use it.
            is_string = kind.kind is Kind.STRING and syntax.value is None
            return Variable(name, kind if is_string else ERROR_TYPE, (), (variable(name, kind, span),), Role.LOCAL)
        if is_constant and all(value.op is Op.CONST for value in values):
            self._check_constant(values, kind, syntax.name)
            return Variable(name, kind, dimensions, tuple(values), Role.FIXED if frame.reads_run else role)
        cells = tuple(
            [variable(each, kind, span, value.bounds if is_constant else None) for each, value in zip(names, values)]
        )
        declared = Variable(name, kind, dimensions, cells, Role.FIXED if is_constant else role)
        if syntax.where and not is_constant and not dimensions:
            declared = declared._replace(where=self._where(declared, syntax.name, syntax.where))
            frame.obey_where(declared, values[0], is_free=syntax.value is None)
        for cell, value in zip(cells, values):
            frame.set(cell, value)
        if not is_constant:
            self.scope.starting.update(zip(cells, values))
        self.scope.variables.append(declared)
        return declared

    def _check_constant(self, values: list[Term], kind: Type, name: tree.Name) -> None:
        for value in values:
            if kind.limits and not kind.limits[0] <= value.value <= kind.limits[1] and not self.setup.frame.reads_run:
                self.scope.report(Code.BAD_RANGE, name, f"{value.value} is outside {kind}")

    def _where(self, declared: Variable, name: tree.Name, syntax: tree.Expr) -> Check:
        with self.scope.nested():
            self.scope.locals[name.text] = declared._replace(role=Role.LOCAL)
            inner = Statements(self.scope, WHERE)
            holds = inner.truth(syntax)
        if inner.frame.checks:
            self.scope.report(Code.MISPLACED, syntax, "an index in a where must be within its array by its type alone")
        return Check(CheckKind.WHERE, holds, span_of(syntax), declared.name)

    def _initialiser(
        self, syntax: tree.Expr | tree.ListValue, kind: Type, dimensions: tuple[Type, ...], name: str
    ) -> list[Term]:
        """One term for each cell, or fewer after an error."""
        if not isinstance(syntax, tree.ListValue):
            value = self.setup.typed(syntax, kind)
            if value is ERROR:
                return []
            return [self.setup.frame.fitted(value.term, kind, name, syntax)] * prod(
                each.size or 1 for each in dimensions
            )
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
