"""The grammar of nodes and machines, and of whole files."""

import re
from functools import cache
from typing import Any, NamedTuple

import pyparsing as pp

from cyclone_py.syntax import tree
from cyclone_py.syntax.edges import edge_grammar, fairness
from cyclone_py.syntax.elements import (
    FAIRNESS,
    WORD,
    Recover,
    after_item,
    after_member,
    build,
    checked_name,
    many,
    mark,
    maybe,
    refuse,
    skip,
    skip_word,
    token,
    word,
)
from cyclone_py.syntax.goals import goal_grammar
from cyclone_py.syntax.kinds import Fairness, Modifier
from cyclone_py.syntax.parts import shared_parts
from cyclone_py.syntax.statements import statement_grammar
from cyclone_py.syntax.tree import Name

_MODIFIER = "|".join(Modifier)
# Generated graphs hold thousands of these two forms, so each also has a terminal of its own.
_PLAIN_EDGE = rf"edge\s*\{{\s*({WORD})\s*->\s*({WORD})\s*\}}(?!\s*(?:label|on)\b)"
_EMPTY_NODE = rf"(?:(?:{_MODIFIER})\s+)*+node\s+{WORD}\s*\{{\s*\}}"


def _words(text: str, at: int, found: pp.ParseResults) -> list[Name]:
    return [Name(each[0], *each.span()) for each in re.compile(WORD).finditer(text, at, at + len(found[0]))]


def _plain_edge(text: str, at: int, found: pp.ParseResults) -> tree.Edge:
    _, source, target = _words(text, at, found)
    sources, targets = (checked_name(text, source),), (checked_name(text, target),)
    return tree.Edge(None, sources, False, None, targets, None, tree.Fields(), False, at, at + len(found[0]))


def _empty_node(text: str, at: int, found: pp.ParseResults) -> tree.Node:
    *modifiers, _, name = _words(text, at, found)
    return tree.Node(tuple(modifiers), checked_name(text, name), (), at, name.end)


class MachineBlock(NamedTuple):
    """A machine whose items the parser has yet to sort."""

    heading: tree.Machine
    items: tuple[Any, ...]


def _machine(
    fair: Fairness | None, head: Name, name: Name, parameter: tree.Binding | None, items: tuple[Any, ...], last: Name
) -> MachineBlock:
    return MachineBlock(tree.Machine(fair, name, parameter, (), (), (), head.start, last.end), items)


def finished(element: pp.ParserElement) -> pp.ParserElement:
    # Each part was made with pyparsing's default whitespace, which a host program may have changed.
    for part in element.visit_all():  # type: ignore[no-untyped-call]
        part.whiteChars = set(" \t\r\n")
    return element.set_name("a file").parse_with_tabs()


@cache
def spec_grammar() -> pp.ParserElement:
    """Yields the options, the graph's name and its items."""
    parts = shared_parts()
    body, declaration = statement_grammar(parts)
    invariant, goal = goal_grammar(parts)
    node = build(
        pp.Regex(r"(?=(?:committed\s+)*+(?:start|final|abstract|normal|node|state)\b)").suppress()
        - many(word(_MODIFIER))
        + word("node|state")
        + parts.name
        + body,
        "a node",
        lambda marks, head, name, code: tree.Node(marks, name, code, (*marks, head)[0].start, name.end),
    )
    member = (
        pp.Regex(_PLAIN_EDGE).set_parse_action(_plain_edge)
        | pp.Regex(_EMPTY_NODE).set_parse_action(_empty_node)
        | edge_grammar(parts, body)
        | node
        | invariant
        | goal
        | declaration
        | refuse(";", "no ';' follows a closing brace, except a record's")
    ).set_name("a declaration, node or edge")
    members = many(Recover(member, rf"\s*(?:}}|\Z|{FAIRNESS}?machine\b)", after_member))
    parameter = maybe(skip("[") - parts.binding + skip("]"))
    machine = build(
        fairness("machine") + word("machine") - parts.name + parameter + skip("{") + members + mark("}"),
        "a machine",
        _machine,
    )
    item = (machine | member).set_name("a declaration, node, edge, invariant or goal")
    option = build(
        pp.Regex("option-").suppress() - token(WORD, "an option") + skip("=") + parts.expression + skip(";"),
        "an option",
        tree.Option,
    )
    items = many(Recover(item, r"\s*(?:}|\Z)", after_item))
    return finished(many(option) + skip_word("graph|machine") + parts.name + skip("{") + items + file_end("}"))


def value_grammar() -> pp.ParserElement:
    return finished(shared_parts().expression - pp.StringEnd().set_name("the end of the value"))


def file_end(closing: str) -> pp.ParserElement:
    """The end of the file. A fault here is kept as a Broken node, so that earlier ones are not lost."""
    end = pp.StringEnd().set_name("the end of the file")
    return Recover(
        (skip(closing) - end).set_name(f"'{closing}'") if closing else end,
        "(?!)",
        lambda text, _start, _error: len(text),
    )
