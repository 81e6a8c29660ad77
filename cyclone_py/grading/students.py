"""Who is in a class, by the ways in which Moodle, Canvas and GitHub Classroom name what they hand out."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from cyclone_py import limits
from cyclone_py.grading.archives import Entry
from cyclone_py.grading.candidates import Candidate, Found, find_candidates
from cyclone_py.source import SPEC_ENDINGS, Source

_MOODLE = re.compile(r"(?P<student>.+)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
_CANVAS = re.compile(r"(?P<student>.+?)(?:_(?i:late))?_(?P<id>\d+)_(?:\d{3,}_|(?=(?:text|link)\.html\Z))(?P<file>.+)")
_CLASSROOM_ENDING = "-submissions"
# What an instructor keeps beside the submissions.
_PAPERWORK = re.compile(r"(?i)readme(\.\w+)?|.*\.(checks|csv|json|xml|xlsx)")


class Submission(NamedTuple):
    """One row of the marks. It has a spec or a problem."""

    student: str
    # The file that is marked, or else the student's folder or first file.
    path: str
    source: Source | None
    problem: str | None = None
    # Moodle's participant number, or Canvas's user number.
    id: str = ""
    # It is a file like any other, and nothing says whose.
    is_loose: bool = False


class _Kind(Enum):
    # Its name, or the request, says that it is one student's.
    DOWNLOAD = auto()
    FOLDER = auto()
    LOOSE_FILE = auto()


class _Owner(NamedTuple):
    student: str
    id: str
    kind: _Kind


def is_download(name: str) -> bool:
    """Whether Moodle or Canvas gave a file or folder this name."""
    return _download(name) is not None


def _download(name: str) -> re.Match[str] | None:
    return _MOODLE.fullmatch(name) or _CANVAS.fullmatch(name)


class Roster:
    """Without checks a folder is a suite of tests: each spec in it has a row, and other files have none."""

    def __init__(self, pattern: str | None, *, has_checks: bool) -> None:
        self.submissions: list[Submission] = []
        # The paths that are nobody's work.
        self.skipped: list[str] = []
        self._pattern, self._has_checks = pattern, has_checks
        self._characters = 0

    def add_class(self, entries: Sequence[Entry]) -> None:
        """Raises OSError past the limit on a class."""
        depth = _wrappers(entries)
        inside = sorted((each for each in entries if len(each.parts) > depth), key=lambda each: each.parts)
        groups: dict[_Owner, list[Entry]] = {}
        for entry in inside:
            if _is_paperwork(entry, depth):
                self.skipped.append(entry.path)
            else:
                groups.setdefault(_owner(entry, depth), []).append(entry)
        for owner, own in groups.items():
            path = os.path.join(own[0].root, *own[0].parts[: depth + 1])
            self._add(owner, path, [(_own_name(each, depth), each) for each in own if each.open])

    def add_student(self, name: str, entries: Iterable[Entry]) -> None:
        files = [("/".join(each.parts), each) for each in entries if each.open]
        self._add(_Owner(name, "", _Kind.DOWNLOAD), name, files)

    def add_file(self, path: str, source: Source | None, problem: str | None = None) -> None:
        self._keep(Submission(_stem(os.path.basename(path)), path, source, problem, is_loose=True))

    def _add(self, owner: _Owner, path: str, files: Sequence[tuple[str, Entry]]) -> None:
        if not self._has_checks and owner.kind is not _Kind.DOWNLOAD:
            self._add_tests(path, files)
            return
        found, is_loose = find_candidates(files), owner.kind is _Kind.LOOSE_FILE
        if is_loose and found.candidates and not found.failures:
            self._add_each(found)
        elif problem := found.problem(self._pattern):
            self._keep(Submission(owner.student, path, None, problem, owner.id, is_loose))
        else:
            (chosen,) = found.chosen(self._pattern)
            self._keep(Submission(owner.student, chosen.path, _source(chosen), None, owner.id))

    def _add_tests(self, path: str, files: Sequence[tuple[str, Entry]]) -> None:
        before = len(self.submissions)
        for name, entry in files:
            found = find_candidates([(name, entry)])
            self._add_each(found)
            if found.failures or (not found.candidates and name.lower().endswith(SPEC_ENDINGS)):
                self.add_file(entry.path, None, found.problem(None))
        if len(self.submissions) == before:
            self.skipped.append(path)

    def _add_each(self, found: Found) -> None:
        for each in found.candidates:
            self.add_file(each.path, _source(each))

    def _keep(self, submission: Submission) -> None:
        self._characters += len(submission.source.text) if submission.source else 0
        if self._characters > limits.CLASS_CHARACTERS:
            raise OSError(f"its specs are longer than the limit of {limits.CLASS_CHARACTERS:,} characters")
        self.submissions.append(submission)


def _source(candidate: Candidate) -> Source:
    return Source(candidate.name, candidate.text)


def _stem(name: str) -> str:
    return re.sub(r"(?<=.)(?i:\.cyc|\.cyclone)?\.[A-Za-z0-9]{1,10}\Z", "", name)


def _is_paperwork(entry: Entry, depth: int) -> bool:
    is_loose = entry.open is not None and len(entry.parts) == depth + 1 and not is_download(entry.name)
    return is_loose and bool(_PAPERWORK.fullmatch(entry.name))


def _wrappers(entries: Sequence[Entry]) -> int:
    """How many folders enclose the whole class, as when its folder is zipped."""
    for depth in range(limits.NESTING):
        inside = [each for each in entries if len(each.parts) > depth and not _is_paperwork(each, depth)]
        if len({each.parts[depth] for each in inside}) != 1 or all(len(each.parts) == depth + 1 for each in inside):
            break
        if _owner(inside[-1], depth).kind is _Kind.DOWNLOAD:
            break
    return depth


def _owner(entry: Entry, depth: int) -> _Owner:
    name = unicodedata.normalize("NFC", entry.parts[depth])
    if found := _download(name):
        return _Owner(found["student"], found["id"], _Kind.DOWNLOAD)
    if entry.open and len(entry.parts) == depth + 1:
        return _Owner(_stem(name), "", _Kind.FOLDER if entry.is_zip else _Kind.LOOSE_FILE)
    # `gh classroom clone` puts each repository ASSIGNMENT-USER in a folder ASSIGNMENT-submissions.
    around = entry.parts[depth - 1] if depth else _stem(os.path.basename(os.path.abspath(entry.root)))
    assignment = around.removesuffix(_CLASSROOM_ENDING) + "-"
    if around.endswith(_CLASSROOM_ENDING) and name.startswith(assignment):
        return _Owner(name.removeprefix(assignment), "", _Kind.DOWNLOAD)
    return _Owner(name, "", _Kind.FOLDER)


def _own_name(entry: Entry, depth: int) -> str:
    """The file's path as the student handed it in."""
    first, *rest = entry.parts[depth:]
    found = _download(first)
    return "/".join(rest) or (found and found["file"]) or first
