"""Properties on every engine: what each kind of search must get right, and when a pass is not earned."""

import math
from unittest import mock

import pytest
import z3

import cyclone_py
from cyclone_py import limits
from cyclone_py.budget import Inapplicable
from cyclone_py.diagnostics import Code
from cyclone_py.engines import costs
from cyclone_py.engines.cycles import search
from cyclone_py.engines.solver.abstraction import Abstraction
from cyclone_py.results import DoubtKind
from cyclone_py.temporal import tableau

ENGINES = ["sweep", "smt", "auto"]
on_every_engine = pytest.mark.parametrize("engine", ENGINES)


def prove(body, engine="auto"):
    return cyclone_py.prove(text=f"graph G {{ {body} }}", engine=engine)


def check(body, engine="auto"):
    return cyclone_py.check(text=f"graph G {{ {body} }}", engine=engine)


def kinds(result):
    return [doubt.kind for doubt in result.doubts]


TWO_NODES = "start node A {} node Done {} "


@on_every_engine
def test_a_stuck_run_repeats_its_last_state_in_a_step_of_its_own(engine):
    (path,) = prove(TWO_NODES + "edge { A -> Done } property p { always eventually at A; }", engine).paths
    assert (list(path.nodes), path.loop, path.edges[-1]) == (["A", "Done", "Done"], 1, None)
    assert [(each.invariant, each.step, each.is_property) for each in path.broken] == [("p", 2, True)]


@on_every_engine
def test_a_bad_prefix_is_shown_before_a_shorter_lasso(engine):
    body = "int[0,3] x = 0; start node A {} edge { A -> A } edge { A -> A where x < 3; assign x++; }"
    (path,) = prove(body + "property p { x < 2 until x == 3; }", engine).paths
    assert (path.length, path.loop) == (2, None)


@on_every_engine
def test_check_gives_a_lasso_that_is_shorter_than_the_bad_prefix(engine):
    body = "start node A {} edge { A -> A } property p { next next next !(at A); } goal { check upto 9 }"
    (path,) = check(body, engine).paths
    assert (path.length, path.loop) == (1, 0)


@on_every_engine
@pytest.mark.parametrize(("bound", "verdict"), [(4, "none"), (5, "found")])
def test_a_cycle_counts_only_if_its_lasso_fits_the_bound(engine, bound, verdict):
    # Every state is within one step of the start, but a fair cycle must go through them all.
    body = """int[0,4] x; start node A {} edge { A -> A assign x = (x + 1) % 5; } property p { eventually x > 4; }"""
    assert check(f"{body} goal {{ check upto {bound} }}", engine).verdict == verdict


@on_every_engine
def test_a_counter_that_nothing_reads_does_not_stop_a_proof(engine):
    body = "edge { A -> Done assign n++; } edge { Done -> A } property p { always eventually at Done; }"
    assert prove("int n = 0;" + TWO_NODES + body, engine).outcome == "pass"


@on_every_engine
def test_a_lasso_repeats_the_variables_that_nothing_reads(engine):
    body = "int[0,6] n = 0;" + TWO_NODES + "edge { A -> A assign n = (n + 1) % 7; } property p { eventually at Done; }"
    (path,) = prove(body, engine).paths
    assert (path.length, path.loop) == (7, 0)
    assert check(body + "goal { check upto 6 }", engine).verdict == "none"


@on_every_engine
def test_another_cycle_is_found_where_the_first_never_repeats(engine):
    edges = "node B {} edge { A -> A assign n++; } edge { A -> B } edge { B -> B }"
    (path,) = prove(f"int n = 0; {TWO_NODES} {edges} property p {{ eventually at Done; }}", engine).paths
    assert (list(path.nodes), path.loop) == (["A", "B", "B"], 1)


def test_a_run_that_never_repeats_is_neither_a_lasso_nor_a_proof(monkeypatch):
    monkeypatch.setattr(costs, "LIVENESS_EXTRA", 10_000)
    monkeypatch.setattr(costs, "NATIVE_START", math.inf)
    (claim,) = prove("int n = 0;" + TWO_NODES + "edge { A -> A assign n++; } property p { eventually at Done; }").claims
    assert claim.status == "unknown" and "'n' keeps changing" in claim.reason


