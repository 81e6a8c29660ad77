"""A system's reachable states, found breadth first as far as any search has needed them."""

from bisect import bisect_right
from functools import cached_property
from math import inf

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.sweep.memory import Memory
from cyclone_py.engines.sweep.steps import Stepper
from cyclone_py.engines.sweep.store import NO_PARENT, Options, PythonStore, Store
from cyclone_py.evaluate.compiler import State
from cyclone_py.system.core import Query
from cyclone_py.system.ranges import prove_ranges


class StateSpace:
    """Its store may be replaced by one that starts again, so a state's number means something only in one store."""

    def __init__(self, stepper: Stepper, memory: Memory, options: Options) -> None:
        self.stepper, self._memory, self._options = stepper, memory, options
        self.clear()

    def clear(self) -> None:
        self.store: Store = PythonStore(self.stepper, self._options)

    @property
    def bytes(self) -> int:
        return self.store.bytes

    @property
    def is_native(self) -> bool:
        return not isinstance(self.store, PythonStore)

    @property
    def depth(self) -> int:
        """Every state within so many steps is known."""
        return len(self.store.layer_ends) - 1

    @property
    def is_complete(self) -> bool:
        return self.depth >= 0 and self.store.expanded == self.store.count

    def covers(self, depth: float) -> bool:
        return self.depth >= depth or self.is_complete

    def count_within(self, depth: float) -> int:
        """How many of the known states lie within so many steps."""
        if depth < 0:
            return 0
        return self.store.layer_ends[int(depth)] if depth <= self.depth else self.store.count

    def depth_of(self, number: int) -> int:
        return bisect_right(self.store.layer_ends, number)

    def grow(self, meter: Meter, depth: float = inf) -> None:
        """Find some more states. Only for a space that does not yet cover the depth."""
        meter.checkpoint()
        self.store.grow(meter, depth, lambda size: self._memory.require(size, self))
        meter.states = self.store.count
        meter.budget.position = (self.depth, int(depth) if depth < inf else 0)
        if meter.left <= 0:
            meter.share = costs.STEADY_SHARE if self._is_steady(meter, depth) else 1

    def _is_steady(self, meter: Meter, depth: float) -> bool:
        """Slow growth may never end unless the depth or the values do, so then the solvers get a fair try first."""
        ends = [self.count_within(self.depth - back) for back in (2, 1, 0)]
        if not grows_slowly(ends[1] - ends[0], ends[2] - ends[1]):
            return False
        return depth < inf or meter.spent > costs.EFFORT_BEFORE_TRUST or self._is_finite

    @cached_property
    def _is_finite(self) -> bool:
        return all(-inf < low and high < inf for low, high in prove_ranges(Query(self.stepper.system, ())).values())

    def chain_to(self, number: int) -> list[State]:
        """The states of a shortest run."""
        chain = []
        while number != NO_PARENT:
            chain.append(self.store.state(number))
            number = self.store.parents[number]
        return chain[::-1]


def grows_slowly(layer: int, following: int) -> bool:
    return following <= costs.SLOW_GROWTH * layer + 4
