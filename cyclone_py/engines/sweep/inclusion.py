"""Whether two systems show the same sequences of values, with repeats ignored.

This is the subset construction. Each run of one system is followed by the set of all states that the other can be in
after showing the same sequence. Where that set becomes empty, the run is one that only the first system has.
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import count
from typing import NamedTuple, TypeAlias

from cyclone_py.budget import Inapplicable, Meter
from cyclone_py.engines.protocol import Method, NoneWithin, Proved
from cyclone_py.engines.sweep.memory import Memory
from cyclone_py.engines.sweep.steps import Stepper
from cyclone_py.evaluate.compiler import State
from cyclone_py.system.core import Assignment, Run, System

# What a state shows, or None if it shows nothing.
Shown: TypeAlias = Hashable | None

# A system may take unseen steps for ever. After so many states, what it has not yet shown is left open.
_MOST_UNSEEN_STATES = 100_000
_BYTES_PER_PAIR = 250


class Side:
    """One system. The state None stands before its start."""

    def __init__(self, system: System, show: Callable[[Assignment], Shown]) -> None:
        self.stepper, self._show = Stepper(system), show
        self._successors: dict[State | None, list[tuple[State, Shown]]] = {}

    @property
    def states(self) -> int:
        return len(self._successors)

    def successors(self, state: State | None, meter: Meter) -> list[tuple[State, Shown]]:
        if state not in self._successors:
            cells, states = (
                self.stepper.system.cells,
                dict.fromkeys(step[3] for step in self.stepper.steps(state, meter)),
            )
            self._successors[state] = [(each, self._show(dict(zip(cells, each)))) for each in states]
        meter.spend(len(self._successors[state]))
        return self._successors[state]


class _Follower(NamedTuple):
    """The states in which a system has just shown the last item of a sequence. They may not be all."""

    last: Shown
    states: frozenset[State | None]
    is_partial: bool = False


_Pair: TypeAlias = tuple[State | None, _Follower]


class Difference(NamedTuple):
    """A run of the side with this number whose sequence the other lacks."""

    side: int
    run: Run


class _Inclusion:
    """Breadth first through the leader's runs."""

    def __init__(self, leader: Side, other: Side) -> None:
        self.leader, self.other = leader, other
        self.layer: list[_Pair] = [(None, _Follower(None, frozenset([None])))]
        self.parents: dict[_Pair, _Pair | None] = {self.layer[0]: None}
        self._followers: dict[_Follower, tuple[dict[Shown, _Follower], bool]] = {}

    def advance(self, meter: Meter) -> Run | None:
        """Go one step deeper."""
        layer, self.layer = self.layer, []
        for pair in layer:
            state, follower = pair
            for successor, shown in self.leader.successors(state, meter):
                after = follower if shown in (None, follower.last) else self._after(follower, shown, meter)
                if after is None:
                    return self._run(pair, successor, meter)
                if (successor, after) not in self.parents:
                    self.parents[successor, after] = pair
                    self.layer.append((successor, after))
        return None

    def _after(self, follower: _Follower, shown: Shown, meter: Meter) -> _Follower | None:
        if follower not in self._followers:
            self._followers[follower] = self._continuations(follower, meter)
        continuations, is_partial = self._followers[follower]
        if shown not in continuations and is_partial:
            raise Inapplicable(f"a spec can visit over {_MOST_UNSEEN_STATES:,} states without showing a change")
        return continuations.get(shown)

    def _continuations(self, follower: _Follower, meter: Meter) -> tuple[dict[Shown, _Follower], bool]:
        seen, queue, changed = set(follower.states), list(follower.states), dict[Shown, set[State | None]]()
        for state in queue:
            for successor, shown in self.other.successors(state, meter):
                if shown not in (None, follower.last):
                    changed.setdefault(shown, set()).add(successor)
                elif successor not in seen and len(seen) < _MOST_UNSEEN_STATES:
                    seen.add(successor)
                    queue.append(successor)
        is_partial = follower.is_partial or len(seen) >= _MOST_UNSEEN_STATES
        return {shown: _Follower(shown, frozenset(states), is_partial) for shown, states in changed.items()}, is_partial

    def _run(self, pair: _Pair | None, last: State, meter: Meter) -> Run:
        chain = [last]
        while pair and pair[0] is not None:
            chain.append(pair[0])
            pair = self.parents[pair]
        stepper = self.leader.stepper
        return stepper.run_of(stepper.steps_through(chain[::-1], meter))


class Comparing:
    """It races with nothing, so it never pauses. The bound is on the run that is shown, not on the one it lacks."""

    def __init__(self, sides: Sequence[Side], bound: int | None, memory: Memory) -> None:
        self._sides, self._bound, self._memory = sides, bound, memory

    def resume(self, meter: Meter) -> Difference | NoneWithin | Proved:
        first, second = self._sides
        directions = [_Inclusion(first, second), _Inclusion(second, first)]
        for depth in count() if self._bound is None else range(self._bound + 1):
            for number, direction in enumerate(directions):
                if run := direction.advance(meter):
                    return Difference(number, run)
            meter.safe_depth, meter.states = depth, sum(len(each.parents) for each in directions)
            meter.budget.position = (depth, self._bound or 0)
            stored = sum(2 * side.states * side.stepper.bytes_per_state for side in self._sides)
            self._memory.require(stored + meter.states * _BYTES_PER_PAIR, self)
            if not any(each.layer for each in directions):
                return Proved(Method.EXHAUSTION, meter.states)
        return NoneWithin()
