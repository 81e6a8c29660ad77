"""Reads Z3's expressions back as terms, so that an invariant of Spacer's can be checked again and shown."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

from cyclone_py.budget import Inapplicable
from cyclone_py.smt.library import z3
from cyclone_py.smt.solver import plain_number
from cyclone_py.terms.build import Terms
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term
from cyclone_py.terms.types import BOOL, INT, REAL, vector_sort

# For each comparison: whether its sides are swapped, and whether it holds of equal ones.
_ORDERINGS = {
    "<": (False, False), "<=": (False, True), ">": (True, False), ">=": (True, True),
    "bvult": (False, False), "bvule": (False, True), "bvugt": (True, False), "bvuge": (True, True),
}  # fmt: skip
_ON_VECTORS = {
    op.name.lower(): op for op in (Op.BVADD, Op.BVSUB, Op.BVMUL, Op.BVAND, Op.BVOR, Op.BVXOR, Op.BVSHL, Op.BVLSHR)
}


class Reader:
    """`variables` gives the term for each of Z3's bound variables. Raises Inapplicable."""

    def __init__(self, terms: Terms, variables: Mapping[int, Term]) -> None:
        self._terms, self._variables = terms, variables
        self._read: dict[int, Term] = {}
        self._builders: dict[str, Callable[..., Term]] = {
            "and": terms.and_, "or": terms.or_, "not": terms.not_, "=>": terms.implies, "=": terms.eq, "if": terms.ite,
            "+": terms.add, "to_real": terms.to_real,
        }  # fmt: skip

    def term(self, expression: Any) -> Term:
        if expression.get_id() not in self._read:
            self._read[expression.get_id()] = self._convert(expression)
        return self._read[expression.get_id()]

    def _convert(self, expression: Any) -> Term:
        terms = self._terms
        if z3.is_var(expression):
            return self._variables[z3.get_var_index(expression)]
        if z3.is_true(expression) or z3.is_false(expression):
            return terms.const(z3.is_true(expression), BOOL)
        if z3.is_bv_value(expression):
            return terms.const(expression.as_long(), vector_sort(expression.size()))
        if z3.is_int_value(expression) or z3.is_rational_value(expression):
            return terms.const(plain_number(expression), INT if expression.is_int() else REAL)
        if not z3.is_app(expression):
            raise Inapplicable("Spacer's invariant has a quantifier, so it cannot be checked again")
        name, args = expression.decl().name(), [self.term(child) for child in expression.children()]
        if args and all(arg.sort.width for arg in args):
            args = self._of_one_width(args)
            if name in ("extract", "concat", "bvnot"):
                return self._bits(name, expression, args)
        return self._applied(name, args)

    def _applied(self, name: str, args: Sequence[Term]) -> Term:
        terms = self._terms
        if name in _ORDERINGS:
            is_swapped, or_equal = _ORDERINGS[name]
            return terms.less(*(args[::-1] if is_swapped else args), or_equal=or_equal)
        if name == "-":
            return terms.add(args[0], *map(terms.neg, args[1:])) if args[1:] else terms.neg(args[0])
        if name in ("div", "mod") and args[1].bounds[0] > 0:
            return terms.binary(Op[name.upper()], *args)
        if name == "*":
            return reduce(terms.mul, args)
        if name in _ON_VECTORS:
            return reduce(partial(terms.binary, _ON_VECTORS[name]), args)
        if name not in self._builders:
            raise Inapplicable(f"Spacer's invariant uses {name}, so it cannot be checked again")
        return self._builders[name](*args)

    def _of_one_width(self, vectors: Sequence[Term]) -> list[Term]:
        sort = max((each.sort for each in vectors), key=lambda sort: sort.width)
        widened = [self._terms.const(each.value, sort) if each.op is Op.CONST else each for each in vectors]
        if any(each.sort != sort for each in widened):
            raise Inapplicable("Spacer's invariant mixes vectors of different widths, so it cannot be checked again")
        return widened

    def _bits(self, name: str, expression: Any, args: Sequence[Term]) -> Term:
        """Terms have no slices, so these shift and mask in place. The second check catches any lost bit."""
        vector, sort = self._terms.binary, args[0].sort

        def const(value: int) -> Term:
            return self._terms.const(value % (1 << sort.width), sort)

        mask = const((1 << expression.size()) - 1)
        if name == "bvnot":
            return vector(Op.BVXOR, args[0], mask)
        if name == "extract":
            return vector(Op.BVAND, vector(Op.BVLSHR, args[0], const(expression.params()[1])), mask)
        joined = args[0]
        for part, child in zip(args[1:], expression.children()[1:]):
            joined = vector(Op.BVOR, vector(Op.BVSHL, joined, const(child.size())), part)
        return joined
