"""Holds `explore`, `check` and `prove` against the reference, on random specs with machines and properties."""

from tests.reference.comparisons import compare_check, compare_explore, compare_proof
from tests.reference.random_specs.machines import random_machines
from tests.reference.seeds import hold, over_seeds


@over_seeds(2)
def test_explore_gives_the_reference_figures(first):
    hold(first, compare_explore, random_machines)


@over_seeds(2)
def test_check_gives_the_reference_answer(first):
    hold(first, compare_check, random_machines, properties=False)


@over_seeds(3)
def test_prove_gives_the_reference_answer_for_each_invariant(first):
    hold(first, compare_proof, random_machines, properties=False, invariants=True)


@over_seeds(3)
def test_check_finds_a_shortest_lasso_or_bad_prefix(first):
    hold(first, compare_check, random_machines, properties=True, faults=False)


@over_seeds(3)
def test_prove_decides_each_property(first):
    hold(first, compare_proof, random_machines, properties=True, faults=False)
