"""The sweep as an engine: which of its searches answers which question."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from math import inf

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.protocol import Answer, EngineName, Entrant, Found, Listed, NoneWithin, Search, Trial
from cyclone_py.engines.sweep.breadth_first import BreadthFirst, Exploring, Taken
from cyclone_py.engines.sweep.cover import Covering, Sampled
from cyclone_py.engines.sweep.distances import Distances
from cyclone_py.engines.sweep.failures import Guarded
from cyclone_py.engines.sweep.graph import SweptGraph
from cyclone_py.engines.sweep.layers import EachLength
from cyclone_py.engines.sweep.listing import Counting, Listing
from cyclone_py.engines.sweep.memory import Memory
from cyclone_py.engines.sweep.probe import Probe
from cyclone_py.engines.sweep.space import StateSpace
from cyclone_py.engines.sweep.steps import Stepper
from cyclone_py.engines.sweep.store import Options
from cyclone_py.evaluate.choosers import Sampler, has_many_values
from cyclone_py.evaluate.renaming import scalar_sets
from cyclone_py.model.core import Role
from cyclone_py.results import Exploration
from cyclone_py.system.core import Query, Run, System
from cyclone_py.system.relevance import without_idle_choices
from cyclone_py.system.simplify import Simplifier
from cyclone_py.terms.term import FALSE, TRUE, Term


class SweepEngine:
    """It keeps each system's state space, so that a job's many queries explore it once."""

    def __init__(self, memory_megabytes: float) -> None:
        self.memory = Memory(memory_megabytes)
        self._spaces: dict[tuple[System, bool], StateSpace] = {}

    def close(self) -> None:
        """Free the states now, since the garbage collector does not know how large they are."""
        for space in self._spaces.values():
            space.clear()

    def space(self, system: System, *, uses_symmetry: bool = True) -> StateSpace:
        key = (system, uses_symmetry and bool(scalar_sets(system.variables)))
        if key not in self._spaces:
            self._spaces[key] = StateSpace(Stepper(system, uses_symmetry=uses_symmetry), self.memory, Options())
            self.memory.caches.append(self._spaces[key])
        return self._spaces[key]

    def first(self, query: Query, lengths: Sequence[int] | None) -> Sequence[Entrant[Answer]]:
        share = 1 + sum(bool(each.gate) for each in query.system.transitions) / costs.GATES_PER_TURN
        return [Entrant(EngineName.SWEEP, lambda: Guarded(query, lambda: self.shortest(query, lengths)), share=share)]

    def shortest(self, query: Query, lengths: Sequence[int] | None) -> Search[Answer]:
        if lengths is None:
            return _AnyLength(self, query, 0, None)
        has_no_gaps = len(lengths) == lengths[-1] - lengths[0] + 1
        if lengths[0] <= 1 and len(lengths) > 1 and has_no_gaps:
            return _AnyLength(self, query, lengths[0], lengths)
        return _GivenLengths(self, query, lengths)

    def each(self, query: Query, lengths: Sequence[int]) -> Search[Run | None]:
        return Guarded(query, lambda: _EachRun(self, query, lengths))

    def paths(self, query: Query, lengths: Sequence[int], *, with_runs: bool) -> Search[Listed | None]:
        return Guarded(query, lambda: Listing(query, lengths, self.memory, with_runs=with_runs))

    def count(self, query: Query, lengths: Sequence[int], confirm: Callable[[Run], object]) -> Search[int]:
        return Guarded(query, lambda: Counting(query, lengths, self.memory))

    def cover(self, system: System, bound: int, wanted: Collection[int]) -> Search[Run | None]:
        def start() -> Search[Run | None]:
            sampler = Sampler(costs.MOST_COVER_SAMPLES)
            stepper = Stepper(system, sampler=sampler)
            return Sampled(Covering(stepper, bound, wanted, self.memory), sampler, wanted)

        return Guarded(Query(system, ()), start)

    def taken(self, system: System, bound: int, wanted: Collection[int]) -> Search[Collection[int] | None]:
        def start() -> Search[Collection[int] | None]:
            # Symmetry would credit one instance with the steps of all.
            uses_symmetry = not scalar_sets([each for each in system.variables if each.role is Role.LOCATION])
            space = self.space(system, uses_symmetry=uses_symmetry)
            if space.store.covers(bound) or not _has_wide_choices(system):
                return Taken(space, bound, wanted)
            sampler = Sampler(costs.MOST_COVER_SAMPLES)
            space = StateSpace(Stepper(system, sampler=sampler, uses_symmetry=uses_symmetry), self.memory, Options())
            return Sampled(Taken(space, bound, wanted), sampler, wanted)

        return Guarded(Query(system, ()), start)

    def trials(self, query: Query, lengths: Sequence[int]) -> Callable[[Sequence[Term]], Search[Trial]]:
        return lambda on: Guarded(query, lambda: _Trial(query, lengths, on, self.memory.megabytes))

    def explore(self, system: System) -> Search[Exploration]:
        """Every reachable state, with no reduction."""
        counted = without_idle_choices(system)
        return Guarded(Query(system, ()), lambda: Exploring(self.space(counted, uses_symmetry=False)))

    def graph(self, system: System) -> SweptGraph:
        return SweptGraph(StateSpace(Stepper(system), self.memory, Options(keeps_edges=True)))


def _has_wide_choices(system: System) -> bool:
    return any(has_many_values(choice, *choice.bounds) for action in system.actions() for choice in action.choices)


def _is_worth_pruning(query: Query, distances: Distances) -> bool:
    """A safety query is asked with others that need every state anyway, and so do machines that can rest."""
    is_far = distances.has_hopeless_nodes or distances.greatest > costs.DISTANCE_WORTH_PRUNING
    return is_far and not query.is_safety and len(query.system.machines) == 1


class _AnyLength:
    """Breadth first, in the system's own state space if the query allows that."""

    def __init__(self, engine: SweepEngine, query: Query, least: int, lengths: Sequence[int] | None) -> None:
        self._engine, self._query, self._least, self._lengths = engine, query, least, lengths
        self._most = lengths[-1] if lengths else inf
        self._distances = None if query.is_safety and query.condition is TRUE else Distances(query)
        if query.condition is not TRUE or (self._distances and _is_worth_pruning(query, self._distances)):
            self._search = self._apart()
        else:
            self._search = BreadthFirst(engine.space(query.system), query, 0, self._most)

    def _apart(self) -> BreadthFirst:
        query, distances, most = self._query, self._distances, self._most
        is_useful = (lambda state, depth: depth + distances.of(state) <= most) if distances else None
        stepper = Stepper(query.system, query.condition, self._lengths, uses_symmetry=True)
        options = Options(revisits_starts=self._least > 0, is_useful=is_useful)
        return BreadthFirst(StateSpace(stepper, self._engine.memory, options), query, self._least, most)

    def resume(self, meter: Meter) -> Answer:
        search = self._search
        if search.least < self._least:
            number = search.first_state(meter)
            if number is not None and search.space.store.depth_of(number) == 0:
                # A run may come back to its first state, and only then be long enough.
                self._search = self._apart()
        return self._search.resume(meter)


