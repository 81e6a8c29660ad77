"""Chooses how a query's ints are written, and so which of Z3's solvers suits it."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from math import inf
from typing import NamedTuple

from cyclone_py.smt.narrow import NARROWED, NarrowPrinter, signed_width
from cyclone_py.smt.printer import Printer
from cyclone_py.system.core import Query, System, roots
from cyclone_py.system.ranges import evaluate, prove_ranges
from cyclone_py.terms.intervals import Interval
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, postorder
from cyclone_py.terms.types import INT, REAL

# Past these, arithmetic reasoning tends to beat bit-blasting.
_WIDEST_UNKNOWN, _WIDEST_TERM, _MOST_SUMMANDS = 12, 32, 64


class Logic(Enum):
    # Bools and bit vectors, without quantifiers.
    FINITE = auto()
    GENERAL = auto()
    # For facts that follow from multiplying a step out. Z3 counts its work on these, but may well give up.
    POLYNOMIAL = auto()


class Encoding(NamedTuple):
    printer: Printer
    logic: Logic

    @property
    def is_narrow(self) -> bool:
        return isinstance(self.printer, NarrowPrinter)


def locations_of(system: System) -> list[Term]:
    return [machine.location for machine in system.machines]


def plain_encoding(query: Query) -> Encoding:
    """Ints stay ints, so this can also write terms that the query does not hold."""
    printer = Printer(locations_of(query.system))
    is_finite = all(term.sort not in (INT, REAL) and term.op is not Op.EXISTS for term in _written(query, printer))
    return Encoding(printer, Logic.FINITE if is_finite else Logic.GENERAL)


def fastest_encoding(query: Query) -> Encoding:
    plain = plain_encoding(query)
    written = _written(query, plain.printer)
    if plain.logic is Logic.FINITE or any(term.sort == REAL or term.op is Op.EXISTS for term in written):
        return plain
    ranges = evaluate(postorder(written), prove_ranges(query), {}) or {}
    ints = [term for term in written if term.sort == INT]
    if all(_fits(term, ranges[term]) for term in ints) and _longest_sum(ints, ranges) <= _MOST_SUMMANDS:
        return Encoding(NarrowPrinter(locations_of(query.system), ranges), Logic.FINITE)
    return plain


def _written(query: Query, printer: Printer) -> list[Term]:
    actions, locations = query.actions(), set(locations_of(query.system))
    cells = [cell for cell in query.system.cells if cell not in locations]
    choices = [each for action in actions for each in action.choices]
    return postorder(
        [*cells, *choices, *roots(actions), *query.known, *([query.alarm] if query.alarm else [])], printer.is_atom
    )


def _fits(term: Term, bounds: Interval) -> bool:
    widest = _WIDEST_UNKNOWN if term.op is Op.VAR else _WIDEST_TERM
    return term.op in NARROWED and -inf < bounds[0] and bounds[1] < inf and signed_width(bounds) <= widest


def _longest_sum(ints: Sequence[Term], ranges: Mapping[Term, Interval]) -> int:
    """The most numbers that are added together. Those of one bit do not count, as SAT solvers count bits well."""
    summands: dict[Term, int] = {}
    for term in ints:
        low, high = ranges[term]
        summands[term] = sum(summands[arg] for arg in term.args) if term.op is Op.ADD else int(high - low > 1)
    return max(summands.values(), default=0)
