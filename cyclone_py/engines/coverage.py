"""Finds runs that take moves which no run has taken yet."""

from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any

from cyclone_py.budget import Meter
from cyclone_py.engines.states import ROOT, StateGraph, Transition
from cyclone_py.evaluate.offers import Sampling
from cyclone_py.model.arithmetic import Undetermined
from cyclone_py.system.core import Move, Run, System

# Says whether a move is still wanted. The caller crosses moves off as runs arrive.
Wanted = Callable[[Move], bool]

_STATES_PER_EXTENSION = 2_000
_EFFORT_PER_EXTENSION = 300_000


def swept_cover(system: System, bound: int, wanted: Wanted, meter: Meter, *, extend: bool) -> Iterator[Run | None]:
    """When this ends, no run within the bound takes a move that is still wanted."""
    offer = Sampling(20_000)
    graph = StateGraph(system, [bound], meter, offer)
    missing = [move for move in system.all_moves() if wanted(move)]
    for trail in _trails(graph, [], bound, wanted):
        if trail is None:
            yield None
            continue
        yield graph.run_of(trail)
        while extend and (longer := (yield from _extended(graph, trail, bound, wanted))):
            trail = longer
            yield graph.run_of(trail)
        while missing and not wanted(missing[-1]):
            missing.pop()
        if not missing:
            return
    if offer.has_skipped:
        raise Undetermined("it had to skip values of a choice that has too many")


def _extended(
    graph: StateGraph, trail: list[Transition], bound: int, wanted: Wanted
) -> Generator[None, None, list[Transition] | None]:
    for longer in _trails(graph, trail, bound, wanted, _STATES_PER_EXTENSION):
        if longer:
            return longer
        yield None
    return None


def _trails(
    graph: StateGraph, prefix: list[Transition], bound: int, wanted: Wanted, most_states: float = float("inf")
) -> Iterator[list[Transition] | None]:
    """Breadth first from the end of the prefix: each trail that ends in a wanted move."""
    first = prefix[-1].key if prefix else graph.keys[ROOT]
    parents: dict[Any, tuple[Any, Transition] | None] = {first: None}
    layer = [first]
    for _ in range(len(prefix), bound + 1):
        following = []
        for key in layer:
            details: list[Transition] = []

            def expand(key: Any = key, details: list[Transition] = details) -> None:
                details.clear()
                graph.expand(key, details)

            yield from graph.patiently(expand)
            graph.meter.spend(3 * len(details))
            for transition in details:
                if transition.key not in parents:
                    parents[transition.key] = key, transition
                    following.append(transition.key)
                if wanted(transition.move):
                    trail, link = [transition], parents[key]
                    while link:
                        trail.append(link[1])
                        link = parents[link[0]]
                    yield prefix + trail[::-1]
            if len(parents) > most_states:
                return
        layer = following
        if not layer:
            return


def solved_cover(
    context: Callable[[], Any], system: System, bound: int, wanted: Wanted, meter: Meter, *, extend: bool
) -> Iterator[Run | None]:
    """As `swept_cover`, for systems whose choices are too many to sweep."""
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
