"""What a formula and fairness mean on a path. Every witness must pass this, so it shares no code with the searches."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import TypeAlias, assert_never

from cyclone_py.model.core import Connective, Formula
from cyclone_py.temporal.fairness import Duty
from cyclone_py.terms.term import Term

# Whether a bool term holds in the state at an index of the path.
Reading: TypeAlias = Callable[[Term, int], bool]


class Truth(IntEnum):
    """Kleene's three values, ordered so that `and` is the least and `or` the greatest."""

    FALSE = -1
    OPEN = 0
    TRUE = 1


def is_bad_prefix(formula: Formula | Term, holds: Reading, length: int) -> bool:
    """Whether the formula is false whatever follows a path of so many steps."""
    return _Evaluation(holds, length + 1, None).values(formula)[0] is Truth.FALSE


def holds_on_lasso(formula: Formula | Term, holds: Reading, length: int, loop: int) -> bool:
    """The path's last state is the one at `loop` again."""
    return _Evaluation(holds, length, loop).values(formula)[0] is Truth.TRUE


def is_fair(duties: Sequence[Duty], holds: Reading, keys: Sequence[int], loop: int) -> bool:
    """Whether the cycle of a lasso that takes the transitions with these keys neglects no duty."""
    for duty in duties:
        if duty.keys.isdisjoint(keys[loop:]):
            is_enabled = (holds(duty.enabled, index) for index in range(loop, len(keys)))
            if any(is_enabled) if duty.is_strong else all(is_enabled):
                return False
    return True


class _Evaluation:
    """Gives a formula's value in each state, and one more: its value in the state after the last."""

    def __init__(self, holds: Reading, states: int, loop: int | None) -> None:
        self._holds, self._states, self._loop = holds, states, loop
        self._known: dict[int, list[Truth]] = {}

    def values(self, formula: Formula | Term) -> list[Truth]:
        if id(formula) not in self._known:
            self._known[id(formula)] = self._atom(formula) if isinstance(formula, Term) else self._compound(formula)
        return self._known[id(formula)]

    def _closed(self, values: list[Truth]) -> list[Truth]:
        return [*values, Truth.OPEN if self._loop is None else values[self._loop]]

    def _atom(self, term: Term) -> list[Truth]:
        return self._closed([Truth.TRUE if self._holds(term, index) else Truth.FALSE for index in range(self._states)])

    def _compound(self, formula: Formula) -> list[Truth]:
        operands = list(map(self.values, formula.operands))
        match formula.connective:
            case Connective.NOT:
                return [Truth(-value) for value in operands[0]]
            case Connective.AND:
                return [min(values) for values in zip(*operands)]
            case Connective.OR:
                return [max(values) for values in zip(*operands)]
            case Connective.NEXT:
                return self._closed(operands[0][1:])
            case Connective.UNTIL:
                return self._until(*operands)
            case _:
                assert_never(formula.connective)

    def _until(self, left: list[Truth], right: list[Truth]) -> list[Truth]:
        def backwards(beyond: Truth) -> list[Truth]:
            values = [beyond]
            for index in reversed(range(self._states)):
                values.append(max(right[index], min(left[index], values[-1])))
            return values[::-1]

        if self._loop is None:
            return backwards(Truth.OPEN)
        # From the cycle's first state, one time round meets all that will ever happen.
        return backwards(backwards(Truth.FALSE)[self._loop])
