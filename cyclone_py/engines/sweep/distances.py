"""What the machines' graphs say about how far a concrete state is from a query's endings."""

from math import inf

from cyclone_py.evaluate.compiler import State
from cyclone_py.system.core import Query
from cyclone_py.system.shape import Shape


class Distances:
    def __init__(self, query: Query) -> None:
        system, self.shape = query.system, Shape(query)
        slots = {cell: slot for slot, cell in enumerate(system.cells)}
        pairs = zip(system.machines, self.shape.machines)
        self._machines = [(slots[machine.location], shape) for machine, shape in pairs if len(machine.nodes) > 1]
        everywhere = [steps for _, shape in self._machines for steps in shape.steps_to_end]
        # The greatest distance that is finite, and whether any is not.
        self.greatest = max((steps for steps in everywhere if steps < inf), default=0)
        self.has_hopeless_nodes = inf in everywhere

    def of(self, state: State) -> float:
        """No run from the state has an ending in fewer steps."""
        return max([shape.steps_to_end[state[slot]] for slot, shape in self._machines], default=0)

    def allows(self, state: State, steps: int) -> bool:
        """Whether a run from the state may have an ending after exactly so many steps."""
        return all(state[slot] in shape.to_end[steps] for slot, shape in self._machines)
