"""The query whose answers show that a claim is assumed: a filter throws away a step that would break it."""

from collections.abc import Sequence
from typing import NamedTuple, assert_never

from cyclone_py.model.core import (
    NOTHING,
    Action,
    Check,
    CheckKind,
    Claim,
    ClaimMode,
    Connective,
    Formula,
    Model,
    Property,
    in_sequence,
)
from cyclone_py.system.core import Ending, Transition
from cyclone_py.system.predicates import for_some
from cyclone_py.system.questions import any_run, applies, is_read_in_each_state, only_if, requirement, runs_of
from cyclone_py.system.transitions import Transitions
from cyclone_py.terms.term import TRUE, Term, variables_in


class Filtered(NamedTuple):
    """A transition, the filters on what it writes, and its effect without them."""

    transition: Transition
    filters: list[Check]
    unfiltered: Action
    ending: Ending


class Assumptions:
    """An ending's key is its place in `filtered`."""

    def __init__(self, transitions: Transitions) -> None:
        self.transitions, self.model, self.terms = transitions, transitions.model, transitions.terms
        model = self.model
        self.invariants = [
            *model.invariants,
            *(claim for each in model.properties for claim in _as_invariant(model, each)),
        ]
        self._on_deadlock = [each for each in self.invariants if model.deadlock in variables_in([each.holds])]
        preconditions = [claim for claim in runs_of(model, any_run(model)).asserts if is_read_in_each_state(claim)]
        self._preconditions = transitions.resolved_action(
            in_sequence(self.terms, [only_if(model, applies(model, each), requirement(each)) for each in preconditions])
        )
        self._analysed: dict[tuple[object, ...], tuple[list[Check], Action, Action]] = {}
        self.filtered: list[Filtered] = []
        for transition in transitions.all if self.invariants else ():
            if self._preconditions or _filters(transition.effect):
                self._add(transition)

    def _add(self, transition: Transition) -> None:
        key = (transition.effect, *[(move.machine, move.target) for move in transition.moves])
        if key not in self._analysed:
            self._analysed[key] = self._analyse(transition)
        filters, unfiltered, test = self._analysed[key]
        if filters:
            ending = Ending(len(self.filtered), transition.sources, transition.gate.then(self.terms, test))
            self.filtered.append(Filtered(transition, filters, unfiltered, ending))

    def _analyse(self, transition: Transition) -> tuple[list[Check], Action, Action]:
        terms = self.terms
        whole = self.transitions.arrival(transition).then(terms, self._preconditions)
        filters = _filters(whole)
        unfiltered = Action(whole.choices, [check for check in whole.checks if check not in filters], whole.writes)
        if not filters:
            return filters, unfiltered, unfiltered
        has_way_through = for_some(terms, whole.choices, terms.and_(*whole.conditions))
        is_rejected = terms.and_(terms.not_(has_way_through), self._keeps_assumptions(whole, filters))
        breach = self._breach(unfiltered, [each for each in self.invariants if each not in self._on_deadlock])
        if any(check.kind is CheckKind.ASSERT for check in filters):
            # A state that only an assert rejects is one of the model's. Whether any other is stuck says nothing.
            exists = terms.and_(*transition.effect.conditions)
            breach = terms.or_(breach, terms.and_(exists, self._breach(unfiltered, self._on_deadlock)))
        checks = [Check(CheckKind.RULE, is_rejected), *unfiltered.checks, Check(CheckKind.RULE, breach)]
        return filters, unfiltered, Action(unfiltered.choices, checks)

    def _keeps_assumptions(self, whole: Action, filters: list[Check]) -> Term:
        """That the inputs meet the filters on them if any inputs can. Then another filter is what stops the step."""
        terms, choices = self.terms, set(whole.choices)
        on_state = {check for check in filters if choices.isdisjoint(variables_in([check.holds]))}
        if not on_state or on_state.issuperset(filters):
            return TRUE
        met = terms.and_(*Action((), [check for check in whole.checks if check not in on_state]).conditions)
        return terms.or_(met, terms.not_(for_some(terms, whole.choices, met)))

    def _breach(self, step: Action, claims: Sequence[Claim]) -> Term:
        """That one of the claims is false after the step."""
        terms = self.terms
        breach = terms.or_(*[terms.and_(applies(self.model, each), terms.not_(each.holds)) for each in claims])
        return terms.substitute([self.transitions.resolved(breach)], step.writes)[0]


def _filters(step: Action) -> list[Check]:
    """The checks that test what the step has written. A test of an input that a write computes with is its guard."""
    if not step.checks:
        return []
    drawn = {value for value in step.writes.values() if value in step.choices}
    if drawn:
        drawn.difference_update(variables_in([value for value in step.writes.values() if value not in drawn]))
    return [check for check in step.checks if _is_filter(check, drawn)]


def _is_filter(check: Check, drawn: set[Term]) -> bool:
    match check.kind:
        case CheckKind.WHERE:
            return True
        case CheckKind.CONSTRAINT | CheckKind.ASSERT:
            return check.follows_write or (bool(drawn) and not drawn.isdisjoint(variables_in([check.holds])))
        case CheckKind.GUARD | CheckKind.CONDITION | CheckKind.DOMAIN | CheckKind.SELECT | CheckKind.LOOP:
            return False
        case CheckKind.ELSE | CheckKind.RULE | CheckKind.RANGE | CheckKind.INDEX | CheckKind.DEFINED:
            return False
        case _:
            assert_never(check.kind)


def _as_invariant(model: Model, claim: Property) -> list[Claim]:
    """What a property says of every state, if it has parts of the form `always p`."""
    breaches, pending = [], [claim.formula]
    while pending:
        match pending.pop():
            case Formula(Connective.AND, operands):
                pending += operands
            case Formula(Connective.NOT, (Formula(Connective.UNTIL, (before, Term() as breach)),)) if before is TRUE:
                breaches.append(breach)
    holds = model.terms.not_(model.terms.or_(*breaches))
    return [Claim(ClaimMode.INVARIANT, claim.name, holds, NOTHING, (), claim.span)] if breaches else []
