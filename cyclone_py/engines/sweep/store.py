"""The states that a breadth-first search has found, numbered in the order of finding."""

from abc import ABC, abstractmethod
from array import array
from bisect import bisect_right
from collections.abc import Callable, Mapping, MutableSequence, Sequence
from typing import NamedTuple

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.sweep.steps import Endings, Stepper
from cyclone_py.evaluate.compiler import State
from cyclone_py.terms.arithmetic import TooLarge, Undetermined
from cyclone_py.terms.term import Term

NO_PARENT = -1
BYTES_PER_EDGE = 8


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
    is_native = False

    def __init__(self, stepper: Stepper, options: Options) -> None:
        self.stepper, self.options = stepper, options
        self.count = self.expanded = self.steps = self.dead_ends = self.bytes = 0

    @property
    def depth(self) -> int:
        """Every state within so many steps is known."""
        return len(self.layer_ends) - 1

    def covers(self, bound: float) -> bool:
        layers = len(self.layer_ends)
        return layers > bound or (layers > 0 and self.expanded == self.count)

    def count_within(self, depth: float) -> int:
        """How many of the known states lie within so many steps."""
        if depth < 0:
            return 0
        return self.layer_ends[int(depth)] if depth <= self.depth else self.count

    def depth_of(self, number: int) -> int:
        return bisect_right(self.layer_ends, number)

    def chain_to(self, number: int) -> list[State]:
        """The states of a shortest run."""
        chain = []
        while number != NO_PARENT:
            chain.append(self.state(number))
            number = self.parents[number]
        return chain[::-1]

    @abstractmethod
    def state(self, number: int) -> State: ...

    @abstractmethod
    def first_takers(self) -> Mapping[int, int]:
        """For the index of each transition that has been taken, the first state that took it."""

    @abstractmethod
    def grow(self, meter: Meter, bound: float, require: Callable[[int], None]) -> None:
        """Expand some states, but find none deeper than the bound. `require` is told how many bytes are needed."""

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

    def grow(self, meter: Meter, bound: float, require: Callable[[int], None]) -> None:
        if not self.layer_ends:
            self._start(meter)
            return
        require(self.bytes)
        first, until = self.expanded, meter.spent + costs.GROWTH_AT_ONCE
        try:
            while meter.spent < until and not self.covers(bound):
                self._expand_next(meter)
        except (Undetermined, TooLarge):
            # The states found so far may hold an answer. If not, the next call fails at once.
            if self.expanded == first:
                raise

    def _expand_next(self, meter: Meter) -> None:
        number, is_useful = self.expanded, self.options.is_useful
        if is_useful is None or is_useful(self.states[number], self.depth):
            self._expand(number, meter)
        else:
            meter.spend(costs.STATE)
        self.expanded += 1
        if self.expanded == self.layer_ends[-1] < self.count:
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
