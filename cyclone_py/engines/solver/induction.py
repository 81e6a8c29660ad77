"""Proofs for runs of every length: k-induction, and an invariant from Spacer."""

from collections.abc import Sequence

from cyclone_py.budget import Inapplicable, Meter
from cyclone_py.engines.protocol import Answer, Found, Method, Proved
from cyclone_py.model.core import Action, Check, CheckKind
from cyclone_py.smt.encoding import Encoding, fastest_encoding, locations_of, plain_encoding
from cyclone_py.smt.horn import HornClauses
from cyclone_py.smt.session import Session
from cyclone_py.smt.solver import Context, SolverGaveUp
from cyclone_py.system.core import Ending, Query
from cyclone_py.system.ranges import prove_ranges
from cyclone_py.terms.term import TRUE, Term

# A deep step case is dear and rarely works, so the search for a run gets ahead of it.
_DEPTHS_TRIED = (*range(1, 9), 12, 16, 24, 32)
_SHORT_DEPTHS = (1, 2)


def alarm_query(query: Query) -> Query:
    """A query about single states that has an answer if this one has."""
    if query.alarm is None:
        return query._replace(condition=TRUE)
    return query._replace(endings=[Ending(0, (), Action((), [Check(CheckKind.RULE, query.alarm)]))], condition=TRUE)


class Induction:
    """The two cases of an induction on this: the lemmas hold in a state, and it has no ending."""

    def __init__(self, context: Context, query: Query, encoding: Encoding) -> None:
        self._terms = query.system.terms
        self.base = Session(context, query, encoding)
        self.step = Session(context, query, encoding, from_anywhere=True)

    def has_answer_at(self, length: int, meter: Meter) -> bool:
        self.base.reach(length, meter)
        if self.base.is_possible([self.base.ends_at(length)], meter):
            return True
        self.base.require(self.base.does_not_end_at(length))
        return False

    def step_case_holds(self, depth: int, known: Sequence[Term], meter: Meter) -> bool:
        """`known` are facts about every reachable state."""
        step = self.step
        step.reach(depth, meter)
        earlier = [step.does_not_end_at(length) for length in range(depth)]
        facts = [step.holds(self._terms.and_(*known), length) for length in range(depth + 1)]
        return not step.is_possible([*earlier, *facts, step.ends_at(depth)], meter)

    def confirm(self, depth: int, lemmas: Sequence[Term], meter: Meter) -> None:
        """Checks a whole proof, and trusts nothing. Raises Inapplicable if it is none."""
        holds = self._terms.and_(*lemmas)
        for session, last in ((self.base, depth - 1), (self.step, depth)):
            session.reach(last, meter)
            for length in range(depth) if session is self.base else [depth]:
                earlier = [
                    each for i in range(length) for each in (session.does_not_end_at(i), session.holds(holds, i))
                ]
                for flaw in (session.holds(self._terms.not_(holds), length), session.ends_at(length)):
                    if session.is_possible([*earlier, flaw], meter):
                        raise Inapplicable("an invariant did not pass its second check")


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
        if not induction.step_case_holds(depth, self._ranges, meter):
            return None
        if induction.step_case_holds(depth, (), meter):
            return Proved(Method.INDUCTION, depth)
        induction.confirm(depth, self._ranges, meter)
        return Proved(Method.INDUCTION, depth, self._ranges)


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
    def __init__(self, context: Context, query: Query) -> None:
        query = alarm_query(query)
        self._context, self._clauses = context, HornClauses(query)
        self._induction = Induction(context, query, plain_encoding(query))
        self._lemmas: Sequence[Term] | None = None

    def resume(self, meter: Meter) -> Answer:
        try:
            if self._lemmas is None:
                self._lemmas = self._clauses.solve(self._context, meter)
            if self._lemmas is None:
                raise Inapplicable("Spacer found no invariant")
            self._induction.confirm(1, self._lemmas, meter)
        except SolverGaveUp as reason:
            # It gives up on much that an unrolling can decide, so its reasons say little.
            raise Inapplicable("Spacer gave up") from reason
        return Proved(Method.SPACER, 1, self._lemmas)
