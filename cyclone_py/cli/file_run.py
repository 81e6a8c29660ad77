"""One file's search, from its options to its output and exit status."""

import json
import os
from argparse import Namespace
from collections import deque
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple

from cyclone_py import api
from cyclone_py.budget import Budget, OutOfTime
from cyclone_py.checker.job import internal_error
from cyclone_py.cli.files import Refusal, check_shown, name_of
from cyclone_py.cli.terminal import Output
from cyclone_py.diagnostics import Code, Diagnostic, SpecError
from cyclone_py.report.claims import claim_line
from cyclone_py.report.json_form import path_json, result_json
from cyclone_py.report.lines import FAINT, STRONG, line
from cyclone_py.report.table import Layout
from cyclone_py.report.text import result_lines
from cyclone_py.report.witness import listed_path, path_details
from cyclone_py.results import ClaimResult, Path, Result
from cyclone_py.source import Source

if TYPE_CHECKING:
    from cyclone_py.cli.traces import TraceFile

# The options that the API takes under the same names.
_PASSED_ON = ("only", "engine", "bound", "memory", "limit", "count", "symmetry", "expect", "goal_only", "strict")
# A settled claim is shown by itself unless the whole result follows within this many seconds.
_CLAIMS_AFTER = 1.0


class Task(NamedTuple):
    spec: str | Source
    trace_stem: str
    is_one_of_many: bool


class FileRun:
    def __init__(self, task: Task, arguments: Namespace, output: Output) -> None:
        self.task, self.arguments, self.output = task, arguments, output
        self.name = name_of(task.spec)
        self.model: api.Model | None = None
        self.trace: TraceFile | None = None
        self.streamed = 0
        self.settled: deque[tuple[float, ClaimResult]] = deque()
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
        model = self.model = budget.supervise(lambda: api.load(self.task.spec, defines=arguments.defines), self._tick)
        check_shown(model, arguments.show)
        options: dict[str, Any] = {key: getattr(arguments, key) for key in _PASSED_ON if key in arguments}
        options["timeout"] = max(budget.deadline - monotonic(), 1e-6) if arguments.timeout else None
        if arguments.command == "check":
            options |= {"values": arguments.values or model.core.options.trace, "on_path": self._stream}
        if arguments.command == "prove" and not arguments.json:
            options["on_claim"] = lambda claim: self.settled.append((monotonic(), claim))
        result: api.Result = getattr(api, arguments.command)(model, on_progress=self._tick, **options)
        self.model = result.model
        return result

    def _tick(self, budget: Budget) -> None:
        while self.settled and monotonic() - self.settled[0][0] > _CLAIMS_AFTER:
            _, claim = self.settled.popleft()
            self.output.aside([[("So far:", FAINT), *claim_line(claim)]])
        self.output.tick(budget)

    def _record(self, path: Path) -> None:
        if self.model and self.model.core.options.trace and self.arguments.command == "check":
            from cyclone_py.cli.traces import TraceFile

            self.trace = self.trace or TraceFile(self.model, self.task.trace_stem)
            self.trace.add(path)

    def _stream(self, path: Path) -> None:
        self._record(path)
        if path.values and not self.arguments.values:
            path = Path(path.nodes, path.picks, class_size=path.class_size, movers=path.movers)
        if self.arguments.json:
            self.output.raw((", " if self.streamed else '{"paths": [') + json.dumps(path_json(path)))
        elif path.values and self.model:
            layout = Layout(self.name, self.model.core, self.output.width, self.arguments.show)
            self.output.say([listed_path(self.streamed, path), *path_details(path, layout), line()])
        else:
            self.output.raw(listed_path(self.streamed, path)[0][0] + "\n")
        self.streamed += 1

    def show(self, result: Result) -> int:
        trace = None
        try:
            trace = self._write_files(result)
        except Refusal as refusal:
            unwritten = [Diagnostic(Code.FILE, f"{refusal.file}: {each.message}") for each in refusal.diagnostics]
            result = replace(result, outcome="error", diagnostics=[*result.diagnostics, *unwritten])
        result = replace(result, command=self.arguments.command, count=max(result.count, self.streamed))
        if self.arguments.json:
            self._show_json(result, trace)
        else:
            self._show_text(result, trace)
        return result.exit_status

    def _show_json(self, result: Result, trace: str | None) -> None:
        form = result_json(result) | ({"trace": trace} if trace else {})
        if self.streamed:
            del form["paths"]
        self.output.raw(("], " + json.dumps(form)[1:] if self.streamed else json.dumps(form)) + "\n")

    def _show_text(self, result: Result, trace: str | None) -> None:
        self.output.diagnostics(self.name, result.diagnostics)
        model = self.model.core if self.model else None
        blocks = result_lines(result, model, self.output.width, show=self.arguments.show)
        if trace:
            blocks.append(line(f"Trace Generated:{trace}"))
        if self.task.is_one_of_many:
            blocks.append(line())
        self.output.say(blocks)

    def _write_files(self, result: Result) -> str | None:
        for path in result.paths:
            self._record(path)
        is_wanted = result.verdict in ("found", "none", "fault")
        if is_wanted and self.model and self.model.core.options.debug and self.arguments.command == "check":
            from cyclone_py.cli.traces import write_log

            write_log(self.model)
        return self.trace.finish(is_wanted=is_wanted) if self.trace else None
