"""The arrays of a packed breadth-first search, and the threads that run its kernels."""

import threading
from array import array
from collections.abc import Sequence
from typing import NamedTuple

from cyclone_py.native import search
from cyclone_py.native.arrays import Growing, zeros
from cyclone_py.native.kernels import Compiled, Int64s, compiled, int32s
from cyclone_py.native.search import COUNT, EDGES, EXPANDED, LAYERS, STATUS, STEPS, WANTED, WORK, Batch, Code, Space

_BATCH_WORDS = 1 << 18
_FIRST_SLOTS, _SLOTS_GROWN_FOURFOLD, _MOST_SLOTS, _LOAD = 1 << 16, 1 << 20, 1 << 31, 2 / 3
# A call returns within some milliseconds, so that the deadline and Ctrl-C are noticed.
_STATES_PER_CALL, _LEAST_WORK, _MOST_WORK = 1 << 19, 20_000, 500_000
# Two threads share a layer of at least so many states, in chunks of at most so many, and so many chunks at a time.
_LEAST_SHARED_LAYER, _MOST_CHUNK, _CHUNKS = 4_096, 8_192, 16


class _Calls(NamedTuple):
    """The kernels, given the code and the arrays as they now are. Each thread has its own pair."""

    code: Code
    index_states: Compiled
    advance: Compiled
    generate: Sequence[Compiled]
    insert: Sequence[Compiled]


