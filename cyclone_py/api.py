"""The Python API, which the command line uses too."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

from cyclone_py import limits, results
from cyclone_py.budget import Budget, OutOfTime
from cyclone_py.checker import check as checking
from cyclone_py.checker.job import Job
from cyclone_py.checker.selection import with_bound, with_claims
from cyclone_py.diagnostics import Code, Diagnostic, SpecError
from cyclone_py.engines.protocol import EngineName
from cyclone_py.model import core
from cyclone_py.model.build import load_model
from cyclone_py.results import Path
from cyclone_py.source import Source

Engine: TypeAlias = Literal["auto", "smt", "sweep"]
OnProgress: TypeAlias = Callable[[Budget], None]
# Values for constants. A string is written as in a spec.
Defines: TypeAlias = Mapping[str, str | int | float | bool]

PROVE_SECONDS = 60.0


class Model:
    """A spec that has been read and has no errors."""

    def __init__(self, lowered: core.Model) -> None:
        self.core = lowered
        self.name = lowered.syntax.name.text
        self.nodes = list(map(lowered.node_name, lowered.nodes))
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


def load(spec: Spec | None = None, *, text: str | None = None, defines: Defines | None = None) -> Model:
    """Read a file, or `text`. Raises SpecError with every independent error."""
    return _load(_Input(spec, text, defines), Budget())


def check(
    spec: Spec | None = None,
    *,
    text: str | None = None,
    defines: Defines | None = None,
    only: Sequence[str] = (),
    engine: Engine = "auto",
    bound: int | None = None,
    timeout: float | None = None,
    memory: int | None = None,
    limit: int | None = None,
    count: bool = False,
    symmetry: bool = False,
    values: bool = False,
    expect: Literal["found", "none"] | None = None,
    goal_only: bool = False,
    strict: bool = False,
    on_path: Callable[[Path], None] | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Answer the spec's goal. With `on_path`, `enumerate` hands over each path at once and keeps none."""
    if expect not in (None, "found", "none"):
        raise ValueError("expect must be 'found' or 'none'")
    if limit is not None and limit < 1:
        raise ValueError("the limit must be at least 1")
    settings = checking.Settings(limit, count, symmetry, values, expect, goal_only, strict, on_path)
    options = _Options(engine, bound, timeout, memory, only, on_progress)
    return _run("check", _Input(spec, text, defines), options, lambda job: checking.check(job, settings))


