"""When one machine may take an edge, and what that does: the else, loop and committed rules as plain conditions."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from cyclone_py.model.core import NOTHING, Action, Check, CheckKind, Edge, Link, Loop, Model
from cyclone_py.system.core import Move
from cyclone_py.system.predicates import at_any, for_some, location_of
from cyclone_py.terms.term import FALSE, TRUE, Term

# Says when one of the user's lines is in force. A line that is not allows more runs, never fewer.
InForce: TypeAlias = Callable[[Check], Term]


def always(_check: Check) -> Term:
    return TRUE


class _Source(NamedTuple):
    """What the edges that leave one node share."""

    loop: Loop | None
    exits_are_open: Term
    no_guard_holds: Term


class Edges:
    def __init__(self, model: Model, in_force: InForce = always) -> None:
        self.model, self.terms, self.in_force = model, model.terms, in_force
        self.bodies = [self._body(node) for node in range(len(model.nodes))]
        self._none_committed = self.terms.not_(
            at_any(model, [number for number, node in enumerate(model.nodes) if node.is_committed])
        )
        self._some_pick: dict[int, Term] = {}
        self._effects: dict[tuple[int, int, Term | None], Action] = {}
        self._gates: dict[tuple[object, ...], Action] = {}
        leaving: list[dict[int, None]] = [{} for _ in model.nodes]
        for link in model.links:
            leaving[link.source][link.edge] = None
        self._sources = [self._source(list(numbers)) for numbers in leaving]

    def relaxed(self, action: Action) -> Action:
        if self.in_force is always or not action.checks:
            return action
        return Action(action.choices, [self.relaxed_check(check) for check in action.checks], action.writes)

    def relaxed_check(self, check: Check) -> Check:
        if self.in_force is always or check.holds is TRUE:
            return check
        return check._replace(holds=self.terms.implies(self.in_force(check), check.holds))

    def move(self, number: int) -> Move:
        source, target, edge = self.model.links[number]
        machine, first = location_of(self.model, source)
        return Move(machine, first, first + target - source, number, self.model.edges[edge].picks)

    def _body(self, node: int) -> Action:
        body = self.relaxed(self.model.nodes[node].body)
        machine, position = location_of(self.model, node)
        here = {self.model.machines[machine].location: self.terms.const(position)}
        return body.substituted(self.terms, here) if body else NOTHING

    def _source(self, numbers: Sequence[int]) -> _Source:
        edges, terms = self.model.edges, self.terms
        loop, exits_are_open = None, TRUE
        for number in numbers:
            if own := edges[number].loop:
                must_stay = terms.and_(self._below(own, own.most), self._guard_can_hold(number))
                loop, exits_are_open = own, terms.not_(terms.or_(self._below(own, own.least), must_stay))
        branches = [number for number in numbers if edges[number].is_branch]
        guarded = [number for number in branches if edges[number].guard]
        if len(guarded) in (0, len(branches)):
            return _Source(loop, exits_are_open, TRUE)
        return _Source(loop, exits_are_open, terms.not_(terms.or_(*map(self._guard_can_hold, guarded))))

    def _below(self, loop: Loop, count: int | None) -> Term:
        return TRUE if count is None else self.terms.less(loop.counter, self.terms.const(count), or_equal=False)

    def _guard_can_hold(self, number: int) -> Term:
        edge = self.model.edges[number]
        if edge.guard is None:
            return FALSE
        if number not in self._some_pick:
            holds = self.terms.and_(*Action((), [*_without_faults(edge.offer), edge.guard]).conditions)
            self._some_pick[number] = self.terms.and_(
                self.in_force(edge.guard), for_some(self.terms, edge.picks, holds)
            )
        return self._some_pick[number]

    def committed_rule(self, links: Sequence[Link]) -> list[Check]:
        """For a step that takes these links together."""
        if self._none_committed is TRUE or any(self.model.nodes[link.source].is_committed for link in links):
            return []
        return [Check(CheckKind.RULE, self._none_committed, subject="another machine is at a committed node")]

    def loop_rule(self, link: Link) -> list[Check]:
        edge, (loop, exits_are_open, _) = self.model.edges[link.edge], self._sources[link.source]
        if loop is None:
            return []
        holds, failure = (
            (self._below(loop, loop.most), "has run its most times")
            if edge.loop
            else (exits_are_open, "must run again")
        )
        return [self.relaxed_check(Check(CheckKind.LOOP, holds, loop.counter.value.span, f"the loop {failure}"))]

    def gate(self, link: Link) -> Action:
        """For an edge without `sync`."""
        edge = self.model.edges[link.edge]
        rules = [*self.committed_rule([link]), *self.loop_rule(link)]
        if not edge.guard and not edge.loop and (otherwise := self._sources[link.source].no_guard_holds) is not TRUE:
            rules.append(Check(CheckKind.ELSE, otherwise, subject="it is the else branch, and a guard holds"))
        if not (rules or edge.guard or edge.picks):
            return NOTHING
        key = (link.edge, *rules)
        if key not in self._gates:
            self._gates[key] = Action(edge.picks, [*rules, *self.ranges(edge), *self.guard(edge)]) or NOTHING
        return self._gates[key]

    def ranges(self, edge: Edge) -> list[Check]:
        return [self.relaxed_check(check) for check in _without_faults(edge.offer)]

    def guard(self, edge: Edge) -> list[Check]:
        if edge.guard is None:
            return []
        checks = [*_without_faults(edge.guard_reading), self.relaxed_check(edge.guard)]
        if edge.loop is None:
            return checks
        is_unread = self._below(edge.loop, edge.loop.least)
        return [check._replace(holds=self.terms.or_(is_unread, check.holds)) for check in checks]

    def guard_reading(self, link: Link) -> list[Check]:
        """What is checked, in order, as the edge's ranges and guard are read."""
        edge = self.model.edges[link.edge]
        reading = [*self.committed_rule([link]), *self.loop_rule(link), *edge.offer]
        if edge.loop:
            reading.append(Check(CheckKind.LOOP, self.terms.not_(self._below(edge.loop, edge.loop.least))))
        return [*reading, *edge.guard_reading]

    def effect(self, link: Link) -> Action:
        """The updates and the loops' counts, and then the target's body."""
        edge, loop, body = self.model.edges[link.edge], self._sources[link.source].loop, self.bodies[link.target]
        if edge.update is NOTHING and not loop and not edge.breaks:
            return body
        key = (link.edge, link.target, loop and loop.counter)
        if key not in self._effects:
            counts = {loop.counter: self._count_after(edge, loop)} if loop else {}
            counts.update(dict.fromkeys(edge.breaks, self.terms.const(0)))
            update = self.relaxed(edge.update)
            self._effects[key] = Action(update.choices, update.checks, update.writes | counts).then(self.terms, body)
        return self._effects[key]

    def _count_after(self, edge: Edge, loop: Loop) -> Term:
        terms = self.terms
        if not edge.loop:
            return terms.const(0)
        top = loop.least if loop.most is None else loop.most
        return terms.ite(self._below(loop, top), terms.add(loop.counter, terms.const(1)), loop.counter)


def _without_faults(checks: Sequence[Check]) -> list[Check]:
    """A fault is searched for by itself, so a guard need not test for one again."""
    return [check for check in checks if not check.is_fault]
