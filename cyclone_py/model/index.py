"""The symbol index: what each name in the text declares or refers to.

The lowering records how it resolves each name, even in a spec with errors. The records are turned into symbols only
when an editor asks for them.
"""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from cyclone_py.model.meanings import Meaning
from cyclone_py.model.signatures import signature
from cyclone_py.source import Source, Span
from cyclone_py.syntax import tree


class SymbolKind(StrEnum):
    GRAPH = "graph"
    MACHINE = "machine"
    NODE = "node"
    EDGE = "edge"
    CHANNEL = "channel"
    VARIABLE = "variable"
    CONSTANT = "constant"
    TYPE = "type"
    MEMBER = "enum member"
    RECORD = "record"
    FIELD = "field"
    FUNCTION = "function"
    PARAMETER = "parameter"
    LOCAL = "local variable"
    PICK = "pick"
    RECEIVED = "received value"
    BOUND = "bound name"
    INVARIANT = "invariant"
    PROPERTY = "property"
    LABEL = "assert's label"
    PATH_VARIABLE = "path variable"


class Symbol(NamedTuple):
    name: str
    kind: SymbolKind
    span: Span
    # Its declaration in brief, with the type worked out, as in `int[0,2] level[3]`.
    signature: str
    # The machine or record that declares it.
    owner: str | None


class SymbolIndex:
    def __init__(self, *, is_wanted: bool = True) -> None:
        # If nobody will ask, the lowering need not visit text that it has seen before.
        self.is_wanted = is_wanted
        # Code in a family or under a quantifier is lowered many times, so a name has a first and a last meaning.
        self._first: dict[tree.Name, tuple[SymbolKind, Meaning]] = {}
        self._last: dict[tree.Name, Meaning] = {}
        self._references: dict[tree.Name, int] = {}
        self._members: set[tree.Name] = set()

    def declare(self, name: tree.Name, kind: SymbolKind, meaning: Meaning) -> None:
        self._first.setdefault(name, (kind, meaning))
        self._last[name] = meaning

    def refer(self, name: tree.Name, declaration: int) -> None:
        """`declaration` is the offset of the declared name."""
        self._references[name] = declaration

    def refer_to_member(self, name: tree.Name) -> None:
        """Enums convert to each other by their members' names, so all members of one name are one symbol."""
        self._members.add(name)

    def occurrences(self, spec: tree.Spec, source: Source) -> dict[Span, Symbol]:
        """The symbol of each declared name and of each reference."""
        owners = _Owners(spec)
        symbols = {
            name.start: Symbol(name.text, kind, Span(name.start, name.end), text, owners.of(name, kind))
            for name, kind, text in (*_headings(spec, source), *self._data(source))
        }
        members: dict[str, Symbol] = {}
        found = {symbol.span: symbol for symbol in symbols.values()}
        for symbol in sorted(symbols.values(), key=lambda each: each.span):
            if symbol.kind is SymbolKind.MEMBER:
                found[symbol.span] = members.setdefault(symbol.name, symbol)
        found |= {Span(name.start, name.end): members[name.text] for name in self._members if name.text in members}
        # After an error, a name may refer to a declaration that was never reached.
        found |= {Span(name.start, name.end): symbols[at] for name, at in self._references.items() if at in symbols}
        return found

    def _data(self, source: Source) -> Iterator[tuple[tree.Name, SymbolKind, str]]:
        for name, (kind, meaning) in self._first.items():
            first, last = (
                str(each) if kind is SymbolKind.MEMBER else signature(name.text, each, source)
                for each in (meaning, self._last[name])
            )
            yield name, kind, first if first == last else f"{first}  // in the first of several copies"


def _headings(spec: tree.Spec, source: Source) -> Iterator[tuple[tree.Name, SymbolKind, str]]:
    """The declarations that have no type."""
    yield spec.name, SymbolKind.GRAPH, f"graph {spec.name.text}"
    for machine in spec.machines:
        fairness = f"{machine.fairness} " if machine.fairness else ""
        own = machine.parameter
        parameter = f"[{own.name.text} : {source.quote(own.domain)}]" if own else ""
        yield machine.name, SymbolKind.MACHINE, f"{fairness}machine {machine.name.text}{parameter}"
    holders: list[tree.Spec | tree.Machine] = [spec, *spec.machines]
    for holder in holders:
        yield from ((node.name, SymbolKind.NODE, source.quote(node)) for node in holder.nodes)
        yield from ((edge.name, SymbolKind.EDGE, source.quote(edge)) for edge in holder.edges if edge.name)
    for invariant in spec.invariants:
        claim = source.quote(invariant.claim)
        yield invariant.name, SymbolKind.INVARIANT, f"invariant {invariant.name.text} {{ {claim}; }}"
    for each in spec.properties:
        yield each.name, SymbolKind.PROPERTY, f"property {each.name.text} {{ {source.quote(each.formula)}; }}"
    for item in spec.goal.items if spec.goal else ():
        if isinstance(item, tree.Assert) and item.label:
            yield item.label, SymbolKind.LABEL, f"@label:{item.label.text}"
        elif isinstance(item, tree.Let) and item.declares:
            formula = f" = {source.quote(item.formula)}" if item.formula else ""
            yield item.name, SymbolKind.PATH_VARIABLE, f"let {item.name.text}{formula}"


_OWNED = (
    SymbolKind.NODE,
    SymbolKind.EDGE,
    SymbolKind.VARIABLE,
    SymbolKind.CONSTANT,
    SymbolKind.TYPE,
    SymbolKind.RECORD,
    SymbolKind.FUNCTION,
)


class _Owners:
    def __init__(self, spec: tree.Spec) -> None:
        self._machines = spec.machines
        declarations = [*spec.declarations, *(each for machine in spec.machines for each in machine.declarations)]
        self._records = {
            field.name: record.name.text
            for record in declarations
            if isinstance(record, tree.Record)
            for group in record.fields
            for field in group.declarators
        }

    def of(self, name: tree.Name, kind: SymbolKind) -> str | None:
        if kind not in _OWNED:
            return self._records.get(name)
        return next((each.name.text for each in self._machines if each.start < name.start < each.end), None)
