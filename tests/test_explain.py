"""`explain` and `cover` on known models. test_differential.py holds both on random ones."""

import pytest

import cyclone_py
from tests.support import CASES, SPECS, graph

LINE = "start node A {} node B {} final node C {} node D {}"


def explain(body):
    return cyclone_py.explain(text=graph(body)).explanation


def test_only_the_lines_that_conflict_are_blamed():
    why = explain(
        """int x where x < 10; int y where y > 0;
        start node A { y < 4; } final node B { x > 3; }
        edge { A -> B where x % 11 == 10; }
        goal { assert y != 2; check for 1 }"""
    )
    blamed = [(each.kind, each.text) for each in why.lines]
    assert blamed == [("where", "x < 10"), ("constraint", "x > 3"), ("guard", "x % 11 == 10")] and why.is_minimal


@pytest.mark.parametrize(("field", "kind"), [("loop(5);", "loop"), ("select i : int[1,n];", "select")])
def test_a_loop_or_an_empty_range_is_blamed_when_no_other_line_is(field, kind):
    edges = "edge { A -> A %s } edge { A -> C }" if kind == "loop" else "edge { A -> C %s }"
    assert [each.kind for each in explain(f"int n = 0; {LINE} {edges % field} goal {{ check upto 3 }}").lines] == [kind]


@pytest.mark.parametrize("command", [cyclone_py.explain, cyclone_py.cover])
def test_a_fault_is_reported_and_not_taken_for_a_missing_run(command):
    result = command(text=graph("int[0,1] x = 0; start node A { x = 2; } edge { A -> A } goal { check for 1 }"))
    assert result.verdict == "fault" and str(result).startswith("Fault found: <0> A")


def test_a_guard_that_prevents_a_fault_is_blamed():
    why = explain("int[0,2] x = 0; start node A {} edge { A -> A where x < 2; assign x++; } goal { check for 5 }")
    assert ([each.text for each in why.lines], why.nearest.length) == (["x < 2"], 2)


def test_a_vacuous_goal_is_explained():
    lines = cyclone_py.explain(CASES / "models" / "student_contradictory_asserts.cyc").explanation.lines
    assert [each.text for each in lines] == ["cash > 3", "cash < 2"]


@pytest.mark.parametrize(
    ("edges", "length", "reason", "nearest"),
    [
        ("edge { A -> B }", 1, "no edges lead from A to a target (C)", None),
        ("edge { A -> B } edge { B -> C }", 1, "the nearest target (C) is 2 steps from A", 2),
        ("edge { A -> B } edge { B -> C }", 5, "every walk from A meets a dead end within 2 step(s)", 2),
        ("edge { A <-> C }", 4, "no walk of that length from A ends at a target (C)", 3),
    ],
)
def test_a_plain_graph_reason_comes_with_the_nearest_length(edges, length, reason, nearest):
    why = explain(f"{LINE} {edges} goal {{ check for {length} }}")
    assert (why.reason, why.lines, why.nearest and why.nearest.length) == (reason, [], nearest)


@pytest.mark.parametrize("engine", ["smt", "sweep"])
def test_cover_lists_the_edges_that_cannot_be_taken(engine):
    result = cyclone_py.cover(SPECS / "retry.cyc", bound=8, engine=engine).to_json()
    assert [(each["source"], each["target"]) for each in result["coverage"]["impossible"]] == [("Transfer", "Done")]
    assert len(result["paths"]) == 2 and all(path["values"] for path in result["paths"])
