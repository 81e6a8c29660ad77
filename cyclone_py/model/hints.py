"""The mends for names and operators that come from another language, or from another part of this one."""

from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from cyclone_py.diagnostics import closest
from cyclone_py.model.meanings import Family, Instance
from cyclone_py.syntax.kinds import Operator, UnaryOperator
from cyclone_py.terms.types import Kind


class Sought(StrEnum):
    VALUE = "name"
    TYPE = "type"
    FUNCTION = "function"
    CHANNEL = "channel"


class Hint(NamedTuple):
    """The end of a message, and what to write instead of the name or the operator."""

    advice: str = ""
    mend: str | None = None


def _meant(word: str) -> Hint:
    return Hint(f"; did you mean '{word}'?", word)


def _table(*rows: tuple[str, Hint]) -> dict[str, Hint]:
    return {word: hint for words, hint in rows for word in words.split()}


_TEMPORAL = Hint("; a temporal word belongs in a formula of 'property NAME { ...; }'")
# In lower case.
_FOREIGN = {
    Sought.VALUE: _table(
        ("true yes", _meant("true")),
        ("false no", _meant("false")),
        ("none null nil", Hint("; there is no null value, so add a member to an enum, or keep a bool beside it")),
        ("pass skip", Hint("; a block with nothing to do is just '{}'")),
        ("break continue goto", Hint("; a node's body runs to its end, and edges say what comes next")),
        ("this self", Hint("; a machine's own variables need no prefix")),
    ),
    Sought.TYPE: _table(
        ("boolean bool bit", _meant("bool")),
        ("integer int long short nat natural number", _meant("int")),
        ("float double real decimal", _meant("real")),
        ("byte", _meant("int[0,255]")),
        ("channel", _meant("chan")),
        ("var auto val", Hint("; a declaration begins with its type, such as 'int' or 'bool'")),
        ("then do", Hint("; no such word follows a condition, and the statement comes next")),
        ("str string", Hint("; use an enum for a value that is one of several words")),
    ),
    Sought.FUNCTION: _table(
        ("not", Hint("; negation is written '!'", "!")),
        ("pow", Hint("; a power is written 'a ** b'")),
        ("sqrt", Hint("; a square root is written 'a ** 0.5'")),
        ("print printf println", Hint("; nothing prints, but a witness shows every variable at every step")),
        ("random rand randint input nondet", Hint("; for any value, write 'fresh(x);' or 'select v : int[0,9];'")),
        ("while", Hint("; repeat with an edge that leads back to the node")),
        ("all forall", Hint("; a quantifier is written 'forall (i : int[0,2]) ...'")),
        ("any exists", Hint("; a quantifier is written 'exists (i : int[0,2]) ...'")),
        ("sum", Hint("; a sum is written 'sum (i : int[0,2]) a[i]'")),
        ("eventually next", _TEMPORAL),
    ),
    Sought.CHANNEL: {},
}
_LETTERS = {"G": UnaryOperator.ALWAYS, "F": UnaryOperator.EVENTUALLY, "X": UnaryOperator.NEXT}


def spelling(name: str, candidates: Iterable[str]) -> Hint:
    meant = closest(name, candidates)
    return _meant(meant) if meant else Hint()


def unknown_name(
    name: str, kind: Sought, members: Collection[str], families: Mapping[str, Family], here: Instance | None
) -> Hint | None:
    if kind is Sought.FUNCTION and name in _LETTERS:
        return Hint(f"; in a property, write '{_LETTERS[name]}'", _LETTERS[name])
    if kind is Sought.VALUE and name in members:
        return _meant(f"#{name}")
    if kind is Sought.VALUE and (hint := _part_of_a_machine(name, families, here)):
        return hint
    return _FOREIGN[kind].get(name.lower())


def _part_of_a_machine(name: str, families: Mapping[str, Family], here: Instance | None) -> Hint | None:
    if name in families:
        return Hint(f"; it is a machine, so write '{name} at NODE' or '{name}.variable'")
    if here and name in here.family.nodes:
        return Hint(f"; it is a node, so write 'at {name}'", f"at {name}")
    for family in families.values():
        owner = f"{family.name}[...]" if family.domain else family.name
        if name in family.nodes:
            mend = f"{owner} at {name}"
        elif family.instances and name in family.instances[0].names.meanings:
            mend = f"{owner}.{name}"
        else:
            continue
        return Hint(f"; it belongs to a machine, so write '{mend}'", None if family.domain else mend)
    return None


_ORDERINGS = (Operator.LESS, Operator.AT_MOST, Operator.GREATER, Operator.AT_LEAST)
_ON_BOOLS = {
    Operator.BIT_AND: _meant("&&"),
    Operator.MULTIPLY: _meant("&&"),
    Operator.BIT_OR: _meant("||"),
    Operator.ADD: Hint("; to count bools, write '(p ? 1 : 0)'"),
}
_ON_NUMBERS = {
    Operator.IMPLIES: _meant(">="),
    Operator.XOR: Hint("; a power is written '**'", "**"),
    **dict.fromkeys(
        (Operator.BIT_AND, Operator.BIT_OR, Operator.SHIFT_LEFT, Operator.SHIFT_RIGHT),
        Hint("; it applies to bit vectors, such as 'bv[8] v;'"),
    ),
}
CHAINED = Hint("; comparisons do not chain, so join them with '&&', as in 'a < b && b < c'")


def binary(operator: Operator, left: Kind, right: Kind) -> Hint:
    kinds = {left, right}
    if kinds == {Kind.BOOL}:
        return _ON_BOOLS.get(operator, Hint())
    if kinds <= {Kind.INT, Kind.REAL}:
        return _ON_NUMBERS.get(operator, Hint())
    if Kind.BOOL in kinds and kinds & {Kind.BV, Kind.BITS} and operator in (Operator.BIT_AND, Operator.BIT_OR):
        return Hint(f"; a comparison binds tighter, so write '(a {operator} b) == c'")
    if kinds == {Kind.BOOL, Kind.INT} and operator in (Operator.EQUAL, Operator.UNEQUAL):
        return Hint("; a bool is 'true' or 'false', never a number")
    if Kind.ENUM in kinds and operator in _ORDERINGS:
        return Hint("; an enum's members have no order")
    return Hint()


def unary(operator: UnaryOperator, operand: Kind) -> Hint:
    if operand is Kind.BOOL and operator in (UnaryOperator.INVERT, UnaryOperator.MINUS):
        return _meant("!")
    if operand is Kind.INT and operator is UnaryOperator.NOT:
        return Hint("; compare with '== 0', or put a comparison in parentheses, as in '!(x > 0)'")
    return Hint()


def conversion(found: Kind, wanted: Kind) -> Hint:
    if (found, wanted) == (Kind.INT, Kind.BOOL):
        return Hint("; a number is never true or false, so compare it, as in 'x != 0'")
    if (found, wanted) == (Kind.BOOL, Kind.INT):
        return Hint("; to count a bool, write '(p ? 1 : 0)'")
    return Hint()
