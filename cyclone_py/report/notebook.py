"""Models and results as HTML for Jupyter. No scripts, so they show wherever a notebook is viewed."""

from html import escape

from cyclone_py.model.core import Model, Role
from cyclone_py.report.lines import diagnostic_lines, plain
from cyclone_py.report.page import shown_paths
from cyclone_py.report.picture import NoLayout, dot, svg
from cyclone_py.report.text import result_lines
from cyclone_py.report.values import ValueWriter, changes, via
from cyclone_py.results import Path, Result

_MOST_ROWS, _MOST_LINES, _MOST_EDGES = 200, 60, 2_000


def model_html(model: Model) -> str:
    rows = [
        [
            each.name + "".join(f"[{size.name or size.size}]" for size in each.dimensions),
            str(each.type),
            model.source.quote(each.where.span) if each.where else "",
        ]
        for each in model.variables
        if each.role is Role.VARIABLE
    ]
    table = (
        _table(["variable", "type", "where"], [_row([escape(text) for text in row]) for row in rows]) if rows else ""
    )
    return (
        f"<p><b>{escape(model.syntax.name.text)}</b>: {len(model.nodes)} nodes, {len(model.links)} edges</p>"
        + table
        + _picture(model, None, None)
    )


def result_html(result: Result, model: Model | None) -> str:
    path = next(iter(shown_paths(result)), None)
    lines = [line for each in result.diagnostics for line in diagnostic_lines(result.file, each)] + result_lines(
        result, model, width=0
    )
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 2 : -1] = [[("...", "")]]
    text = f"<pre>{escape(plain(lines))}</pre>"
    if model is None:
        return text
    fault_step = result.fault.step if result.fault else None
    return text + (_witness(path, model, fault_step) if path else "") + _picture(model, path, fault_step)


def _witness(path: Path, model: Model, fault_step: int | None) -> str:
    write, names, rows = ValueWriter(model), list(path.values[-1]), []
    for step, values in enumerate(path.values[:_MOST_ROWS]):
        new = changes(path, step) if step else {}
        cells = [escape(write(name, values.get(name, ""))) for name in names]
        marks = [each.invariant for each in path.broken if each.step == step] + ["fault"] * (step == fault_step)
        cells = [f"<b>{cell}</b>" if name in new else cell for name, cell in zip(names, cells)]
        mark = f'<b style="color:#d93025">{escape(", ".join(marks))}</b>'
        rows.append(_row([str(step), escape(via(path, step)), escape(path.nodes[step]), *cells, mark]))
    return _table(["step", "via", "node", *names, ""], rows + [_row(["..."])] * (len(path.values) > _MOST_ROWS))


def _row(cells: list[str]) -> str:
    return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"


def _table(headings: list[str], rows: list[str]) -> str:
    return (
        "<table><thead><tr>"
        + "".join(f"<th>{escape(each)}</th>" for each in headings)
        + f"</tr></thead><tbody>{''.join(rows)}</tbody></table>"
    )


def _picture(model: Model, path: Path | None, fault_step: int | None) -> str:
    if len(model.links) > _MOST_EDGES:
        return "<p>The graph is too large to show here; use <code>cyclone draw</code>.</p>"
    try:
        return f'<div style="overflow:auto;max-height:600px">{svg(dot(model, path, fault_step))}</div>'
    except NoLayout as hint:
        return f"<p>{escape(str(hint))}</p>"
