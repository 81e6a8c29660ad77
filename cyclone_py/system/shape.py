"""What the graph and the path condition alone say about where a run can be."""

from collections.abc import Iterable, Sequence
from math import inf

from cyclone_py.system.core import BEFORE, System
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import conjuncts


class Walks:
    """`self[k]` is the set of nodes that exactly k steps lead to. Repeating sets are computed once."""

    def __init__(self, first: Iterable[int], neighbours: Sequence[Sequence[int]]) -> None:
        self._neighbours = neighbours
        self._sets = [frozenset(first)]
        self._position = {self._sets[0]: 0}
        self._cycle_start: int | None = None

    def __getitem__(self, steps: int) -> frozenset[int]:
        while steps >= len(self._sets) and self._cycle_start is None:
            following = frozenset().union(*[self._neighbours[node] for node in self._sets[-1]])
            self._cycle_start = self._position.get(following)
            if self._cycle_start is None:
                self._position[following] = len(self._sets)
                self._sets.append(following)
        if steps >= len(self._sets) and self._cycle_start is not None:
            steps = self._cycle_start + (steps - self._cycle_start) % (len(self._sets) - self._cycle_start)
        return self._sets[steps]


class Shape:
    def __init__(self, system: System) -> None:
        successors = [[move.target for move in group] for group in system.moves]
        predecessors: list[list[int]] = [[] for _ in system.names]
        for source, targets in enumerate(successors[:BEFORE]):
            for target in targets:
                predecessors[target].append(source)
        self.from_start = Walks(successors[BEFORE], successors)
        self.to_finish = Walks(system.finish, predecessors)
        self.steps_from_start = _distances(successors[BEFORE], successors[:BEFORE])
        self.steps_to_finish = _distances(system.finish, predecessors)

    def has_walk(self, length: int) -> bool:
        return not self.from_start[length].isdisjoint(self.to_finish[0])


def _distances(origins: Iterable[int], neighbours: Sequence[Sequence[int]]) -> list[float]:
    distances, queue = [inf] * len(neighbours), list(origins)
    for node in queue:
        distances[node] = 0
    for node in queue:
        for other in neighbours[node]:
            if distances[other] == inf:
                distances[other] = distances[node] + 1
                queue.append(other)
    return distances


def visit_limits(system: System) -> tuple[dict[int, tuple[int, float]], bool]:
    """The least and most visits that the condition allows each node, and whether it says nothing else."""
    limits: dict[int, tuple[int, float]] = {}
    says_nothing_else = True
    for part in conjuncts([system.condition]):
        atom = part.args[0] if part.op is Op.NOT else part
        pattern = atom.value
        is_about_one_node = atom.op is Op.PATTERN and pattern.offset is None and len(pattern.slots) == 1
        if not is_about_one_node or (atom is not part and (pattern.least, pattern.most) != (1, None)):
            says_nothing_else = False
            continue
        least, most = (pattern.least, inf if pattern.most is None else pattern.most) if atom is part else (0, 0)
        for node in pattern.slots[0][1]:
            old_least, old_most = limits.get(node, (0, inf))
            limits[node] = max(least, old_least), min(most, old_most)
    return limits, says_nothing_else


def toured_nodes(system: System) -> list[int]:
    required = {node for node, (least, _) in visit_limits(system)[0].items() if least}
    return sorted(required.union(move.target for move in system.moves[BEFORE]))


def is_tour(system: System, lengths: Sequence[int]) -> bool:
    """Whether the answers are exactly the walks that visit each of `toured_nodes` once."""
    limits, says_nothing_else = visit_limits(system)
    if not limits or not says_nothing_else or len(lengths) != 1 or len(system.moves[BEFORE]) != 1:
        return False
    nodes = toured_nodes(system)
    allows_once = all(least <= 1 <= most for least, most in (limits.get(node, (0, inf)) for node in nodes))
    has_no_data = not any(action.checks or action.choices for action in (*system.watch, *system.finish.values()))
    has_no_data &= not any(move.gate or move.effect.checks for move in system.all_moves())
    return len(nodes) == lengths[0] + 1 and allows_once and has_no_data
