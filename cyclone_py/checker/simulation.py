"""A run that is built one step at a time, by hand or at random."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from random import Random
from typing import Any, NamedTuple, TypeAlias

from cyclone_py.checker.job import Job
from cyclone_py.checker.narration import Narrator, is_read_at
from cyclone_py.checker.stepping import Blocked, Stepper, unknowns
from cyclone_py.checker.values import joined_picks, named, public
from cyclone_py.checker.waiting import waiting
from cyclone_py.diagnostics import did_you_mean
from cyclone_py.model.core import Action
from cyclone_py.results import Breach, Fault, Move, Path, Result, Values, Waiting
from cyclone_py.system import hazards
from cyclone_py.system.core import Assignment, Location, Run, Transition
from cyclone_py.system.hazards import Site, Suspect
from cyclone_py.system.questions import any_run, runs_of
from cyclone_py.system.replay import Replay, State, Trace
from cyclone_py.terms.interpreter import Arbitrary
from cyclone_py.terms.term import Term, variables_in
from cyclone_py.terms.types import Kind

# Names with their values as typed. A name that a step uses twice takes its values in order.
Given: TypeAlias = Iterable[tuple[str, str]]

_NAMES_SHOWN = 8


class Choice(NamedTuple):
    """A step whose machines are at its sources. `example` is one way to take it; else `reason` says why it is off."""

    transition: Transition
    moves: Sequence[Move]
    channel: str | None
    example: Values | None
    reason: Blocked | None
    # A way to take it that faults.
    fault: Fault | None

    @property
    def names(self) -> list[str]:
        """What a user may call it."""
        names = [self.channel]
        for move in self.moves:
            own = [name for name in (move.target, move.edge.name) if name]
            names += [*own, move.machine, *(f"{move.machine}.{name}" for name in own if move.machine)]
        return [name for name in names if name]


class Taken(NamedTuple):
    """A step of the run, with the state after it. The start has no transition."""

    transition: Transition | None
    inputs: Assignment
    state: State
    broken: Sequence[Breach]


class Simulation:
    """Runs obey the goal's preconditions; its other parts are left aside. `restart` begins the first."""

    def __init__(self, job: Job) -> None:
        self.job, self.model, self.transitions = job, job.model, job.transitions
        self.system = job.query(runs_of(job.model, any_run(job.model))).system
        self.narrator = Narrator(job.model)
        self.taken: list[Taken] = []
        self._replay = Replay(self.system)
        self._invariants = {claim: self.transitions.resolved(claim.holds) for claim in self.model.invariants}
        self._leaving: dict[Location, list[Transition]] = {}
        for transition in self.system.transitions:
            self._leaving.setdefault(transition.sources[0], []).append(transition)
        self._suspects: dict[Location | None, list[Suspect]] = {}
        for suspect in hazards.suspects(self.transitions, hazards.is_fault):
            if suspect.site is not Site.LAST_ASSERT:
                self._suspects.setdefault(next(iter(suspect.sources), None), []).append(suspect)

    @property
    def length(self) -> int:
        return len(self.taken) - 1

    @property
    def state(self) -> State:
        return self.taken[-1].state if self.taken else self._replay.blank()

    def stepper(self, state: State | None = None) -> Stepper:
        return Stepper(self.job, self._replay, self.state if state is None else state)

    def step(self, transition: Transition | None) -> list[Action]:
        if transition is None:
            return [self.system.start, self.system.observer]
        return [transition.gate, self.transitions.arrival(transition), self.system.observer]

    def candidates(self) -> list[Transition]:
        """The transitions whose machines are at their sources."""
        state = self.state
        leaving = (each for location in self._locations() for each in self._leaving.get(location, ()))
        return [each for each in leaving if self._replay.is_at(state, each.sources)]

    def choices(self) -> list[Choice]:
        """Those that are on come first."""
        return sorted(map(self._choice, self.candidates()), key=lambda choice: choice.example is None)

    def unpartnered(self) -> list[Waiting]:
        """The edges that are no part of any choice, since no machine is ready for the other end of their handshake."""
        moves = [self.narrator.move(move, {}) for each in self.candidates() for move in each.moves]
        joined = {(move.machine, move.edge) for move in moves}
        return [each for each in self._waiting() if each.edge and (each.machine, each.edge) not in joined]

    def restart(self, given: Given = ()) -> None:
        """Raises Blocked, and then keeps the run as it was."""
        kept, self.taken = self.taken, []
        try:
            self._take(None, given)
        except Blocked:
            self.taken = kept
            raise

    def take(self, choice: Choice, given: Given = ()) -> None:
        """Values that are not given are filled in. Raises Blocked."""
        self._take(choice.transition, given)

    def advance(self, transition: Transition | None, inputs: Assignment) -> None:
        """Take a step whose values are all known. Raises Blocked."""
        state = self.stepper().after(self.step(transition), inputs)
        stepper, nodes = self.stepper(state), self.narrator.nodes(state)
        broken = [
            self.narrator.breach(claim, len(self.taken), state)
            for claim, holds in self._invariants.items()
            if is_read_at(claim, nodes) and not stepper.holds(holds, inputs)
        ]
        self.taken.append(Taken(transition, inputs, state, broken))

    def take_random(self, random: Random, steps: int) -> Fault | None:
        """Stops early at a dead end, at a broken invariant, or before a fault, which it returns."""
        for _ in range(steps):
            if fault := next(self.faults(), None):
                return fault
            if not self._take_one_at_random(random) or self.broken():
                break
        return None

    def undo(self, steps: int = 1) -> None:
        """The start stays."""
        del self.taken[max(len(self.taken) - steps, 1) :]

    def clear(self, arbitrary: Arbitrary) -> None:
        """Go back to before the start, and give divisions by zero these values in place of 0."""
        self.taken, self._replay = [], Replay(self.system, Run((), (), arbitrary=arbitrary))

    def broken(self) -> Sequence[Breach]:
        """The invariants that are false in the current state."""
        return self.taken[-1].broken if self.taken else ()

    def faults(self, *, of_steps: bool = True) -> Iterator[Fault]:
        """Those of reading this state's claims and guards, and those of its steps."""
        if not self.taken:
            suspects = [Suspect(Site.STEP, (), (), hazards.opening(self.transitions))]
        else:
            suspects = [each for place in (None, *self._locations()) for each in self._suspects.get(place, ())]
        return self._faults(each for each in suspects if of_steps or each.site is not Site.STEP)

    def trace(self) -> Trace:
        transitions = [each.transition for each in self.taken if each.transition]
        return Trace(transitions, [each.inputs for each in self.taken], [each.state for each in self.taken])

    def path(self) -> Path:
        """The run is replayed anew, so that what was only tried leaves no mark on it."""
        transitions, inputs, _ = self.trace()
        replay = Replay(self.system, self._replay.run._replace(keys=[each.key for each in transitions], inputs=inputs))
        path = self.narrator.path(replay.whole({each.key: each for each in transitions}), replay)
        first: dict[str, Breach] = {}
        for breach in (breach for each in self.taken for breach in each.broken):
            first.setdefault(breach.invariant, breach)
        return path._replace(broken=list(first.values()), waiting=self._waiting() if self._is_deadlocked() else ())

    def result(self) -> Result:
        """The run as a witness, to be saved."""
        path, fault = self.path(), next(self.faults(), None)
        return Result(
            self.model.source.name,
            "fault" if fault else "found",
            "fail" if fault or path.broken else "pass",
            count=1,
            paths=[path],
            fault=fault,
            defines=dict(self.model.defines),
        )

    def _locations(self) -> list[Location]:
        state = self.state
        return [(number, state[machine.location]) for number, machine in enumerate(self.model.machines)]

    def _waiting(self) -> list[Waiting]:
        return waiting(self.transitions, self._replay, self.state, self.narrator.edge)

    def _is_deadlocked(self) -> bool:
        """Whether an invariant about deadlock is broken, in a state that is stuck."""
        names = {breach.invariant for breach in self.broken()}
        read = variables_in([claim.holds for claim in self.model.invariants if claim.name in names])
        return self.model.deadlock in read and self.stepper().holds(self.transitions.deadlock)

    def _faults(self, suspects: Iterable[Suspect]) -> Iterator[Fault]:
        stepper = self.stepper()
        for suspect in suspects:
            step = self.length + 1 if suspect.site is Site.STEP else self.length
            if self._replay.is_at(stepper.state, suspect.sources) and (
                fault := stepper.fault(suspect.before, suspect.action, step)
            ):
                yield fault

    def _choice(self, transition: Transition) -> Choice:
        stepper, step = self.stepper(), self.step(transition)
        inputs = stepper.completed(step, {})
        suspects = self._suspects.get(transition.sources[0], ())
        return Choice(
            transition,
            moves=[self.narrator.move(move, {})._replace(picks={}) for move in transition.moves],
            channel=self.model.channels[transition.transfer.channel].name if transition.transfer else None,
            example=None if inputs is None else self._example(transition, inputs),
            reason=stepper.why_not(step, {}) if inputs is None else None,
            fault=next(self._faults(each for each in suspects if each.transition is transition), None),
        )

    def _names(self, transition: Transition | None) -> dict[Term, str]:
        """Of the step's choices, as a path names them."""
        names = {choice: choice.value.name for choice in unknowns(self.step(transition))}
        if transition and len(transition.moves) > 1:
            parts = [(self.model.machines[move.machine].name, named(move.picks, {})) for move in transition.moves]
            names.update(zip(transition.gate.choices, joined_picks(parts)))
        return names

    def _example(self, transition: Transition, inputs: Assignment) -> Values:
        return {name: public(choice.value.type, inputs[choice]) for choice, name in self._names(transition).items()}

    def _take(self, transition: Transition | None, given: Given) -> None:
        stepper, step = self.stepper(), self.step(transition)
        values = _matched(self._names(transition), given)
        inputs = stepper.completed(step, values)
        if inputs is None:
            raise stepper.why_not(step, values)
        self.advance(transition, inputs)

    def _take_one_at_random(self, random: Random) -> bool:
        candidates: Sequence[Transition | None] = self.candidates() if self.taken else [None]
        for transition in random.sample(candidates, len(candidates)):
            inputs = self.stepper().drawn(self.step(transition), random)
            if inputs is not None:
                self.advance(transition, inputs)
                return True
        return False


