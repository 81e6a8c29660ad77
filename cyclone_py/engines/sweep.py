"""Searches over concrete states for one path, or one of each length."""

from collections.abc import Generator, Iterator, Sequence
from itertools import count

from cyclone_py.budget import Meter
from cyclone_py.engines.states import ROOT, StateGraph
from cyclone_py.evaluate.offers import Sampling, TooMany
from cyclone_py.model.arithmetic import Undetermined
from cyclone_py.system.core import Run, System
from cyclone_py.system.shape import Shape

_EFFORT_OF_A_DIVE = 60_000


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
    if least:
        # A run may come back to its first state, and only then be long enough.
        graph.numbers.clear()
    for depth in count():
        last = len(keys)
        meter.budget.position = (depth, int(min(most, 2**62)))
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
        meter.is_promising = _grows_slowly(last - first, len(keys) - last)
        first = last
    return None


def _grows_slowly(layer: int, following: int) -> bool:
    return following <= 1.4 * layer + 4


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
    try:
        stack = [iter(graph.expand(graph.keys[ROOT]))]
        while stack and (meter.spent < allowed or len(tried) < 2 * length):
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
    except Undetermined:
        pass
    return None


class Layers:
    """`self[k]` is the set of states that runs of length k end in. Equal layers are one object."""

    def __init__(self, graph: StateGraph, shape: Shape, lengths: Sequence[int]) -> None:
        self.graph, self._to_finish, self._longest = graph, shape.steps_to_finish, lengths[-1]
        self.successors: dict[int, tuple[int, ...]] = {}
        self._layers: list[frozenset[int]] = []
        self._known: dict[frozenset[int], frozenset[int]] = {}
        self._following: dict[frozenset[int], frozenset[int]] = {}
        self._finishing: dict[frozenset[int], frozenset[int]] = {}
        self._farthest = max((each for each in self._to_finish if each <= len(self._to_finish)), default=0)
        self._stored = 0

    def __getitem__(self, length: int) -> frozenset[int]:
        return self._layers[length]

    def reach(self, length: int) -> Generator[None, None, None]:
        graph, successors, meter = self.graph, self.successors, self.graph.meter
        while len(self._layers) <= length:
            layer = self._layers[-1] if self._layers else frozenset([ROOT])
            meter.budget.position = (len(self._layers), self._longest)
            if layer not in self._following:
                for number in sorted(layer.difference(successors)):
                    if meter.left <= 0:
                        yield None
                    try:
                        found = graph.expand(graph.keys[number])
                    except TooMany:
                        found = yield from graph.explore(number)
                    successors[number] = tuple(found)
                self._following[layer] = self._shared(frozenset().union(*map(successors.__getitem__, layer)))
                meter.spend(len(layer) / 2)
                meter.is_promising = _grows_slowly(len(layer), len(self._following[layer]))
            self._layers.append(self._in_time(self._following[layer]))
            if meter.spend(1):
                yield None

    def _in_time(self, layer: frozenset[int]) -> frozenset[int]:
        """Without the states from which the graph has no finish within the bound."""
        left, keys = self._longest - len(self._layers), self.graph.keys
        if left >= self._farthest:
            return layer
        return self._shared(frozenset([number for number in layer if self._to_finish[keys[number][0]] <= left]))

    def _shared(self, layer: frozenset[int]) -> frozenset[int]:
        if layer not in self._known:
            self._known[layer] = layer
            self._stored += len(layer)
            if self._stored > 6_000_000:
                raise Undetermined("its layers of states are too large")
        return self._known[layer]

    def finishing(self, length: int) -> frozenset[int]:
        layer, graph = self[length], self.graph
        if layer not in self._finishing:
            self._finishing[layer] = frozenset([number for number in layer if graph.endings(graph.keys[number])])
            graph.meter.spend(len(layer))
        return self._finishing[layer]

    def chain_to(self, number: int, length: int) -> Generator[None, None, list[int]]:
        chain, found = [number], dict[tuple[frozenset[int], int], int]()
        for depth in range(length - 1, -1, -1):
            key = (self[depth], chain[-1])
            if key not in found:
                found[key] = next(each for each in self[depth] if chain[-1] in self.successors[each])
                if self.graph.meter.spend(len(self[depth]) / 10):
                    yield None
            chain.append(found[key])
        return chain[::-1]
