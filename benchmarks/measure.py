"""Times whole processes, and checks their answers."""

import json
import os
import re
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

PEER_CAP = 60.0
OURS = [sys.executable, "-m", "cyclone_py"]
# An installed package has its bytecode, and buffers its output.
_ENVIRONMENT = {
    key: value for key, value in os.environ.items() if key not in ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
}


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    status: int
    # The first and the last few kilobytes of standard output, unless all of it was asked for.
    output: str


class Case(NamedTuple):
    path: Path
    verdict: str
    paths: int | None = None

    @classmethod
    def from_header(cls, path: Path) -> "Case":
        header = dict(re.findall(r"^// (expect|count): (\w+)", path.read_text(), re.MULTILINE))
        return cls(path, header["expect"], int(header["count"]) if "count" in header else None)


class WrongAnswer(Exception):
    pass


def run(
    command: list[str], cap: float = 600, folder: Path | None = None, stdin: str = "", keeps_all: bool = False
) -> Timing:
    """Runs in a scratch folder, since specs write trace files."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as given,
    ):
        given.write(stdin.encode())
        given.seek(0)
        started = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=folder or scratch,
            stdin=given,
            stdout=output,
            stderr=subprocess.DEVNULL,
            env=_ENVIRONMENT,
            start_new_session=True,
        )
        timer = threading.Timer(cap, os.killpg, (process.pid, signal.SIGKILL))
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        size = output.seek(0, os.SEEK_END)
        output.seek(0)
        text = output.read(size if keeps_all else 20_000)
        output.seek(max(len(text), size - 20_000))
        return Timing(
            min(seconds, cap),
            usage.ru_maxrss / 1024,
            process.returncode,
            (text + output.read()).decode(errors="replace"),
        )


def answer_in(output: str) -> tuple[str | None, int | None]:
    """Both checkers use the same result lines."""
    total = re.search(r"^Total [\w-]+\(s\): ?(\d+)", output, re.MULTILINE)
    if re.search(r"^No (Path|Counter-example) found", output, re.MULTILINE):
        return "none", None
    is_found = total or re.search(r"^(Path|Counter-example) found", output, re.MULTILINE)
    return "found" if is_found else None, total and int(total[1])


def is_right(case: Case, timing: Timing) -> bool:
    verdict, paths = answer_in(timing.output)
    return verdict == case.verdict and case.paths in (None, paths)


@dataclass(frozen=True)
class Bench:
    """What the command line chose, and a scratch folder."""

    folder: Path
    seed: int
    shared: Path
    most_repeats: int
    most_states: float
    other: str | None
    plots: Path | None

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    def case(self, name: str, text: str) -> Case:
        return Case.from_header(self.write(f"{name}.cyclone", text))

    def median(self, words: list[str], repeats: int = 5, **options) -> Timing:
        """Long runs are steady enough to be made once."""
        timings = [run(words, **options)]
        if timings[0].seconds < 3:
            timings += [run(words, **options) for _ in range(min(repeats, self.most_repeats) - 1)]
        return sorted(timings)[len(timings) // 2]

    def command(self, *arguments: object, statuses: tuple[int, ...] = (0, 1), **options) -> Timing:
        timing = self.median([*OURS, *map(str, arguments)], **options)
        if timing.status not in statuses:
            raise WrongAnswer(f"cyclone {arguments} ended with {timing.status}: {timing.output[:300]}")
        return timing

    def json(self, *arguments: object, **options) -> tuple[Timing, dict]:
        timing = self.command(*arguments, "--json", statuses=(0, 1, 3), keeps_all=True, **options)
        return timing, json.loads(timing.output)

    def ours(self, case: Case, *options: str) -> Timing:
        timing = self.command(*options, case.path, statuses=(0, 1, 3))
        if timing.status == 3:
            # An unearned pass prints no result line, and its verdict must still be right.
            has_answer = self.json("check", *options, case.path, repeats=1)[1]["verdict"] == case.verdict
        else:
            has_answer = is_right(case, timing)
        if not has_answer:
            raise WrongAnswer(f"{case.path.name} {options}: {timing.output[:300]}")
        return timing

    def peer(self, path: Path, repeats: int = 5) -> Timing:
        """Cyclone 1.10 leaves files beside its input, so it gets a copy."""
        if "CYCLONE_REF" not in os.environ:
            raise SystemExit("Set CYCLONE_REF to the command that runs Cyclone 1.10.")
        with tempfile.TemporaryDirectory() as folder:
            shutil.copyfile(path, Path(folder) / "spec.cyclone")
            arguments = [*shlex.split(os.environ["CYCLONE_REF"]), "--nocolor", "spec.cyclone"]
            return self.median(arguments, repeats, cap=PEER_CAP, folder=Path(folder))


def table(title: str, headings: list[str], rows) -> None:
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        print(
            "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )


def summary(name: str, ratios: list[float], worst=min) -> None:
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"\n{name}: geometric mean {mean:.2f}x, worst {worst(ratios):.2f}x, of {len(ratios)}", flush=True)


def expect(subject: object, got: object, right: object) -> None:
    if got != right:
        raise WrongAnswer(f"{subject}: {got}, but the right answer is {right}")
