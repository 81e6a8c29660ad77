"""What guesses are made of: the cells that matter, and the comparisons that the spec itself makes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import chain
from math import ceil, floor, inf
from typing import NamedTuple

from cyclone_py.engines.guessing.linear import combined, comparison, content, divided, form_of, is_product, negated
from cyclone_py.system.core import Query, Transition, roots
from cyclone_py.system.simplify import is_nonlinear
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, postorder, variables_in
from cyclone_py.terms.types import BOOL, INT, REAL, Kind

_MOST_TESTS, _LARGEST_TEST, _MOST_PAIRED = 60, 40, 12


class Test(NamedTuple):
    """A comparison of cells, and its opposite. For numbers, `form` is their difference but for a constant."""

    term: Term
    opposite: Term
    form: Mapping[Term, int]


class Topic(NamedTuple):
    """What may be said at one node of a plain graph, or anywhere in a system of several machines."""

    # Locations, enums, bools and scalars.
    controls: Sequence[Term]
    numbers: Sequence[Term]
    # Quotients and remainders that the spec computes.
    derived: Sequence[Term]
    # The tests that steer the steps that can come back here; all others; and those one step before an ending.
    branches: Sequence[Test]
    others: Sequence[Test]
    earlier: Sequence[Test]


def is_control(cell: Term) -> bool:
    return cell.sort == BOOL or cell.value.type.kind in (Kind.ENUM, Kind.SCALAR)


class Vocabulary:
    def __init__(self, query: Query) -> None:
        system = query.system
        self._query, self._system, self._terms = query, system, system.terms
        self._locations = [machine.location for machine in system.machines]
        self._cells = set(system.cells).difference(self._locations)
        self._rank = {cell: number for number, cell in enumerate(system.cells)}
        self._sizes: dict[Term, float] = {}
        self._sources = {source for each in system.transitions for source in each.sources}
        self._of_steps = {each.key: self._tests_in(roots([each.gate, each.effect])) for each in system.transitions}
        claims = roots([*dict.fromkeys([each.test for each in query.endings]), system.observer])
        self._of_claims = self._tests_in([*claims, *query.known])
        carried = self._carried(system.start.conditions, system.start.writes)
        for each in system.transitions:
            carried += self._carried([*each.gate.conditions, *each.effect.conditions], each.effect.writes)
        self._tests = _distinct([*self._of_claims, *chain(*self._of_steps.values()), *carried])
        everything = postorder(roots(query.actions()), lambda term: term.op is Op.EQ and _compares_controls(term))
        divisions = [term for term in everything if term.op in (Op.DIV, Op.MOD) and self._is_about_cells(term)]
        self._derived = [term for term in divisions if not any(map(is_nonlinear, postorder([term])))]
        self._live = self._live_cells()
        self.is_nonlinear = any(map(is_nonlinear, everything))
        self.has_controls = len(self._locations) > 1 or any(map(is_control, self._cells))
        constants = [abs(term.value) for term in everything if term.op is Op.CONST and term.sort in (INT, REAL)]
        self.largest_constant = max([1, *constants])

    @property
    def landmarks(self) -> list[Term]:
        return [each.term for each in self._tests[:_MOST_TESTS]]

    def topic(self, node: int | None, free: Collection[Term]) -> Topic:
        """Nothing can be said of the `free` cells."""
        usable = (self._cells if node is None else self._live[node]).difference(free)
        cells = [cell for cell in self._system.cells if cell in usable]
        steps = [each for each in self._system.transitions if node is None or each.sources in (((0, node),), ())]
        onward = [test for each in steps if self._can_go_on(each) for test in self._of_steps[each.key]]
        final = [test for each in steps if not self._can_go_on(each) for test in self._of_steps[each.key]]

        def fitting(tests: Iterable[Test], but: Sequence[Test] = ()) -> list[Test]:
            new = _distinct([*but, *tests])[len(but) :]
            return [each for each in new if usable.issuperset(variables_in([each.term]))][:_MOST_TESTS]

        branches = fitting(onward)
        others = fitting([*final, *self._tests, *self._likenesses(cells)], branches)
        return Topic(
            [*(self._locations if node is None else ()), *filter(is_control, cells)],
            [cell for cell in cells if cell.sort in (INT, REAL) and not is_control(cell)],
            [term for term in self._derived if usable.issuperset(variables_in([term]))][:_MOST_PAIRED],
            branches,
            others,
            fitting(self._before(steps, [*final, *self._of_claims, *branches]), [*branches, *others]),
        )

    def _can_go_on(self, transition: Transition) -> bool:
        return any((move.machine, move.target) in self._sources for move in transition.moves)

    def _is_about_cells(self, root: Term) -> bool:
        """And short enough to be read in a lemma."""
        sizes = self._sizes
        for term in postorder([root], sizes.__contains__):
            is_plain = term.op not in (Op.VAR, Op.EXISTS, Op.ITE) and not term.may_be_arbitrary
            if term not in sizes:
                sizes[term] = 1 + sum(sizes[arg] for arg in term.args) if is_plain or term in self._cells else inf
        return sizes[root] <= _LARGEST_TEST

    def _tests_in(self, terms: Sequence[Term]) -> list[Test]:
        found = [term for term in postorder(terms) if term.op in (Op.EQ, Op.LT, Op.LE) and self._is_about_cells(term)]
        return _distinct([test for term in found for test in self._normal(term)])

    def _normal(self, term: Term) -> list[Test]:
        """In one spelling, up to negation. An equation of numbers is two inequalities."""
        left, right = term.args
        if left.sort not in (INT, REAL) or _compares_controls(term):
            return [] if right.op is Op.CONST and not left.sort.width else [self._opaque(term)]
        difference = combined((1, form_of(self._terms, left)), (-1, form_of(self._terms, right)))
        leaves = sorted((each for each in difference if each), key=lambda each: self._rank.get(each, len(self._rank)))
        # Polynomial equations are better guessed whole, from the samples.
        if not leaves or (term.op is Op.EQ and any(map(is_product, postorder(leaves)))):
            return []
        ordered = {each: difference[each] for each in leaves}
        is_flipped = ordered[leaves[0]] < 0
        scale = -content(ordered) if is_flipped else content(ordered)
        form, limit = divided(ordered, scale), -difference.get(None, 0) / scale
        strictness = [False, True] if term.op is Op.EQ else [(term.op is Op.LT) != is_flipped]
        tests = [
            Test(self._below(form, limit, is_strict=each), self._below(negated(form), -limit, is_strict=not each), form)
            for each in strictness
        ]
        return [each for each in tests if each.term.op is not Op.CONST]

    def _opaque(self, term: Term) -> Test:
        return Test(term, self._terms.not_(term), {})

    def _below(self, form: Mapping[Term, int], limit: Fraction, *, is_strict: bool) -> Term:
        if any(each.sort == REAL for each in form):
            return comparison(self._terms, form, Op.LT if is_strict else Op.LE, limit)
        return comparison(self._terms, form, Op.LE, ceil(limit) - 1 if is_strict else floor(limit))

    def _carried(self, conditions: Sequence[Term], writes: Mapping[Term, Term]) -> list[Test]:
        """What the conditions say of values that are then copied to cells, said of those cells."""
        copies = {value: cell for cell, value in writes.items() if value.op is Op.VAR}
        return self._tests_in(self._terms.substitute(conditions, copies)) if copies else []

    def _before(self, steps: Sequence[Transition], tests: Sequence[Test]) -> list[Test]:
        later = [each.term for each in tests[:_MOST_TESTS]]
        effects = list(dict.fromkeys([each.effect for each in steps]))[:_MOST_PAIRED]
        return [test for each in effects for test in self._tests_in(self._terms.substitute(later, each.writes))]

    def _likenesses(self, cells: Sequence[Term]) -> list[Test]:
        """For the cells that are no numbers, and so have no linear equations."""
        others = [cell for cell in cells if cell.sort.width or cell.value.type.kind is Kind.SCALAR][:_MOST_PAIRED]
        pairs = [(a, b) for a in others for b in others if a is not b and a.value.type == b.value.type]
        equal = [self._terms.eq(a, b) for a, b in pairs if self._rank[a] < self._rank[b]]
        ordered = [self._terms.less(a, b, or_equal=True) for a, b in pairs if a.sort.width]
        return [self._opaque(term) for term in (*equal, *ordered)]

    def _live_cells(self) -> list[set[Term]]:
        """For each node of the first machine, the cells that a later test may depend on."""
        system, nodes = self._system, range(len(self._system.machines[0].nodes))
        live = [set(variables_in(roots([system.observer]))) for _ in nodes]
        for ending in self._query.endings:
            for node in [node for machine, node in ending.sources if machine == 0] or nodes:
                live[node].update(variables_in(ending.test.conditions))
        size = -1
        while len(system.machines) == 1 and size < (size := sum(map(len, live))):
            for each in reversed(system.transitions):
                for source, target in [(move.source, move.target) for move in each.moves] or zip(nodes, nodes):
                    needed = [each.effect.writes.get(cell, cell) for cell in live[target]]
                    live[source].update(variables_in([*each.gate.conditions, *each.effect.conditions, *needed]))
        return [cells & self._cells for cells in live]


def _compares_controls(test: Term) -> bool:
    return any(each.op is Op.VAR and is_control(each) for each in test.args)


def _distinct(tests: Iterable[Test]) -> list[Test]:
    return list({each.term: each for each in tests}.values())
