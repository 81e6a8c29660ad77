"""Seeded random runs, by generated Python."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import inf, prod
from random import Random
from typing import Any, NamedTuple

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.evaluate.choosers import Chooser
from cyclone_py.evaluate.compiler import ActionFunction, Compiler, State
from cyclone_py.model.core import NOWHERE, Action, Check, CheckKind, in_sequence
from cyclone_py.system.core import Ending, Location, Query, Run, roots
from cyclone_py.terms.arithmetic import TooLarge, Undetermined, bits
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, conjuncts, default_value, variable, variables_in
from cyclone_py.terms.types import REAL

_TRIES_PER_CHOICE, _TRIES_PER_STEP, _MOST_SHUFFLED, _MOST_CASES = 6, 300, 16, 16
_MOST_BITS, _STEPS_PER_STRETCH = 128, 16
# So many states of each kind are kept, and after that ever fewer.
_ALWAYS_KEPT = 8


class _RandomChooser(Chooser):
    """Gives a few values, most of them within `scale` of zero or of a limit."""

    def __init__(self, random: Random) -> None:
        super().__init__(_TRIES_PER_STEP)
        self._random, self.scale = random, 1

    @property
    def exact(self) -> Chooser:
        return Chooser(costs.MOST_PROBE_SAMPLES)

    def expect(self, choice: Term, ways: int) -> None:
        """Only one way is ever taken."""

    def one(self, choice: Term, low: Any, high: Any) -> Iterable[Any]:
        return self.each(choice, low, high)

    def each(self, choice: Term, low: Any, high: Any) -> Iterable[Any]:
        self.given += 1
        if low > high or self.given > self.allowance:
            return ()
        if low == high:
            return (low,)
        if choice.sort != REAL and -inf < low and high < low + _MOST_SHUFFLED:
            return self._random.sample(range(low, high + 1), high - low + 1)
        return (self._value(choice, low, high) for _ in range(_TRIES_PER_CHOICE))

    def _value(self, choice: Term, low: Any, high: Any) -> Any:
        random = self._random
        anchor = random.choice([min(max(0, low), high), *(end for end in (low, high) if abs(end) != inf)])
        distance: Any = random.randint(0, self.scale)
        if choice.sort == REAL:
            distance = Fraction(distance, random.randint(1, 4))
        inside = [each for each in (anchor + distance, anchor - distance) if low <= each <= high]
        if inside:
            return random.choice(inside)
        return Fraction(low + high) / 2 if choice.sort == REAL else random.randint(low, high)


class _Way(NamedTuple):
    """One case of a transition, or of the start, with the observer's part."""

    key: int | None
    function: ActionFunction
    choices: Sequence[Term]
    # The cells whose free values it settles, and those that it gives one, each with its choice.
    settled: Mapping[Term, Term]
    freed: Mapping[Term, Term]
    free_after: frozenset[Term]


