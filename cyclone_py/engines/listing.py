"""Lists and counts paths from the layered graph of states.

One path may have many runs, so both work on sets of states: all those that one sequence of steps leads to.
"""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from cyclone_py.budget import Meter
from cyclone_py.engines.layers import Layers
from cyclone_py.engines.states import ROOT, StateGraph
from cyclone_py.system.core import Label, Run, System, pick_label
from cyclone_py.system.shape import Shape

# (target, picks)
Step: TypeAlias = tuple[int, Label]
_States: TypeAlias = frozenset[int]

_MOST_SETS_REMEMBERED = 50_000


class Listed(NamedTuple):
    """A path, and one of its runs if values were asked for or it came from the solver."""

    steps: tuple[Step, ...]
    run: Run | None


class _Paths:
    def __init__(self, system: System, lengths: Sequence[int], meter: Meter) -> None:
        self.graph = StateGraph(system, lengths, meter)
        self.layers = Layers(self.graph, Shape(system), lengths)
        self._has_picks = any(move.gate.choices for move in system.all_moves())
        self._labelled: dict[int, list[tuple[Step, int]]] = {}
        self._branches: dict[tuple[_States, _States], list[tuple[Step, _States]]] = {}

    def labelled(self, number: int) -> list[tuple[Step, int]]:
        if number not in self._labelled:
            graph = self.graph
            if self._has_picks:
                found = graph.transitions(graph.keys[number])
                steps = [
                    ((each.move.target, pick_label(each.move, each.picks)), graph.numbers[each.key]) for each in found
                ]
            else:
                steps = [((graph.keys[each][0], ()), each) for each in self.layers.successors[number]]
            self._labelled[number] = steps
        return self._labelled[number]

    def branches(self, states: _States, allowed: _States) -> list[tuple[Step, _States]]:
        if (states, allowed) not in self._branches:
            if len(self._branches) > _MOST_SETS_REMEMBERED:
                self._branches.clear()
            groups: dict[Step, set[int]] = {}
            for number in states:
                for step, successor in self.labelled(number):
                    if successor in allowed:
                        groups.setdefault(step, set()).add(successor)
            self._branches[states, allowed] = [(step, frozenset(groups[step])) for step in sorted(groups)]
            self.graph.meter.spend(5 + 2 * len(states) + 2 * len(groups))
        return self._branches[states, allowed]

    def useful(self, length: int) -> list[_States]:
        """For each step, the states from which the run can still finish at this length."""
        useful, known = [self.layers.finishing(length)], dict[tuple[_States, _States], _States]()
        shared: dict[_States, _States] = {}
        for depth in range(length - 1, -1, -1):
            layer, later = self.layers[depth], useful[-1]
            if (layer, later) not in known:
                found = frozenset([each for each in layer if not later.isdisjoint(self.layers.successors[each])])
                known[layer, later] = shared.setdefault(found, found)
                self.graph.meter.spend(len(layer) / 2)
            useful.append(known[layer, later])
        return useful[::-1]

    def of_length(self, length: int, with_runs: bool) -> Iterator[Listed]:
        useful, steps, sets = self.useful(length), list[Step](), list[_States]()
        stack = [iter(self.branches(frozenset([ROOT]), useful[0]))]
        while stack:
            branch = next(stack[-1], None)
            if branch is None:
                stack.pop()
                del steps[-1:], sets[-1:]
            elif len(steps) == length:
                self.graph.meter.spend(length)
                path = (*steps, branch[0])
                yield Listed(path, self._run(path, [*sets, branch[1]]) if with_runs else None)
            else:
                steps.append(branch[0])
                sets.append(branch[1])
                stack.append(iter(self.branches(branch[1], useful[len(steps)])))

    def _run(self, path: Sequence[Step], sets: Sequence[_States]) -> Run:
        chain = [min(sets[-1])]
        for step, earlier in zip(path[:0:-1], sets[-2::-1]):
            chain.append(min(each for each in earlier if (step, chain[-1]) in self.labelled(each)))
        return self.graph.run_through(chain[::-1], lambda i, taken: pick_label(taken.move, taken.picks) == path[i][1])


def list_paths(system: System, lengths: Sequence[int], meter: Meter, *, with_runs: bool) -> Iterator[Listed | None]:
    """Every path once, shortest first. It pauses only between lengths, in memory that no number of paths grows."""
    paths = _Paths(system, lengths, meter)
    yield from paths.layers.reach(lengths[-1])
    for length in [each for each in lengths if paths.layers.finishing(each)]:
        yield from paths.of_length(length, with_runs)


def count_paths(system: System, lengths: Sequence[int], meter: Meter) -> Generator[int | None, None, None]:
    paths, total = _Paths(system, lengths, meter), 0
    yield from paths.layers.reach(lengths[-1])
    # With one length, states that cannot finish are left out, which keeps the sets few.
    useful = paths.useful(lengths[0]) if len(lengths) == 1 else None
    ways, asked = Counter([frozenset([ROOT])]), frozenset(lengths)
    for length in range(lengths[-1] + 1):
        earlier, ways = ways, Counter()
        for states, count in earlier.items():
            for _, later in paths.branches(states, useful[length] if useful else paths.layers[length]):
                ways[later] += count
            if meter.spend(3):
                yield None
        if length in asked:
            total += sum(
                count for states, count in ways.items() if not states.isdisjoint(paths.layers.finishing(length))
            )
    yield total
