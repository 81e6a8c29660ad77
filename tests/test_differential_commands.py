"""Holds `explain`, `cover`, `export` and replay against the reference, on random specs."""

import json
import re

import pytest
import z3

import cyclone_py
from cyclone_py.budget import Budget
from cyclone_py.checker.job import Job
from cyclone_py.checker.saved import replay_saved
from cyclone_py.checker.saved_file import read_saved
from cyclone_py.checker.selection import with_claims
from cyclone_py.checker.simulation import Simulation
from cyclone_py.engines import costs
from tests.reference.explorer import Explorer
from tests.reference.interpreter import AT, ONLY_MACHINE
from tests.reference.random_specs.graphs import random_graph
from tests.reference.random_specs.machines import random_machines
from tests.reference.seeds import hold, over_seeds, steps_of
from tests.reference.temporal import Runs
from tests.reference.witness import line_of, run_of
from tests.support import ENGINES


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
    # The reference tries only a window of values for a variable whose where is gone.
    for line in () if any(each.where for each in reference.program.variables.values()) else blamed:
        assert Explorer(text, every_line(text) - blamed | {line}).paths(), line
    if why.nearest:
        distance = min(abs(why.nearest.length - length) for length in reference.lengths)
        closer = [
            k
            for k in range(1, why.nearest.length + 4)
            if min(abs(k - length) for length in reference.lengths) < distance
        ]
        assert steps_of(why.nearest) in reference.paths(lengths=[why.nearest.length])
        assert not reference.paths(lengths=closer)


@over_seeds(2)
@pytest.mark.parametrize("first_turn", [costs.FIRST_TURN, 300])
def test_explanations_are_unsatisfiable_and_minimal(first, first_turn, monkeypatch):
    monkeypatch.setattr(costs, "FIRST_TURN", first_turn)
    hold(first, compare_explanation, random_graph, faults=False, invariants=False)


@over_seeds(2)
def test_explanations_of_machines(first):
    hold(first, compare_explanation, random_machines, faults=False, invariants=False, properties=False)


def edges_of(reference, visits):
    return {
        (move.who, visit.before[AT, move.who], move.target, line_of(reference, move.edge))
        for visit in visits
        for move in visit.moves
    }


def compare_cover(text, reference):
    visits = [visit for layer in reference.layers(reference.lengths[-1]) for visit in layer]
    possible = edges_of(reference, visits)
    for engine in ENGINES:
        result = cyclone_py.cover(text=text, engine=engine)
        taken = edges_of(reference, [visit for path in result.paths for visit in run_of(reference, path)])
        assert taken == possible, (engine, str(result))
        assert len(taken) + len(result.coverage.impossible) == result.coverage.edges
    visited = {(who, visit.state[AT, who]) for visit in visits for who in reference.instances}
    for warning in cyclone_py.check(text=text).diagnostics:
        if node := re.search(r"reaches '(?:(.*)\.)?(\w+)'", warning.message):
            assert (node[1] or ONLY_MACHINE, node[2]) not in visited
        elif warning.code in ("W007", "W008", "W009") and "loop" not in warning.at.line_text:
            assert warning.line not in {line for *_, line in possible}


@over_seeds(6)
@pytest.mark.parametrize("first_turn", [costs.FIRST_TURN, 30])
@pytest.mark.parametrize("random_spec", [random_graph, random_machines])
def test_cover_and_warnings_know_which_edges_can_be_taken(first, first_turn, random_spec, monkeypatch):
    monkeypatch.setattr(costs, "FIRST_TURN", first_turn)
    hold(first, compare_cover, random_spec, faults=False)


def compare_export(text, reference):
    runs = Runs(reference)
    has_answer = any(reference.answers()) or any(
        runs.shortest(name, reference.lengths[-1]) is not None for name in runs.formulas
    )
    solver = z3.Solver()
    solver.from_string(cyclone_py.export(text=text))
    assert solver.check() == (z3.sat if has_answer else z3.unsat)


@over_seeds(3)
@pytest.mark.parametrize("random_spec", [random_graph, random_machines])
def test_exported_query_is_satisfiable_when_the_goal_has_an_answer(first, random_spec):
    hold(first, compare_export, random_spec, faults=False)


def compare_replay(text, _reference):
    """A witness that either engine finds is confirmed from its JSON alone."""
    results = [cyclone_py.check(text=text, engine=engine, values=True, limit=1) for engine in ("smt", "sweep")]
    for result in (each for each in results if each.paths):
        saved = read_saved(json.dumps(result.to_json()))[0]
        rerun = replay_saved(Simulation(Job(with_claims(result.model.core, is_proof=True), Budget())), saved)
        assert rerun.is_confirmed, (rerun.stop, rerun.flaw, str(result))
    return any(each.paths for each in results)


@over_seeds(3)
def test_every_witness_of_machines_replays(first):
    hold(first, compare_replay, random_machines)
