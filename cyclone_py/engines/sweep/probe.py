"""A brief depth-first try for a run of one length. It samples large choices, so failure proves nothing."""

from collections.abc import Iterator

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.sweep.distances import Distances
from cyclone_py.engines.sweep.steps import Endings, Step, Stepper
from cyclone_py.evaluate.choosers import Sampler
from cyclone_py.evaluate.compiler import State
from cyclone_py.system.core import Query, Run
from cyclone_py.terms.arithmetic import TooLarge, Undetermined


class Probe:
    def __init__(self, query: Query, distances: Distances, length: int) -> None:
        self._distances, self._length = distances, length
        self._stepper = Stepper(query.system, query.condition, [length], sampler=Sampler(costs.MOST_PROBE_SAMPLES))
        self._endings = Endings(self._stepper, query.endings)
        # The run so far, and before each of its steps and after the last, the steps that are left to try.
        self._taken: list[Step] = []
        self._stack: list[Iterator[Step]] = []
        self._tried: set[tuple[State, int]] = set()
        self._misses = 0

    def resume(self, meter: Meter) -> Run | None:
        try:
            return self._search(meter)
        except (Undetermined, TooLarge):
            return None

    def _search(self, meter: Meter) -> Run | None:
        taken, stack, length = self._taken, self._stack, self._length
        if not self._tried:
            stack[:] = [iter(self._stepper.steps(None, meter))]
        while stack and self._misses < costs.PROBE_MISSES:
            if meter.spent > costs.PROBE and len(self._tried) >= 2 * length:
                break
            meter.checkpoint()
            step = next((each for each in stack[-1] if self._is_promising(each[3], len(taken))), None)
            if step is None:
                stack.pop()
                del taken[-1:]
                continue
            self._tried.add((step[3], len(taken)))
            if len(taken) < length:
                stack.append(iter(self._stepper.steps(step[3], meter)))
                taken.append(step)
            elif self._endings.of(step[3], meter):
                return self._endings.run_of([*taken, step], meter)
            else:
                self._misses += 1
        return None

    def _is_promising(self, state: State, depth: int) -> bool:
        return self._distances.allows(state, self._length - depth) and (state, depth) not in self._tried
