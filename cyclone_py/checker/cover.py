"""`cover`: a few runs that together take every edge that any run within the bound takes."""

from collections import Counter
from dataclasses import replace

from cyclone_py.budget import Undecided
from cyclone_py.checker.faults import find_fault
from cyclone_py.checker.job import Job
from cyclone_py.checker.witness import Witnesses, edge_taken
from cyclone_py.diagnostics import Code, SpecError
from cyclone_py.results import Coverage, Result, Uncovered
from cyclone_py.system.core import Run


def cover(job: Job, bound: int | None) -> Result:
    model = job.model
    if bound is None and model.goal is None:
        raise SpecError(
            job.diagnostic(Code.REQUEST, model.syntax.name, "the spec has no goal to take a bound from; give --bound")
        )
    bound = bound or (model.goal.lengths[-1] if model.goal else 0)
    if fault := find_fault(job, range(1, bound + 1)):
        return fault
    job.budget.stage = "covering the edges"
    missing, runs, reason = set(range(len(model.links))), list[Run](), None
    try:
        with job.budget.share(0.9):
            for run in job.engines.cover(job.runs, bound, lambda move: move.key in missing):
                missing.difference_update(run.keys)
                # A run that goes on from the one before takes its place.
                runs[-1:] = [run] if not runs or run.keys[: len(runs[-1].keys)] == runs[-1].keys else [runs[-1], run]
    except Undecided as stop:
        reason = str(stop)
    witnesses = Witnesses(model, job.runs)
    paths = [witnesses.path(run) for run in _without_redundant(runs)]
    names = [node.name for node in model.nodes]
    left = [
        Uncovered(names[a], names[b], edge_taken(model, model.edges[edge]))
        for a, b, edge in map(model.links.__getitem__, sorted(missing))
    ]
    return replace(
        job.so_far,
        verdict="unknown" if reason else "found" if paths else "none",
        outcome="inconclusive" if reason else "pass" if paths else "fail",
        reason=reason,
        engine=job.engines.latest,
        count=len(paths),
        paths=paths,
        bound=bound,
        coverage=Coverage(len(model.links), [] if reason else left, left if reason else []),
        diagnostics=[*model.warnings, *witnesses.warnings],
    )


def _without_redundant(runs: list[Run]) -> list[Run]:
    takers = Counter(key for run in runs for key in set(run.keys))
    needed = set(range(len(runs)))
    for number in sorted(needed, key=lambda each: len(set(runs[each].keys))):
        if all(takers[key] > 1 for key in runs[number].keys):
            takers.subtract(set(runs[number].keys))
            needed.remove(number)
    return [runs[number] for number in sorted(needed)]
