"""`prove`: each invariant and property, and freedom from faults, for runs of every length."""

from collections.abc import Callable, Iterator, Sequence

from cyclone_py.budget import Undecided
from cyclone_py.checker.advice import Advice
from cyclone_py.checker.doubts import Doubts
from cyclone_py.checker.findings import Answered, Decision, Finding, Stopped, Tested, is_late, unfinished
from cyclone_py.checker.hazards import HazardSearch, Hit, fault_findings
from cyclone_py.checker.job import Job
from cyclone_py.checker.lemmas import Lemmas
from cyclone_py.checker.lessons import as_facts, failed_induction
from cyclone_py.checker.outcome import Request
from cyclone_py.checker.witness import Witnesses
from cyclone_py.diagnostics import Code, InternalError, SpecError
from cyclone_py.engines.protocol import Answer, EngineName, Found, Proved, Unknown
from cyclone_py.model.core import Claim
from cyclone_py.results import ClaimResult, FailedInduction, Result
from cyclone_py.system.hazards import is_fault

# Of the time that is left: for a try that should be quick, and for saying why the last claim is undecided.
_BRIEF_SHARE, _LESSON_SHARE = 0.25, 0.05


def prove(job: Job, *, strict: bool = False, on_claim: Callable[[ClaimResult], None] | None = None) -> Result:
    return job.result(_Proof(job, on_claim).findings(), Request("prove", wants_path=False, is_strict=strict))


