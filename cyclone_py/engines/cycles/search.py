"""Decides a property on concrete states. The graph is searched as it grows, since a cycle in a part is a cycle."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.cycles.kernels import Marks
from cyclone_py.engines.cycles.product import WORD, Product, Walk
from cyclone_py.engines.protocol import Answer, Found, Method, NoneWithin, Proved, StateGraph
from cyclone_py.engines.sweep.memory import Memory
from cyclone_py.native.kernels import int64s
from cyclone_py.system.core import System
from cyclone_py.temporal.automaton import atoms_of
from cyclone_py.temporal.fairness import Duty
from cyclone_py.temporal.normal import Normal
from cyclone_py.temporal.queries import with_loop
from cyclone_py.terms.term import Term


class Subject(NamedTuple):
    """A simplified system, and what each atom and each duty's `enabled` has become in it."""

    system: System
    readings: Mapping[Term, Term]
    # What it is called when its graph has no such cycle.
    method: Method


class Wanted(NamedTuple):
    """A run on which one of the cases holds: a bad prefix, or else a lasso that honours the duties.

    With a bound, any that lies among the states within it will do, however long it is.
    """

    cases: Sequence[Normal]
    duties: Sequence[Duty]
    only_prefixes: bool = False
    bound: int | None = None
    # Its lasso must repeat even the cells that nothing reads.
    is_whole: bool = False


class CycleSearch:
    def __init__(self, graph: StateGraph, subject: Subject, wanted: Wanted, memory: Memory) -> None:
        self._graph, self._subject, self._wanted, self._memory = graph, subject, wanted, memory
        self._size = costs.FIRST_GRAPH

    def resume(self, meter: Meter) -> Answer:
        graph, bound = self._graph, self._wanted.bound
        while True:
            graph.grow(meter, self._size, bound)
            is_complete = graph.expanded == graph.count
            is_last = is_complete or (bound is not None and graph.depth >= bound)
            walk = self._walk(meter)
            # A shorter prefix may yet run through states that have not been seen.
            if walk and (walk.loop is not None or len(walk.edges) <= graph.depth or is_last):
                return Found(with_loop(graph.run(walk.start, walk.edges), walk.loop), bound is None)
            if is_last:
                return Proved(self._subject.method, graph.count) if is_complete else NoneWithin()
            self._size = graph.expanded * costs.GRAPH_GROWTH

    def _walk(self, meter: Meter) -> Walk | None:
        """The shortest bad prefix, or else the first lasso."""
        prefixes, lasso, fairness = list[Walk](), None, None
        for case in sorted(self._wanted.cases, key=lambda case: not case.can_finish):
            if not case.can_finish and (prefixes or lasso):
                break
            atoms = [self._subject.readings[atom] for atom in atoms_of(case)]
            product = Product(self._graph, case, atoms, meter, self._memory)
            if prefix := product.bad_prefix():
                prefixes.append(prefix)
            elif not (prefixes or lasso or case.must_finish or self._wanted.only_prefixes):
                fairness = fairness or list(self._fairness(meter))
                lasso = product.lasso(fairness, len(self._subject.system.transitions))
        return min(prefixes, key=lambda prefix: len(prefix.edges), default=lasso)

    def _fairness(self, meter: Meter) -> Iterator[Marks]:
        duties, transitions = self._wanted.duties, self._subject.system.transitions
        for first in range(0, len(duties), WORD):
            group, by_transition = duties[first : first + WORD], int64s(len(transitions))
            for index, transition in enumerate(transitions):
                by_transition[index] = sum([1 << bit for bit, duty in enumerate(group) if transition.key in duty.keys])
            enabled = self._graph.truth(meter, [self._subject.readings[duty.enabled] for duty in group])
            weak = sum([1 << bit for bit, duty in enumerate(group) if not duty.is_strong])
            yield Marks(enabled, weak, int64s(0), by_transition)
