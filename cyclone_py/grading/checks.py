"""An instructor's checks, with the solutions that they compare with."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from cyclone_py.checker.comparison import Lens, check_lens
from cyclone_py.diagnostics import Code, Problems, SpecError
from cyclone_py.model.build import NO_DEFINES, lower
from cyclone_py.model.core import Model
from cyclone_py.source import Source
from cyclone_py.syntax import tree
from cyclone_py.syntax.parser import parse, parse_checks


class Solution(NamedTuple):
    source: Source
    lens: Lens
    bound: int | None


class Check(NamedTuple):
    name: str
    expected: str
    worth: Decimal = Decimal(1)
    solution: Solution | None = None


class Checks(NamedTuple):
    source: Source
    entries: Sequence[Check]
    # Whether any check says what it is worth.
    has_points: bool


def read_checks(
    source: Source, open_solution: Callable[[str], Source], defines: Mapping[str, str] = NO_DEFINES
) -> Checks:
    """`open_solution` gives the file that a check names, or raises OSError. Raises SpecError."""
    problems, entries = Problems(source), dict[str, Check]()
    written = parse_checks(problems)
    for entry in written:
        name = entry.name.text
        if name in entries:
            raise problems.fatal(Code.DUPLICATE, entry.name, f"there is already a check '{name}'")
        solution = _solution(entry.comparison, problems, open_solution, defines) if entry.comparison else None
        entries[name] = Check(name, entry.expected.text, Decimal(entry.worth.text if entry.worth else 1), solution)
    return Checks(source, list(entries.values()), any(entry.worth for entry in written))


def _solution(
    written: tree.Comparison, problems: Problems, open_solution: Callable[[str], Source], defines: Mapping[str, str]
) -> Solution:
    """A slip in the solution is the instructor's, so it is reported here and charged to no student."""
    file = problems.source.text[written.file.start + 1 : written.file.end - 1]
    lens = Lens([name.text for name in written.variables], [name.text for name in written.nodes])
    try:
        source = Source("the solution", open_solution(file).text)
        check_lens(solution_model(source, defines), lens)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise problems.fatal(Code.FILE, written.file, f"cannot read the solution: {cause}") from None
    except SpecError as error:
        first = str(error).partition("\n")[0]
        raise problems.fatal(Code.REQUEST, written.file, f"cannot compare with this file: {first}") from None
    return Solution(source, lens, int(written.bound.text) if written.bound else None)


def without_claims(spec: tree.Spec) -> tree.Spec:
    """The spec without the parts that checks replace."""
    return spec._replace(options=(), invariants=(), properties=(), goal=None)


def solution_model(source: Source, defines: Mapping[str, str]) -> Model:
    problems = Problems(source)
    return behaviour(parse(problems), problems, defines)


def behaviour(
    spec: tree.Spec, problems: Problems, defines: Mapping[str, str], check_time: Callable[[], None] = lambda: None
) -> Model:
    """The model of every run of the spec, whatever its goal asks. Raises SpecError."""
    model = lower(without_claims(spec), problems, check_time, defines)
    if any(machine.start is None for machine in model.machines):
        raise problems.fatal(Code.GRAPH, spec.name, "the graph needs a start node")
    return model
