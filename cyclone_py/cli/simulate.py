"""`cyclone simulate`."""

from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from random import Random

import webencodings

from cyclone_py.budget import Budget, Undecided
from cyclone_py.checker.job import Job
from cyclone_py.checker.saved import replay_saved, with_saved_claims
from cyclone_py.checker.saved_file import Saved, read_saved
from cyclone_py.checker.selection import with_claims
from cyclone_py.checker.simulation import Simulation
from cyclone_py.checker.stepping import Blocked
from cyclone_py.cli.conversation import Conversation, save_run
from cyclone_py.cli.files import Refusal, check_output, check_shown, read_model, refusal
from cyclone_py.cli.terminal import Terminal
from cyclone_py.diagnostics import Code, SpecError
from cyclone_py.report.lines import STRONG, UNSURE, line
from cyclone_py.report.simulation import failure_line, fault_line, rerun_lines
from cyclone_py.report.table import Layout
from cyclone_py.report.witness import path_details, run_text
from cyclone_py.terms.arithmetic import TooLarge

_SECONDS_A_QUERY = 10


def run(arguments: Namespace, terminal: Terminal) -> int:
    (name,) = arguments.files
    _check_request(name, arguments)
    saved = _read_saved(arguments.replay, arguments.path) if arguments.replay else []
    simulation = _simulation(name, arguments, saved)
    model, supervise = simulation.model, simulation.job.budget.supervise
    terminal.diagnostics(model.source.name, model.warnings)
    layout, random = Layout(model.source.name, model, terminal.width, arguments.show), Random(arguments.seed)
    try:
        if saved:
            return supervise(partial(_replay, simulation, saved, terminal, layout))
        if arguments.random is None:
            status = Conversation(simulation, terminal, layout, random).hold()
        else:
            status = supervise(partial(_wander, simulation, random, arguments.random, terminal, layout))
        if arguments.save and simulation.taken:
            save_run(simulation, arguments.save, terminal)
    except (Undecided, Blocked, TooLarge) as reason:
        terminal.say([failure_line(reason)])
        return 3
    return status


def _check_request(name: str, arguments: Namespace) -> None:
    if name == "-" and arguments.random is None and not arguments.replay:
        raise refusal(name, "standard input carries the simulator's commands, so the spec must be a file", Code.REQUEST)
    if arguments.replay and (arguments.random is not None or arguments.save):
        raise refusal(name, "--replay cannot be used with --random or --save", Code.REQUEST)
    check_output(arguments.save, [name])


def _simulation(name: str, arguments: Namespace, saved: Sequence[Saved]) -> Simulation:
    model = read_model(name, {**(saved[0].defines if saved else {}), **arguments.defines})
    try:
        check_shown(model, arguments.show)
        job = Job(with_saved_claims(with_claims(model.core, arguments.only, is_proof=True), saved), Budget())
        job.budget.patience = _SECONDS_A_QUERY
        return Simulation(job)
    except SpecError as error:
        raise Refusal(model.core.source.name, *error.diagnostics) from None


def _read_saved(file: str, number: int | None) -> list[Saved]:
    try:
        with open(file, "rb") as stream:
            return read_saved(webencodings.decode(stream.read(), "utf-8")[0], number)
    except OSError as error:
        raise refusal(file, f"cannot read the file: {error.strerror}") from None
    except SpecError as error:
        raise Refusal(file, *error.diagnostics) from None


def _replay(simulation: Simulation, paths: Sequence[Saved], terminal: Terminal, layout: Layout) -> int:
    status = 0
    for number, saved in enumerate(paths):
        if len(paths) > 1:
            terminal.say([*([line()] if number else []), line(f"Path {number}:", STRONG)])
        rerun = replay_saved(simulation, saved)
        terminal.say(list(rerun_lines(saved, rerun, layout)))
        if saved.ends_in_fault and not rerun.stop and (fault := next(simulation.faults(), None)):
            terminal.say([fault_line(fault, simulation)])
        if not rerun.is_confirmed:
            status = 1
    return status


def _wander(simulation: Simulation, random: Random, steps: int, terminal: Terminal, layout: Layout) -> int:
    fault = simulation.take_random(random, steps + 1)
    if simulation.taken:
        path = simulation.path()
        terminal.say([line(f"Run: {run_text(path, shows_length=False)}", STRONG), *path_details(path, layout)])
    if fault:
        terminal.say([fault_line(fault, simulation)])
    elif simulation.length < steps and not simulation.broken():
        terminal.say([line("No step is enabled." if simulation.taken else "No starting values meet the spec.", UNSURE)])
    return 1 if fault or not simulation.taken or simulation.broken() else 0
