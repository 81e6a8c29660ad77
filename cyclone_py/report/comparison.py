"""The result of `compare` in words."""

from collections.abc import Iterator

from cyclone_py.report.lines import OUTCOME_STYLES, Block, line
from cyclone_py.report.table import Layout
from cyclone_py.report.values import ValueWriter, counted
from cyclone_py.report.witness import headed_path
from cyclone_py.results import Comparison, Result

_MOST_NAMED = 8


def comparison_lines(result: Result, layout: Layout) -> Iterator[Block]:
    found, style = result.comparison, OUTCOME_STYLES[result.outcome]
    if found is None:
        return
    if found.only_in is not None:
        yield from headed_path(f"Only {found.files[found.only_in]} has this run", style, result.paths[0], layout)
        yield from (line(), line(difference_text(found, ValueWriter(layout.model))))
    elif result.outcome == "pass":
        reach = "every length" if found.every_length else f"up to {counted(result.bound or 0, 'step')}"
        yield [(f"The same for runs of {reach}", style), (f": {_subject(found)}", "")]


def difference_text(found: Comparison, write: ValueWriter) -> str:
    *earlier, last = (write.listing(values, _MOST_NAMED) for values in found.sequence)
    other, place = found.files[1 - (found.only_in or 0)], _place(found)
    if not earlier:
        return f"No run of {other} first shows {last}{place}."
    lead = f"After the same {len(earlier):,} values" if earlier[1:] else "From the same first value"
    return f"{lead}{place}, {other} cannot go from {earlier[-1]} to {last}."


def _subject(found: Comparison) -> str:
    names = [*found.variables[:_MOST_NAMED], "..."] if found.variables[_MOST_NAMED:] else found.variables
    return ", ".join(names) + _place(found)


def _place(found: Comparison) -> str:
    return f" at {', '.join(found.nodes)}" if found.nodes else ""
