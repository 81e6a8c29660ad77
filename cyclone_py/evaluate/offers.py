"""Where generated code gets the values of its choices."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import product
from math import inf, prod
from typing import Any

from cyclone_py.terms.arithmetic import Undetermined
from cyclone_py.terms.term import Term, default_value
from cyclone_py.terms.types import REAL

MOST_UNSAMPLED = 64
_EFFORT_PER_WAY = 4


class TooMany(Undetermined):
    """More values than the allowance, though finitely many."""

    def __init__(self, choice: Term, needed: float) -> None:
        super().__init__(f"'{choice.value.name}' has too many values")
        self.needed = needed


class Offer:
    """Offers every value from `low` to `high`, up to an allowance of values in all."""

    def __init__(self, ceiling: float) -> None:
        # A caller may lower the allowance for a while, but never raises it past the ceiling.
        self.allowance = self.ceiling = ceiling
        self.offered = 0

    @property
    def exact(self) -> "Offer":
        """The offer for "no pick passes", which must see every value."""
        return self

    def each(self, choice: Term, low: Any, high: Any) -> Iterable[Any]:
        if low >= high:
            return (low,) if low == high else ()
        if choice.sort == REAL or low == -inf or high == inf:
            raise Undetermined(f"'{choice.value.name}' can take infinitely many values")
        self._take(choice, high - low + 1)
        return range(low, high + 1)

    def one(self, choice: Term, low: Any, high: Any) -> Iterable[Any]:
        """For a choice of which the first value that passes its checks will do."""
        return (low,) if low == high else self._samples_first(choice, low, high)

    def _samples_first(self, choice: Term, low: Any, high: Any) -> Iterator[Any]:
        yield from samples(choice, low, high)
        yield from self.each(choice, low, high)

    def expect(self, choice: Term, ways: int) -> None:
        """Refuse at once what will surely be too many ways through an action."""
        if ways * _EFFORT_PER_WAY > self.allowance:
            raise TooMany(choice, ways * _EFFORT_PER_WAY)

    def all(self, *ranges: tuple[Term, Any, Any]) -> Iterable[tuple[Any, ...]]:
        domains = [tuple(self.each(*each)) for each in ranges]
        self._take(ranges[0][0], prod(map(len, domains)))
        return product(*domains)

    def _take(self, choice: Term, count: int) -> None:
        self.offered += count
        if self.offered > self.allowance:
            raise TooMany(choice, self.offered)


class Sampling(Offer):
    """Offers a few values where there are many. What it finds is real; what it misses proves nothing."""

    def __init__(self, ceiling: float) -> None:
        super().__init__(ceiling)
        self.has_skipped = False
        self._exact = Offer(ceiling)

    @property
    def exact(self) -> Offer:
        self._exact.offered = 0
        return self._exact

    def each(self, choice: Term, low: Any, high: Any) -> Iterable[Any]:
        if low < high and (choice.sort == REAL or low == -inf or high == inf or high - low > MOST_UNSAMPLED):
            self.has_skipped = True
            values = list(samples(choice, low, high))
            self._take(choice, len(values))
            return values
        return super().each(choice, low, high)


class Given(Offer):
    """Offers the recorded value of each choice."""

    def __init__(self, inputs: Mapping[Term, Any], allowance: float) -> None:
        super().__init__(allowance)
        self.inputs = inputs

    @property
    def exact(self) -> Offer:
        return Offer(self.allowance)

    def each(self, choice: Term, low: Any, high: Any) -> Iterable[Any]:
        value = self.inputs[choice] if choice in self.inputs else default_value(choice)
        return (value,) if low <= value <= high else ()

    one = each

    def expect(self, choice: Term, ways: int) -> None:
        """There is only one way."""

    def all(self, *ranges: tuple[Term, Any, Any]) -> Iterable[tuple[Any, ...]]:
        return product(*[self.each(*each) for each in ranges])


def samples(choice: Term, low: Any, high: Any) -> Iterator[Any]:
    """A few telling values within the limits."""
    if low >= high:
        return iter((low,) if low == high else ())
    if low == -inf or high == inf:
        anchor = min(max(0, low), high)
        values = [anchor, anchor + 1, anchor - 1, anchor + 2_000_003, anchor - 2_000_003]
    else:
        values = [low, high, Fraction(low + high) / 2 if choice.sort == REAL else (low + high) // 2]
    return (value for value in dict.fromkeys(values) if low <= value <= high)
