"""An action has the choices of all its branches. This holds those of a branch that is not taken at one value."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cyclone_py.model.core import Action, Check, CheckKind
from cyclone_py.system.core import System
from cyclone_py.terms.arithmetic import TooLarge, Undetermined
from cyclone_py.terms.build import Terms
from cyclone_py.terms.interpreter import Interpreter
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import FALSE, TRUE, Term, default_value, postorder, variables_in
from cyclone_py.terms.types import REAL


def without_idle_choices(system: System) -> System:
    """It has the same steps, but not once for each value of a choice that makes no difference."""
    effects = {each.effect: each.effect for each in system.transitions}
    for effect in effects:
        if pins := [pin for i in range(len(effect.choices)) if (pin := _pin(system.terms, effect, i))]:
            effects[effect] = Action(effect.choices, [*pins, *effect.checks], effect.writes)
    if all(old is new for old, new in effects.items()):
        return system
    return replace(system, transitions=[each._replace(effect=effects[each.effect]) for each in system.transitions])


def _pin(terms: Terms, effect: Action, position: int) -> Check | None:
    choice = effect.choices[position]
    # A variable's `where` binds its fresh value in every branch, so it only says at which value that may rest.
    own = [each for each in effect.conditions if variables_in([each]) == [choice]]
    resting = _value_within(choice, own)
    uses = [*(each for each in effect.conditions if each not in own), *effect.writes.values()]
    matters = _relevance(terms, effect.choices[position:], uses)
    if resting is None or matters is FALSE or matters is TRUE:
        return None
    return Check(CheckKind.RULE, terms.or_(matters, terms.eq(choice, terms.const(resting, choice.sort))))


def _value_within(choice: Term, tests: Sequence[Term]) -> Any:
    """One that passes the tests, if it is the default or next to one of their constants."""
    near = [term.value + offset for term in postorder(tests) if term.op is Op.CONST for offset in (0, 1, -1)]
    for value in [default_value(choice), *near]:
        is_of_type = choice.bounds[0] <= value <= choice.bounds[1] and (choice.sort == REAL or value.denominator == 1)
        with suppress(Undetermined, TooLarge):
            if is_of_type and all(map(Interpreter({choice: value}).value, tests)):
                return value
    return None


def _relevance(terms: Terms, choices: Sequence[Term], uses: Sequence[Term]) -> Term:
    """A test that reads none of the choices. Where it fails, none of the uses depends on the first of them."""
    choice, unsettled = choices[0], set(choices)
    # For each term that reads the choice, when its value depends on it.
    matters = {choice: TRUE}
    for term in postorder(uses):
        if not unsettled.isdisjoint(term.args) or term.may_be_arbitrary or term.op is Op.EXISTS:
            unsettled.add(term)
        if not any(arg in matters for arg in term.args):
            continue
        parts = [matters.get(arg, FALSE) for arg in term.args]
        settled = [arg for arg in term.args if arg not in unsettled]
        if term.op is Op.ITE and term.args[0] not in unsettled:
            matters[term] = terms.ite(term.args[0], parts[1], parts[2])
        elif term.op is Op.AND:
            matters[term] = terms.and_(*settled, terms.or_(*parts))
        elif term.op is Op.OR:
            matters[term] = terms.and_(*map(terms.not_, settled), terms.or_(*parts))
        else:
            matters[term] = terms.or_(*parts)
    return terms.or_(*[matters.get(use, FALSE) for use in uses])
