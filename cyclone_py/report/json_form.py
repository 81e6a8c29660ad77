"""Results as JSON. docs/json.md describes the keys."""

import sys
from collections.abc import Iterable
from typing import Any, TypeAlias

from cyclone_py.diagnostics import Diagnostic
from cyclone_py.numerals import digits
from cyclone_py.report.values import exact
from cyclone_py.results import (
    Breach,
    ClaimResult,
    Doubt,
    EdgeTaken,
    Explanation,
    FailedInduction,
    Fault,
    Message,
    Move,
    Path,
    Proof,
    Result,
    Uncovered,
    Value,
    Values,
    Waiting,
)
from cyclone_py.version import JSON_FORMAT

Form: TypeAlias = dict[str, Any]


def value_json(value: Value) -> bool | int | str:
    """An int is a string only if this process's `json` would refuse so many digits."""
    if not isinstance(value, int):
        return exact(value)
    most = sys.get_int_max_str_digits()
    if 0 < most < value.bit_length() and len(digits(abs(value))) > most:
        return digits(value)
    return value


def _values(values: Values) -> Form:
    return {name: value_json(value) for name, value in values.items()}


def _list(values: Iterable[Value]) -> list[bool | int | str]:
    return [value_json(value) for value in values]


def _edge(edge: EdgeTaken | None) -> Form | None:
    return edge and {"name": edge.name, "line": edge.line} | ({"label": edge.label} if edge.label else {})


def _move(move: Move) -> Form:
    return move._asdict() | {"edge": _edge(move.edge), "picks": _values(move.picks)}


def _message(message: Message | None) -> Form | None:
    return message and message._asdict() | {"values": _list(message.values)}


def _waiting(waiting: Waiting) -> Form:
    return waiting._asdict() | {"edge": _edge(waiting.edge)}


def _breach(breach: Breach) -> Form:
    return {"invariant": breach.invariant, "step": breach.step} | ({"property": True} if breach.is_property else {})


def path_json(path: Path) -> Form:
    form: Form = {"nodes": list(path.nodes), "picks": [_values(each) if each else {} for each in path.picks]}
    if path.movers:
        form["movers"] = [list(each) for each in path.movers]
    if path.class_size:
        form["class_size"] = value_json(path.class_size)
    if not path.values:
        return form
    form |= {
        "edges": [_edge(edge) for edge in path.edges],
        "iterations": list(path.iterations),
        "initial": _values(path.initial or {}),
        "choices": [_list(each) for each in path.choices],
        "values": [_values(each) for each in path.values],
        "loop": path.loop,
        "broken": [_breach(each) for each in path.broken],
        "arbitrary": [
            {"operation": op, "dividend": value_json(a), "value": value_json(value)} for op, a, value in path.arbitrary
        ],
        "unchecked": list(path.unchecked),
    }
    if path.locations:
        form["locations"] = [dict(each) for each in path.locations]
        form["moves"] = [[_move(move) for move in each] for each in path.moves]
        form["messages"] = [_message(each) for each in path.messages]
    if path.waiting:
        form["waiting"] = [_waiting(each) for each in path.waiting]
    return form


def _diagnostic(each: Diagnostic) -> Form:
    return {
        "code": each.code.value,
        "severity": each.severity,
        "message": each.message,
        "line": each.line,
        "column": each.column,
    }


def _uncovered(gap: Uncovered) -> Form:
    form = {"source": gap.source, "target": gap.target, "name": gap.edge.name, "line": gap.edge.line}
    return form | {"machine": gap.machine} if gap.machine else form


def _fault(fault: Fault) -> Form:
    return {
        "kind": fault.kind,
        "subject": fault.subject,
        "value": None if fault.value is None else value_json(fault.value),
        "limits": _list(fault.limits),
        "step": fault.step,
        "line": fault.at.line,
        "column": fault.at.column,
        "picks": _values(fault.picks),
        "message": fault.message,
    }


def _doubt(doubt: Doubt) -> Form:
    return {
        "kind": doubt.kind.value,
        "message": doubt.message,
        "line": doubt.at and doubt.at.line,
        "column": doubt.at and doubt.at.column,
        "mend": doubt.mend,
        "run": doubt.run and path_json(doubt.run),
    }


def _proof(proof: Proof | None) -> Form | None:
    return proof and proof._asdict() | {"strengthening": list(proof.strengthening)}


def _failed_induction(step: FailedInduction) -> Form:
    moves = [_move(move) for move in step.moves]
    return step._asdict() | {"before": _values(step.before), "moves": moves, "after": _values(step.after)}


def _claim(claim: ClaimResult) -> Form:
    form: Form = {"name": claim.name, "status": claim.status}
    if claim.witness:
        form |= {"witness": path_json(claim.witness), "shortest": claim.is_shortest}
    if claim.proof:
        form["proof"] = _proof(claim.proof)
    if claim.reason:
        form["reason"] = claim.reason
    if claim.progress:
        form["progress"] = claim.progress._asdict()
    if claim.failed_induction:
        form["failed_induction"] = _failed_induction(claim.failed_induction)
    return form


def _explanation(why: Explanation) -> Form:
    return {
        "lines": [
            {"kind": each.kind, "text": each.text, "line": each.at.line, "column": each.at.column} for each in why.lines
        ],
        "reason": why.reason,
        "minimal": why.is_minimal,
        "nearest_length": why.nearest and why.nearest.length,
        "nearest": why.nearest and path_json(why.nearest),
        "searched": why.searched,
    }


def result_json(result: Result) -> Form:
    return {
        "format": JSON_FORMAT,
        "file": result.file,
        "verdict": result.verdict,
        "outcome": result.outcome,
        "reason": result.reason,
        "engine": result.engine,
        "bound": result.bound,
        "longer_runs": result.longer_runs,
        "count": value_json(result.count),
        "truncated": result.is_truncated,
        "paths": [path_json(path) for path in result.paths],
        "diagnostics": [_diagnostic(each) for each in result.diagnostics],
        **_where_they_apply(result),
    }


def _where_they_apply(result: Result) -> Form:
    form: Form = {}
    if result.defines:
        form["defines"] = dict(result.defines)
    if result.doubts:
        form["doubts"] = [_doubt(each) for each in result.doubts]
    if result.progress:
        form["progress"] = result.progress._asdict()
    if result.early_breach:
        form["early_breach"] = path_json(result.early_breach)
    if result.fault:
        form["fault"] = _fault(result.fault)
    if found := result.consistency:
        form["consistency"] = {"result": found.result, "included": found.included, "cause": list(found.cause)}
    if result.command == "prove":
        form |= {"proved": result.proved, "proof": _proof(result.proof), "claims": list(map(_claim, result.claims))}
    if result.exploration:
        form |= result.exploration._asdict()
    if compared := result.comparison:
        form["comparison"] = {
            "files": list(compared.files),
            "variables": list(compared.variables),
            "nodes": list(compared.nodes),
            "every_length": compared.every_length,
            "only_in": compared.only_in,
            "sequence": [_values(each) for each in compared.sequence],
        }
    if result.explanation:
        form["explanation"] = _explanation(result.explanation)
    if cover := result.coverage:
        form["coverage"] = {
            "edges": cover.edges,
            "impossible": list(map(_uncovered, cover.impossible)),
            "undecided": list(map(_uncovered, cover.undecided)),
        }
    return form
