"""Holds `check` and `prove` on every engine against the reference, on random specs with one graph."""

from functools import partial

import pytest

import cyclone_py
from cyclone_py.engines import costs
from tests.reference.comparisons import compare_check, compare_proof
from tests.reference.random_specs.filters import random_filters
from tests.reference.random_specs.graphs import random_graph
from tests.reference.seeds import hold, over_seeds, steps_of


@over_seeds()
def test_both_engines_give_the_reference_answer(first):
    hold(first, compare_check, random_graph)


@over_seeds(3)
def test_huge_numbers_are_exact(first):
    hold(first, compare_check, random_graph, extremes=True)


@over_seeds(2)
def test_no_name_has_a_meaning_of_its_own(first):
    hold(first, compare_check, random_graph, awkward=True, invariants=True, faults=True)


@over_seeds(2)
def test_a_pass_is_earned_only_if_no_filter_assumes_the_claim(first):
    hold(first, compare_check, random_filters)


@over_seeds(6)
def test_a_proof_is_earned_only_if_no_filter_assumes_the_claim(first):
    hold(first, compare_proof, random_filters, finite=True)


@over_seeds(2)
def test_fractions_roots_and_divisions_by_zero(first):
    hold(first, compare_check, random_graph, partial=True, extremes=False)


@over_seeds(3)
@pytest.mark.parametrize("first_turn", [10, 2_000])
def test_engines_that_hand_over_in_mid_search_give_the_reference_answer(first, first_turn, monkeypatch):
    monkeypatch.setattr(costs, "FIRST_TURN", first_turn)
    hold(first, partial(compare_check, engines=["auto"]), random_graph)


def class_of(path):
    """Renames scalar values in order of first appearance."""
    names = {}
    return tuple(
        (
            node,
            tuple(
                (pick, names.setdefault(value, f"value {len(names)}") if "#" in value else value)
                for pick, value in picks
            ),
        )
        for node, picks in path
    )


def compare_symmetry(text, reference):
    paths = reference.paths()
    for engine in ("smt", "sweep"):
        result = cyclone_py.check(text=text, engine=engine, symmetry=True, goal_only=True)
        assert sorted(map(repr, (class_of(steps_of(path)) for path in result.paths))) == sorted(
            map(repr, set(map(class_of, paths)))
        )
        assert sum(path.class_size for path in result.paths) == len(paths)
        assert (
            cyclone_py.check(text=text, engine=engine, symmetry=True, count=True, goal_only=True).count == result.count
        )


@over_seeds(3)
def test_symmetry_lists_one_path_of_each_class(first):
    hold(first, compare_symmetry, random_graph, scalars=True, faults=False, verb="enumerate")


@over_seeds(3)
def test_symmetry_reduction_keeps_every_verdict(first):
    hold(first, compare_check, random_graph, scalars=True, verb="check")


@over_seeds(3)
def test_prove_agrees_with_exhaustive_search(first):
    hold(first, compare_proof, random_graph, finite=True, invariants=True)
