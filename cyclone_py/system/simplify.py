"""Rewrites that keep a query's answers and make it cheaper to search."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from cyclone_py.model.core import NOTHING, Action, Check, CheckKind
from cyclone_py.system.core import Query, System, roots
from cyclone_py.system.shape import visit_limits
from cyclone_py.system.symmetry import is_symmetric
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import FALSE, TRUE, Term, conjuncts, default_value, postorder
from cyclone_py.terms.types import REAL, Kind


class Simplifier:
    """Serves the queries on one system. Those that need the same cells get the same System, and so share a search."""

    def __init__(self, system: System) -> None:
        self.system = system

    @cached_property
    def _constants(self) -> dict[Term, Term]:
        return _constant_cells(self._pinned)

    @cached_property
    def _pinned(self) -> System:
        return replace(self.system, start=_pinned_start(self.system))

    @cached_property
    def _reduced(self) -> "_Slicer":
        system = self._pinned.with_actions(self._folded_actions().__getitem__)
        alive = [each for each in system.transitions if not _is_dead(each.gate) and not _is_dead(each.effect)]
        return _Slicer(_keeping(replace(system, transitions=alive), set(system.cells).difference(self._constants)))

    @cached_property
    def _whole(self) -> "_Slicer":
        return _Slicer(self.system.with_actions(_binding))

    def _folded_actions(self, actions: Iterable[Action] | None = None) -> dict[Action, Action]:
        constants, old = self._constants, list(self._pinned.actions() if actions is None else actions)
        if not constants:
            return {action: _binding(action) for action in old}
        terms = roots(old)
        new = dict(zip(terms, self.system.terms.substitute(terms, constants)))
        return {
            action: Action(
                action.choices,
                [Check(CheckKind.RULE, new[holds]) for holds in action.conditions],
                {cell: new[value] for cell, value in action.writes.items() if cell not in constants},
            )
            or NOTHING
            for action in old
        }

    def simplified(self, query: Query) -> Query:
        tests = self._folded_actions(dict.fromkeys(ending.test for ending in query.endings))
        endings = [each._replace(test=tests[each.test]) for each in query.endings if not _is_dead(tests[each.test])]
        alarm = query.alarm and self.system.terms.substitute([query.alarm], self._constants)[0]
        query = self._reduced.sliced(
            query._replace(endings=[] if query.condition is FALSE else endings, alarm=alarm, known=())
        )
        return _without_barred_nodes(query)

    def sliced(self, query: Query) -> Query:
        """Only without unread cells, so that what is proved of it is inductive in the spec as it is written."""
        return self._whole.sliced(
            query._replace(endings=[each._replace(test=_binding(each.test)) for each in query.endings])
        )


def _binding(action: Action) -> Action:
    if all(check.kind is not CheckKind.DEFINED for check in action.checks):
        return action
    checks = [check for check in action.checks if check.kind is not CheckKind.DEFINED]
    return Action(action.choices, checks, action.writes) or NOTHING


def _is_dead(action: Action) -> bool:
    return any(check.holds is FALSE for check in action.checks)


def _pinned_start(system: System) -> Action:
    """With the starting values that asserts and constraints fix put in."""
    terms, start, observer = system.terms, system.start, system.observer
    if observer.checks and not observer.choices:
        # Repeating the observer's checks here lets them narrow the starting values.
        first = {cell: terms.const(default_value(cell), cell.sort) for cell in system.monitors}
        first |= {each.location: terms.const(system.start_of(number)) for number, each in enumerate(system.machines)}
        start = start.then(terms, Action((), observer.checks).substituted(terms, first))
    pins, equations, choices = {}, [], set(start.choices)
    for part in conjuncts(start.conditions):
        unknown, value = _as_equation(part)
        if unknown in choices and value.op is Op.CONST and unknown not in pins:
            pins[unknown] = value
            equations.append(Check(CheckKind.RULE, part))
    pinned = start.substituted(terms, pins)
    return Action(pinned.choices, [*equations, *pinned.checks], pinned.writes)


def _as_equation(fact: Term) -> tuple[Term, ...]:
    if fact.op is Op.EQ:
        return fact.args
    return (fact.args[0], FALSE) if fact.op is Op.NOT else (fact, TRUE)


def _constant_cells(system: System) -> dict[Term, Term]:
    """The cells that only ever hold one value."""
    values: dict[Term, Term | None] = {
        cell: system.terms.const(default_value(cell), cell.sort) for cell in system.monitors
    }
    for action in system.actions():
        for cell, value in action.writes.items():
            values[cell] = value if value.op is Op.CONST and values.get(cell, value) is value else None
    for each in filter(is_symmetric, system.variables):
        if each.type.kind is Kind.SCALAR or len({values.get(cell) for cell in each.cells}) > 1:
            values.update(dict.fromkeys(each.cells))
    return {cell: value for cell, value in values.items() if value}


def _without_barred_nodes(query: Query) -> Query:
    barred = {node for node, (_, most) in visit_limits(query.condition)[0].items() if most == 0}
    if not barred:
        return query
    allowed = [each for each in query.system.transitions if all(move.target not in barred for move in each.moves)]
    return query._replace(system=replace(query.system, transitions=allowed))


class _Slicer:
    """Drops the cells that no condition depends on. Replay computes them afterwards."""

    def __init__(self, system: System) -> None:
        self.system = system
        actions = system.actions()
        self._sources: dict[Term, list[Term]] = {cell: [] for cell in system.cells}
        for action in actions:
            for cell, value in action.writes.items():
                self._sources[cell].append(value)
        for each in filter(is_symmetric, system.variables):
            for cell, following in zip(each.cells, (*each.cells[1:], each.cells[0])):
                self._sources[cell].append(following)
        conditions = [term for action in actions for term in action.conditions]
        self._always_read = self._closure(
            [*conditions, *system.observed, *(m.location for m in system.machines)], set()
        )
        self._slices: dict[frozenset[Term], System] = {}

    def _closure(self, terms: Iterable[Term], known: set[Term]) -> set[Term]:
        """The terms that these depend on, in this step or an earlier one, besides the known ones."""
        seen = set(terms) - known
        pending = list(seen)
        while pending:
            term = pending.pop()
            for part in self._sources.get(term, term.args):
                if part not in seen and part not in known:
                    seen.add(part)
                    pending.append(part)
        return seen

    def sliced(self, query: Query) -> Query:
        tested = [term for ending in query.endings for term in ending.test.conditions]
        further = self._closure([*tested, *([query.alarm] if query.alarm else [])], self._always_read)
        kept = frozenset([cell for cell in self.system.cells if cell in self._always_read or cell in further])
        if len(kept) < len(self.system.cells) and self._may_be_irrational(tested):
            kept = frozenset(self.system.cells)
        if kept not in self._slices:
            self._slices[kept] = _keeping(self.system, kept)
        return query._replace(system=self._slices[kept])

    def _may_be_irrational(self, tested: list[Term]) -> bool:
        """Replay cannot compute with irrational values, so where they can arise the solver keeps every cell."""
        terms = postorder([*roots(self.system.actions()), *tested])
        return any(term.sort == REAL and is_nonlinear(term) for term in terms)


def is_nonlinear(term: Term) -> bool:
    if term.op is Op.MUL:
        return all(arg.op is not Op.CONST for arg in term.args)
    return term.op is Op.POW or (term.op in (Op.DIV, Op.MOD) and term.args[1].op is not Op.CONST)


def _keeping(system: System, kept: set[Term] | frozenset[Term]) -> System:
    def change(action: Action) -> Action:
        if kept.issuperset(action.writes):
            return action
        writes = {cell: value for cell, value in action.writes.items() if cell in kept}
        return Action(action.choices, action.checks, writes) or NOTHING

    return replace(
        system.with_actions(change),
        cells=[cell for cell in system.cells if cell in kept],
        monitors=[cell for cell in system.monitors if cell in kept],
        variables=[each for each in system.variables if system.is_symmetric and kept.issuperset(each.cells)],
    )
