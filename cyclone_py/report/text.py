"""Results in words. The first line of each uses Cyclone 1.10's wording, which scripts look for."""

from collections.abc import Iterator

from cyclone_py.model.core import GoalMode, Model
from cyclone_py.report.lines import BAD, FAINT, OUTCOME_STYLES, STRONG, UNSURE, Block, Line, excerpt_lines, line
from cyclone_py.report.table import witness_table
from cyclone_py.report.values import ValueWriter, digits, exact
from cyclone_py.results import Breach, Consistency, Explanation, Fault, Path, Result, Uncovered

DEFAULT_WIDTH = 120
_VALUES_NAMED = 12


def listed_path(number: int, path: Path, *, shows_length: bool = False) -> Line:
    text = f"Path {number}: {f'<{path.length}> ' * shows_length}{path}"
    if any(path.picks) and not path.values:
        picks = (
            f"{step}: " + ", ".join(f"{name} = {exact(value)}" for name, value in each.items())
            for step, each in enumerate(path.picks)
            if each
        )
        text += f"  ({'; '.join(picks)})"
    return line(text + (f"  [class of {digits(path.class_size)}]" if path.class_size else ""))


def breach_text(breach: Breach, file: str | None, model: Model | None) -> str:
    place = f" ({file}:{breach.line})" if file else ""
    values = f", but {ValueWriter(model).listing(breach.values, _VALUES_NAMED)}" if breach.values else ""
    return f"invariant {breach.invariant} breaks at step {breach.step}{place}: {breach.claim}{values}"


def fault_text(fault: Fault, file: str) -> str:
    picks = f" with {ValueWriter(None).listing(fault.picks)}" if fault.picks else ""
    return f"{fault.kind} fault at step {fault.step} ({file}:{fault.at.line}:{fault.at.column}): {fault.message}{picks}"


def path_details(file: str, path: Path, model: Model | None, width: int, fault: Fault | None = None) -> Iterator[Block]:
    """A width of 0 leaves out the table."""
    yield from (line(breach_text(breach, file, model), BAD) for breach in path.broken)
    if fault:
        yield line(fault_text(fault, file), BAD)
        yield from excerpt_lines(fault.at, BAD)
    if width and path.values and (table := witness_table(path, model, width, fault and fault.step)):
        yield from (line(), *table)
    if path.unchecked:
        yield line(f"Replay took parts of this path from the solver: {'; '.join(path.unchecked)}.", UNSURE)


def result_lines(result: Result, model: Model | None, width: int = DEFAULT_WIDTH) -> list[Block]:
    if result.verdict == "error":
        errors = sum(each.severity == "error" for each in result.diagnostics)
        return [line(f"{errors} error(s); nothing was checked.", BAD)]
    writer = _Writer(result, model, width)
    parts = {"check": writer.check, "prove": writer.proof, "explain": writer.explanation, "cover": writer.coverage}
    lines = list(parts["check" if result.fault else result.command]())
    if result.verdict == "unknown":
        lines.append(line(f"Unknown Result: {result.reason}.", UNSURE))
    elif result.reason and not result.early_breach:
        lines.append(
            line(f"{'Inconclusive' if result.outcome == 'inconclusive' else 'Note'}: {result.reason}.", UNSURE)
        )
    return lines


class _Writer:
    def __init__(self, result: Result, model: Model | None, width: int) -> None:
        self.result, self.model, self.width = result, model, width
        self.style = OUTCOME_STYLES[result.outcome]
        self.goal = model.goal if model else None
        self.noun = "Counter-example" if model and model.invariants else "Path"

    def _shown(self, heading: str, path: Path, *, shows_length: bool = True) -> Iterator[Block]:
        yield [(heading, self.style), (f": {f'<{path.length}> ' * shows_length}{path}", "")]
        yield from path_details(self.result.file, path, self.model, self.width, self.result.fault)

    def _listed(self, *, shows_length: bool) -> Iterator[Block]:
        for number, path in enumerate(self.result.paths):
            yield listed_path(number, path, shows_length=shows_length)
            if details := list(path_details(self.result.file, path, self.model, self.width)):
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
                    f"Total {self.noun}(s):{' ' * (goal.mode is GoalMode.EACH)}{digits(result.count)}", self.style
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
        if self.noun == "Path":
            yield line("No Path found.", self.style)
        elif result.outcome == "pass":
            yield line("No Counter-example found.", self.style)
        elif result.outcome == "fail":
            yield line("A counterexample was expected, and the goal has none.", self.style)
        if result.outcome == "pass":
            beyond = {
                True: "Longer runs exist and were not checked"
                + ("; 'cyclone prove' covers every length." if self.noun != "Path" else "."),
                False: "No run is longer.",
                None: "Whether longer runs exist was not settled.",
            }
            yield line(f"The bound is {result.bound} step(s). {beyond[result.longer_runs]}")
        elif self.noun == "Path" and result.outcome == "fail":
            yield line("'cyclone explain' says why.", FAINT)

    def proof(self) -> Iterator[Block]:
        result, proof = self.result, self.result.proof
        if result.paths:
            yield from self._shown("Counter-example found", result.paths[0])
        elif proof and self.model and result.outcome == "pass":
            claims = ", ".join(claim.name or "" for claim in self.model.invariants) or "no range or index fault"
            yield [("Proved for runs of every length", self.style), (f": {claims}", "")]
            yield line(f"By {proof.method} ({proof.detail})" + (", with:" if proof.strengthening else "."))
            yield from (line(f"  {each}") for each in proof.strengthening)

    def explanation(self) -> Iterator[Block]:
        result, found = self.result, self.result.explanation
        if result.paths:
            yield line("The goal has a run, so there is nothing to explain.", self.style)
            yield from self._shown("For example", result.paths[0])
        elif found:
            yield line("No Path found." if self.noun == "Path" else "The goal describes no run at all.", self.style)
            yield from self._culprits(found)
            if found.nearest:
                yield line(f"The nearest length that has a path is {found.nearest.length}: {found.nearest}")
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
            f"  {gap.source}->{gap.target}  "
            f"{gap.edge.name + ' ' if gap.edge.name else ''}({self.result.file}:{gap.edge.line})"
        )


def _consistency(found: Consistency) -> Iterator[Block]:
    yield from (line("Checking consistency..."), line(f"Spec Consistency: {found.result} ({found.milliseconds} msc)"))
    if found.cause:
        yield line(f"Possible Cause: [ {''.join(f'(@label:{name}) ' for name in found.cause)}]")
    elif found.result != "unsure":
        yield line(f"Statement(s) Included: {found.included or 'nothing to be checked.'}")
