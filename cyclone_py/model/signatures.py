"""A declaration in brief, with its type worked out."""

from collections.abc import Iterable
from math import inf
from typing import assert_never

from cyclone_py.model.core import Channel, Role, Variable
from cyclone_py.model.meanings import DeclaredChannel, Function, Meaning, Record
from cyclone_py.numerals import digits
from cyclone_py.source import Source
from cyclone_py.syntax import tree
from cyclone_py.terms.types import INT_TYPE, Kind, Type


def signature(name: str, meaning: Meaning, source: Source) -> str:
    match meaning:
        case Variable():
            return _variable(name, meaning)
        case Type():
            return _named_type(name, meaning)
        case Record():
            fields = "".join(f" {_variable(*field)};" for field in meaning.fields.items())
            return f"record {name} {{{fields} }}"
        case Function():
            return _function(meaning.syntax, source)
        case DeclaredChannel():
            return _channel(meaning.channel)
        case _:
            assert_never(meaning)


def _sizes(dimensions: Iterable[Type]) -> str:
    return "".join(f"[{each.size if each.kind is Kind.INT and each.label(0) == '0' else each}]" for each in dimensions)


def _variable(name: str, declared: Variable) -> str:
    kind, role = declared.type, declared.role
    if kind.kind is Kind.ERROR:
        return name
    if role is Role.PICK and kind == INT_TYPE:
        low, high = declared.cells[0].bounds
        kind = kind if inf in (-low, high) else kind._replace(limits=(int(low), int(high)))
    if role in (Role.PICK, Role.BOUND):
        return f"{name} : {kind}"
    text = f"{kind} {name}{_sizes(declared.dimensions)}"
    if role is Role.CONSTANT and kind.kind is Kind.INT and not declared.dimensions:
        text += f" = {digits(declared.cells[0].value)}"
    return f"const {text}" if role in (Role.CONSTANT, Role.FIXED) else text


def _named_type(name: str, kind: Type) -> str:
    if kind.kind is Kind.ERROR:
        return name
    return f"typedef scalar[{kind.size}] {name}" if kind.kind is Kind.SCALAR else f"typedef {kind} {name}"


def _function(syntax: tree.Function, source: Source) -> str:
    result = f": {source.quote(syntax.result)}" if syntax.result else ""
    parameters = ", ".join(f"{each.name.text}: {source.quote(each.domain)}" for each in syntax.parameters)
    return f"function {syntax.name.text}{result} ({parameters})"


def _channel(channel: Channel) -> str:
    payload = f"({', '.join(map(str, channel.types))})" if channel.types else ""
    buffer = f" buffer {channel.capacity}" if channel.capacity else ""
    return f"chan {channel.name}{_sizes(channel.dimensions)}{payload}{buffer}"
