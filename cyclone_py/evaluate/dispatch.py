"""Groups transitions or endings by location, so that a state is asked only about those that may apply to it."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from cyclone_py.evaluate.choosers import Chooser
from cyclone_py.evaluate.compiler import Compiler, State, TermsFunction
from cyclone_py.model.core import Action
from cyclone_py.system.core import Location, System
from cyclone_py.terms.term import TRUE, Term

T = TypeVar("T")

# For a location cell, the items at each of its values. Those that wait for no location are under None, at 0.
Groups: TypeAlias = dict[Term | None, dict[int, list[int]]]


def group_by_source(system: System, sources: Iterable[Sequence[Location]]) -> Groups:
    """Each item goes under the first of its sources."""
    cells = [machine.location if len(machine.nodes) > 1 else None for machine in system.machines]
    groups: Groups = {}
    for index, locations in enumerate(sources):
        cell, node = (cells[locations[0][0]], locations[0][1]) if locations else (None, 0)
        groups.setdefault(cell, {}).setdefault(node, []).append(index)
    return groups


def at_later_sources(system: System, sources: Sequence[Location]) -> list[Term]:
    """What an item's group leaves to be tested of its sources."""
    terms = system.terms
    return [terms.eq(system.machines[machine].location, terms.const(node)) for machine, node in sources[1:]]


class _Group(NamedTuple, Generic[T]):
    guards: TermsFunction | None
    entries: Sequence[T]


class Dispatcher(Generic[T]):
    """Each item has sources and an action, and becomes an entry when a state first reaches its group."""

    def __init__(
        self,
        system: System,
        compiler: Compiler,
        items: Sequence[tuple[Sequence[Location], Action]],
        make_entry: Callable[[int], T],
    ) -> None:
        self._system, self._compiler, self._items, self._make_entry = system, compiler, items, make_entry
        self._tables = [
            (compiler.slots[cell] if cell else None, indices, dict[int, _Group[T]]())
            for cell, indices in group_by_source(system, [sources for sources, _ in items]).items()
        ]
        self.guards_tested = 0

    def entries(self, state: State, chooser: Chooser) -> list[T]:
        """The items at the state's locations, less those whose action has no choices and fails."""
        found: list[T] = []
        for slot, indices, groups in self._tables:
            node = 0 if slot is None else state[slot]
            if node in indices:
                guards, entries = groups.get(node) or groups.setdefault(node, self._group(indices[node]))
                self.guards_tested += len(entries)
                found += compress(entries, guards(state, (), chooser)) if guards else entries
        return found

    def _group(self, indices: Sequence[int]) -> _Group[T]:
        guards = []
        for index in indices:
            sources, action = self._items[index]
            tests = action.conditions if action.checks and not action.choices else []
            if len(sources) > 1:
                tests = [*at_later_sources(self._system, sources), *tests]
            guards.append(self._system.terms.and_(*tests) if tests else TRUE)
        function = None if all(guard is TRUE for guard in guards) else self._compiler.terms(tuple(guards))
        return _Group(function, [self._make_entry(index) for index in indices])
