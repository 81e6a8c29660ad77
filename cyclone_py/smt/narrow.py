"""Ints as narrow bit vectors, so that the whole formula can go to a SAT solver."""

from collections.abc import Collection, Mapping, Sequence

from cyclone_py.smt.printer import Printer
from cyclone_py.smt.text import numeral, table_lookup
from cyclone_py.terms.intervals import Interval
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term
from cyclone_py.terms.types import INT, Sort, vector_sort

_COMPARISONS = {Op.EQ: "=", Op.LT: "bvslt", Op.LE: "bvsle"}
# These commute with truncation, so the result's width is enough for their operands.
_MODULAR = {Op.ITE: "ite", Op.ADD: "bvadd", Op.NEG: "bvneg", Op.MUL: "bvmul"}
# The operators with an int result that can be narrowed.
NARROWED = frozenset([*_MODULAR, Op.CONST, Op.VAR, Op.LOOKUP, Op.DIV, Op.MOD])


def signed_width(bounds: Interval) -> int:
    return 1 + max(int(end if end >= 0 else ~end).bit_length() for end in bounds)


class NarrowPrinter(Printer):
    """Writes each int term as a signed bit vector that is wide enough for all of its proven interval."""

    def __init__(self, locations: Collection[Term], ranges: Mapping[Term, Interval]) -> None:
        super().__init__(locations)
        self._ranges = ranges

    def sort_of(self, term: Term) -> Sort:
        return vector_sort(signed_width(self._ranges[term])) if term.sort == INT else term.sort

    def bounds_of(self, unknown: Term) -> Interval:
        return self._ranges.get(unknown, unknown.bounds)

    def equation(self, cell: Term, cell_text: str, value: Term, value_text: str) -> str:
        return f"(= {cell_text} {self._resized(value, value_text, self.sort_of(cell).width)})"

    def _resized(self, term: Term, text: str, width: int) -> str:
        own = self.sort_of(term).width
        if own == width or term.sort != INT:
            return text
        if term.op is Op.CONST:
            return numeral(term.value, vector_sort(width))
        return f"((_ sign_extend {width - own}) {text})" if own < width else f"((_ extract {width - 1} 0) {text})"

    def _operands(self, term: Term, args: Sequence[str], width: int) -> list[str]:
        return [self._resized(arg, text, width) for arg, text in zip(term.args, args)]

    def operation(self, term: Term, args: Sequence[str]) -> str:
        if term.op is Op.LOOKUP:
            return self._lookup(term, args)
        if term.op in _COMPARISONS and term.args[0].sort == INT:
            widest = max(self.sort_of(arg).width for arg in term.args)
            return f"({_COMPARISONS[term.op]} {' '.join(self._operands(term, args, widest))})"
        if term.op in _MODULAR and term.sort == INT:
            return f"({_MODULAR[term.op]} {' '.join(self._operands(term, args, self.sort_of(term).width))})"
        return super().operation(term, args)

    def _lookup(self, term: Term, args: Sequence[str]) -> str:
        index, (low, high) = self.sort_of(term.args[0]), self._ranges[term.args[0]]
        entries = self._operands(term, args, self.sort_of(term).width)[1:]
        rows = range(max(0, low), min(high + 1, len(entries) - 1))
        tests = [f"(= {args[0]} {numeral(row, index)})" for row in rows]
        return table_lookup(tests, [*(entries[row] for row in rows), entries[-1]])

    def _division(self, term: Term, a: str, b: str) -> str:
        width, is_negative = self.sort_of(term).width, self._ranges[term.args[1]][1] < 0
        a, b = self._operands(term, [a, b], max(width, *(self.sort_of(arg).width for arg in term.args)) + 1)
        b = f"(bvneg {b})" if is_negative else b
        if self._ranges[term.args[0]][0] >= 0:
            text = f"({'bvudiv' if term.op is Op.DIV else 'bvurem'} {a} {b})"
        else:
            text = f"(bvsmod {a} {b})" if term.op is Op.MOD else f"(bvsdiv (bvsub {a} (bvsmod {a} {b})) {b})"
        return f"((_ extract {width - 1} 0) {f'(bvneg {text})' if is_negative else text})"
