"""What a search's result says about places in the text."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from cyclone_py.diagnostics import Diagnostic
from cyclone_py.model.core import Model
from cyclone_py.report.claims import claim_line
from cyclone_py.report.lines import plain
from cyclone_py.report.values import move_text, via
from cyclone_py.report.witness import breach_text, fault_text
from cyclone_py.results import ClaimResult, EdgeTaken, Outcome, Path, Result, Verdict
from cyclone_py.source import Excerpt

# How many steps an edge's mark names, and how many a claim's mark links to.
_STEPS_NAMED, _STEPS_LINKED = 5, 100


class Level(Enum):
    BROKEN = auto()
    DOUBTFUL = auto()
    NOTE = auto()


class Step(NamedTuple):
    at: Excerpt
    text: str


class Mark(NamedTuple):
    level: Level
    at: Excerpt
    text: str
    # The run that shows it.
    steps: Sequence[Step] = ()


class Finding(NamedTuple):
    """All that the editor is told of one search."""

    outcome: Outcome
    verdict: Verdict
    headline: str
    report: str
    diagnostics: Sequence[Diagnostic] = ()
    marks: Sequence[Mark] = ()


def marks_of(result: Result, model: Model) -> list[Mark]:
    return list(dict.fromkeys(_Marker(result, model).marks()))


class _Marker:
    def __init__(self, result: Result, model: Model) -> None:
        self.result, self.model = result, model
        spec, excerpt = model.syntax, model.source.excerpt
        self._graph = excerpt(spec.name)
        names = [each.name for each in spec.invariants] + [each.name for each in spec.properties]
        self._claims = {name.text: excerpt(name) for name in names}
        self._edges = {(at.line, at.column): at for at in (excerpt(edge.span) for edge in model.edges)}

    def marks(self) -> Iterator[Mark]:
        result = self.result
        witnesses = [claim.witness for claim in result.claims if claim.witness]
        runs = witnesses or [run for run in (*result.paths[:1], result.early_breach) if run]
        if result.fault:
            steps = self._steps(result.paths[0])
            yield Mark(Level.BROKEN, result.fault.at, fault_text(result.fault, result.file), steps[:_STEPS_LINKED])
        for run in runs:
            yield from self._breaches(run)
        # The edges of several runs could not be told apart; each claim's mark links to those of its own.
        if runs:
            yield from self._taken_edges(runs[0])
        yield from (self._unbroken(claim) for claim in result.claims if claim.status != "broken")
        for doubt in result.doubts:
            steps = self._steps(doubt.run) if doubt.run else ()
            text = doubt.message + (f"\nTo mend it: {doubt.mend}" if doubt.mend else "")
            yield Mark(Level.DOUBTFUL, doubt.at or self._graph, text, steps[:_STEPS_LINKED])

    def _claim(self, name: str) -> Excerpt:
        """The built-in claim about deadlock has no text, so it marks the graph's name."""
        return self._claims.get(name, self._graph)

    def _edge(self, edge: EdgeTaken) -> Excerpt:
        return self._edges[edge.line, edge.column]

    def _breaches(self, run: Path) -> Iterator[Mark]:
        steps = self._steps(run)[:_STEPS_LINKED]
        for breach in run.broken:
            yield Mark(Level.BROKEN, self._claim(breach.invariant), breach_text(breach, None, self.model), steps)
        for each in run.waiting:
            if each.edge:
                yield Mark(Level.DOUBTFUL, self._edge(each.edge), f"{each.machine} {each.reason}".strip())

    def _unbroken(self, claim: ClaimResult) -> Mark:
        is_doubted = bool(self.result.doubts)
        level = Level.NOTE if claim.status == "proved" and not is_doubted else Level.DOUBTFUL
        return Mark(level, self._claim(claim.name), plain([claim_line(claim, is_doubted=is_doubted)]).strip())

    def _steps(self, run: Path) -> tuple[Step, ...]:
        return tuple(step for number in range(1, run.length + 1) for step in self._moves(run, number))

    def _moves(self, run: Path, number: int) -> Iterator[Step]:
        heading = f"step {number}" + (" (repeats)" if run.loop is not None and number > run.loop else "")
        if run.moves:
            yield from (Step(self._edge(move.edge), f"{heading}: {move_text(move)}") for move in run.moves[number])
        elif edge := run.edges[number]:
            text = f"{heading}: {run.nodes[number - 1]}->{run.nodes[number]} {via(run, number)}"
            yield Step(self._edge(edge), text.rstrip())

    def _taken_edges(self, run: Path) -> Iterator[Mark]:
        texts: dict[Excerpt, list[str]] = {}
        for step in self._steps(run):
            texts.setdefault(step.at, []).append(step.text)
        for at, steps in texts.items():
            more = [f"and {len(steps) - _STEPS_NAMED} more"] if len(steps) > _STEPS_NAMED else []
            yield Mark(Level.NOTE, at, "\n".join(steps[:_STEPS_NAMED] + more))
