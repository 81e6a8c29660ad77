"""`cyclone compare`."""

import json
from argparse import Namespace

from cyclone_py import api
from cyclone_py.cli.files import read_model
from cyclone_py.cli.terminal import Terminal
from cyclone_py.report.text import result_lines


def run(arguments: Namespace, terminal: Terminal) -> int:
    first, second = (read_model(name, arguments.defines) for name in arguments.files)
    with terminal.showing_progress():
        result = api.compare(
            first,
            second,
            variables=arguments.variables,
            at=arguments.at,
            bound=arguments.bound,
            timeout=api.PROVE_SECONDS if arguments.timeout is None else arguments.timeout,
            memory=arguments.memory,
            on_progress=terminal.tick,
        )
    if arguments.json:
        terminal.raw(json.dumps(result.to_json()) + "\n")
    else:
        terminal.diagnostics(result.file, result.diagnostics)
        terminal.say(
            result_lines(result, result.model.core if result.model else None, terminal.width, show=arguments.show)
        )
    return result.exit_status
