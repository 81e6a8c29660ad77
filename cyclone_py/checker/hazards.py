"""Finds a shortest run into a fault or an undefined value, and says what it is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cyclone_py.checker.findings import Faulted, Finding, Stopped
from cyclone_py.checker.job import Job, up_to
from cyclone_py.checker.narration import Narrator
from cyclone_py.checker.values import named
from cyclone_py.checker.witness import Replayed, Witnesses
from cyclone_py.diagnostics import Diagnostic, InternalError
from cyclone_py.engines.protocol import Answer, Found, NoneWithin, Proved, Unknown
from cyclone_py.model.core import Action, Check, CheckKind, Model
from cyclone_py.results import Fault, Path, Values
from cyclone_py.system import hazards
from cyclone_py.system.core import Query, Run
from cyclone_py.system.hazards import Hazard, Site, Suspect
from cyclone_py.system.questions import satisfiability
from cyclone_py.system.ranges import is_plainly_impossible, without_impossible_endings
from cyclone_py.system.replay import Replay, Trace, plain_value
from cyclone_py.terms.interpreter import Interpreter
from cyclone_py.terms.term import variables_in


class Hit(NamedTuple):
    """A run into the check. `interpreter` has the values with which it failed."""

    check: Check
    interpreter: Interpreter
    path: Path
    # In a guard, the picks with which it was read.
    picks: Values
    warnings: Sequence[Diagnostic]


class HazardSearch:
    def __init__(self, job: Job, hazard: Hazard, lengths: Sequence[int] | None) -> None:
        """Without lengths, runs have every length and no end, so the asserts on a path's end are not read."""
        self.job, self.model, self.hazard, self.lengths = job, job.model, hazard, lengths
        found = hazards.suspects(job.transitions, hazard)
        self.suspects = [each for each in found if lengths or each.site is not Site.LAST_ASSERT]
        self.opening = hazards.opening(job.transitions)

    @property
    def has_suspects(self) -> bool:
        return bool(self.suspects) or any(map(self.hazard, self.opening.checks))

    def search(self) -> Hit | NoneWithin | Proved | Unknown:
        at_start = self._at_start()
        if isinstance(at_start, Hit | Unknown):
            return at_start
        endings = hazards.endings(self.model.terms, self.suspects, self.hazard)
        query = without_impossible_endings(Query(self.job.runs, endings, is_safety=True))
        # One search rules out all sites. Only a hit needs them apart, since each counts its length differently.
        answer = self.job.portfolio.first(query, up_to(self.lengths[-1] if self.lengths else None))
        if not isinstance(answer, Found):
            return answer
        return self._shortest(query, answer) if answer.is_shortest else self._hit(query, answer.run)

    def _at_start(self) -> Hit | Unknown | None:
        if not any(map(self.hazard, self.opening.checks)):
            return None
        failing = hazards.failing(self.model.terms, self.opening, self.hazard)
        if is_plainly_impossible(failing):
            return None
        answer = self.job.portfolio.first(satisfiability(self.model, failing), [0])
        if not isinstance(answer, Found):
            return answer if isinstance(answer, Unknown) else None
        replay, inputs = Replay(self.job.runs, answer.run), answer.run.inputs[0]
        interpreter = replay.interpreter(replay.blank(), replay.chosen(self.opening.choices, inputs))
        check, narrator = self._failing_check(replay, interpreter, self.opening), Narrator(self.model)
        path = narrator.path(Trace([], [inputs], [replay.blank()]), replay)
        return Hit(check, interpreter, path._replace(values=[path.initial or {}]), {}, ())

    def _shortest(self, query: Query, nearest: Found) -> Hit | NoneWithin | Unknown:
        bound = self.lengths[-1] if self.lengths else nearest.run.length + 1
        lengths = {Site.CLAIM: range(bound + 1), Site.LAST_ASSERT: self.lengths or ()}
        hits = []
        for site in Site:
            endings = [each for each in query.endings if self.suspects[each.key].site is site]
            allowed = lengths.get(site, range(bound))
            answer: Answer = nearest
            if self.suspects[nearest.run.ending or 0].site is not site or nearest.run.length not in allowed:
                answer = self.job.portfolio.first(query._replace(endings=endings), allowed)
            if isinstance(answer, Unknown):
                return answer
            if isinstance(answer, Found):
                hits.append(self._hit(query, answer.run))
        return min(hits, key=lambda hit: hit.path.length) if hits else NoneWithin()

    def _hit(self, query: Query, run: Run) -> Hit:
        suspect: Suspect = self.suspects[run.ending or 0]
        witnesses = Witnesses(self.model, query)
        trace, replay = witnesses.confirm(run)
        choices = [choice for action in (*suspect.before, suspect.action) for choice in action.choices]
        state, inputs = trace.states[-1], replay.chosen(choices, run.ending_inputs)
        interpreter = replay.interpreter(state, inputs)
        check = self._failing_check(replay, interpreter, suspect.action)
        if suspect.transition:
            # The step is shown, with the values as they were before it.
            trace = trace.then(suspect.transition, inputs, replay.moved(state, suspect.transition))
        read = variables_in([check.holds]) if suspect.site is Site.GUARD else ()
        picks = named([pick for pick in choices if pick in read], inputs)
        return Hit(check, interpreter, witnesses.describe(Replayed(trace, replay)), picks, list(witnesses.warnings))

    def _failing_check(self, replay: Replay, interpreter: Interpreter, action: Action) -> Check:
        for check in filter(self.hazard, action.checks):
            if replay.truth(interpreter, check.holds) is False:
                return check
        if replay.unchecked:
            return next(filter(self.hazard, action.checks))
        raise InternalError("a run into a fault shows none in its replay")


def describe_fault(model: Model, check: Check, interpreter: Interpreter, step: int, picks: Values) -> Fault:
    value, place = plain_value(interpreter, check.value), model.source.excerpt(check.span)
    if check.kind is CheckKind.INDEX:
        return Fault("index", check.subject, value, check.limits, step, place, picks)
    return Fault("range", check.subject, value, check.limits, step, place, picks)


def find_fault(job: Job, lengths: Sequence[int] | None) -> Hit | NoneWithin | Proved | Unknown:
    job.budget.stage = "looking for faults"
    return HazardSearch(job, hazards.is_fault, lengths).search()


def fault_findings(job: Job, hit: Hit) -> Iterator[Finding]:
    fault = describe_fault(job.model, hit.check, hit.interpreter, hit.path.length, hit.picks)
    yield from hit.warnings
    yield Faulted(fault, hit.path, job.portfolio.latest)


def stop_at_fault(job: Job, lengths: Sequence[int] | None) -> list[Finding]:
    """For a command that means nothing unless no run faults: why it must stop, if it must."""
    found = find_fault(job, lengths)
    if isinstance(found, Unknown):
        return [Stopped(found if lengths is None else Unknown(found.cause))]
    return list(fault_findings(job, found)) if isinstance(found, Hit) else []
