"""Lowers calls of the built-in functions, and checks those of declared ones."""

from abc import abstractmethod
from enum import StrEnum, auto
from typing import assert_never

from cyclone_py.diagnostics import Code
from cyclone_py.model import copies, operators
from cyclone_py.model.core import Role, Variable
from cyclone_py.model.expressions import CLAIMS, Expressions
from cyclone_py.model.frame import Place
from cyclone_py.model.hints import Sought
from cyclone_py.model.meanings import ERROR, Array, Context, DeclaredChannel, Effect, Function, Signature, Value
from cyclone_py.syntax import tree
from cyclone_py.syntax.kinds import Operator, UnaryOperator
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term
from cyclone_py.terms.types import BOOL_TYPE, INT_TYPE, Kind


class BuiltIn(StrEnum):
    """The first four are reserved, and the others give way to a declared name."""

    ONE = auto()
    INITIAL = auto()
    FRESH = auto()
    PREV = auto()
    ABS = auto()
    MIN = auto()
    MAX = auto()
    LEN = auto()
    OLD = auto()


_BUILT_INS = {each.value: each for each in BuiltIn}
_FORBIDDEN_IN = {
    BuiltIn.INITIAL: {Context.FUNCTION, Context.WHERE},
    BuiltIn.FRESH: {Context.FUNCTION, Context.BLOCK, *CLAIMS},
}


