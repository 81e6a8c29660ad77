"""The values of cells and choices, as the user writes them."""

import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from cyclone_py.model.core import Channel, Model
from cyclone_py.numerals import digits
from cyclone_py.results import Irrational, Value, Values
from cyclone_py.system.core import Assignment
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, default_value
from cyclone_py.terms.types import Kind, Type


def public(kind: Type, value: Any) -> Value:
    if isinstance(value, Irrational):
        return Irrational(value.near)
    if kind.kind in (Kind.ENUM, Kind.SCALAR):
        return kind.label(value)
    if kind.kind is Kind.BOOL:
        return bool(value)
    return Fraction(value) if kind.kind is Kind.REAL else int(value)


def named(unknowns: Sequence[Term], inputs: Assignment) -> dict[str, Value]:
    return {each.value.name: public(each.value.type, inputs.get(each, default_value(each))) for each in unknowns}


def picked(names: Iterable[str], wanted: Sequence[str]) -> list[str]:
    """With nothing wanted, all. `P` stands for all of P's parts, and `P.x` for the x of each instance."""
    if not wanted:
        return list(names)
    pattern = "|".join(re.escape(each).replace(r"\.", r"(?:\[[^]]*\])?\.") for each in wanted)
    return [name for name in names if re.match(rf"(?:{pattern})(?!\w)", name)]


def joined_picks(parts: Sequence[tuple[str, Values]]) -> Values:
    """The picks of the machines that make a step. A name that both use comes after its machine's."""
    if len(parts) == 1:
        return parts[0][1]
    names = [name for _, picks in parts for name in picks]
    return {
        f"{machine}.{name}" if names.count(name) > 1 else name: value
        for machine, picks in parts
        for name, value in picks.items()
    }


def free_starts(model: Model) -> dict[Term, Term]:
    """For each cell without an initialiser, the choice that gives its starting value."""
    return {cell: start for cell, start in model.starting.items() if start.op is Op.VAR and start.value == cell.value}


def channel_name(channel: Channel, position: int) -> str:
    """With the indices of that position in the channel's array."""
    indices = ""
    for dimension in reversed(channel.dimensions):
        position, index = divmod(position, dimension.size or 1)
        indices = f"[{dimension.label(index)}]{indices}"
    return channel.name + indices


def buffer_names(channel: Channel) -> list[str]:
    return [channel_name(channel, queue) for queue in range(len(channel.lengths.cells) if channel.lengths else 0)]


def buffer_texts(channel: Channel, state: Assignment) -> dict[str, Value]:
    """Each queue, oldest message first, as in `[1, 0]` or `[(1, true)]`."""
    texts: dict[str, Value] = {}
    for queue, length in enumerate(channel.lengths.cells if channel.lengths else ()):
        first, messages = queue * channel.capacity, []
        for slot in range(first, first + state[length]):
            parts = [_text(public(kind, state[part.cells[slot]])) for kind, part in zip(channel.types, channel.slots)]
            messages.append(parts[0] if len(parts) == 1 else f"({', '.join(parts)})")
        texts[channel_name(channel, queue)] = f"[{', '.join(messages)}]"
    return texts


def _text(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Fraction) and value.denominator > 1:
        return f"{digits(value.numerator)}/{digits(value.denominator)}"
    return digits(int(value)) if isinstance(value, int | Fraction) else str(value)
