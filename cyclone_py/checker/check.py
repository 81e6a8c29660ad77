"""`check`: the verdict on a goal, and the further searches that decide what it is worth."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from time import monotonic
from typing import NamedTuple, TypeVar

from cyclone_py.budget import OutOfTime, Undecided
from cyclone_py.checker.advice import Advice
from cyclone_py.checker.consistency import check_consistency
from cyclone_py.checker.faults import find_fault
from cyclone_py.checker.job import Job, from_length
from cyclone_py.checker.witness import Witnesses
from cyclone_py.model.core import GoalMode
from cyclone_py.results import Path, Result
from cyclone_py.system.core import Run
from cyclone_py.system.questions import goal_question, is_precondition, runs_of
from cyclone_py.system.symmetry import with_ordered_picks

T = TypeVar("T")


class Settings(NamedTuple):
    limit: int | None = None
    count_only: bool = False
    symmetry: bool = False
    values: bool = False
    expect: str | None = None
    goal_only: bool = False
    strict: bool = False
    on_path: Callable[[Path], None] | None = None


def check(job: Job, settings: Settings) -> Result:
    if job.model.goal is None:
        return replace(job.so_far, verdict=None, reason="the spec has no goal, so nothing was checked")
    return _Check(job, settings).result()


class _Check:
    def __init__(self, job: Job, settings: Settings) -> None:
        assert job.model.goal
        self.job, self.model, self.goal, self.settings = job, job.model, job.model.goal, settings
        self.question, self.bound = goal_question(job.model), job.model.goal.lengths[-1]
        # Searches that a pass depends on and that ended without an answer.
        self.doubts: list[str] = []
        self.breach: Run | None = None

    def update(self, **changes: object) -> Result:
        self.job.so_far = replace(self.job.so_far, **changes)  # type: ignore[arg-type]
        return self.job.so_far

    def result(self) -> Result:
        job = self.job
        self.update(bound=self.bound)
        if self.model.options.detect:
            started = monotonic()
            consistency = check_consistency(job)._replace(milliseconds=int((monotonic() - started) * 1000))
            self.update(consistency=consistency)
            if consistency.result == "inconsistent":
                return self.update(
                    verdict="none", reason="the labelled asserts cannot hold together, so the query was not run"
                )
        if fault := self._side_search("faults", lambda: find_fault(job, self.goal.lengths)):
            return fault
        self._answer()
        is_found = job.so_far.count > 0
        wants_path = self.settings.expect == "found" if self.settings.expect else not self.model.invariants
        self.update(
            verdict="found" if is_found else "none", outcome="inconclusive" if is_found == wants_path else "fail"
        )
        if job.so_far.outcome != "fail":
            self._test_the_pass()
        if self.settings.goal_only:
            return self._strictly()
        # From here on the outcome stands, whatever happens to the advice.
        self._strictly()
        self._advise()
        return self._strictly()

    def _side_search(self, subject: str, search: Callable[[], T]) -> T | None:
        """It leaves time for the goal itself."""
        try:
            with self.job.budget.share(0.5):
                return search()
        except Undecided as reason:
            if self.job.engines.choice == "sweep" and not isinstance(reason, OutOfTime):
                raise
            self.doubts.append(f"the search for {subject} did not finish: {reason}")
            return None

    def _answer(self) -> None:
        job, lengths = self.job, self.goal.lengths
        system = job.system(self.question)
        witnesses, known = Witnesses(self.model, system), None
        if self.model.invariants and not self.settings.goal_only and self.settings.expect != "found":
            # The wider query contains the written one, so on a safe model it is the only search.
            job.budget.stage, doubts = "looking for a counterexample", len(self.doubts)
            wider = system._replace(
                finish=dict.fromkeys(range(len(self.model.nodes)), system.finish[self.goal.targets[0]])
            )
            self.breach = self._side_search("early breaches", lambda: job.engines.first(wider, range(self.bound + 1)))
            self.wider = Witnesses(self.model, wider)
            if self.breach is None and doubts == len(self.doubts):
                self.update(engine=job.engines.latest)
                return
            if self.breach:
                last = self.wider.replayer.moves[self.breach.keys[-1]].target
                lengths = from_length(lengths, self.breach.length)
                known = self.breach if self.breach.length in lengths and last in system.finish else None
        job.budget.stage = "looking for a counterexample" if self.model.invariants else "looking for a path"
        if self.settings.count_only:
            counted = with_ordered_picks(system) if self.settings.symmetry else system
            self.update(count=job.engines.count(counted, lengths, witnesses.confirm))
        elif self.goal.mode is GoalMode.FIRST:
            run = known or job.engines.first(system, lengths)
            self.update(count=int(run is not None), paths=[witnesses.path(run)] if run else [])
        else:
            self._collect(self._paths(witnesses, lengths))
        self.update(engine=job.engines.latest, diagnostics=[*self.model.warnings, *witnesses.warnings])

    def _paths(self, witnesses: Witnesses, lengths: Sequence[int]) -> Iterator[Path]:
        system, settings = witnesses.replayer.system, self.settings
        if self.goal.mode is GoalMode.EACH:
            yield from map(witnesses.path, self.job.engines.each(system, lengths))
            return
        listed = with_ordered_picks(system) if settings.symmetry else system
        for steps, run in self.job.engines.paths(listed, lengths, with_runs=settings.values):
            outline = witnesses.outline(steps, with_class_size=settings.symmetry)
            # A path that the sweep lists was made by the evaluator, so it has nothing to replay.
            trace = witnesses.confirm(run) if run else None
            yield (
                witnesses.describe(trace)._replace(class_size=outline.class_size)
                if trace and settings.values
                else outline
            )

    def _collect(self, found: Iterator[Path]) -> None:
        paths: list[Path] = []
        self.update(paths=paths)
        deliver = self.settings.on_path if self.goal.mode is GoalMode.ALL and self.settings.on_path else paths.append
        count = 0
        try:
            for path in found:
                if count == self.settings.limit:
                    self.update(is_truncated=True)
                    break
                self.job.budget.check()
                deliver(path)
                count += 1
        finally:
            self.update(count=count, engine=self.job.engines.latest)

    def _test_the_pass(self) -> None:
        """The starred rows of the outcome table, in their order."""
        model, job = self.model, self.job
        if self.settings.goal_only:
            self.update(outcome="pass")
            return
        if model.invariants and job.so_far.verdict == "none" and (self._is_breached_early() or self._is_vacuous()):
            return
        idle = [node.name for node in model.nodes if node.holds_idle_code]
        if idle:
            self.update(reason=f"the code in '{idle[0]}' never ran, because the node has no modifier")
        elif self.doubts:
            self.update(reason=self.doubts[0])
        else:
            self.update(outcome="pass")

    def _is_breached_early(self) -> bool:
        if self.breach is None:
            return False
        path = self.wider.path(self.breach)
        reason = "an invariant breaks on a run that stops short of the goal"
        if self.goal.conditions or not all(is_precondition(self.model, claim) for claim in self.goal.asserts):
            self.update(reason=reason + ", which the goal's conditions or asserts may mean to exclude")
        else:
            self.update(outcome="fail", reason=reason)
        self.update(early_breach=path, diagnostics=[*self.job.so_far.diagnostics, *self.wider.warnings])
        return True

    def _is_vacuous(self) -> bool:
        job = self.job
        job.budget.stage = "checking that the goal has a run"
        try:
            if job.has_run(job.system(runs_of(self.model, self.question)), self.goal.lengths):
                return False
        except Undecided as reason:
            self.doubts.append(f"the search for a run of the goal did not finish: {reason}")
            return False
        self.update(reason="the goal describes no run at all, so nothing was tested; 'cyclone explain' says why")
        return True

    def _advise(self) -> None:
        result = self.job.so_far
        is_none = result.verdict == "none"
        advice = Advice(self.job, self.bound, expects_no_path=is_none and self.settings.expect == "none")
        advice.add_warnings(is_thorough=is_none and result.early_breach is None)
        if is_none and result.outcome == "pass":
            self.update(longer_runs=advice.has_longer_runs())

    def _strictly(self) -> Result:
        result = self.job.so_far
        if self.settings.strict and result.outcome == "pass" and result.diagnostics:
            return self.update(outcome="inconclusive", reason="there are warnings, and --strict is on")
        return result
