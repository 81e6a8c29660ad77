"""The syntax tree. `start` and `end` are offsets into the text."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias


class Name(NamedTuple):
    """A name, or any other token whose place matters."""

    text: str
    start: int
    end: int


class Literal(NamedTuple):
    kind: str  # int, real, hex, binary, bool, member, string or char
    text: str
    start: int
    end: int


class Access(NamedTuple):
    """A field, an array cell, or a cell of a field."""

    name: Name
    field: Name | None
    indices: tuple[Expr, ...]
    start: int
    end: int


class Unary(NamedTuple):
    operator: str  # + - ! ~ before the operand; ++ -- after it
    operand: Expr
    start: int
    end: int


class Chain(NamedTuple):
    """Operators of one precedence, grouped to the left. Flat, because specs chain thousands."""

    operands: tuple[Expr, ...]
    operators: tuple[str, ...]
    start: int
    end: int


class Call(NamedTuple):
    """A call of a function, or of `one`, `initial`, `fresh` or `prev`."""

    name: Name
    arguments: tuple[Expr, ...]
    start: int
    end: int


class TypeName(NamedTuple):
    """`int[lo,hi]`, `bv[n]` and `scalar[n]` have arguments; an enum has members."""

    name: Name
    arguments: tuple[Expr, ...]
    members: tuple[Name, ...]
    start: int
    end: int


class Binding(NamedTuple):
    name: Name
    domain: TypeName


class Quantifier(NamedTuple):
    kind: str  # forall, exists or sum
    binding: Binding
    body: Expr
    start: int
    end: int


class Slot(NamedTuple):
    """One position of a pattern: a node, or `_` with the nodes it does not match."""

    name: Name
    excluded: tuple[Name, ...]
    end: int


class Pattern(NamedTuple):
    """An atom of a path condition."""

    slots: tuple[Slot, ...]
    place: tuple[str, int] | None
    times: tuple[int, int] | None
    parentheses: int
    start: int
    end: int


class ListValue(NamedTuple):
    items: tuple[Expr | ListValue, ...]
    start: int
    end: int


class Declarator(NamedTuple):
    name: Name
    sizes: tuple[Expr, ...]
    value: Expr | ListValue | None
    where: Expr | None


class Variables(NamedTuple):
    constant: bool
    type: TypeName
    declarators: tuple[Declarator, ...]
    start: int
    end: int


class Assign(NamedTuple):
    target: Expr
    operator: str
    value: Expr
    start: int
    end: int


class If(NamedTuple):
    """An `else if` ladder is flat: the first branch whose condition holds runs."""

    branches: tuple[tuple[Expr, Block], ...]
    otherwise: Block
    start: int
    end: int


class For(NamedTuple):
    binding: Binding
    body: Block
    start: int
    end: int


class Return(NamedTuple):
    value: Expr
    start: int
    end: int


class Broken(NamedTuple):
    """Text that was skipped after a syntax error."""

    message: str
    at: int
    start: int
    end: int


class Record(NamedTuple):
    name: Name
    fields: tuple[Variables, ...]
    start: int
    end: int


class Typedef(NamedTuple):
    name: Name
    type: TypeName
    start: int
    end: int


class Function(NamedTuple):
    name: Name
    result: TypeName
    parameters: tuple[Binding, ...]
    body: Block
    start: int
    end: int


class Node(NamedTuple):
    modifiers: tuple[Name, ...]
    name: Name
    body: Block
    start: int
    end: int


class Loop(NamedTuple):
    """No bounds for a bare `loop`; a bound of None is `*`."""

    bounds: tuple[Expr | None, ...]
    start: int
    end: int


class Fields(NamedTuple):
    select: tuple[Binding, ...] = ()
    loop: Loop | None = None
    guard: Expr | None = None
    updates: Block = ()
    breaks: tuple[Name, ...] = ()


class Edge(NamedTuple):
    """With a closure (`*` or `+`), `targets` are its exclusions."""

    name: Name | None
    sources: tuple[Name, ...]
    two_way: bool
    closure: str | None
    targets: tuple[Name, ...]
    label: Name | None
    fields: Fields
    xta: bool
    start: int
    end: int


class Invariant(NamedTuple):
    name: Name
    claim: Expr
    nodes: tuple[Name, ...]
    start: int
    end: int


class Assert(NamedTuple):
    label: Name | None
    mode: str | None  # some or always
    claim: Expr
    nodes: tuple[Name, ...]
    start: int
    end: int


class Let(NamedTuple):
    declares: bool
    name: Name
    formula: Expr | None


class Query(NamedTuple):
    verb: str  # check or enumerate
    mode: str  # for, each or upto
    lengths: tuple[Expr, ...]
    conditions: tuple[Expr, ...]
    invariants: tuple[Name, ...]
    reach: tuple[Name, ...]
    start: int
    end: int


class Goal(NamedTuple):
    items: tuple[Assert | Let | Broken, ...]
    query: Query
    start: int
    end: int


class Option(NamedTuple):
    name: Name
    value: Expr


class Spec(NamedTuple):
    options: tuple[Option, ...]
    name: Name
    declarations: tuple[Declaration, ...]
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    invariants: tuple[Invariant, ...]
    goal: Goal | None
    # The words in text skipped after syntax errors, which may have declared them.
    skipped_words: frozenset[str]


class Requirement(NamedTuple):
    """One `expect` entry of a checks file."""

    name: Name
    expected: Name
    invariants: tuple[Invariant, ...]
    goal: Goal


Expr: TypeAlias = Name | Literal | Access | Unary | Chain | Call | Quantifier | Pattern
Statement: TypeAlias = Expr | Assign | If | For | Return | Variables | Broken
Block: TypeAlias = tuple[Statement, ...]
Declaration: TypeAlias = Variables | Record | Typedef | Function

ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "<<=", ">>=")
