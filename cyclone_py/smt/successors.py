"""A successor for each node of a graph, so that each is also entered once. That makes cycles which cover the nodes."""

from collections.abc import Collection, Iterable, Sequence
from typing import TypeAlias

from cyclone_py.budget import Meter
from cyclone_py.smt.encoding import Logic
from cyclone_py.smt.solver import Context, Solver
from cyclone_py.smt.text import at_most, conjunction, disjunction

Arc: TypeAlias = tuple[int, int]


class Successors:
    def __init__(self, context: Context, nodes: Sequence[int], arcs: Iterable[Arc]) -> None:
        names = self._names = {(a, b): f"|{a} to {b}|" for a, b in arcs}
        lines = [f"(declare-const {name} Bool)" for name in names.values()]
        for end in (0, 1):
            groups: dict[int, list[str]] = {node: [] for node in nodes}
            for arc, name in names.items():
                groups[arc[end]].append(name)
            lines += [f"(assert (and {disjunction(group)} {at_most(1, group)}))" for group in groups.values()]
        if len(nodes) > 2:
            lines += [
                f"(assert (not (and {names[a, b]} {names[b, a]})))" for a, b in names if a < b and (b, a) in names
            ]
        self._solver = Solver(context, Logic.FINITE)
        self._solver.add("\n".join(lines))

    def choose(self, meter: Meter) -> dict[int, int] | None:
        if not self._solver.check((), meter):
            return None
        true = self._solver.solution().true
        return {a: b for (a, b), name in self._names.items() if name in true}

    def forbid(self, arcs: Iterable[Arc]) -> None:
        self._solver.add(f"(assert (not {conjunction([self._names[arc] for arc in arcs])}))")

    def require_exit(self, nodes: Collection[int]) -> None:
        exits = [name for (a, b), name in self._names.items() if a in nodes and b not in nodes]
        self._solver.add(f"(assert {disjunction(exits)})")
