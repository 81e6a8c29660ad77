"""Puts a question to the engines that the user's choice and the query's structure allow."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from math import inf
from typing import TypeVar

from cyclone_py import limits
from cyclone_py.budget import Budget, Undecided
from cyclone_py.engines import costs
from cyclone_py.engines.protocol import (
    Answer,
    Engine,
    EngineName,
    Entrant,
    Found,
    Listed,
    Method,
    NoneWithin,
    Proved,
    Search,
    Unknown,
)
from cyclone_py.engines.race import Race
from cyclone_py.engines.solver.engine import SolverEngine
from cyclone_py.engines.sweep.engine import SweepEngine
from cyclone_py.results import Exploration, Progress
from cyclone_py.system.core import Assignment, Query, Run, StepLabel, System
from cyclone_py.system.shape import Shape, is_tour
from cyclone_py.system.simplify import Simplifier
from cyclone_py.system.symmetry import scalar_instances, with_ordered_picks
from cyclone_py.terms.term import Term

T = TypeVar("T")


class Portfolio:
    """One job's searches. `first` says when it has no answer; the others raise Undecided."""

    def __init__(self, budget: Budget, choice: EngineName | None = None, megabytes: int = limits.MEMORY) -> None:
        self.budget, self.choice = budget, choice
        self.sweep, self.solver = SweepEngine(megabytes), SolverEngine()
        # The engine that gave the latest answer, and the effort of all searches so far.
        self.latest = choice or EngineName.SWEEP
        self.spent = 0.0
        # How far the latest search got.
        self.progress = Progress()
        self._simplifiers: dict[System, Simplifier] = {}

    def simplifier(self, system: System) -> Simplifier:
        if system not in self._simplifiers:
            self._simplifiers[system] = Simplifier(system)
        return self._simplifiers[system]

    def simplified(self, query: Query) -> Query:
        return self.simplifier(query.system).simplified(query)

    def engines(self, *, is_advice: bool = False) -> dict[EngineName, Engine]:
        """Advice has a limit of effort that Z3 alone would soon reach, so there the sweep may always help."""
        both: dict[EngineName, Engine] = {EngineName.SWEEP: self.sweep, EngineName.SMT: self.solver}
        if self.choice is None or (is_advice and self.choice is EngineName.SMT):
            return both
        return {self.choice: both[self.choice]}

    def race(self, entrants: Sequence[Entrant[T]], effort: float = inf) -> T:
        with self._racing(entrants, effort) as race:
            return race.next()

    def _stream(self, entrants: Sequence[Entrant[T | None]], effort: float = inf) -> Iterator[T]:
        with self._racing(entrants, effort) as race:
            while (found := race.next()) is not None:
                self.latest = race.engine
                yield found

    @contextmanager
    def _racing(self, entrants: Sequence[Entrant[T]], effort: float) -> Iterator[Race[T]]:
        race = Race(self.budget, entrants, effort)
        try:
            self.budget.check()
            yield race
        finally:
            self.latest, self.progress = race.engine, race.progress
            self.spent += race.spent

    def _engines_for(self, query: Query, lengths: Sequence[int] | None, effort: float) -> dict[EngineName, Engine]:
        if self.choice is None and lengths and lengths[0] > costs.LONGEST_SWEPT_TOUR and is_tour(query, lengths):
            return {EngineName.SMT: self.solver}
        return self.engines(is_advice=effort < inf)

    def entrants(self, query: Query, lengths: Sequence[int] | None, effort: float = inf) -> list[Entrant[Answer]]:
        return self._entrants(query, self.simplified(query), lengths, effort)

    def _entrants(
        self, query: Query, simple: Query, lengths: Sequence[int] | None, effort: float
    ) -> list[Entrant[Answer]]:
        found: list[Entrant[Answer]] = []
        for name, engine in self._engines_for(simple, lengths, effort).items():
            may_give_lemmas = name is EngineName.SMT and lengths is None
            found += engine.first(self.simplifier(query.system).sliced(query) if may_give_lemmas else simple, lengths)
        return found

    def first(
        self, query: Query, lengths: Sequence[int] | None, effort: float = inf, *, needs_shortest: bool = True
    ) -> Answer:
        """A shortest run of one of the lengths, or with None of any length."""
        if not query.endings:
            return Proved(Method.INDUCTION, 1)
        simple = self.simplified(query)
        if lengths is not None and not any(map(Shape(simple).has_walk, lengths)):
            return NoneWithin()
        try:
            answer = self.race(self._entrants(query, simple, lengths, effort), effort)
        except Undecided as cause:
            return Unknown(cause, self.progress)
        if isinstance(answer, Found) and needs_shortest and not answer.is_shortest:
            return self.shortened(query, lengths, answer)
        return answer

    def shortened(self, query: Query, lengths: Sequence[int] | None, found: Found) -> Found:
        below = found.run.length
        shorter = range(below) if lengths is None else lengths[: bisect_left(lengths, below)]
        with self.budget.share(0.5):
            answer = self.first(query, shorter)
        if isinstance(answer, Found):
            return answer
        return found._replace(is_shortest=not isinstance(answer, Unknown))

    def step_to_ending(self, query: Query, facts: Sequence[Term]) -> tuple[Assignment, Run] | None:
        """Any state in which the facts hold, reachable or not, with a run of one step from it to an ending."""
        if EngineName.SMT not in self.engines():
            return None
        search = partial(self.solver.step_to_ending, query, facts)
        return self.race([Entrant(EngineName.SMT, search)], costs.FAILED_INDUCTION)

    def each(self, query: Query, lengths: Sequence[int]) -> Iterator[Run]:
        """One run for each length that has one."""
        query, latest = self.simplified(query), -1
        engines = self._engines_for(query, lengths, inf)
        for run in self._stream(_entered(engines, lambda engine: engine.each(query, lengths))):
            if run.length > latest:
                latest = run.length
                yield run

    def paths(self, query: Query, lengths: Sequence[int], *, with_runs: bool) -> Iterator[Listed]:
        query = self.simplified(query)
        entrants = _entered(self.engines(), lambda engine: engine.paths(query, lengths, with_runs=with_runs))
        # The sweep may overtake a solver that has begun to list. Once the sweep lists, it does not pause.
        shown: set[tuple[StepLabel, ...]] = set()
        for path in self._stream(entrants):
            if self.latest is EngineName.SMT and self.choice is None:
                shown.add(path.steps)
            elif shown and path.steps in shown:
                continue
            yield path

    def count(self, query: Query, lengths: Sequence[int], confirm: Callable[[Run], object]) -> int:
        query = self.simplified(query)
        return self.race(_entered(self.engines(), lambda engine: engine.count(query, lengths, confirm)))

    def cover(self, system: System, bound: int, wanted: Collection[int]) -> Iterator[Run]:
        """Runs that each take a wanted transition, and go on to further ones if they can."""
        simple = self.simplified(Query(system, ())).system
        # Each instance's edges are wanted, so none may stand for the others.
        ordered = simple if scalar_instances(system.machines, system.variables) else with_ordered_picks(simple)
        unordered = replace(ordered, variables=(), is_symmetric=False)
        return self._stream(_entered(self.engines(), lambda engine: engine.cover(unordered, bound, wanted)))

    def untaken(self, system: System, bound: int, keys: Collection[int], effort: float) -> set[int]:
        """Those of the transitions that no run within the bound takes."""
        simple, left = self.simplified(Query(system, ())).system, set(keys)
        entrants = _entered(self.engines(is_advice=True), lambda engine: engine.taken(simple, bound, left))
        for taken in self._stream(entrants, effort):
            left.difference_update(taken)
        return left

    def explore(self, system: System) -> Exploration:
        simple = self.simplified(Query(system, ())).system
        return self.race([Entrant(EngineName.SWEEP, partial(self.sweep.explore, simple))])

    def shrinking_cores(self, query: Query, lengths: Sequence[int]) -> Iterator[Sequence[Term]]:
        """Ever smaller sets of switches that leave no run; the last is minimal. Earlier ones are dropped first."""
        query = self.simplifier(query.system).sliced(query)
        # The solver can drop many switches at once, but the sweep is often quicker to show that no run is left.
        trials = {name: engine.trials(query, lengths) for name, engine in self.engines().items()}
        core, leader = query.system.switches, EngineName.SMT
        for candidate in (None, *core):
            if candidate is None or candidate in core:
                rest = [switch for switch in core if switch is not candidate]
                names = sorted(trials, key=leader.__ne__)
                trial = self.race([Entrant(name, partial(trials[name], rest)) for name in names])
                if trial.core is not None:
                    core, leader = trial.core, self.latest
                    yield core


def _entered(engines: dict[EngineName, Engine], search: Callable[[Engine], Search[T]]) -> list[Entrant[T]]:
    return [Entrant(name, partial(search, engine)) for name, engine in engines.items()]
