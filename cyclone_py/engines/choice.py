"""Puts a question to the engines that the user's choice and the system's structure allow."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from math import inf
from typing import Any, NamedTuple, TypeVar

from cyclone_py.budget import Budget, Meter, OutOfTime, Undecided
from cyclone_py.engines import sweep
from cyclone_py.engines.coverage import SweptCoverage, Wanted, solved_cover
from cyclone_py.engines.listing import Listed, Step, count_paths, list_paths
from cyclone_py.engines.race import Race, Z3Context
from cyclone_py.engines.states import StateGraph
from cyclone_py.system.core import Move, Run, System, alarm_system
from cyclone_py.system.shape import Shape, is_tour
from cyclone_py.system.simplify import simplify, without_unread_cells
from cyclone_py.system.symmetry import with_ordered_picks

T = TypeVar("T")

# A sweep remembers which nodes a tour has seen, so its states double with every node.
_LONGEST_SWEPT_TOUR = 12
_TURNS_BEFORE_SPACER, _TURNS_OF_SPACER = 2, 3


class Exhausted(NamedTuple):
    """A proof by visiting every reachable state."""

    states: int


class Engines:
    """One job's searches. Each raises Undecided if it ends without an answer."""

    def __init__(self, budget: Budget, choice: str = "auto") -> None:
        self.budget, self.choice = budget, choice
        self.z3 = Z3Context()
        # The engine that gave the latest answer, and the effort of all searches so far.
        self.latest = "smt" if choice == "smt" else "sweep"
        self.spent = 0.0

    def race(
        self, engines: dict[str, Callable[[Meter], Iterator[T | None]]], effort: float = inf, choice: str | None = None
    ) -> Iterator[T]:
        choice = choice or self.choice
        allowed = {
            name: start
            for name, start in engines.items()
            if choice == "auto" or (name == "sweep") == (choice == "sweep")
        }
        race = Race(self.budget, allowed, effort)
        try:
            for found in race:
                self.latest = "sweep" if race.engine == "sweep" else "smt"
                yield found
        except OutOfTime:
            # An interrupt reaches the whole context, so later searches get a new one.
            self.z3 = Z3Context()
            raise
        finally:
            self.latest = "sweep" if race.engine == "sweep" else "smt"
            self.spent += race.spent

    def _choice_for(self, system: System, lengths: Sequence[int], choice: str | None = None) -> str:
        choice = choice or self.choice
        return "smt" if choice == "auto" and lengths[0] > _LONGEST_SWEPT_TOUR and is_tour(system, lengths) else choice

    def _unrolled(self, system: System, lengths: Sequence[int], meter: Meter) -> Iterator[Run | None]:
        from cyclone_py.engines.unrolled import unrolled

        yield from unrolled(self.z3(), with_ordered_picks(system), lengths, meter)

    def _unrolled_paths(self, system: System, lengths: Sequence[int], meter: Meter) -> Iterator[Listed | None]:
        from cyclone_py.engines.unrolled import unrolled_paths

        yield from unrolled_paths(self.z3(), system, lengths, meter)

    def first(
        self, system: System, lengths: Sequence[int], effort: float = inf, choice: str | None = None
    ) -> Run | None:
        """A shortest run."""
        system = simplify(system)
        if not any(map(Shape(system).has_walk, lengths)):
            return None
        engines: dict[str, Callable[[Meter], Iterator[Run | None]]] = {
            "sweep": lambda meter: sweep.shortest(system, lengths, meter),
            "smt": lambda meter: self._unrolled(system, lengths, meter),
        }
        if system.is_safety and effort == inf:
            engines["spacer"] = lambda meter: self._spacer_shortcut(system, meter)
        return only(self.race(engines, effort, self._choice_for(system, lengths, choice)))

    def _spacer(self, system: System, turns_out: int, meter: Meter) -> Iterator[Any]:
        """Spacer gets little done in the short first turns, so it sits them out."""
        yield from [None] * turns_out
        from cyclone_py.engines.induction import spacer

        yield from spacer(self.z3(), system, meter)

    def _spacer_shortcut(self, system: System, meter: Meter) -> Iterator[None]:
        """Ends if the alarm never goes off, which settles every length. It does not try for long."""
        turns = self._spacer(alarm_system(system), _TURNS_BEFORE_SPACER, meter)
        for proof in islice(turns, _TURNS_BEFORE_SPACER + _TURNS_OF_SPACER):
            if proof:
                return
            yield None
        raise Undecided("the solver gave up")

    def each(self, system: System, lengths: Sequence[int]) -> Iterator[Run]:
        """One run for each length that has one."""
        system, latest = simplify(system), -1
        engines: dict[str, Callable[[Meter], Iterator[Run | None]]] = {
            "sweep": lambda meter: sweep.sweep(system, lengths, meter),
            "smt": lambda meter: self._unrolled(system, lengths, meter),
        }
        for run in self.race(engines, choice=self._choice_for(system, lengths)):
            if run.length > latest:
                latest = run.length
                yield run

    def paths(self, system: System, lengths: Sequence[int], *, with_runs: bool) -> Iterator[Listed]:
        system = simplify(system)
        engines: dict[str, Callable[[Meter], Iterator[Listed | None]]] = {
            "sweep": lambda meter: list_paths(system, lengths, meter, with_runs=with_runs),
            "smt": lambda meter: self._unrolled_paths(system, lengths, meter),
        }
        # The sweep may overtake a solver that has begun to list.
        shown: set[tuple[Step, ...]] = set()
        for path in self.race(engines):
            if self.latest == "smt" and self.choice == "auto":
                shown.add(path.steps)
            elif shown and path.steps in shown:
                continue
            yield path

    def count(self, system: System, lengths: Sequence[int], confirm: Callable[[Run], object]) -> int:
        """The solver can count only by listing; each of its runs goes to `confirm`."""
        system = simplify(system)

        def by_listing(meter: Meter) -> Iterator[int | None]:
            total = 0
            for path in self._unrolled_paths(system, lengths, meter):
                if path and path.run:
                    confirm(path.run)
                    total += 1
                else:
                    yield None
            yield total

        return only(self.race({"sweep": lambda meter: count_paths(system, lengths, meter), "smt": by_listing})) or 0

    def cover(self, system: System, bound: int, wanted: Wanted) -> Iterator[Run]:
        """Runs that each take a wanted move, and go on to further ones if they can."""
        system = with_ordered_picks(simplify(system))
        engines: dict[str, Callable[[Meter], Iterator[Run | None]]] = {
            "sweep": lambda meter: SweptCoverage(system, bound, wanted, meter).runs(),
            "smt": lambda meter: solved_cover(self.z3, system, bound, wanted, meter, extend=True),
        }
        return self.race(engines)

    def untaken(self, system: System, bound: int, keys: set[int], effort: float, choice: str) -> set[int]:
        """Those of the moves that no run within the bound takes."""
        system, left = with_ordered_picks(simplify(system)), set(keys)

        def is_left(move: Move) -> bool:
            return move.key in left

        engines: dict[str, Callable[[Meter], Iterator[Sequence[int] | None]]] = {
            "sweep": lambda meter: SweptCoverage(system, bound, is_left, meter).keys(),
            "smt": lambda meter: (
                run.keys if run else None for run in solved_cover(self.z3, system, bound, is_left, meter, extend=False)
            ),
        }
        for taken in self.race(engines, effort, choice):
            left.difference_update(taken)
        return left

    def prove(self, system: System) -> Any:
        """A shortest Run, or a proof (Exhausted or Inductive) that there is none."""

        def exhaustive(meter: Meter) -> Iterator[Run | Exhausted | None]:
            graph = StateGraph(simplify(system), [0], meter, merge_renamings=True)
            run = yield from sweep.breadth_first(graph, 0, inf)
            yield run or Exhausted(len(graph.keys) - 1)

        def by_induction(meter: Meter) -> Iterator[Any]:
            from cyclone_py.engines.induction import k_induction

            yield from k_induction(self.z3(), sliced, meter)

        # Constants stay, so that an invariant is inductive in the spec as it is written.
        sliced = without_unread_cells(system)
        return only(
            self.race({"sweep": exhaustive, "induction": by_induction, "spacer": partial(self._spacer, sliced, 1)})
        )


def only(found: Iterator[T]) -> T | None:
    """The first item. The search is closed at once, so that its effort is counted and its memory freed."""
    first = list(islice(found, 1))
    getattr(found, "close", lambda: None)()
    return first[0] if first else None
