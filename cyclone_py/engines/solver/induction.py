"""Proofs for runs of every length: k-induction, and an invariant from Spacer."""

from collections.abc import Sequence
from contextlib import suppress

from cyclone_py.budget import Inapplicable, Meter, TurnOver
from cyclone_py.engines import costs
from cyclone_py.engines.protocol import Answer, Found, Method, Proved
from cyclone_py.engines.solver.cases import Induction, alarm_query, briefly, lemma_encoding
from cyclone_py.engines.solver.trimming import checked, trimmed
from cyclone_py.results import Irrational
from cyclone_py.smt.encoding import Logic, fastest_encoding, locations_of, plain_encoding
from cyclone_py.smt.horn import HornClauses
from cyclone_py.smt.session import Session
from cyclone_py.smt.solver import Context, SolverGaveUp
from cyclone_py.system.core import Assignment, Query, Run
from cyclone_py.system.ranges import prove_ranges
from cyclone_py.terms.term import TRUE, Term

# A deep step case is dear and rarely works, so the search for a run gets ahead of it.
_DEPTHS_TRIED = (*range(1, 9), 12, 16, 24, 32)
_SHORT_DEPTHS = (1, 2)


def range_facts(query: Query) -> list[Term]:
    """What interval analysis knows of the cells that their types do not say."""
    terms, ranges, facts = query.system.terms, prove_ranges(query), []
    locations = locations_of(query.system)
    for cell in query.system.cells:
        low, high = cell.bounds if cell in locations else ranges.get(cell, cell.bounds)
        if low > cell.bounds[0]:
            facts.append(terms.less(terms.const(low), cell, or_equal=True))
        if high < cell.bounds[1]:
            facts.append(terms.less(cell, terms.const(high), or_equal=True))
    return facts


class KInduction:
    """Deepens until it has a proof or a shortest run. A failed step case is neither."""

    def __init__(self, context: Context, query: Query) -> None:
        self._context, self._query = context, query
        self._induction, self._ranges = Induction(context, query, plain_encoding(query)), range_facts(query)
        # A condition is about whole runs, so it says nothing of a few steps from anywhere.
        self._can_step, self._length = query.condition is TRUE, 0

    def resume(self, meter: Meter) -> Answer:
        while not self._induction.has_answer_at(self._length, meter):
            meter.safe_depth, meter.budget.position = self._length, (self._length, 0)
            if self._can_step and self._length + 1 in _DEPTHS_TRIED:
                try:
                    if proof := self._proof_at(self._length + 1, meter):
                        return proof
                except (SolverGaveUp, Inapplicable):
                    self._can_step = False
            self._length += 1
        return Found(self._induction.base.answer(self._length))

    def _proof_at(self, depth: int, meter: Meter) -> Proved | None:
        induction = self._induction
        if depth == 1 and self._is_polynomial_identity(meter):
            return Proved(Method.INDUCTION, depth)
        if not induction.step_case_holds(depth, self._ranges, meter):
            return None
        if induction.step_case_holds(depth, (), meter):
            return Proved(Method.INDUCTION, depth)
        proof = trimmed(self._context, self._query, Proved(Method.INDUCTION, depth, self._ranges), meter)
        return checked(self._context, self._query, proof, meter)

    def _is_polynomial_identity(self, meter: Meter) -> bool:
        """Multiplying a step out settles at once much that the incremental solver never does."""
        encoding = lemma_encoding(self._query, ())
        if encoding.logic is Logic.POLYNOMIAL:
            with suppress(TurnOver, SolverGaveUp), briefly(meter, costs.GUESS_CHECK) as brief:
                return Induction(self._context, self._query, encoding).step_case_holds(1, (), brief)
        return False


class ShortInduction:
    """Only a success counts. The narrow encoding has the proven ranges built in."""

    def __init__(self, context: Context, query: Query) -> None:
        query = alarm_query(query)
        encoding = fastest_encoding(query)
        self._induction = Induction(context, query, encoding)
        self._ranges = [] if encoding.is_narrow else range_facts(query)

    def resume(self, meter: Meter) -> Answer:
        induction = self._induction
        try:
            depth = next((each for each in _SHORT_DEPTHS if induction.step_case_holds(each, self._ranges, meter)), 0)
            if depth and not any(induction.has_answer_at(length, meter) for length in range(depth)):
                return Proved(Method.INDUCTION, depth)
        except SolverGaveUp as reason:
            raise Inapplicable(reason) from reason
        raise Inapplicable("no short induction settles it")


class Spacer:
    """`facts` are inductive already, and Spacer may build on them. No one reads a short-cut's lemmas."""

    def __init__(
        self, context: Context, query: Query, facts: Sequence[Term] = (), *, is_short_cut: bool = False
    ) -> None:
        self._is_short_cut = is_short_cut
        self._context, self._query, self._facts = context, alarm_query(query), facts
        self._clauses = HornClauses(self._query, [*query.known, *facts])
        self._lemmas: Sequence[Term] | None = None

    def resume(self, meter: Meter) -> Answer:
        try:
            if self._lemmas is None:
                self._lemmas = self._clauses.solve(self._context, meter)
            if self._lemmas is None:
                raise Inapplicable("Spacer found no invariant")
            proof = Proved(Method.SPACER, 1, [*self._facts, *self._lemmas])
            if not self._is_short_cut:
                proof = trimmed(self._context, self._query, proof, meter)
            return checked(self._context, self._query, proof, meter)
        except SolverGaveUp as reason:
            # It gives up on much that an unrolling can decide, so its reasons say little.
            raise Inapplicable("Spacer gave up") from reason


class StepToEnding:
    """A counterexample to induction. It keeps to the proven ranges, since they need no lemma from the user."""

    def __init__(self, context: Context, query: Query, facts: Sequence[Term]) -> None:
        self._facts = query.system.terms.and_(*facts, *range_facts(query))
        self._session = Session(context, query, lemma_encoding(query, facts), from_anywhere=True)

    def resume(self, meter: Meter) -> tuple[Assignment, Run] | None:
        session = self._session
        session.reach(1, meter)
        if not session.is_possible([session.holds(self._facts, 0), session.ends_at(1)], meter):
            return None
        state = session.state(0)
        return None if any(isinstance(value, Irrational) for value in state.values()) else (state, session.answer(1))
