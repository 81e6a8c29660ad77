"""The states that a breadth-first search has found, numbered in the order of finding."""

from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Mapping, MutableSequence, Sequence
from typing import NamedTuple

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.sweep.steps import Endings, Stepper
from cyclone_py.evaluate.compiler import State
from cyclone_py.terms.term import Term

NO_PARENT = -1
BYTES_PER_EDGE = 8
_STATES_AT_ONCE = 100


class HandOver(Exception):
    """Machine code has met a state that it cannot expand."""


class Options(NamedTuple):
    # A starting state that a run comes back to gets a second number.
    revisits_starts: bool = False
    keeps_edges: bool = False
    # If given, a state at a depth need be expanded only if this says so.
    is_useful: Callable[[State, int], bool] | None = None


class Edges(NamedTuple):
    """State s has those from `offsets[s]` to `offsets[s + 1]`. A dead end has one to itself, by transition -1."""

    offsets: MutableSequence[int]
    targets: MutableSequence[int]
    transitions: MutableSequence[int]


class Store(ABC):
    """The first `expanded` of its `count` states have had their successors added, so the rest are the queue."""

    # For each depth whose states are all known, how many lie within it.
    layer_ends: Sequence[int]
    parents: Sequence[int]
    edges: Edges

    def __init__(self, stepper: Stepper, options: Options) -> None:
        self.stepper, self.options = stepper, options
        self.count = self.expanded = self.steps = self.dead_ends = self.bytes = 0

    @abstractmethod
    def state(self, number: int) -> State: ...

    @abstractmethod
    def first_takers(self) -> Mapping[int, int]:
        """For the index of each transition that has been taken, the first state that took it."""

    @abstractmethod
    def grow(self, meter: Meter, depth: float, require: Callable[[int], None]) -> None:
        """Expand some states, but find none deeper than `depth`. `require` is told how many bytes are needed."""

    def find(self, endings: Endings, numbers: range, meter: Meter) -> tuple[int, bool]:
        """Pass over some of the states that have no ending. Gives the next number, and whether it has one."""
        for number in numbers:
            if endings.of(self.state(number), meter):
                return number, True
            if meter.left <= 0:
                return number + 1, False
        return numbers.stop, False

    def truth(self, terms: Sequence[Term], meter: Meter) -> MutableSequence[int]:
        """For each state, a word whose bit i says whether term i holds."""
        values, words = self.stepper.compiler.terms(tuple(terms)), array("q")
        for number in range(self.count):
            holds = values(self.state(number), (), self.stepper.renewed_chooser(meter))
            words.append(sum([1 << i for i, value in enumerate(holds) if value]))
            meter.spend(costs.STATE + len(terms) * costs.GUARD)
        return words


class PythonStore(Store):
    layer_ends: list[int]
    parents: "array[int]"

    def __init__(self, stepper: Stepper, options: Options) -> None:
        super().__init__(stepper, options)
        self.layer_ends, self.parents = [], array("i")
        self.edges = Edges(array("q", [0]), array("i"), array("i"))
        self.states: list[State] = []
        self._numbers: dict[State, int] = {}
        self._first_takers: dict[int, int] = {}

    def state(self, number: int) -> State:
        return self.states[number]

    def first_takers(self) -> Mapping[int, int]:
        return self._first_takers

    def grow(self, meter: Meter, depth: float, require: Callable[[int], None]) -> None:
        if not self.layer_ends:
            self._start(meter)
            return
        require(self.bytes)
        layer_end, is_useful = self.layer_ends[-1], self.options.is_useful
        for number in range(self.expanded, min(self.expanded + _STATES_AT_ONCE, layer_end)):
            if is_useful is None or is_useful(self.states[number], len(self.layer_ends) - 1):
                self._expand(number, meter)
            self.expanded += 1
            if meter.left <= 0:
                break
        if self.expanded == layer_end < self.count:
            self.layer_ends.append(self.count)

    def _start(self, meter: Meter) -> None:
        self.states += dict.fromkeys([step[3] for step in self.stepper.successors(None, meter, ())])
        self._count_new_states(NO_PARENT)
        if not self.options.revisits_starts:
            self._numbers.update(zip(self.states, range(self.count)))
        self.layer_ends.append(self.count)

    def _expand(self, number: int, meter: Meter) -> None:
        states, numbers = self.states, self._numbers
        steps = self.stepper.successors(states[number], meter, numbers)
        for index, _, _, after in steps:
            self._first_takers.setdefault(index, number)
            if numbers.setdefault(after, len(states)) == len(states):
                states.append(after)
        self._count_new_states(number)
        self.steps += len(steps)
        self.dead_ends += not steps
        if self.options.keeps_edges:
            self.edges.targets.extend([numbers[step[3]] for step in steps] or [number])
            self.edges.transitions.extend([step[0] for step in steps] or [-1])
            self.edges.offsets.append(len(self.edges.targets))
            self.bytes += len(steps) * BYTES_PER_EDGE

    def _count_new_states(self, parent: int) -> None:
        if new := len(self.states) - self.count:
            self.parents.extend([parent] * new)
            self.count += new
            self.bytes += new * self.stepper.bytes_per_state
