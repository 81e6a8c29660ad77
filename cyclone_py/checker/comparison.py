"""`compare`: whether two specs show the same sequences of some variables, at some nodes, with repeats ignored."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from cyclone_py.budget import Undecided
from cyclone_py.checker.findings import Answered, Faulted, Finding, Stopped, Tested, unfinished
from cyclone_py.checker.hazards import Hit, fault_findings, find_fault
from cyclone_py.checker.job import Job
from cyclone_py.checker.outcome import Request
from cyclone_py.checker.values import named, picked
from cyclone_py.checker.witness import Witnesses
from cyclone_py.diagnostics import Code, Diagnostic, InternalError, SpecError, did_you_mean
from cyclone_py.engines.protocol import EngineName, Entrant, NoneWithin, Proved, Unknown
from cyclone_py.engines.sweep.failures import Guarded
from cyclone_py.engines.sweep.inclusion import Comparing, Difference, Side
from cyclone_py.model.core import Model
from cyclone_py.results import Comparison, Doubt, DoubtKind, Result, Value
from cyclone_py.system.core import Assignment, Query
from cyclone_py.terms.term import Term


class Lens(NamedTuple):
    """What is looked at. Without variables, all that both specs have; without nodes, every state."""

    variables: Sequence[str] = ()
    nodes: Sequence[str] = ()


def compare(first: Job, second: Job, lens: Lens, bound: int | None) -> tuple[Result, Model]:
    """For jobs that share a budget. The model is the one that the result's path, if any, is a run of."""
    comparing = _Comparing([first, second], lens, bound)
    result = first.result(comparing.findings(), Request("compare", False, bound))
    shown = comparing.shown.model
    if shown is not first.model:
        result = replace(result, file=shown.source.name, diagnostics=shown.warnings)
    return result, shown


def check_lens(model: Model, lens: Lens) -> None:
    """Raises SpecError if the model lacks one of its variables or nodes."""
    _shared_names([model, model], lens.variables)
    for name in lens.nodes:
        _places(model, name)


class _View:
    """One spec through the lens."""

    def __init__(self, job: Job, names: Sequence[str], nodes: Sequence[str]) -> None:
        model, by_name = job.model, {cell.value.name: cell for cell in job.model.starting}
        self.cells = [by_name[name] for name in names]
        self.places = [place for name in nodes for place in _places(model, name)]
        self.has_shown = False
        job.runs = replace(job.runs, observed=self.cells, is_symmetric=False)
        self.query = Query(job.runs, ())
        self.side = Side(job.portfolio.simplifier(job.runs).sliced(self.query).system, self.show)

    def show(self, state: Assignment) -> tuple[Value, ...] | None:
        if self.places and not any(state[location] == node for location, node in self.places):
            return None
        self.has_shown = True
        return tuple(named(self.cells, state).values())


class _Comparing:
    def __init__(self, jobs: Sequence[Job], lens: Lens, bound: int | None) -> None:
        self.jobs, self.lens, self.bound = jobs, lens, bound
        self.shown = jobs[0]

    def findings(self) -> Iterator[Finding]:
        jobs, names = self.jobs, _shared_names([job.model for job in self.jobs], self.lens.variables)
        comparison = Comparison([job.model.source.name for job in jobs], names, self.lens.nodes)
        views = [_View(job, names, self.lens.nodes) for job in jobs]
        yield comparison
        doubts = []
        for job in jobs:
            with job.budget.share(0.25):
                fault = find_fault(job, range(1, self.bound + 1) if self.bound else None)
            if isinstance(fault, Hit):
                self.shown = job
                yield from (each for each in fault_findings(job, fault) if isinstance(each, Faulted))
                return
            doubts += [unfinished(f"faults in {job.model.source.name}", fault)] if isinstance(fault, Unknown) else []
        answer = self._search(views)
        if isinstance(answer, Unknown):
            yield Stopped(answer)
        elif isinstance(answer, Difference):
            yield from self._difference(comparison, views[answer.side], answer)
        else:
            yield from (comparison._replace(every_length=isinstance(answer, Proved)), Answered(0, EngineName.SWEEP))
            if not any(view.has_shown for view in views):
                yield Doubt(DoubtKind.NO_RUN, "no run of either spec reaches the nodes, so nothing was compared")
            yield from doubts
            yield Tested()

    def _search(self, views: Sequence[_View]) -> Difference | NoneWithin | Proved | Unknown:
        job = self.jobs[0]
        job.budget.stage = "comparing"
        search = Comparing([view.side for view in views], self.bound, job.portfolio.sweep.memory)
        try:
            return job.portfolio.race([Entrant(EngineName.SWEEP, lambda: Guarded(views[0].query, lambda: search))])
        except Undecided as cause:
            return Unknown(cause, job.portfolio.progress)

    def _difference(self, comparison: Comparison, view: _View, difference: Difference) -> Iterator[Finding]:
        self.shown = self.jobs[difference.side]
        witnesses = Witnesses(self.shown.model, view.query)
        replayed = witnesses.confirm(difference.run)
        shown = [view.show(state) for state in replayed.trace.states]
        if shown[-1] is None:
            raise InternalError("a run that only one spec has ends without showing anything")
        sequence = [dict(zip(comparison.variables, values)) for values, _ in groupby(filter(None, shown))]
        yield comparison._replace(only_in=difference.side, sequence=sequence)
        yield witnesses.describe(replayed)
        yield Answered(1, EngineName.SWEEP)


def _shared_names(models: Sequence[Model], wanted: Sequence[str]) -> list[str]:
    first, second = ([cell.value.name for cell in model.starting] for model in models)
    for name in wanted:
        for model, own, other in ((models[0], first, second), (models[1], second, first)):
            missing = [each for each in picked(other, [name]) or picked(own, [name]) or [name] if each not in own]
            if missing:
                raise _refusal(f"{model.source.name} has no variable '{missing[0]}'" + did_you_mean(missing[0], own))
    shared = [name for name in picked(first, wanted) if name in second]
    if not shared:
        raise _refusal("the two specs have no variable in common, so there is nothing to compare")
    return shared


def _places(model: Model, name: str) -> list[tuple[Term, int]]:
    """A location and its value, for `N`, `M.N` or `M[i].N`."""
    places: dict[str, list[tuple[Term, int]]] = {}
    for machine in model.machines:
        for position, node in enumerate(machine.nodes):
            for owner in {machine.family, machine.name}:
                label = f"{owner}.{model.nodes[node].name}" if owner else model.nodes[node].name
                places.setdefault(label, []).append((machine.location, position))
    if name not in places:
        raise _refusal(f"{model.source.name} has no node '{name}'" + did_you_mean(name, places))
    return places[name]


def _refusal(message: str) -> SpecError:
    return SpecError(Diagnostic(Code.REQUEST, message))
