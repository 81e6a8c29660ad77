"""A term is a node of a shared graph of pure expressions."""

from collections.abc import Callable, Iterable
from math import inf
from typing import Any, NamedTuple

from cyclone_py.source import Span
from cyclone_py.terms import intervals
from cyclone_py.terms.intervals import Interval
from cyclone_py.terms.operators import Op
from cyclone_py.terms.types import BOOL, Sort, Type


class Symbol(NamedTuple):
    """What a VAR term stands for."""

    name: str
    type: Type
    span: Span


class Term:
    """Equal terms are one object. `bounds` holds every value that the term can take."""

    __slots__ = ("args", "bounds", "op", "sort", "value")

    def __init__(self, op: Op, args: tuple["Term", ...], sort: Sort, value: Any, bounds: Interval) -> None:
        self.op, self.args, self.sort, self.value, self.bounds = op, args, sort, value, bounds

    @property
    def may_be_arbitrary(self) -> bool:
        if self.op in (Op.DIV, Op.MOD):
            low, high = self.args[1].bounds
            return bool(low <= 0 <= high)
        return self.op is Op.POW


TRUE = Term(Op.CONST, (), BOOL, True, (1, 1))
FALSE = Term(Op.CONST, (), BOOL, False, (0, 0))


def variable(name: str, kind: Type, span: Span, bounds: Interval | None = None) -> Term:
    """A new unknown. Whoever gives it a value keeps it within its bounds, so those of a type are exact."""
    low, high = bounds or kind.limits or intervals.whole_sort(kind.sort)
    is_finite = -inf < low and high < inf
    return Term(
        Op.VAR, (), kind.sort, Symbol(name, kind, span), (low, high) if is_finite else intervals.widened(low, high)
    )


def postorder(roots: Iterable[Term], is_leaf: Callable[[Term], bool] | None = None) -> list[Term]:
    """Every term under the roots once, operands first. No recursion: terms can be very deep."""
    order: list[Term] = []
    seen: set[Term] = set()
    stack = [(TRUE, iter(roots))]
    while stack:
        for term in stack[-1][1]:
            if term not in seen:
                seen.add(term)
                if term.args and not (is_leaf and is_leaf(term)):
                    stack.append((term, iter(term.args)))
                    break
                order.append(term)
        else:
            order.append(stack.pop()[0])
    return order[:-1]


def variables_in(roots: Iterable[Term]) -> list[Term]:
    return [term for term in postorder(roots) if term.op is Op.VAR]


def conjuncts(roots: Iterable[Term]) -> list[Term]:
    parts = postorder(roots, lambda term: term.op is not Op.AND)
    return [term for term in parts if term.op is not Op.AND and term is not TRUE]


def default_value(unknown: Term) -> Any:
    """A value for an unknown that nothing reads."""
    low, high = unknown.bounds
    return False if unknown.sort == BOOL else min(max(0, low), high)
