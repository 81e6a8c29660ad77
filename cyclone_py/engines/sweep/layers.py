"""The states that runs of each length end in, for searches in which the length matters."""

from collections.abc import Sequence
from typing import TypeAlias

from cyclone_py.budget import Meter, TurnOver
from cyclone_py.engines import costs
from cyclone_py.engines.sweep.distances import Distances
from cyclone_py.engines.sweep.memory import Memory
from cyclone_py.engines.sweep.pacing import grows_slowly
from cyclone_py.engines.sweep.steps import Endings, Stepper
from cyclone_py.evaluate.compiler import State
from cyclone_py.system.core import Query, Run

States: TypeAlias = frozenset[int]

# The number that stands before the start. Its successors end the runs of length 0.
ROOT = -1
_BYTES_PER_MEMBER, _BYTES_PER_SUCCESSOR = 60, 8


class Layers:
    """`self[k]` is the set of states that runs of length k end in. Equal layers are one object."""

    def __init__(
        self, query: Query, distances: Distances, lengths: Sequence[int], memory: Memory, *, uses_symmetry: bool
    ) -> None:
        self.stepper = Stepper(query.system, query.condition, lengths, uses_symmetry=uses_symmetry)
        self.endings = Endings(self.stepper, query.endings)
        self.states: list[State] = []
        self.numbers: dict[State, int] = {}
        self.successors: dict[int, tuple[int, ...]] = {}
        self._memory, self._longest, self._bytes = memory, lengths[-1], 0
        self._distances = distances
        self._layers: list[States] = []
        self._known: dict[States, States] = {}
        self._following: dict[States, States] = {}
        self._finishing: dict[States, States] = {}
        self._has_given_way = False

    def __getitem__(self, length: int) -> States:
        return self._layers[length]

    def reach(self, length: int, meter: Meter) -> None:
        while len(self._layers) <= length:
            meter.checkpoint()
            layer = self._layers[-1] if self._layers else frozenset([ROOT])
            meter.budget.position = (len(self._layers), self._longest)
            if layer not in self._following:
                if self._will_outlast_turn(length, meter):
                    self._give_way(meter)
                self._following[layer] = self._successors_of(layer, meter)
            self._layers.append(self._in_time(self._following[layer]))
            meter.spend(costs.STATE)

    def _successors_of(self, layer: States, meter: Meter) -> States:
        for number in sorted(layer.difference(self.successors)):
            meter.checkpoint()
            self._expand(number, meter)
        following = self._shared(frozenset().union(*map(self.successors.__getitem__, layer)))
        meter.spend(len(layer) * costs.STATE_IN_SET)
        meter.share = costs.STEADY_SHARE if grows_slowly(len(layer), len(following)) else 1
        return following

    def _expand(self, number: int, meter: Meter) -> None:
        states, numbers, found, count = self.states, self.numbers, [], len(self.states)
        for _, _, _, after in self.stepper.successors(None if number == ROOT else states[number], meter, numbers):
            found.append(numbers.setdefault(after, len(states)))
            if found[-1] == len(states):
                states.append(after)
        self.successors[number] = tuple(found)
        meter.states = len(states)
        self.hold((len(states) - count) * self.stepper.bytes_per_state + (len(found) + 16) * _BYTES_PER_SUCCESSOR)

    def hold(self, size: int) -> None:
        """Count so many more bytes. The limit is tested at each megabyte."""
        self._bytes += size
        if self._bytes % 1_000_000 < size:
            self._memory.require(self._bytes, self)

    def _will_outlast_turn(self, length: int, meter: Meter) -> bool:
        """Whether the layers multiply so steadily that a solver is more likely to answer."""
        sizes = [len(layer) for layer in self._layers[-3:]]
        if len(sizes) < 3 or sizes[-1] < costs.LAYER_WORTH_A_FORECAST:
            return False
        growth = min(sizes[1] / sizes[0], sizes[2] / sizes[1])
        steps = min(length + 1 - len(self._layers), costs.STEPS_FORECAST)
        return growth >= 2 and sizes[-1] * growth**steps * (costs.STATE + costs.SUCCESSOR) > meter.left

    def _give_way(self, meter: Meter) -> None:
        meter.share = costs.EXPLODING_SHARE
        if not self._has_given_way:
            self._has_given_way = True
            raise TurnOver

    def _in_time(self, layer: States) -> States:
        """Without the states from which the machines' graphs have no ending within the bound."""
        left, distances = self._longest - len(self._layers), self._distances
        if left >= distances.greatest:
            return layer
        return self._shared(frozenset([number for number in layer if distances.of(self.states[number]) <= left]))

    def _shared(self, layer: States) -> States:
        if layer not in self._known:
            self._known[layer] = layer
            self.hold(len(layer) * _BYTES_PER_MEMBER)
        return self._known[layer]

    def finishing(self, length: int, meter: Meter) -> States:
        """The layer's states that have an ending."""
        layer = self[length]
        if layer not in self._finishing:
            self._finishing[layer] = frozenset([each for each in layer if self.endings.of(self.states[each], meter)])
        return self._finishing[layer]

    def chain_to(self, number: int, length: int, meter: Meter) -> list[State]:
        chain, parents = [number], dict[tuple[States, int], int]()
        for layer in reversed(self._layers[:length]):
            key = (layer, chain[-1])
            if key not in parents:
                parents[key] = next(each for each in layer if chain[-1] in self.successors[each])
                meter.spend(len(layer) * costs.GUARD)
            chain.append(parents[key])
        return [self.states[each] for each in reversed(chain)]


class EachLength:
    """One run for each length that has one, shortest first."""

    def __init__(self, query: Query, distances: Distances, lengths: Sequence[int], memory: Memory) -> None:
        self._layers, self._lengths = Layers(query, distances, lengths, memory, uses_symmetry=True), lengths
        self._done = 0

    def resume(self, meter: Meter) -> Run | None:
        layers = self._layers
        while self._done < len(self._lengths):
            length = self._lengths[self._done]
            layers.reach(length, meter)
            if not layers[length]:
                break
            ends = layers.finishing(length, meter)
            run = layers.endings.run_through(layers.chain_to(min(ends), length, meter), meter) if ends else None
            self._done += 1
            if run:
                return run
            meter.safe_depth = length
        return None
