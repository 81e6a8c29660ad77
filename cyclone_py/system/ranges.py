"""Proves an interval for each cell and choice that holds at every step of every run.

The intervals do not depend on depth, so an induction may assume them.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

from cyclone_py.model.core import NOTHING, Action
from cyclone_py.system.core import BEFORE, System
from cyclone_py.terms import intervals
from cyclone_py.terms.intervals import Interval
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import FALSE, Term, conjuncts, default_value, postorder
from cyclone_py.terms.types import INT

_ROUNDS_BEFORE_WIDENING, _ROUNDS_WITH_THRESHOLDS = 2, 40


class _Transfer(NamedTuple):
    """What a move says about ints: (a, b, gap) is a + gap <= b."""

    orderings: tuple[tuple[Term, Term, int], ...]
    distinct: tuple[tuple[Term, Term], ...]
    compared: Sequence[Term]
    results: Mapping[Term, Term]
    order: Sequence[Term]


def prove_ranges(system: System) -> dict[Term, Interval]:
    pairs = [(move.gate, move.effect) for move in system.all_moves() if move.source != BEFORE]
    pairs += [(NOTHING, action) for action in (*system.watch, *system.finish.values())]
    transfers = [_transfer(*pair) for pair in dict.fromkeys(pairs)]
    known: dict[Term, Interval] = {}
    for move in system.moves[BEFORE]:
        _absorb(_transfer(move.gate, move.effect), known, None)
    constants = {term.value for each in transfers for term in each.compared if term.op is Op.CONST}
    thresholds = sorted({0, *(value + offset for value in constants for offset in (-1, 0, 1))})
    rounds, is_growing = 0, True
    while is_growing:
        stops = None if rounds < _ROUNDS_BEFORE_WIDENING else thresholds if rounds < _ROUNDS_WITH_THRESHOLDS else []
        is_growing = sum(_absorb(each, known, stops) for each in transfers) > 0
        rounds += 1
    unknowns = [*system.cells, *(choice for action in system.actions() for choice in action.choices)]
    return {each: known.get(each, (default_value(each),) * 2) for each in unknowns if each.sort == INT}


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


def _transfer(gate: Action, effect: Action) -> _Transfer:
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
    return _Transfer(tuple(orderings), tuple(distinct), compared, results, postorder([*results.values(), *compared]))


def is_plainly_impossible(action: Action) -> bool:
    """Whether intervals alone show that the action can never pass."""
    return FALSE in action.conditions or _narrowed(_transfer(NOTHING, action), {}) is None


def without_impossible_faults(system: System) -> System:
    """Drop each move into a fault that the proven intervals rule out. That is most of them."""
    suspects = dict.fromkeys((move.gate, move.effect) for move in system.all_moves() if move.suspect)
    if not suspects:
        return system
    ranges = prove_ranges(system)
    cells = {cell: ranges[cell] for cell in system.cells if cell in ranges}
    impossible = set()
    for gate, effect in suspects:
        transfer, conditions = _transfer(gate, effect), [*gate.conditions, *effect.conditions]
        found = _narrowed(transfer._replace(order=postorder([*transfer.order, *conditions])), cells)
        if found is None or any(not found[condition][1] for condition in conditions):
            impossible.add((gate, effect))
    return system._replace(
        moves=[
            [move for move in group if not move.suspect or (move.gate, move.effect) not in impossible]
            for group in system.moves
        ]
    )


def _narrowed(transfer: _Transfer, cells: Mapping[Term, Interval]) -> dict[Term, Interval] | None:
    found, facts = evaluate(transfer.order, cells, {}), dict[Term, Interval]()
    for _ in range(2):
        if found is None:
            return None
        for a, b, gap in transfer.orderings:
            _tighten(facts, a, -inf, found[b][1] - gap)
            _tighten(facts, b, found[a][0] + gap, inf)
        for a, b in transfer.distinct:
            (low, high), (value, other_end) = found[a], found[b]
            if value == other_end:
                _tighten(facts, a, low + (low == value), high - (high == value))
        found = evaluate(transfer.order, cells, facts)
    return found


def _absorb(transfer: _Transfer, known: dict[Term, Interval], stops: Sequence[int] | None) -> bool:
    """Grow the known intervals to hold the move's results, and say whether any grew."""
    if not transfer.results:
        return False
    # A choice starts from its type's bounds each time; only cells carry values over.
    cells = {term: known[term] for term in transfer.order if term in known and transfer.results.get(term) is not term}
    found = _narrowed(transfer, cells)
    if found is None:
        return False
    has_grown = False
    for cell, value in transfer.results.items():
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
