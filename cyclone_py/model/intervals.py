"""Interval arithmetic over the core's operators. A bool is an interval within [0, 1]."""

from collections.abc import Sequence
from math import inf
from typing import Any, TypeAlias

from cyclone_py.model.types import BOOL, INT

# Each end is an exact number or an infinity.
Interval: TypeAlias = tuple[Any, Any]

EVERYTHING: Interval = (-inf, inf)
EITHER: Interval = (0, 1)
# Ends are kept below this, so that they can be mixed with the float infinities.
_HUGE = 1 << 500


def clamp(low: Any, high: Any) -> Interval:
    return (-inf if low < -_HUGE else min(low, _HUGE), inf if high > _HUGE else max(high, -_HUGE))


def hull(intervals: Sequence[Interval]) -> Interval:
    return min([low for low, _ in intervals]), max([high for _, high in intervals])


def whole_sort(sort: int) -> Interval:
    return EITHER if sort == BOOL else clamp(0, (1 << sort) - 1) if sort > 0 else EVERYTHING


def apply(operator: str, sort: int, args: Sequence[Interval]) -> Interval:
    """An interval that holds every result of the operator on values from the arguments' intervals."""
    if operator == "ite":
        return args[1] if args[0][0] else hull(args[1:]) if args[0][1] else args[2]
    if operator == "at":
        (low, high), cells = args[0], args[1:]
        return hull(cells[low : high + 1] if low >= 0 and high < len(cells) else cells)
    if sort == BOOL:
        return _truth(operator, args)
    if operator == "to_real":
        return args[0]
    return clamp(*_integer(operator, args)) if sort == INT else whole_sort(sort)


def _truth(operator: str, args: Sequence[Interval]) -> Interval:
    if operator in ("and", "or"):
        choose = min if operator == "and" else max
        return choose([low for low, _ in args]), choose([high for _, high in args])
    if operator == "not":
        return 1 - args[0][1], 1 - args[0][0]
    if operator == "exists":
        return EITHER
    (a, b), (c, d) = args
    if operator == "lt":
        return int(b < c), int(a < d)
    if operator == "le":
        return int(b <= c), int(a <= d)
    return int(a == b == c == d), int(a <= d and c <= b)


def _integer(operator: str, args: Sequence[Interval]) -> Interval:
    if operator == "add":
        return sum([low for low, _ in args]), sum([high for _, high in args])
    if operator == "neg":
        return -args[0][1], -args[0][0]
    if operator == "floor":
        return EVERYTHING
    (a, b), (c, d) = args
    if operator == "mul":
        corners = [x * y if x and y else 0 for x in (a, b) for y in (c, d)]
        return min(corners), max(corners)
    if c <= 0 <= d:
        return EVERYTHING
    if d < 0:
        low, high = _integer(operator, [(a, b), (-d, -c)])
        return -high, -low
    if operator == "mod":
        return (a, b) if a >= 0 and b < c else (0, min(b, d - 1) if a >= 0 else d - 1)
    quotients = [x if abs(x) == inf else -(x < 0) if y == inf else x // y for x in (a, b) for y in (c, d)]
    return min(quotients), max(quotients)
