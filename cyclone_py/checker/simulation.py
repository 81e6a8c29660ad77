"""Steps through a model by hand or at random."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from math import inf
from random import Random
from typing import Any, NamedTuple

from cyclone_py.checker.faults import describe_fault
from cyclone_py.checker.job import Job
from cyclone_py.checker.witness import Witnesses, edge_taken
from cyclone_py.evaluate.machine import State
from cyclone_py.evaluate.offers import Offer
from cyclone_py.evaluate.replay import Refused, Trace
from cyclone_py.model.core import NOTHING, Action, Check, CheckKind, in_sequence
from cyclone_py.results import Breach, EdgeTaken, Fault, Irrational, Path, Values
from cyclone_py.system.core import BEFORE, Move, Run
from cyclone_py.system.faults import failing, guard_reading, opening
from cyclone_py.system.questions import any_run, applies_at, satisfiability
from cyclone_py.terms.arithmetic import Undetermined
from cyclone_py.terms.term import Term
from cyclone_py.terms.types import REAL, Kind

Inputs = Mapping[Term, Any]

_RANDOM_SPREAD, _RANDOM_TRIES = 20, 6


class Blocked(Exception):
    """The step cannot be taken with these values. The message says why."""

    def __init__(self, reason: str, *, is_fault: bool = False) -> None:
        super().__init__(reason)
        self.is_fault = is_fault


class Choice(NamedTuple):
    """An edge out of the current node. `inputs` is one way to take it, and `reason` says why there is none."""

    move: Move
    target: str
    edge: EdgeTaken | None
    inputs: Inputs | None
    reason: Blocked | None = None
    # A way to take it, or to read its guard, that faults.
    fault: Fault | None = None


class _RandomOffer(Offer):
    def __init__(self, random: Random) -> None:
        super().__init__(5_000)
        self.random = random

    @property
    def exact(self) -> Offer:
        return Offer(100_000)

    def each(self, choice: Term, low: Any, high: Any) -> Iterable[Any]:
        if low >= high:
            return super().each(choice, low, high)
        self._take(choice, 1)
        anchor = min(max(0, low), high)
        low, high = (anchor - _RANDOM_SPREAD if low == -inf else low, anchor + _RANDOM_SPREAD if high == inf else high)
        if choice.sort == REAL:
            return [low + (high - low) * Fraction(self.random.randint(0, 100), 100)]
        return [self.random.randint(low, high)]

    one = each

    def expect(self, choice: Term, ways: int) -> None:
        """There is only one way."""


class Simulation:
    """Runs obey the goal's preconditions; its other parts are left aside."""

    def __init__(self, job: Job) -> None:
        self.job, self.model = job, job.model
        self.system = job.system(any_run(job.model)._replace(invariants=job.model.invariants))
        self.witnesses = Witnesses(job.model, self.system)
        self.replayer = self.witnesses.replayer
        self.moves: list[Move] = []
        self.inputs: list[Inputs] = []
        self.states: list[State] = []

    @property
    def node(self) -> int:
        return self.moves[-1].target if self.moves else BEFORE

    @property
    def state(self) -> State:
        return self.states[-1] if self.states else self.replayer.machine.blank

    def values(self, step: int = -1) -> Values:
        return self.witnesses.values(self.states[step])

    def path(self) -> Path:
        replayer = self.replayer
        return self.witnesses.describe(Trace(self.moves, self.inputs, self.states, replayer.arbitrary, None, ()))

    def broken(self) -> list[Breach]:
        """The invariants that are false at the current node."""
        claims = [claim for claim in self.model.invariants if applies_at(claim, self.node)]
        false = [claim for claim in claims if self.replayer.truth(claim.holds, self.state, self.inputs[-1]) is False]
        return [self.witnesses.breach(claim, len(self.moves) - 1, self.state) for claim in false]

    def unknowns(self, move: Move) -> list[Term]:
        return [*move.gate.choices, *move.effect.choices, *self.system.watch[move.target].choices]

    def choices(self) -> list[Choice]:
        found = []
        for move in self.system.moves[self.node]:
            inputs = self._complete(self._parts(move), {})
            edge = edge_taken(self.model, self.model.edges[move.link.edge]) if move.link else None
            reason = None if inputs is not None else self._why_not(move, {})
            found.append(Choice(move, self.system.names[move.target], edge, inputs, reason, self._fault(move)))
        return found

    def take(self, move: Move, given: Inputs) -> None:
        """Values that are not given are filled in. Raises Blocked."""
        inputs = self._complete(self._parts(move), given)
        if inputs is None:
            raise self._why_not(move, given)
        self.advance(move, inputs)

    def advance(self, move: Move, inputs: Inputs) -> None:
        """Take a step whose values are all known. Raises Blocked."""
        try:
            state = self.replayer.take(move, self.state, inputs, len(self.moves))
        except Refused as refusal:
            raise self._described(refusal, inputs) from None
        if self._skipped_a_check() and self._solved(self._parts(move), inputs) is None:
            raise self._why_not(move, inputs)
        self.moves.append(move)
        self.inputs.append(inputs)
        self.states.append(state)

    def take_random(self, random: Random) -> bool:
        """False at a dead end."""
        moves = list(self.system.moves[self.node])
        random.shuffle(moves)
        for move in moves:
            tries = (self._drawn(move, random) for _ in range(_RANDOM_TRIES if self.unknowns(move) else 0))
            inputs = next(filter(None, tries), None) or self._complete(self._parts(move), {})
            if inputs is not None:
                self.advance(move, inputs)
                return True
        return False

    def restart(self, given: Inputs) -> None:
        """Raises Blocked, and then keeps the run as it was."""
        kept = self.moves, self.inputs, self.states
        self.moves, self.inputs, self.states = [], [], []
        try:
            self.take(self.system.moves[BEFORE][0], given)
        except Blocked:
            self.moves, self.inputs, self.states = kept
            raise

    def first_fault(self) -> Fault | None:
        """A fault that some next step has."""
        return next(filter(None, map(self._fault, self.system.moves[self.node])), None)

    def undo(self) -> None:
        del self.moves[-1:], self.inputs[-1:], self.states[-1:]

    def _parts(self, move: Move) -> list[Action]:
        return [move.gate, move.effect, self.system.watch[move.target]]

    def _drawn(self, move: Move, random: Random) -> Inputs | None:
        machine, state, offer = self.replayer.machine, self.state, _RandomOffer(random)
        inputs: dict[Term, Any] = {}
        try:
            for action in self._parts(move):
                picks = move.gate.choices if action is move.effect else ()
                ways = machine.step(action, picks, is_gate=True)(state, tuple(inputs[pick] for pick in picks), offer)
                if not ways:
                    return None
                state = ways[0][0]
                inputs.update(zip(action.choices, ways[0][1]))
        except Undetermined:
            return None
        return inputs

    def _complete(self, parts: Sequence[Action], given: Inputs) -> Inputs | None:
        """Values for the other choices with which the actions pass, one after another, from this state."""
        if all(each in given for part in parts for each in part.choices):
            try:
                state = self.state
                for part in parts:
                    state = self.replayer.apply(
                        part, tuple(each for each in given if each not in part.choices), state, given, 0
                    )
            except Refused:
                return None
            if not self._skipped_a_check():
                return given
        return self._solved(parts, given)

    def _skipped_a_check(self) -> bool:
        """Replay passes over what it cannot compute, since an engine vouched for it. Here nothing has yet."""
        skipped, self.replayer.unchecked = self.replayer.unchecked, {}
        return bool(skipped)

    def _solved(self, parts: Sequence[Action], given: Inputs) -> Inputs | None:
        terms = self.model.terms
        if any(not each.bounds[0] <= value <= each.bounds[1] for each, value in given.items()):
            return None
        known = {
            cell: terms.const(value, cell.sort) for cell, value in (*zip(self.system.cells, self.state), *given.items())
        }
        whole = Action((), in_sequence(terms, parts).checks).substituted(terms, known)
        run = self.job.engines.first(satisfiability(self.model, whole), [0])
        if run and any(isinstance(value, Irrational) for value in run.inputs[0].values()):
            raise Blocked("this step needs an irrational value, which the simulator cannot hold")
        return run and {**run.inputs[0], **given}

    def _why_not(self, move: Move, given: Inputs) -> Blocked:
        """Names the first check that no choice of values gets past."""
        terms, parts = self.model.terms, self._parts(move)
        for choice, value in given.items():
            if not choice.bounds[0] <= value <= choice.bounds[1]:
                return Blocked(f"{choice.value.name} is outside [{choice.bounds[0]},{choice.bounds[1]}]")
        whole = move.gate if self._complete(parts[:1], given) is None else in_sequence(terms, parts)
        inputs: Inputs = given
        for count, check in enumerate(whole.checks, 1):
            passing = self._complete([Action(whole.choices, whole.checks[:count])], given)
            if passing is None:
                is_open = any(each not in given for each in whole.choices)
                return self._reason(check, inputs, " for any choice of values" * is_open)
            inputs = passing
        return Blocked("it is not allowed")

    def _described(self, refusal: Refused, inputs: Inputs) -> Blocked:
        return self._reason(refusal.check, inputs, "") if refusal.check else Blocked(refusal.reason)

    def _reason(self, check: Check, inputs: Inputs, qualifier: str) -> Blocked:
        source = self.model.source
        if check.is_fault:
            fault = describe_fault(self.witnesses, check, self.state, inputs, 0)
            return Blocked(f"it faults: {fault.message}", is_fault=True)
        if check.kind in (CheckKind.RULE, CheckKind.LOOP, CheckKind.SELECT):
            return Blocked(check.subject)
        kind = "where" if check.kind is CheckKind.DOMAIN else check.kind
        return Blocked(
            f"the {kind} {source.quote(check.span, 60)} (line "
            f"{source.line_of(check.span.start)}) does not hold{qualifier}"
        )

    def _fault(self, move: Move) -> Fault | None:
        reading = guard_reading(self.job.moves, move) if move.link else NOTHING
        effect = move.effect if move.link else opening(self.job.moves)
        for before, suspect in ((NOTHING, reading), (move.gate, effect)):
            if any(check.is_fault for check in suspect.checks):
                inputs = self._complete([before, failing(self.model.terms, suspect)], {})
                check = None if inputs is None else self.replayer.first_failure(suspect.checks, self.state, inputs)
                if check and inputs is not None:
                    return describe_fault(self.witnesses, check, self.state, inputs, len(self.moves))
        return None

    def use_arbitrary(self, values: Mapping[tuple[str, Any], Any]) -> None:
        """Give divisions by zero these values; any other is 0."""
        self.replayer.begin(Run((), (), lambda operation, dividend: values.get((operation, dividend), 0)))


def read_value(unknown: Term, written: object) -> Any:
    """A value from its JSON form, or as a user types it. Raises Blocked."""
    kind, text = unknown.value.type, str(written).strip()
    try:
        if kind.kind is Kind.BOOL:
            return {"true": True, "false": False}[text.lower()]
        if kind.kind is Kind.ENUM:
            return kind.members.index(text.removeprefix("#"))
        if kind.kind is Kind.REAL and "e" not in text.lower():
            return Fraction(text)
        return int(text.removeprefix(f"{kind.name}#"), 0)
    except (KeyError, ValueError, ZeroDivisionError):
        raise Blocked(f"{text[:40]} is not a value of {unknown.value.name}, which is {kind}") from None
