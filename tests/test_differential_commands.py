"""Holds `explain`, `cover` and `export` against the reference, on random specs with one graph."""

import re

import pytest
import z3

import cyclone_py
from cyclone_py.engines import costs
from tests.reference.explorer import Explorer
from tests.reference.interpreter import ONLY_MACHINE, Faulted
from tests.reference.random_specs.graphs import random_graph
from tests.reference.seeds import hold, over_seeds, steps_of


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


@over_seeds()
@pytest.mark.parametrize("first_turn", [costs.FIRST_TURN, 300])
def test_explanations_are_unsatisfiable_and_minimal(first, first_turn, monkeypatch):
    monkeypatch.setattr(costs, "FIRST_TURN", first_turn)
    hold(first, compare_explanation, random_graph, faults=False, invariants=False)


def compare_cover(text, reference):
    def line_of(edge):
        return text.count("\n", 0, edge.start) + 1

    runs = [run for runs in reference.runs_by_length(reference.lengths[-1]) for run in runs if run[-1] is not Faulted]
    possible = {(run[-2].node, run[-1].node, line_of(run[-1].moves[0].edge)) for run in runs if len(run) > 1}
    for engine in ("auto", "smt", "sweep"):
        result = cyclone_py.cover(text=text, engine=engine)
        taken = {
            (a, b, edge.line) for path in result.paths for a, b, edge in zip(path.nodes, path.nodes[1:], path.edges[1:])
        }
        assert taken == possible
        assert len(taken) + len(result.coverage.impossible) == result.coverage.edges
    visited = {run[-1].node for run in runs} | {reference.start_node(ONLY_MACHINE)}
    for warning in cyclone_py.check(text=text).diagnostics:
        if node := re.search(r"reaches '(\w+)'", warning.message):
            assert node[1] not in visited
        elif warning.code in ("W007", "W008", "W009") and "loop" not in warning.at.line_text:
            assert warning.line not in {line for _, _, line in possible}


@over_seeds(3)
@pytest.mark.parametrize("first_turn", [costs.FIRST_TURN, 30])
def test_cover_and_warnings_know_which_edges_can_be_taken(first, first_turn, monkeypatch):
    monkeypatch.setattr(costs, "FIRST_TURN", first_turn)
    hold(first, compare_cover, random_graph, faults=False)


def compare_export(text, reference):
    solver = z3.Solver()
    solver.from_string(cyclone_py.export(text=text))
    assert solver.check() == (z3.sat if reference.paths() else z3.unsat)


@over_seeds(3)
def test_exported_query_is_satisfiable_when_the_goal_has_an_answer(first):
    hold(first, compare_export, random_graph, faults=False)
