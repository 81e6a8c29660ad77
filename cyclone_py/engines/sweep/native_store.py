"""A store of packed states, searched by machine code."""

from collections.abc import Callable, MutableSequence, Sequence

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.sweep.steps import Endings
from cyclone_py.engines.sweep.store import NO_PARENT, Edges, HandOver, Store
from cyclone_py.evaluate.compiler import State
from cyclone_py.native.function import DONE, FOUND
from cyclone_py.native.kernels import int64s
from cyclone_py.native.layout import Layout, Unsupported
from cyclone_py.native.packed import PackedStates
from cyclone_py.native.program import Program
from cyclone_py.native.search import COUNT, DEAD_ENDS, EXPANDED, HAS_GIVEN_UP, LAYERS, STEPS, WORK, Code
from cyclone_py.native.system_code import SystemModule
from cyclone_py.terms.term import Term


class NativeStore(Store):
    """It starts again from the starting states of another store. Raises Unsupported."""

    is_native = True

    def __init__(self, earlier: Store, layout: Layout, most_bytes: int) -> None:
        super().__init__(earlier.stepper, earlier.options)
        system, symmetries = self.stepper.system, [each.symmetry for each in self.stepper.renamings]
        module = SystemModule(system, layout)
        self._layout, self._program = layout, Program(module, module.successors(), symmetries)
        self._scanners: dict[object, Program | None] = {}
        self._packed = PackedStates(
            self._program.code, len(system.transitions), most_bytes, keeps_edges=self.options.keeps_edges
        )
        starts = [word for number in range(earlier.layer_ends[0]) for word in layout.pack(earlier.state(number))]
        self._packed.start(starts, NO_PARENT, may_repeat=self.options.revisits_starts)
        self._state_effort = costs.NATIVE_STATE + len(system.machines) * costs.NATIVE_MACHINE
        nodes = sum(len(each.nodes) for each in system.machines) / len(system.machines)
        self._state_effort += self._program.line_count / nodes * costs.NATIVE_LINE
        self._step_effort = costs.NATIVE_STEP + layout.words * costs.NATIVE_WORD
        self._step_effort += sum(each.size for each in symmetries) * costs.NATIVE_SCALAR_VALUE
        self._publish()

    def _publish(self) -> None:
        packed, totals = self._packed, self._packed.totals
        self.count, self.expanded = totals[COUNT], totals[EXPANDED]
        self.steps, self.dead_ends, self.bytes = totals[STEPS], totals[DEAD_ENDS], packed.bytes
        self.parents, self.layer_ends = packed.parents.view, packed.layer_ends.view[: totals[LAYERS]]
        self.edges = Edges(packed.offsets.view, packed.targets.view, packed.transitions.view)
        self._effort = self.expanded * self._state_effort + self.steps * self._step_effort
        self._effort += totals[WORK] * costs.NATIVE_VALUE

    def _code(self, program: Program, meter: Meter) -> Code:
        meter.budget.check()
        worth = max(costs.ALWAYS_OPTIMISED, self._effort / 2)
        return program.compiled(is_worth_optimising=program.line_count * costs.LINE_OPTIMISED <= worth)

    def state(self, number: int) -> State:
        return self._layout.unpack(self._packed.words_of(number))

    def first_takers(self) -> dict[int, int]:
        return {index: taker - 1 for index, taker in enumerate(self._packed.first_takers) if taker}

    def grow(self, meter: Meter, bound: float, require: Callable[[int], None]) -> None:
        if self._packed.totals[HAS_GIVEN_UP]:
            raise HandOver
        require(self.bytes)
        before = self._effort
        self._packed.advance(self._code(self._program, meter), bound)
        self._publish()
        meter.spend(self._effort - before)

    def _scanner(self, key: object, write: Callable[[SystemModule], str]) -> Program | None:
        if key not in self._scanners:
            module = SystemModule(self.stepper.system, self._layout)
            try:
                self._scanners[key] = Program(module, write(module))
            except Unsupported:
                self._scanners[key] = None
        return self._scanners[key]

    def find(self, endings: Endings, numbers: range, meter: Meter) -> tuple[int, bool]:
        """It spends no effort: testing states takes less than finding them did, and should never wait for a solver."""
        program = self._scanner(endings, lambda module: module.endings(endings.endings))
        if program is None:
            return super().find(endings, numbers, meter)
        number, status = self._packed.scan(self._code(program, meter), numbers)
        if status in (DONE, FOUND):
            return number, status == FOUND
        return super().find(endings, range(number, min(number + costs.STATES_HANDED_OVER, numbers.stop)), meter)

    def truth(self, terms: Sequence[Term], meter: Meter) -> MutableSequence[int]:
        program = self._scanner(tuple(terms), lambda module: module.truth(terms))
        words, number, status = int64s(self.count), 0, DONE
        while program and number < self.count and status == DONE:
            number, status = self._packed.scan(self._code(program, meter), range(number, self.count), words)
        return words if program and status == DONE else super().truth(terms, meter)
