"""Where generated code gets the values of its choices."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from math import inf
from typing import Any

from cyclone_py.terms.arithmetic import Undetermined
from cyclone_py.terms.term import Term
from cyclone_py.terms.types import REAL

MOST_UNSAMPLED = 64
# A way through an action makes a state, so it counts as several values.
_VALUES_PER_WAY = 4


class TooMany(Undetermined):
    """More values than the allowance, though finitely many."""

    def __init__(self, choice: Term, needed: float) -> None:
        super().__init__(f"'{choice.value.name}' has too many values")
        self.needed = needed


def has_many_values(choice: Term, low: Any, high: Any) -> bool:
    return bool(low < high and (_is_infinite(choice, low, high) or high - low > MOST_UNSAMPLED))


def _is_infinite(choice: Term, low: Any, high: Any) -> bool:
    return bool(choice.sort == REAL or low == -inf or high == inf)


class Chooser:
    """Gives every value from `low` to `high`, until `given` passes the allowance. Its user resets that count."""

    def __init__(self, allowance: float) -> None:
        self.allowance = allowance
        self.given = 0

    @property
    def exact(self) -> "Chooser":
        """The chooser for a quantifier, which must see every value."""
        return self

    def each(self, choice: Term, low: Any, high: Any) -> Iterable[Any]:
        if low >= high:
            return (low,) if low == high else ()
        if _is_infinite(choice, low, high):
            raise Undetermined(f"'{choice.value.name}' can take infinitely many values")
        self._take(choice, high - low + 1)
        return range(low, high + 1)

    def one(self, choice: Term, low: Any, high: Any) -> Iterable[Any]:
        """For a choice of which the first value that passes its tests will do."""
        return (low,) if low == high else self._samples_first(choice, low, high)

    def _samples_first(self, choice: Term, low: Any, high: Any) -> Iterator[Any]:
        yield from _samples(choice, low, high)
        yield from self.each(choice, low, high)

    def expect(self, choice: Term, ways: int) -> None:
        """Refuse at once what will surely be too many ways through an action."""
        if ways * _VALUES_PER_WAY > self.allowance:
            raise TooMany(choice, ways * _VALUES_PER_WAY)

    def _take(self, choice: Term, count: int) -> None:
        self.given += count
        if self.given > self.allowance:
            raise TooMany(choice, self.given)


class Sampler(Chooser):
    """Gives a few values where there are many. What it finds is real; what it misses proves nothing."""

    def __init__(self, allowance: float) -> None:
        super().__init__(allowance)
        self.has_skipped = False

    @property
    def exact(self) -> Chooser:
        return Chooser(self.allowance)

    def each(self, choice: Term, low: Any, high: Any) -> Iterable[Any]:
        if not has_many_values(choice, low, high):
            return super().each(choice, low, high)
        self.has_skipped = True
        values = _samples(choice, low, high)
        self._take(choice, len(values))
        return values


def _samples(choice: Term, low: Any, high: Any) -> list[Any]:
    """A few telling values within the limits."""
    if low > high:
        return []
    if low == -inf or high == inf:
        anchor = min(max(0, low), high)
        values = [anchor, anchor + 1, anchor - 1, anchor + 2_000_003, anchor - 2_000_003]
    else:
        values = [low, high, Fraction(low + high) / 2 if choice.sort == REAL else (low + high) // 2]
    return [value for value in dict.fromkeys(values) if low <= value <= high]
