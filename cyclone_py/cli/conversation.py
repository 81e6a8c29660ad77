"""The simulator's commands, from a keyboard or a pipe."""

import json
import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from random import Random

from cyclone_py.checker.simulation import Choice, Given, Simulation
from cyclone_py.checker.stepping import Blocked
from cyclone_py.cli.files import STANDARD_INPUT, Refusal, check_output, refusal, standard_input, write_whole
from cyclone_py.cli.terminal import Terminal
from cyclone_py.diagnostics import did_you_mean
from cyclone_py.report.json_form import result_json
from cyclone_py.report.lines import FAINT, STRONG, Line, line
from cyclone_py.report.simulation import choice_lines, fault_line, refusal_line, step_lines
from cyclone_py.report.table import Layout
from cyclone_py.report.witness import path_details, run_text

_COMMANDS = ("start", "random", "undo", "path", "save", "help", "quit")
_HELP = """\
  N [name=value ...]     take step N; values that you leave out are filled in
  NAME [name=value ...]  the same, by its target, edge, machine or channel, or as Machine.Target
  start name=value ...   begin again with these starting values
  random [N]             take N random steps
  undo [N]               take back N steps
  path                   show the run so far
  save FILE              save the run as a witness, for --replay
  help, quit"""


def save_run(simulation: Simulation, file: str, terminal: Terminal) -> None:
    """Raises Refusal."""
    check_output(file, [simulation.model.source.name])
    write_whole(file, [json.dumps(result_json(simulation.result())), "\n"])
    terminal.say([line(f"Saved the run in {file}.", FAINT)])


class Conversation:
    def __init__(self, simulation: Simulation, terminal: Terminal, layout: Layout, random: Random) -> None:
        self.simulation, self.terminal, self.layout, self.random = simulation, terminal, layout, random
        self.choices: Sequence[Choice] = ()

    def hold(self) -> int:
        """Status 2 if a piped command was refused, 1 if the run has broken an invariant."""
        is_typed, was_refused = standard_input().isatty(), False
        supervise = self.simulation.job.budget.supervise
        try:
            supervise(lambda: self._obey("start"))
        except Blocked as reason:
            self.terminal.say([refusal_line(self.simulation, reason)])
            return 1
        for command in self._typed() if is_typed else self._piped():
            if command in ("quit", "q", "exit"):
                break
            try:
                supervise(partial(self._obey, command))
            except Blocked as reason:
                self.terminal.say([refusal_line(self.simulation, reason)])
                was_refused = True
            except Refusal as unsaved:
                self.terminal.diagnostics(unsaved.file, unsaved.diagnostics)
                was_refused = True
        if was_refused and not is_typed:
            return 2
        return 1 if any(step.broken for step in self.simulation.taken) else 0

    def _typed(self) -> Iterator[str]:
        from prompt_toolkit import PromptSession
        from prompt_toolkit.completion import WordCompleter

        self.terminal.say([line("Type a step's number, or 'help'. Tab completes a name.", FAINT)])
        session: PromptSession[str] = PromptSession(
            "> ", completer=WordCompleter(self._words, WORD=True), complete_while_typing=False, reserve_space_for_menu=4
        )
        while True:
            sys.stdout.flush()
            try:
                yield session.prompt().strip()
            except EOFError:
                return

    def _piped(self) -> Iterator[str]:
        while True:
            sys.stdout.flush()
            try:
                text = sys.stdin.buffer.readline().decode("utf-8-sig", "replace")
            except OSError as error:
                raise refusal(STANDARD_INPUT, f"cannot read standard input: {error.strerror}") from None
            if not text:
                return
            if command := text.strip():
                self.terminal.say([line(f"> {command}", FAINT)])
                yield command

    def _words(self) -> list[str]:
        on = [choice for choice in self.choices if choice.example is not None]
        values = [f"{name}=" for choice in on for name in choice.example or ()]
        return list(dict.fromkeys([*(name for choice in on for name in choice.names), *values, *_COMMANDS]))

    def _obey(self, command: str) -> None:
        simulation, notes = self.simulation, list[Line]()
        word, rest = re.split(r"\s+", command + " ", maxsplit=1)
        rest = rest.strip()
        match word:
            case _ if not word or word.startswith("//"):
                return
            case "help" | "?":
                self.terminal.say([line(each) for each in _HELP.splitlines()])
                return
            case "path":
                path = simulation.path()
                title = line(f"Run: {run_text(path, shows_length=False)}", STRONG)
                self.terminal.say([title, *path_details(path, self.layout)])
                return
            # A node or an edge may have this name too.
            case "save" if (rest and "=" not in rest) or not self._named(word):
                if not rest:
                    raise Blocked("'save' takes the name of a file")
                save_run(simulation, rest, self.terminal)
                return
            case "undo":
                simulation.undo(_count(word, rest))
            case "random":
                if fault := simulation.take_random(self.random, _count(word, rest)):
                    notes.append(fault_line(fault, simulation))
            case "start":
                simulation.restart(_given(rest))
            case _:
                simulation.take(self._chosen(word), _given(rest))
        self.choices = simulation.choices()
        self.terminal.say([*notes, *step_lines(simulation, self.layout), *choice_lines(simulation, self.choices)])

    def _named(self, word: str) -> dict[int, Choice]:
        return {number: each for number, each in enumerate(self.choices, 1) if word in (str(number), *each.names)}

    def _chosen(self, word: str) -> Choice:
        """A graph's parallel edges share a name, which means the first. Among machines that would be a guess."""
        named = self._named(word)
        if not named:
            hint = did_you_mean(word, self._words()) or "; try 'help'"
            raise Blocked(f"'{word[:40]}' is no step from here and no command{hint}")
        on = [str(number) for number, choice in named.items() if choice.example is not None]
        if len(on) > 1 and self.simulation.model.has_machines:
            raise Blocked(f"'{word}' could mean step {', '.join(on[:-1])} or {on[-1]}")
        return next(iter(named.values()))


def _count(command: str, text: str) -> int:
    if not re.fullmatch(r"[0-9]{0,6}", text):
        raise Blocked(f"'{command}' takes a number of steps")
    return int(text or 1)


def _given(text: str) -> Given:
    pairs = re.sub(r"\s*=\s*", "=", text).replace(",", " ").split()
    return [(name, value) for name, _, value in (pair.partition("=") for pair in pairs)]
