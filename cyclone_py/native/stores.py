"""Finds the array stores in an action's writes, so that machine code need not touch every cell of the array.

The model lowers `a[i] = v` to `a[k] = (i == k ? v : a[k])` for each k. That is one store, whose index is `i`.
"""

from collections.abc import Mapping
from math import prod
from typing import NamedTuple, TypeAlias

from cyclone_py.native.layout import Layout
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import FALSE, TRUE, Term
from cyclone_py.terms.types import INT

# A test, and the value that it must have.
Condition: TypeAlias = tuple[Term, bool]

_FEWEST_CELLS = 5
_MOST_NESTING = 6
_MOST_SPARSENESS = 8


class Store(NamedTuple):
    """If the conditions hold, the cell that the indices choose gets the value. Later stores overwrite earlier ones."""

    conditions: tuple[Condition, ...]
    indices: tuple[Term, ...]
    value: Term
    cells: dict[tuple[int, ...], Term]

    @property
    def box(self) -> list[tuple[int, int]]:
        """The least and greatest value of each index that chooses a cell."""
        return [(min(values), max(values)) for values in zip(*self.cells)]


def split_writes(writes: Mapping[Term, Term], layout: Layout) -> tuple[dict[Term, Term], list[Store]]:
    """The writes that are best made one by one, and stores that make the rest."""
    ranked: dict[object, tuple[int, Store]] = {}
    plain = {}
    for cell, term in writes.items():
        updates = _updates(cell, term, (), _MOST_NESTING) if len(writes) >= _FEWEST_CELLS else []
        places = [_place(conditions) for conditions, _ in updates]
        if not places or not all(indices for _, indices, _ in places):
            plain[cell] = term
            continue
        for rank, ((conditions, indices, position), (_, value)) in enumerate(zip(places, updates)):
            key: tuple[object, ...] = (rank, conditions, indices, value, layout.fields[cell].shape, cell.bounds)
            # Two cells at one position, as in `a[i] = v, b[i] = v`, need a store each.
            while key in ranked and position in ranked[key][1].cells:
                key = (*key, None)
            ranked.setdefault(key, (rank, Store(conditions, indices, value, {})))[1].cells[position] = cell
    stores = [store for _, store in sorted(ranked.values(), key=lambda pair: -pair[0])]
    if 2 * len(stores) > len(writes) - len(plain) or any(map(_is_sparse, stores)):
        return dict(writes), []
    return plain, stores


def _is_sparse(store: Store) -> bool:
    return prod(high - low + 1 for low, high in store.box) > _MOST_SPARSENESS * (len(store.cells) + 8)


def _updates(
    cell: Term, term: Term, conditions: tuple[Condition, ...], nesting: int
) -> list[tuple[tuple[Condition, ...], Term]]:
    """The term is the value of the first of these whose conditions hold, and otherwise the cell's own."""
    if term is cell:
        return []
    if nesting and term.op is Op.ITE:
        test, then, otherwise = term.args
        if _is_indexing(test):
            return [(conditions + _parts(test), then), *_updates(cell, otherwise, conditions, nesting - 1)]
        first = _updates(cell, then, (*conditions, (test, True)), nesting - 1)
        return first + _updates(cell, otherwise, (*conditions, (test, False)), nesting - 1)
    if nesting and term.op is Op.OR and all(map(_is_indexing, term.args[:-1])):
        first = [(conditions + _parts(test), TRUE) for test in term.args[:-1]]
        return first + _updates(cell, term.args[-1], conditions, nesting - 1)
    if (
        nesting
        and term.op is Op.AND
        and all(test.op is Op.NOT and _is_indexing(test.args[0]) for test in term.args[:-1])
    ):
        first = [(conditions + _parts(test.args[0]), FALSE) for test in term.args[:-1]]
        return first + _updates(cell, term.args[-1], conditions, nesting - 1)
    return [(conditions, term)]


def _parts(test: Term) -> tuple[Condition, ...]:
    return tuple([(part, True) for part in (test.args if test.op is Op.AND else (test,))])


def _is_equation(test: Term) -> bool:
    return (
        test.op is Op.EQ
        and test.args[1].op is Op.CONST
        and test.args[1].sort == INT
        and abs(test.args[1].value) < 2**31
    )


def _is_indexing(test: Term) -> bool:
    return any(_is_equation(part) for part, _ in _parts(test))


def _place(conditions: tuple[Condition, ...]) -> tuple[tuple[Condition, ...], tuple[Term, ...], tuple[int, ...]]:
    """The conditions that are no equations, and the two sides of those that are."""
    equations = [test for test, wanted in conditions if wanted and _is_equation(test)]
    others = tuple([(test, wanted) for test, wanted in conditions if not (wanted and _is_equation(test))])
    return others, tuple([test.args[0] for test in equations]), tuple([test.args[1].value for test in equations])
