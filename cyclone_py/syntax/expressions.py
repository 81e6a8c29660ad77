"""The grammar of expressions and types.

An expression is parsed as a flat `operand (operator operand)*` and then folded by precedence, which is
about eighty times faster than `infix_notation`. One terminal takes a whole run of simple operands.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyparsing as pp

from cyclone_py import limits
from cyclone_py.syntax import tree
from cyclone_py.syntax.elements import (
    RESERVED,
    WORD,
    build,
    forward,
    listed,
    many,
    mark,
    maybe,
    plain_name,
    skip,
    token,
    word,
)
from cyclone_py.syntax.lexical import CHAR, STRING
from cyclone_py.syntax.tree import Expr, Name

# Loosest first. Assignments parse as operators so that a misplaced one gets its own message.
_LEVELS = (
    " ".join(tree.ASSIGNMENTS), "=>", "||", "&&", "|", "&", "^", "== !=", "< <= > >=", "+ -", "* / %", "**",
    "<< >>",
)  # fmt: skip
_PRECEDENCE = {operator: level for level, names in enumerate(_LEVELS) for operator in names.split()}
_OPERATOR = r"(?>\|\|?|&&?|=[=>]?|!=|<<?=?|>>?=?|\*[*=]?|/=?|\+(?!\+)=?|-(?![->])=?|[%^])"
_PREFIX = r"(?:[!~]|\+(?!\+)|-(?![->]))"
_LITERAL = rf"(?>0x[0-9a-fA-F]+|0b[01]+|\d+(?:\.\d+)?)(?!\w)|#\s*{WORD}|{STRING}|{CHAR}"
_SIMPLE = rf"(?:{_PREFIX}\s*)*+(?:{WORD}(?!\s*(?:[(\[.]|\+\+|--))|{_LITERAL})"
_BUILT_IN = ("one", "initial", "fresh", "prev")


class ExpressionGrammar(NamedTuple):
    name: pp.ParserElement
    names: pp.ParserElement
    expression: pp.ParserElement
    type: pp.ParserElement
    binding: pp.ParserElement
    close: pp.ParserElement


def fold(*flat: Any) -> Expr:
    """Group alternating operands and operators by precedence."""
    return _fold(flat[::2], flat[1::2])


def _fold(operands: Sequence[Expr], operators: Sequence[str]) -> Expr:
    if not operators:
        return operands[0]
    levels = [_PRECEDENCE[operator] for operator in operators]
    loosest = min(levels)
    if loosest != max(levels):
        cuts = [i for i, level in enumerate(levels) if level == loosest]
        pieces = zip([-1, *cuts], [*cuts, len(operators)])
        operands = [_fold(operands[a + 1 : b + 1], operators[a + 1 : b]) for a, b in pieces]
        operators = [operators[i] for i in cuts]
    return tree.Chain(tuple(operands), tuple(operators), operands[0].start, operands[-1].end)


def prefixed(text: str, prefixes: Sequence[Name], operand: Expr) -> Expr:
    if len(prefixes) > limits.NESTING:
        message = f"more prefix operators than the nesting limit of {limits.NESTING}"
        raise pp.ParseSyntaxException(text, prefixes[0].start, message)
    for prefix in reversed(prefixes):
        operand = tree.Unary(prefix.text, operand, prefix.start, operand.end)
    return operand


def _literal_kind(text: str) -> str:
    if not text[0].isdigit():
        return {"#": "member", '"': "string", "'": "char"}[text[0]]
    return {"0x": "hex", "0b": "binary"}.get(text[:2], "real" if "." in text else "int")


def _split_run(text: str, at: int, found: pp.ParseResults) -> list[Expr | str]:
    """Take apart a run of simple operands and the operators between them."""
    flat: list[Expr | str] = []
    parts = re.compile(rf"([-+!~\s]*)(?:({WORD})|({_LITERAL}))\s*({_OPERATOR})?")
    for part in parts.finditer(text, at, at + len(found[0])):
        signs, name, literal, operator = part.groups()
        operand: Expr
        if literal:
            operand = tree.Literal(_literal_kind(literal), literal, *part.span(3))
        elif name not in RESERVED:
            operand = Name(name, *part.span(2))
        elif name in ("true", "false"):
            operand = tree.Literal("bool", name, *part.span(2))
        else:
            raise pp.ParseSyntaxException(text, part.start(2), "Expected an expression")
        if signs and not signs.isspace():
            marks = [Name(sign, i, i + 1) for i, sign in enumerate(signs, part.start()) if not sign.isspace()]
            operand = prefixed(text, marks, operand)
        flat.append(operand)
        if operator:
            flat.append(operator)
    return flat


def _access(name: Name, field: Name | None, indices: tuple[tuple[Expr, int], ...]) -> Expr:
    if not field and not indices:
        return name
    end = indices[-1][1] if indices else (field or name).end
    return tree.Access(name, field, tuple(index for index, _ in indices), name.start, end)


def _call(text: str, _at: int, found: pp.ParseResults) -> tree.Call:
    name, arguments, close = found
    if name.text in RESERVED and name.text not in _BUILT_IN:
        raise pp.ParseSyntaxException(text, name.start, "Expected an expression")
    return tree.Call(name, arguments, name.start, close.end)


def _complex_operand(text: str, _at: int, found: pp.ParseResults) -> Expr:
    *prefixes, operand, postfix = found
    if postfix:
        operand = tree.Unary(postfix.text, operand, operand.start, postfix.end)
    return prefixed(text, prefixes, operand)


def expression_grammar() -> ExpressionGrammar:
    expression = forward("an expression")
    name, close, close_square = plain_name(), mark(")"), mark("]")
    names, expressions = listed(name), listed(expression)

    enum = build(
        word("enum") - skip("{") + names + mark("}"),
        "an enum",
        lambda head, members, last: tree.TypeName(head, (), members, head.start, last.end),
    )
    sized = build(
        token(r"(?:int|bv|scalar)(?=\s*\[)", "a type") - skip("[") + expressions + close_square,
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

    group = build(
        mark("(") - expression + close,
        "a group",
        lambda first, inner, last: inner._replace(start=first.start, end=last.end),
    )
    quantifier = build(
        token(rf"(?:forall|exists|sum)(?=\s*\(\s*{WORD}\s*:)", "a quantifier")
        - skip("(")
        + binding
        + skip(")")
        + expression,
        "a quantifier",
        lambda head, bound, body: tree.Quantifier(head.text, bound, body, head.start, body.end),
    )
    arguments = maybe(expressions, ())
    call = (token(rf"{WORD}(?=\s*\()", "a call") - skip("(") + arguments + close).set_name("a call")
    index = build(skip("[") - expression + close_square, "an index", lambda value, last: (value, last.end))
    access = build(name + maybe(skip(".") - name) + many(index), "a variable", _access)
    primary = (group | quantifier | call.set_parse_action(_call) | access).set_name("an expression")
    complex_operand = pp.ZeroOrMore(token(_PREFIX, "a sign")) + primary + maybe(token(r"\+\+|--", "'++'"))
    run = pp.Regex(rf"{_SIMPLE}(?:\s*{_OPERATOR}\s*{_SIMPLE})*+").set_name("an expression")
    operand = run.set_parse_action(_split_run) | complex_operand.set_parse_action(_complex_operand)
    operand.set_name("an expression")
    operator = pp.Regex(_OPERATOR).set_name("an operator")
    expression <<= build(operand + pp.ZeroOrMore(operator - operand), "an expression", fold)
    return ExpressionGrammar(name, names, expression, type_name, binding, close)
