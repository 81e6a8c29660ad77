"""A store of packed states, searched by machine code."""

import threading
from array import array
from collections.abc import Callable, MutableSequence, Sequence
from math import inf

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.sweep.steps import Endings
from cyclone_py.engines.sweep.store import BYTES_PER_EDGE, NO_PARENT, Edges, HandOver, Store
from cyclone_py.evaluate.compiler import State
from cyclone_py.native import search
from cyclone_py.native.arrays import Growing, zeros
from cyclone_py.native.function import DONE, FOUND
from cyclone_py.native.jit import Library
from cyclone_py.native.kernels import Int64s, compiled, int32s, int64s
from cyclone_py.native.layout import Layout, Unsupported
from cyclone_py.native.search import (
    COUNT,
    DEAD_ENDS,
    EDGES,
    EXPANDED,
    HAS_GIVEN_UP,
    LAYERS,
    STATUS,
    STEPS,
    WANTED,
    WORK,
)
from cyclone_py.native.system_code import SystemModule
from cyclone_py.terms.term import Term

# A batch is full at so many words. Its last state may add as many again as the slack, which sets the fuel.
_BATCH_WORDS, _SLACK_WORDS = 1 << 18, 1 << 22
_FIRST_SLOTS, _MOST_SLOTS, _SLOTS_GROWN_FOURFOLD, _LOAD = 1 << 18, 1 << 31, 1 << 24, 0.6
_STATES_PER_CALL = 1 << 20
# Two threads share a queue of at least the least length, in so many chunks within these sizes.
_LEAST_SHARED_QUEUE, _CHUNKS, _MOST_CHUNK = 4_096, 16, 8_192
_LEAST_WORK, _MOST_WORK = 20_000, 500_000


