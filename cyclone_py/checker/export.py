"""`export`: the goal's query as SMT-LIB 2."""

from collections.abc import Sequence

from cyclone_py.checker.hazards import HazardSearch
from cyclone_py.checker.job import Job
from cyclone_py.diagnostics import Code, SpecError
from cyclone_py.smt.export import NotStandard, TooLong, export_script
from cyclone_py.smt.printer import CONSTANT_BASE_EXPONENTS, VARIABLE_BASE_EXPONENTS
from cyclone_py.system import hazards
from cyclone_py.system.core import Query
from cyclone_py.system.hazards import Site, is_fault
from cyclone_py.system.questions import goal_question, satisfiability

_MOST_CHARACTERS = 500_000_000


def export(job: Job, *, faults: bool = False) -> str:
    """The script is satisfiable exactly when the goal has an answer or, with `faults`, when a run faults."""
    model, name = job.model, job.model.syntax.name
    if model.goal is None:
        raise SpecError(job.diagnostic(Code.REQUEST, name, "the spec has no goal to export"))
    if faults:
        queries, meaning = _fault_queries(job, model.goal.lengths[-1]), "a run has a range or index fault"
    else:
        queries = _goal_queries(job, model.goal.lengths)
        meaning = "the goal has a " + ("counterexample" if model.invariants or model.properties else "path")
    nodes = list(map(model.node_name, model.nodes))
    try:
        script = export_script(queries, nodes, _MOST_CHARACTERS)
    except TooLong:
        message = f"the formula is longer than the limit of {_MOST_CHARACTERS:,} characters"
        raise SpecError(job.diagnostic(Code.LIMIT, model.goal.span, message)) from None
    except NotStandard:
        message = (
            "standard SMT-LIB has no power, so an exponent must be an int whose type keeps it within "
            f"{_as_type(VARIABLE_BASE_EXPONENTS)}, or {_as_type(CONSTANT_BASE_EXPONENTS)} if the base is a constant"
        )
        raise SpecError(job.diagnostic(Code.REQUEST, name, message)) from None
    return (
        f"; {name.text}: sat means that {meaning}.\n; |x@3| is x at step 3, "
        f"and |at A@3| says that step 3 is at node A.\n{script}"
    )


def _as_type(values: range) -> str:
    return f"int[{values[0]},{values[-1]}]"


def _goal_queries(job: Job, lengths: Sequence[int]) -> list[tuple[Query, Sequence[int]]]:
    model, queries = job.model, list[tuple[Query, Sequence[int]]]()
    if model.invariants or not model.properties:
        queries.append((job.query(goal_question(model)), lengths))
    if model.properties:
        from cyclone_py.checker.properties import counterexample_query

        queries.append((counterexample_query(job, model.properties), range(lengths[-1] + 1)))
    return queries


def _fault_queries(job: Job, bound: int) -> list[tuple[Query, Sequence[int]]]:
    """A fault in a step or a guard is one step beyond the state that it is found from."""
    terms, search = job.model.terms, HazardSearch(job, is_fault, None)
    in_steps = [each for each in search.suspects if each.site is not Site.CLAIM]
    in_claims = [each for each in search.suspects if each.site is Site.CLAIM]
    return [
        (Query(job.runs, hazards.endings(terms, in_steps, is_fault)), range(bound)),
        (Query(job.runs, hazards.endings(terms, in_claims, is_fault)), range(bound + 1)),
        (satisfiability(job.model, hazards.failing(terms, search.opening, is_fault)), [0]),
    ]
