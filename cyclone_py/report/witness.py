"""A run in words: its summary, what breaks on it, and its table."""

from collections.abc import Iterator, Sequence

from cyclone_py.model.core import Model
from cyclone_py.numerals import digits
from cyclone_py.report.lines import BAD, STRONG, UNSURE, Block, Line, excerpt_lines, line, sentence
from cyclone_py.report.table import Layout, witness_table
from cyclone_py.report.values import ValueWriter, counted, exact, is_repeat
from cyclone_py.results import Breach, Doubt, DoubtKind, Fault, Path, Waiting

_VALUES_NAMED = 12


def run_text(path: Path, *, shows_length: bool = True) -> str:
    """A graph's nodes. Machines' states are too long for a line, so their table tells them."""
    if not path.locations:
        return f"<{path.length}> {path}" if shows_length else str(path)
    if path.loop is None:
        return counted(path.length, "step")
    if is_repeat(path, path.length):
        return f"{counted(path.loop, 'step')}, then stuck for ever"
    cycle = f"a cycle of {counted(path.length - path.loop, 'step')}"
    return f"{counted(path.loop, 'step')}, then {cycle}" if path.loop else cycle


def listed_path(number: int, path: Path, *, shows_length: bool = False) -> Line:
    text = f"Path {number}: {run_text(path, shows_length=shows_length)}"
    if not path.values and (path.movers or any(path.picks)):
        text += f"  ({'; '.join(_step_notes(path))})"
    return line(text + (f"  [class of {digits(path.class_size)}]" if path.class_size else ""))


def _step_notes(path: Path) -> list[str]:
    """Who moved and what was picked, for each step that has either."""
    notes = []
    for step, picks in enumerate(path.picks):
        parts = [" and ".join(path.movers[step])] if path.movers and step else []
        for name, value in picks.items():
            parts.append(f"{name} = {exact(value)}")
        if parts:
            notes.append(f"{step}: {', '.join(parts)}")
    return notes


def breach_text(breach: Breach, file: str | None, model: Model | None) -> str:
    place = f" ({file}:{breach.line})" if file and breach.line else ""
    if breach.is_property:
        return f"property {breach.invariant} is false of this run{place}: {breach.claim}"
    values = f", but {ValueWriter(model).listing(breach.values, _VALUES_NAMED)}" if breach.values else ""
    return f"invariant {breach.invariant} breaks at step {breach.step}{place}: {breach.claim}{values}"


def fault_text(fault: Fault, file: str) -> str:
    picks = f" with {ValueWriter(None).listing(fault.picks)}" if fault.picks else ""
    return f"{fault.kind} fault at step {fault.step} ({file}:{fault.at.line}:{fault.at.column}): {fault.message}{picks}"


def waiting_lines(waiting: Sequence[Waiting]) -> Iterator[Line]:
    for each in waiting:
        subject = f"{each.machine} at {each.node}" if each.machine else each.node
        place = f" (line {each.edge.line})" if each.edge else ""
        yield [(f"  {subject}", STRONG), (f" {each.reason}{place}", "")]


def _ending(path: Path) -> str:
    """How a property's counterexample goes on."""
    if path.loop is None:
        return f"It is false after step {path.length}, whatever follows."
    if is_repeat(path, path.length):
        return f"No step is possible after step {path.loop}, so that state lasts for ever."
    if path.length == path.loop + 1:
        return f"Step {path.length} repeats for ever."
    return f"Steps {path.loop + 1} to {path.length} lead back to the state of step {path.loop}, and repeat for ever."


def path_details(
    path: Path, layout: Layout, fault: Fault | None = None, last_mark: str | None = None
) -> Iterator[Block]:
    marks: dict[int, list[str]] = {}
    if fault:
        marks[fault.step] = ["fault"]
    if last_mark:
        marks.setdefault(path.length, []).append(last_mark)
    for breach in path.broken:
        yield line(breach_text(breach, layout.file, layout.model), BAD)
        if not breach.is_property or path.loop is None:
            marks.setdefault(breach.step, []).append(breach.invariant)
    if path.loop is not None or any(breach.is_property for breach in path.broken):
        yield line(_ending(path))
    yield from waiting_lines(path.waiting)
    if fault:
        yield line(fault_text(fault, layout.file), BAD)
        yield from excerpt_lines(fault.at, BAD)
    if layout.width and path.values and (table := witness_table(path, layout, marks)):
        yield from (line(), *table)
    if path.unchecked:
        yield line(f"Replay took parts of this path from the solver: {'; '.join(path.unchecked)}.", UNSURE)


def headed_path(
    heading: str, style: str, path: Path, layout: Layout, fault: Fault | None = None, *, shows_length: bool = True
) -> Iterator[Block]:
    yield [(heading, style), (f": {run_text(path, shows_length=shows_length)}", "")]
    yield from path_details(path, layout, fault)


def doubt_lines(heading: str, doubt: Doubt, layout: Layout) -> Iterator[Block]:
    yield line(sentence(f"{heading}: {doubt.message}"), UNSURE)
    if doubt.at:
        yield line(f"{layout.file}:{doubt.at.line}:{doubt.at.column}", STRONG)
        yield from excerpt_lines(doubt.at, UNSURE)
    if doubt.run:
        yield line(f"A shortest run that shows it: {run_text(doubt.run)}")
        last_mark = "thrown away" if doubt.kind is DoubtKind.ASSUMED else None
        if details := list(path_details(doubt.run, layout, last_mark=last_mark)):
            yield from (*details, line())
    if doubt.mend:
        yield [("To mend it", STRONG), (f": {doubt.mend}.", "")]
