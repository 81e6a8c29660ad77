"""A system's reachable states, found breadth first as far as any search has needed them."""

from bisect import bisect_right
from contextlib import suppress
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.sweep.memory import Memory
from cyclone_py.engines.sweep.steps import Stepper
from cyclone_py.engines.sweep.store import NO_PARENT, HandOver, Options, PythonStore, Store
from cyclone_py.evaluate.choosers import Sampler
from cyclone_py.evaluate.compiler import State
from cyclone_py.system.core import Query
from cyclone_py.system.ranges import are_ranges_cheap, is_bounded, prove_ranges

if TYPE_CHECKING:
    from cyclone_py.native.layout import Layout


class StateSpace:
    """Its store may be replaced by one that starts again, so a state's number means something only in one store."""

    def __init__(self, stepper: Stepper, memory: Memory, options: Options) -> None:
        self.stepper, self._memory, self._options = stepper, memory, options
        self.clear()

    def clear(self) -> None:
        self.store: Store = PythonStore(self.stepper, self._options)
        # Machine code starts from this store's starting states, and comes back to it if it has to hand over.
        self._python = self.store
        self._layouts: list[Layout] | None = None
        self._spent = 0.0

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
        if not self.is_native and self._repays_machine_code(depth):
            self._go_native()
        spent = meter.spent
        try:
            self.store.grow(meter, depth, lambda size: self._memory.require(size, self))
        except HandOver:
            self.store = self._python
        self._spent += meter.spent - spent
        meter.states = max(meter.states, self.store.count)
        meter.budget.position = (self.depth, int(depth) if depth < inf else 0)
        if meter.left <= 0:
            self._ask_for_time(meter, depth)

    def _repays_machine_code(self, depth: float) -> bool:
        """Whether the effort so far, with what the queue promises, is about that of compiling."""
        store, stepper = self.store, self.stepper
        if self.depth < 0 or self._layouts == [] or stepper.automaton or isinstance(stepper.chooser, Sampler):
            return False
        start = costs.NATIVE_START * (1 + len(stepper.transitions) / costs.TRANSITIONS_PER_START)
        to_come = (store.count - store.expanded) * min(costs.QUEUE_FORECAST, 2 * (depth - self.depth))
        forecast = self._spent * (1 + to_come / (store.expanded + 1))
        return self._spent >= start / costs.QUEUE_FORECAST and forecast >= start

    def _go_native(self) -> None:
        from cyclone_py.engines.sweep.native_store import NativeStore
        from cyclone_py.native.jit import is_available
        from cyclone_py.native.layout import Unsupported, layouts

        assert isinstance(self._python, PythonStore)
        if self._layouts is None:
            self._layouts = layouts(self.stepper.system, self._python.states) if is_available() else []
        if self._layouts:
            with suppress(Unsupported):
                self.store = NativeStore(self._python, self._layouts[0], self._memory.limit)
            del self._layouts[0]

    def _ask_for_time(self, meter: Meter, depth: float) -> None:
        """Slow growth may never end unless the depth or the values do, so then the solvers get a fair try first."""
        may_end = depth < inf or self._spent > costs.EFFORT_BEFORE_TRUST or self._is_finite
        within = [self.count_within(self.depth - back) for back in range(costs.EXPLOSION_LAYERS + 1)]
        if not self.is_native:
            is_slow = grows_slowly(within[1] - within[2], within[0] - within[1])
            meter.share = costs.STEADY_SHARE if may_end and is_slow else 1
            return
        is_steady = may_end and within[0] < costs.EXPLOSION * within[-1]
        meter.share = costs.NATIVE_SHARE if is_steady else costs.STEADY_SHARE
        is_wide = self.store.count - self.store.expanded >= costs.WIDE_QUEUE
        head_start = costs.WIDE_HEAD_START if is_wide else costs.STEADY_HEAD_START
        if self._spent < (head_start if is_steady else costs.NATIVE_TRIAL):
            meter.left = costs.NATIVE_TRIAL / 4

    @cached_property
    def _is_finite(self) -> bool:
        system = self.stepper.system
        if all(map(is_bounded, system.cells)):
            return True
        ranges = prove_ranges(Query(system, ())) if are_ranges_cheap(system) else {}
        return all(is_bounded(cell, ranges) for cell in system.cells)

    def chain_to(self, number: int) -> list[State]:
        """The states of a shortest run."""
        chain = []
        while number != NO_PARENT:
            chain.append(self.store.state(number))
            number = self.store.parents[number]
        return chain[::-1]


def grows_slowly(layer: int, following: int) -> bool:
    return following <= costs.SLOW_GROWTH * layer + 4
