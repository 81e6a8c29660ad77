"""The commands that search each of many files: check, prove, explore, explain and cover."""

import os
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from cyclone_py import api
from cyclone_py.cli.file_run import FileRun, Task
from cyclone_py.cli.files import find_specs, name_of
from cyclone_py.cli.terminal import Terminal
from cyclone_py.report.lines import STRONG, line
from cyclone_py.results import Result
from cyclone_py.source import Source

if TYPE_CHECKING:
    from cyclone_py.cli.recording import Recording

# With several files, the first of these that any file has is the exit status.
STATUS_ORDER = (70, 2, 1, 3, 0)
# Starting workers costs more than a few files save.
_FILES_WORTH_WORKERS = 4


def run(arguments: Namespace, terminal: Terminal) -> int:
    specs = find_specs(arguments.files)
    tasks = [Task(spec, stem, len(specs) > 1) for spec, stem in zip(specs, _stems(specs))]
    if arguments.timeout is None and arguments.command == "prove":
        arguments.timeout = api.PROVE_SECONDS
    # A solver that ignores its deadline would slow the later files, unless it runs in a worker that can be ended.
    needs_workers = len(tasks) > 1 and (
        arguments.timeout or (arguments.jobs or 0) > 1 or (len(tasks) >= _FILES_WORTH_WORKERS and arguments.jobs != 1)
    )
    with terminal.showing_progress():
        statuses = (
            _in_workers(tasks, arguments, terminal)
            if needs_workers
            else [FileRun(task, arguments, terminal).status() for task in tasks]
        )
    if len(tasks) > 1 and not arguments.json:
        words = {0: "passed", 1: "failed", 3: "inconclusive", 2: "with errors", 70: "hit a bug"}
        tally = ", ".join(f"{statuses.count(key)} {word}" for key, word in words.items() if key in statuses)
        terminal.say([line(f"{len(tasks)} files: {tally}", STRONG)])
    return next(status for status in STATUS_ORDER if status in statuses)


def _stems(specs: Sequence[str | Source]) -> list[str]:
    """Names for trace files, numbered where two specs would share one."""
    stems: dict[str, str] = {}
    for spec in specs:
        stem = base = os.path.splitext(os.path.basename(spec))[0] if isinstance(spec, str) else "stdin"
        copy = 1
        while stem.lower() in stems:
            copy += 1
            stem = f"{base}_{copy}"
        stems[stem.lower()] = stem
    return list(stems.values())


def _recorded(arguments: Namespace, width: int, folder: str, task: Task) -> tuple[int, "Recording"]:
    from cyclone_py.cli.recording import Recording

    recording = Recording(width, os.path.join(folder, f"{task.trace_stem}.out"))
    return FileRun(task, arguments, recording).status(), recording


def _in_workers(tasks: Sequence[Task], arguments: Namespace, terminal: Terminal) -> list[int]:
    from tempfile import TemporaryDirectory

    from cyclone_py.cli.workers import Lost, map_in_workers

    statuses, folder = [], TemporaryDirectory(prefix="cyclone-")
    work = partial(_recorded, arguments, terminal.width, folder.name)
    answers = map_in_workers(
        work,
        tasks,
        arguments.jobs,
        arguments.timeout,
        None,
        lambda done: terminal.progress(f"{done} of {len(tasks)} files", done, len(tasks)),
    )
    with folder, closing(answers):
        for task, answer in zip(tasks, answers):
            if isinstance(answer, Lost):
                lost = Result(name_of(task.spec), "unknown", "inconclusive", reason=answer.reason)
                statuses.append(FileRun(task, arguments, terminal).show(lost))
            else:
                statuses.append(answer[0])
                answer[1].play(terminal)
    return statuses
