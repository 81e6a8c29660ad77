"""Turns an action into Python source that searches over its choices."""

from collections.abc import Sequence
from math import prod

from cyclone_py.evaluate.choosers import MOST_UNSAMPLED, has_many_values
from cyclone_py.evaluate.plan import Stage, plan_choices
from cyclone_py.evaluate.term_code import Code, Writer, tuple_text
from cyclone_py.model.core import Action
from cyclone_py.terms.arithmetic import Undetermined
from cyclone_py.terms.term import Term, default_value

# Python allows 20 nested loops in a function, and 100 levels of indentation.
_LOOPS_PER_FUNCTION, _MOST_INDENT = 16, 96


class ActionWriter(Writer):
    """The function returns each way through the action, as (next state, values of the choices)."""

    def write(self, action: Action, *, every_choice: bool = False, first_only: bool = False) -> None:
        plan = plan_choices(action, every_choice=every_choice)
        self.count_uses([*action.conditions, *action.writes.values()])
        self.code.update({stage.choice: Code(f"c{i}") for i, stage in enumerate(plan.stages)})
        self.line("out = []")
        self.leave = "return out"
        self._test(plan.first_tests, self.leave)
        self._announce(plan.untested)
        inner_functions, loops = [], 0
        for stage in plan.stages:
            if loops == _LOOPS_PER_FUNCTION:
                inner_functions.append(self.indent)
                self.line("def inner():")
                self.indent, self.leave, loops = self.indent + 1, "return out", 0
            self._choose(stage)
            loops += not stage.one_suffices
        made = [
            self.code[each].text if each in self.code else self.number(default_value(each)) for each in action.choices
        ]
        self.line(f"out.append(({self._next_state(action)}, {tuple_text(made)}))")
        if first_only:
            self.line("return out")
        for self.indent in reversed(inner_functions):
            self.line("if inner(): return out" if first_only else "inner()")
        self.indent = 1
        self.line("return out")

    def _announce(self, untested: Sequence[Term]) -> None:
        """Small choices that no test reads multiply the ways through, whatever else happens."""
        ways = prod(each.bounds[1] - each.bounds[0] + 1 for each in untested if not has_many_values(each, *each.bounds))
        if ways > MOST_UNSAMPLED:
            self.line(f"chooser.expect({self.held(untested[0])}, {min(ways, 2**60)})")

    def _choose(self, stage: Stage) -> None:
        if self.indent >= _MOST_INDENT:
            raise Undetermined("a step makes too many choices")
        domain = f"{self.held(stage.choice)}, {self._limit(stage, is_lower=True)}, {self._limit(stage, is_lower=False)}"
        self.line(f"for {self.code[stage.choice].text} in chooser.{'one' if stage.one_suffices else 'each'}({domain}):")
        self.indent += 1
        self._test(stage.tests, "continue")
        if stage.one_suffices:
            self.line("break")
            self.indent -= 1
            self.line(f"else: {self.leave}")
        else:
            self.leave = "continue"

    def _limit(self, stage: Stage, *, is_lower: bool) -> str:
        widest = self.number(stage.choice.bounds[0 if is_lower else 1])
        tightest, inwards = ("max", " + 1") if is_lower else ("min", " - 1")
        limits = [widest]
        for bound in stage.bounds:
            if bound.is_lower == is_lower:
                text = self.text(bound.limit) + (inwards if bound.gap else "")
                excused = " or ".join(map(self.text, bound.excuses))
                limits.append(f"({widest} if {excused} else {text})" if excused else text)
        return f"{tightest}({', '.join(limits)})" if limits[1:] else widest

    def _test(self, tests: Sequence[Term], leave: str) -> None:
        for test in tests:
            self.line(f"if not {self.text(test)}: {leave}")

    def _next_state(self, action: Action) -> str:
        new = {self.slots[cell]: self.text(value) for cell, value in action.writes.items()}
        if not new:
            return "s"
        if len(self.slots) < 2 * len(new) + 8:
            return tuple_text([new.get(slot, f"s[{slot}]") for slot in range(len(self.slots))])
        self.line("n = list(s)")
        for slot, text in new.items():
            self.line(f"n[{slot}] = {text}")
        return "tuple(n)"
