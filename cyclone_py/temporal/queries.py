"""Turns "does some endless run break the property?" into "can this state be reached?", which every engine answers.

For a lasso, the observer copies the state at a moment of its choosing, and waits for it to come again (Biere, Artho
and Schuppan, 2002).
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from cyclone_py.model.core import NOTHING, NOWHERE, Action, Machine, in_sequence
from cyclone_py.system.core import Ending, Query, Run, System, Transition
from cyclone_py.system.questions import rule
from cyclone_py.temporal.fairness import Duty
from cyclone_py.temporal.normal import Normal
from cyclone_py.temporal.tableau import Tableau, build_tableau, flag, number
from cyclone_py.terms.build import Terms
from cyclone_py.terms.term import FALSE, Term, variable
from cyclone_py.terms.types import INT, INT_TYPE, REAL_TYPE

# The choice by which a run says that its cycle begins in this state.
_BEGINS = flag("loop!")
_PREFIX, _LASSO = 0, 1


class Closing(NamedTuple):
    """When a state counts as an earlier one again: the cells are equal, and no distance has come nearer to zero.

    A real distance comes nearer only by at least the `stride`.
    """

    cells: Sequence[Term]
    distances: Sequence[Term] = ()
    stride: Fraction = Fraction(1)


def loop_of(run: Run) -> int | None:
    """Where the cycle of an answer to one of these queries begins. A bad prefix has none."""
    if run.ending != _LASSO:
        return None
    return next(index for index, inputs in enumerate(run.inputs) if inputs.get(_BEGINS))


def with_loop(run: Run, loop: int | None) -> Run:
    if loop is None:
        return run._replace(ending=_PREFIX)
    return run._replace(ending=_LASSO, inputs=[{**each, _BEGINS: i == loop} for i, each in enumerate(run.inputs)])


def with_stuck_steps(runs: System, deadlock: Term) -> System:
    """A run that is stuck repeats its last state, by a transition that moves no machine."""
    key = 1 + max([each.key for each in runs.transitions], default=-1)
    transitions = [*runs.transitions, Transition(key, (), rule(deadlock), NOTHING)]
    return replace(runs, transitions=transitions, observed=(), is_symmetric=False)


def prefix_query(system: System, cases: Sequence[Normal]) -> Query:
    """Its answers are the finite paths that show one of the cases to hold."""
    tableau = build_tableau(system.terms, cases, only_finishes=True)
    return Query(_with_tableau(system, tableau), [_finished(system.terms, tableau)], is_safety=True)


def lasso_query(
    system: System, cases: Sequence[Normal], duties: Sequence[Duty], closing: Closing, *, only_finishes: bool
) -> Query:
    """Its answers are those of `prefix_query`, and the fair lassos on which one of the cases holds."""
    tableau = build_tableau(system.terms, cases, only_finishes=only_finishes)
    loop = _Loop(_with_tableau(system, tableau))
    for bit in tableau.bits:
        loop.compare(bit)
    for cell in closing.cells:
        loop.compare(cell)
    for distance in closing.distances:
        loop.keep_away(distance, closing.stride)
    for eventuality in tableau.eventualities:
        loop.ends.append(loop.ever(eventuality))
    for duty in duties:
        loop.honour(duty)
    endings = [Ending(_LASSO, (), rule(system.terms.and_(*loop.ends)))]
    if any(case.can_finish for case in cases):
        endings.insert(0, _finished(system.terms, tableau))
    return Query(loop.system(tableau.is_endless), endings, is_safety=True)


def _with_tableau(system: System, tableau: Tableau) -> System:
    return replace(
        system,
        cells=[*system.cells, tableau.case, *tableau.monitors],
        monitors=[*system.monitors, *tableau.monitors],
        start=system.start.then(system.terms, tableau.start),
        observer=system.observer.then(system.terms, tableau.observer),
    )


def _finished(terms: Terms, tableau: Tableau) -> Ending:
    return Ending(_PREFIX, (), rule(terms.not_(terms.or_(*tableau.bits))))


def _position(terms: Terms, machine: Machine) -> Term:
    """A location as a number, which a term may not read directly."""
    positions = map(terms.const, range(1, len(machine.nodes)))
    parts = [terms.ite(terms.eq(machine.location, each), each, terms.const(0)) for each in positions]
    return terms.add(terms.const(0), *parts)


class _Loop:
    """Gathers the monitors of a cycle. Until it begins they keep their defaults, so the stem has no extra states."""

    def __init__(self, system: System) -> None:
        self._base, self._terms = system, system.terms
        self._machines = {machine.location: machine for machine in system.machines}
        self._has_begun, has_moved = flag("looping!"), flag("moved!")
        self._is_inside = self._terms.or_(self._has_begun, _BEGINS)
        self._writes = {self._has_begun: self._is_inside, has_moved: self._has_begun}
        # The cell that says that a duty's transition has been taken in the cycle, and those transitions.
        self._taken: dict[Term, frozenset[int]] = {}
        self.ends = [has_moved]

    def _copy(self, value: Term, copy: Term) -> Term:
        self._writes[copy] = self._terms.ite(_BEGINS, value, copy)
        return copy

    def compare(self, cell: Term) -> None:
        terms, symbol = self._terms, cell.value
        if cell in self._machines:
            machine = self._machines[cell]
            copy = self._copy(_position(terms, machine), number(f"saved!{symbol.name}", len(machine.nodes)))
            positions = map(terms.const, range(len(machine.nodes)))
            self.ends += [terms.implies(terms.eq(cell, each), terms.eq(copy, each)) for each in positions]
        else:
            copy = self._copy(cell, variable(f"saved!{symbol.name}", symbol.type, symbol.span, cell.bounds))
            self.ends.append(terms.eq(cell, copy))

    def keep_away(self, distance: Term, stride: Fraction) -> None:
        terms, sort = self._terms, distance.sort
        copy = self._copy(distance, variable("saved!distance", INT_TYPE if sort == INT else REAL_TYPE, NOWHERE))
        zero, least = terms.const(0, sort), terms.const(1 if sort == INT else stride, sort)
        for now, then in [(distance, copy), (terms.neg(distance), terms.neg(copy))]:
            is_above = terms.less(zero, then, or_equal=False)
            self.ends.append(terms.eq(is_above, terms.less(zero, now, or_equal=False)))
            self.ends.append(terms.implies(is_above, terms.less(then, terms.add(now, least), or_equal=False)))

    def ever(self, event: Term) -> Term:
        """A monitor that says that the event has happened in the cycle."""
        seen = flag("seen!")
        self._writes[seen] = self._terms.or_(seen, self._terms.and_(self._is_inside, event))
        return seen

    def honour(self, duty: Duty) -> None:
        terms, taken = self._terms, flag("taken!")
        self._taken[taken] = duty.keys
        if duty.is_strong:
            self.ends.append(terms.implies(self.ever(duty.enabled), taken))
        else:
            self.ends.append(self.ever(terms.or_(taken, terms.not_(duty.enabled))))

    def system(self, is_endless: Term) -> System:
        base, terms = self._base, self._terms
        once = rule(terms.not_(terms.and_(self._has_begun, _BEGINS)))
        own = Action([_BEGINS], [*once.checks, *rule(terms.implies(self._is_inside, is_endless)).checks], self._writes)
        return replace(
            base,
            cells=[*base.cells, *self._taken, *self._writes],
            monitors=[*base.monitors, *self._writes],
            start=in_sequence(terms, [base.start, Action(writes=dict.fromkeys(self._taken, FALSE))]),
            transitions=self._noting_duties(),
            observer=base.observer.then(terms, own),
        )

    def _noting_duties(self) -> list[Transition]:
        served: dict[int, list[Term]] = {}
        for taken, keys in self._taken.items():
            for key in keys:
                served.setdefault(key, []).append(taken)
        effects: dict[tuple[Action, tuple[Term, ...]], Action] = {}

        def noting(transition: Transition) -> Transition:
            effect, cells = transition.effect, tuple(served[transition.key])
            if (effect, cells) not in effects:
                writes = effect.writes | dict.fromkeys(cells, self._has_begun)
                effects[effect, cells] = Action(effect.choices, effect.checks, writes)
            return transition._replace(effect=effects[effect, cells])

        return [noting(each) if each.key in served else each for each in self._base.transitions]
