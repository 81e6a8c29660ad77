"""Follows the product's witnesses step by step in the reference."""

from tests.reference.interpreter import AT, Faulted
from tests.reference.steps import Visit, picks_as_text
from tests.reference.values import as_text


def line_of(reference, edge):
    return reference.text.count("\n", 0, edge.start) + 1


def _is_shown(reference, visit, path, step):
    values = {
        name + "".join(f"[{index}]" for index in indices): as_text(value)
        for (name, *indices), value in visit.state.items()
        if name in reference.program.variables
    }
    shown = {name: as_text(value) for name, value in path.values[step].items()}
    if any(shown.get(name, value) != value for name, value in values.items()):
        return False
    assert values.keys() - shown.keys() <= reference.constants()
    moves = [(move.who, move.target, line_of(reference, move.edge), picks_as_text(move.picks)) for move in visit.moves]
    if not reference.spec.machines:
        edge = path.edges[step]
        told = [("", path.nodes[step], edge.line, picks_as_text(path.picks[step]))] if edge else []
        return moves == told and visit.node == path.nodes[step]
    told = [(move.machine, move.target, move.edge.line, picks_as_text(move.picks)) for move in path.moves[step]]
    return moves == told and path.locations[step] == {who: visit.state[AT, who] for who in reference.instances}


def run_of(reference, path):
    """A run with the path's moves and values. Fails if the reference has none."""
    runs = [[visit] for visit in reference.admitted(reference.starts)]
    for step in range(path.length + 1):
        if step:
            runs = [[*run, visit] for run in runs for visit in _next_visits(reference, run[-1])]
        runs = [run for run in runs if run[-1] is not Faulted and _is_shown(reference, run[-1], path, step)]
        assert runs, f"no run has step {step} of {path}"
        runs = list({run[-1].key: run for run in runs}.values())
    return runs[0]


def _next_visits(reference, visit):
    """A stuck run repeats its last state."""
    return reference.next_visits(visit) if reference.after(visit.state) else [Visit(visit.state, visit.state)]
