"""Makes one job's searches, which share a Z3 context."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from cyclone_py.engines import costs
from cyclone_py.engines.protocol import Answer, Listed, Search, StateGraph, Trial
from cyclone_py.engines.solver.abstraction import Abstraction
from cyclone_py.engines.solver.bounded import BoundedSearch, Count, Paths, Shortest, SwitchTrial
from cyclone_py.engines.solver.cover import Cover, TakenKeys
from cyclone_py.engines.solver.induction import KInduction, ShortInduction, Spacer, StepToEnding
from cyclone_py.engines.solver.tour import Tours
from cyclone_py.smt.encoding import fastest_encoding, plain_encoding
from cyclone_py.smt.session import Session
from cyclone_py.smt.solver import Context, Rates
from cyclone_py.system.core import Assignment, Query, Run, System
from cyclone_py.system.shape import is_tour
from cyclone_py.system.symmetry import with_ordered_picks
from cyclone_py.terms.term import Term
from cyclone_py.terms.types import Kind


class Searches:
    def __init__(self) -> None:
        rates = Rates(
            costs.SMT_CHARACTERS,
            costs.SOLVER_RESOURCES,
            costs.POLYNOMIAL_RESOURCES,
            costs.SPACER_RESOURCES,
            costs.SOLVER_CALL,
        )
        self.context = Context(rates)

    def induction(self, query: Query) -> Search[Answer]:
        return KInduction(self.context, query)

    def short_induction(self, query: Query) -> Search[Answer]:
        return ShortInduction(self.context, query)

    def spacer(self, query: Query, *, is_short_cut: bool) -> Search[Answer]:
        return Spacer(self.context, query, is_short_cut=is_short_cut)

    def abstraction(self, system: System, predicates: Sequence[Term]) -> StateGraph:
        return Abstraction(self.context, system, predicates)

    def guessing(self, query: Query, *, is_short_cut: bool) -> Search[Answer]:
        from cyclone_py.engines.guessing.search import Guessing

        return Guessing(self.context, query, is_short_cut=is_short_cut)

    def step_to_ending(self, query: Query, facts: Sequence[Term]) -> Search[tuple[Assignment, Run] | None]:
        return StepToEnding(self.context, query, facts)

    def shortest(self, query: Query, lengths: Sequence[int]) -> Search[Answer]:
        return Shortest(self.each(query, lengths))

    def each(self, query: Query, lengths: Sequence[int]) -> Search[Run | None]:
        if is_tour(query, lengths):
            return Tours(self.context, query, most=1)
        return BoundedSearch(self.context, query._replace(system=with_ordered_picks(query.system)), lengths)

    def paths(self, query: Query, lengths: Sequence[int]) -> Search[Listed | None]:
        if is_tour(query, lengths):
            return Paths(query.system, Tours(self.context, query))
        return Paths(query.system, BoundedSearch(self.context, query, lengths, gives_every_path=True))

    def count(self, query: Query, lengths: Sequence[int], confirm: Callable[[Run], object]) -> Search[int]:
        return Count(self.paths(query, lengths), confirm)

    def cover(self, system: System, bound: int, wanted: Collection[int]) -> Search[Run | None]:
        return Cover(self.context, system, bound, wanted, costs.SOLVED_EXTENSION)

    def taken(self, system: System, bound: int, wanted: Collection[int]) -> Search[Collection[int] | None]:
        return TakenKeys(Cover(self.context, system, bound, wanted, 0))

    def trials(self, query: Query, lengths: Sequence[int]) -> Callable[[Sequence[Term]], Search[Trial]]:
        """One unrolling serves every trial."""
        # With lines switched off, a ranged int may leave the range that narrowing relies on.
        kinds = [cell.value.type for each in query.system.variables for cell in each.cells]
        has_ranges = any(kind.kind is Kind.INT and kind.limits for kind in kinds)
        encoding = plain_encoding(query) if has_ranges else fastest_encoding(query)
        return partial(SwitchTrial, Session(self.context, query, encoding, lengths), lengths)
