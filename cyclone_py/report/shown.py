"""Which paths of a result are drawn."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cyclone_py.report.lines import plain
from cyclone_py.report.witness import fault_text, listed_path, run_text
from cyclone_py.results import Path, Result


class Alarm(NamedTuple):
    """What goes wrong at a step."""

    step: int
    text: str
    line: int | None


class Witness(NamedTuple):
    """A path to show. Its alarms are those that the path does not hold itself."""

    title: str
    path: Path
    alarms: Sequence[Alarm] = ()


def witnesses(result: Result | None) -> list[Witness]:
    """Every path of the result that has values, the one that decided it first."""
    return [each for each in _witnesses(result) if each.path.values] if result else []


def _witnesses(result: Result) -> Iterator[Witness]:
    fault, broken = result.fault, {claim.name: claim.witness for claim in result.claims if claim.witness}
    alarms = [Alarm(fault.step, fault_text(fault, result.file), fault.at.line)] if fault else []
    for number, path in enumerate(result.paths if fault or not broken else ()):
        yield Witness(plain([listed_path(number, path._replace(values=()))]), path, alarms)
    yield from (Witness(f"{name}: {run_text(path)}", path) for name, path in broken.items())
    for other in (result.early_breach, result.explanation and result.explanation.nearest):
        if other:
            yield Witness(run_text(other), other)
    for doubt in result.doubts:
        if doubt.run and doubt.run != result.early_breach:
            alarm = Alarm(doubt.run.length, doubt.message, doubt.at.line if doubt.at else None)
            yield Witness(doubt.message, doubt.run, [alarm])
