"""The typed core that every spec is lowered to. All code has become Actions over Terms."""

from collections.abc import Mapping, Sequence
from enum import Enum, StrEnum, auto
from types import MappingProxyType
from typing import NamedTuple

from cyclone_py.diagnostics import Diagnostic
from cyclone_py.source import Source, Span
from cyclone_py.syntax import tree
from cyclone_py.terms.build import Terms
from cyclone_py.terms.term import TRUE, Term
from cyclone_py.terms.types import Kind, Type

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
    # That a division or a power is defined. It stops no run: where it fails, the value is arbitrary.
    DEFINED = auto()


class Check(NamedTuple):
    """Something that must hold for a run to go on."""

    kind: CheckKind
    holds: Term
    span: Span = NOWHERE
    subject: str = ""
    value: Term = TRUE
    limits: tuple[int, int] = (0, 0)
    # It tests a value that its own step has written, so it filters results where a guard would offer a choice.
    follows_write: bool = False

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
        return [check.holds for check in self.checks if check.kind is not CheckKind.DEFINED]

    def substituted(self, terms: Terms, replacements: Mapping[Term, Term], *, are_writes: bool = False) -> "Action":
        roots = [
            *(check.holds for check in self.checks),
            *(check.value for check in self.checks),
            *self.writes.values(),
        ]
        new, count = terms.substitute(roots, replacements), len(self.checks)
        if new == roots:
            return self
        checks = [
            check._replace(
                holds=new[i],
                value=new[count + i],
                follows_write=check.follows_write or (are_writes and new[i] is not check.holds),
            )
            for i, check in enumerate(self.checks)
        ]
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
        later = part.substituted(terms, writes, are_writes=True)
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
    # Where a machine is.
    LOCATION = auto()
    # A buffer's length or its messages.
    BUFFER = auto()
    # What `old` reads.
    HISTORY = auto()


class Variable(NamedTuple):
    """A named group of cells: one, or an array's in row order.

    The instances of a machine share one Variable for each of their declarations, whose first dimension is their domain.
    """

    name: str
    type: Type
    dimensions: tuple[Type, ...]
    cells: tuple[Term, ...]
    role: Role
    where: Check | None = None

    @property
    def is_hidden(self) -> bool:
        """No expression can read it. Of a buffer, `len` reads the lengths but nothing reads the slots."""
        return self.role is Role.COUNTER or (self.role is Role.BUFFER and not self.name.startswith("len("))


class Fairness(Enum):
    NONE = auto()
    WEAK = auto()
    STRONG = auto()


class Machine(NamedTuple):
    """One instance, such as `User[2]` of the family `User`. A plain graph is one machine with no name.

    `nodes` are indices into the model's. `location` counts them from 0, and the setup puts it at the start node.
    """

    name: str
    family: str
    span: Span
    location: Term
    nodes: range
    start: int | None
    fairness: Fairness = Fairness.NONE


class Channel(NamedTuple):
    """With a capacity, each channel of the array is a queue: its length, and for each part of a message its slots.

    `slots[i]` has the channel's dimensions and then one of `capacity`. The oldest message is first, and a free slot
    holds `vacant(types[i])`, as the setup leaves them all.
    """

    name: str
    span: Span
    dimensions: tuple[Type, ...]
    types: tuple[Type, ...]
    capacity: int = 0
    lengths: Variable | None = None
    slots: tuple[Variable, ...] = ()


def vacant(kind: Type) -> int:
    """What a free slot holds. For a scalar set that is one past its values, which no renaming moves."""
    if kind.kind is Kind.SCALAR:
        return kind.size or 0
    return kind.limits[0] if kind.limits else 0


class Sync(NamedTuple):
    """`position` counts the channel's array in row order, from 0.

    A send's `values` read the state before the step. A receive's are unknowns, which its guard and update may read.
    The two readings are what evaluating the position and the values checks.
    """

    channel: int
    is_send: bool
    position: Term
    values: tuple[Term, ...]
    position_reading: tuple[Check, ...]
    values_reading: tuple[Check, ...]
    span: Span

    def queues(self, channel: Channel) -> range:
        """The positions of the buffers that it may use."""
        low, high = self.position.bounds
        return range(max(low, 0), min(high + 1, len(channel.lengths.cells))) if channel.lengths else range(0)


