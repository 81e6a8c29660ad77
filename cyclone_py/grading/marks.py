"""A class's marks: plain data, which every form of output is made from."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from cyclone_py.diagnostics import Code
from cyclone_py.grading.checks import Check
from cyclone_py.grading.students import Submission
from cyclone_py.results import Outcome, Verdict
from cyclone_py.source import Excerpt

_WORST_FIRST: Sequence[Outcome] = ("error", "fail", "inconclusive", "pass")
_LONGEST_FEEDBACK = 2_000


class Note(NamedTuple):
    """A warning, on one line and in full. Checks with different bounds word the same warning differently."""

    code: Code
    at: Excerpt | None
    summary: str
    details: str


class Row(NamedTuple):
    """One check's mark, in words. The summary is one line, and the details add tables and excerpts to it."""

    check: str
    expected: str
    worth: Decimal
    verdict: Verdict
    status: Outcome
    summary: str
    details: str = ""
    notes: Sequence[Note] = ()
    # For a pass that says nothing of longer runs.
    bound: int | None = None

    @property
    def points(self) -> Decimal:
        return self.worth if self.status == "pass" else Decimal(0)

    @property
    def feedback(self) -> str:
        return "; ".join(filter(None, [self.summary, *(note.summary for note in self.notes)]))[:_LONGEST_FEEDBACK]


def unmarked(checks: Sequence[Check], status: Outcome, reason: str) -> list[Row]:
    verdict: Verdict = "error" if status == "error" else "unknown"
    return [Row(each.name, each.expected, each.worth, verdict, status, reason) for each in checks]


class Graded(NamedTuple):
    submission: Submission
    rows: Sequence[Row]

    @property
    def status(self) -> Outcome:
        return min((row.status for row in self.rows), key=_WORST_FIRST.index)

    @property
    def points(self) -> Decimal:
        return sum((row.points for row in self.rows), Decimal(0))

    @property
    def worth(self) -> Decimal:
        return sum((row.worth for row in self.rows), Decimal(0))

    @property
    def notes(self) -> list[Note]:
        """Each once, in the order of the text."""
        notes = {(note.code, note.at): note for row in self.rows for note in row.notes}
        return sorted(notes.values(), key=lambda note: note.at.line if note.at else 0)


def points_text(points: Decimal) -> str:
    return f"{points.normalize():f}"
