"""A model's steps as guarded commands. This is the one place that says what a step is."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from cyclone_py import limits
from cyclone_py.diagnostics import Code, Diagnostic, SpecError
from cyclone_py.model.core import NOTHING, Action, Model, in_sequence
from cyclone_py.system.channels import Channels
from cyclone_py.system.core import Location, Transition
from cyclone_py.system.edges import Edges, InForce, always
from cyclone_py.system.predicates import for_some, is_at
from cyclone_py.terms.term import Term, variables_in


class Transitions:
    """Raises SpecError if the model cannot run. A transition's key is its place in `all`."""

    def __init__(self, model: Model, in_force: InForce = always) -> None:
        self.model, self.terms = model, model.terms
        for machine in model.machines:
            if machine.start is None:
                raise self._refusal(Code.GRAPH, "the graph needs a start node")
        self.edges = Edges(model, in_force)
        self.channels = Channels(self.edges)
        self._with_history: dict[Action, Action] = {}
        if self.channels.has_more_handshakes_than(limits.EXPANSION):
            raise self._refusal(Code.LIMIT, f"there are more handshakes than the limit of {limits.EXPANSION:,}")
        self.all = list(self._transitions())

    def _refusal(self, code: Code, message: str) -> SpecError:
        return SpecError(Diagnostic(code, message, self.model.source.excerpt(self.model.syntax.name)))

    def _transitions(self) -> Iterator[Transition]:
        edges, ends, key = self.edges, self.channels.ends, 0
        for number, link in enumerate(self.model.links):
            if number not in ends:
                yield Transition(key, (edges.move(number),), edges.gate(link), self._remembering(edges.effect(link)))
                key += 1
                continue
            for moves, gate, effect, transfer in self.channels.exchanges(ends[number]):
                yield Transition(key, moves, gate or NOTHING, self._remembering(effect), transfer)
                key += 1

    def _remembering(self, effect: Action) -> Action:
        """With the values that `old` reads."""
        if not self.model.history:
            return effect
        if effect not in self._with_history:
            writes = {**effect.writes, **self.model.history}
            self._with_history[effect] = Action(effect.choices, effect.checks, writes)
        return self._with_history[effect]

    def start(self, setup: Action, *between: Action) -> Action:
        """The setup, then whatever binds the starting values, then each start node's body."""
        model = self.model
        bodies = [self.edges.bodies[machine.start] for machine in model.machines if machine.start is not None]
        placed = Action(writes=self.starting_locations)
        whole = in_sequence(self.terms, [placed, setup, *between, *bodies, Action(writes=model.history)])
        writes = {cell: value for cell, value in whole.writes.items() if cell not in self.starting_locations}
        return Action(whole.choices, whole.checks, writes)

    @cached_property
    def starting_locations(self) -> dict[Term, Term]:
        return {each.location: self.terms.const((each.start or 0) - each.nodes.start) for each in self.model.machines}

    def arrival(self, transition: Transition) -> Action:
        """The transition's effect, with its moves as writes, so that what follows can read the new locations."""
        moved = {self.model.machines[move.machine].location: self.terms.const(move.target) for move in transition.moves}
        return Action(transition.effect.choices, transition.effect.checks, transition.effect.writes | moved)

    def guard_readings(self) -> Iterator[tuple[Sequence[Location], Action]]:
        """What is checked in a state to see which steps are on, and where the machines are when it is."""
        for number, link in enumerate(self.model.links):
            move, end = self.edges.move(number), self.channels.ends.get(number)
            edge = self.model.edges[link.edge]
            if end:
                yield [move[:2]], Action(edge.picks, [*self.edges.committed_rule([link]), *end.early])
            elif edge.offer or edge.guard_reading:
                yield [move[:2]], Action(edge.picks, self.edges.guard_reading(link))
        yield from ((each.sources, each.gate) for each in self.all if each.transfer)

    def enabled(self, transitions: Iterable[Transition]) -> Term:
        """That one of them gives a step. One that would fault counts, since the fault is reported in its place."""
        terms, ways = self.terms, dict[Location, list[Term]]()
        passes: dict[tuple[Action, Action], Term] = {}
        for each in transitions:
            gate, effect = each.gate, each.effect
            if (gate, effect) not in passes:
                binding = Action((), [check for check in (*gate.checks, *effect.checks) if not check.is_fault])
                passes[gate, effect] = for_some(terms, gate.choices + effect.choices, terms.and_(*binding.conditions))
            first, *others = each.sources
            ways.setdefault(first, []).append(
                terms.and_(*[is_at(self.model, other) for other in others], passes[gate, effect])
            )
        return terms.or_(*[terms.and_(is_at(self.model, source), terms.or_(*group)) for source, group in ways.items()])

    @cached_property
    def deadlock(self) -> Term:
        return self.terms.not_(self.enabled(self.all))

    def resolved(self, term: Term) -> Term:
        """With the meaning of `deadlock` in the word's place."""
        if self.model.deadlock not in variables_in([term]):
            return term
        return self.terms.substitute([term], {self.model.deadlock: self.deadlock})[0]

    def resolved_action(self, action: Action) -> Action:
        if self.model.deadlock not in variables_in([check.holds for check in action.checks]):
            return action
        return action.substituted(self.terms, {self.model.deadlock: self.deadlock})
