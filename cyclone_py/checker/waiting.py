"""Says what each machine waits for in a state from which there is no step."""

from collections.abc import Callable, Sequence
from typing import assert_never

from cyclone_py.checker.values import channel_name
from cyclone_py.model.core import Action, Check, CheckKind, Model
from cyclone_py.results import EdgeTaken, Waiting
from cyclone_py.system.channels import End
from cyclone_py.system.predicates import for_some
from cyclone_py.system.replay import Replay, State, plain_value
from cyclone_py.system.transitions import Transitions
from cyclone_py.terms.term import variables_in


def waiting(transitions: Transitions, replay: Replay, state: State, edge: Callable[[int], EdgeTaken]) -> list[Waiting]:
    model, found = transitions.model, list[Waiting]()
    for machine in model.machines:
        number = machine.nodes[state[machine.location]]
        node = model.nodes[number]
        links = {link.edge: key for key, link in enumerate(model.links) if link.source == number}.values()
        found += [
            Waiting(machine.name, node.name, _reason(transitions, replay, state, key), edge(key)) for key in links
        ]
        if not links:
            found.append(Waiting(machine.name, node.name, "has finished" if node.is_final else "has no edge", None))
    return found


def _reason(transitions: Transitions, replay: Replay, state: State, number: int) -> str:
    model, edges = transitions.model, transitions.edges
    link, end = model.links[number], transitions.channels.ends.get(number)
    action = Action(end.move.picks, end.early) if end else edges.gate(link).then(model.terms, edges.effect(link))
    if check := _first_impassable(model, replay, state, action):
        return _obstacle(model, check)
    return _channel_reason(model, replay, state, end) if end else "cannot take this edge"


def _first_impassable(model: Model, replay: Replay, state: State, action: Action) -> Check | None:
    """The first check that no choice of values gets past."""
    checks: Sequence[Check] = [check for check in action.checks if check.kind is not CheckKind.DEFINED]
    interpreter, passed = replay.interpreter(state, {}), []
    for check in checks:
        passed.append(check.holds)
        if replay.truth(interpreter, for_some(model.terms, action.choices, model.terms.and_(*passed))) is False:
            return check
    return None


def _obstacle(model: Model, check: Check) -> str:
    match check.kind:
        case CheckKind.GUARD:
            return f"waits for {model.source.quote(check.span, 60)}"
        case CheckKind.CONSTRAINT | CheckKind.WHERE | CheckKind.DOMAIN | CheckKind.ASSERT | CheckKind.CONDITION:
            return f"cannot get past {model.source.quote(check.span, 60)}"
        case CheckKind.SELECT | CheckKind.LOOP | CheckKind.ELSE | CheckKind.RULE:
            return f"cannot take this edge: {check.subject}"
        case CheckKind.RANGE | CheckKind.INDEX | CheckKind.DEFINED:
            return f"would fault at {model.source.quote(check.span, 60)}"
        case _:
            assert_never(check.kind)


def _channel_reason(model: Model, replay: Replay, state: State, end: End) -> str:
    sync, channel = end.sync, model.channels[end.sync.channel]
    verb = "send" if sync.is_send else "receive"
    is_picked = not set(end.move.picks).isdisjoint(variables_in([sync.position]))
    position = None if is_picked else plain_value(replay.interpreter(state, {}), sync.position)
    if position is None:
        return f"waits to {verb} on {channel.name}"
    text = f"waits to {verb} on {channel_name(channel, position)}"
    if channel.lengths is None:
        return text
    length = state[channel.lengths.cells[position]]
    if sync.is_send:
        return f"{text}, which is full" if length == channel.capacity else text
    return f"{text}, whose oldest message it cannot take" if length else f"{text}, which is empty"
