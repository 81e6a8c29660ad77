"""Lowers expressions to terms, recording their side effects in a frame."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Self

from cyclone_py.diagnostics import Code
from cyclone_py.model import operators
from cyclone_py.model.core import CheckKind, Role, Variable
from cyclone_py.model.frame import Frame, Operands, Place
from cyclone_py.model.scope import ERROR, Function, Record, Scope, Value
from cyclone_py.model.type_names import named_type
from cyclone_py.source import Span, Spanned
from cyclone_py.syntax import tree
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term
from cyclone_py.terms.types import BOOL_TYPE, INT_TYPE, Kind, Type

# Where code stands, as messages name it.
BODY, FUNCTION, INITIALISER = "a node's body", "a function", "an initialiser"
GUARD, FIELD, CLAIM = "a guard", "an edge's field", "an assert or invariant"
WHERE, CONSTANT = "a variable's where", "a compile-time constant"


class Expressions(ABC):
    def __init__(self, scope: Scope, context: str) -> None:
        self.scope, self.terms, self.frame = scope, scope.terms, Frame(scope)
        self.context = context
        self.increments: list[tuple[Place, str]] = []
        # Above 0 in code that is lowered many times.
        self.copying = 0
        self.in_quantifier = False
        # The product of the sizes of the domains being ranged over, and whether each is at its first value.
        self._values_bound, self._is_first_copy = 1, True

    @abstractmethod
    def inline(self, function: Function, arguments: list[Term], call: tree.Call) -> Term | None: ...

    @property
    def _pure_context(self) -> str | None:
        return "a quantifier" if self.in_quantifier else self.context if self.context in (FIELD, CONSTANT) else None

    def apart(self, context: str) -> Self:
        return type(self)(self.scope, context)

    def value(self, syntax: tree.Expr) -> Value:
        if self.copying:
            self.scope.expand(1, syntax)
        if isinstance(syntax, tree.Name | tree.Access):
            place = self.place(syntax)
            return self.read(place) if place else ERROR
        if isinstance(syntax, tree.Chain):
            return self._connectives(syntax) if syntax.operators[0] in ("&&", "||") else self._chain(syntax)
        if isinstance(syntax, tree.Literal):
            return operators.literal(self.scope, syntax)
        if isinstance(syntax, tree.Unary):
            if len(syntax.operator) == 2:
                return self._increment(syntax)
            return operators.unary(self.scope, syntax.operator, self.value(syntax.operand), syntax)
        if isinstance(syntax, tree.Quantifier):
            return self._quantifier(syntax)
        assert isinstance(syntax, tree.Call)
        return self._call(syntax)

    def typed(self, syntax: tree.Expr, kind: Type) -> Value:
        return operators.convert(self.scope, self.value(syntax), kind, syntax)

    def truth(self, syntax: tree.Expr) -> Term:
        value = self.value(syntax)
        if value.type.kind is Kind.BOOL:
            return value.term
        return operators.convert(self.scope, value, BOOL_TYPE, syntax).term

    def integer(self, syntax: tree.Expr) -> Term | None:
        value = self.typed(syntax, INT_TYPE)
        return None if value is ERROR else self.terms.floor(value.term)

    def constant(self, syntax: tree.Expr) -> int | None:
        """An int that is known when compiling."""
        inner = self.apart(CONSTANT)
        for local in self.scope.locals.values():
            inner.frame.set(local.cells[0], self.frame.get(local.cells[0]))
        term = inner.integer(syntax)
        if term and (term.op is not Op.CONST or inner.frame.reads_run or inner.frame.checks):
            message = (
                "this must be a compile-time constant, so it cannot depend on a variable, a pick or a division by zero"
            )
            self.scope.report(Code.NOT_CONSTANT, syntax, message)
            return None
        return term.value if term else None

    # Places

    def place(self, syntax: tree.Expr, *, writing: bool = False) -> Place | None:
        if not isinstance(syntax, tree.Name | tree.Access):
            self.scope.report(Code.NOT_WRITABLE, syntax, "expected a variable, a field or an array cell")
            return None
        is_plain = isinstance(syntax, tree.Name)
        found = self._variable(syntax, None) if isinstance(syntax, tree.Name) else self._variable(*syntax[:2])
        indices = () if isinstance(syntax, tree.Name) else syntax.indices
        if found and writing and found.role not in (Role.VARIABLE, Role.LOCAL):
            kind = "a constant" if found.role in (Role.CONSTANT, Role.FIXED) else "read-only"
            self.scope.report(Code.NOT_WRITABLE, syntax, f"'{found.name}' is {kind}")
            found = None
        if found and len(indices) > len(found.dimensions):
            shape = f"has {len(found.dimensions)} dimension(s)" if found.dimensions else "is not an array"
            self.scope.report(Code.TYPE, syntax, f"'{found.name}' {shape}")
            found = None
        if found is None or is_plain:
            for index in indices:
                self.value(index)
            return found and Place(found, (), syntax)
        positions = [self._position(found, *pair, lazy=not writing) for pair in zip(indices, found.dimensions)]
        known = [position for position in positions if position]
        return Place(found, tuple(known), syntax) if len(known) == len(positions) else None

    def _variable(self, name: tree.Name, field: tree.Name | None) -> Variable | None:
        found = self.scope.lookup(name)
        if isinstance(found, Record) and field:
            if field.text not in found.fields:
                self.scope.unknown("field", field, found.fields)
            found = found.fields.get(field.text)
        elif found and field:
            self.scope.report(Code.TYPE, name, f"'{name.text}' is not a record")
            return None
        if isinstance(found, Variable):
            return found if found.type.kind is not Kind.ERROR else None
        if found:
            self.scope.report(Code.TYPE, name, f"'{name.text}' is a {type(found).__name__.lower()}, not a value")
        return None

    def _position(self, array: Variable, syntax: tree.Expr, dimension: Type, *, lazy: bool) -> Term | None:
        index = self.typed(syntax, dimension)
        if index is ERROR:
            return None
        if not dimension.limits:
            return self.terms.ite(index.term, self.terms.const(1), self.terms.const(0))
        whole = self.terms.floor(index.term)
        self.frame.require_within(CheckKind.INDEX, whole, dimension.limits, array.name, syntax, lazy=lazy)
        return self.terms.add(whole, self.terms.const(-dimension.limits[0]))

    def read(self, place: Place) -> Value:
        source, frame = place.variable, self.frame
        if len(place.positions) < len(source.dimensions):
            return self.scope.report(Code.TYPE, place.span, f"'{source.name}' is an array, not a value; give an index")
        if source.role is Role.VARIABLE:
            if self.context == WHERE:
                message = f"a where may read only its own variable and constants, not '{source.name}'"
                return self.scope.report(Code.MISPLACED, place.span, message)
            frame.reads_state = frame.reads_run = True
        elif source.role in (Role.FIXED, Role.PICK):
            frame.reads_run = True
        return Value(source.type.unranged, frame.read(place))

    # Operators

    def _connectives(self, chain: tree.Chain) -> Value:
        so_far = Operands(chain.operators[0] == "&&", [])
        self.frame.open_chains.append(so_far)
        for operand in chain.operands:
            so_far.terms.append(self.truth(operand))
        self.frame.open_chains.pop()
        return Value(BOOL_TYPE, (self.terms.and_ if so_far.is_and else self.terms.or_)(*so_far.terms))

    def _chain(self, chain: tree.Chain) -> Value:
        result, first = self.value(chain.operands[0]), chain.operands[0].start
        for operator, operand in zip(chain.operators, chain.operands[1:]):
            is_premise = operator == "=>" and result.type.kind is Kind.BOOL
            self.frame.open_chains.append(Operands(True, [result.term] * is_premise))
            right = self.value(operand)
            self.frame.open_chains.pop()
            result = operators.binary(self.scope, operator, result, right, Span(first, operand.end))
            if result.term.may_be_arbitrary and operator in ("/", "%", "**"):
                self.scope.divisions.setdefault(self.scope.owner, {})[Span(first, operand.end)] = None
            if self.context == CLAIM:
                self.scope.operation_types[first, operand.end] = result.type.kind
        return result

    def _increment(self, syntax: tree.Unary) -> Value:
        has_effect = self.context in (BODY, FUNCTION) and not self.in_quantifier
        place = self.place(syntax.operand, writing=True)
        value = operators.unary(self.scope, syntax.operator, self.read(place), syntax) if place else ERROR
        if place and value is not ERROR and has_effect:
            self.increments.append((place, syntax.operator[0]))
        elif value is not ERROR:
            self._idle(syntax, f"'{syntax.operator}'")
        return value

    def _idle(self, span: Spanned, what: str) -> None:
        if self._pure_context:
            self.scope.report(
                Code.MISPLACED, span, f"{what} is not allowed in {self._pure_context}, which must be pure"
            )
        else:
            self.scope.report(
                Code.NO_EFFECT, span, f"{what} only reads the variable in {self.context}; it changes nothing"
            )

    # Calls

    def _call(self, call: tree.Call) -> Value:
        name = call.name.text
        if name == "one":
            if len(call.arguments) < 2:
                return self.scope.report(Code.TYPE, call, "'one' takes two or more arguments")
            count = self.terms.add(*[self._tally(self.truth(argument)) for argument in call.arguments])
            return Value(BOOL_TYPE, self.terms.eq(count, self.terms.const(1)))
        if name in ("initial", "fresh", "prev"):
            return self._built_in(call)
        function = self.scope.lookup(call.name, "function")
        values = [self.value(argument) for argument in call.arguments]
        if not isinstance(function, Function):
            return self.scope.report(Code.TYPE, call.name, f"'{name}' is not a function") if function else ERROR
        if len(values) != len(function.parameters):
            message = f"'{name}' takes {len(function.parameters)} argument(s), not {len(values)}"
            return self.scope.report(Code.TYPE, call, message)
        if self.context == WHERE:
            return self.scope.report(Code.MISPLACED, call, "a variable's where cannot call a function")
        if function.impurity and (self._pure_context or self.context == GUARD):
            message = f"{self._pure_context or GUARD} may call only pure functions, and '{name}' {function.impurity}"
            return self.scope.report(Code.MISPLACED, call, message)
        values = [operators.convert(self.scope, *each) for each in zip(values, function.parameters, call.arguments)]
        if not function.is_sound or ERROR in values:
            return ERROR
        result = self.inline(function, [value.term for value in values], call)
        return Value(function.result.unranged, result) if result else ERROR

    def _tally(self, truth: Term) -> Term:
        return self.terms.ite(truth, self.terms.const(1), self.terms.const(0))

    def _built_in(self, call: tree.Call) -> Value:
        name = call.name.text
        if len(call.arguments) != 1:
            return self.scope.report(Code.TYPE, call, f"'{name}' takes one variable")
        if self.context in {"initial": (FUNCTION, WHERE), "fresh": (FUNCTION, CLAIM), "prev": ()}[name]:
            return self.scope.report(Code.MISPLACED, call, f"'{name}' is not allowed in {self.context}")
        is_drawing = name == "fresh" and self.context == BODY and not self.in_quantifier
        place = self.place(call.arguments[0], writing=is_drawing)
        if place is None:
            return ERROR
        target = place.variable
        if name == "prev":
            self.scope.report(Code.NO_EFFECT, call, "'prev' is the current value, not an earlier one")
        elif target.role is not Role.VARIABLE:
            return self.scope.report(
                Code.NOT_WRITABLE, call, f"'{name}' takes a variable, and '{target.name}' is not one"
            )
        elif name == "initial":
            return self.read(place._replace(variable=self._starting(target)))
        elif not is_drawing:
            self._idle(call, "'fresh'")
        elif len(place.positions) == len(target.dimensions) and target.type.kind is not Kind.STRING:
            drawn = self.frame.choose(f"fresh({self.scope.problems.source.quote(place.span)})", target.type, call)
            self.frame.obey_where(target, drawn, is_free=True)
            self.frame.write(place, drawn)
            return Value(target.type.unranged, drawn)
        return self.read(place)

    def _starting(self, original: Variable) -> Variable:
        values = tuple([self.scope.starting[cell] for cell in original.cells])
        if self.context == INITIALISER or all(value.op is Op.CONST for value in values):
            return original._replace(cells=values, role=Role.FIXED)
        return self.scope.initial_copy(original)

    # Types and bound names

    def type_of(self, syntax: tree.TypeName) -> Type:
        return named_type(self.scope, syntax, self.constant)

    def domain_of(self, syntax: tree.TypeName) -> Type:
        domain = self.type_of(syntax)
        if domain.size is None and domain.kind is not Kind.ERROR:
            message = f"cannot range over {domain}; use int[lo,hi], bool, an enum or a typedef"
            return self.scope.report(Code.TYPE, syntax, message).type
        return domain

    def bindings(self, binding: tree.Binding, domain: Type) -> Iterator[bool]:
        """Bind the name to each value in turn. For an empty domain, yields False once so that types are checked."""
        size, first = max(0, domain.size or 0), domain.limits[0] if domain.limits else 0
        if not size and domain.kind is not Kind.ERROR and not self.copying:
            self.scope.report(Code.REDUNDANT, binding.domain, f"{domain} is empty")
        self.scope.expand(size, binding.domain)
        errors, outer = self.scope.problems.errors, self._values_bound
        self._values_bound *= max(size, 1)
        if self._is_first_copy:
            self.scope.foresee(self._values_bound, binding.domain)
        self.copying += 1
        for number in range(first, first + max(size, 1)):
            with self.scope.nested():
                self.scope.bind(binding.name, domain, self.terms.const(number, domain.sort), Role.BOUND)
                yield size > 0
            self._is_first_copy = False
            if self.scope.problems.errors > errors:
                break
        self.copying -= 1
        self._values_bound, self._is_first_copy = outer, outer == 1

    def _quantifier(self, syntax: tree.Quantifier) -> Value:
        domain, values = self.domain_of(syntax.binding.domain), []
        outer, self.in_quantifier = self.in_quantifier, True
        for is_real in self.bindings(syntax.binding, domain):
            checks = len(self.frame.checks)
            value = self.value(syntax.body) if syntax.kind == "sum" else Value(BOOL_TYPE, self.truth(syntax.body))
            if is_real:
                values.append(value)
            else:
                del self.frame.checks[checks:]
        self.in_quantifier = outer
        terms = [each.term for each in values]
        if syntax.kind != "sum":
            return Value(BOOL_TYPE, (self.terms.and_ if syntax.kind == "forall" else self.terms.or_)(*terms))
        if value.type.kind is Kind.BOOL:
            return Value(INT_TYPE, self.terms.add(self.terms.const(0), *map(self._tally, terms)))
        if operators.unary(self.scope, "+", value, syntax.body) is ERROR:
            return ERROR
        if value.type.kind is Kind.REAL or len({term.sort for term in terms}) > 1:
            terms = [self.terms.to_real(term) for term in terms]
        return Value(value.type, self.terms.add(*terms) if terms else self.terms.const(0, value.type.sort))
