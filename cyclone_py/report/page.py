"""One offline HTML page on which the graph, the source and the values are stepped through together."""

import json
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from cyclone_py.model.core import GoalMode, Model
from cyclone_py.report.lines import plain
from cyclone_py.report.picture import dot, links_taken, svg
from cyclone_py.report.text import result_lines
from cyclone_py.report.values import ValueWriter, via
from cyclone_py.report.witness import breach_text, fault_text
from cyclone_py.results import Irrational, Path, Result, Value

_LARGEST_PLOTTED = 10**300


def shown_paths(result: Result | None) -> list[Path]:
    paths = [*result.paths, *filter(None, [result.early_breach])] if result else []
    return [path for path in paths if path.values]


def page(model: Model, result: Result | None) -> str:
    """Raises NoLayout."""
    source, assets = model.source, files(__package__) / "assets"
    data = {
        "source": source.lines,
        "variables": [cell.value.name for cell in model.starting],
        "paths": [_path(model, path, result) for path in shown_paths(result) if result],
    }
    summary = "" if result is None else _summary(model, result)
    return Template((assets / "page.html").read_text("utf-8")).substitute(
        title=escape(model.syntax.name.text),
        summary=escape(summary),
        outcome=result.outcome if result else "",
        graph=svg(dot(model)),
        style=(assets / "page.css").read_text("utf-8"),
        script=(assets / "page.js").read_text("utf-8"),
        # No text in the data may close its script element.
        data=json.dumps(data).replace("<", "\\u003c"),
    )


def _summary(model: Model, result: Result) -> str:
    if result.paths and model.goal and model.goal.mode is not GoalMode.FIRST and not result.fault:
        return f"{'The first ' * result.is_truncated}{result.count} path(s)"
    return (
        plain(result_lines(result, model)[:1]).partition(":")[0]
        if result.paths or result.early_breach
        else plain(result_lines(result, model))
    )


def _path(model: Model, path: Path, result: Result) -> dict[str, Any]:
    write, line_of = ValueWriter(model), model.source.line_of
    index = {node.name: number for number, node in enumerate(model.nodes)}
    alarms: dict[int, list[tuple[str, int]]] = {}
    for breach in path.broken:
        alarms.setdefault(breach.step, []).append((breach_text(breach, None, model), breach.line))
    if fault := result.fault:
        alarms.setdefault(fault.step, []).append((fault_text(fault, result.file), fault.at.line))
    names = [cell.value.name for cell in model.starting]
    steps = []
    for step, (name, link, values) in enumerate(zip(path.nodes, links_taken(model, path), path.values)):
        edge = None if link is None else model.edges[model.links[link].edge].span
        steps.append({
            "name": name,
            "node": index[name],
            "link": link,
            "via": via(path, step),
            "nodeLine": line_of(model.nodes[index[name]].span.start),
            "edgeLines": edge and [line_of(edge.start), line_of(edge.end)],
            "values": [write(each, values[each]) if each in values else "" for each in names],
            "numbers": [_plotted(values.get(each, "")) for each in names],
            "alarms": alarms.get(step, []),
        })  # fmt: skip
    return {"title": str(path)[:120], "steps": steps}


def _plotted(value: Value) -> float | None:
    number = value.near if isinstance(value, Irrational) else value
    if isinstance(number, bool | str) or not -_LARGEST_PLOTTED < number < _LARGEST_PLOTTED:
        return None
    return float(number)
