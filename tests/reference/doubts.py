"""Whether a pass was earned. Each test has a strict and a wide reading; between them either outcome is right."""

from enum import IntEnum
from functools import partial

from cyclone_py.syntax import tree
from tests.reference.explorer import Explorer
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


def _doubt_about_step(reference, ways, sibling_ways):
    """`sibling_ways` go along the same edges, with any picks."""

    def gets_through(each_way):
        return any(way is not Faulted and not way[1] for way in each_way)

    if gets_through(ways):
        return Doubt.NONE
    doubt = Doubt.ARGUABLE if Faulted in ways or (ways and reference.spec.properties) else Doubt.NONE
    for visit, rejections in (way for way in ways if way is not Faulted):
        claims = [each.claim for each in reference.invariants if reference.applies(each, visit)]
        results = [reference.holds(claim, visit) for claim in claims]
        if False in results and list(rejections.values()) == [True] and not gets_through(sibling_ways):
            return Doubt.CERTAIN
        if False in results or Faulted in results:
            doubt = Doubt.ARGUABLE
    return doubt


def assumed_claim(reference, longest):
    if not reference.invariants and not reference.spec.properties:
        return Doubt.NONE
    start = _unfiltered_ways(reference, reference.start)
    doubts = [min(_doubt_about_step(reference, start, start), Doubt.ARGUABLE)]
    layers = reference.layers(longest and longest - 1)
    for state in {visit.key: visit.state for layer in layers for visit in layer}.values():
        by_edges = {}
        for moves, queues in reference.offers(state):
            ways = _unfiltered_ways(reference, partial(reference.take, state, moves, queues))
            by_edges.setdefault(tuple(move[:3] for move in moves), []).append(ways)
        for group in by_edges.values():
            siblings = [way for ways in group for way in ways]
            doubts += [_doubt_about_step(reference, ways, siblings) for ways in group]
    return max(doubts)