class NativeStore(Store):
    """It starts again from the starting states of another store. Raises Unsupported."""

    def __init__(self, earlier: Store, layout: Layout, most_bytes: int, meter: Meter) -> None:
        super().__init__(earlier.stepper, earlier.options)
        self._layout, self._libraries = layout, list[Library]()
        self._scanners: dict[object, search.Code | None] = {}
        self._state_bytes = 8 * layout.words + 4 + (8 if self.options.keeps_edges else 0)
        self._compile_search(meter)
        most_states, most_edges = most_bytes // self._state_bytes + 1, most_bytes // BYTES_PER_EDGE + 1
        self._states = Growing("q", most_states * layout.words)
        self._parents, self._layer_ends = Growing("i", most_states), Growing("i", most_states)
        self._offsets, self._targets = Growing("q", most_states), Growing("i", most_edges)
        self._transitions = Growing("i", most_edges)
        self._totals, self._takers = zeros("q", HAS_GIVEN_UP + 1), int32s(len(self.stepper.transitions))
        self._table, self._indexed = zeros("i", _FIRST_SLOTS), 0
        self._load_starts(earlier)

    def _compile_search(self, meter: Meter) -> None:
        module, symmetries = self._new_module(), [each.symmetry for each in self.stepper.renamings]
        names, sizes, lengths = [module.successors()], [each.size for each in symmetries], []
        for symmetry in symmetries:
            name, length = module.profiles(symmetry)
            names += [name, module.renaming(symmetry)]
            lengths.append(length)
        self._code = self._load(module, names, meter)._replace(
            sets=len(sizes), set_sizes=array("q", sizes), profile_words=array("q", lengths)
        )
        words, size = self._layout.words, max(sizes, default=0)
        # A step that burns no fuel has a transition of its own.
        records = _BATCH_WORDS // (words + 1) + 1 + self._code.fuel + len(self.stepper.transitions)
        # Each array has pages of its own, so that the threads share no cache line.
        self._batches = [
            search.Batch(
                zeros("q", STATUS + 1),
                zeros("q", (records + search.LOOK_AHEAD) * (words + 1)),
                _BATCH_WORDS,
                zeros("i", records),
                zeros("i", records),
                zeros("q", size * max(lengths, default=0)),
                zeros("q", 2 * size + 1),
                zeros("q", words + 1),
            )
            for _ in range(2)
        ]
        self._step_effort = costs.NATIVE_STEP + words * costs.NATIVE_WORD + sum(sizes) * costs.NATIVE_SCALAR_VALUE

    def _new_module(self) -> SystemModule:
        return SystemModule(self.stepper.system, self._layout)

    def _load(self, module: SystemModule, names: Sequence[str], meter: Meter) -> search.Code:
        meter.budget.check()
        library = Library(module.text(), is_optimised=module.line_count <= costs.MOST_LINES_OPTIMISED)
        self._libraries.append(library)
        words = self._layout.words
        functions = array("q", map(library.address, names))
        return search.Code(functions, words, _SLACK_WORDS // (words + 1), 0, int64s(0), int64s(0))

    def _load_starts(self, earlier: Store) -> None:
        starts = earlier.layer_ends[0]
        self._publish()
        self._reserve(starts + 1, 1)
        words = array("q", [word for number in range(starts) for word in self._layout.pack(earlier.state(number))])
        self._states.view[: len(words)] = words
        self._parents.view[:starts] = int32s(starts, NO_PARENT)
        self._layer_ends.view[0] = self._totals[COUNT] = starts
        self._totals[LAYERS] = 1
        self._first_indexed = self._indexed = starts if self.options.revisits_starts else 0
        self._publish()

    def _publish(self) -> None:
        totals = self._totals
        self.count, self.expanded = totals[COUNT], totals[EXPANDED]
        self.steps, self.dead_ends = totals[STEPS], totals[DEAD_ENDS]
        self.parents, self.layer_ends = self._parents.view, self._layer_ends.view[: totals[LAYERS]]
        self.edges = Edges(self._offsets.view, self._targets.view, self._transitions.view)
        self.bytes = self._bytes_for(self.count, len(self._table))

    def _bytes_for(self, states: int, slots: int) -> int:
        return states * self._state_bytes + 4 * (slots + self._totals[LAYERS]) + self._totals[EDGES] * BYTES_PER_EDGE

    def state(self, number: int) -> State:
        words = self._layout.words
        return self._layout.unpack(self._states.view[number * words : (number + 1) * words])

    def first_takers(self) -> dict[int, int]:
        return {index: taker - 1 for index, taker in enumerate(self._takers) if taker}

    def grow(self, meter: Meter, depth: float, require: Callable[[int], None]) -> None:
        if self._totals[HAS_GIVEN_UP]:
            raise HandOver
        space, before = self._make_room(require, meter), self._work()
        if self.layer_ends[-1] - self.expanded >= _LEAST_SHARED_QUEUE:
            self._advance_in_two_threads(space, self.layer_ends[-1])
        else:
            work = min(max(self.steps // 4, _LEAST_WORK), _MOST_WORK)
            limits = int(min(depth, _MOST_SLOTS)), work, _LEAST_SHARED_QUEUE
            compiled(search.advance)(self._code, space, self._batches[0], *limits)
        self._publish()
        self._indexed = self.count
        meter.spend(self._work() - before)

    def _work(self) -> float:
        state_effort = costs.NATIVE_STATE + len(self.stepper.system.machines) * costs.NATIVE_MACHINE
        return self.expanded * state_effort + self.steps * self._step_effort + self._totals[WORK] * costs.NATIVE_VALUE

    def _advance_in_two_threads(self, space: search.Space, end: int) -> None:
        """Each generates every other chunk, and they insert in turn, so states are numbered as by one thread."""
        words_per_state = (self._layout.words + 1) * (self.steps + 1) / (self.expanded + 1) + self._totals[WORK] / (
            self.expanded + 1
        )
        size = int(min(_MOST_CHUNK, _BATCH_WORDS / 2 / words_per_state + 1, (end - self.expanded) / 4 + 1))
        chunks = [(first, min(first + size, end)) for first in range(self.expanded, end, size)[:_CHUNKS]]
        generate, insert = compiled(search.generate), compiled(search.insert)
        turns = [threading.Semaphore(1), threading.Semaphore(0)]

        def work(own: int) -> None:
            for first, last in chunks[own::2]:
                generate(self._code, space, self._batches[own], first, last)
                turns[own].acquire()
                insert(self._code, space, self._batches[own])
                turns[1 - own].release()

        helper = threading.Thread(target=work, args=[1], daemon=True)
        helper.start()
        work(0)
        helper.join()

    def _make_room(self, require: Callable[[int], None], meter: Meter) -> search.Space:
        """For one more state's successors at least."""
        wanted, slots = self._totals[WANTED], len(self._table)
        self._totals[WANTED] = 0
        while self.count + wanted > slots * _LOAD:
            slots *= 4 if slots < _SLOTS_GROWN_FOURFOLD else 2
        if slots > _MOST_SLOTS:
            raise MemoryError
        require(self._bytes_for(self.count + wanted, slots))
        self._reserve(self.count + wanted + 1, self._totals[EDGES] + wanted + 1)
        if slots > len(self._table):
            self._table, self._indexed = zeros("i", slots), self._first_indexed
        space = self._space()
        while self._indexed < self.count:
            first, self._indexed = self._indexed, min(self._indexed + _STATES_PER_CALL, self.count)
            compiled(search.index)(self._code, space, first, self._indexed)
            meter.spend((self._indexed - first) * costs.NATIVE_WORD)
        return space

    def _reserve(self, states: int, edges: int) -> None:
        words, totals = self._layout.words, self._totals
        self._states.reserve(states * words, self.count * words)
        self._parents.reserve(states, self.count)
        self._layer_ends.reserve(states, totals[LAYERS])
        if self.options.keeps_edges:
            self._offsets.reserve(states, self.expanded + 1)
            self._targets.reserve(edges, totals[EDGES])
            self._transitions.reserve(edges, totals[EDGES])
        self._publish()

    def _space(self) -> search.Space:
        limits = [len(self._table) * _LOAD, len(self._states.view) / self._layout.words]
        limits += [len(self._parents.view), len(self._layer_ends.view)]
        keeps_edges = self.options.keeps_edges
        return search.Space(
            self._totals,
            self._states.view,
            self._parents.view,
            self._layer_ends.view,
            self._takers,
            self._table,
            len(self._table) - 1,
            int(min(*limits, len(self._offsets.view) - 1 if keeps_edges else inf)),
            len(self._targets.view) if keeps_edges else 0,
            *self.edges,
        )

    def _scanner(self, key: object, write: Callable[[SystemModule], str], meter: Meter) -> search.Code | None:
        if key not in self._scanners:
            module = self._new_module()
            try:
                self._scanners[key] = self._load(module, [write(module)], meter)
            except Unsupported:
                self._scanners[key] = None
        return self._scanners[key]

    def _scan(self, code: search.Code, out: Int64s, stride: int, numbers: range, meter: Meter) -> tuple[int, int]:
        cursor, first = int64s(STATUS + 1), numbers.start
        last = min(numbers.stop, first + _STATES_PER_CALL)
        number = compiled(search.scan)(code, self._states.view, out, stride, cursor, first, last)
        meter.budget.check()
        return number, cursor[STATUS]

    def find(self, endings: Endings, numbers: range, meter: Meter) -> tuple[int, bool]:
        code = self._scanner(endings, lambda module: module.endings(endings.endings), meter)
        if code is None:
            return super().find(endings, numbers, meter)
        number, status = self._scan(code, int64s(1), 0, numbers, meter)
        if status in (DONE, FOUND):
            return number, status == FOUND
        return super().find(endings, range(number, min(number + costs.STATES_HANDED_OVER, numbers.stop)), meter)

    def truth(self, terms: Sequence[Term], meter: Meter) -> MutableSequence[int]:
        code = self._scanner(tuple(terms), lambda module: module.truth(terms), meter)
        words, number, status = int64s(self.count), 0, DONE
        while code and number < self.count and status == DONE:
            number, status = self._scan(code, words, 1, range(number, self.count), meter)
        return words if code and status == DONE else super().truth(terms, meter)
