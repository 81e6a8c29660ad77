"""Breadth-first search over packed states, as kernels.

States lie in one array in the order of finding, which is also the queue. `generate` fills a batch with the successors
of some states and only reads what is shared, so one thread can do that while another runs `insert` on an earlier batch.
"""

from typing import NamedTuple

from cyclone_py.native.function import DONE, FUEL, GAVE_UP, USED
from cyclone_py.native.kernels import Functions, Int32s, Int64s, prefetch

# The entries of a space's `totals`. WANTED is the number of successors that last found no room.
COUNT, EXPANDED, LAYERS, STEPS, DEAD_ENDS, EDGES, WANTED, WORK, HAS_GIVEN_UP = range(9)
# Further entries of a batch's cursor: the states that it has expanded, and how it ended.
FIRST, LAST, BURNT, STATUS = range(2, 6)

_LOW_HALF = 0xFFFFFFFF
_MIXER = 0x1E3779B97F4A7C15 | 1 << 63
_LOOK_AHEAD = 12
# In one thread, so many states are expanded at a time.
_SMALL_BATCH = 512


class Code(NamedTuple):
    """The generated functions: for successors, and then for each scalar set its profiles and its renaming."""

    functions: Functions
    words: int
    # How many turns of its loops one state may take.
    fuel: int
    sets: int
    set_sizes: Int64s
    profile_words: Int64s


class Space(NamedTuple):
    totals: Int64s
    states: Int64s
    parents: Int32s
    layer_ends: Int32s
    # For each transition, one more than the first state that took it.
    first_takers: Int32s
    # Open addressing. An entry has one more than a state's number within the mask, and bits of its hash outside.
    table: Int32s
    mask: int
    most_states: int
    # Edges are kept only if there is room for any.
    most_edges: int
    offsets: Int64s
    targets: Int32s
    transitions: Int32s


class Batch(NamedTuple):
    cursor: Int64s
    # A record is a state's words, and one with its hash in the high half and its transition in the low.
    records: Int64s
    most_words: int
    # Where each expanded state's records end.
    ends: Int64s
    profiles: Int64s
    order: Int64s
    renamed: Int64s


def _hash(state: Int64s, words: int) -> int:
    mixed = 0
    for word in range(words):
        mixed = (mixed ^ state[word]) * _MIXER
        mixed ^= mixed >> 32 & _LOW_HALF
    return mixed * _MIXER >> 32


def _compare(left: Int64s, right: Int64s, words: int) -> int:
    for word in range(words):
        if left[word] < right[word]:
            return -1
        if left[word] > right[word]:
            return 1
    return 0


def _are_equal(left: Int64s, right: Int64s, words: int) -> int:
    difference = 0
    for word in range(words):
        difference |= left[word] ^ right[word]
    return difference == 0


def _copy(source: Int64s, target: Int64s, words: int) -> int:
    for word in range(words):
        target[word] = source[word]
    return 0


def _sort(order: Int64s, size: int, profiles: Int64s, words: int) -> int:
    """By insertion, since most successors are nearly sorted. Says whether any value moved."""
    has_moved = 0
    for value in range(size):
        place = value
        while place > 0 and _compare(profiles[order[place - 1] * words :], profiles[value * words :], words) > 0:
            order[place] = order[place - 1]
            place -= 1
            has_moved = 1
        order[place] = value
    return has_moved


def _make_representative(code: Code, batch: Batch, state: Int64s) -> int:
    for number in range(code.sets):
        size = code.set_sizes[number]
        if code.functions[1 + 2 * number](state, batch.profiles, batch.order) != DONE:
            return GAVE_UP
        if _sort(batch.order, size, batch.profiles, code.profile_words[number]):
            for value in range(size):
                batch.order[size + batch.order[value]] = value
            batch.order[2 * size] = size
            if code.functions[2 + 2 * number](state, batch.renamed, batch.order) != DONE:
                return GAVE_UP
            _copy(batch.renamed, state, code.words)
    return DONE


def generate(code: Code, space: Space, batch: Batch, first: int, last: int) -> int:
    """Expand states from the first on, stopping early if the batch is full or a state makes the code give up."""
    words, number, status, burnt = code.words, first, DONE, 0
    batch.cursor[USED] = 0
    while number < last and batch.cursor[USED] + burnt < batch.most_words:
        at, batch.cursor[FUEL] = batch.cursor[USED], code.fuel
        status = code.functions[0](space.states[number * words :], batch.records, batch.cursor)
        while at < batch.cursor[USED] and status == DONE:
            status = _make_representative(code, batch, batch.records[at:])
            batch.records[at + words] |= _hash(batch.records[at:], words) << 32
            at += words + 1
        if status != DONE:
            break
        burnt += code.fuel - batch.cursor[FUEL]
        batch.ends[number - first] = at
        number += 1
    batch.cursor[FIRST], batch.cursor[LAST], batch.cursor[BURNT], batch.cursor[STATUS] = first, number, burnt, status
    return 0


