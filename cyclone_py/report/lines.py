"""Text with styles, laid out once so that a pipe and a terminal show the same thing."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from cyclone_py.diagnostics import Diagnostic
from cyclone_py.source import Excerpt

# (text, a rich style). Text is never parsed as markup.
Piece: TypeAlias = tuple[str, str]
Line: TypeAlias = Sequence[Piece]

GOOD, BAD, UNSURE, CHANGED, FAINT, STRONG = ("bold green", "bold red", "bold yellow", "bold cyan", "dim", "bold")
OUTCOME_STYLES = {"pass": GOOD, "fail": BAD, "inconclusive": UNSURE, "error": BAD}

_EXCERPT_WIDTH = 120


def line(text: str = "", style: str = "") -> Line:
    return [(text, style)]


def printable(text: str) -> str:
    """A user's text may not move the cursor, break the line or reorder it."""
    return (
        text
        if text.isprintable()
        else re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]", "?", text)
    )


def plain(lines: Iterable[Line]) -> str:
    return "\n".join(printable("".join(text for text, _ in each)) for each in lines)


def columns(rows: Sequence[Sequence[Piece]], right_aligned: Iterable[int] = ()) -> list[Line]:
    widths = [max(len(text) for text, _ in column) for column in zip(*rows)]
    right, lines = set(right_aligned), list[Line]()
    for row in rows:
        cells = [
            ("  " * bool(i) + (text.rjust if i in right else text.ljust)(widths[i]), style)
            for i, (text, style) in enumerate(row)
            if widths[i]
        ]
        while len(cells) > 1 and not cells[-1][0].strip():
            cells.pop()
        lines.append([*cells[:-1], (cells[-1][0].rstrip(), cells[-1][1])])
    return lines


def excerpt_lines(at: Excerpt, style: str) -> list[Line]:
    """The source line with a caret. A very long line is cut to the part around the caret."""
    first = at.column - 1 - _EXCERPT_WIDTH // 2 if at.column > _EXCERPT_WIDTH else 0
    text, column = (
        "..." * bool(first) + at.line_text[first : first + _EXCERPT_WIDTH + 20],
        at.column - 1 - first + 3 * bool(first),
    )
    indent = len(text[:column].expandtabs(4))
    width = max(1, len(text[: column + at.width].expandtabs(4)) - indent)
    text = text.expandtabs(4) + "..." * (len(at.line_text) > first + _EXCERPT_WIDTH + 20)
    return [
        [(f"{at.line:>5} | ", FAINT), (text.rstrip(), "")],
        [(f"{'':>{max(5, len(str(at.line)))}} | ", FAINT), (" " * indent + "^" * width, style)],
    ]


def diagnostic_lines(file: str, diagnostic: Diagnostic) -> list[Line]:
    at, style = diagnostic.at, BAD if diagnostic.severity == "error" else UNSURE
    place = f"{file}:{at.line}:{at.column}" if at else file
    head = [
        (f"{place}: ", STRONG),
        (f"{diagnostic.severity} {diagnostic.code}", style),
        (f": {diagnostic.message}", ""),
    ]
    return [head, *(excerpt_lines(at, style) if at else ())]
