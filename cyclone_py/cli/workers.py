"""Worker processes that can be held to a time and a memory limit, and that never outlive the command.

The standard pools and loky cannot end one task. pebble can, but it cannot retire a worker whose solver is still
running after its answer, and its polling takes longer than a small spec does.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from math import inf
from multiprocessing.connection import Connection, wait
from time import monotonic
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# A worker keeps its own deadline; this is how much longer the parent waits before it ends the worker.
_GRACE = 3.0


class Lost(NamedTuple):
    """A task whose worker was ended or died."""

    reason: str


def _serve(work: Callable[[Any], Any], connection: Connection, megabytes: int | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    sys.set_int_max_str_digits(0)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    if megabytes and sys.platform == "linux":
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20 if most < 0 else min(megabytes << 20, most), most))
    try:
        while True:
            answer = work(connection.recv())
            # A thread beside this one and the watcher is a solver that ignored its deadline.
            connection.send((answer, threading.active_count() > 2))
    finally:
        os._exit(1)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class _Worker:
    def __init__(self, work: Callable[[Any], Any], megabytes: int | None) -> None:
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self.connection, theirs = context.Pipe()
        sys.stdout.flush()
        self.process = context.Process(target=_serve, args=(work, theirs, megabytes), daemon=True)
        self.process.start()
        theirs.close()
        self.task, self.deadline = -1, inf

    def end(self) -> None:
        # A moment's notice lets it remove a half-written file.
        self.process.terminate()
        self.process.join(0.2)
        self.process.kill()
        self.process.join()
        self.connection.close()


def map_in_workers(
    work: Callable[[T], R],
    tasks: Sequence[T],
    jobs: int | None,
    seconds: float | None,
    megabytes: int | None,
    on_progress: Callable[[int], None],
) -> Generator[R | Lost, None, None]:
    """The answers, in the order of the tasks."""
    jobs = jobs or (len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)
    workers: list[_Worker] = []
    answers: dict[int, R | Lost] = {}
    started = shown = 0
    try:
        while shown < len(tasks):
            while len(workers) < min(jobs, len(tasks) - started):
                workers.append(_Worker(work, megabytes))
            for worker in workers:
                if worker.task < 0 and started < len(tasks):
                    worker.task, worker.deadline = (started, monotonic() + (seconds + _GRACE if seconds else inf))
                    worker.connection.send(tasks[started])
                    started += 1
            while shown in answers:
                yield answers.pop(shown)
                shown += 1
            busy = [worker for worker in workers if worker.task >= 0]
            wait([worker.connection for worker in busy], 0.1 if busy else 0)
            for worker in busy:
                if worker.connection.poll() or monotonic() > worker.deadline:
                    answers[worker.task], is_spent = _collect(worker)
                    worker.task = -1
                    if is_spent:
                        worker.end()
                        workers.remove(worker)
            on_progress(shown + len(answers))
    finally:
        for worker in workers:
            worker.end()


def _collect(worker: _Worker) -> tuple[Any, bool]:
    """The answer, and whether the worker is fit for no more."""
    try:
        return worker.connection.recv() if worker.connection.poll() else (Lost("time ran out"), True)
    except (EOFError, OSError):
        return Lost("its process died, most likely for lack of memory"), True
