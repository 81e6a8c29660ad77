"""The explored graph of states, for searches that look for cycles in it."""

from collections.abc import MutableSequence, Sequence
from math import inf

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.sweep.failures import FAILURES, translated
from cyclone_py.engines.sweep.space import StateSpace
from cyclone_py.system.core import Run
from cyclone_py.terms.term import Term


class StateGraph:
    """The first `size` states in breadth-first order, of which the first `starts` begin runs.

    Only the first `expanded` have their edges, which `targets` and `keys` describe from `first_edge[state]` on.
    """

    def __init__(self, space: StateSpace, bound: float, meter: Meter) -> None:
        store = self._store = space.store
        # What is asked of a graph takes the time that it takes, and belongs to no turn.
        self._meter = Meter(meter.budget)
        self.size, self.starts, self.expanded = store.count, space.count_within(0), store.expanded
        self.first_edge, self.targets, self.keys = store.edges
        self.key_count = 1 + max((each.key for each in space.stepper.system.transitions), default=0)
        # Every run of up to this length lies inside.
        self.depth = space.depth
        self.is_complete, self.is_final = space.is_complete, space.covers(bound)
        self.is_native = space.is_native

    def truths(self, terms: Sequence[Term]) -> MutableSequence[int]:
        """For each state, a word whose bit i says whether term i holds. There may be up to 63 terms."""
        try:
            return self._store.truths(terms, self.size, self._meter)
        except FAILURES as failure:
            raise translated(failure, self._meter) from None

    def run(self, start: int, edges: Sequence[int]) -> Run:
        stepper = self._store.stepper
        chain = [self._store.state(number) for number in (start, *(self.targets[edge] for edge in edges))]
        keys = [stepper.transitions[-1].key, *(self.keys[edge] for edge in edges)]
        return stepper.run_of(stepper.steps_through(chain, self._meter, keys))


class Graphs:
    """Gives ever larger parts of the graph, until one `is_final`."""

    def __init__(self, space: StateSpace, bound: int | None) -> None:
        self._space, self._bound = space, inf if bound is None else bound
        self._wanted = costs.FIRST_GRAPH

    def resume(self, meter: Meter) -> StateGraph:
        space = self._space
        while not space.covers(self._bound) and space.store.expanded < self._wanted:
            space.grow(meter, self._bound)
        self._wanted = costs.GRAPH_GROWTH * space.store.expanded
        return StateGraph(space, self._bound, meter)