class Walker:
    """What all walks of a query share.

    A value that is chosen freely and only stored stays *free* until a step reads it, and that step chooses it again.
    So `fresh(x)` followed by the guard `x == y + 1` is no matter of luck.
    """

    def __init__(self, query: Query, landmarks: Sequence[Term]) -> None:
        """A state's kind is its locations, and then the truth of the landmarks."""
        self.query, self.system = query, query.system
        self.compiler, self.random = Compiler(query.system.cells), Random(0)
        self.chooser = _RandomChooser(self.random)
        self.kind_of = self.compiler.terms((*(each.location for each in self.system.machines), *landmarks))
        self._ways: dict[tuple[int | None, frozenset[Term]], list[_Way]] = {}
        self._onward: dict[tuple[State, frozenset[Term]], tuple[list[_Way], list[tuple[Ending, ActionFunction]]]] = {}
        self._paid_for = 0

    def blank(self) -> State:
        starts = {each.location: self.system.start_of(number) for number, each in enumerate(self.system.machines)}
        return tuple([starts.get(cell, default_value(cell)) for cell in self.system.cells])

    def starts(self) -> list[_Way]:
        return self._ways_through(None, [self.system.start], frozenset())

    def onward(self, nodes: State, free: frozenset[Term]) -> tuple[list[_Way], list[tuple[Ending, ActionFunction]]]:
        if (nodes, free) not in self._onward:
            system, ways = self.system, []

            def is_here(sources: Sequence[Location]) -> bool:
                return all(nodes[machine] == node for machine, node in sources)

            for each in system.transitions:
                if is_here(each.sources):
                    moved = {
                        system.machines[move.machine].location: system.terms.const(move.target) for move in each.moves
                    }
                    ways += self._ways_through(each.key, [each.gate, each.effect, Action(writes=moved)], free)
            endings = [each for each in self.query.endings if is_here(each.sources)]
            self._onward[nodes, free] = ways, [(each, self._compiled(each.test)) for each in endings]
        return self._onward[nodes, free]

    def _compiled(self, action: Action) -> ActionFunction:
        return self.compiler.action(action, first_only=True)

    def _ways_through(self, key: int | None, parts: Sequence[Action], free: frozenset[Term]) -> list[_Way]:
        if (key, free) not in self._ways:
            terms = self.system.terms
            whole = in_sequence(terms, [*parts, self.system.observer])
            read = [cell for cell in variables_in(roots([whole])) if cell in free]
            settled = {cell: variable(cell.value.name, cell.value.type, NOWHERE, cell.bounds) for cell in read}
            freed = _stored_choices(whole)
            free_after = free.difference(read, whole.writes).union(freed)
            whole = Action(list(settled.values()), (), settled).then(terms, whole)
            self._ways[key, free] = [
                _Way(key, self._compiled(case), case.choices, settled, freed, free_after) for case in _cases(whole)
            ]
        return self._ways[key, free]

    def pay(self, steps: int, meter: Meter) -> None:
        compiled = self.compiler.characters_compiled
        meter.spend((compiled - self._paid_for) * costs.CHARACTER_COMPILED * costs.WALK_COMPILING)
        meter.spend(steps * (costs.WALKED_STEP + len(self.system.cells) * costs.CELL))
        self._paid_for = compiled


def _stored_choices(action: Action) -> dict[Term, Term]:
    """The cells that get a choice which nothing else reads."""
    uses = Counter([value for value in action.writes.values() if value.op is Op.VAR])
    read = set(variables_in([*action.conditions, *(value for value in action.writes.values() if value not in uses)]))
    unread = {each for each in action.choices if uses[each] == 1 and each not in read}
    return {cell: value for cell, value in action.writes.items() if value in unread and value.bounds == cell.bounds}


def _cases(action: Action) -> list[Action]:
    """Split on the disjunctions that hold choices, since the generated code solves only plain comparisons."""
    parts = conjuncts(action.conditions)
    options = [
        part.args if part.op is Op.OR and not set(action.choices).isdisjoint(variables_in([part])) else (part,)
        for part in parts
    ]
    if not 1 < prod(map(len, options)) <= _MOST_CASES:
        return [action]
    return [
        Action(action.choices, [Check(CheckKind.RULE, each) for each in case], action.writes)
        for case in product(*options)
    ]


class Manner(NamedTuple):
    length: int
    # The size of the numbers that are chosen, and the chance of trying the latest transition first.
    scale: int
    persistence: float


def _is_modest(state: State) -> bool:
    return max(map(bits, state), default=0) <= _MOST_BITS


class Samples:
    def __init__(self) -> None:
        self.states: dict[State, None] = {}
        # The cells that were free at each combination of nodes.
        self.free_at: dict[State, frozenset[Term]] = {}
        # The differences between a state and the next of its kind, by that kind and by whether it is one step away.
        self.strides: dict[tuple[State, bool], dict[State, None]] = {}

    def absorb(self, other: "Samples") -> None:
        self.states |= other.states
        self.free_at |= other.free_at
        for key, strides in other.strides.items():
            self.strides.setdefault(key, {}).update(strides)


