"""A system's reachable states, found breadth first as far as any search has needed them."""

from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING

from cyclone_py.budget import Meter
from cyclone_py.engines.sweep.memory import Memory
from cyclone_py.engines.sweep.pacing import Pacing
from cyclone_py.engines.sweep.steps import Stepper
from cyclone_py.engines.sweep.store import HandOver, Options, PythonStore, Store
from cyclone_py.evaluate.choosers import Sampler

if TYPE_CHECKING:
    from cyclone_py.native.layout import Layout


class StateSpace:
    """It begins in Python, starts again as machine code once that is worth it, and comes back if words do not suffice.

    Each of these has a store of its own, and a state's number means something only in one store.
    """

    def __init__(self, stepper: Stepper, memory: Memory, options: Options) -> None:
        self.stepper, self._memory, self._options = stepper, memory, options
        self._pacing = Pacing(stepper.system)
        self.clear()

    def clear(self) -> None:
        self._python = PythonStore(self.stepper, self._options)
        self.store: Store = self._python
        # The layouts that are left to try, or None before they are worked out.
        self._layouts: list[Layout] | None = None
        if self.stepper.automaton or isinstance(self.stepper.chooser, Sampler):
            self._layouts = []

    @property
    def bytes(self) -> int:
        return self.store.bytes

    def grow(self, meter: Meter, bound: float = inf) -> None:
        """Find some more states. Only for a store that does not yet cover the bound."""
        meter.checkpoint()
        may_go_native = self.store is self._python and self.store.count > 0 and self._layouts != []
        if may_go_native and self._pacing.repays_machine_code(self.store, bound):
            self._go_native()
        spent = meter.spent
        try:
            self.store.grow(meter, bound, lambda size: self._memory.require(size, self))
        except HandOver:
            self.store = self._python
        self._pacing.spent += meter.spent - spent
        meter.states = max(meter.states, self.store.count)
        meter.budget.position = (self.store.depth, int(bound) if bound < inf else 0)
        if meter.left <= 0:
            self._pacing.ask_for_time(self.store, bound, meter)

    def _go_native(self) -> None:
        from cyclone_py.engines.sweep.native_store import NativeStore
        from cyclone_py.native.jit import is_available
        from cyclone_py.native.layout import Unsupported, layouts

        if self._layouts is None:
            self._layouts = layouts(self.stepper.system, self._python.states) if is_available() else []
        if self._layouts:
            with suppress(Unsupported):
                self.store = NativeStore(self._python, self._layouts.pop(0), self._memory.limit)
