"""Each fast technique has a side condition. These specs get a wrong answer without it."""

import itertools
import random
import subprocess
import sys
from fractions import Fraction

import pytest
import z3

import cyclone_py
from benchmarks import families, workloads
from cyclone_py.engines import costs
from cyclone_py.engines.sweep.steps import Stepper
from tests.support import SPECS, check, codes, cyclone, graph

both_engines = pytest.mark.parametrize("engine", ["smt", "sweep"])


def one_step(declarations, code, claim):
    return (
        f"{declarations} start node A {{ {code} }} node B {{}} edge {{ A -> B }} goal {{ assert {claim}; check for 1 }}"
    )


@both_engines
def test_narrowing_covers_intermediate_values(engine):
    body = one_step("int[0,15] x; int[0,15] y = 0;", "y = x * x * x / 225;", "y == 15")
    assert check(body, engine=engine).paths[0].values[0] == {"x": 15, "y": 15}


@both_engines
def test_narrowing_covers_a_value_before_its_where_is_tested(engine):
    body = one_step("int[0,3] x; int y = 0 where y >= 0 && y <= 3;", "y = x + 16;", "true")
    assert check(body, engine=engine).verdict == "none"


@both_engines
@pytest.mark.parametrize(
    ("a", "b", "quotient", "rest"), [(7, 2, 3, 1), (-7, 2, -4, 1), (7, -2, -3, -1), (-7, -2, 4, -1)]
)
def test_narrowing_keeps_euclidean_division(engine, a, b, quotient, rest):
    declarations = f"int[-8,8] a; int[{'1,3' if b > 0 else '-3,-1'}] b;"
    claim = f"a >= {a} && a <= {a} && b >= {b} && b <= {b} && (a / b != {quotient} || a % b != {rest})"
    assert check(one_step(declarations, "", claim), engine=engine).verdict == "none"


@both_engines
def test_an_induction_assumes_no_interval_that_depends_on_depth(engine):
    body = "int n = 0; start final node A { n++; } edge { A -> A } invariant low { n < 40; } goal { check upto 45 }"
    assert check(body, engine=engine).paths[0].length == 39


def test_a_failed_induction_step_is_no_counterexample():
    body = "int n = 0; start final node A { n += 2; } edge { A -> A } invariant even { n != 7; }"
    result = cyclone_py.prove(text=graph(body), timeout=None)
    assert (result.proved, result.paths) == (True, ())


def test_a_strengthening_invariant_is_cyclone_that_makes_the_proof_inductive():
    body = """int x = 0, y = 0; start final node A {} edge { A -> A select i : int[1,3]; assign x += i, y += 2 * i; }
      invariant apart { x != 100 || y == 200; }"""
    lemmas = cyclone_py.prove(text=graph(body), timeout=None).proof.strengthening
    assert lemmas
    assert cyclone_py.prove(text=graph("\n".join([body, *lemmas])), timeout=None).proof.detail == "k = 1"


@both_engines
def test_the_search_for_faults_is_not_pruned_by_the_targets(engine):
    body = """int[0,1] n = 0; start node A {} final node B {} normal node Trap { n = 2; }
      edge { A -> B, Trap } goal { check for 1 }"""
    assert check(body, engine=engine).verdict == "fault"


@both_engines
def test_a_refuted_length_says_nothing_of_runs_that_miss_the_target(engine):
    body = """int n = 0; start node A {} normal node Bad { n = 1; } normal node Mend { n = 0; } final node Z {}
      edge { A -> Z, Bad } edge { Bad -> Mend } edge { Mend -> Z }
      invariant zero { n == 0; } goal { check upto 3 }"""
    assert str(check(body, engine=engine, goal_only=True).paths[0]) == "A->Bad->Mend->Z"


@both_engines
def test_a_path_with_many_runs_counts_once(engine):
    body = "int[0,3] x; start final node A { fresh(x); } edge { A -> A select b : bool; } goal { enumerate for 3 }"
    assert check(body, engine=engine).count == check(body, engine=engine, count=True).count == 8


@both_engines
def test_equal_states_with_different_starting_values_stay_apart(engine):
    body = "int[0,3] x; start node A { x = 0; } node B {} edge { A -> B where initial(x) == 3; } goal { check for 1 }"
    assert check(body, engine=engine).paths[0].initial == {"x": 3}


def test_division_by_zero_goes_to_the_solver_and_is_flagged():
    body = one_step("int x = 0, y = 0;", "x = 5 / y;", "x == 3")
    result = check(body)
    assert (result.verdict, result.engine, codes(result)) == ("found", "smt", ["W011"])
    assert result.paths[0].arbitrary == [("div", 5, 3)]
    assert "the sweep cannot apply" in check(body, engine="sweep").reason


def test_an_irrational_value_is_shown_as_near_and_unchecked():
    path = check(one_step("real x;", "", "x > 0 && x * x == 2.0")).paths[0]
    assert abs(path.values[0]["x"].near - Fraction("1.41421356237")) < 1e-10
    assert path.unchecked


def test_a_huge_sampled_power_does_not_end_the_search():
    assert check(one_step("int x, n;", "x = 2 ** n;", "x == 1024")).paths[0].values[0]["n"] == 10


def test_a_number_that_outgrows_the_limit_is_unknown():
    result = check("int x = 3; start final node A { x = x * x; } edge { A -> A } goal { assert x < 0; check for 60 }")
    assert (result.verdict, result.reason) == ("unknown", "a number grew past the limit of its size")


