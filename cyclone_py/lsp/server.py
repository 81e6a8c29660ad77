"""Joins the protocol's requests to the open files."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method

from cyclone_py import api
from cyclone_py.lsp import navigation
from cyclone_py.lsp.analysis import Analysis
from cyclone_py.lsp.completion import TRIGGERS, completions
from cyclone_py.lsp.document import Document
from cyclone_py.lsp.files import OpenFile
from cyclone_py.lsp.problems import quick_fixes, workspace_edit
from cyclone_py.lsp.search import Search
from cyclone_py.source import Span
from cyclone_py.version import __version__

_MESSAGE_TYPES = {
    "pass": types.MessageType.Info,
    "inconclusive": types.MessageType.Warning,
    "fail": types.MessageType.Error,
    "error": types.MessageType.Error,
}


class _Protocol(LanguageServerProtocol):
    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: types.ExecuteCommandParams) -> object:  # type: ignore[override]
        """The one in pygls leaves a command running when its request is cancelled."""
        if params.command not in self.fm.commands:
            raise JsonRpcInvalidParams(f"There is no command '{params.command}'.")
        return await self.fm.commands[params.command](params.arguments or ())


def _refusal(message: str) -> JsonRpcException:
    return JsonRpcException(message, types.LSPErrorCodes.RequestFailed.value)


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("cyclone", __version__, types.TextDocumentSyncKind.Full, protocol_cls=_Protocol)
        self._files: dict[str, OpenFile] = {}
        # The front end runs beside the event loop, which stays free to notice a newer text.
        self._reader = ThreadPoolExecutor(max_workers=1)
        self._follow_files()
        self._answer_requests()
        self._offer_commands()

    def _follow_files(self) -> None:
        def document(uri: str) -> Document:
            held = self.workspace.get_text_document(uri)
            return Document(uri, held.source, held.version, held.position_codec)

        @self.feature(types.TEXT_DOCUMENT_DID_OPEN)
        def did_open(params: types.DidOpenTextDocumentParams) -> None:
            uri = params.text_document.uri
            self._files[uri] = OpenFile(document(uri), self._reader, self.text_document_publish_diagnostics)

        @self.feature(types.TEXT_DOCUMENT_DID_CHANGE)
        def did_change(params: types.DidChangeTextDocumentParams) -> None:
            self._files[params.text_document.uri].change(document(params.text_document.uri))

        @self.feature(types.TEXT_DOCUMENT_DID_CLOSE)
        def did_close(params: types.DidCloseTextDocumentParams) -> None:
            self._files.pop(params.text_document.uri).close()

    def _answer_requests(self) -> None:
        action_kinds = [types.CodeActionKind.QuickFix, types.CodeActionKind.Source]
        self._answer(types.TEXT_DOCUMENT_HOVER, _hover)
        self._answer(types.TEXT_DOCUMENT_COMPLETION, _completion, types.CompletionOptions(TRIGGERS))
        self._answer(types.TEXT_DOCUMENT_DEFINITION, _definition)
        self._answer(types.TEXT_DOCUMENT_REFERENCES, _references)
        self._answer(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, _highlights)
        self._answer(types.TEXT_DOCUMENT_PREPARE_RENAME, _prepare_rename)
        self._answer(types.TEXT_DOCUMENT_RENAME, _rename)
        self._answer(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, lambda analysis, _: analysis.outline)
        self._answer(types.TEXT_DOCUMENT_CODE_ACTION, _code_actions, types.CodeActionOptions(action_kinds))

    def _answer(self, method: str, answer: Callable[[Analysis, Any], object], options: object = None) -> None:
        @self.feature(method, options)
        async def handle(params: Any) -> object:
            file = self._files.get(params.text_document.uri)
            analysis = await file.analysis() if file else None
            try:
                return answer(analysis, params) if analysis else None
            except navigation.RenameRefused as refusal:
                raise _refusal(str(refusal)) from None

    def _offer_commands(self) -> None:
        @self.command("cyclone.check")
        async def check(arguments: Sequence[object]) -> object:
            return await self._search(Search.CHECK, arguments)

        @self.command("cyclone.prove")
        async def prove(arguments: Sequence[object]) -> object:
            return await self._search(Search.PROVE, arguments)

        @self.command("cyclone.stop")
        async def stop(_arguments: Sequence[object]) -> None:
            for file in self._files.values():
                file.stop_search()

    async def _search(self, search: Search, arguments: Sequence[object]) -> dict[str, str | None] | None:
        uri, seconds = _search_arguments(arguments)
        if uri not in self._files:
            raise _refusal("Open the file first.")
        if self._files[uri].document.is_checks_file:
            raise _refusal("A checks file has no graph. Run it with 'cyclone test --checks'.")
        finding = await self._files[uri].search(search, seconds)
        if finding is None:
            self.window_show_message(types.ShowMessageParams(types.MessageType.Info, "The search was stopped."))
            return None
        self.window_show_message(types.ShowMessageParams(_MESSAGE_TYPES[finding.outcome], finding.headline))
        return {"outcome": finding.outcome, "verdict": finding.verdict, "report": finding.report}


def _search_arguments(arguments: Sequence[object]) -> tuple[str, float]:
    match arguments:
        case [str(uri)]:
            return uri, api.PROVE_SECONDS
        case [str(uri), int(seconds) | float(seconds)] if seconds >= 0:
            return uri, seconds
    raise JsonRpcInvalidParams("The arguments are a file's URI and, if wanted, a number of seconds.")


def _locations(document: Document, spans: Sequence[Span]) -> list[types.Location]:
    return [types.Location(document.uri, document.range(span)) for span in spans]


def _hover(analysis: Analysis, params: types.HoverParams) -> types.Hover | None:
    return navigation.hover(analysis, analysis.document.offset(params.position))


def _completion(analysis: Analysis, params: types.CompletionParams) -> list[types.CompletionItem]:
    is_triggered = bool(params.context and params.context.trigger_character)
    return completions(analysis, analysis.document.offset(params.position), is_triggered=is_triggered)


def _definition(analysis: Analysis, params: types.DefinitionParams) -> list[types.Location]:
    symbol = navigation.symbol_at(analysis, analysis.document.offset(params.position))
    return _locations(analysis.document, [symbol.span] if symbol else [])


def _references(analysis: Analysis, params: types.ReferenceParams) -> list[types.Location]:
    offset = analysis.document.offset(params.position)
    spans = navigation.references(analysis, offset, with_declaration=params.context.include_declaration)
    return _locations(analysis.document, spans)


def _highlights(analysis: Analysis, params: types.DocumentHighlightParams) -> list[types.DocumentHighlight]:
    spans = navigation.references(analysis, analysis.document.offset(params.position))
    return [types.DocumentHighlight(analysis.document.range(span)) for span in spans]


def _prepare_rename(analysis: Analysis, params: types.PrepareRenameParams) -> types.Range:
    offset = analysis.document.offset(params.position)
    spans = navigation.renamable(analysis, offset)
    return analysis.document.range(next(span for span in spans if span.start <= offset <= span.end))


def _rename(analysis: Analysis, params: types.RenameParams) -> types.WorkspaceEdit:
    edits = navigation.rename(analysis, analysis.document.offset(params.position), params.new_name)
    return workspace_edit(analysis.document, edits)


def _code_actions(analysis: Analysis, params: types.CodeActionParams) -> list[types.CodeAction]:
    """The searches are among them, since some editors have no other way to run a command."""
    document, only = analysis.document, params.context.only
    actions = quick_fixes(document, analysis.diagnostics, params.range)
    for search in () if document.is_checks_file or analysis.errors else Search:
        command = types.Command(f"{search.capitalize()} this file", f"cyclone.{search}", arguments=[document.uri])
        actions.append(types.CodeAction(command.title, types.CodeActionKind.Source, command=command))
    return [action for action in actions if not only or action.kind in only]
