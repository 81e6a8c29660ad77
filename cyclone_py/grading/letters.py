"""The feedback that one student gets, and the name of its file."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import count

from cyclone_py.grading.feedback import sentence
from cyclone_py.grading.marks import Graded, Row, points_text
from cyclone_py.grading.students import Submission
from cyclone_py.report.lines import printable

GREETING = "Feedback for "
# Most file systems allow 255 bytes, and a file that is being written has a longer name.
_LONGEST_NAME = 150
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|\Z)")


def heading_lines(each: Graded) -> Iterator[str]:
    submission = each.submission
    if submission.source:
        yield printable(f"Marked: {submission.source.name}")
    else:
        yield printable(f"Nothing was marked: {submission.problem}")
    yield f"Points: {points_text(each.points)} of {points_text(each.worth)}"


def row_text(row: Row) -> str:
    return row.details or sentence(printable(row.summary) or "passed")


def notes_text(each: Graded) -> str:
    notes = "\n\n".join(note.details for note in each.notes)
    return notes and f"Warnings\n{textwrap.indent(notes, '  ')}"


def letter(each: Graded) -> str:
    """What several checks have to say is said once."""
    parts = ["\n".join([printable(GREETING + each.submission.student), *heading_lines(each)])]
    first_to_say: dict[str, str] = {}
    for row in each.rows if each.submission.source else ():
        heading = f"{row.check}: {row.status}, {points_text(row.points)} of {points_text(row.worth)}"
        text = row_text(row)
        if row.details and first_to_say.setdefault(text, row.check) != row.check:
            text = f"As for {first_to_say[text]}."
        parts.append(f"{heading}\n{textwrap.indent(text, '  ')}")
    return "\n\n".join(filter(None, [*parts, notes_text(each)])) + "\n"


def letter_names(submissions: Sequence[Submission]) -> list[str]:
    """Names that any file system takes, with no folder in them, and that differ even where case does not count."""
    taken: dict[str, str] = {}
    for each in submissions:
        stem = _safe(each.student) + (f"_{each.id[:20]}" if each.id else "")
        names = (f"{stem}.txt" if number == 1 else f"{stem} ({number}).txt" for number in count(1))
        name = next(name for name in names if _folded(name) not in taken)
        taken[_folded(name)] = name
    return list(taken.values())


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name.casefold())


def _safe(name: str) -> str:
    name = re.sub(r'[<>:"/\\|?*]', "_", printable(name))
    name = name.encode()[:_LONGEST_NAME].decode(errors="ignore").strip(". ")
    return f"_{name}" if not name or _DEVICE.match(name) else name
