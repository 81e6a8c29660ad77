"""Marks a text in this process, which is far quicker than the command."""

from pathlib import Path

from cyclone_py.grading.checks import read_checks
from cyclone_py.grading.feedback import row_of
from cyclone_py.grading.marking import Rules, mark_all
from cyclone_py.source import Source


def rows_of(text, checks, **rules):
    """By the check's name. `checks` is a path or a text."""
    folder = checks.parent if isinstance(checks, Path) else Path()
    source = Source.from_path(checks) if isinstance(checks, Path) else Source("test.checks", checks)
    read = read_checks(source, lambda name: Source.from_path(folder / name), rules.get("defines", {}))
    return {mark.check.name: row_of(mark) for mark in mark_all(Source("own.cyc", text), read, Rules(**rules))}


def lost(text, checks, **rules):
    """The status of each check that was not passed."""
    return {name: row.status for name, row in rows_of(text, checks, **rules).items() if row.status != "pass"}


def changed(text, *changes):
    """With each pair of an old and a new text applied."""
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new)
    return text