class Node(NamedTuple):
    name: str
    span: Span
    body: Action
    is_final: bool
    is_abstract: bool
    # It has statements but no modifier, so they never run.
    holds_idle_code: bool
    syntax: tree.Node
    machine: int = 0
    is_committed: bool = False


class Loop(NamedTuple):
    """Without a maximum the counter stops at the minimum, past which no count matters."""

    least: int
    most: int | None
    counter: Term


class Edge(NamedTuple):
    """One declaration in one machine, which may join many pairs of nodes."""

    name: str | None
    label: str | None
    span: Span
    syntax: tree.Edge
    picks: tuple[Term, ...] = ()
    # That each pick is within its range, and that reading the ranges does not fault.
    offer: tuple[Check, ...] = ()
    guard: Check | None = None
    # The faults and undefined values that reading the guard can meet.
    guard_reading: tuple[Check, ...] = ()
    update: Action = NOTHING
    loop: Loop | None = None
    breaks: tuple[Term, ...] = ()
    sync: Sync | None = None
    fairness: Fairness = Fairness.NONE

    @property
    def is_branch(self) -> bool:
        """Whether the else rule applies to it: with no guard, it is off while another branch's guard holds."""
        return not self.loop and not self.sync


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
    # For each entry of its `in` list, the nodes that it names: `M.N` is that node of every instance.
    places: tuple[tuple[int, ...], ...]
    span: Span

    @property
    def nodes(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(node for place in self.places for node in place))


class Connective(Enum):
    """`eventually p` is `true until p`, and `always p` is `!eventually !p`."""

    NOT = auto()
    AND = auto()
    OR = auto()
    NEXT = auto()
    UNTIL = auto()


class Formula(NamedTuple):
    """A temporal formula. Its parts without a temporal word are bool terms."""

    connective: Connective
    operands: tuple["Formula | Term", ...]


class Property(NamedTuple):
    """`reading` holds the faults and undefined values that its atoms can meet in a state."""

    name: str
    formula: Formula | Term
    reading: Action
    # The left side of each `leadsto`. The copies that a quantifier makes share a span.
    premises: tuple[tuple[Formula | Term, Span], ...]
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
    # A plain graph's targets. With machines these are the nodes that `reach` lists, and final states are targets too.
    targets: tuple[int, ...]
    conditions: tuple[Check, ...]
    asserts: tuple[Claim, ...]
    span: Span
    # The claims that `with` names, of which `deadlock` may be one.
    only: tuple[str, ...] = ()
    # The nodes that `reach` lists.
    listed: tuple[int, ...] = ()
    # An instructor's `reach` list leaves no other target.
    ends_when_final: bool = True


class Options(NamedTuple):
    trace: bool = False
    output: str = "trace"
    precision: int = 5
    bvdisplay: str = "d"
    timeout: int = 0
    detect: bool = False
    debug: bool = False
    log: bool = False
    # Left unsaid, it is on with machines and off in a plain graph.
    deadlock: bool | None = None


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
    machines: tuple[Machine, ...]
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    links: tuple[Link, ...]
    # Those that are tested: at first the ones that the goal's `with` names, or else all.
    invariants: tuple[Claim, ...]
    goal: Goal | None
    warnings: tuple[Diagnostic, ...]
    # The type of each stretch of a claim's text that is an operation, for trace files.
    operation_types: Mapping[tuple[int, int], str]
    # An unknown that claims read in the place of the word `deadlock`, until `system` says what it means.
    deadlock: Term
    # Every invariant and property that the spec declares, in its order.
    claims: tuple[Claim | Property, ...]
    properties: tuple[Property, ...] = ()
    channels: tuple[Channel, ...] = ()
    # For each cell that `old` reads, the term whose earlier value it keeps. `system` writes these cells.
    history: Mapping[Term, Term] = {}
    # The constants that `-D` replaced, with their values as written.
    defines: Mapping[str, str] = {}

    @property
    def has_machines(self) -> bool:
        return bool(self.machines[0].name)

    def node_name(self, node: Node) -> str:
        """After its machine's, if that has one."""
        return f"{self.machines[node.machine].name}.{node.name}".removeprefix(".")

    @property
    def start(self) -> int | None:
        """A plain graph's start node."""
        return self.machines[0].start
