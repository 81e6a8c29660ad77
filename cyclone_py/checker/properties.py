"""Decides a property, and says whether a pass on properties was earned."""

from collections.abc import Iterator, Sequence
from math import inf

from cyclone_py.budget import Undecided
from cyclone_py.checker.findings import Decision, is_late, unfinished
from cyclone_py.checker.job import Job, up_to
from cyclone_py.checker.lassos import Verdicts
from cyclone_py.checker.witness import Witnesses
from cyclone_py.diagnostics import InternalError
from cyclone_py.engines import costs
from cyclone_py.engines.protocol import Answer, Found, Method, NoneWithin, Proved, Unknown
from cyclone_py.model.core import NOTHING, Connective, Formula, Property
from cyclone_py.results import Doubt, DoubtKind
from cyclone_py.source import Span
from cyclone_py.system.core import Ending, Query, Run
from cyclone_py.system.questions import rule
from cyclone_py.temporal.normal import Normal, violations
from cyclone_py.temporal.queries import loop_of, with_loop
from cyclone_py.terms.term import FALSE, TRUE, Term

# How long a lasso may grow while its cycle is repeated to see whether the unread cells come round too.
_LONGEST_REPETITION = 2_000


def decide_property(job: Job, prop: Property, lengths: Sequence[int] | None) -> Decision:
    """With lengths, a shortest counterexample of at most the greatest. Without, one of any length, or a proof."""
    return _Search(job, prop).decision(None if lengths is None else lengths[-1])


def counterexample_query(job: Job, props: Sequence[Property]) -> Query:
    """Its answers are the counterexamples to any of them."""
    cases = _violations(job, Formula(Connective.AND, tuple([each.formula for each in props])))
    return job.liveness.bounded_query(cases) if cases else Query(job.runs, ())


def _violations(job: Job, formula: Formula | Term) -> list[Normal]:
    return violations(job.model.terms, job.endless_runs.resolved(formula))


def _reaching(job: Job, term: Term) -> Query:
    return Query(job.runs, [Ending(0, (), rule(term))], is_safety=True)


class _Search:
    def __init__(self, job: Job, prop: Property) -> None:
        self.job, self.prop, self.runs, self.liveness = job, prop, job.endless_runs, job.liveness
        self.cases = _violations(job, prop.formula)
        self.witnesses = Witnesses(job.model, Query(self.runs.system, ()))

    def decision(self, bound: int | None) -> Decision:
        answer = self._answer(bound)
        if not isinstance(answer, Found):
            return Decision(answer)
        replayed, loop = self.witnesses.confirm(answer.run), loop_of(answer.run)
        verdicts = Verdicts(self.runs, self.prop.formula, *replayed)
        if not (verdicts.is_bad_prefix() if loop is None else verdicts.is_lasso(loop)):
            raise InternalError(f"a counterexample does not break {self.prop.name} in its replay")
        path = self.witnesses.describe(replayed)._replace(
            loop=loop, broken=[self.runs.breach(self.prop, replayed.trace)]
        )
        return Decision(answer, path, tuple(self.witnesses.warnings))

    def _drifting(self, run: Run) -> list[Term]:
        """The cells in which a lasso does not close. A search leaves out those that nothing reads."""
        if (loop := loop_of(run)) is None:
            return []
        states = self.witnesses.confirm(run).trace.states
        return self.runs.differing(states[loop], states[-1])

    def _answer(self, bound: int | None) -> Answer:
        if not self.cases:
            return Proved(Method.INDUCTION, 1)
        if len(self.cases) == 1 and (breach := self.cases[0].awaited):
            # `always p` is an invariant, and gains from all that is done for those.
            return self.job.portfolio.first(_reaching(self.job, breach), up_to(bound))
        if bound is not None:
            return self._within(bound)
        if all(case.must_finish for case in self.cases):
            return self.liveness.bad_prefix(self.cases)
        answer = self.liveness.any_run(self.cases)
        return self._improved(answer) if isinstance(answer, Found) else answer

    def _within(self, bound: int) -> Answer:
        answer = self.liveness.within(self.cases, bound)
        if isinstance(answer, Found) and not answer.is_shortest:
            run = answer.run
            will_do = run.length <= bound and not self._drifting(run)
            lengths = range(run.length if will_do else bound + 1)
            with self.job.budget.share(0.5 if will_do else 1):
                query = self.liveness.bounded_query(self.cases)
                shorter = self.job.portfolio.first(query, lengths) if lengths else NoneWithin()
            if will_do and not isinstance(shorter, Found):
                return Found(run, not isinstance(shorter, Unknown))
            answer = shorter
        # That no lasso exists is no proof.
        return NoneWithin() if isinstance(answer, Proved) else answer

    def _improved(self, found: Found) -> Answer:
        """A bad prefix says more than a lasso, and a lasso must repeat even the cells that nothing reads."""
        finishing = [case for case in self.cases if case.can_finish]
        if finishing and (loop_of(found.run) is not None or not found.is_shortest):
            with self.job.budget.share(0.5):
                prefix = self.liveness.bad_prefix(finishing, costs.LIVENESS_EXTRA)
            found = prefix if isinstance(prefix, Found) else found
        loop = loop_of(found.run)
        return found if loop is None else self._closed(found.run, loop)

    def _closed(self, run: Run, loop: int) -> Answer:
        drifting = self._drifting(run)
        if not drifting:
            return Found(run)
        if repeated := self._repeated(run, loop):
            return Found(repeated)
        other = self.liveness.whole_lasso(self.cases)
        if isinstance(other, Found):
            return Found(other.run)
        name = drifting[0].value.name
        return Unknown(Undecided(f"it fails on an endless run, but '{name}' keeps changing there, so it is no lasso"))

    def _repeated(self, run: Run, loop: int) -> Run | None:
        """The lasso with its cycle taken until the whole state is one in which the cycle has begun before."""
        period, cycles = run.length - loop, 3
        while cycles == 3 or cycles * period <= _LONGEST_REPETITION:
            states = self.witnesses.confirm(_with_cycles(run, loop, cycles)).trace.states
            firsts: dict[object, int] = {}
            for count, state in enumerate(states[loop::period]):
                if (first := firsts.setdefault(self.runs.identity(state), count)) < count:
                    return with_loop(_with_cycles(run, loop, count), loop + first * period)
            cycles *= 8
        return None


