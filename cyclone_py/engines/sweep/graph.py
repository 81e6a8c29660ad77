"""The explored graph of states, for searches that look for cycles in it."""

from collections.abc import MutableSequence, Sequence
from math import inf

from cyclone_py.budget import Meter
from cyclone_py.engines.sweep.failures import FAILURES, translated
from cyclone_py.engines.sweep.space import StateSpace
from cyclone_py.engines.sweep.steps import START
from cyclone_py.system.core import Run
from cyclone_py.terms.term import Term


class SweptGraph:
    """The `count` states found so far, in breadth-first order, of which the first `starts` begin runs.

    The first `expanded` have their Edges. `grow` may number the states anew, and replace the arrays.
    """

    def __init__(self, space: StateSpace) -> None:
        self._space = space
        self._meter: Meter | None = None
        self._publish()

    def _publish(self) -> None:
        store = self._space.store
        self.starts, self.count, self.expanded = store.count_within(0), store.count, store.expanded
        self.depth, self.is_native = store.depth, store.is_native
        self.offsets, self.targets, self.transitions = store.edges

    def grow(self, meter: Meter, states: int, depth: int | None) -> None:
        """Until so many states are expanded, or all within the depth are known, or none is left."""
        space, most, self._meter = self._space, inf if depth is None else depth, meter
        try:
            while not space.store.covers(most) and (space.store.depth < 0 or space.store.expanded < states):
                space.grow(meter, most)
        except FAILURES as failure:
            raise translated(failure, meter) from None
        finally:
            self._publish()

    def truth(self, meter: Meter, terms: Sequence[Term]) -> MutableSequence[int]:
        try:
            return self._space.store.truth(terms, meter)
        except FAILURES as failure:
            raise translated(failure, meter) from None

    def run(self, start: int, edges: Sequence[int]) -> Run:
        assert self._meter, "the graph has not been grown"
        stepper, store = self._space.stepper, self._space.store
        chain = [store.state(number) for number in (start, *(self.targets[edge] for edge in edges))]
        transitions = [START, *(self.transitions[edge] for edge in edges)]
        return stepper.run_of(stepper.steps_through(chain, self._meter, transitions))
