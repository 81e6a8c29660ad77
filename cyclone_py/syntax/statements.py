"""The grammar of statements and declarations."""

from typing import Any

import pyparsing as pp

from cyclone_py.syntax import tree
from cyclone_py.syntax.elements import (
    ITEM_WORDS,
    WORD,
    Recover,
    after_statement,
    build,
    forward,
    listed,
    many,
    mark,
    maybe,
    refuse,
    skip,
    skip_word,
    word,
)
from cyclone_py.syntax.keywords import marked
from cyclone_py.syntax.kinds import ASSIGNMENTS
from cyclone_py.syntax.parts import Parts
from cyclone_py.syntax.tree import Expr, Name

_DECLARATION = rf"(?=(?:const|int|real|bool|bv|enum|string|char)\b|{WORD}\s+{WORD}\s*(?:[;=,\[]|where\b))"


def as_statement(expression: Expr) -> tree.Statement:
    if not isinstance(expression, tree.Chain) or expression.operators[0] not in ASSIGNMENTS:
        return expression
    target, value, *more = expression.operands
    if more:
        value = tree.Chain((value, *more), expression.operators[1:], value.start, more[-1].end)
    return tree.Assign(target, expression.operators[0], value, expression.start, expression.end)


def _if(head: Name, *parts: Any) -> tree.If:
    *branches, otherwise = parts
    return tree.If(tuple(branches), otherwise, head.start, branches[0][0].end)


def _variables(parts: Parts) -> pp.ParserElement:
    value = forward("a value")
    list_value = build(
        mark("{") - listed(value) + mark("}"),
        "a list",
        lambda first, items, last: tree.ListValue(items, first.start, last.end),
    )
    value <<= (parts.expression | list_value).set_name("a value")
    sizes = many(skip("[") - parts.expression + skip("]"))
    declarator = build(
        parts.name + sizes + maybe(skip("=") - value) + maybe(skip_word("where") - parts.expression),
        "a name",
        tree.Declarator,
    )
    return build(
        pp.Regex(_DECLARATION).suppress() - maybe(word("const")) + parts.type + listed(declarator) + mark(";"),
        "a declaration",
        lambda const, kind, names, last: tree.Variables(bool(const), kind, names, (const or kind).start, last.end),
    )


def _channels(parts: Parts) -> pp.ParserElement:
    domain = pp.Regex(r"(?=(?:int|bool|enum)\b)").suppress() + parts.type
    sizes = many(skip("[") - (domain | parts.expression).set_name("a domain or a size") + skip("]"))
    payload = maybe(skip("(") - maybe(listed(parts.type), ()) + skip(")"), ())
    channel = build(
        parts.name + sizes + payload + maybe(skip_word("buffer") - parts.expression), "a name", tree.Channel
    )
    return build(
        mark(marked("chan")) - listed(channel) + mark(";"),
        "a channel",
        lambda head, channels, last: tree.Channels(channels, head.start, last.end),
    )


def statement_grammar(parts: Parts) -> tuple[pp.ParserElement, pp.ParserElement]:
    """The grammars of a body in braces and of a declaration."""
    name, expression, variables = parts.name, parts.expression, _variables(parts)
    statement = forward("a statement")
    unclosed = rf"\s*(?:\Z|(?:{ITEM_WORDS})\b(?!\s*[-+=*/]))"
    statements = many(Recover(statement, rf"\s*}}|{unclosed}", after_statement, unclosed))
    body = (skip("{") - statements + skip("}")).set_name("'{'")
    block = (body | build(pp.And([statement]), "a statement", lambda only: (only,))).set_name("a statement")

    branch = build(skip("(") + expression + skip(")") + block, "'('", lambda *both: both)
    ladder = pp.ZeroOrMore(skip_word(r"else\s+if") - branch)
    conditional = build(word("if") - branch + ladder + maybe(skip_word("else") - block, ()), "an if", _if)
    repeat = build(
        word("for") - skip("(") + parts.binding + skip(")") + block,
        "a for",
        lambda head, binding, inner: tree.For(binding, inner, head.start, binding.domain.end),
    )
    result = build(
        word("return") - expression + skip(";"),
        "a return",
        lambda head, value: tree.Return(value, head.start, value.end),
    )
    simple = build(expression - skip(";"), "a statement", as_statement)
    c_style = refuse(r"for\s*\([^;:()]*;", "'for' ranges over a domain, as in 'for (i : int[0,2])'")
    statement <<= (conditional | c_style | repeat | result | variables | simple).set_name("a statement")

    record = build(
        word("record") - name + skip("{") + variables + many(variables) + skip("}") + mark(";"),
        "a record",
        lambda head, title, first, more, last: tree.Record(title, (first, *more), head.start, last.end),
    )
    parameters = skip("(") + maybe(listed(parts.binding), ()) + skip(")")
    function = build(
        word("function") - name + maybe(skip(":") - parts.type) + parameters + body,
        "a function",
        lambda head, title, kind, inputs, code: tree.Function(title, kind, inputs, code, head.start, title.end),
    )
    typedef = build(
        word("typedef") - parts.type + name + skip(";"),
        "a typedef",
        lambda head, kind, title: tree.Typedef(title, kind, head.start, title.end),
    )
    return body, (record | function | typedef | _channels(parts) | variables).set_name("a declaration")
