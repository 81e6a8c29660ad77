"""Bounded model checking: one incremental solver, one length or block of lengths at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.protocol import Answer, Found, Listed, NoneWithin, Search, Trial
from cyclone_py.smt.encoding import fastest_encoding
from cyclone_py.smt.session import Session
from cyclone_py.smt.solver import Context
from cyclone_py.system.core import Query, Run, StepLabel, System, Transition, step_label
from cyclone_py.terms.term import Term

# Lengths past this are tried in growing blocks, since every solver call costs time in proportion to the length.
_SINGLY_UP_TO = 32


class BoundedSearch:
    """One run for each length that has one, or for each path, shortest first."""

    def __init__(
        self, context: Context, query: Query, lengths: Sequence[int], *, gives_every_path: bool = False
    ) -> None:
        self._session = Session(context, query, fastest_encoding(query), lengths)
        self._lengths, self._gives_every_path = lengths, gives_every_path
        self._transitions = by_key(query.system)
        self._blocks = _blocks(filter(self._session.shape.has_walk, lengths))
        # The blocks that have been begun, the next one last.
        self._open: list[Sequence[int]] = []
        self._has_found = False

    def resume(self, meter: Meter) -> Run | None:
        while block := self._next_block():
            meter.budget.position = (block[0], self._lengths[-1])
            has_run = self._has_run(block, meter)
            self._open.pop()
            if not has_run:
                self._rule_out(block, meter)
            elif len(block) > 1:
                self._open += [block[len(block) // 2 :], block[: len(block) // 2]]
            else:
                return self._take_run(block[0], meter)
        return None

    def _next_block(self) -> Sequence[int]:
        self._open = self._open or [next(self._blocks, ())]
        return self._open[-1]

    def _has_run(self, block: Sequence[int], meter: Meter) -> bool:
        session = self._session
        session.reach(block[-1], meter)
        ends = session.any_of([session.ends_at(length) for length in block])
        if len(self._lengths) > 1:
            return session.is_possible([ends], meter)
        # As a fact, and not an assumption, it lets Z3 simplify.
        session.require(ends)
        return session.is_possible([], meter)

    def _rule_out(self, block: Sequence[int], meter: Meter) -> None:
        """That no run of these lengths is an answer helps with the longer ones."""
        if not self._has_found:
            meter.safe_depth = block[-1]
            for length in block:
                self._session.require(self._session.does_not_end_at(length))

    def _take_run(self, length: int, meter: Meter) -> Run:
        run, self._has_found = self._session.answer(length), True
        if self._gives_every_path:
            self._session.forbid(path_of(run, self._transitions))
            self._open.append([length])
        meter.spend(costs.SOLVED_RUN + costs.SOLVED_STEP * length)
        return run


def _blocks(lengths: Iterable[int]) -> Iterator[Sequence[int]]:
    block: list[int] = []
    for length in lengths:
        if block and length > block[0] + max(0, block[0] - _SINGLY_UP_TO) // 2:
            yield block
            block = []
        block.append(length)
    yield block


def by_key(system: System) -> dict[int, Transition]:
    return {each.key: each for each in system.transitions}


def path_of(run: Run, transitions: dict[int, Transition]) -> tuple[StepLabel, ...]:
    return tuple([step_label(transitions[key], inputs) for key, inputs in zip(run.keys, run.inputs[1:])])


class Shortest:
    def __init__(self, runs: Search[Run | None]) -> None:
        self._runs = runs

    def resume(self, meter: Meter) -> Answer:
        run = self._runs.resume(meter)
        return NoneWithin() if run is None else Found(run)


class Paths:
    def __init__(self, system: System, runs: Search[Run | None]) -> None:
        self._transitions, self._runs = by_key(system), runs

    def resume(self, meter: Meter) -> Listed | None:
        run = self._runs.resume(meter)
        return None if run is None else Listed(path_of(run, self._transitions), run)


class Count:
    """The solver can count only by listing."""

    def __init__(self, paths: Search[Listed | None], confirm: Callable[[Run], object]) -> None:
        self._paths, self._confirm, self._total = paths, confirm, 0

    def resume(self, meter: Meter) -> int:
        while path := self._paths.resume(meter):
            assert path.run
            self._confirm(path.run)
            self._total += 1
        return self._total


class SwitchTrial:
    def __init__(self, session: Session, lengths: Sequence[int], on: Sequence[Term]) -> None:
        self._session, self._lengths, self._on = session, lengths, on

    def resume(self, meter: Meter) -> Trial:
        session = self._session
        session.reach(self._lengths[-1], meter)
        session.require(
            session.any_of([session.ends_at(each) for each in filter(session.shape.has_walk, self._lengths)])
        )
        conflict = session.conflict(map(session.is_on, self._on), meter)
        return Trial(None if conflict is None else [each for each in self._on if session.is_on(each) in conflict])
