"""The grammar of edges, in both spellings."""

from typing import Any

import pyparsing as pp

from cyclone_py.syntax import tree
from cyclone_py.syntax.elements import (
    FAIRNESS,
    WORD,
    build,
    listed,
    many,
    mark,
    maybe,
    mistake,
    refuse,
    skip,
    skip_match,
    skip_word,
    token,
    word,
)
from cyclone_py.syntax.kinds import Closure, Direction, Fairness
from cyclone_py.syntax.lexical import STRING
from cyclone_py.syntax.parts import Parts
from cyclone_py.syntax.statements import as_statement
from cyclone_py.syntax.tree import Expr, Name

_ORDER = "an edge's fields come once each, in the order label, select, loop, where, sync, assign, break"


def fairness(before: str) -> pp.ParserElement:
    """Yields a Fairness, or None."""
    words = token(rf"{FAIRNESS}(?=(?:{before})\b)", "'fair'")
    return maybe(build(words, "'fair'", lambda found: Fairness(" ".join(found.text.split()))))


def _edge(fair: Fairness | None, head: Name, name: Name | None, sources: tuple[Name, ...], *rest: Any) -> tree.Edge:
    arrow, (closure, targets), inner_label, fields, last, outer_label = rest
    label = inner_label or outer_label
    return tree.Edge(
        name, sources, arrow.text == "<->", closure, targets, label, fields, False, head.start, last.end, fair
    )


def _xta_edges(_text: str, _at: int, found: pp.ParseResults) -> list[tree.Edge]:
    fair, *pieces = found
    edges: list[tree.Edge] = []
    for source, target, fields, last in pieces:
        sources = (source,) if source else edges[-1].sources
        start = (source or target).start
        edges.append(tree.Edge(None, sources, False, None, (target,), None, fields, True, start, last.end, fair))
    return edges


def _sync(
    channel: Name, indices: tuple[Expr, ...], sign: Name, values: tuple[Expr, ...] = (), last: Name | None = None
) -> tree.Sync:
    return tree.Sync(channel, indices, Direction(sign.text), values, channel.start, (last or sign).end)


def _gather_fields(text: str, _at: int, found: pp.ParseResults) -> tree.Fields:
    select, loop, early_sync, guard, late_sync, (updates, is_block), breaks = found
    if early_sync and late_sync:
        raise mistake(text, late_sync.start, "an edge has one sync")
    return tree.Fields(select, loop, guard, updates, breaks, early_sync or late_sync, is_block)


def _fields(parts: Parts, body: pp.ParserElement) -> pp.ParserElement:
    """An edge's fields and its closing brace."""
    expression = parts.expression
    end = skip_match(";|(?=})", "';'")
    most = expression | build(pp.Literal("*"), "'*'", lambda _: None)
    bounds = build(skip("(") - expression + pp.Opt(skip(",") - most) + skip(")"), "bounds", lambda *given: given)
    loop = build(
        word("loop") - maybe(bounds, ()) + end, "a loop", lambda head, given: tree.Loop(given, head.start, head.end)
    )
    send = mark("!") - pp.Opt(skip("(") - maybe(listed(expression), ()) + parts.close)
    receive = mark("?") - pp.Opt(skip("(") - maybe(parts.names, ()) + parts.close)
    action = (send | receive).set_name("'!' to send or '?' to receive")
    sync = maybe(
        build(skip_word("sync") - parts.name + many(skip("[") - expression + skip("]")) + action + end, "a sync", _sync)
    )
    update = build(pp.And([expression]), "an update", as_statement)
    updates = (
        build(listed(update) + end, "an update", lambda block: (block, False))
        | build(body + pp.Opt(skip(";")), "a block", lambda block: (block, True))
    ).set_name("an update")
    fields = (
        maybe(skip_word("select") - listed(parts.binding) + end, ())
        + maybe(loop)
        + sync
        + maybe(skip_word("where|guard") - expression + end)
        + sync
        + maybe(skip_word("assign") - updates, ((), False))
        + maybe(skip_word("break") - parts.names + end, ())
    )
    close = (
        mark("}")
        | refuse(r"(?:label|on|select|loop|where|guard|sync|assign|break)\b", _ORDER)
        | refuse("<?->", "an edge has one arrow")
    )
    return fields.set_name("an edge's fields").set_parse_action(_gather_fields) + close.set_name("'}'")


def edge_grammar(parts: Parts, body: pp.ParserElement) -> pp.ParserElement:
    """Yields one edge, or in UPPAAL's spelling several."""
    name, names, fields = parts.name, parts.names, _fields(parts, body)
    keyword = "edge|transition|trans"
    fair = fairness(keyword)
    label = maybe(skip_word("label|on") - token(STRING, "a string"))
    closure = build(
        token(r"[*+]", "a closure") + maybe(skip("[") - names + skip("]"), ()),
        "a closure",
        lambda sign, excluded: (Closure(sign.text), excluded),
    )
    targets = (build(pp.And([names]), "a node", lambda nodes: (None, nodes)) | closure).set_name("a node, '*' or '+'")
    arrow = token("<?->", "'->' or '<->'")
    edge = build(
        fair
        + token(rf"(?:{keyword})\b(?!\s+{WORD}\s*->)", "an edge")
        - maybe(name)
        + skip("{")
        + names
        + arrow
        + targets
        + label
        + fields
        + label,
        "an edge",
        _edge,
    )
    piece = build(maybe(name) + skip("->") + name + skip("{") + fields, "'->'", lambda *found: found)
    xta = fair + skip_word(keyword) - piece + pp.ZeroOrMore(skip(",") - piece)
    return edge | (xta + skip(";")).set_name("an edge").set_parse_action(_xta_edges)
