"""Lists and counts paths from the layered graph of states.

One path may have many runs, so both work on sets of states: all those that one sequence of steps leads to.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TypeAlias

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.protocol import Listed
from cyclone_py.engines.sweep.distances import Distances
from cyclone_py.engines.sweep.layers import ROOT, Layers, States
from cyclone_py.engines.sweep.memory import Memory
from cyclone_py.engines.sweep.steps import Step, assignment
from cyclone_py.evaluate.compiler import State
from cyclone_py.system.core import Query, Run, StepLabel, step_label

_Branch: TypeAlias = tuple[StepLabel, States]

_MOST_REMEMBERED = 50_000
_BYTES_PER_STEP = 64


class _Branching:
    """The layers, seen as a deterministic graph whose nodes are sets of states."""

    def __init__(self, query: Query, lengths: Sequence[int], memory: Memory) -> None:
        self.layers, self.lengths = Layers(query, Distances(query), lengths, memory, uses_symmetry=False), lengths
        self.label = lru_cache(_MOST_REMEMBERED)(self._label)
        self._labelled: dict[int, dict[tuple[StepLabel, int], Step]] = {}
        self._branches: dict[tuple[States, States], list[_Branch]] = {}

    def _label(self, index: int, picks: State) -> StepLabel:
        transition = self.layers.stepper.transitions[index]
        return step_label(transition, assignment(transition.gate.choices, picks))

    def labelled(self, number: int, meter: Meter) -> dict[tuple[StepLabel, int], Step]:
        """A step from the state for each label and successor."""
        if number not in self._labelled:
            layers = self.layers
            steps = layers.stepper.steps(None if number == ROOT else layers.states[number], meter)
            layers.hold(len(steps) * _BYTES_PER_STEP)
            self._labelled[number] = {
                (self.label(*step[:2]), layers.numbers[step[3]]): step for step in reversed(steps)
            }
        return self._labelled[number]

    def branches(self, states: States, allowed: States, meter: Meter) -> list[_Branch]:
        if (states, allowed) not in self._branches:
            if len(self._branches) > _MOST_REMEMBERED:
                self._branches.clear()
            groups: dict[StepLabel, set[int]] = {}
            for number in states:
                for label, successor in self.labelled(number, meter):
                    if successor in allowed:
                        groups.setdefault(label, set()).add(successor)
            self._branches[states, allowed] = [(label, frozenset(groups[label])) for label in sorted(groups)]
            meter.spend((1 + len(states) + len(groups)) * costs.STEP_KEPT)
        return self._branches[states, allowed]

    def useful(self, length: int, meter: Meter) -> list[States]:
        """For each step, the states from which the run can still end at this length."""
        layers, known, shared = self.layers, dict[tuple[States, States], States](), dict[States, States]()
        useful = [layers.finishing(length, meter)]
        for depth in range(length - 1, -1, -1):
            layer, later = layers[depth], useful[-1]
            if (layer, later) not in known:
                found = frozenset([each for each in layer if not later.isdisjoint(layers.successors[each])])
                known[layer, later] = shared.setdefault(found, found)
                meter.spend(len(layer) * costs.STATE_IN_SET)
            useful.append(known[layer, later])
        return useful[::-1]


class Listing(_Branching):
    """Every path once, shortest first, depth first within a length, in memory that no number of paths grows."""

    def __init__(self, query: Query, lengths: Sequence[int], memory: Memory, *, with_runs: bool) -> None:
        super().__init__(query, lengths, memory)
        self._with_runs = with_runs
        # The lengths that are left, longest first, and the useful states for the one in hand.
        self._left: list[int] | None = None
        self._useful: list[States] = []
        # The path so far, whose first label is the start's, and the branches that are left to try along it.
        self._labels: list[StepLabel] = []
        self._sets: list[States] = []
        self._stack: list[Iterator[_Branch]] = []
        self._labels_on_runs: set[StepLabel] = set()
        self._needs_run = True

    def resume(self, meter: Meter) -> Listed | None:
        if self._left is None:
            self.layers.reach(self.lengths[-1], meter)
            self._left = [each for each in self.lengths if self.layers.finishing(each, meter)][::-1]
        while (path := self._next_path(meter)) is None and self._left:
            self._useful = self.useful(self._left.pop(), meter)
            self._stack.append(iter(self.branches(frozenset([ROOT]), self._useful[0], meter)))
        return path

    def _next_path(self, meter: Meter) -> Listed | None:
        labels, sets, stack, useful = self._labels, self._sets, self._stack, self._useful
        while stack:
            branch = next(stack[-1], None)
            if branch is None:
                stack.pop()
                del labels[-1:], sets[-1:]
                continue
            label, states = branch
            if label not in self._labels_on_runs:
                self._labels_on_runs.add(label)
                self._needs_run = True
            if len(stack) == len(useful):
                meter.spend(len(stack))
                run = self._run([*labels, label], [*sets, states], meter) if self._needs_run else None
                self._needs_run = self._with_runs
                return Listed((*labels[1:], label) if labels else (), run)
            labels.append(label)
            sets.append(states)
            stack.append(iter(self.branches(states, useful[len(stack)], meter)))
        return None

    def _run(self, labels: Sequence[StepLabel], sets: Sequence[States], meter: Meter) -> Run:
        number, steps = min(sets[-1]), []
        for label, earlier in zip(labels[::-1], [*sets[-2::-1], frozenset([ROOT])]):
            wanted = (label, number)
            number = min(each for each in earlier if wanted in self.labelled(each, meter))
            steps.append(self.labelled(number, meter)[wanted])
        return self.layers.endings.run_of(steps[::-1], meter)


class Counting(_Branching):
    """Carries the number of paths that lead to each set of states from one length to the next."""

    def __init__(self, query: Query, lengths: Sequence[int], memory: Memory) -> None:
        super().__init__(query, lengths, memory)
        self._asked, self._useful = frozenset(lengths), list[States]()
        self._earlier, self._ways = Counter([frozenset([ROOT])]), Counter[States]()
        self._length = self._total = 0

    def resume(self, meter: Meter) -> int:
        layers = self.layers
        layers.reach(self.lengths[-1], meter)
        if len(self.lengths) == 1 and not self._useful:
            # Leaving out the states that cannot end in time keeps the sets few.
            self._useful = self.useful(self.lengths[0], meter)
        while self._length <= self.lengths[-1]:
            allowed = self._useful[self._length] if self._useful else layers[self._length]
            while self._earlier:
                meter.checkpoint()
                states, count = self._earlier.popitem()
                for _, later in self.branches(states, allowed, meter):
                    self._ways[later] += count
                meter.spend(costs.STEP_KEPT)
            if self._length in self._asked:
                ends = layers.finishing(self._length, meter)
                self._total += sum(count for states, count in self._ways.items() if not states.isdisjoint(ends))
            self._earlier, self._ways, self._length = self._ways, Counter(), self._length + 1
        return self._total
