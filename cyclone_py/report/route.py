"""Where a path goes in the model's graph."""

from typing import NamedTuple

from cyclone_py.model.core import Model
from cyclone_py.results import Move, Path


class Stop(NamedTuple):
    """One step of a path: the node at which it leaves each machine, and its moves by the number of their link."""

    nodes: list[int]
    moves: dict[int, Move]


def route(model: Model, path: Path) -> list[Stop]:
    nodes = {(model.machines[node.machine].name, node.name): number for number, node in enumerate(model.nodes)}
    places = [model.source.excerpt(edge.span)[:2] for edge in model.edges]
    links = {(link.source, link.target, *places[link.edge]): number for number, link in enumerate(model.links)}

    def link_of(move: Move) -> int:
        source, target = nodes[move.machine, move.source], nodes[move.machine, move.target]
        return links[source, target, move.edge.line, move.edge.column]

    stops = []
    for step, name in enumerate(path.nodes):
        location = path.locations[step] if path.locations else {"": name}
        at = [nodes[machine.name, location[machine.name]] for machine in model.machines]
        stops.append(Stop(at, {link_of(move): move for move in _moves(path, step)}))
    return stops


def _moves(path: Path, step: int) -> list[Move]:
    if path.locations:
        return list(path.moves[step])
    edge = path.edges[step] if path.edges else None
    if edge is None:
        return []
    return [Move("", path.nodes[step - 1], path.nodes[step], edge, path.picks[step], path.iterations[step])]
