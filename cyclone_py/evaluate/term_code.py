"""Turns terms into Python source. None of the user's text enters that source."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

from cyclone_py.model.terms import Term, postorder
from cyclone_py.model.types import INT, REAL

# Python allows 200 nested brackets.
_MOST_DEPTH = 40
# A shared term is computed in place up to this much text. A division must stay lazy for longer.
_INLINE_TEXT, _INLINE_PARTIAL_TEXT = 50, 600
_FORMATS = {
    "not": "(not {0})",
    "ite": "({1} if {0} else {2})",
    "eq": "({0} == {1})",
    "lt": "({0} < {1})",
    "le": "({0} <= {1})",
    "neg": "(-{0})",
    "to_real": "{0}",
    "floor": "({0} // 1)",
    "pow": "power({0}, {1})",
    "bvand": "({0} & {1})",
    "bvor": "({0} | {1})",
    "bvxor": "({0} ^ {1})",
    "bvadd": "({0} + {1} & {mask})",
    "bvsub": "({0} - {1} & {mask})",
    "bvmul": "({0} * {1} & {mask})",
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
        if op == "var":
            return f"s[{self.slots[term]}]"
        if op == "const":
            return self.number(term.value)
        if op in ("and", "or"):
            return "(" + f" {op} ".join(args) + ")"
        if op in _FORMATS:
            return _FORMATS[op].format(*args, mask=hex((1 << max(term.sort, 0)) - 1))
        if op == "add":
            return "(" + " + ".join(args) + ")" if len(args) < 10 else f"sum(({', '.join(args)}))"
        if op == "mul":
            is_tame = term.args[0].op == "const" or term.bounds[1] - term.bounds[0] < inf
            return f"({args[0]} * {args[1]})" if is_tame else f"multiply({args[0]}, {args[1]})"
        if op in ("div", "mod"):
            if term.sort == INT and term.args[1].bounds[0] > 0:
                return f"({args[0]} {'//' if op == 'div' else '%'} {args[1]})"
            return f"divide('{'real_' * (term.sort == REAL)}{op}', {args[0]}, {args[1]})"
        if op == "at":
            return self._entry(term, args)
        if op == "exists":
            return f"bool({self.held(self.search_for(term))}(s, p, offer.exact))"
        if op in ("bvshl", "bvlshr") and term.args[1].bounds[1] < term.sort:
            return f"({args[0]} {'<<' if op == 'bvshl' else '>>'} {args[1]} & {(1 << term.sort) - 1:#x})"
        return f"vector('{op}', {args[0]}, {args[1]}, {term.sort})"

    def _entry(self, term: Term, args: Sequence[str]) -> str:
        (low, high), table = term.args[0].bounds, term.args[1:]
        index = args[0] if low >= 0 and high < len(table) else f"clip({args[0]}, {len(table)})"
        first = self.slots.get(table[0])
        if first is not None and all(args[1 + i] == f"s[{first + i}]" for i in range(len(table))):
            return f"s[{first} + {index}]"
        return f"({', '.join(args[1:])},)[{index}]"


def is_quantifier(term: Term) -> bool:
    return term.op == "exists"
