"""Arithmetic on ints and reals, and where it is undefined."""

from math import lcm

from cyclone_py import limits
from cyclone_py.model.frame import Frame
from cyclone_py.source import Spanned
from cyclone_py.syntax.kinds import Operator
from cyclone_py.terms.arithmetic import TooLarge
from cyclone_py.terms.build import Terms
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import FALSE, Term
from cyclone_py.terms.types import BOOL, INT, INT_TYPE, REAL, Type

# No term can say that a variable's denominator is odd, but one can say that it divides this.
_ODD_DENOMINATORS = lcm(*range(1, limits.ODD_ROOT + 1, 2))


def of_one_sort(terms: Terms, a: Term, b: Term) -> tuple[Term, Term]:
    return (a, b) if a.sort == b.sort else (terms.to_real(a), terms.to_real(b))


def arithmetic(frame: Frame, operator: Operator, a: Term, b: Term, result: Type, span: Spanned) -> Term:
    terms = frame.terms
    if operator is Operator.POWER:
        return _power(frame, a if result is INT_TYPE else terms.to_real(a), b, span)
    if operator in (Operator.DIVIDE, Operator.REMAINDER):
        a, b = map(terms.floor if result is INT_TYPE else terms.to_real, (a, b))
        frame.require_defined(terms.not_(terms.eq(b, terms.const(0, b.sort))), span)
        return terms.binary(Op.DIV if operator is Operator.DIVIDE else Op.MOD, a, b)
    a, b = of_one_sort(terms, a, b)
    if operator is Operator.MULTIPLY:
        return terms.mul(a, b)
    return terms.add(a, b if operator is Operator.ADD else terms.neg(b))


def _power(frame: Frame, base: Term, exponent: Term, span: Spanned) -> Term:
    terms = frame.terms
    if base.op is not Op.CONST and exponent.op is Op.CONST and exponent.value.denominator == 1 and exponent.value > 0:
        return _repeated_product(terms, base, int(exponent.value))
    real, zero = terms.to_real(base), terms.const(0, REAL)
    power = terms.binary(Op.POW, real, terms.to_real(exponent))
    has_no_root = terms.and_(terms.less(real, zero, or_equal=False), _is_even_root(terms, exponent))
    divides_by_zero = terms.and_(
        terms.eq(base, terms.const(0, base.sort)), terms.less(exponent, terms.const(0, exponent.sort), or_equal=True)
    )
    frame.require_defined(terms.not_(terms.or_(has_no_root, divides_by_zero)), span)
    if has_no_root is not FALSE:
        # A negative number has no even root, so the value is as arbitrary as that of a division by zero.
        return terms.ite(has_no_root, terms.binary(Op.DIV, real, zero), power)
    is_whole = base.sort == INT and power.op is Op.CONST and power.value.denominator == 1
    return terms.floor(power) if is_whole else power


def _is_even_root(terms: Terms, exponent: Term) -> Term:
    if exponent.op is Op.CONST:
        return terms.const(exponent.value.denominator % 2 == 0, BOOL)
    if exponent.sort == INT or exponent.op is Op.TO_REAL:
        return FALSE
    scaled = terms.mul(terms.const(_ODD_DENOMINATORS, REAL), exponent)
    return terms.not_(terms.eq(terms.to_real(terms.floor(scaled)), scaled))


def _repeated_product(terms: Terms, base: Term, exponent: int) -> Term:
    if exponent > limits.CONSTANT_BITS:
        raise TooLarge
    product = base
    for digit in bin(exponent)[3:]:
        product = terms.mul(product, product)
        product = terms.mul(product, base) if digit == "1" else product
    return product
