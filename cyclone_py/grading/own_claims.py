"""Reads a submission whose own options, claims or goal may have syntax errors. Checks replace them all."""

import re
from collections.abc import Iterator, Sequence

from cyclone_py.diagnostics import Diagnostic, Problems, SpecError
from cyclone_py.source import Source, Span
from cyclone_py.syntax import tree
from cyclone_py.syntax.elements import ITEM_WORDS
from cyclone_py.syntax.lexical import PROSE
from cyclone_py.syntax.parser import parse

_ITEM_BEGINS = r"(?:(?<=[;{})])|(?m:^))[ \t]*+"
_CLAIM = r"(?i:invariant|goal)\b(?!\s*[-+*/=\[.,;])|(?i:property)\s+\w+\s*\{"
_REPLACED = re.compile(rf"{_ITEM_BEGINS}(?:(?P<option>option\s*-[^;{{\r\n]*;?)|{_CLAIM})")
_NEXT_ITEM = re.compile(rf"{_ITEM_BEGINS}(?:(?:{ITEM_WORDS}|fair|strong|committed)\b(?=\s*[\w{{])|{_CLAIM})")
_AFTER_A_CLAIM = re.compile(r"(?:\s*in\b[^\r\n;{})]*\)?)?\s*;?")


def parse_submission(source: Source) -> tuple[tree.Spec, Sequence[Diagnostic]]:
    """The spec, and the errors that lay only in what the checks replace. Raises SpecError for any other."""
    try:
        return _parsed(source), ()
    except SpecError as error:
        return _parsed(Source(source.name, _without_own_claims(source.text))), error.diagnostics


def _parsed(source: Source) -> tree.Spec:
    problems = Problems(source)
    spec = parse(problems)
    if problems.errors:
        raise SpecError(*problems.sorted())
    return spec


def _blank(text: str) -> str:
    return re.sub(r"[^\r\n]", " ", text)


def _without_own_claims(text: str) -> str:
    """Every other offset is kept."""
    code = re.sub(PROSE, lambda found: _blank(found[0]), text)
    pieces, kept_from, ends_graph = [], 0, False
    for span in _replaced_spans(code):
        pieces += [text[kept_from : span.start], _blank(text[span.start : span.end])]
        kept_from = span.end
        ends_graph = bool(re.compile(r"[\s;}]*+\Z").match(code, span.end))
    # The last claim may have taken the graph's closing brace, or left one too many.
    return "".join(pieces)[:-1] + "}" if ends_graph else "".join(pieces) + text[kept_from:]


def _replaced_spans(code: str) -> Iterator[Span]:
    end, graph_start = 0, code.find("{")
    while found := _REPLACED.search(code, end):
        end = found.end() if found["option"] else _end_of_claim(code, found)
        # Inside the graph, `option - 1` is a subtraction.
        if not found["option"] or end <= graph_start:
            yield Span(found.start(), end)


def _end_of_claim(code: str, heading: re.Match[str]) -> int:
    """Past its closing brace; or, if it has none, at the next item."""
    following = _NEXT_ITEM.search(code, heading.end())
    limit, depth = following.start() if following else len(code), 0
    for brace in re.compile("[{}]").finditer(code, heading.start(), limit):
        depth += 1 if brace[0] == "{" else -1
        if depth <= 0 and (trailer := _AFTER_A_CLAIM.match(code, brace.end(), limit)):
            return trailer.end()
    return limit
