"""One step of a system as text in which two marks stand for the step numbers."""

import re
from collections.abc import Iterable, Sequence

from cyclone_py.model.core import Action
from cyclone_py.smt.printer import NarrowPrinter, Printer, conjunction, disjunction, sort_name
from cyclone_py.system.core import BEFORE, Move, System
from cyclone_py.terms.term import Term

THEN, NOW = "\x01", "\x02"


def at_step(template: str, step: int) -> str:
    return template.replace(THEN, str(step - 1)).replace(NOW, str(step))


def at_most(count: int, literals: Sequence[str], *, is_portable: bool = False) -> str:
    if count < 0 or count >= len(literals):
        return "false" if count < 0 else "true"
    if count == 0:
        return f"(not {disjunction(literals)})"
    if count == 1 and len(literals) <= 4:
        return conjunction([f"(not (and {a} {b}))" for i, a in enumerate(literals) for b in literals[:i]])
    if is_portable:
        return f"(<= (+ {' '.join(f'(ite {each} 1 0)' for each in literals)}) {count})"
    return f"((_ at-most {count}) {' '.join(literals)})"


def at_least(count: int, literals: Sequence[str], *, is_portable: bool = False) -> str:
    return disjunction(literals) if count == 1 else f"(not {at_most(count - 1, literals, is_portable=is_portable)})"


