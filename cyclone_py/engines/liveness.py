"""Puts a question about endless runs to the search for cycles and to Z3, which sees it as one of reachability."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from math import inf
from typing import TypeAlias

from cyclone_py.budget import Inapplicable, Meter, OutOfEffort, OutOfMemory, Undecided
from cyclone_py.engines import costs
from cyclone_py.engines.cycles.search import CycleSearch, Subject, Wanted
from cyclone_py.engines.portfolio import Portfolio
from cyclone_py.engines.protocol import Answer, EngineName, Entrant, Found, Method, Proved, Search, StateGraph, Unknown
from cyclone_py.system.core import Ending, Query, System
from cyclone_py.system.questions import rule
from cyclone_py.temporal.automaton import AutomatonTooLarge, atoms_of
from cyclone_py.temporal.fairness import Duty
from cyclone_py.temporal.normal import Normal
from cyclone_py.temporal.progress import closing_for_proofs, comparisons, unbounded_cells
from cyclone_py.temporal.queries import Closing, lasso_query, prefix_query
from cyclone_py.terms.term import FALSE, Term

# Z3's entrants, made only if they are needed.
_Solvers: TypeAlias = Callable[[], list[Entrant[Answer]]]
_Kind: TypeAlias = type[Found] | type[Proved]


class NoLasso(Undecided):
    stops_all = True

    def __init__(self) -> None:
        super().__init__("no lasso breaks it, but there may be infinitely many states, so that is no proof")


class Liveness:
    """The questions on one system, which has its stuck steps. A lasso must repeat the `visible` cells.

    Each asks for a run on which one of some cases holds. `loop_of` tells a lasso from a bad prefix.
    """

    def __init__(self, portfolio: Portfolio, system: System, duties: Sequence[Duty], visible: Sequence[Term]) -> None:
        self._portfolio, self._system, self._duties = portfolio, system, duties
        written = {cell for each in system.transitions for cell in each.effect.writes}
        self._changing = [each.location for each in system.machines] + [cell for cell in visible if cell in written]
        self._whole = replace(system, observed=self._changing)
        # Only the latest is kept. Properties that read the same cells share it.
        self._graphs: dict[System, StateGraph] = {}

    def within(self, cases: Sequence[Normal], bound: int) -> Answer:
        """A run that is not called shortest says only that there may be one, which `bounded_query` can settle."""
        wanted = Wanted(cases, self._duties, bound=bound)
        return self._race(wanted, lambda: self._by_z3(self.bounded_query(cases), range(bound + 1)))

    def bounded_query(self, cases: Sequence[Normal]) -> Query:
        """Its answers are exactly the counterexamples."""
        return lasso_query(self._system, cases, self._duties, Closing(self._changing), only_finishes=False)

    def bad_prefix(self, cases: Sequence[Normal], effort: float = inf) -> Answer:
        """A shortest one of any length."""
        query = cache(lambda: prefix_query(self._system, cases))
        answer = self._race(Wanted(cases, (), only_prefixes=True), lambda: self._by_z3(query(), None), effort)
        if isinstance(answer, Found) and not answer.is_shortest:
            return self._portfolio.shortened(query(), None, answer)
        return answer

    def any_run(self, cases: Sequence[Normal]) -> Answer:
        """Of any length. Its lasso may repeat only the cells that the cases and the steps depend on."""
        wanted = Wanted(cases, self._duties)
        answer = self._race(wanted, lambda: self._lassos_and_proofs(wanted))
        if isinstance(answer, Unknown) and isinstance(answer.cause, NoLasso):
            # Only a graph that turns out to be finite can still settle it, and this one is likely not.
            last = self._race(wanted, list, costs.LIVENESS_EXTRA / 4)
            return answer if isinstance(last, Unknown) else last
        return answer

    def whole_lasso(self, cases: Sequence[Normal]) -> Answer:
        """One that repeats every visible cell. With infinitely many states, this does not try for long."""
        wanted = Wanted(cases, self._duties, is_whole=True)
        effort = costs.LIVENESS_EXTRA if unbounded_cells(self._sliced(wanted)) else inf
        return self._race(wanted, lambda: self._lassos(cases, Closing(self._changing)), effort)

    def likely_run(self, cases: Sequence[Normal], effort: float) -> Answer:
        """A run that need never repeat a state: its cycle may be a fair stretch that comes nearer to no bound."""
        wanted = Wanted(cases, self._duties)
        return self._race(wanted, lambda: self._lassos(cases, closing_for_proofs(self._sliced(wanted))), effort)

    def _lassos(self, cases: Sequence[Normal], closing: Closing) -> list[Entrant[Answer]]:
        compared = set(closing.cells)
        changing = closing._replace(cells=[cell for cell in self._changing if cell in compared])
        return self._by_z3(lasso_query(self._system, cases, self._duties, changing, only_finishes=True), None)

    def _lassos_and_proofs(self, wanted: Wanted) -> list[Entrant[Answer]]:
        sliced = self._sliced(wanted)
        closing = closing_for_proofs(sliced)
        proofs = self._lassos(wanted.cases, closing)
        if not closing.distances:
            return proofs
        lassos = self._lassos(wanted.cases, Closing(sliced.system.cells))
        refuted: set[_Kind] = set()
        return [*_one_sided(lassos, Found, refuted), *_one_sided(proofs, Proved, refuted)]

    def _by_z3(self, query: Query, lengths: Sequence[int] | None) -> list[Entrant[Answer]]:
        return [each for each in self._portfolio.entrants(query, lengths) if each.engine is EngineName.SMT]

    def _read(self, cases: Sequence[Normal]) -> list[Term]:
        atoms = [atom for case in cases for atom in atoms_of(case)]
        return list(dict.fromkeys([*atoms, *(duty.enabled for duty in self._duties)]))

    def _sliced(self, wanted: Wanted) -> Query:
        """The simplified system, with an ending for each term that is read and can hold."""
        endings = [Ending(key, (), rule(term)) for key, term in enumerate(self._read(wanted.cases))]
        return self._portfolio.simplified(Query(self._whole if wanted.is_whole else self._system, endings))

    def _subject(self, wanted: Wanted, sliced: Query, method: Method) -> Subject:
        read, terms = self._read(wanted.cases), self._system.terms
        readings = {read[each.key]: terms.and_(*each.test.conditions) for each in sliced.endings}
        return Subject(sliced.system, dict.fromkeys(read, FALSE) | readings, method)

    def _on_states(self, wanted: Wanted) -> Search[Answer]:
        subject, sweep = self._subject(wanted, self._sliced(wanted), Method.EXHAUSTION), self._portfolio.sweep
        if subject.system not in self._graphs:
            self._graphs = {subject.system: sweep.graph(subject.system)}
        return CycleSearch(self._graphs[subject.system], subject, wanted, sweep.memory)

    def _on_abstraction(self, wanted: Wanted) -> Search[Answer]:
        query, terms = self._sliced(wanted), self._system.terms
        subject = self._subject(wanted, query, Method.ABSTRACTION)
        sides = [each.args for each in comparisons(query, unbounded_cells(query))]
        orders = [terms.less(*each, or_equal=or_equal) for each in sides for or_equal in (False, True)]
        graph = self._portfolio.solver.load().abstraction(query.system, [*subject.readings.values(), *orders])
        return CycleSearch(graph, subject, wanted, self._portfolio.sweep.memory)

    def _race(self, wanted: Wanted, by_z3: _Solvers, effort: float = inf) -> Answer:
        try:
            answer = self._answer(wanted, by_z3, effort)
        except Undecided as cause:
            return Unknown(cause, self._portfolio.progress)
        # Its lemmas are about the monitors, and would mean nothing in the spec.
        return answer._replace(lemmas=()) if isinstance(answer, Proved) else answer

    def _answer(self, wanted: Wanted, by_z3: _Solvers, effort: float) -> Answer:
        portfolio = self._portfolio
        states = Entrant(EngineName.SWEEP, cache(lambda: self._on_states(wanted)))
        abstraction = Entrant(EngineName.SMT, lambda: self._on_abstraction(wanted))
        if portfolio.choice is EngineName.SWEEP:
            return portfolio.race([states], effort)
        if portfolio.choice is EngineName.SMT:
            return portfolio.race([abstraction, *by_z3()], effort)
        try:
            # Most graphs are small, and then Z3's queries need not even be built.
            return portfolio.race([states], costs.FIRST_TURN)
        except OutOfEffort:
            # With finitely many states, the abstraction would only list the same graph more slowly.
            graphs = [states, abstraction] if unbounded_cells(self._sliced(wanted)) else [states]
        except (Inapplicable, OutOfMemory):
            graphs = [abstraction]
        except AutomatonTooLarge:
            graphs = []
        return portfolio.race([*graphs, *by_z3()], effort)


def _one_sided(entrants: Sequence[Entrant[Answer]], kind: _Kind, refuted: set[_Kind]) -> list[Entrant[Answer]]:
    return [each._replace(start=partial(_OneSided, each.start, kind, refuted)) for each in entrants]


class _OneSided:
    """A search of which only one kind of answer settles the question. The other ends all searches for that kind."""

    def __init__(self, start: Callable[[], Search[Answer]], kind: _Kind, refuted: set[_Kind]) -> None:
        self._search, self._kind, self._refuted = cache(start), kind, refuted

    def resume(self, meter: Meter) -> Answer:
        if self._kind not in self._refuted and isinstance(answer := self._search().resume(meter), self._kind):
            return answer
        self._refuted.add(self._kind)
        if self._refuted == {Found, Proved}:
            raise NoLasso
        raise Inapplicable("the solver found neither a lasso nor a proof")
