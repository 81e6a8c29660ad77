"""Chooses how a system's ints are written, and so which of Z3's solvers suits it."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from cyclone_py.smt.printer import NarrowPrinter, Printer, signed_width
from cyclone_py.system.core import System
from cyclone_py.system.ranges import evaluate, prove_ranges
from cyclone_py.system.simplify import is_nonlinear
from cyclone_py.terms.intervals import Interval
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, postorder
from cyclone_py.terms.types import BOOL, INT, REAL

# Past these widths, arithmetic reasoning tends to beat bit-blasting.
_WIDEST_UNKNOWN, _WIDEST_TERM = 12, 32


class Encoding(NamedTuple):
    """Logics: `finite` (bools and bit vectors), `linear`, and `hard` (non-linear or quantified)."""

    printer: Printer
    logic: str
    ranges: Mapping[Term, Interval]


def choose_encoding(system: System, *, may_narrow: bool = True) -> Encoding:
    order = postorder(
        [*system.cells, *(each for action in system.actions() for each in action.choices), *system.roots()]
    )
    if all(term.sort == BOOL or term.sort.width for term in order) and all(term.op is not Op.EXISTS for term in order):
        return Encoding(Printer(), "finite", {})
    ranges = prove_ranges(system)
    if may_narrow and not any(term.sort == REAL or term.op is Op.EXISTS for term in order):
        found = evaluate(order, ranges, {}) or {}
        ints = [term for term in order if term.sort == INT]
        if all(_fits(found[term], _WIDEST_UNKNOWN if term.op is Op.VAR else _WIDEST_TERM) for term in ints):
            return Encoding(NarrowPrinter(found), "finite", ranges)
    is_hard = any(term.op is Op.EXISTS or is_nonlinear(term) for term in order)
    return Encoding(Printer(), "hard" if is_hard else "linear", ranges)


def _fits(bounds: Interval, width: int) -> bool:
    return -inf < bounds[0] and bounds[1] < inf and signed_width(bounds) <= width
