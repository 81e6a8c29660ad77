"""Runs the grammars and turns what they refuse into diagnostics."""

import re
import sys
from collections.abc import Iterator
from typing import Any, TypeVar

import pyparsing as pp

from cyclone_py import limits
from cyclone_py.diagnostics import Code, Problems, SpecError
from cyclone_py.source import Span
from cyclone_py.syntax import tree
from cyclone_py.syntax.checks import checks_grammar
from cyclone_py.syntax.elements import WORD, error_of
from cyclone_py.syntax.errors import SyntaxErrors
from cyclone_py.syntax.grammar import MachineBlock, spec_grammar, value_grammar
from cyclone_py.syntax.lexical import clean_text

# The rank of each kind of item; declarations have rank 0.
_SECTIONS: dict[type, tuple[int, str]] = {
    tree.Node: (1, "nodes"),
    tree.Edge: (1, "edges"),
    tree.Machine: (1, "machines"),
    tree.Invariant: (2, "invariants"),
    tree.Property: (2, "properties"),
    tree.Goal: (3, "the goal"),
}
# The grammar and the lowering recurse on nested text, in Python frames only.
_FRAMES_PER_LEVEL = 100
_Item = TypeVar("_Item")


def parse(problems: Problems) -> tree.Spec:
    """Report syntax errors and return what could be read; raise SpecError if that is nothing."""
    reader = _Reader(problems)
    options, name, written, *tail = reader.run(spec_grammar())
    skipped = list(_broken(written))
    # An earlier error may have unbalanced the braces.
    for broken in skipped or tail:
        reader.report(broken.error)
    items = _sound_items(written, problems)
    goals, machines = _only(items, tree.Goal), _only(items, tree.Machine)
    for goal in goals[1:]:
        problems.add(Code.SYNTAX, goal, "a graph has at most one goal")
    if reader.stray_lines:
        raise SpecError(*problems.sorted())
    words = {word for each in (*skipped, *tail) for word in re.findall(WORD, reader.text[each.start : each.end])}
    return tree.Spec(
        options=options,
        name=name,
        declarations=_declarations(items),
        nodes=_only(items, tree.Node),
        edges=_only(items, tree.Edge),
        invariants=_only(items, tree.Invariant),
        goal=goals[0] if goals else None,
        skipped_words=frozenset(words),
        machines=machines,
        properties=_only(items, tree.Property),
    )


def _only(items: list[Any], kind: type[_Item]) -> tuple[_Item, ...]:
    return tuple(item for item in items if isinstance(item, kind))


def _declarations(items: list[Any]) -> tuple[tree.Declaration, ...]:
    return tuple(item for item in items if isinstance(item, tree.Declaration))


def _sound_items(written: tuple[Any, ...], problems: Problems) -> list[Any]:
    """The items of a graph or a machine, whose order is checked."""
    items = [
        _machine(item, problems) if isinstance(item, MachineBlock) else _with_label(item, problems)
        for item in written
        if not isinstance(item, tree.Broken)
    ]
    sections = [_SECTIONS.get(type(item), (0, "declarations")) for item in items]
    for item, (rank, name), (earlier_rank, earlier) in zip(items[1:], sections[1:], sections):
        if rank < earlier_rank:
            problems.add(Code.SYNTAX, item, f"{name} must come before {earlier}")
    return items


def _machine(block: MachineBlock, problems: Problems) -> tree.Machine:
    items = _sound_items(block.items, problems)
    for item in items:
        if isinstance(item, tree.Invariant | tree.Property | tree.Goal):
            problems.add(Code.SYNTAX, item, f"{_SECTIONS[type(item)][1]} must come after the machines, not inside one")
    return block.heading._replace(
        declarations=_declarations(items), nodes=_only(items, tree.Node), edges=_only(items, tree.Edge)
    )


def parse_value(problems: Problems) -> tree.Expr:
    """Read a text that is one expression. Raises SpecError."""
    value: tree.Expr = _Reader(problems).run(value_grammar())[0]
    return value


def parse_checks(problems: Problems) -> tuple[tree.Requirement, ...]:
    """Raises SpecError on any syntax error."""
    reader = _Reader(problems)
    entries, *tail = reader.run(checks_grammar())
    for broken in (*_broken(tuple(entry.goal for entry in entries)), *tail):
        reader.report(broken.error)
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
        elif isinstance(item, tree.Goal | MachineBlock):
            yield from _broken(item.items)
        elif isinstance(item, tree.Edge):
            yield from _broken(item.fields.updates)
        elif isinstance(item, tree.If):
            for block in (*(body for _, body in item.branches), item.otherwise):
                yield from _broken(block)


class _Reader:
    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self.text, self.stray_lines = clean_text(problems)
        self.report = SyntaxErrors(problems, self.text, self.stray_lines).report

    def run(self, grammar: pp.ParserElement) -> pp.ParseResults:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), limits.NESTING * _FRAMES_PER_LEVEL))
        try:
            return grammar.parse_string(self.text)
        except pp.ParseBaseException as error:
            self.report(error_of(error))
            raise SpecError(*self.problems.sorted()) from None
        except RecursionError:
            message = f"statements or quantifiers nest deeper than the limit of {limits.NESTING}"
            raise self.problems.fatal(Code.LIMIT, Span(0, 0), message) from None
