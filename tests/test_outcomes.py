"""One test for each row of the outcome table, and the warnings that take a search."""

import pytest

import cyclone_py
from cyclone_py.engines.portfolio import Portfolio
from cyclone_py.engines.protocol import Found
from tests.support import CASES, ENDLESS, check, codes, graph

LINE = "start node A {} node B {} final node C {} edge { A -> B } edge { B -> C }"
COUNTER = "int n = 0; start final node A {} normal node B { n++; } edge { A <-> B }"
# Its fault search is as endless as ENDLESS, while the goal is easy.
HIDDEN_FAULT = """int x, y, z; int[0,1] flag = 0;
  start node A {} final node B {}
  normal node C { x > 0; y > 0; z > 0; x * x * x + y * y * y == z * z * z; flag = 2; }
  edge { A -> B, C }
  goal { check for 1 }"""


def row(result):
    return result.verdict, result.outcome, result.exit_status


def test_a_path_is_a_pass():
    assert row(check(LINE + "goal { check for 2 }")) == ("found", "pass", 0)


def test_no_path_is_a_fail():
    assert row(check(LINE + "goal { check for 1 }")) == ("none", "fail", 1)


def test_a_counterexample_is_a_fail_that_names_invariant_step_and_values():
    result = check(COUNTER + "invariant small { n < 2; } goal { check upto 9 }")
    assert row(result) == ("found", "fail", 1)
    assert "invariant small breaks at step 3 (<text>:2): n < 2, but n = 2" in str(result)


def test_no_counterexample_is_a_pass_that_states_its_bound():
    result = check(COUNTER + "invariant small { n < 9; } goal { check upto 4 }")
    assert (*row(result), result.bound, result.longer_runs) == ("none", "pass", 0, 4, True)
    assert str(result).startswith("No Counter-example found.\nThe bound is 4 step(s). Longer runs exist")


def test_a_pass_says_when_no_run_is_longer():
    assert check("int n = 0;" + LINE + "invariant zero { n == 0; } goal { check upto 2 }").longer_runs is False


@pytest.mark.parametrize(
    ("goal", "outcome"),
    [
        ("check upto 3", "fail"),
        ("assert initial(n) == 0; check upto 3", "fail"),
        ("check upto 3 condition (B)", "inconclusive"),
        ("assert n > 0; check upto 3", "inconclusive"),
    ],
)
def test_a_breach_short_of_the_goal_is_no_pass(goal, outcome):
    body = COUNTER + f"invariant small {{ n < 2; }} goal {{ {goal} }}"
    result = check(body)
    assert (result.verdict, result.outcome, str(result.early_breach)) == ("none", outcome, "A->B->A->B")
    assert "No Counter-example found." not in str(result)
    assert row(check(body, goal_only=True)) == ("none", "pass", 0)


def test_a_goal_without_a_run_is_inconclusive():
    body = COUNTER + "invariant small { n < 9; } goal { check for 3 }"
    assert row(check(body)) == ("none", "inconclusive", 3)
    assert "No Counter-example found." not in str(check(body))
    assert row(check(body, goal_only=True)) == ("none", "pass", 0)


def test_code_that_never_ran_is_inconclusive_unless_the_node_says_abstract():
    body = "int n = 0; start node A {} %s node B { n++; } edge { A -> B } goal { check for 1 }"
    assert row(check(body % "")) == ("found", "inconclusive", 3)
    assert row(check(body % "abstract")) == row(check(body % "", goal_only=True)) == ("found", "pass", 0)


def test_an_unfinished_search_for_faults_is_inconclusive():
    result = check(HIDDEN_FAULT, timeout=3)
    assert row(result) == ("found", "inconclusive", 3)
    assert "the search for faults did not finish" in result.reason


def test_inconsistent_asserts_are_inconclusive():
    asserts = "@label:a assert n > 1; @label:b assert n != 5; @label:c assert n < 0;"
    result = cyclone_py.check(text="option-detect = true;" + graph(COUNTER + f"goal {{ {asserts} check for 2 }}"))
    assert row(result) == ("none", "inconclusive", 3)
    assert "Possible Cause: [ (@label:a) (@label:c) ]" in str(result)


def test_a_fault_is_a_fail_with_a_shortest_path():
    result = check(COUNTER.replace("int n", "int[0,1] n") + "goal { check upto 9 }")
    assert row(result) == ("fault", "fail", 1)
    assert (result.fault.value, result.fault.limits, str(result.paths[0])) == (2, (0, 1), "A->B->A->B")


@pytest.mark.parametrize("query", ["check for 1", "enumerate for 1", "check each 1, 2"])
def test_running_out_of_time_is_unknown(query):
    result = cyclone_py.check(text=ENDLESS.replace("check for 1", query), timeout=0.5)
    assert row(result) == ("unknown", "inconclusive", 3)
    assert "No Path found." not in str(result)


