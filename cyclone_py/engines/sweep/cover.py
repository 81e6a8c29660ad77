"""Finds runs that take transitions which no run has taken yet."""

from collections import deque
from collections.abc import Collection
from typing import Generic, NamedTuple, TypeVar

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.protocol import Search
from cyclone_py.engines.sweep.memory import Memory
from cyclone_py.engines.sweep.steps import Step, Stepper
from cyclone_py.evaluate.choosers import Sampler
from cyclone_py.evaluate.compiler import State
from cyclone_py.system.core import Run
from cyclone_py.terms.arithmetic import Undetermined

T = TypeVar("T")


class _Trail(NamedTuple):
    """A run, linked backwards so that a step costs the same however long the run is."""

    last: Step
    before: "_Trail | None"
    length: int

    def steps(self) -> list[Step]:
        trail, backwards = self, [self.last]
        while trail.before:
            trail = trail.before
            backwards.append(trail.last)
        return backwards[::-1]


class _Frontier:
    """Breadth first from the end of a run, or from before the start."""

    def __init__(self, stepper: Stepper, prefix: _Trail | None, bound: int) -> None:
        self._stepper, self._bound = stepper, bound
        self.queue = deque([prefix] if prefix is None or prefix.length < bound else [])
        self.seen: set[State] = {prefix.last[3]} if prefix else set()

    def advance(self, meter: Meter) -> list[_Trail]:
        """Expand one state, and give a trail for each of its steps."""
        before = self.queue[0]
        state, length = (before.last[3], before.length + 1) if before else (None, 0)
        trails = [_Trail(step, before, length) for step in self._stepper.steps(state, meter)]
        meter.spend(len(trails) * costs.STEP_KEPT)
        self.queue.popleft()
        for trail in trails:
            if length < self._bound and trail.last[3] not in self.seen:
                self.seen.add(trail.last[3])
                self.queue.append(trail)
        return trails


class Covering:
    """Each run takes the nearest wanted transition, and goes on to further ones for as long as one is near."""

    def __init__(self, stepper: Stepper, bound: int, wanted: Collection[int], memory: Memory) -> None:
        self._stepper, self._bound, self._wanted, self._memory = stepper, bound, wanted, memory
        self._frontier = _Frontier(stepper, None, bound)
        self._unexamined: deque[_Trail] = deque()

    def resume(self, meter: Meter) -> Run | None:
        frontier = self._frontier
        while self._wanted and (self._unexamined or frontier.queue):
            if not self._unexamined:
                meter.checkpoint()
                self._memory.require(2 * len(frontier.seen) * self._stepper.bytes_per_state, self)
                self._unexamined += frontier.advance(meter)
            elif self._key(self._unexamined[0].last) in self._wanted:
                steps = self._extended(self._unexamined[0], meter).steps()
                meter.spend(len(steps) * costs.STEP_KEPT)
                self._unexamined.popleft()
                return self._stepper.run_of(steps)
            else:
                self._unexamined.popleft()
        return None

    def _key(self, step: Step) -> int:
        return self._stepper.transitions[step[0]].key

    def _extended(self, trail: _Trail, meter: Meter) -> _Trail:
        taken, frontier = set(map(self._key, trail.steps())), _Frontier(self._stepper, trail, self._bound)
        while frontier.queue and len(frontier.seen) <= costs.STATES_PER_EXTENSION:
            for longer in frontier.advance(meter):
                key = self._key(longer.last)
                if key in self._wanted and key not in taken:
                    taken.add(key)
                    trail, frontier = longer, _Frontier(self._stepper, longer, self._bound)
                    break
        return trail


class Sampled(Generic[T]):
    """A search over sampled choices, whose end shows nothing about what is still wanted if it skipped a value."""

    def __init__(self, search: Search[T | None], sampler: Sampler, wanted: Collection[int]) -> None:
        self._search, self._sampler, self._wanted = search, sampler, wanted

    def resume(self, meter: Meter) -> T | None:
        found = self._search.resume(meter)
        if found is None and self._wanted and self._sampler.has_skipped:
            raise Undetermined("it had to skip values of a choice that has too many")
        return found
