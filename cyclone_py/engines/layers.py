"""The states that runs of each length end in, for searches in which the length matters."""

from collections.abc import Generator, Sequence

from cyclone_py.engines.states import ROOT, StateGraph, grows_slowly
from cyclone_py.evaluate.offers import TooMany
from cyclone_py.system.shape import Shape
from cyclone_py.terms.arithmetic import Undetermined

_LAYER_WORTH_A_FORECAST, _STEPS_FORECAST, _EFFORT_PER_STATE = 500, 6, 3


class Layers:
    """`self[k]` is the set of states that runs of length k end in. Equal layers are one object."""

    def __init__(self, graph: StateGraph, shape: Shape, lengths: Sequence[int]) -> None:
        self.graph, self._to_finish, self._longest = graph, shape.steps_to_finish, lengths[-1]
        self.successors: dict[int, tuple[int, ...]] = {}
        self._layers: list[frozenset[int]] = []
        self._known: dict[frozenset[int], frozenset[int]] = {}
        self._following: dict[frozenset[int], frozenset[int]] = {}
        self._finishing: dict[frozenset[int], frozenset[int]] = {}
        self._has_given_way = False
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
                if not self._has_given_way and self._will_outlast_turn(length):
                    self._has_given_way = True
                    yield None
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
                meter.is_promising = grows_slowly(len(layer), len(self._following[layer]))
            self._layers.append(self._in_time(self._following[layer]))
            if meter.spend(1):
                yield None

    def _will_outlast_turn(self, length: int) -> bool:
        """Whether the layers multiply so steadily that a solver should have its first turn now."""
        sizes = [len(layer) for layer in self._layers[-3:]]
        if len(sizes) < 3 or sizes[-1] < _LAYER_WORTH_A_FORECAST:
            return False
        growth = min(sizes[1] / sizes[0], sizes[2] / sizes[1])
        steps = min(length + 1 - len(self._layers), _STEPS_FORECAST)
        return growth >= 2 and sizes[-1] * growth**steps * _EFFORT_PER_STATE > self.graph.meter.left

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
