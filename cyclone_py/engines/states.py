"""The graph of a system's concrete states, explored on demand."""

from collections.abc import Callable, Generator, Sequence
from fractions import Fraction
from itertools import compress
from math import inf
from typing import Any, NamedTuple, TypeAlias, TypeVar

from cyclone_py.budget import Meter
from cyclone_py.evaluate.machine import Machine, Reading, State, Step
from cyclone_py.evaluate.monitor import DEAD, Monitor
from cyclone_py.evaluate.offers import Offer, TooMany
from cyclone_py.evaluate.renaming import renamings, representative
from cyclone_py.system.core import BEFORE, Move, Run, System
from cyclone_py.terms.arithmetic import TooLarge, Undetermined, bits
from cyclone_py.terms.term import TRUE, Term
from cyclone_py.terms.types import Type

T = TypeVar("T")
# (node, state of the path condition's monitor, values)
Key: TypeAlias = tuple[int, int, State]

ROOT = 0
_MOST_BYTES = 600_000_000
_MOST_VALUES_AT_ONCE = 5_000_000
_STATES_PER_WEIGHING, _BITS_PER_EFFORT, _EFFORT_OF_A_FRACTION = 100, 64, 6
_ONCE: tuple[tuple[State, State], ...] = (((), ()),)


class Transition(NamedTuple):
    move: Move
    picks: State
    # Those of the effect, then those of the watch.
    choices: State
    key: Key


class _Plan(NamedTuple):
    """For one node: a function that tests all of its guards without picks, and each move's compiled parts."""

    guards: Reading | None
    moves: Sequence[tuple[Move, int, Step | None, Step | None, Step | None]]
    effort: float


def grows_slowly(layer: int, following: int) -> bool:
    return following <= 1.4 * layer + 4


def _without_twins(
    ways: Sequence[tuple[State, State]], move: Move, twins: Sequence[tuple[Type, set[int]]]
) -> Sequence[tuple[State, State]]:
    """A swap of twins renames the later picks too, so only a set's first pick is thinned out."""
    for scalars, values in twins:
        first = next((i for i, pick in enumerate(move.gate.choices) if pick.value.type == scalars), None)
        ways = ways if first is None else [way for way in ways if way[1][first] not in values]
    return ways


