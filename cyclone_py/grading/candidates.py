"""The specs among one student's files."""

import io
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from fnmatch import fnmatchcase
from typing import NamedTuple

from cyclone_py import limits
from cyclone_py.grading.archives import Entry, inner_entries
from cyclone_py.source import SPEC_ENDINGS, Source

_ENDING = re.compile(r"\.[A-Za-z0-9]{1,10}\Z")
_COMMENT = r"//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_HEADING = r"\b(?:graph|machine)\s+\w+\s*\{"
_FILES_NAMED = 5


class Likeness(IntEnum):
    """Only the files that are most like a spec are candidates."""

    HOLDS_A_GRAPH = auto()
    IS_A_SPEC = auto()


class Candidate(NamedTuple):
    path: str
    # Its path as the student knows it.
    name: str
    text: str
    likeness: Likeness


class Found(NamedTuple):
    candidates: Sequence[Candidate]
    # The names of the files that are no specs, and why some files could not be read.
    others: Sequence[str]
    failures: Sequence[str]

    def chosen(self, pattern: str | None) -> Sequence[Candidate]:
        """Copies of one text count once. The pattern chooses only among several."""
        matching = [each for each in self.candidates if pattern and _matches(each.name, pattern)]
        chosen = list({each.text: each for each in reversed(matching or self.candidates)}.values())
        return chosen[::-1]

    def problem(self, pattern: str | None) -> str | None:
        """Why no file can be marked. One that cannot be read may be the answer, unless the pattern names another."""
        chosen = self.chosen(pattern)
        is_named = bool(pattern and chosen and _matches(chosen[0].name, pattern))
        if self.failures and not is_named:
            return listing(self.failures, "; ")
        if not chosen:
            return f"no spec, only {listing(self.others)}" if self.others else "no file was handed in"
        if len(chosen) == 1:
            return None
        specs = f"{len(chosen)} specs ({listing([each.name for each in chosen])})"
        if pattern:
            return f"{specs} match '{pattern}'" if is_named else f"{specs}, and none matches '{pattern}'"
        return f"{specs}; --pattern chooses one"


def listing(items: Sequence[str], separator: str = ", ") -> str:
    more = len(items) - _FILES_NAMED
    return separator.join(items[:_FILES_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _matches(name: str, pattern: str) -> bool:
    return any(fnmatchcase(name.casefold(), lead + pattern.casefold()) for lead in ("", "*/"))


class _PastLimit(Exception):
    pass


def find_candidates(files: Sequence[tuple[str, Entry]]) -> Found:
    """From each file's name, as the student knows it, and its entry."""
    search = _Search()
    try:
        candidates = list(search.among(files, 0))
    except _PastLimit as limit:
        return Found((), (), [str(limit)])
    best = max((each.likeness for each in candidates), default=None)
    return Found([each for each in candidates if each.likeness is best], search.others, search.failures)


class _Search:
    def __init__(self) -> None:
        self.others: list[str] = []
        self.failures: list[str] = []
        self.files_left, self.bytes_left = limits.STUDENT_FILES, limits.STUDENT_BYTES

    def among(self, files: Sequence[tuple[str, Entry]], depth: int) -> Iterator[Candidate]:
        self.files_left -= len(files)
        if self.files_left < 0:
            raise _PastLimit(f"more than the limit of {limits.STUDENT_FILES:,} files")
        for name, entry in sorted(files, key=lambda each: each[0]):
            try:
                yield from self._unzipped(name, entry, depth) if entry.is_zip else self._spec(name, entry)
            except OSError as error:
                if entry.is_zip or name.lower().endswith(SPEC_ENDINGS):
                    self.failures.append(f"cannot read {name}: {error.strerror or error}")
                else:
                    self.others.append(f"{name} (unread: {error.strerror or error})")

    def _read(self, entry: Entry, most: int) -> bytes:
        data = entry.read(min(most, self.bytes_left) + 1)
        self.bytes_left -= len(data)
        if self.bytes_left < 0:
            raise _PastLimit(f"more than the limit of {limits.STUDENT_BYTES:,} bytes, once unpacked")
        return data

    def _unzipped(self, name: str, entry: Entry, depth: int) -> Iterator[Candidate]:
        if depth == limits.ZIP_DEPTH:
            raise OSError(f"zips nest deeper than the limit of {limits.ZIP_DEPTH}")
        inside = inner_entries(entry.path, self._read(entry, limits.STUDENT_BYTES))
        files = [("/".join((name, *each.parts)), each) for each in inside if each.open]
        if not files:
            self.others.append(f"{name} (empty)")
        return self.among(files, depth + 1)

    def _spec(self, name: str, entry: Entry) -> Iterator[Candidate]:
        is_named_so = name.lower().endswith(SPEC_ENDINGS)
        if not (is_named_so or name.lower().endswith(".txt") or not _ENDING.search(name)):
            self.others.append(name)
            return
        text = Source.from_stream(name, io.BytesIO(self._read(entry, limits.FILE_BYTES))).text
        if not text.strip():
            self.others.append(f"{name} (empty)")
        elif likeness := Likeness.IS_A_SPEC if is_named_so else _likeness(text):
            yield Candidate(entry.path, name, text, likeness)
        else:
            self.others.append(name)


def _likeness(text: str) -> Likeness | None:
    code = re.sub(_COMMENT, " ", text)
    if re.match(rf"\s*+(?:option-[^;]*+;\s*+)*+{_HEADING}", code):
        return Likeness.IS_A_SPEC
    return Likeness.HOLDS_A_GRAPH if re.search(_HEADING, code) else None
