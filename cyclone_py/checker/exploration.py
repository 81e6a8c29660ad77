"""`explore`: the size of a model's state space."""

from collections.abc import Iterator
from dataclasses import replace

from cyclone_py.budget import Undecided
from cyclone_py.checker.findings import Answered, Finding, Stopped, Tested
from cyclone_py.checker.hazards import stop_at_fault
from cyclone_py.checker.job import Job
from cyclone_py.checker.outcome import Request
from cyclone_py.engines.protocol import EngineName, Unknown
from cyclone_py.model.core import Role
from cyclone_py.results import Result


def explore(job: Job) -> Result:
    """For a job on a model without claims, whose engine is the sweep."""
    return job.result(_findings(job), Request("explore", wants_path=False))


def _findings(job: Job) -> Iterator[Finding]:
    # The copies that `initial` and `old` keep are part of a state only if a step reads them.
    counted = [each for each in job.model.variables if each.role not in (Role.FIXED, Role.HISTORY)]
    job.runs = replace(job.runs, observed=[cell for each in counted for cell in each.cells], is_symmetric=False)
    if stop := stop_at_fault(job, None):
        yield from stop
        return
    job.budget.stage = "exploring"
    try:
        exploration = job.portfolio.explore(job.runs)
    except Undecided as cause:
        yield Stopped(Unknown(cause, job.portfolio.progress))
        return
    yield from (exploration, Answered(0, EngineName.SWEEP), Tested())
