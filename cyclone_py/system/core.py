"""The transition system that the engines search, and the runs that they find."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from cyclone_py.model.core import Action, Check, CheckKind, Link, Variable
from cyclone_py.terms.build import Terms
from cyclone_py.terms.term import TRUE, Term
from cyclone_py.terms.types import Number

# The source of the moves that start a run. It indexes the last entry of `System.moves`.
BEFORE = -1


class Move(NamedTuple):
    """A step. The gate's choices are the picks, which the effect may read.

    `key` names the move across simplifications. A move with a `suspect` ends the run in that action's fault.
    """

    key: int
    source: int
    target: int
    link: Link | None
    gate: Action
    effect: Action
    suspect: Action | None = None


# A step's picks as (name, kind, value). With its target, this is what tells one step of a path from another.
Label: TypeAlias = tuple[tuple[str, str, Any], ...]


def label_kind(pick: Term) -> str:
    return f"{pick.value.type.kind} {pick.value.type.name}"


def pick_label(move: Move, values: Sequence[Any]) -> Label:
    named = [
        (pick.value.name, label_kind(pick), pick.value.type.members[value] if pick.value.type.members else value)
        for pick, value in zip(move.gate.choices, values)
    ]
    return tuple(sorted(named))


class System(NamedTuple):
    """A run of length k makes k + 1 moves, the first from BEFORE.

    After each move the target's `watch` runs; it alone writes the monitors, which start false. The run
    answers the question if the last node's `finish` passes and its nodes meet `condition`.
    """

    terms: Terms
    names: Sequence[str]
    variables: Sequence[Variable]
    cells: Sequence[Term]
    monitors: Sequence[Term]
    moves: Sequence[Sequence[Move]]
    watch: Sequence[Action]
    finish: Mapping[int, Action]
    condition: Term = TRUE
    # The monitor that says an invariant has been broken. Every answer sets it, and it stays set.
    alarm: Term | None = None
    # An answer is something going wrong, so there is likely none and an induction is worth a try.
    is_safety: bool = False
    # Bools that stay fixed through a run and that the engine's caller sets.
    switches: Sequence[Term] = ()

    def all_moves(self) -> Iterator[Move]:
        return (move for group in self.moves for move in group)

    def actions(self) -> list[Action]:
        parts = [part for move in self.all_moves() for part in (move.gate, move.effect)]
        return list(dict.fromkeys([*parts, *self.watch, *self.finish.values()]))

    def roots(self) -> list[Term]:
        return [term for action in self.actions() for term in (*action.conditions, *action.writes.values())]

    def with_actions(self, change: Callable[[Action], Action]) -> "System":
        new = {action: change(action) for action in self.actions()}
        if all(old is changed for old, changed in new.items()):
            return self
        return self._replace(
            moves=[
                [move._replace(gate=new[move.gate], effect=new[move.effect]) for move in group] for group in self.moves
            ],
            watch=[new[action] for action in self.watch],
            finish={node: new[action] for node, action in self.finish.items()},
        )


def alarm_system(system: System) -> System:
    """Any run on which the alarm goes off. If there is none, the system has no answer."""
    if system.alarm is None:
        return system
    raised = Action((), [Check(CheckKind.RULE, system.alarm)])
    return system._replace(finish=dict.fromkeys(range(len(system.names)), raised), condition=TRUE)


class Run(NamedTuple):
    """An engine's answer: each step's move, and the picks and choices that it makes."""

    keys: Sequence[int]
    inputs: Sequence[Mapping[Term, Any]]
    # The value of a division by zero, given the operation and the dividend.
    arbitrary: Callable[[str, Number], Any] = lambda _operation, _dividend: 0
    # The solver's value of a cell at a step, for what plain values cannot compute.
    solved: Callable[[Term, int], Any] | None = None

    @property
    def length(self) -> int:
        return len(self.keys) - 1
