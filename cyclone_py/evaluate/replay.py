"""Runs an engine's answer through the unsimplified system, to confirm it and to get its values."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, NoReturn

from cyclone_py.evaluate.machine import Machine, State
from cyclone_py.evaluate.monitor import DEAD, Monitor
from cyclone_py.evaluate.offers import Given
from cyclone_py.model.core import Action, Check
from cyclone_py.results import Irrational
from cyclone_py.system.core import BEFORE, Move, Run, System
from cyclone_py.terms.arithmetic import Undetermined
from cyclone_py.terms.term import Term, default_value, variables_in
from cyclone_py.terms.types import Number

# Replay tries this many picks to confirm that none passes a guard.
_PICKS_TRIED = 100_000


class Refused(Exception):
    """The system does not allow the run. `check` is the one that failed, if it was a check."""

    def __init__(self, step: int, check: Check | None, reason: str) -> None:
        super().__init__(f"step {step}: {reason}")
        self.step, self.check, self.reason = step, check, reason


class Opaque(Irrational):
    """An irrational value inside generated code, where any use but copying is undetermined."""

    def _refuse(self, *_: object) -> NoReturn:
        raise Undetermined("an irrational value")

    __add__ = __radd__ = __mul__ = __rmul__ = __neg__ = __floordiv__ = __bool__ = __getattr__ = _refuse
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __mod__ = __rmod__ = __rtruediv__ = _refuse
    __hash__ = object.__hash__


class Trace(NamedTuple):
    moves: Sequence[Move]
    inputs: Sequence[Mapping[Term, Any]]
    # After each step.
    states: Sequence[State]
    arbitrary: Mapping[tuple[str, Number], Any]
    first_arbitrary_step: int | None
    unchecked: Sequence[str]


class Replayer:
    def __init__(self, system: System) -> None:
        self.system = system
        self.machine = Machine(system.cells)
        self.moves = {move.key: move for move in system.all_moves()}
        self._monitors: dict[int, Monitor] = {}
        self._unknowns: dict[Term, tuple[Term, ...]] = {}
        self.begin(Run((), ()))

    def begin(self, run: Run) -> None:
        self._run = run
        self.arbitrary: dict[tuple[str, Number], Any] = {}
        self.unchecked: dict[str, None] = {}
        self._step = 0
        self.first_arbitrary_step: int | None = None

        def arbitrary(operation: str, dividend: Number) -> Any:
            if isinstance(dividend, Irrational):
                raise Undetermined("an irrational value")
            if self.first_arbitrary_step is None:
                self.first_arbitrary_step = self._step
            return self.arbitrary.setdefault((operation, dividend), _opaque(run.arbitrary(operation, dividend)))

        self.machine.arbitrary = arbitrary

    def replay(self, run: Run) -> Trace:
        """Raises Refused."""
        self.begin(run)
        moves, states = [self.moves[key] for key in run.keys], []
        inputs = [{term: _opaque(value) for term, value in each.items()} if each else each for each in run.inputs]
        node, state = BEFORE, self.machine.blank
        for step, move in enumerate(moves):
            if move.source != node:
                raise Refused(step, None, "the edge does not leave the previous node")
            node, state = move.target, self.take(move, state, inputs[step], step)
            states.append(state)
        if node not in self.system.finish:
            raise Refused(run.length, None, "the path does not end at a target")
        self.apply(self.system.finish[node], (), state, inputs[-1], run.length)
        if not self._meets_condition([move.target for move in moves]):
            raise Refused(run.length, None, "the path does not meet the goal's condition")
        return Trace(moves, inputs, states, self.arbitrary, self.first_arbitrary_step, tuple(self.unchecked))

    def take(self, move: Move, state: State, inputs: Mapping[Term, Any], step: int) -> State:
        self._step = step
        self.apply(move.gate, (), state, inputs, step, is_gate=True)
        state = self.apply(move.effect, move.gate.choices, state, inputs, step)
        return self.apply(self.system.watch[move.target], (), state, inputs, step)

    def apply(
        self,
        action: Action,
        picks: tuple[Term, ...],
        state: State,
        inputs: Mapping[Term, Any],
        step: int,
        *,
        is_gate: bool = False,
    ) -> State:
        if not action:
            return state
        try:
            run = self.machine.step(action, picks, is_gate=is_gate)
            if ways := run(state, _values(picks, inputs), Given(inputs, _PICKS_TRIED)):
                return ways[0][0]
        except Undetermined:
            pass
        return self._apply_slowly(action, state, inputs, step)

    def _apply_slowly(self, action: Action, state: State, inputs: Mapping[Term, Any], step: int) -> State:
        """Part by part, to name the check that fails and to skip only what cannot be computed."""
        for choice, value in zip(action.choices, _values(action.choices, inputs)):
            if not isinstance(value, Irrational) and not choice.bounds[0] <= value <= choice.bounds[1]:
                raise Refused(step, None, f"'{choice.value.name}' cannot be {value}")
        if failed := self.first_failure(action.checks, state, inputs):
            raise Refused(step, failed, f"a {failed.kind} does not hold")
        after = list(state)
        for cell, term in action.writes.items():
            try:
                value = self.value(term, state, inputs)
            except Undetermined as reason:
                if self._run.solved is None:
                    raise Refused(step, None, f"{cell.value.name} cannot be computed: {reason}") from None
                self.unchecked[str(reason)] = None
                value = _opaque(self._run.solved(cell, step))
            after[self.machine.slots[cell]] = value
        return tuple(after)

    def first_failure(self, checks: Sequence[Check], state: State, inputs: Mapping[Term, Any]) -> Check | None:
        return next((check for check in checks if self.truth(check.holds, state, inputs) is False), None)

    def truth(self, term: Term, state: State, inputs: Mapping[Term, Any]) -> bool | None:
        """None, with a note in `unchecked`, if plain values cannot tell."""
        try:
            return bool(self.value(term, state, inputs))
        except Undetermined as reason:
            self.unchecked[str(reason)] = None
            return None

    def value(self, term: Term, state: State, inputs: Mapping[Term, Any]) -> Any:
        if term not in self._unknowns:
            self._unknowns[term] = tuple([each for each in variables_in([term]) if each not in self.machine.slots])
        unknowns = self._unknowns[term]
        return self.machine.reading((term,), unknowns)(state, _values(unknowns, inputs), Given(inputs, _PICKS_TRIED))[0]

    def _meets_condition(self, nodes: Sequence[int]) -> bool:
        length = len(nodes) - 1
        if length not in self._monitors:
            self._monitors = {length: Monitor(self.system.condition, [length])}
        monitor, state = self._monitors[length], 0
        for node in nodes:
            state = monitor.after(state, node)
            if state == DEAD:
                return False
        return monitor.accepts(state)


def _opaque(value: Any) -> Any:
    return Opaque(value.near) if isinstance(value, Irrational) else value


def _values(unknowns: Sequence[Term], inputs: Mapping[Term, Any]) -> State:
    return tuple([inputs[each] if each in inputs else default_value(each) for each in unknowns])
