"""Picks one state to stand for all that differ from it only by renaming scalar values."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from operator import itemgetter
from typing import TypeAlias

from cyclone_py.evaluate.compiler import State
from cyclone_py.model.core import Variable
from cyclone_py.terms.term import Term
from cyclone_py.terms.types import Kind, Type

# For one set: the old value that each new value replaces.
Order: TypeAlias = tuple[int, ...]

_REMEMBERED_ORDERS = 50_000
# Sorting a larger set in every state would cost more than it is likely to save.
_MOST_VALUES = 2_000


class Symmetry:
    """The cells that have to do with one scalar set. A representative has its values sorted by their profiles.

    A value's profile is its entry in each column; for each pointer, whether that holds another value; and for each
    link, whether its entry is itself, and how many entries are. Values that are tied only through other scalar
    values may stay unsorted. That loses some sharing, never a run.
    """

    def __init__(self, scalars: Type, variables: Sequence[Variable]) -> None:
        self.scalars, self.size = scalars, scalars.size or 1
        self.arrays = [each for each in variables if scalars in each.dimensions]
        # The cells that hold a value of the set, and those of them that it does not index.
        typed = [each for each in variables if each.type == scalars]
        self.holders = [cell for each in typed for cell in each.cells]
        self.pointers = [cell for each in typed if scalars not in each.dimensions for cell in each.cells]
        # A column has a cell for each value of the set. A link is a column of holders.
        self.columns: list[list[Term]] = []
        self.links: list[list[Term]] = []
        for array in self.arrays:
            axes = [[None] if kind == scalars else range(kind.size or 1) for kind in array.dimensions]
            for fixed in product(*axes):
                cells = [cell_at(array, [value if i is None else i for i in fixed]) for value in range(self.size)]
                (self.links if array.type == scalars else self.columns).append(cells)
        # Whether two values with one profile can swap without changing the state.
        self.profiles_say_all = all((each.type, *each.dimensions).count(scalars) <= 1 for each in variables)


class Renaming:
    """A symmetry on states that are tuples."""

    def __init__(self, symmetry: Symmetry, slots: Mapping[Term, int]) -> None:
        self.symmetry, self._slots = symmetry, slots
        self.identity: Order = tuple(range(symmetry.size))
        self._holders = [slots[cell] for cell in symmetry.holders]
        self._pointers = [slots[cell] for cell in symmetry.pointers]
        self._columns = [itemgetter(*[slots[cell] for cell in column]) for column in symmetry.columns]
        self._links = [itemgetter(*[slots[cell] for cell in link]) for link in symmetry.links]
        self._movers: dict[Order, Callable[[State], State]] = {}

    def _profiles(self, state: State) -> list[State]:
        values = self.identity
        parts = [column(state) for column in self._columns]
        parts += [[state[slot] != value for value in values] for slot in self._pointers]
        for link in self._links:
            held = link(state)
            parts += [[held[value] == value for value in values], [held.count(value) for value in values]]
        return list(zip(*parts))

    def order(self, state: State) -> Order:
        return tuple(sorted(self.identity, key=self._profiles(state).__getitem__))

    def redundant_values(self, state: State) -> set[int]:
        """The values that can swap with the one before without changing the state. Picking one adds nothing."""
        if not self.symmetry.profiles_say_all:
            return set()
        profiles = self._profiles(state)
        return {value for value in self.identity[1:] if profiles[value] == profiles[value - 1]}

    def rename(self, state: State, order: Order) -> State:
        if order == self.identity:
            return state
        if self.symmetry.arrays:
            state = (self._movers.get(order) or self._mover(order))(state)
        if not self._holders:
            return state
        # A buffer's free slot holds the set's size, and keeps it.
        renamed, old_values = list(state), (*order, len(order))
        for slot in self._holders:
            renamed[slot] = old_values.index(state[slot])
        return tuple(renamed)

    def _mover(self, order: Order) -> Callable[[State], State]:
        sources = list(range(len(self._slots)))
        for array in self.symmetry.arrays:
            axes = [order if kind == self.symmetry.scalars else range(kind.size or 1) for kind in array.dimensions]
            for cell, index in zip(array.cells, product(*axes)):
                sources[self._slots[cell]] = self._slots[cell_at(array, index)]
        mover: Callable[[State], State] = itemgetter(*sources)
        if len(self._movers) < _REMEMBERED_ORDERS:
            self._movers[order] = mover
        return mover


def cell_at(array: Variable, index: Sequence[int]) -> Term:
    offset = 0
    for kind, position in zip(array.dimensions, index):
        offset = offset * (kind.size or 1) + position
    return array.cells[offset]


def scalar_sets(variables: Sequence[Variable]) -> list[Type]:
    """Sets that index few arrays come first, since their values are part of the other sets' profiles."""
    kinds = dict.fromkeys(kind for each in variables for kind in (each.type, *each.dimensions))
    sets = [kind for kind in kinds if kind.kind is Kind.SCALAR and 1 < (kind.size or 1) <= _MOST_VALUES]
    return sorted(sets, key=lambda kind: sum(kind in each.dimensions for each in variables))


def representative(renamings: Sequence[Renaming], state: State) -> State:
    for renaming in renamings:
        state = renaming.rename(state, renaming.order(state))
    return state