class _EachRun:
    """The layers decide, after two ways that may spare them: a probe, and a safety query's search of all lengths."""

    def __init__(self, engine: SweepEngine, query: Query, lengths: Sequence[int]) -> None:
        distances = Distances(query)
        self._is_done = not any(map(distances.shape.has_walk, lengths))
        self._probe = Probe(query, distances, lengths[0]) if len(lengths) == 1 else None
        self._within_bound: BreadthFirst | None = None
        if query.is_safety and query.condition is TRUE and distances.greatest <= costs.DISTANCE_WORTH_PRUNING:
            self._within_bound = BreadthFirst(engine.space(query.system), query, 0, lengths[-1])
        self._layers = EachLength(query, distances, lengths, engine.memory)

    def resume(self, meter: Meter) -> Run | None:
        if self._probe and not self._is_done:
            run, self._probe = self._probe.resume(meter), None
            if run:
                self._is_done = True
                return run
        if self._within_bound and not self._is_done:
            self._is_done, self._within_bound = self._within_bound.first_state(meter) is None, None
        return None if self._is_done else self._layers.resume(meter)


class _GivenLengths:
    def __init__(self, engine: SweepEngine, query: Query, lengths: Sequence[int]) -> None:
        self._runs = _EachRun(engine, query, lengths)

    def resume(self, meter: Meter) -> Answer:
        run = self._runs.resume(meter)
        return Found(run) if run else NoneWithin()


class _Trial:
    """Searches the system that the switches make. It has an engine of its own, since no later query shares it."""

    def __init__(self, query: Query, lengths: Sequence[int], on: Sequence[Term], megabytes: float) -> None:
        terms, positions = query.system.terms, dict.fromkeys(query.system.switches, FALSE) | dict.fromkeys(on, TRUE)
        system = query.system.with_actions(lambda action: action.substituted(terms, positions))
        fixed = query._replace(
            system=replace(system, switches=()),
            endings=[each._replace(test=each.test.substituted(terms, positions)) for each in query.endings],
            condition=terms.substitute([query.condition], positions)[0],
        )
        self._on, self._search = (
            on,
            SweepEngine(megabytes).shortest(Simplifier(fixed.system).simplified(fixed), lengths),
        )

    def resume(self, meter: Meter) -> Trial:
        return Trial(None if isinstance(self._search.resume(meter), Found) else self._on)
