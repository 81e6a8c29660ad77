"""The names and words that can stand at the cursor."""

from collections.abc import Mapping

from lsprotocol.types import CompletionItem, CompletionItemKind, MarkupContent, MarkupKind

from cyclone_py.lsp import words
from cyclone_py.lsp.analysis import Analysis
from cyclone_py.lsp.context import Slot, context_at, fitting_symbols
from cyclone_py.model.index import SymbolKind

# After `>` only an arrow calls for a list.
TRIGGERS = [".", "#", ">"]
_ICONS = {
    SymbolKind.MACHINE: CompletionItemKind.Class,
    SymbolKind.NODE: CompletionItemKind.Value,
    SymbolKind.EDGE: CompletionItemKind.Operator,
    SymbolKind.CHANNEL: CompletionItemKind.Interface,
    SymbolKind.CONSTANT: CompletionItemKind.Constant,
    SymbolKind.TYPE: CompletionItemKind.TypeParameter,
    SymbolKind.MEMBER: CompletionItemKind.EnumMember,
    SymbolKind.RECORD: CompletionItemKind.Struct,
    SymbolKind.FIELD: CompletionItemKind.Field,
    SymbolKind.FUNCTION: CompletionItemKind.Function,
    SymbolKind.INVARIANT: CompletionItemKind.Property,
    SymbolKind.PROPERTY: CompletionItemKind.Property,
}


def completions(analysis: Analysis, offset: int, *, is_triggered: bool) -> list[CompletionItem]:
    document = analysis.document
    if document.follows_prose(offset):
        return []
    word = document.word_at(offset)
    start = word.start if word else offset
    context = context_at(document, start)
    if is_triggered and context.slot is Slot.ANYTHING:
        return []
    symbols = fitting_symbols(analysis, context, start)
    items = [
        CompletionItem(
            name, kind=_ICONS.get(each.kind, CompletionItemKind.Variable), detail=each.signature, sort_text=f"0{name}"
        )
        for name, each in symbols.items()
    ]
    for word_text, meaning in _fitting_words(context.slot, in_checks_file=document.is_checks_file).items():
        if word_text not in symbols:
            explanation = MarkupContent(MarkupKind.Markdown, meaning)
            kind = CompletionItemKind.Function if word_text in words.FUNCTIONS else CompletionItemKind.Keyword
            items.append(CompletionItem(word_text, kind=kind, documentation=explanation, sort_text=f"1{word_text}"))
    return items


def _fitting_words(slot: Slot, *, in_checks_file: bool) -> Mapping[str, str]:
    if slot is Slot.OPTION:
        return words.OPTIONS
    if slot is Slot.ANYTHING:
        return words.KEYWORDS | words.FUNCTIONS | (words.CHECKS_WORDS if in_checks_file else {})
    return {}
