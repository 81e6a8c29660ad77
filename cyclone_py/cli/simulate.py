"""`cyclone simulate`."""

import re
import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from random import Random

import webencodings

from cyclone_py.budget import Budget, Undecided
from cyclone_py.checker.job import Job
from cyclone_py.checker.saved import replay_saved
from cyclone_py.checker.saved_file import Saved, read_saved
from cyclone_py.checker.simulation import Blocked, Choice, Inputs, Simulation, read_value
from cyclone_py.checker.witness import named
from cyclone_py.cli.files import Refusal, read_model, refusal, standard_input
from cyclone_py.cli.terminal import Terminal
from cyclone_py.diagnostics import Code, SpecError
from cyclone_py.report.lines import BAD, CHANGED, FAINT, GOOD, STRONG, UNSURE, Block, Line, line
from cyclone_py.report.table import Layout, state_lines
from cyclone_py.report.values import ValueWriter
from cyclone_py.report.witness import breach_text, fault_text, path_details
from cyclone_py.system.core import BEFORE, Move
from cyclone_py.terms.arithmetic import TooLarge

_HELP = """\
  N [name=value ...]     take step N; values that you leave out are filled in
  NODE or EDGE [...]     the same, by the target's or the edge's name
  start name=value ...   begin again with these starting values
  random [N]             take N random steps
  undo [N]               take back N steps
  path                   show the run so far
  help, quit"""
_VALUES_SHOWN = 8
_SECONDS_A_QUERY = 10


def run(arguments: Namespace, terminal: Terminal) -> int:
    (name,) = arguments.files
    if name == "-" and arguments.random is None and not arguments.replay:
        raise refusal(name, "standard input carries the simulator's commands, so the spec must be a file", Code.REQUEST)
    model = read_model(name).core
    terminal.diagnostics(model.source.name, model.warnings)
    try:
        job = Job(model, Budget())
        job.budget.patience = _SECONDS_A_QUERY
        session = _Session(Simulation(job), terminal, Random(arguments.seed), arguments.show)
    except SpecError as error:
        raise Refusal(model.source.name, *error.diagnostics) from None
    try:
        if arguments.replay:
            return session.replay(arguments.replay, arguments.path)
        return (
            session.converse()
            if arguments.random is None
            else job.budget.supervise(lambda: session.wander(arguments.random))
        )
    except (Undecided, Blocked, TooLarge) as reason:
        terminal.say([line(f"The simulation cannot go on: {reason}.", UNSURE)])
        return 3


