"""Formulas in negation normal form: `!` is inside the atoms, and `release` is the dual of `until`."""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import assert_never

from cyclone_py.model.core import Connective, Formula
from cyclone_py.terms.build import Terms
from cyclone_py.terms.term import FALSE, TRUE, Term


class Form(Enum):
    ATOM = auto()
    AND = auto()
    OR = auto()
    NEXT = auto()
    UNTIL = auto()
    # The right side holds up to and including the first state in which the left does, or for ever.
    RELEASE = auto()


class Normal:
    """Equal formulas are one object. Only an atom's `term` means anything."""

    __slots__ = ("can_finish", "form", "must_finish", "operands", "term")

    def __init__(self, form: Form, operands: tuple["Normal", ...], term: Term) -> None:
        self.form, self.operands, self.term = form, operands, term
        # Whether a finite path may show that it holds; and whether every run on which it holds begins with one.
        self.can_finish: bool = self._can_finish()
        self.must_finish: bool = form is not Form.RELEASE and all(each.must_finish for each in operands)

    def _can_finish(self) -> bool:
        match self.form:
            case Form.ATOM:
                return self.term is not FALSE
            case Form.OR:
                return any(each.can_finish for each in self.operands)
            case Form.AND | Form.NEXT | Form.RELEASE:
                return all(each.can_finish for each in self.operands)
            case Form.UNTIL:
                return self.operands[1].can_finish
            case _:
                assert_never(self.form)

    @property
    def awaited(self) -> Term | None:
        """The term, if this says only that one holds eventually."""
        if self.form is Form.UNTIL and self.operands[0].term is TRUE and self.operands[1].form is Form.ATOM:
            return self.operands[1].term
        return None


def subformulas(roots: Iterable[Normal]) -> list[Normal]:
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for formula in found:
        new = [each for each in dict.fromkeys(formula.operands) if each not in seen]
        seen.update(new)
        found += new
    return found


def violations(terms: Terms, formula: Formula | Term) -> list[Normal]:
    """The ways in which a run can break the formula. Their disjunction is its negation.

    A quantifier around a temporal formula gives one for each value, so their automata add up and do not multiply.
    """
    builder = _Builder(terms)
    cases = builder.cases(builder.normal(formula, is_negated=True))
    awaited = [term for each in cases if (term := each.awaited)]
    merged = builder.until(builder.true, builder.atom(terms.or_(*awaited)))
    others = [each for each in cases if not each.awaited]
    return [each for each in dict.fromkeys([merged, *others]) if each is not builder.false]


def atoms_in(formula: Formula | Term) -> list[Term]:
    return [formula] if isinstance(formula, Term) else [atom for each in formula.operands for atom in atoms_in(each)]


def with_atoms(formula: Formula | Term, change: Callable[[Term], Term]) -> Formula | Term:
    if isinstance(formula, Term):
        return change(formula)
    return Formula(formula.connective, tuple([with_atoms(each, change) for each in formula.operands]))


class _Builder:
    """It folds only constants that do not change how long a path must be to show that a formula holds."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._table: dict[tuple[Form, tuple[Normal, ...], Term], Normal] = {}
        self.true, self.false = self.atom(TRUE), self.atom(FALSE)

    def _make(self, form: Form, operands: tuple[Normal, ...], term: Term = FALSE) -> Normal:
        key = (form, operands, term)
        if key not in self._table:
            self._table[key] = Normal(*key)
        return self._table[key]

    def atom(self, term: Term) -> Normal:
        return self._make(Form.ATOM, (), term)

    def connect(self, form: Form, operands: Sequence[Normal]) -> Normal:
        neutral, decisive = (self.true, self.false) if form is Form.AND else (self.false, self.true)
        parts = [part for each in operands for part in (each.operands if each.form is form else [each])]
        kept = tuple(dict.fromkeys([part for part in parts if part is not neutral]))
        if decisive in kept:
            return decisive
        return self._make(form, kept) if len(kept) > 1 else next(iter(kept), neutral)

    def next(self, operand: Normal) -> Normal:
        return operand if operand is self.false else self._make(Form.NEXT, (operand,))

    def until(self, left: Normal, right: Normal) -> Normal:
        is_plain = right in (self.true, self.false) or left is self.false
        return right if is_plain else self._make(Form.UNTIL, (left, right))

    def release(self, left: Normal, right: Normal) -> Normal:
        is_plain = right is self.false or left is self.true
        return right if is_plain else self._make(Form.RELEASE, (left, right))

    def normal(self, formula: Formula | Term, *, is_negated: bool) -> Normal:
        if isinstance(formula, Term):
            return self.atom(self._terms.not_(formula) if is_negated else formula)
        if formula.connective is Connective.NOT:
            return self.normal(formula.operands[0], is_negated=not is_negated)
        operands = [self.normal(each, is_negated=is_negated) for each in formula.operands]
        match formula.connective:
            case Connective.AND:
                return self.connect(Form.OR if is_negated else Form.AND, operands)
            case Connective.OR:
                return self.connect(Form.AND if is_negated else Form.OR, operands)
            case Connective.NEXT:
                return self.next(*operands)
            case Connective.UNTIL:
                return self.release(*operands) if is_negated else self.until(*operands)
            case _:
                assert_never(formula.connective)

    def cases(self, formula: Normal) -> list[Normal]:
        """Formulas whose disjunction is this one. A conjunction is split on one operand, so they stay few."""
        match formula.form:
            case Form.OR:
                return [case for each in formula.operands for case in self.cases(each)]
            case Form.AND:
                splits = [self.cases(each) for each in formula.operands]
                widest = max(range(len(splits)), key=lambda index: len(splits[index]))
                before, after = formula.operands[:widest], formula.operands[widest + 1 :]
                return [self.connect(Form.AND, [*before, case, *after]) for case in splits[widest]]
            case Form.NEXT:
                return [self.next(case) for case in self.cases(formula.operands[0])]
            case Form.UNTIL:
                return [self.until(formula.operands[0], case) for case in self.cases(formula.operands[1])]
            case Form.ATOM | Form.RELEASE:
                return [formula]
            case _:
                assert_never(formula.form)