def prove(
    spec: Spec | None = None,
    *,
    text: str | None = None,
    defines: Defines | None = None,
    only: Sequence[str] = (),
    engine: Engine = "auto",
    timeout: float | None = PROVE_SECONDS,
    memory: int | None = None,
    strict: bool = False,
    on_claim: Callable[[results.ClaimResult], None] | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Decide each invariant and property, and freedom from faults, for runs of every length."""
    from cyclone_py.checker import proof

    options = _Options(engine, None, timeout, memory, only, on_progress)
    return _run("prove", _Input(spec, text, defines), options, partial(proof.prove, strict=strict, on_claim=on_claim))


def explore(
    spec: Spec | None = None,
    *,
    text: str | None = None,
    defines: Defines | None = None,
    timeout: float | None = None,
    memory: int | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Visit every reachable state, and count the states, steps and dead ends."""
    from cyclone_py.checker import exploration

    options = _Options("sweep", None, timeout, memory, (), on_progress)
    return _run("explore", _Input(spec, text, defines), options, exploration.explore)


def explain(
    spec: Spec | None = None,
    *,
    text: str | None = None,
    defines: Defines | None = None,
    bound: int | None = None,
    timeout: float | None = None,
    memory: int | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Say why the goal has no run, or show one if it has."""
    from cyclone_py.checker import explanation

    options = _Options("auto", bound, timeout, memory, (), on_progress)
    return _run("explain", _Input(spec, text, defines), options, explanation.explain)


def cover(
    spec: Spec | None = None,
    *,
    text: str | None = None,
    defines: Defines | None = None,
    engine: Engine = "auto",
    bound: int | None = None,
    timeout: float | None = None,
    memory: int | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Give a few paths that together take every edge that can be taken within the bound."""
    from cyclone_py.checker import cover as covering

    options = _Options(engine, bound, timeout, memory, (), on_progress)
    return _run("cover", _Input(spec, text, defines), options, partial(covering.cover, bound=bound))


def compare(
    first: Spec,
    second: Spec,
    *,
    variables: Sequence[str] = (),
    at: Sequence[str] = (),
    defines: Defines | None = None,
    bound: int | None = None,
    timeout: float | None = PROVE_SECONDS,
    memory: int | None = None,
    on_progress: OnProgress | None = None,
) -> Result:
    """Say whether two specs show the same sequences of the variables at the nodes, with repeats ignored."""
    from cyclone_py.checker import comparison

    _Options(bound=bound, timeout=timeout, memory=memory).validate()
    budget, jobs = Budget(timeout), []
    for spec in (first, second):
        try:
            model = load(spec, defines=defines).core._replace(invariants=(), properties=())
        except SpecError as error:
            return Result(_name_of(spec), "error", "error", diagnostics=error.diagnostics, command="compare")
        jobs.append(Job(model, budget, None, memory or limits.MEMORY, on_progress))
    found, shown = comparison.compare(jobs[0], jobs[1], comparison.Lens(variables, at), bound)
    return Result(**vars(replace(found, command="compare")), model=Model(shown))


def export(
    spec: Spec | None = None,
    *,
    text: str | None = None,
    defines: Defines | None = None,
    only: Sequence[str] = (),
    bound: int | None = None,
    faults: bool = False,
) -> str:
    """The goal's query, or the search for faults, as SMT-LIB 2. Raises SpecError."""
    from cyclone_py.checker import export as exporting

    _Options(bound=bound).validate()
    model = with_claims(with_bound(load(spec, text=text, defines=defines).core, bound), only)
    return exporting.export(Job(model, Budget()), faults=faults)


class _Input(NamedTuple):
    spec: Spec | None
    text: str | None
    defines: Defines | None


class _Options(NamedTuple):
    engine: Engine = "auto"
    bound: int | None = None
    timeout: float | None = None
    memory: int | None = None
    only: Sequence[str] = ()
    on_progress: OnProgress | None = None

    def validate(self) -> None:
        if self.engine not in ("auto", "smt", "sweep"):
            raise ValueError("the engine must be 'auto', 'smt' or 'sweep'")
        if self.bound is not None and not 1 <= self.bound <= limits.LENGTH:
            raise ValueError(f"the bound must be from 1 to {limits.LENGTH:,}")
        if self.timeout is not None and not self.timeout >= 0:
            raise ValueError("the timeout must not be negative")
        if self.memory is not None and self.memory < 1:
            raise ValueError("the memory must be at least 1 MB")
        if isinstance(self.only, str):
            raise ValueError("only takes a list of names")


def _name_of(spec: Spec | None) -> str:
    if isinstance(spec, Model):
        return spec.core.source.name
    if isinstance(spec, Source):
        return spec.name
    return "<text>" if spec is None else os.fspath(spec)


def _load(given: _Input, budget: Budget) -> Model:
    spec, text, defines = given
    if (spec is None) == (text is None):
        raise TypeError("give either a file or text=")
    written = {name: _written(value) for name, value in (defines or {}).items()}
    if isinstance(spec, Model):
        if not written:
            return spec
        return Model(load_model(spec.core.source, budget.check, {**spec.core.defines, **written}))
    return Model(load_model(_source(spec, text), budget.check, written))


def _written(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _source(spec: str | os.PathLike[str] | Source | None, text: str | None) -> Source:
    if spec is None or isinstance(spec, Source):
        return spec or Source(_name_of(spec), text or "")
    try:
        return Source.from_path(spec)
    except (OSError, ValueError) as error:
        hint = "; pass a spec's text as text=" if "{" in str(spec) else ""
        cause = getattr(error, "strerror", None) or error
        raise SpecError(Diagnostic(Code.FILE, f"cannot read the file: {cause}{hint}")) from None


def _run(command: results.Command, given: _Input, options: _Options, work: Callable[[Job], results.Result]) -> Result:
    options.validate()
    budget, name = Budget(options.timeout), _name_of(given.spec)
    try:
        loaded = budget.supervise(lambda: _load(given, budget), options.on_progress).core
        model = with_claims(with_bound(loaded, options.bound), options.only, is_proof=command == "prove")
    except SpecError as error:
        return Result(name, "error", "error", diagnostics=error.diagnostics, command=command)
    except OutOfTime as stop:
        return Result(name, "unknown", "inconclusive", reason=str(stop), command=command)
    if command == "explore":
        model = model._replace(invariants=(), properties=())
    engine = None if options.engine == "auto" else EngineName(options.engine)
    found = work(Job(model, budget, engine, options.memory or limits.MEMORY, options.on_progress))
    return Result(**vars(replace(found, command=command)), model=Model(model))
