"""Replays a run and writes it in the user's terms."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from cyclone_py.diagnostics import Code, Diagnostic, InternalError
from cyclone_py.engines.listing import Step
from cyclone_py.evaluate.machine import State
from cyclone_py.evaluate.replay import Refused, Replayer, Trace
from cyclone_py.model.core import NOWHERE, Claim, ClaimMode, Edge, Model, Role
from cyclone_py.results import Breach, EdgeTaken, Irrational, Path, Value, Values
from cyclone_py.system.core import Move, Run, System
from cyclone_py.system.faults import final_asserts
from cyclone_py.system.questions import applies_at
from cyclone_py.system.symmetry import class_size
from cyclone_py.terms.arithmetic import Undetermined
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, default_value, variables_in
from cyclone_py.terms.types import INT_TYPE, REAL_TYPE, Kind, Type


def public(kind: Type, value: Any) -> Value:
    if isinstance(value, Irrational):
        return Irrational(value.near)
    if kind.kind in (Kind.ENUM, Kind.SCALAR):
        return kind.label(value)
    return bool(value) if kind.kind is Kind.BOOL else Fraction(value) if kind.kind is Kind.REAL else int(value)


def named(unknowns: Sequence[Term], inputs: Mapping[Term, Any]) -> dict[str, Value]:
    return {each.value.name: public(each.value.type, inputs.get(each, default_value(each))) for each in unknowns}


def edge_taken(model: Model, edge: Edge) -> EdgeTaken:
    at = model.source.excerpt(edge.span)
    return EdgeTaken(edge.name, at.line, at.column, edge.label)


def free_starts(model: Model) -> dict[Term, Term]:
    """For each cell without an initialiser, the choice that gives its starting value."""
    return {cell: start for cell, start in model.starting.items() if start.op is Op.VAR and start.value == cell.value}


def recorded_choices(model: Model, node: int, *, is_first: bool, is_last: bool) -> list[Term]:
    """The choices that a witness lists for a step, in an order that does not depend on the search."""
    asserts = model.goal.asserts if model.goal else ()
    choices: list[Term] = []
    if is_first:
        starts = set(free_starts(model).values())
        choices += [each for each in model.setup.choices if each not in starts]
        choices += [each for claim in asserts if claim.mode is ClaimMode.INITIAL for each in claim.reading.choices]
    choices += model.nodes[node].body.choices
    claims = [claim for claim in (*asserts, *model.invariants) if applies_at(claim, node)]
    return choices + [each for claim in (*claims, *final_asserts(model) * is_last) for each in claim.reading.choices]


class Witnesses:
    def __init__(self, model: Model, system: System) -> None:
        self.model, self.replayer = model, Replayer(system)
        slots = self.replayer.machine.slots
        self._visible = [(cell.value.name, cell.value.type, slots[cell]) for cell in model.starting]
        self._scalar_sets = {
            f"scalar {pick.value.type.name}": pick.value.type for edge in model.edges for pick in edge.picks
        }
        self._edges: dict[int, EdgeTaken] = {}
        self.warnings: dict[Diagnostic, None] = {}

    def confirm(self, run: Run) -> Trace:
        try:
            trace = self.replayer.replay(run)
        except Refused as refusal:
            raise InternalError(f"a witness failed its replay at {refusal}") from None
        if trace.first_arbitrary_step is not None:
            self.warnings[self._division_warning(trace.moves[trace.first_arbitrary_step])] = None
        return trace

    def path(self, run: Run) -> Path:
        return self.describe(self.confirm(run))

    def outline(self, steps: Sequence[Step], *, with_class_size: bool) -> Path:
        """Only the nodes and picks."""
        names, sets = self.replayer.system.names, self._scalar_sets

        def shown(kind: str, value: Any) -> Value:
            return sets[kind].label(value) if kind.startswith("scalar") else bool(value) if kind == "bool " else value

        picks = [{name: shown(kind, value) for name, kind, value in label} if label else {} for _, label in steps]
        size = None
        if with_class_size:
            size = class_size(
                [(sets[kind], value) for _, label in steps for _, kind, value in label if kind.startswith("scalar")]
            )
        return Path([names[node] for node, _ in steps], picks, class_size=size)

    def values(self, state: State) -> Values:
        return {name: public(kind, state[slot]) for name, kind, slot in self._visible}

    def describe(self, trace: Trace) -> Path:
        model, last = self.model, len(trace.moves) - 1
        nodes = [self.node_entered(move) for move in trace.moves]
        values: list[Values] = []
        for step, state in enumerate(trace.states):
            values.append(values[-1] if step and state is trace.states[step - 1] else self.values(state))
        roles = [(node, step == 0, step == last) for step, node in enumerate(nodes)]
        choices = {role: recorded_choices(model, role[0], is_first=role[1], is_last=role[2]) for role in set(roles)}
        return Path(
            nodes=[model.nodes[node].name for node in nodes],
            picks=[named(move.gate.choices, inputs) for move, inputs in zip(trace.moves, trace.inputs)],
            edges=[self._edge(move) for move in trace.moves],
            iterations=self._iterations(trace.moves),
            initial=self._initial(trace.inputs[0]),
            choices=[
                [public(each.value.type, inputs.get(each, default_value(each))) for each in choices[role]]
                for role, inputs in zip(roles, trace.inputs)
            ],
            values=values,
            broken=self._breaches(trace),
            arbitrary=[(op, _number(op, a), _number(op, value)) for (op, a), value in trace.arbitrary.items()],
            unchecked=tuple(self.replayer.unchecked),
        )

    def node_entered(self, move: Move) -> int:
        """A move into a fault stands for the step that it would have made."""
        return move.link.target if move.link else self.model.start or 0

    def _edge(self, move: Move) -> EdgeTaken | None:
        if move.link and move.link.edge not in self._edges:
            self._edges[move.link.edge] = edge_taken(self.model, self.model.edges[move.link.edge])
        return self._edges[move.link.edge] if move.link else None

    def _initial(self, inputs: Mapping[Term, Any]) -> Values:
        found = {}
        for cell, term in self.model.starting.items():
            if term.op is Op.CONST:
                value = term.value
            elif term.op is Op.VAR:
                value = inputs.get(term, default_value(term))
            else:
                try:
                    value = self.replayer.value(term, (), inputs)
                except Undetermined:
                    continue
            found[cell.value.name] = public(cell.value.type, value)
        return found

    def _iterations(self, moves: Sequence[Move]) -> list[int | None]:
        edges, counts, numbers = self.model.edges, dict[Term, int](), list[int | None]()
        heads = {link.source: loop.counter for link in self.model.links if (loop := edges[link.edge].loop)}
        for move in moves:
            edge = edges[move.link.edge] if move.link else None
            if edge and move.source in heads:
                counter = heads[move.source]
                counts[counter] = counts.get(counter, 0) + 1 if edge.loop else 0
            numbers.append(counts[edge.loop.counter] if edge and edge.loop else None)
            counts.update(dict.fromkeys(edge.breaks if edge else (), 0))
        return numbers

    def _breaches(self, trace: Trace) -> list[Breach]:
        alarm = self.replayer.system.alarm
        found: dict[Claim, Breach] = {}
        doubtful: list[Breach] = []
        for step, (move, state, inputs) in enumerate(zip(trace.moves, trace.states, trace.inputs)) if alarm else ():
            for claim in self.model.invariants if alarm and state[self.replayer.machine.slots[alarm]] else ():
                if claim not in found and applies_at(claim, move.target):
                    holds = self.replayer.truth(claim.holds, state, inputs)
                    if holds is False:
                        found[claim] = self.breach(claim, step, state)
                    elif holds is None and not doubtful:
                        doubtful.append(self.breach(claim, step, state))
        return list(found.values()) or doubtful

    def breach(self, claim: Claim, step: int, state: State) -> Breach:
        source = self.model.source
        return Breach(
            claim.name or "",
            step,
            source.line_of(claim.span.start),
            source.quote(claim.span),
            self.read_by(claim.holds, state),
        )

    def read_by(self, term: Term, state: State) -> Values:
        read, slots = set(variables_in([term])), self.replayer.machine.slots
        cells = [
            cell
            for each in self.model.variables
            if each.role is not Role.COUNTER
            for cell in each.cells
            if cell in read
        ]
        return {cell.value.name: public(cell.value.type, state[slots[cell]]) for cell in cells}

    def _division_warning(self, move: Move) -> Diagnostic:
        model = self.model
        edges = [
            model.edges[link.edge].span for link in (move.link, *model.links) if link and link.source == move.source
        ]
        owners = [*edges[:1], *([] if move.link else [NOWHERE]), model.nodes[self.node_entered(move)].span, *edges]
        owners += [claim.span for claim in (*model.invariants, *(model.goal.asserts if model.goal else ()))]
        span = next((span for owner in (*owners, *model.divisions) for span in model.divisions.get(owner, ())), None)
        message = "the witness relies on a division by zero or an undefined power, whose value is arbitrary"
        return Diagnostic(Code.DIVISION_BY_ZERO, message, model.source.excerpt(span or model.syntax.name))


def _number(operation: str, value: Any) -> Value:
    return public(INT_TYPE if operation in ("div", "mod") else REAL_TYPE, value)
