"""A witness as a table of values."""

from cyclone_py.model.core import Model
from cyclone_py.report.lines import BAD, CHANGED, FAINT, Block, Line, Piece, Table, line
from cyclone_py.report.values import ValueWriter, changes, via
from cyclone_py.results import Path

# Of a longer path, only this many steps at each end and around a breach are shown.
_ROWS_AT_EACH_END = 100


def witness_table(path: Path, model: Model | None, width: int, fault_step: int | None = None) -> list[Block]:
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
    headings = [" step", "via" if any(via(path, step) for step in steps) else "", "node"]
    heads = [[(str(step), FAINT), (via(path, step), ""), (path.nodes[step], "")] for step in steps]
    tails = [(f"  <- {', '.join(marks[step])}" if step in marks else "", BAD) for step in steps]
    changed = [changes(path, step) if names else {} for step in steps]
    rows: list[list[Piece]] = []
    for step, head, new, tail in zip(steps, heads, changed, tails):
        values = path.values[step] if names else {}
        cells = [
            (write(name, values[name]) if name in values else "", CHANGED if step and name in new else "")
            for name in names
        ]
        rows.append([*head, *cells, tail])
    table = Table([*headings, *names, ""], rows, [0, *range(3, 3 + len(names))])
    notes: list[Line] = []
    if table.width() > width:
        cells = [("(see below)", FAINT), *((write.listing(new), CHANGED) for new in changed[1:])]
        rows = [[*head, cell, tail] for head, cell, tail in zip(heads, cells, tails)]
        table = Table([*headings, "changes", ""], rows, [0])
        notes = [line(), *wrapped("step 0: " + write.listing(changed[0]), width)]
    for row in range(len(steps) - 1, 0, -1):
        if steps[row] - steps[row - 1] > 1:
            rows.insert(row, [("...", FAINT), *[("", "")] * (len(table.headings) - 1)])
    if left_out := path.length + 1 - len(steps):
        notes.append(line(f"The table leaves out {left_out:,} steps, which --json lists.", FAINT))
    return [table, *notes]


def wrapped(text: str, width: int) -> list[Line]:
    """Breaks only after commas."""
    rows = [""]
    for item in text.split(", "):
        if rows[-1] and len(rows[-1]) + len(item) + 2 > width:
            rows.append(" ")
        rows[-1] += f" {item},"
    return [line(row) for row in (*rows[:-1], rows[-1][:-1])]
