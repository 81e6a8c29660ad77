"""Builds terms, sharing equal ones and simplifying as it goes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, assert_never

from cyclone_py import limits
from cyclone_py.terms import arithmetic, interpreter, intervals
from cyclone_py.terms.intervals import EITHER
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import FALSE, TRUE, Term, postorder
from cyclone_py.terms.types import BOOL, INT, REAL, Sort

# Only short operands are merged into their parent, so that a growing chain is not copied at every link.
_FLATTEN_UP_TO = 8
_CONNECTIVES = frozenset([Op.AND, Op.OR, Op.NOT])


class Terms:
    """Builds terms. Raises TooLarge when constants fold to a number past the limit."""

    def __init__(self) -> None:
        self._table: dict[tuple[Any, ...], Term] = {}

    def _make(self, op: Op, args: tuple[Term, ...], sort: Sort, value: Any = None) -> Term:
        key = (op, args, value)
        term = self._table.get(key)
        if term is None:
            bounds = EITHER if op in _CONNECTIVES else intervals.apply(op, sort, [arg.bounds for arg in args])
            if sort in (BOOL, INT) and bounds[0] == bounds[1]:
                term = self.const(bounds[0], sort)
            else:
                term = Term(op, args, sort, value, bounds)
            self._table[key] = term
        return term

    def const(self, value: Any, sort: Sort = INT) -> Term:
        if sort == BOOL:
            return TRUE if value else FALSE
        term = self._table.get((sort, value))
        if term is None:
            if arithmetic.bits(value) > limits.CONSTANT_BITS:
                raise arithmetic.TooLarge
            term = self._table[sort, value] = Term(Op.CONST, (), sort, value, intervals.widened(value, value))
        return term

    def pattern(self, pattern: Any) -> Term:
        return self._make(Op.PATTERN, (), BOOL, pattern)

    def not_(self, term: Term) -> Term:
        if term.op is Op.CONST:
            return FALSE if term.value else TRUE
        return term.args[0] if term.op is Op.NOT else self._make(Op.NOT, (term,), BOOL)

    def and_(self, *terms: Term) -> Term:
        return self._connect(Op.AND, terms, TRUE, FALSE)

    def or_(self, *terms: Term) -> Term:
        return self._connect(Op.OR, terms, FALSE, TRUE)

    def implies(self, premise: Term, conclusion: Term) -> Term:
        return self.or_(self.not_(premise), conclusion)

    def _connect(self, op: Op, terms: Sequence[Term], neutral: Term, decisive: Term) -> Term:
        kept = dict.fromkeys(terms)
        if decisive in kept:
            return decisive
        kept.pop(neutral, None)
        if len(kept) < 2:
            return next(iter(kept), neutral)
        operators = {term.op for term in kept}
        if op in operators:
            kept = dict.fromkeys([part for term in kept for part in _parts(term, op)])
        if Op.NOT in operators and any(term.args[0] in kept for term in kept if term.op is Op.NOT):
            return decisive
        return self._make(op, tuple(kept), BOOL)

    def ite(self, condition: Term, then: Term, otherwise: Term) -> Term:
        if condition is TRUE or then is otherwise:
            return then
        if condition is FALSE:
            return otherwise
        if then.sort == BOOL and then.op is Op.CONST:
            if then.value:
                return self.or_(condition, otherwise)
            return self.and_(self.not_(condition), otherwise)
        return self._make(Op.ITE, (condition, then, otherwise), then.sort)

    def eq(self, left: Term, right: Term) -> Term:
        if left is right:
            return TRUE
        if left.op is Op.CONST:
            if right.op is Op.CONST:
                return FALSE
            left, right = right, left
        if right.sort == BOOL and right.op is Op.CONST:
            return left if right.value else self.not_(left)
        return self._make(Op.EQ, (left, right), BOOL)

    def less(self, left: Term, right: Term, *, or_equal: bool) -> Term:
        if left is right:
            return self.const(or_equal, BOOL)
        if left.op == right.op is Op.CONST:
            return self.const(left.value <= right.value if or_equal else left.value < right.value, BOOL)
        return self._make(Op.LE if or_equal else Op.LT, (left, right), BOOL)

    def between(self, low: Term, term: Term, high: Term) -> Term:
        return self.and_(self.less(low, term, or_equal=True), self.less(term, high, or_equal=True))

    def add(self, *terms: Term) -> Term:
        sort = terms[0].sort
        parts = [part for term in terms for part in _parts(term, Op.ADD)]
        offset = sum([part.value for part in parts if part.op is Op.CONST])
        rest = [part for part in parts if part.op is not Op.CONST]
        if offset or not rest:
            rest.append(self.const(offset, sort))
        return rest[0] if len(rest) == 1 else self._make(Op.ADD, tuple(rest), sort)

    def neg(self, term: Term) -> Term:
        if term.op is Op.CONST:
            return self.const(-term.value, term.sort)
        return term.args[0] if term.op is Op.NEG else self._make(Op.NEG, (term,), term.sort)

    def mul(self, left: Term, right: Term) -> Term:
        if right.op is Op.CONST:
            if left.op is Op.CONST:
                return self.const(left.value * right.value, left.sort)
            left, right = right, left
        if left.op is Op.CONST and left.value in (0, 1):
            return right if left.value else left
        return self._make(Op.MUL, (left, right), left.sort)

    def binary(self, op: Op, left: Term, right: Term) -> Term:
        """A division, a remainder, a power of two reals, or an operator on vectors."""
        if left.op is right.op is Op.CONST:
            with suppress(arithmetic.Undetermined):
                return self.const(interpreter.apply(op, left.sort, [left.value, right.value]), left.sort)
        return self._make(op, (left, right), left.sort)

    def to_real(self, term: Term) -> Term:
        if term.sort == REAL:
            return term
        return self.const(term.value, REAL) if term.op is Op.CONST else self._make(Op.TO_REAL, (term,), REAL)

    def floor(self, term: Term) -> Term:
        if term.sort == INT:
            return term
        if term.op is Op.CONST:
            return self.const(term.value // 1)
        return term.args[0] if term.op is Op.TO_REAL else self._make(Op.FLOOR, (term,), INT)

    def lookup(self, index: Term, *table: Term) -> Term:
        if index.op is Op.CONST:
            return table[index.value if 0 <= index.value < len(table) else -1]
        return table[0] if len(set(table)) == 1 else self._make(Op.LOOKUP, (index, *table), table[0].sort)

    def exists(self, picks: tuple[Term, ...], body: Term) -> Term:
        return body if body.op is Op.CONST or not picks else self._make(Op.EXISTS, (body,), BOOL, picks)

    def rebuild(self, term: Term, args: Sequence[Term]) -> Term:
        """The term's operator on other operands."""
        try:
            return self._applied(term, args)
        except arithmetic.TooLarge:
            # What the text does not spell out is a run's number, and has that larger limit.
            return self._make(term.op, tuple(args), term.sort)

    def _applied(self, term: Term, args: Sequence[Term]) -> Term:
        match op := term.op:
            case Op.AND:
                return self.and_(*args)
            case Op.OR:
                return self.or_(*args)
            case Op.NOT:
                return self.not_(*args)
            case Op.EQ:
                return self.eq(*args)
            case Op.LT | Op.LE:
                return self.less(args[0], args[1], or_equal=op is Op.LE)
            case Op.ITE:
                return self.ite(*args)
            case Op.LOOKUP:
                return self.lookup(*args)
            case Op.ADD:
                return self.add(*args)
            case Op.NEG:
                return self.neg(*args)
            case Op.MUL:
                return self.mul(*args)
            case Op.TO_REAL:
                return self.to_real(*args)
            case Op.FLOOR:
                return self.floor(*args)
            case Op.EXISTS:
                return self.exists(term.value, *args)
            case Op.DIV | Op.MOD | Op.POW | Op.BVADD | Op.BVSUB | Op.BVMUL | Op.BVUDIV | Op.BVUREM:
                return self.binary(op, *args)
            case Op.BVSHL | Op.BVLSHR | Op.BVAND | Op.BVOR | Op.BVXOR:
                return self.binary(op, *args)
            case Op.CONST | Op.VAR | Op.PATTERN:
                return term
            case _:
                assert_never(op)

    def substitute(self, roots: Sequence[Term], replacements: Mapping[Term, Term]) -> list[Term]:
        if not replacements:
            return list(roots)
        new = dict(replacements)
        for term in postorder(roots, new.__contains__):
            if term not in new:
                args = tuple(map(new.__getitem__, term.args))
                new[term] = term if args == term.args else self.rebuild(term, args)
        return [new[root] for root in roots]


def _parts(term: Term, op: Op) -> tuple[Term, ...]:
    return term.args if term.op == op and len(term.args) <= _FLATTEN_UP_TO else (term,)
