"""Terms as SMT-LIB text, which Z3 parses many times faster than its Python operators build formulas."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from cyclone_py.terms.intervals import Interval
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, postorder
from cyclone_py.terms.types import BOOL, INT, REAL, Sort, vector_sort

# Functions of ours give x / 0 its arbitrary value, so that it does not depend on Z3's version.
ARBITRARY = {"div": INT, "mod": INT, "real_div": REAL, "real_mod": REAL, "pow": REAL}
_NAMES = {"eq": "=", "lt": "<", "le": "<=", "add": "+", "neg": "-", "mul": "*", "floor": "to_int"}
# Z3 is weak on a variable exponent, so the usual ones are spelt out.
_SPELT_EXPONENTS = range(-16, 65)


def conjunction(parts: Sequence[str]) -> str:
    return f"(and {' '.join(parts)})" if len(parts) > 1 else parts[0] if parts else "true"


def disjunction(parts: Sequence[str]) -> str:
    return f"(or {' '.join(parts)})" if len(parts) > 1 else parts[0] if parts else "false"


def numeral(value: Any, sort: Sort) -> str:
    if sort == BOOL:
        return "true" if value else "false"
    if value < 0:
        return f"(- {numeral(-value, sort)})"
    # Decimal has no limit on digits, as str has.
    digits = f"{Decimal(value.numerator):f}"
    if sort != REAL:
        return digits if sort == INT else f"(_ bv{digits} {sort.width})"
    return f"{digits}.0" if value.denominator == 1 else f"(/ {digits}.0 {Decimal(value.denominator):f}.0)"


def sort_name(sort: Sort) -> str:
    return {BOOL: "Bool", INT: "Int", REAL: "Real"}.get(sort) or f"(_ BitVec {sort.width})"


class Printer:
    def __init__(self) -> None:
        self.needs_arbitrary: dict[str, None] = {}

    def sort_of(self, term: Term) -> Sort:
        return term.sort

    def formula(self, roots: Sequence[Term], name: Callable[[Term], str], combine: Callable[[list[str]], str]) -> str:
        """Combine the roots' texts, inside the `let`s that they share."""
        order = postorder(roots, lambda term: term.op is Op.EXISTS)
        uses = Counter([*roots, *(arg for term in order for arg in term.args)])
        uses.update(arg for term in order if term.op in (Op.LOOKUP, Op.DIV, Op.MOD, Op.POW) for arg in term.args)
        texts: dict[Term, str] = {}
        lets = []
        for term in order:
            if term.op in (Op.VAR, Op.PATTERN):
                text = name(term)
            elif term.op is Op.EXISTS:
                text = self._quantifier(term, name)
            else:
                text = self.operation(term, [texts[arg] for arg in term.args])
            # A very long text is named too, so that a deep chain is not copied at every link.
            if term.args and (uses[term] > 1 or len(text) > 2000):
                lets.append(f"(let ((?{len(texts)} {text})) ")
                text = f"?{len(texts)}"
            texts[term] = text
        return "".join(lets) + combine([texts[root] for root in roots]) + ")" * len(lets)

    def equation(self, cell: Term, cell_text: str, value: Term, value_text: str) -> str:
        return f"(= {cell_text} {value_text})"

    def within(self, unknown: Term, text: str, bounds: Interval) -> list[str]:
        ends = zip(("<=", ">="), bounds) if unknown.sort == INT else ()
        return [f"({op} {numeral(end, INT)} {text})" for op, end in ends if isinstance(end, int)]

    def bounds_of(self, unknown: Term) -> Interval:
        return unknown.bounds

    def _quantifier(self, term: Term, name: Callable[[Term], str]) -> str:
        bound = {pick: f"?pick{i}" for i, pick in enumerate(term.value)}
        ranges = [part for pick, text in bound.items() for part in self.within(pick, text, pick.bounds)]
        body = self.formula(
            term.args, lambda each: bound.get(each) or name(each), lambda texts: conjunction(ranges + texts)
        )
        return f"(exists ({' '.join(f'({text} {sort_name(pick.sort)})' for pick, text in bound.items())}) {body})"

    def operation(self, term: Term, args: Sequence[str]) -> str:
        op = term.op
        if op is Op.CONST:
            return numeral(term.value, term.sort)
        if op in (Op.DIV, Op.MOD):
            return self._division(term, *args)
        if op is Op.POW:
            return self._power(term, *args)
        if op is Op.LOOKUP:
            return table_lookup([f"(= {args[0]} {i})" for i in range(len(args) - 2)], args[1:])
        name = op.name.lower()
        name = f"bvu{name}" if op in (Op.LT, Op.LE) and term.args[0].sort.width else _NAMES.get(name, name)
        return f"({name} {' '.join(args)})"

    def _arbitrary(self, operation: str, argument: str) -> str:
        self.needs_arbitrary[operation] = None
        return f"({operation}!0 {argument})"

    def _division(self, term: Term, a: str, b: str) -> str:
        is_real, zero = term.sort == REAL, numeral(0, term.sort)
        if term.op is Op.DIV:
            text = f"(/ {a} {b})" if is_real else f"(div {a} {b})"
        else:
            positive = f"(- {a} (* {b} (to_real (to_int (/ {a} {b})))))" if is_real else f"(mod {a} {b})"
            negative = f"(- (* (- {b}) (to_real (to_int (/ {a} (- {b}))))) {a})" if is_real else f"(- {positive})"
            text = positive if term.args[1].bounds[0] >= 0 else f"(ite (< {b} {zero}) {negative} {positive})"
        if not term.may_be_arbitrary:
            return text
        return f"(ite (= {b} {zero}) {self._arbitrary('real_' * is_real + term.op.name.lower(), a)} {text})"

    def _power(self, term: Term, a: str, b: str) -> str:
        base, (low, high) = term.args[0], term.args[1].bounds
        spelt = [
            n for n in _SPELT_EXPONENTS if low <= n <= high and (base.op is Op.CONST or abs(n) <= 8 or low == high)
        ]
        products = [
            numeral(base.value ** abs(n), REAL) if base.op is Op.CONST else f"(* 1.0 1.0{f' {a}' * abs(n)})"
            for n in spelt
        ]
        values = [product if n >= 0 else f"(/ 1.0 {product})" for n, product in zip(spelt, products)]
        is_whole = term.args[1].op is Op.TO_REAL or low == high
        is_complete = is_whole and len(spelt) == high - low + 1
        text = table_lookup(
            [f"(= {b} {numeral(n, REAL)})" for n in spelt], [*values, "0.0" if is_complete else f"(^ {a} {b})"]
        )
        if not base.bounds[0] <= 0 <= base.bounds[1]:
            return text
        at_zero = (
            f"(ite (> {b} 0.0) 0.0 (ite (= {b} 0.0) {self._arbitrary('pow', '0.0')} "
            f"{self._arbitrary('real_div', '1.0')}))"
        )
        return f"(ite (= {a} 0.0) {at_zero} {text})"


