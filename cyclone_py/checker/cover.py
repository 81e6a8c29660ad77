"""`cover`: a few runs that together take every edge that any run within the bound takes."""

from collections import Counter
from collections.abc import Iterator

from cyclone_py.budget import Undecided
from cyclone_py.checker.findings import Answered, Finding, Stopped, Tested
from cyclone_py.checker.hazards import stop_at_fault
from cyclone_py.checker.job import Job
from cyclone_py.checker.narration import edge_taken
from cyclone_py.checker.outcome import Request
from cyclone_py.checker.witness import Witnesses
from cyclone_py.diagnostics import Code, SpecError
from cyclone_py.engines.protocol import Unknown
from cyclone_py.model.core import Link, Model
from cyclone_py.results import Coverage, Result, Uncovered
from cyclone_py.system.core import Query, Run


def cover(job: Job, bound: int | None) -> Result:
    bound = bound or (job.model.goal and job.model.goal.lengths[-1])
    return job.result(_findings(job, bound), Request("cover", True, bound))


def _findings(job: Job, bound: int | None) -> Iterator[Finding]:
    model = job.model
    if bound is None:
        message = "the spec has no goal to take a bound from; give --bound"
        raise SpecError(job.diagnostic(Code.REQUEST, model.syntax.name, message))
    if stop := stop_at_fault(job, range(1, bound + 1)):
        yield from stop
        return
    job.budget.stage = "covering the edges"
    gaps, runs, unknown = _Gaps(job), list[Run](), None
    try:
        with job.budget.share(0.9):
            for run in job.portfolio.cover(job.runs, bound, gaps.wanted):
                gaps.cross_off(run)
                runs.append(run)
    except Undecided as cause:
        unknown = Unknown(cause)
    witnesses = Witnesses(model, Query(job.runs, ()))
    paths = [witnesses.path(run) for run in _without_redundant(runs, gaps)]
    left = [_uncovered(model, model.links[link]) for link in sorted(gaps.missing)]
    yield from paths
    yield from witnesses.warnings
    if unknown:
        yield from (Coverage(len(model.links), [], left), Stopped(unknown))
    else:
        yield from (Coverage(len(model.links), left, []), Answered(len(paths), job.portfolio.latest), Tested())


class _Gaps:
    """The links that no run has taken yet, and the transitions that would take one. A handshake takes two."""

    def __init__(self, job: Job) -> None:
        self._links = {each.key: [move.link for move in each.moves] for each in job.runs.transitions}
        self._takers: dict[int, list[int]] = {}
        for key, links in self._links.items():
            for link in links:
                self._takers.setdefault(link, []).append(key)
        self.missing, self.wanted = set(range(len(job.model.links))), set(self._links)

    def links_of(self, run: Run) -> set[int]:
        return {link for key in run.keys for link in self._links[key]}

    def cross_off(self, run: Run) -> None:
        new = self.links_of(run) & self.missing
        self.missing -= new
        takers = (key for link in new for key in self._takers[link])
        self.wanted.difference_update([key for key in takers if self.missing.isdisjoint(self._links[key])])


def _without_redundant(runs: list[Run], gaps: _Gaps) -> list[Run]:
    links = [gaps.links_of(run) for run in runs]
    takers = Counter(link for taken in links for link in taken)
    needed = set(range(len(runs)))
    for number in sorted(needed, key=lambda each: len(links[each])):
        if all(takers[link] > 1 for link in links[number]):
            takers.subtract(links[number])
            needed.remove(number)
    return [runs[number] for number in sorted(needed)]


def _uncovered(model: Model, link: Link) -> Uncovered:
    source, target = model.nodes[link.source], model.nodes[link.target]
    edge = edge_taken(model, model.edges[link.edge])
    return Uncovered(source.name, target.name, edge, model.machines[source.machine].name)
