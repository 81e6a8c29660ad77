"""The state of an open file: its latest analysis, its search, and the marks that the search left."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import PurePosixPath
from urllib.parse import unquote

from lsprotocol import types

from cyclone_py.checker.job import internal_error
from cyclone_py.lsp.analysis import Analysis, analyse
from cyclone_py.lsp.document import Document
from cyclone_py.lsp.marks import Finding
from cyclone_py.lsp.problems import marked, problem
from cyclone_py.lsp.search import Search, run_search


class _Outdated(Exception):
    """The text has changed or the file was closed, so its analysis is no longer wanted."""


class OpenFile:
    def __init__(
        self, document: Document, reader: Executor, publish: Callable[[types.PublishDiagnosticsParams], None]
    ) -> None:
        self._reader, self._publish = reader, publish
        self._latest: Analysis | None = None
        self._search: asyncio.Task[Finding] | None = None
        self._is_open = True
        self.change(document)

    def change(self, document: Document) -> None:
        self.stop_search()
        self.document = document
        self._reading = asyncio.create_task(self._read(document))

    def close(self) -> None:
        self.stop_search()
        self._is_open = False
        self._publish(types.PublishDiagnosticsParams(self.document.uri, []))

    async def analysis(self) -> Analysis | None:
        """Of the present text, or None if that changes first."""
        # Cancelling one request must not cancel the reading that others wait for.
        return await asyncio.shield(self._reading)

    async def search(self, search: Search, seconds: float) -> Finding | None:
        """None if it is stopped, as it is by an edit or by the next search."""
        self.stop_search()
        document = self.document
        name = PurePosixPath(unquote(document.uri)).name
        self._search = task = asyncio.create_task(run_search(search, name, document.source.text, seconds))
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
        analysis = await self.analysis()
        if task.cancelled() or analysis is None or not self._is_current(document):
            return None
        self._show(analysis, task.result())
        return task.result()

    def stop_search(self) -> None:
        if self._search:
            self._search.cancel()
        self._search = None

    def _is_current(self, document: Document) -> bool:
        return self._is_open and self.document is document

    async def _read(self, document: Document) -> Analysis | None:
        def check_wanted() -> None:
            if not self._is_current(document):
                raise _Outdated

        loop = asyncio.get_running_loop()
        try:
            analysis = await loop.run_in_executor(self._reader, analyse, document, self._latest, check_wanted)
        except _Outdated:
            return None
        except Exception as error:
            analysis = Analysis(document, internal_error(document.uri, error).diagnostics, {}, (), ())
        self._latest = analysis
        if not self._is_current(document):
            return None
        self._show(analysis)
        return analysis

    def _show(self, analysis: Analysis, finding: Finding | None = None) -> None:
        document = analysis.document
        diagnostics = dict.fromkeys([*analysis.diagnostics, *(finding.diagnostics if finding else ())])
        shown = [problem(document, each) for each in diagnostics]
        if finding:
            shown += [marked(document, mark) for mark in finding.marks]
        self._publish(types.PublishDiagnosticsParams(document.uri, shown, document.version))
