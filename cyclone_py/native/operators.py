"""Each operator on machine words, without branches."""

from collections.abc import Sequence
from typing import NamedTuple, assert_never

from cyclone_py.native.function import Function
from cyclone_py.native.layout import WORD, WORD_BITS, Unsupported, is_within, signed
from cyclone_py.terms.intervals import Interval
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term
from cyclone_py.terms.types import BOOL, INT


class Value(NamedTuple):
    """A bool is an i1, and all else an i64. A real is held only while it is whole.

    If the i1 `poison` is true, the value is wrong: it overflowed, or is not defined. It still lies within its interval.
    """

    text: str
    interval: Interval
    poison: str | None = None


# An operator's result, and the poison that it adds.
_Result = tuple[str, str | None]


def type_of(term: Term) -> str:
    return "i1" if term.sort == BOOL else "i64"


def strict_operation(code: Function, term: Term, args: Sequence[Value], interval: Interval) -> _Result:
    """For an operator that reads all of its operands. The interval holds its true result."""
    first, last, width = args[0].text, args[-1].text, term.sort.width
    sign = "u" if term.args[0].sort.width else "s"
    match op := term.op:
        case Op.NOT:
            return code.emit(f"xor i1 {first}, true"), None
        case Op.EQ:
            return code.emit(f"icmp eq {type_of(term.args[0])} {first}, {last}"), None
        case Op.LT:
            return code.apply(f"icmp {sign}lt", first, last), None
        case Op.LE:
            return code.apply(f"icmp {sign}le", first, last), None
        case Op.ADD:
            return _arithmetic(code, "add", [arg.text for arg in args], interval)
        case Op.NEG:
            return _arithmetic(code, "sub", ["0", first], interval)
        case Op.MUL:
            return _arithmetic(code, "mul", [first, last], interval)
        case Op.DIV | Op.MOD:
            return _division(code, term, *args)
        case Op.POW:
            return _power(code, *args)
        case Op.TO_REAL | Op.FLOOR:
            return first, None
        case Op.BVADD | Op.BVSUB | Op.BVMUL:
            return _truncated(code, code.apply(op.name[2:].lower(), first, last), width), None
        case Op.BVAND | Op.BVOR | Op.BVXOR:
            return code.apply(op.name[2:].lower(), first, last), None
        case Op.BVUDIV | Op.BVUREM:
            is_zero = code.apply("icmp eq", last, 0)
            result = code.apply(op.name[2:].lower(), first, code.select(is_zero, 1, last))
            return code.select(is_zero, signed(2**width - 1) if op is Op.BVUDIV else first, result), None
        case Op.BVSHL | Op.BVLSHR:
            shifted = code.apply(op.name[2:].lower(), first, code.apply("and", last, WORD_BITS - 1))
            return code.select(code.apply("icmp ult", last, width), _truncated(code, shifted, width), 0), None
        case Op.CONST | Op.VAR | Op.PATTERN | Op.EXISTS | Op.AND | Op.OR | Op.ITE | Op.LOOKUP:
            raise ValueError(f"{op} does not read all of its operands")
        case _:
            assert_never(op)


def _truncated(code: Function, word: str, width: int) -> str:
    return code.apply("and", word, 2**width - 1, neutral=2**WORD_BITS - 1)


def _arithmetic(code: Function, operation: str, operands: Sequence[str], interval: Interval) -> _Result:
    """If the true result fits a word, wrapping around on the way does no harm."""
    result, overflow = operands[0], None
    for operand in operands[1:]:
        if is_within(interval, WORD):
            result = code.apply(operation, result, operand)
        else:
            pair = code.emit(f"call {{i64, i1}} @llvm.s{operation}.with.overflow.i64(i64 {result}, i64 {operand})")
            result = code.emit(f"extractvalue {{i64, i1}} {pair}, 0")
            overflow = code.either(overflow, code.emit(f"extractvalue {{i64, i1}} {pair}, 1"))
    return result, overflow


def _division(code: Function, term: Term, dividend: Value, divisor: Value) -> _Result:
    """Divide by the divisor's size, rounding down, and give the result the divisor's sign."""
    a, b, is_positive = dividend.text, divisor.text, divisor.interval[0] > 0
    if is_positive and dividend.interval[0] >= 0 and term.sort == INT:
        return code.apply("udiv" if term.op is Op.DIV else "urem", a, b), None
    size, poison, is_negative = b, None, ""
    if not is_positive:
        is_negative = code.apply("icmp slt", b, 0)
        size = code.select(is_negative, code.apply("sub", "0", b), b)
        # The least word has no negation.
        poison = code.either(code.apply("icmp sle", size, 0), code.apply("icmp eq", a, WORD[0]))
        size = code.select(str(poison), 1, size)
    rest = code.apply("srem", a, size)
    is_below = code.apply("icmp slt", rest, 0)
    if term.op is Op.MOD:
        result = code.apply("add", rest, code.select(is_below, size, 0))
    else:
        result = code.apply("sub", code.apply("sdiv", a, size), code.select(is_below, 1, 0))
        if term.sort != INT:
            poison = code.either(poison, code.apply("icmp ne", rest, 0))
    return (result if is_positive else code.select(is_negative, code.apply("sub", "0", result), result)), poison


def _power(code: Function, base: Value, exponent: Value) -> _Result:
    """A constant's powers come from a table."""
    low, high = base.interval
    if low != high or abs(low) < 2:
        raise Unsupported("a power of a variable")
    powers = [int(low) ** n for n in range(WORD_BITS) if abs(low**n) <= WORD[1]]
    is_outside = code.apply("icmp uge", exponent.text, len(powers))
    return code.load(code.module.table(powers), code.select(is_outside, 0, exponent.text)), is_outside
