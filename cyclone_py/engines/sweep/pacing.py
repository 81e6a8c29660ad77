"""Guesses how a breadth-first search will go on, to choose when it is compiled and how long the solvers wait.

A wrong guess costs time, never an answer.
"""

import operator
from collections.abc import Iterable
from functools import cached_property
from math import inf, prod

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.sweep.store import Store
from cyclone_py.system.core import Query, System
from cyclone_py.system.ranges import are_ranges_cheap, is_bounded, prove_ranges

_COUNTLESS = 2**64


class Pacing:
    def __init__(self, system: System) -> None:
        self._system = system
        # By all the searches that have grown the space.
        self.spent = 0.0
        self._seemed_finite: bool | None = None

    def repays_machine_code(self, store: Store, bound: float) -> bool:
        """Whether the effort so far, with what the queue promises, is about that of compiling."""
        start = costs.NATIVE_START * (1 + len(self._system.transitions) / costs.TRANSITIONS_PER_START)
        if self.spent < start / costs.QUEUE_FORECAST:
            return False
        to_come = (store.count - store.expanded) * min(costs.QUEUE_FORECAST, 2 * (bound - store.depth))
        to_come = min(to_come, self._most_states - store.expanded)
        if self.spent * (1 + to_come / (store.expanded + 1)) < start:
            return False
        if _is_wide(store) or bound < inf or self.spent >= 2 * start:
            return True
        # A thin search that may never end is likely a job for induction, which should not wait for LLVM.
        if self._seemed_finite is None:
            self._seemed_finite = self._seems_finite(store)
        return self._seemed_finite

    def ask_for_time(self, store: Store, bound: float, meter: Meter) -> None:
        """At the end of a turn. Slow growth may never end unless the depth or the values do."""
        may_end = bound < inf or self._seems_finite(store)
        within = [store.count_within(store.depth - back) for back in range(costs.EXPLOSION_LAYERS + 1)]
        if not store.is_native:
            is_slow = grows_slowly(within[1] - within[2], within[0] - within[1])
            is_trusted = may_end or self.spent > costs.EFFORT_BEFORE_TRUST
            meter.share = costs.STEADY_SHARE if is_trusted and is_slow else 1
            return
        is_steady = may_end and within[0] < costs.EXPLOSION * within[-1]
        meter.share = costs.NATIVE_SHARE if is_steady else 1
        head_start = costs.WIDE_HEAD_START if _is_wide(store) else costs.STEADY_HEAD_START
        if self.spent < (head_start if is_steady else costs.NATIVE_TRIAL):
            meter.left = costs.NATIVE_TRIAL / 4

    def _seems_finite(self, store: Store) -> bool:
        """Whether it is, or the latest states hold no larger values than a sample of the earlier ones."""
        count, sample = store.count, costs.STATES_SAMPLED
        if self._is_finite or count < 4 * sample:
            return self._is_finite
        earlier = _largest_values(store, [*range(sample), *range(0, count // 2, count // sample)])
        return all(map(operator.le, _largest_values(store, range(count - sample, count)), earlier))

    @cached_property
    def _most_states(self) -> float:
        """By the cells' types alone. It tells a large graph with little data from a large search."""
        sizes = [cell.bounds[1] - cell.bounds[0] + 1 if is_bounded(cell) else inf for cell in self._system.cells]
        return prod(float(min(size, _COUNTLESS)) for size in sizes)

    @cached_property
    def _is_finite(self) -> bool:
        system = self._system
        if all(map(is_bounded, system.cells)):
            return True
        ranges = prove_ranges(Query(system, ())) if are_ranges_cheap(system) else {}
        return all(is_bounded(cell, ranges) for cell in system.cells)


def _is_wide(store: Store) -> bool:
    return store.count - store.expanded >= costs.WIDE_QUEUE


def _largest_values(store: Store, numbers: Iterable[int]) -> list[int]:
    """For each cell. A fraction is as large as the larger of its parts."""
    columns = zip(*map(store.state, numbers))
    return [max(max(abs(value.numerator), value.denominator) for value in column) for column in columns]


def grows_slowly(layer: int, following: int) -> bool:
    return following <= costs.SLOW_GROWTH * layer + 4
