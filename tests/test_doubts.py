"""Passes that were not earned: each doubt's place, run and mend, and the near misses that stay passes."""

import pytest

import cyclone_py
from cyclone_py.budget import OutOfTime
from cyclone_py.checker.findings import Answered, Stopped, Tested, unfinished
from cyclone_py.checker.outcome import Request, judge
from cyclone_py.engines.protocol import EngineName, Unknown
from tests.support import ENGINES, check, codes, graph

PURSE = """int cash = 5 %(where)s;
  start final node Idle {} normal node Buy { %(body)s }
  edge { Idle -> Buy %(fields)s } edge { Buy -> Idle }
  invariant solvent { cash >= 0; }
  goal { %(asserts)s check upto 8 }"""
CUBES = "x > 0; y > 0; z > 0; x * x * x + y * y * y == z * z * z;"

each_command = pytest.mark.parametrize("command", [cyclone_py.check, cyclone_py.prove])
each_engine = pytest.mark.parametrize("engine", ENGINES)


def purse(**parts):
    return graph(PURSE % ({"where": "", "body": "", "fields": "", "asserts": ""} | parts))


def kinds(result):
    return [doubt.kind for doubt in result.doubts]


@each_command
@each_engine
@pytest.mark.parametrize(
    ("parts", "line"),
    [
        ({"where": "where cash >= 0", "body": "cash -= 3;"}, 2),
        ({"where": "where cash >= 0", "body": "cash = cash;", "fields": "assign cash -= 3;"}, 2),
        ({"body": "cash -= 3; cash >= 0;"}, 3),
        ({"body": "cash -= 3; if (cash < 0) false;"}, 3),
        ({"body": "cash >= 0;", "fields": "assign cash -= 3;"}, 3),
        ({"body": "cash -= 3;", "asserts": "assert always cash >= 0;"}, 6),
    ],
)
def test_an_assumed_claim_gives_the_filter_and_a_shortest_run(command, engine, parts, line):
    result = command(text=purse(**parts), engine=engine)
    assert (result.verdict, result.exit_status, kinds(result)) == ("none", 3, ["assumed"])
    (doubt,) = result.doubts
    assert (doubt.at.line, str(doubt.run), doubt.run.values[-1]) == (line, "Idle->Buy->Idle->Buy", {"cash": -1})
    assert doubt.mend in str(result) and not str(result).startswith(("Proved", "No Counter"))


def test_a_doubt_leaves_proved_and_the_goals_own_answer_as_they_were():
    text = purse(where="where cash >= 0", body="cash -= 3;")
    assert cyclone_py.prove(text=text).proved
    assert cyclone_py.check(text=text, goal_only=True).outcome == "pass"


@each_command
@pytest.mark.parametrize(
    "parts",
    [
        {"body": "cash >= 3; cash -= 3;"},
        {"body": "fresh(cash); cash >= 0;"},
        {"where": "where cash >= 0", "body": "fresh(cash);"},
        {"body": "fresh(cash);", "asserts": "assert always cash >= 0;"},
        {"where": "where cash <= 7", "body": "cash += 1;"},
    ],
)
def test_a_guard_an_input_and_a_filter_on_something_else_stay_passes(command, parts):
    assert command(text=purse(**parts)).outcome == "pass"


def test_a_filter_that_no_fresh_value_meets_is_assumed():
    text = purse(body="fresh(cash); cash < 0; cash >= 0;")
    assert kinds(cyclone_py.prove(text=text)) == ["assumed"]


def test_an_assumed_step_past_the_bound_is_no_doubt():
    assert cyclone_py.check(text=purse(body="cash -= 3; cash >= 0;"), bound=2).outcome == "pass"


@each_command
@each_engine
def test_a_senders_write_that_the_receiver_filters_is_assumed(command, engine):
    text = graph("""int x = 0; chan c;
      machine S { start final node A {} edge { A -> A sync c!; assign x = 1; } }
      machine R { start final node A {} final node B { x < 1; } edge { A -> B sync c?; } edge { A -> A } }
      invariant zero { x == 0; } goal { check upto 2 }""")
    assert "assumed" in kinds(command(text=text, engine=engine))


@each_command
@each_engine
@pytest.mark.parametrize(("nodes", "doubts"), [("Far", ["unread"]), ("Far, A", [])])
def test_an_invariant_is_read_if_any_of_its_nodes_is_reached(command, engine, nodes, doubts):
    text = graph(f"""int[0,3] x = 0; start node A {{}} node Far {{}} edge {{ A -> A where x < 3; assign x++; }}
      edge {{ A -> Far where x > 3; }} invariant low {{ x <= 3; }} in ({nodes}) goal {{ check upto 6 }}""")
    assert kinds(command(text=text, engine=engine)) == doubts


