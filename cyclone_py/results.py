"""What the Python API returns: plain, immutable data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from cyclone_py.diagnostics import Code, Diagnostic
from cyclone_py.numerals import digits, rounded, unlimited_repr
from cyclone_py.source import Excerpt

Verdict: TypeAlias = Literal["found", "none", "fault", "unknown", "error"] | None
Outcome: TypeAlias = Literal["pass", "fail", "inconclusive", "error"]
Command: TypeAlias = Literal["check", "prove", "explain", "cover", "explore", "compare"]


class Irrational:
    """A real with no exact fraction, known by a close one."""

    def __init__(self, near: Fraction) -> None:
        self.near = near

    def __repr__(self) -> str:
        return rounded(self.near, 12) + "?"


# Bit vectors are ints; enum members and scalar values are strings.
Value: TypeAlias = bool | int | Fraction | Irrational | str
Values: TypeAlias = Mapping[str, Value]


class EdgeTaken(NamedTuple):
    name: str | None
    line: int
    column: int
    label: str | None = None


class Move(NamedTuple):
    """One machine's part in a step."""

    machine: str
    source: str
    target: str
    edge: EdgeTaken
    picks: Values
    iteration: int | None = None


class Message(NamedTuple):
    """What a step sent or received. A handshake has both ends, and a step on a buffer has one."""

    channel: str
    values: Sequence[Value]
    sender: str | None
    receiver: str | None


class Waiting(NamedTuple):
    """Why a machine at a node cannot take one of its edges, as in `waits to receive on ask`. No edge: it has none."""

    machine: str
    node: str
    reason: str
    edge: EdgeTaken | None


@unlimited_repr
class Breach(NamedTuple):
    """The first step at which an invariant is false, and the values that it reads there.

    For a property, the step is the path's last.
    """

    invariant: str
    step: int
    line: int
    claim: str
    values: Values
    is_property: bool = False


@unlimited_repr
class Fault(NamedTuple):
    kind: Literal["range", "index"]
    subject: str
    # None if it depends on a value that only the solver knows.
    value: int | None
    limits: tuple[int, int]
    step: int
    at: Excerpt
    # For a fault in a guard, the picks with which it was read.
    picks: Values

    @property
    def message(self) -> str:
        bounds = f"[{digits(self.limits[0])},{digits(self.limits[1])}]"
        value = "?" if self.value is None else digits(self.value)
        if self.kind == "index":
            return f"index {value} is outside {self.subject}{bounds}"
        return f"{self.subject} = {value} is outside int{bounds}"


@unlimited_repr
class Path(NamedTuple):
    """Entry i of each sequence belongs to the step into `nodes[i]`.

    A path that `enumerate` lists has only `nodes` and `picks`, unless values were asked for.

    With machines, a node is the state's locations as one text, such as `(P.A, Q.B)`, and `values` also shows each
    buffer as a text. `edges` and `iterations` are those of a step's first move, and `picks` are those of all its moves.
    """

    nodes: Sequence[str]
    picks: Sequence[Values]
    edges: Sequence[EdgeTaken | None] = ()
    iterations: Sequence[int | None] = ()
    initial: Values | None = None
    choices: Sequence[Sequence[Value]] = ()
    values: Sequence[Values] = ()
    broken: Sequence[Breach] = ()
    # The value that each division by zero took, as (operation, dividend, value).
    arbitrary: Sequence[tuple[str, Value, Value]] = ()
    # What replay could not compute, and took from the solver.
    unchecked: Sequence[str] = ()
    # With symmetry, how many paths this one stands for.
    class_size: int | None = None
    # The index at which a lasso's cycle begins; the last state equals that one.
    loop: int | None = None
    # With machines: where each one is, who moved (a sender first), and what was sent.
    # The start has no moves, and nor has the step by which a stuck run repeats its last state.
    locations: Sequence[Mapping[str, str]] = ()
    moves: Sequence[Sequence[Move]] = ()
    messages: Sequence[Message | None] = ()
    # If the path shows a deadlock, what each machine waits for in it.
    waiting: Sequence[Waiting] = ()
    # The names of the machines in `moves`, which a path without values has too.
    movers: Sequence[Sequence[str]] = ()

    @property
    def length(self) -> int:
        return len(self.nodes) - 1

    def __str__(self) -> str:
        return "->".join(self.nodes)


class Consistency(NamedTuple):
    """The finding of `option-detect`."""

    result: str  # consistent, inconsistent, skipped or unsure
    included: int = 0
    cause: Sequence[str] = ()
    milliseconds: int = 0


class Proof(NamedTuple):
    method: Literal["exhaustive search", "k-induction", "Spacer", "guessed invariants", "predicate abstraction"]
    detail: str
    # Invariant declarations that, with the spec's own, are inductive.
    strengthening: Sequence[str] = ()


