"""Time and effort.

Time ends a search with `unknown`. Effort decides which engine works next and how far optional checks go;
it is counted, not measured, so that answers are the same on every run.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from time import monotonic
from typing import TypeVar

T = TypeVar("T")

# How long work may overrun a deadline before it is abandoned.
_GRACE = 0.5
_POLL = 0.05
_CLOCK_EVERY = 5_000


class Undecided(Exception):
    """A search ended without an answer. The type says why, and the message says it to a user."""

    # When several searches end so, the reason with the most weight is given.
    weight = 2
    # No other search could do better.
    stops_all = False


class OutOfTime(Undecided):
    def __init__(self) -> None:
        super().__init__("time ran out")


class OutOfEffort(Undecided):
    weight = 0

    def __init__(self) -> None:
        super().__init__("the search was cut short")


class OutOfMemory(Undecided):
    weight = 3


class Inapplicable(Undecided):
    """The method does not suit this model, which says nothing of why the others failed."""

    weight = 1


class NumberTooLarge(Undecided):
    """Every run that is left computes a number past the limit."""

    stops_all = True


class TurnOver(Exception):
    """A search has spent its turn's effort, and will be resumed."""


class Budget:
    """The deadline of one job, and the thread that it runs in."""

    def __init__(self, seconds: float | None = None) -> None:
        self.deadline = monotonic() + seconds if seconds else inf
        # `option-timeout`: the seconds that one search may go without an answer.
        self.patience = inf
        # What the job is doing, for a progress display.
        self.stage = "reading"
        self.position: tuple[int, int] | None = None
        # Stops the solver call in progress, from another thread.
        self.interrupt: Callable[[], None] | None = None
        self.is_cancelled = False
        # A browser has none. There a job runs in its caller's thread, and must keep to the deadline by itself.
        self.has_threads = sys.platform != "emscripten"
        self._soft_deadline = inf
        self._patient_until = inf

    @property
    def seconds_left(self) -> float:
        return min(self.deadline, self._soft_deadline, self._patient_until) - monotonic()

    def check(self) -> None:
        if self.is_cancelled or self.seconds_left <= 0:
            raise OutOfTime

    def renew_patience(self) -> None:
        self._patient_until = monotonic() + self.patience

    @contextmanager
    def share(self, fraction: float) -> Iterator[None]:
        """Let a side search use only part of the remaining time."""
        outer, now = self._soft_deadline, monotonic()
        self._soft_deadline = now + (min(self.deadline, outer) - now) * fraction
        try:
            yield
        finally:
            self._soft_deadline = outer

    def supervise(self, job: Callable[[], T], on_poll: Callable[["Budget"], None] | None = None) -> T:
        """Run the job in a thread, so that neither the deadline nor Ctrl-C has to wait for Z3."""
        if not self.has_threads:
            return job()
        results: list[T] = []
        errors: list[BaseException] = []

        def work() -> None:
            try:
                results.append(job())
            except BaseException as error:
                errors.append(error)

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        try:
            while thread.is_alive():
                thread.join(_POLL)
                interrupt = self.interrupt
                if interrupt and self.seconds_left <= 0:
                    interrupt()
                hard_stop = min(self.deadline, self._patient_until + _GRACE if interrupt else inf)
                if monotonic() > hard_stop + _GRACE and thread.is_alive():
                    raise OutOfTime
                if on_poll and thread.is_alive():
                    on_poll(self)
        except BaseException:
            self.is_cancelled = True
            if interrupt := self.interrupt:
                interrupt()
            raise
        if errors:
            raise errors[0]
        return results[0]


class Meter:
    """One search's allowance of effort, and what it has to show. A unit is roughly a microsecond."""

    def __init__(self, budget: Budget, turn: float = inf) -> None:
        self.budget = budget
        # What is left of the turn, and its whole size: no single piece of work should take on more than that.
        self.left = self.turn = turn
        self.spent = 0.0
        # A search that is making steady progress may ask for turns this many times as long.
        self.share = 1.0
        # No run of up to this length answers the query; and the states seen so far.
        self.safe_depth: int | None = None
        self.states = 0
        self._next_clock = 0.0

    def begin_turn(self, effort: float) -> None:
        self.left = self.turn = effort

    def spend(self, effort: float) -> None:
        """Raises OutOfTime."""
        self.left -= effort
        self.spent += effort
        if self.spent >= self._next_clock:
            self._next_clock = self.spent + _CLOCK_EVERY
            self.budget.check()

    def checkpoint(self) -> None:
        """Raises TurnOver if the turn is spent, so call it only where the search can be resumed."""
        if self.left <= 0:
            raise TurnOver
