"""What the viewer shows of a result. assets/viewer/view.d.ts describes each key."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import TypeAlias

from cyclone_py.diagnostics import Diagnostic, Severity
from cyclone_py.model.core import Model
from cyclone_py.report import lines
from cyclone_py.report.lines import Block, as_lines, diagnostic_lines, plain, printable
from cyclone_py.report.picture import link_ids, node_id
from cyclone_py.report.route import Stop, route
from cyclone_py.report.shown import Alarm, Witness, witnesses
from cyclone_py.report.text import result_lines
from cyclone_py.report.values import ValueWriter, exact, message_text, move_text, via
from cyclone_py.report.witness import breach_text, waiting_lines
from cyclone_py.results import Irrational, Path, Result, Value

Json: TypeAlias = dict[str, object]

# For a view, `enumerate` need list no more.
MOST_PATHS = 100
_LONGEST_TITLE = 160
_STYLE_NAMES = {
    lines.GOOD: "good",
    lines.BAD: "bad",
    lines.UNSURE: "unsure",
    lines.CHANGED: "changed",
    lines.FAINT: "faint",
    lines.STRONG: "strong",
}


def result_view(result: Result, model: Model | None) -> Json:
    """The command line's outcome and words, with the paths to step through in the place of its tables."""
    shown = view(result.file, result.diagnostics, result_lines(result, model, width=0, lists_paths=False))
    runs = [run_json(model, each) for each in witnesses(result)] if model else []
    return shown | {"outcome": result.outcome, "runs": runs}


def view(file: str, diagnostics: Sequence[Diagnostic], blocks: Iterable[Block] = ()) -> Json:
    """A view with no outcome and no runs."""
    notes = [line for each in diagnostics for line in diagnostic_lines(file, each)]
    warnings = sum(each.severity is Severity.WARNING for each in diagnostics)
    return {"outcome": None, "warnings": warnings, "report": lines_json([*blocks, *notes]), "runs": []}


def lines_json(blocks: Iterable[Block]) -> list[list[tuple[str, str]]]:
    return [[(printable(text), _STYLE_NAMES.get(style, "")) for text, style in line] for line in as_lines(blocks)]


def run_json(model: Model, witness: Witness) -> Json:
    return _Run(model, witness.path).json(witness)


class _Run:
    def __init__(self, model: Model, path: Path) -> None:
        self.model, self.path, self.write = model, path, ValueWriter(model)
        self.machines = [machine.name or "node" for machine in model.machines]
        self.variables = list(path.values[-1])
        buffers = (each.channel for each in path.messages if each and not (each.sender and each.receiver))
        self.lifelines = [*self.machines, *dict.fromkeys(buffers)] if model.channels else []

    def json(self, witness: Witness) -> Json:
        lanes = (self._lane(column, name) for column, name in enumerate(self.variables, len(self.machines)))
        return {
            "title": _shortened(witness.title),
            "columns": [*self.machines, *self.variables],
            "machines": len(self.machines),
            "lifelines": self.lifelines,
            "steps": [self._step(step, stop) for step, stop in enumerate(route(self.model, self.path))],
            "loop": self.path.loop,
            "alarms": [each._asdict() for each in (*self._alarms(), *witness.alarms)],
            "lanes": list(filter(None, lanes)),
        }

    def _alarms(self) -> Iterator[Alarm]:
        for breach in self.path.broken:
            yield Alarm(breach.step, breach_text(breach, None, self.model), breach.line or None)
        for waiting, line in zip(self.path.waiting, waiting_lines(self.path.waiting)):
            yield Alarm(self.path.length, plain([line]).strip(), waiting.edge.line if waiting.edge else None)

    def _step(self, step: int, stop: Stop) -> Json:
        model, values = self.model, self.path.values[step]
        moves = [self._move(model.links[link].target, link, move_text(move)) for link, move in stop.moves.items()]
        movers = ", ".join(move.machine for move in stop.moves.values() if move.machine)
        return {
            "via": printable(movers or via(self.path, step)),
            "cells": [
                *(model.nodes[node].name for node in stop.nodes),
                *(self.write(name, values[name]) if name in values else "" for name in self.variables),
            ],
            "nodes": [node_id(node) for node in stop.nodes],
            "moves": moves if step else [self._move(node, None, "") for node in stop.nodes],
            "message": self._message(step),
        }

    def _move(self, target: int, link: int | None, text: str) -> Json:
        model, line_of = self.model, self.model.source.line_of
        span = None if link is None else model.edges[model.links[link].edge].span
        return {
            "machine": model.nodes[target].machine,
            "text": printable(text),
            "edge": [] if link is None else link_ids(model, link),
            "edgeLines": list(range(line_of(span.start), line_of(span.end) + 1)) if span else [],
            "nodeLine": line_of(model.nodes[target].span.start),
        }

    def _message(self, step: int) -> Json | None:
        message = self.path.messages[step] if self.path.messages else None
        if message is None:
            return None
        sender, receiver = (self.lifelines.index(end or message.channel) for end in (message.sender, message.receiver))
        return {"sender": sender, "receiver": receiver, "text": message_text(message)}

    def _lane(self, column: int, name: str) -> Json | None:
        """Heights are worked out exactly, since a float cannot tell large numbers apart."""
        numbers = [number for values in self.path.values if (number := _number(values.get(name, ""))) is not None]
        if len(numbers) < len(self.path.values) or len(set(numbers)) == 1:
            return None
        low, high = min(numbers), max(numbers)
        ends = [self.path.values[numbers.index(number)][name] for number in (low, high)]
        texts = [self.write(name, end) for end in ends]
        low_text, high_text = map(exact, ends) if texts[0] == texts[1] else texts
        heights = [round(float((number - low) / (high - low)), 3) for number in numbers]
        return {"column": column, "low": low_text, "high": high_text, "heights": heights}


def _number(value: Value) -> int | Fraction | None:
    if isinstance(value, Irrational):
        return value.near
    return None if isinstance(value, bool | str) else value


def _shortened(title: str) -> str:
    """Paths differ most at their ends, and their picks come last."""
    if len(title) <= _LONGEST_TITLE:
        return title
    return f"{title[: _LONGEST_TITLE // 4]} ... {title[-_LONGEST_TITLE * 3 // 4 :]}"
