"""Results as JSON. docs/command-line.md describes the keys."""

from typing import Any

from cyclone_py.diagnostics import Diagnostic
from cyclone_py.report.values import exact
from cyclone_py.results import EdgeTaken, Path, Result, Uncovered, Value, Values
from cyclone_py.version import JSON_FORMAT


def value_json(value: Value) -> bool | int | str:
    return value if isinstance(value, int | str) else exact(value)


def _values(values: Values) -> dict[str, Any]:
    return {name: value_json(value) for name, value in values.items()}


def _edge(edge: EdgeTaken | None) -> dict[str, Any] | None:
    return edge and {"name": edge.name, "line": edge.line} | ({"label": edge.label} if edge.label else {})


def path_json(path: Path) -> dict[str, Any]:
    form: dict[str, Any] = {"nodes": list(path.nodes), "picks": list(path.picks)}
    if path.class_size:
        form["class_size"] = path.class_size
    if not path.values:
        return form
    return form | {
        "edges": [_edge(edge) for edge in path.edges],
        "iterations": list(path.iterations),
        "initial": _values(path.initial or {}),
        "choices": [[value_json(value) for value in each] for each in path.choices],
        "values": [_values(each) for each in path.values],
        "broken": [{"invariant": each.invariant, "step": each.step} for each in path.broken],
        "arbitrary": [
            {"operation": op, "dividend": value_json(a), "value": value_json(value)} for op, a, value in path.arbitrary
        ],
        "unchecked": list(path.unchecked),
    }


def _diagnostic(each: Diagnostic) -> dict[str, Any]:
    return {
        "code": each.code.value,
        "severity": each.severity,
        "message": each.message,
        "line": each.line,
        "column": each.column,
    }


def _uncovered(gap: Uncovered) -> dict[str, Any]:
    return {"source": gap.source, "target": gap.target, "name": gap.edge.name, "line": gap.edge.line}


def result_json(result: Result) -> dict[str, Any]:
    form: dict[str, Any] = {
        "format": JSON_FORMAT,
        "file": result.file,
        "verdict": result.verdict,
        "outcome": result.outcome,
        "reason": result.reason,
        "engine": result.engine,
        "bound": result.bound,
        "longer_runs": result.longer_runs,
        "count": result.count,
        "truncated": result.is_truncated,
        "paths": [path_json(path) for path in result.paths],
        "diagnostics": [_diagnostic(each) for each in result.diagnostics],
    }
    if result.early_breach:
        form["early_breach"] = path_json(result.early_breach)
    if fault := result.fault:
        form["fault"] = {
            "kind": fault.kind, "subject": fault.subject, "value": fault.value, "limits": list(fault.limits),
            "step": fault.step, "line": fault.at.line, "column": fault.at.column, "picks": _values(fault.picks),
            "message": fault.message,
        }  # fmt: skip
    if found := result.consistency:
        form["consistency"] = {"result": found.result, "included": found.included, "cause": list(found.cause)}
    if result.command == "prove":
        form |= {"proved": result.proved, "proof": result.proof and result.proof._asdict()}
    if why := result.explanation:
        form["explanation"] = {
            "lines": [
                {"kind": each.kind, "text": each.text, "line": each.at.line, "column": each.at.column}
                for each in why.lines
            ],
            "reason": why.reason,
            "minimal": why.is_minimal,
            "nearest_length": why.nearest and why.nearest.length,
            "nearest": why.nearest and path_json(why.nearest),
            "searched": why.searched,
        }
    if cover := result.coverage:
        form["coverage"] = {
            "edges": cover.edges,
            "impossible": list(map(_uncovered, cover.impossible)),
            "undecided": list(map(_uncovered, cover.undecided)),
        }
    return form
