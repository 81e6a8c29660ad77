"""Which names fit at a place. The words before it decide, since half-typed text has no tree."""

import re
from enum import Enum, auto
from typing import NamedTuple, assert_never

from cyclone_py.lsp.analysis import Analysis
from cyclone_py.lsp.document import Document
from cyclone_py.model.index import Symbol, SymbolKind
from cyclone_py.source import Span


class Slot(Enum):
    OPTION = auto()
    ENUM_MEMBER = auto()
    # After `M.` in a list of nodes, or after `M at`.
    MACHINE_NODE = auto()
    # After any other `x.`.
    OWNED_VALUE = auto()
    NODE = auto()
    LISTED_NODE = auto()
    PATH_ATOM = auto()
    CLAIM = auto()
    CHANNEL = auto()
    EDGE = auto()
    ANYTHING = auto()


class Context(NamedTuple):
    slot: Slot
    # The name before a `.` or an `at`.
    owner: str | None = None


_LOOK_BACK = 500
_OWNER = r"\b(?P<owner>\w+)\s*(?:\[(?:[^\[\]]|\[[^\[\]]*\])*\]\s*)?"
_NAMES = r"\s*(?:\w+\s*,\s*)*"
_NODE_LIST = r"\b(?:reach|stop|in)\s*\((?:[^(){};]|\([^()]*\))*?"
# The first that matches the end of the text before a word decides.
_SLOTS = (
    (r"\boption-", Slot.OPTION),
    (r"#", Slot.ENUM_MEMBER),
    (rf"{_NODE_LIST}{_OWNER}\.\s*", Slot.MACHINE_NODE),
    (rf"{_OWNER}\.\s*", Slot.OWNED_VALUE),
    (rf"(?:{_OWNER})?\bat\s+", Slot.MACHINE_NODE),
    (rf"{_NODE_LIST}(?<=[(,])\s*", Slot.LISTED_NODE),
    (rf"\bwith\s*\({_NAMES}", Slot.CLAIM),
    (r"(?:\b(?:condition|via)\s*\(|\blet\s+\w+\s*=|\bgoal\s*\{.*;\s*\w+\s*=)(?:[^;]*[^\s)}])?\s*", Slot.PATH_ATOM),
    (rf"->\s*(?:[*+]\s*\[)?{_NAMES}", Slot.NODE),
    (rf"\b(?:edge|trans|transition)\b\s*\w*\s*\{{{_NAMES}", Slot.NODE),
    (r"(?:\b(?:edge|trans|transition)\s|\}\s*,)\s*", Slot.NODE),
    (r"\bsync\s+", Slot.CHANNEL),
    (rf"\bbreak\s{_NAMES}", Slot.EDGE),
)
_KINDS = {
    Slot.OPTION: (),
    Slot.ENUM_MEMBER: (SymbolKind.MEMBER,),
    Slot.MACHINE_NODE: (SymbolKind.NODE,),
    Slot.OWNED_VALUE: (SymbolKind.FIELD, SymbolKind.VARIABLE, SymbolKind.CONSTANT, SymbolKind.RECORD),
    Slot.NODE: (SymbolKind.NODE,),
    Slot.LISTED_NODE: (SymbolKind.NODE, SymbolKind.MACHINE),
    Slot.PATH_ATOM: (SymbolKind.PATH_VARIABLE, SymbolKind.NODE),
    Slot.CLAIM: (SymbolKind.INVARIANT, SymbolKind.PROPERTY),
    Slot.CHANNEL: (SymbolKind.CHANNEL,),
    Slot.EDGE: (SymbolKind.EDGE,),
    Slot.ANYTHING: (
        SymbolKind.PICK,
        SymbolKind.RECEIVED,
        SymbolKind.BOUND,
        SymbolKind.LOCAL,
        SymbolKind.PARAMETER,
        SymbolKind.FIELD,
        SymbolKind.VARIABLE,
        SymbolKind.CONSTANT,
        SymbolKind.RECORD,
        SymbolKind.FUNCTION,
        SymbolKind.TYPE,
        SymbolKind.MACHINE,
        SymbolKind.CHANNEL,
        SymbolKind.PATH_VARIABLE,
    ),
}


def context_at(document: Document, word_start: int) -> Context:
    before = " ".join((document.code[max(0, word_start - _LOOK_BACK) : word_start] + "$").split())[:-1]
    for pattern, slot in _SLOTS:
        if found := re.search(rf"{pattern}\Z", before):
            return Context(slot, found.groupdict().get("owner"))
    return Context(Slot.ANYTHING)


def fitting_symbols(analysis: Analysis, context: Context, offset: int) -> dict[str, Symbol]:
    """By name. Of two with one name, the inner one is kept."""
    machines = {each.name for each in analysis.symbols if each.kind is SymbolKind.MACHINE}
    # The word before `at` may be a keyword, as in `where at N`.
    owner = context.owner if context.slot is Slot.OWNED_VALUE or context.owner in machines else None
    fitting: dict[str, Symbol] = {}
    for kind in _KINDS[context.slot]:
        for symbol in reversed([each for each in analysis.symbols if each.kind is kind]):
            if symbol.owner == owner if owner else _is_in_view(analysis.document, symbol, offset):
                fitting.setdefault(symbol.name, symbol)
    return fitting


def _is_in_view(document: Document, symbol: Symbol, offset: int) -> bool:
    view = _view(document, symbol)
    return view.start <= offset <= view.end


def _view(document: Document, symbol: Symbol) -> Span:
    """The stretch of text in which the symbol can be named without its owner."""
    whole, declared = Span(0, len(document.text)), symbol.span
    home = document.block_at(declared.start) if symbol.owner else whole
    match symbol.kind:
        case SymbolKind.GRAPH | SymbolKind.MACHINE | SymbolKind.MEMBER | SymbolKind.LABEL:
            return whole
        case SymbolKind.NODE | SymbolKind.EDGE | SymbolKind.INVARIANT | SymbolKind.PROPERTY | SymbolKind.FIELD:
            return home
        case SymbolKind.VARIABLE | SymbolKind.CONSTANT | SymbolKind.RECORD | SymbolKind.TYPE:
            return Span(declared.end, home.end)
        case SymbolKind.FUNCTION | SymbolKind.CHANNEL | SymbolKind.PATH_VARIABLE | SymbolKind.PICK | SymbolKind.LOCAL:
            return Span(declared.end, document.block_at(declared.start).end)
        case SymbolKind.RECEIVED:
            # The guard may stand before the sync.
            return document.block_at(declared.start)
        case SymbolKind.PARAMETER | SymbolKind.BOUND:
            return Span(declared.end, _end_of_body(document, declared.end))
        case _:
            assert_never(symbol.kind)


def _end_of_body(document: Document, heading: int) -> int:
    """Where the block or the single statement that follows a heading ends."""
    found = re.compile(r"[)\]]\s*(\{)|;").search(document.code, heading)
    if found and found[1]:
        return document.block_at(found.end()).end
    return min(found.start() if found else len(document.code), document.block_at(heading).end)
