"""Numbers the steps: a growing script for the runs of a system, and what it takes to end one."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

from cyclone_py.model.core import Action
from cyclone_py.smt.narrow import NarrowPrinter
from cyclone_py.smt.patterns import Patterns
from cyclone_py.smt.printer import Printer
from cyclone_py.smt.script import Script
from cyclone_py.smt.step import BySource, Phase, Places, StepText, is_possible
from cyclone_py.smt.symbols import NOW, Symbols, at_step, live
from cyclone_py.smt.text import conjunction, disjunction, numeral
from cyclone_py.system.core import Ending, Query, Transition
from cyclone_py.system.shape import MachineShape, Shape
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term
from cyclone_py.terms.types import INT

_MANY_LENGTHS = 24


class Offset(NamedTuple):
    """A cell's value in a state, plus a constant."""

    cell: Term
    step: int
    constant: int


class Finish(NamedTuple):
    """The ways to end at one length: that one of them holds, and a literal for each group that shares a test."""

    formula: str
    literal: str
    groups: Mapping[str, Sequence[Ending]]


class Unrolling:
    """With `lengths`, only the nodes that can still lead to an ending in time are kept at each step.

    With `from_anywhere`, step 0 is any state at all, for an induction.
    """

    def __init__(
        self,
        query: Query,
        printer: Printer,
        lengths: Sequence[int] | None = None,
        *,
        from_anywhere: bool = False,
        is_standard: bool = False,
        node_names: Sequence[str] = (),
    ) -> None:
        self._query, self._printer, self._lengths, self._from_anywhere = query, printer, lengths, from_anywhere
        self.shape, self.script, self.symbols = Shape(query), Script(printer), Symbols(query.system, node_names)
        self.text = StepText(query.system, printer, self.symbols, is_standard=is_standard)
        self.places: list[Places] = []
        # For each state, the cells that are defined by an earlier one and have no unknown of their own.
        self.offsets: list[dict[Term, Offset]] = []
        self._templates: dict[tuple[Places, Places], tuple[str, Action | None]] = {}
        self._endings, self._finishes = BySource(query.endings), dict[int, Finish]()
        has_many_lengths = lengths is not None and len(lengths) >= _MANY_LENGTHS
        self._patterns = Patterns(self.script, self._at_any, keeps_counters=has_many_lengths, is_standard=is_standard)
        # A narrowed cell's proven range is implied, but stating it speeds the SAT solver up.
        self._is_narrow = isinstance(printer, NarrowPrinter)
        self._cells = "\n".join(self.text.declarations(self.symbols.changing, NOW, is_bounded=self._is_narrow))

    def extend(self) -> None:
        step = len(self.places)
        places = tuple([self._nodes_at(machine, step) for machine in self.shape.machines])
        if step == 0:
            self._begin(places)
        else:
            template, only_effect = self._template(self.places[-1], places)
            self.offsets.append(self._offsets_after(only_effect, step))
            self.script.write(*self._declare_cells(step), at_step(template, step))
        self.places.append(places)

    def _nodes_at(self, machine: MachineShape, step: int) -> frozenset[int]:
        if self._from_anywhere:
            return frozenset(node for node, distance in enumerate(machine.steps_from_start) if distance < inf)
        nodes = machine.from_start[step]
        if self._lengths is None:
            return nodes
        if len(self._lengths) == 1:
            return nodes & machine.to_end[self._lengths[0] - step]
        return frozenset(node for node in nodes if step + machine.steps_to_end[node] <= self._lengths[-1])

    def _begin(self, places: Places) -> None:
        text, system = self.text, self._query.system
        cells = [*self.symbols.fixed, *self.symbols.changing]
        lines = text.declarations(cells, 0, is_bounded=self._from_anywhere or self._is_narrow)
        lines += text.declarations(system.monitors, -1, is_bounded=False)
        lines += text.arrival(places)
        if not self._from_anywhere:
            lines += text.declarations(system.start.choices, 0, is_bounded=True)
            lines.append(f"(assert (=> {live(0)} {text.start()}))")
        self.script.write(at_step("\n".join(lines), 0))
        self.offsets.append({})

    def _template(self, before: Places, after: Places) -> tuple[str, Action | None]:
        """The step's text, and its effect if only one can run."""
        if (before, after) not in self._templates:
            effects = {each.effect for each in self.text.between(before, after)}
            text = "\n".join([*self.text.arrival(after), *self.text.step(before, after)])
            self._templates[before, after] = text, effects.pop() if len(effects) == 1 else None
        return self._templates[before, after]

    def _offsets_after(self, effect: Action | None, step: int) -> dict[Term, Offset]:
        """Where a step has one effect, counters need no chain of equations, which costs Z3 its square or more."""
        if effect is None or self._is_narrow:
            return {}
        offsets = {}
        for cell in self.symbols.changing:
            value = effect.writes.get(cell, cell)
            is_shifted = value.op is Op.ADD and len(value.args) == 2 and value.args[0] is cell
            if cell.sort != INT or cell in self._query.system.monitors:
                continue
            if value is cell or (is_shifted and value.args[1].op is Op.CONST):
                earlier = self.offsets[-1].get(cell, Offset(cell, step - 1, 0))
                offsets[cell] = earlier._replace(constant=earlier.constant + (value.args[1].value if is_shifted else 0))
        return offsets

    def _declare_cells(self, step: int) -> list[str]:
        offsets, unknown = self.offsets[step], self.symbols.unknown
        if not offsets:
            return [at_step(self._cells, step)]
        others = [cell for cell in self.symbols.changing if cell not in offsets]
        return self.text.declarations(others, step, is_bounded=False) + [
            f"(define-fun {unknown(cell, step)} () Int (+ {unknown(cell, each.step)} {numeral(each.constant, INT)}))"
            for cell, each in offsets.items()
        ]

    def _at_any(self, nodes: frozenset[int], step: int) -> str:
        return disjunction(self.text.at_all([(0, node) for node in sorted(self.places[step][0] & nodes)], step))

    def taken(self, transition: Transition, step: int) -> str:
        if not is_possible(transition, self.places[step - 1], self.places[step]):
            return "false"
        return conjunction(self.text.conditions_of_taking(transition, step, step - 1))

    def holds(self, term: Term, step: int) -> str:
        return self._printer.formula([term], lambda atom: self.text.atom(atom, step, self.places[step]), conjunction)

    def finish(self, length: int) -> Finish:
        """That the first `length` steps are an answer."""
        if length not in self._finishes:
            self._finishes[length] = self._new_finish(length)
        return self._finishes[length]

    def _new_finish(self, length: int) -> Finish:
        text, places = self.text, self.places[length]
        by_test: dict[Action, list[Ending]] = {}
        for ending in self._endings.within(places):
            by_test.setdefault(ending.test, []).append(ending)
        choices = [each for test in by_test for each in test.choices]
        self.script.write(*text.declarations(choices, f"{length}.end", is_bounded=True))
        ways = []
        for test, endings in by_test.items():
            is_there = disjunction([conjunction(text.at_all(ending.sources, length)) for ending in endings])
            ways.append(f"(and {is_there} {at_step(text.action(test, Phase.END, places), length)})")
        groups = {self.script.literal(way): endings for way, endings in zip(ways, by_test.values())}

        def atom(term: Term) -> str:
            if term.op is Op.PATTERN:
                return self._patterns.holds(term.value, length)
            return text.atom(term, length, places)

        shared = [live(length), self._printer.formula([self._query.condition], atom, conjunction)]
        literal = self.script.literal(conjunction([*shared, disjunction(list(groups))]))
        return Finish(conjunction([*shared, disjunction(ways)]), literal, groups)