def _with_cycles(run: Run, loop: int, count: int) -> Run:
    keys, inputs = list(run.keys), list(run.inputs)
    return run._replace(keys=keys[:loop] + keys[loop:] * count, inputs=inputs[: loop + 1] + inputs[loop + 1 :] * count)


def property_doubts(job: Job, props: Sequence[Property], lengths: Sequence[int] | None) -> list[Doubt]:
    bound = None if lengths is None else lengths[-1]
    premises = (doubt for each in props for doubt in _idle_premises(job, each, bound))
    return list(_no_fair_run(job, bound)) or list(premises)


def _eventually(formula: Formula | Term) -> Formula:
    return Formula(Connective.UNTIL, (TRUE, formula))


def _some_run_breaks(job: Job, formula: Formula, bound: int | None) -> Answer:
    """A bound limits only the effort, since a lasso that is longer than it shows as well that runs exist."""
    cases = _violations(job, formula)
    if not cases:
        return NoneWithin()
    answer = job.liveness.likely_run(cases, inf if bound is None else costs.LIVENESS_EXTRA)
    if isinstance(answer, Found):
        Witnesses(job.model, Query(job.endless_runs.system, ())).confirm(answer.run)
    return answer


def _no_fair_run(job: Job, bound: int | None) -> Iterator[Doubt]:
    """Any path can be continued fairly, by serving each duty in turn, unless an assert stops it."""
    filters = job.runs.observer.checks
    if not filters:
        return
    answer = _some_run_breaks(job, _eventually(FALSE), bound)
    if isinstance(answer, Unknown) and bound is not None:
        # A run that lasts to the bound is all that such a pass needs.
        answer = job.confirmed(Query(job.endless_runs.system, [Ending(0, (), NOTHING)]), [bound])
    if isinstance(answer, Unknown):
        yield unfinished("a fair run", answer)
    elif not isinstance(answer, Found):
        assert job.model.goal
        yield Doubt(
            DoubtKind.NO_FAIR_RUN,
            "no endless fair run meets the goal's preconditions, so the properties were not tested",
            job.model.source.excerpt(job.model.goal.span),
            "weaken the assert that stops every run, or put its condition in the edges' guards",
        )


def _idle_premises(job: Job, prop: Property, bound: int | None) -> Iterator[Doubt]:
    copies: dict[Span, list[Formula | Term]] = {}
    for premise, span in prop.premises:
        copies.setdefault(span, []).append(premise)
    for span, premises in copies.items():
        answer, within = _premise_holds(job, premises, bound)
        if isinstance(answer, Unknown):
            yield unfinished(f"a run on which the left side of {prop.name} holds", answer)
        elif not isinstance(answer, Found):
            yield Doubt(
                DoubtKind.NO_PREMISE,
                f"the left side of 'leadsto' never holds{within}, so property {prop.name} was not tested",
                job.model.source.excerpt(span),
                ("raise the bound, or " if within else "") + "mend the left side, or the guards that lead to it",
            )


def _premise_holds(job: Job, premises: Sequence[Formula | Term], bound: int | None) -> tuple[Answer, str]:
    """A run on which one of them holds, and how far the search went."""
    never = Formula(Connective.NOT, (_eventually(Formula(Connective.OR, tuple(premises))),))
    may_be_cut_off = bool(job.runs.observer.checks)
    if may_be_cut_off:
        # Only endless runs test a property, and no mere prefix breaks `eventually false`.
        never = Formula(Connective.OR, (never, _eventually(FALSE)))
    terms = [each for each in premises if isinstance(each, Term)]
    if len(terms) < len(premises):
        return _some_run_breaks(job, never, bound), ""
    query = _reaching(job, job.transitions.resolved(job.model.terms.or_(*terms)))
    reached = job.confirmed(query, up_to(bound))
    if not isinstance(reached, Found) or not may_be_cut_off:
        return reached, "" if bound is None else f" within {bound} steps"
    endless = _some_run_breaks(job, never, bound)
    # Within a bound that search has little effort, and the state that was reached stands in for its answer.
    is_cut_short = isinstance(endless, Unknown) and bound is not None and not is_late(endless)
    return reached if is_cut_short else endless, ""
