"""The worker's entry point."""

import json
from collections.abc import Callable, Sequence

from cyclone_py import api
from cyclone_py.diagnostics import SpecError
from cyclone_py.grading.checks import read_checks
from cyclone_py.grading.feedback import row_of
from cyclone_py.grading.marking import Rules, mark_all
from cyclone_py.playground.answers import answer, refusal
from cyclone_py.playground.simulator import Simulator
from cyclone_py.report.shown import witnesses
from cyclone_py.report.view import MOST_PATHS, Json, result_view, run_json, view
from cyclone_py.report.witness import run_text
from cyclone_py.source import Source

_SEARCHES: dict[str, Callable[[Source], api.Result]] = {
    "check": lambda source: api.check(source, limit=MOST_PATHS, values=True),
    "prove": api.prove,
    "explain": api.explain,
    "cover": api.cover,
    "explore": api.explore,
}


class Playground:
    def __init__(self) -> None:
        self._calls: dict[str, Callable[..., Json]] = {
            "read": read,
            "search": search,
            "mark": mark,
            "simulate": self._simulate,
        }

    def reply(self, request: str) -> str:
        """From JSON that names a call and gives its parameters, to the JSON of its answer."""
        asked = json.loads(request)
        return json.dumps(self._calls[asked["call"]](*asked["parameters"]))

    def _simulate(self, name: str, text: str) -> Json:
        """The calls that steer a run go to the latest simulation."""
        try:
            latest = Simulator(api.load(Source(name, text)).core)
        except SpecError as error:
            return refusal(name, error.diagnostics)
        self._calls |= {"restart": latest.restart, "take": latest.take, "undo": latest.undo, "random": latest.random}
        return latest.restart()


def read(name: str, text: str, runs: Sequence[Json] = ()) -> Json:
    try:
        model = api.load(Source(name, text)).core
    except SpecError as error:
        return refusal(name, error.diagnostics)
    return answer(model, model.warnings, view(name, model.warnings) | {"runs": runs})


def search(name: str, text: str, command: str) -> Json:
    result = _SEARCHES[command](Source(name, text))
    model = result.model.core if result.model else None
    return answer(model, result.diagnostics, result_view(result, model))


def mark(name: str, text: str, checks: str, solution: str) -> Json:
    """The view holds the runs of the submission that fail a check."""
    entries = read_checks(Source("the checks", checks), lambda file: Source(file, solution))
    marks = list(mark_all(Source(name, text), entries, Rules()))
    rows = [{"check": row.check, "status": row.status, "feedback": row.feedback} for row in map(row_of, marks)]
    runs = [
        run_json(each.model, witness._replace(title=f"{each.check.name}: {run_text(witness.path)}"))
        for each in marks
        # A comparison's run may be the solution's.
        if each.model and each.model.source.name == name and each.status != "pass"
        for witness in witnesses(each.result)
    ]
    return read(name, text, runs) | {"marks": rows}
