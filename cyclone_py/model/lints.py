"""Warnings that the text alone can show. Those that need a search are in checker.advice."""

from collections.abc import Iterator

from cyclone_py.diagnostics import Code, Edit, Problems
from cyclone_py.model.core import Model
from cyclone_py.source import Source, Span
from cyclone_py.syntax import tree
from cyclone_py.syntax.kinds import Operator, UnaryOperator
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import variables_in


def lint(model: Model, problems: Problems) -> None:
    _mistyped_assignments(model, problems)
    written = [edge.syntax for edge in model.edges]
    if any(edge.xta or edge.fields.loop for edge in written):
        _edge_mixtures(model, written, problems)
    if model.channels:
        _unmatched_syncs(model, problems)


def equations(block: tree.Block) -> Iterator[tree.Chain]:
    """The constraints of the form `place == value`."""
    for statement in block:
        if isinstance(statement, tree.If):
            for inner in (*(body for _, body in statement.branches), statement.otherwise):
                yield from equations(inner)
        elif isinstance(statement, tree.For):
            yield from equations(statement.body)
        elif (
            isinstance(statement, tree.Chain)
            and statement.operators == (Operator.EQUAL,)
            and isinstance(statement.operands[0], tree.Name | tree.Access)
        ):
            yield statement


def mistyped_message(source: Source, equation: tree.Chain, reason: str) -> str:
    left, right = (source.quote(operand, 40) for operand in equation.operands)
    return f"this is a constraint, and {reason}; did you mean '{left} = {right}'?"


def _mistyped_assignments(model: Model, problems: Problems) -> None:
    source = model.source
    written = {
        cell
        for each in (*(node.body for node in model.nodes), *(edge.update for edge in model.edges))
        for cell in each.writes
    }
    frozen = {cell.value.name for cell, start in model.starting.items() if start.op is Op.CONST and cell not in written}
    for node in model.nodes:
        conditions = {check.span.start: check.holds for check in node.body.checks}
        for equation in equations(node.syntax.body) if not node.is_abstract else ():
            left, right = equation.operands
            place = source.quote(left)
            holds, owner = conditions.get(equation.start), model.machines[node.machine].name
            read = [each.value.name for each in variables_in([holds])] if holds else []
            if _steps_from(place, right, source):
                reason = f"it compares {place} with a change to itself"
            elif read in ([place], [f"{owner}.{place}"]) and read[0] in frozen:
                reason = f"nothing ever writes {place}"
            else:
                continue
            mend = Edit(Span(left.end, right.start), " = ")
            problems.add(Code.MISTYPED_ASSIGNMENT, equation, mistyped_message(source, equation, reason), mend)


def _steps_from(place: str, value: tree.Expr, source: Source) -> bool:
    """Whether the value is the place plus or minus something, or its negation."""
    if isinstance(value, tree.Unary):
        return value.operator is UnaryOperator.NOT and source.quote(value.operand) == place
    if not isinstance(value, tree.Chain) or value.operators[0] not in (Operator.ADD, Operator.SUBTRACT):
        return False
    signed = zip((Operator.ADD, *value.operators), value.operands)
    return any(sign is Operator.ADD and source.quote(operand) == place for sign, operand in signed)


def _edge_mixtures(model: Model, written: list[tree.Edge], problems: Problems) -> None:
    exits = [link for link in model.links if not written[link.edge].fields.loop and not written[link.edge].fields.sync]
    loops = {(link.source, link.target) for link in model.links if written[link.edge].fields.loop}
    always_on = {link.source for link in exits if written[link.edge].xta and not written[link.edge].fields.guard}
    for source, target, number in exits:
        edge, name = written[number], model.nodes[source].name
        if source in always_on and not edge.xta and not edge.fields.guard:
            message = (
                f"this else edge is off for good, because a guardless 'trans' edge from '{name}' has the guard true"
            )
            problems.add(Code.MIXED_SPELLINGS, edge, message)
        if edge.closure and (source, target) in loops:
            message = (
                f"this closure gives '{name}' an exit to its loop's own target; exclude '{model.nodes[target].name}'"
            )
            problems.add(Code.LOOP_EXIT, edge, message)


def _unmatched_syncs(model: Model, problems: Problems) -> None:
    machine_of = {link.edge: model.nodes[link.source].machine for link in model.links}
    syncs = [(sync, machine) for edge, machine in machine_of.items() if (sync := model.edges[edge].sync)]
    users: dict[tuple[int, bool], set[int]] = {}
    for sync, machine in syncs:
        users.setdefault((sync.channel, sync.is_send), set()).add(machine)
    warned = set()
    for sync, machine in syncs:
        channel, partners = model.channels[sync.channel], users.get((sync.channel, not sync.is_send), set())
        is_matched = bool(partners) if channel.capacity else partners not in (set(), {machine})
        if is_matched or (sync.channel, sync.is_send) in warned:
            continue
        warned.add((sync.channel, sync.is_send))
        lack = f"{'no other machine' if partners else 'nobody'} {'receives' if sync.is_send else 'sends'}"
        effect = "its buffer only fills" if channel.capacity and sync.is_send else "this edge is never taken"
        problems.add(Code.UNMATCHED_SYNC, sync.span, f"{lack} on '{channel.name}', so {effect}")
