"""Predicate abstraction (Graf and Saïdi, 1997): a finite graph in which every run has an image, listed by Z3.

A state keeps the cells that have few values and the truth of some terms. If the graph has no fair cycle that breaks a
property, no run does. Spacer can take very long to see that of even a small system.
"""

from array import array
from collections.abc import MutableSequence, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from cyclone_py.budget import Inapplicable, Meter
from cyclone_py.model.core import NOWHERE, Action
from cyclone_py.smt.encoding import plain_encoding
from cyclone_py.smt.session import Session
from cyclone_py.smt.solver import Context
from cyclone_py.system.core import Query, Run, System
from cyclone_py.system.ranges import prove_ranges
from cyclone_py.terms.term import Term, variable
from cyclone_py.terms.types import BOOL_TYPE, REAL

_Values: TypeAlias = tuple[Any, ...]

_MOST_VALUES = 1_024
# What a session has been told of earlier states slows it down, so it serves only so many.
_STATES_A_SESSION = 50


class Abstraction:
    """A StateGraph, whose `truth` knows only the predicates."""

    is_native = False

    def __init__(self, context: Context, system: System, predicates: Sequence[Term]) -> None:
        ranges = prove_ranges(Query(system, ()))
        bounds = {cell: ranges.get(cell, cell.bounds) for cell in system.cells if cell.sort != REAL}
        monitors = {variable("holds!", BOOL_TYPE, NOWHERE): each for each in dict.fromkeys(predicates)}
        locations = {machine.location for machine in system.machines}
        kept = [cell for cell, (low, high) in bounds.items() if high < low + _MOST_VALUES or cell in locations]
        self._cells = [*monitors, *kept]
        self._is_exact = len(kept) == len(system.cells)
        self._columns = {predicate: column for column, predicate in enumerate(monitors.values())}
        observer = system.observer.then(system.terms, Action(writes=monitors))
        system = replace(
            system, cells=[*system.cells, *monitors], monitors=[*system.monitors, *monitors], observer=observer
        )
        self._context, self._query = context, Query(system, ())
        self._indices = {each.key: index for index, each in enumerate(system.transitions)}
        self._session = Session(context, self._query, plain_encoding(self._query))
        self._states: list[_Values] = []
        self._numbers: dict[_Values, int] = {}
        self.starts = self.count = self.expanded = 0
        self.depth, self._layer_end = -1, 0
        self._meter: Meter | None = None
        self.offsets: MutableSequence[int] = array("q", [0])
        self.targets: MutableSequence[int] = array("i")
        self.transitions: MutableSequence[int] = array("i")

    def grow(self, meter: Meter, states: int, depth: int | None) -> None:
        self._meter = meter
        if self.depth < 0:
            self._find_starts(meter)
        while self.expanded < min(self.count, states) and self.depth != depth:
            self._expand(meter)
            if self.expanded == self._layer_end:
                self.depth, self._layer_end = self.depth + 1, self.count

    def _find_starts(self, meter: Meter) -> None:
        session = self._session
        session.reach(0, meter)
        while session.is_possible([], meter):
            state = self._states[self._number(self._found(0))]
            session.require(session.holds(self._query.system.terms.not_(self._is(state)), 0))
        self.starts, self._layer_end, self.depth = self.count, self.count, 0
        self._renew()

    def _renew(self) -> None:
        self._session = Session(self._context, self._query, plain_encoding(self._query), from_anywhere=True)

    def _expand(self, meter: Meter) -> None:
        session, terms = self._session, self._query.system.terms
        session.reach(1, meter)
        source = session.holds(self._is(self._states[self.expanded]), 0)
        while session.is_possible([source, session.holds(terms.and_(), 1)], meter):
            transition, target = session.transition_into(1), self._found(1)
            self.targets.append(self._number(target))
            self.transitions.append(self._indices[transition.key])
            session.forbid_step(source, transition, self._is(target), 1)
        if len(self.targets) == self.offsets[-1]:
            self.targets.append(self.expanded)
            self.transitions.append(-1)
        self.offsets.append(len(self.targets))
        self.expanded += 1
        if self.expanded % _STATES_A_SESSION == 0:
            self._renew()

    def _found(self, step: int) -> _Values:
        state = self._session.state(step)
        return tuple([state[cell] for cell in self._cells])

    def _number(self, state: _Values) -> int:
        if state not in self._numbers:
            self._numbers[state] = self.count
            self._states.append(state)
            self.count += 1
        return self._numbers[state]

    def _is(self, state: _Values) -> Term:
        terms = self._query.system.terms
        return terms.and_(*[terms.eq(cell, terms.const(value, cell.sort)) for cell, value in zip(self._cells, state)])

    def truth(self, meter: Meter, terms: Sequence[Term]) -> MutableSequence[int]:
        columns = list(enumerate(self._columns[term] for term in terms))
        return array("q", [sum([1 << bit for bit, column in columns if state[column]]) for state in self._states])

    def run(self, start: int, edges: Sequence[int]) -> Run:
        """Only if the states keep every cell, since otherwise a cycle of them need not be one of the system."""
        if self._is_exact:
            assert self._meter, "the graph has not been grown"
            session = Session(self._context, self._query, plain_encoding(self._query))
            session.reach(len(edges), self._meter)
            numbers = [start, *(self.targets[edge] for edge in edges)]
            states = [session.holds(self._is(self._states[number]), step) for step, number in enumerate(numbers)]
            taken = [self._query.system.transitions[self.transitions[edge]] for edge in edges]
            # Steps may disagree on the value of a division by zero.
            if session.is_possible([*states, session.begins_with(taken)], self._meter):
                return session.run_along(taken)
        raise Inapplicable("a path of the abstraction need not be a run")
