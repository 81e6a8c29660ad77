"""Holds `check` and `prove` on every engine against the reference, on random specs with one graph."""

import re
from functools import partial

import pytest

import cyclone_py
from cyclone_py.engines import costs
from tests.reference.explorer import anywhere
from tests.reference.random_specs.graphs import random_graph
from tests.reference.seeds import hold, over_seeds, steps_of


def expected_outcome(reference, paths):
    if paths or not reference.invariants:
        return "pass" if bool(paths) != bool(reference.invariants) else "fail"
    wider = reference.paths(lengths=range(reference.lengths[-1] + 1), is_target=anywhere)
    if wider:
        is_plain = all(
            reference.is_precondition(each) or reference.reads_only_starting_values(each) for each in reference.asserts
        )
        return "fail" if is_plain and not reference.goal.query.conditions else "inconclusive"
    return "pass" if reference.paths(with_invariants=False) else "inconclusive"


def compare_check(text, reference, engines=("smt", "sweep")):
    fault = reference.shortest_fault()
    paths = reference.paths() if fault is None else set()
    outcome = expected_outcome(reference, paths) if fault is None else "fail"
    lengths, query = sorted({len(path) - 1 for path in paths}), reference.goal.query
    for engine in engines:
        result = cyclone_py.check(text=text, engine=engine, values=True)
        assert result.verdict == ("fault" if fault is not None else "found" if paths else "none"), (engine, str(result))
        assert result.outcome == outcome, (engine, str(result))
        found = [steps_of(path) for path in result.paths]
        if fault is not None:
            assert result.paths[0].length == fault
            continue
        assert set(found) <= paths
        assert all(bool(path.broken) == bool(reference.invariants) for path in result.paths)
        if query.verb == "enumerate":
            assert [len(path) for path in found] == sorted(map(len, paths))
            assert set(found) == paths
        else:
            assert [path.length for path in result.paths] == (lengths if query.mode == "each" else lengths[:1])
    if fault is None:
        assert cyclone_py.check(text=text, count=True, goal_only=True).count == len(paths)


@over_seeds()
def test_both_engines_give_the_reference_answer(first):
    hold(first, compare_check, random_graph)


@over_seeds(2)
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


def compare_proof(text, reference):
    verdict, length = "fault", reference.shortest_fault_ever()
    if length is None:
        length = min((each for each in reference.shortest_breaches().values() if each is not None), default=None)
        verdict = "none" if length is None else "found"
    for engine in ("smt", "sweep"):
        result = cyclone_py.prove(text=text, engine=engine)
        assert result.verdict == verdict, (engine, str(result))
        # A fault in a guard is found one step late, so a fault in that step may be shown in its place.
        assert not result.paths or result.paths[0].length in ((length, length + 1) if verdict == "fault" else (length,))
        lemmas = result.proof.strengthening if result.proof else ()
        if lemmas and not re.search(r"Pid#|iterations\(", "".join(lemmas)):
            strengthened = text.replace("goal {", "\n".join([*lemmas, "goal {"]))
            assert cyclone_py.prove(text=strengthened, engine="sweep").verdict == "none", lemmas


@over_seeds(2)
def test_prove_agrees_with_exhaustive_search(first):
    hold(first, compare_proof, random_graph, finite=True, invariants=True)
