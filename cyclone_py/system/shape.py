"""What the machines' graphs and the path condition alone say about where a run can be."""

from collections.abc import Iterable, Sequence
from math import inf

from cyclone_py.system.core import Query
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, conjuncts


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


class MachineShape:
    """One machine's graph, in which it stays where it is if some step leaves it out."""

    def __init__(self, query: Query, machine: int) -> None:
        system = query.system
        nodes = range(len(system.machines[machine].nodes))
        moves = [move for each in system.transitions for move in each.moves if move.machine == machine]
        can_rest = len(moves) < len(system.transitions)
        successors = [[node] if can_rest else [] for node in nodes]
        predecessors = [list(each) for each in successors]
        for move in moves:
            successors[move.source].append(move.target)
            predecessors[move.target].append(move.source)
        named = [dict(ending.sources).get(machine) for ending in query.endings]
        ends = nodes if None in named else [node for node in named if node is not None]
        self.from_start = Walks([system.start_of(machine)], successors)
        self.to_end = Walks(ends, predecessors)
        self.steps_from_start = _distances([system.start_of(machine)], successors)
        self.steps_to_end = _distances(ends, predecessors)


class Shape:
    def __init__(self, query: Query) -> None:
        self.machines = [MachineShape(query, number) for number in range(len(query.system.machines))]
        self._has_endings = bool(query.endings)

    def has_walk(self, length: int) -> bool:
        return self._has_endings and all(
            not each.from_start[length].isdisjoint(each.to_end[0]) for each in self.machines
        )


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


def visit_limits(condition: Term) -> tuple[dict[int, tuple[int, float]], bool]:
    """The least and most visits that the condition allows each node, and whether it says nothing else."""
    limits: dict[int, tuple[int, float]] = {}
    says_nothing_else = True
    for part in conjuncts([condition]):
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


def toured_nodes(query: Query) -> list[int]:
    required = {node for node, (least, _) in visit_limits(query.condition)[0].items() if least}
    return sorted({*required, query.system.start_of(0)})


def is_tour(query: Query, lengths: Sequence[int]) -> bool:
    """Whether the answers are exactly the walks that visit each of `toured_nodes` once."""
    limits, says_nothing_else = visit_limits(query.condition)
    if not limits or not says_nothing_else or len(lengths) != 1:
        return False
    system, nodes = query.system, toured_nodes(query)
    allows_once = all(least <= 1 <= most for least, most in (limits.get(node, (0, inf)) for node in nodes))
    has_no_data = not any(action.checks for action in query.actions()) and not system.observer.choices
    return len(nodes) == lengths[0] + 1 and allows_once and has_no_data and not any(t.gate for t in system.transitions)
