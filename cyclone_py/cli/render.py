"""`cyclone draw` and `cyclone export`."""

import os
from argparse import Namespace
from importlib.util import find_spec

from cyclone_py import api
from cyclone_py.cli.files import Refusal, check_output, read_model, refusal, write_whole
from cyclone_py.cli.terminal import Terminal
from cyclone_py.diagnostics import Code, InternalError, SpecError

_SECONDS = 10.0


def run(arguments: Namespace, terminal: Terminal) -> int:
    (name,), output = arguments.files, arguments.output
    check_output(output, [name])
    text = _export(name, arguments) if arguments.command == "export" else _draw(name, arguments, terminal)
    if output:
        write_whole(output, [text])
    else:
        terminal.raw(text)
    return 0


def _export(name: str, arguments: Namespace) -> str:
    model = read_model(name, arguments.defines)
    try:
        return api.export(model, only=arguments.only, bound=arguments.bound, faults=arguments.faults)
    except SpecError as error:
        raise Refusal(model.core.source.name, *error.diagnostics) from None


def _draw(name: str, arguments: Namespace, terminal: Terminal) -> str:
    from cyclone_py.report.page import page
    from cyclone_py.report.picture import INSTALL_HINT, dot, svg
    from cyclone_py.report.view import MOST_PATHS

    ending = os.path.splitext(arguments.output)[1].lower() if arguments.output else ".dot"
    if ending not in (".dot", ".gv", ".svg", ".html"):
        raise refusal(arguments.output, "the output's name must end in .dot, .gv, .svg or .html", Code.REQUEST)
    if ending in (".svg", ".html") and find_spec("pygraphviz") is None:
        raise refusal(arguments.output, INSTALL_HINT, Code.REQUEST)
    model, result = read_model(name, arguments.defines), None
    if not arguments.no_witness:
        seconds = _SECONDS if arguments.timeout is None else arguments.timeout
        limit = arguments.limit or (MOST_PATHS if ending == ".html" else 1)
        with terminal.showing_progress():
            result = api.check(
                model,
                only=arguments.only,
                bound=arguments.bound,
                timeout=seconds,
                limit=limit,
                values=True,
                on_progress=terminal.tick,
            )
        if any(each.code is Code.INTERNAL for each in result.diagnostics):
            raise InternalError(result.diagnostics[0].message)
        if result.verdict == "error":
            raise Refusal(result.file, *result.diagnostics)
        if result.verdict == "unknown":
            terminal.note(f"The search for a witness did not finish: {result.reason}.")
    terminal.diagnostics(model.core.source.name, result.diagnostics if result else model.warnings)
    if ending == ".html":
        return page(model.core, result)
    text = dot(model.core, result)
    return svg(text) if ending == ".svg" else text
