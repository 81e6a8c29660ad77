"""Where `cyclone test` writes its marks. Every place is checked before any marking is done."""

import os
from argparse import Namespace
from collections.abc import Sequence
from enum import StrEnum, auto
from pathlib import Path

from cyclone_py.cli.files import check_output, refusal, write_whole
from cyclone_py.cli.terminal import Terminal
from cyclone_py.diagnostics import Code
from cyclone_py.grading import forms
from cyclone_py.grading.checks import Checks
from cyclone_py.grading.letters import GREETING, letter, letter_names
from cyclone_py.grading.marks import Graded
from cyclone_py.grading.students import Submission
from cyclone_py.grading.table import HELD_TO_COMMENTS, table_lines
from cyclone_py.report.lines import plain


class Form(StrEnum):
    TABLE = auto()
    CSV = auto()
    JUNIT = auto()
    JSON = auto()
    GRADESCOPE = auto()


_BY_ENDING = {".csv": Form.CSV, ".xml": Form.JUNIT, ".json": Form.JSON, ".txt": Form.TABLE, "": Form.TABLE}
_WRITERS = {
    Form.CSV: forms.csv_text,
    Form.JUNIT: forms.junit_text,
    Form.JSON: forms.json_text,
    Form.GRADESCOPE: forms.gradescope_text,
}


class MarksOutput:
    """Raises Refusal."""

    def __init__(self, arguments: Namespace) -> None:
        self.form = _form(arguments)
        self._file: str | None = arguments.output
        self._gradebook: str | None = arguments.gradebook
        self._folder: str | None = arguments.feedback
        if self._gradebook and os.path.splitext(self._gradebook)[1].lower() not in (".csv", ""):
            raise refusal(self._gradebook, "a gradebook is CSV, so its name must end in .csv", Code.REQUEST)

    def writes(self, path: str) -> bool:
        return any(each and os.path.realpath(each) == os.path.realpath(path) for each in (self._file, self._gradebook))

    def check(self, submissions: Sequence[Submission], inputs: Sequence[str]) -> None:
        read = [*inputs, *(each.path for each in submissions)]
        folders = [Path(name).resolve() for name in inputs if os.path.isdir(name)]
        for path in filter(None, (self._file, self._gradebook)):
            check_output(path, read)
            place = Path(path).resolve()
            if place.exists() and any(folder in place.parent.parents for folder in folders):
                raise refusal(path, "the output would take the place of a student's file; choose another name")
        if self._file and self._gradebook and os.path.realpath(self._file) == os.path.realpath(self._gradebook):
            raise refusal(self._file, "the gradebook and the output need a name each", Code.REQUEST)
        if self._folder:
            if any(Path(self._folder).resolve().is_relative_to(folder) for folder in folders):
                raise refusal(
                    self._folder, "the feedback would lie among the submissions; choose a folder outside them"
                )
            self._prepare_folder(self._folder, submissions)

    def _prepare_folder(self, folder: str, submissions: Sequence[Submission]) -> None:
        for name in letter_names(submissions):
            path = os.path.join(folder, name)
            if os.path.islink(path) or self.writes(path) or not _is_free(path):
                raise refusal(path, "feedback would take the place of another file; choose another folder")
        try:
            os.makedirs(folder, exist_ok=True)
        except OSError as error:
            raise refusal(folder, f"cannot make the folder: {error.strerror}") from None

    def write(
        self, graded: Sequence[Graded], checks: Checks | None, skipped: Sequence[str], terminal: Terminal
    ) -> None:
        table = table_lines(graded, checks, skipped)
        text = plain(table) + "\n" if self.form is Form.TABLE else _WRITERS[self.form](graded)
        if self._file:
            write_whole(self._file, [text])
        if self._gradebook:
            write_whole(self._gradebook, [forms.gradebook_text(graded)])
        if self._folder:
            for name, each in zip(letter_names([each.submission for each in graded]), graded):
                write_whole(os.path.join(self._folder, name), [letter(each)])
        if self._file or self.form is Form.TABLE:
            terminal.say(table)
            return
        terminal.raw(text)
        if checks is None:
            terminal.note(HELD_TO_COMMENTS)


def _form(arguments: Namespace) -> Form:
    if arguments.json and arguments.format not in (None, Form.JSON):
        raise refusal("cyclone", f"--json and --format {arguments.format} ask for different things", Code.REQUEST)
    if arguments.json or arguments.format:
        return Form(arguments.format or Form.JSON)
    if form := _BY_ENDING.get(os.path.splitext(arguments.output or "")[1].lower()):
        return form
    message = "the output's name must end in .csv, .xml (JUnit), .json or .txt (a table), unless --format is given"
    raise refusal(arguments.output, message, Code.REQUEST)


def _is_free(path: str) -> bool:
    """Only the feedback of an earlier run is replaced."""
    try:
        with open(path, "rb") as stream:
            return stream.read(len(GREETING)) == GREETING.encode()
    except OSError:
        return not os.path.exists(path)
