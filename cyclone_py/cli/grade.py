"""`cyclone test`."""

import os
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing
from functools import partial

from cyclone_py.budget import Budget
from cyclone_py.checker.grading import OWN_EXPECTATION, check_names, grade, grade_by_comment
from cyclone_py.cli.files import Refusal, check_output, find_specs, name_of, read_source, refusal, write_whole
from cyclone_py.cli.terminal import Terminal
from cyclone_py.cli.workers import Lost, map_in_workers
from cyclone_py.diagnostics import Code, SpecError
from cyclone_py.report.marks import Graded, Row, csv_text, junit_text, row_of, table_lines, table_text
from cyclone_py.source import Source

_SECONDS = 10.0
_FORMATS = {".csv": "csv", ".xml": "junit", ".txt": "table", "": "table"}


def run(arguments: Namespace, terminal: Terminal) -> int:
    checks = read_source(arguments.checks) if arguments.checks else None
    try:
        names = check_names(checks) if checks else [OWN_EXPECTATION]
    except SpecError as error:
        raise Refusal(arguments.checks, *error.diagnostics) from None
    if missing := [name for name in arguments.files if name != "-" and not os.path.lexists(name)]:
        raise refusal(missing[0], "there is no such file or folder")
    own_path = os.path.realpath(arguments.checks or "")
    specs = [spec for spec in find_specs(arguments.files) if os.path.realpath(name_of(spec)) != own_path]
    if not specs:
        raise refusal(arguments.files[0], "there is no submission to test")
    check_output(arguments.output, [arguments.checks, *map(name_of, specs)])
    form = arguments.format or _FORMATS.get(os.path.splitext(arguments.output or "")[1].lower())
    if form is None:
        message = "the output's name must end in .csv, .xml (JUnit) or .txt (a table), unless --format is given"
        raise refusal(arguments.output, message, Code.REQUEST)
    seconds = _SECONDS if arguments.timeout is None else arguments.timeout
    work = partial(_rows, checks, names, seconds, arguments.strict)
    answers = map_in_workers(
        work,
        specs,
        arguments.jobs,
        seconds,
        arguments.memory,
        lambda done: terminal.progress(f"{done} of {len(specs)} submissions", done, len(specs)),
    )
    with terminal.showing_progress(), closing(answers):
        graded = [
            Graded(name_of(spec), _unmarked(names, "inconclusive", rows.reason) if isinstance(rows, Lost) else rows)
            for spec, rows in zip(specs, answers)
        ]
    text = {"csv": csv_text, "junit": junit_text, "table": table_text}[form]
    if arguments.output:
        write_whole(arguments.output, [text(graded)])
    if arguments.output or form == "table":
        terminal.say(table_lines(graded))
    else:
        terminal.raw(text(graded))
    statuses = {each.status for each in graded}
    return 1 if statuses & {"fail", "error"} else 3 if "inconclusive" in statuses else 0


def _unmarked(names: Sequence[str], status: str, reason: str) -> list[Row]:
    return [Row(name, "", "error" if status == "error" else "unknown", status, reason) for name in names]


def _rows(checks: Source | None, names: Sequence[str], seconds: float, strict: bool, spec: str | Source) -> list[Row]:
    """Runs in a worker. Whatever goes wrong becomes this submission's mark."""
    budget, rows = Budget(seconds), list[Row]()
    try:
        source = read_source(spec) if isinstance(spec, str) else spec
        for mark in (
            grade(source, checks, budget, strict=strict)
            if checks
            else [grade_by_comment(source, budget, strict=strict)]
        ):
            rows.append(row_of(mark))
    except Refusal as unreadable:
        return _unmarked(names, "error", unreadable.diagnostics[0].message)
    except MemoryError:
        rows += _unmarked(names[len(rows) :], "inconclusive", "memory ran out")
    except Exception as error:
        rows += _unmarked(names[len(rows) :], "inconclusive", f"the checker failed: {type(error).__name__}: {error}")
    return rows
