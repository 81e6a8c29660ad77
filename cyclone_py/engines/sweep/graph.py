"""The explored graph of states, for searches that look for cycles in it."""

from collections.abc import Sequence
from math import inf

from cyclone_py.budget import Meter
from cyclone_py.engines.sweep.failures import as_undecided
from cyclone_py.engines.sweep.space import StateSpace
from cyclone_py.system.core import Run
from cyclone_py.terms.term import Term


class SweptGraph:
    """The protocol's StateGraph. `grow` may number the states anew."""

    def __init__(self, space: StateSpace) -> None:
        self._space = space
        self._meter: Meter | None = None
        self._publish()

    def _publish(self) -> None:
        space, store = self._space, self._space.store
        self.starts, self.count, self.expanded = space.count_within(0), store.count, store.expanded
        self.depth, self.is_native = space.depth, False
        self.offsets, self.targets, self.transitions = store.edges

    def grow(self, meter: Meter, states: int, depth: int | None) -> None:
        space, most, self._meter = self._space, inf if depth is None else depth, meter
        try:
            with as_undecided(meter):
                while not space.covers(most) and (space.depth < 0 or space.store.expanded < states):
                    space.grow(meter, most)
        finally:
            self._publish()

    def truth(self, meter: Meter, terms: Sequence[Term]) -> Sequence[int]:
        with as_undecided(meter):
            return self._space.store.truth(terms, meter)

    def run(self, start: int, steps: Sequence[int]) -> Run:
        assert self._meter, "the graph has not been grown"
        stepper, store = self._space.stepper, self._space.store
        chain = [store.state(number) for number in (start, *(self.targets[step] for step in steps))]
        taken = stepper.steps_through(
            chain, self._meter, lambda position, step: not position or step[0] == self.transitions[steps[position - 1]]
        )
        return stepper.run_of(taken)
