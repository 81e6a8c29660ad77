"""The steps of edges with `sync`: handshakes, and sends and receives on buffers."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from cyclone_py.model.core import Action, Channel, Check, CheckKind, Sync, vacant
from cyclone_py.system.core import Move, Transfer
from cyclone_py.system.edges import Edges
from cyclone_py.terms.build import Terms
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import FALSE, Term, conjuncts, variables_in


class Exchange(NamedTuple):
    """A step with a message. `reading` is its gate with every fault that deciding on the step can meet."""

    moves: tuple[Move, ...]
    reading: Action
    effect: Action
    transfer: Transfer


class End:
    """A link with `sync`. Its checks are split into those that come before the message is known, and after."""

    def __init__(self, edges: Edges, number: int, sync: Sync) -> None:
        self.link, self.move, self.sync = edges.model.links[number], edges.move(number), sync
        edge = edges.model.edges[self.link.edge]
        guard = [*edge.guard_reading, edge.guard] if edge.guard else []
        reads_message = not sync.is_send and not set(sync.values).isdisjoint(
            variables_in([check.holds for check in guard])
        )
        early = [
            *edge.offer,
            *(_protection(edges.terms, sync, edge.guard) if reads_message else guard),
            *sync.position_reading,
        ]
        late = guard if reads_message else sync.values_reading
        self.early = [*edges.loop_rule(self.link), *map(edges.relaxed_check, early)]
        self.late = [edges.relaxed_check(check) for check in late]
        self.effect = edges.effect(self.link)


def _protection(terms: Terms, sync: Sync, guard: Check | None) -> list[Check]:
    """The parts of a guard that do not read the message keep the channel's index from faulting."""
    assert guard
    known = [part for part in conjuncts([guard.holds]) if set(sync.values).isdisjoint(variables_in([part]))]
    is_safe = terms.and_(*[check.holds for check in sync.position_reading])
    return [guard._replace(holds=terms.or_(is_safe, terms.and_(*known)))]


class Channels:
    def __init__(self, edges: Edges) -> None:
        self.edges, self.model, self.terms = edges, edges.model, edges.terms
        syncs = {number: self.model.edges[link.edge].sync for number, link in enumerate(self.model.links)}
        self.ends = {number: End(edges, number, sync) for number, sync in syncs.items() if sync}
        # By channel, and then by position if that is a constant.
        self._receivers: dict[int, dict[Term | None, list[End]]] = {}
        for end in self.ends.values():
            if not end.sync.is_send:
                position = end.sync.position if end.sync.position.op is Op.CONST else None
                self._receivers.setdefault(end.sync.channel, {}).setdefault(position, []).append(end)

    def exchanges(self, end: End) -> Iterator[Exchange]:
        """A handshake is given for its sending end."""
        channel = self.model.channels[end.sync.channel]
        if channel.capacity:
            yield self._put(end, channel) if end.sync.is_send else self._get(end, channel)
        elif end.sync.is_send:
            for receiver in self._partners(end):
                yield from self._handshake(end, receiver)

    def has_more_handshakes_than(self, most: int) -> bool:
        ends, channels = self.ends.values(), self.model.channels
        senders = (end for end in ends if end.sync.is_send and not channels[end.sync.channel].capacity)
        return any(count > most for count in accumulate(len(self._partners(end)) for end in senders))

    def _partners(self, sender: End) -> list[End]:
        groups, position = self._receivers.get(sender.sync.channel, {}), sender.sync.position
        keys = (position, None) if position.op is Op.CONST else groups
        return [end for key in keys for end in groups.get(key, ()) if end.move.machine != sender.move.machine]

    def _handshake(self, sender: End, receiver: End) -> Iterator[Exchange]:
        terms, sent = self.terms, sender.sync
        is_joined = terms.eq(sent.position, receiver.sync.position)
        if is_joined is FALSE:
            return
        checks = [
            *self.edges.committed_rule([sender.link, receiver.link]),
            *sender.early,
            *receiver.early,
            Check(CheckKind.RULE, is_joined, subject="the two ends name different channels"),
            *sender.late,
            *receiver.late,
        ]
        moved = {self.model.machines[sender.move.machine].location: terms.const(sender.move.target)}
        effect = sender.effect.then(terms, receiver.effect.substituted(terms, moved))
        yield self._exchange([sender, receiver], checks, effect, sent.values)

    def _put(self, end: End, channel: Channel) -> Exchange:
        assert channel.lengths
        terms, position, lengths = self.terms, end.sync.position, channel.lengths.cells
        has_room = terms.less(terms.lookup(position, *lengths), terms.const(channel.capacity), or_equal=False)
        writes = {}
        for queue in end.sync.queues(channel):
            length, is_chosen = lengths[queue], terms.eq(position, terms.const(queue))
            writes[length] = terms.ite(is_chosen, terms.add(length, terms.const(1)), length)
            for value, slots in zip(end.sync.values, _queues(channel, queue)):
                for place, slot in enumerate(slots):
                    writes[slot] = terms.ite(terms.and_(is_chosen, terms.eq(length, terms.const(place))), value, slot)
        return self._buffered(end, Check(CheckKind.RULE, has_room, subject=f"{channel.name} is full"), writes, None)

    def _get(self, end: End, channel: Channel) -> Exchange:
        assert channel.lengths
        terms, position, lengths = self.terms, end.sync.position, channel.lengths.cells
        has_message = terms.less(terms.const(0), terms.lookup(position, *lengths), or_equal=False)
        writes = {}
        for queue in end.sync.queues(channel):
            length, is_chosen = lengths[queue], terms.eq(position, terms.const(queue))
            writes[length] = terms.ite(is_chosen, terms.add(length, terms.const(-1)), length)
            for kind, slots in zip(channel.types, _queues(channel, queue)):
                for slot, following in zip(slots, (*slots[1:], terms.const(vacant(kind), kind.sort))):
                    writes[slot] = terms.ite(is_chosen, following, slot)
        oldest = [terms.lookup(position, *part.cells[:: channel.capacity]) for part in channel.slots]
        rule = Check(CheckKind.RULE, has_message, subject=f"{channel.name} is empty")
        return self._buffered(end, rule, writes, oldest)

    def _buffered(self, end: End, rule: Check, writes: dict[Term, Term], oldest: Sequence[Term] | None) -> Exchange:
        checks = [*self.edges.committed_rule([end.link]), *end.early, rule, *end.late]
        effect = Action(writes=writes).then(self.terms, end.effect)
        return self._exchange([end], checks, effect, end.sync.values if oldest is None else oldest)

    def _exchange(self, ends: Sequence[End], checks: list[Check], effect: Action, values: Sequence[Term]) -> Exchange:
        """The message is put in last, so that it is read in the state before the step."""
        last = ends[-1].sync
        received = {} if last.is_send else dict(zip(last.values, values))
        reading = Action([pick for end in ends for pick in end.move.picks], checks)
        return Exchange(
            tuple(end.move for end in ends),
            reading.substituted(self.terms, received),
            effect.substituted(self.terms, received),
            Transfer(last.channel, ends[0].sync.position, tuple(values)),
        )


def _queues(channel: Channel, queue: int) -> list[Sequence[Term]]:
    """One queue's slots, for each part of a message."""
    return [part.cells[queue * channel.capacity : (queue + 1) * channel.capacity] for part in channel.slots]
