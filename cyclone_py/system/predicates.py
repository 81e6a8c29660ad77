"""Terms that say where the machines are, and that some choice gets through."""

from collections.abc import Iterable, Sequence
from itertools import product
from math import inf, prod

from cyclone_py.model.core import Model
from cyclone_py.system.core import Location
from cyclone_py.terms.build import Terms
from cyclone_py.terms.term import Term, postorder, variable
from cyclone_py.terms.types import REAL

# "Some choice passes" is spelt out up to these sizes, and is a quantifier beyond them.
_MOST_VALUES_EXPANDED = 512
_MOST_TERMS_EXPANDED = 30_000


def location_of(model: Model, node: int) -> Location:
    machine = model.nodes[node].machine
    return machine, node - model.machines[machine].nodes.start


def is_at(model: Model, location: Location) -> Term:
    machine, position = location
    return model.terms.eq(model.machines[machine].location, model.terms.const(position))


def at_any(model: Model, nodes: Iterable[int]) -> Term:
    return model.terms.or_(*[is_at(model, location_of(model, node)) for node in nodes])


def is_final(model: Model) -> Term:
    finals = [[node for node in machine.nodes if model.nodes[node].is_final] for machine in model.machines]
    return model.terms.and_(*[at_any(model, nodes) for nodes in finals])


def for_some(terms: Terms, choices: Sequence[Term], body: Term) -> Term:
    if not choices:
        return body
    parts = set(postorder([body]))
    read = [choice for choice in choices if choice in parts]
    count = prod(map(_size, read))
    if count > _MOST_VALUES_EXPANDED or (read and count * len(parts) > _MOST_TERMS_EXPANDED):
        # The choices may also stand free beside the quantifier.
        bound = {
            choice: variable(choice.value.name, choice.value.type, choice.value.span, choice.bounds) for choice in read
        }
        return terms.exists(tuple(bound.values()), *terms.substitute([body], bound))
    domains = [[terms.const(value, each.sort) for value in range(each.bounds[0], each.bounds[1] + 1)] for each in read]
    return terms.or_(*[terms.substitute([body], dict(zip(read, values)))[0] for values in product(*domains)])


def _size(choice: Term) -> float:
    low, high = choice.bounds
    return inf if choice.sort == REAL or high > low + _MOST_VALUES_EXPANDED else int(high - low + 1)
