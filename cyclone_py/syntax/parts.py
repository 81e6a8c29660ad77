"""The parts that every grammar uses: names, types, bindings and expressions."""

from typing import NamedTuple

import pyparsing as pp

from cyclone_py.syntax import tree
from cyclone_py.syntax.elements import build, forward, listed, mark, plain_name, skip, token, word
from cyclone_py.syntax.expressions import Expression


class Parts(NamedTuple):
    name: pp.ParserElement
    names: pp.ParserElement
    expression: pp.ParserElement
    type: pp.ParserElement
    binding: pp.ParserElement
    close: pp.ParserElement


def shared_parts() -> Parts:
    bindings = forward("a name")
    name, expression = plain_name(), Expression(bindings)
    names = listed(name)
    enum = build(
        word("enum") - skip("{") + names + mark("}"),
        "an enum",
        lambda head, members, last: tree.TypeName(head, (), members, head.start, last.end),
    )
    sized = build(
        token(r"(?:int|bv|scalar)(?=\s*\[)", "a type") - skip("[") + listed(expression) + mark("]"),
        "a sized type",
        lambda head, sizes, last: tree.TypeName(head, sizes, (), head.start, last.end),
    )
    plain = build(
        token(r"(?:int|real|bool|string|char|bv)\b", "a type") | name,
        "a type",
        lambda head: tree.TypeName(head, (), (), head.start, head.end),
    )
    type_name = (sized | enum | plain).set_name("a type")
    binding = build(name - skip(":") + type_name, "a name", tree.Binding)
    bindings <<= listed(binding) - skip(")")
    return Parts(name, names, expression, type_name, binding, mark(")"))
