"""What stands in for "the same state again" when there are infinitely many states.

An endless run may never repeat a state. But by Ramsey's theorem it has two states, as far apart as one likes, that
agree in every finite cell and between which no distance has kept its sign and come nearer to zero. So if no fair
stretch of that kind breaks the property, no run does. Any distances are sound; those that the spec tests are useful.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import inf

from cyclone_py.system.core import Query, roots
from cyclone_py.system.ranges import prove_ranges
from cyclone_py.temporal.queries import Closing
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, postorder, variables_in
from cyclone_py.terms.types import INT, REAL

_MOST_COMPARISONS = 24


def unbounded_cells(query: Query) -> list[Term]:
    """The cells that may take infinitely many values along one run."""
    system = query.system
    written = {cell for each in system.transitions for cell in each.effect.writes}
    suspects = [cell for cell in system.cells if cell in written and (cell.sort == REAL or _is_endless(cell))]
    ranges = prove_ranges(query) if any(cell.sort == INT for cell in suspects) else {}
    return [cell for cell in suspects if cell.sort == REAL or -inf in ranges[cell] or inf in ranges[cell]]


def _is_endless(cell: Term) -> bool:
    return cell.sort == INT and (-inf in cell.bounds or inf in cell.bounds)


def comparisons(query: Query, cells: Sequence[Term]) -> list[Term]:
    """Some of the query's comparisons of numbers that read one of the cells, and no choice."""
    state, found = set(query.system.cells), list[Term]()
    for term in postorder(roots(query.actions())):
        if term.op in (Op.LT, Op.LE, Op.EQ) and term.args[0].sort in (INT, REAL) and len(found) < _MOST_COMPARISONS:
            read = set(variables_in([term]))
            if read <= state and not read.isdisjoint(cells):
                found.append(term)
    return found


def closing_for_proofs(query: Query) -> Closing:
    """It has no distances if the query's system has finitely many states on each run."""
    terms, cells, unbounded = query.system.terms, query.system.cells, unbounded_cells(query)
    if not unbounded:
        return Closing(cells)
    distances = [terms.add(each.args[0], terms.neg(each.args[1])) for each in comparisons(query, unbounded)]
    parts = postorder(roots(query.actions()))
    sizes = [abs(term.value) for term in parts if term.op is Op.CONST and term.sort == REAL and term.value]
    finite = [cell for cell in cells if cell not in unbounded]
    return Closing(finite, list(dict.fromkeys([*distances, *unbounded])), Fraction(min([1, *sizes])))