@pytest.mark.parametrize(
    ("declaration", "edges"),
    [
        ("int x;", "edge { A -> A where x > 0; assign x--; } edge { A -> Done }"),
        ("int x, n;", "edge { A -> A where x < n; assign x += 2; } edge { A -> Done }"),
        ("real x;", "edge { A -> A where x < 10.0; assign x += 0.25; } edge { A -> Done }"),
    ],
)
def test_a_loop_over_unbounded_data_is_proved_to_end(declaration, edges):
    assert prove(f"{declaration} {TWO_NODES} {edges} property p {{ eventually at Done; }}").outcome == "pass"


@pytest.mark.parametrize(
    ("declaration", "loop"),
    [
        ("int x = 0;", "where x >= 0; assign x++;"),
        ("int x;", "where x != 0; assign x--;"),
        ("int x = 0, n = 5;", "where x < n; assign x++, n++;"),
        ("real x = 1.0;", "where x > 0.0; assign x = x / 2.0;"),
    ],
)
def test_no_lasso_is_no_proof(declaration, loop):
    edges = f"edge {{ A -> A {loop} }} edge {{ A -> Done }}"
    text = f"graph G {{ {declaration} {TWO_NODES} {edges} property p {{ eventually at Done; }} }}"
    assert cyclone_py.prove(text=text, engine="smt", timeout=2).claims[0].status == "unknown"


def test_the_search_ends_once_z3_has_ruled_out_both_a_lasso_and_its_proof(monkeypatch):
    monkeypatch.setattr(costs, "NATIVE_START", math.inf)
    (claim,) = prove("int x = 0; start node A {} edge { A -> A assign x++; } property p { eventually x < 0; }").claims
    assert claim.status == "unknown" and "that is no proof" in claim.reason


def test_a_property_that_does_not_depend_on_the_unbounded_data_is_proved():
    body = """real x; start normal node A { fresh(x); } node B {} node C {} edge { A -> B where x > 0.0; }
        edge { A -> C } edge { B -> A } edge { C -> A } property p { at A && x > 1.0 leadsto at B; }"""
    assert prove(body).proof.method == "predicate abstraction"


def test_z3_finds_a_lasso_in_unbounded_data():
    body = "int x;" + TWO_NODES + "edge { A -> A where x != 0; assign x = 1000 - x; } edge { A -> Done } "
    (path,) = check(body + "property p { eventually at Done; } goal { check upto 5 }").paths
    assert (path.loop, [each["x"] for each in path.values]) == (0, [500, 500])


def test_z3_finds_a_lasso_that_is_too_long_to_unroll_its_way_to():
    body = """fair machine M[i : int[0,2]] { int[0,5] x = 0; start node A {} edge { A -> A assign x = (x + 1) % 6; } }
        property p { eventually always M[0].x != 0; }"""
    (path,) = prove(body, "smt").paths
    assert path.length - path.loop >= 18


@pytest.mark.parametrize("fairness", ["fair", "strong fair"])
def test_more_duties_than_fit_in_a_word(fairness):
    body = """int[0,69] last = 0; %s machine M[i : int[0,69]] { start node A {} edge { A -> A assign last = i; } }
        property served { always eventually last == 69; } property settles { eventually always last != 69; }"""
    served, settles, _ = sorted(prove(body % fairness, "sweep").claims, key=lambda claim: claim.name == "deadlock")
    assert (served.status, settles.status) == ("proved", "broken")
    assert len({step[0].machine for step in settles.witness.moves[settles.witness.loop + 1 :]}) == 70


@on_every_engine
def test_a_strong_duty_is_escaped_by_a_smaller_cycle(engine):
    edges = "node B {} edge { A -> A, B } edge { B -> A } strong fair edge { B -> Done }"
    (path,) = prove(TWO_NODES + edges + " property p { eventually at Done; }", engine).paths
    assert set(path.nodes[path.loop :]) == {"A"}


COUNTER = "int x = 0; start node A {} edge { A -> A assign x++; }"


