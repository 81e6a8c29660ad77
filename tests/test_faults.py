"""Inputs that once got a wrong answer or a crash, where a case's header cannot say what is right."""

import json

import pytest
import z3

import cyclone_py
from tests.support import CASES, ENGINES, graph

FAULTS = CASES / "faults"


@pytest.mark.parametrize(("name", "answer"), [("name_ends", z3.unsat), ("name_live", z3.sat), ("wide_range", z3.unsat)])
def test_an_export_has_the_goals_answer(name, answer):
    solver = z3.Solver()
    solver.from_string(cyclone_py.export(FAULTS / f"{name}.cyc"))
    assert solver.check() == answer


def test_explain_does_not_trust_the_ranges_that_it_switches_off():
    result = cyclone_py.explain(FAULTS / "explain_index.cyc")
    assert (result.verdict, result.exit_status) == ("none", 1) and result.explanation.lines


def test_a_constant_factor_counts_towards_the_limit_on_numbers():
    text = graph("""int x = 1; start node A {} edge { A -> A assign x *= 2**9000; }
        invariant I { x != 5; } goal { assert x > 0; check for 5000 }""")
    result = cyclone_py.check(text=text, engine="sweep")
    assert result.verdict == "unknown" and "a number grew past the limit" in result.reason


@pytest.mark.parametrize("engine", ENGINES)
def test_a_result_with_thousands_of_digits_can_be_shown(engine):
    text = graph("""int x = 10; start node A {} normal node B { x = x * x; } final node C {}
        edge { A -> B } edge { B -> B, C } goal { check for 14 }""")
    result = cyclone_py.check(text=text, engine=engine)
    assert result.paths[0].values[-1]["x"] == 10**2**13
    assert repr(result) and str(result) and json.dumps(result.to_json())


def test_a_fault_with_thousands_of_digits_can_be_shown():
    text = graph("""int x = 10; int[0,1] y = 0; start node A {} node B {}
        edge { A -> A loop(13); assign x *= x; } edge { A -> B assign y = x; } goal { check for 14 }""")
    result = cyclone_py.check(text=text)
    assert result.fault.value == 10**2**13
    assert "is outside int[0,1]" in str(result) and repr(result) and json.dumps(result.to_json())
