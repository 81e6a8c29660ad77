"""The states that a breadth-first search has found, numbered in the order of finding."""

from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.sweep.steps import Endings, Stepper
from cyclone_py.evaluate.compiler import State
from cyclone_py.terms.term import Term

NO_PARENT = -1
_STATES_AT_ONCE = 100


class Options(NamedTuple):
    # A starting state that a run comes back to gets a second number.
    revisits_starts: bool = False
    keeps_edges: bool = False
    # If given, a state at a depth need be expanded only if this says so.
    is_useful: Callable[[State, int], bool] | None = None


class Edges(NamedTuple):
    """State s has those from `offsets[s]` to `offsets[s + 1]`. A dead end has one to itself, by transition -1."""

    offsets: Sequence[int]
    targets: Sequence[int]
    transitions: Sequence[int]


class Store(Protocol):
    """The first `expanded` of its `count` states have had their successors added, so the rest are the queue."""

    @property
    def count(self) -> int: ...
    @property
    def expanded(self) -> int: ...
    @property
    def layer_ends(self) -> Sequence[int]:
        """For each depth whose states are all known, how many lie within it."""

    @property
    def steps(self) -> int: ...
    @property
    def dead_ends(self) -> int: ...
    @property
    def first_takers(self) -> Mapping[int, int]:
        """For the index of each transition that has been taken, the first state that took it."""

    @property
    def edges(self) -> Edges: ...
    @property
    def bytes(self) -> int: ...

    def state(self, number: int) -> State: ...
    def parent(self, number: int) -> int: ...

    def grow(self, meter: Meter, depth: float, require: Callable[[int], None]) -> None:
        """Expand some states, but find none deeper than `depth`. `require` is told how many bytes are needed."""

    def find(self, endings: Endings, numbers: range, meter: Meter) -> tuple[int, bool]:
        """Pass over some of the states that have no ending. Gives the next number, and whether it has one."""

    def truth(self, terms: Sequence[Term], meter: Meter) -> Sequence[int]:
        """For each state, a word whose bit i says whether term i holds."""


class PythonStore:
    def __init__(self, stepper: Stepper, options: Options) -> None:
        self._stepper, self._options = stepper, options
        self._states: list[State] = []
        self._numbers: dict[State, int] = {}
        self._parents = array("i")
        self._offsets, self._targets, self._transitions = array("q", [0]), array("i"), array("i")
        self.edges = Edges(self._offsets, self._targets, self._transitions)
        self.layer_ends: list[int] = []
        self.first_takers: dict[int, int] = {}
        self.expanded = self.steps = self.dead_ends = self.bytes = 0

    @property
    def count(self) -> int:
        return len(self._states)

    def state(self, number: int) -> State:
        return self._states[number]

    def parent(self, number: int) -> int:
        return self._parents[number]

    def grow(self, meter: Meter, depth: float, require: Callable[[int], None]) -> None:
        if not self.layer_ends:
            self._start(meter)
            return
        require(self.bytes)
        count, layer_end, is_useful = self.count, self.layer_ends[-1], self._options.is_useful
        for number in range(self.expanded, min(self.expanded + _STATES_AT_ONCE, layer_end)):
            if is_useful is None or is_useful(self._states[number], len(self.layer_ends) - 1):
                self._expand(number, meter)
            self.expanded += 1
            if meter.left <= 0:
                break
        self.bytes += (self.count - count) * self._stepper.bytes_per_state
        if self.expanded == layer_end < self.count:
            self.layer_ends.append(self.count)

    def _start(self, meter: Meter) -> None:
        self._states += dict.fromkeys([step[3] for step in self._stepper.successors(None, meter, ())])
        self._parents.extend([NO_PARENT] * self.count)
        if not self._options.revisits_starts:
            self._numbers.update(zip(self._states, range(self.count)))
        self.layer_ends.append(self.count)
        self.bytes += self.count * self._stepper.bytes_per_state

    def _expand(self, number: int, meter: Meter) -> None:
        states, numbers = self._states, self._numbers
        steps = self._stepper.successors(states[number], meter, numbers)
        for transition, _, _, after in steps:
            self.first_takers.setdefault(transition, number)
            if numbers.setdefault(after, len(states)) == len(states):
                states.append(after)
                self._parents.append(number)
        self.steps += len(steps)
        self.dead_ends += not steps
        if self._options.keeps_edges:
            self._targets.extend([numbers[step[3]] for step in steps] or [number])
            self._transitions.extend([step[0] for step in steps] or [-1])
            self._offsets.append(len(self._targets))
            self.bytes += 8 * len(steps)

    def find(self, endings: Endings, numbers: range, meter: Meter) -> tuple[int, bool]:
        for number in numbers:
            if endings.of(self._states[number], meter):
                return number, True
            if meter.left <= 0:
                return number + 1, False
        return numbers.stop, False

    def truth(self, terms: Sequence[Term], meter: Meter) -> Sequence[int]:
        values, words = self._stepper.compiler.terms(tuple(terms)), array("q")
        for state in self._states:
            holds = values(state, (), self._stepper.renewed_chooser(meter))
            words.append(sum([1 << i for i, value in enumerate(holds) if value]))
            meter.spend(costs.STATE + len(terms) * costs.GUARD)
        return words
