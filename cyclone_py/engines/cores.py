"""Finds a minimal set of switches with which a system has no run."""

from collections.abc import Iterator, Sequence
from typing import Any

from cyclone_py.budget import Meter
from cyclone_py.model.terms import Term
from cyclone_py.smt.encoding import choose_encoding
from cyclone_py.smt.printer import disjunction
from cyclone_py.smt.session import Session
from cyclone_py.system.core import System


def shrinking_cores(context: Any, system: System, lengths: Sequence[int], meter: Meter) -> Iterator[list[Term] | None]:
    """Ever smaller sets that leave no run; the last is minimal. Earlier switches are dropped first."""
    # With lines switched off, a ranged int may leave the range that narrowing relies on.
    has_ranges = any(cell.value.type.kind == "int" and cell.value.type.limits for cell in system.cells)
    session = Session(context, system, choose_encoding(system, may_narrow=not has_ranges), meter, lengths)
    unrolling = session.unrolling
    yield from session.reach(lengths[-1])
    unrolling.add(
        disjunction(
            [f"(and {unrolling.live(k)} {unrolling.ending(k)})" for k in lengths if unrolling.shape.has_walk(k)]
        )
    )
    names = {switch: unrolling.text.symbol(switch, 0) for switch in system.switches}
    core = list(system.switches)
    for candidate in (None, *system.switches):
        if candidate is None or candidate in core:
            rest = [switch for switch in core if switch is not candidate]
            if not (yield from session.check(*[names[switch] for switch in rest])):
                needed = session.solver.core()
                core = [switch for switch in rest if needed is None or names[switch] in needed]
                yield core
