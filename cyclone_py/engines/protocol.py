"""What an engine is asked, and what it answers."""

from collections.abc import Callable, Collection, MutableSequence, Sequence
from enum import Enum, StrEnum, auto
from math import inf
from typing import Generic, NamedTuple, Protocol, TypeAlias, TypeVar

from cyclone_py.budget import Meter, Undecided
from cyclone_py.results import Progress
from cyclone_py.system.core import Query, Run, StepLabel, System
from cyclone_py.terms.term import Term

T_co = TypeVar("T_co", covariant=True)


class EngineName(StrEnum):
    SWEEP = auto()
    SMT = auto()


class Method(Enum):
    EXHAUSTION = auto()
    INDUCTION = auto()
    SPACER = auto()
    GUESSING = auto()
    ABSTRACTION = auto()


class Found(NamedTuple):
    run: Run
    is_shortest: bool = True


class NoneWithin:
    """No run of the lengths that were asked for answers the query."""


class Proved(NamedTuple):
    """No run of any length answers the query."""

    method: Method
    # The states that an exhaustion visited, or the depth of an induction.
    size: int = 0
    # Facts about every reachable state that the proof rests on, confirmed by a separate query.
    lemmas: Sequence[Term] = ()


class Unknown(NamedTuple):
    cause: Undecided
    progress: Progress = Progress()


Answer: TypeAlias = Found | NoneWithin | Proved | Unknown


class Search(Protocol[T_co]):
    """A search keeps its progress in itself, so it can be written as if it had all the time it wanted.

    When its turn is over, `meter.checkpoint()` raises TurnOver out of `resume`, which is later called again and
    goes on from what has been done. A search that cannot go on raises Undecided. One that gives several things
    returns the next on each call, and None after the last.
    """

    def resume(self, meter: Meter) -> T_co: ...


class Entrant(NamedTuple, Generic[T_co]):
    """A search in a race. It is made when its first turn comes, so one that never runs costs nothing."""

    engine: EngineName
    start: Callable[[], Search[T_co]]
    # The rounds that it takes part in, counted from 0. With no one else left, it does not wait.
    first_round: int = 0
    last_round: float = inf
    # The length of its turns against the others', until it asks for another.
    share: float = 1


class Listed(NamedTuple):
    """A path, and one of its runs if that is to be replayed."""

    steps: tuple[StepLabel, ...]
    run: Run | None


class Trial(NamedTuple):
    """`core` is a part of the switches on trial that leaves no run, or None if they all allow one."""

    core: Sequence[Term] | None


class StateGraph(Protocol):
    """The `count` states found so far, in breadth-first order, of which the first `starts` begin runs.

    The first `expanded` have their edges: those of state s lie from `offsets[s]` to `offsets[s + 1]`, each with its
    target and its index in the system's transitions. A dead end has one to itself, by transition -1.
    """

    starts: int
    count: int
    expanded: int
    # Every state within so many steps has been found.
    depth: int
    is_native: bool
    offsets: MutableSequence[int]
    targets: MutableSequence[int]
    transitions: MutableSequence[int]

    def grow(self, meter: Meter, states: int, depth: int | None) -> None:
        """Until so many are expanded, or all within the depth are found. It may number the states anew."""

    def truth(self, meter: Meter, terms: Sequence[Term]) -> MutableSequence[int]:
        """For each state, a word whose bit i says whether term i holds."""

    def run(self, start: int, edges: Sequence[int]) -> Run: ...


class Engine(Protocol):
    """One job's searches by one method. Queries and systems come simplified, and lengths ascending."""

    def first(self, query: Query, lengths: Sequence[int] | None) -> Sequence[Entrant[Answer]]:
        """Ways to find a shortest run of one of the lengths, or with None of any length."""

    def each(self, query: Query, lengths: Sequence[int]) -> Search[Run | None]:
        """One run for each length that has one, shortest first."""

    def paths(self, query: Query, lengths: Sequence[int], *, with_runs: bool) -> Search[Listed | None]:
        """Every path once, shortest first. Even without `with_runs`, every step lies on some run that is given."""

    def count(self, query: Query, lengths: Sequence[int], confirm: Callable[[Run], object]) -> Search[int]:
        """The number of paths. Any run that is made on the way goes to `confirm`."""

    def cover(self, system: System, bound: int, wanted: Collection[int]) -> Search[Run | None]:
        """Runs that each take wanted transitions, until none can. The caller takes their keys out of `wanted`."""

    def taken(self, system: System, bound: int, wanted: Collection[int]) -> Search[Collection[int] | None]:
        """Like `cover`, but gives only keys."""

    def trials(self, query: Query, lengths: Sequence[int]) -> Callable[[Sequence[Term]], Search[Trial]]:
        """Whether the query has an answer with just the given switches on. This query is only sliced."""
