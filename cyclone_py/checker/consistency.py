"""`option-detect`: whether the labelled asserts can hold together, whatever the code does."""

from collections.abc import Sequence
from dataclasses import replace
from time import monotonic

from cyclone_py.budget import OutOfTime, Undecided
from cyclone_py.checker.job import Job
from cyclone_py.engines.protocol import Answer, Found, Unknown
from cyclone_py.model.core import NOTHING, Claim, ClaimMode, Role
from cyclone_py.results import Consistency
from cyclone_py.system.core import Query
from cyclone_py.system.questions import Question, asserts_of, rule, satisfiability
from cyclone_py.terms.term import variable, variables_in


def check_consistency(job: Job) -> Consistency:
    started = monotonic()
    return _consistency(job)._replace(milliseconds=int((monotonic() - started) * 1000))


def _consistency(job: Job) -> Consistency:
    model = job.model
    asserts = [each for each in asserts_of(model) if each.name and each.mode not in (ClaimMode.SOME, ClaimMode.ALWAYS)]
    if not asserts and not model.invariants:
        return Consistency("skipped")
    job.budget.stage = "checking consistency"
    try:
        # An assert at nodes holds on any path that avoids them.
        cause = [] if _can_hold(job, asserts) else [each for each in asserts if not _can_avoid(job, each.nodes)]
        if _can_hold(job, cause):
            return Consistency("consistent", len(asserts) + len(model.invariants))
        for claim in asserts:
            rest = [each for each in cause if each is not claim]
            cause = cause if _can_hold(job, rest) else rest
    except OutOfTime:
        raise
    except Undecided:
        return Consistency("unsure")
    return Consistency("inconsistent", len(asserts), [claim.name or "" for claim in cause])


def _can_hold(job: Job, asserts: Sequence[Claim]) -> bool:
    """Each listed node has values of its own, and so has the last node."""
    terms = job.model.terms
    fixed = {cell for each in job.model.variables if each.role is Role.FIXED for cell in each.cells}
    cells = [cell for cell in variables_in([claim.holds for claim in asserts]) if cell not in fixed]
    nodes = dict.fromkeys(node for claim in asserts for node in claim.nodes)
    copies = {node: {cell: variable(*cell.value) for cell in cells} for node in nodes}
    parts = [
        terms.or_(*[terms.substitute([claim.holds], copies[node])[0] for node in claim.nodes])
        if claim.nodes
        else claim.holds
        for claim in asserts
    ]
    return not asserts or _is_found(job.portfolio.first(satisfiability(job.model, rule(terms.and_(*parts))), [0]))


def _can_avoid(job: Job, nodes: Sequence[int]) -> bool:
    """Whether the graph has a walk that suits the goal and visits none of the nodes."""
    model = job.model
    if not nodes or not model.goal or any(machine.start in nodes for machine in model.machines):
        return False
    query: Query = job.query(Question(conditions=model.goal.conditions, ends_at_target=True))
    bare = [
        each._replace(gate=NOTHING, effect=NOTHING)
        for each in query.system.transitions
        if all(model.links[move.link].target not in nodes for move in each.moves)
    ]
    system = replace(query.system, transitions=bare, observed=())
    return _is_found(job.portfolio.first(query._replace(system=system), model.goal.lengths))


def _is_found(answer: Answer) -> bool:
    if isinstance(answer, Unknown):
        raise answer.cause
    return isinstance(answer, Found)
