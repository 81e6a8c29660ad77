"""Results in words. The first line of each uses Cyclone 1.10's wording, which scripts look for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import assert_never

from cyclone_py.model.core import GoalMode, Model
from cyclone_py.numerals import digits
from cyclone_py.report.claims import counterexamples, lessons, progress_text, proof_lines, summary_lines
from cyclone_py.report.comparison import comparison_lines
from cyclone_py.report.lines import (
    BAD,
    FAINT,
    OUTCOME_STYLES,
    STRONG,
    UNSURE,
    Block,
    Line,
    excerpt_lines,
    line,
    paragraphs,
)
from cyclone_py.report.table import DEFAULT_WIDTH, Layout
from cyclone_py.report.values import counted
from cyclone_py.report.witness import doubt_lines, headed_path, listed_path, path_details, run_text
from cyclone_py.results import Command, Consistency, Explanation, Path, Result, Uncovered

# What an unfinished search knows of the runs up to its depth, where it was not looking for the goal's path.
_NOT_FOUND_YET: Mapping[Command, str] = {"explore": "every state", "explain": "no run", "compare": "no difference"}


def result_lines(
    result: Result,
    model: Model | None,
    width: int = DEFAULT_WIDTH,
    *,
    show: Sequence[str] = (),
    lists_paths: bool = True,
) -> list[Block]:
    """A width of 0 leaves out the tables."""
    if result.verdict == "error":
        errors = sum(each.severity == "error" for each in result.diagnostics)
        return [line(f"{errors} error(s); nothing was checked.", BAD)]
    blocks = paragraphs(_Writer(result, Layout(result.file, model, width, show), lists_paths).parts())
    if result.defines:
        blocks.append(line(f"With {', '.join(f'{name} = {value}' for name, value in result.defines.items())}.", FAINT))
    return blocks


class _Writer:
    def __init__(self, result: Result, layout: Layout, lists_paths: bool) -> None:
        self.result, self.layout, self.lists_paths = result, layout, lists_paths
        self.style = OUTCOME_STYLES[result.outcome]
        model = layout.model
        self.goal = model.goal if model else None
        self.has_claims = bool(model and (model.invariants or model.properties))
        self.noun = "Counter-example" if self.has_claims else "Path"

    def parts(self) -> Iterator[Iterable[Block]]:
        result = self.result
        answer, caveats = list(self._answer()), list(self._caveats())
        if caveats and len(caveats[0]) == 1 and not result.claims:
            answer += caveats.pop(0)
        yield from (answer, *caveats)
        if result.outcome != "pass":
            yield from (summary_lines(result), *lessons(result.claims, self.layout))

    def _answer(self) -> Iterable[Block]:
        result = self.result
        if result.fault:
            return self.check()
        match result.command:
            case "check":
                return self.check()
            case "prove":
                return (
                    proof_lines(result)
                    if result.outcome == "pass"
                    else paragraphs(counterexamples(result, self.layout))
                )
            case "explain":
                return self.explanation()
            case "cover":
                return self.coverage()
            case "explore":
                return self.exploration()
            case "compare":
                return comparison_lines(result, self.layout)
            case _:
                assert_never(result.command)

    def _caveats(self) -> Iterator[list[Block]]:
        """Why there is no answer, or why the answer is worth less than it seems."""
        result = self.result
        heading = "Inconclusive" if result.outcome == "inconclusive" else "Note"
        if result.verdict == "unknown":
            yield list(self._unknown())
        elif result.reason and not result.early_breach and not result.doubts:
            yield [line(f"{heading}: {result.reason}.", UNSURE)]
        yield from (list(doubt_lines(heading, doubt, self.layout)) for doubt in result.doubts)

    def _unknown(self) -> Iterator[Line]:
        result = self.result
        yield line(f"Unknown Result: {result.reason}.", UNSURE)
        finding = _NOT_FOUND_YET.get(result.command, f"no {self.noun.lower()}")
        known = progress_text(result.progress, finding)
        if known and not any(claim.progress for claim in result.claims):
            yield line(f"So far: {known}.")

    def _shown(self, heading: str, path: Path, *, shows_length: bool = True) -> Iterator[Block]:
        return headed_path(heading, self.style, path, self.layout, self.result.fault, shows_length=shows_length)

    def _listed(self, *, shows_length: bool) -> Iterator[Block]:
        for number, path in enumerate(self.result.paths if self.lists_paths else ()):
            yield listed_path(number, path, shows_length=shows_length)
            if details := list(path_details(path, self.layout)):
                yield from (*details, line())

    def check(self) -> Iterator[Block]:
        result, goal = self.result, self.goal
        yield from _consistency(result.consistency) if result.consistency else ()
        if result.fault:
            yield from self._shown("Fault found", result.paths[0])
        elif goal and goal.mode is GoalMode.FIRST and result.paths:
            yield from self._shown(f"{self.noun} found", result.paths[0], shows_length=goal.shows_length)
        elif goal and result.count:
            yield from self._listed(shows_length=goal.mode is GoalMode.EACH)
            if result.verdict == "found" and result.is_truncated:
                yield line(f"Stopped at the limit of {result.count}; there are more.", self.style)
            elif result.verdict == "found":
                yield line(
                    f"Total {self.noun}(s):{' ' if goal.mode is GoalMode.EACH else ''}{digits(result.count)}",
                    self.style,
                )
        elif result.early_breach:
            yield from self._shown("Invariant broken short of the goal", result.early_breach)
            yield from (
                line(),
                line(
                    f"{result.outcome.capitalize()}: the goal has no counterexample, but {result.reason}.", self.style
                ),
            )
        elif result.verdict == "none" and not (result.consistency and result.consistency.cause):
            yield from self._nothing_found()

    def _nothing_found(self) -> Iterator[Block]:
        result = self.result
        if not self.has_claims:
            yield line("No Path found.", self.style)
        elif result.outcome == "pass":
            yield line("No Counter-example found.", self.style)
        elif result.outcome == "fail":
            yield line("A counterexample was expected, and the goal has none.", self.style)
        if result.outcome == "pass":
            beyond = {
                True: "Longer runs exist and were not checked"
                + ("; 'cyclone prove' covers every length." if self.has_claims else "."),
                False: "No run is longer.",
                None: "Whether longer runs exist was not settled.",
            }
            yield line(f"The bound is {result.bound} step(s). {beyond[result.longer_runs]}")
        elif not self.has_claims and result.outcome == "fail":
            yield line("'cyclone explain' says why.", FAINT)

    def exploration(self) -> Iterator[Line]:
        if found := self.result.exploration:
            yield line(f"Explored {counted(found.states, 'state')} and {counted(found.steps, 'step')}.", self.style)
            dead_ends = counted(found.dead_ends, "dead end") if found.dead_ends else "no dead end"
            yield line(f"The depth is {found.depth:,}, with {dead_ends}.")

    def explanation(self) -> Iterator[Block]:
        result, found = self.result, self.result.explanation
        if result.paths:
            yield line("The goal has a run, so there is nothing to explain.", self.style)
            yield from self._shown("For example", result.paths[0])
        elif found:
            yield line("The goal describes no run at all." if self.has_claims else "No Path found.", self.style)
            yield from self._culprits(found)
            if found.nearest:
                run = run_text(found.nearest, shows_length=False)
                yield line(f"The nearest length that has a path is {found.nearest.length}: {run}")
                if found.nearest.locations:
                    yield from path_details(found.nearest, self.layout)
            elif found.searched:
                yield line(f"No other length up to {found.searched} has a path either.")

    def _culprits(self, found: Explanation) -> Iterator[Block]:
        if found.reason:
            yield line(f"Reason: {found.reason}.")
        elif found.is_minimal:
            yield line(
                "These cannot hold together; without any one of them, the rest can:"
                if found.lines[1:]
                else "This alone rules out every path:"
            )
        else:
            yield line("These cannot hold together, though time ran out before the set was shown to be minimal:")
        for culprit in found.lines:
            yield line(f"{self.result.file}:{culprit.at.line}:{culprit.at.column}: {culprit.kind}", STRONG)
            yield from excerpt_lines(culprit.at, UNSURE)

    def coverage(self) -> Iterator[Block]:
        result, coverage = self.result, self.result.coverage
        if coverage is None:
            return
        yield from self._listed(shows_length=True)
        covered = coverage.edges - len(coverage.impossible) - len(coverage.undecided)
        yield line(
            f"{result.count} path(s) take {covered} of {coverage.edges} edge(s) within {result.bound} step(s).",
            self.style,
        )
        for heading, edges in (
            ("No run within the bound takes:", coverage.impossible),
            ("Not settled:", coverage.undecided),
        ):
            yield from (line(heading, STRONG), *map(self._uncovered, edges)) if edges else ()

    def _uncovered(self, gap: Uncovered) -> Line:
        return line(
            f"  {gap.machine + ': ' if gap.machine else ''}{gap.source}->{gap.target}  "
            f"{gap.edge.name + ' ' if gap.edge.name else ''}({self.result.file}:{gap.edge.line})"
        )


def _consistency(found: Consistency) -> Iterator[Block]:
    yield from (line("Checking consistency..."), line(f"Spec Consistency: {found.result} ({found.milliseconds} msc)"))
    if found.cause:
        yield line(f"Possible Cause: [ {''.join(f'(@label:{name}) ' for name in found.cause)}]")
    elif found.result != "unsure":
        yield line(f"Statement(s) Included: {found.included or 'nothing to be checked.'}")
