"""The names in a script. A user's has no space and each of the encoder's has one, so the two never meet."""

import re
from collections.abc import Sequence

from cyclone_py.system.core import Location, System
from cyclone_py.terms.term import Term

# In a template, these marks stand for the numbers of the states before and after a step.
THEN, NOW = "\x01", "\x02"


def at_step(template: str, step: int) -> str:
    return template.replace(THEN, str(step - 1)).replace(NOW, str(step))


def live(step: object) -> str:
    """That the run has come this far. Nothing is required of the steps after its end."""
    return f"|is live@{step}|"


class Symbols:
    def __init__(self, system: System, node_names: Sequence[str] = ()) -> None:
        self._system, self._node_names = system, node_names
        self._names: dict[Term | Location, str] = {}
        self._taken: set[str] = set()
        locations = {machine.location for machine in system.machines}
        written = {cell for effect in {each.effect for each in system.transitions} for cell in effect.writes}
        written.update(system.monitors)
        # The state but for the locations, each of which is a Bool for each node.
        self.cells = [cell for cell in system.cells if cell not in locations]
        self.changing = [cell for cell in self.cells if cell in written]
        # These have one symbol for the whole run.
        self.fixed = dict.fromkeys([*(cell for cell in self.cells if cell not in written), *system.switches])
        for cell in self.cells:
            self._add(cell, cell.value.name)

    def _add(self, key: Term | Location, wanted: str) -> str:
        name = re.sub(r"^\W|[^\w.#()\[\]]", "_", wanted, flags=re.ASCII)
        name = self._names[key] = f"{name}!{len(self._names)}" if name in self._taken else name
        self._taken.add(name)
        return name

    def unknown(self, term: Term, step: object) -> str:
        name = self._names.get(term) or self._add(term, term.value.name)
        return f"|{name}@{0 if term in self.fixed else step}|"

    def node(self, location: Location, step: object) -> str:
        if location not in self._names:
            number = self._system.machines[location[0]].nodes[location[1]]
            self._add(location, self._node_names[number] if self._node_names else str(number))
        return f"|at {self._names[location]}@{step}|"
