"""Writes a replayed run in the user's terms."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from cyclone_py import results
from cyclone_py.checker.selection import is_built_in
from cyclone_py.checker.values import buffer_texts, channel_name, free_starts, joined_picks, named, public
from cyclone_py.checker.waiting import waiting
from cyclone_py.model.core import Claim, ClaimMode, Edge, Model, Role
from cyclone_py.results import Breach, EdgeTaken, Message, Path, Value, Values
from cyclone_py.system.core import Assignment, Move, PickLabel, StepLabel, Transition
from cyclone_py.system.questions import asserts_of, is_read_in_each_state
from cyclone_py.system.replay import Replay, State, Trace, plain_value
from cyclone_py.system.symmetry import class_size, scalar_instances
from cyclone_py.system.transitions import Transitions
from cyclone_py.terms.arithmetic import Undetermined
from cyclone_py.terms.operators import Undefined
from cyclone_py.terms.term import Term, default_value, variables_in
from cyclone_py.terms.types import INT_TYPE, REAL_TYPE, Kind, Type

_UNNAMED_ROLES = (Role.COUNTER, Role.LOCATION, Role.BUFFER)


def edge_taken(model: Model, edge: Edge) -> EdgeTaken:
    at = model.source.excerpt(edge.span)
    return EdgeTaken(edge.name, at.line, at.column, edge.label)


def recorded_choices(
    model: Model, transition: Transition | None, nodes: Collection[int], *, is_last: bool
) -> list[Term]:
    """What a witness lists for the start, or for a step to these nodes, in an order that no search changes."""
    asserts, choices = asserts_of(model), list[Term]()
    if transition is None:
        starts = set(free_starts(model).values())
        choices += [each for each in model.setup.choices if each not in starts]
        choices += [each for claim in asserts if claim.mode is ClaimMode.INITIAL for each in claim.reading.choices]
        choices += [each for node in nodes for each in model.nodes[node].body.choices]
    else:
        choices += transition.effect.choices
    claims = [claim for claim in (*asserts, *model.invariants) if claim.reading.choices]
    read = [claim for claim in claims if is_read_in_each_state(claim) and is_read_at(claim, nodes)]
    read += [claim for claim in claims if is_last and claim.mode is ClaimMode.LAST]
    return choices + [each for claim in read for each in claim.reading.choices]


def is_read_at(claim: Claim, nodes: Collection[int]) -> bool:
    return not claim.nodes or any(node in nodes for node in claim.nodes)


class Narrator:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._visible = [(cell.value.name, cell.value.type, cell) for cell in model.starting]
        self._buffers = [channel for channel in model.channels if channel.capacity]
        self._heads = {link.source: loop.counter for link in model.links if (loop := model.edges[link.edge].loop)}
        self._scalar_sets = {pick.value.type.name: pick.value.type for edge in model.edges for pick in edge.picks}
        self._edges: dict[int, EdgeTaken] = {}
        # The paths of a listing are made of the same few steps.
        self._node_names = [node.name for node in model.nodes]
        self._picks_of = lru_cache(4096)(self._step_picks)
        self._transitions: Transitions | None = None

    def nodes(self, state: State) -> list[int]:
        return [machine.nodes[state[machine.location]] for machine in self.model.machines]

    def locations(self, nodes: Sequence[int]) -> dict[str, str]:
        return {machine.name: self.model.nodes[node].name for machine, node in zip(self.model.machines, nodes)}

    def place(self, nodes: Sequence[int]) -> str:
        """A state's entry in a path's `nodes`."""
        if not self.model.has_machines:
            return self.model.nodes[nodes[0]].name
        return "(" + ", ".join(f"{machine}.{node}" for machine, node in self.locations(nodes).items()) + ")"

    def values(self, state: State) -> Values:
        found = {name: public(kind, state[cell]) for name, kind, cell in self._visible}
        for channel in self._buffers:
            found |= buffer_texts(channel, state)
        return found

    def edge(self, link: int) -> EdgeTaken:
        number = self.model.links[link].edge
        if number not in self._edges:
            self._edges[number] = edge_taken(self.model, self.model.edges[number])
        return self._edges[number]

    def move(self, move: Move, inputs: Assignment, iteration: int | None = None) -> results.Move:
        machine, nodes = self.model.machines[move.machine], self.model.nodes
        source, target = nodes[machine.nodes[move.source]].name, nodes[machine.nodes[move.target]].name
        return results.Move(machine.name, source, target, self.edge(move.link), named(move.picks, inputs), iteration)

    def path(self, trace: Trace, replay: Replay, invariants: Sequence[Claim] = (), alarm: Term | None = None) -> Path:
        """With an alarm, no invariant is broken until it holds."""
        nodes, moves = [self.nodes(state) for state in trace.states], [[], *self._moves(trace)]
        broken = self._breaches(trace, replay, invariants, alarm)
        path = Path(
            nodes=[self.place(each) for each in nodes],
            picks=[joined_picks([(move.machine, move.picks) for move in step]) for step in moves],
            edges=[step[0].edge if step else None for step in moves],
            iterations=[step[0].iteration if step else None for step in moves],
            initial=self.initial(replay, trace.inputs[0]),
            choices=list(self._choices(trace, nodes, replay.run.ending_inputs)),
            values=[self.values(state) for state in trace.states],
            broken=broken,
            arbitrary=[(op.value, _number(op, a), _number(op, value)) for (op, a), value in replay.arbitrary.items()],
            unchecked=tuple(replay.unchecked),
            waiting=self._waiting(trace, replay, broken, invariants),
        )
        if not self.model.has_machines:
            return path
        steps = zip(trace.transitions, trace.states, trace.inputs[1:])
        messages = [None, *(self._message(replay, *step) for step in steps)]
        locations, movers = list(map(self.locations, nodes)), [[move.machine for move in step] for step in moves]
        return path._replace(locations=locations, movers=movers, moves=moves, messages=messages)

    def outline(self, steps: Sequence[StepLabel], *, with_class_size: bool) -> Path:
        """Only the nodes, the picks and who moved."""
        machines = self.model.machines
        nodes = [machine.start or 0 for machine in machines]
        places, picks = [self.place(nodes)], [{}, *map(self._picks_of, steps)]
        size = class_size(self._scalar_picks(steps)) if with_class_size else None
        if not self.model.has_machines:
            # A listing may have millions of these.
            names = self._node_names
            return Path(places + [names[step[0][1]] for step in steps], picks, class_size=size)
        for step in steps:
            for machine, target, _ in step:
                nodes[machine] = machines[machine].nodes[target]
            places.append(self.place(nodes))
        movers = [[machines[move[0]].name for move in step] for step in ((), *steps)]
        return Path(places, picks, class_size=size, movers=movers)

    def _step_picks(self, step: StepLabel) -> Values:
        return joined_picks(
            [
                (self.model.machines[machine].name, {label[0]: self._picked(label) for label in labels})
                for machine, _, labels in step
            ]
        )

    def _picked(self, label: PickLabel) -> Value:
        _, kind, type_name, _ = label
        value: int | str = label[3]
        if kind is Kind.SCALAR:
            scalars: Type = self._scalar_sets[type_name]
            return scalars.label(int(value))
        return bool(value) if kind is Kind.BOOL else value

    def _scalar_picks(self, steps: Sequence[StepLabel]) -> Iterator[tuple[Type, int]]:
        instances = scalar_instances(self.model.machines, self.model.variables)
        for step in steps:
            for machine, _, labels in step:
                yield from [instances[machine]] if machine in instances else ()
                yield from ((self._scalar_sets[name], value) for _, kind, name, value in labels if kind is Kind.SCALAR)

    def _moves(self, trace: Trace) -> Iterator[list[results.Move]]:
        """A loop's counter stops where no count matters, so the iterations are counted here."""
        model, counts = self.model, dict[Term, int]()
        for transition, inputs in zip(trace.transitions, trace.inputs[1:]):
            step = []
            for move in transition.moves:
                link = model.links[move.link]
                edge = model.edges[link.edge]
                if counter := self._heads.get(link.source):
                    counts[counter] = counts.get(counter, 0) + 1 if edge.loop else 0
                step.append(self.move(move, inputs, counts[edge.loop.counter] if edge.loop else None))
                counts.update(dict.fromkeys(edge.breaks, 0))
            yield step

    def _choices(self, trace: Trace, nodes: Sequence[Sequence[int]], closing: Assignment) -> Iterator[list[Value]]:
        for step, (transition, inputs) in enumerate(zip((None, *trace.transitions), trace.inputs)):
            is_last = step == len(trace.transitions)
            given = {**closing, **inputs} if is_last else inputs
            choices = recorded_choices(self.model, transition, nodes[step], is_last=is_last)
            yield [public(each.value.type, given.get(each, default_value(each))) for each in choices]

    def _message(self, replay: Replay, transition: Transition, before: State, inputs: Assignment) -> Message | None:
        if transition.transfer is None:
            return None
        model, (number, position, values) = self.model, transition.transfer
        channel = model.channels[number]
        interpreter = replay.interpreter(before, replay.chosen(transition.gate.choices, inputs))
        ends: dict[bool, str] = {}
        for move in transition.moves:
            sync = model.edges[model.links[move.link].edge].sync
            ends[bool(sync and sync.is_send)] = model.machines[move.machine].name
        sent: list[Value] = ["?"] * len(values)
        with suppress(Undetermined):
            sent = [public(kind, interpreter.value(value)) for kind, value in zip(channel.types, values)]
        chosen = plain_value(interpreter, position)
        name = channel.name if chosen is None else channel_name(channel, chosen)
        return Message(name, sent, ends.get(True), ends.get(False))

    def initial(self, replay: Replay, inputs: Assignment) -> Values:
        chosen = {choice: default_value(choice) for choice in self.model.setup.choices}
        interpreter, found = replay.interpreter(replay.blank(), replay.chosen(list(chosen), inputs)), {}
        for cell, term in self.model.starting.items():
            with suppress(Undetermined):
                found[cell.value.name] = public(cell.value.type, interpreter.value(term))
        return found

    def _breaches(self, trace: Trace, replay: Replay, invariants: Sequence[Claim], alarm: Term | None) -> list[Breach]:
        found: dict[Claim, Breach] = {}
        doubtful: list[Breach] = []
        meanings = {claim: self._meaning(claim) for claim in invariants}
        for step, (state, inputs) in enumerate(zip(trace.states, trace.inputs)) if invariants else ():
            is_raised = replay.truth(replay.interpreter(state, {}), alarm) if alarm else None
            if is_raised is False:
                continue
            nodes = self.nodes(state)
            for claim, term in meanings.items():
                if claim not in found and is_read_at(claim, nodes):
                    holds = replay.truth(replay.interpreter(state, replay.chosen(claim.reading.choices, inputs)), term)
                    if holds is False:
                        found[claim] = self.breach(claim, step, state)
                    elif holds is None and (not doubtful or not is_raised):
                        doubtful = [self.breach(claim, step, state)]
        return list(found.values()) or doubtful

    def _meaning(self, claim: Claim) -> Term:
        if self.model.deadlock not in variables_in([claim.holds]):
            return claim.holds
        self._transitions = self._transitions or Transitions(self.model)
        return self._transitions.resolved(claim.holds)

    def breach(self, claim: Claim, step: int, state: State) -> Breach:
        source, name = self.model.source, claim.name or ""
        if is_built_in(claim):
            return Breach(name, step, 0, "no step is possible, and the state is not final", {})
        read = set(variables_in([claim.holds]))
        variables = [each for each in self.model.variables if each.role not in _UNNAMED_ROLES]
        cells = [cell for each in variables for cell in each.cells if cell in read]
        return Breach(name, step, source.line_of(claim.span.start), source.quote(claim.span), named(cells, state))

    def _waiting(
        self, trace: Trace, replay: Replay, broken: Sequence[Breach], invariants: Sequence[Claim]
    ) -> Sequence[results.Waiting]:
        """If an invariant about deadlock breaks in a state that is stuck, which can only be the last."""
        names = {breach.invariant for breach in broken if breach.step == len(trace.transitions)}
        deadlock, transitions = self.model.deadlock, self._transitions
        if not transitions or not any(
            each.name in names and deadlock in variables_in([each.holds]) for each in invariants
        ):
            return ()
        if replay.truth(replay.interpreter(trace.states[-1], {}), transitions.deadlock) is False:
            return ()
        return waiting(transitions, replay, trace.states[-1], self.edge)


def _number(operation: Undefined, value: object) -> Value:
    return public(INT_TYPE if operation in (Undefined.DIV, Undefined.MOD) else REAL_TYPE, value)
