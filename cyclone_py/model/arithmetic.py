"""The operations whose meaning differs from Python's, for constant folding and for the evaluator."""

from fractions import Fraction

from cyclone_py.model.types import Number


class Undetermined(Exception):
    """Plain values cannot give the answer; a solver may."""


class TooLarge(Exception):
    def __init__(self) -> None:
        super().__init__("a number grew past the limit of its size")


def bits(number: Number) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def int_quotient(dividend: int, divisor: int) -> int:
    return dividend // divisor if divisor > 0 else -(dividend // -divisor)


def real_quotient(dividend: Number, divisor: Number) -> Fraction:
    return Fraction(dividend) / divisor


def remainder(dividend: Number, divisor: Number) -> Number:
    return dividend % divisor if divisor > 0 else -(dividend % -divisor)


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


def vector_operation(operator: str, left: int, right: int, width: int) -> int:
    mask = (1 << width) - 1
    match operator:
        case "bvadd":
            return left + right & mask
        case "bvsub":
            return left - right & mask
        case "bvmul":
            return left * right & mask
        case "bvudiv":
            return left // right if right else mask
        case "bvurem":
            return left % right if right else left
        case "bvshl":
            return left << right & mask if right < width else 0
        case "bvlshr":
            return left >> right if right < width else 0
        case "bvand":
            return left & right
        case "bvor":
            return left | right
    return left ^ right
