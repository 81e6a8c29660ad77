"""One pass before parsing: comments become spaces, and what no grammar rule could explain is refused."""

import re

from cyclone_py import limits
from cyclone_py.diagnostics import Code, Problems
from cyclone_py.source import Span
from cyclone_py.syntax.keywords import mark_keywords

STRING = r'"(?:[^"\\\r\n]|\\.)*+"'
CHAR = r"'(?:[^'\\\r\n]|\\.)'"
_SPECIAL = rf"//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)|{STRING}|{CHAR}|[^\t\n\r -~]"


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
        if text[0] == "/" or text == "\f":
            return " " * len(text)
        if text[0] in "\"'":
            _check_escapes(text, span.start, problems)
            return text[0] + "~" * (len(text) - 2) + text[0]
        if text == "\0":
            message = "the file holds NUL bytes: it is binary, or UTF-16 without a byte order mark; save it as UTF-8"
            raise problems.fatal(Code.CHARACTER, span, message)
        if source.line_of(span.start) not in stray_lines:
            stray_lines.add(source.line_of(span.start))
            problems.add(Code.CHARACTER, span, _stray_message(text))
        return "_" if text.isalnum() or text == "\ufffd" else " "

    text = re.sub(_SPECIAL, blank, source.text)
    _check_nesting(text, problems)
    return mark_keywords(text), stray_lines


def _stray_message(character: str) -> str:
    import unicodedata

    if character == "\ufffd":
        return "this byte is not valid UTF-8; save the file as UTF-8"
    name = unicodedata.name(character, "control character").lower()
    return f"U+{ord(character):04X} ({name}) is allowed only in comments and strings"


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
