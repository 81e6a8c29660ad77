"""Proofs for runs of every length: k-induction, and the check of an invariant that Spacer found."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from cyclone_py.budget import Meter, OutOfTime, Undecided
from cyclone_py.smt.encoding import Encoding, choose_encoding
from cyclone_py.smt.printer import conjunction, disjunction
from cyclone_py.smt.session import Session
from cyclone_py.system.core import Run, System, alarm_system
from cyclone_py.terms.intervals import Interval
from cyclone_py.terms.term import Term

_DEPTHS_TRIED = (*range(1, 9), 12, 16, 24, 32)
_QUICK_DEPTH, _QUICK_EFFORT = 2, 60_000


class Inductive(NamedTuple):
    """`strengthening` gives each node a condition that the proof assumed and a separate query confirmed."""

    depth: int | None
    strengthening: Sequence[Term] = ()


class _Induction:
    """The step case: k steps that are no answer cannot lead to one."""

    def __init__(self, context: Any, system: System, encoding: Encoding, meter: Meter) -> None:
        self.base = Session(context, system, encoding, meter)
        self.step = Session(context, system, encoding, meter, from_anywhere=True)
        self.ranges = {
            cell: encoding.ranges[cell]
            for cell in system.cells
            if encoding.ranges.get(cell, cell.bounds) != cell.bounds
        }
        self._within_ranges = ""
        self._bad: list[str] = []

    def breaks_at(self, length: int) -> Generator[None, None, bool]:
        """The base case for one length."""
        yield from self.base.reach(length)
        ending = self.base.unrolling.ending(length)
        if (yield from self.base.check(self.base.assumption(f"(and {self.base.unrolling.live(length)} {ending})"))):
            return True
        self.base.unrolling.add(f"(not {ending})")
        return False

    def holds_at(self, depth: int, *, with_ranges: bool) -> Generator[None, None, bool]:
        session, unrolling = self.step, self.step.unrolling
        yield from session.reach(depth)
        self._within_ranges = self._within_ranges or session.assumption(unrolling.within(self.ranges, 0))
        while len(self._bad) <= depth:
            if self._bad:
                unrolling.add(f"(not {self._bad[-1]})")
            self._bad.append(unrolling.ending(len(self._bad)))
        goal = session.assumption(f"(and {unrolling.live(depth)} {self._bad[depth]})")
        return not (yield from session.check(goal, *[self._within_ranges] * with_ranges))


def rules_out_quickly(context: Any, system: System, encoding: Encoding, meter: Meter) -> Generator[None, None, bool]:
    """A short try at showing that the alarm never goes off, which settles every length at once."""
    if not system.is_safety:
        return False
    wider = alarm_system(system)
    brief = Meter(meter.budget, _QUICK_EFFORT + 200 * len(system.roots()))

    def attempt() -> Generator[None, None, bool]:
        induction = _Induction(context, wider, encoding, brief)
        for depth in range(1, _QUICK_DEPTH + 1):
            if (yield from induction.holds_at(depth, with_ranges=True)):
                for length in range(depth):
                    if (yield from induction.breaks_at(length)):
                        return False
                return True
        return False

    is_proved = False
    try:
        next(attempt())
    except StopIteration as end:
        is_proved = end.value
    except OutOfTime:
        raise
    except Undecided:
        pass
    if meter.spend(brief.spent):
        yield None
    return is_proved


def k_induction(context: Any, system: System, meter: Meter) -> Iterator[Run | Inductive | None]:
    """Deepens until it has a proof or a shortest run. A failed step case is neither."""
    encoding = choose_encoding(system, may_narrow=False)
    induction, can_step = _Induction(context, system, encoding, meter), True
    for length in count():
        meter.budget.position = (length, 0)
        if (yield from induction.breaks_at(length)):
            yield induction.base.run(length)
            return
        depth = length + 1
        # A deep step case is dear and rarely works, so the search for a run gets ahead of it.
        if not can_step or depth not in _DEPTHS_TRIED:
            continue
        try:
            if not (yield from induction.holds_at(depth, with_ranges=True)):
                continue
            is_plain = not induction.ranges or (yield from induction.holds_at(depth, with_ranges=False))
        except OutOfTime:
            raise
        except Undecided:
            can_step = False
            continue
        facts = [] if is_plain else [_as_term(system, induction.ranges)] * len(system.names)
        if facts and not (yield from is_inductive(context, system._replace(finish={}), facts, meter)):
            raise Undecided("the proven ranges did not pass their second check")
        yield Inductive(depth, facts)
        return


def _as_term(system: System, ranges: Mapping[Term, Interval]) -> Term:
    terms = system.terms
    ends = [(terms.const(low), cell) for cell, (low, _) in ranges.items() if isinstance(low, int)]
    ends += [(cell, terms.const(high)) for cell, (_, high) in ranges.items() if isinstance(high, int)]
    return terms.and_(*[terms.less(low, high, or_equal=True) for low, high in ends])


def spacer(context: Any, system: System, meter: Meter) -> Iterator[Inductive | None]:
    from cyclone_py.smt.horn import find_invariant

    invariant = yield from find_invariant(context, system, meter)
    if not (yield from is_inductive(context, system, invariant, meter)):
        raise Undecided("Spacer's invariant did not pass its second check")
    yield Inductive(None, invariant)


def is_inductive(context: Any, system: System, invariant: Sequence[Term], meter: Meter) -> Generator[None, None, bool]:
    """Whether the nodes' conditions hold at the start, survive every step, and allow no finish."""
    encoding = choose_encoding(system, may_narrow=False)._replace(logic="hard")
    for from_anywhere in (False, True):
        session = Session(context, system, encoding, meter, from_anywhere=from_anywhere)
        unrolling = session.unrolling
        yield from session.reach(1)
        first, second = (
            conjunction(
                [
                    f"(=> {unrolling.at_any([node], step)} {unrolling.holds(term, step)})"
                    for node, term in enumerate(invariant)
                ]
            )
            for step in (0, 1)
        )
        flaws = [unrolling.ending(0), f"(not {second})"]
        unrolling.add(f"(and {first} {disjunction(flaws)})" if from_anywhere else f"(not {first})")
        if (yield from session.check()):
            return False
    return True
