"""Models and results as HTML for Jupyter. No scripts, so they show wherever a notebook is viewed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from html import escape
from itertools import groupby

from cyclone_py.model.core import Model, Role, Variable
from cyclone_py.report.lines import BAD, CHANGED, UNSURE, Block, Piece, Table, diagnostic_lines, line, plain
from cyclone_py.report.picture import NoLayout, dot, svg
from cyclone_py.report.text import result_lines
from cyclone_py.results import Result

_MOST_PATHS, _MOST_EDGES = 20, 2_000
# A notebook scrolls sideways, so it has room for more columns than a terminal.
_WIDTH = 240
_CELL_STYLES = {CHANGED: "font-weight:bold", BAD: "font-weight:bold;color:#d93025", UNSURE: "color:#b06000"}


def model_html(model: Model) -> str:
    rows = [
        [
            (_declared_name(each), ""),
            (str(each.type), ""),
            (model.source.quote(each.where.span) if each.where else "", ""),
        ]
        for each in model.variables
        if each.role is Role.VARIABLE
    ]
    return (
        f"<p><b>{escape(model.syntax.name.text)}</b>: {len(model.nodes)} nodes, {len(model.links)} edges</p>"
        + (_table(Table(["variable", "type", "where"], rows)) if rows else "")
        + _picture(model, None)
    )


def _declared_name(variable: Variable) -> str:
    """With its sizes, each where a cell has an index, as in `Peer[4].seen[2]`."""
    sizes = iter(variable.dimensions)
    return re.sub(r"\[.*?\]", lambda _: f"[{(size := next(sizes)).name or size.size}]", variable.cells[0].value.name)


def result_html(result: Result, model: Model | None) -> str:
    blocks: list[Block] = [row for each in result.diagnostics for row in diagnostic_lines(result.file, each)]
    blocks += result_lines(replace(result, paths=result.paths[:_MOST_PATHS]), model, _WIDTH)
    if len(result.paths) > _MOST_PATHS:
        blocks.append(line(f"Only the first {_MOST_PATHS} paths are shown."))
    text = "".join(_html(blocks))
    if model is None:
        return text
    return text + _picture(model, result)


def _html(blocks: Iterable[Block]) -> Iterator[str]:
    for is_table, group in groupby(blocks, lambda block: isinstance(block, Table)):
        if is_table:
            yield from (_table(each) for each in group if isinstance(each, Table))
        elif text := plain(group).strip("\n"):
            yield f"<pre>{escape(text)}</pre>"


def _table(table: Table) -> str:
    columns = table.filled_columns()
    head = "".join(f"<th>{escape(table.headings[i].strip())}</th>" for i in columns)
    body = "".join(f"<tr>{''.join(_cell(row[i]) for i in columns)}</tr>" for row in table.rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _cell(piece: Piece) -> str:
    text, style = piece
    attribute = f' style="{_CELL_STYLES[style]}"' if style in _CELL_STYLES else ""
    return f"<td{attribute}>{escape(text.strip())}</td>"


def _picture(model: Model, result: Result | None) -> str:
    if len(model.links) > _MOST_EDGES:
        return "<p>The graph is too large to show here; use <code>cyclone draw</code>.</p>"
    try:
        return f'<div style="overflow:auto;max-height:600px">{svg(dot(model, result))}</div>'
    except NoLayout as hint:
        return f"<p>{escape(str(hint))}</p>"
