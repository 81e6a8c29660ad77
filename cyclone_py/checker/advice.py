"""Warnings that take a search. Each search has a limit of effort, and says nothing if it reaches it."""

from collections.abc import Iterator
from contextlib import suppress

from cyclone_py import limits
from cyclone_py.budget import Undecided
from cyclone_py.checker.edge_advice import EdgeAdvice
from cyclone_py.checker.findings import LongerRuns
from cyclone_py.checker.job import Job, up_to
from cyclone_py.checker.selection import is_built_in
from cyclone_py.checker.witness import Witnesses
from cyclone_py.diagnostics import Code, Diagnostic
from cyclone_py.engines.protocol import Found, Unknown
from cyclone_py.model.core import NOTHING, CheckKind
from cyclone_py.system.core import Ending, Query, Transition
from cyclone_py.system.predicates import location_of
from cyclone_py.system.questions import any_run, build_query, goal_question, is_precondition, rule
from cyclone_py.system.ranges import without_impossible_endings
from cyclone_py.system.replay import Refused
from cyclone_py.system.transitions import Transitions
from cyclone_py.terms.term import FALSE, TRUE

_MOST_OF_A_KIND = 5
_LEAST_EFFORT, _SHARE_OF_EFFORT = 400_000, 0.25
_LONGEST_RUN_NAMED = 200


class Advice:
    def __init__(self, job: Job, bound: int | None, *, expects_no_path: bool = False) -> None:
        """Without a bound, the advice is about runs of every length."""
        self.job, self.model, self.bound = job, job.model, bound
        self.effort = _LEAST_EFFORT + job.portfolio.spent * _SHARE_OF_EFFORT
        # The spec's very claim is that no run gets to these nodes.
        self.forbidden = {node for claim in job.model.invariants if claim.holds is FALSE for node in claim.nodes}
        model, goal = job.model, job.model.goal
        is_about_targets = expects_no_path and goal and not (model.invariants or goal.conditions)
        if goal and is_about_targets and all(is_precondition(model, each) for each in goal.asserts):
            self.forbidden.update(goal.targets)

    def warnings(self, *, is_thorough: bool) -> Iterator[Diagnostic]:
        """What the bound leaves out matters only when nothing was found, so only then is that searched for."""
        self.job.budget.stage = "looking for slips"
        edges = EdgeAdvice(self.job, self.bound if is_thorough else None, self.forbidden, self.effort)
        untaken = edges.out_of_reach()
        if is_thorough:
            with suppress(Undecided):
                untaken |= self._untaken(edges.keys - untaken)
        found = list(dict.fromkeys(edges.warnings(untaken)))
        for code in dict.fromkeys(each.code for each in found):
            yield from _capped([each for each in found if each.code is code])
        if is_thorough:
            yield from self._masking()
            yield from self._dead_end()

    def longer_runs(self) -> Iterator[LongerRuns]:
        query = Query(self.job.runs, [Ending(0, (), NOTHING)])
        answer = self.job.portfolio.first(query, [(self.bound or 0) + 1], self.effort)
        if not isinstance(answer, Unknown):
            yield LongerRuns(isinstance(answer, Found))

    def _untaken(self, keys: set[int]) -> set[int]:
        system = self.job.runs
        if not any(action.checks for action in system.actions()) and not self.model.channels:
            return set()
        return self.job.portfolio.untaken(system, self.bound or limits.LENGTH, keys, self.effort)

    def _masking(self) -> Iterator[Diagnostic]:
        model = self.model
        code = [model.setup, *(node.body for node in model.nodes), *(edge.update for edge in model.edges)]
        invariants = [claim for claim in model.invariants if not is_built_in(claim)]
        if not invariants or not any(check.kind is CheckKind.WHERE for action in code for check in action.checks):
            return
        question = goal_question(model) if self.bound else any_run(model)
        question = question._replace(ends_at_target=False, invariants=invariants)
        lenient = build_query(
            Transitions(model, lambda check: FALSE if check.kind is CheckKind.WHERE else TRUE), question
        )
        answer = self.job.portfolio.first(lenient, range((self.bound or limits.LENGTH) + 1), self.effort)
        if not isinstance(answer, Found):
            return
        try:
            Witnesses(model, self.job.query(question)).replayed(answer.run)
        except Refused as refusal:
            if refusal.check and refusal.check.kind is CheckKind.WHERE:
                run = str(Witnesses(model, lenient).path(answer.run))[:_LONGEST_RUN_NAMED]
                message = (
                    f"this where on '{refusal.check.subject}' removes runs that would break an invariant, such as "
                    f"{run}; a run that breaks a where does not exist, so it is no counterexample"
                )
                yield self.job.diagnostic(Code.MASKING_WHERE, refusal.check.span, message)

    def _dead_end(self) -> Iterator[Diagnostic]:
        """In a plain graph, a run that gets stuck at a node that is no target."""
        model, goal = self.model, self.model.goal
        if model.has_machines or model.options.deadlock is not None or not model.invariants:
            return
        targets = set(goal.targets) if goal else {number for number, node in enumerate(model.nodes) if node.is_final}
        leaving: dict[int, list[Transition]] = {node: [] for node in range(len(model.nodes)) if node not in targets}
        for each in self.job.runs.transitions:
            leaving.get(each.moves[0].source, []).append(each)
        endings = [
            Ending(node, (location_of(model, node),), rule(model.terms.not_(self.job.transitions.enabled(edges))))
            for node, edges in leaving.items()
            if targets and node not in self.forbidden and all(each.gate or each.effect.checks for each in edges)
        ]
        query = without_impossible_endings(Query(self.job.runs, endings, is_safety=True))
        answer = self.job.portfolio.first(query, up_to(self.bound or limits.LENGTH), self.effort)
        if isinstance(answer, Found):
            node, run = model.nodes[answer.run.ending or 0], str(Witnesses(model, query).path(answer.run))
            message = (
                f"a run can get stuck at '{node.name}', which is no target: {run[:_LONGEST_RUN_NAMED]}; "
                "'option-deadlock = true;' makes that a counterexample, and 'option-deadlock = false;' allows it"
            )
            yield self.job.diagnostic(Code.DEAD_END, node.span, message)


def _capped(found: list[Diagnostic]) -> list[Diagnostic]:
    more = len(found) - _MOST_OF_A_KIND
    if more <= 0:
        return found
    last = found[_MOST_OF_A_KIND - 1]
    return [*found[: _MOST_OF_A_KIND - 1], last._replace(message=f"{last.message} (and {more} more like it)")]
