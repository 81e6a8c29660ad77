"""Writes a term in Cyclone's own syntax, for the lemmas that a proof finds."""

from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum, auto
from fractions import Fraction
from typing import NamedTuple, assert_never

from cyclone_py.numerals import digits
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, postorder
from cyclone_py.terms.types import BOOL, REAL


class NoNotation(Exception):
    """The language cannot say this."""


class Binding(IntEnum):
    """How tightly a phrase holds together, loosest first. An operator on vectors always gets its brackets."""

    LOOSE = auto()
    OR = auto()
    AND = auto()
    COMPARISON = auto()
    SUM = auto()
    PRODUCT = auto()
    ATOM = auto()


class Phrase(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM
    # How to say that it is false, if that is better than with `!`.
    opposite: str | None = None

    def within(self, binding: Binding) -> str:
        return self.text if self.binding >= binding else f"({self.text})"

    def negated(self) -> "Phrase":
        if self.opposite:
            return Phrase(self.opposite, self.binding, self.text)
        return Phrase(f"!{self.within(Binding.ATOM)}", Binding.PRODUCT)


_SIGNS = {Op.EQ: ("==", "!="), Op.LT: ("<", ">="), Op.LE: ("<=", ">")}
_MIRRORED = str.maketrans("<>", "><")


def written(root: Term, name: Callable[[Term], Phrase | None]) -> str:
    """`name` gives the phrase for each unknown, and for any other term that it knows better. Raises NoNotation."""
    phrases: dict[Term, Phrase] = {}
    for term in postorder([root], lambda term: name(term) is not None):
        phrases[term] = name(term) or _phrase(term, phrases)
    return phrases[root].text


def _phrase(term: Term, phrases: Mapping[Term, Phrase]) -> Phrase:
    args = [phrases[arg] for arg in term.args]
    match op := term.op:
        case Op.CONST:
            return _constant(term)
        case Op.NOT:
            return args[0].negated()
        case Op.AND:
            return _joined("&&", args, Binding.AND)
        case Op.OR:
            return _disjunction(term, phrases)
        case Op.ITE:
            condition, then, otherwise = (each.within(Binding.OR) for each in args)
            return Phrase(f"{condition} ? {then} : {otherwise}", Binding.LOOSE)
        case Op.EQ | Op.LT | Op.LE:
            return _comparison(term, args)
        case Op.ADD:
            return _sum(args)
        case Op.NEG:
            return Phrase(f"-{args[0].within(Binding.ATOM)}", Binding.PRODUCT)
        case Op.MUL if args[0].text == "-1":
            return Phrase(f"-{args[1].within(Binding.ATOM)}", Binding.PRODUCT)
        case Op.MUL:
            # Only a product can stand to the right of one without brackets.
            is_product = term.args[1].op is Op.MUL and not _has_quotient(term.args[1])
            right = args[1].text if is_product and args[1].text[0] != "-" else args[1].within(Binding.ATOM)
            return Phrase(f"{args[0].within(Binding.PRODUCT)} * {right}", Binding.PRODUCT)
        case Op.DIV | Op.MOD:
            sign = "/" if op is Op.DIV else "%"
            return Phrase(f"{args[0].within(Binding.PRODUCT)} {sign} {args[1].within(Binding.ATOM)}", Binding.PRODUCT)
        case Op.TO_REAL:
            return Phrase(f"1.0 * {args[0].within(Binding.ATOM)}", Binding.PRODUCT)
        case Op.BVADD | Op.BVSUB | Op.BVMUL | Op.BVUDIV | Op.BVUREM | Op.BVSHL | Op.BVLSHR:
            return _on_vectors(op, args)
        case Op.BVAND | Op.BVOR | Op.BVXOR:
            return _on_vectors(op, args)
        case Op.VAR | Op.PATTERN | Op.EXISTS | Op.LOOKUP | Op.POW | Op.FLOOR:
            raise NoNotation
        case _:
            assert_never(op)


def _has_quotient(term: Term) -> bool:
    return any(part.op in (Op.DIV, Op.MOD) for part in postorder([term]))


def _joined(sign: str, parts: Sequence[Phrase], binding: Binding) -> Phrase:
    if len(parts) == 1:
        return parts[0]
    return Phrase(f" {sign} ".join(each.within(Binding.COMPARISON) for each in parts), binding)


def _disjunction(term: Term, phrases: Mapping[Term, Phrase]) -> Phrase:
    """A lemma is mostly a region's conditions and then a fact, which reads best as an implication."""
    *earlier, last = term.args
    if all(each.op is Op.EQ or each.op is Op.VAR for each in earlier):
        return _joined("||", [phrases[each] for each in term.args], Binding.OR)
    conditions = [phrases[each.args[0]] if each.op is Op.NOT else phrases[each].negated() for each in earlier]
    premise = _joined("&&", conditions, Binding.AND)
    return Phrase(f"{premise.within(Binding.AND)} => {phrases[last].within(Binding.AND)}", Binding.LOOSE)


def _comparison(term: Term, args: Sequence[Phrase]) -> Phrase:
    left, right = (each.within(Binding.SUM) for each in args)
    signs = _SIGNS[term.op]
    if term.args[0].op is Op.CONST:
        left, right, signs = right, left, (signs[0].translate(_MIRRORED), signs[1].translate(_MIRRORED))
    return Phrase(f"{left} {signs[0]} {right}", Binding.COMPARISON, f"{left} {signs[1]} {right}")


def _sum(parts: Sequence[Phrase]) -> Phrase:
    first, *rest = (each.within(Binding.PRODUCT) for each in parts)
    signed = [
        # The minus in front of a quotient belongs to its dividend.
        f"- {text[1:]}" if text[0] == "-" and "/" not in text and "%" not in text else f"+ {text}"
        for text in rest
    ]
    return Phrase(" ".join([first, *signed]), Binding.SUM)


def _on_vectors(op: Op, args: Sequence[Phrase]) -> Phrase:
    sign = {
        Op.BVADD: "+", Op.BVSUB: "-", Op.BVMUL: "*", Op.BVUDIV: "/", Op.BVUREM: "%", Op.BVSHL: "<<", Op.BVLSHR: ">>",
        Op.BVAND: "&", Op.BVOR: "|", Op.BVXOR: "^",
    }[op]  # fmt: skip
    return Phrase(f"({args[0].within(Binding.ATOM)} {sign} {args[1].within(Binding.ATOM)})")


def _constant(term: Term) -> Phrase:
    if term.sort == BOOL:
        return Phrase("true" if term.value else "false")
    if term.sort.width:
        return Phrase(f"0b{term.value:0{term.sort.width}b}")
    value = Fraction(term.value)
    text = digits(value.numerator) + (".0" if term.sort == REAL else "")
    if value.denominator > 1:
        return Phrase(f"({text} / {digits(value.denominator)})")
    return Phrase(text, Binding.PRODUCT if value < 0 else Binding.ATOM)
