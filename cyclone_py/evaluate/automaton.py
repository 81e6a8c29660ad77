"""A path condition as an automaton over nodes, built as it is used."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from cyclone_py.model.core import Pattern
from cyclone_py.system.core import System
from cyclone_py.terms import intervals
from cyclone_py.terms.intervals import EITHER, Interval
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import FALSE, Term, postorder

DEAD = -1


class _Memory(NamedTuple):
    # Nodes read so far, counted only as far as a place needs.
    position: int
    # For each atom: which prefixes of its pattern match the latest nodes, as bits, and its tally.
    atoms: tuple[tuple[int, int], ...]


_SETTLED = _Memory(0, ())


def _anchored(pattern: Pattern, length: int) -> Pattern:
    """With the path's length known, a place counted from the end is one counted from the start."""
    if not pattern.from_end or pattern.offset is None:
        return pattern
    offset = length + 1 - len(pattern.slots) - pattern.offset
    return pattern._replace(offset=offset if offset >= 0 else length + 1, from_end=False)


def without_absent_patterns(condition: Term, system: System) -> Term:
    """With false for each pattern that needs a node which no step enters, so that barred nodes cost nothing."""
    visited = {system.start_of(0), *(move.target for each in system.transitions for move in each.moves)}
    absent = [
        atom
        for atom in postorder([condition])
        if atom.op is Op.PATTERN
        and atom.value.least > 0
        and any(wanted and nodes.isdisjoint(visited) for wanted, nodes in atom.value.slots)
    ]
    return system.terms.substitute([condition], dict.fromkeys(absent, FALSE))[0]


class Automaton:
    """States are numbers, and 0 is the one before the start node."""

    def __init__(self, condition: Term, lengths: Sequence[int] | None) -> None:
        self._order = postorder([condition])
        self._atoms = [term for term in self._order if term.op is Op.PATTERN]
        self._patterns: list[Pattern] = [atom.value for atom in self._atoms]
        if lengths and len(lengths) == 1:
            self._patterns = [_anchored(pattern, lengths[0]) for pattern in self._patterns]
        self._longest = lengths[-1] if lengths else inf
        places = [
            each.offset + len(each.slots) for each in self._patterns if each.offset is not None and not each.from_end
        ]
        self._horizon = max((place for place in places if place <= self._longest + 1), default=0)
        self._memories = [_Memory(0, ((0, 0),) * len(self._atoms))]
        self._numbers = {self._memories[0]: 0}
        self._accepts: dict[int, bool] = {}
        self.transitions: dict[tuple[int, int], int] = {}
        self.size = len(self._order) + len(self._atoms)

    def after(self, state: int, node: int) -> int:
        """The state after one more node, or DEAD if no continuation can meet the condition."""
        if (state, node) not in self.transitions:
            memory = self._memories[state]
            if memory is not _SETTLED:
                atoms = tuple(
                    [
                        self._advance(pattern, *tally, memory.position, node)
                        for pattern, tally in zip(self._patterns, memory.atoms)
                    ]
                )
                memory = _Memory(min(memory.position + 1, self._horizon), atoms)
                low, high = self._truth(memory, is_over=False)
                memory = _SETTLED if low else memory
                if not high:
                    self.transitions[state, node] = DEAD
                    return DEAD
            if memory not in self._numbers:
                self._numbers[memory] = len(self._memories)
                self._memories.append(memory)
            self.transitions[state, node] = self._numbers[memory]
        return self.transitions[state, node]

    def accepts(self, state: int) -> bool:
        if state not in self._accepts:
            memory = self._memories[state]
            self._accepts[state] = memory is _SETTLED or bool(self._truth(memory, is_over=True)[0])
        return self._accepts[state]

    def _advance(self, pattern: Pattern, prefixes: int, tally: int, position: int, node: int) -> tuple[int, int]:
        slots, offset = pattern.slots, pattern.offset
        prefixes = (prefixes << 1 | 1) & sum(
            [((node in nodes) == wanted) << i for i, (wanted, nodes) in enumerate(slots)]
        )
        occurs, prefixes = divmod(prefixes, 1 << len(slots) - 1)
        if offset is None:
            top = pattern.least if pattern.most is None or pattern.most > self._longest else pattern.most + 1
            tally = min(tally + occurs, top)
            return 0 if tally == top else prefixes, tally
        if offset > self._longest:
            return 0, 0
        if pattern.from_end:
            # Bit i says that an occurrence ended i nodes ago.
            return prefixes, (tally << 1 | occurs) & (2 << offset) - 1
        last = offset + len(slots) - 1
        return prefixes if position < last else 0, occurs if position == last < self._horizon else tally

    def _truth(self, memory: _Memory, *, is_over: bool) -> Interval:
        truths = {}
        for atom, pattern, (_, tally) in zip(self._atoms, self._patterns, memory.atoms):
            if pattern.offset is None:
                is_capped = pattern.most is not None and pattern.most <= self._longest
                is_past = pattern.most is not None and tally > pattern.most
                holds, is_final = (
                    tally >= pattern.least and not is_past,
                    is_past or (not is_capped and tally >= pattern.least),
                )
            elif pattern.from_end:
                holds, is_final = pattern.offset <= self._longest and bool(tally >> pattern.offset), False
            else:
                holds, is_final = bool(tally), memory.position >= pattern.offset + len(pattern.slots)
            truths[atom] = (int(holds),) * 2 if is_over or is_final else EITHER
        for term in self._order:
            if term.op is not Op.PATTERN:
                truths[term] = (
                    intervals.apply(term.op, term.sort, [truths[arg] for arg in term.args])
                    if term.args
                    else term.bounds
                )
        return truths[self._order[-1]]
