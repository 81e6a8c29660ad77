"""Answers queries by listing every run. Edges, the else rule and loops are read from the syntax tree."""

import math
from functools import reduce
from typing import NamedTuple

from cyclone_py.diagnostics import Problems
from cyclone_py.source import Source
from cyclone_py.syntax import tree
from cyclone_py.syntax.parser import parse
from tests.reference.interpreter import Execution, Faulted, Program, every_way

MOST_VISITS = 4_000


class TooBig(Exception):
    pass


class Visit(NamedTuple):
    node: str
    picks: tuple
    state: dict
    edge: tree.Edge | None = None


class Explorer:
    def __init__(self, text, dropped=()):
        self.spec = parse(Problems(Source("reference", text)))
        self.program, self.goal = Program(dropped), self.spec.goal
        self.nodes = {node.name.text: node for node in self.spec.nodes}
        self.start = next(name for name in self.nodes if "start" in self.modifiers(name))
        self.asserts = [item for item in self.goal.items if isinstance(item, tree.Assert)]
        query = self.goal.query
        chosen = {name.text for name in query.invariants}
        self.invariants = [each for each in self.spec.invariants if each.name.text in chosen or not chosen]
        finals = {name for name in self.nodes if "final" in self.modifiers(name)}
        self.targets = finals | {name.text for name in query.reach} or set(self.nodes)
        written = sorted({int(each.text) for each in query.lengths})
        self.lengths = range(1, written[0] + 1) if query.mode == "upto" else written
        self.visits = 0

    def modifiers(self, name):
        return {each.text for each in self.nodes[name].modifiers}

    def enter(self, code, name):
        if self.modifiers(name) and "abstract" not in self.modifiers(name):
            code.run(self.nodes[name].body)

    def read(self, syntax, state, bound=None):
        """A pure expression's value, or Faulted."""
        return next(every_way(lambda choose: Execution(self.program, state, choose, bound).value(syntax)))

    def first_visits(self):
        def begin(choose):
            code = Execution(self.program, {}, choose)
            for declaration in self.spec.declarations:
                code.declare(declaration)
            for each in filter(self.reads_only_starting_values, self.asserts):
                code.require(each.claim, code.value(each.claim))
            self.enter(code, self.start)
            return Visit(self.start, (), code.state)

        return list(every_way(begin))

    def reads_only_starting_values(self, assertion):
        constants = {
            each.name.text
            for item in self.spec.declarations
            if getattr(item, "constant", False)
            for each in item.declarators
        }

        def is_fixed(syntax):
            if isinstance(syntax, tree.Call) and syntax.name.text == "initial":
                return all(map(is_fixed, getattr(syntax.arguments[0], "indices", ())))
            if isinstance(syntax, tree.Chain | tree.Unary):
                return all(map(is_fixed, getattr(syntax, "operands", None) or [syntax.operand]))
            return isinstance(syntax, tree.Literal) or (isinstance(syntax, tree.Name) and syntax.text in constants)

        return not assertion.mode and not assertion.nodes and is_fixed(assertion.claim)

    def targets_of(self, edge, source):
        listed = [name.text for name in edge.targets]
        ends = [name for name in self.nodes if name not in listed] if edge.closure else listed
        pairs = {(a.text, b) for a in edge.sources for b in ends if edge.closure != "+" or a.text != b}
        return sorted({b for a, b in pairs if a == source} | {a for a, b in pairs if edge.two_way and b == source})

    def picks_of(self, edge, state, *, tests_guard=True):
        """The picks that pass the guard. Faulted stands for each reading that faults."""

        def pick(choose):
            code = Execution(self.program, state, choose)
            for binding in edge.fields.select:
                code.locals[binding.name.text] = choose(code.kind(binding.domain).values)
            if tests_guard and edge.fields.guard:
                code.require(edge.fields.guard, code.value(edge.fields.guard))
            return dict(code.locals)

        return list(every_way(pick))

    def is_guarded(self, edge):
        return bool(edge.fields.guard) or (edge.xta and not edge.fields.loop)

    def blocks(self, edge, picks):
        """Whether the edge has a guard, still in force, that some pick passes."""
        return self.is_guarded(edge) and bool(picks) and (edge.fields.guard or edge).start not in self.program.dropped

    def enabled(self, visit):
        """The edges that may be taken, each with its picks."""
        state = visit.state
        leaving = [edge for edge in self.spec.edges if self.targets_of(edge, visit.node)]
        offered = []
        for edge in (each for each in leaving if each.fields.loop):
            bounds = [self.read(each, state) if each else math.inf for each in edge.fields.loop.bounds] or [0, math.inf]
            done = state.get(("loop", visit.node), 0)
            if done < bounds[0]:
                return [(edge, self.picks_of(edge, state, tests_guard=False))]
            if done < bounds[-1]:
                offered.append((edge, self.picks_of(edge, state)))
                if self.blocks(*offered[0]):
                    return offered
        exits = [edge for edge in leaving if not edge.fields.loop]
        guarded = [(edge, self.picks_of(edge, state)) for edge in exits if self.is_guarded(edge)]
        if any(self.blocks(*each) for each in guarded):
            return offered + guarded
        return offered + guarded + [(edge, self.picks_of(edge, state)) for edge in exits if not self.is_guarded(edge)]

    def next_visits(self, visit):
        """Faulted stands for each step that faults."""
        found = []
        for edge, all_picks in self.enabled(visit):
            for picks in (each for each in all_picks if each is not Faulted):
                for target in self.targets_of(edge, visit.node):
                    found += every_way(lambda choose, e=edge, p=picks, t=target: self.step(visit, e, p, t, choose))
        self.visits += len(found)
        if self.visits > MOST_VISITS:
            raise TooBig
        return found

    def step(self, visit, edge, picks, target, choose):
        code = Execution(self.program, visit.state, choose, picks)
        code.run(edge.fields.updates)
        count = ("loop", visit.node)
        # No random loop tells counts past 5 apart, and the cap keeps the states finite.
        code.state[count] = min(code.state.get(count, 0) + 1, 5) if edge.fields.loop else 0
        for name in edge.fields.breaks:
            (broken,) = (each for each in self.spec.edges if each.name and each.name.text == name.text)
            code.state["loop", broken.sources[0].text] = 0
        code.state = {key: value for key, value in code.state.items() if key[0] != "loop" or value}
        code.locals = {}
        self.enter(code, target)
        return Visit(target, as_text(picks), code.state, edge)

    def is_precondition(self, assertion):
        return assertion.mode == "always" or {name.text for name in assertion.nodes} == {self.start}

    def applies(self, claim, node):
        return not claim.nodes or node in [name.text for name in claim.nodes]

    def admitted(self, visits):
        """Those that meet the preconditions, with Faulted for any on which one faults."""
        for visit in visits:
            rules = (
                []
                if visit is Faulted
                else [each for each in self.asserts if self.is_precondition(each) and self.applies(each, visit.node)]
            )
            results = (self.holds(each.claim, visit) for each in rules)
            first_failure = next((result for result in results if result is not True), None)
            if first_failure is not False:
                yield first_failure or visit

    def holds(self, claim, visit):
        return claim.start in self.program.dropped or self.read(claim, visit.state)

    def runs_by_length(self, longest):
        """Runs that meet the preconditions. One that faults ends in Faulted."""
        runs = [[visit] for visit in self.admitted(self.first_visits())]
        for length in range(longest + 1):
            yield runs
            if length < longest:
                runs = [
                    [*run, visit]
                    for run in runs
                    if run[-1] is not Faulted
                    for visit in self.admitted(self.next_visits(run[-1]))
                ]

    def shortest_fault(self):
        longest = self.lengths[-1]
        for length, runs in enumerate(self.runs_by_length(longest)):
            for *_, visit in runs:
                if visit is Faulted or self.claims_fault(
                    visit, is_last=length in self.lengths and visit.node in self.targets
                ):
                    return length
                if length < longest and any(Faulted in picks for _, picks in self.enabled(visit)):
                    return length
        return None

    def claims_fault(self, visit, *, is_last):
        claims = [each for each in self.asserts if each.mode or each.nodes or is_last] + self.invariants
        return any(self.read(each.claim, visit.state) is Faulted for each in claims if self.applies(each, visit.node))

    def meets(self, assertion, run):
        if assertion.mode == "some":
            return any(self.holds(assertion.claim, visit) for visit in run)
        if not assertion.nodes:
            return self.holds(assertion.claim, run[-1])
        visited = {visit.node for visit in run} & {name.text for name in assertion.nodes}
        return not visited or any(
            all(self.holds(assertion.claim, visit) for visit in run if visit.node == node) for node in visited
        )

    def breaks(self, visit):
        return any(not self.read(each.claim, visit.state) for each in self.invariants if self.applies(each, visit.node))

    def paths(self, *, lengths=None, targets=None, with_invariants=True):
        """Each answer as a tuple of (node, picks)."""
        lengths, found = lengths or self.lengths, set()
        for length, runs in enumerate(self.runs_by_length(lengths[-1])):
            for run in runs if length in lengths else ():
                if run[-1] is Faulted or run[-1].node not in (targets or self.targets):
                    continue
                is_answer = all(self.meets(each, run) for each in self.asserts) and self.meets_conditions(
                    [visit.node for visit in run]
                )
                if is_answer and (not with_invariants or not self.invariants or any(map(self.breaks, run))):
                    found.add(tuple((visit.node, visit.picks) for visit in run))
        return found

    def meets_conditions(self, nodes):
        known = {}
        for item in self.goal.items:
            if isinstance(item, tree.Let) and item.formula:
                known[item.name.text] = self.formula(item.formula, nodes, known)
        parts = [
            part
            for each in self.goal.query.conditions
            for part in (each.operands if getattr(each, "operators", "-")[0] == "&&" else [each])
        ]
        return all(part.start in self.program.dropped or self.formula(part, nodes, known) for part in parts)

    def formula(self, syntax, nodes, known):
        if isinstance(syntax, tree.Literal):
            return syntax.text == "true"
        if isinstance(syntax, tree.Unary):
            return not self.formula(syntax.operand, nodes, known)
        if isinstance(syntax, tree.Chain):
            parts = [self.formula(each, nodes, known) for each in syntax.operands]
            return {"&&": all, "||": any, "^": lambda each: reduce(bool.__ne__, each)}[syntax.operators[0]](parts)
        slots = syntax.slots
        if len(slots) == 1 and slots[0].name.text in known:
            return known[slots[0].name.text]
        starts = [i for i in range(len(nodes) + 1 - len(slots)) if all(map(matches, slots, nodes[i:]))]
        if syntax.times and not syntax.times[0] <= len(starts) <= syntax.times[1]:
            return False
        if syntax.place:
            side, offset = syntax.place
            return (offset if side == ">>" else len(nodes) - len(slots) - offset) in starts
        return bool(syntax.times or starts)

    def shortest_trouble(self):
        """Over runs of every length: ("fault", length), ("found", length) for a breach, or ("none", None)."""
        layer, seen, breach, length = list(self.admitted(self.first_visits())), set(), None, 0
        while layer:
            if any(visit is Faulted or self.claims_fault(visit, is_last=False) for visit in layer):
                return "fault", length
            if any(Faulted in picks for visit in layer for _, picks in self.enabled(visit)):
                return "fault", length
            if breach is None and any(map(self.breaks, layer)):
                breach = length
            new = {key: visit for visit in layer if (key := (visit.node, frozenset(visit.state.items()))) not in seen}
            seen.update(new)
            layer, length = (
                [each for visit in new.values() for each in self.admitted(self.next_visits(visit))],
                length + 1,
            )
        return "none" if breach is None else "found", breach


def as_text(picks):
    """As text, because Python takes False for 0."""
    return tuple(sorted((name, str(value)) for name, value in picks.items()))


def matches(slot, node):
    return node == slot.name.text or (slot.name.text == "_" and node not in [name.text for name in slot.excluded])
