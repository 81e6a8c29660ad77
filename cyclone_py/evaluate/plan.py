"""Plans the search for an action's choices, which the Python and LLVM generators then write as nested loops.

Take an action whose choices are `a`, `b`, `c` and `d`, whose cells are `n` and `x`, and which writes `x = a + b`:

    n > 0  &&  0 <= a  &&  a < n  &&  c * c > n  &&  b == a + 1

Each conjunct is a test, and is made as soon as the choices that it reads are. A test that compares a choice with
what is already known also bounds its loop, so a choice of a billion values may cost only a few:

    test n > 0
    for each a from 0 to n - 1:         a write reads it, so every value matters
        for one b from a + 1 to a + 1:  an equation pins it
        for one c: test c * c > n       nothing else reads it, so the first value that passes will do
        write x = a + b                 nothing reads d, which keeps its default value
"""

from collections.abc import Sequence
from typing import NamedTuple

from cyclone_py.model.core import Action, Check, CheckKind
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import FALSE, TRUE, Term, conjuncts, postorder
from cyclone_py.terms.types import BOOL, REAL

_MOST_EXCUSES = 4


class Bound(NamedTuple):
    """choice >= limit + gap, or choice <= limit - gap, unless one of the excuses holds."""

    is_lower: bool
    limit: Term
    gap: int
    excuses: tuple[Term, ...]


class Stage(NamedTuple):
    """One loop. If `one_suffices`, it ends at the first value that passes the tests."""

    choice: Term
    one_suffices: bool
    bounds: list[Bound]
    tests: list[Term]


class Plan(NamedTuple):
    first_tests: list[Term]
    stages: list[Stage]
    # The choices with a loop that no test reads.
    untested: list[Term]


def is_quantifier(term: Term) -> bool:
    return term.op is Op.EXISTS


def quantifier_action(quantifier: Term) -> Action:
    """An action that can pass where the quantifier holds."""
    return Action(quantifier.value, [Check(CheckKind.RULE, quantifier.args[0])])


def free_unknowns(quantifier: Term) -> list[Term]:
    found: list[Term] = []
    for term in postorder(quantifier.args, is_quantifier):
        if is_quantifier(term):
            found += free_unknowns(term)
        elif term.op is Op.VAR:
            found.append(term)
    return [each for each in dict.fromkeys(found) if each not in quantifier.value]


def plan_choices(action: Action, *, every_choice: bool = False) -> Plan:
    """Picks need `every_choice`: they tell steps apart even if nothing reads them."""
    tests = conjuncts(action.conditions)
    return _Planner(action, tests).plan(every_choice) if action.choices else Plan(tests, [], [])


class _Planner:
    def __init__(self, action: Action, tests: Sequence[Term]) -> None:
        self.action, self.tests = action, tests
        self.position = {choice: i for i, choice in enumerate(action.choices)}
        # The choices that each term reads, and the terms that may be undefined.
        self.reads = {choice: frozenset([choice]) for choice in action.choices}
        self.partial: set[Term] = set()
        for term in postorder([*tests, *action.writes.values()], is_quantifier):
            args = free_unknowns(term) if is_quantifier(term) else term.args
            if parts := [self.reads[arg] for arg in args if arg in self.reads]:
                self.reads[term] = parts[0].union(*parts[1:]) if parts[1:] else parts[0]
            if term.may_be_arbitrary or not self.partial.isdisjoint(args):
                self.partial.add(term)
        self.tested = self._read_by(tests)
        self.bounds: dict[Term, list[Bound]] = {choice: [] for choice in action.choices}
        for test in tests:
            if test in self.reads and test not in self.partial:
                self._note_bounds(test)

    def plan(self, every_choice: bool) -> Plan:
        stages = self._stages(every_choice)
        number = {stage.choice: i for i, stage in enumerate(stages, 1)}

        def known_after(term: Term) -> int:
            return max([number[choice] for choice in self.reads.get(term, ())], default=0)

        due, latest = [list[Term](), *(stage.tests for stage in stages)], 0
        for test in self.tests:
            latest = max(latest, known_after(test))
            # An earlier test may be what keeps a divisor from zero.
            due[latest if test in self.partial else known_after(test)].append(test)
        for stage in stages:
            for bound in self.bounds[stage.choice]:
                if all(known_after(term) < number[stage.choice] for term in (bound.limit, *bound.excuses)):
                    stage.bounds.append(bound)
        return Plan(due[0], stages, [stage.choice for stage in stages if stage.choice not in self.tested])

    def _read_by(self, terms: Sequence[Term]) -> set[Term]:
        return {choice for term in terms for choice in self.reads.get(term, ())}

    def _note_bounds(self, test: Term) -> None:
        options = test.args if test.op is Op.OR and len(test.args) <= _MOST_EXCUSES + 1 else (test,)
        for option in options:
            excuses = tuple(other for other in options if other is not option)
            for low, high, gap in _orderings(option):
                if high in self.bounds:
                    self.bounds[high].append(Bound(True, low, gap, excuses))
                if low in self.bounds:
                    self.bounds[low].append(Bound(False, high, gap, excuses))

    def _stages(self, every_choice: bool) -> list[Stage]:
        """In the order of the choices, but for those that the state alone pins, which come first."""
        joint_tests = [test for test in self.tests if len(self.reads.get(test, ())) > 1 or test in self.partial]
        entangled = self._read_by([*joint_tests, *self.action.writes.values()])
        first, later = [], []
        for choice in self.action.choices:
            pins = self._pins(choice)
            if any(pin not in self.reads for pin in pins):
                first.append(Stage(choice, True, [], []))
            elif pins:
                later.append(Stage(choice, True, [], []))
            elif every_choice or choice in entangled:
                later.append(Stage(choice, False, [], []))
            elif choice in self.tested:
                later.append(Stage(choice, True, [], []))
        return first + later

    def _pins(self, choice: Term) -> set[Term]:
        """The terms that bound the choice from both sides, and read only earlier choices."""
        firm = [
            bound
            for bound in self.bounds[choice]
            if not bound.excuses
            and all(self.position[each] < self.position[choice] for each in self.reads.get(bound.limit, ()))
        ]
        return {each.limit for each in firm if each.is_lower} & {each.limit for each in firm if not each.is_lower}


def _orderings(test: Term) -> list[tuple[Term, Term, int]]:
    """The facts low + gap <= high that the test implies."""
    is_negated = test.op is Op.NOT
    inner = test.args[0] if is_negated else test
    if inner.op is Op.VAR and inner.sort == BOOL:
        value = FALSE if is_negated else TRUE
        return [(inner, value, 0), (value, inner, 0)]
    if inner.op is Op.EQ and not is_negated:
        return [(inner.args[0], inner.args[1], 0), (inner.args[1], inner.args[0], 0)]
    if inner.op not in (Op.LT, Op.LE):
        return []
    low, high = inner.args[::-1] if is_negated else inner.args
    is_strict = (inner.op is Op.LT) != is_negated
    return [(low, high, int(is_strict and low.sort != REAL))]
