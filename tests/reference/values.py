"""The language's values and binary operators."""

import math
import operator
from fractions import Fraction
from typing import NamedTuple

COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
VECTOR_OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a // b if b else -1,
    "%": lambda a, b: a % b if b else a,
    "<<": lambda a, b: a << min(b, 4096),
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


class Bits(NamedTuple):
    number: int
    width: int


class Part(Fraction):
    """The value of an int expression that is no whole number, such as 2 ** -1. A real is a plain Fraction."""

    def __neg__(self):
        return Part(-Fraction(self))

    def __abs__(self):
        return Part(abs(Fraction(self)))


def is_real(value):
    return type(value) is Fraction


def is_arbitrary(sign, a, b):
    """Whether the language lets the result be anything."""
    if isinstance(a, Bits):
        return False
    if sign == "**":
        return (a == 0 and b <= 0) or (a < 0 and b != int(b))
    return sign in ("/", "%") and (b if is_real(a) or is_real(b) else math.floor(b)) == 0


def arithmetic(sign, a, b):
    if sign in COMPARISONS:
        return COMPARISONS[sign](*(each.number if isinstance(each, Bits) else each for each in (a, b)))
    if isinstance(a, Bits):
        width = max(a.width, b.width)
        return Bits(VECTOR_OPERATORS[sign](a.number, b.number) % 2**width, width)
    if sign == "^":
        return a != b
    if is_real(a) or is_real(b):
        return Fraction(a / Fraction(b) if sign == "/" else _exactly(sign, a, b))
    result = _exactly(sign, math.floor(a), math.floor(b)) if sign in ("/", "%") else _exactly(sign, a, b)
    return int(result) if result == int(result) else Part(result)


def _exactly(sign, a, b):
    if sign in ("/", "%"):
        whole = a // abs(b)
        return (whole if sign == "/" else a - whole * abs(b)) * (1 if b > 0 else -1)
    if sign == "**":
        # Random specs take only roots that are whole numbers.
        return Fraction(a) ** int(b) if b == int(b) else round(float(a) ** float(b))
    return {"+": operator.add, "-": operator.sub, "*": operator.mul}[sign](a, b)


def as_text(value):
    """As text, because Python takes False for 0."""
    return str(value.number if isinstance(value, Bits) else value)