class Walk:
    """A run from the start, or from a given state. It keeps a sample of its states, with those at each border."""

    def __init__(self, walker: Walker, manner: Manner, origin: State | None = None) -> None:
        self._walker, self._manner = walker, manner
        self._state, self._free = origin, frozenset[Term]()
        self._trail: list[tuple[_Way, State]] = []
        self._kind: State = ()
        # The latest state of each kind, and how often each change of kind has been seen.
        self._latest: dict[State, State] = {}
        self._seen: Counter[tuple[State, State]] = Counter()
        self._is_over = False
        self.samples = Samples()
        self.ending: tuple[Ending, State] | None = None

    def finish(self, meter: Meter) -> None:
        self._walker.chooser.scale = self._manner.scale
        while not self._is_over:
            meter.checkpoint()
            steps = len(self._trail)
            try:
                self._is_over = not all(self._step() for _ in range(_STEPS_PER_STRETCH))
            except (Undetermined, TooLarge):
                self._is_over = True
            self._is_over |= not _is_modest(self._state or ())
            self._walker.pay(len(self._trail) - steps + 1, meter)
        self.samples.states |= dict.fromkeys(filter(_is_modest, self._latest.values()))

    def _step(self) -> bool:
        walker, state = self._walker, self._state
        if state is None:
            return self._take_one_of(walker.starts(), walker.blank())
        kind = walker.kind_of(state, (), walker.chooser)
        nodes = kind[: len(walker.system.machines)]
        self._note(state, kind, nodes)
        ways, endings = walker.onward(nodes, self._free)
        for ending, test in endings:
            walker.chooser.given = 0
            if passed := test(state, (), walker.chooser):
                self.ending = ending, passed[0][1]
                return False
        return len(self._trail) <= self._manner.length and self._take_one_of(ways, state)

    def _note(self, state: State, kind: State, nodes: State) -> None:
        samples, latest = self.samples, self._latest
        count = self._seen[self._kind, kind] = self._seen[self._kind, kind] + 1
        if (count <= _ALWAYS_KEPT or count.bit_count() == 1) and _is_modest(state):
            samples.states |= {latest.get(self._kind, state): None, state: None}
            samples.free_at[nodes] = self._free
            if kind in latest:
                stride = tuple([now - then for now, then in zip(state, latest[kind])])
                samples.strides.setdefault((kind, kind == self._kind), {})[stride] = None
        self._kind, latest[kind] = kind, state

    def _take_one_of(self, ways: Sequence[_Way], state: State) -> bool:
        chooser = self._walker.chooser
        for way in self._in_order(ways):
            chooser.given = 0
            if passed := way.function(state, (), chooser):
                self._state, self._free = passed[0][0], way.free_after
                self._trail.append((way, passed[0][1]))
                return True
        return False

    def _in_order(self, ways: Sequence[_Way]) -> Iterator[_Way]:
        random = self._walker.random
        if self._trail and random.random() < self._manner.persistence and self._trail[-1][0] in ways:
            yield self._trail[-1][0]
        yield from random.sample(ways, len(ways)) if len(ways) > 1 else ways

    def run(self) -> Run:
        """For a walk from the start that has come to an ending."""
        assert self.ending
        inputs: list[dict[Term, Any]] = []
        origins: dict[Term, tuple[int, Term]] = {}
        for step, (way, values) in enumerate(self._trail):
            inputs.append(dict(zip(way.choices, values)))
            for cell, choice in way.settled.items():
                inputs[origins[cell][0]][origins[cell][1]] = inputs[step].pop(choice)
            origins.update({cell: (step, choice) for cell, choice in way.freed.items()})
        ending, values = self.ending
        keys = [way.key for way, _ in self._trail if way.key is not None]
        return Run(keys, inputs, ending.key, dict(zip(ending.test.choices, values)))
