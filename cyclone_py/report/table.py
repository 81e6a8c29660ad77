"""A witness as a table of values."""

from cyclone_py.model.core import Model
from cyclone_py.report.lines import BAD, CHANGED, FAINT, STRONG, Line, Piece, columns, line
from cyclone_py.report.values import ValueWriter, changes, via
from cyclone_py.results import Path

# Of a longer path, only this many steps at each end and around a breach are shown.
_ROWS_AT_EACH_END = 100


def witness_table(path: Path, model: Model | None, width: int, fault_step: int | None = None) -> list[Line]:
    """Nothing for a path with no data. A table too wide for `width` shows each step's changes instead."""
    marks: dict[int, list[str]] = {} if fault_step is None else {fault_step: ["fault"]}
    for breach in path.broken:
        marks.setdefault(breach.step, []).append(breach.invariant)
    ends = {*range(_ROWS_AT_EACH_END), *range(path.length - _ROWS_AT_EACH_END + 1, path.length + 1)}
    steps = sorted(
        step for step in ends.union(*(range(mark - 3, mark + 4) for mark in marks)) if 0 <= step <= path.length
    )
    names, write = list(path.values[-1]) if path.values else [], ValueWriter(model)
    if not names and not any(via(path, step) for step in steps):
        return []
    has_via = any(via(path, step) for step in steps)
    heads: list[list[Piece]] = [[(" step", STRONG), ("via" * has_via, STRONG), ("node", STRONG)]]
    heads += [[(str(step), FAINT), (via(path, step), ""), (path.nodes[step], "")] for step in steps]
    tails = [("", ""), *((f"  <- {', '.join(marks[step])}" if step in marks else "", BAD) for step in steps)]
    changed = [changes(path, step) if names else {} for step in steps]
    cells = [[(name, STRONG) for name in names]]
    for step, new in zip(steps, changed):
        values = path.values[step] if names else {}
        cells.append(
            [
                (write(name, values[name]) if name in values else "", CHANGED if step and name in new else "")
                for name in names
            ]
        )
    lines = columns(
        [[*head, *row, tail] for head, row, tail in zip(heads, cells, tails)], [0, *range(3, 3 + len(names))]
    )
    if max(sum(len(text) for text, _ in each) for each in lines) > width:
        lines = [
            [*head, (f"  {text}" * bool(text), style), tail]
            for head, (text, style), tail in zip(
                _padded(columns(heads, [0])),
                [("changes", STRONG), ("(see below)", FAINT), *((write.listing(new), CHANGED) for new in changed[1:])],
                tails,
            )
        ]
        lines = [_trimmed(each) for each in lines] + [line(), *wrapped("step 0: " + write.listing(changed[0]), width)]
    for row in range(len(steps) - 1, 0, -1):
        if steps[row] - steps[row - 1] > 1:
            lines.insert(row + 1, line(f"  ... {steps[row] - steps[row - 1] - 1:,} steps, which --json lists", FAINT))
    return lines


def wrapped(text: str, width: int) -> list[Line]:
    """Breaks only after commas."""
    rows = [""]
    for item in text.split(", "):
        if rows[-1] and len(rows[-1]) + len(item) + 2 > width:
            rows.append(" ")
        rows[-1] += f" {item},"
    return [line(row) for row in (*rows[:-1], rows[-1][:-1])]


def _padded(lines: list[Line]) -> list[Line]:
    lengths = [sum(len(text) for text, _ in each) for each in lines]
    return [[*each, (" " * (max(lengths) - length), "")] for each, length in zip(lines, lengths)]


def _trimmed(pieces: Line) -> Line:
    kept = list(pieces)
    while not kept[-1][0].strip():
        kept.pop()
    return kept
