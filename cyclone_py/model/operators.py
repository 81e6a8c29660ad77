"""The typing and lowering of literals, operators and conversions."""

from fractions import Fraction
from typing import assert_never

from cyclone_py import limits
from cyclone_py.diagnostics import Code, Edit
from cyclone_py.model import hints, numeric
from cyclone_py.model.frame import Frame
from cyclone_py.model.meanings import ERROR, Value
from cyclone_py.model.scope import Scope
from cyclone_py.source import Span, Spanned
from cyclone_py.syntax import tree
from cyclone_py.syntax.kinds import LiteralKind, Operator, UnaryOperator
from cyclone_py.terms.arithmetic import TooLarge
from cyclone_py.terms.build import Terms
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import FALSE, Term
from cyclone_py.terms.types import BOOL, BOOL_TYPE, INT_TYPE, REAL, REAL_TYPE, STRING_TYPE, Kind, Type, vector_sort

_VECTOR_OPERATORS = {
    Operator.ADD: Op.BVADD,
    Operator.SUBTRACT: Op.BVSUB,
    Operator.MULTIPLY: Op.BVMUL,
    Operator.DIVIDE: Op.BVUDIV,
    Operator.REMAINDER: Op.BVUREM,
    Operator.SHIFT_LEFT: Op.BVSHL,
    Operator.SHIFT_RIGHT: Op.BVLSHR,
    Operator.BIT_AND: Op.BVAND,
    Operator.BIT_OR: Op.BVOR,
    Operator.XOR: Op.BVXOR,
}
EQUALITIES = frozenset([Operator.EQUAL, Operator.UNEQUAL])
COMPARISONS = EQUALITIES | {Operator.LESS, Operator.AT_MOST, Operator.GREATER, Operator.AT_LEAST}
NUMBERS, _VECTORS = (Kind.INT, Kind.REAL), (Kind.BV, Kind.BITS)


def literal(scope: Scope, syntax: tree.Literal) -> Value:
    text, terms = syntax.text, scope.terms
    match syntax.kind:
        case LiteralKind.INT | LiteralKind.REAL if len(text) > limits.LITERAL_DIGITS:
            return scope.report(Code.LIMIT, syntax, f"more digits than the limit of {limits.LITERAL_DIGITS:,}")
        case LiteralKind.INT:
            return Value(INT_TYPE, terms.const(int(text)))
        case LiteralKind.REAL:
            return Value(REAL_TYPE, terms.const(Fraction(text), REAL))
        case LiteralKind.BOOL:
            return Value(BOOL_TYPE, terms.const(text == "true", BOOL))
        case LiteralKind.MEMBER:
            member = text[1:].strip()
            scope.index.refer_to_member(tree.Name(member, syntax.end - len(member), syntax.end))
            return Value(_members(member), terms.const(0))
        case LiteralKind.STRING | LiteralKind.CHAR:
            return Value(STRING_TYPE, FALSE)
        case LiteralKind.HEX | LiteralKind.BINARY:
            number = int(text, 0)
            width = len(text) - 2 if syntax.kind is LiteralKind.BINARY else max(1, number.bit_length())
            if width > limits.VECTOR_BITS:
                return scope.report(Code.LIMIT, syntax, f"wider than the limit of {limits.VECTOR_BITS:,} bits")
            return Value(Type(Kind.BITS, width), terms.const(number, vector_sort(width)))
        case _:
            assert_never(syntax.kind)


def convert(scope: Scope, value: Value, target: Type, span: Spanned) -> Value:
    """The value as the target type, for a store, an argument, a result or an index."""
    source, terms = value.type, scope.terms
    if source.kind is target.kind is Kind.INT:
        return Value(target, value.term)
    if Kind.ERROR in (source.kind, target.kind):
        return ERROR
    if source.kind in NUMBERS and target.kind is Kind.REAL:
        return Value(target, terms.to_real(value.term))
    if source.kind is Kind.BITS and target.kind in _VECTORS and source.width <= target.width:
        return Value(target, _extended(terms, value.term, target.width))
    if source.kind is Kind.MEMBER and target.kind is Kind.ENUM:
        stranger = next((name for name in source.members if name not in target.members), None)
        if stranger is None:
            return _by_name(terms, value, target)
        message = f"#{stranger} is not a member of {target}" + hints.spelling(stranger, target.members).advice
        return scope.report(Code.UNKNOWN_NAME, span, message)
    if source == target and source.kind is not Kind.STRING:
        return Value(target, value.term)
    if source.kind is target.kind is Kind.ENUM and set(source.members) <= set(target.members):
        return _by_name(terms, value, target)
    problem = "a string cannot be stored" if source == target else f"expected {target}, found {source}"
    return mismatch(scope, span, problem + hints.conversion(source.kind, target.kind).advice, source, target)


