"""`explain`: which of the user's lines leave the goal without a run."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from cyclone_py import limits
from cyclone_py.budget import Undecided
from cyclone_py.checker.faults import find_fault
from cyclone_py.checker.job import Job
from cyclone_py.checker.witness import Witnesses
from cyclone_py.engines.cores import shrinking_cores
from cyclone_py.model.core import Check, CheckKind, Goal
from cyclone_py.results import Culprit, Explanation, Path, Result
from cyclone_py.source import Span
from cyclone_py.system.core import System
from cyclone_py.system.moves import Moves
from cyclone_py.system.questions import Question, build_system, goal_question, runs_of
from cyclone_py.system.shape import Shape
from cyclone_py.terms.term import FALSE, TRUE, Term, variable
from cyclone_py.terms.types import BOOL_TYPE

# Lines are dropped in this order, so that an explanation leans on the goal's own lines where it can.
_KINDS = (CheckKind.GUARD, CheckKind.WHERE, CheckKind.CONSTRAINT, CheckKind.ASSERT, CheckKind.CONDITION)
# These are blamed only if no run is left even without all of the above.
_STRUCTURAL_KINDS = (CheckKind.SELECT, CheckKind.LOOP)
_EFFORT_FOR_NEAREST = 5_000_000


def explain(job: Job) -> Result:
    model, goal = job.model, job.model.goal
    if goal is None:
        return replace(job.so_far, verdict=None, reason="the spec has no goal, so there is nothing to explain")
    if fault := find_fault(job, goal.lengths):
        return fault
    job.budget.stage = "looking for a run"
    question = runs_of(model, goal_question(model))
    system = job.system(question)
    if run := job.engines.first(system, goal.lengths):
        path = Witnesses(model, system).path(run)
        return replace(
            job.so_far,
            verdict="found",
            outcome="pass",
            engine=job.engines.latest,
            count=1,
            paths=[path],
            bound=goal.lengths[-1],
        )
    job.so_far = replace(job.so_far, verdict="none", outcome="fail", engine=job.engines.latest, bound=goal.lengths[-1])
    job.budget.stage = "looking for the nearest length"
    nearest, searched = _nearest(job, system, goal.lengths)

    def report(lines: Sequence[Culprit], reason: str | None, *, is_minimal: bool) -> Result:
        job.so_far = replace(job.so_far, explanation=Explanation(lines, reason, is_minimal, nearest, searched))
        return job.so_far

    if reason := _graph_reason(job, system, goal):
        return report([], reason, is_minimal=True)
    report([], "the search for the lines to blame did not finish", is_minimal=False)
    job.budget.stage = "narrowing down the lines"
    lines: Sequence[Culprit] = ()
    for kinds, dropped in ((_KINDS, ()), (_STRUCTURAL_KINDS, _KINDS)):
        for lines in _shrinking_blame(job, question, kinds, dropped):
            if lines:
                report(lines, None, is_minimal=False)
        if lines:
            return report(lines, None, is_minimal=True)
    return report([], "on every walk, a fraction would be stored in an int", is_minimal=True)


def _shrinking_blame(
    job: Job, question: Question, kinds: Sequence[CheckKind], dropped: Sequence[CheckKind]
) -> Iterator[list[Culprit]]:
    """Ever fewer lines of these kinds that leave no run, with all lines of the dropped kinds left out."""
    assert job.model.goal
    source, switches = job.model.source, dict[tuple[CheckKind, Span], Term]()

    def in_force(check: Check) -> Term:
        kind = CheckKind.WHERE if check.kind is CheckKind.DOMAIN else check.kind
        if kind not in kinds:
            # No run faults, and a guard that prevents a fault should get the blame in its place.
            return FALSE if kind in dropped or check.is_fault else TRUE
        return switches.setdefault((kind, check.span), variable("line", BOOL_TYPE, check.span))

    system = build_system(Moves(job.model, in_force), question)
    keys = sorted(switches, key=lambda key: (kinds.index(key[0]), key[1]))
    system = system._replace(switches=[switches[key] for key in keys])
    for core in shrinking_cores(job.engines, system, job.model.goal.lengths):
        blamed = sorted((span, kind) for kind, span in keys if switches[kind, span] in core)
        yield [Culprit(kind.value, source.quote(span), source.excerpt(span)) for span, kind in blamed]


def _graph_reason(job: Job, system: System, goal: Goal) -> str | None:
    shape, names = Shape(system), system.names
    if any(map(shape.has_walk, goal.lengths)):
        return None
    start = names[job.model.start or 0]
    listed = ", ".join(names[node] for node in goal.targets[:6]) + (", ..." if goal.targets[6:] else "")
    distance = min(shape.steps_from_start[node] for node in goal.targets)
    if distance > len(names):
        return f"no edges lead from {start} to a target ({listed})"
    if distance > goal.lengths[-1]:
        return f"the nearest target ({listed}) is {distance} steps from {start}"
    if not shape.from_start[goal.lengths[0]]:
        longest = next(length for length in range(goal.lengths[0] + 1) if not shape.from_start[length]) - 1
        return f"every walk from {start} meets a dead end within {longest} step(s)"
    return f"no walk of that length from {start} ends at a target ({listed})"


def _nearest(job: Job, system: System, asked: Sequence[int]) -> tuple[Path | None, int | None]:
    """The path whose length is closest to an asked one, or else the greatest length that was tried."""
    engines, longest = job.engines, min(2 * asked[-1] + len(system.names) + 10, limits.LENGTH)
    best, searched, allowed = None, None, engines.spent + _EFFORT_FOR_NEAREST
    with suppress(Undecided), job.budget.share(0.5):
        best = (
            engines.first(system, range(asked[-1] + 1, longest + 1), _EFFORT_FOR_NEAREST)
            if longest > asked[-1]
            else None
        )
        searched = longest
    with suppress(Undecided), job.budget.share(0.5):
        distance = (
            {length: min(abs(length - each) for each in asked) for length in range(1, asked[-1])}
            if not isinstance(asked, range)
            else {}
        )
        for length in sorted(distance, key=distance.__getitem__):
            if best and distance[length] > best.length - asked[-1]:
                break
            if distance[length] and (
                run := engines.first(system, [length], allowed + _EFFORT_FOR_NEAREST - engines.spent)
            ):
                best = run
                break
    return (Witnesses(job.model, system).path(best), None) if best else (None, searched)
