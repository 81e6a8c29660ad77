"""The typed core that every spec is lowered to. All code has become Actions over Terms."""

from collections.abc import Collection, Mapping, Sequence
from enum import Enum, StrEnum, auto
from types import MappingProxyType
from typing import NamedTuple

from cyclone_py.diagnostics import Diagnostic
from cyclone_py.source import Source, Span
from cyclone_py.syntax import tree
from cyclone_py.terms.build import Terms
from cyclone_py.terms.term import TRUE, Term
from cyclone_py.terms.types import Type

NOWHERE = Span(0, 0)


class CheckKind(StrEnum):
    CONSTRAINT = auto()
    GUARD = auto()
    ASSERT = auto()
    CONDITION = auto()
    # A variable's `where`: after a write, and on a free value.
    WHERE = auto()
    DOMAIN = auto()
    # A pick's range.
    SELECT = auto()
    # The language's own rules. The check's `subject` says what is wrong when it fails.
    LOOP = auto()
    ELSE = auto()
    RULE = auto()
    # The faults, in which the check's `value` has left its `limits`.
    RANGE = auto()
    INDEX = auto()


class Check(NamedTuple):
    """Something that must hold for a run to go on."""

    kind: CheckKind
    holds: Term
    span: Span = NOWHERE
    subject: str = ""
    value: Term = TRUE
    limits: tuple[int, int] = (0, 0)

    @property
    def is_fault(self) -> bool:
        return self.kind in (CheckKind.RANGE, CheckKind.INDEX)


class Action:
    """Choose values, pass the checks in order, then write all cells at once. Terms read the state before."""

    __slots__ = ("checks", "choices", "writes")

    def __init__(
        self,
        choices: Sequence[Term] = (),
        checks: Sequence[Check] = (),
        writes: Mapping[Term, Term] = MappingProxyType({}),
    ) -> None:
        self.choices = tuple(choices)
        self.checks = tuple([check for check in checks if check.holds is not TRUE])
        self.writes = {cell: value for cell, value in writes.items() if cell is not value}

    def __bool__(self) -> bool:
        return bool(self.choices or self.checks or self.writes)

    @property
    def conditions(self) -> list[Term]:
        return [check.holds for check in self.checks]

    def substituted(self, terms: Terms, replacements: Mapping[Term, Term]) -> "Action":
        roots = [*self.conditions, *(check.value for check in self.checks), *self.writes.values()]
        new, count = terms.substitute(roots, replacements), len(self.checks)
        if new == roots:
            return self
        checks = [check._replace(holds=new[i], value=new[count + i]) for i, check in enumerate(self.checks)]
        return Action(self.choices, checks, dict(zip(self.writes, new[2 * count :])))

    def then(self, terms: Terms, later: "Action") -> "Action":
        return in_sequence(terms, [self, later])


NOTHING = Action()


def in_sequence(terms: Terms, actions: Sequence[Action]) -> Action:
    """One action that does what these do one after another."""
    parts = [action for action in actions if action]
    if len(parts) < 2:
        return parts[0] if parts else NOTHING
    choices: list[Term] = []
    checks: list[Check] = []
    writes: dict[Term, Term] = {}
    for part in parts:
        later = part.substituted(terms, writes)
        choices += later.choices
        checks += later.checks
        # A write that restores a cell's first value is dropped from `later`, but still undoes an earlier one.
        writes.update({cell: later.writes.get(cell, cell) for cell in part.writes})
    return Action(choices, checks, writes)


class Role(Enum):
    VARIABLE = auto()
    # Known when compiling.
    CONSTANT = auto()
    # Set once, as a run starts.
    FIXED = auto()
    LOCAL = auto()
    PICK = auto()
    # By `for` or a quantifier.
    BOUND = auto()
    # Of a loop.
    COUNTER = auto()


class Variable(NamedTuple):
    """A named group of cells: one, or an array's in row order."""

    name: str
    type: Type
    dimensions: tuple[Type, ...]
    cells: tuple[Term, ...]
    role: Role
    where: Check | None = None


class Node(NamedTuple):
    name: str
    span: Span
    body: Action
    is_final: bool
    is_abstract: bool
    # It has statements but no modifier, so they never run.
    holds_idle_code: bool


class Loop(NamedTuple):
    """Without a maximum the counter stops at the minimum, past which no count matters."""

    least: int
    most: int | None
    counter: Term


class Edge(NamedTuple):
    """One declaration, which may join many pairs of nodes."""

    name: str | None
    label: str | None
    span: Span
    picks: tuple[Term, ...] = ()
    # That each pick is within its range, and that reading the ranges does not fault.
    offer: tuple[Check, ...] = ()
    guard: Check | None = None
    guard_faults: tuple[Check, ...] = ()
    update: Action = NOTHING
    loop: Loop | None = None
    breaks: tuple[Term, ...] = ()


class Link(NamedTuple):
    """An edge between one pair of nodes. All three are indices."""

    source: int
    target: int
    edge: int


class ClaimMode(Enum):
    INVARIANT = "invariant"
    LAST = "last"
    # A LAST that reads no current value.
    INITIAL = "initial"
    SOME = "some"
    ALWAYS = "always"
    IN = "in"
    # An invariant that is only read: the constraints of the functions that it calls still bind.
    READING = "reading"


class Claim(NamedTuple):
    """An assert or an invariant. `reading` is what evaluating it chooses and checks."""

    mode: ClaimMode
    name: str | None
    holds: Term
    reading: Action
    nodes: tuple[int, ...]
    span: Span


class Pattern(NamedTuple):
    """An atom of a path condition: the slots occur `least` to `most` times, or occur at an offset.

    A slot is (wanted, nodes): it matches when `(node in nodes) == wanted`.
    """

    slots: tuple[tuple[bool, frozenset[int]], ...]
    least: int = 1
    most: int | None = None
    offset: int | None = None
    from_end: bool = False


class GoalMode(Enum):
    # One shortest path, one for each length, or all.
    FIRST = auto()
    EACH = auto()
    ALL = auto()


class Goal(NamedTuple):
    mode: GoalMode
    lengths: Sequence[int]
    # Cyclone 1.10 prints the length of a path when the query allows several.
    shows_length: bool
    targets: tuple[int, ...]
    conditions: tuple[Check, ...]
    asserts: tuple[Claim, ...]
    span: Span


class Options(NamedTuple):
    trace: bool = False
    output: str = "trace"
    precision: int = 5
    bvdisplay: str = "d"
    timeout: int = 0
    detect: bool = False
    debug: bool = False
    log: bool = False


class Model(NamedTuple):
    source: Source
    syntax: tree.Spec
    terms: Terms
    options: Options
    variables: tuple[Variable, ...]
    # From nothing to the state before the start node.
    setup: Action
    # Each visible cell's starting value, in terms of the setup's choices.
    starting: Mapping[Term, Term]
    nodes: tuple[Node, ...]
    start: int | None
    edges: tuple[Edge, ...]
    links: tuple[Link, ...]
    # Those that the goal tests.
    invariants: tuple[Claim, ...]
    goal: Goal | None
    warnings: tuple[Diagnostic, ...]
    # The type of each stretch of a claim's text that is an operation, for trace files.
    operation_types: Mapping[tuple[int, int], str]
    # The divisions that may be by zero, by the span of their node, edge or claim; the setup's are under NOWHERE.
    divisions: Mapping[Span, Collection[Span]]
