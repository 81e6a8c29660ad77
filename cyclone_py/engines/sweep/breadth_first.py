"""Searches in which any length up to a bound will do, so that a state need only be visited once."""

from collections.abc import Collection
from math import inf

from cyclone_py.budget import Meter
from cyclone_py.engines.protocol import Answer, Found, Method, NoneWithin, Proved
from cyclone_py.engines.sweep.space import StateSpace
from cyclone_py.engines.sweep.steps import Endings
from cyclone_py.engines.sweep.store import Store
from cyclone_py.results import Exploration
from cyclone_py.system.core import Query


class BreadthFirst:
    """Tests the states that earlier searches left, and then goes on exploring."""

    def __init__(self, space: StateSpace, query: Query, least: int, most: float) -> None:
        self.space, self.least, self.most = space, least, most
        self.endings = Endings(space.stepper, query.endings)
        self._store, self._tested = space.store, 0

    def first_state(self, meter: Meter) -> int | None:
        while True:
            store = self.space.store
            if store is not self._store:
                self._store, self._tested = store, 0
            untested = range(max(self._tested, store.count_within(self.least - 1)), store.count_within(self.most))
            if untested:
                meter.checkpoint()
                self._tested, has_ending = store.find(self.endings, untested, meter)
                self._note_progress(meter)
                if has_ending:
                    return self._tested
            elif store.covers(self.most):
                return None
            else:
                self.space.grow(meter, self.most)

    def _note_progress(self, meter: Meter) -> None:
        meter.states = max(meter.states, self._tested)
        if depth := self._store.depth_of(self._tested):
            meter.safe_depth = max(depth - 1, meter.safe_depth or 0)

    def resume(self, meter: Meter) -> Answer:
        number = self.first_state(meter)
        if number is not None:
            return Found(self.endings.run_through(self.space.store.chain_to(number), meter))
        return NoneWithin() if self.most < inf else Proved(Method.EXHAUSTION, self.space.store.count)


class Exploring:
    def __init__(self, space: StateSpace) -> None:
        self.space = space

    def resume(self, meter: Meter) -> Exploration:
        while not (store := self.space.store).covers(inf):
            meter.safe_depth = max(store.depth, meter.safe_depth or 0)
            self.space.grow(meter)
        return Exploration(store.count, store.steps, store.depth, store.dead_ends)


class Taken:
    """Gives the keys of wanted transitions that runs within the bound take."""

    def __init__(self, space: StateSpace, bound: int, wanted: Collection[int]) -> None:
        self.space, self.bound, self.wanted = space, bound, wanted
        self._reported = 0

    def resume(self, meter: Meter) -> Collection[int] | None:
        while self.wanted:
            store = self.space.store
            # Reporting only as the store doubles keeps the work linear.
            if (store.covers(self.bound) or store.count > 2 * self._reported) and (keys := self._wanted_keys(store)):
                return keys
            if store.covers(self.bound):
                break
            self.space.grow(meter, self.bound)
        return None

    def _wanted_keys(self, store: Store) -> list[int]:
        self._reported, sources, transitions = (
            store.count,
            store.count_within(self.bound - 1),
            store.stepper.transitions,
        )
        keys = [transitions[index].key for index, taker in store.first_takers().items() if taker < sources]
        return [key for key in keys if key in self.wanted]
