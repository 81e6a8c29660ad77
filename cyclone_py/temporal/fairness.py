"""What `fair` and `strong fair` ask of a run."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from cyclone_py.model.core import Fairness, Model
from cyclone_py.system.core import Transition
from cyclone_py.terms.term import Term


class Duty(NamedTuple):
    """A fair machine or edge, as the transitions in which it takes part.

    A fair run takes one of them again and again if one is enabled from some point on, or for a strong duty, if one is
    enabled again and again.
    """

    keys: frozenset[int]
    enabled: Term
    is_strong: bool


def duties(
    model: Model, transitions: Sequence[Transition], enabled: Callable[[Sequence[Transition]], Term]
) -> list[Duty]:
    by_machine: dict[int, list[Transition]] = {}
    by_edge: dict[int, list[Transition]] = {}
    for transition in transitions:
        for move in transition.moves:
            by_machine.setdefault(move.machine, []).append(transition)
            by_edge.setdefault(model.links[move.link].edge, []).append(transition)
    groups = [(model.machines[machine].fairness, group) for machine, group in by_machine.items()]
    groups += [(model.edges[edge].fairness, group) for edge, group in by_edge.items()]
    found = [
        Duty(frozenset([each.key for each in group]), enabled(group), fairness is Fairness.STRONG)
        for fairness, group in groups
        if fairness is not Fairness.NONE
    ]
    return list(dict.fromkeys(found))
