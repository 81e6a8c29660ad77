"""Finding the input files, and writing output files whole or not at all."""

import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TextIO

from cyclone_py import api
from cyclone_py.checker.values import buffer_names, picked
from cyclone_py.diagnostics import Code, Diagnostic, SpecError, did_you_mean
from cyclone_py.source import SPEC_ENDINGS, Source

STANDARD_INPUT = "<stdin>"


class Refusal(Exception):
    """The command cannot go on; it ends with status 2."""

    def __init__(self, file: str, *diagnostics: Diagnostic) -> None:
        super().__init__(file)
        self.file, self.diagnostics = file, diagnostics


def refusal(file: str, message: str, code: Code = Code.FILE) -> Refusal:
    return Refusal(file, Diagnostic(code, message))


def find_specs(names: Sequence[str]) -> list[str | Source]:
    """A folder means the specs in it and in its subfolders, in order of name."""
    found: list[str | Source] = []
    for name in dict.fromkeys(names):
        if os.path.isdir(name):
            inside = []
            for folder, subfolders, files in os.walk(name, onerror=_unreadable):
                subfolders[:] = [each for each in subfolders if not each.startswith(".")]
                inside += [
                    os.path.join(folder, each)
                    for each in files
                    if each.lower().endswith(SPEC_ENDINGS) and not each.startswith(".")
                ]
            if not inside:
                raise refusal(name, "the folder holds no .cyc or .cyclone file")
            found += sorted(inside)
        else:
            found.append(read_source(name) if name == "-" else name)
    return found


def _unreadable(error: OSError) -> None:
    raise refusal(str(error.filename), f"cannot read the folder: {error.strerror}")


def name_of(spec: str | Source) -> str:
    return spec if isinstance(spec, str) else spec.name


def standard_input() -> TextIO:
    if sys.stdin is None:
        raise refusal(STANDARD_INPUT, "cannot read standard input: it is closed")
    return sys.stdin


def read_source(name: str) -> Source:
    try:
        return Source.from_stream(STANDARD_INPUT, standard_input().buffer) if name == "-" else Source.from_path(name)
    except OSError as error:
        raise refusal(name, f"cannot read the file: {error.strerror or error}") from None


def read_model(name: str, defines: Mapping[str, str]) -> api.Model:
    source = read_source(name)
    try:
        return api.load(source, defines=defines)
    except SpecError as error:
        raise Refusal(source.name, *error.diagnostics) from None


def check_shown(model: api.Model, shown: Sequence[str]) -> None:
    """Raises SpecError for a name of `--show` that picks nothing."""
    buffers = [name for channel in model.core.channels for name in buffer_names(channel)]
    names = [*model.variables, *buffers]
    for name in shown:
        if not picked(names, [name]):
            families = {re.sub(r"\[.*?\]", "", each) for each in names}
            raise SpecError(
                Diagnostic(Code.REQUEST, f"--show: there is no variable '{name}'" + did_you_mean(name, families))
            )


def check_output(path: str | None, inputs: Iterable[str | None]) -> None:
    """Refuse, before any work, to put the output in the place of a spec or an input."""
    if path is None:
        return
    is_input = os.path.exists(path) and any(
        name and os.path.exists(name) and os.path.samefile(name, path) for name in inputs
    )
    if is_input or path.lower().endswith((*SPEC_ENDINGS, ".checks")):
        raise refusal(path, "the output would take the place of a spec or another input; choose another name")
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise refusal(path, "the folder for the output does not exist")


def write_whole(path: str, pieces: Iterable[str]) -> None:
    """The file appears only once it is complete. Raises Refusal."""
    # A device such as /dev/stdout is written in place.
    is_special = os.path.exists(path) and not os.path.isfile(path)
    target = path if is_special else os.path.realpath(path)
    partial = target if is_special else f"{target}.{os.getpid()}.partial"
    try:
        with open(partial, "w", encoding="utf-8", errors="backslashreplace", newline="\n") as stream:
            stream.writelines(pieces)
        if not is_special:
            os.replace(partial, target)
    except OSError as error:
        raise refusal(path, f"cannot write the file: {error.strerror}") from None
    finally:
        if not is_special:
            with suppress(OSError):
                os.remove(partial)
