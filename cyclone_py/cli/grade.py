"""`cyclone test`."""

import os
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing
from functools import partial

from cyclone_py.cli.files import Refusal, read_source, refusal
from cyclone_py.cli.marks_output import Form, MarksOutput
from cyclone_py.cli.terminal import Terminal
from cyclone_py.cli.workers import Lost, map_in_workers
from cyclone_py.diagnostics import Code, SpecError
from cyclone_py.grading.archives import Entry, folder_entries, named_entries, zip_entries
from cyclone_py.grading.checks import Check, Checks, read_checks
from cyclone_py.grading.feedback import row_of
from cyclone_py.grading.marking import OWN_COMMENT, Rules, mark_all, mark_by_comment
from cyclone_py.grading.marks import Graded, Row, unmarked
from cyclone_py.grading.students import Roster, Submission, is_download
from cyclone_py.source import Source

_SECONDS = 10.0


def run(arguments: Namespace, terminal: Terminal) -> int:
    output, inputs = MarksOutput(arguments), list(arguments.files)
    checks = _read_checks(arguments, inputs) if arguments.checks else None
    roster = _roster(arguments, is_one_student=output.form is Form.GRADESCOPE)
    # The marks of an earlier run may lie among the submissions.
    submissions = [
        each for each in roster.submissions if each.source or not (each.is_loose and output.writes(each.path))
    ]
    if not submissions:
        raise refusal(arguments.files[0], "there is no submission to test")
    output.check(submissions, inputs)
    graded = _graded(submissions, checks, arguments, terminal)
    output.write(graded, checks, [path for path in roster.skipped if not output.writes(path)], terminal)
    statuses = {each.status for each in graded}
    if statuses & {"fail", "error"}:
        return 1
    return 3 if "inconclusive" in statuses else 0


def _read_checks(arguments: Namespace, inputs: list[str]) -> Checks:
    """Adds the files that it reads to the inputs."""

    def open_solution(name: str) -> Source:
        inputs.append(os.path.join(os.path.dirname(arguments.checks), name))
        return Source.from_path(inputs[-1])

    inputs.append(arguments.checks)
    try:
        return read_checks(read_source(arguments.checks), open_solution, arguments.defines)
    except SpecError as error:
        raise Refusal(arguments.checks, *error.diagnostics) from None


def _roster(arguments: Namespace, *, is_one_student: bool) -> Roster:
    roster = Roster(arguments.pattern, has_checks=bool(arguments.checks))
    names = list(dict.fromkeys(arguments.files))
    if missing := [name for name in names if name != "-" and not os.path.lexists(name)]:
        raise refusal(missing[0], "there is no such file or folder")
    if is_one_student and len(names) > 1:
        raise refusal(names[1], "Gradescope's results are one student's, so give one file or folder", Code.REQUEST)
    # A shell may have expanded `downloads/*`, which gives one student's files as several arguments.
    downloads: list[Entry] = []
    for name in names:
        try:
            if is_one_student and os.path.isdir(name):
                roster.add_student(name, folder_entries(name))
            elif is_one_student and name.lower().endswith(".zip"):
                roster.add_student(name, named_entries(name))
            elif is_download(os.path.basename(os.path.normpath(name))):
                downloads += named_entries(name)
            else:
                _add(roster, name, arguments.checks)
            if name == names[-1]:
                roster.add_class(downloads)
        except OSError as error:
            raise refusal(name, f"cannot read it: {error.strerror or error}") from None
    return roster


def _add(roster: Roster, name: str, checks: str | None) -> None:
    """Raises OSError if a whole class cannot be read."""

    def is_work(path: str) -> bool:
        return not checks or os.path.realpath(path) != os.path.realpath(checks)

    if os.path.isdir(name):
        entries = [each for each in folder_entries(name) if len(each.parts) > 1 or is_work(each.path)]
        if len(entries) == 1 and entries[0].is_zip and not is_download(entries[0].name):
            _add(roster, entries[0].path, checks)
        else:
            roster.add_class(entries)
    elif name.lower().endswith(".zip"):
        with open(name, "rb") as stream:
            roster.add_class(zip_entries(name, stream))
    elif is_work(name):
        try:
            source = read_source(name)
        except Refusal as unreadable:
            roster.add_file(name, None, unreadable.diagnostics[0].message)
        else:
            roster.add_file(source.name, Source(os.path.basename(source.name), source.text))


def _graded(
    submissions: Sequence[Submission], checks: Checks | None, arguments: Namespace, terminal: Terminal
) -> list[Graded]:
    entries = checks.entries if checks else [OWN_COMMENT]
    rules = Rules(_SECONDS if arguments.timeout is None else arguments.timeout, arguments.strict, arguments.defines)
    answers = map_in_workers(
        partial(_rows, checks, entries, rules),
        submissions,
        arguments.jobs,
        rules.seconds,
        arguments.memory,
        lambda done: terminal.progress(f"{done} of {len(submissions)} submissions", done, len(submissions)),
    )
    with terminal.showing_progress(), closing(answers):
        return [
            Graded(each, unmarked(entries, "inconclusive", rows.reason) if isinstance(rows, Lost) else rows)
            for each, rows in zip(submissions, answers)
        ]


def _rows(checks: Checks | None, entries: Sequence[Check], rules: Rules, submission: Submission) -> list[Row]:
    """Runs in a worker. Whatever goes wrong becomes this submission's mark."""
    source, rows = submission.source, list[Row]()
    if source is None:
        return unmarked(entries, "error", submission.problem or "")
    try:
        for mark in mark_all(source, checks, rules) if checks else [mark_by_comment(source, rules)]:
            rows.append(row_of(mark))
    except MemoryError:
        rows += unmarked(entries[len(rows) :], "inconclusive", "memory ran out")
    except Exception as error:
        rows += unmarked(entries[len(rows) :], "inconclusive", f"the checker failed: {type(error).__name__}: {error}")
    return rows
