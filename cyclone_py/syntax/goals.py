"""The grammar of invariants, properties, goals and path conditions."""

from functools import partial

import pyparsing as pp

from cyclone_py import limits
from cyclone_py.diagnostics import Code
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
    mistake,
    refuse,
    repeated,
    skip,
    skip_word,
    token,
    word,
)
from cyclone_py.syntax.expressions import prefixed
from cyclone_py.syntax.kinds import Anchor, AssertMode, LengthMode, LiteralKind, Operator, Verb
from cyclone_py.syntax.parts import Parts
from cyclone_py.syntax.tree import Expr, Name, Pattern


def _natural(text: str, at: int, found: pp.ParseResults) -> int:
    if len(found[0]) > limits.LITERAL_DIGITS:
        raise mistake(text, at, f"more digits than the limit of {limits.LITERAL_DIGITS:,}", Code.LIMIT)
    return int(found[0])


def _group(first: Name, inner: Expr, last: Name) -> Expr:
    if isinstance(inner, Pattern):
        inner = inner._replace(parentheses=inner.parentheses + 1)
    return inner._replace(start=first.start, end=last.end)


def _misuse(atom: Expr, counted: bool) -> str | None:
    """Why the atom cannot take this place and count, if it cannot."""
    if not isinstance(atom, Pattern) or atom.place or (atom.times and (counted or len(atom.slots) > 1)):
        return "a place or a count applies to one node or one chain, and only once"
    if len(atom.slots) > 1:
        return None if atom.parentheses == 1 else "a chain needs one pair of parentheses to take a place or a count"
    if atom.parentheses > 1 or (atom.parentheses and counted):
        return "a node's count goes inside the parentheses" if counted else "one pair of parentheses is enough"
    return None


def _unit(text: str, _at: int, found: pp.ParseResults) -> Expr:
    *negations, place, atom, times = found
    if place or times:
        if reason := _misuse(atom, bool(times)):
            raise mistake(text, atom.start, reason)
        if place:
            atom = atom._replace(place=(Anchor(place[0].text), place[1]), start=place[0].start)
        if times:
            atom = atom._replace(times=times[:2], end=times[2])
        atom = atom._replace(parentheses=0)
    return prefixed(text, negations, atom)


def _chain(operator: Operator, *operands: Expr) -> Expr:
    if len(operands) == 1:
        return operands[0]
    return tree.Chain(operands, (operator,) * (len(operands) - 1), operands[0].start, operands[-1].end)


def _formula(parts: Parts) -> pp.ParserElement:
    formula = forward("a path condition")
    natural = pp.Regex(r"\d+").set_name("a number").set_parse_action(_natural)
    exclusions = build(skip("[") - parts.names + mark("]"), "exclusions", lambda *both: both)
    wildcard = build(
        word("_") + maybe(exclusions),
        "'_'",
        lambda head, tail: tree.Slot(head, tail[0], tail[1].end) if tail else tree.Slot(head, (), head.end),
    )
    named = build(pp.And([parts.name]), "a node", lambda name: tree.Slot(name, (), name.end))
    slot = (wildcard | named).set_name("a node or '_'")
    chain = build(
        slot + pp.ZeroOrMore(skip("->") - slot),
        "a chain",
        lambda *slots: Pattern(slots, None, None, 0, slots[0].name.start, slots[-1].end),
    )
    truth = build(pp.And([word("true|false")]), "a truth value", lambda name: tree.Literal(LiteralKind.BOOL, *name))
    group = build(mark("(") - formula + parts.close, "a group", _group)
    place = build(token(">>|<<", "a place") + maybe(natural, 0), "a place", lambda *both: both)
    times = build(
        pp.Regex(r"\^\s*\{").suppress() - natural + maybe(skip(":") - natural) + mark("}"),
        "a count",
        lambda least, most, last: (least, least if most is None else most, last.end),
    )
    atom = (group | truth | chain).set_name("a path condition")
    unit = pp.ZeroOrMore(mark("!")) + maybe(place) + atom + maybe(times)
    unit.set_name("a path condition").set_parse_action(_unit)
    level = (unit + pp.Opt(refuse("=>|==", "path conditions have only !, ^, && and ||"))).set_name("a path condition")
    for operator in (Operator.XOR, Operator.AND, Operator.OR):
        level = build(level + repeated(skip(operator) - level), "a path condition", partial(_chain, operator))
    formula <<= level
    return formula


