"""A mark in words, for a student who has the submission but not the checks."""

from collections.abc import Iterator
from dataclasses import replace

from cyclone_py.diagnostics import Diagnostic, Severity
from cyclone_py.grading.marking import Mark
from cyclone_py.grading.marks import Note, Row
from cyclone_py.report.comparison import comparison_lines, difference_text
from cyclone_py.report.lines import Block, diagnostic_lines, line, paragraphs, plain, printable
from cyclone_py.report.table import Layout
from cyclone_py.report.values import ValueWriter, counted, move_text
from cyclone_py.report.witness import breach_text, doubt_lines, fault_text, headed_path, run_text, waiting_lines
from cyclone_py.results import Doubt, Path, Result
from cyclone_py.source import Excerpt
from cyclone_py.syntax.kinds import Expectation

_WIDTH, _LONGEST_RUN = 100, 400
_VALUES_NAMED, _MOVES_NAMED, _ERRORS_NAMED = 12, 4, 3
_PARDON = "this costs no marks, since the checks replace that part"


def row_of(mark: Mark) -> Row:
    words = _Feedback(mark)
    return Row(
        check=mark.check.name,
        expected=mark.check.expected,
        worth=mark.check.worth,
        verdict=mark.result.verdict,
        status=mark.status,
        summary=printable("; ".join(words.summary())),
        details=plain(paragraphs(words.details())),
        notes=list(words.notes()),
        bound=_bound_of_pass(mark),
    )


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith("?") else ".")


def _bound_of_pass(mark: Mark) -> int | None:
    result = mark.result
    if mark.status != "pass" or result.verdict != "none" or result.longer_runs is False:
        return None
    return None if result.comparison and result.comparison.every_length else result.bound


def _located(diagnostic: Diagnostic) -> str:
    return printable(f"line {diagnostic.line}: {diagnostic.message}" if diagnostic.at else diagnostic.message)


def _without_later_lines(result: Result, own_lines: int) -> Result:
    """The lines after the submission's own are the check's. Every claim stands there."""

    def is_later(at: Excerpt | None) -> bool:
        return at is not None and at.line > own_lines

    def path(each: Path) -> Path:
        return each._replace(broken=[breach._replace(line=0) for breach in each.broken])

    def doubt(each: Doubt) -> Doubt:
        each = each._replace(run=each.run and path(each.run))
        return each._replace(at=None, mend=None) if is_later(each.at) else each

    diagnostics = [each for each in result.diagnostics if not is_later(each.at)]
    for each in result.diagnostics:
        if is_later(each.at) and each.severity is Severity.ERROR:
            diagnostics.append(Diagnostic(each.code, f"the check does not fit this spec: {each.message}"))
    return replace(
        result,
        diagnostics=list(dict.fromkeys(diagnostics)),
        paths=list(map(path, result.paths)),
        early_breach=result.early_breach and path(result.early_breach),
        doubts=list(map(doubt, result.doubts)),
    )


class _Feedback:
    def __init__(self, mark: Mark) -> None:
        self.mark, self.write = mark, ValueWriter(mark.model)
        self.result = result = _without_later_lines(mark.result, mark.own_lines) if mark.own_lines else mark.result
        self.layout = Layout(result.file, mark.model, _WIDTH)
        self.errors = [each for each in result.diagnostics if each.severity is Severity.ERROR]
        # The run that lost the mark. One that was asked for did not.
        self.path = next(iter(result.paths), None) if mark.status == "fail" else None
        self.path = self.path or result.early_breach

    def notes(self) -> Iterator[Note]:
        """A warning that a doubt repeats is left out."""
        file, doubted = self.result.file, {each.at for each in self.result.doubts}
        for each in self.result.diagnostics:
            if each.severity is Severity.WARNING and each.at not in doubted:
                yield Note(each.code, each.at, _located(each), plain(diagnostic_lines(file, each)))
        for each in self.mark.excused[:1]:
            details = plain([*diagnostic_lines(file, each), line(sentence(_PARDON))])
            yield Note(each.code, each.at, f"{_located(each)}; {_PARDON}", details)

    def summary(self) -> Iterator[str]:
        result = self.result
        if self.mark.status == "pass":
            if bound := _bound_of_pass(self.mark):
                yield f"passed for runs of up to {counted(bound, 'step')}, and longer ones were not checked"
        elif self.errors:
            yield from map(_located, self.errors[:_ERRORS_NAMED])
        elif self.path and result.comparison and result.comparison.only_in is not None:
            difference = difference_text(result.comparison, self.write).removesuffix(".")
            yield f"only {result.comparison.files[result.comparison.only_in]} has this run: {self._run(self.path)}"
            yield difference[0].lower() + difference[1:]
        elif self.path:
            yield from self._path_summary(self.path)
        elif self.mark.status == "inconclusive":
            yield from list(map(self._doubt_summary, result.doubts[:_ERRORS_NAMED])) or [result.reason or ""]
        elif self.mark.check.expected == Expectation.FOUND:
            yield "no path meets this check's goal"
        else:
            yield f"expected {self.mark.check.expected}"

    def _path_summary(self, path: Path) -> Iterator[str]:
        if fault := self.result.fault:
            yield fault_text(fault, self.result.file)
        yield from (breach_text(breach, None, self.mark.model) for breach in path.broken)
        yield from (plain([each]).strip() for each in waiting_lines(path.waiting))
        if path.broken or fault:
            yield f"path: {self._run(path)}"
            return
        yield f"a path that should not exist: {self._run(path)}"
        if path.values[-1]:
            yield f"it ends with {self.write.listing(path.values[-1], _VALUES_NAMED)}"

    def _run(self, path: Path) -> str:
        if path.locations:
            moves = [move_text(move) for step in path.moves for move in step]
            return run_text(path) + (f" ({', '.join(moves)})" if 0 < len(moves) <= _MOVES_NAMED else "")
        cycle = "" if path.loop is None else f", repeating from step {path.loop}"
        picks = [f"; step {step} picks {self.write.listing(each)}" for step, each in enumerate(path.picks) if each]
        text = f"{path}{cycle}{''.join(picks)}"
        return text if len(text) <= _LONGEST_RUN else text[:_LONGEST_RUN] + "..."

    def _doubt_summary(self, doubt: Doubt) -> str:
        place = f"line {doubt.at.line}: " if doubt.at else ""
        run = f"; path: {self._run(doubt.run)}" if doubt.run else ""
        return place + doubt.message + run + (f"; to mend it: {doubt.mend}" if doubt.mend else "")

    def details(self) -> Iterator[list[Block]]:
        result = self.result
        if self.mark.status == "pass":
            return
        if self.errors:
            yield [each for error in self.errors for each in diagnostic_lines(self.result.file, error)]
        elif result.comparison and result.comparison.only_in is not None:
            yield list(comparison_lines(result, self.layout))
        elif self.path:
            heading = "Counter-example" if self.path.broken else "This run should not exist"
            yield list(headed_path(heading, "", self.path, self.layout, result.fault))
        elif self.mark.status == "inconclusive":
            yield from (list(doubt_lines("Not earned", doubt, self.layout)) for doubt in result.doubts)
