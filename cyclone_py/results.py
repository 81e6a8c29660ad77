"""What the Python API returns: plain, immutable data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from cyclone_py.diagnostics import Code, Diagnostic
from cyclone_py.source import Excerpt

Verdict: TypeAlias = Literal["found", "none", "fault", "unknown", "error"] | None
Outcome: TypeAlias = Literal["pass", "fail", "inconclusive", "error"]


class Irrational:
    """A real with no exact fraction, known by a close one."""

    def __init__(self, near: Fraction) -> None:
        self.near = near

    def __repr__(self) -> str:
        return f"{float(self.near):.12g}?"


# Bit vectors are ints; enum members and scalar values are strings.
Value: TypeAlias = bool | int | Fraction | Irrational | str
Values: TypeAlias = Mapping[str, Value]


class EdgeTaken(NamedTuple):
    name: str | None
    line: int
    column: int
    label: str | None = None


class Breach(NamedTuple):
    """The first step at which an invariant is false, and the values that it reads there."""

    invariant: str
    step: int
    line: int
    claim: str
    values: Values


class Fault(NamedTuple):
    kind: str  # range or index
    subject: str
    value: int
    limits: tuple[int, int]
    step: int
    at: Excerpt
    # For a fault in a guard, the picks with which it was read.
    picks: Values

    @property
    def message(self) -> str:
        bounds = f"[{self.limits[0]},{self.limits[1]}]"
        if self.kind == "index":
            return f"index {self.value} is outside {self.subject}{bounds}"
        return f"{self.subject} = {self.value} is outside int{bounds}"


class Path(NamedTuple):
    """Entry i of each sequence belongs to the step into `nodes[i]`.

    A path that `enumerate` lists has only `nodes` and `picks`, unless values were asked for.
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
    method: str  # exhaustive search, k-induction or Spacer
    detail: str
    # Invariant declarations that, with the spec's own, are inductive.
    strengthening: Sequence[str] = ()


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


class Coverage(NamedTuple):
    edges: int
    impossible: Sequence[Uncovered]
    undecided: Sequence[Uncovered]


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
    command: str = "check"

    @property
    def proved(self) -> bool:
        return self.proof is not None and self.outcome == "pass"

    @property
    def exit_status(self) -> int:
        if any(each.code is Code.INTERNAL for each in self.diagnostics):
            return 70
        return {"pass": 0, "fail": 1, "error": 2, "inconclusive": 3}[self.outcome]
