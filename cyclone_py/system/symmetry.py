"""Symmetry of scalar sets. The type rules ensure that renaming a set's values maps runs to runs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import perm, prod

from cyclone_py.model.core import NOWHERE, Action, Check, CheckKind, Machine, Role, Variable
from cyclone_py.system.core import System, Transition
from cyclone_py.terms.term import Term, variable
from cyclone_py.terms.types import INT_TYPE, Kind, Type


def is_symmetric(declared: Variable) -> bool:
    return any(kind.kind is Kind.SCALAR for kind in (declared.type, *declared.dimensions))


def scalar_instances(machines: Sequence[Machine], variables: Iterable[Variable]) -> dict[int, tuple[Type, int]]:
    """For each machine that is an instance over a scalar set: that set, and its value."""
    values = {
        cell: (each.dimensions[0], value)
        for each in variables
        if each.role is Role.LOCATION and is_symmetric(each)
        for value, cell in enumerate(each.cells)
    }
    return {number: values[each.location] for number, each in enumerate(machines) if each.location in values}


def with_ordered_picks(system: System) -> System:
    """Keep one path of each class: the one that brings in each set's values as 0, 1, 2 and so on.

    Which instance moves counts as a pick.
    """
    terms, instances = system.terms, scalar_instances(system.machines, system.variables)

    def scalar_picks(transition: Transition) -> list[tuple[Type, Term]]:
        found = []
        for move in transition.moves:
            if move.machine in instances:
                found.append((instances[move.machine][0], terms.const(instances[move.machine][1])))
            # By name, because a step is its named picks in whatever order an edge lists them.
            picks = sorted(move.picks, key=lambda pick: pick.value.name)
            found += [(pick.value.type, pick) for pick in picks if pick.value.type.kind is Kind.SCALAR]
        return found

    picking = [each for each in system.transitions if instances or each.gate.choices] if system.is_symmetric else []
    sets = dict.fromkeys(kind for each in picking for kind, _ in scalar_picks(each))
    if not sets:
        return system
    used = {kind: variable(f"used {kind.name}", INT_TYPE, NOWHERE, (0, kind.size)) for kind in sets}

    def ordered(transition: Transition) -> Transition:
        counts: dict[Term, Term] = {}
        checks = []
        for kind, pick in scalar_picks(transition):
            count = counts.get(used[kind], used[kind])
            checks.append(Check(CheckKind.RULE, terms.less(pick, count, or_equal=True)))
            counts[used[kind]] = terms.ite(terms.eq(pick, count), terms.add(pick, terms.const(1)), count)
        if not counts:
            return transition
        gate, effect = transition.gate, transition.effect
        return transition._replace(
            gate=Action(gate.choices, [*checks, *gate.checks]),
            effect=Action(effect.choices, effect.checks, effect.writes | counts),
        )

    start = system.start
    return replace(
        system,
        cells=[*system.cells, *used.values()],
        start=Action(start.choices, start.checks, start.writes | dict.fromkeys(used.values(), terms.const(0))),
        transitions=[ordered(each) for each in system.transitions],
        variables=(),
        is_symmetric=False,
    )


def class_size(picked: Iterable[tuple[Type, int]]) -> int:
    """How many paths differ only by renaming from the one with these scalar picks."""
    distinct: dict[Type, set[int]] = {}
    for kind, value in picked:
        distinct.setdefault(kind, set()).add(value)
    return prod(perm(kind.size or 0, len(values)) for kind, values in distinct.items())
