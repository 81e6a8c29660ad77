"""`explain`: which of the user's lines leave the goal without a run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import assert_never

from cyclone_py import limits
from cyclone_py.checker.findings import Answered, Finding, NoGoal, Stopped, Tested
from cyclone_py.checker.hazards import stop_at_fault
from cyclone_py.checker.job import Job
from cyclone_py.checker.outcome import Request
from cyclone_py.checker.witness import Witnesses
from cyclone_py.engines.protocol import Found, Unknown
from cyclone_py.model.core import Action, Check, CheckKind, Goal, Model, Role
from cyclone_py.results import Culprit, Explanation, Path, Result
from cyclone_py.source import Span
from cyclone_py.system.core import Query
from cyclone_py.system.questions import Question, build_query, goal_question, runs_of
from cyclone_py.system.shape import Shape
from cyclone_py.system.transitions import Transitions
from cyclone_py.terms.term import FALSE, TRUE, Term, variable
from cyclone_py.terms.types import BOOL_TYPE, INT_TYPE, Kind

# Lines are dropped in this order, so that an explanation leans on the goal's own lines where it can.
_KINDS = (CheckKind.GUARD, CheckKind.WHERE, CheckKind.CONSTRAINT, CheckKind.ASSERT, CheckKind.CONDITION)
# These are blamed only if no run is left even without all of the above.
_STRUCTURAL_KINDS = (CheckKind.SELECT, CheckKind.LOOP)
_EFFORT_FOR_NEAREST = 5_000_000


def explain(job: Job) -> Result:
    goal = job.model.goal
    if goal is None:
        no_goal = NoGoal("the spec has no goal, so there is nothing to explain")
        return job.result(iter([no_goal]), Request("explain", True))
    return job.result(_findings(job, goal), Request("explain", True, goal.lengths[-1]))


def _findings(job: Job, goal: Goal) -> Iterator[Finding]:
    model = job.model
    if stop := stop_at_fault(job, goal.lengths):
        yield from stop
        return
    job.budget.stage = "looking for a run"
    question = runs_of(model, goal_question(model))
    query = job.query(question)
    answer = job.portfolio.first(query, goal.lengths)
    if isinstance(answer, Unknown):
        yield Stopped(answer)
    elif isinstance(answer, Found):
        yield from (Witnesses(model, query).path(answer.run), Answered(1, job.portfolio.latest), Tested())
    else:
        yield Answered(0, job.portfolio.latest)
        yield from _explanations(job, goal, question, query)


def _explanations(job: Job, goal: Goal, question: Question, query: Query) -> Iterator[Explanation]:
    """Ever better ones."""
    job.budget.stage = "looking for the nearest length"
    nearest, searched = _nearest(job, query, goal.lengths)
    if reason := _graph_reason(job.model, query, goal):
        yield Explanation([], reason, True, nearest, searched)
        return
    yield Explanation([], "the search for the lines to blame did not finish", False, nearest, searched)
    job.budget.stage = "narrowing down the lines"
    lines: Sequence[Culprit] = ()
    for kinds, dropped in ((_KINDS, ()), (_STRUCTURAL_KINDS, _KINDS)):
        for lines in _shrinking_blame(job, goal, question, kinds, dropped):
            if lines:
                yield Explanation(lines, None, False, nearest, searched)
        if lines:
            yield Explanation(lines, None, True, nearest, searched)
            return
    reason = "on every walk, a fraction would be stored in an int"
    if job.model.has_machines:
        reason = "even without any guard, the channels and committed nodes allow no such run"
    yield Explanation([], reason, True, nearest, searched)


def _shrinking_blame(
    job: Job, goal: Goal, question: Question, kinds: Sequence[CheckKind], dropped: Sequence[CheckKind]
) -> Iterator[list[Culprit]]:
    """Ever fewer lines of these kinds that leave no run, with all lines of the dropped kinds left out."""
    source, switches = job.model.source, dict[tuple[CheckKind, Span], Term]()

    def in_force(check: Check) -> Term:
        kind = _blamed_as(check.kind)
        if kind is None or kind not in kinds:
            # No run faults, and a guard that prevents a fault should get the blame in its place.
            return FALSE if kind in dropped or check.is_fault else TRUE
        return switches.setdefault((kind, check.span), variable("line", BOOL_TYPE, check.span))

    query = _without_ranges(build_query(Transitions(job.model, in_force), question))
    keys = sorted(switches, key=lambda key: (kinds.index(key[0]), key[1]))
    system = replace(query.system, switches=[switches[key] for key in keys], observed=())
    for core in job.portfolio.shrinking_cores(query._replace(system=system), goal.lengths):
        blamed = sorted((span, kind) for kind, span in keys if switches[kind, span] in core)
        yield [Culprit(kind.value, source.quote(span), source.excerpt(span)) for span, kind in blamed]


def _blamed_as(kind: CheckKind) -> CheckKind | None:
    """None for a check that is no line of the user's."""
    match kind:
        case CheckKind.WHERE | CheckKind.DOMAIN:
            return CheckKind.WHERE
        case CheckKind.GUARD | CheckKind.CONSTRAINT | CheckKind.ASSERT | CheckKind.CONDITION:
            return kind
        case CheckKind.SELECT | CheckKind.LOOP:
            return kind
        case CheckKind.ELSE | CheckKind.RULE | CheckKind.RANGE | CheckKind.INDEX | CheckKind.DEFINED:
            return None
        case _:
            assert_never(kind)


