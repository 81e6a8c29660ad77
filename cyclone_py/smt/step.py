"""One step of a system as a template. Machines lie side by side, with a Bool for each node that one can be at."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import Generic, TypeAlias, TypeVar

from cyclone_py.model.core import Action
from cyclone_py.smt.printer import Printer
from cyclone_py.smt.symbols import NOW, THEN, Symbols, live
from cyclone_py.smt.text import at_most, conjunction, disjunction, sort_name
from cyclone_py.system.core import Ending, Location, System, Transition
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, default_value

T = TypeVar("T", Transition, Ending)

# For each machine, the nodes that it can be at in some state of a run.
Places: TypeAlias = tuple[frozenset[int], ...]


class Phase(Enum):
    # Reads the state before the step.
    MOVE = auto()
    # Reads the state after it, but the monitors before it.
    OBSERVE = auto()
    # Reads the state after it, and has choices of its own.
    END = auto()


def locations_in(places: Places) -> list[Location]:
    return [(machine, node) for machine, nodes in enumerate(places) for node in sorted(nodes)]


class BySource(Generic[T]):
    """Finds what can start from some places without looking at all the rest."""

    def __init__(self, items: Iterable[T]) -> None:
        self._groups: dict[tuple[Location, ...], list[T]] = {}
        for item in items:
            self._groups.setdefault(item.sources[:1], []).append(item)

    def within(self, places: Places) -> list[T]:
        keys = [(), *((location,) for location in locations_in(places))]
        near = [item for key in keys for item in self._groups.get(key, ())]
        return [item for item in near if all(node in places[machine] for machine, node in item.sources)]


class StepText:
    def __init__(self, system: System, printer: Printer, symbols: Symbols, *, is_standard: bool = False) -> None:
        self.system, self.printer, self.symbols, self._is_standard = system, printer, symbols, is_standard
        self.transitions = BySource(system.transitions)
        # In a plain graph the one machine moves at every step, so its nodes say much of which transition is taken.
        self.is_plain = len(system.machines) == 1 and all(each.moves for each in system.transitions)
        self._implicit = _implied_by_their_ends(system.transitions) if self.is_plain else set()
        self._machines = {machine.location: number for number, machine in enumerate(system.machines)}
        self._cells, self._monitors = set(symbols.cells), set(system.monitors)
        self._texts: dict[tuple[Action, Phase, Places | None], str] = {}

    def atom(self, term: Term, step: object, places: Places) -> str:
        if term.op is Op.VAR:
            return self.symbols.unknown(term, step)
        machine, node = self._machines[term.args[0]], term.args[1].value
        return self.symbols.node((machine, node), step) if node in places[machine] else "false"

    def at_all(self, locations: Iterable[Location], step: object) -> list[str]:
        return [self.symbols.node(location, step) for location in locations]

    def conditions_of_taking(self, transition: Transition, step: object, previous: object) -> list[str]:
        if transition.key in self._implicit:
            return [*self.at_all(transition.sources, previous), *self.at_all(targets_of(transition), step)]
        return [_literal(transition, step)]

    def action(self, action: Action, phase: Phase, places: Places) -> str:
        """`places` belong to the state whose locations the action reads."""
        if known := self._texts.get((action, phase, None)) or self._texts.get((action, phase, places)):
            return known
        conditions, reads_location = action.conditions, False
        own_choices = set(action.choices) if phase is Phase.END else set()
        earlier = {Phase.MOVE: self._cells, Phase.OBSERVE: self._monitors, Phase.END: set()}[phase]

        def name(atom: Term) -> str:
            nonlocal reads_location
            if atom.op is not Op.VAR:
                reads_location = True
                return self.atom(atom, THEN if phase is Phase.MOVE else NOW, places)
            if atom in own_choices:
                return self.symbols.unknown(atom, f"{NOW}.end")
            return self.symbols.unknown(atom, THEN if atom in earlier else NOW)

        def combine(texts: list[str]) -> str:
            equations = [
                self.printer.equation(cell, self.symbols.unknown(cell, NOW), value, text)
                for (cell, value), text in zip(action.writes.items(), texts[len(conditions) :])
            ]
            return conjunction([*texts[: len(conditions)], *equations])

        text = self.printer.formula([*conditions, *action.writes.values()], name, combine)
        self._texts[action, phase, places if reads_location else None] = text
        return text

    def bounds(self, unknowns: Iterable[Term], step: object) -> list[str]:
        return [
            part for each in unknowns for part in self.printer.within_bounds(each, self.symbols.unknown(each, step))
        ]

    def declarations(self, unknowns: Iterable[Term], step: object, *, is_bounded: bool) -> list[str]:
        distinct = dict.fromkeys(unknowns)
        lines = [
            f"(declare-const {self.symbols.unknown(each, step)} {sort_name(self.printer.sort_of(each))})"
            for each in distinct
        ]
        return lines + [f"(assert {each})" for each in (self.bounds(distinct, step) if is_bounded else ())]

    def unchanged(self, cell: Term) -> str:
        return f"(= {self.symbols.unknown(cell, NOW)} {self.symbols.unknown(cell, THEN)})"

    def start(self) -> str:
        system = self.system
        defaults = [
            self.printer.has_value(cell, self.symbols.unknown(cell, THEN), default_value(cell))
            for cell in system.monitors
        ]
        return conjunction([*defaults, self.action(system.start, Phase.MOVE, ())])

    def observation(self, places: Places) -> str:
        observer = self.system.observer
        kept = [self.unchanged(cell) for cell in self.system.monitors if cell not in observer.writes]
        return conjunction([self.action(observer, Phase.OBSERVE, places), *kept])

    def arrival(self, places: Places) -> list[str]:
        """The state after a step: where each machine is, and what the observer does."""
        lines = [f"(declare-const {live(NOW)} Bool)"]
        for machine, nodes in enumerate(places):
            literals = self.at_all([(machine, node) for node in sorted(nodes)], NOW)
            lines += [f"(declare-const {each} Bool)" for each in literals]
            lines += [self._at_most_one(literals), f"(assert (=> {live(NOW)} {disjunction(literals)}))"]
        lines += self.declarations(self.system.observer.choices, NOW, is_bounded=True)
        return [*lines, f"(assert (=> {live(NOW)} {self.observation(places)}))"]

    def between(self, before: Places, after: Places) -> list[Transition]:
        return [each for each in self.transitions.within(before) if is_possible(each, before, after)]

    def step(self, before: Places, after: Places) -> list[str]:
        """How one of the transitions leads from one state to the next."""
        transitions = self.between(before, after)
        choices = [choice for each in transitions for part in (each.gate, each.effect) for choice in part.choices]
        lines = [*self.declarations(choices, NOW, is_bounded=True), f"(assert (=> {live(NOW)} {live(THEN)}))"]
        gates: dict[Action, list[str]] = {}
        for each in transitions:
            if each.key not in self._implicit:
                taken = _literal(each, NOW)
                ends = conjunction([*self.at_all(each.sources, THEN), *self.at_all(targets_of(each), NOW)])
                lines += [f"(declare-const {taken} Bool)", f"(assert (=> {taken} {ends}))"]
                gates.setdefault(each.gate, []).append(taken)
        rules, effects = self._one_effect(transitions) if self.is_plain else self._one_transition(transitions)
        lines += [*rules, *self._movement(transitions, before, after)]
        for action, literals in (*gates.items(), *effects.items()):
            if action.checks or action.writes:
                lines.append(f"(assert (=> {disjunction(literals)} {self.action(action, Phase.MOVE, before)}))")
        return lines + self._frames(effects)

    def _one_transition(self, transitions: Sequence[Transition]) -> tuple[list[str], dict[Action, list[str]]]:
        """The rule that a step is one transition, and for each effect the literals that make it run."""
        literals = [_literal(each, NOW) for each in transitions]
        effects: dict[Action, list[str]] = {}
        for each, literal in zip(transitions, literals):
            effects.setdefault(each.effect, []).append(literal)
        return [self._at_most_one(literals), f"(assert (=> {live(NOW)} {disjunction(literals)}))"], effects

    def _one_effect(self, transitions: Sequence[Transition]) -> tuple[list[str], dict[Action, list[str]]]:
        """The same for a plain graph, where parallel transitions may hold together if their effect is the same."""
        arrivals: dict[int, dict[Action, list[Transition]]] = {}
        for each in transitions:
            arrivals.setdefault(each.moves[0].target, {}).setdefault(each.effect, []).append(each)
        rules, effects = [], dict[Action, list[str]]()
        for node, groups in arrivals.items():
            ways = [self.symbols.node((0, node), NOW)]
            if len(groups) > 1:
                ways = [disjunction([_literal(each, NOW) for each in group]) for group in groups.values()]
                rules.append(self._at_most_one(ways))
            for effect, way in zip(groups, ways):
                effects.setdefault(effect, []).append(way)
        return rules, effects

    def _movement(self, transitions: Sequence[Transition], before: Places, after: Places) -> list[str]:
        """A machine is at a node only if it came or stayed there, and it stays or leaves by a transition."""
        node = self.symbols.node
        ways_in: dict[Location, list[str]] = {location: [] for location in locations_in(after)}
        ways_out: dict[Location, list[str]] = {location: [] for location in locations_in(before)}
        for each in transitions:
            is_implicit = each.key in self._implicit
            for source, target in zip(each.sources, targets_of(each)):
                ways_in[target].append(node(source, THEN) if is_implicit else _literal(each, NOW))
                ways_out[source].append(node(target, NOW) if is_implicit else _literal(each, NOW))
        for location in ways_in:
            if not self.is_plain and location in ways_out:
                ways_in[location].append(node(location, THEN))
                ways_out[location].append(node(location, NOW))
        return [
            *(f"(assert (=> {node(each, NOW)} {disjunction(ways)}))" for each, ways in ways_in.items()),
            *(
                f"(assert (=> (and {live(NOW)} {node(each, THEN)}) {disjunction(ways)}))"
                for each, ways in ways_out.items()
            ),
        ]

    def _frames(self, effects: Mapping[Action, Sequence[str]]) -> list[str]:
        """A cell keeps its value unless one of its writers runs."""
        writers: dict[Term, list[str]] = {cell: [] for cell in self.symbols.changing if cell not in self._monitors}
        for effect, literals in effects.items():
            for cell in effect.writes:
                writers[cell] += literals
        return [f"(assert {disjunction([*literals, self.unchanged(cell)])})" for cell, literals in writers.items()]

    def _at_most_one(self, literals: Sequence[str]) -> str:
        return f"(assert {at_most(1, literals, is_standard=self._is_standard)})"


def targets_of(transition: Transition) -> tuple[Location, ...]:
    return tuple([(move.machine, move.target) for move in transition.moves])


def is_possible(transition: Transition, before: Places, after: Places) -> bool:
    return all(move.source in before[move.machine] and move.target in after[move.machine] for move in transition.moves)


def _literal(transition: Transition, step: object) -> str:
    return f"|takes {transition.key}@{step}|"


def _implied_by_their_ends(transitions: Sequence[Transition]) -> set[int]:
    """The keys of a plain graph's transitions for which being at the two ends is the same as taking them."""
    effects: dict[int, set[Action]] = {}
    for each in transitions:
        effects.setdefault(each.moves[0].target, set()).add(each.effect)
    picking = {(each.moves[0].source, each.moves[0].target) for each in transitions if each.gate.choices}
    return {
        each.key
        for each in transitions
        for move in each.moves
        if not each.gate and len(effects[move.target]) == 1 and (move.source, move.target) not in picking
    }
