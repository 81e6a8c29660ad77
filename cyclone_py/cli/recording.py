"""A worker's output, kept until it is that file's turn."""

import os
import pickle
from collections.abc import Iterable, Iterator, Sequence
from operator import methodcaller

from cyclone_py.budget import Budget
from cyclone_py.cli.terminal import Output
from cyclone_py.diagnostics import Diagnostic
from cyclone_py.report.lines import Block

_CALLS_IN_MEMORY = 200


class Recording:
    """All but the latest calls are in a file, so that a listing of any length takes little memory."""

    def __init__(self, width: int, file: str) -> None:
        self.width, self._file = width, file
        self._latest: list[methodcaller] = []
        self._batches = 0

    def say(self, blocks: Sequence[Block]) -> None:
        self._keep(methodcaller("say", blocks))

    def aside(self, blocks: Sequence[Block]) -> None:
        """News of work in progress would be stale by this file's turn."""

    def raw(self, text: str) -> None:
        self._keep(methodcaller("raw", text))

    def diagnostics(self, file: str, found: Iterable[Diagnostic]) -> None:
        self._keep(methodcaller("diagnostics", file, list(found)))

    def tick(self, budget: Budget) -> None:
        """A worker shows no progress."""

    def play(self, output: Output) -> None:
        for call in self._calls():
            call(output)

    def _keep(self, call: methodcaller) -> None:
        self._latest.append(call)
        if len(self._latest) == _CALLS_IN_MEMORY:
            with open(self._file, "ab") as stream:
                pickle.dump(self._latest, stream)
            self._latest, self._batches = [], self._batches + 1

    def _calls(self) -> Iterator[methodcaller]:
        if self._batches:
            with open(self._file, "rb") as stream:
                for _ in range(self._batches):
                    yield from pickle.load(stream)
            os.remove(self._file)
        yield from self._latest
