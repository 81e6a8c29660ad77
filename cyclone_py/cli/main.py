"""Dispatches a command."""

import os
from collections.abc import Sequence
from importlib import import_module

from cyclone_py.cli.arguments import parse_arguments

_MODULES = {
    "compare": "compare",
    "simulate": "simulate",
    "test": "grade",
    "draw": "render",
    "export": "render",
    "lsp": "serve",
}


def main(argv: Sequence[str]) -> int:
    """The exit status."""
    try:
        arguments = parse_arguments(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    from cyclone_py.cli.files import Refusal
    from cyclone_py.cli.terminal import Terminal

    terminal = Terminal(arguments.color)
    command = import_module(f"cyclone_py.cli.{_MODULES.get(arguments.command, 'search')}")
    try:
        return int(command.run(arguments, terminal))
    except Refusal as refusal:
        terminal.diagnostics(refusal.file, refusal.diagnostics)
        return 2
    except OSError:
        raise
    except Exception as error:
        from cyclone_py.checker.job import internal_error

        if os.environ.get("CYCLONE_DEBUG"):
            raise
        terminal.diagnostics("cyclone", internal_error("", error).diagnostics)
        return 70
