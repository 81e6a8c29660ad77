"""Takes a system's steps with the interpreter, to confirm an engine's answer and to get its values."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, NoReturn, TypeAlias

from cyclone_py.model.core import Action, Check, CheckKind, Pattern
from cyclone_py.results import Irrational
from cyclone_py.system.core import Assignment, Query, Run, System, Transition
from cyclone_py.terms.arithmetic import Undetermined
from cyclone_py.terms.interpreter import Interpreter
from cyclone_py.terms.operators import Op, Undefined
from cyclone_py.terms.term import Term, default_value, postorder
from cyclone_py.terms.types import REAL, Number

# A value for each of a system's cells.
State: TypeAlias = Assignment


class Refused(Exception):
    """The system does not allow the step. `check` is the one that failed, if it was a check."""

    def __init__(self, reason: str, check: Check | None = None) -> None:
        super().__init__(reason)
        self.check = check


class _Opaque(Irrational):
    """An irrational value in the interpreter, where any use but copying is undetermined."""

    def _refuse(self, *_: object) -> NoReturn:
        raise Undetermined("an irrational value")

    __add__ = __radd__ = __mul__ = __rmul__ = __neg__ = __floor__ = __bool__ = __getattr__ = _refuse
    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __mod__ = __rmod__ = __truediv__ = __rtruediv__ = _refuse
    __hash__ = object.__hash__


class _Unsettled:
    """A monitor that plain values cannot compute. Whatever reads it is undetermined for the same reason."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def __bool__(self) -> bool:
        raise Undetermined(self._reason)


class Trace(NamedTuple):
    """`inputs` and `states` have an entry for the start, and then one for each transition."""

    transitions: Sequence[Transition]
    inputs: Sequence[Assignment]
    states: Sequence[State]

    def then(self, transition: Transition, inputs: Assignment, state: State) -> "Trace":
        return Trace([*self.transitions, transition], [*self.inputs, inputs], [*self.states, state])


