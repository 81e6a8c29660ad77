"""`check`: the verdict on a goal, and the further searches that decide what it is worth."""

from collections.abc import Callable, Generator, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from cyclone_py.budget import Undecided
from cyclone_py.checker.advice import Advice
from cyclone_py.checker.consistency import check_consistency
from cyclone_py.checker.doubts import Doubts
from cyclone_py.checker.findings import Answered, EarlyBreach, Finding, NoGoal, Stopped, Tested, is_late, unfinished
from cyclone_py.checker.hazards import Hit, fault_findings, find_fault
from cyclone_py.checker.job import Job
from cyclone_py.checker.outcome import Request
from cyclone_py.checker.witness import Witnesses
from cyclone_py.engines.protocol import Answer, EngineName, Found, NoneWithin, Unknown
from cyclone_py.model.core import Goal, GoalMode
from cyclone_py.results import Path, Result
from cyclone_py.system.core import Query, Run
from cyclone_py.system.questions import goal_question, is_precondition
from cyclone_py.system.replay import Refused
from cyclone_py.system.symmetry import with_ordered_picks


class Settings(NamedTuple):
    limit: int | None = None
    count_only: bool = False
    symmetry: bool = False
    values: bool = False
    expect: Literal["found", "none"] | None = None
    goal_only: bool = False
    strict: bool = False
    on_path: Callable[[Path], None] | None = None


def check(job: Job, settings: Settings) -> Result:
    model, goal = job.model, job.model.goal
    wants_path = settings.expect == "found" if settings.expect else not (model.invariants or model.properties)
    request = Request("check", wants_path, goal and goal.lengths[-1], settings.strict)
    if goal is None:
        return job.result(iter([NoGoal("the spec has no goal, so nothing was checked")]), request)
    return job.result(_Check(job, goal, settings, request).findings(), request)


