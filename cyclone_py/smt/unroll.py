"""Numbers the steps: a growing script for the runs of a system, and what it takes to end one."""

from collections.abc import Mapping, Sequence

from cyclone_py.model.core import Action, Pattern
from cyclone_py.smt.printer import ARBITRARY, Printer, conjunction, disjunction, sort_name
from cyclone_py.smt.step import StepText, at_least, at_most, at_step
from cyclone_py.system.core import BEFORE, Move, System
from cyclone_py.system.shape import Shape
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term

# With this many lengths, small counts are kept in running counters, so that the text grows linearly.
_MANY_LENGTHS, _MOST_COUNTED = 24, 8


class Unrolling:
    """With `lengths`, only the nodes that can still finish in time are kept at each step.

    With `from_anywhere`, step 0 is any state at all, for an induction.
    """

    def __init__(
        self,
        system: System,
        printer: Printer,
        lengths: Sequence[int] | None = None,
        *,
        from_anywhere: bool = False,
        is_portable: bool = False,
    ) -> None:
        self.system, self.printer, self.lengths, self.from_anywhere = system, printer, lengths, from_anywhere
        self.text = StepText(system, printer, is_portable=is_portable)
        self.shape = Shape(system)
        self.possible: list[frozenset[int]] = []
        self._script: list[str] = []
        self._templates: dict[tuple[frozenset[int], frozenset[int]], str] = {}
        self._declared: set[str] = set()
        self._counted: dict[Term, int] = {}

    def take_script(self) -> str:
        """The commands since the last call."""
        missing = [name for name in self.printer.needs_arbitrary if name not in self._declared]
        self._declared.update(missing)
        head = [
            f"(declare-fun {name}!0 ({sort_name(ARBITRARY[name])}) {sort_name(ARBITRARY[name])})" for name in missing
        ]
        script, self._script = self._script, []
        return "\n".join([*head, *script])

    def add(self, formula: str) -> None:
        self._script.append(f"(assert {formula})")

    def literal(self, name: str, implied: str) -> str:
        self._script.append(f"(declare-const |{name}| Bool)\n(assert (=> |{name}| {implied}))")
        return f"|{name}|"

    def extend(self) -> int:
        """Add one step, and return the size of its text."""
        step, text = len(self.possible), self.text
        nodes, sources = self._nodes_at(step), self.possible[-1] if step else frozenset([BEFORE])
        if step == 0:
            self._script += text.declarations(text.fixed, 0, is_bounded=self.from_anywhere)
            self._script += text.declarations(self.system.monitors, -1, is_bounded=False)
        if (sources, nodes) not in self._templates:
            is_free = self.from_anywhere and step == 0
            lines = text.arrival(sorted(nodes)) + ([] if is_free else text.transition(sources, sorted(nodes)))
            self._templates[sources, nodes] = "\n".join(lines)
        self._script.append(at_step(self._templates[sources, nodes], step))
        size = len(self._script[-1])
        if step == 0 and self.from_anywhere:
            self.add(self.within({cell: self.printer.bounds_of(cell) for cell in text.changing}, 0))
        elif step == 0:
            self.add(conjunction([f"(not {text.symbol(cell, -1)})" for cell in self.system.monitors]))
        self.possible.append(nodes)
        return size

    def _nodes_at(self, step: int) -> frozenset[int]:
        if self.from_anywhere:
            return frozenset(
                node for node, distance in enumerate(self.shape.steps_from_start) if distance <= len(self.system.names)
            )
        nodes = self.shape.from_start[step]
        if self.lengths is None:
            return nodes
        if len(self.lengths) == 1:
            return nodes & self.shape.to_finish[self.lengths[0] - step]
        return frozenset(node for node in nodes if step + self.shape.steps_to_finish[node] <= self.lengths[-1])

    def within(self, ranges: Mapping[Term, tuple[float, float]], step: int) -> str:
        return conjunction(
            [
                part
                for cell, bounds in ranges.items()
                for part in self.printer.within(cell, self.text.symbol(cell, step), bounds)
            ]
        )

    def live(self, step: int) -> str:
        return f"|live@{step}|"

    def at_any(self, nodes: Sequence[int] | frozenset[int], step: int) -> str:
        return disjunction([self.text.node(node, step) for node in sorted(self.possible[step].intersection(nodes))])

    def taken(self, move: Move, step: int) -> str:
        is_possible = move.target in self.possible[step] and (
            move.source in self.possible[step - 1] if step else move.source == BEFORE
        )
        return self.text.taken(move, step, step - 1) if is_possible else "false"

    def holds(self, term: Term, step: int) -> str:
        return self.printer.formula([term], lambda each: self.text.symbol(each, step), conjunction)

    def ending(self, length: int) -> str:
        """The formula that says that the first `length` steps are an answer. Call it once for a length."""
        groups: dict[Action, list[int]] = {}
        for node in sorted(self.possible[length].intersection(self.system.finish)):
            groups.setdefault(self.system.finish[node], []).append(node)
        choices = dict.fromkeys(each for action in groups for each in action.choices)
        self._script += self.text.declarations(choices, length, is_bounded=True)
        ways = [
            f"(and {self.at_any(nodes, length)} {at_step(self.text.action(action, 'finish'), length)})"
            for action, nodes in groups.items()
        ]
        condition = self.printer.formula([self.system.condition], lambda atom: self._atom(atom, length), conjunction)
        return f"(and {disjunction(ways)} {condition})"

    def _occurs(self, pattern: Pattern, start: int) -> str:
        parts = [
            self.at_any(nodes, step) if wanted else f"(not {self.at_any(nodes, step)})"
            for step, (wanted, nodes) in enumerate(pattern.slots, start)
        ]
        return "false" if "false" in parts else conjunction(parts)

    def _atom(self, atom: Term, length: int) -> str:
        if atom.op is Op.VAR:
            return self.text.symbol(atom, 0)
        pattern: Pattern = atom.value
        last = length + 1 - len(pattern.slots)
        if pattern.offset is not None:
            start = last - pattern.offset if pattern.from_end else pattern.offset
            return self._occurs(pattern, start) if 0 <= start <= last else "false"
        most = None if pattern.most is None or pattern.most > last else pattern.most
        top = pattern.least if most is None else most + 1
        if self.lengths and len(self.lengths) >= _MANY_LENGTHS and last >= _MOST_COUNTED >= top:
            least = self._reached(atom, pattern.least, last)
            return least if most is None else f"(and {least} (not {self._reached(atom, most + 1, last)}))"
        occurrences = [text for start in range(last + 1) if (text := self._occurs(pattern, start)) != "false"]
        parts = [at_least(pattern.least, occurrences, is_portable=self.text.is_portable)]
        return conjunction(
            parts if most is None else [*parts, at_most(most, occurrences, is_portable=self.text.is_portable)]
        )

    def _reached(self, atom: Term, count: int, last: int) -> str:
        """That the pattern starts at least `count` times at indices up to `last`."""
        number = self._counted.setdefault(atom, len(self._counted))

        def name(times: int, start: int) -> str:
            return "true" if times == 0 else "false" if start < 0 else f"|count {number} {times}@{start}|"

        for times in range(1, count + 1):
            first = last + 1
            while first > 0 and name(times, first - 1) not in self._declared:
                first -= 1
            for start in range(first, last + 1):
                self._declared.add(name(times, start))
                self._script.append(f"(declare-const {name(times, start)} Bool)")
                grows = f"(and {name(times - 1, start - 1)} {self._occurs(atom.value, start)})"
                self.add(f"(= {name(times, start)} (or {name(times, start - 1)} {grows}))")
        return name(count, last)


def export_script(system: System, printer: Printer, lengths: Sequence[int], most_characters: int) -> str | None:
    """The whole query in standard SMT-LIB 2, or None if it is too long."""
    unrolling, size, endings = Unrolling(system, printer, lengths, is_portable=True), 0, []
    for length in lengths:
        while len(unrolling.possible) <= length and size <= most_characters:
            size += unrolling.extend()
        if size > most_characters:
            return None
        ending = f"(and {unrolling.live(length)} {unrolling.ending(length)})"
        endings.append(unrolling.literal(f"ends@{length}", ending))
        size += len(ending)
    unrolling.add(disjunction(endings))
    return f"(set-logic ALL)\n{unrolling.take_script()}\n(check-sat)\n"