def test_the_specs_own_timeout_gives_unknown():
    assert row(cyclone_py.check(text="option-timeout = 1;" + ENDLESS)) == ("unknown", "inconclusive", 3)


def test_running_out_of_time_in_mid_enumeration_is_unknown():
    body = "start final node A {} edge { A -> A select b : bool; } goal { enumerate for 60 }"
    result = check(body, timeout=1, on_path=lambda path: None)
    assert row(result) == ("unknown", "inconclusive", 3)
    assert "Total" not in str(result)


def test_prove_that_settles_nothing_is_unknown():
    result = cyclone_py.prove(text=ENDLESS.replace("goal", "invariant never { false; } goal"), timeout=1)
    assert (*row(result), result.proved, result.paths) == ("unknown", "inconclusive", 3, False, ())


def test_a_spec_without_a_goal_is_inconclusive():
    assert row(check(LINE)) == (None, "inconclusive", 3)


def test_a_bad_spec_or_file_is_an_error():
    assert row(check("start node")) == row(cyclone_py.check("missing.cyc")) == ("error", "error", 2)


def test_a_witness_that_fails_replay_is_our_bug(monkeypatch):
    honest = Portfolio.first

    def forging(*arguments):
        found = honest(*arguments)
        if not isinstance(found, Found):
            return found
        return Found(found.run._replace(inputs=[dict.fromkeys(inputs, 2) for inputs in found.run.inputs]))

    monkeypatch.setattr(Portfolio, "first", forging)
    result = check("start node A {} node B {} edge { A -> B select i : int[1,3]; where i == 3; } goal { check for 1 }")
    assert (*row(result), result.paths) == ("error", "error", 70, ())


def test_expect_none_makes_no_path_the_pass():
    assert row(check(LINE + "goal { check for 1 }", expect="none")) == ("none", "pass", 0)
    assert row(check(LINE + "goal { check for 2 }", expect="none")) == ("found", "fail", 1)


@pytest.mark.parametrize(
    ("name", "code", "slip", "outcome"),
    [
        ("student_dead_guard", "W008", "cash > 3 && cash < 2", "pass"),
        ("student_eq_for_assign", "W004", "cash == cash - 2", "inconclusive"),
        ("bank_bug_masked_by_where", "W010", "where", "inconclusive"),
    ],
)
def test_a_slip_gets_the_warning_that_names_it(name, code, slip, outcome):
    path = CASES / "models" / f"{name}.cyc"
    result = cyclone_py.check(path)
    assert any(each.code == code and slip in each.at.line_text for each in result.diagnostics)
    assert (result.outcome, cyclone_py.check(path, strict=True).outcome) == (outcome, "inconclusive")


@pytest.mark.parametrize("name", ["student_correct", "bank_ok", "peterson_ok", "retry_ok", "uml_loop"])
def test_a_correct_model_gets_no_false_alarm(name):
    result = cyclone_py.check(CASES / "models" / f"{name}.cyc", strict=True)
    assert (result.outcome, codes(result)) == ("pass", [])


@pytest.mark.parametrize("engine", ["auto", "smt"])
def test_an_else_edge_beside_a_huge_select_is_found_dead(engine):
    body = """int[0,9] n = 3; start node A {} node B {} final node C {}
      edge { A -> B select i : int[0,1000000]; where i > n; } edge { A -> C } goal { check for 1 }"""
    result = check(body, engine=engine)
    assert result.verdict == "none" and "W009" in codes(result)


def test_a_node_that_is_meant_to_be_unreachable_draws_no_warning():
    body = COUNTER.replace("final ", "").replace("edge", "node Error {} edge") + "edge { B -> Error where n < 0; }"
    assert check(body + "goal { check upto 5 reach (Error) }", expect="none", strict=True).outcome == "pass"
    assert check(body + "invariant never { false; } in (Error) goal { check upto 5 }", strict=True).outcome == "pass"
    assert codes(check(body + "goal { check upto 5 reach (Error) }")) == ["W007"]


@pytest.mark.parametrize(("name", "code"), [("student_dead_guard", "W008"), ("bank_bug_masked_by_where", "W010")])
def test_a_proof_comes_with_the_warnings_that_weaken_it(name, code):
    result = cyclone_py.prove(CASES / "models" / f"{name}.cyc", timeout=None)
    assert result.proved and code in codes(result)


def test_prove_is_no_pass_when_no_run_can_start():
    text = graph(COUNTER + "invariant small { n < 2; } goal { assert initial(n) == 1; check upto 3 }")
    result = cyclone_py.prove(text=text)
    assert (result.outcome, result.proved) == ("inconclusive", False)
