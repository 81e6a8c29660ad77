"""The command line: arguments, files, printing and the exit status."""

import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn

INTERRUPTED, BROKEN_PIPE = 130, 141


def run() -> NoReturn:
    """The `cyclone` command."""
    try:
        # A search allocates millions of tuples and frees few; frequent collections only rescan them.
        gc.set_threshold(200_000, 50, 100)
        sys.set_int_max_str_digits(0)
        from cyclone_py.cli.main import main

        status = main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:
        status = BROKEN_PIPE
    except OSError as error:
        status = 2
        with suppress(OSError):
            print(f"cyclone: cannot write the output: {error.strerror}", file=sys.stderr)
    with suppress(OSError):
        sys.stderr.flush()
    # A solver thread that ignored its deadline must not hold up the exit.
    os._exit(status)
