"""One pass before parsing: comments become spaces, and what no grammar rule could explain is refused."""

import re

from cyclone_py import limits
from cyclone_py.diagnostics import Code, Edit, Problems
from cyclone_py.source import Span
from cyclone_py.syntax.keywords import mark_keywords

STRING = r'"(?:[^"\\\r\n]|\\.)*+"'
CHAR = r"'(?:[^'\\\r\n]|\\.)'"
_CURLY_STRING = r'[\u201c-\u201e][^\r\n"\u201c-\u201e]*+["\u201c-\u201e]'
# Comments and literals, whose words are not code.
PROSE = rf"//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)|{STRING}|{CHAR}"
_SPECIAL = rf"{PROSE}|{_CURLY_STRING}|[^\t\n\r -~]"
# What slides and word processors put for a space, or leave unseen.
_INVISIBLE = "\u200b\u2060\ufeff"
_IN_A_CLAIM = r"\b(?:where|guard|assert|(?:invariant|property)\s+\w+\s*\{)[^;{}]*\Z"
# Signs from print, by the spelling that they stand for.
_PRINTED = {
    "=>": "\u21d2\u27f9\u2283", "->": "\u2192\u27f6\u2794\uf0e0", "<->": "\u2194\u27f7", "==": "\u21d4\u27fa\u2261",
    "=": "\u2190\u2254", "!=": "\u2260", "<=": "\u2264\u2a7d", ">=": "\u2265\u2a7e", "&&": "\u2227", "||": "\u2228",
    "!": "\xac", "^": "\u2295", "*": "\xd7\xb7\u2217\u22c5", "/": "\xf7", "-": "\u2010\u2011\u2013\u2014\u2212",
    "** 2": "\xb2", "** 3": "\xb3", "forall": "\u2200", "exists": "\u2203", "sum": "\u2211\u03a3", ":": "\u2208",
    "always": "\u25a1\u25fb", "eventually": "\u25c7\u25ca\u22c4", "next": "\u25cb\u25ef", "leadsto": "\u219d\u21dd",
    "true": "\u22a4", "false": "\u22a5", "'": "\u2018\u2019", '"': "\u201c\u201d\u201e",
}  # fmt: skip


def clean_text(problems: Problems) -> tuple[str, set[int]]:
    """The text to parse, with every offset kept, and the lines that hold a stray character."""
    source = problems.source
    stray_lines: set[int] = set()
    if len(source.text) > limits.FILE_BYTES:
        message = f"the text is longer than the limit of {limits.FILE_BYTES:,} characters"
        raise problems.fatal(Code.LIMIT, Span(0, 0), message)

    def blank(match: re.Match[str]) -> str:
        text, span = match[0], Span(*match.span())
        if text.startswith("/*") and (len(text) < 4 or not text.endswith("*/")):
            raise problems.fatal(Code.SYNTAX, Span(span.start, span.start + 2), "this comment is never closed")
        if text[0] == "/" or text.isspace() or text in _INVISIBLE:
            return " " * len(text)
        if text[0] in "\"'":
            _check_escapes(text, span.start, problems)
            return text[0] + "~" * (len(text) - 2) + text[0]
        if text == "\0":
            message = "the file holds NUL bytes: it is binary, or UTF-16 without a byte order mark; save it as UTF-8"
            raise problems.fatal(Code.CHARACTER, span, message)
        if source.line_of(span.start) not in stray_lines:
            stray_lines.add(source.line_of(span.start))
            _report_stray(text, span, problems)
        return "_" if text.isalnum() or text == "\ufffd" else " " * len(text)

    text = re.sub(_SPECIAL, blank, source.text)
    _check_nesting(text, problems)
    return mark_keywords(text), stray_lines


def _report_stray(text: str, span: Span, problems: Problems) -> None:
    import unicodedata

    if text == "\ufffd":
        problems.add(Code.CHARACTER, span, "this byte is not valid UTF-8; save the file as UTF-8")
        return
    name = unicodedata.name(text[0], "control character").lower()
    message = f"U+{ord(text[0]):04X} ({name}) is allowed only in comments and strings"
    if len(text) > 1:
        plain = f'"{text[1:-1]}"'
        problems.add(Code.CHARACTER, span, f"{message}; write straight quotes: {plain}", Edit(span, plain))
        return
    plain = next((sign for sign, printed in _PRINTED.items() if text in printed), "")
    if plain == "->" and re.search(_IN_A_CLAIM, problems.source.text[max(0, span.start - 200) : span.start]):
        plain = "=>"
    # Accents are dropped, and full-width forms become plain.
    plain = plain or unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    if plain and plain.isprintable():
        problems.add(Code.CHARACTER, span, f"{message}; write '{plain}'", Edit(span, plain))
    else:
        problems.add(Code.CHARACTER, span, message)


def _check_escapes(literal: str, start: int, problems: Problems) -> None:
    for escape in re.finditer(r"\\(.)", literal):
        if escape[1] not in "btnfr\"'\\":
            span = Span(start + escape.start(), start + escape.end())
            problems.add(Code.CHARACTER, span, f"unknown escape '{escape[0]}'")


def _check_nesting(text: str, problems: Problems) -> None:
    depth = 0
    for bracket in re.finditer(r"[(\[{]|([)\]}])", text):
        depth = max(0, depth - 1) if bracket[1] else depth + 1
        if depth > limits.NESTING:
            message = f"brackets nest deeper than the limit of {limits.NESTING}"
            raise problems.fatal(Code.LIMIT, Span(*bracket.span()), message)
