"""`prove`: each invariant and property, and freedom from faults, for runs of every length."""

from collections.abc import Callable, Iterator, Sequence

from cyclone_py.budget import Undecided
from cyclone_py.checker.advice import Advice
from cyclone_py.checker.doubts import Doubts
from cyclone_py.checker.findings import Answered, Decision, Finding, Stopped, Tested, is_late, unfinished
from cyclone_py.checker.hazards import HazardSearch, Hit, fault_findings
from cyclone_py.checker.job import Job
from cyclone_py.checker.lemmas import proof_of
from cyclone_py.checker.outcome import Request
from cyclone_py.checker.witness import Witnesses
from cyclone_py.diagnostics import Code, InternalError, SpecError
from cyclone_py.engines.protocol import Answer, EngineName, Found, Proved, Unknown
from cyclone_py.model.core import Claim
from cyclone_py.results import ClaimResult, Result
from cyclone_py.system.hazards import is_fault


def prove(job: Job, *, strict: bool = False, on_claim: Callable[[ClaimResult], None] | None = None) -> Result:
    return job.result(_Proof(job, on_claim).findings(), Request("prove", wants_path=False, is_strict=strict))


class _Proof:
    def __init__(self, job: Job, on_claim: Callable[[ClaimResult], None] | None) -> None:
        self.job, self.model, self.on_claim = job, job.model, on_claim
        self.decisions: dict[str, Decision] = {}
        self.engines: dict[str, EngineName] = {}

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
            proofs = [each for each in answers or [faults] if isinstance(each, Proved)]
            yield proof_of(self.model, proofs)
            yield Answered(0, next(iter(self.engines.values()), self.job.portfolio.latest))
            yield from Doubts(self.job, None).search(found_none=True)
            yield Tested()
            yield from Advice(self.job, None).warnings(is_thorough=True)

    def _settled(self, name: str, decision: Decision) -> Iterator[Finding]:
        """The result's own counterexample is the first that is found."""
        answer, path = decision
        if path and not self._broken():
            yield from (path, Answered(1, self.job.portfolio.latest))
        self.decisions[name], self.engines[name] = decision, self.job.portfolio.latest
        if isinstance(answer, Found):
            result = ClaimResult(name, "broken", path, is_shortest=answer.is_shortest)
        elif isinstance(answer, Proved):
            result = ClaimResult(name, "proved", proof=proof_of(self.model, [answer]))
        else:
            assert isinstance(answer, Unknown)
            result = ClaimResult(name, "unknown", reason=str(answer.cause), progress=answer.progress)
        yield result
        if self.on_claim:
            self.on_claim(result)

    def _open(self) -> list[Claim]:
        return [claim for claim in self.model.invariants if claim.name not in self.decisions]

    def _share(self, parts_left: int) -> float:
        """Of the time that is left. Most claims take far less than their share, so it is generous."""
        return 1 if parts_left == 1 else 0.5

    def _invariants(self) -> Iterator[Finding]:
        """Together at first, since each may help to prove the others; what that leaves open, one by one."""
        self.job.budget.stage = "proving the invariants"
        while len(claims := self._open()) > 1:
            with self.job.budget.share(self._share(len(claims))):
                decided = list(self._decide(claims, keeps_unknown=False))
            if not decided:
                break
            yield from decided
        for number, claim in enumerate(claims):
            with self.job.budget.share(self._share(len(claims) - number + len(self.model.properties))):
                decided = list(self._decide([claim], keeps_unknown=True))
            yield from decided

    def _decide(self, claims: Sequence[Claim], *, keeps_unknown: bool) -> Iterator[Finding]:
        query = self.job.breach_query(claims)
        answer = self.job.portfolio.first(query, None)
        if isinstance(answer, Found):
            witnesses = Witnesses(self.model, query, claims)
            path = witnesses.path(answer.run)
            if not path.broken:
                raise InternalError("a counterexample breaks no invariant in its replay")
            yield from witnesses.warnings
            for breach in path.broken:
                yield from self._settled(breach.invariant, Decision(answer, path))
        elif keeps_unknown or not isinstance(answer, Unknown):
            for claim in claims:
                yield from self._settled(claim.name or "", Decision(answer))

    def _properties(self) -> Iterator[Finding]:
        properties = self.model.properties
        for number, each in enumerate(properties):
            from cyclone_py.checker.properties import decide_property

            self.job.budget.stage = f"proving {each.name}"
            with self.job.budget.share(self._share(len(properties) - number)):
                decision = decide_property(self.job, each, None)
            yield from self._settled(each.name, decision)
