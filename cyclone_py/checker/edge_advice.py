"""Says why the edges that no run takes are not taken, where that looks like a slip."""

from collections.abc import Collection, Iterator
from math import inf
from typing import NamedTuple

from cyclone_py.checker.job import Job
from cyclone_py.diagnostics import Code, Diagnostic
from cyclone_py.engines.protocol import Found, Unknown
from cyclone_py.model.core import Action, CheckKind, Edge, Link
from cyclone_py.system.core import Query, Transition
from cyclone_py.system.questions import satisfiability
from cyclone_py.system.ranges import is_plainly_impossible
from cyclone_py.system.shape import Shape
from cyclone_py.terms.term import variables_in

_EFFORT_PER_GUARD = 100_000


class _Use(NamedTuple):
    """A link, and a transition that takes it."""

    link: Link
    transition: Transition


class EdgeAdvice:
    """The instances of a machine share their text, so a line gets a warning only if it is of use to none of them."""

    def __init__(self, job: Job, bound: int | None, forbidden: Collection[int], effort: float) -> None:
        self.job, self.model, self.forbidden = job, job.model, forbidden
        self.bound, self.within = bound or inf, f" within {bound} steps" if bound else ""
        self._most_effort = job.portfolio.spent + 2 * effort
        shapes = Shape(Query(job.runs, ())).machines
        self.distances = [distance for shape in shapes for distance in shape.steps_from_start]
        uses = [_Use(self.model.links[move.link], each) for each in job.runs.transitions for move in each.moves]
        self.uses = [use for use in uses if use.link.target not in forbidden]
        self.keys = {use.transition.key for use in self.uses}

    def out_of_reach(self) -> set[int]:
        """By the graphs alone."""
        return {use.transition.key for use in self.uses if self.distances[use.link.source] >= self.bound}

    def warnings(self, untaken: Collection[int]) -> Iterator[Diagnostic]:
        model = self.model
        taken = [use for use in self.uses if use.transition.key not in untaken]
        reached = {*(machine.start for machine in model.machines), *(use.link.target for use in taken)}
        # Interleaving by hand repeats one action from every node; a copy that cannot follow some node is no slip.
        done = {self._action_of(use) for use in taken if use.transition.gate}
        by_text: dict[int, list[_Use]] = {}
        for use in self.uses:
            by_text.setdefault(model.edges[use.link.edge].span.start, []).append(use)
        for uses in by_text.values():
            is_missed = all(use.transition.key in untaken and self._action_of(use) not in done for use in uses)
            is_suspect = is_missed and any(use.link.source in reached for use in uses)
            if warning := self._dead_edge(uses, is_suspect):
                yield warning
            elif is_suspect and any(use.link.target in reached for use in uses):
                edge = model.edges[uses[0].link.edge]
                yield self.job.diagnostic(Code.UNREACHED, edge.span, f"no run{self.within} takes this edge")
        # Nodes that lie behind another unreached node add nothing.
        borders = {use.link.target for use in self.uses if use.link.source in reached}
        useful = {model.nodes[node].span for node in reached if node is not None}
        for number, node in enumerate(model.nodes):
            is_cut_off = number not in self.forbidden and self.distances[number] == inf
            if node.span not in useful and (number in borders or is_cut_off):
                yield self.job.diagnostic(Code.UNREACHED, node.span, f"no run{self.within} reaches '{node.name}'")

    def _action_of(self, use: _Use) -> tuple[object, ...]:
        guard = self.model.edges[use.link.edge].guard
        return use.link.target, guard.holds if guard else use.transition.key, *use.transition.effect.writes.items()

    def _dead_edge(self, uses: list[_Use], is_suspect: bool) -> Diagnostic | None:
        copies = [self.model.edges[number] for number in dict.fromkeys(use.link.edge for use in uses)]
        edge, note = copies[0], self.job.diagnostic
        if edge.guard:
            is_dead = all(self._is_impossible(_guarding(each), is_suspect) for each in copies)
            return note(Code.DEAD_GUARD, edge.guard.span, "this guard can never hold") if is_dead else None
        gates = dict.fromkeys(use.transition.gate for use in uses)
        if not all(any(check.kind is CheckKind.ELSE for check in gate.checks) for gate in gates):
            return None
        hint = "; to offer it as a choice, add 'where true;'"
        if all(self._is_impossible(gate, is_suspect) for gate in gates):
            message = "this else edge can never be taken, because a guard of its node always holds"
            return note(Code.DEAD_ELSE, edge.span, message + hint)
        if is_suspect and any(self.distances[use.link.source] < self.bound for use in uses):
            message = f"no run{self.within} takes this else edge, which is on only when no guard of its node holds"
            return note(Code.DEAD_ELSE, edge.span, message + hint)
        return None

    def _is_impossible(self, action: Action, may_search: bool) -> bool:
        """In every state that the variables' types and wheres allow."""
        if is_plainly_impossible(action):
            return True
        if not may_search or self.job.portfolio.spent > self._most_effort:
            return False
        read = set(variables_in(action.conditions))
        wheres = [each.where for each in self.model.variables if each.where and each.cells[0] in read]
        whole = Action((), [check for check in (*wheres, *action.checks) if not check.is_fault])
        answer = self.job.portfolio.first(satisfiability(self.model, whole), [0], _EFFORT_PER_GUARD)
        return not isinstance(answer, Found | Unknown)


def _guarding(edge: Edge) -> Action:
    return Action((), [*edge.offer, *([edge.guard] if edge.guard else [])])
