"""Errors and warnings as data. docs/diagnostics.md has an example of each code."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from cyclone_py import limits
from cyclone_py.source import Excerpt, Source, Spanned

# One wrong letter in five.
_LIKENESS = 0.8


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


class Code(StrEnum):
    FILE = "E001"
    CHARACTER = "E002"
    SYNTAX = "E003"
    LIMIT = "E004"
    OPTION = "E005"
    UNKNOWN_NAME = "E006"
    DUPLICATE = "E007"
    TYPE = "E008"
    NOT_WRITABLE = "E009"
    MISPLACED = "E010"
    NOT_CONSTANT = "E011"
    BAD_RANGE = "E012"
    GRAPH = "E013"
    LOOP = "E014"
    CONDITION = "E015"
    SYMMETRY = "E016"
    REQUEST = "E017"
    CHANNEL = "E018"
    INTERNAL = "E070"

    SKIPPED_BODY = "W001"
    REDUNDANT = "W002"
    NO_EFFECT = "W003"
    MISTYPED_ASSIGNMENT = "W004"
    MIXED_SPELLINGS = "W005"
    LOOP_EXIT = "W006"
    UNREACHED = "W007"
    DEAD_GUARD = "W008"
    DEAD_ELSE = "W009"
    MASKING_WHERE = "W010"
    DIVISION_BY_ZERO = "W011"
    CHAINED_IMPLICATION = "W012"
    SWAPPED_SIGN = "W013"
    UNMATCHED_SYNC = "W014"
    DEAD_END = "W015"

    @property
    def severity(self) -> Severity:
        return Severity.ERROR if self.startswith("E") else Severity.WARNING


class Fix(NamedTuple):
    """Replacing the text `at` with `text` mends the problem. An empty place is an insertion."""

    title: str
    at: Excerpt
    text: str


class Edit(NamedTuple):
    """A fix whose place is still a span."""

    span: Spanned
    text: str

    def fix(self, source: Source) -> Fix:
        old = " ".join(source.text[self.span.start : self.span.end].split())
        if not old:
            title = f"Insert '{self.text.strip()}'"
        elif self.text.strip():
            title = f"Replace '{old}' with '{self.text.strip()}'"
        else:
            title = f"Remove '{old}'"
        return Fix(title, source.excerpt(self.span), self.text)


class Diagnostic(NamedTuple):
    code: Code
    message: str
    at: Excerpt | None = None
    fix: Fix | None = None

    @property
    def severity(self) -> Severity:
        return self.code.severity

    @property
    def line(self) -> int | None:
        return self.at.line if self.at else None

    @property
    def column(self) -> int | None:
        return self.at.column if self.at else None

    @property
    def end_line(self) -> int | None:
        return self.at.end_line if self.at else None

    @property
    def end_column(self) -> int | None:
        return self.at.end_column if self.at else None


class SpecError(Exception):
    """The input cannot be used; `diagnostics` says why."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        errors = [each for each in self.diagnostics if each.severity is Severity.ERROR]
        return "\n".join(f"line {each.line}: {each.message}" if each.at else each.message for each in errors)


class InternalError(Exception):
    """A bug in the checker, such as a witness that fails its replay."""


class Problems:
    """The diagnostics of one source. Code that is expanded many times is reported once."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.errors = 0
        self._found: dict[tuple[int, int, Code], Diagnostic] = {}

    @property
    def count(self) -> int:
        return len(self._found)

    def add(self, code: Code, span: Spanned, message: str, edit: Edit | None = None) -> None:
        key = (span.start, span.end, code)
        if key in self._found:
            return
        fix = edit.fix(self.source) if edit else None
        self._found[key] = Diagnostic(code, message, self.source.excerpt(span), fix)
        if code.severity is Severity.ERROR:
            self.errors += 1
        if self.errors >= limits.ERRORS_SHOWN:
            raise SpecError(*self.sorted(), Diagnostic(Code.LIMIT, f"stopped after {self.errors} errors"))

    def fatal(self, code: Code, span: Spanned, message: str) -> SpecError:
        self.add(code, span, message)
        return SpecError(*self.sorted())

    def sorted(self) -> tuple[Diagnostic, ...]:
        """In source order. Warnings wait until the errors are gone, since they may follow from them."""
        found = [self._found[key] for key in sorted(self._found)]
        return tuple(each for each in found if each.severity is Severity.ERROR or not self.errors)


def closest(name: str, candidates: Iterable[str]) -> str | None:
    """The candidate that was probably meant, if there is one."""
    from difflib import get_close_matches

    by_case = {candidate.lower(): candidate for candidate in candidates if candidate != name}
    typed = name.lower()[:80]
    swaps = [typed[:i] + typed[i + 1] + typed[i] + typed[i + 2 :] for i in range(len(typed) - 1)]
    close = [each for each in (typed, *swaps) if each in by_case] or get_close_matches(typed, by_case, 1, _LIKENESS)
    return by_case[close[0]] if close else None


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """A suffix for a message, or nothing if no candidate is close."""
    meant = closest(name, candidates)
    return f"; did you mean '{meant}'?" if meant else ""
