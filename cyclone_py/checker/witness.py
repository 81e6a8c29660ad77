"""Replays an engine's run, and gives it as the user's path."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from cyclone_py.checker.narration import Narrator
from cyclone_py.diagnostics import Code, Diagnostic, InternalError
from cyclone_py.model.core import Check, CheckKind, Claim, Model
from cyclone_py.results import Path
from cyclone_py.system.core import Query, Run
from cyclone_py.system.replay import Refused, Replay, Trace


class Replayed(NamedTuple):
    trace: Trace
    replay: Replay


class Witnesses:
    """For the runs of one query. Their paths name the breaches of `invariants`."""

    def __init__(self, model: Model, query: Query, invariants: Sequence[Claim] = ()) -> None:
        self.model, self.query, self.invariants = model, query, invariants
        self.warnings: dict[Diagnostic, None] = {}
        self._transitions = {each.key: each for each in query.system.transitions}

    @cached_property
    def narrator(self) -> Narrator:
        return Narrator(self.model)

    def confirm(self, run: Run) -> Replayed:
        try:
            replayed = self.replayed(run)
        except Refused as refusal:
            raise InternalError(f"a witness failed its replay: {refusal}") from None
        if replayed.replay.arbitrary:
            self.warnings[self._arbitrary_warning(replayed.replay)] = None
        return replayed

    def replayed(self, run: Run) -> Replayed:
        """Raises Refused."""
        replay = Replay(self.query.system, run)
        trace = replay.whole(self._transitions)
        if self.query.endings:
            replay.end(self.query, trace)
        return Replayed(trace, replay)

    def path(self, run: Run) -> Path:
        return self.describe(self.confirm(run))

    def describe(self, replayed: Replayed) -> Path:
        return self.narrator.path(*replayed, self.invariants, self.query.alarm)

    def _arbitrary_warning(self, replay: Replay) -> Diagnostic:
        check = replay.undefined or next(_definedness_checks(self.model), None)
        message = "the witness relies on a division by zero or an undefined power, whose value is arbitrary"
        place = self.model.source.excerpt(check.span if check else self.model.syntax.name)
        return Diagnostic(Code.DIVISION_BY_ZERO, message, place)


def _definedness_checks(model: Model) -> Iterator[Check]:
    """Those that a step need not pass by itself: an else edge relies on the other guards."""
    readings = [edge.guard_reading for edge in model.edges] + [claim.reading.checks for claim in model.invariants]
    return (check for checks in readings for check in checks if check.kind is CheckKind.DEFINED)
