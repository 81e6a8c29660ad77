"""`cyclone lsp`."""

import gc
import logging
import os
import sys
from argparse import Namespace
from importlib.util import find_spec

from cyclone_py.cli.files import refusal
from cyclone_py.cli.terminal import Terminal
from cyclone_py.diagnostics import Code

_INSTALL_HINT = 'the language server needs the extra "lsp"; install it with: pip install "pygls>=3,<4"'


def run(_arguments: Namespace, _terminal: Terminal) -> int:
    if find_spec("pygls") is None:
        raise refusal("cyclone", _INSTALL_HINT, Code.REQUEST)
    from cyclone_py.lsp.server import Server

    # A search's process would otherwise import from the current folder, where a student may keep a random.py.
    os.environ["PYTHONSAFEPATH"] = "1"
    # pygls logs each refused request with a traceback, though the editor is given the reason.
    logging.getLogger("pygls.protocol").setLevel(logging.CRITICAL)
    # Each edit leaves garbage. Small, frequent collections that skip the loaded modules make no pause that one notices.
    gc.freeze()
    gc.set_threshold(5_000, 3, 3)
    # pygls closes the stream that it is given, and standard output has yet to be flushed.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        Server().start_io(stdout=output)
    return 0
