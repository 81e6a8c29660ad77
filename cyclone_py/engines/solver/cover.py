"""Runs that take transitions which no run has taken yet, for systems whose choices are too many to sweep."""

from collections.abc import Collection

from cyclone_py.budget import Meter
from cyclone_py.engines.protocol import Search
from cyclone_py.engines.solver.bounded import by_key
from cyclone_py.smt.encoding import fastest_encoding
from cyclone_py.smt.session import Literal, Session
from cyclone_py.smt.solver import Context
from cyclone_py.system.core import Query, Run, System


class Cover:
    """A shortest run to a wanted transition is followed by longer ones that begin with it, for `extension` effort."""

    def __init__(self, context: Context, system: System, bound: int, wanted: Collection[int], extension: float) -> None:
        query = Query(system, ())
        self._session, self._transitions = Session(context, query, fastest_encoding(query)), by_key(system)
        self._bound, self._wanted, self._extension = bound, wanted, extension
        # No earlier step can take a wanted transition.
        self._earliest = 1
        # The step that is tried next, and how the run that is being extended begins.
        self._step, self._prefix = 1, list[Literal]()
        self._extends_until = 0.0

    def resume(self, meter: Meter) -> Run | None:
        session = self._session
        while wanted := [each for key, each in self._transitions.items() if key in self._wanted]:
            if self._prefix and (self._step > self._bound or meter.spent >= self._extends_until):
                self._step, self._prefix = self._earliest, []
            if self._step > self._bound:
                break
            session.reach(self._step, meter)
            takes_wanted = session.takes_one_of(wanted, self._step)
            if takes_wanted and session.is_possible([takes_wanted, *self._prefix], meter):
                return self._take_run(meter)
            self._step += 1
        return None

    def _take_run(self, meter: Meter) -> Run:
        run = self._session.run(self._step, self._wanted)
        if not self._prefix:
            self._earliest, self._extends_until = run.length, meter.spent + self._extension
        self._step, self._prefix = (
            run.length + 1,
            [self._session.begins_with(map(self._transitions.__getitem__, run.keys))],
        )
        return run


class TakenKeys:
    def __init__(self, runs: Search[Run | None]) -> None:
        self._runs = runs

    def resume(self, meter: Meter) -> Collection[int] | None:
        run = self._runs.resume(meter)
        return None if run is None else run.keys
