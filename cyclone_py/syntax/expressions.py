"""The grammar of expressions and types.

An expression is parsed as a flat `operand (operator operand)*` and then folded by precedence, which is
about eighty times faster than `infix_notation`. One terminal takes a whole run of simple operands.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyparsing as pp

from cyclone_py import limits
from cyclone_py.diagnostics import Code
from cyclone_py.syntax import tree
from cyclone_py.syntax.elements import (
    WORD,
    Mistake,
    build,
    forward,
    listed,
    many,
    mark,
    maybe,
    mistake,
    plain_name,
    skip,
    skip_word,
    token,
    word,
)
from cyclone_py.syntax.keywords import RESERVED, marked
from cyclone_py.syntax.kinds import ASSIGNMENTS, LiteralKind, Operator, QuantifierKind, UnaryOperator
from cyclone_py.syntax.lexical import CHAR, STRING
from cyclone_py.syntax.tree import Expr, Name

# Loosest first. Assignments parse as operators so that a misplaced one gets its own message.
_LEVELS = (
    " ".join(ASSIGNMENTS), "leadsto", "?", "=>", "||", "&&", "until", "|", "&", "^", "== !=", "< <= > >=", "+ -",
    "* / %", "**", "<< >>",
)  # fmt: skip
_PRECEDENCE = {operator: level for level, names in enumerate(_LEVELS) for operator in names.split()}
_OPERATORS = {operator.value: operator for operator in Operator} | {
    marked(operator): operator for operator in (Operator.UNTIL, Operator.LEADS_TO)
}
_TEMPORAL = {marked(each): each for each in (UnaryOperator.ALWAYS, UnaryOperator.EVENTUALLY, UnaryOperator.NEXT)}
_OPERATOR = r"(?>\|\|?|&&?|=[=>]?|!=|<<?=?|>>?=?|\*[*=]?|/=?|\+(?!\+)=?|-(?![->])=?|[%^])"
_PREFIX = r"(?:[!~]|\+(?!\+)|-(?![->]))"
_LITERAL = rf"(?>0x[0-9a-fA-F]+|0b[01]+|\d+(?:\.\d+)?)(?!\w)|#\s*{WORD}|{STRING}|{CHAR}"
_SIMPLE = rf"(?:{_PREFIX}\s*)*+(?:(?!at\b){WORD}(?!\s*(?:[(\[.]|\+\+|--|at\b))|{_LITERAL})"
_BUILT_IN = ("one", "initial", "fresh", "prev")


class ExpressionGrammar(NamedTuple):
    name: pp.ParserElement
    names: pp.ParserElement
    expression: pp.ParserElement
    type: pp.ParserElement
    binding: pp.ParserElement
    close: pp.ParserElement
    indices: pp.ParserElement


class Index(NamedTuple):
    value: Expr
    end: int


class _Then(NamedTuple):
    """`? value :`, which stands between two operands as an operator does."""

    value: Expr


def fold(*flat: Any) -> Expr:
    """Group alternating operands and operators by precedence."""
    return _fold(flat[::2], flat[1::2])


def _fold(operands: Sequence[Expr], operators: Sequence[Any]) -> Expr:
    if not operators:
        return operands[0]
    levels = [_PRECEDENCE["?" if isinstance(operator, _Then) else operator] for operator in operators]
    loosest = min(levels)
    if loosest != max(levels):
        cuts = [i for i, level in enumerate(levels) if level == loosest]
        pieces = zip([-1, *cuts], [*cuts, len(operators)])
        operands = [_fold(operands[a + 1 : b + 1], operators[a + 1 : b]) for a, b in pieces]
        operators = [operators[i] for i in cuts]
    start, end = operands[0].start, operands[-1].end
    if isinstance(operators[0], _Then):
        branches = tuple((test, then.value) for test, then in zip(operands, operators))
        return tree.Conditional(branches, operands[-1], start, end)
    return tree.Chain(tuple(operands), tuple(operators), start, end)


def infix(pattern: str) -> pp.ParserElement:
    """Yields an Operator."""
    return build(pp.Regex(pattern), "an operator", _OPERATORS.__getitem__)


def prefixed(text: str, prefixes: Sequence[Name], operand: Expr) -> Expr:
    if len(prefixes) > limits.NESTING:
        message = f"more prefix operators than the nesting limit of {limits.NESTING}"
        raise mistake(text, prefixes[0].start, message, Code.LIMIT)
    for prefix in reversed(prefixes):
        operand = tree.Unary(UnaryOperator(prefix.text), operand, prefix.start, operand.end)
    return operand


def _literal_kind(text: str) -> LiteralKind:
    if text.isdigit():
        return LiteralKind.INT
    if not text[0].isdigit():
        return {"#": LiteralKind.MEMBER, '"': LiteralKind.STRING, "'": LiteralKind.CHAR}[text[0]]
    return {"0x": LiteralKind.HEX, "0b": LiteralKind.BINARY}.get(text[:2], LiteralKind.REAL)


def _split_run(text: str, at: int, found: pp.ParseResults) -> list[Expr | Operator]:
    """Take apart a run of simple operands and the operators between them."""
    flat: list[Expr | Operator] = []
    parts = re.compile(rf"([-+!~\s]*)(?:({WORD})|({_LITERAL}))\s*({_OPERATOR})?")
    for part in parts.finditer(text, at, at + len(found[0])):
        signs, name, literal, operator = part.groups()
        operand: Expr
        if literal:
            operand = tree.Literal(_literal_kind(literal), literal, *part.span(3))
        elif name not in RESERVED:
            operand = Name(name, *part.span(2))
        elif name in ("true", "false"):
            operand = tree.Literal(LiteralKind.BOOL, name, *part.span(2))
        else:
            raise Mistake(text, tree.Missing("an expression", part.start(2)))
        if signs and not signs.isspace():
            marks = [Name(sign, i, i + 1) for i, sign in enumerate(signs, part.start()) if not sign.isspace()]
            operand = prefixed(text, marks, operand)
        flat.append(operand)
        if operator:
            flat.append(_OPERATORS[operator])
    return flat


def _access(text: str, _at: int, found: pp.ParseResults) -> Expr:
    """A name with what follows it: indices, then a field and its indices, or `at` and a node."""
    name, indices, *rest = found
    end = indices[-1].end if indices else name.end
    values = tuple(index.value for index in indices)
    if not rest:
        return tree.Access(name, None, values, name.start, end) if indices else name
    if len(indices) > 1:
        raise mistake(text, name.start, "a machine's instances have one index")
    instance = values[0] if values else None
    if len(rest) == 1:
        return tree.At(name, instance, rest[0], name.start, rest[0].end)
    field, indices = rest
    end = indices[-1].end if indices else field.end
    return tree.Access(name, field, tuple(index.value for index in indices), name.start, end, instance)


def _quantifier(head: Name, bindings: tuple[tree.Binding, ...], body: Expr) -> Expr:
    for binding in reversed(bindings):
        body = tree.Quantifier(QuantifierKind(head.text), binding, body, head.start, body.end)
    return body


def _temporal(head: Name, *flat: Any) -> Expr:
    operand = fold(*flat)
    return tree.Unary(_TEMPORAL[head.text], operand, head.start, operand.end)


def _call(text: str, _at: int, found: pp.ParseResults) -> tree.Call:
    name, arguments, close = found
    if name.text in RESERVED and name.text not in _BUILT_IN:
        raise Mistake(text, tree.Missing("an expression", name.start))
    return tree.Call(name, arguments, name.start, close.end)


def _complex_operand(text: str, _at: int, found: pp.ParseResults) -> Expr:
    *prefixes, operand, postfix = found
    if postfix:
        operand = tree.Unary(UnaryOperator(postfix.text), operand, operand.start, postfix.end)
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
        + listed(binding)
        + skip(")")
        + expression,
        "a quantifier",
        _quantifier,
    )
    arguments = maybe(expressions, ())
    call = (token(rf"{WORD}(?=\s*\()", "a call") - skip("(") + arguments + close).set_name("a call")
    indices = many(build(skip("[") - expression + close_square, "an index", lambda value, last: Index(value, last.end)))
    access = name + indices + pp.Opt(skip(".") - name + indices | skip_word("at") - name)
    own_node = build(word("at") - name, "'at'", lambda head, node: tree.At(None, None, node, head.start, node.end))
    temporal = forward("a formula")
    primary = (
        group
        | quantifier
        | own_node
        | call.set_parse_action(_call)
        | access.set_name("a variable").set_parse_action(_access)
        | temporal
    ).set_name("an expression")
    complex_operand = pp.ZeroOrMore(token(_PREFIX, "a sign")) + primary + maybe(token(r"\+\+|--", "'++'"))
    complex_operand.set_name("an expression").set_parse_action(_complex_operand)

    def operand(simple: str) -> pp.ParserElement:
        return (pp.Regex(simple).set_parse_action(_split_run) | complex_operand).set_name("an expression")

    # A temporal prefix takes the operators that are tighter than `&&`, so it reads one operand at a time.
    single, tight = operand(_SIMPLE), infix(rf"(?!&&|\|\||=>){_OPERATOR}")
    temporal <<= build(
        token("|".join(_TEMPORAL), "a formula") - single + pp.ZeroOrMore(tight - single), "a formula", _temporal
    )
    run = operand(rf"{_SIMPLE}(?:\s*{_OPERATOR}\s*{_SIMPLE})*+")
    then = build(skip("?") - expression + skip(":"), "'?'", _Then)
    operator = infix(f"{_OPERATOR}|{marked('until')}|{marked('leadsto')}") | then
    expression <<= build(run + pp.ZeroOrMore(operator - run), "an expression", fold)
    return ExpressionGrammar(name, names, expression, type_name, binding, close, indices)
