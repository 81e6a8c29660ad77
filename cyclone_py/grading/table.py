"""A class's marks for the screen, in 80 columns."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from cyclone_py.grading.candidates import listing
from cyclone_py.grading.checks import Checks
from cyclone_py.grading.marks import Graded, points_text
from cyclone_py.report.lines import OUTCOME_STYLES, STRONG, UNSURE, Block, Line, Piece, Table, cells_taken, line
from cyclone_py.report.values import counted

_WIDTH, _GAP = 80, 2
_NOTES_SHOWN = 3
HELD_TO_COMMENTS = (
    "Without --checks, each file was held only to its own '// expect:' comment, which says nothing of "
    "whether it answers an exercise."
)


def table_lines(graded: Sequence[Graded], checks: Checks | None, skipped: Sequence[str]) -> list[Block]:
    blocks: list[Block] = [_table(graded, checks)]
    for each in graded:
        if remarks := list(_remarks(each)):
            blocks += [line(), *_folded(_title(each), STRONG), *remarks]
    passed = sum(each.status == "pass" for each in graded)
    blocks += [line(), line(f"{passed} of {len(graded)} passed.", STRONG)]
    for caveat in caveats(graded, checks, skipped):
        blocks += _folded(caveat, UNSURE)
    return blocks


def caveats(graded: Sequence[Graded], checks: Checks | None, skipped: Sequence[str]) -> Iterator[str]:
    bounds = {row.check: row.bound for each in graded for row in each.rows if row.bound}
    if checks is None:
        yield HELD_TO_COMMENTS
    if bounds and checks:
        listed = ", ".join(f"{name} up to {counted(bound, 'step')}" for name, bound in bounds.items())
        yield f"Passes hold only within their bounds: {listed}."
    elif bounds:
        yield "A pass that found nothing holds only within its goal's bound."
    if skipped:
        yield f"Not taken as submissions: {listing(skipped)}."


def _title(each: Graded) -> str:
    submission = each.submission
    if submission.is_loose:
        return submission.path
    return f"{submission.student} ({submission.id})" if submission.id else submission.student


def _table(graded: Sequence[Graded], checks: Checks | None) -> Table:
    """Each check has a column if there is room. Otherwise the remarks below the table name those that were lost."""
    has_students = not all(each.submission.is_loose for each in graded)
    columns = {"student" if has_students else "file": _names(graded, has_students=has_students)}
    columns["result"] = [_status(each.status) for each in graded]
    points = [(f"{points_text(each.points)}/{points_text(each.worth)}", "") for each in graded]
    if checks and checks.has_points:
        columns["points"] = points
    last = [("file", [_file(each) for each in graded])] if has_students else []
    by_check = [(row.check, [_status(each.rows[i].status) for each in graded]) for i, row in enumerate(graded[0].rows)]
    wide = [*columns.items(), *by_check, *last]
    if len(by_check) > 1 and sum(_widths(wide)) + _GAP * (len(wide) - 1) <= _WIDTH:
        return _fitted(wide)
    if len(by_check) > 1:
        columns["points"] = points
    return _fitted([*columns.items(), *last])


def _status(status: str) -> Piece:
    return status, OUTCOME_STYLES[status]


def _names(graded: Sequence[Graded], *, has_students: bool) -> list[Piece]:
    """Namesakes are told apart by their numbers, or their paths."""
    if not has_students:
        return [(each.submission.path, "") for each in graded]
    counts = Counter(each.submission.student for each in graded)
    return [(_title(each) if counts[each.submission.student] > 1 else each.submission.student, "") for each in graded]


def _file(each: Graded) -> Piece:
    source = each.submission.source
    return (source.name, "") if source else (_start(each.submission.problem or "", _WIDTH // 2), UNSURE)


def _widths(columns: Sequence[tuple[str, list[Piece]]]) -> list[int]:
    return [max(cells_taken(text) for text, _ in [(heading, ""), *cells]) for heading, cells in columns]


def _fitted(columns: Sequence[tuple[str, list[Piece]]]) -> Table:
    widths = _widths(columns)
    while sum(widths) + _GAP * (len(widths) - 1) > _WIDTH:
        widths[widths.index(max(widths))] -= 1
    cells = [
        [(_shortened(text, width), style) for text, style in column] for (_, column), width in zip(columns, widths)
    ]
    return Table([heading for heading, _ in columns], list(zip(*cells)))


def _taken(text: str, width: int) -> str:
    """As much of the text's start as fits."""
    text = text[:width]
    while cells_taken(text) > width:
        text = text[:-1]
    return text


def _start(text: str, width: int) -> str:
    return text if cells_taken(text) <= width else _taken(text, width - 3) + "..."


def _shortened(text: str, width: int) -> str:
    """Names that are alike differ most often at an end."""
    if cells_taken(text) <= width:
        return text
    if text.endswith("..."):
        return _start(text, width)
    head = _taken(text, (width - 3) // 2)
    return f"{head}...{_taken(text[::-1], width - 3 - cells_taken(head))[::-1]}"


def _remarks(each: Graded) -> Iterator[Line]:
    if each.submission.problem:
        yield from _folded(f"not marked: {each.submission.problem}", indent="  ")
        return
    lost: dict[str, list[str]] = {}
    for row in each.rows:
        if row.status != "pass":
            lost.setdefault(row.summary, []).append(row.check)
    for summary, names in lost.items():
        yield from _folded(f"{', '.join(names)}: {summary}", indent="  ")
    for note in each.notes[:_NOTES_SHOWN]:
        yield from _folded(f"warning: {note.summary}", indent="  ")
    if more := each.notes[_NOTES_SHOWN:]:
        yield line(f"  and {counted(len(more), 'more warning')}")


def _folded(text: str, style: str = "", indent: str = "") -> list[Line]:
    """Breaks after a space or an arrow, and by the cells of the screen, which textwrap does not count."""
    rows, hanging = [indent], indent * 2
    for word in re.split(r"(?<= )|(?<=->)(?! )", text):
        if cells_taken(rows[-1] + word.rstrip()) > _WIDTH and rows[-1].strip():
            rows.append(hanging)
        rows[-1] += word
        while cells_taken(rows[-1].rstrip()) > _WIDTH:
            fitting = _taken(rows[-1], _WIDTH)
            rows[-1:] = [fitting, hanging + rows[-1][len(fitting) :]]
    return [line(row.rstrip(), style) for row in rows]
