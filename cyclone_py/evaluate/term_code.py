"""Turns terms into Python source. None of the user's text enters that source."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, postorder
from cyclone_py.terms.types import INT, REAL

# Python allows 200 nested brackets.
_MOST_DEPTH = 40
# A shared term is computed in place up to this much text. A division must stay lazy for longer.
_INLINE_TEXT, _INLINE_PARTIAL_TEXT = 50, 600
_FORMATS = {
    Op.NOT: "(not {0})",
    Op.ITE: "({1} if {0} else {2})",
    Op.EQ: "({0} == {1})",
    Op.LT: "({0} < {1})",
    Op.LE: "({0} <= {1})",
    Op.NEG: "(-{0})",
    Op.TO_REAL: "{0}",
    Op.FLOOR: "({0} // 1)",
    Op.POW: "power({0}, {1})",
    Op.BVAND: "({0} & {1})",
    Op.BVOR: "({0} | {1})",
    Op.BVXOR: "({0} ^ {1})",
    Op.BVADD: "({0} + {1} & {mask})",
    Op.BVSUB: "({0} - {1} & {mask})",
    Op.BVMUL: "({0} * {1} & {mask})",
}


class Code(NamedTuple):
    text: str
    depth: int = 0
    is_partial: bool = False


class Writer:
    """Writes one function of a state `s`, a tuple of picks `p`, and an `offer` of values for choices."""

    def __init__(
        self,
        slots: Mapping[Term, int],
        picks: Sequence[Term],
        namespace: dict[str, Any],
        search_for: Callable[[Term], object],
    ) -> None:
        self.slots, self.namespace, self.search_for = slots, namespace, search_for
        self.lines: list[str] = []
        self.indent = 1
        self.code: dict[Term, Code] = {pick: Code(f"p[{i}]") for i, pick in enumerate(picks)}
        self.uses: Counter[Term] = Counter()

    def function(self) -> Callable[..., Any]:
        scope: dict[str, Any] = {}
        exec("def run(s, p, offer):\n" + "\n".join(self.lines), self.namespace, scope)
        return scope["run"]  # type: ignore[no-any-return]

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

    def count_uses(self, roots: Sequence[Term]) -> list[Term]:
        order = postorder(roots, is_quantifier)
        self.uses = Counter([*roots, *(arg for term in order for arg in term.args)])
        return order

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
        op = term.op
        if op is Op.VAR:
            return f"s[{self.slots[term]}]"
        if op is Op.CONST:
            return self.number(term.value)
        if op in (Op.AND, Op.OR):
            return "(" + f" {op.name.lower()} ".join(args) + ")"
        if op in _FORMATS:
            return _FORMATS[op].format(*args, mask=hex((1 << term.sort.width) - 1))
        if op is Op.ADD:
            return "(" + " + ".join(args) + ")" if len(args) < 10 else f"sum(({', '.join(args)}))"
        if op is Op.MUL:
            is_tame = term.args[0].op is Op.CONST or term.bounds[1] - term.bounds[0] < inf
            return f"({args[0]} * {args[1]})" if is_tame else f"multiply({args[0]}, {args[1]})"
        if op in (Op.DIV, Op.MOD):
            if term.sort == INT and term.args[1].bounds[0] > 0:
                return f"({args[0]} {'//' if op is Op.DIV else '%'} {args[1]})"
            return f"divide('{'real_' * (term.sort == REAL)}{op.name.lower()}', {args[0]}, {args[1]})"
        if op is Op.LOOKUP:
            return self._entry(term, args)
        if op is Op.EXISTS:
            return f"bool({self.held(self.search_for(term))}(s, p, offer.exact))"
        if op in (Op.BVSHL, Op.BVLSHR) and term.args[1].bounds[1] < term.sort.width:
            return f"({args[0]} {'<<' if op is Op.BVSHL else '>>'} {args[1]} & {(1 << term.sort.width) - 1:#x})"
        return f"vector({self.held(op)}, {self.held(term.sort)}, [{args[0]}, {args[1]}])"

    def _entry(self, term: Term, args: Sequence[str]) -> str:
        (low, high), table = term.args[0].bounds, term.args[1:]
        index = args[0] if low >= 0 and high < len(table) else f"clip({args[0]}, {len(table)})"
        first = self.slots.get(table[0])
        if first is not None and all(args[1 + i] == f"s[{first + i}]" for i in range(len(table))):
            return f"s[{first} + {index}]"
        return f"({', '.join(args[1:])},)[{index}]"


def is_quantifier(term: Term) -> bool:
    return term.op is Op.EXISTS
