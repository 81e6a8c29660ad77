"""Replays a witness that `check --json` saved, against a model that may have been edited since."""

import json
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from cyclone_py.checker.simulation import Blocked, Inputs, Simulation, read_value
from cyclone_py.checker.witness import edge_taken, free_starts, recorded_choices
from cyclone_py.diagnostics import Code, Diagnostic, SpecError
from cyclone_py.model.terms import default_value
from cyclone_py.system.core import Move
from cyclone_py.version import JSON_FORMAT


class Saved(NamedTuple):
    nodes: Sequence[str]
    edges: Sequence[Mapping[str, Any] | None]
    picks: Sequence[Mapping[str, Any]]
    initial: Mapping[str, Any]
    choices: Sequence[Sequence[Any]]
    values: Sequence[Mapping[str, Any]]
    arbitrary: Mapping[tuple[str, Any], Any]
    ends_in_fault: bool


class Stop(NamedTuple):
    """The first step that the model does not repeat. `is_saved_fault` if it faults there, as it did."""

    step: int
    reason: str
    is_saved_fault: bool = False


def read_saved(text: str, number: int) -> Saved:
    """The numbered path of the result. Raises SpecError."""

    def refuse(message: str) -> SpecError:
        return SpecError(Diagnostic(Code.FILE, message))

    try:
        result = json.loads(text)
        if result["format"] > JSON_FORMAT:
            raise refuse(f"this witness has format {result['format']}, which needs a newer cyclone_py")
        paths = result["paths"] or [path for path in [result.get("early_breach")] if path]
        if number >= len(paths):
            raise refuse(f"the result holds {len(paths)} path(s), so there is no path {number}")
        path = paths[number]
        if "values" not in path:
            raise refuse("the path has no values; save it with 'cyclone check --json --values'")
        saved = Saved(
            nodes=[str(name) for name in path["nodes"]],
            edges=[edge and dict(edge) for edge in path["edges"]],
            picks=[dict(each) for each in path["picks"]],
            initial=dict(path["initial"]),
            choices=[list(each) for each in path["choices"]],
            values=[dict(each) for each in path["values"]],
            arbitrary={
                (each["operation"], _exact(each["dividend"])): _exact(each["value"])
                for each in path.get("arbitrary", ())
            },
            ends_in_fault=result["verdict"] == "fault",
        )
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise refuse(f"this is not one result of 'cyclone check --json' ({type(error).__name__}: {error})") from None
    if {len(each) for each in (saved.edges, saved.picks, saved.choices, saved.values)} != {
        len(saved.nodes)
    } or not saved.nodes:
        raise refuse("the path's lists do not all have one entry for each node")
    groups = (*saved.choices, *(each.values() for each in (saved.initial, *saved.values)))
    if any(isinstance(value, str) and value.endswith("?") for values in groups for value in values):
        raise refuse("the path holds an irrational value, which cannot be replayed exactly")
    return saved


def _exact(written: Any) -> Any:
    return Fraction(*map(int, written.split("/"))) if isinstance(written, str) else int(written)


def replay_saved(simulation: Simulation, saved: Saved) -> Stop | None:
    """Leaves the simulation after the last step that the model repeats."""
    simulation.use_arbitrary(saved.arbitrary)
    for step, name in enumerate(saved.nodes):
        reasons = []
        for move in _candidates(simulation, saved, step):
            try:
                simulation.advance(move, _inputs(simulation, saved, step, move))
            except Blocked as blocked:
                reasons.append(str(blocked))
                continue
            difference = next(_differences(simulation, saved.values[step]), None)
            if difference is None:
                break
            simulation.undo()
            reasons.append(difference)
        else:
            missing = (
                f"no edge with those picks leads from {saved.nodes[step - 1]} to {name}"
                if step
                else f"{name} is not the start node"
            )
            reason = next(iter(reasons), missing)
            return Stop(
                step, reason, saved.ends_in_fault and step == len(saved.nodes) - 1 and reason.startswith("it faults")
            )
    return None


def _candidates(simulation: Simulation, saved: Saved, step: int) -> list[Move]:
    """Lines move when a file is edited, so the saved edge's name and line only rank the parallel edges."""
    model, edge = simulation.model, saved.edges[step] or {}

    def unlikeness(move: Move) -> tuple[bool, bool]:
        own = edge_taken(model, model.edges[move.link.edge]) if move.link else None
        return (own.name != edge.get("name"), own.line != edge.get("line")) if own else (False, False)

    moves = simulation.system.moves[simulation.node]
    arriving = [move for move in moves if simulation.system.names[move.target] == saved.nodes[step]]
    fitting = [move for move in arriving if {pick.value.name for pick in move.gate.choices} == set(saved.picks[step])]
    return sorted(fitting, key=unlikeness)


def _inputs(simulation: Simulation, saved: Saved, step: int, move: Move) -> Inputs:
    model = simulation.model
    written = [(pick, saved.picks[step][pick.value.name]) for pick in move.gate.choices]
    written += zip(recorded_choices(model, move.target, is_first=step == 0, is_last=False), saved.choices[step])
    if step == 0:
        written += [
            (start, saved.initial[cell.value.name])
            for cell, start in free_starts(model).items()
            if cell.value.name in saved.initial
        ]
    inputs = {each: default_value(each) for each in simulation.unknowns(move)}
    return inputs | {unknown: read_value(unknown, value) for unknown, value in written}


def _differences(simulation: Simulation, values: Mapping[str, Any]) -> Iterator[str]:
    for name, value in simulation.values().items():
        if name in values and str(value) != str(values[name]):
            now, before = (str(each).lower() if isinstance(each, bool) else each for each in (value, values[name]))
            yield f"{name} is now {now}, and the saved run has {before}"
