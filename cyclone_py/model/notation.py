"""Writes a term in Cyclone's own syntax, for the invariants that a proof finds."""

from collections.abc import Sequence
from fractions import Fraction

from cyclone_py.model.terms import Term, postorder
from cyclone_py.model.types import BOOL, REAL

_INFIX = {
    "and": "&&", "or": "||", "eq": "==", "lt": "<", "le": "<=", "add": "+", "mul": "*", "div": "/", "mod": "%",
    "bvadd": "+", "bvsub": "-", "bvmul": "*", "bvand": "&", "bvor": "|", "bvxor": "^", "bvshl": "<<",
    "bvlshr": ">>",
}  # fmt: skip
_NEGATED = {"eq": "!=", "lt": ">=", "le": ">"}


def written(root: Term) -> str:
    texts: dict[Term, str] = {}
    for term in postorder([root]):
        texts[term] = _text(term, texts)
    return _bare(texts[root], root)


def _bare(text: str, term: Term) -> str:
    return text[1:-1] if text[0] == "(" and term.op != "to_real" else text


def _text(term: Term, texts: dict[Term, str]) -> str:
    op, args = term.op, [texts[arg] for arg in term.args]
    if op == "var":
        return _variable(term)
    if op == "const":
        return _constant(term)
    test = term.args[0] if op == "not" else term
    if test.op in _NEGATED:
        return _comparison(test, [texts[arg] for arg in test.args], is_negated=op == "not")
    if op in ("not", "neg"):
        return f"!{args[0]}" if op == "not" else f"(-{args[0]})"
    if op == "to_real":
        return f"(1.0 * {args[0]})"
    if op == "ite" and term.sort == BOOL:
        return f"(({args[0]} && {args[1]}) || (!{args[0]} && {args[2]}))"
    if op == "ite":
        # `sum` over one value turns a bool into 0 or 1.
        return f"({args[2]} + (sum (once : int[0,0]) {args[0]}) * ({args[1]} - {args[2]}))"
    if op == "add":
        return _sum(term, texts)
    if op in ("and", "or"):
        args = [text if arg.op in ("and", "or") else _bare(text, arg) for text, arg in zip(args, term.args)]
    return "(" + f" {_INFIX[op]} ".join(args) + ")"


def _sum(term: Term, texts: dict[Term, str]) -> str:
    text = ""
    for part in term.args:
        piece = _bare(texts[part], part) if part.op in ("mul", "neg") else texts[part]
        text += f" - {piece[1:].removeprefix('1 * ')}" if piece[0] == "-" else f" + {piece}"
    return f"({'-' * (text[1] == '-')}{text[3:]})"


def _variable(term: Term) -> str:
    name, kind = term.value.name, term.value.type
    if kind.kind != "enum":
        return str(name)
    return (
        "("
        + " + ".join(f"{i} * (sum (once : int[0,0]) {name} == #{member})" for i, member in enumerate(kind.members))
        + ")"
    )


def _constant(term: Term) -> str:
    if term.sort == BOOL:
        return "true" if term.value else "false"
    if term.sort > 0:
        return f"0b{term.value:0{term.sort}b}"
    value = Fraction(term.value)
    if term.sort == REAL:
        return f"({value.numerator}.0 / {value.denominator})" if value.denominator > 1 else f"{value}.0"
    return str(value)


def _comparison(test: Term, args: Sequence[str], *, is_negated: bool) -> str:
    left, right = test.args
    unknown, other = (left, right) if right.op == "const" else (right, left)
    if unknown.op == "var" and unknown.value.type.kind == "enum" and other.op == "const":
        members = unknown.value.type.members
        pairs = [(i, other.value) if unknown is left else (other.value, i) for i in range(len(members))]
        holds = [{"eq": a == b, "lt": a < b, "le": a <= b}[test.op] != is_negated for a, b in pairs]
        cases = [f"{unknown.value.name} == #{member}" for member, is_in in zip(members, holds) if is_in]
        return f"(({' || '.join(cases)}))" if cases[1:] else f"({cases[0]})" if cases else "false"
    sides = [_bare(text, arg) if arg.op in ("add", "mul") else text for text, arg in zip(args, test.args)]
    sign = (_NEGATED if is_negated else _INFIX)[test.op]
    if left.op == "const":
        return f"({sides[1]} {sign.translate(str.maketrans('<>', '><'))} {sides[0]})"
    return f"({sides[0]} {sign} {sides[1]})"
