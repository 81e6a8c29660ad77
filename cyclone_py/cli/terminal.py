"""Standard output and standard error. rich is loaded only for colour or a progress bar."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from time import monotonic
from typing import Any, Protocol, TextIO

from cyclone_py.budget import Budget
from cyclone_py.diagnostics import Diagnostic
from cyclone_py.report.lines import UNSURE, Line, diagnostic_lines, line, plain, printable
from cyclone_py.report.text import DEFAULT_WIDTH

_PROGRESS_AFTER = 0.5


class Output(Protocol):
    width: int

    def say(self, lines: Sequence[Line]) -> None: ...
    def raw(self, text: str) -> None: ...
    def diagnostics(self, file: str, found: Iterable[Diagnostic]) -> None: ...
    def tick(self, budget: Budget) -> None: ...


class Recording:
    """A worker's output, kept until it is that file's turn."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.calls: list[tuple[str, tuple[Any, ...]]] = []

    def say(self, lines: Sequence[Line]) -> None:
        self.calls.append(("say", (lines,)))

    def raw(self, text: str) -> None:
        self.calls.append(("raw", (text,)))

    def diagnostics(self, file: str, found: Iterable[Diagnostic]) -> None:
        self.calls.append(("diagnostics", (file, list(found))))

    def tick(self, budget: Budget) -> None:
        """A worker shows no progress."""

    def play(self, output: Output) -> None:
        for method, arguments in self.calls:
            getattr(output, method)(*arguments)


class Terminal:
    def __init__(self, color: bool | None) -> None:
        self._color = color
        self._is_screen = sys.stdout.isatty()
        self.width = shutil.get_terminal_size((DEFAULT_WIDTH, 0)).columns
        # Paths stream from the search's thread while this one shows progress.
        self._lock = Lock()
        self._consoles: dict[TextIO, Any] = {}
        self._bar: Any = None
        self._quiet_since = monotonic()

    def _console(self, stream: TextIO) -> Any:
        from rich.console import Console

        if stream not in self._consoles:
            self._consoles[stream] = Console(
                file=stream,
                force_terminal=True,
                no_color=self._color is False or (None if self._color is None else False),
                soft_wrap=True,
            )
        return self._consoles[stream]

    def _write(self, stream: TextIO, lines: Sequence[Line]) -> None:
        is_screen = self._is_screen if stream is sys.stdout else stream.isatty()
        has_colour = is_screen and not os.environ.get("NO_COLOR") if self._color is None else self._color
        with self._lock:
            if is_screen:
                self._hide_progress()
            if has_colour and any(style for each in lines for _, style in each):
                from rich.text import Text

                styled = (Text.assemble(*((printable(text), style) for text, style in each)) for each in lines)
                self._console(stream).print(Text("\n").join(styled))
            elif lines:
                stream.write(plain(lines) + "\n")

    def say(self, lines: Sequence[Line]) -> None:
        self._write(sys.stdout, lines)

    def raw(self, text: str) -> None:
        with self._lock:
            if self._is_screen:
                self._hide_progress()
            sys.stdout.write(text)

    def diagnostics(self, file: str, found: Iterable[Diagnostic]) -> None:
        if lines := [row for each in found for row in diagnostic_lines(file, each)]:
            with self._lock:
                sys.stdout.flush()
            self._write(sys.stderr, lines)

    def note(self, text: str) -> None:
        self._write(sys.stderr, [line(text, UNSURE)])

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
                self._bar = self._bar or self._new_bar()
                self._bar.update(self._bar.task_ids[0], description=stage, completed=done, refresh=True)
                self._bar.tasks[0].total = total or None
        finally:
            self._lock.release()

    def _new_bar(self) -> Any:
        from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        parts = (SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
        bar = Progress(
            *parts,
            console=self._console(sys.stderr),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        bar.add_task("", total=None)
        bar.start()
        return bar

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
