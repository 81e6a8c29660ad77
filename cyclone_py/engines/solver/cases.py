"""The two cases of an induction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import inf

from cyclone_py.budget import Meter
from cyclone_py.smt.encoding import Encoding, Logic, locations_of
from cyclone_py.smt.printer import Printer
from cyclone_py.smt.session import Literal, Session
from cyclone_py.smt.solver import Context
from cyclone_py.system.core import Ending, Query, roots
from cyclone_py.system.questions import rule
from cyclone_py.system.simplify import is_nonlinear
from cyclone_py.terms.term import TRUE, Term, postorder


def alarm_query(query: Query) -> Query:
    """A query about single states that has an answer if this one has."""
    endings = query.endings if query.alarm is None else [Ending(0, (), rule(query.alarm))]
    return query._replace(endings=endings, condition=TRUE)


def lemma_encoding(query: Query, lemmas: Sequence[Term]) -> Encoding:
    """Never the finite one, since lemmas may hold ints even if the system has none."""
    terms = postorder([*lemmas, *query.known, *roots(query.actions())])
    logic = Logic.POLYNOMIAL if any(map(is_nonlinear, terms)) else Logic.GENERAL
    return Encoding(Printer(locations_of(query.system)), logic)


@contextmanager
def briefly(meter: Meter, effort: float = inf) -> Iterator[Meter]:
    """For work that is not resumed: it has its own limit, whatever is left of the turn that pays for it."""
    brief = Meter(meter.budget, effort)
    try:
        yield brief
    finally:
        meter.spend(brief.spent)


class Induction:
    """An induction on this: some lemmas hold in a state, and it has no ending."""

    def __init__(self, context: Context, query: Query, encoding: Encoding) -> None:
        self._terms, self._known = query.system.terms, query.system.terms.and_(*query.known)
        self.base = Session(context, query, encoding)
        self.step = Session(context, query, encoding, from_anywhere=True, known=self._known)

    def reach(self, length: int, depth: int, meter: Meter) -> None:
        self.base.reach(length, meter)
        self.step.reach(depth, meter)

    def has_answer_at(self, length: int, meter: Meter) -> bool:
        self.base.reach(length, meter)
        if self.base.is_possible([self.base.ends_at(length)], meter):
            return True
        self.base.require(self.base.does_not_end_at(length))
        return False

    def step_case_holds(self, depth: int, facts: Sequence[Term], meter: Meter) -> bool:
        """For facts that are taken on trust."""
        step = self.step
        step.reach(depth, meter)
        last = [step.holds(self._terms.and_(*facts), depth), step.ends_at(depth)]
        return not step.is_possible([*self._hypothesis(step, depth, facts), *last], meter)

    def holds_at_first(self, depth: int, lemmas: Sequence[Term], meter: Meter) -> bool:
        return all(self._follows(self.base, length, lemmas, meter) for length in range(depth))

    def is_preserved(self, depth: int, lemmas: Sequence[Term], meter: Meter) -> bool:
        return self._follows(self.step, depth, lemmas, meter)

    def _follows(self, session: Session, length: int, lemmas: Sequence[Term], meter: Meter) -> bool:
        session.reach(length, meter)
        flaws = [*(session.holds(self._terms.not_(each), length) for each in lemmas), session.ends_at(length)]
        return not session.is_possible([*self._hypothesis(session, length, lemmas), session.any_of(flaws)], meter)

    def _hypothesis(self, session: Session, depth: int, lemmas: Sequence[Term]) -> list[Literal]:
        holds = [session.holds(each, length) for length in range(depth) for each in lemmas]
        return [*map(session.does_not_end_at, range(depth)), *holds]