class StepText:
    """Names the system's unknowns, and writes its actions and whole steps."""

    def __init__(self, system: System, printer: Printer, *, is_portable: bool = False) -> None:
        self.system, self.printer, self.is_portable = system, printer, is_portable
        self._names = {cell: cell.value.name for cell in system.cells}
        self._cells, self._monitors = set(system.cells), set(system.monitors)
        later = [move.effect for move in system.all_moves() if move.source != BEFORE]
        written = {cell for action in dict.fromkeys([*later, *system.watch]) for cell in action.writes}
        self.changing = [cell for cell in system.cells if cell in written or cell in self._monitors]
        # A cell that only the start writes has one symbol for the whole run.
        self.fixed = dict.fromkeys(
            [*(cell for cell in system.cells if cell not in written and cell not in self._monitors), *system.switches]
        )
        self.arrivals: list[list[Move]] = [[] for _ in system.names]
        for move in system.all_moves():
            self.arrivals[move.target].append(move)
        self._effects = [
            {effect: i for i, effect in enumerate(dict.fromkeys([move.effect for move in moves]))}
            for moves in self.arrivals
        ]
        self._picking = {(move.source, move.target) for move in system.all_moves() if move.gate.choices}
        self._texts: dict[tuple[Action, str], str] = {}

    def symbol(self, term: Term, step: object) -> str:
        if term not in self._names:
            self._names[term] = f"{re.sub(r'[^A-Za-z0-9_]+', '.', term.value.name)}!{len(self._names)}"
        return f"|{self._names[term]}@{0 if term in self.fixed else step}|"

    def node(self, node: int, step: object) -> str:
        return "true" if node == BEFORE else f"|at {self.system.names[node]}@{step}|"

    def has_own_literal(self, move: Move) -> bool:
        """Otherwise being at its two ends is the same as taking it."""
        return bool(move.gate) or len(self._effects[move.target]) > 1 or (move.source, move.target) in self._picking

    def taken(self, move: Move, step: object, previous: object) -> str:
        if self.has_own_literal(move):
            return f"|move {move.key}@{step}|"
        return f"(and {self.node(move.source, previous)} {self.node(move.target, step)})"

    def action(self, action: Action, role: str) -> str:
        """A `move` reads the old state; a `finish` the new; a `watch` the new, but the old monitors."""
        if (action, role) not in self._texts:
            stale = {"move": self._cells, "watch": self._monitors, "finish": ()}[role]
            count = len(action.conditions)

            def combine(texts: list[str]) -> str:
                writes = zip(action.writes.items(), texts[count:])
                return conjunction(
                    [
                        *texts[:count],
                        *(
                            self.printer.equation(cell, self.symbol(cell, NOW), value, text)
                            for (cell, value), text in writes
                        ),
                    ]
                )

            roots = [*action.conditions, *action.writes.values()]
            self._texts[action, role] = self.printer.formula(
                roots, lambda term: self.symbol(term, THEN if term in stale else NOW), combine
            )
        return self._texts[action, role]

    def declarations(self, unknowns: Iterable[Term], step: object, *, is_bounded: bool) -> list[str]:
        lines = []
        for term in unknowns:
            symbol = self.symbol(term, step)
            lines.append(f"(declare-const {symbol} {sort_name(self.printer.sort_of(term))})")
            if is_bounded:
                lines += [
                    f"(assert {each})" for each in self.printer.within(term, symbol, self.printer.bounds_of(term))
                ]
        return lines

    def arrival(self, nodes: Sequence[int]) -> list[str]:
        """The state at a step: which node it is at, and what that node's watch does."""
        literals = [self.node(node, NOW) for node in nodes]
        lines = [f"(declare-const {each} Bool)" for each in (*literals, f"|live@{NOW}|")]
        lines += [
            f"(assert {at_most(1, literals, is_portable=self.is_portable)})",
            f"(assert (=> |live@{NOW}| {disjunction(literals)}))",
        ]
        watchers: dict[Action, list[str]] = {}
        for node, literal in zip(nodes, literals):
            if self.system.watch[node]:
                watchers.setdefault(self.system.watch[node], []).append(literal)
        # A narrowed cell's proven range is implied, but stating it speeds the SAT solver up.
        lines += self.declarations(self.changing, NOW, is_bounded=isinstance(self.printer, NarrowPrinter))
        lines += self.declarations(
            dict.fromkeys(each for action in watchers for each in action.choices), NOW, is_bounded=True
        )
        lines += [
            f"(assert (=> {disjunction(group)} {self.action(action, 'watch')}))" for action, group in watchers.items()
        ]
        return lines + self._frames(self.system.monitors, watchers)

    def transition(self, sources: frozenset[int], nodes: Sequence[int]) -> list[str]:
        """How a step gets to its node. A run may stop, so nothing is forced unless the step is `live`."""
        moves = {node: [move for move in self.arrivals[node] if move.source in sources] for node in nodes}
        every = [move for group in moves.values() for move in group]
        parts = dict.fromkeys([part for move in every for part in (move.gate, move.effect)])
        lines = self.declarations(dict.fromkeys(each for part in parts for each in part.choices), NOW, is_bounded=True)
        gated: dict[Action, list[str]] = {}
        affected: dict[Action, list[str]] = {}
        onward: dict[int, list[str]] = {source: [] for source in sorted(sources)}
        for node, arrivals in moves.items():
            here, supports = self.node(node, NOW), dict[Action, list[str]]()
            for move in arrivals:
                support = source = self.node(move.source, THEN)
                if self.has_own_literal(move):
                    support = self.taken(move, NOW, THEN)
                    lines += [f"(declare-const {support} Bool)", f"(assert (=> {support} (and {source} {here})))"]
                    gated.setdefault(move.gate, []).append(support)
                supports.setdefault(move.effect, []).append(support)
                onward[move.source].append(support if self.has_own_literal(move) else here)
            ways = [here] if len(supports) == 1 else [disjunction(group) for group in supports.values()]
            lines.append(f"(assert (=> {here} {disjunction([each for group in supports.values() for each in group])}))")
            if len(ways) > 1:
                lines.append(f"(assert {at_most(1, ways, is_portable=self.is_portable)})")
            for effect, way in zip(supports, ways):
                affected.setdefault(effect, []).append(way)
        for action, group in (*gated.items(), *affected.items()):
            if action.checks or action.writes:
                lines.append(f"(assert (=> {disjunction(group)} {self.action(action, 'move')}))")
        if BEFORE in sources:
            return lines
        lines.append(f"(assert (=> |live@{NOW}| |live@{THEN}|))")
        lines += [
            f"(assert (=> (and |live@{NOW}| {self.node(source, THEN)}) {disjunction(group)}))"
            for source, group in onward.items()
        ]
        return lines + self._frames([cell for cell in self.changing if cell not in self._monitors], affected)

    def _frames(self, cells: Iterable[Term], actions: dict[Action, list[str]]) -> list[str]:
        """A cell keeps its value unless one of its writers runs."""
        writers: dict[Term, list[str]] = {cell: [] for cell in cells}
        for action, literals in actions.items():
            for cell in action.writes:
                writers.get(cell, []).extend(literals)
        return [
            f"(assert {disjunction([*group, f'(= {self.symbol(cell, NOW)} {self.symbol(cell, THEN)})'])})"
            for cell, group in writers.items()
        ]
