"""Hover, definition, references and rename."""

import re
from collections.abc import Sequence

from lsprotocol import types

from cyclone_py.lsp import words
from cyclone_py.lsp.analysis import Analysis, analyse
from cyclone_py.lsp.context import Slot, context_at, fitting_symbols
from cyclone_py.lsp.document import Document
from cyclone_py.model.index import Symbol
from cyclone_py.source import Span
from cyclone_py.syntax.elements import WORD
from cyclone_py.syntax.keywords import RESERVED


class RenameRefused(Exception):
    """The message says why."""


def symbol_at(analysis: Analysis, offset: int) -> Symbol | None:
    word = analysis.document.word_at(offset)
    if word is None:
        return None
    span = Span(word.start, word.end)
    if span in analysis.occurrences or not analysis.errors:
        return analysis.occurrences.get(span)
    # The front end may have skipped this text.
    declared_here = next((each for each in analysis.symbols if each.span == span), None)
    context = context_at(analysis.document, word.start)
    return declared_here or fitting_symbols(analysis, context, word.start).get(word.text)


def hover(analysis: Analysis, offset: int) -> types.Hover | None:
    document = analysis.document
    word = document.word_at(offset)
    if word is None:
        return None
    text: str | None
    if symbol := symbol_at(analysis, offset):
        owner = f" of `{symbol.owner}`" if symbol.owner else ""
        line = document.source.line_of(symbol.span.start)
        text = f"```cyclone\n{symbol.signature}\n```\n{symbol.kind.capitalize()}{owner}, declared on line {line}."
    else:
        is_option = context_at(document, word.start).slot is Slot.OPTION
        text = words.meaning(word.text, is_option=is_option, in_checks_file=document.is_checks_file)
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), document.range(word)) if text else None


def references(analysis: Analysis, offset: int, *, with_declaration: bool = True) -> list[Span]:
    symbol = symbol_at(analysis, offset)
    if symbol is None:
        return []
    spans = {span for span, each in analysis.occurrences.items() if each == symbol}
    return sorted(spans | {symbol.span} if with_declaration else spans - {symbol.span})


def renamable(analysis: Analysis, offset: int) -> list[Span]:
    """Every place of the name at the offset. Raises RenameRefused unless all of them are known."""
    document, spans = analysis.document, references(analysis, offset)
    if not spans:
        raise RenameRefused("Only a name that this file declares can be renamed.")
    name = document.text[spans[0].start : spans[0].end]
    for found in re.finditer(rf"\b{name}\b", document.code) if analysis.errors else ():
        if found.span() not in analysis.occurrences:
            line = document.source.line_of(found.start())
            raise RenameRefused(f"An error hides what '{name}' means on line {line}. Mend the errors first.")
    return spans


def rename(analysis: Analysis, offset: int, new_name: str) -> list[types.TextEdit]:
    """Raises RenameRefused. The renamed text is read again, so the language's own rules decide what clashes."""
    document, spans = analysis.document, renamable(analysis, offset)
    if not re.fullmatch(WORD, new_name, re.ASCII):
        raise RenameRefused("A name is ASCII letters, digits and '_', and does not begin with a digit.")
    if new_name in RESERVED:
        raise RenameRefused(f"'{new_name}' is reserved and cannot be a name.")
    renamed = analyse(Document(document.uri, _replaced(document.text, spans, new_name), None, document.codec), None)
    known = {(each.line, each.code) for each in analysis.errors}
    for error in renamed.errors:
        if (error.line, error.code) not in known:
            raise RenameRefused(f"'{new_name}' would clash on line {error.line}: {error.message}.")
    if _bindings(renamed) != _bindings(analysis):
        raise RenameRefused(f"'{new_name}' would clash: some name would come to mean something else.")
    return [types.TextEdit(document.range(span), new_name) for span in spans]


def _replaced(text: str, spans: Sequence[Span], new_name: str) -> str:
    starts, ends = [0, *(span.end for span in spans)], [*(span.start for span in spans), len(text)]
    return new_name.join(text[start:end] for start, end in zip(starts, ends))


def _bindings(analysis: Analysis) -> list[int]:
    """For each name in the text, which of them declares it."""
    numbers = {span: number for number, span in enumerate(sorted(analysis.occurrences))}
    return [numbers[analysis.occurrences[span].span] for span in numbers]
