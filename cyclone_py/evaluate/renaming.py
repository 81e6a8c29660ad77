"""Picks one state to stand for all that differ from it only by renaming scalar values."""

from collections.abc import Sequence
from itertools import product
from typing import TypeAlias

from cyclone_py.evaluate.choosers import Chooser
from cyclone_py.evaluate.compiler import Compiler, State
from cyclone_py.model.core import NOWHERE, Action, Variable
from cyclone_py.system.core import System
from cyclone_py.terms.term import Term, variable
from cyclone_py.terms.types import INT_TYPE, Kind, Type

# For one set: the old value that each new value replaces.
Order: TypeAlias = tuple[int, ...]


class Symmetry:
    """One scalar set, as terms for a generator. A state's representative has the values sorted by their profiles.

    Values that are tied only through other scalar values may stay unsorted. That loses some sharing, never a run.
    """

    def __init__(self, scalars: Type, system: System) -> None:
        self.scalars, self.size, self._terms = scalars, scalars.size or 1, system.terms
        variables = [each for each in system.variables if scalars in (each.type, *each.dimensions)]
        # What the state says about each value.
        self.profiles = [
            [term for each in variables for term in self._profile(each, value)] for value in range(self.size)
        ]
        # Whether two values with one profile can swap without changing the state.
        self.profiles_say_all = all((each.type, *each.dimensions).count(scalars) == 1 for each in variables)
        # The order, and then the new name of each old value. A buffer's free slot holds the size, and keeps it.
        self.parameters = tuple(
            [variable("old", INT_TYPE, NOWHERE, (0, self.size - 1)) for _ in range(2 * self.size)]
            + [variable("free", INT_TYPE, NOWHERE, (0, self.size))]
        )
        self.renaming = Action(writes={cell: value for each in variables for cell, value in self._renamed(each)})

    def _profile(self, declared: Variable, value: int) -> list[Term]:
        terms, own = self._terms, self._terms.const(value)
        if self.scalars not in declared.dimensions:
            return [terms.not_(terms.eq(cell, own)) for cell in declared.cells]
        axes = [[value] if kind == self.scalars else range(kind.size or 1) for kind in declared.dimensions]
        cells = [_cell_at(declared, index) for index in product(*axes)]
        if declared.type != self.scalars:
            return cells
        mentions = [terms.ite(terms.eq(cell, own), terms.const(1), terms.const(0)) for cell in declared.cells]
        return [*(terms.eq(cell, own) for cell in cells), terms.add(*mentions)]

    def _renamed(self, declared: Variable) -> list[tuple[Term, Term]]:
        indices = product(*[range(kind.size or 1) for kind in declared.dimensions])
        values = [self._source(declared, index, ()) for index in indices]
        if declared.type == self.scalars:
            values = [self._terms.lookup(value, *self.parameters[self.size :]) for value in values]
        return list(zip(declared.cells, values))

    def _source(self, array: Variable, index: Sequence[int], chosen: tuple[int, ...]) -> Term:
        """What moves to the index, given where it comes from in the first dimensions."""
        depth = len(chosen)
        if depth == len(index):
            return _cell_at(array, chosen)
        if array.dimensions[depth] != self.scalars:
            return self._source(array, index, (*chosen, index[depth]))
        rows = [self._source(array, index, (*chosen, old)) for old in range(self.size)]
        return self._terms.lookup(self.parameters[index[depth]], *rows)


class Renaming:
    """A symmetry in generated Python."""

    def __init__(self, symmetry: Symmetry, compiler: Compiler) -> None:
        self.symmetry = symmetry
        self.identity: Order = tuple(range(symmetry.size))
        self._read = compiler.terms(tuple([term for profile in symmetry.profiles for term in profile]))
        self._rename = compiler.action(symmetry.renaming, symmetry.parameters)
        length = len(symmetry.profiles[0])
        self._slices = [slice(value * length, (value + 1) * length) for value in self.identity]
        self._no_choices = Chooser(0)

    def _profiles(self, state: State) -> list[State]:
        return list(map(self._read(state, (), self._no_choices).__getitem__, self._slices))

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
        new_names = sorted(self.identity, key=order.__getitem__)
        return self._rename(state, (*order, *new_names, len(order)), self._no_choices)[0][0]


def _cell_at(array: Variable, index: Sequence[int]) -> Term:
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
