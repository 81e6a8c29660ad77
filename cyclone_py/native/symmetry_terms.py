"""A symmetry's profiles and renaming as terms, for the LLVM generator."""

from collections.abc import Sequence
from itertools import product

from cyclone_py.evaluate.renaming import Symmetry, cell_at
from cyclone_py.model.core import NOWHERE, Variable
from cyclone_py.native.layout import Unsupported
from cyclone_py.terms.build import Terms
from cyclone_py.terms.term import Term, variable
from cyclone_py.terms.types import INT_TYPE

# Each cell's term has an operand for each value of the set.
_MOST_OPERANDS = 200_000


class SymmetryTerms:
    """Raises Unsupported."""

    def __init__(self, symmetry: Symmetry, terms: Terms) -> None:
        self._symmetry, self._terms, size = symmetry, terms, symmetry.size
        if size * (len(symmetry.holders) + sum(len(each.cells) for each in symmetry.arrays)) > _MOST_OPERANDS:
            raise Unsupported("a scalar set is too large")
        self.profiles = [self._profile(value) for value in range(size)]
        # The order, and then the new name of each old value. A buffer's free slot holds the size, and keeps it.
        self.parameters = [variable("value", INT_TYPE, NOWHERE, (0, size - 1)) for _ in range(2 * size)]
        self.parameters.append(variable("free", INT_TYPE, NOWHERE, (0, size)))
        self.writes = {
            cell: self._source(array, index, ())
            for array in symmetry.arrays
            for cell, index in zip(array.cells, product(*[range(kind.size or 1) for kind in array.dimensions]))
        }
        for cell in symmetry.holders:
            self.writes[cell] = terms.lookup(self.writes.get(cell, cell), *self.parameters[size:])

    def _profile(self, value: int) -> list[Term]:
        symmetry, terms, own = self._symmetry, self._terms, self._terms.const(value)
        profile = [column[value] for column in symmetry.columns]
        profile += [terms.not_(terms.eq(cell, own)) for cell in symmetry.pointers]
        for link in symmetry.links:
            mentions = [terms.ite(terms.eq(cell, own), terms.const(1), terms.const(0)) for cell in link]
            profile += [terms.eq(link[value], own), terms.add(*mentions)]
        return profile

    def _source(self, array: Variable, index: Sequence[int], chosen: tuple[int, ...]) -> Term:
        """What moves to the index, given where it comes from in the first dimensions."""
        depth = len(chosen)
        if depth == len(index):
            return cell_at(array, chosen)
        if array.dimensions[depth] != self._symmetry.scalars:
            return self._source(array, index, (*chosen, index[depth]))
        rows = [self._source(array, index, (*chosen, old)) for old in range(self._symmetry.size)]
        return self._terms.lookup(self.parameters[index[depth]], *rows)
