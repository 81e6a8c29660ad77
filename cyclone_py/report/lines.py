"""Lines and tables of styled text: what every report is made of, wherever it is shown."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from cyclone_py.diagnostics import Diagnostic
from cyclone_py.source import Excerpt

# (text, a rich style). Text is never parsed as markup.
Piece: TypeAlias = tuple[str, str]
Line: TypeAlias = Sequence[Piece]

GOOD, BAD, UNSURE, CHANGED, FAINT, STRONG = ("bold green", "bold red", "bold yellow", "bold cyan", "dim", "bold")
OUTCOME_STYLES = {"pass": GOOD, "fail": BAD, "inconclusive": UNSURE, "error": BAD}

_EXCERPT_WIDTH = 120
_GAP = "  "


def line(text: str = "", style: str = "") -> Line:
    return [(text, style)]


def sentence(text: str) -> str:
    return text if text.endswith("?") else text + "."


def printable(text: str) -> str:
    """A user's text may not move the cursor, break the line or reorder it."""
    return (
        text
        if text.isprintable()
        else re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]", "?", text)
    )


def cells_taken(text: str) -> int:
    """The text's width on a screen, where a Chinese character takes two cells and an accent none."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(printable(text))


@dataclass(frozen=True)
class Table:
    """A terminal draws it with rich, a notebook as HTML, and anything else as padded lines."""

    headings: Sequence[str]
    rows: Sequence[Sequence[Piece]]
    right_aligned: Container[int] = ()

    def filled_columns(self) -> list[int]:
        """A column with no heading and no text is left out."""
        return [i for i, heading in enumerate(self.headings) if heading or any(row[i][0] for row in self.rows)]

    def width(self) -> int:
        return sum(width + len(_GAP) for width in self._widths().values()) - len(_GAP)

    def lines(self) -> list[Line]:
        widths = self._widths()
        return [self._padded(row, widths) for row in ([(text, STRONG) for text in self.headings], *self.rows)]

    def _widths(self) -> dict[int, int]:
        return {
            i: max(map(cells_taken, [self.headings[i], *(row[i][0] for row in self.rows)]))
            for i in self.filled_columns()
        }

    def _padded(self, row: Sequence[Piece], widths: Mapping[int, int]) -> Line:
        pieces, owed = list[Piece](), ""
        for i, width in widths.items():
            text, style = row[i]
            padding = " " * (width - cells_taken(text))
            before, after = (padding, "") if i in self.right_aligned else ("", padding)
            owed += before
            if text:
                pieces.append((owed + text, style))
                owed = ""
            owed += after + _GAP
        return pieces


Block: TypeAlias = Line | Table


def as_lines(blocks: Iterable[Block]) -> list[Line]:
    return [each for block in blocks for each in (block.lines() if isinstance(block, Table) else [block])]


def plain(blocks: Iterable[Block]) -> str:
    return "\n".join(printable("".join(text for text, _ in each)) for each in as_lines(blocks))


def wrapped(title: str, items: Sequence[str], width: int) -> list[Line]:
    """A list that breaks only after its commas."""
    indent, rows = " " * (len(title) - len(title.lstrip()) + 1), [title]
    for number, item in enumerate(items):
        if number and len(rows[-1]) + len(item) + 2 > width:
            rows.append(indent)
        rows[-1] += f" {item},"
    return [line(row) for row in (*rows[:-1], rows[-1].removesuffix(","))]


def paragraphs(parts: Iterable[Iterable[Block]]) -> list[Block]:
    """With a blank line between those that are not empty."""
    blocks: list[Block] = []
    for part in filter(None, map(list, parts)):
        blocks += [line(), *part] if blocks else part
    return blocks


def excerpt_lines(at: Excerpt, style: str) -> list[Line]:
    """The source line with a caret. A very long line is cut to the part around the caret."""
    first = at.column - 1 - _EXCERPT_WIDTH // 2 if at.column > _EXCERPT_WIDTH else 0
    end, ellipsis = first + _EXCERPT_WIDTH + 20, "..." if first else ""
    text, column = ellipsis + at.line_text[first:end], at.column - 1 - first + len(ellipsis)
    indent = cells_taken(text[:column].expandtabs(4))
    width = max(1, cells_taken(text[: column + at.width].expandtabs(4)) - indent)
    text = text.expandtabs(4) + ("..." if len(at.line_text) > end else "")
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