@pytest.mark.parametrize(
    ("start", "update"), [("int x = 2", "x * x"), ("int x = 1", "x * 2"), ("real x = 1.0", "x / 2")]
)
def test_growing_numbers_hand_over_to_an_induction(start, update):
    body = f"{start}; start node A {{}} edge {{ A -> A assign x = {update}; }} invariant positive {{ x > 0; }}"
    assert cyclone_py.prove(text=graph(body)).proof.method == "k-induction"
    assert check(body + "goal { check upto 30 }").outcome == "pass"


def test_an_even_root_of_a_negative_number_is_arbitrary():
    result = check(one_step("real y;", "y = (-4.0) ** 0.5;", "y == 7.0"))
    assert (result.verdict, codes(result)) == ("found", ["W011"])


def test_a_forced_sweep_that_cannot_rule_out_faults_shows_no_path():
    body = "int a[3] = 0, k; start node A {} edge { A -> A select i : int[0,a[k]]; } goal { check for 1 }"
    assert (check(body, engine="sweep").verdict, check(body).fault.picks) == ("unknown", {})


@pytest.mark.parametrize("seed", range(12))
def test_the_successor_encoding_lists_exactly_the_tours(seed):
    chance = random.Random(seed)
    successors = {a: {b for b in range(6) if chance.random() < 0.55} or {0} for a in range(6)}
    orders = [(0, *rest) for rest in itertools.permutations(range(1, 6))]
    tours = [order for order in orders if all(b in successors[a] for a, b in itertools.pairwise(order))]
    text = workloads.spec("found", workloads.visit_all(successors)).replace("check for", "enumerate for")
    found = cyclone_py.check(text=text, engine="smt").paths
    assert sorted(map(str, found)) == ["->".join(f"N{node}" for node in tour) for tour in tours]


@both_engines
def test_a_tour_with_data_obeys_its_guards(engine):
    body = """int n = 0; start node A {} normal node B { n = 1; } node C {}
      edge { A -> B, C } edge { C -> B } edge { B -> C where n == 0; }
      goal { enumerate for 2 condition (B^{1}, C^{1}) }"""
    assert list(map(str, check(body, engine=engine).paths)) == ["A->C->B"]


@pytest.mark.parametrize("first_turn", [1, 30, 900])
def test_a_solver_that_was_stopped_is_never_asked_again(monkeypatch, first_turn):
    stopped, honest = [], z3.Solver.check

    def watched(solver, *assumptions):
        assert not any(solver is each for each in stopped)
        answer = honest(solver, *assumptions)
        stopped.extend([solver] * (answer == z3.unknown))
        return answer

    monkeypatch.setattr(z3.Solver, "check", watched)
    monkeypatch.setattr(costs, "FIRST_TURN", first_turn)
    safe, buggy = (cyclone_py.check(SPECS / f"{name}.cyc", engine="smt", bound=8) for name in ("mutex", "mutex_bug"))
    assert stopped and (safe.outcome, buggy.paths[0].length) == ("pass", 6)


def test_paths_are_counted_without_listing():
    assert cyclone_py.check(text=families.coin_flips(100), count=True).count == 2**100


def test_a_select_over_a_billion_values_is_not_expanded():
    path = cyclone_py.check(text=families.wide_select(10**9)).paths[0]
    assert sum(picks["i"] for picks in path.picks[1:]) == 3 * 10**9 - 2


def test_symmetry_keeps_one_state_of_each_class():
    scalar, plain = (
        cyclone_py.prove(text=families.workers(4, is_scalar=each), engine="sweep").proof.detail
        for each in (True, False)
    )
    # Four stages each, with or without one process in one of the two locked stages.
    assert (scalar, plain) == (f"all {35 + 2 * 20} distinct states", f"all {4**4 + 8 * 4**3} distinct states")


@pytest.mark.parametrize("engine", ["auto", "smt"])
def test_answers_are_the_same_on_every_run(engine):
    files = [SPECS / f"{name}.cyc" for name in ("mutex_bug", "jugs", "tour")]
    runs = {cyclone("--json", "--engine", engine, *files, PYTHONHASHSEED=seed).stdout for seed in "123"}
    assert len(runs) == 1 and runs.pop().count('"verdict": "found"') == 3


@pytest.mark.parametrize("work", ["load(spec)", "check(spec)", "prove(spec)", "cover(spec)"])
def test_z3_and_rich_are_not_imported_when_the_sweep_suffices(work):
    script = (
        f"import sys, cyclone_py; spec = sys.argv[1]; cyclone_py.{work}; print({{'z3', 'rich'}} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, SPECS / "retry.cyc"], text=True) == "set()\n"


@pytest.mark.parametrize("command", [cyclone_py.check, cyclone_py.prove, cyclone_py.cover])
def test_a_long_chain_is_not_written_out_again_for_each_of_its_edges(monkeypatch, command):
    written, honest = [], Stepper.run_of

    def watched(states, taken):
        written.extend(taken)
        return honest(states, taken)

    monkeypatch.setattr(Stepper, "run_of", watched)
    result = command(text=families.guarded_chain(200), engine="sweep")
    assert (result.outcome, codes(result)) == ("pass", [])
    assert len(written) <= 3 * 200


@both_engines
@pytest.mark.parametrize(
    "claim", ["2 ** k / 1 == 0", "(0 - 2 ** k) / 1 == -1", "7 / (2 ** k + 2) == 3", "a[2 ** k] == 4"]
)
def test_a_fractional_power_is_rounded_down_where_an_int_is_read(engine, claim):
    assert check(one_step("int k = -1; int a[2] = {4, 5};", "", claim), engine=engine).verdict == "found"