def _members(*names: str) -> Type:
    """The type of an enum literal, or of a choice between several."""
    return Type(Kind.MEMBER, members=tuple(dict.fromkeys(names)), name=" or #".join(dict.fromkeys(names)))


def _by_name(terms: Terms, value: Value, target: Type) -> Value:
    positions = [terms.const(target.members.index(member)) for member in value.type.members]
    return Value(target, terms.lookup(value.term, *positions))


def _extended(terms: Terms, literal: Term, width: int) -> Term:
    """A vector literal, or a choice between several, at a greater width."""
    if literal.op is Op.CONST:
        return terms.const(literal.value, vector_sort(width))
    condition, then, otherwise = literal.args
    return terms.ite(condition, _extended(terms, then, width), _extended(terms, otherwise, width))


def mismatch(scope: Scope, span: Spanned, message: str, *types: Type, edit: Edit | None = None) -> Value:
    kinds = {kind.kind for kind in types}
    if Kind.SCALAR in kinds:
        reason = "a scalar set's values are interchangeable, and this would tell them apart"
        return scope.report(Code.SYMMETRY, span, f"{message}: {reason}")
    if Kind.INT in kinds and kinds & set(_VECTORS):
        message += "; ints and bit vectors never mix, and a vector literal looks like 0b1 or 0x1"
    elif Kind.STRING in kinds:
        message += "; strings serve only as labels and option values, and an enum's member looks like #Red"
    return scope.report(Code.TYPE, span, message, edit)


def unary(scope: Scope, operator: UnaryOperator, operand: Value, span: Spanned) -> Value:
    kind, terms = operand.type, scope.terms
    if kind.kind is Kind.ERROR:
        return ERROR
    match operator:
        case UnaryOperator.NOT:
            if kind.kind is Kind.BOOL:
                return Value(kind, terms.not_(operand.term))
        case UnaryOperator.INVERT:
            if kind.kind in _VECTORS:
                ones = terms.const((1 << kind.width) - 1, kind.sort)
                return Value(Type(Kind.BV, kind.width), terms.binary(Op.BVXOR, operand.term, ones))
        case UnaryOperator.MINUS:
            if kind.kind in NUMBERS:
                return Value(kind, terms.neg(operand.term))
        case UnaryOperator.PLUS | UnaryOperator.INCREMENT | UnaryOperator.DECREMENT:
            if kind.kind in NUMBERS:
                return operand
        case UnaryOperator.ALWAYS | UnaryOperator.EVENTUALLY | UnaryOperator.NEXT:
            return _misplaced_formula(scope, operator, span)
        case _:
            assert_never(operator)
    advice, mend = hints.unary(operator, kind.kind)
    edit = _sign_edit(scope, operator, span, mend)
    return mismatch(scope, span, f"'{operator}' does not apply to {kind}{advice}", kind, edit=edit)


def _misplaced_formula(scope: Scope, word: str, span: Spanned) -> Value:
    message = f"'{word}' makes a formula, which has no value to count, compare or pass on; only connectives apply to it"
    return scope.report(Code.MISPLACED, span, message)


def _sign_edit(scope: Scope, sign: str, within: Spanned, mend: str | None) -> Edit | None:
    at = scope.problems.source.text.find(sign, within.start, within.end)
    return Edit(Span(at, at + len(sign)), mend) if mend and at >= 0 else None


def alike(scope: Scope, left: Value, right: Value, span: Spanned) -> tuple[Value, Value]:
    """Give a literal that has yet to meet a type the other side's."""
    if left.type.kind is Kind.MEMBER and right.type.kind is Kind.ENUM:
        return convert(scope, left, right.type, span), right
    if right.type.kind is Kind.MEMBER and left.type.kind is Kind.ENUM:
        return left, convert(scope, right, left.type, span)
    if left.type.kind in _VECTORS and right.type.kind in _VECTORS:
        return _widened(scope.terms, left, right.type.width), _widened(scope.terms, right, left.type.width)
    return left, right


def _widened(terms: Terms, value: Value, width: int) -> Value:
    if value.type.kind is not Kind.BITS:
        return value
    width = max(width, value.type.width)
    return Value(Type(Kind.BV, width), _extended(terms, value.term, width))


def binary(
    frame: Frame, operator: Operator, left: Value, right: Value, span: Spanned, gap: Span | None = None
) -> Value:
    """`gap` is the text between the operands."""
    scope = frame.scope
    if left.type is not INT_TYPE:
        left, right = alike(scope, left, right, span)
    try:
        result = _apply(frame, operator, left, right, span)
    except TooLarge:
        message = f"this number is larger than the limit of {limits.CONSTANT_BITS:,} bits"
        raise scope.problems.fatal(Code.LIMIT, span, message) from None
    if result:
        return result
    if Kind.ERROR in (left.type.kind, right.type.kind):
        return ERROR
    advice, mend = hints.binary(operator, left.type.kind, right.type.kind)
    message = f"'{operator}' does not apply to {left.type} and {right.type}{advice}"
    return mismatch(scope, span, message, left.type, right.type, edit=gap and _sign_edit(scope, operator, gap, mend))


