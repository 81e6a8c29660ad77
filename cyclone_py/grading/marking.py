"""Holds a submission to an instructor's checks, or to its own `// expect:` comment."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from cyclone_py.budget import Budget, OutOfTime
from cyclone_py.checker.check import Settings, check
from cyclone_py.checker.comparison import compare
from cyclone_py.checker.job import Job
from cyclone_py.checker.proof import prove
from cyclone_py.checker.selection import DEADLOCK, with_claims
from cyclone_py.diagnostics import Code, Diagnostic, Problems, SpecError
from cyclone_py.engines.protocol import Found, Unknown
from cyclone_py.grading.checks import Check, Checks, Solution, behaviour, solution_model, without_claims
from cyclone_py.grading.dead_code import DeadCode, dead_code
from cyclone_py.grading.own_claims import parse_submission
from cyclone_py.model.build import NO_DEFINES, load_model, lower
from cyclone_py.model.core import Model, Options
from cyclone_py.results import Outcome, Result
from cyclone_py.source import Source
from cyclone_py.syntax import tree
from cyclone_py.syntax.kinds import Expectation
from cyclone_py.syntax.parser import parse_checks
from cyclone_py.system.questions import Question

# What a file is held to when there are no checks.
OWN_COMMENT = Check("expect", "")
# Of the time that is left, so that one slow check does not cost the later ones.
_SHARE_OF_A_CHECK, _SHARE_OF_DEAD_CODE = 0.75, 0.2


class Rules(NamedTuple):
    """The seconds are for all of a submission's checks; 0 is no limit."""

    seconds: float = 0
    is_strict: bool = False
    defines: Mapping[str, str] = NO_DEFINES


class Mark(NamedTuple):
    check: Check
    status: Outcome
    result: Result
    # The model that the result's path is a run of.
    model: Model | None = None
    # The result's later lines are the check's, which a student does not see.
    own_lines: int | None = None
    # Errors in the parts that the checks replace.
    excused: Sequence[Diagnostic] = ()


def mark_all(submission: Source, checks: Checks, rules: Rules) -> Iterator[Mark]:
    try:
        marking = _Marking(submission, checks, rules)
    except (SpecError, OutOfTime) as error:
        yield from (_stopped(each, submission, error) for each in checks.entries)
        return
    for each, entry in zip(checks.entries, marking.entries):
        try:
            mark = marking.mark(each, entry)
        except (SpecError, OutOfTime) as error:
            mark = _stopped(each, submission, error)
        yield mark._replace(own_lines=len(submission.lines), excused=marking.excused)


class _Marking:
    def __init__(self, submission: Source, checks: Checks, rules: Rules) -> None:
        """Raises SpecError if the submission has an error of its own."""
        self.rules, self.whole = rules, Budget(rules.seconds)
        spec, self.excused = parse_submission(submission)
        # The checks are read as if they followed the submission, so that every span lies in one text.
        boundary = len(submission.text) + 1
        self.joined = Source(submission.name, f"{submission.text}\n{checks.source.text}")
        self.entries = parse_checks(Problems(Source(checks.source.name, " " * boundary + checks.source.text)))
        self.spec = without_claims(spec)._replace(checks_start=boundary)
        self.behaviour = behaviour(self.spec, Problems(self.joined), rules.defines, self.whole.check)
        self.dead = DeadCode() if rules.is_strict else dead_code(self.behaviour, self._budget(_SHARE_OF_DEAD_CODE))

    def _budget(self, share: float) -> Budget:
        """One of its own, since a search that is abandoned at the deadline spoils its budget."""
        seconds = self.whole.seconds_left * share
        if seconds <= 0:
            raise OutOfTime
        return Budget(seconds)

    def mark(self, each: Check, entry: tree.Requirement) -> Mark:
        budget = self._budget(1 if entry is self.entries[-1] else _SHARE_OF_A_CHECK)
        if each.solution:
            return self._compared(each, each.solution, budget)
        model, excused = self.dead.excusing(self._model(entry, budget))
        job, is_strict = Job(model, budget), self.rules.is_strict
        if each.expected == Expectation.PROOF:
            result = prove(job, strict=is_strict)
        else:
            result = check(job, Settings(limit=1, values=True, expect=_verdict(each.expected), strict=is_strict))
        result = replace(_earned(job, result), diagnostics=[*result.diagnostics, *excused])
        return Mark(each, result.outcome, result, model)

    def _model(self, entry: tree.Requirement, budget: Budget) -> Model:
        spec = self.spec._replace(
            invariants=tuple(claim for claim in entry.claims if isinstance(claim, tree.Invariant)),
            properties=tuple(claim for claim in entry.claims if isinstance(claim, tree.Property)),
            goal=entry.goal,
            check_keeps_built_ins=not _is_format_1(entry),
        )
        options = Options(deadlock=_tests_deadlock(entry, spec))
        model = lower(spec, Problems(self.joined), budget.check, self.rules.defines, options=options)
        if model.goal and model.goal.listed:
            # A student's `final` marks must not add to the targets that the instructor named.
            model = model._replace(goal=model.goal._replace(targets=model.goal.listed, ends_when_final=False))
        return with_claims(model)

    def _compared(self, each: Check, solution: Solution, budget: Budget) -> Mark:
        own = behaviour(self.spec, Problems(self.joined), self.rules.defines, budget.check)
        jobs = Job(own, budget), Job(solution_model(solution.source, self.rules.defines), budget)
        result, shown = compare(*jobs, solution.lens, solution.bound)
        if result.verdict == "error":
            return Mark(each, "error", result)
        result = replace(result, file=own.source.name, diagnostics=own.warnings)
        if shown is not own and result.fault:
            reason = f"the solution itself has a fault: {result.fault.message}"
            result = Result(own.source.name, "unknown", "inconclusive", reason, diagnostics=own.warnings)
        elif result.outcome == "pass" and self.rules.is_strict and own.warnings:
            result = replace(result, outcome="inconclusive", reason="there are warnings, and --strict is on")
        return Mark(each, result.outcome, result, shown)


