"""Turns terms into Python source. None of the user's text enters that source."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from math import inf
from typing import Any, NamedTuple, assert_never

from cyclone_py import limits
from cyclone_py.evaluate.plan import free_unknowns, is_quantifier
from cyclone_py.terms import arithmetic
from cyclone_py.terms.arithmetic import TooLarge, Undetermined
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, postorder
from cyclone_py.terms.types import INT, Number

# Python allows 200 nested brackets.
_MOST_DEPTH = 40
_MOST_TERMS_ADDED_IN_PLACE = 9
# A shared term is computed in place up to this much text. A division must stay lazy for longer.
_INLINE_TEXT, _INLINE_PARTIAL_TEXT = 50, 600


class Code(NamedTuple):
    text: str
    depth: int = 0
    is_partial: bool = False


class Writer:
    """Writes one function of a state `s`, a tuple of parameters `p`, and a `chooser` of values."""

    def __init__(
        self,
        slots: Mapping[Term, int],
        parameters: Sequence[Term],
        namespace: dict[str, Any],
        search_for: Callable[[Term, tuple[Term, ...]], object],
    ) -> None:
        self.slots, self.namespace, self.search_for = slots, namespace, search_for
        self.lines: list[str] = []
        self.indent = 1
        self.code = {each: Code(f"p[{i}]") for i, each in enumerate(parameters)}
        self.uses: Counter[Term] = Counter()

    def function(self) -> Callable[..., Any]:
        scope: dict[str, Callable[..., Any]] = {}
        exec("def run(s, p, chooser):\n" + "\n".join(self.lines), self.namespace, scope)
        return scope["run"]

    def line(self, text: str) -> None:
        self.lines.append(" " * self.indent + text)

    def held(self, value: object) -> str:
        """A name for an object that source cannot spell."""
        name = f"k{len(self.namespace)}"
        self.namespace[name] = value
        return name

    def number(self, value: Any) -> str:
        if value in (inf, -inf):
            return "inf" if value > 0 else "-inf"
        return f"({int(value):#x})" if value.denominator == 1 else self.held(value)

    def count_uses(self, roots: Sequence[Term]) -> None:
        self.uses = Counter([*roots, *(arg for term in postorder(roots, is_quantifier) for arg in term.args)])

    def text(self, root: Term) -> str:
        """An expression for the term, after any lines that it needs."""
        for term in postorder([root], lambda term: term in self.code or is_quantifier(term)):
            if term in self.code:
                continue
            parts = [] if is_quantifier(term) else [self.code[arg] for arg in term.args]
            text = self._operation(term, [part.text for part in parts])
            depth = 1 + max([part.depth for part in parts], default=0)
            is_partial = term.may_be_arbitrary or is_quantifier(term) or any(part.is_partial for part in parts)
            longest = _INLINE_PARTIAL_TEXT if is_partial else _INLINE_TEXT
            if depth > _MOST_DEPTH or (self.uses[term] > 1 and len(text) > longest):
                name = f"t{len(self.code)}"
                self.line(f"{name} = {text}")
                text, depth = name, 0
            self.code[term] = Code(text, depth, is_partial)
        return self.code[root].text

    def _operation(self, term: Term, args: Sequence[str]) -> str:
        match op := term.op:
            case Op.VAR:
                return f"s[{self.slots[term]}]"
            case Op.CONST:
                return self.number(term.value)
            case Op.EXISTS:
                outer = tuple([each for each in free_unknowns(term) if each not in self.slots])
                values = tuple_text([self.code[each].text for each in outer])
                return f"bool({self.held(self.search_for(term, outer))}(s, {values}, chooser.exact))"
            case Op.LOOKUP:
                return self._entry(term, args)
            case Op.AND | Op.OR:
                return "(" + f" {op.name.lower()} ".join(args) + ")"
            case Op.ADD:
                return (
                    f"({' + '.join(args)})" if len(args) <= _MOST_TERMS_ADDED_IN_PLACE else f"sum({tuple_text(args)})"
                )
            case _:
                return template(term).format(*args, width=term.sort.width, mask=hex((1 << term.sort.width) - 1))

    def _entry(self, term: Term, args: Sequence[str]) -> str:
        (low, high), table = term.args[0].bounds, term.args[1:]
        index = args[0] if low >= 0 and high < len(table) else f"clip({args[0]}, {len(table)})"
        if all(entry in self.slots for entry in table):
            first, stride = self.slots[table[0]], self.slots[table[1]] - self.slots[table[0]]
            if all(self.slots[entry] == first + i * stride for i, entry in enumerate(table)):
                return f"s[{first} + {index}]" if stride == 1 else f"s[{first} + {stride} * {index}]"
        return f"{tuple_text(args[1:])}[{index}]"


def tuple_text(parts: Sequence[str]) -> str:
    return "(" + "".join([part + ", " for part in parts]) + ")"


def template(term: Term) -> str:
    """The source for an operator with a fixed number of operands."""
    match op := term.op:
        case Op.NOT:
            return "(not {0})"
        case Op.ITE:
            return "({1} if {0} else {2})"
        case Op.EQ:
            return "({0} == {1})"
        case Op.LT:
            return "({0} < {1})"
        case Op.LE:
            return "({0} <= {1})"
        case Op.NEG:
            return "(-{0})"
        case Op.MUL:
            return "({0} * {1})" if -inf < term.bounds[0] and term.bounds[1] < inf else "multiply({0}, {1})"
        case Op.DIV if term.sort == INT:
            return "({0} // {1})" if term.args[1].bounds[0] > 0 else "quotient({0}, {1})"
        case Op.DIV:
            return "ratio({0}, {1})"
        case Op.MOD:
            return "({0} % {1})" if term.args[1].bounds[0] > 0 else "remainder({0}, {1})"
        case Op.POW:
            return "power({0}, {1})"
        case Op.TO_REAL:
            return "{0}"
        case Op.FLOOR:
            return "({0} // 1)"
        case Op.BVADD:
            return "({0} + {1} & {mask})"
        case Op.BVSUB:
            return "({0} - {1} & {mask})"
        case Op.BVMUL:
            return "({0} * {1} & {mask})"
        case Op.BVUDIV:
            return "vector_quotient({0}, {1}, {mask})"
        case Op.BVUREM:
            return "({0} % ({1} or {mask} + 1))"
        case Op.BVSHL:
            return "({0} << {1} & {mask})" if _is_short_shift(term) else "({0} << min({1}, {width}) & {mask})"
        case Op.BVLSHR:
            return "({0} >> {1})"
        case Op.BVAND:
            return "({0} & {1})"
        case Op.BVOR:
            return "({0} | {1})"
        case Op.BVXOR:
            return "({0} ^ {1})"
        case Op.CONST | Op.VAR | Op.PATTERN | Op.EXISTS | Op.AND | Op.OR | Op.ADD | Op.LOOKUP:
            raise ValueError(f"{op} has no template")
        case _:
            assert_never(op)


def _is_short_shift(term: Term) -> bool:
    return bool(term.args[1].bounds[1] <= term.sort.width)


def _multiply(left: Number, right: Number) -> Number:
    product = left * right
    if (product.bit_length() if isinstance(product, int) else arithmetic.bits(product)) > limits.VALUE_BITS:
        raise TooLarge
    return product


def _sign(divisor: Number) -> int:
    if not divisor:
        raise Undetermined("a division by zero has no one value")
    return 1 if divisor > 0 else -1


def _power(base: Number, exponent: Number) -> Number:
    if base == 0 and exponent <= 0:
        raise Undetermined("a power of zero has no one value")
    return arithmetic.power(base, exponent, limits.VALUE_BITS)


def helpers() -> dict[str, Any]:
    """The names that generated source may use."""
    return {
        "inf": inf,
        "clip": lambda index, size: index if 0 <= index < size else size - 1,
        "multiply": _multiply,
        "quotient": lambda a, b: _sign(b) * (a // abs(b)),
        "remainder": lambda a, b: _sign(b) * (a % abs(b)),
        "ratio": lambda a, b: Fraction(_sign(b) * a, abs(b)),
        "power": _power,
        "vector_quotient": lambda a, b, mask: a // b if b else mask,
    }
