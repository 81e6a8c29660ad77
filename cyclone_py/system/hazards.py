"""The queries whose answers are runs into a fault, or into a value that is not defined.

Each action that can meet such a hazard gives an ending, which passes in the states from which it would.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from cyclone_py.model.core import Action, Check, CheckKind, Claim, ClaimMode, Model, in_sequence
from cyclone_py.system.core import Ending, Location, System, Transition
from cyclone_py.system.questions import (
    any_run,
    applies,
    asserts_of,
    at_targets,
    build_query,
    is_precondition,
    is_read_in_each_state,
    only_if,
    requirement,
    rule,
)
from cyclone_py.system.transitions import Transitions
from cyclone_py.terms.build import Terms
from cyclone_py.terms.term import FALSE, Term

# Says which checks are searched for.
Hazard: TypeAlias = Callable[[Check], bool]


def is_fault(check: Check) -> bool:
    return check.is_fault


def is_undefined(check: Check) -> bool:
    return check.kind is CheckKind.DEFINED


class Site(Enum):
    """Of two hazards that are equally far, the one at the earlier site is shown."""

    # In taking a step; in a claim that each state reads; in reading ranges and guards; in an assert at a path's end.
    STEP = auto()
    CLAIM = auto()
    GUARD = auto()
    LAST_ASSERT = auto()


class Suspect(NamedTuple):
    """An action that can meet the hazard, where the machines are at `sources` and `before` has passed."""

    site: Site
    sources: Sequence[Location]
    before: Sequence[Action]
    action: Action
    transition: Transition | None = None


def suspects(transitions: Transitions, hazard: Hazard) -> list[Suspect]:
    return [each for each in _candidates(transitions, hazard) if any(map(hazard, each.action.checks))]


def _candidates(transitions: Transitions, hazard: Hazard) -> Iterator[Suspect]:
    model = transitions.model
    for each in transitions.all:
        if each.effect.checks:
            yield Suspect(Site.STEP, each.sources, [each.gate], each.effect, each)
    for sources, reading in transitions.guard_readings():
        yield Suspect(Site.GUARD, sources, [], reading)
    preconditions: list[Action] = []
    for claim in claims_of_each_state(model):
        yield Suspect(Site.CLAIM, (), list(preconditions), _where_it_applies(transitions, claim, claim.reading))
        if is_precondition(model, claim):
            preconditions.append(_where_it_applies(transitions, claim, requirement(claim)))
    for each_property in model.properties:
        yield Suspect(Site.CLAIM, (), preconditions, transitions.resolved_action(each_property.reading))
    for claim in asserts_of(model):
        if claim.mode is ClaimMode.LAST and any(map(hazard, claim.reading.checks)):
            for ending in at_targets(model, transitions.resolved_action(claim.reading)):
                yield Suspect(Site.LAST_ASSERT, ending.sources, [], ending.test)


def claims_of_each_state(model: Model) -> list[Claim]:
    """In the order that they are read: preconditions first."""
    claims = filter(is_read_in_each_state, (*asserts_of(model), *model.invariants))
    return sorted(claims, key=lambda claim: not is_precondition(model, claim))


def _where_it_applies(transitions: Transitions, claim: Claim, action: Action) -> Action:
    return only_if(transitions.model, applies(transitions.model, claim), transitions.resolved_action(action))


def endings(terms: Terms, found: Sequence[Suspect], hazard: Hazard) -> list[Ending]:
    """An ending's key is its suspect's place."""
    tests: dict[tuple[Action, ...], Action] = {}
    for each in found:
        if (*each.before, each.action) not in tests:
            tests[*each.before, each.action] = in_sequence(terms, [*each.before, failing(terms, each.action, hazard)])
    return [Ending(key, tuple(each.sources), tests[*each.before, each.action]) for key, each in enumerate(found)]


def failing(terms: Terms, action: Action, hazard: Hazard) -> Action:
    """Passes exactly when the first of the action's checks to fail is a hazard."""
    # These stay apart so that they can bound the choices. A free value's `where` can always be met.
    before = list(takewhile(lambda check: not hazard(check), action.checks))
    rest = action.checks[len(before) :]
    free = [check for check in rest if check.kind is CheckKind.DOMAIN]
    return Action(action.choices, [*before, *free, Check(CheckKind.RULE, _first_failure_is(terms, rest, hazard))])


def _first_failure_is(terms: Terms, checks: Sequence[Check], hazard: Hazard) -> Term:
    later = FALSE
    for check in reversed(checks):
        if hazard(check):
            later = terms.or_(terms.not_(check.holds), later)
        elif not is_undefined(check):
            later = terms.and_(check.holds, later)
    return later


def opening(transitions: Transitions) -> Action:
    """The start of a run. Asserts on starting values bind before an initialiser can fault."""
    model, terms = transitions.model, transitions.terms
    asserts = [requirement(claim) for claim in asserts_of(model) if claim.mode is ClaimMode.INITIAL]
    risky = [action for action in asserts if any(is_fault(each) or is_undefined(each) for each in action.checks)]
    setup = in_sequence(terms, [model.setup, *(action for action in asserts if action not in risky)])
    count = len(model.setup.checks)
    free = [check for check in setup.checks[:count] if check.kind is CheckKind.DOMAIN]
    reordered = Action(setup.choices, [*free, *setup.checks[count:], *setup.checks[:count]], setup.writes)
    return transitions.start(reordered, *risky)


def all_runs(transitions: Transitions) -> System:
    """The runs that meet the goal's preconditions. A state in which reading one faults is kept, so that it is found."""
    system = build_query(transitions, any_run(transitions.model)).system
    observer, terms = system.observer, system.terms
    if not any(map(is_fault, observer.checks)):
        return system
    passes = terms.or_(terms.and_(*observer.conditions), _first_failure_is(terms, observer.checks, is_fault))
    return replace(system, observer=Action(observer.choices, rule(passes).checks))
