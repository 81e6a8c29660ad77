"""A witness as a table: who moved, and the values after each step."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from cyclone_py.checker.values import picked
from cyclone_py.model.core import Model
from cyclone_py.report.lines import BAD, CHANGED, FAINT, UNSURE, Block, Line, Piece, Table, line, wrapped
from cyclone_py.report.values import ValueWriter, changes, crossing, is_repeat, message_text, via
from cyclone_py.results import Path, Values

DEFAULT_WIDTH = 120
# Of a longer path, only this many steps at each end, and a few around each mark, are shown.
_ROWS_AT_EACH_END, _ROWS_AROUND_A_MARK = 100, 3
# After more steps than this, a reader cannot be expected to add up the changes.
_SHORT_RUN = 5
_BLANK: Piece = ("", "")


class Layout(NamedTuple):
    """Where a witness comes from and how it is shown. A width of 0 leaves out tables."""

    file: str
    model: Model | None
    width: int = DEFAULT_WIDTH
    # The variables that `--show` picks.
    show: Sequence[str] = ()


def witness_table(path: Path, layout: Layout, marks: Mapping[int, Sequence[str]]) -> list[Block]:
    """Nothing for a path with no data. A table too wide for the layout shows each step's changes instead."""
    return list(_WitnessTable(path, layout, marks).blocks())


def state_lines(title: str, locations: Mapping[str, str], values: Values, layout: Layout) -> list[Line]:
    places = [f"{machine} at {node}" for machine, node in locations.items()]
    shown = ValueWriter(layout.model).equations({name: values[name] for name in picked(values, layout.show)})
    return wrapped(title, [*places, *shown], layout.width or DEFAULT_WIDTH) if places or shown else []


def _cycle_marks(path: Path) -> dict[int, str]:
    """On the first and the last step of a lasso's cycle."""
    if path.loop is None:
        return {}
    if path.length == path.loop + 1:
        return {path.length: "the cycle, for ever"}
    return {path.loop + 1: "cycle begins", path.length: "cycle ends"}


class _WitnessTable:
    def __init__(self, path: Path, layout: Layout, marks: Mapping[int, Sequence[str]]) -> None:
        self.path, self.layout, self.marks = path, layout, marks
        self.write = ValueWriter(layout.model)
        self.names = picked(path.values[-1], layout.show)
        self.cycle_marks = _cycle_marks(path)
        steps = {*range(_ROWS_AT_EACH_END), *range(path.length - _ROWS_AT_EACH_END + 1, path.length + 1)}
        for mark in (*marks, *self.cycle_marks):
            steps.update(range(mark - _ROWS_AROUND_A_MARK, mark + _ROWS_AROUND_A_MARK + 1))
        self.steps = sorted(step for step in steps if 0 <= step <= path.length)

    def blocks(self) -> Iterator[Block]:
        path = self.path
        has_via = any(via(path, step) for step in self.steps)
        if not (self.names or has_via or path.locations or self.cycle_marks):
            return
        if path.locations:
            has_messages = any(path.messages[step] for step in self.steps)
            headings = [" step", "machine", "line", "edge", "message" if has_messages else ""]
        else:
            headings = [" step", "via" if has_via else "", "node"]
        table = self._table(headings, has_columns=True)
        has_columns = not self.names or table.width() <= self.layout.width
        yield table if has_columns else self._table(headings, has_columns=False)
        if left_out := path.length + 1 - len(self.steps):
            yield line(f"The table leaves out {left_out:,} steps, which --json lists.", FAINT)
        if states := list(self._states(has_columns=has_columns)):
            yield from (line(), *states)

    def _states(self, *, has_columns: bool) -> Iterator[Line]:
        """What the table does not show of the first and the last state."""
        path = self.path
        if not has_columns:
            yield from self._state(0, path.values[0])
        if path.length > _SHORT_RUN and (path.locations or not has_columns):
            yield from self._state(path.length, path.values[-1])
        elif has_columns and not path.waiting:
            yield from self._state(path.length, {})

    def _state(self, step: int, values: Values) -> list[Line]:
        locations = self.path.locations[step] if self.path.locations else {}
        return state_lines(f" step {step}:", locations, values, self.layout)

    def _table(self, headings: list[str], *, has_columns: bool) -> Table:
        numeric = [0, 2] if self.path.locations else [0]
        if has_columns:
            numeric += range(len(headings), len(headings) + len(self.names))
        headings = [*headings, *(self.names if has_columns else ["changes"]), ""]
        rows: list[list[Piece]] = []
        for previous, step in zip([-1, *self.steps], self.steps):
            if step > previous + 1:
                rows.append([("...", FAINT)])
            rows += self._movers(step)
            rows[-1] += [*(self._values(step) if has_columns else [self._changes(step)]), self._mark(step)]
        return Table(headings, [row + [_BLANK] * (len(headings) - len(row)) for row in rows], numeric)

    def _movers(self, step: int) -> list[list[Piece]]:
        """A handshake takes two rows."""
        path, number = self.path, (str(step), FAINT)
        if not path.locations:
            return [[number, (via(path, step), ""), (path.nodes[step], "")]]
        message, rows = path.messages[step], list[list[Piece]]()
        for move in path.moves[step]:
            sent = (message_text(message, move.machine), "") if message else _BLANK
            edge = [(str(move.edge.line), FAINT), (crossing(move), "")]
            rows.append([_BLANK if rows else number, (move.machine, ""), *edge, sent])
        return rows or [[number, ("(stuck)" if is_repeat(path, step) else "(start)", FAINT), _BLANK, _BLANK, _BLANK]]

    def _values(self, step: int) -> list[Piece]:
        values, new = self.path.values[step], changes(self.path, step) if step else {}
        return [
            (self.write(name, values[name]), CHANGED if name in new else "") if name in values else _BLANK
            for name in self.names
        ]

    def _changes(self, step: int) -> Piece:
        if step == 0:
            return "(see below)", FAINT
        new = changes(self.path, step)
        return self.write.listing({name: new[name] for name in self.names if name in new}), CHANGED

    def _mark(self, step: int) -> Piece:
        words = list(self.marks.get(step, ()))
        if step in self.cycle_marks:
            words.append(self.cycle_marks[step])
        return (f"  <- {', '.join(words)}", BAD if step in self.marks else UNSURE) if words else _BLANK
