"""Bounded model checking: one incremental solver, one length or block of lengths at a time."""

from collections.abc import Generator, Iterator, Sequence
from typing import Any

from cyclone_py.budget import Meter
from cyclone_py.engines.induction import rules_out_quickly
from cyclone_py.engines.listing import Listed
from cyclone_py.engines.tour import tours
from cyclone_py.smt.encoding import choose_encoding
from cyclone_py.smt.printer import conjunction, disjunction
from cyclone_py.smt.session import Session
from cyclone_py.system.core import Run, System, pick_label
from cyclone_py.system.shape import Shape, is_tour

_INDUCTION_PAYS_FROM = 10
# Lengths past this are tried in growing blocks, since every solver call costs time in proportion to the length.
_SINGLY_UP_TO = 32


class _Search:
    def __init__(self, context: Any, system: System, lengths: Sequence[int], meter: Meter) -> None:
        self.context, self.system, self.lengths, self.meter = context, system, lengths, meter
        self.encoding = choose_encoding(system)
        self.session = Session(context, system, self.encoding, meter, lengths)
        self._endings: dict[int, tuple[str, str]] = {}

    def is_hopeless(self) -> Generator[None, None, bool]:
        if self.lengths[-1] < _INDUCTION_PAYS_FROM:
            return False
        return (yield from rules_out_quickly(self.context, self.system, self.encoding, self.meter))

    def exists(self, block: Sequence[int]) -> Generator[None, None, bool]:
        session, unrolling = self.session, self.session.unrolling
        self.meter.budget.position = (block[0], self.lengths[-1])
        yield from session.reach(block[-1])
        for length in block:
            if length not in self._endings:
                ending = unrolling.ending(length)
                self._endings[length] = ending, session.assumption(f"(and {unrolling.live(length)} {ending})")
        literals = [self._endings[length][1] for length in block]
        if len(self.lengths) == 1:
            unrolling.add(literals.pop())
        elif len(literals) > 1:
            literals = [session.assumption(disjunction(literals))]
        if (yield from session.check(*literals)):
            return True
        # No run of these lengths is an answer, which the longer ones can use as a fact.
        unrolling.add(conjunction([f"(not {self._endings[length][0]})" for length in block]))
        return False

    def ending_literal(self, length: int) -> str:
        return self._endings[length][1]

    def within(self, block: Sequence[int]) -> Generator[int | None, None, None]:
        """Each length of the block that has a run, while the solver holds that run."""
        if (yield from self.exists(block)):
            if len(block) == 1:
                yield block[0]
            else:
                yield from self.within(block[: len(block) // 2])
                yield from self.within(block[len(block) // 2 :])

    def answered_lengths(self) -> Generator[int | None, None, None]:
        if (yield from self.is_hopeless()):
            return
        block: list[int] = []
        for length in filter(self.session.unrolling.shape.has_walk, self.lengths):
            if block and length > block[0] + max(0, block[0] - _SINGLY_UP_TO) // 2:
                yield from self.within(block)
                block = []
            block.append(length)
        yield from self.within(block) if block else ()


def unrolled(context: Any, system: System, lengths: Sequence[int], meter: Meter) -> Iterator[Run | None]:
    """One run for each length that has one, shortest first."""
    if not any(map(Shape(system).has_walk, lengths)):
        return
    if is_tour(system, lengths):
        for run in tours(context, system, meter):
            yield run
            if run:
                return
        return
    search = _Search(context, system, lengths, meter)
    for length in search.answered_lengths():
        yield None if length is None else search.session.run(length)


def unrolled_paths(context: Any, system: System, lengths: Sequence[int], meter: Meter) -> Iterator[Listed | None]:
    """Every path once, shortest first. Each is blocked once it is found."""
    moves = {move.key: move for move in system.all_moves()}

    def listed(run: Run) -> Listed:
        taken = [moves[key] for key in run.keys]
        labels = [
            pick_label(move, [inputs[pick] for pick in move.gate.choices]) for move, inputs in zip(taken, run.inputs)
        ]
        return Listed(tuple((move.target, label) for move, label in zip(taken, labels)), run)

    if is_tour(system, lengths):
        yield from (run and listed(run) for run in tours(context, system, meter))
        return
    search = _Search(context, system, lengths, meter)
    for length in search.answered_lengths():
        if length is None:
            yield None
            continue
        session, ends_here = search.session, search.ending_literal(length)
        while True:
            run = session.run(length)
            meter.spend(200 + 20 * length)
            yield listed(run)
            steps = [session.same_step(moves[key], run.inputs[step], step) for step, key in enumerate(run.keys)]
            session.unrolling.add(f"(not {conjunction([ends_here, *steps])})")
            if not (yield from session.check(ends_here)):
                break
