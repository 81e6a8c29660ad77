"""The commands and their options."""

import argparse
import os
from collections.abc import Callable, Sequence
from typing import Any

from cyclone_py import limits
from cyclone_py.diagnostics import did_you_mean
from cyclone_py.version import __version__

COMMANDS = {
    "check": "answer each file's goal (the default command)",
    "prove": "decide each invariant and property for runs of every length",
    "explore": "count the reachable states, steps and dead ends",
    "explain": "say which lines rule out the path that was asked for",
    "cover": "give a few paths that take every edge that can be taken",
    "compare": "say whether two specs show the same sequences of values",
    "simulate": "step through a model, or replay a saved path",
    "test": "mark a class's folder or zip by an instructor's checks",
    "draw": "draw the graph and its witness as DOT, SVG or one HTML page",
    "export": "write the unrolled query as SMT-LIB 2",
    "lsp": "serve an editor, on standard input and output",
}
_FILE_COUNTS = {"simulate": 1, "draw": 1, "export": 1, "compare": 2}
_STATUSES = "exit status: 0 pass, 1 fail, 2 bad input, 3 inconclusive, 70 our own bug, 130 Ctrl-C"


def _number(kind: Callable[[str], float], least: int, most: int) -> Callable[[str], float]:
    def read(text: str) -> float:
        try:
            if least <= (value := kind(text)) <= most:
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"expected a number from {least} to {most:,}, found '{text}'")

    return read


def _definition(text: str) -> tuple[str, str]:
    name, _, value = map(str.strip, text.partition("="))
    if not name or not value:
        raise argparse.ArgumentTypeError(f"expected a name and a value, as in N=5, found '{text}'")
    return name, value


def _flag(help_text: str) -> dict[str, Any]:
    return {"action": "store_true", "help": help_text}


def _valued(
    metavar: str, help_text: str, kind: Callable[[str], object] = str, default: object = None
) -> dict[str, Any]:
    return {"metavar": metavar, "help": help_text, "type": kind, "default": default}


def _names(help_text: str) -> dict[str, Any]:
    """May be given several times, or with commas."""
    return _valued("NAMES", help_text, lambda text: text.replace(" ", "").split(","), []) | {"action": "extend"}


def _one_of(choices: str, help_text: str, default: str | None = None) -> dict[str, Any]:
    return {"choices": choices.split(), "help": help_text, "default": default}