class Progress(NamedTuple):
    """What an unfinished search knows: no run of up to `depth` steps answers it, and it has seen so many states."""

    depth: int | None = None
    states: int | None = None


@unlimited_repr
class FailedInduction(NamedTuple):
    """A state that satisfies all the claims, and a step from it that breaks one. No run need reach that state."""

    claim: str
    node_before: str
    before: Values
    moves: Sequence[Move]
    node_after: str
    after: Values


@unlimited_repr
class ClaimResult(NamedTuple):
    """What `prove` found of one invariant or property."""

    name: str
    status: Literal["proved", "broken", "unknown"]
    witness: Path | None = None
    proof: Proof | None = None
    # Why it is unknown, and how far it is known to hold.
    reason: str | None = None
    progress: Progress | None = None
    failed_induction: FailedInduction | None = None
    # False for an invariant's counterexample that time did not allow to be made shortest.
    is_shortest: bool = True


class DoubtKind(StrEnum):
    # The goal or its preconditions describe no run.
    NO_RUN = auto()
    NO_FAIR_RUN = auto()
    # The left side of a `leadsto` never holds.
    NO_PREMISE = auto()
    # A node with no modifier holds code.
    IDLE_CODE = auto()
    # A where, a constraint or an `assert always` throws away a step that would break an invariant.
    ASSUMED = auto()
    # No run reaches an invariant's nodes.
    UNREAD = auto()
    DIVISION_BY_ZERO = auto()
    # The spec does not mean what it looks like.
    MISLEADING = auto()
    # A search that the pass depends on ended without an answer.
    UNFINISHED = auto()
    # There are warnings, and `strict` is on.
    WARNINGS = auto()


class Doubt(NamedTuple):
    """A reason why a pass was not earned: where it lies, a shortest run that shows it, and how to mend it.

    The run of an ASSUMED doubt ends with the step that the model throws away.
    """

    kind: DoubtKind
    message: str
    at: Excerpt | None = None
    mend: str | None = None
    run: Path | None = None


class Exploration(NamedTuple):
    states: int
    steps: int
    depth: int
    dead_ends: int


@unlimited_repr
class Comparison(NamedTuple):
    """What `compare` looked at. With a difference: which of the files has the run, and the values that it shows."""

    files: Sequence[str]
    variables: Sequence[str]
    nodes: Sequence[str]
    every_length: bool = False
    only_in: int | None = None
    sequence: Sequence[Values] = ()


class Culprit(NamedTuple):
    kind: str  # condition, assert, guard, constraint, where, select or loop
    text: str
    at: Excerpt


class Explanation(NamedTuple):
    """Either the lines that cannot hold together, or a reason that needs none of them."""

    lines: Sequence[Culprit]
    reason: str | None
    is_minimal: bool
    nearest: Path | None
    # With no nearest path, the greatest length that was tried.
    searched: int | None


class Uncovered(NamedTuple):
    source: str
    target: str
    edge: EdgeTaken
    machine: str = ""


class Coverage(NamedTuple):
    edges: int
    impossible: Sequence[Uncovered]
    undecided: Sequence[Uncovered]


_EMPTY_PROOFS = (DoubtKind.NO_RUN, DoubtKind.IDLE_CODE)


@unlimited_repr
@dataclass(frozen=True)
class Result:
    """The verdict answers the query; the outcome is what a script or a marker should conclude."""

    file: str
    verdict: Verdict
    outcome: Outcome
    # Why the outcome is not the one that the verdict alone would give.
    reason: str | None = None
    engine: str | None = None
    count: int = 0
    paths: Sequence[Path] = ()
    diagnostics: Sequence[Diagnostic] = ()
    bound: int | None = None
    longer_runs: bool | None = None
    is_truncated: bool = False
    early_breach: Path | None = None
    fault: Fault | None = None
    consistency: Consistency | None = None
    proof: Proof | None = None
    explanation: Explanation | None = None
    coverage: Coverage | None = None
    command: Command = "check"
    claims: Sequence[ClaimResult] = ()
    # The first one's message is the `reason`. A fail may have one too, if a search that could change it did not finish.
    doubts: Sequence[Doubt] = ()
    # With the verdict `unknown`.
    progress: Progress | None = None
    exploration: Exploration | None = None
    comparison: Comparison | None = None
    defines: Mapping[str, str] = field(default_factory=dict)

    @property
    def proved(self) -> bool:
        """The claims hold on every run of the model as written. Doubts may still make the outcome inconclusive."""
        return self.proof is not None and not any(each.kind in _EMPTY_PROOFS for each in self.doubts)

    @property
    def exit_status(self) -> int:
        if any(each.code is Code.INTERNAL for each in self.diagnostics):
            return 70
        return {"pass": 0, "fail": 1, "error": 2, "inconclusive": 3}[self.outcome]