class PackedStates:
    """`totals` has the entries that the kernels name. Raises MemoryError."""

    def __init__(self, code: Code, transitions: int, most_bytes: int, *, keeps_edges: bool) -> None:
        self._words, self._keeps_edges = code.words, keeps_edges
        # A state has its words, a parent, and perhaps the offset of its edges.
        self._state_bytes = 8 * code.words + (12 if keeps_edges else 4)
        most_states, most_edges = most_bytes // self._state_bytes + 1, most_bytes // 8 + 1
        self.totals, self.first_takers = zeros("q", search.HAS_GIVEN_UP + 1), zeros("i", transitions)
        self.states = Growing("q", most_states * code.words)
        self.parents, self.layer_ends = Growing("i", most_states), Growing("i", most_states)
        self.offsets = Growing("q", most_states)
        self.targets, self.transitions = Growing("i", most_edges), Growing("i", most_edges)
        self._table = zeros("i", _FIRST_SLOTS)
        # The table is for the states from the first number on, and so far has those below the second.
        self._first_indexed = self._indexed = 0
        self._calls: _Calls | None = None
        self._batches = [_new_batch(code, transitions), _new_batch(code, transitions)]

    def start(self, words: Sequence[int], no_parent: int, *, may_repeat: bool) -> None:
        """With distinct states, one after another. If they `may_repeat`, the search does not know them again."""
        count = len(words) // self._words
        self._reserve(count)
        self.states.view[: len(words)] = array("q", words)
        self.parents.view[:count] = int32s(count, no_parent)
        self.totals[COUNT], self.totals[LAYERS], self.layer_ends.view[0] = count, 1, count
        self._first_indexed = self._indexed = count if may_repeat else 0
        self.totals[WANTED] = 1

    def words_of(self, number: int) -> Sequence[int]:
        return self.states.view[number * self._words : (number + 1) * self._words]

    @property
    def bytes(self) -> int:
        """With what the next call of `advance` needs."""
        totals = self.totals
        states = totals[COUNT] + totals[WANTED]
        return states * self._state_bytes + 4 * (self._slots_for(states) + totals[LAYERS]) + 8 * totals[EDGES]

    def _slots_for(self, states: int) -> int:
        slots = len(self._table)
        while states > slots * _LOAD:
            slots *= 4 if slots < _SLOTS_GROWN_FOURFOLD else 2
        return slots

    def advance(self, code: Code, bound: float) -> None:
        """Do a little of the search, which may be only making room."""
        totals = self.totals
        if totals[WANTED]:
            self._make_room()
        calls, layer_end = self._calls_for(code), self.layer_ends.view[totals[LAYERS] - 1]
        if self._indexed < totals[COUNT]:
            first, self._indexed = self._indexed, min(self._indexed + _STATES_PER_CALL, totals[COUNT])
            calls.index_states(first, self._indexed)
            return
        if layer_end - totals[EXPANDED] >= _LEAST_SHARED_LAYER:
            self._advance_in_two_threads(calls, layer_end)
        else:
            work = min(max(totals[STEPS] // 4, _LEAST_WORK), _MOST_WORK)
            calls.advance(int(min(bound, _MOST_SLOTS)), work, _LEAST_SHARED_LAYER)
        self._indexed = totals[COUNT]

    def _calls_for(self, code: Code) -> _Calls:
        if self._calls is None or self._calls.code is not code:
            space = self._space()
            self._calls = _Calls(
                code,
                Compiled(search.index, code, space),
                Compiled(search.advance, code, space, self._batches[0]),
                [Compiled(search.generate, code, space, batch) for batch in self._batches],
                [Compiled(search.insert, code, space, batch) for batch in self._batches],
            )
        return self._calls

    def _advance_in_two_threads(self, calls: _Calls, end: int) -> None:
        """Each generates every other chunk, and they insert in turn, so states are numbered as by one thread."""
        totals, start = self.totals, self.totals[EXPANDED]
        words_per_state = 1 + (totals[STEPS] * (self._words + 1) + totals[WORK]) // (start + 1)
        size = min(_MOST_CHUNK, _BATCH_WORDS // 2 // words_per_state + 1, (end - start + 3) // 4)
        chunks = [(first, min(first + size, end)) for first in range(start, end, size)[:_CHUNKS]]
        turns = [threading.Lock(), threading.Lock()]
        turns[1].acquire()

        def work(own: int) -> None:
            for first, last in chunks[own::2]:
                calls.generate[own](first, last)
                turns[own].acquire()
                calls.insert[own]()
                turns[1 - own].release()

        helper = threading.Thread(target=work, args=[1], daemon=True)
        helper.start()
        work(0)
        helper.join()

    def _make_room(self) -> None:
        wanted, self._calls = self.totals[WANTED], None
        slots = self._slots_for(self.totals[COUNT] + wanted)
        if slots > _MOST_SLOTS:
            raise MemoryError
        if slots > len(self._table):
            self._table, self._indexed = zeros("i", slots, fills_up=True), self._first_indexed
        self._reserve(wanted)
        self.totals[WANTED] = 0

    def _reserve(self, more: int) -> None:
        count, edges = self.totals[COUNT], self.totals[EDGES]
        self.states.reserve((count + more) * self._words, count * self._words)
        self.parents.reserve(count + more, count)
        self.layer_ends.reserve(count + more + 1, self.totals[LAYERS])
        if self._keeps_edges:
            self.offsets.reserve(count + more + 1, self.totals[EXPANDED] + 1)
            self.targets.reserve(edges + more, edges)
            self.transitions.reserve(edges + more, edges)

    def _space(self) -> Space:
        room = [int(len(self._table) * _LOAD), len(self.states.view) // self._words, len(self.parents.view)]
        room.append(len(self.layer_ends.view) - 1)
        if self._keeps_edges:
            room.append(len(self.offsets.view) - 1)
        return Space(
            totals=self.totals,
            states=self.states.view,
            parents=self.parents.view,
            layer_ends=self.layer_ends.view,
            first_takers=self.first_takers,
            table=self._table,
            mask=len(self._table) - 1,
            most_states=min(room),
            most_edges=len(self.targets.view) if self._keeps_edges else 0,
            offsets=self.offsets.view,
            targets=self.targets.view,
            transitions=self.transitions.view,
        )

    def scan(self, code: Code, numbers: range, out: Int64s | None = None) -> tuple[int, int]:
        """Call the function on some of the states, with their entries of `out`. Gives the next number and a status."""
        cursor, last = self._batches[0].cursor, min(numbers.stop, numbers.start + _STATES_PER_CALL)
        stride = 0 if out is None else 1
        number = compiled(search.scan)(code, self.states.view, out or cursor, stride, cursor, numbers.start, last)
        return number, cursor[STATUS]


def _new_batch(code: Code, transitions: int) -> Batch:
    """Each array has pages of its own, so that the threads share no cache line."""
    # The last state of a batch has a successor for each turn of a loop and each transition, at most.
    records = _BATCH_WORDS // (code.words + 1) + 1 + code.fuel + transitions
    size = max(code.set_sizes, default=0)
    return Batch(
        cursor=zeros("q", STATUS + 1),
        records=zeros("q", (records + search.LOOK_AHEAD) * (code.words + 1)),
        most_words=_BATCH_WORDS,
        sources=zeros("i", records),
        targets=zeros("i", records),
        profiles=zeros("q", size * max(code.profile_words, default=0)),
        order=zeros("q", 2 * size + 1),
        renamed=zeros("q", code.words + 1),
    )
