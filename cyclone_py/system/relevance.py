"""An action has the choices of all its branches. This holds those of a branch that is not taken at their defaults."""

from dataclasses import replace
from functools import cache

from cyclone_py.model.core import Action, Check, CheckKind
from cyclone_py.system.core import System, roots
from cyclone_py.terms.build import Terms
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import FALSE, TRUE, Term, default_value, postorder


def without_idle_choices(system: System) -> System:
    """It has the same steps, but not once for each value of a choice that makes no difference."""

    @cache
    def pinned(effect: Action) -> Action:
        terms, pins = system.terms, []
        for position, choice in enumerate(effect.choices):
            is_default = terms.eq(choice, terms.const(default_value(choice), choice.sort))
            matters = _relevance(terms, effect, position)
            if matters is not FALSE and matters is not TRUE:
                pins.append(Check(CheckKind.RULE, terms.or_(matters, is_default)))
        return Action(effect.choices, [*pins, *effect.checks], effect.writes) if pins else effect

    if all(pinned(each.effect) is each.effect for each in system.transitions):
        return system
    return replace(system, transitions=[each._replace(effect=pinned(each.effect)) for each in system.transitions])


def _relevance(terms: Terms, action: Action, position: int) -> Term:
    """A test of the state and the earlier choices. Where it fails, no check or write depends on this choice."""
    choice, unsettled, tops = action.choices[position], set(action.choices[position:]), roots([action])
    # For each term that reads the choice, when its value depends on it.
    matters = {choice: TRUE}
    for term in postorder(tops):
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
    return terms.or_(*[matters.get(top, FALSE) for top in tops])