class _Session:
    def __init__(self, simulation: Simulation, terminal: Terminal, random: Random, show: Sequence[str]) -> None:
        self.simulation, self.terminal, self.random = simulation, terminal, random
        self.model, self.file = simulation.model, simulation.model.source.name
        self.layout = Layout(self.file, self.model, terminal.width, show)
        self.write = ValueWriter(self.model)
        self.choices: Sequence[Choice] = ()

    def replay(self, file: str, number: int | None) -> int:
        try:
            with open(file, "rb") as stream:
                paths = read_saved(webencodings.decode(stream.read(), "utf-8")[0], number)
        except OSError as error:
            raise refusal(file, f"cannot read the file: {error.strerror}") from None
        except SpecError as error:
            raise Refusal(file, *error.diagnostics) from None
        statuses = []
        for index, saved in enumerate(paths):
            if len(paths) > 1:
                self.terminal.say([*([line()] if index else []), line(f"Path {index}:", STRONG)])
            statuses.append(self._replay_one(saved))
        return max(statuses)

    def _replay_one(self, saved: Saved) -> int:
        stop = replay_saved(self.simulation, saved)
        if stop is None or stop.is_saved_fault:
            ending = f" At step {stop.step} {stop.reason}." if stop else ""
            text, status = f"Confirmed: the model allows the saved run of {len(saved.nodes) - 1} step(s).{ending}", 0
        else:
            place = f"step {stop.step} ({saved.nodes[stop.step]})"
            text, status = f"The model stops allowing the saved run at {place}: {stop.reason}.", 1
        self.terminal.say([line(text, BAD if status else GOOD), *self._path_lines()])
        return status

    def wander(self, steps: int) -> int:
        """Stops at the first broken invariant or fault."""
        simulation = self.simulation
        ending, can_fault = self._take_random(steps + 1)
        self.terminal.say(
            [*([line(f"Run: {simulation.path()}", STRONG)] if simulation.moves else []), *self._path_lines(), *ending]
        )
        return int(can_fault or not simulation.moves or bool(simulation.broken()))

    def _take_random(self, steps: int) -> tuple[list[Line], bool]:
        """Why it stopped early, and whether that was a fault."""
        simulation = self.simulation
        for _ in range(steps):
            if fault := simulation.first_fault():
                return [line(f"The next step can fault: {fault_text(fault, self.file)}", BAD)], True
            if not simulation.take_random(self.random):
                return [
                    line("No step is enabled." if simulation.moves else "No starting values meet the spec.", UNSURE)
                ], False
            if simulation.broken():
                break
        return [], False

    def _path_lines(self) -> list[Block]:
        simulation = self.simulation
        return list(path_details(simulation.path(), self.layout)) if simulation.moves else []

    def converse(self) -> int:
        """Status 2 if a piped command was refused, 1 if the run ends with a broken invariant."""
        simulation, is_typed, status = self.simulation, standard_input().isatty(), 0
        supervise = simulation.job.budget.supervise
        try:
            supervise(lambda: self._obey("start"))
        except Blocked as reason:
            self.terminal.say([line(f"No run can start: {reason}.", BAD)])
            return 1
        if is_typed:
            self.terminal.say([line("Type a step's number, or 'help'.", FAINT)])
        while True:
            self.terminal.raw("> " * is_typed)
            sys.stdout.flush()
            text = sys.stdin.buffer.readline().decode("utf-8-sig", "replace")
            command = text.strip()
            if not text or command in ("quit", "q", "exit"):
                return status or int(bool(simulation.path().broken))
            if command and not is_typed:
                self.terminal.say([line(f"> {command}", FAINT)])
            try:
                supervise(partial(self._obey, command))
            except Blocked as reason:
                self.terminal.say([line(f"Not taken: {reason}.", UNSURE)])
                status = status if is_typed else 2

    def _obey(self, command: str) -> None:
        simulation = self.simulation
        word, _, rest = command.partition(" ")
        if not word or word.startswith("//"):
            return
        if word in ("help", "?", "path"):
            self.terminal.say(
                self._path_lines() or [line(str(simulation.path()))]
                if word == "path"
                else [line(each) for each in _HELP.splitlines()]
            )
            return
        notes: list[Line] = []
        if word in ("undo", "random"):
            if not re.fullmatch(r"[0-9]{0,6}", rest.strip()):
                raise Blocked(f"'{word}' takes a number of steps")
            count = int(rest.strip() or 1)
            notes = self._take_random(count)[0] if word == "random" else []
            for _ in range(min(count, len(simulation.moves) - 1) if word == "undo" else 0):
                simulation.undo()
        elif word == "start":
            simulation.restart(self._given(simulation.system.moves[BEFORE][0], rest))
        else:
            move = self._chosen(word).move
            simulation.take(move, self._given(move, rest))
        self.choices = sorted(simulation.choices(), key=lambda choice: choice.inputs is None)
        self.terminal.say([*notes, *self._state_lines(), *self._choice_lines()])

    def _chosen(self, word: str) -> Choice:
        for number, choice in enumerate(self.choices, 1):
            if word in (str(number), choice.target, choice.edge and choice.edge.name):
                return choice
        raise Blocked(f"'{word[:40]}' is no step from here and no command; try 'help'")

    def _given(self, move: Move, text: str) -> Inputs:
        """A name that a step uses twice takes its values in order."""
        unknowns, given = self.simulation.unknowns(move), {}
        for pair in re.sub(r"\s*=\s*", "=", text).replace(",", " ").split():
            name, _, value = pair.partition("=")
            unknown = next(
                (each for each in unknowns if each.value.name in (name, f"fresh({name})") and each not in given), None
            )
            if unknown is None:
                names = ", ".join(each.value.name for each in unknowns[:_VALUES_SHOWN]) or "nothing"
                raise Blocked(f"'{name[:40]}' is not chosen in this step, which chooses {names}")
            given[unknown] = read_value(unknown, value)
        return given

    def _state_lines(self) -> list[Line]:
        simulation, step = self.simulation, len(self.simulation.moves) - 1
        values, before = simulation.values(), simulation.values(max(step - 1, 0))
        changed = {name: value for name, value in values.items() if value != before[name]}
        lines: list[Line] = [
            [
                (f"step {step}: {simulation.system.names[simulation.node]}", STRONG),
                (f"  {self.write.listing(changed)}" * bool(changed), CHANGED),
            ]
        ]
        lines += state_lines("  state:", {}, values, self.layout)
        return lines + [line("  " + breach_text(breach, self.file, self.model), BAD) for breach in simulation.broken()]

    def _choice_lines(self) -> list[Line]:
        lines: list[Line] = (
            [] if any(choice.inputs is not None for choice in self.choices) else [line("  No step is enabled.", UNSURE)]
        )
        for number, choice in enumerate(self.choices, 1):
            assert choice.edge
            title = f"-> {choice.target} ({choice.edge.name + ', ' if choice.edge.name else ''}line {choice.edge.line})"
            if choice.inputs is None:
                lines.append(line(f"  off {title}: {choice.reason}", FAINT))
            else:
                example = self.write.listing(named(self.simulation.unknowns(choice.move), choice.inputs), _VALUES_SHOWN)
                lines.append([(f"  {number:>3} ", GOOD), (title + f", for example with {example}" * bool(example), "")])
            if choice.fault and not (choice.reason and choice.reason.is_fault):
                lines.append(line(f"      can fault: {choice.fault.message} (line {choice.fault.at.line})", BAD))
        return lines