def _number_of(space: Space, record: Int64s, words: int, parent: int) -> int:
    """The state's number, which is the next one if it is new."""
    mask = space.mask
    tag, slot = record[words] >> 32 & ~mask, record[words] >> 32 & mask
    while space.table[slot]:
        number = (space.table[slot] ^ tag) - 1
        if number & ~mask == 0 and _are_equal(space.states[number * words :], record, words):
            return number
        slot = slot + 1 & mask
    number = space.totals[COUNT]
    _copy(record, space.states[number * words :], words)
    space.table[slot], space.parents[number], space.totals[COUNT] = tag | number + 1, parent, number + 1
    return number


def _add_edge(space: Space, target: int, transition: int) -> int:
    if space.most_edges:
        space.targets[space.totals[EDGES]], space.transitions[space.totals[EDGES]] = target, transition
        space.totals[EDGES] += 1
    return 0


def _finish_state(space: Space, source: int, steps: int) -> int:
    space.totals[STEPS] += steps
    space.totals[EXPANDED] = source + 1
    if steps == 0:
        space.totals[DEAD_ENDS] += 1
        _add_edge(space, source, -1)
    if space.most_edges:
        space.offsets[source + 1] = space.totals[EDGES]
    if source + 1 == space.layer_ends[space.totals[LAYERS] - 1] and source + 1 < space.totals[COUNT]:
        space.layer_ends[space.totals[LAYERS]] = space.totals[COUNT]
        space.totals[LAYERS] += 1
    return 0


def _has_room(space: Space, steps: int) -> int:
    if space.most_edges and space.totals[EDGES] + steps > space.most_edges:
        return False
    return space.totals[COUNT] + steps <= space.most_states


def insert(code: Code, space: Space, batch: Batch) -> int:
    """Add the batch's successors if it begins at the head of the queue. Says whether all of it went in."""
    words, first, at, ahead = code.words, batch.cursor[FIRST], 0, 0
    if first != space.totals[EXPANDED]:
        return 0
    for source in range(first, batch.cursor[LAST]):
        end, steps = batch.ends[source - first], 0
        wanted = end - at + 1
        if not _has_room(space, wanted):
            space.totals[WANTED] = wanted
            return 0
        while at < end:
            while ahead < at + _LOOK_AHEAD * (words + 1) and ahead < batch.cursor[USED]:
                prefetch(space.table, batch.records[ahead + words] >> 32 & space.mask)
                ahead += words + 1
            transition = batch.records[at + words] & _LOW_HALF
            if space.first_takers[transition] == 0:
                space.first_takers[transition] = source + 1
            _add_edge(space, _number_of(space, batch.records[at:], words, source), transition)
            at += words + 1
            steps += 1
        _finish_state(space, source, steps)
    space.totals[WORK] += batch.cursor[BURNT]
    space.totals[HAS_GIVEN_UP] = batch.cursor[STATUS] != DONE
    return batch.cursor[STATUS] == DONE


def queue_end(space: Space, depth: int) -> int:
    """The queue holds two layers at most. This is where those end whose successors lie within the depth."""
    layers = space.totals[LAYERS]
    if layers < depth:
        return space.totals[COUNT]
    if layers == depth:
        return space.layer_ends[layers - 1]
    return space.totals[EXPANDED]


def advance(code: Code, space: Space, batch: Batch, depth: int, most_work: int) -> int:
    """Search in this thread alone, for about so many states, steps and turns of loops."""
    limit = space.totals[EXPANDED] + space.totals[STEPS] + space.totals[WORK] + most_work
    while space.totals[EXPANDED] + space.totals[STEPS] + space.totals[WORK] < limit:
        first, last = space.totals[EXPANDED], queue_end(space, depth)
        if last > first + _SMALL_BATCH:
            last = first + _SMALL_BATCH
        generate(code, space, batch, first, last)
        if first == last or not insert(code, space, batch):
            break
    return 0


def index(code: Code, space: Space, first: int, last: int) -> int:
    """Enter states that are already numbered in the table."""
    for number in range(first, last):
        if number + _LOOK_AHEAD < last:
            prefetch(space.table, _hash(space.states[(number + _LOOK_AHEAD) * code.words :], code.words) & space.mask)
        hashed = _hash(space.states[number * code.words :], code.words)
        slot = hashed & space.mask
        while space.table[slot]:
            slot = slot + 1 & space.mask
        space.table[slot] = hashed & ~space.mask | number + 1
    return 0


def scan(code: Code, states: Int64s, out: Int64s, stride: int, cursor: Int64s, first: int, last: int) -> int:
    """Call the function on each state, until it returns something or much fuel is burnt. Gives the next number."""
    cursor[STATUS], cursor[BURNT] = DONE, 0
    for number in range(first, last):
        if cursor[BURNT] > 8 * code.fuel:
            return number
        cursor[FUEL] = code.fuel
        cursor[STATUS] = code.functions[0](states[number * code.words :], out[number * stride :], cursor)
        cursor[BURNT] += code.fuel - cursor[FUEL]
        if cursor[STATUS] != DONE:
            return number
    return last
