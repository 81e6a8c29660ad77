"""`test`: holds a submission to an instructor's checks, or to its own `// expect:` comment."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

from cyclone_py.budget import Budget
from cyclone_py.checker.check import Settings, check
from cyclone_py.checker.job import Job
from cyclone_py.checker.selection import with_claims
from cyclone_py.diagnostics import Code, Diagnostic, Problems, SpecError
from cyclone_py.engines.protocol import Found
from cyclone_py.model.build import load_model, lower
from cyclone_py.model.core import Model
from cyclone_py.results import Result
from cyclone_py.source import Source
from cyclone_py.syntax import tree
from cyclone_py.syntax.parser import parse, parse_checks
from cyclone_py.system.questions import Question

OWN_EXPECTATION = "expect"


class Mark(NamedTuple):
    """Statuses: pass, fail, inconclusive and error."""

    check: str
    expected: str | None
    status: str
    result: Result
    model: Model | None = None


def check_names(checks: Source) -> list[str]:
    """Raises SpecError if the checks file is malformed."""
    problems, names = Problems(checks), list[str]()
    for entry in parse_checks(problems):
        if entry.name.text in names:
            raise problems.fatal(Code.DUPLICATE, entry.name, f"there is already a check '{entry.name.text}'")
        names.append(entry.name.text)
    return names


def grade(submission: Source, checks: Source, budget: Budget, *, strict: bool) -> Iterator[Mark]:
    # The checks are read as if they followed the submission, so that every span lies in one text.
    boundary = len(submission.text) + 1
    joined = Source(submission.name, f"{submission.text}\n{checks.text}")
    entries = parse_checks(Problems(Source(checks.name, " " * boundary + checks.text)))
    problems = Problems(submission)
    try:
        spec = parse(problems)
        if problems.errors:
            raise SpecError(*problems.sorted())
    except SpecError as error:
        yield from (_refused(entry.name.text, entry.expected.text, submission, error) for entry in entries)
        return
    for entry in entries:
        yield _grade_one(spec, entry, joined, len(submission.lines), budget, strict)


def _grade_one(
    spec: tree.Spec, entry: tree.Requirement, joined: Source, own_lines: int, budget: Budget, strict: bool
) -> Mark:
    name, expected = entry.name.text, entry.expected.text
    try:
        model = lower(spec._replace(options=(), invariants=entry.claims, goal=entry.goal), Problems(joined))
    except SpecError as error:
        located = [
            each
            if (each.line or 0) <= own_lines
            else Diagnostic(each.code, f"the check does not fit this spec: {each.message}")
            for each in error.diagnostics
        ]
        return _refused(name, expected, joined, SpecError(*located))
    if model.goal and (named := {each.text for each in entry.goal.query.reach if isinstance(each, tree.Name)}):
        # A student's `final` marks must not add to the targets that the instructor named.
        targets = tuple(number for number, node in enumerate(model.nodes) if node.name in named)
        model = model._replace(goal=model.goal._replace(targets=targets))
    settings = Settings(limit=1, values=True, expect=_verdict(expected), strict=strict)
    model = with_claims(model)
    result = _checked_for_marks(Job(model, budget), settings)
    return Mark(name, expected, result.outcome, result, model)


def _checked_for_marks(job: Job, settings: Settings) -> Result:
    """A submission earns no pass by removing the runs that the check is about, or by an arbitrary value."""
    result = check(job, settings)
    if result.outcome != "pass":
        return result
    if any(each.code in (Code.MASKING_WHERE, Code.DIVISION_BY_ZERO) for each in result.diagnostics):
        return replace(result, outcome="inconclusive")
    if result.verdict == "none" and not isinstance(job.confirmed(job.query(Question()), [1]), Found):
        return replace(
            result, outcome="inconclusive", reason="the model cannot take a single step, so nothing was tested"
        )
    return result


def grade_by_comment(submission: Source, budget: Budget, *, strict: bool) -> Mark:
    comment = re.search(r"//\s*expect:\s*(\w*)", submission.text)
    expected = comment[1] if comment else None
    if expected not in ("found", "none", "fault", "error"):
        message = "the file has no comment '// expect:' with found, none, fault or error"
        return _refused(OWN_EXPECTATION, None, submission, SpecError(Diagnostic(Code.REQUEST, message)))
    try:
        model = with_claims(load_model(submission))
    except SpecError as error:
        mark = _refused(OWN_EXPECTATION, expected, submission, error)
        return mark._replace(status="pass") if expected == "error" else mark
    settings = Settings(limit=1, values=True, expect=_verdict(expected), strict=strict)
    result = check(Job(model, budget), settings)
    if settings.expect or result.verdict in ("unknown", "error"):
        return Mark(OWN_EXPECTATION, expected, result.outcome, result, model)
    return Mark(OWN_EXPECTATION, expected, "pass" if result.verdict == expected else "fail", result, model)


def _verdict(word: str | None) -> Literal["found", "none"] | None:
    if word == "found":
        return "found"
    return "none" if word == "none" else None


def _refused(name: str, expected: str | None, source: Source, error: SpecError) -> Mark:
    return Mark(name, expected, "error", Result(source.name, "error", "error", diagnostics=error.diagnostics))
