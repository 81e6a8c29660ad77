"""Lets several searches take turns at one question, with twice the effort each round."""

from collections.abc import Sequence
from math import inf
from typing import Generic, TypeVar

from cyclone_py.budget import Budget, Meter, OutOfEffort, OutOfTime, TurnOver, Undecided
from cyclone_py.engines import costs
from cyclone_py.engines.protocol import EngineName, Entrant, Search
from cyclone_py.results import Progress

T = TypeVar("T")

# So that the last turns within a limit of effort are not too short to do anything.
_LEAST_TURN = 1_000


class _Runner(Generic[T]):
    def __init__(self, entrant: Entrant[T], budget: Budget) -> None:
        self.entrant, self.meter = entrant, Meter(budget, 0)
        self.meter.share = entrant.share
        self.search: Search[T] | None = None

    def resume(self) -> T:
        self.search = self.search or self.entrant.start()
        return self.search.resume(self.meter)


class Race(Generic[T]):
    """A search that cannot go on drops out. When all have, the most telling of their reasons is raised."""

    def __init__(self, budget: Budget, entrants: Sequence[Entrant[T]], effort: float = inf) -> None:
        self._budget, self._effort = budget, effort
        self._runners = [_Runner(entrant, budget) for entrant in entrants]
        self._running = list(self._runners)
        self._waiting: list[_Runner[T]] = []
        self._current: _Runner[T] | None = None
        self._round = -1
        self._reasons: list[Undecided] = []
        # The engine whose turn it is, or was last.
        self.engine: EngineName = entrants[0].engine

    @property
    def spent(self) -> float:
        return sum(runner.meter.spent for runner in self._runners)

    @property
    def progress(self) -> Progress:
        meters = [runner.meter for runner in self._runners]
        depths = [meter.safe_depth for meter in meters if meter.safe_depth is not None]
        return Progress(max(depths, default=None), max(meter.states for meter in meters) or None)

    def next(self) -> T:
        """The next thing that any search gives. Raises Undecided."""
        self._budget.renew_patience()
        while True:
            runner = self._current = self._current or self._next_turn()
            try:
                return runner.resume()
            except TurnOver:
                pass
            except Undecided as reason:
                if isinstance(reason, OutOfTime) or reason.stops_all:
                    raise
                # Its traceback would tie the race in a cycle, and when the collector frees a solver sways Z3's models.
                self._reasons.append(reason.with_traceback(None))
                self._running.remove(runner)
            self._current = None

    def _next_turn(self) -> _Runner[T]:
        while not self._waiting:
            self._round += 1
            self._running = [each for each in self._running if self._round <= each.entrant.last_round]
            if not self._running:
                raise max(self._reasons, key=lambda reason: reason.weight, default=OutOfEffort())
            self._waiting = [each for each in self._running if self._round >= each.entrant.first_round]
        left = self._effort - self.spent
        if left <= 0:
            raise OutOfEffort
        runner = self._waiting.pop(0)
        self.engine = runner.entrant.engine
        turn = min(costs.FIRST_TURN * 2**self._round * runner.meter.share, left / 2 + _LEAST_TURN)
        is_alone = len(self._running) == 1 and runner.entrant.last_round == inf
        runner.meter.begin_turn(left if is_alone else turn)
        return runner
