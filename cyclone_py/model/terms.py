"""Core expressions: a shared graph of pure terms, simplified as it is built.

Operators: const, var, not, and, or, ite, eq, lt, le, add, neg, mul, div, mod, pow, to_real, floor,
SMT-LIB's unsigned bv operators, `at` (an index and a table, whose last entry stands in for a bad index),
`exists` (over the picks in `value`) and `atom` (a pattern of a path condition).
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from math import floor
from typing import Any, NamedTuple

from cyclone_py import limits
from cyclone_py.model import arithmetic, intervals
from cyclone_py.model.intervals import EITHER, Interval
from cyclone_py.model.types import BOOL, INT, REAL, Type
from cyclone_py.source import Span

# Only short operands are merged into their parent, so that a growing chain is not copied at every link.
_FLATTEN_UP_TO = 8


class Symbol(NamedTuple):
    """What a `var` term stands for."""

    name: str
    type: Type
    span: Span


class Term:
    """Equal terms are one object. `bounds` holds every value that the term can take."""

    __slots__ = ("args", "bounds", "op", "sort", "value")

    def __init__(self, op: str, args: tuple["Term", ...], sort: int, value: Any, bounds: Interval) -> None:
        self.op, self.args, self.sort, self.value, self.bounds = op, args, sort, value, bounds

    @property
    def may_be_arbitrary(self) -> bool:
        if self.op in ("div", "mod"):
            low, high = self.args[1].bounds
            return bool(low <= 0 <= high)
        return self.op == "pow"


TRUE = Term("const", (), BOOL, True, (1, 1))
FALSE = Term("const", (), BOOL, False, (0, 0))


def variable(name: str, kind: Type, span: Span, bounds: Interval | None = None) -> Term:
    """A new unknown. Whoever gives it a value keeps it within its bounds."""
    within = intervals.clamp(*(bounds or kind.limits or intervals.whole_sort(kind.sort)))
    return Term("var", (), kind.sort, Symbol(name, kind, span), within)


def postorder(roots: Iterable[Term], is_leaf: Callable[[Term], bool] | None = None) -> list[Term]:
    """Every term under the roots once, operands first. No recursion: terms can be very deep."""
    order: list[Term] = []
    seen: set[Term] = set()
    stack = [(TRUE, iter(roots))]
    while stack:
        for term in stack[-1][1]:
            if term not in seen:
                seen.add(term)
                if term.args and not (is_leaf and is_leaf(term)):
                    stack.append((term, iter(term.args)))
                    break
                order.append(term)
        else:
            order.append(stack.pop()[0])
    return order[:-1]


def variables_in(roots: Iterable[Term]) -> list[Term]:
    return [term for term in postorder(roots) if term.op == "var"]


def conjuncts(roots: Iterable[Term]) -> list[Term]:
    parts = postorder(roots, lambda term: term.op != "and")
    return [term for term in parts if term.op != "and" and term is not TRUE]


def default_value(unknown: Term) -> Any:
    """A value for an unknown that nothing reads."""
    low, high = unknown.bounds
    return False if unknown.sort == BOOL else min(max(0, low), high)


class Terms:
    """Builds terms. Raises TooLarge when constants fold to a number past the limit."""

    def __init__(self) -> None:
        self._table: dict[tuple[Any, ...], Term] = {}

    def _make(self, op: str, args: tuple[Term, ...], sort: int, value: Any = None) -> Term:
        key = (op, args, value)
        term = self._table.get(key)
        if term is None:
            is_connective = op in ("and", "or", "not", "atom")
            bounds = EITHER if is_connective else intervals.apply(op, sort, [arg.bounds for arg in args])
            if sort in (BOOL, INT) and bounds[0] == bounds[1]:
                term = self.const(bounds[0], sort)
            else:
                term = Term(op, args, sort, value, bounds)
            self._table[key] = term
        return term

    def const(self, value: Any, sort: int = INT) -> Term:
        if sort == BOOL:
            return TRUE if value else FALSE
        term = self._table.get((sort, value))
        if term is None:
            if arithmetic.bits(value) > limits.CONSTANT_BITS:
                raise arithmetic.TooLarge
            term = self._table[sort, value] = Term("const", (), sort, value, intervals.clamp(value, value))
        return term

    def atom(self, pattern: Any) -> Term:
        return self._make("atom", (), BOOL, pattern)

    def not_(self, term: Term) -> Term:
        if term.op == "const":
            return FALSE if term.value else TRUE
        return term.args[0] if term.op == "not" else self._make("not", (term,), BOOL)

    def and_(self, *terms: Term) -> Term:
        return self._connect("and", terms, TRUE, FALSE)

    def or_(self, *terms: Term) -> Term:
        return self._connect("or", terms, FALSE, TRUE)

    def implies(self, premise: Term, conclusion: Term) -> Term:
        return self.or_(self.not_(premise), conclusion)

    def _connect(self, op: str, terms: Sequence[Term], neutral: Term, decisive: Term) -> Term:
        kept = dict.fromkeys(terms)
        if decisive in kept:
            return decisive
        kept.pop(neutral, None)
        if len(kept) < 2:
            return next(iter(kept), neutral)
        operators = {term.op for term in kept}
        if op in operators:
            kept = dict.fromkeys([part for term in kept for part in _parts(term, op)])
        if "not" in operators and any(term.args[0] in kept for term in kept if term.op == "not"):
            return decisive
        return self._make(op, tuple(kept), BOOL)

    def ite(self, condition: Term, then: Term, otherwise: Term) -> Term:
        if condition is TRUE or then is otherwise:
            return then
        if condition is FALSE:
            return otherwise
        if then.sort == BOOL and then.op == "const":
            if then.value:
                return self.or_(condition, otherwise)
            return self.and_(self.not_(condition), otherwise)
        return self._make("ite", (condition, then, otherwise), then.sort)

    def eq(self, left: Term, right: Term) -> Term:
        if left is right:
            return TRUE
        if left.op == "const":
            if right.op == "const":
                return FALSE
            left, right = right, left
        if right.sort == BOOL and right.op == "const":
            return left if right.value else self.not_(left)
        return self._make("eq", (left, right), BOOL)

    def less(self, left: Term, right: Term, *, or_equal: bool) -> Term:
        if left is right:
            return self.const(or_equal, BOOL)
        if left.op == right.op == "const":
            return self.const(left.value <= right.value if or_equal else left.value < right.value, BOOL)
        return self._make("le" if or_equal else "lt", (left, right), BOOL)

    def between(self, low: Term, term: Term, high: Term) -> Term:
        return self.and_(self.less(low, term, or_equal=True), self.less(term, high, or_equal=True))

    def add(self, *terms: Term) -> Term:
        sort = terms[0].sort
        parts = [part for term in terms for part in _parts(term, "add")]
        offset = sum([part.value for part in parts if part.op == "const"])
        rest = [part for part in parts if part.op != "const"]
        if offset or not rest:
            rest.append(self.const(offset, sort))
        return rest[0] if len(rest) == 1 else self._make("add", tuple(rest), sort)

    def neg(self, term: Term) -> Term:
        if term.op == "const":
            return self.const(-term.value, term.sort)
        return term.args[0] if term.op == "neg" else self._make("neg", (term,), term.sort)

    def mul(self, left: Term, right: Term) -> Term:
        if right.op == "const":
            if left.op == "const":
                return self.const(left.value * right.value, left.sort)
            left, right = right, left
        if left.op == "const" and left.value in (0, 1):
            return right if left.value else left
        return self._make("mul", (left, right), left.sort)

    def divide(self, op: str, left: Term, right: Term) -> Term:
        """`op` is div or mod."""
        if left.op == right.op == "const" and right.value:
            quotient = arithmetic.int_quotient if left.sort == INT else arithmetic.real_quotient
            return self.const((quotient if op == "div" else arithmetic.remainder)(left.value, right.value), left.sort)
        return self._make(op, (left, right), left.sort)

    def pow(self, base: Term, exponent: Term) -> Term:
        """A real power of two reals."""
        if base.op == exponent.op == "const" and (base.value or exponent.value > 0):
            try:
                return self.const(arithmetic.power(base.value, exponent.value, limits.CONSTANT_BITS), REAL)
            except arithmetic.Undetermined:
                pass
        return self._make("pow", (base, exponent), REAL)

    def to_real(self, term: Term) -> Term:
        if term.sort == REAL:
            return term
        return self.const(term.value, REAL) if term.op == "const" else self._make("to_real", (term,), REAL)

    def floor(self, term: Term) -> Term:
        if term.sort == INT:
            return term
        if term.op == "const":
            return self.const(floor(term.value))
        return term.args[0] if term.op == "to_real" else self._make("floor", (term,), INT)

    def vector(self, op: str, left: Term, right: Term) -> Term:
        if left.op == right.op == "const":
            return self.const(arithmetic.vector_operation(op, left.value, right.value, left.sort), left.sort)
        return self._make(op, (left, right), left.sort)

    def at(self, index: Term, *table: Term) -> Term:
        if index.op == "const":
            return table[index.value if 0 <= index.value < len(table) else -1]
        return table[0] if len(set(table)) == 1 else self._make("at", (index, *table), table[0].sort)

    def exists(self, picks: tuple[Term, ...], body: Term) -> Term:
        return body if body.op == "const" or not picks else self._make("exists", (body,), BOOL, picks)

    def rebuild(self, term: Term, args: Sequence[Term]) -> Term:
        """The term's operator on other operands."""
        op = term.op
        if op in ("and", "or", "not"):
            return getattr(self, op + "_")(*args)  # type: ignore[no-any-return]
        if op in ("lt", "le"):
            return self.less(args[0], args[1], or_equal=op == "le")
        if op in ("div", "mod"):
            return self.divide(op, *args)
        if op == "exists":
            return self.exists(term.value, *args)
        try:
            return self.vector(op, *args) if op.startswith("bv") else getattr(self, op)(*args)
        except arithmetic.TooLarge:
            # What the text does not spell out is a run's number, and has that larger limit.
            return self._make(op, tuple(args), term.sort)

    def substitute(self, roots: Sequence[Term], replacements: Mapping[Term, Term]) -> list[Term]:
        if not replacements:
            return list(roots)
        new = dict(replacements)
        for term in postorder(roots, new.__contains__):
            if term not in new:
                args = tuple(map(new.__getitem__, term.args))
                new[term] = term if args == term.args else self.rebuild(term, args)
        return [new[root] for root in roots]


def _parts(term: Term, op: str) -> tuple[Term, ...]:
    return term.args if term.op == op and len(term.args) <= _FLATTEN_UP_TO else (term,)
