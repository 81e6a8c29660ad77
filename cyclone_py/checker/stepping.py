"""One step from one concrete state: values with which it can be taken, or why there are none.

A step is a sequence of actions. The interpreter takes it, and an engine is asked only for values that are missing.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import inf
from random import Random
from typing import Any

from cyclone_py.checker.hazards import describe_fault
from cyclone_py.checker.job import Job
from cyclone_py.engines.protocol import Found, Unknown
from cyclone_py.model.core import Action, Check, CheckKind, in_sequence
from cyclone_py.results import Fault, Irrational
from cyclone_py.system.core import Assignment
from cyclone_py.system.hazards import failing, is_fault
from cyclone_py.system.questions import rule, satisfiability
from cyclone_py.system.replay import Refused, Replay, State
from cyclone_py.terms.term import FALSE, Term, default_value
from cyclone_py.terms.types import REAL

_RANDOM_SPREAD, _RANDOM_TRIES = 20, 6
_RULES = (CheckKind.RULE, CheckKind.LOOP, CheckKind.ELSE, CheckKind.SELECT)


class Blocked(Exception):
    """The step cannot be taken with these values. The message says why."""

    def __init__(self, reason: str, *, is_fault: bool = False) -> None:
        super().__init__(reason)
        self.is_fault = is_fault


def unknowns(step: Sequence[Action]) -> list[Term]:
    return [choice for action in step for choice in action.choices]


class Stepper:
    """Its methods raise Undecided if an engine cannot tell."""

    def __init__(self, job: Job, replay: Replay, state: State) -> None:
        self.job, self.model, self.replay, self.state = job, job.model, replay, state

    def after(self, step: Sequence[Action], inputs: Assignment) -> State:
        """For a step whose values are all known. Raises Blocked."""
        state = self.state
        self.replay.unchecked.clear()
        try:
            for action in step:
                state = self.replay.apply(action, state, inputs)
        except Refused as refusal:
            raise self._blocked(refusal.check, state, inputs) if refusal.check else Blocked(str(refusal)) from None
        # Replay passes over what it cannot compute, since an engine has vouched for it. Here none has yet.
        if self.replay.unchecked and self._solved(step, inputs) is None:
            raise self._first_obstacle(step, inputs)
        return state

    def completed(self, step: Sequence[Action], given: Assignment) -> Assignment | None:
        """The given values, and others with which the step can be taken."""
        if any(each not in given for each in unknowns(step)):
            return self._solved(step, given)
        try:
            self.after(step, given)
        except Blocked:
            return None
        return given

    def why_not(self, step: Sequence[Action], given: Assignment) -> Blocked:
        for choice, value in given.items():
            if not choice.bounds[0] <= value <= choice.bounds[1]:
                return Blocked(f"{choice.value.name} is outside [{choice.bounds[0]},{choice.bounds[1]}]")
        if all(each in given for each in unknowns(step)):
            try:
                self.after(step, given)
            except Blocked as reason:
                return reason
        return self._first_obstacle(step, given)

    def drawn(self, step: Sequence[Action], random: Random) -> Assignment | None:
        """Random values. Where guesses fail, an engine's values are varied one by one."""
        choices = unknowns(step)
        for _ in range(_RANDOM_TRIES if choices else 0):
            guess = {choice: _random_value(choice, default_value(choice), random) for choice in choices}
            if self.completed(step, guess) is not None:
                return guess
        inputs = self.completed(step, {})
        if inputs is None:
            return None
        for choice in random.choices(choices, k=_RANDOM_SPREAD) if choices else ():
            varied = {**inputs, choice: _random_value(choice, inputs[choice], random)}
            inputs = self.completed(step, varied) or inputs
        return inputs

    def holds(self, term: Term, inputs: Assignment | None = None) -> bool:
        truth = self.replay.truth(self.replay.interpreter(self.state, inputs or {}), term)
        if truth is None:
            return self._solved([rule(self.model.terms.not_(term))], inputs or {}) is None
        return truth

    def fault(self, before: Sequence[Action], suspect: Action, step: int) -> Fault | None:
        """A way for the suspect to fault, once the actions before it have passed."""
        inputs = self.completed([*before, failing(self.model.terms, suspect, is_fault)], {})
        if inputs is None:
            return None
        interpreter = self.replay.interpreter(self.state, inputs)
        failures = (check for check in suspect.checks if self.replay.truth(interpreter, check.holds) is False)
        check = next(filter(is_fault, failures), None)
        return check and describe_fault(self.model, check, interpreter, step, {})

    def _solved(self, step: Sequence[Action], given: Assignment) -> Assignment | None:
        terms = self.model.terms
        if any(not each.bounds[0] <= value <= each.bounds[1] for each, value in given.items()):
            return None
        known = {cell: terms.const(value, cell.sort) for cell, value in (*self.state.items(), *given.items())}
        test = Action((), in_sequence(terms, step).checks).substituted(terms, known)
        if FALSE in test.conditions:
            return None
        answer = self.job.portfolio.first(satisfiability(self.model, test), [0])
        if isinstance(answer, Unknown):
            raise answer.cause
        if not isinstance(answer, Found):
            return None
        found = answer.run.inputs[0]
        if any(isinstance(value, Irrational) for value in found.values()):
            raise Blocked("this step needs an irrational value, which the simulator cannot hold")
        return {**{each: found.get(each, default_value(each)) for each in unknowns(step)}, **given}

    def _first_obstacle(self, step: Sequence[Action], given: Assignment) -> Blocked:
        """The first check that no choice of values gets past."""
        whole = in_sequence(self.model.terms, step)
        inputs = {**{each: default_value(each) for each in whole.choices}, **given}
        for count, check in enumerate(whole.checks, 1):
            passing = self._solved([Action(whole.choices, whole.checks[:count])], given)
            if passing is None:
                is_open = any(each not in given for each in whole.choices)
                return self._blocked(check, self.state, inputs, " for any choice of values" if is_open else "")
            inputs = dict(passing)
        return Blocked("it is not allowed")

    def _blocked(self, check: Check, state: State, inputs: Assignment, qualifier: str = "") -> Blocked:
        if check.is_fault:
            fault = describe_fault(self.model, check, self.replay.interpreter(state, inputs), 0, {})
            return Blocked(f"it faults: {fault.message}", is_fault=True)
        if check.kind in _RULES:
            return Blocked(check.subject)
        source, kind = self.model.source, CheckKind.WHERE if check.kind is CheckKind.DOMAIN else check.kind
        place = f"line {source.line_of(check.span.start)}"
        return Blocked(f"the {kind} {source.quote(check.span, 60)} ({place}) does not hold{qualifier}")


def _random_value(choice: Term, near: Any, random: Random) -> Any:
    low, high = choice.bounds
    if low == -inf:
        low = near - _RANDOM_SPREAD
    if high == inf:
        high = near + _RANDOM_SPREAD
    if choice.sort == REAL:
        return low + (high - low) * Fraction(random.randint(0, 100), 100)
    return random.randint(int(low), int(high))
