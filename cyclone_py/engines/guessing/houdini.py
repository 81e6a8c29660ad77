"""Houdini's algorithm, with each counterexample fed back as a sample."""

from collections.abc import Sequence
from contextlib import suppress

from cyclone_py.budget import Meter, TurnOver
from cyclone_py.engines import costs
from cyclone_py.engines.guessing.regions import Guesses
from cyclone_py.engines.guessing.walks import Manner, Walk, Walker
from cyclone_py.engines.solver.cases import Induction, briefly, lemma_encoding
from cyclone_py.evaluate.compiler import State
from cyclone_py.results import Irrational
from cyclone_py.smt.session import Session
from cyclone_py.smt.solver import Context, SolverGaveUp
from cyclone_py.terms.term import Term

_FOLLOW_UP = (Manner(40, 5, 0.5), Manner(40, 20, 0.95))
# The solver slows down as withdrawn guesses pile up in it.
_CHECKS_PER_SOLVER, _MOST_UNDECIDED = 25, 6


class Hopeless(Exception):
    """The guesses admit a state that leads to an ending, or the solver cannot decide them."""


class Houdini:
    """Weakens the guesses until they are inductive. Unless `is_persistent`, it stops once they cannot be a proof."""

    def __init__(self, context: Context, walker: Walker, guesses: Guesses, *, is_persistent: bool) -> None:
        self._context, self._walker, self._guesses, self._is_persistent = context, walker, guesses, is_persistent
        self._terms = walker.system.terms
        self._induction: Induction | None = None
        self._checks = 0
        self._undecided: set[Term] = set()

    def resume(self, meter: Meter) -> list[Term]:
        """Raises Hopeless and TooFine."""
        while True:
            meter.checkpoint()
            groups = [[each for each in group if each not in self._undecided] for group in self._guesses.current(meter)]
            undecided = len(self._undecided)
            state = self._counterexample(groups, meter)
            if state is not None:
                self._learn_from(state, meter)
            elif len(self._undecided) == undecided:
                return [guess for group in groups for guess in group]

    def _counterexample(self, groups: Sequence[Sequence[Term]], meter: Meter) -> State | None:
        """A state that breaks a guess, at the start or one step after a state in which all hold."""
        query, wholes = self._walker.query, [self._terms.and_(*group) for group in groups]
        if self._induction is None or self._checks % _CHECKS_PER_SOLVER == 0:
            self._induction = Induction(self._context, query, lemma_encoding(query, wholes))
        induction, self._checks = self._induction, self._checks + 1
        induction.reach(0, 1, meter)
        assumed = [induction.step.does_not_end_at(0), *(induction.step.holds(each, 0) for each in wholes)]
        after_a_step = self._breach(induction.step, 1, assumed, groups, meter)
        return after_a_step or self._breach(induction.base, 0, [], groups, meter)

    def _breach(
        self, session: Session, step: int, assumed: Sequence[str], groups: Sequence[Sequence[Term]], meter: Meter
    ) -> State | None:
        """Guesses that are too hard together are tried in halves. One that is too hard alone is dropped."""
        terms = self._terms
        fails = session.any_of([session.holds(terms.not_(terms.and_(*group)), step) for group in groups])
        with suppress(TurnOver, SolverGaveUp), briefly(meter, costs.GUESS_CHECK) as brief:
            if not session.is_possible([*assumed, fails], brief):
                return None
            state = tuple(session.state(step).values())
            if not any(isinstance(value, Irrational) for value in state):
                return state
        parts = groups if len(groups) > 1 else [[guess] for guess in groups[0]]
        if len(parts) > 1:
            first, second = parts[: len(parts) // 2], parts[len(parts) // 2 :]
            return self._breach(session, step, assumed, first, meter) or self._breach(
                session, step, assumed, second, meter
            )
        self._undecided.add(parts[0][0])
        if len(self._undecided) > _MOST_UNDECIDED:
            raise Hopeless
        return None

    def _learn_from(self, state: State, meter: Meter) -> None:
        """Whatever follows the state must be admitted too, and running on is far cheaper than asking the solver."""
        samples = {state: None}
        for manner in _FOLLOW_UP:
            walk = Walk(self._walker, manner, state)
            with briefly(meter) as brief:
                walk.finish(brief)
            if walk.ending and not self._is_persistent:
                raise Hopeless
            samples |= walk.samples.states
        self._guesses.add(samples, meter)
