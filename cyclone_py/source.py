"""A spec's text, and the map from offsets to lines and columns."""

import os
import re
from bisect import bisect_right
from functools import cached_property
from typing import BinaryIO, NamedTuple, Protocol

import webencodings

from cyclone_py import limits

SPEC_ENDINGS = (".cyc", ".cyclone")


class Spanned(Protocol):
    """Anything that covers a stretch of the text."""

    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...


class Span(NamedTuple):
    start: int
    end: int


class Excerpt(NamedTuple):
    """A place in a spec, with its line. Lines and columns count from 1."""

    line: int
    column: int
    width: int
    line_text: str
    # Just past the last character; `width` stops at the end of the first line, and is at least 1.
    end_line: int
    end_column: int


class Source:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text.removeprefix("\ufeff")

    @classmethod
    def from_stream(cls, name: str, stream: BinaryIO) -> "Source":
        """Raises OSError if the stream cannot be read or is too long."""
        data = stream.read(limits.FILE_BYTES + 1)
        if len(data) > limits.FILE_BYTES:
            raise OSError(f"larger than the limit of {limits.FILE_BYTES:,} bytes")
        return cls(name, webencodings.decode(data, "utf-8")[0])

    @classmethod
    def from_path(cls, path: str | os.PathLike[str]) -> "Source":
        with open(path, "rb") as stream:
            return cls.from_stream(os.fspath(path), stream)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(r"\r\n?|\n", self.text))]

    @cached_property
    def lines(self) -> list[str]:
        return re.split(r"\r\n?|\n", self.text)

    def line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def start_of(self, line: int) -> int:
        return self._line_starts[line - 1]

    def excerpt(self, span: Spanned) -> Excerpt:
        line = self.line_of(span.start)
        text, column = self.lines[line - 1], span.start - self._line_starts[line - 1]
        width, end_line = max(1, min(span.end - span.start, len(text) - column)), self.line_of(span.end)
        return Excerpt(line, column + 1, width, text, end_line, span.end - self._line_starts[end_line - 1] + 1)

    def quote(self, span: Spanned, longest: int = 100) -> str:
        """The span's text on one line without comments, cut short if it is long."""
        code = re.sub(r"(?s)//[^\r\n]*|/\*.*?\*/", " ", self.text[span.start : span.end])
        text = " ".join(code.split())
        return text if len(text) <= longest else text[: longest - 3] + "..."