@each_command
@pytest.mark.parametrize(
    ("declaration", "fields", "claim", "length"),
    [
        ("int y = 1 / n;", "", "true", 0),
        ("int y = 0;", "where 1 / n > 0;", "true", 0),
        ("int y = 0;", "select i : int[0, 1 % n];", "true", 0),
        ("int y = 0;", "assign y /= n;", "true", 1),
        ("real y = 0.0;", "assign y = n ** n;", "true", 1),
        ("int y = 0;", "", "1 / n == 1 / n", 0),
    ],
)
def test_a_division_by_zero_is_a_doubt_wherever_it_stands(command, declaration, fields, claim, length):
    text = graph(f"""int[0,1] n; {declaration} start node A {{}} edge {{ A -> A {fields} }}
      invariant ok {{ {claim}; }} goal {{ check upto 2 }}""")
    result = command(text=text)
    assert (kinds(result), result.doubts[0].run.length) == (["division_by_zero"], length)


@each_command
@pytest.mark.parametrize("claim", ["n != 0 && 1 / n > 0 || true", "n == 0 || 1 / n == 1", "n > 0 => 1 / n == 1"])
def test_a_division_that_the_left_side_rules_out_is_no_doubt(command, claim):
    text = graph(f"int[0,1] n; start node A {{}} edge {{ A -> A }} invariant ok {{ {claim}; }} goal {{ check upto 2 }}")
    assert command(text=text).outcome == "pass"


@each_command
def test_an_equation_that_no_run_gets_through_is_misleading(command):
    text = graph("""int x = 5; start node A {} normal node Reset { x == 0; } normal node Up { x = 6; }
      edge { A -> Reset, Up } edge { Reset, Up -> A } invariant ok { x > 0; } goal { check upto 4 }""")
    result = command(text=text)
    assert (kinds(result), "W004" in codes(result)) == (["misleading"], True)


def test_prove_with_strict_takes_any_warning_as_a_doubt():
    text = graph("int x = 0; start node A {} node B {} edge { A -> A } invariant ok { x == 0; }")
    assert (cyclone_py.prove(text=text).outcome, kinds(cyclone_py.prove(text=text, strict=True))) == (
        "pass",
        ["warnings"],
    )


def test_a_search_for_a_doubt_that_does_not_finish_is_a_doubt():
    body = f"""int x, y, z; int n = 0; start node A {{}} final node B {{}} normal node C {{ {CUBES} n = 1 / n; }}
      edge {{ A -> B, C }} goal {{ check for 1 }}"""
    result = check(body, timeout=3)
    assert (result.verdict, result.outcome, set(kinds(result))) == ("found", "inconclusive", {"unfinished"})


def test_a_fail_says_that_the_search_for_faults_did_not_finish():
    body = f"""int x, y, z; int[0,1] n = 0; start node A {{}} final node B {{}} normal node C {{ {CUBES} n = 2; }}
      edge {{ A -> B, C }} goal {{ check for 1 }}"""
    result = check(body, timeout=3, expect="none")
    assert (result.verdict, result.outcome) == ("found", "fail")
    assert "the search for faults did not finish" in str(result)


def test_a_timeout_says_how_far_the_search_got():
    text = graph("int n = 0; start node A {} edge { A -> A assign n++; } invariant ok { n * n != 2; }")
    result = cyclone_py.prove(text=text, engine="sweep", timeout=2)
    assert result.verdict == "unknown" and result.progress.states >= result.progress.depth > 0
    assert f"{result.progress.depth:,} steps" in str(result)


def test_a_plain_graph_that_gets_stuck_short_of_a_target_is_warned_of():
    body = """int n = 0; start node A {} final node Z {} node Trap {} edge { A -> Z, Trap }
      invariant ok { n == 0; } goal { check upto 2 }"""
    assert (check(body).outcome, codes(check(body))) == ("pass", ["W015"])
    allowed, tested = (cyclone_py.check(text=f"option-deadlock = {word};" + graph(body)) for word in ("false", "true"))
    assert (codes(allowed), tested.outcome, str(tested.early_breach)) == ([], "fail", "A->Trap")


@pytest.mark.parametrize(
    ("findings", "outcome"),
    [
        ([], "inconclusive"),
        ([Answered(0, EngineName.SMT)], "inconclusive"),
        ([Answered(0, EngineName.SMT), Stopped(Unknown(OutOfTime()))], "inconclusive"),
        ([Answered(0, EngineName.SMT), unfinished("faults", Unknown(OutOfTime())), Tested()], "inconclusive"),
        ([Answered(0, EngineName.SMT), Tested(), Stopped(Unknown(OutOfTime()))], "pass"),
        ([Answered(1, EngineName.SMT), Stopped(Unknown(OutOfTime()))], "fail"),
    ],
)
def test_only_a_job_that_made_all_its_tests_can_pass(findings, outcome):
    assert judge(findings, Request("check", wants_path=False)).outcome == outcome


@pytest.mark.parametrize("value", [4, -1, 1.5, "2", None])
def test_replay_refuses_a_value_outside_its_type(monkeypatch, value):
    from cyclone_py.engines.portfolio import Portfolio

    honest = Portfolio.first

    def forging(*arguments):
        found = honest(*arguments)
        return found._replace(run=found.run._replace(inputs=[dict.fromkeys(each, value) for each in found.run.inputs]))

    monkeypatch.setattr(
        Portfolio, "first", lambda self, query, *more: (forging if query.endings else honest)(self, query, *more)
    )
    assert check("int[0,3] x; start node A {} edge { A -> A where x != 0; } goal { check for 1 }").exit_status == 70
