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
    """A search ended without an answer. The message says why."""


class OutOfTime(Undecided):
    def __init__(self) -> None:
        super().__init__("time ran out")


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
    """One engine's allowance of effort. A unit is roughly a microsecond."""

    def __init__(self, budget: Budget, left: float = inf) -> None:
        self.budget = budget
        self.left = left
        # The size of the latest grant: no single step should take on more than this.
        self.grant = left
        self.spent = 0.0
        # An engine that is making steady progress may ask for longer turns.
        self.is_promising = False
        self._next_clock = 0.0

    def spend(self, effort: float) -> bool:
        """Whether the engine must now pause. Raises OutOfTime."""
        self.left -= effort
        self.spent += effort
        if self.spent >= self._next_clock:
            self._next_clock = self.spent + _CLOCK_EVERY
            self.budget.check()
        return self.left <= 0