def _is_format_1(entry: tree.Requirement) -> bool:
    """That format had no built-in `max` or `deadlock`, so such a check may mean the exercise's own."""
    has_property = any(isinstance(claim, tree.Property) for claim in entry.claims)
    return not entry.worth and not has_property and _verdict(entry.expected.text) is not None


def _tests_deadlock(entry: tree.Requirement, spec: tree.Spec) -> bool | None:
    """Only if `with` asks for it, so that a deadlock does not cost the points of every check."""
    chosen = {name.text for name in entry.goal.query.invariants} if entry.goal else set()
    if DEADLOCK in chosen - {claim.name.text for claim in entry.claims}:
        return True
    # Left unsaid in a plain graph, a dead end draws a warning.
    return False if spec.machines else None


def _earned(job: Job, result: Result) -> Result:
    """A model that cannot move has no bad run, which earns it nothing."""
    if result.outcome != "pass" or result.verdict != "none":
        return result
    answer = job.confirmed(job.query(Question()), [1])
    if isinstance(answer, Found):
        return result
    stuck = "the model cannot take a single step, so nothing was tested"
    return replace(result, outcome="inconclusive", reason=str(answer.cause) if isinstance(answer, Unknown) else stuck)


def mark_by_comment(submission: Source, rules: Rules) -> Mark:
    comment = re.search(r"//\s*expect:\s*(\w*)", submission.text)
    own = OWN_COMMENT._replace(expected=comment[1] if comment else "")
    if own.expected not in ("found", "none", "fault", "error"):
        message = "the file has no comment '// expect:' with found, none, fault or error"
        return _stopped(own, submission, SpecError(Diagnostic(Code.REQUEST, message)))
    budget = Budget(rules.seconds)
    try:
        model = with_claims(load_model(submission, budget.check, rules.defines))
    except (SpecError, OutOfTime) as error:
        mark = _stopped(own, submission, error)
        return mark._replace(status="pass") if mark.status == own.expected == "error" else mark
    settings = Settings(limit=1, values=True, expect=_verdict(own.expected), strict=rules.is_strict)
    result = check(Job(model, budget), settings)
    if settings.expect or result.verdict in ("unknown", "error"):
        return Mark(own, result.outcome, result, model)
    return Mark(own, "pass" if result.verdict == own.expected else "fail", result, model)


def _verdict(word: str) -> Literal["found", "none"] | None:
    if word == "found":
        return "found"
    return "none" if word == "none" else None


def _stopped(each: Check, source: Source, cause: SpecError | OutOfTime) -> Mark:
    if isinstance(cause, OutOfTime):
        return Mark(each, "inconclusive", Result(source.name, "unknown", "inconclusive", str(cause)))
    return Mark(each, "error", Result(source.name, "error", "error", diagnostics=cause.diagnostics))
