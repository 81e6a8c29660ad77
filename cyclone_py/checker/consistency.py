"""`option-detect`: whether the labelled asserts can hold together, whatever the code does."""

from collections.abc import Sequence

from cyclone_py.budget import OutOfTime, Undecided
from cyclone_py.checker.job import Job
from cyclone_py.model.core import Action, Check, CheckKind, Claim, ClaimMode, Role
from cyclone_py.results import Consistency
from cyclone_py.system.questions import satisfiability
from cyclone_py.terms.term import variable, variables_in


def check_consistency(job: Job) -> Consistency:
    model = job.model
    asserts = [
        claim
        for claim in (model.goal.asserts if model.goal else ())
        if claim.name and claim.mode not in (ClaimMode.SOME, ClaimMode.ALWAYS)
    ]
    if not asserts and not model.invariants:
        return Consistency("skipped")
    job.budget.stage = "checking consistency"
    try:
        if _can_hold(job, asserts):
            return Consistency("consistent", len(asserts) + len(model.invariants))
        cause = asserts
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
    changing = {cell for each in job.model.variables if each.role is Role.VARIABLE for cell in each.cells}
    cells = [cell for cell in variables_in([claim.holds for claim in asserts]) if cell in changing]
    nodes = dict.fromkeys(node for claim in asserts for node in claim.nodes)
    copies = {node: {cell: variable(*cell.value) for cell in cells} for node in nodes}
    checks = [
        Check(
            CheckKind.RULE,
            terms.or_(*[terms.substitute([claim.holds], copies[node])[0] for node in claim.nodes])
            if claim.nodes
            else claim.holds,
        )
        for claim in asserts
    ]
    return job.engines.first(satisfiability(job.model, Action((), checks)), [0], choice="auto") is not None
