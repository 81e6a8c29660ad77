"""The command line: arguments, files, printing and the exit status."""

import errno
import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn, TextIO

INTERRUPTED, BROKEN_PIPE = 130, 141


def run() -> NoReturn:
    """The `cyclone` command."""
    try:
        # A search allocates millions of tuples and frees few; frequent collections only rescan them.
        gc.set_threshold(1_000_000, 50, 100)
        sys.set_int_max_str_digits(0)
        _prepare_streams()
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


def _prepare_streams() -> None:
    """Python gives None for a stream that was closed."""
    sys.stderr = _reopened(sys.stderr, by_line=True) if sys.stderr else open(os.devnull, "w", errors="ignore")  # noqa: SIM115
    if sys.stdout is None:
        raise OSError(errno.EBADF, "standard output is closed")
    sys.stdout = _reopened(sys.stdout, by_line=sys.stdout.isatty())


def _reopened(stream: TextIO, *, by_line: bool) -> TextIO:
    """Files and pipes get UTF-8, which DOT and XML require. An unbuffered stream would pass over a short write."""
    encoding = stream.encoding if stream.isatty() else "utf-8"
    return open(stream.fileno(), "w", 1 if by_line else -1, encoding, "backslashreplace", closefd=False)
