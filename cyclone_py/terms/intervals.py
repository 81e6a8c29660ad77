"""Interval arithmetic over the operators. A bool is an interval within [0, 1]."""

from collections.abc import Callable, Sequence
from functools import cache
from math import inf
from typing import Any, TypeAlias, assert_never

from cyclone_py.terms.operators import Op
from cyclone_py.terms.types import BOOL, INT, Sort

# Each end is an exact number or an infinity.
Interval: TypeAlias = tuple[Any, Any]

EVERYTHING: Interval = (-inf, inf)
EITHER: Interval = (0, 1)
# Python cannot add an infinity to a number much larger than this.
_HUGE = 1 << 500


def widened(low: Any, high: Any) -> Interval:
    """An interval around this one whose ends can be mixed with the infinities."""
    if low >= -_HUGE and high <= _HUGE:
        return low, high
    return (-inf if low < -_HUGE else min(low, _HUGE), inf if high > _HUGE else max(high, -_HUGE))


def hull(intervals: Sequence[Interval]) -> Interval:
    return min([low for low, _ in intervals]), max([high for _, high in intervals])


def whole_sort(sort: Sort) -> Interval:
    if sort.width:
        return 0, (1 << sort.width) - 1
    return EITHER if sort == BOOL else EVERYTHING


def apply(operator: Op, sort: Sort, args: Sequence[Interval]) -> Interval:
    """An interval that holds every result of the operator on values from the arguments' intervals."""
    rule, is_arithmetic = _rule(operator)
    if rule is None or (is_arithmetic and sort != INT):
        return whole_sort(sort)
    if sort == BOOL:
        return rule(*args)
    return widened(*rule(*[widened(*arg) for arg in args]))


@cache
def _rule(operator: Op) -> tuple[Callable[..., Interval] | None, bool]:
    """The rule, if there is one, and whether it holds for ints alone."""
    match operator:
        case Op.NOT:
            return lambda a: (1 - a[1], 1 - a[0]), False
        case Op.AND:
            return lambda *args: (min([low for low, _ in args]), min([high for _, high in args])), False
        case Op.OR:
            return lambda *args: (max([low for low, _ in args]), max([high for _, high in args])), False
        case Op.ITE:
            return _choice, False
        case Op.LOOKUP:
            return _lookup, False
        case Op.EQ:
            return lambda a, b: (int(a[0] == a[1] == b[0] == b[1]), int(a[0] <= b[1] and b[0] <= a[1])), False
        case Op.LT:
            return lambda a, b: (int(a[1] < b[0]), int(a[0] < b[1])), False
        case Op.LE:
            return lambda a, b: (int(a[1] <= b[0]), int(a[0] <= b[1])), False
        case Op.TO_REAL:
            return lambda a: a, False
        case Op.ADD:
            return lambda *args: (sum([low for low, _ in args]), sum([high for _, high in args])), True
        case Op.NEG:
            return _negation, True
        case Op.MUL:
            return _product, True
        case Op.DIV:
            return _quotient, True
        case Op.MOD:
            return _remainder, True
        case Op.CONST | Op.VAR | Op.PATTERN | Op.EXISTS | Op.POW | Op.FLOOR | Op.BVADD | Op.BVSUB | Op.BVMUL:
            return None, False
        case Op.BVUDIV | Op.BVUREM | Op.BVSHL | Op.BVLSHR | Op.BVAND | Op.BVOR | Op.BVXOR:
            return None, False
        case _:
            assert_never(operator)


def _choice(condition: Interval, then: Interval, otherwise: Interval) -> Interval:
    if condition[0] == condition[1]:
        return then if condition[0] else otherwise
    return hull([then, otherwise])


def _lookup(index: Interval, *table: Interval) -> Interval:
    low, high = index
    return hull(table[low : high + 1] if low >= 0 and high < len(table) else table)


def _negation(interval: Interval) -> Interval:
    return -interval[1], -interval[0]


def _product(left: Interval, right: Interval) -> Interval:
    corners = [x * y if x and y else 0 for x in left for y in right]
    return min(corners), max(corners)


def _quotient(dividend: Interval, divisor: Interval) -> Interval:
    if divisor[1] < 0:
        return _negation(_quotient(dividend, _negation(divisor)))
    if divisor[0] <= 0:
        return EVERYTHING
    corners = [_floor_quotient(x, y) for x in dividend for y in divisor]
    return min(corners), max(corners)


def _floor_quotient(dividend: Any, divisor: Any) -> Any:
    if abs(dividend) == inf:
        return dividend
    return -(dividend < 0) if divisor == inf else dividend // divisor


def _remainder(dividend: Interval, divisor: Interval) -> Interval:
    if divisor[1] < 0:
        return _negation(_remainder(dividend, _negation(divisor)))
    if divisor[0] <= 0:
        return EVERYTHING
    if dividend[0] < 0:
        return 0, divisor[1] - 1
    return dividend if dividend[1] < divisor[0] else (0, min(dividend[1], divisor[1] - 1))
