"""Finds runs that take moves which no run has taken yet."""

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from math import inf
from typing import Any, NamedTuple

from cyclone_py.budget import Meter
from cyclone_py.engines.states import ROOT, Key, StateGraph, Transition
from cyclone_py.evaluate.offers import Sampling
from cyclone_py.system.core import Move, Run, System
from cyclone_py.terms.arithmetic import Undetermined

# Says whether a move is still wanted. The caller crosses moves off as runs arrive.
Wanted = Callable[[Move], bool]

_STATES_PER_EXTENSION = 2_000
_EFFORT_PER_EXTENSION = 300_000


class _Trail(NamedTuple):
    """Linked backwards, so that a step costs the same however long the trail is."""

    last: Transition
    before: "_Trail | None"
    length: int

    def transitions(self) -> list[Transition]:
        trail, backwards = self, [self.last]
        while trail.before:
            trail = trail.before
            backwards.append(trail.last)
        return backwards[::-1]


class SweptCoverage:
    """When one of its searches ends, no run within the bound takes a move that is still wanted."""

    def __init__(self, system: System, bound: int, wanted: Wanted, meter: Meter) -> None:
        self.bound, self.wanted = bound, wanted
        self.offer = Sampling(20_000)
        self.graph = StateGraph(system, [bound], meter, self.offer)

    def keys(self) -> Iterator[Sequence[int] | None]:
        """Each wanted move that a run takes, without the cost of writing that run out."""
        for trail in self._from_start():
            yield [trail.last.move.key] if trail else None

    def runs(self) -> Iterator[Run | None]:
        for trail in self._from_start():
            if trail is None:
                yield None
                continue
            taken = (yield from self._extended(trail)).transitions()
            self.graph.meter.spend(2 * len(taken))
            yield self.graph.run_of(taken)

    def _from_start(self) -> Iterator[_Trail | None]:
        missing = [move for move in self.graph.system.all_moves() if self.wanted(move)]
        for trail in self._trails(None, self.wanted):
            yield trail
            while missing and not self.wanted(missing[-1]):
                missing.pop()
            if not missing:
                return
        if self.offer.has_skipped:
            raise Undetermined("it had to skip values of a choice that has too many")

    def _extended(self, trail: _Trail) -> Generator[None, None, _Trail]:
        """The trail, taken on to further wanted moves for as long as one is near."""
        # An extension stops at the first wanted move, so only its last move is new.
        taken = {each.move.key for each in trail.transitions()}
        while True:
            for longer in self._trails(
                trail, lambda move: move.key not in taken and self.wanted(move), _STATES_PER_EXTENSION
            ):
                if longer:
                    trail = longer
                    taken.add(trail.last.move.key)
                    break
                yield None
            else:
                return trail

    def _trails(self, prefix: _Trail | None, wanted: Wanted, most_states: float = inf) -> Iterator[_Trail | None]:
        """Breadth first from the end of the prefix: each trail that ends in a wanted move."""
        seen, layer = {self._end_of(prefix)}, [prefix]
        for length in range(prefix.length + 1 if prefix else 0, self.bound + 1):
            following: list[_Trail | None] = []
            for before in layer:
                for transition in (yield from self.graph.patiently(partial(self._transitions, self._end_of(before)))):
                    if transition.key not in seen:
                        seen.add(transition.key)
                        following.append(_Trail(transition, before, length))
                    if wanted(transition.move):
                        yield _Trail(transition, before, length)
                if len(seen) > most_states:
                    return
            layer = following
            if not layer:
                return

    def _end_of(self, trail: _Trail | None) -> Key:
        return trail.last.key if trail else self.graph.keys[ROOT]

    def _transitions(self, key: Key) -> list[Transition]:
        details: list[Transition] = []
        self.graph.expand(key, details)
        self.graph.meter.spend(3 * len(details))
        return details


def solved_cover(
    context: Callable[[], Any], system: System, bound: int, wanted: Wanted, meter: Meter, *, extend: bool
) -> Iterator[Run | None]:
    """For systems whose choices are too many to sweep. With `extend`, a run is followed by longer ones."""
    from cyclone_py.smt.encoding import choose_encoding
    from cyclone_py.smt.printer import conjunction, disjunction
    from cyclone_py.smt.session import Session

    session = Session(context(), system._replace(finish={}), choose_encoding(system), meter)
    moves = {move.key: move for move in system.all_moves()}

    def takes_wanted(steps: Sequence[int], *kept: str) -> Generator[None, None, Run | None]:
        for step in steps:
            yield from session.reach(step)
            ways = [
                way
                for move in moves.values()
                if wanted(move) and (way := session.unrolling.taken(move, step)) != "false"
            ]
            if ways and (
                yield from session.check(
                    session.assumption(f"(and {session.unrolling.live(step)} {disjunction(ways)})"), *kept
                )
            ):
                return session.run(step, wanted)
        return None

    shortest = 0
    while run := (yield from takes_wanted(range(shortest, bound + 1))):
        shortest, allowed = run.length, meter.spent + _EFFORT_PER_EXTENSION
        while run:
            yield run
            if not extend or meter.spent > allowed:
                break
            prefix = conjunction([session.unrolling.taken(moves[key], step) for step, key in enumerate(run.keys)])
            run = yield from takes_wanted(range(run.length + 1, bound + 1), session.assumption(prefix))
        if not any(map(wanted, moves.values())):
            return
