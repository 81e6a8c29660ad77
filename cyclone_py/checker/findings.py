"""What a command's searches find. A command yields these one by one, so a stopped job keeps all that it had."""

from typing import NamedTuple, TypeAlias

from cyclone_py.budget import OutOfTime
from cyclone_py.diagnostics import Diagnostic
from cyclone_py.engines.protocol import Answer, EngineName, Unknown
from cyclone_py.results import (
    ClaimResult,
    Comparison,
    Consistency,
    Coverage,
    Doubt,
    DoubtKind,
    Explanation,
    Exploration,
    Fault,
    Path,
    Proof,
)


class Answered(NamedTuple):
    """The command's own query is settled, with so many paths."""

    paths: int
    engine: EngineName
    is_truncated: bool = False


class Stopped(NamedTuple):
    """The job ends here, with so many paths given. If its own query is settled, a later search was cut short."""

    why: Unknown
    paths: int = 0


class Faulted(NamedTuple):
    fault: Fault
    path: Path
    engine: EngineName


class EarlyBreach(NamedTuple):
    path: Path
    # The goal has conditions or asserts that may mean to exclude this run.
    may_be_excluded: bool


class Tested:
    """Every search that a pass depends on has been made."""


class LongerRuns(NamedTuple):
    exist: bool


class NoGoal(NamedTuple):
    reason: str


Finding: TypeAlias = (
    Path
    | Answered
    | Stopped
    | Faulted
    | EarlyBreach
    | Tested
    | LongerRuns
    | NoGoal
    | Doubt
    | Diagnostic
    | Consistency
    | ClaimResult
    | Proof
    | Explanation
    | Coverage
    | Exploration
    | Comparison
)


class Decision(NamedTuple):
    """The engines' answer on one claim, and its counterexample as the user sees it."""

    answer: Answer
    path: Path | None = None
    warnings: tuple[Diagnostic, ...] = ()


def is_late(answer: object) -> bool:
    """It ran out of its share of the time, so it may be worth taking up again."""
    return isinstance(answer, Unknown) and isinstance(answer.cause, OutOfTime)


def unfinished(subject: str, why: Unknown) -> Doubt:
    return Doubt(DoubtKind.UNFINISHED, f"the search for {subject} did not finish: {why.cause}")
