"""Replays a witness that `check --json` saved, against a model that may have been edited since."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from cyclone_py.checker.saved_file import Saved, SavedEdge
from cyclone_py.checker.simulation import Blocked, Inputs, Simulation, read_value
from cyclone_py.checker.witness import edge_taken, free_starts, recorded_choices
from cyclone_py.system.core import Move
from cyclone_py.terms.term import default_value


class Stop(NamedTuple):
    """The first step that the model does not repeat. `is_saved_fault` if it faults there, as it did."""

    step: int
    reason: str
    is_saved_fault: bool = False


def replay_saved(simulation: Simulation, saved: Saved) -> Stop | None:
    """Leaves the simulation after the last step that the model repeats."""
    while simulation.moves:
        simulation.undo()
    simulation.use_arbitrary(saved.arbitrary)
    for step, name in enumerate(saved.nodes):
        reasons: list[Blocked] = []
        for move in _candidates(simulation, saved, step):
            try:
                simulation.advance(move, _inputs(simulation, saved, step, move))
            except Blocked as blocked:
                reasons.append(blocked)
                continue
            difference = next(_differences(simulation, saved.values[step]), None)
            if difference is None:
                break
            simulation.undo()
            reasons.append(Blocked(difference))
        else:
            missing = (
                f"no edge with those picks leads from {saved.nodes[step - 1]} to {name}"
                if step
                else f"{name} is not the start node"
            )
            reason = next(iter(reasons), Blocked(missing))
            return Stop(step, str(reason), saved.ends_in_fault and step == len(saved.nodes) - 1 and reason.is_fault)
    return None


def _candidates(simulation: Simulation, saved: Saved, step: int) -> list[Move]:
    """Lines move when a file is edited, so the saved edge's name and line only rank the parallel edges."""
    model, edge = simulation.model, saved.edges[step] or SavedEdge(None, None)

    def unlikeness(move: Move) -> tuple[bool, bool]:
        own = edge_taken(model, model.edges[move.link.edge]) if move.link else None
        return (own.name != edge.name, own.line != edge.line) if own else (False, False)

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
