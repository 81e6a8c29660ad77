"""From a command's findings to its result. Nothing here searches."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from cyclone_py.checker.findings import Answered, EarlyBreach, Faulted, Finding, LongerRuns, NoGoal, Stopped, Tested
from cyclone_py.checker.selection import is_built_in
from cyclone_py.diagnostics import Diagnostic
from cyclone_py.model.core import Claim, Model, Property
from cyclone_py.results import (
    ClaimResult,
    Command,
    Comparison,
    Consistency,
    Coverage,
    Doubt,
    DoubtKind,
    Explanation,
    Exploration,
    Outcome,
    Path,
    Proof,
    Result,
    Verdict,
)

T = TypeVar("T")

_EARLY = "an invariant breaks on a run that stops short of the goal"


class Request(NamedTuple):
    command: Command
    # Whether a pass is a path, or that there is none.
    wants_path: bool
    bound: int | None = None
    is_strict: bool = False


class Judgement(NamedTuple):
    verdict: Verdict
    outcome: Outcome
    reason: str | None = None
    doubts: Sequence[Doubt] = ()


def judge(findings: Sequence[Finding], request: Request) -> Judgement:
    """The outcome table of docs/command-line.md: the first row that applies stands."""
    answered, stopped = _last(findings, Answered), _last(findings, Stopped)
    if no_goal := _last(findings, NoGoal):
        return Judgement(None, "inconclusive", no_goal.reason)
    if (consistency := _last(findings, Consistency)) and consistency.cause:
        return Judgement("none", "inconclusive", "the labelled asserts cannot hold together, so the query was not run")
    if _last(findings, Faulted):
        return Judgement("fault", "fail")
    if answered is None:
        return Judgement("unknown", "inconclusive", str(stopped.why.cause) if stopped else None)
    verdict: Verdict = "found" if answered.paths else "none"
    doubts = _all(findings, Doubt)
    if bool(answered.paths) != request.wants_path:
        return _doubted(verdict, "fail", [each for each in doubts if each.kind is DoubtKind.UNFINISHED])
    if (breach := _last(findings, EarlyBreach)) and not breach.may_be_excluded:
        return Judgement(verdict, "fail", _EARLY)
    if breach:
        return Judgement(
            verdict, "inconclusive", f"{_EARLY}, which the goal's conditions or asserts may mean to exclude"
        )
    if not _last(findings, Tested):
        cause = f": {stopped.why.cause}" if stopped else ""
        doubts.append(Doubt(DoubtKind.UNFINISHED, f"the searches that test a pass did not finish{cause}"))
    if request.is_strict and not doubts and any(isinstance(each, Diagnostic) for each in findings):
        doubts.append(Doubt(DoubtKind.WARNINGS, "there are warnings, and --strict is on"))
    return _doubted(verdict, "inconclusive" if doubts else "pass", doubts)


def _doubted(verdict: Verdict, outcome: Outcome, doubts: Sequence[Doubt]) -> Judgement:
    return Judgement(verdict, outcome, doubts[0].message if doubts else None, doubts)


def result_of(model: Model, findings: Sequence[Finding], request: Request) -> Result:
    findings = [*model.warnings, *findings]
    judgement, paths = judge(findings, request), _all(findings, Path)
    answered, stopped, faulted = _last(findings, Answered), _last(findings, Stopped), _last(findings, Faulted)
    breach, longer_runs, settled = _last(findings, EarlyBreach), _last(findings, LongerRuns), faulted or answered
    if faulted:
        paths, count = [faulted.path], 1
    else:
        count = answered.paths if answered else max(len(paths), stopped.paths if stopped else 0)
    return Result(
        file=model.source.name,
        command=request.command,
        verdict=judgement.verdict,
        outcome=judgement.outcome,
        reason=judgement.reason,
        doubts=judgement.doubts,
        engine=settled.engine.value if settled else None,
        bound=request.bound,
        count=count,
        paths=paths if count else (),
        is_truncated=bool(answered and answered.is_truncated),
        diagnostics=sorted(set(_all(findings, Diagnostic)), key=lambda each: (each.line, each.column, each.code)),
        longer_runs=longer_runs.exist if longer_runs else None,
        early_breach=breach.path if breach else None,
        fault=faulted.fault if faulted else None,
        consistency=_last(findings, Consistency),
        proof=_last(findings, Proof),
        claims=_claims(model, findings, stopped) if request.command == "prove" else (),
        progress=stopped.why.progress if stopped and not settled else None,
        explanation=_last(findings, Explanation),
        coverage=_last(findings, Coverage),
        exploration=_last(findings, Exploration),
        comparison=_last(findings, Comparison),
        defines=dict(model.defines),
    )


def _claims(model: Model, findings: Sequence[Finding], stopped: Stopped | None) -> list[ClaimResult]:
    """In the spec's order, with those that were never decided."""
    reason = str(stopped.why.cause) if stopped else "a run faults"
    decided = {each.name: each for each in _all(findings, ClaimResult)}
    claims: list[Claim | Property] = [*model.invariants, *model.properties]
    names = [claim.name or "" for claim in sorted(claims, key=lambda claim: (is_built_in(claim), claim.span))]
    return [decided.get(name, ClaimResult(name, "unknown", reason=reason)) for name in names]


def _all(findings: Sequence[Finding], kind: type[T]) -> list[T]:
    return [each for each in findings if isinstance(each, kind)]


def _last(findings: Sequence[Finding], kind: type[T]) -> T | None:
    return next((each for each in reversed(findings) if isinstance(each, kind)), None)
