"""Turns an action into Python source that searches over its choices."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from cyclone_py.evaluate.offers import MOST_UNSAMPLED
from cyclone_py.evaluate.term_code import Code, Writer, is_quantifier
from cyclone_py.model.core import Action
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import FALSE, TRUE, Term, conjuncts, default_value, postorder
from cyclone_py.terms.types import BOOL, REAL

# Python allows 20 nested loops.
_MOST_LOOPS = 16


class _Bound(NamedTuple):
    """choice >= limit + gap, or choice <= limit - gap, unless one of the excuses holds."""

    is_lower: bool
    limit: Term
    gap: int
    excuses: tuple[Term, ...]


class ActionWriter(Writer):
    """The function returns a list of (next state, choices made).

    Each choice is a loop over what `offer` gives. The checks bound those loops, and each is tested as soon
    as its choices are made.
    """

    def write(self, action: Action, *, every_choice: bool = False, first_only: bool = False) -> None:
        """Picks need `every_choice`: they tell paths apart even if nothing reads them."""
        tests = conjuncts(action.conditions)
        self.reads = self._choices_read([*tests, *action.writes.values()], action.choices)
        self.count_uses([*tests, *action.writes.values()])
        self.code.update({choice: Code(f"c{i}") for i, choice in enumerate(action.choices)})
        self.bounds = self._bounds(tests, action.choices)
        stages = self._stages(action, tests, every_choice)
        self.stage_of = {choice: number for number, (_, group) in enumerate(stages, 1) for choice in group}
        due: list[list[Term]] = [[] for _ in range(len(stages) + 1)]
        latest = 0
        for test in tests:
            latest = max(latest, self._stage(test))
            # An earlier check may be what keeps a divisor from zero.
            due[latest if test in self.partial else self._stage(test)].append(test)
        self.line("out = []")
        self.leave = "return out"
        self._test(due[0], self.leave)
        self._announce(stages, tests)
        for number, (kind, group) in enumerate(stages, 1):
            self._choose(kind, group, number, due[number])
        made = "".join(
            f"{self.code[each].text if each in self.stage_of else self.number(default_value(each))}, "
            for each in action.choices
        )
        self.line(f"out.append(({self._next_state(action)}, ({made})))")
        self.indent = self.indent if first_only else 1
        self.line("return out")
        self.indent = 1
        self.line("return out")

    def _announce(self, stages: Sequence[tuple[str, list[Term]]], tests: Sequence[Term]) -> None:
        """Small choices that no check reads multiply the ways through, whatever else happens."""
        tested = {choice for test in tests for choice in self.reads.get(test, ())}
        free = [choice for _, group in stages for choice in group if choice not in tested and choice.sort != REAL]
        ways = prod(size + 1 for each in free if (size := each.bounds[1] - each.bounds[0]) <= MOST_UNSAMPLED)
        if ways > MOST_UNSAMPLED:
            self.line(f"offer.expect({self.held(free[0])}, {min(ways, 2**60)})")

    def _choices_read(self, roots: Sequence[Term], choices: Sequence[Term]) -> dict[Term, frozenset[Term]]:
        reads = {choice: frozenset([choice]) for choice in choices}
        self.partial: set[Term] = set()
        for term in postorder(roots, is_quantifier) if choices else ():
            args = () if is_quantifier(term) else term.args
            if parts := [reads[arg] for arg in args if arg in reads]:
                reads[term] = parts[0].union(*parts[1:]) if parts[1:] else parts[0]
            if term.may_be_arbitrary or not self.partial.isdisjoint(args):
                self.partial.add(term)
        return reads

    def _stage(self, term: Term) -> int:
        return max([self.stage_of[choice] for choice in self.reads.get(term, ())], default=0)

    def _bounds(self, tests: Sequence[Term], choices: Sequence[Term]) -> dict[Term, list[_Bound]]:
        bounds: dict[Term, list[_Bound]] = {choice: [] for choice in choices}
        for test in tests:
            options = test.args if test.op is Op.OR and len(test.args) < 6 else (test,)
            for option in options if test in self.reads and test not in self.partial else ():
                excuses = tuple(other for other in options if other is not option)
                for low, high, gap in _orderings(option):
                    if high in bounds:
                        bounds[high].append(_Bound(True, low, gap, excuses))
                    if low in bounds:
                        bounds[low].append(_Bound(False, high, gap, excuses))
        return bounds

    def _stages(self, action: Action, tests: Sequence[Term], every_choice: bool) -> list[tuple[str, list[Term]]]:
        """`one`: a single value serves, so no loop stays open. `each`: a loop. `all`: one loop for many."""
        position = {choice: i for i, choice in enumerate(action.choices)}
        tested = {choice for test in tests for choice in self.reads.get(test, ())}
        tied = {
            choice
            for test in tests
            if len(self.reads.get(test, ())) > 1 or test in self.partial
            for choice in self.reads.get(test, ())
        }
        tied.update(choice for value in action.writes.values() for choice in self.reads.get(value, ()))
        first, stages = [], []
        for choice in action.choices:
            earlier = [
                bound
                for bound in self.bounds[choice]
                if not bound.excuses
                and all(position[each] < position[choice] for each in self.reads.get(bound.limit, ()))
            ]
            is_pinned = not {bound.limit for bound in earlier if bound.is_lower}.isdisjoint(
                bound.limit for bound in earlier if not bound.is_lower
            )
            if is_pinned and not any(bound.limit in self.reads for bound in earlier):
                first.append(("one", [choice]))
            elif is_pinned or (choice in tested and choice not in tied and not every_choice):
                stages.append(("one", [choice]))
            elif choice in tied or every_choice:
                stages.append(("each", [choice]))
        stages = first + stages
        loops = [stage for stage in stages if stage[0] == "each"]
        if len(loops) <= _MOST_LOOPS:
            return stages
        merged = [group[0] for _, group in loops[: len(loops) - _MOST_LOOPS + 1]]
        others = set(merged[1:])
        return [
            ("all", merged) if group[0] is merged[0] else (kind, group)
            for kind, group in stages
            if group[0] not in others
        ]

    def _choose(self, kind: str, group: Sequence[Term], stage: int, tests: Sequence[Term]) -> None:
        ranges = [
            f"{self.held(choice)}, {self._limit(choice, stage, True)}, {self._limit(choice, stage, False)}"
            for choice in group
        ]
        names = ", ".join(self.code[choice].text for choice in group)
        arguments = "".join(f"({each}), " for each in ranges) if kind == "all" else ranges[0]
        self.line(f"for {names} in offer.{kind}({arguments}):")
        self.indent += 1
        self._test(tests, "continue")
        if kind == "one":
            self.line("break")
            self.indent -= 1
            self.line(f"else: {self.leave}")
        else:
            self.leave = "continue"

    def _limit(self, choice: Term, stage: int, is_lower: bool) -> str:
        widest = choice.bounds[0 if is_lower else 1]
        limits = [self.number(widest)]
        for bound in self.bounds[choice]:
            if bound.is_lower == is_lower and all(self._stage(term) < stage for term in (bound.limit, *bound.excuses)):
                text = self.text(bound.limit) + (f" {'+' if is_lower else '-'} 1" if bound.gap else "")
                excused = " or ".join(map(self.text, bound.excuses))
                limits.append(f"({limits[0]} if {excused} else {text})" if excused else text)
        return f"{'max' if is_lower else 'min'}({', '.join(limits)})" if limits[1:] else limits[0]

    def _test(self, tests: Sequence[Term], leave: str) -> None:
        for test in tests:
            self.line(f"if not {self.text(test)}: {leave}")

    def _next_state(self, action: Action) -> str:
        new = {self.slots[cell]: self.text(value) for cell, value in action.writes.items()}
        if not new:
            return "s"
        if len(self.slots) < 2 * len(new) + 8:
            return "(" + "".join(new.get(slot, f"s[{slot}]") + ", " for slot in range(len(self.slots))) + ")"
        self.line("n = list(s)")
        for slot, text in new.items():
            self.line(f"n[{slot}] = {text}")
        return "tuple(n)"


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
    return [(low, high, int((inner.op is Op.LT) != is_negated and low.sort != REAL))]
