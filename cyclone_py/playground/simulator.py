"""A simulation that is steered by buttons."""

from collections.abc import Callable, Sequence
from random import Random

from cyclone_py.budget import Budget, Undecided
from cyclone_py.checker.job import Job
from cyclone_py.checker.selection import with_claims
from cyclone_py.checker.simulation import Choice, Given, Simulation
from cyclone_py.checker.stepping import Blocked, unknowns
from cyclone_py.checker.values import named
from cyclone_py.model.core import Model
from cyclone_py.playground.answers import answer
from cyclone_py.report import simulation as words
from cyclone_py.report.lines import Line
from cyclone_py.report.shown import Witness
from cyclone_py.report.values import exact
from cyclone_py.report.view import Json, lines_json, run_json, view
from cyclone_py.results import Fault, Values
from cyclone_py.terms.arithmetic import TooLarge


class Simulator:
    """Each method answers with the run so far and the steps that can follow it. `restart` begins the first run."""

    def __init__(self, model: Model) -> None:
        """Raises SpecError."""
        self._simulation = Simulation(Job(with_claims(model, (), is_proof=True), Budget()))
        self._choices: list[Choice] = []
        self._random = Random()

    def restart(self, given: Given = ()) -> Json:
        return self._after(lambda: self._simulation.restart(given))

    def take(self, choice: int, given: Given) -> Json:
        return self._after(lambda: self._simulation.take(self._choices[choice], given))

    def undo(self) -> Json:
        return self._after(self._simulation.undo)

    def random(self) -> Json:
        return self._after(lambda: self._simulation.take_random(self._random, 1))

    def _after(self, command: Callable[[], Fault | None]) -> Json:
        simulation = self._simulation
        try:
            notes = self._obey(command)
            self._choices = simulation.choices() if simulation.taken else []
            if simulation.taken:
                notes += [*words.dead_end_lines(self._choices), *words.unpartnered_lines(simulation)]
        except (Undecided, Blocked, TooLarge) as reason:
            notes, self._choices = [words.failure_line(reason)], []
        return self._state() | {"choices": list(map(_choice, self._choices)), "notes": lines_json(notes)}

    def _obey(self, command: Callable[[], Fault | None]) -> list[Line]:
        simulation = self._simulation
        try:
            fault = command() or next(simulation.faults(of_steps=False), None)
        except Blocked as reason:
            return [words.refusal_line(simulation, reason)]
        return [words.fault_line(fault, simulation)] if fault else []

    def _state(self) -> Json:
        simulation, model = self._simulation, self._simulation.model
        shown, starting = view(model.source.name, model.warnings), {}
        if simulation.taken:
            shown["runs"] = [run_json(model, Witness("", simulation.path()))]
            starting = dict(named(unknowns(simulation.step(None)), simulation.taken[0].inputs))
        return answer(model, model.warnings, shown) | {"starting": _fields(starting)}


def _choice(choice: Choice) -> Json:
    return {
        "title": words.choice_title(choice),
        "reason": None if choice.reason is None else str(choice.reason),
        "fault": words.choice_fault(choice),
        "values": _fields(choice.example or {}),
    }


def _fields(values: Values) -> Sequence[tuple[str, str]]:
    return [(name, exact(value)) for name, value in values.items()]
