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


class Renaming:
    """Sorts one set's values by their profiles, which are what the state says about each.

    Values that are tied only through other scalar values may stay unsorted. That loses some sharing, never a run.
    """

    def __init__(self, scalars: Type, variables: Sequence[Variable], slots: Mapping[Term, int]) -> None:
        self.scalars, self.size = scalars, scalars.size or 1
        self.identity: Order = tuple(range(self.size))
        self.arrays = [each for each in variables if scalars in each.dimensions]
        # The slots that hold a value of the set, and those of them that it does not index.
        typed = [each for each in variables if each.type == scalars]
        self.holders = [slots[cell] for each in typed for cell in each.cells]
        self.pointers = [slots[cell] for each in typed if scalars not in each.dimensions for cell in each.cells]
        # A column has a slot for each value of the set. Those of a link hold such values too.
        self.columns: list[list[int]] = []
        self.links: list[list[int]] = []
        for array in self.arrays:
            axes = [[None] if kind == scalars else range(kind.size or 1) for kind in array.dimensions]
            for fixed in product(*axes):
                cells = [cell_at(array, [value if i is None else i for i in fixed]) for value in self.identity]
                (self.links if array.type == scalars else self.columns).append([slots[cell] for cell in cells])
        # Whether two values with one profile can swap without changing the state.
        self.profiles_say_all = all((each.type, *each.dimensions).count(scalars) <= 1 for each in variables)
        self._slots = slots
        self._column_readers = [itemgetter(*column) for column in self.columns]
        self._movers: dict[Order, Callable[[State], State]] = {}

    def _profiles(self, state: State) -> list[State]:
        values = self.identity
        columns = [read(state) for read in self._column_readers]
        columns += [[state[slot] != value for value in values] for slot in self.pointers]
        for link in self.links:
            held = [state[slot] for slot in link]
            columns += [[held[value] == value for value in values], [held.count(value) for value in values]]
        return list(zip(*columns)) if columns else [()] * self.size

    def order(self, state: State) -> Order:
        return tuple(sorted(self.identity, key=self._profiles(state).__getitem__))

    def redundant_values(self, state: State) -> set[int]:
        """The values that can swap with the one before without changing the state. Picking one adds nothing."""
        if not self.profiles_say_all:
            return set()
        profiles = self._profiles(state)
        return {value for value in self.identity[1:] if profiles[value] == profiles[value - 1]}

    def rename(self, state: State, order: Order) -> State:
        if order == self.identity:
            return state
        if self.arrays:
            state = (self._movers.get(order) or self._mover(order))(state)
        if not self.holders:
            return state
        # A buffer's free slot holds the set's size, and keeps it.
        renamed, old_values = list(state), (*order, self.size)
        for slot in self.holders:
            renamed[slot] = old_values.index(state[slot])
        return tuple(renamed)

    def _mover(self, order: Order) -> Callable[[State], State]:
        sources = list(range(len(self._slots)))
        for array in self.arrays:
            axes = [order if kind == self.scalars else range(kind.size or 1) for kind in array.dimensions]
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
    sets = [kind for kind in kinds if kind.kind is Kind.SCALAR and (kind.size or 1) > 1]
    return sorted(sets, key=lambda kind: sum(kind in each.dimensions for each in variables))


def representative(renamings: Sequence[Renaming], state: State) -> State:
    for renaming in renamings:
        state = renaming.rename(state, renaming.order(state))
    return state
