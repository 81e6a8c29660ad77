"""Says what it means for a search when plain values cannot go on."""

from collections.abc import Callable
from math import inf
from typing import Generic, TypeVar

from cyclone_py.budget import Inapplicable, Meter, NumberTooLarge, OutOfMemory, TurnOver
from cyclone_py.engines import costs
from cyclone_py.engines.protocol import Search
from cyclone_py.evaluate.choosers import TooMany
from cyclone_py.system.core import Query
from cyclone_py.terms.arithmetic import TooLarge, Undetermined

T = TypeVar("T")

FAILURES = (Undetermined, TooLarge, MemoryError)


def translated(failure: BaseException, meter: Meter, query: Query | None = None) -> Exception:
    """The exception that a search raises for one of the FAILURES."""
    if isinstance(failure, MemoryError):
        return OutOfMemory("the system has no more memory for states")
    if isinstance(failure, TooMany) and meter.turn < failure.needed <= costs.MOST_VALUES:
        # A later turn will be long enough.
        meter.spend(max(meter.left, 0) if meter.left < inf else 0)
        return TurnOver()
    # A solver may find an induction, or values that keep the numbers small. Otherwise it would only get stuck.
    if isinstance(failure, TooLarge) and query and not query.is_safety and not _has_choices(query):
        return NumberTooLarge(str(failure))
    return Inapplicable(f"the sweep cannot apply: {failure}")


def _has_choices(query: Query) -> bool:
    return any(action.choices for action in query.actions())


class Guarded(Generic[T]):
    """A search that is made on its first turn, and whose failures are translated."""

    def __init__(self, query: Query, start: Callable[[], Search[T]]) -> None:
        self._query, self._start = query, start
        self._search: Search[T] | None = None

    def resume(self, meter: Meter) -> T:
        try:
            self._search = self._search or self._start()
            return self._search.resume(meter)
        except FAILURES as failure:
            raise translated(failure, meter, self._query) from None
