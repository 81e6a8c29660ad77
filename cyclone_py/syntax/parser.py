"""Runs the grammars and turns what they refuse into diagnostics."""

import re
import sys
from collections.abc import Iterator
from typing import Any

import pyparsing as pp

from cyclone_py import limits
from cyclone_py.diagnostics import Code, Problems, SpecError, did_you_mean
from cyclone_py.source import Span
from cyclone_py.syntax import tree
from cyclone_py.syntax.elements import RESERVED, WORD
from cyclone_py.syntax.grammar import checks_grammar, spec_grammar
from cyclone_py.syntax.lexical import clean_text

_SECTIONS = {
    tree.Node: (1, "nodes"), tree.Edge: (2, "edges"), tree.Invariant: (3, "invariants"), tree.Goal: (4, "the goal"),
}  # fmt: skip
# The grammar and the lowering recurse on nested text, in Python frames only.
_FRAMES_PER_LEVEL = 100


def parse(problems: Problems) -> tree.Spec:
    """Report syntax errors and return what could be read; raise SpecError if that is nothing."""
    reader = _Reader(problems)
    options, name, items, *tail = reader.run(spec_grammar())
    skipped = list(_broken(items))
    # An earlier error may have unbalanced the braces.
    for broken in skipped or tail:
        reader.report(broken.message, broken.at)
    sections: list[list[Any]] = [[] for _ in range(5)]
    latest = (0, "declarations")
    for item in items:
        if isinstance(item, tree.Broken):
            continue
        section = _SECTIONS.get(type(item), (0, "declarations"))
        if section < latest:
            problems.add(Code.SYNTAX, item, f"{section[1]} must come before {latest[1]}")
        elif isinstance(item, tree.Goal) and sections[4]:
            problems.add(Code.SYNTAX, item, "a graph has at most one goal")
        latest = section
        sections[section[0]].append(_with_label(item, problems))
    declarations, nodes, edges, invariants, goals = map(tuple, sections)
    words = {word for each in (*skipped, *tail) for word in re.findall(WORD, reader.text[each.start : each.end])}
    if reader.stray_lines:
        raise SpecError(*problems.sorted())
    goal = goals[0] if goals else None
    return tree.Spec(options, name, declarations, nodes, edges, invariants, goal, frozenset(words))


def parse_checks(problems: Problems) -> tuple[tree.Requirement, ...]:
    """Raises SpecError on any syntax error."""
    reader = _Reader(problems)
    entries, *tail = reader.run(checks_grammar())
    for broken in (*_broken(tuple(entry.goal for entry in entries)), *tail):
        reader.report(broken.message, broken.at)
    if problems.errors:
        raise SpecError(*problems.sorted())
    return tuple(entries)


def _with_label(item: Any, problems: Problems) -> Any:
    """The grammar sees blanked strings, so a label's text comes from the source."""
    if not isinstance(item, tree.Edge) or item.label is None:
        return item
    quoted = problems.source.text[item.label.start + 1 : item.label.end - 1]
    text = re.sub(r"\\(.)", lambda found: " " if found[1].isalpha() else found[1], quoted)
    return item._replace(label=item.label._replace(text=text))


def _broken(items: tuple[Any, ...]) -> Iterator[tree.Broken]:
    for item in items:
        if isinstance(item, tree.Broken):
            yield item
        elif isinstance(item, tree.Node | tree.Function | tree.For):
            yield from _broken(item.body)
        elif isinstance(item, tree.Goal):
            yield from _broken(item.items)
        elif isinstance(item, tree.If):
            for block in (*(body for _, body in item.branches), item.otherwise):
                yield from _broken(block)


class _Reader:
    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self.text, self.stray_lines = clean_text(problems)

    def run(self, grammar: pp.ParserElement) -> pp.ParseResults:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), limits.NESTING * _FRAMES_PER_LEVEL))
        try:
            return grammar.parse_string(self.text)
        except pp.ParseBaseException as error:
            self.report(error.msg, error.loc)
            raise SpecError(*self.problems.sorted()) from None
        except RecursionError:
            message = f"statements or quantifiers nest deeper than the limit of {limits.NESTING}"
            raise self.problems.fatal(Code.LIMIT, Span(0, 0), message) from None

    def report(self, message: str, at: int) -> None:
        found = re.compile(r"\s*(\w+|[-+*/=<>!&|]+|\S)").match(self.text, at)
        previous_end = len(self.text[:at].rstrip())
        span = Span(*found.span(1)) if found else Span(previous_end, previous_end)
        line_of = self.problems.source.line_of
        if line_of(span.start) in self.stray_lines:
            return
        if not message.startswith("Expected"):
            self.problems.add(Code.LIMIT if " limit " in message else Code.SYNTAX, span, message)
            return
        wanted = message.removeprefix("Expected ")
        if not found:
            message = f"expected {wanted}, but the file ends"
        elif found[1] == '"' and not re.compile('"~*"').match(self.text, span.start):
            message = "this string is never closed"
        else:
            shown = self.problems.source.quote(span, 40)
            is_misspelt = len(shown) > 2 and shown.isalpha() and shown not in RESERVED and wanted != "';'"
            message = f"expected {wanted}, found '{shown}'" + (
                did_you_mean(shown, sorted(RESERVED)) if is_misspelt else ""
            )
        if wanted == "';'" and line_of(span.start) > line_of(previous_end):
            span = Span(previous_end, previous_end)
        self.problems.add(Code.SYNTAX, span, message)
