"""What a set of points has in common: equations, congruences, bounds and polynomial equations."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations, combinations_with_replacement
from math import inf, prod
from typing import Any, TypeAlias

from cyclone_py.engines.guessing.linear import (
    Equations,
    Lattice,
    comparison,
    content,
    divided,
    is_product,
    is_small,
    monomial,
    negated,
    sum_of,
)
from cyclone_py.terms.build import Terms
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term
from cyclone_py.terms.types import INT, Number

# 1, and then a value for each of the space's axes.
Point: TypeAlias = tuple[Any, ...]

_MOST_PAIRED = 10
# For each degree of polynomial that is tried, the most cells.
_MOST_CELLS = {2: 10, 3: 5, 4: 3, 5: 2}
# Z3 is slow on congruences with large coefficients.
_LARGEST_FACTOR = 20
# Any n points satisfy some relation with n unknowns, so it takes more than that to suggest one.
_SPARE_POINTS = 3
_WIDENED = (-1, 0, 1)


class Space:
    """The axes, and the directions in which bounds are guessed. Only equations speak of the `counted` axes.

    A bound is widened to -1, 0, 1 or infinity if it is beyond the `horizon`, where it likely shows only how far the
    samples went, or once it has given way to more than `most_retreats` counterexamples.
    """

    def __init__(
        self,
        terms: Terms,
        measured: Sequence[Term],
        counted: Sequence[Term],
        forms: Sequence[Mapping[Term, int]],
        *,
        horizon: Number,
        most_retreats: int,
        has_polynomials: bool,
    ) -> None:
        self.terms, self.has_polynomials = terms, has_polynomials
        self._horizon, self._most_retreats = horizon, most_retreats
        self.axes = dict(enumerate([*measured, *counted], 1))
        self.cells = [i for i, axis in self.axes.items() if axis.op is Op.VAR]
        columns = {axis: i for i, axis in enumerate(measured, 1)}
        directions = [{i: 1} for i in columns.values()]
        if len(self.cells) <= _MOST_PAIRED:
            directions += [{a: 1, b: sign} for a, b in combinations(self.cells, 2) for sign in (-1, 1)]
        for form in forms:
            if columns.keys() >= form.keys():
                direction = dict(sorted([(columns[axis], each) for axis, each in form.items()]))
                directions.append(direction if direction[min(direction)] > 0 else negated(direction))
        # Direction i - 1 is axis i.
        self.directions = list({tuple(each.items()): each for each in directions}.values())

    def limit(self, direction: Mapping[int, int], extreme: Number, retreats: int) -> Any:
        horizon = self._horizon * max(map(abs, direction.values()))
        if retreats <= self._most_retreats and -horizon <= extreme <= horizon:
            return extreme
        return next((each for each in _WIDENED if each >= extreme), inf)

    def named(self, row: Mapping[int, int]) -> dict[Term, int]:
        return {self.axes[i]: each for i, each in row.items() if i and each}


class Shape:
    """Points come in batches. The first sets the bounds, and each later one may push them back."""

    def __init__(self, space: Space) -> None:
        self._space, self._points = space, list[Point]()
        self._equations = Equations(len(space.axes) + 1)
        # For a direction and a sign: the greatest value, and how often that has grown.
        self._extremes: dict[tuple[int, int], tuple[Number, int]] = {}
        self._limits: dict[tuple[int, int], Any] = {}
        self._facts: list[Term] | None = None
        # Each direction over the free cells: its line, and the offset and scale that give its value.
        self._reduced: dict[int, tuple[Any, Number, Fraction]] = {}
        self._free: list[int] = []
        self._lattice = Lattice(())
        self._monomials: list[tuple[int, ...]] = []
        self._polynomials = Equations(0)

    def add(self, points: Sequence[Point]) -> None:
        is_few = len(self._points) < len(self._monomials) + len(self._free) + _SPARE_POINTS
        self._points += points
        changes = self._push_bounds(points)
        if sum(map(self._equations.add, points)):
            self._change_basis()
            changes, points = 1, self._points
        ints = self._free_ints()
        for point in points:
            if not self._lattice.is_everything:
                changes += self._lattice.add([point[i] for i in ints])
            if self._polynomials.rows:
                changes += self._polynomials.add([prod([point[i] for i in factors]) for factors in self._monomials])
        if changes or is_few:
            self._facts = None

    def _push_bounds(self, points: Sequence[Point]) -> int:
        """How many bounds gave way."""
        columns, changes = list(zip(*points)), 0
        for number, direction in enumerate(self._space.directions):
            scaled = [columns[i] if each == 1 else [each * x for x in columns[i]] for i, each in direction.items()]
            values = list(map(sum, zip(*scaled)))
            for sign, extreme in ((1, max(values)), (-1, -min(values))):
                old, retreats = self._extremes.get((number, sign), (-inf, -1))
                if extreme > old:
                    limit = self._limits.get((number, sign))
                    self._extremes[number, sign] = extreme, retreats + 1
                    self._limits[number, sign] = self._space.limit(direction, extreme, retreats + 1)
                    changes += limit != self._limits[number, sign]
        return changes

    def _free_ints(self) -> list[int]:
        return [i for i in self._free if self._space.axes[i].sort == INT]

    def _change_basis(self) -> None:
        """All else is said of the cells that the equations leave free."""
        space = self._space
        self._free = [i for i in space.cells if i not in self._equations.rows]
        self._lattice = Lattice([self._points[0][i] for i in self._free_ints()])
        self._reduced = {}
        for number, direction in enumerate(space.directions):
            form = self._equations.reduced(direction)
            constant = form.pop(0, 0)
            if form:
                scale = content(form) if form[min(form)] > 0 else -content(form)
                self._reduced[number] = frozenset(divided(form, scale).items()), constant, scale
        highest = max([degree for degree, most in _MOST_CELLS.items() if 1 < len(self._free) <= most], default=-1)
        degrees = range(highest + 1) if space.has_polynomials else ()
        self._monomials = [each for degree in degrees for each in combinations_with_replacement(self._free, degree)]
        self._polynomials = Equations(len(self._monomials))

    def equations(self) -> list[tuple[dict[Term, int], int]]:
        """Each as a form and its value."""
        linear = [(self._space.named(row), -row.get(0, 0)) for row in self._equations.rows.values()]
        return [*linear, *self._polynomial_equations()]

    def facts(self) -> list[Term]:
        if self._facts is None:
            equations = [comparison(self._space.terms, form, Op.EQ, value) for form, value in self.equations()]
            # Z3 is slow on remainders together with products.
            congruences = () if self._polynomials.rows else self._congruences()
            self._facts = [*equations, *self._bounds(), *congruences]
        return self._facts

    def _bounds(self) -> Iterator[Term]:
        """Of the bounds that the equations make parallel, only the tightest."""
        space, tightest = self._space, dict[tuple[Any, bool], tuple[Number, int, int, Number]]()
        for number, (line, constant, scale) in self._reduced.items():
            for sign in (1, -1):
                if (limit := self._limits[number, sign]) < inf:
                    key, bound = (line, sign * scale > 0), ((limit - sign * constant) / abs(scale), number, sign, limit)
                    tightest[key] = min(bound, tightest.get(key, bound))
        for _, number, sign, limit in tightest.values():
            direction = {i: sign * each for i, each in space.directions[number].items()}
            implied = [abs(each) * self._limits[i - 1, 1 if each > 0 else -1] for i, each in direction.items()]
            is_single = len(direction) == 1 and not is_product(space.axes[min(direction)])
            if is_single or inf in implied or limit < sum(implied):
                yield comparison(space.terms, space.named(direction), Op.LE, limit)

    def _congruences(self) -> Iterator[Term]:
        terms, ints = self._space.terms, self._free_ints()
        if len(self._points) < len(ints) + _SPARE_POINTS or self._lattice.is_everything:
            return
        for coefficients, remainder, modulus in self._lattice.congruences():
            form = self._space.named(dict(zip(ints, coefficients)))
            if all(abs(each) <= _LARGEST_FACTOR for each in coefficients):
                yield terms.eq(
                    terms.binary(Op.MOD, sum_of(terms, form, 0), terms.const(modulus)), terms.const(remainder)
                )

    def _polynomial_equations(self) -> Iterator[tuple[dict[Term, int], int]]:
        """But for multiples of earlier ones, and those that only list the values of one cell."""
        leading: list[tuple[int, ...]] = []
        for own, row in self._polynomials.rows.items():
            factors = self._monomials[own]
            if any(all(factors.count(i) >= each.count(i) for i in each) for each in leading):
                continue
            leading.append(factors)
            cells = {i for column in row for i in self._monomials[column]}
            form = {self._product(self._monomials[column]): each for column, each in row.items() if column}
            if len(cells) > 1 and is_small(form) and len(self._points) >= own + _SPARE_POINTS:
                yield form, -row.get(0, 0)

    def _product(self, columns: Sequence[int]) -> Term:
        return monomial(self._space.terms, [self._space.axes[i] for i in columns])
