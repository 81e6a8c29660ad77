"""Runs a search in a process of its own, which takes no time from the server and can be ended at once."""

import asyncio
import multiprocessing
import os
import sys
import threading
from enum import StrEnum
from multiprocessing.connection import Connection
from typing import assert_never

from cyclone_py import api
from cyclone_py.checker.job import internal_error
from cyclone_py.lsp.marks import Finding, marks_of
from cyclone_py.report.lines import plain
from cyclone_py.report.text import result_lines
from cyclone_py.source import Source

_MOST_PATHS = 100
# The lines of the report that a pop-up message has room for.
_HEADLINES = 3


class Search(StrEnum):
    CHECK = "check"
    PROVE = "prove"


async def run_search(search: Search, name: str, text: str, seconds: float) -> Finding:
    """Cancelling this ends the process."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,))
    with theirs:
        process.start()

    def ask() -> Finding:
        with ours:
            ours.send((search, name, text, seconds))
            finding: Finding = ours.recv()
            return finding

    try:
        return await asyncio.to_thread(ask)
    except (EOFError, OSError):
        reason = "The search's process died, most likely for lack of memory."
        return Finding("inconclusive", "unknown", reason, reason)
    finally:
        process.kill()
        await asyncio.to_thread(process.join)


def _serve(connection: Connection) -> None:
    # Standard output carries the protocol, and nothing that a solver writes may get into it.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.set_int_max_str_digits(0)
    threading.Thread(target=lambda: connection.send(_find(*connection.recv())), daemon=True).start()
    # If the server dies without ending this process, it ends here, however busy the search is.
    if server := multiprocessing.parent_process():
        server.join()
    os._exit(0)


def _find(search: Search, name: str, text: str, seconds: float) -> Finding:
    try:
        return _finding(_result(search, Source(name, text), seconds))
    except Exception as error:
        return _finding(api.Result(**vars(internal_error(name, error))))


def _result(search: Search, source: Source, seconds: float) -> api.Result:
    match search:
        case Search.CHECK:
            return api.check(source, timeout=seconds, limit=_MOST_PATHS, values=True)
        case Search.PROVE:
            return api.prove(source, timeout=seconds)
        case _:
            assert_never(search)


def _finding(result: api.Result) -> Finding:
    model = result.model.core if result.model else None
    marks = marks_of(result, model) if model else []
    headline = " ".join(plain(result_lines(result, model, width=0, lists_paths=False)).splitlines()[:_HEADLINES])
    headline = f"{result.outcome.capitalize()}. {headline}"
    return Finding(result.outcome, result.verdict, headline, str(result), result.diagnostics, marks)
