"""Visit-once conditions: a successor for each node, with cycles cut as they appear."""

from collections.abc import Iterator
from typing import Any

from cyclone_py.budget import Meter
from cyclone_py.smt.printer import conjunction, disjunction
from cyclone_py.smt.solver import Solver
from cyclone_py.smt.step import at_most
from cyclone_py.system.core import BEFORE, Run, System
from cyclone_py.system.shape import toured_nodes


def tours(context: Any, system: System, meter: Meter) -> Iterator[Run | None]:
    """Every tour once. The last node leads back to the start, so a tour is one cycle through all nodes."""
    nodes, (start,) = toured_nodes(system), system.moves[BEFORE]
    inner = set(nodes) - {start.target}
    keys = {
        (move.source, move.target): move.key
        for node in nodes
        for move in system.moves[node]
        if move.target in inner and move.target != node
    }
    pairs = [*keys, *((node, start.target) for node in nodes if node in system.finish and (node in inner or not inner))]
    arcs = {pair: f"|{pair[0]} to {pair[1]}|" for pair in pairs}
    lines = [f"(declare-const {name} Bool)" for name in arcs.values()]
    for end in (0, 1):
        groups: dict[int, list[str]] = {node: [] for node in nodes}
        for pair, name in arcs.items():
            groups[pair[end]].append(name)
        lines += [f"(assert (and {disjunction(group)} {at_most(1, group)}))" for group in groups.values()]
    if len(nodes) > 2:
        lines += [
            f"(assert (not (and {name} {arcs[b, a]})))" for (a, b), name in arcs.items() if a < b and (b, a) in arcs
        ]
    solver = Solver(context, "finite")
    solver.add("\n".join(lines))
    while (yield from solver.check((), meter)):
        true = solver.solution().true
        meter.spend(5 * len(arcs))
        cycles = _cycles({a: b for (a, b), name in arcs.items() if name in true}, start.target)
        if len(cycles) == 1:
            path = list(zip(cycles[0], cycles[0][1:]))
            yield Run([start.key, *(keys[pair] for pair in path)], [{}] * len(nodes))
            solver.add(f"(assert (not {conjunction([arcs[pair] for pair in path])}))")
        for cycle in map(set, cycles) if len(cycles) > 1 else ():
            solver.add(
                f"(assert {disjunction([name for (a, b), name in arcs.items() if a in cycle and b not in cycle])})"
            )


def _cycles(successor: dict[int, int], first: int) -> list[list[int]]:
    cycles = []
    while successor:
        node, cycle = first if first in successor else next(iter(successor)), []
        while node in successor:
            cycle.append(node)
            node = successor.pop(node)
        cycles.append(cycle)
    return cycles
