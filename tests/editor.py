"""A client of `cyclone lsp` with one open file. Places are given as text with a `|` in it, such as `A -> |B`."""

import asyncio
import re
from contextlib import contextmanager

from lsprotocol import types
from pygls.lsp.client import LanguageClient

from tests.support import COMMAND, environment

_PATIENCE = 60
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2)}


class Editor:
    def __init__(self, runner, encoding):
        self._runner, self._encoding = runner, encoding
        self.client = LanguageClient("test", "1")
        self.uri, self.text, self.version = None, "", 0
        self.messages, self._published, self._news = [], {}, asyncio.Event()

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def on_diagnostics(params):
            self._published[params.uri] = params
            self._news.set()

        @self.client.feature(types.WINDOW_SHOW_MESSAGE)
        def on_message(params):
            self.messages.append(params)

    def wait(self, answer):
        async def answered():
            return await asyncio.wait_for(answer, _PATIENCE)

        return self._runner.run(answered())

    def send(self, method, params, **options):
        """Returns at once; `wait` gives the answer."""
        return asyncio.wrap_future(
            self.client.protocol.send_request(method, params, **options), loop=self._runner.get_loop()
        )

    def request(self, method, params):
        return self.wait(self.send(method, params))

    def _notify(self, method, params):
        self.client.protocol.notify(method, params)

    def open(self, text, name="spec.cyc"):
        self.close()
        self.uri, self.text, self.version = f"file:///nowhere/{name}", text, self.version + 1
        item = types.TextDocumentItem(self.uri, "cyclone", self.version, text)
        self._notify(types.TEXT_DOCUMENT_DID_OPEN, types.DidOpenTextDocumentParams(item))
        return self.diagnostics()

    def close(self):
        if self.uri:
            self._notify(types.TEXT_DOCUMENT_DID_CLOSE, types.DidCloseTextDocumentParams(self.file))
        self.uri = None

    def change(self, text):
        self.text, self.version = text, self.version + 1
        file = types.VersionedTextDocumentIdentifier(self.version, self.uri)
        changes = [types.TextDocumentContentChangeWholeDocument(text)]
        self._notify(types.TEXT_DOCUMENT_DID_CHANGE, types.DidChangeTextDocumentParams(file, changes))

    def diagnostics(self):
        """The latest, once there are any for the present text."""

        async def published():
            while self.uri not in self._published or self._published[self.uri].version != self.version:
                self._news.clear()
                await self._news.wait()
            return list(self._published[self.uri].diagnostics)

        return self.wait(published())

    @property
    def file(self):
        return types.TextDocumentIdentifier(self.uri)

    def position(self, place):
        offset = self.text.index(place.replace("|", "", 1)) + place.index("|")
        *above, line = re.split(r"\r\n?|\n", self.text[:offset])
        codec, size = _UNITS[self._encoding]
        return types.Position(len(above), len(line.encode(codec)) // size)

    def _offset(self, position):
        start = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", self.text))][position.line]
        codec, size = _UNITS[self._encoding]
        return start + len(self.text[start:].encode(codec)[: position.character * size].decode(codec))

    def text_in(self, place):
        return self.text[self._offset(place.start) : self._offset(place.end)]

    def edited(self, edit):
        text = self.text
        for each in sorted(edit.changes[self.uri], key=lambda each: each.range.start, reverse=True):
            text = text[: self._offset(each.range.start)] + each.new_text + text[self._offset(each.range.end) :]
        return text

    def hover(self, place):
        found = self.request(types.TEXT_DOCUMENT_HOVER, types.HoverParams(self.file, self.position(place)))
        return found and found.contents.value

    def completions(self, place, trigger=None):
        context = trigger and types.CompletionContext(types.CompletionTriggerKind.TriggerCharacter, trigger)
        params = types.CompletionParams(self.file, self.position(place), context)
        return list(self.request(types.TEXT_DOCUMENT_COMPLETION, params))

    def definition(self, place):
        found = self.request(types.TEXT_DOCUMENT_DEFINITION, types.DefinitionParams(self.file, self.position(place)))
        return [each.range.start for each in found]

    def references(self, place, with_declaration=True):
        params = types.ReferenceParams(types.ReferenceContext(with_declaration), self.file, self.position(place))
        return [each.range.start for each in self.request(types.TEXT_DOCUMENT_REFERENCES, params)]

    def renamed(self, place, name):
        params = types.RenameParams(self.file, self.position(place), name)
        return self.edited(self.request(types.TEXT_DOCUMENT_RENAME, params))

    def outline(self):
        return self.request(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, types.DocumentSymbolParams(self.file))

    def actions(self, place, only=None):
        params = types.CodeActionParams(self.file, place, types.CodeActionContext([], only))
        return list(self.request(types.TEXT_DOCUMENT_CODE_ACTION, params))

    def start(self, command, *arguments, **options):
        params = types.ExecuteCommandParams(f"cyclone.{command}", [self.uri, *arguments])
        return self.send(types.WORKSPACE_EXECUTE_COMMAND, params, **options)

    def run(self, command, *arguments):
        return self.wait(self.start(command, *arguments))


@contextmanager
def running_editor(encoding="utf-16", folder=None):
    with asyncio.Runner() as runner:
        editor = Editor(runner, encoding)
        editor.wait(editor.client.start_io(*COMMAND, "lsp", env=environment(), cwd=folder))
        capabilities = types.ClientCapabilities(general=types.GeneralClientCapabilities(position_encodings=[encoding]))
        editor.request(types.INITIALIZE, types.InitializeParams(capabilities))
        try:
            yield editor
        finally:
            if not editor.client.stopped:
                editor.request(types.SHUTDOWN, None)
                editor.client.exit(None)
            editor.wait(editor.client.stop())
