"""On random specs with infinitely many states, nothing is proved that a deep bounded search refutes."""

from contextlib import suppress

import z3

import cyclone_py
from tests.proofs import check_lemmas
from tests.reference.interpreter import Faulted
from tests.reference.random_specs.graphs import random_graph
from tests.reference.random_specs.loops import random_loops
from tests.reference.seeds import hold, over_seeds
from tests.reference.steps import NoAnswer

# What is not decided in this time is not compared.
SECONDS = 2
DEEPEST, DEEPEST_FOR_Z3 = 200, 12


def first_breaches(reference):
    """As deep as the reference gets; it tries only some of an unbounded start's values."""
    found = {}
    with suppress(NoAnswer):
        for length, layer in enumerate(reference.layers(DEEPEST)):
            for visit in layer:
                for name in ["a fault"] if visit is Faulted else reference.broken(visit):
                    found.setdefault(name, length)
    return found


def compare_unbounded(text, reference):
    result = cyclone_py.prove(text=text, engine="smt", timeout=SECONDS)
    assert result.verdict != "error", str(result)
    if result.verdict in ("unknown", "fault"):
        return False
    breaches = first_breaches(reference)
    for claim in result.claims:
        assert claim.status != "proved" or claim.name not in breaches, str(result)
        if claim.status == "broken" and claim.is_shortest:
            assert claim.witness.length <= breaches.get(claim.name, claim.witness.length), str(result)
    if result.verdict == "none":
        assert not breaches, str(result)
        check_lemmas(text, result)
        solver = z3.Solver()
        solver.set(rlimit=1_000_000)
        solver.from_string(cyclone_py.export(text=text, bound=DEEPEST_FOR_Z3))
        assert solver.check() != z3.sat, str(result)


@over_seeds(6)
def test_a_proved_loop_has_no_counterexample(first):
    hold(first, compare_unbounded, random_loops)


@over_seeds(6)
def test_a_proved_graph_has_no_counterexample(first):
    hold(first, compare_unbounded, random_graph, invariants=True, faults=False, extremes=False)
