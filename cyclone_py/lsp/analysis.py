"""What the front end knows of one version of a file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from lsprotocol.types import DocumentSymbol

from cyclone_py.diagnostics import Diagnostic, Problems, Severity, SpecError
from cyclone_py.lsp.document import Document
from cyclone_py.lsp.outline import Outline
from cyclone_py.model.build import lower
from cyclone_py.model.index import Symbol, SymbolIndex
from cyclone_py.source import Span
from cyclone_py.syntax.parser import parse, parse_checks


class Analysis(NamedTuple):
    document: Document
    diagnostics: Sequence[Diagnostic]
    # What each name in the text declares or refers to.
    occurrences: Mapping[Span, Symbol]
    # The declared symbols, and those of an earlier version whose declarations an error now hides.
    symbols: Sequence[Symbol]
    outline: Sequence[DocumentSymbol]

    @property
    def errors(self) -> list[Diagnostic]:
        return [each for each in self.diagnostics if each.severity is Severity.ERROR]


def analyse(document: Document, earlier: Analysis | None, check_time: Callable[[], None] = lambda: None) -> Analysis:
    """`check_time` may raise to stop the work."""
    check_time()
    found = _of_checks(document) if document.is_checks_file else _of_spec(document, check_time)
    if earlier is None or not found.errors:
        return found
    hidden = [each for each in _unchanged(earlier, document) if each.span not in found.occurrences]
    return found._replace(symbols=[*found.symbols, *hidden], outline=found.outline or earlier.outline)


def _of_spec(document: Document, check_time: Callable[[], None]) -> Analysis:
    problems, index = Problems(document.source), SymbolIndex()
    try:
        spec = parse(problems)
    except SpecError as error:
        return Analysis(document, error.diagnostics, {}, (), ())
    try:
        diagnostics = lower(spec, problems, check_time, index=index).warnings
    except SpecError as error:
        diagnostics = error.diagnostics
    occurrences = index.occurrences(spec, document.source)
    symbols = [symbol for span, symbol in occurrences.items() if span == symbol.span]
    return Analysis(document, diagnostics, occurrences, symbols, Outline(document).of_spec(spec))


def _of_checks(document: Document) -> Analysis:
    """Its names belong to the submissions, so only its syntax can be judged."""
    problems = Problems(document.source)
    try:
        entries = parse_checks(problems)
    except SpecError as error:
        return Analysis(document, error.diagnostics, {}, (), ())
    return Analysis(document, problems.sorted(), {}, (), Outline(document).of_checks(entries))


def _unchanged(earlier: Analysis, document: Document) -> Iterator[Symbol]:
    """The earlier symbols that are declared before or after the edited stretch, at their new places."""
    growth = len(document.text) - len(earlier.document.text)
    for symbol in earlier.symbols:
        for shift in (0, growth):
            span = Span(symbol.span.start + shift, symbol.span.end + shift)
            if document.word_at(span.start) == (symbol.name, *span):
                yield symbol._replace(span=span)
                break
