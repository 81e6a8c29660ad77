"""Reads a property on a replayed path, to see whether it is a counterexample."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from cyclone_py.checker.values import named
from cyclone_py.model.core import Formula, Property, Role
from cyclone_py.results import Breach, Irrational
from cyclone_py.system.core import System
from cyclone_py.system.replay import Replay, State, Trace
from cyclone_py.system.transitions import Transitions
from cyclone_py.temporal.fairness import Duty, duties
from cyclone_py.temporal.meaning import holds_on_lasso, is_bad_prefix, is_fair
from cyclone_py.temporal.normal import atoms_in, with_atoms
from cyclone_py.temporal.queries import with_stuck_steps
from cyclone_py.terms.arithmetic import Undetermined
from cyclone_py.terms.term import Term, variables_in


class EndlessRuns:
    """The runs that properties are about: those of `system` that go on for ever and neglect no duty."""

    def __init__(self, transitions: Transitions, runs: System) -> None:
        self.transitions, self.model = transitions, transitions.model
        self.system = with_stuck_steps(runs, transitions.deadlock)
        variables = [each for each in self.model.variables if each.role is not Role.HISTORY]
        # The cells in which a lasso's last state equals an earlier one.
        self.visible = [cell for each in variables for cell in each.cells]

    @cached_property
    def duties(self) -> Sequence[Duty]:
        return duties(self.model, self.transitions.all, self.transitions.enabled)

    def resolved(self, formula: Formula | Term) -> Formula | Term:
        return with_atoms(formula, self.transitions.resolved)

    def identity(self, state: State) -> tuple[Any, ...]:
        return tuple([_comparable(state[cell]) for cell in self.visible])

    def differing(self, one: State, other: State) -> list[Term]:
        return [cell for cell, a, b in zip(self.visible, self.identity(one), self.identity(other)) if a != b]

    def breach(self, claim: Property, trace: Trace) -> Breach:
        read, source = set(variables_in(atoms_in(claim.formula))), self.model.source
        values = named([cell for cell in self.model.starting if cell in read], trace.states[-1])
        line, text = source.line_of(claim.span.start), source.quote(claim.span)
        return Breach(claim.name, len(trace.transitions), line, text, values, is_property=True)


class Verdicts:
    """On one formula and one path. What plain values cannot compute is noted in the replay, and taken on trust."""

    def __init__(self, runs: EndlessRuns, formula: Formula | Term, trace: Trace, replay: Replay) -> None:
        self._runs, self._formula, self._trace, self._replay = runs, runs.resolved(formula), trace, replay
        self._length = len(trace.transitions)
        self._known: dict[tuple[Term, int], bool | None] = {}

    def _truth(self, term: Term, index: int) -> bool | None:
        if (term, index) not in self._known:
            interpreter = self._replay.interpreter(self._trace.states[index], {})
            self._known[term, index] = self._replay.truth(interpreter, term)
        return self._known[term, index]

    def is_bad_prefix(self) -> bool:
        with suppress(Undetermined):
            return is_bad_prefix(self._formula, self._holds, self._length)
        return True

    def is_lasso(self, loop: int) -> bool:
        """Whether the last state is the one at `loop`, and repeating from there is fair and breaks the formula."""
        states, keys = self._trace.states, [each.key for each in self._trace.transitions]
        if not 0 <= loop < self._length or self._runs.differing(states[loop], states[-1]):
            return False
        if not is_fair(self._runs.duties, lambda term, index: self._truth(term, index) is True, keys, loop):
            return False
        with suppress(Undetermined):
            return not holds_on_lasso(self._formula, self._holds, self._length, loop)
        return True

    def _holds(self, term: Term, index: int) -> bool:
        truth = self._truth(term, index)
        if truth is None:
            raise Undetermined("an atom has no plain value")
        return truth


def _comparable(value: Any) -> Any:
    return value.near if isinstance(value, Irrational) else value
