"""Writes the files that `option-trace` and `option-debug` ask for."""

import os
import tempfile
from collections.abc import Iterable
from datetime import datetime
from itertools import chain, count

from cyclone_py import api
from cyclone_py.cli.files import refusal, write_whole
from cyclone_py.diagnostics import SpecError
from cyclone_py.report.trace_file import TraceText
from cyclone_py.results import Path


class TraceFile:
    """Paths collect in a nameless file, so a stopped run leaves nothing behind and memory stays flat."""

    def __init__(self, model: api.Model, stem: str) -> None:
        self._text = TraceText(model.core, datetime.now())
        self._path = os.path.abspath(os.path.join("trace", f"{stem}.{model.core.options.output}"))
        self._body = tempfile.SpooledTemporaryFile(1_000_000, "w+", encoding="utf-8")  # noqa: SIM115
        self._header = ""

    def add(self, path: Path) -> None:
        self._header = self._header or self._text.header(path, self._path)
        self._body.write(self._text.path(path))

    def finish(self, *, is_wanted: bool) -> str | None:
        """The file's path, if there was anything to write."""
        with self._body:
            if not self._header or not is_wanted:
                return None
            self._body.seek(0)
            _write_in_folder(self._path, chain([self._header], self._body, [self._text.footer()]))
        return self._path


def write_log(model: api.Model) -> None:
    name = f"{model.name}_{datetime.now().strftime('%H_%M_%S_%b_%d_%Y')}"
    paths = (os.path.join("log", f"{name}_{copy}.log" if copy > 1 else f"{name}.log") for copy in count(1))
    _write_in_folder(next(path for path in paths if not os.path.exists(path)), [_formula(model)])


def _formula(model: api.Model) -> str:
    """A spec that `export` refuses is still checked, so its log holds the reason."""
    try:
        return api.export(model)
    except SpecError as error:
        return f"; no formula: {error}\n"


def _write_in_folder(path: str, pieces: Iterable[str]) -> None:
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
    except OSError as error:
        raise refusal(path, f"cannot make the folder: {error.strerror}") from None
    write_whole(path, pieces)
