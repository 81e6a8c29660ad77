"""Holds every engine and command against the reference on seeded random specs.

CYCLONE_SEEDS=first:last runs other seeds.
"""

import os
import re
from functools import partial

import pytest
import z3

import cyclone_py
from cyclone_py.engines import race
from tests.reference.explorer import Explorer, TooBig, as_text
from tests.reference.generator import random_spec
from tests.reference.interpreter import Faulted

FIRST, LAST = map(int, os.environ.get("CYCLONE_SEEDS", "0:160").split(":"))
BATCH = 20


def over_seeds(share=1):
    return pytest.mark.parametrize("first", range(FIRST, FIRST + (LAST - FIRST) // share, BATCH))


def hold(first, compare, **features):
    """`compare` returns False for a spec that has nothing to compare; most of a batch may not."""
    compared = 0
    for seed in range(first, first + BATCH):
        text = random_spec(seed, **features)
        try:
            compared += compare(text, Explorer(text)) is not False
        except TooBig:
            continue
        except BaseException as error:
            error.add_note(f"seed {seed}:\n{text}")
            raise
    assert compared


def steps_of(path):
    return tuple((node, as_text(picks)) for node, picks in zip(path.nodes, path.picks))


def expected_outcome(text, reference, paths):
    if paths or not reference.invariants:
        return "pass" if bool(paths) != bool(reference.invariants) else "fail"
    wider = Explorer(text).paths(lengths=range(reference.lengths[-1] + 1), targets=set(reference.nodes))
    if wider:
        is_plain = all(
            reference.is_precondition(each) or reference.reads_only_starting_values(each) for each in reference.asserts
        )
        return "fail" if is_plain and not reference.goal.query.conditions else "inconclusive"
    return "pass" if Explorer(text).paths(with_invariants=False) else "inconclusive"


def compare_check(text, reference, engines=("smt", "sweep")):
    fault = Explorer(text).shortest_fault()
    paths = reference.paths() if fault is None else set()
    outcome = expected_outcome(text, reference, paths) if fault is None else "fail"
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
    hold(first, compare_check)


@over_seeds(2)
@pytest.mark.parametrize("first_turn", [10, 2_000])
def test_engines_that_hand_over_in_mid_search_give_the_reference_answer(first, first_turn, monkeypatch):
    monkeypatch.setattr(race, "FIRST_TURN", first_turn)
    hold(first, partial(compare_check, engines=["auto"]))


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
    hold(first, compare_symmetry, scalars=True, faults=False, verb="enumerate")


@over_seeds(3)
def test_symmetry_reduction_keeps_every_verdict(first):
    hold(first, compare_check, scalars=True, verb="check")


def compare_proof(text, reference):
    verdict, length = reference.shortest_trouble()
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
    hold(first, compare_proof, finite=True, invariants=True)


def offset_of(text, at):
    return sum(len(line) + 1 for line in text.split("\n")[: at.line - 1]) + at.column - 1


def every_line(text):
    """Offsets that include the start of every line that an explanation could name."""
    return set(range(len(text)))


def compare_explanation(text, reference):
    result = cyclone_py.explain(text=text)
    if reference.paths():
        assert result.verdict == "found"
        return False
    why = result.explanation
    blamed = {offset_of(text, each.at) for each in why.lines}
    assert why.is_minimal and bool(blamed) != bool(why.reason)
    assert not Explorer(text, every_line(text) - blamed).paths()
    if any(each.kind in ("loop", "select") for each in why.lines):
        # The reference cannot drop these, so it has just shown that they leave no run by themselves.
        blamed = set()
    # The reference tries only a window of values for an int whose where is gone.
    for line in blamed if "where x >=" not in text and "where y >=" not in text and "where f >=" not in text else ():
        assert Explorer(text, every_line(text) - blamed | {line}).paths(), line
    if why.nearest:
        distance = min(abs(why.nearest.length - length) for length in reference.lengths)
        closer = [
            k
            for k in range(1, why.nearest.length + 4)
            if min(abs(k - length) for length in reference.lengths) < distance
        ]
        assert steps_of(why.nearest) in Explorer(text).paths(lengths=[why.nearest.length])
        assert not Explorer(text).paths(lengths=closer)


@over_seeds()
@pytest.mark.parametrize("first_turn", [race.FIRST_TURN, 300])
def test_explanations_are_unsatisfiable_and_minimal(first, first_turn, monkeypatch):
    monkeypatch.setattr(race, "FIRST_TURN", first_turn)
    hold(first, compare_explanation, faults=False, invariants=False)


def compare_cover(text, reference):
    def line_of(edge):
        return text.count("\n", 0, edge.start) + 1

    runs = [run for runs in reference.runs_by_length(reference.lengths[-1]) for run in runs if run[-1] is not Faulted]
    possible = {(run[-2].node, run[-1].node, line_of(run[-1].edge)) for run in runs if len(run) > 1}
    for engine in ("auto", "smt", "sweep"):
        result = cyclone_py.cover(text=text, engine=engine)
        taken = {
            (a, b, edge.line) for path in result.paths for a, b, edge in zip(path.nodes, path.nodes[1:], path.edges[1:])
        }
        assert taken == possible
        assert len(taken) + len(result.coverage.impossible) == result.coverage.edges
    visited = {run[-1].node for run in runs} | {"A"}
    for warning in cyclone_py.check(text=text).diagnostics:
        if node := re.search(r"reaches '(\w+)'", warning.message):
            assert node[1] not in visited
        elif warning.code in ("W007", "W008", "W009") and "loop" not in warning.at.line_text:
            assert warning.line not in {line for _, _, line in possible}


@over_seeds(3)
@pytest.mark.parametrize("first_turn", [race.FIRST_TURN, 30])
def test_cover_and_warnings_know_which_edges_can_be_taken(first, first_turn, monkeypatch):
    monkeypatch.setattr(race, "FIRST_TURN", first_turn)
    hold(first, compare_cover, faults=False)


def compare_export(text, reference):
    solver = z3.Solver()
    solver.from_string(cyclone_py.export(text=text))
    assert solver.check() == (z3.sat if reference.paths() else z3.unsat)


@over_seeds(3)
def test_exported_query_is_satisfiable_when_the_goal_has_an_answer(first):
    hold(first, compare_export, faults=False)
