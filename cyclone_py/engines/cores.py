"""Finds a minimal set of switches with which a system has no run."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from cyclone_py.budget import Meter
from cyclone_py.engines import sweep
from cyclone_py.engines.choice import Engines, only
from cyclone_py.smt.encoding import choose_encoding
from cyclone_py.smt.printer import disjunction
from cyclone_py.smt.session import Session
from cyclone_py.system.core import System
from cyclone_py.system.simplify import simplify, without_unread_cells
from cyclone_py.terms.term import FALSE, TRUE, Term
from cyclone_py.terms.types import Kind


class _Trial(NamedTuple):
    """`core` is a part of the switches on trial that leaves no run, or None if they all allow one."""

    core: Sequence[Term] | None


def shrinking_cores(engines: Engines, system: System, lengths: Sequence[int]) -> Iterator[Sequence[Term]]:
    """Ever smaller sets that leave no run; the last is minimal. Earlier switches are dropped first."""
    system = without_unread_cells(system)
    # The solver can drop many switches at once, but the sweep is often quicker to show that no run is left.
    ways: dict[str, Callable[..., Iterator[_Trial | None]]] = {
        "smt": _SolvedTrials(engines.z3(), system, lengths).trial,
        "sweep": partial(_swept_trial, system, lengths),
    }
    core, leader = system.switches, "smt"
    for candidate in (None, *system.switches):
        if candidate is None or candidate in core:
            rest = [switch for switch in core if switch is not candidate]
            trial = only(engines.race({name: partial(ways[name], rest) for name in (leader, *ways)}))
            if trial and trial.core is not None:
                core, leader = trial.core, engines.latest
                yield core


def _swept_trial(system: System, lengths: Sequence[int], on: Sequence[Term], meter: Meter) -> Iterator[_Trial | None]:
    terms, positions = system.terms, dict.fromkeys(system.switches, FALSE) | dict.fromkeys(on, TRUE)
    fixed = system.with_actions(lambda action: action.substituted(terms, positions))
    fixed = fixed._replace(condition=terms.substitute([system.condition], positions)[0], switches=())
    for run in sweep.shortest(simplify(fixed), lengths, meter):
        yield run and _Trial(None)
    yield _Trial(on)


class _SolvedTrials:
    """One unrolling serves every trial."""

    def __init__(self, context: Any, system: System, lengths: Sequence[int]) -> None:
        self.context, self.system, self.lengths = context, system, lengths
        self._session: Session | None = None
        self._has_endings = False

    def trial(self, on: Sequence[Term], meter: Meter) -> Iterator[_Trial | None]:
        system = self.system
        if self._session is None:
            # With lines switched off, a ranged int may leave the range that narrowing relies on.
            has_ranges = any(cell.value.type.kind is Kind.INT and cell.value.type.limits for cell in system.cells)
            encoding = choose_encoding(system, may_narrow=not has_ranges)
            self._session = Session(self.context, system, encoding, meter, self.lengths)
        session, unrolling = self._session, self._session.unrolling
        session.meter = meter
        yield from session.reach(self.lengths[-1])
        if not self._has_endings:
            self._has_endings = True
            possible = filter(unrolling.shape.has_walk, self.lengths)
            unrolling.add(disjunction([f"(and {unrolling.live(k)} {unrolling.ending(k)})" for k in possible]))
        names = {switch: unrolling.text.symbol(switch, 0) for switch in on}
        if (yield from session.check(*names.values())):
            yield _Trial(None)
        else:
            needed = session.solver.core()
            yield _Trial([switch for switch in on if needed is None or names[switch] in needed])
