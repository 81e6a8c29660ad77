"""Terms as SMT-LIB text."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import Any, assert_never

from cyclone_py.smt.text import conjunction, numeral, sort_name, table_lookup
from cyclone_py.terms.interpreter import undefined_division
from cyclone_py.terms.intervals import Interval
from cyclone_py.terms.operators import Op, Undefined
from cyclone_py.terms.term import Term, postorder
from cyclone_py.terms.types import INT, REAL, Sort

# Z3 is weak on a variable exponent and standard SMT-LIB has no power, so the usual ones are spelt out.
CONSTANT_BASE_EXPONENTS, VARIABLE_BASE_EXPONENTS = range(-16, 65), range(-8, 9)
# These write an operand more than once.
_REPEATING = (Op.LOOKUP, Op.DIV, Op.MOD, Op.POW)
_LONGEST_UNNAMED = 2000


def arbitrary_function(operation: Undefined) -> tuple[str, Sort]:
    """Functions of ours give x / 0 its value, so that it does not depend on Z3's version."""
    return f"|undefined {operation}|", INT if operation in (Undefined.DIV, Undefined.MOD) else REAL


class Printer:
    def __init__(self, locations: Collection[Term]) -> None:
        self._locations = frozenset(locations)
        self._quantified: dict[Term, str] = {}
        # What the text so far has used.
        self.undefined: dict[Undefined, None] = {}
        self.has_z3_power = False

    def sort_of(self, term: Term) -> Sort:
        return term.sort

    def bounds_of(self, unknown: Term) -> Interval:
        return unknown.bounds

    def is_atom(self, term: Term) -> bool:
        """Whether the caller names it: an unknown, a pattern, or that a machine is at a node."""
        return term.op in (Op.VAR, Op.PATTERN) or (term.op is Op.EQ and term.args[0] in self._locations)

    def formula(self, roots: Sequence[Term], name: Callable[[Term], str], combine: Callable[[list[str]], str]) -> str:
        """Combine the roots' texts, inside the `let`s that they share."""
        order = postorder(roots, lambda term: term.op is Op.EXISTS or self.is_atom(term))
        uses = Counter([*roots, *(arg for term in order for arg in term.args)])
        uses.update(arg for term in order if term.op in _REPEATING for arg in term.args)
        texts: dict[Term, str] = {}
        lets = []
        for term in order:
            if self.is_atom(term):
                texts[term] = name(term)
                continue
            if term.op is Op.EXISTS:
                text = self._quantifier(term, name)
            else:
                text = self.operation(term, [texts[arg] for arg in term.args])
            # A very long text is named too, so that a deep chain is not copied at every link.
            if term.args and (uses[term] > 1 or len(text) > _LONGEST_UNNAMED):
                lets.append(f"(let ((?{len(texts)} {text})) ")
                text = f"?{len(texts)}"
            texts[term] = text
        return "".join(lets) + combine([texts[root] for root in roots]) + ")" * len(lets)

    def equation(self, cell: Term, cell_text: str, value: Term, value_text: str) -> str:
        return f"(= {cell_text} {value_text})"

    def has_value(self, unknown: Term, text: str, value: Any) -> str:
        low, high = self.bounds_of(unknown)
        return f"(= {text} {numeral(value, self.sort_of(unknown))})" if low <= value <= high else "false"

    def within_bounds(self, unknown: Term, text: str) -> list[str]:
        sort = self.sort_of(unknown)
        ends = zip(("bvsle", "bvsge") if sort.width else ("<=", ">="), self.bounds_of(unknown))
        return [f"({op} {numeral(end, sort)} {text})" for op, end in ends if unknown.sort == INT and type(end) is int]

    def _quantifier(self, term: Term, name: Callable[[Term], str]) -> str:
        bound = {each: self._quantified.setdefault(each, f"?pick{len(self._quantified)}") for each in term.value}
        ranges = [part for each, text in bound.items() for part in self.within_bounds(each, text)]
        body = self.formula(
            term.args, lambda atom: bound.get(atom) or name(atom), lambda texts: conjunction(ranges + texts)
        )
        return f"(exists ({' '.join(f'({text} {sort_name(each.sort)})' for each, text in bound.items())}) {body})"

    def operation(self, term: Term, args: Sequence[str]) -> str:
        match op := term.op:
            case Op.CONST:
                return numeral(term.value, self.sort_of(term))
            case Op.DIV | Op.MOD:
                return self._division(term, *args)
            case Op.POW:
                return self._power(term, *args)
            case Op.LOOKUP:
                return table_lookup([f"(= {args[0]} {i})" for i in range(len(args) - 2)], args[1:])
            case Op.EQ:
                function = "="
            case Op.LT:
                function = "bvult" if term.args[0].sort.width else "<"
            case Op.LE:
                function = "bvule" if term.args[0].sort.width else "<="
            case Op.ADD:
                function = "+"
            case Op.NEG:
                function = "-"
            case Op.MUL:
                function = "*"
            case Op.FLOOR:
                function = "to_int"
            case Op.NOT | Op.AND | Op.OR | Op.ITE | Op.TO_REAL | Op.BVADD | Op.BVSUB | Op.BVMUL | Op.BVUDIV:
                function = op.name.lower()
            case Op.BVUREM | Op.BVSHL | Op.BVLSHR | Op.BVAND | Op.BVOR | Op.BVXOR:
                function = op.name.lower()
            case Op.VAR | Op.PATTERN | Op.EXISTS:
                raise ValueError(f"{op} is not written from its operands")
            case _:
                assert_never(op)
        return f"({function} {' '.join(args)})"

    def _arbitrary(self, operation: Undefined, argument: str) -> str:
        self.undefined[operation] = None
        return f"({arbitrary_function(operation)[0]} {argument})"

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
        return f"(ite (= {b} {zero}) {self._arbitrary(undefined_division(term.op, term.sort), a)} {text})"

    def _power(self, term: Term, a: str, b: str) -> str:
        base, exponent = term.args
        low, high = exponent.bounds
        usual = CONSTANT_BASE_EXPONENTS if base.op is Op.CONST or low == high else VARIABLE_BASE_EXPONENTS
        spelt = [n for n in usual if low <= n <= high]
        products = [
            numeral(base.value ** abs(n), REAL) if base.op is Op.CONST else f"(* 1.0 1.0{f' {a}' * abs(n)})"
            for n in spelt
        ]
        values = [product if n >= 0 else f"(/ 1.0 {product})" for n, product in zip(spelt, products)]
        is_complete = (exponent.op is Op.TO_REAL or low == high) and len(spelt) == high - low + 1
        self.has_z3_power |= not is_complete
        tests = [f"(= {b} {numeral(n, REAL)})" for n in spelt]
        text = table_lookup(tests, [*values, "0.0" if is_complete else f"(^ {a} {b})"])
        if not base.bounds[0] <= 0 <= base.bounds[1]:
            return text
        at_zero = ["0.0", self._arbitrary(Undefined.POW, "0.0"), self._arbitrary(Undefined.REAL_DIV, "1.0")]
        return f"(ite (= {a} 0.0) {table_lookup([f'(> {b} 0.0)', f'(= {b} 0.0)'], at_zero)} {text})"
