"""Standard output and standard error. rich is loaded only for a terminal, or when colour is asked for."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from time import monotonic
from typing import TYPE_CHECKING, Protocol, TextIO

from cyclone_py.budget import Budget
from cyclone_py.diagnostics import Diagnostic
from cyclone_py.report.lines import UNSURE, Block, as_lines, diagnostic_lines, line, plain
from cyclone_py.report.table import DEFAULT_WIDTH

if TYPE_CHECKING:
    from rich.progress import Progress

    from cyclone_py.cli.screen import Screen

_PROGRESS_AFTER = 0.5


class Output(Protocol):
    width: int

    def say(self, blocks: Sequence[Block]) -> None: ...
    def aside(self, blocks: Sequence[Block]) -> None: ...
    def raw(self, text: str) -> None: ...
    def diagnostics(self, file: str, found: Iterable[Diagnostic]) -> None: ...
    def tick(self, budget: Budget) -> None: ...


class Terminal:
    def __init__(self, color: bool | None) -> None:
        self._color = color
        self._is_screen = sys.stdout.isatty()
        self.width = shutil.get_terminal_size((DEFAULT_WIDTH, 0)).columns
        # Paths stream from the search's thread while this one shows progress.
        self._lock = Lock()
        self._screens: dict[TextIO, Screen] = {}
        self._bar: Progress | None = None
        self._quiet_since = monotonic()

    def _has_colour(self, is_screen: bool) -> bool:
        if self._color is not None:
            return self._color
        return is_screen and not os.environ.get("NO_COLOR")

    def _screen(self, stream: TextIO) -> "Screen":
        from cyclone_py.cli.screen import Screen

        if stream not in self._screens:
            has_colour = self._has_colour(stream.isatty())
            self._screens[stream] = Screen(stream, self.width, has_colour=has_colour, is_forced=bool(self._color))
        return self._screens[stream]

    def _write(self, stream: TextIO, blocks: Sequence[Block]) -> None:
        is_screen = self._is_screen if stream is sys.stdout else stream.isatty()
        with self._lock:
            if is_screen:
                self._hide_progress()
                self._screen(stream).show(blocks)
            elif self._has_colour(is_screen):
                self._screen(stream).show(as_lines(blocks))
            elif blocks:
                stream.write(plain(blocks) + "\n")

    def say(self, blocks: Sequence[Block]) -> None:
        self._write(sys.stdout, blocks)

    def raw(self, text: str) -> None:
        with self._lock:
            if self._is_screen:
                self._hide_progress()
            sys.stdout.write(text)

    def diagnostics(self, file: str, found: Iterable[Diagnostic]) -> None:
        if lines := [row for each in found for row in diagnostic_lines(file, each)]:
            self.aside(lines)

    def aside(self, blocks: Sequence[Block]) -> None:
        """To standard error, after what has been said."""
        with self._lock:
            sys.stdout.flush()
        self._write(sys.stderr, blocks)

    def note(self, text: str) -> None:
        self.aside([line(text, UNSURE)])

    def tick(self, budget: Budget) -> None:
        done, total = budget.position or (0, 0)
        self.progress(budget.stage + (f", length {done:,}" if done else ""), done, total)

    def progress(self, stage: str, done: int, total: int) -> None:
        """Also lets streamed output out. The bar appears only once the screen has been quiet for a while."""
        if not self._lock.acquire(blocking=False):
            return
        try:
            sys.stdout.flush()
            if sys.stderr.isatty() and monotonic() - self._quiet_since > _PROGRESS_AFTER:
                self._bar = self._bar or self._screen(sys.stderr).progress_bar()
                self._bar.update(self._bar.task_ids[0], description=stage, completed=done, refresh=True)
                self._bar.tasks[0].total = total or None
        finally:
            self._lock.release()

    def _hide_progress(self) -> None:
        self._quiet_since = monotonic()
        if self._bar:
            self._bar.stop()
            self._bar = None

    @contextmanager
    def showing_progress(self) -> Iterator[None]:
        """Restores the cursor however the work ends."""
        try:
            yield
        finally:
            self._hide_progress()
