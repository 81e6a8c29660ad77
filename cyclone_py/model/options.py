"""Reads the `option-` lines."""

from collections.abc import Sequence
from typing import Any

from cyclone_py.diagnostics import Code, Problems, did_you_mean
from cyclone_py.model.core import Options
from cyclone_py.syntax import tree

_SWITCH = ("true or false", {"true": True, "false": False})
_SPELLINGS: dict[str, tuple[str, dict[str, Any]]] = {
    **dict.fromkeys(("trace", "detect", "debug", "log", "deadlock"), _SWITCH),
    "output": ('"trace" or "dot"', {'"trace"': "trace", '"dot"': "dot"}),
    "bvdisplay": ("'d', 'b', 'o' or 'h'", {f"'{base}'": base for base in "dboh"}),
}
# Cyclone 1.10 accepts a precision of 16, though its manual stops at 15.
_RANGES = {"precision": range(1, 17), "timeout": range(2**31)}


def read_options(written: Sequence[tree.Option], problems: Problems) -> Options:
    values: dict[str, Any] = {}
    for name, syntax in written:
        text = problems.source.text[syntax.start : syntax.end]
        if name.text in _SPELLINGS:
            wanted, spellings = _SPELLINGS[name.text]
            value = spellings.get(text)
        elif name.text in _RANGES:
            allowed = _RANGES[name.text]
            wanted = f"a whole number from {allowed[0]} to {allowed[-1]}"
            value = int(text) if text.isascii() and text.isdigit() and len(text) < 20 and int(text) in allowed else None
        else:
            problems.add(Code.OPTION, name, f"unknown option '{name.text}'" + did_you_mean(name.text, Options._fields))
            continue
        if value is None:
            problems.add(Code.OPTION, syntax, f"option-{name.text} takes {wanted}")
        else:
            values[name.text] = value
    return Options(**values)
