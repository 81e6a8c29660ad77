"""The grammar of nodes and edges, and of whole files."""

import re
from functools import cache
from typing import Any

import pyparsing as pp

from cyclone_py.syntax import tree
from cyclone_py.syntax.elements import (
    WORD,
    Recover,
    after_item,
    build,
    checked_name,
    listed,
    many,
    mark,
    maybe,
    refuse,
    skip,
    skip_word,
    token,
    word,
)
from cyclone_py.syntax.expressions import ExpressionGrammar, expression_grammar
from cyclone_py.syntax.goals import goal_grammar
from cyclone_py.syntax.lexical import STRING
from cyclone_py.syntax.statements import as_statement, statement_grammar
from cyclone_py.syntax.tree import Name

_MODIFIER = "start|final|abstract|normal"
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


def _edge(head: Name, name: Name | None, sources: tuple[Name, ...], arrow: str, *rest: Any) -> tree.Edge:
    closure, targets, inner_label, fields, last, outer_label = rest
    label = inner_label or outer_label
    return tree.Edge(name, sources, arrow == "<->", closure, targets, label, fields, False, head.start, last.end)


def _xta_edges(_text: str, _at: int, found: pp.ParseResults) -> list[tree.Edge]:
    edges: list[tree.Edge] = []
    for source, target, fields, last in found:
        sources = (source,) if source else edges[-1].sources
        start = (source or target).start
        edges.append(tree.Edge(None, sources, False, None, (target,), None, fields, True, start, last.end))
    return edges


def _fields(parts: ExpressionGrammar) -> pp.ParserElement:
    """An edge's fields and its closing brace."""
    expression = parts.expression
    end = pp.Regex(";|(?=})").set_name("';'").suppress()
    most = expression | build(pp.Literal("*"), "'*'", lambda _: None)
    bounds = build(skip("(") - expression + pp.Opt(skip(",") - most) + skip(")"), "bounds", lambda *given: given)
    loop = build(
        word("loop") - maybe(bounds, ()) + end, "a loop", lambda head, given: tree.Loop(given, head.start, head.end)
    )
    update = build(pp.And([expression]), "an update", as_statement)
    fields = build(
        maybe(skip_word("select") - listed(parts.binding) + end, ())
        + maybe(loop)
        + maybe(skip_word("where|guard") - expression + end)
        + maybe(skip_word("assign") - listed(update) + end, ())
        + maybe(skip_word("break") - parts.names + end, ()),
        "an edge's fields",
        tree.Fields,
    )
    close = (
        mark("}")
        | refuse(r"sync\b", "'sync' needs several machines, and a Cyclone file holds one")
        | refuse(
            r"(?:label|on|select|loop|where|guard|assign|break)\b",
            "an edge's fields come once each, in the order label, select, loop, where, assign, break",
        )
        | refuse("<?->", "an edge has one arrow")
    )
    return fields + close.set_name("'}'")


def _edges(parts: ExpressionGrammar) -> pp.ParserElement:
    name, names, fields = parts.name, parts.names, _fields(parts)
    keyword = "edge|transition|trans"
    label = maybe(skip_word("label|on") - token(STRING, "a string"))
    closure = pp.Regex(r"[*+]") + maybe(skip("[") - names + skip("]"), ())
    targets = (closure | build(pp.Empty(), "no closure", lambda: None) + names).set_name("a node, '*' or '+'")
    arrow = pp.Regex("<?->").set_name("'->' or '<->'")
    edge = build(
        word(keyword) - maybe(name) + skip("{") + names + arrow + targets + label + fields + label, "an edge", _edge
    )
    piece = build(maybe(name) + skip("->") + name + skip("{") + fields, "'->'", lambda *found: found)
    xta = pp.Regex(rf"(?:{keyword})\s+(?={WORD}\s*->)").suppress() - piece + pp.ZeroOrMore(skip(",") - piece)
    return (xta + skip(";")).set_name("an edge").set_parse_action(_xta_edges) | edge


def _finish(element: pp.ParserElement) -> pp.ParserElement:
    # Each part was made with pyparsing's default whitespace, which a host program may have changed.
    for part in element.visit_all():
        part.whiteChars = set(" \t\r\n")
    return element.set_name("a file").parse_with_tabs()


@cache
def spec_grammar() -> pp.ParserElement:
    """Yields the options, the graph's name and its items."""
    parts = expression_grammar()
    body, declaration = statement_grammar(parts)
    invariant, goal = goal_grammar(parts)
    node = build(
        pp.Regex(rf"(?=(?:{_MODIFIER}|node|state)\b)").suppress()
        - many(word(_MODIFIER))
        + word("node|state")
        + parts.name
        + body,
        "a node",
        lambda marks, head, name, code: tree.Node(marks, name, code, (*marks, head)[0].start, name.end),
    )
    item = (
        pp.Regex(_PLAIN_EDGE).set_parse_action(_plain_edge)
        | pp.Regex(_EMPTY_NODE).set_parse_action(_empty_node)
        | _edges(parts)
        | node
        | invariant
        | goal
        | declaration
        | refuse(";", "no ';' follows a closing brace, except a record's")
    ).set_name("a declaration, node, edge, invariant or goal")
    option = build(
        pp.Regex("option-").suppress() - token(WORD, "an option") + skip("=") + parts.expression + skip(";"),
        "an option",
        tree.Option,
    )
    items = many(Recover(item, r"\s*(?:}|\Z)", after_item))
    return _finish(many(option) + skip_word("graph|machine") + parts.name + skip("{") + items + _tail("}"))


@cache
def checks_grammar() -> pp.ParserElement:
    """Yields the entries of an instructor's checks file."""
    parts = expression_grammar()
    invariant, goal = goal_grammar(parts)
    entry = build(
        skip_word("check") - parts.name + skip_word("expect") + word("found|none") + skip("{")
        + many(invariant) + goal + skip("}"),
        "'check'",
        tree.Requirement,
    )  # fmt: skip
    return _finish(build(entry + many(entry), "'check'", lambda first, more: (first, *more)) + _tail(""))


def _tail(closing: str) -> pp.ParserElement:
    """The end of the file. A fault here is kept as a Broken node, so that earlier ones are not lost."""
    end = pp.StringEnd().set_name("the end of the file")
    return Recover(skip(closing) - end if closing else end, "(?!)", lambda text, _start, _error: len(text))