def _matched(choices: Mapping[Term, str], given: Given) -> Assignment:
    values: dict[Term, Any] = {}
    for name, text in given:
        fitting = (each for each in choices if choices[each] in (name, f"fresh({name})") and each not in values)
        if (choice := next(fitting, None)) is None:
            names = list(choices.values())
            listed = ", ".join(names[:_NAMES_SHOWN]) or "nothing"
            raise Blocked(
                f"'{name[:40]}' is not chosen in this step, which chooses {listed}{did_you_mean(name, names)}"
            )
        values[choice] = read_value(choice, text)
    return values


def read_value(choice: Term, written: object) -> Any:
    """A value from its JSON form, or as a user types it. Raises Blocked."""
    kind, text = choice.value.type, str(written).strip()
    try:
        if kind.kind is Kind.BOOL:
            return {"true": True, "false": False}[text.lower()]
        if kind.kind is Kind.ENUM:
            return kind.members.index(text.removeprefix("#"))
        if kind.kind is Kind.REAL and "e" not in text.lower():
            return Fraction(text)
        return int(text.removeprefix(f"{kind.name}#"), 0)
    except (KeyError, ValueError, ZeroDivisionError):
        hint = did_you_mean(text, kind.members)
        raise Blocked(f"{text[:40]} is not a value of {choice.value.name}, which is {kind}{hint}") from None