def table_lookup(tests: Sequence[str], values: Sequence[str]) -> str:
    return "".join(f"(ite {test} {value} " for test, value in zip(tests, values)) + values[-1] + ")" * len(tests)


def signed_width(bounds: Interval) -> int:
    return 1 + max(int(end if end >= 0 else ~end).bit_length() for end in bounds)


class NarrowPrinter(Printer):
    """Writes each int term as a signed bit vector that is wide enough for all of its proven interval."""

    def __init__(self, ranges: Mapping[Term, Interval]) -> None:
        super().__init__()
        self.ranges = ranges

    def sort_of(self, term: Term) -> Sort:
        return vector_sort(signed_width(self.ranges[term])) if term.sort == INT else term.sort

    def bounds_of(self, unknown: Term) -> Interval:
        return self.ranges.get(unknown, unknown.bounds)

    def equation(self, cell: Term, cell_text: str, value: Term, value_text: str) -> str:
        return f"(= {cell_text} {self._resized(value, value_text, self.sort_of(cell).width)})"

    def within(self, unknown: Term, text: str, bounds: Interval) -> list[str]:
        width = self.sort_of(unknown).width
        ends = zip(("bvsle", "bvsge"), bounds) if unknown.sort == INT else ()
        return [f"({op} {numeral(end % (1 << width), vector_sort(width))} {text})" for op, end in ends]

    def _resized(self, term: Term, text: str, width: int) -> str:
        own = self.sort_of(term).width
        if own == width or term.sort != INT:
            return text
        if term.op is Op.CONST:
            return numeral(term.value % (1 << width), vector_sort(width))
        return f"((_ sign_extend {width - own}) {text})" if own < width else f"((_ extract {width - 1} 0) {text})"

    def operation(self, term: Term, args: Sequence[str]) -> str:
        op, width = term.op, self.sort_of(term).width

        def resized(to: int) -> list[str]:
            return [self._resized(arg, text, to) for arg, text in zip(term.args, args)]

        if op is Op.LOOKUP:
            index, (low, high) = self.sort_of(term.args[0]), self.ranges[term.args[0]]
            rows, entries = range(max(0, low), min(high + 1, len(args) - 2)), resized(width)[1:]
            return table_lookup(
                [f"(= {args[0]} {numeral(i, index)})" for i in rows], [*(entries[i] for i in rows), entries[-1]]
            )
        if op in (Op.EQ, Op.LT, Op.LE) and term.args[0].sort == INT:
            sides = resized(max(self.sort_of(arg).width for arg in term.args))
            return f"({'=' if op is Op.EQ else 'bvs' + op.name.lower()} {' '.join(sides)})"
        if term.sort != INT:
            return super().operation(term, args)
        if op is Op.CONST:
            return numeral(term.value % (1 << width), vector_sort(width))
        if op not in (Op.DIV, Op.MOD):
            # These commute with truncation, so the result's width is enough.
            return f"({'ite' if op is Op.ITE else 'bv' + op.name.lower()} {' '.join(resized(width))})"
        wide = max(width, *(self.sort_of(arg).width for arg in term.args)) + 1
        (a, b), is_negative = resized(wide), self.ranges[term.args[1]][1] < 0
        b = f"(bvneg {b})" if is_negative else b
        if self.ranges[term.args[0]][0] >= 0:
            text = f"({'bvudiv' if op is Op.DIV else 'bvurem'} {a} {b})"
        else:
            text = f"(bvsmod {a} {b})" if op is Op.MOD else f"(bvsdiv (bvsub {a} (bvsmod {a} {b})) {b})"
        return f"((_ extract {width - 1} 0) {f'(bvneg {text})' if is_negative else text})"
