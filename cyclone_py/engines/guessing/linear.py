"""Linear forms over terms, and the equations and congruences that a set of points satisfies."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import combinations, permutations, product
from math import gcd, lcm
from typing import TypeAlias, TypeVar

from cyclone_py.terms.build import Terms
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, postorder
from cyclone_py.terms.types import INT, REAL, Number

K = TypeVar("K")

_POLYNOMIAL = (Op.ADD, Op.NEG, Op.MUL, Op.TO_REAL)
_MOST_CONSERVED = 6
# Larger ones are more likely an accident of too few points.
_LARGEST_COEFFICIENT, _LARGEST_PACE = 1_000, 20

# A coefficient for each of some terms. The key None holds a constant.
Form: TypeAlias = Mapping[Term | None, Number]


def combined(*parts: tuple[Number, Mapping[K, Number]]) -> dict[K, Number]:
    total: dict[K, Number] = {}
    for factor, form in parts:
        for key, coefficient in form.items():
            total[key] = total.get(key, 0) + factor * coefficient
    return {key: coefficient for key, coefficient in total.items() if coefficient}


def content(form: Mapping[K, Number]) -> Fraction:
    """What to divide by, to get whole coefficients without a common factor."""
    values = form.values()
    return Fraction(gcd(*[each.numerator for each in values]), lcm(*[each.denominator for each in values]))


def divided(form: Mapping[K, Number], divisor: Fraction) -> dict[K, int]:
    return {key: each * divisor.denominator // divisor.numerator for key, each in form.items()}


def negated(form: Mapping[K, int]) -> dict[K, int]:
    return {key: -each for key, each in form.items()}


def is_product(term: Term) -> bool:
    return term.op is Op.MUL and term.args[0].op is not Op.CONST


def monomial(terms: Terms, factors: Iterable[Term]) -> Term:
    """The same term in whatever order the factors come, if they are cells."""
    ordered = sorted(factors, key=lambda each: each.value.name if each.op is Op.VAR else "")
    is_real = any(each.sort == REAL for each in ordered)
    return reduce(terms.mul, map(terms.to_real, ordered) if is_real else ordered)


def _factors(term: Term | None) -> list[Term]:
    if term is not None and term.op in (Op.MUL, Op.TO_REAL):
        return [factor for arg in term.args for factor in _factors(arg)]
    return [] if term is None else [term]


def form_of(terms: Terms, root: Term) -> Form:
    """With products multiplied out."""
    forms: dict[Term, Form] = {}
    for term in postorder([root], lambda term: term.op not in _POLYNOMIAL):
        if term.op not in _POLYNOMIAL:
            forms[term] = {None: term.value} if term.op is Op.CONST else {term: 1}
        elif term.op is Op.MUL:
            pairs = product(forms[term.args[0]].items(), forms[term.args[1]].items())
            parts = [(a * b, [*_factors(x), *_factors(y)]) for (x, a), (y, b) in pairs]
            forms[term] = combined(
                *[(each, {monomial(terms, factors) if factors else None: 1}) for each, factors in parts]
            )
        else:
            forms[term] = combined(*[(-1 if term.op is Op.NEG else 1, forms[arg]) for arg in term.args])
    return forms[root]


def sum_of(terms: Terms, form: Mapping[Term, int], constant: Number, *, is_real: bool = False) -> Term:
    sort = REAL if is_real else INT
    parts = [
        terms.mul(terms.const(each, sort), terms.to_real(term) if is_real else term) for term, each in form.items()
    ]
    return terms.add(*parts, terms.const(constant.numerator if constant.denominator == 1 else constant, sort))


def comparison(terms: Terms, form: Mapping[Term, int], op: Op, constant: Number) -> Term:
    """`form op constant`, with no negative coefficient on either side."""
    is_real = any(term.sort == REAL for term in form)
    plus = {term: each for term, each in form.items() if each > 0}
    minus = {term: -each for term, each in form.items() if each < 0}
    if op is Op.LE and constant == -1 and plus and minus and not is_real:
        op, constant = Op.LT, 0
    left = sum_of(terms, plus, 0 if plus else -constant, is_real=is_real)
    right = sum_of(terms, minus, constant if plus else 0, is_real=is_real)
    return terms.eq(left, right) if op is Op.EQ else terms.less(left, right, or_equal=op is Op.LE)


class Equations:
    """All linear equations that the points satisfy. For ones with a constant, put 1 in column 0.

    Each row says that its sum is 0, and gives its own column in terms of earlier ones that have no row.
    """

    def __init__(self, columns: int) -> None:
        self.rows: dict[int, dict[int, int]] = {column: {column: 1} for column in range(columns)}

    def add(self, point: Sequence[Number]) -> bool:
        """Whether it breaks one."""
        rows = self.rows
        errors = {
            own: error for own, row in rows.items() if (error := sum([each * point[i] for i, each in row.items()]))
        }
        if not errors:
            return False
        first = min(errors)
        pivot, scale = rows.pop(first), errors.pop(first)
        for own, error in errors.items():
            row = combined((scale, rows[own]), (-error, pivot))
            rows[own] = divided(row, content(row) if row[own] > 0 else -content(row))
        return True

    def reduced(self, form: Mapping[int, Number]) -> dict[int, Number]:
        """A form with the same values on the points, over columns that have no row."""
        rows = [(Fraction(-each, self.rows[i][i]), self.rows[i]) for i, each in form.items() if i in self.rows]
        return combined((1, form), *rows)


def conserved_forms(cells: Sequence[Term], strides: Iterable[Sequence[Number]]) -> list[dict[Term, int]]:
    """Small forms that no stride changes, with their sums and differences. A stride has an entry for each cell."""
    equations = Equations(len(cells))
    for stride in strides:
        equations.add(stride)
    rows = list(equations.rows.values())[:_MOST_CONSERVED]
    forms: list[Mapping[int, Number]] = [row for row in rows if len(row) > 1]
    for a, b in combinations(rows, 2):
        shared = next((column for column in a if column in b), None)
        if shared is not None:
            forms.append(combined((b[shared], a), (-a[shared], b)))
        if len(a) + len(b) > 2:
            forms += [combined((1, a), (sign, b)) for sign in (1, -1)]
    whole = [divided(form, content(form)) for form in forms]
    return [{cells[i]: each for i, each in form.items()} for form in whole if is_small(form)]


def monotone_forms(cells: Sequence[Term], strides: Sequence[Sequence[Number]]) -> list[dict[Term, int]]:
    """Where one cell always moves the same way, the least and the greatest pace of another against it."""
    forms = []
    for a, b in permutations(range(min(len(cells), _MOST_CONSERVED)), 2):
        if all(each[a] > 0 for each in strides) or all(each[a] < 0 for each in strides):
            paces = [Fraction(each[b], each[a]) for each in strides]
            if min(paces) < max(paces):
                forms += [{cells[a]: -x.numerator, cells[b]: x.denominator} for x in (min(paces), max(paces)) if x]
    return [form for form in forms if all(abs(each) <= _LARGEST_PACE for each in form.values())]


def is_small(form: Mapping[K, int]) -> bool:
    return all(abs(each) <= _LARGEST_COEFFICIENT for each in form.values())


class Lattice:
    """The least grid that holds some points of ints, as a triangular basis of their differences."""

    def __init__(self, origin: Sequence[int]) -> None:
        self._origin = origin
        self._basis = [[0] * len(origin) for _ in origin]

    @property
    def is_everything(self) -> bool:
        return all(abs(row[i]) == 1 for i, row in enumerate(self._basis))

    def add(self, point: Sequence[int]) -> bool:
        """Whether it lay outside."""
        vector, before = [a - b for a, b in zip(point, self._origin)], list(self._basis)
        for i, row in enumerate(self._basis):
            # Euclid's algorithm on column i.
            while vector[i]:
                if row[i] and not (vector := [a - vector[i] // row[i] * b for a, b in zip(vector, row)])[i]:
                    break
                row, vector = vector, row
            self._basis[i] = row
        return self._basis != before

    def congruences(self) -> list[tuple[list[int], int, int]]:
        """Each as (coefficients, remainder, modulus). They are the columns of the basis's inverse."""
        basis, found = self._basis, []
        if not all(row[i] for i, row in enumerate(basis)):
            return []
        for column in range(len(basis)):
            solution = [Fraction(0)] * len(basis)
            for i in range(column, -1, -1):
                solution[i] = Fraction(int(i == column) - sum(a * b for a, b in zip(basis[i], solution)), basis[i][i])
            modulus = lcm(*[each.denominator for each in solution])
            coefficients = _smallest([int(each * modulus) for each in solution], modulus)
            if modulus > 1:
                found.append((coefficients, sum(a * b for a, b in zip(coefficients, self._origin)) % modulus, modulus))
        return found


def _smallest(coefficients: Sequence[int], modulus: int) -> list[int]:
    """Scaled so that one is 1 if one can be, and each as near to zero as it can be."""
    factor = next((pow(each, -1, modulus) for each in coefficients if gcd(each, modulus) == 1), 1)
    half = (modulus - 1) // 2
    return [(each * factor + half) % modulus - half for each in coefficients]
