"""A spec's starting states and steps. Edges, the else rule, loops and channels are read from the syntax tree."""

import itertools
import math
import re
from functools import partial
from typing import NamedTuple

from cyclone_py.diagnostics import Problems
from cyclone_py.source import Source
from cyclone_py.syntax import tree
from cyclone_py.syntax.parser import parse
from tests.reference.interpreter import (
    ARBITRARY,
    AT,
    INITIAL,
    LOOP,
    ONLY_MACHINE,
    Execution,
    Faulted,
    Program,
    every_way,
    instance_name,
)
from tests.reference.values import as_text

MOST_STEPS = 1_500


class NoAnswer(Exception):
    """The spec is too big to list, or does something that the language leaves open."""


class Move(NamedTuple):
    """One instance's part in a step. `bound` holds its picks and what it receives."""

    who: str
    edge: tree.Edge
    target: str
    picks: dict
    bound: dict


class Visit(NamedTuple):
    state: dict
    before: dict
    moves: tuple = ()

    @property
    def key(self):
        return frozenset(self.state.items())

    @property
    def node(self):
        return self.state[AT, ONLY_MACHINE]

    @property
    def picks(self):
        return picks_as_text(*(move.picks for move in self.moves))


def picks_as_text(*groups):
    return tuple(sorted((name, as_text(value)) for picks in groups for name, value in picks.items()))


def parts_of(syntax):
    """The piece of syntax, and every piece inside it."""
    yield syntax
    for part in syntax if isinstance(syntax, tuple) else ():
        yield from parts_of(part)


def modifiers(node):
    return {each.text for each in node.modifiers}


