"""Diagnostics and their fixes, as the protocol has them."""

from collections.abc import Iterable, Sequence

from lsprotocol import types

from cyclone_py.diagnostics import Diagnostic, Severity
from cyclone_py.lsp.document import Document
from cyclone_py.lsp.marks import Level, Mark
from cyclone_py.source import Excerpt, Span

_SOURCE = "cyclone"
_SEVERITIES = {Severity.ERROR: types.DiagnosticSeverity.Error, Severity.WARNING: types.DiagnosticSeverity.Warning}
_LEVELS = {
    Level.BROKEN: types.DiagnosticSeverity.Error,
    Level.DOUBTFUL: types.DiagnosticSeverity.Warning,
    Level.NOTE: types.DiagnosticSeverity.Information,
}


def _range(document: Document, at: Excerpt | None) -> types.Range:
    return document.range_of(at) if at else document.range(Span(0, 0))


def problem(document: Document, diagnostic: Diagnostic) -> types.Diagnostic:
    place, severity = _range(document, diagnostic.at), _SEVERITIES[diagnostic.severity]
    return types.Diagnostic(place, diagnostic.message, severity, diagnostic.code.value, source=_SOURCE)


def marked(document: Document, mark: Mark) -> types.Diagnostic:
    steps = [
        types.DiagnosticRelatedInformation(types.Location(document.uri, _range(document, step.at)), step.text)
        for step in mark.steps
    ]
    place, severity = _range(document, mark.at), _LEVELS[mark.level]
    return types.Diagnostic(place, mark.text, severity, source=f"{_SOURCE} search", related_information=steps or None)


def workspace_edit(document: Document, edits: Sequence[types.TextEdit]) -> types.WorkspaceEdit:
    return types.WorkspaceEdit(changes={document.uri: edits})


def quick_fixes(document: Document, diagnostics: Iterable[Diagnostic], wanted: types.Range) -> list[types.CodeAction]:
    """The fixes of the problems on the wanted lines."""
    actions = []
    for diagnostic in diagnostics:
        fix, shown = diagnostic.fix, problem(document, diagnostic)
        if fix and shown.range.start.line <= wanted.end.line and wanted.start.line <= shown.range.end.line:
            edit = workspace_edit(document, [types.TextEdit(document.range_of(fix.at), fix.text)])
            actions.append(types.CodeAction(fix.title, types.CodeActionKind.QuickFix, [shown], True, edit=edit))
    return actions