def _without_ranges(query: Query) -> Query:
    """With lines switched off a ranged int may leave its range, so no engine may rely on that."""
    system, terms = query.system, query.system.terms
    ranged = [each for each in system.variables if each.role in (Role.VARIABLE, Role.BUFFER, Role.HISTORY)]
    cells = [cell for each in ranged if each.type.kind is Kind.INT and each.type.limits for cell in each.cells]
    wide = {cell: variable(cell.value.name, INT_TYPE, cell.value.span) for cell in cells}

    def widened(action: Action) -> Action:
        action = action.substituted(terms, wide)
        return Action(action.choices, action.checks, {wide.get(cell, cell): new for cell, new in action.writes.items()})

    if not wide:
        return query
    variables = [each._replace(cells=tuple(wide.get(cell, cell) for cell in each.cells)) for each in system.variables]
    system = replace(system, cells=[wide.get(cell, cell) for cell in system.cells], variables=variables)
    endings = [each._replace(test=widened(each.test)) for each in query.endings]
    return query._replace(system=system.with_actions(widened), endings=endings)


def _graph_reason(model: Model, query: Query, goal: Goal) -> str | None:
    whole = Shape(query)
    if any(map(whole.has_walk, goal.lengths)):
        return None
    if model.has_machines:
        return "the machines' edges lead to no target in that many steps"
    shape, names = whole.machines[0], [node.name for node in model.nodes]
    start = names[model.start or 0]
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


def _nearest(job: Job, query: Query, asked: Sequence[int]) -> tuple[Path | None, int | None]:
    """The path whose length is closest to an asked one, or else the greatest length that was tried."""
    portfolio, longest = job.portfolio, min(2 * asked[-1] + len(job.model.nodes) + 10, limits.LENGTH)
    allowed = portfolio.spent + 2 * _EFFORT_FOR_NEAREST
    with job.budget.share(0.5):
        longer = portfolio.first(query, range(asked[-1] + 1, longest + 1), _EFFORT_FOR_NEAREST)
    best = longer.run if isinstance(longer, Found) else None
    shorter = () if isinstance(asked, range) else set(range(1, asked[-1])).difference(asked)
    with job.budget.share(0.5):
        for distance, length in sorted((min(abs(length - each) for each in asked), length) for length in shorter):
            if best and distance > best.length - asked[-1]:
                break
            answer = portfolio.first(query, [length], allowed - portfolio.spent)
            if isinstance(answer, Found | Unknown):
                best = answer.run if isinstance(answer, Found) else best
                break
    if best:
        return Witnesses(job.model, query).path(best), None
    return None, None if isinstance(longer, Unknown) else longest