def _apply(frame: Frame, operator: Operator, left: Value, right: Value, span: Spanned) -> Value | None:
    """None if the operator does not apply to these types."""
    terms, kind, a, b = frame.terms, left.type.kind, left.term, right.term
    are_numbers = kind in NUMBERS and right.type.kind in NUMBERS
    if not are_numbers and (left.type != right.type or kind in (Kind.STRING, Kind.MEMBER, Kind.ERROR)):
        return None
    if kind is Kind.BV and operator in _VECTOR_OPERATORS:
        return Value(left.type, terms.binary(_VECTOR_OPERATORS[operator], a, b))
    match operator:
        case Operator.EQUAL:
            return Value(BOOL_TYPE, terms.eq(*numeric.of_one_sort(terms, a, b)))
        case Operator.UNEQUAL:
            return Value(BOOL_TYPE, terms.not_(terms.eq(*numeric.of_one_sort(terms, a, b))))
        case Operator.LESS | Operator.AT_MOST | Operator.GREATER | Operator.AT_LEAST:
            return Value(BOOL_TYPE, _ordered(terms, operator, a, b)) if are_numbers or kind is Kind.BV else None
        case (
            Operator.ADD | Operator.SUBTRACT | Operator.MULTIPLY | Operator.DIVIDE | Operator.REMAINDER | Operator.POWER
        ):
            if not are_numbers:
                return None
            result = INT_TYPE if kind is right.type.kind is Kind.INT else REAL_TYPE
            return Value(result, numeric.arithmetic(frame, operator, a, b, result, span))
        case Operator.XOR:
            return Value(BOOL_TYPE, terms.not_(terms.eq(a, b))) if kind is Kind.BOOL else None
        case Operator.IMPLIES:
            return Value(BOOL_TYPE, terms.implies(a, b)) if kind is Kind.BOOL else None
        case Operator.UNTIL | Operator.LEADS_TO:
            return _misplaced_formula(frame.scope, operator, span)
        case Operator.BIT_AND | Operator.BIT_OR | Operator.SHIFT_LEFT | Operator.SHIFT_RIGHT:
            return None
        case (
            Operator.AND
            | Operator.OR
            | Operator.ASSIGN
            | Operator.ADD_ASSIGN
            | Operator.SUBTRACT_ASSIGN
            | Operator.MULTIPLY_ASSIGN
            | Operator.DIVIDE_ASSIGN
            | Operator.SHIFT_LEFT_ASSIGN
            | Operator.SHIFT_RIGHT_ASSIGN
        ):
            raise ValueError(f"a chain of '{operator}' is lowered as a whole")
        case _:
            assert_never(operator)


def misplaced_assignment(scope: Scope, chain: tree.Chain) -> Value:
    message, (target, value, *_) = "an assignment is a statement and has no value", chain.operands
    span = Span(target.start, value.end)
    if chain.operators[0] is not Operator.ASSIGN:
        return scope.report(Code.MISPLACED, span, message)
    edit = _sign_edit(scope, Operator.ASSIGN, Span(target.end, value.start), Operator.EQUAL)
    return scope.report(Code.MISPLACED, span, f"{message}; did you mean '=='?", edit)


def _ordered(terms: Terms, operator: Operator, a: Term, b: Term) -> Term:
    a, b = numeric.of_one_sort(terms, a, b)
    low, high = (a, b) if operator in (Operator.LESS, Operator.AT_MOST) else (b, a)
    return terms.less(low, high, or_equal=operator in (Operator.AT_MOST, Operator.AT_LEAST))


def choice(scope: Scope, condition: Term, then: Value, otherwise: Value, span: Spanned) -> Value:
    """One of two values, in the type that they share."""
    terms = scope.terms
    are_literals = then.type.kind is otherwise.type.kind is Kind.BITS
    then, otherwise = alike(scope, then, otherwise, span)
    kinds = {then.type.kind, otherwise.type.kind}
    if Kind.ERROR in kinds:
        return ERROR
    if kinds <= set(NUMBERS):
        kind = REAL_TYPE if Kind.REAL in kinds else INT_TYPE
        return Value(kind, terms.ite(condition, *numeric.of_one_sort(terms, then.term, otherwise.term)))
    if kinds == {Kind.MEMBER}:
        either = _members(*then.type.members, *otherwise.type.members)
        then, otherwise = _by_name(terms, then, either), _by_name(terms, otherwise, either)
    if then.type != otherwise.type or Kind.STRING in kinds:
        message = f"the two sides need one type, but are {then.type} and {otherwise.type}"
        return mismatch(scope, span, message, then.type, otherwise.type)
    kind = then.type._replace(kind=Kind.BITS) if are_literals else then.type
    return Value(kind, terms.ite(condition, then.term, otherwise.term))
