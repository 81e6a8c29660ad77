"""The typing and lowering of literals, operators and conversions."""

from fractions import Fraction

from cyclone_py import limits
from cyclone_py.diagnostics import Code, did_you_mean
from cyclone_py.model.scope import ERROR, Scope, Value
from cyclone_py.source import Spanned
from cyclone_py.syntax import tree
from cyclone_py.syntax.kinds import ASSIGNMENTS
from cyclone_py.terms.arithmetic import TooLarge
from cyclone_py.terms.build import Terms
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import FALSE, Term
from cyclone_py.terms.types import BOOL, BOOL_TYPE, INT, INT_TYPE, REAL, REAL_TYPE, STRING_TYPE, Kind, Type, vector_sort

_VECTOR_OPERATORS = {
    "+": Op.BVADD, "-": Op.BVSUB, "*": Op.BVMUL, "/": Op.BVUDIV, "%": Op.BVUREM, "<<": Op.BVSHL, ">>": Op.BVLSHR,
    "&": Op.BVAND, "|": Op.BVOR, "^": Op.BVXOR,
}  # fmt: skip
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_NUMBERS, _VECTORS = (Kind.INT, Kind.REAL), (Kind.BV, Kind.BITS)


def literal(scope: Scope, syntax: tree.Literal) -> Value:
    kind, text, terms = syntax.kind, syntax.text, scope.terms
    if kind in ("string", "char"):
        return Value(STRING_TYPE, FALSE)
    if kind == "member":
        return Value(Type(Kind.MEMBER, name=text[1:].strip()), FALSE)
    if kind == "bool":
        return Value(BOOL_TYPE, terms.const(text == "true", BOOL))
    if len(text) > (limits.LITERAL_DIGITS if kind in ("int", "real") else limits.VECTOR_BITS + 2):
        return scope.report(Code.LIMIT, syntax, f"more digits than the limit of {limits.LITERAL_DIGITS:,}")
    if kind == "int":
        return Value(INT_TYPE, terms.const(int(text)))
    if kind == "real":
        return Value(REAL_TYPE, terms.const(Fraction(text), REAL))
    number = int(text, 0)
    width = len(text) - 2 if kind == "binary" else max(1, number.bit_length())
    if width > limits.VECTOR_BITS:
        return scope.report(Code.LIMIT, syntax, f"wider than the limit of {limits.VECTOR_BITS:,} bits")
    return Value(Type(Kind.BITS, width), terms.const(number, vector_sort(width)))


def convert(scope: Scope, value: Value, target: Type, span: Spanned) -> Value:
    """The value as the target type, for a store, an argument, a result or an index."""
    source, terms = value.type, scope.terms
    if Kind.ERROR in (source.kind, target.kind):
        return ERROR
    if source.kind in _NUMBERS and target.kind is Kind.REAL:
        return Value(target, terms.to_real(value.term))
    if source.kind is Kind.BITS and target.kind in _VECTORS and source.width <= target.width:
        return Value(target, terms.const(value.term.value, target.sort))
    if source.kind is Kind.MEMBER and target.kind is Kind.ENUM:
        if source.name in target.members:
            return Value(target, terms.const(target.members.index(source.name)))
        message = f"{source} is not a member of {target}" + did_you_mean(source.name, target.members)
        return scope.report(Code.UNKNOWN_NAME, span, message)
    if source.kind == target.kind is Kind.INT or (source == target and source.kind is not Kind.STRING):
        return Value(target, value.term)
    if source.kind == target.kind is Kind.ENUM and set(source.members) <= set(target.members):
        positions = [terms.const(target.members.index(member)) for member in source.members]
        return Value(target, terms.lookup(value.term, *positions))
    problem = "a string cannot be stored" if source == target else f"expected {target}, found {source}"
    return _mismatch(scope, span, problem, source, target)


def _mismatch(scope: Scope, span: Spanned, message: str, *types: Type) -> Value:
    kinds = {kind.kind for kind in types}
    if Kind.SCALAR in kinds:
        reason = "a scalar set's values are interchangeable, and this would tell them apart"
        return scope.report(Code.SYMMETRY, span, f"{message}: {reason}")
    if Kind.INT in kinds and kinds & set(_VECTORS):
        message += "; ints and bit vectors never mix, and a vector literal looks like 0b1 or 0x1"
    elif Kind.STRING in kinds:
        message += "; strings serve only as labels and option values"
    return scope.report(Code.TYPE, span, message)


def unary(scope: Scope, operator: str, operand: Value, span: Spanned) -> Value:
    kind, terms = operand.type, scope.terms
    if kind.kind is Kind.ERROR:
        return ERROR
    if operator == "!" and kind.kind is Kind.BOOL:
        return Value(kind, terms.not_(operand.term))
    if operator == "~" and kind.kind in _VECTORS:
        ones = terms.const((1 << kind.width) - 1, kind.sort)
        return Value(Type(Kind.BV, kind.width), terms.binary(Op.BVXOR, operand.term, ones))
    if operator in ("+", "-", "++", "--") and kind.kind in _NUMBERS:
        return Value(kind, terms.neg(operand.term)) if operator == "-" else operand
    return _mismatch(scope, span, f"'{operator}' does not apply to {kind}", kind)


