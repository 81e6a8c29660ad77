"""A query as Horn clauses for Z3's Spacer.

One machine gets a relation for each node. Several share one relation, whose arguments include a Bool for each node.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from cyclone_py.budget import Inapplicable, Meter
from cyclone_py.smt.encoding import locations_of
from cyclone_py.smt.library import z3
from cyclone_py.smt.printer import Printer
from cyclone_py.smt.reader import Reader
from cyclone_py.smt.solver import Context
from cyclone_py.smt.step import Phase, Places, StepText, locations_in, targets_of
from cyclone_py.smt.symbols import NOW, THEN, Symbols, at_step
from cyclone_py.smt.text import conjunction, disjunction, none_together, sort_name
from cyclone_py.system.core import Ending, Location, Query, Transition
from cyclone_py.terms.term import Term, conjuncts

# These are turned off: each relation must survive, so that its invariant can be read back.
_REWRITES = ("slice", "inline_linear", "inline_eager", "subsumption_checker", "tail_simplifier_pve")
_MOST_CHARACTERS = 20_000_000


class HornClauses:
    """`known` are facts about every reachable state, which each clause may assume. The condition is left out."""

    def __init__(self, query: Query, known: Sequence[Term] = ()) -> None:
        system = self._system = query.system
        self._endings, self._known = query.endings, system.terms.and_(*known)
        self._symbols = Symbols(system)
        self._text = StepText(system, Printer(locations_of(system)), self._symbols)
        self._everywhere = tuple([frozenset(range(len(machine.nodes))) for machine in system.machines])
        self._is_single = len(system.machines) == 1
        self._relations = sorted(self._everywhere[0]) if self._is_single else [0]
        self._node_arguments = [] if self._is_single else locations_in(self._everywhere)
        rules, size = [], 0
        for rule in self._rules():
            rules.append(at_step(rule, 1))
            size += len(rule)
            if size > _MOST_CHARACTERS:
                raise Inapplicable("the model is too large for Spacer")
        if self._text.printer.undefined or self._text.printer.has_z3_power:
            raise Inapplicable("Spacer cannot reason about powers and divisions by zero")
        self._script = "\n".join([*self._declarations(query), *rules, "(query finished)"])

    def solve(self, context: Context, meter: Meter) -> list[Term] | None:
        """Facts that are inductive and allow no ending, or None if a run has one. Raises TurnOver and Undecided."""
        meter.checkpoint()
        spacer = z3.Fixedpoint(ctx=context.z3)
        spacer.set(engine="spacer", **{f"xform.{name}": False for name in _REWRITES})
        meter.spend(len(self._script) / context.rates.characters)
        query = partial(spacer.query, *spacer.parse_string(self._script))
        if context.decide(spacer, query, meter, context.rates.spacer_resources):
            return None
        return self._facts(spacer.get_answer())

    def _declarations(self, query: Query) -> list[str]:
        symbols, steps = self._symbols, (0, 1, "1.end")
        sorts = " ".join([*(sort_name(cell.sort) for cell in symbols.cells), *("Bool" for _ in self._node_arguments)])
        unknowns = [*symbols.cells, *(each for action in query.actions() for each in action.choices)]
        variables = {symbols.unknown(each, step): sort_name(each.sort) for each in unknowns for step in steps}
        variables |= {symbols.node(each, step): "Bool" for each in locations_in(self._everywhere) for step in (0, 1)}
        return [
            "(declare-rel finished ())",
            *(f"(declare-rel reached{number} ({sorts}))" for number in self._relations),
            *(f"(declare-var {symbol} {sort})" for symbol, sort in variables.items()),
        ]

    def _rules(self) -> Iterator[str]:
        system, text = self._system, self._text
        starts = [(machine, system.start_of(machine)) for machine in range(len(system.machines))]
        yield self._arrival([*text.bounds(system.start.choices, NOW), text.start()], starts)
        for transition in system.transitions:
            for sources in self._cases(transition.sources):
                yield self._step(transition, sources)
        for ending in self._endings:
            for sources in self._cases(ending.sources):
                yield self._ending(ending, sources)

    def _cases(self, sources: Sequence[Location]) -> list[Sequence[Location]]:
        return [[(0, node)] for node in self._relations] if self._is_single and not sources else [sources]

    def _places(self, locations: Sequence[Location]) -> Places:
        nodes = dict(locations)
        return tuple([frozenset([nodes[i]]) if i in nodes else every for i, every in enumerate(self._everywhere)])

    def _relation(self, locations: Sequence[Location], step: str) -> str:
        name = f"reached{locations[0][1] if self._is_single else 0}"
        cells = [self._symbols.unknown(cell, step) for cell in self._symbols.cells]
        arguments = [*cells, *self._text.at_all(self._node_arguments, step)]
        return f"({name} {' '.join(arguments)})" if arguments else name

    def _state(self, locations: Sequence[Location], step: str) -> list[str]:
        """A reachable state in which some machines are at these locations."""
        text, places = self._text, self._places(locations)
        known = text.printer.formula([self._known], lambda atom: text.atom(atom, step, places), conjunction)
        parts = [
            self._relation(locations, step),
            *text.at_all(locations, step),
            *text.bounds(self._symbols.cells, step),
        ]
        for machine, nodes in enumerate(() if self._is_single else self._everywhere):
            literals = text.at_all([(machine, node) for node in sorted(nodes)], step)
            parts += [disjunction(literals), none_together(literals)]
        return [*parts, known]

    def _arrival(self, body: Sequence[str], targets: Sequence[Location]) -> str:
        text, node, moved = self._text, self._symbols.node, dict(targets)
        others = [
            f"(not {node(each, NOW)})" if each[0] in moved else f"(= {node(each, NOW)} {node(each, THEN)})"
            for each in self._node_arguments
            if each not in targets
        ]
        observed = [*text.bounds(self._system.observer.choices, NOW), text.observation(self._places(targets))]
        premise = conjunction([*body, *text.at_all(targets, NOW), *others, *observed])
        return f"(rule (=> {premise} {self._relation(targets, NOW)}))"

    def _step(self, transition: Transition, sources: Sequence[Location]) -> str:
        text, body = self._text, self._state(sources, THEN)
        for action in (transition.gate, transition.effect):
            body += [*text.bounds(action.choices, NOW), text.action(action, Phase.MOVE, self._places(sources))]
        written = {*transition.effect.writes, *self._system.monitors}
        body += [text.unchanged(cell) for cell in self._symbols.changing if cell not in written]
        return self._arrival(body, targets_of(transition) or sources)

    def _ending(self, ending: Ending, sources: Sequence[Location]) -> str:
        text = self._text
        test = [
            *text.bounds(ending.test.choices, f"{NOW}.end"),
            text.action(ending.test, Phase.END, self._places(sources)),
        ]
        return f"(rule (=> {conjunction([*self._state(sources, NOW), *test])} finished))"

    def _at(self, location: Location) -> Term:
        terms = self._system.terms
        return terms.eq(self._system.machines[location[0]].location, terms.const(location[1]))

    def _facts(self, answer: Any) -> list[Term]:
        terms, facts = self._system.terms, list[Term]()
        arguments = [*self._symbols.cells, *map(self._at, self._node_arguments)]
        numbers = {f"reached{number}": number for number in self._relations}
        for definition in answer.children() if z3.is_and(answer) else [answer]:
            body = definition.body() if z3.is_quantifier(definition) else definition
            if not z3.is_eq(body) and not z3.is_not(body):
                continue
            head, meaning = body.children() if z3.is_eq(body) else (body.arg(0), z3.BoolVal(False, body.ctx))
            if z3.is_app(head) and head.decl().name() in numbers:
                variables = {z3.get_var_index(each): term for each, term in zip(head.children(), arguments)}
                where = [self._at((0, numbers[head.decl().name()]))] if self._is_single else []
                invariant = Reader(terms, variables).term(meaning)
                facts += [terms.implies(terms.and_(*where), fact) for fact in conjuncts([invariant])]
        return facts
