"""A tableau: an observer that can pass at every step exactly along the runs on which a formula may still hold.

It has a bit for each obligation that a state can leave to the next. Since the bits may be set to the formulas' true
values, which repeat when the states do, the tableau never makes a lasso longer.
"""

from collections.abc import Sequence
from typing import NamedTuple, assert_never

from cyclone_py.model.core import NOWHERE, Action, Check, CheckKind
from cyclone_py.temporal.normal import Form, Normal, subformulas
from cyclone_py.terms.build import Terms
from cyclone_py.terms.term import TRUE, Term, variable
from cyclone_py.terms.types import BOOL_TYPE, Kind, Type


class Tableau(NamedTuple):
    # A cell that says which of the formulas a run follows, and the start's action that chooses it. They share the bits.
    case: Term
    start: Action
    bits: Sequence[Term]
    monitors: Sequence[Term]
    observer: Action
    # These read the state and its bits. Each eventuality must hold again and again; `is_endless` holds in every
    # state of a cycle that no finite path can stand in for.
    eventualities: Sequence[Term]
    is_endless: Term


def flag(name: str) -> Term:
    return variable(name, BOOL_TYPE, NOWHERE)


def number(name: str, count: int) -> Term:
    return variable(name, Type(Kind.INT, limits=(0, count - 1)), NOWHERE)


def require(holds: Term) -> Check:
    return Check(CheckKind.RULE, holds)


def build_tableau(terms: Terms, formulas: Sequence[Normal], *, only_finishes: bool) -> Tableau:
    """For the disjunction of the formulas. With `only_finishes`, one that must finish gets no cycle."""
    obligations = [_obligations(each) for each in formulas]
    bits = [flag(f"owes!{index}") for index in range(max(map(len, obligations)))]
    guesses = [flag(f"guess!{index}") for index in range(len(bits))]
    case, choice = number("case!", len(formulas)), number("choice!", len(formulas))
    has_begun = flag("begun!")
    steps, eventualities, endless = [], [], []
    for formula, owed in zip(formulas, obligations):
        now = _Expansion(terms, dict(zip(owed, guesses)))
        kept = [terms.implies(bit, now.holds(each)) for each, bit in zip(owed, bits)]
        unused = map(terms.not_, guesses[len(owed) :])
        steps.append(terms.and_(terms.or_(has_begun, now.holds(formula)), *kept, *unused))
        after = _Expansion(terms, dict(zip(owed, bits)))
        eventualities.append(after.eventualities())
        may_wrap = formula.can_finish and not (only_finishes and formula.must_finish)
        endless.append(TRUE if may_wrap else after.is_held_for_ever())

    def by_case(parts: Sequence[Term]) -> Term:
        return terms.and_(*[terms.implies(terms.eq(case, terms.const(i)), part) for i, part in enumerate(parts)])

    count = max(map(len, eventualities))
    padded = [[*each, *[TRUE] * (count - len(each))] for each in eventualities]
    return Tableau(
        case,
        Action([choice], (), {case: choice}),
        bits,
        [has_begun, *bits],
        Action(guesses, [require(by_case(steps))], {has_begun: TRUE, **dict(zip(bits, guesses))}),
        [by_case(column) for column in zip(*padded)],
        by_case(endless),
    )


def _obligations(root: Normal) -> list[Normal]:
    formulas = subformulas([root])
    lasting = [each for each in formulas if each.form in (Form.UNTIL, Form.RELEASE)]
    return list(dict.fromkeys([*lasting, *(each.operands[0] for each in formulas if each.form is Form.NEXT)]))


class _Expansion:
    """Says of one state that a formula holds there, given a term for each obligation on the next."""

    def __init__(self, terms: Terms, later: dict[Normal, Term]) -> None:
        self._terms, self._later = terms, later
        self._known: dict[Normal, Term] = {}

    def eventualities(self) -> list[Term]:
        untils = [each for each in self._later if each.form is Form.UNTIL]
        return [self._terms.implies(self._later[each], self.holds(each.operands[1])) for each in untils]

    def is_held_for_ever(self) -> Term:
        return self._terms.or_(*[bit for each, bit in self._later.items() if each.form is Form.RELEASE])

    def holds(self, formula: Normal) -> Term:
        if formula not in self._known:
            self._known[formula] = self._expanded(formula)
        return self._known[formula]

    def _expanded(self, formula: Normal) -> Term:
        terms = self._terms
        match formula.form:
            case Form.ATOM:
                return formula.term
            case Form.AND:
                return terms.and_(*map(self.holds, formula.operands))
            case Form.OR:
                return terms.or_(*map(self.holds, formula.operands))
            case Form.NEXT:
                return self._later[formula.operands[0]]
            case Form.UNTIL:
                left, right = map(self.holds, formula.operands)
                return terms.or_(right, terms.and_(left, self._later[formula]))
            case Form.RELEASE:
                left, right = map(self.holds, formula.operands)
                return terms.and_(right, terms.or_(left, self._later[formula]))
            case _:
                assert_never(formula.form)
