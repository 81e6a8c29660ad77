"""Whether a pass was earned. Each test has a strict and a wide reading; between them either outcome is right."""

from enum import IntEnum
from functools import partial

from cyclone_py.syntax import tree
from tests.reference.explorer import DEADLOCK, Explorer
from tests.reference.interpreter import Execution, Faulted, every_way
from tests.reference.steps import parts_of


class Doubt(IntEnum):
    NONE = 0
    ARGUABLE = 1
    CERTAIN = 2


OUTCOMES = {Doubt.NONE: {"pass"}, Doubt.ARGUABLE: {"pass", "inconclusive"}, Doubt.CERTAIN: {"inconclusive"}}


def doubt_about_pass(reference, longest):
    """Over the runs of up to that length, or with None over all."""
    return max(test(reference, longest) for test in (misleading_text, unread_invariant, undefined_value, assumed_claim))


def misleading_text(reference, _longest):
    def misleads(part):
        if isinstance(part, tree.Chain):
            return part.operators.count("=>") > 1
        return isinstance(part, tree.Call) and part.name.text == "prev"

    return Doubt.CERTAIN if any(map(misleads, parts_of(reference.spec))) else Doubt.NONE


def unread_invariant(reference, longest):
    visits = [visit for layer in reference.layers(longest) for visit in layer]
    doubt = Doubt.NONE
    for invariant in reference.invariants:
        if not any(reference.applies(invariant, visit) for visit in visits):
            # One that is false everywhere may be plainly false, and then it says just that nothing gets there.
            is_false = not any(reference.holds(invariant.claim, visit) is True for visit in visits)
            doubt = max(doubt, Doubt.ARGUABLE if is_false else Doubt.CERTAIN)
    return doubt


def undefined_value(reference, longest):
    if not reference.arbitrary:
        return Doubt.NONE
    strict = Explorer(reference.text, undefined_faults=True)
    length = strict.shortest_fault_ever() if longest is None else strict.shortest_fault()
    return Doubt.NONE if length is None else Doubt.CERTAIN


class _Unfiltered(Execution):
    """Runs on past each filter that fails, and notes it with whether it held before the step."""

    def __init__(self, rejections, *arguments):
        super().__init__(*arguments)
        self.rejections, self.has_written = rejections, False

    def store(self, place, value):
        self.has_written |= place[0] not in self.locals
        super().store(place, value)

    def filter(self, syntax, holds):
        # Before any write, it is a guard.
        self.require(syntax, holds or self.has_written)
        if not holds:
            self.rejections[syntax] = self.held_before(syntax)

    def held_before(self, syntax):
        if any(each.where and each.where[1] is syntax for each in self.program.variables.values()):
            return bool(self.before)
        if not self.before or any(isinstance(part, tree.Call | tree.Quantifier) for part in parts_of(syntax)):
            return False
        ways = every_way(
            lambda choose: Execution(self.program, self.before, choose, self.locals, self.who).value(syntax)
        )
        return list(ways) == [True]


def _unfiltered_ways(reference, step):
    """Each way through the step, as its visit and the filters that reject it."""

    def way(choose):
        rejections = {}
        visit = step(choose, partial(_Unfiltered, rejections))
        for each in reference.preconditions(visit):
            if not reference.holds(each.claim, visit):
                rejections[each.claim] = each.mode == "always" and reference.read(each.claim, visit.before) is True
        return visit, rejections

    return list(every_way(way))


def _gets_through(ways):
    return any(way is not Faulted and not way[1] for way in ways)


def blocked_steps(reference, longest):
    """The ways of each step that filters stop, and whether they stop it whatever its picks."""
    start = _unfiltered_ways(reference, reference.start)
    if not _gets_through(start):
        yield start, False
    layers = reference.layers(longest and longest - 1)
    for state in {visit.key: visit.state for layer in layers for visit in layer}.values():
        by_edges = {}
        for moves, queues in reference.offers(state):
            ways = _unfiltered_ways(reference, partial(reference.take, state, moves, queues))
            by_edges.setdefault(tuple(move[:3] for move in moves), []).append(ways)
        for group in by_edges.values():
            yield from (
                (ways, not any(map(_gets_through, group))) for ways in group if ways and not _gets_through(ways)
            )


def _doubt_about_way(reference, way, is_the_only_way):
    if way is Faulted:
        return Doubt.ARGUABLE
    visit, rejections = way
    claims = [each.claim for each in reference.invariants if reference.applies(each, visit)]
    # Whether a state that does not exist is stuck is a moot point.
    plain = [claim for claim in claims if DEADLOCK not in parts_of(claim)]
    is_plain = is_the_only_way and list(rejections.values()) == [True]
    if is_plain and any(reference.holds(claim, visit) is False for claim in plain):
        return Doubt.CERTAIN
    return Doubt.ARGUABLE if reference.broken(visit) or reference.claims_fault(visit, is_last=False) else Doubt.NONE


def assumed_claim(reference, longest):
    if not reference.has_claims and (longest or not reference.forbids_deadlock):
        return Doubt.NONE
    doubts = (
        _doubt_about_way(reference, way, stops_every_pick and len(ways) == 1)
        for ways, stops_every_pick in blocked_steps(reference, longest)
        for way in ways
    )
    return max(doubts, default=Doubt.NONE)
