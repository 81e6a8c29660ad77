"""The syntax tree. `start` and `end` are offsets into the text."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from cyclone_py.diagnostics import Code
from cyclone_py.syntax.kinds import (
    Anchor,
    AssertMode,
    Closure,
    Direction,
    Fairness,
    LengthMode,
    LiteralKind,
    Operator,
    QuantifierKind,
    UnaryOperator,
    Verb,
)


class Name(NamedTuple):
    """A name, or any other token whose place matters."""

    text: str
    start: int
    end: int


class Literal(NamedTuple):
    kind: LiteralKind
    text: str
    start: int
    end: int


class Access(NamedTuple):
    """`name[instance].field[indices]`, where the field is a record's or a machine's. Each part may be absent."""

    name: Name
    field: Name | None
    indices: tuple[Expr, ...]
    start: int
    end: int
    instance: Expr | None = None


class At(NamedTuple):
    """`machine[instance] at node`, or in a list of nodes `machine[instance].node`."""

    machine: Name | None
    instance: Expr | None
    node: Name
    start: int
    end: int


class Unary(NamedTuple):
    operator: UnaryOperator
    operand: Expr
    start: int
    end: int


class Chain(NamedTuple):
    """Operators of one precedence, grouped to the left. Flat, because specs chain thousands."""

    operands: tuple[Expr, ...]
    operators: tuple[Operator, ...]
    start: int
    end: int


class Conditional(NamedTuple):
    """`a ? b : c ? d : e` is flat: its branches are (a, b) and (c, d)."""

    branches: tuple[tuple[Expr, Expr], ...]
    otherwise: Expr
    start: int
    end: int


class Call(NamedTuple):
    """A call of a declared or a built-in function."""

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
    """Several bindings are read as nested quantifiers."""

    kind: QuantifierKind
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
    place: tuple[Anchor, int] | None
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
    operator: Operator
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


class Missing(NamedTuple):
    """The grammar wanted the element of this name."""

    wanted: str
    at: int


class Refused(NamedTuple):
    """The grammar recognised a mistake."""

    code: Code
    message: str
    at: int


class Broken(NamedTuple):
    """Text that was skipped after a syntax error."""

    error: Missing | Refused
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
    result: TypeName | None
    parameters: tuple[Binding, ...]
    body: Block
    start: int
    end: int


class Channel(NamedTuple):
    """A size is written as an array's is, or is a domain such as `int[1,3]`."""

    name: Name
    sizes: tuple[Expr | TypeName, ...]
    payload: tuple[TypeName, ...]
    buffer: Expr | None


class Channels(NamedTuple):
    channels: tuple[Channel, ...]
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


class Sync(NamedTuple):
    """The values of a receive are names."""

    channel: Name
    indices: tuple[Expr, ...]
    direction: Direction
    values: tuple[Expr, ...]
    start: int
    end: int


class Fields(NamedTuple):
    select: tuple[Binding, ...] = ()
    loop: Loop | None = None
    guard: Expr | None = None
    updates: Block = ()
    breaks: tuple[Name, ...] = ()
    sync: Sync | None = None
    # The updates are written `assign { statements }`.
    is_block: bool = False


class Edge(NamedTuple):
    """With a closure (`*` or `+`), `targets` are its exclusions."""

    name: Name | None
    sources: tuple[Name, ...]
    two_way: bool
    closure: Closure | None
    targets: tuple[Name, ...]
    label: Name | None
    fields: Fields
    xta: bool
    start: int
    end: int
    fairness: Fairness | None = None


class Machine(NamedTuple):
    fairness: Fairness | None
    name: Name
    parameter: Binding | None
    declarations: tuple[Declaration, ...]
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    start: int
    end: int


class Property(NamedTuple):
    name: Name
    formula: Expr
    start: int
    end: int


class Invariant(NamedTuple):
    name: Name
    claim: Expr
    nodes: tuple[NodeName, ...]
    start: int
    end: int


class Assert(NamedTuple):
    label: Name | None
    mode: AssertMode | None
    claim: Expr
    nodes: tuple[NodeName, ...]
    start: int
    end: int


class Let(NamedTuple):
    declares: bool
    name: Name
    formula: Expr | None


class Query(NamedTuple):
    verb: Verb
    mode: LengthMode
    lengths: tuple[Expr, ...]
    conditions: tuple[Expr, ...]
    invariants: tuple[Name, ...]
    reach: tuple[NodeName, ...]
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
    machines: tuple[Machine, ...]
    properties: tuple[Property, ...]
    # The offset at which an instructor's checks follow a submission's text.
    checks_start: int | None = None
    # Whether a built-in word in that check is never one of the submission's names.
    check_keeps_built_ins: bool = False


class Comparison(NamedTuple):
    """The file's name is a string, with its quotes."""

    file: Name
    variables: tuple[Name, ...]
    nodes: tuple[Name, ...]
    bound: Name | None


class Requirement(NamedTuple):
    """One entry of a checks file."""

    name: Name
    worth: Name | None
    expected: Name
    claims: tuple[Invariant | Property, ...]
    goal: Goal | None
    comparison: Comparison | None = None


Expr: TypeAlias = Name | Literal | Access | At | Unary | Chain | Conditional | Call | Quantifier | Pattern
NodeName: TypeAlias = Name | At
Statement: TypeAlias = Expr | Assign | If | For | Return | Variables | Broken
Block: TypeAlias = tuple[Statement, ...]
Declaration: TypeAlias = Variables | Record | Typedef | Function | Channels