class Steps:
    """A plain graph is one machine without a name. With `undefined_faults`, an arbitrary value is a fault."""

    def __init__(self, text, dropped=(), *, undefined_faults=False):
        problems = Problems(Source("reference", text))
        self.spec = parse(problems)
        assert not problems.errors, problems.sorted()
        self.program = Program(self.is_stuck, dropped, undefined_faults)
        # A random spec that can have an arbitrary value lists those that it tells apart.
        self.arbitrary = [int(each) for line in re.findall(r"// arbitrary: (.*)", text) for each in line.split()]
        self.reads_initial = "initial(" in text.partition("goal {")[0]
        self.asserts = [each for each in self.spec.goal.items if isinstance(each, tree.Assert)]
        self.instances, self.known, self.count = {}, {}, 0
        self.starts = list(every_way(self.start))

    def nodes(self, who):
        return {node.name.text: node for node in self.instances[who].nodes}

    def start_node(self, who):
        return next(name for name, node in self.nodes(who).items() if "start" in modifiers(node))

    def is_at(self, modifier, state, who):
        return modifier in modifiers(self.nodes(who)[state[AT, who]])

    def is_final(self, state):
        return all(self.is_at("final", state, who) for who in self.instances)

    def read(self, syntax, state, bound=None, who=ONLY_MACHINE, before=None):
        """A pure expression's value, or Faulted."""

        def value(choose):
            code = Execution(self.program, state, choose, bound, who)
            code.before = before or state
            return code.value(syntax)

        return next(every_way(value))

    # The start

    def start(self, choose, execution=Execution):
        code = execution(self.program, {(ARBITRARY,): choose(self.arbitrary)} if self.arbitrary else {}, choose)
        for declaration in self.spec.declarations:
            code.declare(declaration)
        self.instances = dict(self.instances_of(code))
        for code.who, machine in self.instances.items():
            for declaration in machine.declarations if code.who else ():
                code.declare(declaration)
        code.who = ONLY_MACHINE
        for each in filter(self.reads_only_starting_values, self.asserts):
            code.require(each.claim, code.value(each.claim))
        for code.who in self.instances:
            self.enter(code, self.start_node(code.who))
        return Visit(code.state, code.state)

    def instances_of(self, code):
        if not self.spec.machines:
            yield ONLY_MACHINE, self.spec
        for machine in self.spec.machines:
            if not machine.parameter:
                yield machine.name.text, machine
                continue
            for value in code.kind(machine.parameter.domain).values:
                who = instance_name(machine.name.text, value)
                self.program.parameters[who] = {machine.parameter.name.text: value}
                yield who, machine

    def constants(self):
        groups = [each for each in self.spec.declarations if getattr(each, "constant", False)]
        return {each.name.text for group in groups for each in group.declarators}

    def reads_only_starting_values(self, assertion):
        def is_fixed(syntax):
            if isinstance(syntax, tree.Call) and syntax.name.text == "initial":
                return all(map(is_fixed, getattr(syntax.arguments[0], "indices", ())))
            if isinstance(syntax, tree.Chain | tree.Unary):
                return all(map(is_fixed, getattr(syntax, "operands", None) or [syntax.operand]))
            is_constant = isinstance(syntax, tree.Name) and syntax.text in self.constants()
            return is_constant or isinstance(syntax, tree.Literal)

        return not assertion.mode and not assertion.nodes and is_fixed(assertion.claim)

    def enter(self, code, name):
        node = self.nodes(code.who)[name]
        code.state[AT, code.who], code.locals = name, {}
        if modifiers(node) and "abstract" not in modifiers(node):
            code.run(node.body)

    # One machine's edges

    def targets_of(self, who, edge, source):
        listed = [name.text for name in edge.targets]
        ends = [name for name in self.nodes(who) if name not in listed] if edge.closure else listed
        pairs = {(a.text, b) for a in edge.sources for b in ends if edge.closure != "+" or a.text != b}
        return sorted({b for a, b in pairs if a == source} | {a for a, b in pairs if edge.two_way and b == source})

    def picks_of(self, who, edge, state, *, tests_guard=True):
        """The picks that pass the guard. Faulted stands for each reading that faults."""

        def pick(choose):
            code, picks = Execution(self.program, state, choose, who=who), {}
            for name, domain in edge.fields.select:
                picks[name.text] = code.locals[name.text] = choose(code.kind(domain).values)
            if tests_guard and edge.fields.guard:
                code.require(edge.fields.guard, code.value(edge.fields.guard))
            return picks

        return list(every_way(pick))

    def is_guarded(self, edge):
        return bool(edge.fields.guard) or (edge.xta and not edge.fields.loop)

    def blocks(self, edge, picks):
        """Whether the edge has a guard, still in force, that some pick passes."""
        return self.is_guarded(edge) and bool(picks) and (edge.fields.guard or edge).start not in self.program.dropped

    def loop_bounds(self, who, edge, state):
        bounds = [self.read(each, state, who=who) if each else math.inf for each in edge.fields.loop.bounds]
        return (bounds[0], bounds[-1]) if bounds else (0, math.inf)

    def enabled(self, who, state):
        """The edges that may be taken, each with its picks. The guard of an edge with `sync` is not yet read."""
        picks_of, node = partial(self.picks_of, who, state=state), state[AT, who]
        leaving = [edge for edge in self.instances[who].edges if self.targets_of(who, edge, node)]
        offered = []
        for edge in (each for each in leaving if each.fields.loop):
            (least, most), done = self.loop_bounds(who, edge, state), state.get((LOOP, who, node), 0)
            if done < least:
                return [(edge, picks_of(edge, tests_guard=False))]
            if done < most:
                offered.append((edge, picks_of(edge)))
                if self.blocks(*offered[0]):
                    return offered
        offered += [(edge, picks_of(edge, tests_guard=False)) for edge in leaving if edge.fields.sync]
        exits = [edge for edge in leaving if not edge.fields.loop and not edge.fields.sync]
        guarded = [(edge, picks_of(edge)) for edge in exits if self.is_guarded(edge)]
        if any(self.blocks(*each) for each in guarded):
            return offered + guarded
        return offered + guarded + [(edge, picks_of(edge)) for edge in exits if not self.is_guarded(edge)]

    def has_faulting_guard(self, state):
        """Or a message that faults, since that too is read before the step."""
        return any(queues is Faulted for _, queues in self.offers(state)) or any(
            Faulted in picks
            for who in self.instances
            if self.may_move(state, [who])
            for _, picks in self.enabled(who, state)
        )

    # Steps

    def may_move(self, state, movers):
        committed = {who for who in self.instances if self.is_at("committed", state, who)}
        return not committed or bool(committed.intersection(movers))

    def offers(self, state):
        """Each step whose guards hold: its moves, and the buffers as it leaves them. Faulted for a bad message."""
        moves = [
            Move(who, edge, target, picks, picks)
            for who in self.instances
            for edge, all_picks in self.enabled(who, state)
            for picks in all_picks
            for target in self.targets_of(who, edge, state[AT, who])
            if picks is not Faulted
        ]
        synced = [move for move in moves if move.edge.fields.sync]
        found = [((move,), {}) for move in moves if not move.edge.fields.sync]
        for move in synced:
            found += self.transfers(state, move, synced)
        return [(step, queues) for step, queues in found if self.may_move(state, [move.who for move in step])]

    def end_of(self, state, move):
        sync = move.edge.fields.sync
        try:
            return Execution(self.program, state, None, move.picks, move.who).queue(sync.channel, sync.indices)
        except Faulted:
            raise NoAnswer from None

    def guarded(self, state, move, message=()):
        """The move with what it receives, in a list that is empty if its guard is false."""
        names = [name.text for name in move.edge.fields.sync.values[: len(message)]]
        bound, guard = move.picks | dict(zip(names, message)), move.edge.fields.guard
        holds = not guard or guard.start in self.program.dropped or self.read(guard, state, bound, move.who)
        if holds is Faulted:
            raise NoAnswer
        return [move._replace(bound=bound)] if holds else []

    def transfers(self, state, move, others):
        """The steps in which the move sends, or takes from a buffer."""
        sync, queue = move.edge.fields.sync, self.end_of(state, move)
        channel, waiting = self.program.channels[sync.channel.text], state.get(queue, ())
        if sync.direction == "?":
            takers = self.guarded(state, move, waiting[0]) if waiting else []
            return [((taker,), {queue: waiting[1:]}) for taker in takers]
        if not self.guarded(state, move):
            return []
        message = self.message(state, move, channel)
        if channel.buffer:
            queues = Faulted if message is Faulted else {queue: (*waiting, message)}
            return [((move,), queues)] if len(waiting) < self.read(channel.buffer, state) else []
        partners = [
            each
            for each in others
            if each.who != move.who and each.edge.fields.sync.direction == "?" and self.end_of(state, each) == queue
        ]
        if message is not Faulted:
            return [((move, taker), {}) for each in partners for taker in self.guarded(state, each, message)]
        if any(each.edge.fields.guard for each in partners):
            raise NoAnswer
        return [((move, each), Faulted) for each in partners]

    def message(self, state, move, channel):
        def send(choose):
            code = Execution(self.program, state, choose, move.picks, move.who)
            parts = zip(channel.payload, move.edge.fields.sync.values)
            return tuple(code.fit(code.kind(kind), code.value(each)) for kind, each in parts)

        return next(every_way(send))

    def take(self, state, moves, queues, choose, execution=Execution):
        code = execution(self.program, state | queues, choose)
        for move in moves:
            code.who, code.locals = move.who, dict(move.bound)
            code.run(move.edge.fields.updates)
            self.count_iteration(code.state, move)
            self.enter(code, move.target)
        after = {key: value for key, value in code.state.items() if value != () and (key[0] != LOOP or value)}
        return Visit(after, state, moves)

    def count_iteration(self, state, move):
        who, edge = move.who, move.edge
        count = LOOP, who, state[AT, who]
        if edge.fields.loop:
            least, most = self.loop_bounds(who, edge, state)
            # Without a limit, the counts from the least on all mean the same.
            state[count] = min(state.get(count, 0) + 1, least if most == math.inf else most)
        else:
            state[count] = 0
        for name in edge.fields.breaks:
            (broken,) = (each for each in self.instances[who].edges if each.name and each.name.text == name.text)
            state[LOOP, who, broken.sources[0].text] = 0

    def after(self, state):
        """The visit that each step makes. Faulted stands for each step that faults."""
        key = frozenset(state.items())
        if key not in self.known:
            offers = [(moves, queues) for moves, queues in self.offers(state) if queues is not Faulted]
            ways = (every_way(partial(self.take, state, *offer)) for offer in offers)
            self.known[key] = list(itertools.chain.from_iterable(ways))
            self.count += len(self.known[key])
        if self.count > MOST_STEPS:
            raise NoAnswer
        return self.known[key]

    def is_stuck(self, state):
        visits = self.after(state)
        if all(each is Faulted for each in visits) and (visits or self.has_faulting_guard(state)):
            raise NoAnswer
        return not visits

    def visible(self, state):
        """The state as `explore` counts it."""
        return frozenset(item for item in state.items() if self.reads_initial or item[0][0] != INITIAL)
