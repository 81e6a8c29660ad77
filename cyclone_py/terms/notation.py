"""Writes a term in Cyclone's own syntax, for the invariants that a proof finds."""

from collections.abc import Sequence
from fractions import Fraction

from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, postorder
from cyclone_py.terms.types import BOOL, REAL, Kind

_INFIX = {
    Op.AND: "&&", Op.OR: "||", Op.EQ: "==", Op.LT: "<", Op.LE: "<=", Op.ADD: "+", Op.MUL: "*", Op.DIV: "/", Op.MOD: "%",
    Op.BVADD: "+", Op.BVSUB: "-", Op.BVMUL: "*", Op.BVAND: "&", Op.BVOR: "|", Op.BVXOR: "^", Op.BVSHL: "<<",
    Op.BVLSHR: ">>",
}  # fmt: skip
_NEGATED = {Op.EQ: "!=", Op.LT: ">=", Op.LE: ">"}


def written(root: Term) -> str:
    texts: dict[Term, str] = {}
    for term in postorder([root]):
        texts[term] = _text(term, texts)
    return _bare(texts[root], root)


def _bare(text: str, term: Term) -> str:
    return text[1:-1] if text[0] == "(" and term.op is not Op.TO_REAL else text


def _text(term: Term, texts: dict[Term, str]) -> str:
    op, args = term.op, [texts[arg] for arg in term.args]
    if op is Op.VAR:
        return _variable(term)
    if op is Op.CONST:
        return _constant(term)
    test = term.args[0] if op is Op.NOT else term
    if test.op in _NEGATED:
        return _comparison(test, [texts[arg] for arg in test.args], is_negated=op is Op.NOT)
    if op in (Op.NOT, Op.NEG):
        return f"!{args[0]}" if op is Op.NOT else f"(-{args[0]})"
    if op is Op.TO_REAL:
        return f"(1.0 * {args[0]})"
    if op is Op.ITE and term.sort == BOOL:
        return f"(({args[0]} && {args[1]}) || (!{args[0]} && {args[2]}))"
    if op is Op.ITE:
        # `sum` over one value turns a bool into 0 or 1.
        return f"({args[2]} + (sum (once : int[0,0]) {args[0]}) * ({args[1]} - {args[2]}))"
    if op is Op.ADD:
        return _sum(term, texts)
    if op in (Op.AND, Op.OR):
        args = [text if arg.op in (Op.AND, Op.OR) else _bare(text, arg) for text, arg in zip(args, term.args)]
    return "(" + f" {_INFIX[op]} ".join(args) + ")"


def _sum(term: Term, texts: dict[Term, str]) -> str:
    text = ""
    for part in term.args:
        piece = _bare(texts[part], part) if part.op in (Op.MUL, Op.NEG) else texts[part]
        text += f" - {piece[1:].removeprefix('1 * ')}" if piece[0] == "-" else f" + {piece}"
    return f"({'-' * (text[1] == '-')}{text[3:]})"


def _variable(term: Term) -> str:
    name, kind = term.value.name, term.value.type
    if kind.kind is not Kind.ENUM:
        return str(name)
    return (
        "("
        + " + ".join(f"{i} * (sum (once : int[0,0]) {name} == #{member})" for i, member in enumerate(kind.members))
        + ")"
    )


def _constant(term: Term) -> str:
    if term.sort == BOOL:
        return "true" if term.value else "false"
    if term.sort.width:
        return f"0b{term.value:0{term.sort.width}b}"
    value = Fraction(term.value)
    if term.sort == REAL:
        return f"({value.numerator}.0 / {value.denominator})" if value.denominator > 1 else f"{value}.0"
    return str(value)


def _comparison(test: Term, args: Sequence[str], *, is_negated: bool) -> str:
    left, right = test.args
    unknown, other = (left, right) if right.op is Op.CONST else (right, left)
    if unknown.op is Op.VAR and unknown.value.type.kind is Kind.ENUM and other.op is Op.CONST:
        members = unknown.value.type.members
        pairs = [(i, other.value) if unknown is left else (other.value, i) for i in range(len(members))]
        holds = [{Op.EQ: a == b, Op.LT: a < b, Op.LE: a <= b}[test.op] != is_negated for a, b in pairs]
        cases = [f"{unknown.value.name} == #{member}" for member, is_in in zip(members, holds) if is_in]
        return f"(({' || '.join(cases)}))" if cases[1:] else f"({cases[0]})" if cases else "false"
    sides = [_bare(text, arg) if arg.op in (Op.ADD, Op.MUL) else text for text, arg in zip(args, test.args)]
    sign = (_NEGATED if is_negated else _INFIX)[test.op]
    if left.op is Op.CONST:
        return f"({sides[1]} {sign.translate(str.maketrans('<>', '><'))} {sides[0]})"
    return f"({sides[0]} {sign} {sides[1]})"
