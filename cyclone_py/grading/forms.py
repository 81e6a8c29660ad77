"""A class's marks for other programs: CSV, a gradebook, JUnit XML, JSON, and Gradescope's results."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from decimal import Decimal

from cyclone_py.grading.letters import heading_lines, notes_text, row_text
from cyclone_py.grading.marks import Graded, Row, points_text
from cyclone_py.report.lines import printable
from cyclone_py.version import JSON_FORMAT


def _csv(rows: Iterable[Iterable[str]]) -> str:
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return output.getvalue()


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return ("'" if text.lstrip().startswith(("=", "+", "-", "@")) else "") + printable(text)


def csv_text(graded: Sequence[Graded]) -> str:
    rows = [
        (each.submission.path, each.status, row.check, row.expected, row.verdict or "", row.status, row.feedback)
        for each in graded
        for row in each.rows
    ]
    return _csv([("file", "result", "check", "expected", "verdict", "status", "feedback"), *rows])


def gradebook_text(graded: Sequence[Graded]) -> str:
    """Excel needs the byte order mark to read the names as UTF-8."""
    checks = [f"{row.check} ({points_text(row.worth)})" for row in graded[0].rows]
    rows = [["student", "id", "points", "out of", "result", *checks, "file", "note"]]
    for each in graded:
        who, totals = each.submission, map(points_text, (each.points, each.worth))
        points = [points_text(row.points) for row in each.rows]
        rows.append([who.student, who.id, *totals, each.status, *points, _marked_file(each) or "", _note(each)])
    return "\ufeff" + _csv(rows)


def _marked_file(each: Graded) -> str | None:
    return each.submission.path if each.submission.source else None


def _note(each: Graded) -> str:
    """Why a person should look at this mark."""
    unsettled = (row.summary for row in each.rows if row.status in ("error", "inconclusive"))
    return each.submission.problem or next(unsettled, "")


def junit_text(graded: Sequence[Graded]) -> str:
    from xml.etree import ElementTree as xml

    def counts(rows: Sequence[Row]) -> dict[str, str]:
        errors, passes = (sum(row.status == status for row in rows) for status in ("error", "pass"))
        return {"tests": str(len(rows)), "failures": str(len(rows) - errors - passes), "errors": str(errors)}

    root = xml.Element("testsuites", counts([row for each in graded for row in each.rows]))
    for each in graded:
        path = printable(each.submission.path)
        suite = xml.SubElement(root, "testsuite", counts(each.rows), name=path)
        for row in each.rows:
            case, feedback = xml.SubElement(suite, "testcase", classname=path, name=row.check), printable(row.feedback)
            if row.status != "pass":
                tag = "error" if row.status == "error" else "failure"
                xml.SubElement(case, tag, type=row.status, message=feedback).text = feedback
            elif feedback:
                xml.SubElement(case, "system-out").text = feedback
    xml.indent(root)
    document: bytes = xml.tostring(root, encoding="us-ascii", xml_declaration=True)
    return document.decode() + "\n"


def _number(points: Decimal) -> int | float:
    return int(points) if points == int(points) else float(points)


def json_text(graded: Sequence[Graded]) -> str:
    """One line for each student."""
    return "".join(json.dumps(_student_json(each)) + "\n" for each in graded)


def _student_json(each: Graded) -> dict[str, object]:
    return {
        "format": JSON_FORMAT,
        "student": each.submission.student,
        "id": each.submission.id or None,
        "file": _marked_file(each),
        "problem": each.submission.problem,
        "result": each.status,
        "points": _number(each.points),
        "worth": _number(each.worth),
        "checks": list(map(_check_json, each.rows)),
        "warnings": [note.summary for note in each.notes],
    }


def _check_json(row: Row) -> dict[str, object]:
    return {
        "name": row.check,
        "expected": row.expected,
        "verdict": row.verdict,
        "status": row.status,
        "points": _number(row.points),
        "worth": _number(row.worth),
        "bound": row.bound,
        "feedback": row.summary,
        "details": row.details,
    }


def gradescope_text(graded: Sequence[Graded]) -> str:
    """Of one student. The format `text` keeps the student's words from being read as HTML."""
    (each,) = graded
    tests = [
        {
            "name": row.check,
            "score": _number(row.points),
            "max_score": _number(row.worth),
            "status": "passed" if row.status == "pass" else "failed",
            "output": row_text(row),
        }
        for row in each.rows
    ]
    output = "\n\n".join(filter(None, ["\n".join(heading_lines(each)), notes_text(each)]))
    formats = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
    return json.dumps({"score": _number(each.points), "output": output, **formats, "tests": tests}, indent=2) + "\n"
