"""Symmetry of scalar sets. The type rules ensure that renaming a set's values maps runs to runs."""

from collections.abc import Iterable, Sequence
from math import perm, prod
from typing import Any

from cyclone_py.model.core import NOWHERE, Action, Check, CheckKind, Variable
from cyclone_py.system.core import BEFORE, Move, System
from cyclone_py.terms.term import Term, variable
from cyclone_py.terms.types import INT_TYPE, Kind, Type


def is_symmetric(declared: Variable) -> bool:
    return any(kind.kind is Kind.SCALAR for kind in (declared.type, *declared.dimensions))


def _scalar_picks(picks: Iterable[Term]) -> list[Term]:
    """By name, because a step is its named picks in whatever order an edge lists them."""
    return sorted((pick for pick in picks if pick.value.type.kind is Kind.SCALAR), key=lambda pick: pick.value.name)


def with_ordered_picks(system: System) -> System:
    """Keep one path of each class: the one whose picks bring in each set's values as 0, 1, 2 and so on."""
    sets = dict.fromkeys(pick.value.type for move in system.all_moves() for pick in _scalar_picks(move.gate.choices))
    if not sets:
        return system
    terms = system.terms
    used = {kind: variable(f"used!{kind.name}", INT_TYPE, NOWHERE, (0, kind.size)) for kind in sets}
    made: dict[tuple[Action, Action], tuple[Action, Action]] = {}

    def ordered(move: Move) -> Move:
        picks, gate, effect = _scalar_picks(move.gate.choices), move.gate, move.effect
        if not picks and move.source != BEFORE:
            return move
        if (gate, effect) not in made:
            counts = dict.fromkeys(used.values(), terms.const(0)) if move.source == BEFORE else {}
            checks = []
            for pick in picks:
                cell = used[pick.value.type]
                count = counts.get(cell, cell)
                checks.append(Check(CheckKind.RULE, terms.less(pick, count, or_equal=True)))
                counts[cell] = terms.ite(terms.eq(pick, count), terms.add(pick, terms.const(1)), count)
            made[gate, effect] = (
                Action(gate.choices, [*checks, *gate.checks]),
                Action(effect.choices, effect.checks, effect.writes | counts),
            )
        return move._replace(gate=made[gate, effect][0], effect=made[gate, effect][1])

    moves = [[ordered(move) for move in group] for group in system.moves]
    return system._replace(moves=moves, cells=[*system.cells, *used.values()])


def class_size(picked: Sequence[tuple[Type, Any]]) -> int:
    """How many paths differ only by renaming from the one with these picks."""
    distinct: dict[Type, set[Any]] = {}
    for kind, value in picked:
        if kind.kind is Kind.SCALAR:
            distinct.setdefault(kind, set()).add(value)
    return prod(perm(kind.size or 0, len(values)) for kind, values in distinct.items())
