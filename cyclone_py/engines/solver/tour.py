"""Visit-once conditions: a successor for each node, with cycles cut as they appear."""

from itertools import pairwise
from math import inf

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.smt.solver import Context
from cyclone_py.smt.successors import Successors
from cyclone_py.system.core import Query, Run
from cyclone_py.system.shape import toured_nodes


class Tours:
    """Every tour once. The last node leads back to the start, so a tour is one cycle through all nodes."""

    def __init__(self, context: Context, query: Query, most: float = inf) -> None:
        nodes, start = toured_nodes(query), query.system.start_of(0)
        inner = set(nodes) - {start}
        self._start, self._left = start, most
        self._keys = {
            (move.source, move.target): each.key
            for each in query.system.transitions
            for move in each.moves
            if move.target in inner and move.source != move.target and (move.source in inner or move.source == start)
        }
        self._endings = {
            node: ending.key for ending in query.endings for node in (dict(ending.sources).values() or nodes)
        }
        returns = [(node, start) for node in sorted(inner) or [start] if node in self._endings]
        self._successors = Successors(context, nodes, [*self._keys, *returns])

    def resume(self, meter: Meter) -> Run | None:
        while self._left and (successor := self._successors.choose(meter)):
            meter.spend(costs.SOLVED_ARC * len(self._keys))
            cycles = _cycles(successor, self._start)
            if len(cycles) == 1:
                arcs = list(pairwise(cycles[0]))
                self._successors.forbid(arcs)
                self._left -= 1
                return Run([self._keys[arc] for arc in arcs], [{}] * len(cycles[0]), self._endings[cycles[0][-1]])
            for cycle in cycles:
                self._successors.require_exit(set(cycle))
        return None


def _cycles(successor: dict[int, int], first: int) -> list[list[int]]:
    cycles = []
    while successor:
        node, cycle = first if first in successor else next(iter(successor)), []
        while node in successor:
            cycle.append(node)
            node = successor.pop(node)
        cycles.append(cycle)
    return cycles
