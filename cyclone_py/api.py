"""The Python API, which the command line uses too."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from cyclone_py import limits, results
from cyclone_py.budget import Budget, OutOfTime
from cyclone_py.checker import check as checking
from cyclone_py.checker.job import Job, with_bound
from cyclone_py.diagnostics import Code, Diagnostic, SpecError
from cyclone_py.model import core
from cyclone_py.model.build import load_model
from cyclone_py.results import Path
from cyclone_py.source import Source

Engine: TypeAlias = Literal["auto", "smt", "sweep"]
Progress: TypeAlias = Callable[[Budget], None]

PROVE_SECONDS = 60.0


class Model:
    """A spec that has been read and has no errors."""

    def __init__(self, lowered: core.Model) -> None:
        self.core = lowered
        self.name = lowered.syntax.name.text
        self.nodes = [node.name for node in lowered.nodes]
        self.variables = {cell.value.name: str(cell.value.type) for cell in lowered.starting}
        self.warnings = lowered.warnings

    def __repr__(self) -> str:
        return f"<Model {self.name}: {len(self.nodes)} nodes, {len(self.core.links)} edges>"

    def _repr_html_(self) -> str:
        from cyclone_py.report.notebook import model_html

        return model_html(self.core)


Spec: TypeAlias = str | os.PathLike[str] | Model | Source


@dataclass(frozen=True, repr=False)
class Result(results.Result):
    """See results.Result. This adds the ways to show one."""

    model: Model | None = field(default=None, repr=False, compare=False)

    def to_json(self) -> dict[str, Any]:
        from cyclone_py.report.json_form import result_json

        return result_json(self)

    def __str__(self) -> str:
        from cyclone_py.report.lines import diagnostic_lines, plain
        from cyclone_py.report.text import result_lines

        notes = [line for each in self.diagnostics for line in diagnostic_lines(self.file, each)]
        return plain([*notes, *result_lines(self, self.model.core if self.model else None)])

    def _repr_html_(self) -> str:
        from cyclone_py.report.notebook import result_html

        return result_html(self, self.model.core if self.model else None)


def load(spec: Spec | None = None, *, text: str | None = None) -> Model:
    """Read a file, or `text`. Raises SpecError with every independent error."""
    return _load(spec, text, Budget())


def check(
    spec: Spec | None = None,
    *,
    text: str | None = None,
    engine: Engine = "auto",
    bound: int | None = None,
    timeout: float | None = None,
    limit: int | None = None,
    count: bool = False,
    symmetry: bool = False,
    values: bool = False,
    expect: Literal["found", "none"] | None = None,
    goal_only: bool = False,
    strict: bool = False,
    on_path: Callable[[Path], None] | None = None,
    on_progress: Progress | None = None,
) -> Result:
    """Answer the spec's goal. With `on_path`, `enumerate` hands over each path at once and keeps none."""
    if expect not in (None, "found", "none"):
        raise ValueError("expect must be 'found' or 'none'")
    if limit is not None and limit < 1:
        raise ValueError("the limit must be at least 1")
    settings = checking.Settings(limit, count, symmetry, values, expect, goal_only, strict, on_path)
    return _run("check", spec, text, lambda job: checking.check(job, settings), engine, bound, timeout, on_progress)


def prove(
    spec: Spec | None = None,
    *,
    text: str | None = None,
    engine: Engine = "auto",
    timeout: float | None = PROVE_SECONDS,
    on_progress: Progress | None = None,
) -> Result:
    """Decide the invariants, and freedom from faults, for runs of every length."""
    from cyclone_py.checker import proof

    return _run("prove", spec, text, proof.prove, engine, None, timeout, on_progress)


def explain(
    spec: Spec | None = None,
    *,
    text: str | None = None,
    bound: int | None = None,
    timeout: float | None = None,
    on_progress: Progress | None = None,
) -> Result:
    """Say why the goal has no run, or show one if it has."""
    from cyclone_py.checker import explanation

    return _run("explain", spec, text, explanation.explain, "auto", bound, timeout, on_progress)


def cover(
    spec: Spec | None = None,
    *,
    text: str | None = None,
    engine: Engine = "auto",
    bound: int | None = None,
    timeout: float | None = None,
    on_progress: Progress | None = None,
) -> Result:
    """Give a few paths that together take every edge that can be taken within the bound."""
    from cyclone_py.checker import cover as covering

    return _run("cover", spec, text, lambda job: covering.cover(job, bound), engine, bound, timeout, on_progress)


def export(spec: Spec | None = None, *, text: str | None = None, bound: int | None = None, faults: bool = False) -> str:
    """The goal's query, or the search for faults, as SMT-LIB 2. Raises SpecError."""
    from cyclone_py.checker import export as exporting

    _check_request("auto", bound, None)
    return exporting.export(Job(with_bound(load(spec, text=text).core, bound), Budget()), faults=faults)


def _name_of(spec: Spec | None) -> str:
    if isinstance(spec, Model):
        return spec.core.source.name
    if isinstance(spec, Source):
        return spec.name
    return "<text>" if spec is None else os.fspath(spec)


def _load(spec: Spec | None, text: str | None, budget: Budget) -> Model:
    if (spec is None) == (text is None):
        raise TypeError("give either a file or text=")
    if isinstance(spec, Model):
        return spec
    if spec is None or isinstance(spec, Source):
        return Model(load_model(spec or Source(_name_of(spec), text or ""), budget.check))
    try:
        source = Source.from_path(spec)
    except (OSError, ValueError) as error:
        hint = "; pass a spec's text as text=" if "{" in str(spec) else ""
        cause = getattr(error, "strerror", None) or error
        raise SpecError(Diagnostic(Code.FILE, f"cannot read the file: {cause}{hint}")) from None
    return Model(load_model(source, budget.check))


def _check_request(engine: str, bound: int | None, timeout: float | None) -> None:
    if engine not in ("auto", "smt", "sweep"):
        raise ValueError("the engine must be 'auto', 'smt' or 'sweep'")
    if bound is not None and not 1 <= bound <= limits.LENGTH:
        raise ValueError(f"the bound must be from 1 to {limits.LENGTH:,}")
    if timeout is not None and not timeout >= 0:
        raise ValueError("the timeout must not be negative")


def _run(
    command: results.Command,
    spec: Spec | None,
    text: str | None,
    work: Callable[[Job], results.Result],
    engine: str,
    bound: int | None,
    timeout: float | None,
    on_progress: Progress | None,
) -> Result:
    _check_request(engine, bound, timeout)
    budget = Budget(timeout)
    name = _name_of(spec)
    try:
        model = spec if isinstance(spec, Model) else budget.supervise(lambda: _load(spec, text, budget), on_progress)
    except SpecError as error:
        return Result(name, "error", "error", diagnostics=error.diagnostics, command=command)
    except OutOfTime as stop:
        return Result(name, "unknown", "inconclusive", reason=str(stop), command=command)
    bounded = with_bound(model.core, bound)
    found = Job(bounded, budget, engine).run(work, on_progress)
    return Result(**vars(replace(found, command=command)), model=model if bound is None else Model(bounded))
