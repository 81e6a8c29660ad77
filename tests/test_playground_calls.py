"""The Python side of the playground. editors/playground/tests drives the page itself."""

import json

import pytest

import cyclone_py
from cyclone_py.playground.calls import Playground
from tests.support import SPECS, graph
from tests.test_draw import PRINTING

WALLET = (SPECS / "wallet.cyc").read_text("utf-8")
EXERCISES = SPECS / "exercises"


@pytest.fixture
def ask():
    playground = Playground()
    return lambda call, *parameters: json.loads(playground.reply(json.dumps({"call": call, "parameters": parameters})))


def words(lines):
    return ["".join(text for text, _ in line) for line in lines]


def states(answer):
    return [step["cells"] for step in answer["view"]["runs"][0]["steps"]]


def test_a_good_spec_is_drawn_and_not_judged(ask):
    answer = ask("read", "a.cyc", WALLET)
    assert answer["dot"].startswith('digraph "Wallet"') and answer["problems"] == []
    assert answer["view"] == {"outcome": None, "warnings": 0, "report": [], "runs": []}


@pytest.mark.parametrize("call", [["read"], ["simulate"], ["search", "check"], ["search", "prove"]], ids=str)
def test_an_error_has_its_place_and_its_fix(ask, call):
    answer = ask(call[0], "a.cyc", graph("start node Here {} edge { Here -> Hree }"), *call[1:])
    (problem,) = answer["problems"]
    assert (problem["severity"], problem["at"], answer["dot"]) == ("error", [2, 35, 2, 39], None)
    assert (problem["fix"]["at"], problem["fix"]["text"]) == (problem["at"], "Here")
    assert any(line.startswith("a.cyc:2:35: error E006") for line in words(answer["view"]["report"]))


@pytest.mark.parametrize("command", ["check", "prove", "explain", "cover", "explore"])
@pytest.mark.parametrize("text", [WALLET, PRINTING], ids=["graph", "machines"])
def test_a_search_gives_the_api_s_outcome_and_words(ask, command, text):
    view, result = ask("search", "<text>", text, command)["view"], getattr(cyclone_py, command)(text=text)
    assert view["outcome"] == result.outcome != "error"
    assert view["report"] and set(words(view["report"])) <= {"", *str(result).splitlines()}
    assert [len(run["steps"]) for run in view["runs"]] == [path.length + 1 for path in result.paths]


def test_prove_offers_the_witness_of_each_broken_claim(ask):
    body = """int[0,3] x = 0; start final node A {} edge { A -> A where x < 3; assign x++; }
              invariant first { x < 1; } invariant fine { x < 9; } invariant second { x < 2; }"""
    runs = ask("search", "a.cyc", graph(body), "prove")["view"]["runs"]
    assert [(run["title"].partition(":")[0], len(run["steps"])) for run in runs] == [("first", 2), ("second", 3)]


def test_a_fault_raises_an_alarm_at_its_step_and_line(ask):
    body = "int[0,1] x = 0; start final node A {}\nedge { A -> A assign x++; } goal { check upto 3 }"
    (alarm,) = ask("search", "a.cyc", graph(body), "check")["view"]["runs"][0]["alarms"]
    assert (alarm["step"], alarm["line"]) == (2, 3) and "x = 2 is outside" in alarm["text"]


def test_a_long_enumeration_stops_and_says_so(ask):
    body = "start final node A {} edge { A -> A select i : int[1,9]; } goal { enumerate for 9 }"
    view = ask("search", "a.cyc", graph(body), "check")["view"]
    assert len({run["title"] for run in view["runs"]}) == 100 and "there are more" in words(view["report"])[-1]


def test_the_simulator_takes_refuses_and_undoes_steps(ask):
    (choice,) = ask("simulate", "a.cyc", WALLET)["choices"]
    assert choice["title"] == "-> Pay (buy, line 9)" and [name for name, _ in choice["values"]] == ["price"]
    refused = ask("take", 0, [["price", "many"]])
    assert words(refused["notes"])[0].startswith("Not taken: many is not a value") and len(states(refused)) == 1
    assert states(ask("take", 0, [["price", "6"]]))[-1] == ["Pay", "3"]
    stuck = ask("random")
    assert "price <= cash" in stuck["choices"][0]["reason"] and "No step is enabled" in words(stuck["notes"])[0]
    assert states(ask("undo")) == [["Idle", "10"], ["Pay", "3"]]


def test_a_simulation_starts_with_the_values_that_are_given(ask):
    started = ask("simulate", "a.cyc", graph("int n where n > 4; start node A {} invariant small { n < 50; }"))
    assert [name for name, _ in started["starting"]] == ["n"]
    again = ask("restart", [["n", "77"]])
    assert states(again) == [["A", "77"]] and "small breaks" in again["view"]["runs"][0]["alarms"][0]["text"]


def test_a_simulation_that_cannot_start_says_why(ask):
    answer = ask("simulate", "a.cyc", graph("int n = 0; start node A { n > 0; }"))
    assert (
        words(answer["notes"])[0].startswith("No run can start") and answer["view"]["runs"] == answer["choices"] == []
    )


def test_a_handshake_is_one_choice(ask):
    assert len(ask("simulate", "a.cyc", PRINTING)["choices"]) == 2
    step = ask("take", 1, [])["view"]["runs"][0]["steps"][-1]
    assert step["message"] == {"sender": 1, "receiver": 2, "text": "ask!(1)"}


@pytest.mark.parametrize("checks", sorted(EXERCISES.glob("*.checks")), ids=lambda path: path.stem)
def test_an_exercise_fails_as_it_is_set_and_passes_when_solved(ask, checks):
    name = f"{checks.stem}.cyc"
    task, solution = ((folder / name).read_text("utf-8") for folder in (EXERCISES, EXERCISES / "solutions"))
    failed, passed = (ask("mark", name, text, checks.read_text("utf-8"), solution) for text in (task, solution))
    assert any(mark["status"] != "pass" and mark["feedback"] for mark in failed["marks"])
    assert {mark["status"] for mark in passed["marks"]} == {"pass"} and passed["view"]["runs"] == []
