"""The moves of a model: guards, the else rule and loops become plain conditions."""

from collections.abc import Callable, Sequence
from itertools import product
from math import prod
from typing import TypeAlias

from cyclone_py.model.core import NOTHING, Action, Check, CheckKind, Edge, Link, Loop, Model
from cyclone_py.system.core import BEFORE, Move
from cyclone_py.terms.term import FALSE, TRUE, Term, postorder

# Says when one of the user's lines is in force. A line that is not allows more runs, never fewer.
InForce: TypeAlias = Callable[[Check], Term]

# "Some pick passes" is spelt out up to these sizes, and is a quantifier beyond them.
_MOST_PICKS_EXPANDED = 512
_MOST_TERMS_EXPANDED = 30_000
ELSE_RULE = "it is the else branch, and a guard holds"


def always(_check: Check) -> Term:
    return TRUE


class Moves:
    def __init__(self, model: Model, in_force: InForce = always) -> None:
        self.model, self.terms, self.in_force = model, model.terms, in_force
        self.setup = self.relaxed(model.setup)
        self.bodies = [self.relaxed(node.body) for node in model.nodes]
        # For each loop's head, when its exits are on offer.
        self.exits_open: dict[int, Term] = {}
        self._some_pick: dict[int, Term] = {}
        self._effects: dict[tuple[int, int, Term | None], Action] = {}
        self._gates: dict[tuple[object, ...], Action] = {}
        leaving: list[list[tuple[int, Link]]] = [[] for _ in model.nodes]
        for key, link in enumerate(model.links):
            leaving[link.source].append((key, link))
        self.by_source = [self._from_node(source, links) for source, links in enumerate(leaving)]

    def relaxed(self, action: Action) -> Action:
        if self.in_force is always or not action.checks:
            return action
        return Action(action.choices, [self.relaxed_check(check) for check in action.checks], action.writes)

    def relaxed_check(self, check: Check) -> Check:
        if check.kind is CheckKind.RULE or check.holds is TRUE:
            return check
        return check._replace(holds=self.terms.implies(self.in_force(check), check.holds))

    def start(self, effect: Action) -> Move:
        assert self.model.start is not None
        return Move(len(self.model.links), BEFORE, self.model.start, None, NOTHING, effect)

    def _from_node(self, source: int, links: Sequence[tuple[int, Link]]) -> list[Move]:
        edges, terms = self.model.edges, self.terms
        numbers = list(
            dict.fromkeys([link.edge for _, link in links if edges[link.edge].guard or edges[link.edge].loop])
        )
        looping = next((number for number in numbers if edges[number].loop), None)
        loop = edges[looping].loop if looping is not None else None
        otherwise = TRUE
        if loop and looping is not None:
            stays = terms.and_(self.below(loop, loop.most), self._blocks(looping))
            self.exits_open[source] = terms.and_(terms.not_(self.below(loop, loop.least)), terms.not_(stays))
        if numbers and any(not edges[link.edge].guard and link.edge != looping for _, link in links):
            otherwise = terms.not_(terms.or_(*[self._blocks(number) for number in numbers if number != looping]))
        return [
            Move(key, source, link.target, link, self._gate(link, loop, otherwise), self._effect(link, loop))
            for key, link in links
        ]

    def below(self, loop: Loop, count: int | None) -> Term:
        return TRUE if count is None else self.terms.less(loop.counter, self.terms.const(count), or_equal=False)

    def _loop_rule(self, loop: Loop, holds: Term, failure: str) -> Check:
        return self.relaxed_check(Check(CheckKind.LOOP, holds, loop.counter.value.span, f"the loop {failure}"))

    def _gate(self, link: Link, loop: Loop | None, otherwise: Term) -> Action:
        source, _, number = link
        edge, terms = self.model.edges[number], self.terms
        if otherwise is TRUE and not (edge.guard or edge.picks or loop):
            return NOTHING
        guard = self.relaxed_check(edge.guard) if edge.guard else None
        if edge.loop:
            rules = [self._loop_rule(edge.loop, self.below(edge.loop, edge.loop.most), "has run its most times")]
            guard = guard and guard._replace(holds=terms.or_(self.below(edge.loop, edge.loop.least), guard.holds))
        else:
            rules = [self._loop_rule(loop, self.exits_open[source], "must run again")] if loop else []
            rules += [] if guard else [Check(CheckKind.RULE, otherwise, subject=ELSE_RULE)]
        key = (number, *rules)
        if key not in self._gates:
            checks = [*rules, *map(self.relaxed_check, _ranges(edge)), *([guard] if guard else [])]
            self._gates[key] = Action(edge.picks, checks) or NOTHING
        return self._gates[key]

    def _blocks(self, number: int) -> Term:
        """Whether the edge has a guard that holds for some pick."""
        edge = self.model.edges[number]
        if edge.guard is None:
            return FALSE
        if number not in self._some_pick:
            passes = self.terms.and_(*[check.holds for check in (*_ranges(edge), edge.guard)])
            self._some_pick[number] = self.terms.and_(self.in_force(edge.guard), self._for_some(edge.picks, passes))
        return self._some_pick[number]

    def _for_some(self, picks: tuple[Term, ...], body: Term) -> Term:
        if not picks:
            return body
        count = prod(min(pick.bounds[1] - pick.bounds[0], _MOST_PICKS_EXPANDED) + 1 for pick in picks)
        if count > _MOST_PICKS_EXPANDED or count * len(postorder([body])) > _MOST_TERMS_EXPANDED:
            return self.terms.exists(picks, body)
        domains = [
            [self.terms.const(value, pick.sort) for value in range(pick.bounds[0], pick.bounds[1] + 1)]
            for pick in picks
        ]
        return self.terms.or_(
            *[self.terms.substitute([body], dict(zip(picks, values)))[0] for values in product(*domains)]
        )

    def _effect(self, link: Link, loop: Loop | None) -> Action:
        edge, terms, body = self.model.edges[link.edge], self.terms, self.bodies[link.target]
        if edge.update is NOTHING and not loop and not edge.breaks:
            return body
        key = (link.edge, link.target, loop and loop.counter)
        if key not in self._effects:
            counts = {}
            if loop:
                following = terms.add(loop.counter, terms.const(1))
                top = loop.least if loop.most is None else loop.most
                counts[loop.counter] = (
                    terms.ite(self.below(loop, top), following, loop.counter) if edge.loop else terms.const(0)
                )
            counts.update(dict.fromkeys(edge.breaks, terms.const(0)))
            update = self.relaxed(edge.update)
            self._effects[key] = Action(update.choices, update.checks, update.writes | counts).then(terms, body)
        return self._effects[key]


def _ranges(edge: Edge) -> list[Check]:
    return [check for check in edge.offer if not check.is_fault]
