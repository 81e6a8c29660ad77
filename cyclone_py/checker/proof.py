"""`prove`: the invariants, and freedom from faults, for runs of every length."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cyclone_py.budget import Undecided
from cyclone_py.checker.advice import Advice
from cyclone_py.checker.faults import fault_result
from cyclone_py.checker.job import Job
from cyclone_py.checker.witness import Witnesses
from cyclone_py.diagnostics import Code, SpecError
from cyclone_py.engines.choice import Exhausted
from cyclone_py.results import Doubt, DoubtKind, Proof, Result
from cyclone_py.system.core import Run, System
from cyclone_py.system.faults import ENDINGS, fault_sites, fault_system
from cyclone_py.system.questions import any_run, runs_of
from cyclone_py.terms.notation import written
from cyclone_py.terms.term import FALSE, Term, conjuncts


def prove(job: Job) -> Result:
    model, engines = job.model, job.engines
    sites = [site for site in fault_sites(model) if site != ENDINGS]
    if not model.invariants and not sites:
        raise SpecError(
            job.diagnostic(Code.REQUEST, model.syntax.name, "there is nothing to prove: the spec has no invariant")
        )
    system = job.system(any_run(model)._replace(invariants=model.invariants))
    answer = doubt = None
    if sites:
        job.budget.stage = "proving that nothing faults"
        faults = fault_system(job.moves, sites)
        try:
            with job.budget.share(0.5 if model.invariants else 1):
                answer = engines.prove(faults)
        except Undecided as stop:
            doubt = Undecided(f"freedom from faults is not settled: {stop}")
        if isinstance(answer, Run):
            return fault_result(job, faults, answer)
    if model.invariants:
        job.budget.stage = "proving the invariants"
        answer = engines.prove(system)
    if isinstance(answer, Run):
        witnesses = Witnesses(model, system)
        path = witnesses.path(answer)
        diagnostics = [*model.warnings, *witnesses.warnings]
        return replace(
            job.so_far,
            verdict="found",
            outcome="fail",
            engine=engines.latest,
            count=1,
            paths=[path],
            diagnostics=diagnostics,
        )
    if doubt:
        raise doubt
    job.so_far = replace(job.so_far, verdict="none", engine=engines.latest, proof=_proof(job, system, answer))
    if not job.has_run(job.system(runs_of(model, any_run(model))), [0]):
        reason = "no run meets the goal's preconditions, so nothing was tested"
        return replace(job.so_far, reason=reason, doubts=[Doubt(DoubtKind.NO_RUN, reason)])
    if idle := [node.name for node in model.nodes if node.holds_idle_code]:
        reason = f"the code in '{idle[0]}' never ran, because the node has no modifier"
        return replace(job.so_far, reason=reason, doubts=[Doubt(DoubtKind.IDLE_CODE, reason)])
    job.so_far = replace(job.so_far, outcome="pass")
    Advice(job, None).add_warnings(is_thorough=True)
    return job.so_far


def _proof(job: Job, system: System, answer: Any) -> Proof:
    if isinstance(answer, Exhausted):
        return Proof("exhaustive search", f"all {answer.states:,} distinct states")
    strengthening = _declarations(job, system, answer.strengthening) if job.model.invariants else []
    if answer.depth is None:
        return Proof("Spacer", "an inductive invariant, checked again by a separate query", strengthening)
    return Proof("k-induction", f"k = {answer.depth}", strengthening)


def _declarations(job: Job, system: System, by_node: Sequence[Term]) -> list[str]:
    """One invariant for each set of nodes that share some facts."""
    terms, nodes = job.model.terms, job.model.nodes
    holders: dict[Term, list[str]] = {}
    for node, term in zip(nodes, terms.substitute(by_node, dict.fromkeys(system.monitors, FALSE))):
        for fact in conjuncts([term]):
            holders.setdefault(fact, []).append(node.name)
    groups: dict[tuple[str, ...], list[Term]] = {}
    for fact, names in holders.items():
        groups.setdefault(tuple(names), []).append(fact)
    return [
        f"invariant lemma{number} {{ {written(terms.and_(*facts))}; }}"
        + (f" in ({', '.join(names)})" if len(names) < len(nodes) else "")
        for number, (names, facts) in enumerate(groups.items(), 1)
    ]
