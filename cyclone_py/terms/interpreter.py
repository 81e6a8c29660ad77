"""What a term means. Python, SMT-LIB and LLVM text are translations of this, and share no code with it."""

import operator
from collections.abc import Callable, Generator, Mapping
from fractions import Fraction
from functools import cache
from itertools import count
from math import floor, inf
from typing import Any, TypeAlias, assert_never

from cyclone_py import limits
from cyclone_py.terms.arithmetic import TooLarge, Undetermined, bits, power
from cyclone_py.terms.operators import Op, Undefined
from cyclone_py.terms.term import Term, conjuncts, variables_in
from cyclone_py.terms.types import INT, REAL, Number, Sort

# Gives the value of an undefined operation on an operand.
Arbitrary: TypeAlias = Callable[[Undefined, Number], Any]

_MOST_VALUES_TRIED = 100_000


def no_value(_operation: Undefined, _operand: Number) -> Any:
    raise Undetermined("a division by zero has no one value")


class Interpreter:
    """Evaluates terms under one assignment of their unknowns. Raises Undetermined and TooLarge."""

    def __init__(self, assignment: Mapping[Term, Any], arbitrary: Arbitrary = no_value) -> None:
        self._assignment, self._arbitrary = assignment, arbitrary
        self._values: dict[Term, Any] = {}
        self._tries = count()

    def value(self, root: Term) -> Any:
        """Terms can be very deep, so each pending one waits on a stack for the operand that it asked for."""
        if not root.args:
            return self._leaf(root)
        pending, answer = [(root, self._evaluation(root))], None
        while pending:
            term, evaluation = pending[-1]
            try:
                operand = evaluation.send(answer)
            except StopIteration as done:
                answer = self._values[term] = done.value
                pending.pop()
                continue
            answer = self._values.get(operand) if operand.args else self._leaf(operand)
            if answer is None:
                pending.append((operand, self._evaluation(operand)))
        return answer

    def _leaf(self, term: Term) -> Any:
        return self._assignment[term] if term.op is not Op.CONST else term.value

    def _evaluation(self, term: Term) -> Generator[Term, Any, Any]:
        """Asks only for the operands that decide the value, so that no other can be undetermined."""
        op, args = term.op, term.args
        if op is Op.AND or op is Op.OR:
            decisive = op is Op.OR
            for arg in args:
                if bool((yield arg)) == decisive:
                    return decisive
            return not decisive
        if op is Op.ITE:
            return (yield args[1] if (yield args[0]) else args[2])
        if op is Op.LOOKUP:
            index = yield args[0]
            return (yield args[1 + index] if 0 <= index < len(args) - 1 else args[-1])
        if op is Op.EXISTS:
            return self._holds_for_some(term.value, args[0])
        operands = []
        for arg in args:
            operands.append((yield arg))
        return apply(op, term.sort, operands, self._arbitrary)

    def _holds_for_some(self, unknowns: tuple[Term, ...], body: Term) -> bool:
        if not unknowns:
            return bool(self.value(body))
        first, (low, high) = unknowns[0], self._limits(unknowns, body)
        if first.sort == REAL or low == -inf or high == inf:
            raise Undetermined("a choice can take infinitely many values")
        for value in range(low, high + 1):
            if next(self._tries) > _MOST_VALUES_TRIED:
                raise Undetermined("a choice has too many values")
            inner = Interpreter({**self._assignment, first: value}, self._arbitrary)
            inner._tries = self._tries
            if inner._holds_for_some(unknowns[1:], body):
                return True
        return False

    def _limits(self, unknowns: tuple[Term, ...], body: Term) -> tuple[Any, Any]:
        """Of the first unknown: its type's, and those of the body's comparisons with known values."""
        first, (low, high) = unknowns[0], unknowns[0].bounds
        for part in conjuncts([body]):
            if part.op in (Op.LT, Op.LE, Op.EQ) and first in part.args and first.sort == INT:
                left, right = part.args
                other = right if left is first else left
                if set(unknowns).isdisjoint(variables_in([other])):
                    limit = self.value(other)
                    high = min(high, limit) if left is first or part.op is Op.EQ else high
                    low = max(low, limit) if right is first or part.op is Op.EQ else low
        return low, high


def apply(op: Op, sort: Sort, operands: list[Any], arbitrary: Arbitrary = no_value) -> Any:
    """The value of an operator that reads all of its operands."""
    if op in (Op.DIV, Op.MOD) and operands[1] == 0:
        return arbitrary(undefined_division(op, sort), operands[0])
    if op is Op.POW and operands[0] == 0 and operands[1] <= 0:
        return arbitrary(Undefined.REAL_DIV, 1) if operands[1] else arbitrary(Undefined.POW, 0)
    result = _meaning(op, sort)(*operands)
    return result % (1 << sort.width) if sort.width else result


def undefined_division(op: Op, sort: Sort) -> Undefined:
    if sort == INT:
        return Undefined.DIV if op is Op.DIV else Undefined.MOD
    return Undefined.REAL_DIV if op is Op.DIV else Undefined.REAL_MOD


@cache
def _meaning(op: Op, sort: Sort) -> Callable[..., Any]:
    match op:
        case Op.NOT:
            return operator.not_
        case Op.EQ:
            return operator.eq
        case Op.LT:
            return operator.lt
        case Op.LE:
            return operator.le
        case Op.ADD | Op.BVADD:
            return lambda *operands: sum(operands)
        case Op.BVSUB:
            return operator.sub
        case Op.NEG:
            return operator.neg
        case Op.MUL | Op.BVMUL:
            return _product
        case Op.DIV if sort == INT:
            return lambda a, b: a // b if b > 0 else -(a // -b)
        case Op.DIV:
            return lambda a, b: Fraction(1) * a / b
        case Op.MOD:
            return lambda a, b: a % b if b > 0 else -(a % -b)
        case Op.POW:
            return lambda a, b: power(a, b, limits.VALUE_BITS)
        case Op.TO_REAL:
            return lambda a: a
        case Op.FLOOR:
            return floor
        case Op.BVUDIV:
            return lambda a, b: a // b if b else -1
        case Op.BVUREM:
            return lambda a, b: a % b if b else a
        case Op.BVSHL:
            return lambda a, b: a << min(b, sort.width)
        case Op.BVLSHR:
            return lambda a, b: a >> min(b, sort.width)
        case Op.BVAND:
            return operator.and_
        case Op.BVOR:
            return operator.or_
        case Op.BVXOR:
            return operator.xor
        case Op.CONST | Op.VAR | Op.PATTERN | Op.EXISTS | Op.AND | Op.OR | Op.ITE | Op.LOOKUP:
            raise ValueError(f"{op} does not read all of its operands")
        case _:
            assert_never(op)


def _product(left: Number, right: Number) -> Number:
    result = left * right
    if bits(result) > limits.VALUE_BITS:
        raise TooLarge
    return result
