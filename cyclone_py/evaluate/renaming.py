"""Picks one state to stand for all that differ from it only by renaming scalar values."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from operator import itemgetter
from typing import Any, TypeAlias

from cyclone_py.evaluate.machine import State
from cyclone_py.model.core import Variable
from cyclone_py.terms.term import Term
from cyclone_py.terms.types import Kind, Type

# For one set: the old value that each new value replaces.
Order: TypeAlias = tuple[int, ...]

_REMEMBERED_ORDERS = 50_000


class Renaming:
    """Sorts one set's values by what the state says about each.

    Values that are tied only through other scalar values may stay unsorted. That loses some sharing, never a run.
    """

    def __init__(self, scalars: Type, variables: Sequence[Variable], slots: Mapping[Term, int]) -> None:
        self.size = scalars.size or 1
        self._width = len(slots)
        self._holders = [slots[cell] for each in variables if each.type == scalars for cell in each.cells]
        self._arrays = [(each, slots[each.cells[0]]) for each in variables if scalars in each.dimensions]
        self.scalars = scalars
        self._loose_holders = [
            slots[cell]
            for each in variables
            if each.type == scalars and scalars not in each.dimensions
            for cell in each.cells
        ]
        self._columns: list[Callable[[State], Any]] = []
        self._own_values: list[Callable[[State], Any]] = []
        for array, first in self._arrays:
            choices = [[None] if kind == scalars else range(kind.size or 1) for kind in array.dimensions]
            for fixed in product(*choices):
                cells = [
                    first + _offset(array, [value if i is None else i for i in fixed]) for value in range(self.size)
                ]
                (self._own_values if array.type == scalars else self._columns).append(itemgetter(*cells))
        self._profiles_say_all = all((each.type, *each.dimensions).count(scalars) <= 1 for each in variables)
        self._movers: dict[Order, Callable[[State], State]] = {}
        self._identity = tuple(range(self.size))

    def _profiles(self, state: State) -> list[tuple[Any, ...]]:
        """What the state says about each value."""
        values = self._identity
        columns = [column(state) for column in self._columns]
        columns += [[state[slot] != value for value in values] for slot in self._loose_holders]
        for column in self._own_values:
            held = column(state)
            columns += [[held[value] == value for value in values], [held.count(value) for value in values]]
        return list(zip(*columns)) if columns else [()] * self.size

    def order(self, state: State) -> Order:
        return tuple(sorted(self._identity, key=self._profiles(state).__getitem__))

    def twins(self, state: State) -> set[int]:
        """The values that can swap with the one before without changing the state. Picking one adds nothing."""
        if not self._profiles_say_all:
            return set()
        profiles = self._profiles(state)
        return {value for value in self._identity[1:] if profiles[value] == profiles[value - 1]}

    def rename(self, state: State, order: Order) -> State:
        if order == self._identity:
            return state
        if self._arrays:
            state = (self._movers.get(order) or self._mover(order))(state)
        if not self._holders:
            return state
        renamed = list(state)
        for slot in self._holders:
            renamed[slot] = order.index(state[slot])
        return tuple(renamed)

    def _mover(self, order: Order) -> Callable[[State], State]:
        sources = list(range(self._width))
        for array, first in self._arrays:
            axes = [order if kind == self.scalars else range(kind.size or 1) for kind in array.dimensions]
            sources[first : first + len(array.cells)] = [first + _offset(array, index) for index in product(*axes)]
        mover: Callable[[State], State] = itemgetter(*sources)
        if len(self._movers) < _REMEMBERED_ORDERS:
            self._movers[order] = mover
        return mover


def _offset(array: Variable, index: Sequence[int]) -> int:
    offset = 0
    for kind, position in zip(array.dimensions, index):
        offset = offset * (kind.size or 1) + position
    return offset


def renamings(variables: Sequence[Variable], slots: Mapping[Term, int]) -> list[Renaming]:
    kinds = dict.fromkeys(kind for each in variables for kind in (each.type, *each.dimensions))
    return [Renaming(kind, variables, slots) for kind in kinds if kind.kind is Kind.SCALAR and (kind.size or 1) > 1]


def representative(all_sets: Sequence[Renaming], state: State) -> State:
    for renaming in all_sets:
        state = renaming.rename(state, renaming.order(state))
    return state