def _assert(
    label: Name | None, head: Name, mode: Name | None, claim: Expr, nodes: tuple[tree.NodeName, ...], last: Name
) -> tree.Assert:
    return tree.Assert(label, AssertMode(mode.text) if mode else None, claim, nodes, head.start, last.end)


def goal_grammar(parts: Parts) -> tuple[pp.ParserElement, pp.ParserElement]:
    """The grammars of an invariant or property, and of a goal."""
    name, expression, formula = parts.name, parts.expression, _formula(parts)
    close_brace = mark("}")

    def clause(keywords: str, content: pp.ParserElement) -> pp.ParserElement:
        return maybe(skip_word(keywords) - skip("(") + content + skip(")"), ())

    instance = maybe(skip("[") - expression + skip("]"))
    member = build(
        name + instance + skip(".") - name,
        "a node",
        lambda machine, index, node: tree.At(machine, index, node, machine.start, node.end),
    )
    node_names = listed((member | name).set_name("a name"))
    at_nodes = clause("in", node_names)
    invariant = build(
        word("invariant") - name + skip("{") + expression + skip(";") + close_brace + at_nodes,
        "an invariant",
        lambda head, title, claim, last, nodes: tree.Invariant(title, claim, nodes, head.start, last.end),
    )
    temporal = build(
        token(rf"property(?=\s+{WORD}\s*\{{)", "'property'") - name + skip("{") + expression + skip(";") + close_brace,
        "a property",
        lambda head, title, claim, last: tree.Property(title, claim, head.start, last.end),
    )
    label = maybe(skip("@") - skip_word("label") + skip(":") + name)
    assertion = build(
        label + word("assert") - maybe(word("some|always")) + expression + at_nodes + mark(";"), "an assert", _assert
    )
    value = pp.Regex("=(?![=>])").set_name("'='").suppress() - formula
    let = build(skip_word("let") - name + maybe(value) + skip(";"), "a let", lambda *both: tree.Let(True, *both))
    rebind = build(name + value + skip(";"), "a binding", lambda *both: tree.Let(False, *both))
    item = (assertion | let | rebind).set_name("assert, let, check or enumerate")
    query = build(
        word("check|enumerate")
        - word("for|each|upto")
        + listed(expression)
        + clause("condition|via", listed(formula))
        + clause("with", parts.names)
        + clause("reach|stop", node_names),
        "a query ('check' or 'enumerate')",
        lambda verb, mode, lengths, conditions, only, reach: tree.Query(
            Verb(verb.text), LengthMode(mode.text), lengths, conditions, only, reach, verb.start, lengths[-1].end
        ),
    )
    query_end = (
        close_brace
        | refuse(";", "no ';' follows the query")
        | refuse(r"(?:condition|via|with)\b", "a query's clauses come in the order condition, with, reach")
        | refuse(r"(?:check|enumerate|assert|let)\b", "a goal ends with its one query")
    ).set_name("'}'")
    items = many(Recover(item, rf"\s*(?:}}|\Z|(?:check|enumerate|{ITEM_WORDS})\b)", after_statement, r"\s*(?:}|\Z)"))
    goal = build(
        word("goal") - skip("{") + items + query + query_end,
        "a goal",
        lambda head, body, asked, last: tree.Goal(body, asked, head.start, last.end),
    )
    return (invariant | temporal).set_name("an invariant or a property"), goal
