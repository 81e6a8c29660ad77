"""Proves an interval for each cell and choice that holds at every step of every run.

The intervals do not depend on depth, so an induction may assume them.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from math import inf
from types import MappingProxyType
from typing import NamedTuple

from cyclone_py.model.core import NOTHING, Action
from cyclone_py.system.core import Ending, Query, System, roots
from cyclone_py.terms import intervals
from cyclone_py.terms.intervals import Interval
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, conjuncts, default_value, postorder
from cyclone_py.terms.types import INT

_WIDEST_SWEPT = 100_000
_ROUNDS_BEFORE_WIDENING, _ROUNDS_WITH_THRESHOLDS = 2, 40
# For a larger system, proving the ranges takes longer than the search that they might save. One whose types
# are all bounded has less to gain.
_MOST_TRANSITIONS_WORTH_RANGES, _MOST_TERMS_WORTH_RANGES, _MOST_TERMS_IF_BOUNDED = 100, 4_000, 300


class _Facts(NamedTuple):
    """What an action says about ints: (a, b, gap) is a + gap <= b."""

    orderings: tuple[tuple[Term, Term, int], ...]
    distinct: tuple[tuple[Term, Term], ...]
    compared: Sequence[Term]
    results: Mapping[Term, Term]
    order: Sequence[Term]


def prove_ranges(query: Query) -> dict[Term, Interval]:
    system = query.system
    pairs = [(each.gate, each.effect) for each in system.transitions]
    pairs += [(NOTHING, action) for action in (system.observer, *(ending.test for ending in query.endings))]
    actions = [_facts(*pair) for pair in dict.fromkeys(pairs)]
    known: dict[Term, Interval] = {machine.location: machine.location.bounds for machine in system.machines}
    known |= {cell: (default_value(cell),) * 2 for cell in system.monitors if cell.sort == INT}
    _absorb(_facts(NOTHING, system.start), known, None)
    constants = {term.value for each in actions for term in each.compared if term.op is Op.CONST}
    thresholds = sorted({0, *(value + offset for value in constants for offset in (-1, 0, 1))})
    rounds, is_growing = 0, True
    while is_growing:
        stops = None if rounds < _ROUNDS_BEFORE_WIDENING else thresholds if rounds < _ROUNDS_WITH_THRESHOLDS else []
        is_growing = sum(_absorb(each, known, stops) for each in actions) > 0
        rounds += 1
    unknowns = [*system.cells, *(choice for action in query.actions() for choice in action.choices)]
    return {each: known.get(each, (default_value(each),) * 2) for each in unknowns if each.sort == INT}


def is_bounded(cell: Term, ranges: Mapping[Term, Interval] = MappingProxyType({})) -> bool:
    low, high = ranges.get(cell, cell.bounds)
    return bool(-inf < low and high < inf)


def is_wide(bounds: Interval) -> bool:
    """Whether going through its values one by one is likely to take too long."""
    return bool(bounds[0] < -_WIDEST_SWEPT or bounds[1] > _WIDEST_SWEPT)


def are_ranges_cheap(system: System) -> bool:
    if len(system.transitions) > _MOST_TRANSITIONS_WORTH_RANGES:
        return False
    most = _MOST_TERMS_IF_BOUNDED if all(map(is_bounded, system.cells)) else _MOST_TERMS_WORTH_RANGES
    return sum(len(postorder(roots([each.gate, each.effect]))) for each in system.transitions) <= most


def evaluate(
    order: Sequence[Term], known: Mapping[Term, Interval], facts: Mapping[Term, Interval]
) -> dict[Term, Interval] | None:
    """An interval for each term, within the facts; None if the facts cannot hold."""
    found: dict[Term, Interval] = {}
    for term in order:
        if term.args:
            low, high = intervals.apply(term.op, term.sort, [found[arg] for arg in term.args])
        else:
            low, high = known.get(term, term.bounds)
        if term in facts:
            low, high = max(low, facts[term][0]), min(high, facts[term][1])
            if low > high:
                return None
        found[term] = low, high
    return found


def _facts(gate: Action, effect: Action) -> _Facts:
    orderings, distinct = [], []
    for part in conjuncts([*gate.conditions, *effect.conditions]):
        # The else rule is a negated disjunction of guards.
        is_negated = part.op is Op.NOT
        inner = part.args[0] if is_negated else part
        for test in inner.args if is_negated and inner.op is Op.OR else [inner]:
            if test.op not in (Op.LT, Op.LE, Op.EQ) or test.args[0].sort != INT:
                continue
            a, b = test.args
            if test.op is not Op.EQ:
                orderings.append((b, a, int(test.op is Op.LE)) if is_negated else (a, b, int(test.op is Op.LT)))
            elif is_negated:
                distinct.append((a, b))
            else:
                orderings += [(a, b, 0), (b, a, 0)]
    results = {cell: value for cell, value in effect.writes.items() if cell.sort == INT}
    results.update((choice, choice) for choice in (*gate.choices, *effect.choices) if choice.sort == INT)
    compared = [side for a, b, _ in orderings for side in (a, b)] + [side for pair in distinct for side in pair]
    return _Facts(tuple(orderings), tuple(distinct), compared, results, postorder([*results.values(), *compared]))


def is_plainly_impossible(action: Action, ranges: Mapping[Term, Interval] = MappingProxyType({})) -> bool:
    """Whether intervals alone show that the action can never pass, in a state within the ranges."""
    facts, conditions = _facts(NOTHING, action), action.conditions
    found = _narrowed(facts._replace(order=postorder([*facts.order, *conditions])), ranges)
    return found is None or any(not found[condition][1] for condition in conditions)


def without_impossible_endings(query: Query) -> Query:
    """For a query about hazards, most of which intervals rule out."""

    def possible(endings: Sequence[Ending], ranges: Mapping[Term, Interval]) -> list[Ending]:
        tests = {test for test in {each.test for each in endings} if not is_plainly_impossible(test, ranges)}
        return [each for each in endings if each.test in tests]

    endings = possible(query.endings, {})
    if endings and are_ranges_cheap(query.system):
        ranges = prove_ranges(Query(query.system, ()))
        endings = possible(endings, {cell: ranges[cell] for cell in query.system.cells if cell in ranges})
    return query._replace(endings=endings)


def _narrowed(action: _Facts, cells: Mapping[Term, Interval]) -> dict[Term, Interval] | None:
    found, facts = evaluate(action.order, cells, {}), dict[Term, Interval]()
    for _ in range(2):
        if found is None:
            return None
        for a, b, gap in action.orderings:
            _tighten(facts, a, -inf, found[b][1] - gap)
            _tighten(facts, b, found[a][0] + gap, inf)
        for a, b in action.distinct:
            (low, high), (value, other_end) = found[a], found[b]
            if value == other_end:
                _tighten(facts, a, low + (low == value), high - (high == value))
        found = evaluate(action.order, cells, facts)
    return found


def _absorb(action: _Facts, known: dict[Term, Interval], stops: Sequence[int] | None) -> bool:
    """Grow the known intervals to hold the action's results, and say whether any grew."""
    if not action.results:
        return False
    # A choice starts from its type's bounds each time; only cells carry values over.
    cells = {term: known[term] for term in action.order if term in known and action.results.get(term) is not term}
    found = _narrowed(action, cells)
    if found is None:
        return False
    has_grown = False
    for cell, value in action.results.items():
        low, high = intervals.hull([found[value], known.get(cell, found[value])])
        if stops is not None and cell in known:
            low = [-inf, *stops][bisect_right(stops, low)] if low < known[cell][0] else low
            high = [*stops, inf][bisect_left(stops, high)] if high > known[cell][1] else high
        # A write that leaves a cell's type is a fault, which ends the run.
        grown = intervals.widened(
            min(max(low, cell.bounds[0]), cell.bounds[1]), max(min(high, cell.bounds[1]), cell.bounds[0])
        )
        has_grown |= grown != known.get(cell)
        known[cell] = grown
    return has_grown


def _tighten(facts: dict[Term, Interval], term: Term, low: float, high: float) -> None:
    old_low, old_high = facts.get(term, intervals.EVERYTHING)
    facts[term] = max(low, old_low), min(high, old_high)
