"""Lowers the buffers of channels, and the `sync` field of an edge."""

from collections.abc import Sequence
from itertools import product
from math import prod

from cyclone_py.diagnostics import Code
from cyclone_py.model.core import Channel, Role, Sync, Variable, vacant
from cyclone_py.model.frame import Frame
from cyclone_py.model.index import SymbolKind
from cyclone_py.model.meanings import ERROR, Context, DeclaredChannel
from cyclone_py.model.scope import Scope, span_of
from cyclone_py.model.statements import Statements
from cyclone_py.syntax import tree
from cyclone_py.syntax.kinds import Direction
from cyclone_py.terms.term import FALSE, Term, variable
from cyclone_py.terms.types import ERROR_TYPE, Kind, Type


def cell_names(name: str, dimensions: Sequence[Type]) -> list[str]:
    """In row order."""
    labels = [[f"[{each.label(i)}]" for i in range(each.size or 1)] for each in dimensions]
    return [name + "".join(label) for label in product(*labels)]


def with_buffer(channel: Channel, capacity: int, setup: Frame) -> Channel:
    """Makes the buffer's variables, which the setup leaves empty."""
    scope, (name, span, dimensions, types, *_) = setup.scope, channel
    scope.expand(prod(each.size or 1 for each in dimensions) * (1 + capacity * len(types)), span)

    def kept(title: str, kind: Type, shape: tuple[Type, ...], names: list[str]) -> Variable:
        bounds = (0, vacant(kind)) if kind.kind is Kind.SCALAR else None
        cells = tuple([variable(each, kind, span, bounds) for each in names])
        setup.commit(dict.fromkeys(cells, scope.terms.const(vacant(kind), kind.sort)))
        scope.keep(title, made := Variable(title, kind, shape, cells, Role.BUFFER))
        return made

    counts = [f"len({each})" for each in cell_names(name, dimensions)]
    lengths = kept(f"len({name})", Type(Kind.INT, limits=(0, capacity)), dimensions, counts)
    shape = (*dimensions, Type(Kind.INT, limits=(0, capacity - 1)))
    slots = [kept(f"{name}.{i}", kind, shape, cell_names(f"{name}.{i}", shape)) for i, kind in enumerate(types)]
    return channel._replace(capacity=capacity, lengths=lengths, slots=tuple(slots))


def lower_sync(scope: Scope, syntax: tree.Sync) -> Sync | None:
    """Binds the names of a receive, even after an error, when the result is None."""
    indexing, sending = Statements(scope, Context.FIELD), Statements(scope, Context.FIELD)
    found = indexing.channel(syntax.channel, syntax.indices)
    positions = indexing.positions(syntax.channel.text, syntax.indices, found.channel.dimensions) if found else None
    fits = found is not None and _has_payload(scope, found, syntax)
    types = found.channel.types if found and fits else (ERROR_TYPE,) * len(syntax.values)
    is_send = syntax.direction is Direction.SEND
    if is_send:
        values = [_sent(sending, syntax.channel.text, *pair) for pair in zip(syntax.values, types)]
    else:
        values = [_received(scope, *pair) for pair in zip(syntax.values, types)]
    if not found or not fits or positions is None:
        return None
    position = scope.terms.const(0)
    for dimension, each in zip(found.channel.dimensions, positions):
        position = scope.terms.add(scope.terms.mul(position, scope.terms.const(dimension.size)), each)
    readings = tuple(indexing.frame.checks), tuple(sending.frame.checks)
    sync = Sync(found.number, is_send, position, tuple(values), *readings, span_of(syntax))
    # Its step writes every slot of those buffers.
    scope.expand(len(sync.queues(found.channel)) * found.channel.capacity * len(types), syntax)
    return sync


def _has_payload(scope: Scope, found: DeclaredChannel, syntax: tree.Sync) -> bool:
    name, types = found.channel.name, found.channel.types
    if len(types) != len(syntax.values):
        carried = f"({', '.join(map(str, types))})" if types else "no values"
        verb = "sends" if syntax.direction is Direction.SEND else "receives"
        scope.report(Code.CHANNEL, syntax, f"'{name}' carries {carried}, but this {verb} {len(syntax.values)} value(s)")
    return len(types) == len(syntax.values)


def _sent(code: Statements, channel: str, syntax: tree.Expr, kind: Type) -> Term:
    value = code.typed(syntax, kind)
    return FALSE if value is ERROR else code.frame.fitted(value.term, kind, f"a message on {channel}", syntax)


def _received(scope: Scope, name: tree.Expr, kind: Type) -> Term:
    assert isinstance(name, tree.Name)
    if scope.find(name.text):
        message = f"a receive makes new names, and '{name.text}' is in use; write '?(v); assign {name.text} = v;'"
        scope.report(Code.DUPLICATE, name, message)
    unknown = variable(name.text, kind, span_of(name))
    scope.bind(name, kind, unknown, SymbolKind.RECEIVED)
    return unknown