class _Proof:
    def __init__(self, job: Job, on_claim: Callable[[ClaimResult], None] | None) -> None:
        self.job, self.model, self.on_claim = job, job.model, on_claim
        self.decisions: dict[str, Decision] = {}
        self.engines: dict[str, EngineName] = {}
        self.lemmas = Lemmas(job.model)

    def findings(self) -> Iterator[Finding]:
        job, model = self.job, self.model
        faults, has_claims = HazardSearch(job, is_fault, None), bool(model.invariants or model.properties)
        if not has_claims and not faults.has_suspects:
            message = "there is nothing to prove: the spec has no invariant"
            raise SpecError(job.diagnostic(Code.REQUEST, model.syntax.name, message))
        job.budget.stage = "proving that nothing faults"
        with job.budget.share(0.5 if has_claims else 1):
            fault = faults.search()
        if not isinstance(fault, Hit):
            yield from self._invariants()
            yield from self._properties()
        if is_late(fault) and job.budget.seconds_left > 0:
            fault = faults.search()
        if isinstance(fault, Hit):
            yield from fault_findings(job, fault)
        else:
            yield from self._conclusion(fault)

    def _broken(self) -> dict[str, Decision]:
        return {name: each for name, each in self.decisions.items() if each.path}

    def _conclusion(self, faults: Answer) -> Iterator[Finding]:
        answers = [each.answer for each in self.decisions.values()]
        if self._broken():
            yield from [unfinished("faults", faults)] if isinstance(faults, Unknown) else ()
        elif unknown := next((each for each in answers if isinstance(each, Unknown)), None):
            yield Stopped(unknown)
        elif isinstance(faults, Unknown):
            yield Stopped(faults._replace(cause=Undecided(f"freedom from faults is not settled: {faults.cause}")))
        else:
            yield self.lemmas.proof([each for each in answers or [_bare(faults)] if isinstance(each, Proved)])
            yield Answered(0, next(iter(self.engines.values()), self.job.portfolio.latest))
            yield from Doubts(self.job, None).search(found_none=True)
            yield Tested()
            yield from Advice(self.job, None).warnings(is_thorough=True)

    def _settled(self, name: str, decision: Decision, lesson: FailedInduction | None = None) -> Iterator[Finding]:
        """The result's own counterexample is the first that is found."""
        answer, path, warnings = decision
        yield from warnings
        if path and not self._broken():
            yield from (path, Answered(1, self.job.portfolio.latest))
        self.decisions[name], self.engines[name] = decision, self.job.portfolio.latest
        if isinstance(answer, Found):
            result = ClaimResult(name, "broken", path, is_shortest=answer.is_shortest)
        elif isinstance(answer, Proved):
            result = ClaimResult(name, "proved", proof=self.lemmas.proof([answer]))
        else:
            assert isinstance(answer, Unknown)
            result = ClaimResult(
                name, "unknown", reason=str(answer.cause), progress=answer.progress, failed_induction=lesson
            )
        yield result
        if self.on_claim:
            self.on_claim(result)

    def _open(self) -> list[Claim]:
        return [claim for claim in self.model.invariants if claim.name not in self.decisions]

    def _proved(self) -> list[Claim]:
        answers = {name: each.answer for name, each in self.decisions.items()}
        return [claim for claim in self.model.invariants if isinstance(answers.get(claim.name or ""), Proved)]

    def _share(self, parts_left: int) -> float:
        """Of the time that is left. Most claims take far less than their share, so it is generous."""
        return 1 if parts_left == 1 else 0.5

    def _invariants(self) -> Iterator[Finding]:
        """Each may help to prove the others. So all are tried together, and then the easy ones before the hard."""
        self.job.budget.stage = "proving the invariants"
        count = 0
        while count != (count := len(claims := self._open())) and count > 1:
            yield from self._decide(claims, self._share(count))
        if len(claims) > 1:
            yield from self._decide(self._inductive(claims), _BRIEF_SHARE)
            for claim in self._open():
                yield from self._decide([claim], _BRIEF_SHARE / len(claims))
        for claim in self._open():
            share = self._share(len(self._open()) + len(self.model.properties))
            yield from self._decide([claim], min(share, 1 - _LESSON_SHARE), is_last_try=True)

    def _inductive(self, claims: Sequence[Claim]) -> list[Claim]:
        """Houdini's algorithm: those that no step breaks, once the ones that some step does are left out."""
        with self.job.budget.share(_BRIEF_SHARE):
            kept = [each for each in claims if not failed_induction(self.job, each, [*self._proved(), *claims])]
        return kept if len(kept) == len(claims) else self._inductive(kept)

    def _lesson(self, claim: Claim) -> FailedInduction | None:
        unbroken = [each for each in self.model.invariants if each.name not in self._broken()]
        with self.job.budget.share(0.5):
            return failed_induction(self.job, claim, unbroken)

    def _decide(self, claims: Sequence[Claim], share: float, *, is_last_try: bool = False) -> Iterator[Finding]:
        if not claims:
            return
        query = self.job.breach_query(claims)._replace(known=as_facts(self.job, self._proved()))
        with self.job.budget.share(share):
            answer = self.job.portfolio.first(query, None)
        if isinstance(answer, Found):
            witnesses = Witnesses(self.model, query, claims)
            path = witnesses.path(answer.run)
            if not path.broken:
                raise InternalError("a counterexample breaks no invariant in its replay")
            yield from witnesses.warnings
            for breach in path.broken:
                yield from self._settled(breach.invariant, Decision(answer, path))
        elif not isinstance(answer, Unknown):
            for claim in claims:
                yield from self._settled(claim.name or "", Decision(answer))
        elif is_last_try:
            yield from self._settled(claims[0].name or "", Decision(answer), self._lesson(claims[0]))

    def _properties(self) -> Iterator[Finding]:
        properties = self.model.properties
        for number, each in enumerate(properties):
            from cyclone_py.checker.properties import decide_property

            self.job.budget.stage = f"proving {each.name}"
            with self.job.budget.share(self._share(len(properties) - number)):
                decision = decide_property(self.job, each, None)
            yield from self._settled(each.name, decision._replace(answer=_bare(decision.answer)))


def _bare(answer: Answer) -> Answer:
    """Only an invariant's proof shows its lemmas."""
    return answer._replace(lemmas=()) if isinstance(answer, Proved) else answer
