"""The outline of a spec or a checks file."""

from collections.abc import Iterable, Iterator
from typing import assert_never

from lsprotocol.types import DocumentSymbol, SymbolKind

from cyclone_py.lsp.document import Document
from cyclone_py.source import Span, Spanned
from cyclone_py.syntax import tree

_LONGEST = 60


class Outline:
    def __init__(self, document: Document) -> None:
        self._document = document

    def of_spec(self, spec: tree.Spec) -> list[DocumentSymbol]:
        items = [*self._members(spec), *map(self._machine, spec.machines), *self._claims(spec)]
        if spec.goal:
            items.append(self._goal(spec.goal))
        whole = Span(spec.name.start, len(self._document.text))
        return [self._entry(spec.name, SymbolKind.Module, "graph", whole, items)]

    def of_checks(self, entries: Iterable[tree.Requirement]) -> list[DocumentSymbol]:
        return [
            self._entry(each.name, SymbolKind.Event, each.expected.text, self._with_block(each.name))
            for each in entries
        ]

    def _entry(
        self, name: tree.Name, kind: SymbolKind, detail: str, whole: Spanned, children: Iterable[DocumentSymbol] = ()
    ) -> DocumentSymbol:
        place = self._document.range
        extent = place(Span(min(whole.start, name.start), max(whole.end, name.end)))
        ordered = sorted(children, key=lambda child: child.range.start)
        return DocumentSymbol(name.text, kind, extent, place(name), detail, children=ordered)

    def _quote(self, span: Spanned) -> str:
        return self._document.source.quote(span, _LONGEST)

    def _with_block(self, heading: Spanned) -> Span:
        """From the heading to the end of the braces that follow it."""
        document = self._document
        block = document.block_at(document.code.find("{", heading.end) + 1)
        return Span(heading.start, min(block.end + 1, len(document.text)))

    def _members(self, holder: tree.Spec | tree.Machine) -> Iterator[DocumentSymbol]:
        for declaration in holder.declarations:
            yield from self._declaration(declaration)
        for node in holder.nodes:
            detail = " ".join([*(modifier.text for modifier in node.modifiers), "node"])
            yield self._entry(node.name, SymbolKind.Object, detail, self._with_block(node))
        yield from map(self._edge, holder.edges)

    def _declaration(self, syntax: tree.Declaration) -> Iterator[DocumentSymbol]:
        match syntax:
            case tree.Variables():
                yield from self._variables(syntax, SymbolKind.Constant if syntax.constant else SymbolKind.Variable)
            case tree.Record():
                fields = [each for group in syntax.fields for each in self._variables(group, SymbolKind.Field)]
                yield self._entry(syntax.name, SymbolKind.Struct, "record", self._with_block(syntax.name), fields)
            case tree.Typedef():
                yield self._entry(syntax.name, SymbolKind.TypeParameter, self._quote(syntax.type), syntax)
            case tree.Function():
                yield self._entry(syntax.name, SymbolKind.Function, "function", self._with_block(syntax.name))
            case tree.Channels():
                yield from (self._entry(each.name, SymbolKind.Interface, "chan", each.name) for each in syntax.channels)
            case _:
                assert_never(syntax)

    def _variables(self, syntax: tree.Variables, kind: SymbolKind) -> Iterator[DocumentSymbol]:
        return (self._entry(each.name, kind, self._quote(syntax.type), each.name) for each in syntax.declarators)

    def _edge(self, edge: tree.Edge) -> DocumentSymbol:
        sources, targets = (", ".join(name.text for name in names) for names in (edge.sources, edge.targets))
        if edge.closure:
            targets = f"{edge.closure} [{targets}]" if targets else edge.closure
        ends = f"{sources} {'<->' if edge.two_way else '->'} {targets}"
        if edge.name:
            return self._entry(edge.name, SymbolKind.Operator, ends, edge)
        return self._entry(tree.Name(ends, edge.start, edge.end), SymbolKind.Operator, "edge", edge)

    def _machine(self, machine: tree.Machine) -> DocumentSymbol:
        return self._entry(machine.name, SymbolKind.Class, "machine", machine, self._members(machine))

    def _claims(self, spec: tree.Spec) -> Iterator[DocumentSymbol]:
        for detail, claims in (("invariant", spec.invariants), ("property", spec.properties)):
            for claim in claims:
                yield self._entry(claim.name, SymbolKind.Boolean, detail, self._with_block(claim.name))

    def _goal(self, goal: tree.Goal) -> DocumentSymbol:
        name = tree.Name("goal", goal.start, goal.start + len("goal"))
        return self._entry(name, SymbolKind.Event, self._quote(goal.query), self._with_block(name))
