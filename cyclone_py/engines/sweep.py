"""Searches over concrete states for one path, or one of each length."""

from collections.abc import Generator, Iterator, Sequence
from itertools import count
from math import inf

from cyclone_py.budget import Meter
from cyclone_py.engines.layers import Layers
from cyclone_py.engines.states import ROOT, StateGraph, grows_slowly
from cyclone_py.evaluate.offers import Sampling, TooMany
from cyclone_py.system.core import Run, System
from cyclone_py.system.ranges import prove_ranges
from cyclone_py.system.shape import Shape
from cyclone_py.terms.arithmetic import Undetermined

_EFFORT_OF_A_DIVE, _MISSES_OF_A_DIVE = 60_000, 300
_EFFORT_BEFORE_TRUST = 2_000_000


def sweep(system: System, lengths: Sequence[int], meter: Meter) -> Iterator[Run | None]:
    """One run for each length that has one, shortest first."""
    shape = Shape(system)
    first = next(filter(shape.has_walk, lengths), None)
    if first is None:
        return
    if len(lengths) == 1 and (run := (yield from dive(system, shape, first, meter))):
        yield run
        return
    graph = StateGraph(system, lengths, meter, merge_renamings=True)
    layers = Layers(graph, shape, lengths)
    for length in lengths:
        yield from layers.reach(length)
        if not layers[length]:
            return
        if ends := layers.finishing(length):
            yield graph.run_through((yield from layers.chain_to(min(ends), length)))


def shortest(system: System, lengths: Sequence[int], meter: Meter) -> Iterator[Run | None]:
    if not isinstance(lengths, range) or lengths.start > 1:
        yield from sweep(system, lengths, meter)
        return
    graph = StateGraph(system, lengths, meter, merge_renamings=True)
    if run := (yield from breadth_first(graph, lengths.start, lengths[-1])):
        yield run


def breadth_first(graph: StateGraph, least: int, most: float) -> Generator[None, None, Run | None]:
    """When any length from 0 or 1 will do, a state need only be visited once."""
    keys, meter, to_finish = graph.keys, graph.meter, Shape(graph.system).steps_to_finish
    yield from graph.explore(ROOT)
    parents, first = [ROOT] * len(keys), 1
    # Slow growth may never end unless the depth or the values do, so then the solvers get a fair try first.
    must_end = most < inf or all(high - low < inf for low, high in prove_ranges(graph.system).values())
    if least:
        # A run may come back to its first state, and only then be long enough.
        graph.numbers.clear()
    for depth in count():
        last = len(keys)
        meter.budget.position = (depth, int(most) if most < inf else 0)
        for number in range(first, last) if depth >= least else ():
            if graph.endings(keys[number]):
                return graph.run_through(_ancestry(parents, number))
        if first == last or depth >= most:
            break
        for number in range(first, last):
            if depth + to_finish[keys[number][0]] > most:
                continue
            if meter.left <= 0:
                yield None
            try:
                graph.expand(keys[number])
            except TooMany:
                yield from graph.explore(number)
            parents += [number] * (len(keys) - len(parents))
        meter.is_promising = (must_end or meter.spent > _EFFORT_BEFORE_TRUST) and grows_slowly(
            last - first, len(keys) - last
        )
        first = last
    return None


def _ancestry(parents: Sequence[int], number: int) -> list[int]:
    chain = []
    while number != ROOT:
        chain.append(number)
        number = parents[number]
    return chain[::-1]


def dive(system: System, shape: Shape, length: int, meter: Meter) -> Generator[None, None, Run | None]:
    """A brief depth-first try for a run of one length. It samples large choices, so failure proves nothing."""
    graph, allowed = StateGraph(system, [length], meter, Sampling(2_000)), meter.spent + _EFFORT_OF_A_DIVE
    chain: list[int] = []
    tried: set[tuple[int, int]] = set()
    misses = 0
    try:
        stack = [iter(graph.expand(graph.keys[ROOT]))]
        while stack and misses < _MISSES_OF_A_DIVE and (meter.spent < allowed or len(tried) < 2 * length):
            depth = len(chain)
            on_course = shape.to_finish[length - depth]
            number = next(
                (each for each in stack[-1] if graph.keys[each][0] in on_course and (each, depth) not in tried), None
            )
            if number is None:
                stack.pop()
                del chain[-1:]
                continue
            tried.add((number, depth))
            if depth < length:
                if meter.left <= 0:
                    yield None
                chain.append(number)
                stack.append(iter(graph.expand(graph.keys[number])))
            elif graph.endings(graph.keys[number]):
                return graph.run_through([*chain, number])
            else:
                misses += 1
    except Undetermined:
        pass
    return None