class StateGraph:
    """States are numbers. ROOT stands before the start node, and its successors end the runs of length 0."""

    def __init__(
        self,
        system: System,
        lengths: Sequence[int],
        meter: Meter,
        offer: Offer | None = None,
        *,
        merge_renamings: bool = False,
    ) -> None:
        self.system, self.meter, self.offer = system, meter, offer or Offer(_MOST_VALUES_AT_ONCE)
        self.machine = Machine(system.cells)
        self.monitor = Monitor(system.condition, lengths)
        self.renamings = renamings(system.variables, self.machine.slots) if merge_renamings else []
        self.keys: list[Key] = [(BEFORE, 0, self.machine.blank)]
        self.numbers: dict[Key, int] = {}
        self._plans: list[_Plan | None] = [None] * len(system.moves)
        self._most_states = _MOST_BYTES // (330 + 10 * len(system.cells))
        self._effort_per_state = 1.5 + len(system.cells) / 40 + sum(6 + each.size / 3 for each in self.renamings)
        self._effort_of_numbers = self._next_weighing = 0
        # A watch without choices changes nothing in a state that it has already seen.
        self._watch_is_idempotent = not any(action.choices for action in system.watch) and not self.renamings

    def _plan(self, node: int) -> _Plan:
        system, machine, entries, guards = self.system, self.machine, [], []
        compiled = machine.characters_compiled
        for move in system.moves[node]:
            gate, effect, watch = move.gate, move.effect, system.watch[move.target]
            guards.append(TRUE if gate.choices else system.terms.and_(*gate.conditions))
            entries.append((
                move,
                move.target,
                machine.step(gate, is_gate=True) if gate.choices else None,
                machine.step(effect, gate.choices) if effect else None,
                machine.step(watch) if watch else None,
            ))  # fmt: skip
        tests = machine.reading(tuple(guards)) if any(guard is not TRUE for guard in guards) else None
        self.meter.spend((machine.characters_compiled - compiled) / 4)
        plan = self._plans[node] = _Plan(tests, entries, 1.5 + len(entries) / 10)
        return plan

    def expand(self, key: Key, details: list[Transition] | None = None) -> list[int]:
        """The successors' numbers, with repeats. With `details`, also how each is reached, before any renaming."""
        try:
            return self._successors(key, details)
        except TooLarge:
            raise self._outgrown() from None

    def _outgrown(self) -> Exception:
        """A solver may find an induction, or values that keep the numbers small. Otherwise it would only get stuck."""
        has_hope = self.system.is_safety or any(action.choices for action in self.system.actions())
        return Undetermined(str(TooLarge())) if has_hope else TooLarge()

    def _successors(self, key: Key, details: list[Transition] | None) -> list[int]:
        node, memory, state = key
        plan = self._plans[node] or self._plan(node)
        offer, numbers, keys, monitor, found = self.offer, self.numbers, self.keys, self.monitor, []
        offer.offered, offer.allowance = 0, min(self.meter.grant, offer.ceiling)
        effort, after_memory = plan.effort, 0
        twins = (
            [(each.scalars, each.twins(state)) for each in self.renamings] if details is None and self.renamings else ()
        )
        may_skip_watch = details is None and self._watch_is_idempotent
        for move, target, gate, effect, watch in (
            compress(plan.moves, plan.guards(state, (), offer)) if plan.guards else plan.moves
        ):
            if not monitor.is_trivial:
                if (memory, target) not in monitor.transitions:
                    effort += monitor.effort_per_transition
                after_memory = monitor.after(memory, target)
                if after_memory == DEAD:
                    continue
            ways = gate(state, (), offer) if gate else _ONCE
            for _, picks in _without_twins(ways, move, twins) if gate and twins else ways:
                for after, choices in effect(state, picks, offer) if effect else ((state, ()),):
                    if may_skip_watch and (number := numbers.get((target, after_memory, after))):
                        found.append(number)
                        continue
                    for watched, more in watch(after, (), offer) if watch else ((after, ()),):
                        new = (target, after_memory, watched)
                        if details is not None:
                            details.append(Transition(move, picks, choices + more, new))
                        if self.renamings:
                            new = (target, after_memory, representative(self.renamings, watched))
                        number = numbers.setdefault(new, len(keys))
                        if number == len(keys):
                            keys.append(new)
                        found.append(number)
        if len(keys) > self._most_states:
            raise Undetermined(f"it has more than {self._most_states:,} states")
        if len(keys) >= self._next_weighing:
            self._weigh(state)
        self.meter.spend(effort + len(found) * (self._effort_per_state + self._effort_of_numbers) + offer.offered / 2)
        return found

    def _weigh(self, state: State) -> None:
        """Fractions and long numbers make a state dearer. Looking at one state now and then is enough."""
        self._next_weighing = len(self.keys) + _STATES_PER_WEIGHING
        self._effort_of_numbers = sum(
            bits(value) // _BITS_PER_EFFORT + _EFFORT_OF_A_FRACTION * isinstance(value, Fraction) for value in state
        )

    def patiently(self, work: Callable[[], T]) -> Generator[None, None, T]:
        """Do the work, waiting for a larger turn if it has too many choices for this one."""
        while True:
            if self.meter.left <= 0:
                yield None
            try:
                return work()
            except TooMany as error:
                if error.needed > self.offer.ceiling:
                    raise
                self.meter.spend(self.meter.left if self.meter.left < inf else 0)

    def explore(self, number: int) -> Generator[None, None, list[int]]:
        return self.patiently(lambda: self.expand(self.keys[number]))

    def transitions(self, key: Key) -> list[Transition]:
        """Not limited by the current turn: this is for states that have already been expanded."""
        details: list[Transition] = []
        grant, self.meter.grant = self.meter.grant, inf
        self.expand(key, details)
        self.meter.grant = grant
        return details

    def endings(self, key: Key) -> Sequence[tuple[State, State]]:
        """The ways in which a run can finish in this state."""
        node, memory, state = key
        finish = self.system.finish.get(node)
        if finish is None or not (self.monitor.is_trivial or self.monitor.accepts(memory)):
            return ()
        self.offer.offered, self.offer.allowance = 0, self.offer.ceiling
        try:
            return self.machine.step(finish)(state, (), self.offer) if finish else _ONCE
        except TooLarge:
            raise self._outgrown() from None

    def run_through(self, chain: Sequence[int], allowed: Callable[[int, Transition], bool] | None = None) -> Run:
        """The run that visits these states, with any renaming undone."""
        key, taken = self.keys[ROOT], []
        # Maps the run's real state to the stored one.
        orders = [tuple(range(each.size)) for each in self.renamings]
        for step, number in enumerate(chain):
            for transition in self.transitions(key):
                state, new_orders = transition.key[2], []
                for renaming, order in zip(self.renamings, orders):
                    state = renaming.rename(state, order)
                for renaming, order in zip(self.renamings, orders):
                    further = renaming.order(state)
                    state = renaming.rename(state, further)
                    new_orders.append(tuple(order[value] for value in further))
                if (*transition.key[:2], state) == self.keys[number] and (not allowed or allowed(step, transition)):
                    key, orders = transition.key, new_orders
                    taken.append(transition)
                    break
            else:
                raise AssertionError("a stored state has no transition into it")
        return self.run_of(taken)

    def run_of(self, taken: Sequence[Transition]) -> Run:
        inputs: list[dict[Term, Any]] = []
        for move, picks, choices, _ in taken:
            unknowns = (*move.gate.choices, *move.effect.choices, *self.system.watch[move.target].choices)
            inputs.append(dict(zip(unknowns, picks + choices)))
        for _, closing in self.endings(taken[-1].key)[:1]:
            inputs[-1].update(zip(self.system.finish[taken[-1].move.target].choices, closing))
        return Run([each.move.key for each in taken], inputs)
