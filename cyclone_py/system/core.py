"""The transition system that the engines search, the queries on it, and the runs that answer them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

from cyclone_py.model.core import Action, Machine, Variable
from cyclone_py.terms.build import Terms
from cyclone_py.terms.interpreter import Arbitrary
from cyclone_py.terms.term import TRUE, Term

# A value for each of some unknowns.
Assignment: TypeAlias = Mapping[Term, Any]
# A machine, and one of its nodes as its location counts them.
Location: TypeAlias = tuple[int, int]


class Move(NamedTuple):
    """One machine's part in a step. `source` and `target` are values of its location; `link` indexes the model's."""

    machine: int
    source: int
    target: int
    link: int
    picks: tuple[Term, ...] = ()


class Transfer(NamedTuple):
    """What a step sends or receives, as terms over the state before it. Only witnesses read this."""

    channel: int
    position: Term
    values: tuple[Term, ...]


class Transition(NamedTuple):
    """A guarded command. It is enabled where each of its machines is at its move's source and both actions can pass.

    The gate chooses the picks and writes nothing. The effect may read the picks; like the gate, it reads the state
    before the step. Its writes and the moves' new locations take effect together. Many transitions share one gate
    or effect. `key` names the transition across simplifications.
    """

    key: int
    moves: tuple[Move, ...]
    gate: Action
    effect: Action
    transfer: Transfer | None = None

    @property
    def sources(self) -> tuple[Location, ...]:
        return tuple([(move.machine, move.source) for move in self.moves])


@dataclass(frozen=True, eq=False)
class System:
    """A run takes `start`, then transitions. The observer runs after the start and after each transition.

    `cells` is the whole state. No action writes a location: each machine begins at its start node, and moves
    change it. Terms read one only as `location == constant`. `start` reads no cell, and writes all but the
    locations and the monitors. The monitors begin with their default values, and the observer alone writes them.
    """

    terms: Terms
    machines: Sequence[Machine]
    variables: Sequence[Variable]
    cells: Sequence[Term]
    monitors: Sequence[Term]
    start: Action
    transitions: Sequence[Transition]
    observer: Action
    # What queries on it are expected to read. Simplifying keeps these cells, so that one search serves them all.
    observed: Sequence[Term] = ()
    # Bools that stay fixed through a run and that the engine's caller sets.
    switches: Sequence[Term] = ()
    # Renaming scalar values maps its runs to runs, and the answers of its queries to answers.
    is_symmetric: bool = True

    def start_of(self, machine: int) -> int:
        """The machine's first location."""
        own = self.machines[machine]
        return 0 if own.start is None else own.start - own.nodes.start

    def actions(self) -> list[Action]:
        parts = [part for each in self.transitions for part in (each.gate, each.effect)]
        return list(dict.fromkeys([self.start, *parts, self.observer]))

    def with_actions(self, change: Callable[[Action], Action]) -> "System":
        new = {action: change(action) for action in self.actions()}
        if all(old is changed for old, changed in new.items()):
            return self
        transitions = [each._replace(gate=new[each.gate], effect=new[each.effect]) for each in self.transitions]
        return replace(self, start=new[self.start], transitions=transitions, observer=new[self.observer])


class Ending(NamedTuple):
    """A way for a run to answer a query: its last state has these locations, and the test can pass there.

    The test writes nothing. Its choices get values of their own, even if a transition has the same ones.
    """

    key: int
    sources: tuple[Location, ...]
    test: Action


class Query(NamedTuple):
    """Is there a run that has one of the endings, and whose nodes meet the condition?

    Only a plain graph has a condition. Its PATTERN terms are about the locations of its one machine.
    """

    system: System
    endings: Sequence[Ending]
    condition: Term = TRUE
    # An answer is something going wrong, so there is likely none, and a proof of that is worth a try.
    is_safety: bool = False
    # If given, every answer has a state in which this holds, so a proof that no run has one settles the query.
    alarm: Term | None = None
    # Facts that have been proved of every reachable state, for a proof to build on.
    known: Sequence[Term] = ()

    def actions(self) -> list[Action]:
        return list(dict.fromkeys([*self.system.actions(), *(ending.test for ending in self.endings)]))


def roots(actions: Sequence[Action]) -> list[Term]:
    return [term for action in actions for term in (*action.conditions, *action.writes.values())]


class Run(NamedTuple):
    """An engine's answer: the transitions that it takes, and what it chooses. A choice left out has its default."""

    keys: Sequence[int]
    # For the start and then for each step, with the observer's.
    inputs: Sequence[Assignment]
    # None for a run that answers no query, such as one that covers edges.
    ending: int | None = None
    ending_inputs: Assignment = MappingProxyType({})
    arbitrary: Arbitrary = lambda _operation, _operand: 0
    # The solver's value of a cell in a state, for what plain values cannot compute.
    solved: Callable[[Term, int], Any] | None = None

    @property
    def length(self) -> int:
        return len(self.keys)


# A pick as a path shows it: its name, its type's kind and name, and its value, which for an enum is the member.
PickLabel: TypeAlias = tuple[str, str, str, Any]
# What tells one step of a path from another: each machine that moves, with its target and its picks by name.
StepLabel: TypeAlias = tuple[tuple[int, int, tuple[PickLabel, ...]], ...]


def pick_label(pick: Term, value: Any) -> PickLabel:
    kind = pick.value.type
    return pick.value.name, kind.kind, kind.name, kind.members[value] if kind.members else value


def step_label(transition: Transition, picks: Assignment) -> StepLabel:
    return tuple(
        [
            (move.machine, move.target, tuple(sorted([pick_label(pick, picks[pick]) for pick in move.picks])))
            for move in transition.moves
        ]
    )