class Replay:
    """One run's replay. Where plain values cannot tell, it trusts the run, and notes that in `unchecked`."""

    def __init__(self, system: System, run: Run | None = None) -> None:
        self.system, self.run = system, run or Run((), ())
        # The value that each undefined operation took, and the first check that said there would be one.
        self.arbitrary: dict[tuple[Undefined, Number], Any] = {}
        self.undefined: Check | None = None
        self.unchecked: dict[str, None] = {}
        self._step = 0

    def whole(self, transitions: Mapping[int, Transition]) -> Trace:
        """Raises Refused. `transitions` are the system's, by key."""
        run = self.run
        taken, states = [transitions[key] for key in run.keys], [self.start(run.inputs[0])]
        for self._step, transition in enumerate(taken, 1):
            states.append(self.take(states[-1], transition, run.inputs[self._step]))
        return Trace(taken, run.inputs, states)

    def end(self, query: Query, trace: Trace) -> None:
        """Raises Refused unless the trace answers the query."""
        ending = next((each for each in query.endings if each.key == self.run.ending), None)
        state, location = trace.states[-1], self.system.machines[0].location
        if ending is None or not self.is_at(state, ending.sources):
            raise Refused("the path does not end at a target")
        self.apply(ending.test, state, self.run.ending_inputs)
        nodes = [each[location] for each in trace.states]
        patterns = [term for term in postorder([query.condition]) if term.op is Op.PATTERN]
        if not Interpreter({term: _matches(term.value, nodes) for term in patterns}).value(query.condition):
            raise Refused("the path does not meet the goal's condition")

    def blank(self) -> State:
        """The state before the start."""
        system = self.system
        locations = {machine.location: system.start_of(number) for number, machine in enumerate(system.machines)}
        return {cell: default_value(cell) for cell in system.cells} | locations

    def start(self, inputs: Assignment) -> State:
        return self.apply(self.system.observer, self.apply(self.system.start, self.blank(), inputs), inputs)

    def take(self, state: State, transition: Transition, inputs: Assignment) -> State:
        if not self.is_at(state, transition.sources):
            raise Refused("the edge does not leave the previous node")
        self.apply(transition.gate, state, inputs)
        picks = self.chosen(transition.gate.choices, inputs)
        after = self.apply(transition.effect, state, {**inputs, **picks} if picks else inputs)
        return self.apply(self.system.observer, self.moved(after, transition), inputs)

    def is_at(self, state: State, locations: Sequence[tuple[int, int]]) -> bool:
        return all(state[self.system.machines[machine].location] == node for machine, node in locations)

    def moved(self, state: State, transition: Transition) -> State:
        return {**state, **{self.system.machines[move.machine].location: move.target for move in transition.moves}}

    def apply(self, action: Action, state: State, inputs: Assignment) -> State:
        if not action:
            return state
        interpreter = self.interpreter(state, {**inputs, **self.chosen(action.choices, inputs)})
        for check in action.checks:
            if self.truth(interpreter, check.holds) is not False:
                continue
            if check.kind is not CheckKind.DEFINED:
                raise Refused(f"a {check.kind} does not hold", check)
            self.undefined = self.undefined or check
        written = {cell: self._written(interpreter, cell, term) for cell, term in action.writes.items()}
        return {**state, **written} if written else state

    def chosen(self, choices: Sequence[Term], inputs: Assignment) -> Assignment:
        """Raises Refused for a value that is not of its choice's type."""
        values = {choice: _opaque(inputs.get(choice, default_value(choice))) for choice in choices}
        for choice, value in values.items():
            if not _fits(choice, value):
                raise Refused(f"'{choice.value.name}' is given a value outside its type")
        return values

    def interpreter(self, state: State, inputs: Assignment) -> Interpreter:
        return Interpreter({**state, **inputs} if inputs else state, self._arbitrary)

    def truth(self, interpreter: Interpreter, term: Term) -> bool | None:
        try:
            return bool(interpreter.value(term))
        except Undetermined as reason:
            self.unchecked[str(reason)] = None
            return None

    def _written(self, interpreter: Interpreter, cell: Term, term: Term) -> Any:
        try:
            return interpreter.value(term)
        except Undetermined as reason:
            if self.run.solved is None and cell not in self.system.monitors:
                raise Refused(f"{cell.value.name} cannot be computed: {reason}") from None
            self.unchecked[str(reason)] = None
            return _opaque(self.run.solved(cell, self._step)) if self.run.solved else _Unsettled(str(reason))

    def _arbitrary(self, operation: Undefined, operand: Number) -> Any:
        if isinstance(operand, Irrational):
            raise Undetermined("an irrational value")
        return self.arbitrary.setdefault((operation, operand), _opaque(self.run.arbitrary(operation, operand)))


def plain_value(interpreter: Interpreter, term: Term) -> Any | None:
    """For a value that is only shown. None if plain values cannot compute it."""
    try:
        return interpreter.value(term)
    except Undetermined:
        return None


def _opaque(value: Any) -> Any:
    return _Opaque(value.near) if isinstance(value, Irrational) else value


def _fits(choice: Term, value: Any) -> bool:
    if choice.sort == REAL:
        return isinstance(value, int | Fraction | Irrational)
    return isinstance(value, int) and bool(choice.bounds[0] <= value <= choice.bounds[1])


def _matches(pattern: Pattern, nodes: Sequence[int]) -> bool:
    def occurs_at(start: int) -> bool:
        return all((nodes[start + i] in listed) == wanted for i, (wanted, listed) in enumerate(pattern.slots))

    last = len(nodes) - len(pattern.slots)
    if pattern.offset is not None:
        return pattern.offset <= last and occurs_at(last - pattern.offset if pattern.from_end else pattern.offset)
    count = sum(map(occurs_at, range(last + 1)))
    return count >= pattern.least and (pattern.most is None or count <= pattern.most)