class Calls(Expressions):
    @abstractmethod
    def signature(self, function: Function) -> Signature: ...

    @abstractmethod
    def inline(self, function: Function, arguments: list[Term], call: tree.Call) -> Value: ...

    def call(self, syntax: tree.Call) -> Value | Array:
        name, arguments = syntax.name.text, syntax.arguments
        built_in = None if self.scope.hides_built_in(syntax.name) else _BUILT_INS.get(name)
        if built_in is None:
            return self.declared_call(syntax, is_statement=False)
        if built_in in (BuiltIn.ONE, BuiltIn.MIN, BuiltIn.MAX):
            if len(arguments) < 2:
                return self.scope.report(Code.TYPE, syntax, f"'{name}' takes two or more arguments")
        elif len(arguments) != 1:
            return self.scope.report(Code.TYPE, syntax, f"'{name}' takes one argument")
        if self.context in _FORBIDDEN_IN.get(built_in, ()):
            return self.scope.report(Code.MISPLACED, syntax, f"'{name}' is not allowed in {self.context}")
        match built_in:
            case BuiltIn.ONE:
                count = self.terms.add(*[self.tally(self.truth(argument)) for argument in arguments])
                return Value(BOOL_TYPE, self.terms.eq(count, self.terms.const(1)))
            case BuiltIn.INITIAL:
                place = self._variable_argument(syntax, writing=False)
                return self.read(place._replace(variable=self._starting(place.variable))) if place else ERROR
            case BuiltIn.FRESH:
                return self._fresh(syntax)
            case BuiltIn.PREV:
                return self._prev(syntax)
            case BuiltIn.ABS:
                return self._absolute(syntax)
            case BuiltIn.MIN | BuiltIn.MAX:
                return self._extreme(syntax, Operator.AT_MOST if built_in is BuiltIn.MIN else Operator.AT_LEAST)
            case BuiltIn.LEN:
                return self._length(arguments[0])
            case BuiltIn.OLD:
                return self._old(syntax)
            case _:
                assert_never(built_in)

    def declared_call(self, call: tree.Call, *, is_statement: bool) -> Value:
        name, report, frame = call.name.text, self.scope.report, self.frame
        function = self.scope.lookup(call.name, Sought.FUNCTION)
        before, frame.reads_written = frame.reads_written, False
        values = [self.value(argument) for argument in call.arguments]
        frame.reads_written |= before
        if not isinstance(function, Function):
            return report(Code.TYPE, call.name, f"'{name}' is not a function") if function else ERROR
        parameters, result, effects, is_sound = self.signature(function)
        if len(values) != len(parameters):
            return report(Code.TYPE, call, f"'{name}' takes {len(parameters)} argument(s), not {len(values)}")
        if result is None and not is_statement:
            return report(Code.TYPE, call, f"'{name}' has no result, so a call of it is a statement of its own")
        if refusal := self._refusal(name, effects):
            return report(Code.MISPLACED, call, refusal)
        values = [operators.convert(self.scope, *each) for each in zip(values, parameters, call.arguments)]
        if not is_sound or ERROR in values:
            return ERROR
        return self.inline(function, [value.term for value in values], call)

    def _refusal(self, name: str, effects: frozenset[Effect]) -> str | None:
        """Why a function with these effects cannot be called here."""
        if self.context is Context.WHERE:
            return "a variable's where cannot call a function"
        found = [effect for effect in Effect if effect in effects]
        if found and (self.pure_context or self.context is Context.GUARD):
            return f"{self.pure_context or self.context} may call only pure functions, and '{name}' {found[0]}"
        if self.context is Context.BLOCK and effects - {Effect.WRITE}:
            return f"an edge's updates neither filter nor choose, and '{name}' {found[-1]}"
        return None

    def _variable_argument(self, call: tree.Call, *, writing: bool) -> Place | None:
        place = self.place(call.arguments[0], writing=writing)
        if place and place.variable.role is not Role.VARIABLE:
            message = f"'{call.name.text}' takes a variable, and '{place.variable.name}' is not one"
            self.scope.report(Code.NOT_WRITABLE, call, message)
            return None
        return place

    def _starting(self, original: Variable) -> Variable:
        values = tuple([self.scope.starting[cell] for cell in original.cells])
        if self.context is Context.INITIALISER or all(value.op is Op.CONST for value in values):
            return original._replace(cells=values, role=Role.FIXED)
        return copies.initial_copy(self.scope, original)

    def _fresh(self, call: tree.Call) -> Value:
        is_drawing = self.context is Context.BODY and not self.enclosure
        place = self._variable_argument(call, writing=is_drawing)
        if place is None:
            return ERROR
        target = place.variable
        if not is_drawing:
            self.report_idle(call, "'fresh'")
        elif not place.open_dimensions:
            name = self.scope.qualified(self.scope.problems.source.quote(place.span))
            drawn = self.frame.choose(f"fresh({name})", target.type, call)
            self.frame.obey_where(target, drawn, is_free=True)
            self.frame.write(place, drawn)
            return Value(target.type.unranged, drawn)
        return self.single(self.read(place), place.span)

    def _prev(self, call: tree.Call) -> Value | Array:
        place = self.place(call.arguments[0])
        if place is None:
            return ERROR
        advice = "; for that write 'old'" if self.context is Context.INVARIANT else ""
        self.scope.report(Code.NO_EFFECT, call, f"'prev' is the current value, not an earlier one{advice}")
        return self.read(place)

    def _old(self, call: tree.Call) -> Value | Array:
        if self.context is not Context.INVARIANT or self.reads_earlier:
            where = Context.OLD if self.reads_earlier else self.context
            return self.scope.report(Code.MISPLACED, call, f"'old' can be read in an invariant, but not in {where}")
        outer, self.enclosure, self.reads_earlier = self.enclosure, Context.OLD, True
        value = self.operand(call.arguments[0])
        self.enclosure, self.reads_earlier = outer, False
        return value

    def _absolute(self, call: tree.Call) -> Value:
        value = self.value(call.arguments[0])
        if value is not ERROR and value.type.kind not in operators.NUMBERS:
            return operators.mismatch(self.scope, call, f"'abs' takes a number, not {value.type}", value.type)
        negated = operators.unary(self.scope, UnaryOperator.MINUS, value, call)
        is_negative = operators.binary(self.frame, Operator.LESS, value, Value(INT_TYPE, self.terms.const(0)), call)
        return operators.choice(self.scope, is_negative.term, negated, value, call)

    def _extreme(self, call: tree.Call, wins: Operator) -> Value:
        best, *others = map(self.value, call.arguments)
        for each in (best, *others):
            if each.type.kind not in (*operators.NUMBERS, Kind.BV, Kind.BITS, Kind.ERROR):
                message = f"'{call.name.text}' takes numbers or bit vectors, not {each.type}"
                return operators.mismatch(self.scope, call, message, each.type)
        for other in others:
            stays = operators.binary(self.frame, wins, best, other, call)
            best = ERROR if stays is ERROR else operators.choice(self.scope, stays.term, best, other, call)
        return best

    def _length(self, syntax: tree.Expr) -> Value:
        indices: tuple[tree.Expr, ...] = ()
        name = syntax
        if isinstance(syntax, tree.Access) and not syntax.field:
            name, indices = syntax.name, syntax.indices
        if not isinstance(name, tree.Name):
            return self.scope.report(Code.TYPE, syntax, "'len' takes a channel that has a buffer")
        found = self.channel(name, indices)
        if found is None:
            return ERROR
        if found.channel.lengths is None:
            return self.scope.report(Code.CHANNEL, syntax, f"'{name.text}' has no buffer, so it holds no messages")
        positions = self.positions(name.text, indices, found.channel.dimensions)
        return (
            ERROR
            if positions is None
            else self.single(self.read(Place(found.channel.lengths, positions, syntax)), syntax)
        )

    def channel(self, name: tree.Name, indices: tuple[tree.Expr, ...]) -> DeclaredChannel | None:
        """The channel, if it has this many dimensions; None after an error."""
        found = self.scope.globals.meanings.get(name.text)
        if not isinstance(found, DeclaredChannel):
            if found := self.scope.lookup(name, Sought.CHANNEL):
                is_array = isinstance(found, Variable) and found.dimensions
                advice = "; keep an array's size in a constant" if is_array else ""
                self.scope.report(Code.TYPE, name, f"'{name.text}' is not a channel{advice}")
            return None
        self.scope.index.refer(name, found.channel.span.start)
        dimensions = found.channel.dimensions
        if any(each.kind is Kind.ERROR for each in (*dimensions, *found.channel.types)):
            return None
        if len(indices) != len(dimensions):
            wanted = name.text + "[...]" * len(dimensions)
            self.scope.report(Code.CHANNEL, name, f"this channel has {len(dimensions)} dimension(s); write '{wanted}'")
            return None
        return found