def binary(scope: Scope, operator: str, left: Value, right: Value, span: Spanned) -> Value:
    if operator in ASSIGNMENTS:
        message = "an assignment is a statement and has no value" + ("; did you mean '=='?" * (operator == "="))
        return scope.report(Code.MISPLACED, span, message)
    if left.type.kind is Kind.MEMBER and right.type.kind is Kind.ENUM:
        left = convert(scope, left, right.type, span)
    elif right.type.kind is Kind.MEMBER and left.type.kind is Kind.ENUM:
        right = convert(scope, right, left.type, span)
    elif left.type.kind in _VECTORS and right.type.kind in _VECTORS:
        left, right = (_widened(scope.terms, left, right.type.width), _widened(scope.terms, right, left.type.width))
    if Kind.ERROR in (left.type.kind, right.type.kind):
        return ERROR
    try:
        result = _apply(scope.terms, operator, left, right)
    except TooLarge:
        message = f"this number is larger than the limit of {limits.CONSTANT_BITS:,} bits"
        raise scope.problems.fatal(Code.LIMIT, span, message) from None
    message = f"'{operator}' does not apply to {left.type} and {right.type}" if result is None else ""
    return result or _mismatch(scope, span, message, left.type, right.type)


def _widened(terms: Terms, value: Value, width: int) -> Value:
    if value.type.kind is not Kind.BITS:
        return value
    width = max(width, value.type.width)
    return Value(Type(Kind.BV, width), terms.const(value.term.value, vector_sort(width)))


def _apply(terms: Terms, operator: str, left: Value, right: Value) -> Value | None:
    kind, a, b = left.type.kind, left.term, right.term
    if kind in _NUMBERS and right.type.kind in _NUMBERS:
        return _numeric(terms, operator, a, b, INT_TYPE if kind == right.type.kind is Kind.INT else REAL_TYPE)
    if left.type != right.type or kind in (Kind.STRING, Kind.MEMBER):
        return None
    if operator in ("==", "!=") or (kind is Kind.BV and operator in _COMPARISONS):
        return _compare(terms, operator, a, b)
    if kind is Kind.BV and operator in _VECTOR_OPERATORS:
        return Value(left.type, terms.binary(_VECTOR_OPERATORS[operator], a, b))
    if kind is Kind.BOOL and operator == "^":
        return _compare(terms, "!=", a, b)
    return Value(BOOL_TYPE, terms.implies(a, b)) if kind is Kind.BOOL and operator == "=>" else None


def _compare(terms: Terms, operator: str, a: Term, b: Term) -> Value:
    if operator in ("==", "!="):
        return Value(BOOL_TYPE, terms.eq(a, b) if operator == "==" else terms.not_(terms.eq(a, b)))
    low, high = (a, b) if operator[0] == "<" else (b, a)
    return Value(BOOL_TYPE, terms.less(low, high, or_equal=len(operator) == 2))


def _numeric(terms: Terms, operator: str, a: Term, b: Term, result: Type) -> Value | None:
    if operator == "**":
        return Value(result, _power(terms, a if result is INT_TYPE else terms.to_real(a), b))
    if operator in ("/", "%") and result is INT_TYPE:
        a, b = terms.floor(a), terms.floor(b)
    elif REAL in (a.sort, b.sort):
        a, b = terms.to_real(a), terms.to_real(b)
    if operator in _COMPARISONS:
        return _compare(terms, operator, a, b)
    if operator in ("+", "-"):
        return Value(result, terms.add(a, b if operator == "+" else terms.neg(b)))
    if operator in ("/", "%"):
        return Value(result, terms.binary(Op.DIV if operator == "/" else Op.MOD, a, b))
    return Value(result, terms.mul(a, b)) if operator == "*" else None


def _power(terms: Terms, base: Term, exponent: Term) -> Term:
    if base.op is not Op.CONST and exponent.op is Op.CONST and exponent.value.denominator == 1 and exponent.value > 0:
        if exponent.value > limits.CONSTANT_BITS:
            raise TooLarge
        product = base
        for digit in bin(int(exponent.value))[3:]:
            product = terms.mul(product, product)
            product = terms.mul(product, base) if digit == "1" else product
        return product
    power = terms.binary(Op.POW, terms.to_real(base), terms.to_real(exponent))
    if exponent.op is Op.CONST and exponent.value.denominator % 2 == 0:
        # A negative number has no even root, so the value is as arbitrary as that of a division by zero.
        real, zero = terms.to_real(base), terms.const(0, REAL)
        return terms.ite(terms.less(real, zero, or_equal=False), terms.binary(Op.DIV, real, zero), power)
    is_whole = base.sort == INT and power.op is Op.CONST and power.value.denominator == 1
    return terms.floor(power) if is_whole else power
