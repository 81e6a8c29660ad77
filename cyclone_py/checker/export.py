"""`export`: the goal's query as SMT-LIB 2."""

from collections.abc import Sequence

from cyclone_py.checker.job import Job
from cyclone_py.diagnostics import Code, SpecError
from cyclone_py.smt.printer import Printer
from cyclone_py.smt.unroll import export_script
from cyclone_py.system.faults import ENDINGS, fault_sites, fault_system
from cyclone_py.system.questions import goal_question

_MOST_CHARACTERS = 500_000_000


def export(job: Job, *, faults: bool = False) -> str:
    """The script is satisfiable exactly when the goal has an answer or, with `faults`, when a run faults."""
    model, name = job.model, job.model.syntax.name
    if model.goal is None:
        raise SpecError(job.diagnostic(Code.REQUEST, name, "the spec has no goal to export"))
    if faults:
        system = fault_system(job.moves, [site for site in fault_sites(model) if site != ENDINGS])
        lengths: Sequence[int] = range(model.goal.lengths[-1] + 1)
        meaning = "a run has a range or index fault"
    else:
        system, lengths = job.system(goal_question(model)), model.goal.lengths
        meaning = "the goal has a " + ("counterexample" if model.invariants else "path")
    script = export_script(system, Printer(), lengths, _MOST_CHARACTERS)
    if script is None:
        raise SpecError(
            job.diagnostic(
                Code.LIMIT, model.goal.span, f"the formula is longer than the limit of {_MOST_CHARACTERS:,} characters"
            )
        )
    return (
        f"; {name.text}: sat means that {meaning}.\n; |x@3| is x at step 3, "
        f"and |at A@3| says that step 3 is at node A.\n{script}"
    )
