"""The commands that search each of many files: check, prove, explain and cover."""

import json
import os
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple

from cyclone_py import api
from cyclone_py.budget import Budget, OutOfTime
from cyclone_py.checker.job import internal_error
from cyclone_py.cli.files import Refusal, find_specs, name_of
from cyclone_py.cli.terminal import Output, Terminal
from cyclone_py.diagnostics import Code, Diagnostic, SpecError
from cyclone_py.report.json_form import path_json, result_json
from cyclone_py.report.lines import STRONG, line
from cyclone_py.report.text import listed_path, path_details, result_lines
from cyclone_py.results import Path, Result
from cyclone_py.source import Source

if TYPE_CHECKING:
    from cyclone_py.cli.recording import Recording
    from cyclone_py.cli.traces import TraceFile

# With several files, the first of these that any file has is the exit status.
STATUS_ORDER = (70, 2, 1, 3, 0)
# Starting workers costs more than a few files save.
_FILES_WORTH_WORKERS = 4


class _Task(NamedTuple):
    spec: str | Source
    trace_stem: str
    is_one_of_many: bool


def run(arguments: Namespace, terminal: Terminal) -> int:
    specs = find_specs(arguments.files)
    tasks = [_Task(spec, stem, len(specs) > 1) for spec, stem in zip(specs, _stems(specs))]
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
            else [_FileRun(task, arguments, terminal).status() for task in tasks]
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


def _recorded(arguments: Namespace, width: int, folder: str, task: _Task) -> tuple[int, "Recording"]:
    from cyclone_py.cli.recording import Recording

    recording = Recording(width, os.path.join(folder, f"{task.trace_stem}.out"))
    return _FileRun(task, arguments, recording).status(), recording


def _in_workers(tasks: Sequence[_Task], arguments: Namespace, terminal: Terminal) -> list[int]:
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
                statuses.append(_FileRun(task, arguments, terminal).show(lost))
            else:
                statuses.append(answer[0])
                answer[1].play(terminal)
    return statuses


class _FileRun:
    def __init__(self, task: _Task, arguments: Namespace, output: Output) -> None:
        self.task, self.arguments, self.output = task, arguments, output
        self.name = name_of(task.spec)
        self.model: api.Model | None = None
        self.trace: TraceFile | None = None
        self.streamed = 0
        if task.is_one_of_many and not arguments.json:
            output.say([line(f"{self.name}:", STRONG)])

    def status(self) -> int:
        try:
            result = self._search()
        except SpecError as error:
            result = Result(self.name, "error", "error", diagnostics=error.diagnostics)
        except OutOfTime as stop:
            result = Result(self.name, "unknown", "inconclusive", reason=str(stop))
        except OSError:
            raise
        except Exception as error:
            if os.environ.get("CYCLONE_DEBUG"):
                raise
            result = internal_error(self.name, error)
        return self.show(result)

    def _search(self) -> Result:
        arguments, budget = self.arguments, Budget(self.arguments.timeout)
        model = self.model = budget.supervise(lambda: api.load(self.task.spec), self.output.tick)
        options: dict[str, Any] = {key: getattr(arguments, key) for key in ("engine", "bound") if key in arguments}
        options |= {
            "timeout": max(budget.deadline - monotonic(), 1e-6) if arguments.timeout else None,
            "on_progress": self.output.tick,
        }
        if arguments.command == "check":
            options |= {
                key: getattr(arguments, key) for key in ("limit", "count", "symmetry", "expect", "goal_only", "strict")
            }
            options |= {"values": arguments.values or model.core.options.trace, "on_path": self._stream}
        result: api.Result = getattr(api, arguments.command)(model, **options)
        self.model = result.model
        return result

    def _record(self, path: Path) -> None:
        if self.model and self.model.core.options.trace and self.arguments.command == "check":
            from cyclone_py.cli.traces import TraceFile

            self.trace = self.trace or TraceFile(self.model, self.task.trace_stem)
            self.trace.add(path)

    def _stream(self, path: Path) -> None:
        self._record(path)
        if path.values and not self.arguments.values:
            path = Path(path.nodes, path.picks, class_size=path.class_size)
        if self.arguments.json:
            self.output.raw((", " if self.streamed else '{"paths": [') + json.dumps(path_json(path)))
        elif path.values and self.model:
            self.output.say(
                [
                    listed_path(self.streamed, path),
                    *path_details(self.name, path, self.model.core, self.output.width),
                    line(),
                ]
            )
        else:
            self.output.raw(listed_path(self.streamed, path)[0][0] + "\n")
        self.streamed += 1

    def show(self, result: Result) -> int:
        trace = None
        try:
            trace = self._write_files(result)
        except (Refusal, SpecError) as refusal:
            unwritten = [
                Diagnostic(Code.FILE, f"{getattr(refusal, 'file', 'log')}: {each.message}")
                for each in refusal.diagnostics
            ]
            result = replace(result, outcome="error", diagnostics=[*result.diagnostics, *unwritten])
        result = replace(result, command=self.arguments.command, count=max(result.count, self.streamed))
        if self.arguments.json:
            form = result_json(result) | ({"trace": trace} if trace else {})
            if self.streamed:
                del form["paths"]
            self.output.raw(("], " + json.dumps(form)[1:] if self.streamed else json.dumps(form)) + "\n")
            return result.exit_status
        self.output.diagnostics(self.name, result.diagnostics)
        lines = result_lines(result, self.model.core if self.model else None, self.output.width)
        self.output.say(
            [*lines, *([line(f"Trace Generated:{trace}")] if trace else []), *[line()] * self.task.is_one_of_many]
        )
        return result.exit_status

    def _write_files(self, result: Result) -> str | None:
        for path in result.paths:
            self._record(path)
        is_wanted = result.verdict in ("found", "none", "fault")
        if is_wanted and self.model and self.model.core.options.debug and self.arguments.command == "check":
            from cyclone_py.cli.traces import write_log

            write_log(self.model)
        return self.trace.finish(is_wanted=is_wanted) if self.trace else None
