"""Which of Z3's searches answer each question. Z3 is slow to load, so nothing here does before a first turn."""

import gc
import sys
from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import TYPE_CHECKING, Generic, TypeVar

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.protocol import Answer, EngineName, Entrant, Listed, Search, Trial
from cyclone_py.system.core import Assignment, Query, Run, System
from cyclone_py.system.ranges import is_wide
from cyclone_py.terms.term import Term

if TYPE_CHECKING:
    from cyclone_py.engines.solver.searches import Searches

T = TypeVar("T")

# The bound from which a short induction is tried before an unrolling.
_INDUCTION_PAYS_FROM = 10


class _Deferred(Generic[T]):
    def __init__(self, start: Callable[[], Search[T]]) -> None:
        self._search = cache(start)

    def resume(self, meter: Meter) -> T:
        return self._search().resume(meter)


def _guessing(system: System, start: Callable[[], Search[Answer]]) -> list[Entrant[Answer]]:
    """It is the best hope for unbounded numbers. Elsewhere it must not hold up the searches that are sure to end."""
    if max(len(system.cells), len(system.transitions)) > costs.LARGEST_GUESSED:
        return []
    if any(is_wide(cell.bounds) for cell in system.cells):
        return [Entrant(EngineName.SMT, start, first_round=1, share=costs.GUESSING_SHARE)]
    return [Entrant(EngineName.SMT, start, first_round=3, share=costs.FINITE_GUESSING_SHARE)]


class SolverEngine:
    def __init__(self) -> None:
        self._searches: Searches | None = None

    def load(self) -> "Searches":
        if self._searches is None:
            if "z3" in sys.modules:
                # Python's collector does not know that an earlier job's context is large, and may leave it for long.
                gc.collect()
            from cyclone_py.engines.solver.searches import Searches

            self._searches = Searches()
        return self._searches

    def first(self, query: Query, lengths: Sequence[int] | None) -> Sequence[Entrant[Answer]]:
        smt, load = EngineName.SMT, self.load
        # Spacer and guessing get little done in a short turn, so they sit the first ones out.
        guessing = _guessing(query.system, lambda: load().guessing(query, is_short_cut=lengths is not None))
        if lengths is None:
            spacer = Entrant(smt, lambda: load().spacer(query, is_short_cut=False), first_round=1)
            return [Entrant(smt, lambda: load().induction(query)), spacer, *guessing]
        unrolling = Entrant(smt, lambda: load().shortest(query, lengths))
        if not query.is_safety:
            return [unrolling]
        # A proof that the alarm never goes off settles every length at once. These do not try for long.
        spacer = Entrant(smt, lambda: load().spacer(query, is_short_cut=True), first_round=2, last_round=4)
        if lengths[-1] < _INDUCTION_PAYS_FROM:
            return [unrolling, spacer]
        induction = Entrant(smt, lambda: load().short_induction(query), last_round=1)
        return [
            induction,
            unrolling,
            spacer,
            *(each._replace(last_round=3, share=min(each.share, 1)) for each in guessing),
        ]

    def step_to_ending(self, query: Query, facts: Sequence[Term]) -> Search[tuple[Assignment, Run] | None]:
        return self.load().step_to_ending(query, facts)

    def each(self, query: Query, lengths: Sequence[int]) -> Search[Run | None]:
        return _Deferred(lambda: self.load().each(query, lengths))

    def paths(self, query: Query, lengths: Sequence[int], *, with_runs: bool) -> Search[Listed | None]:
        return _Deferred(lambda: self.load().paths(query, lengths))

    def count(self, query: Query, lengths: Sequence[int], confirm: Callable[[Run], object]) -> Search[int]:
        return _Deferred(lambda: self.load().count(query, lengths, confirm))

    def cover(self, system: System, bound: int, wanted: Collection[int]) -> Search[Run | None]:
        return _Deferred(lambda: self.load().cover(system, bound, wanted))

    def taken(self, system: System, bound: int, wanted: Collection[int]) -> Search[Collection[int] | None]:
        return _Deferred(lambda: self.load().taken(system, bound, wanted))

    def trials(self, query: Query, lengths: Sequence[int]) -> Callable[[Sequence[Term]], Search[Trial]]:
        trials = cache(lambda: self.load().trials(query, lengths))
        return lambda on: _Deferred(lambda: trials()(on))
