"""Breadth-first search over packed states, as kernels.

States lie in one array in the order of finding, which is also the queue. `generate` fills a batch with the successors
of some states and only reads what is shared, so one thread can do that while another runs `insert` on an earlier batch.
"""

from typing import NamedTuple

from cyclone_py.native.function import DONE, FUEL, GAVE_UP, USED
from cyclone_py.native.kernels import Functions, Int32s, Int64s, prefetch

# The entries of a space's `totals`. WANTED is the number of successors that last found no room.
COUNT, EXPANDED, LAYERS, STEPS, DEAD_ENDS, EDGES, WANTED, WORK, HAS_GIVEN_UP = range(9)
# Further entries of a batch's cursor: the states expanded, their steps, dead ends and fuel, and how it ended.
FIRST, LAST, RECORDS, STUCK, BURNT, STATUS = range(2, 8)

_LOW_HALF = 0xFFFFFFFF
_MIXER = 0x1E3779B97F4A7C15 | 1 << 63
LOOK_AHEAD = 24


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
    # For each record, the state that it comes from, and once it is inserted its number.
    sources: Int32s
    targets: Int32s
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
    """Expand states of one layer, stopping early if the batch is full or a state makes the code give up."""
    words, number, records, stuck, burnt, status = code.words, first, 0, 0, 0, DONE
    batch.cursor[USED] = 0
    while number < last and batch.cursor[USED] + burnt < batch.most_words:
        at, end, batch.cursor[FUEL] = batch.cursor[USED], records, code.fuel
        status = code.functions[0](space.states[number * words :], batch.records, batch.cursor)
        while at < batch.cursor[USED] and status == DONE:
            status = _make_representative(code, batch, batch.records[at:])
            batch.records[at + words] |= _hash(batch.records[at:], words) << 32
            batch.sources[end] = number
            at, end = at + words + 1, end + 1
        if status != DONE:
            break
        if end == records:
            stuck += 1
        number, records, burnt = number + 1, end, burnt + code.fuel - batch.cursor[FUEL]
    batch.cursor[FIRST], batch.cursor[LAST], batch.cursor[RECORDS] = first, number, records
    batch.cursor[STUCK], batch.cursor[BURNT], batch.cursor[STATUS] = stuck, burnt, status
    return 0


def _slot(space: Space, record: Int64s, words: int) -> int:
    return record[words] >> 32 & space.mask


def _number_of(space: Space, record: Int64s, words: int, count: int) -> int:
    """The state's number. If it is new, that is `count`, and the table is told so."""
    mask = space.mask
    tag, slot = record[words] >> 32 & ~mask, _slot(space, record, words)
    while space.table[slot]:
        number = (space.table[slot] ^ tag) - 1
        if number & ~mask == 0 and _are_equal(space.states[number * words :], record, words):
            return number
        slot = slot + 1 & mask
    space.table[slot] = tag | count + 1
    return count


def _add_states(space: Space, batch: Batch, words: int) -> int:
    count, at = space.totals[COUNT], 0
    for record in range(LOOK_AHEAD):
        prefetch(space.table, _slot(space, batch.records[record * (words + 1) :], words))
    for record in range(batch.cursor[RECORDS]):
        # Ask early for a later record's slot, and for the state in the slot of a nearer one.
        prefetch(space.table, _slot(space, batch.records[at + LOOK_AHEAD * (words + 1) :], words))
        entry = space.table[_slot(space, batch.records[at + LOOK_AHEAD // 3 * (words + 1) :], words)]
        prefetch(space.states, ((entry & space.mask) - 1) * words)
        transition = batch.records[at + words] & _LOW_HALF
        if space.first_takers[transition] == 0:
            space.first_takers[transition] = batch.sources[record] + 1
        number = _number_of(space, batch.records[at:], words, count)
        if number == count:
            _copy(batch.records[at:], space.states[count * words :], words)
            space.parents[count] = batch.sources[record]
            count += 1
        batch.targets[record] = number
        at += words + 1
    space.totals[COUNT] = count
    return 0


def _add_edges(space: Space, batch: Batch, words: int) -> int:
    edge, record = space.totals[EDGES], 0
    for source in range(batch.cursor[FIRST], batch.cursor[LAST]):
        while record < batch.cursor[RECORDS] and batch.sources[record] == source:
            space.targets[edge] = batch.targets[record]
            space.transitions[edge] = batch.records[record * (words + 1) + words] & _LOW_HALF
            edge, record = edge + 1, record + 1
        if edge == space.offsets[source]:
            space.targets[edge], space.transitions[edge] = source, -1
            edge += 1
        space.offsets[source + 1] = edge
    space.totals[EDGES] = edge
    return 0


def _has_room(space: Space, steps: int) -> int:
    if space.most_edges and space.totals[EDGES] + steps > space.most_edges:
        return False
    return space.totals[COUNT] + steps <= space.most_states


def insert(code: Code, space: Space, batch: Batch) -> int:
    """Add the batch's successors, if it begins at the head of the queue. Says whether the search can go on."""
    last, wanted = batch.cursor[LAST], batch.cursor[RECORDS] + batch.cursor[STUCK]
    if batch.cursor[FIRST] != space.totals[EXPANDED]:
        return False
    if not _has_room(space, wanted):
        space.totals[WANTED] = wanted
        return False
    _add_states(space, batch, code.words)
    if space.most_edges:
        _add_edges(space, batch, code.words)
    if last == space.layer_ends[space.totals[LAYERS] - 1] and last < space.totals[COUNT]:
        space.layer_ends[space.totals[LAYERS]] = space.totals[COUNT]
        space.totals[LAYERS] += 1
    space.totals[EXPANDED] = last
    space.totals[STEPS] += batch.cursor[RECORDS]
    space.totals[DEAD_ENDS] += batch.cursor[STUCK]
    space.totals[WORK] += batch.cursor[BURNT]
    space.totals[HAS_GIVEN_UP] = batch.cursor[STATUS] != DONE
    return batch.cursor[STATUS] == DONE


def advance(code: Code, space: Space, batch: Batch, depth: int, most_work: int, widest: int) -> int:
    """Search in this thread alone, for about so many states, steps and turns of loops, or until a layer is wide."""
    limit = space.totals[EXPANDED] + space.totals[STEPS] + space.totals[WORK] + most_work
    while space.totals[EXPANDED] + space.totals[STEPS] + space.totals[WORK] < limit and space.totals[LAYERS] <= depth:
        first, last = space.totals[EXPANDED], space.layer_ends[space.totals[LAYERS] - 1]
        if first == last or last - first >= widest:
            break
        generate(code, space, batch, first, last)
        if not insert(code, space, batch):
            break
    return 0


def index(code: Code, space: Space, first: int, last: int) -> int:
    """Enter states that are already numbered in the table."""
    for number in range(first, last):
        if number + LOOK_AHEAD < last:
            prefetch(space.table, _hash(space.states[(number + LOOK_AHEAD) * code.words :], code.words) & space.mask)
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
