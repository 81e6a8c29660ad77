"""Exact numbers: their size, their powers, and the two ways in which computing with them ends without a value."""

from fractions import Fraction

from cyclone_py.terms.types import Number


class Undetermined(Exception):
    """Plain values cannot give the answer; a solver may."""


class TooLarge(Exception):
    def __init__(self) -> None:
        super().__init__("a number grew past the limit of its size")


def bits(number: Number) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def power(base: Number, exponent: Number, most_bits: int) -> Number:
    """Not for a zero base with an exponent that is not positive, whose value is arbitrary."""
    if exponent.denominator != 1:
        base = Fraction(_root(base.numerator, exponent.denominator), _root(base.denominator, exponent.denominator))
    if (bits(base) - 1) * abs(exponent.numerator) > most_bits:
        raise TooLarge
    result = Fraction(base) ** exponent.numerator
    return result.numerator if result.denominator == 1 else result


def _root(number: int, degree: int) -> int:
    if number in (0, 1):
        return number
    low, high = 0, 2 << number.bit_length() // degree
    while low < high and degree <= number.bit_length():
        middle = (low + high) // 2
        low, high = (middle + 1, high) if middle**degree < number else (low, middle)
    if low**degree != number:
        raise Undetermined("an irrational power")
    return low
