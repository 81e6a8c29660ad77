"""Warnings that take a search. Each search has a limit of effort, and says nothing if it reaches it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from math import inf

from cyclone_py import limits
from cyclone_py.budget import Undecided
from cyclone_py.checker.job import Job
from cyclone_py.diagnostics import Code, Diagnostic
from cyclone_py.evaluate.replay import Refused, Replayer
from cyclone_py.model.core import Action, Check, CheckKind, Edge
from cyclone_py.model.lints import equations, mistyped_message
from cyclone_py.system.core import Move, Run
from cyclone_py.system.moves import ELSE_RULE, Moves
from cyclone_py.system.questions import any_run, build_system, goal_question, is_precondition, satisfiability
from cyclone_py.system.ranges import is_plainly_impossible
from cyclone_py.system.shape import Shape
from cyclone_py.terms.term import FALSE, TRUE, variables_in

_MOST_OF_A_KIND = 5
_LEAST_EFFORT, _EFFORT_PER_GUARD = 400_000, 100_000


class Advice:
    def __init__(self, job: Job, bound: int | None, *, expects_no_path: bool = False) -> None:
        """Without a bound, the advice is about runs of every length."""
        self.job, self.model, self.bound = job, job.model, bound or limits.LENGTH
        self.within = f" within {bound} steps" if bound else ""
        # The spec's very claim is that no run gets to these nodes.
        self.forbidden = {node for claim in job.model.invariants if claim.holds is FALSE for node in claim.nodes}
        goal = job.model.goal
        if expects_no_path and goal and not (job.model.invariants or goal.conditions):
            self.forbidden.update(
                goal.targets if all(is_precondition(job.model, each) for each in goal.asserts) else ()
            )
        self.effort = _LEAST_EFFORT + job.engines.spent
        self.choice = "sweep" if job.engines.choice == "sweep" else "auto"
        self.distances = Shape(job.runs).steps_from_start

    def add_warnings(self, *, is_thorough: bool) -> None:
        job = self.job
        with suppress(Undecided):
            found = [*job.so_far.diagnostics, *self._warnings(is_thorough)]
            job.so_far = replace(job.so_far, diagnostics=sorted(found, key=lambda each: (each.line, each.column)))

    def _warnings(self, is_thorough: bool) -> list[Diagnostic]:
        """What the bound leaves out matters only when nothing was found, so only then is that searched for."""
        self.job.budget.stage = "looking for slips"
        moves = [move for move in self.job.runs.all_moves() if move.link and move.target not in self.forbidden]
        untaken = {move.key for move in moves if self.distances[move.source] >= (self.bound if is_thorough else inf)}
        if is_thorough:
            with suppress(Undecided):
                untaken |= self._untaken({move.key for move in moves} - untaken)
        found = [*self._gaps(moves, untaken, is_thorough), *(self._masking() if is_thorough else ())]
        return [
            each
            for code in dict.fromkeys(each.code for each in found)
            for each in _capped([each for each in found if each.code is code])
        ]

    def has_longer_runs(self) -> bool | None:
        with suppress(Undecided):
            return self.job.engines.first(self.job.runs, [self.bound + 1], self.effort, self.choice) is not None
        return None

    def _untaken(self, keys: set[int]) -> set[int]:
        system = self.job.runs
        if not any(action.checks for action in system.actions()):
            return set()
        return self.job.engines.untaken(system, self.bound, keys, self.effort, self.choice)

    def _gaps(self, moves: list[Move], untaken: set[int], is_thorough: bool) -> Iterator[Diagnostic]:
        model, within = self.model, self.within if is_thorough else ""
        taken = [move for move in moves if move.key not in untaken]
        reached = {model.start, *(move.target for move in taken)}
        # Interleaving repeats one action from every node; a copy that cannot follow some node is no slip.
        done = {self._action_of(move) for move in taken if move.gate}
        by_edge: dict[int, list[Move]] = {}
        for move in moves:
            by_edge.setdefault(model.links[move.key].edge, []).append(move)
        explained: set[int] = set()
        for number, copies in by_edge.items():
            is_missed = all(move.key in untaken and self._action_of(move) not in done for move in copies)
            is_suspect = is_missed and any(move.source in reached for move in copies)
            warning = self._dead_edge(model.edges[number], copies, is_suspect, within)
            if warning is None and is_suspect and any(move.target in reached for move in copies):
                warning = self.job.diagnostic(
                    Code.UNREACHED, model.edges[number].span, f"no run{within} takes this edge"
                )
            if warning:
                explained.update(move.target for move in copies)
                yield warning
        # Nodes that lie behind another unreached node add nothing.
        borders = {move.target for move in moves if move.source in reached} - reached
        for number, node in enumerate(model.nodes):
            if number in borders or (number not in self.forbidden and self.distances[number] == inf):
                yield self.job.diagnostic(Code.UNREACHED, node.span, f"no run{within} reaches '{node.name}'")
            if number in borders and number not in explained and self.distances[number] <= self.bound:
                yield from self._blocking_equations(number)

    def _action_of(self, move: Move) -> tuple[object, ...]:
        edge = self.model.edges[self.model.links[move.key].edge]
        return move.target, edge.guard.holds if edge.guard else move.key, *move.effect.writes.items()

    def _dead_edge(self, edge: Edge, copies: list[Move], is_suspect: bool, within: str) -> Diagnostic | None:
        note = self.job.diagnostic
        if edge.guard:
            is_dead = self._is_impossible(Action((), [*edge.offer, edge.guard]), is_suspect)
            return note(Code.DEAD_GUARD, edge.guard.span, "this guard can never hold") if is_dead else None
        if edge.loop or not all(any(check.subject == ELSE_RULE for check in move.gate.checks) for move in copies):
            return None
        hint = "; to offer it as a choice, add 'where true;'"
        if all(self._is_impossible(gate, is_suspect) for gate in dict.fromkeys(move.gate for move in copies)):
            return note(
                Code.DEAD_ELSE,
                edge.span,
                "this else edge can never be taken, because a guard of its node always holds" + hint,
            )
        if is_suspect and any(self.distances[move.source] < self.bound for move in copies):
            return note(
                Code.DEAD_ELSE,
                edge.span,
                f"no run{within} takes this else edge, which is on only when no guard of its node holds" + hint,
            )
        return None

    def _blocking_equations(self, node: int) -> Iterator[Diagnostic]:
        model = self.model
        for equation in equations(model.syntax.nodes[node].body) if not model.nodes[node].is_abstract else ():
            if all(each.at != model.source.excerpt(equation) for each in model.warnings):
                message = mistyped_message(model.source, equation, f"no run gets through '{model.nodes[node].name}'")
                yield self.job.diagnostic(Code.MISTYPED_ASSIGNMENT, equation, message)

    def _is_impossible(self, action: Action, may_search: bool) -> bool:
        """In every state that the variables' types and wheres allow."""
        if is_plainly_impossible(action):
            return True
        if not may_search:
            return False
        read = set(variables_in(action.conditions))
        wheres = [each.where for each in self.model.variables if each.where and each.cells[0] in read]
        whole = Action((), [check for check in (*wheres, *action.checks) if not check.is_fault])
        with suppress(Undecided):
            if self.job.engines.spent < 3 * self.effort:
                return (
                    self.job.engines.first(satisfiability(self.model, whole), [0], _EFFORT_PER_GUARD, self.choice)
                    is None
                )
        return False

    def _masking(self) -> Iterator[Diagnostic]:
        model = self.model
        code = [model.setup, *(node.body for node in model.nodes), *(edge.update for edge in model.edges)]
        if not model.invariants or not any(check.kind is CheckKind.WHERE for action in code for check in action.checks):
            return
        question = goal_question(model) if self.within else any_run(model)
        question = question._replace(targets=range(len(model.nodes)), invariants=model.invariants)
        lenient = build_system(Moves(model, lambda check: FALSE if check.kind is CheckKind.WHERE else TRUE), question)
        with suppress(Undecided):
            run = self.job.engines.first(lenient, range(self.bound + 1), self.effort, self.choice)
            if run and (where := self._first_broken(Replayer(self.job.system(question)), run)):
                nodes = "->".join(
                    lenient.names[model.links[key].target] if step else lenient.names[model.start or 0]
                    for step, key in enumerate(run.keys)
                )
                message = (
                    f"this where on '{where.subject}' removes runs that would break an invariant, "
                    f"such as {nodes[:200]}; "
                    "a run that breaks a where does not exist, so it is no counterexample"
                )
                yield self.job.diagnostic(Code.MASKING_WHERE, where.span, message)

    def _first_broken(self, replayer: Replayer, run: Run) -> Check | None:
        try:
            replayer.replay(run)
        except Refused as refusal:
            return refusal.check if refusal.check and refusal.check.kind is CheckKind.WHERE else None
        return None


def _capped(found: list[Diagnostic]) -> list[Diagnostic]:
    more = len(found) - _MOST_OF_A_KIND
    if more <= 0:
        return found
    last = found[_MOST_OF_A_KIND - 1]
    return [*found[: _MOST_OF_A_KIND - 1], last._replace(message=f"{last.message} (and {more} more like it)")]