@on_every_engine
@pytest.mark.parametrize("command", [check, prove])
def test_a_pass_with_no_fair_run_is_inconclusive(engine, command):
    result = command(COUNTER + "property p { eventually x < 0; } goal { assert always x < 5; check upto 8 }", engine)
    assert (result.outcome, kinds(result)) == ("inconclusive", [DoubtKind.NO_FAIR_RUN])


@pytest.mark.parametrize("command", [check, prove])
def test_a_counter_has_fair_runs_though_no_lasso(command):
    result = command(COUNTER + "property p { x == 1 leadsto x == 3; } goal { assert always x >= 0; check upto 8 }")
    assert result.outcome == "pass"


@on_every_engine
@pytest.mark.parametrize("command", [check, prove])
@pytest.mark.parametrize(
    ("formula", "doubts"),
    [
        ("at Done leadsto at A", [DoubtKind.NO_PREMISE]),
        ("always at A leadsto at A", [DoubtKind.NO_PREMISE]),
        ("always eventually at A leadsto at A", []),
        ("forall (b : bool) ((b && at A) leadsto at B)", []),
    ],
)
def test_a_premise_must_hold_on_some_run(engine, command, formula, doubts):
    body = f"node B {{}} edge {{ A -> B }} edge {{ B -> A }} property p {{ {formula}; }} goal {{ check upto 3 }}"
    result = command(TWO_NODES + body, engine)
    assert (result.verdict, kinds(result)) == ("none", doubts)


def test_an_automaton_past_the_limit_leaves_the_property_to_z3(monkeypatch):
    monkeypatch.setattr(limits, "AUTOMATON_WORK", 3)
    body = TWO_NODES + "edge { A -> Done } property p { eventually always at Done; }"
    assert "automaton" in prove(body, "sweep").claims[0].reason
    assert prove(body).outcome == "pass"


def test_a_duty_whose_choices_are_infinite_does_not_move_the_loop():
    body = """int x = 0; fair machine P { start normal node A { fresh(x); x > 1; } edge { A -> A } }
        fair machine Q { start node A {} edge { A -> A } } property p { eventually x == 1; } goal { check upto 4 }"""
    (path,) = check(body).paths
    assert {step[0].machine for step in path.moves[path.loop + 1 :]} == {"P", "Q"}


@pytest.mark.parametrize("command", [check, prove])
def test_a_lasso_that_relies_on_a_division_by_zero_says_so(command):
    edges = "edge { A -> A where 1 / x == 7; } edge { A -> Done }"
    result = command(f"int x = 0; {TWO_NODES} {edges} property p {{ eventually at Done; }} goal {{ check upto 3 }}")
    assert result.paths[0].loop == 0 and Code.DIVISION_BY_ZERO in [each.code for each in result.diagnostics]


UNFAIR = TWO_NODES + "edge { A -> A } fair edge { A -> Done } property p { eventually at Done; }"


def test_a_lasso_that_is_not_fair_is_a_bug_and_no_verdict(monkeypatch):
    monkeypatch.setattr(search.CycleSearch, "_fairness", lambda *_: iter(()))
    assert [each.code for each in prove(UNFAIR, "sweep").diagnostics] == [Code.INTERNAL]


def test_a_lasso_on_which_the_formula_holds_is_a_bug_and_no_verdict(monkeypatch):
    monkeypatch.setattr(tableau._Expansion, "eventualities", lambda _: [])
    monkeypatch.setattr(Abstraction, "grow", mock.Mock(side_effect=Inapplicable))
    result = prove(TWO_NODES + "edge { A -> A } property p { eventually always at A; }", "smt")
    assert [each.code for each in result.diagnostics] == [Code.INTERNAL]


@pytest.mark.parametrize(("bound", "answer"), [(3, "unsat"), (4, "sat")])
def test_the_export_is_satisfiable_exactly_when_there_is_a_counterexample(bound, answer):
    edges = "node B {} edge { A -> B } edge { B -> B assign x = (x + 1) % 3; }"
    claims = "invariant small { x < 3; } property p { eventually at Done; }"
    solver = z3.Solver()
    solver.from_string(
        cyclone_py.export(text=f"graph G {{ int x = 0; {TWO_NODES} {edges} {claims} goal {{ check upto {bound} }} }}")
    )
    assert str(solver.check()) == answer
