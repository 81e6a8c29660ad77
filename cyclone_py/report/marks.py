"""The marks of `cyclone test`, as a table, CSV or JUnit XML."""

import csv
import io
from collections.abc import Sequence
from typing import NamedTuple

from cyclone_py.checker.grading import Mark
from cyclone_py.report.lines import OUTCOME_STYLES, STRONG, Block, Table, line, plain, printable
from cyclone_py.report.values import ValueWriter
from cyclone_py.report.witness import breach_text, fault_text
from cyclone_py.results import Path

_LONGEST_FEEDBACK, _VALUES_NAMED = 2_000, 12


class Row(NamedTuple):
    check: str
    expected: str
    verdict: str
    status: str
    feedback: str


class Graded(NamedTuple):
    file: str
    rows: Sequence[Row]

    @property
    def status(self) -> str:
        statuses = {row.status for row in self.rows}
        return next(status for status in ("error", "fail", "inconclusive", "pass") if status in statuses)


def row_of(mark: Mark) -> Row:
    result, parts = mark.result, []
    path = next(iter(result.paths), result.early_breach)
    if mark.status != "pass":
        if result.fault:
            parts.append(fault_text(result.fault, result.file))
        parts += [breach_text(breach, None, mark.model) for breach in (path.broken if path else ())]
        if path:
            parts.append(_path_feedback(path, mark))
        elif result.reason:
            parts.append(result.reason)
        elif mark.status == "fail":
            parts.append("no path meets this check's goal" if mark.expected == "found" else f"expected {mark.expected}")
        parts += [f"line {each.line}: {each.message}" if each.at else each.message for each in result.diagnostics[:3]]
    feedback = printable("; ".join(parts))[:_LONGEST_FEEDBACK]
    return Row(mark.check, mark.expected or "", result.verdict or "", mark.status, feedback)


def _path_feedback(path: Path, mark: Mark) -> str:
    write = ValueWriter(mark.model)
    picks = "".join(f"; step {step} picks {write.listing(each)}" for step, each in enumerate(path.picks) if each)
    if path.broken or mark.result.fault:
        return f"path: {path}{picks}"
    ending = f"; it ends with {write.listing(path.values[-1], _VALUES_NAMED)}" if path.values[-1] else ""
    return f"{'path' if mark.expected == 'found' else 'a path that should not exist'}: {path}{picks}{ending}"


def table_text(graded: Sequence[Graded]) -> str:
    return plain(table_lines(graded)) + "\n"


def table_lines(graded: Sequence[Graded]) -> list[Block]:
    names = [row.check for row in graded[0].rows]
    shows_checks = len(names) > 1
    rows = []
    for each in graded:
        statuses = [each.status, *[row.status for row in each.rows] * shows_checks]
        rows.append([(each.file, ""), *((status, OUTCOME_STYLES[status]) for status in statuses)])
    lines: list[Block] = [Table(["file", "result", *names * shows_checks], rows)]
    for each in graded:
        notes: dict[str, list[str]] = {}
        for row in each.rows:
            if row.feedback:
                notes.setdefault(row.feedback, []).append(row.check)
        lines += [line(), line(each.file, STRONG)] * bool(notes)
        lines += [line(f"  {', '.join(checks)}: {feedback}") for feedback, checks in notes.items()]
    passed = sum(each.status == "pass" for each in graded)
    return [*lines, line(), line(f"{passed} of {len(graded)} passed.", STRONG)]


def csv_text(graded: Sequence[Graded]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(["file", "result", "check", "expected", "verdict", "status", "feedback"])
    writer.writerows(map(_inert, (each.file, each.status, *row)) for each in graded for row in each.rows)
    return output.getvalue()


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + printable(text)


def junit_text(graded: Sequence[Graded]) -> str:
    from xml.etree import ElementTree as xml

    def counts(rows: Sequence[Row]) -> dict[str, str]:
        errors, passes = (sum(row.status == status for row in rows) for status in ("error", "pass"))
        return {"tests": str(len(rows)), "failures": str(len(rows) - errors - passes), "errors": str(errors)}

    root = xml.Element("testsuites", counts([row for each in graded for row in each.rows]))
    for each in graded:
        suite = xml.SubElement(root, "testsuite", counts(each.rows), name=printable(each.file))
        for row in each.rows:
            case = xml.SubElement(suite, "testcase", classname=printable(each.file), name=row.check)
            if row.status != "pass":
                xml.SubElement(
                    case, "error" if row.status == "error" else "failure", type=row.status, message=row.feedback
                ).text = row.feedback
    xml.indent(root)
    document: bytes = xml.tostring(root, encoding="us-ascii", xml_declaration=True)
    return document.decode() + "\n"
