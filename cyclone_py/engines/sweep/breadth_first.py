"""Searches in which any length up to a bound will do, so that a state need only be visited once."""

from collections.abc import Collection
from math import inf

from cyclone_py.budget import Meter
from cyclone_py.engines.protocol import Answer, Found, Method, NoneWithin, Proved
from cyclone_py.engines.sweep.space import StateSpace
from cyclone_py.engines.sweep.steps import Endings
from cyclone_py.results import Exploration
from cyclone_py.system.core import Query


class BreadthFirst:
    """Tests the states that earlier searches left, and then goes on exploring."""

    def __init__(self, space: StateSpace, query: Query, least: int, most: float) -> None:
        self.space, self.least, self.most = space, least, most
        self.endings = Endings(space.stepper, query.endings)
        self._store, self._tested = space.store, 0

    def first_state(self, meter: Meter) -> int | None:
        space = self.space
        while True:
            if space.store is not self._store:
                self._store, self._tested = space.store, 0
            untested = range(max(self._tested, space.count_within(self.least - 1)), space.count_within(self.most))
            if untested:
                meter.checkpoint()
                self._tested, has_ending = space.store.find(self.endings, untested, meter)
                self._note_progress(meter)
                if has_ending:
                    return self._tested
            elif space.covers(self.most):
                return None
            else:
                space.grow(meter, self.most)

    def _note_progress(self, meter: Meter) -> None:
        meter.states = max(meter.states, self._tested)
        if depth := self.space.depth_of(self._tested):
            meter.safe_depth = max(depth - 1, meter.safe_depth or 0)

    def resume(self, meter: Meter) -> Answer:
        number = self.first_state(meter)
        if number is not None:
            return Found(self.endings.run_through(self.space.chain_to(number), meter))
        return NoneWithin() if self.most < inf else Proved(Method.EXHAUSTION, self.space.store.count)


class Exploring:
    def __init__(self, space: StateSpace) -> None:
        self.space = space

    def resume(self, meter: Meter) -> Exploration:
        space = self.space
        while not space.is_complete:
            space.grow(meter)
            meter.safe_depth = space.depth
        return Exploration(space.store.count, space.store.steps, space.depth, space.store.dead_ends)


class Taken:
    """Gives the keys of wanted transitions that runs within the bound take."""

    def __init__(self, space: StateSpace, bound: int, wanted: Collection[int]) -> None:
        self.space, self.bound, self.wanted = space, bound, wanted
        self._reported = 0

    def resume(self, meter: Meter) -> Collection[int] | None:
        space = self.space
        while self.wanted:
            # Reporting only as the space doubles keeps the work linear.
            if space.covers(self.bound) or space.store.count > 2 * self._reported:
                self._reported, sources = space.store.count, space.count_within(self.bound - 1)
                takers, transitions = space.store.first_takers(), space.stepper.transitions
                keys = [transitions[index].key for index, taker in takers.items() if taker < sources]
                if keys := [key for key in keys if key in self.wanted]:
                    return keys
            if space.covers(self.bound):
                break
            space.grow(meter, self.bound)
        return None