class _Check:
    def __init__(self, job: Job, goal: Goal, settings: Settings, request: Request) -> None:
        self.job, self.model, self.portfolio = job, job.model, job.portfolio
        self.goal, self.bound, self.settings, self.request = goal, goal.lengths[-1], settings, request
        self.selects_runs = bool(goal.conditions) or not all(is_precondition(job.model, each) for each in goal.asserts)
        self.count = 0
        self.is_truncated = False

    def findings(self) -> Iterator[Finding]:
        job = self.job
        if self.model.options.detect:
            yield (consistency := check_consistency(job))
            if consistency.cause:
                return
        # This leaves time for the goal itself, and is taken up again if the goal leaves any.
        with job.budget.share(0.5):
            fault = find_fault(job, self.goal.lengths)
        if isinstance(fault, Hit):
            yield from fault_findings(job, fault)
            return
        if isinstance(fault, Unknown) and self.portfolio.choice is EngineName.SWEEP and not is_late(fault):
            yield Stopped(Unknown(fault.cause))
            return
        breach = self._breach()
        unknown = yield from self._answer(breach)
        if unknown:
            yield Stopped(unknown, self.count)
            return
        yield Answered(self.count, self.portfolio.latest, self.is_truncated)
        if is_late(fault):
            fault = find_fault(job, self.goal.lengths)
        if isinstance(fault, Hit):
            yield from fault_findings(job, fault)
            return
        if isinstance(fault, Unknown):
            yield unfinished("faults", fault)
        yield from self._tests(breach)

    @cached_property
    def wider(self) -> Witnesses:
        """For the goal with any node as its target."""
        job, model = self.job, self.model
        if self.selects_runs:
            return Witnesses(model, job.query(goal_question(model)._replace(ends_at_target=False)), model.invariants)
        return Witnesses(model, job.breach_query(model.invariants), model.invariants)

    def _breach(self) -> Answer | None:
        """The wider query contains the written one, so on a safe model it is the only search."""
        if not self.model.invariants or self.settings.goal_only or self.settings.expect == "found":
            return None
        self.job.budget.stage = "looking for a counterexample"
        # When the goal allows every length, its own search could be no quicker.
        with self.job.budget.share(1 if isinstance(self.goal.lengths, range) else 0.5):
            return self.portfolio.first(self.wider.query, range(self.bound + 1))

    def _answer(self, breach: Answer | None) -> Generator[Finding, None, Unknown | None]:
        model = self.model
        is_safe = breach is not None and not isinstance(breach, Found | Unknown)
        paths: list[Path] = []
        if isinstance(breach, Unknown) and self.job.budget.seconds_left <= 0:
            return breach
        if not is_safe and (model.invariants or not model.properties):
            self.job.budget.stage = "looking for a counterexample" if model.invariants else "looking for a path"
            witnesses = Witnesses(model, self.job.query(goal_question(model)), model.invariants)
            try:
                if self.goal.mode is GoalMode.FIRST and not self.settings.count_only:
                    answer = self._shortest(witnesses, breach)
                    if isinstance(answer, Unknown):
                        return answer
                    paths = [witnesses.path(answer.run)] if isinstance(answer, Found) else []
                else:
                    yield from self._every(witnesses)
            except Undecided as cause:
                return Unknown(cause)
            yield from witnesses.warnings
        unknown = yield from self._add_property_counterexamples(paths)
        self.count += len(paths)
        yield from () if self.settings.count_only else paths
        return None if self.count and self.goal.mode is GoalMode.FIRST else unknown

    def _shortest(self, witnesses: Witnesses, breach: Answer | None) -> Answer:
        lengths = self.goal.lengths
        if isinstance(breach, Found):
            if breach.run.length in lengths and (run := _as_answer(witnesses, breach.run)):
                return Found(run)
            if not isinstance(lengths, range):
                lengths = [length for length in lengths if length >= breach.run.length]
        return self.portfolio.first(witnesses.query, lengths) if lengths else NoneWithin()

    def _add_property_counterexamples(self, paths: list[Path]) -> Generator[Finding, None, Unknown | None]:
        """One for each broken property; or, if one path is asked for, a shorter one in its place."""
        if not self.model.properties:
            return None
        from cyclone_py.checker.properties import decide_property

        unknown, wants_one = None, self.goal.mode is GoalMode.FIRST
        for each in self.model.properties:
            lengths = range(paths[0].length) if wants_one and paths else range(self.bound + 1)
            if not lengths:
                break
            self.job.budget.stage = f"looking for a counterexample to {each.name}"
            answer, path, warnings = decide_property(self.job, each, lengths)
            yield from warnings
            unknown = unknown or (answer if isinstance(answer, Unknown) else None)
            if path:
                paths[:] = [path] if wants_one else [*paths, path]
        return unknown

    def _every(self, witnesses: Witnesses) -> Iterator[Path]:
        settings, query = self.settings, witnesses.query
        if settings.symmetry and (settings.count_only or self.goal.mode is GoalMode.ALL):
            query = query._replace(system=with_ordered_picks(query.system))
        if settings.count_only:
            self.count = self.portfolio.count(query, self.goal.lengths, witnesses.confirm)
            return
        for path in self._paths(witnesses, query):
            if self.count == settings.limit:
                self.is_truncated = True
                return
            self.job.budget.check()
            self.count += 1
            if settings.on_path and self.goal.mode is GoalMode.ALL:
                settings.on_path(path)
            else:
                yield path

    def _paths(self, witnesses: Witnesses, query: Query) -> Iterator[Path]:
        if self.goal.mode is GoalMode.EACH:
            yield from map(witnesses.path, self.portfolio.each(query, self.goal.lengths))
            return
        for steps, run in self.portfolio.paths(query, self.goal.lengths, with_runs=self.settings.values):
            outline = witnesses.narrator.outline(steps, with_class_size=self.settings.symmetry)
            replayed = witnesses.confirm(run) if run else None
            if replayed and self.settings.values:
                yield witnesses.describe(replayed)._replace(class_size=outline.class_size)
            else:
                yield outline

    def _tests(self, breach: Answer | None) -> Iterator[Finding]:
        """The starred rows of the outcome table, and then the advice, which cannot change the outcome."""
        if self.settings.goal_only:
            yield Tested()
            return
        is_none, is_pass = not self.count, bool(self.count) == self.request.wants_path
        if not (is_none and is_pass):
            breach = None
        elif is_late(breach):
            breach = self.portfolio.first(self.wider.query, range(self.bound + 1))
        is_breached = isinstance(breach, Found)
        if isinstance(breach, Found):
            yield EarlyBreach(self.wider.path(breach.run), self.selects_runs)
            yield from self.wider.warnings
        elif is_pass:
            if isinstance(breach, Unknown):
                yield unfinished("early breaches", breach)
            yield from Doubts(self.job, self.goal.lengths).search(found_none=is_none)
        yield Tested()
        advice = Advice(self.job, self.bound, expects_no_path=is_none and self.settings.expect == "none")
        yield from advice.warnings(is_thorough=is_none and not is_breached)
        if is_none and is_pass and not is_breached:
            yield from advice.longer_runs()


def _as_answer(witnesses: Witnesses, run: Run) -> Run | None:
    """The run of another query on the same transitions, if it answers this one too."""
    try:
        trace, replay = Witnesses(witnesses.model, witnesses.query._replace(endings=())).replayed(run)
        for ending in witnesses.query.endings:
            if replay.is_at(trace.states[-1], ending.sources):
                witnesses.replayed(run._replace(ending=ending.key))
                return run._replace(ending=ending.key)
    except Refused:
        pass
    return None
