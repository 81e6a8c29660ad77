"""Packs a state into machine words. Each cell has a field of bits that counts from the low end of its range."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from cyclone_py.evaluate.compiler import State
from cyclone_py.system.core import Query, System
from cyclone_py.system.ranges import are_ranges_cheap, prove_ranges
from cyclone_py.terms.intervals import Interval, hull
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term
from cyclone_py.terms.types import REAL, Kind

WORD_BITS = 64
WORD: Interval = (-(2**63), 2**63 - 1)
_HALF_WORD: Interval = (-(2**31), 2**31 - 1)
_QUARTER_WORD: Interval = (-(2**16), 2**16)
# A cell that has stayed within this is expected to fit half a word.
_SMALL: Interval = (-(2**24), 2**24)


class Unsupported(Exception):
    """Machine words cannot do this, so generated Python must."""


class Field(NamedTuple):
    # In bits from the start of the state. No field lies across two words.
    offset: int
    width: int
    low: int
    high: int

    @property
    def word(self) -> int:
        return self.offset // WORD_BITS

    @property
    def shift(self) -> int:
        return self.offset % WORD_BITS

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1

    @property
    def shape(self) -> tuple[int, int]:
        return self.low, self.high


class Layout:
    """The ranges are guesses: code that writes a field tests any value that may lie outside it."""

    def __init__(self, ranges: Mapping[Term, Interval]) -> None:
        self.fields: dict[Term, Field] = {}
        used = [0]
        for cell, (low, high) in ranges.items():
            width = max((high - low).bit_length(), 1)
            recent = range(max(len(used) - 4, 0), len(used))
            word = next((word for word in recent if used[word] + width <= WORD_BITS), len(used))
            if word == len(used):
                used.append(0)
            self.fields[cell] = Field(word * WORD_BITS + used[word], width, int(low), int(high))
            used[word] += width
        self.words = len(used)
        self._places = [(each.word, each.shift, each.mask, each.low) for each in self.fields.values()]

    def pack(self, state: State) -> list[int]:
        """As signed words."""
        words = [0] * self.words
        for (word, shift, _, low), value in zip(self._places, state):
            words[word] |= value - low << shift
        return [signed(word) for word in words]

    def unpack(self, words: Sequence[int]) -> State:
        return tuple([(words[word] >> shift & mask) + low for word, shift, mask, low in self._places])


def signed(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


def is_within(inner: Interval, outer: Interval) -> bool:
    return bool(outer[0] <= inner[0] and inner[1] <= outer[1])


def layouts(system: System, seen: Sequence[State]) -> list[Layout]:
    """A tight layout, and then a roomy one if a value may outgrow that. Each holds the states that have been seen."""
    if any(cell.sort == REAL or cell.sort.width > WORD_BITS for cell in system.cells):
        return []
    arrays = _arrays(system)
    found = {cell: (min(values), max(values)) for cell, values in zip(system.cells, zip(*seen))}
    # No write accounts for what moves and renamings do.
    scalars = [cell for each in system.variables if each.type.kind is Kind.SCALAR for cell in each.cells]
    found |= {cell: cell.bounds for cell in (*scalars, *(machine.location for machine in system.machines))}
    tight, roomy = {}, {}
    for cells, wanted in zip(arrays, _possible_values(system, arrays, found)):
        met = hull([found[cell] for cell in cells])
        if not cells[0].sort.width and not is_within(met, WORD):
            return []
        wide = wanted if cells[0].sort.width else _clipped(wanted, WORD)
        is_small = not cells[0].sort.width and is_within(met, _SMALL)
        roomy.update(dict.fromkeys(cells, wide))
        tight.update(dict.fromkeys(cells, _clipped(wide, _HALF_WORD) if is_small else wide))
    options = [tight] if tight == roomy else [tight, roomy]
    return [Layout({cell: ranges[cell] for cell in system.cells}) for ranges in options]


def _clipped(interval: Interval, limits: Interval) -> Interval:
    return max(interval[0], limits[0]), min(interval[1], limits[1])


def _arrays(system: System) -> list[list[Term]]:
    """The cells of each declaration. They get fields of one shape, so that an index can choose among them."""
    owners: dict[Term, Hashable] = {cell: i for i, each in enumerate(system.variables) for cell in each.cells}
    arrays: dict[Hashable, list[Term]] = {}
    for cell in system.cells:
        arrays.setdefault(owners.get(cell, (cell.value.span, cell.value.type)), []).append(cell)
    return list(arrays.values())


def _copied_values(system: System, arrays: Sequence[Sequence[Term]], found: Mapping[Term, Interval]) -> list[Interval]:
    """A range for each array. Most cells are given only constants and each other's values, which is quick to follow."""
    number = {cell: i for i, cells in enumerate(arrays) for cell in cells}
    ranges = [hull([found[cell] for cell in cells]) for cells in arrays]
    limits = [hull([cell.bounds for cell in cells]) for cells in arrays]
    written: list[list[Term]] = [[] for _ in arrays]
    for action in dict.fromkeys([system.observer, *(each.effect for each in system.transitions)]):
        for cell, value in action.writes.items():
            written[number[cell]].append(value)
    sources, before = [_sources(values) for values in written], list[Interval]()
    while ranges != before:
        before = list(ranges)
        for i, terms in enumerate(sources):
            given = [ranges[number[term]] if term in number else term.bounds for term in terms]
            ranges[i] = _clipped(hull([ranges[i], *given]), limits[i])
    return ranges


def _possible_values(
    system: System, arrays: Sequence[Sequence[Term]], found: Mapping[Term, Interval]
) -> list[Interval]:
    ranges = _copied_values(system, arrays, found)
    if all(is_within(each, _QUARTER_WORD) for each in ranges) or not are_ranges_cheap(system):
        return ranges
    proven = prove_ranges(Query(system, ()))
    return [
        _clipped(each, hull([proven.get(cell, each) for cell in cells] + [found[cell] for cell in cells]))
        for each, cells in zip(ranges, arrays)
    ]


def _sources(values: Sequence[Term]) -> list[Term]:
    """The terms among which the values choose."""
    seen, pending, sources = set(values), list(dict.fromkeys(values)), []
    for term in pending:
        if term.op is not Op.ITE and term.op is not Op.LOOKUP:
            sources.append(term)
            continue
        for option in term.args[1:]:
            if option not in seen:
                seen.add(option)
                pending.append(option)
    return sources