_SEARCHES = "check prove explore explain cover"
_SECONDS_HELP = (
    "seconds for each file; 0 is no limit (default: 60 for prove and compare, 10 for test and draw, else none)"
)
# (names, the commands that take the option, its settings)
_OPTIONS = [
    ("--json", f"{_SEARCHES} compare test", _flag("print one JSON object for each file")),
    (
        "-D --define",
        " ".join(COMMANDS),
        _valued("NAME=VALUE", "replace a constant's value", _definition, []) | {"action": "append", "dest": "defines"},
    ),
    ("--only", "check prove simulate draw export", _names("test only these invariants and properties")),
    ("--engine", "check prove cover", _one_of("auto smt sweep", "force Z3 or the sweep over concrete states", "auto")),
    (
        "--bound",
        "check explain cover compare draw export",
        _valued("K", "use every length up to K, in place of the goal's", _number(int, 1, limits.LENGTH)),
    ),
    ("--timeout", f"{_SEARCHES} compare test draw", _valued("S", _SECONDS_HELP, _number(float, 0, 10**6))),
    (
        "--memory",
        f"{_SEARCHES} compare",
        _valued("MB", f"memory for each search's states (default: {limits.MEMORY})", _number(int, 1, 10**7)),
    ),
    ("--limit", "check draw", _valued("N", "list at most N paths", _number(int, 1, 10**18))),
    ("--count", "check", _flag("count the goal's paths without listing them")),
    ("--symmetry", "check", _flag("list or count one path of each class of renamed scalar values")),
    ("--values", "check", _flag("give the values along each path that enumerate lists")),
    (
        "--show",
        f"{_SEARCHES} compare simulate",
        _names("show only these variables, arrays, records or machines in tables"),
    ),
    ("--expect", "check", _one_of("found none", "the verdict that counts as a pass")),
    ("--goal-only", "check", _flag("answer the goal as written, and do not test what a pass is worth")),
    ("--strict", "check prove test", _flag("make a pass with warnings inconclusive")),
    ("--jobs", f"{_SEARCHES} test", _valued("N", "files at once (default: one for each core)", _number(int, 1, 1024))),
    ("--variables", "compare", _names("compare only these variables (default: all that both specs have)")),
    ("--at", "compare", _names("compare only at these nodes (default: in every state)")),
    ("--checks", "test", _valued("FILE", "the instructor's checks; without them, each '// expect:' comment counts")),
    ("--pattern", "test", _valued("GLOB", "the file to mark, when a student has several specs")),
    ("--format", "test", _one_of("table csv junit json gradescope", "default: by the ending of -o, else table")),
    ("--gradebook", "test", _valued("FILE", "also write a CSV with one row of points for each student")),
    ("--feedback", "test", _valued("FOLDER", "also write a text file for each student")),
    ("--memory", "test", _valued("MB", "memory for each submission (default: 1024)", _number(int, 128, 10**7), 1024)),
    ("-o --output", "test draw export", _valued("FILE", "write to this file; for draw it ends in .dot, .svg or .html")),
    ("--no-witness", "draw", _flag("draw the graph alone, without a search")),
    ("--faults", "export", _flag("export the search for range and index faults")),
    ("--random", "simulate", _valued("N", "take N random steps and stop", _number(int, 0, limits.LENGTH))),
    ("--seed", "simulate", _valued("S", "the seed for random steps (default: 0)", int, 0)),
    ("--save", "simulate", _valued("FILE", "save the run as a witness")),
    ("--replay", "simulate", _valued("FILE", "replay the paths saved by --json or --save")),
    ("--path", "simulate", _valued("N", "replay only this saved path, counted from 0", _number(int, 0, 10**18))),
]


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Raises SystemExit after help, the version, or a mistake."""
    first = next((i for i, word in enumerate(argv) if word not in ("--color", "--nocolor")), 0)
    is_named = bool(argv) and argv[first] in COMMANDS
    command = argv[first] if is_named else "check"
    overview = "commands:\n" + "".join(f"  {name:<10}{text}\n" for name, text in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog=f"cyclone {command}" if is_named else "cyclone",
        usage="%(prog)s [options] FILE..." if is_named else "cyclone [command] [options] FILE...",
        description=COMMANDS[command] if is_named else f"A model checker for the Cyclone graph language.\n\n{overview}",
        epilog=_STATUSES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    if command == "lsp":
        parser.usage, parser.epilog = "%(prog)s", None
        parser.add_argument("--stdio", action="store_true", help="changes nothing; some editors pass it")
        parser.set_defaults(command=command, color=None)
        return parser.parse_args(argv[first + 1 :])
    count = _FILE_COUNTS.get(command)
    parser.add_argument(
        "files",
        nargs=count or "+",
        metavar="FILE",
        help=f"a spec{'' if count else ', a folder of .cyc and .cyclone files,'} or - for standard input",
    )
    for names, commands, settings in _OPTIONS:
        if command in commands.split():
            parser.add_argument(*names.split(), **settings)
    parser.add_argument("--color", action="store_true", default=None, help="use colour even in a pipe")
    parser.add_argument("--nocolor", action="store_false", dest="color", help="use no colour, as with NO_COLOR")
    parser.add_argument("--version", action="version", version=f"cyclone_py {__version__}")
    parser.set_defaults(command=command)
    if argv[first + 1 :] and not is_named and argv[first].isalpha() and not os.path.exists(argv[first]):
        parser.error(f"'{argv[first]}' is neither a command nor a file" + did_you_mean(argv[first], COMMANDS))
    arguments = parser.parse_intermixed_args([*argv[:first], *argv[first + is_named :]])
    for name in getattr(arguments, "files", ()):
        if name in COMMANDS and not is_named and not os.path.exists(name):
            parser.error(f"the command comes first, as in 'cyclone {name} [options] FILE'")
    arguments.defines = dict(arguments.defines)
    return arguments
