"""Finds a shortest run into a range or index fault, and says what the fault is."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cyclone_py.checker.job import Job
from cyclone_py.checker.witness import Witnesses, named
from cyclone_py.diagnostics import InternalError
from cyclone_py.evaluate.machine import State
from cyclone_py.model.core import NOTHING, Check, CheckKind
from cyclone_py.results import Fault, Result
from cyclone_py.system.core import Run, System
from cyclone_py.system.faults import ENDINGS, GUARDS, STEPS, claims_read_at, fault_sites, fault_system, final_asserts
from cyclone_py.terms.term import Term, variables_in


def find_fault(job: Job, lengths: Sequence[int]) -> Result | None:
    sites = fault_sites(job.model)
    if not sites:
        return None
    job.budget.stage = "looking for faults"
    every_length = range(lengths[-1] + 1)
    # One search rules out all sites. Only a hit needs them apart, since each counts its length differently.
    if len(sites) > 1 and job.engines.first(fault_system(job.moves, sites), every_length) is None:
        return None
    found = []
    for site in sites:
        system = fault_system(job.moves, [site])
        if run := job.engines.first(system, lengths if site == ENDINGS else every_length):
            found.append((run.length - (site == GUARDS), site != STEPS, system, run))
    return fault_result(job, *min(found, key=lambda each: each[:2])[2:]) if found else None


def fault_result(job: Job, system: System, run: Run) -> Result:
    model, witnesses = job.model, Witnesses(job.model, system)
    trace = witnesses.confirm(run)
    move, inputs, state = trace.moves[-1], trace.inputs[-1], trace.states[-1]
    claims = [] if move.suspect else [*claims_read_at(model, move.target), *final_asserts(model)]
    suspects = [move.suspect.checks] if move.suspect else [claim.reading.checks for claim in claims]
    failures = (witnesses.replayer.first_failure(checks, state, inputs) for checks in suspects)
    check = next((each for each in failures if each and each.is_fault), None)
    if check is None:
        raise InternalError("a run into a fault shows none in its replay")
    is_in_guard = move.suspect is not None and move.effect is NOTHING
    if is_in_guard:
        trace = trace._replace(moves=trace.moves[:-1], inputs=trace.inputs[:-1], states=trace.states[:-1])
    path = witnesses.describe(trace)
    if move.suspect and not move.link:
        path = path._replace(values=[path.initial or {}])
    fault = describe_fault(witnesses, check, state, inputs, path.length)
    read = variables_in([check.holds]) if is_in_guard else ()
    return replace(
        job.so_far,
        verdict="fault",
        outcome="fail",
        reason=None,
        engine=job.engines.latest,
        count=1,
        paths=[path],
        fault=fault._replace(picks=named([pick for pick in move.gate.choices if pick in read], inputs)),
        diagnostics=[*model.warnings, *witnesses.warnings],
    )


def describe_fault(witnesses: Witnesses, check: Check, state: State, inputs: Mapping[Term, Any], step: int) -> Fault:
    value = witnesses.replayer.value(check.value, state, inputs)
    return Fault(
        "index" if check.kind is CheckKind.INDEX else "range",
        check.subject,
        value,
        check.limits,
        step,
        witnesses.model.source.excerpt(check.span),
        {},
    )
