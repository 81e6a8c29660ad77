"""How results read, as text and as JSON. The results are built here, so that each case is exactly as stated."""

import json
from fractions import Fraction

import pytest

from cyclone_py.checker.values import picked
from cyclone_py.report.json_form import result_json
from cyclone_py.report.lines import plain
from cyclone_py.report.notebook import result_html
from cyclone_py.report.text import result_lines
from cyclone_py.results import (
    Breach,
    ClaimResult,
    Doubt,
    DoubtKind,
    EdgeTaken,
    FailedInduction,
    Message,
    Move,
    Path,
    Progress,
    Proof,
    Result,
)
from cyclone_py.source import Source, Span
from tests.support import SPECS, check, cyclone

ASK = Move("User", "Idle", "Using", EdgeTaken("ask", 7, 1), {"n": 2})
GRANT = Move("Printer", "Free", "Busy", EdgeTaken(None, 12, 1), {})
WAIT = Move("User", "Using", "Using", EdgeTaken(None, 8, 1), {})
LASSO = Path(
    nodes=["(User.Idle, Printer.Free)", *["(User.Using, Printer.Busy)"] * 2],
    picks=[{}, {"n": 2}, {}],
    edges=[None, ASK.edge, WAIT.edge],
    values=[{"Printer.pages": pages} for pages in (0, 2, 2)],
    broken=[Breach("freed", 2, 15, "always eventually Printer at Free", {}, is_property=True)],
    loop=1,
    locations=[{"User": "Idle", "Printer": "Free"}, *[{"User": "Using", "Printer": "Busy"}] * 2],
    moves=[[], [ASK, GRANT], [WAIT]],
    messages=[None, Message("job", [2], "User", "Printer"), None],
)
STEP = Path(["A", "B"], [{}, {}], [None, EdgeTaken(None, 3, 1)], values=[{"x": 0}, {"x": -1}])
PROOF = Proof("k-induction", "k = 1")


def text(result, **options):
    json.dumps(result_json(result))
    return plain(result_lines(result, None, **options))


def proving(verdict, outcome, **fields):
    return Result("a.cyc", verdict, outcome, command="prove", **fields)


def test_a_lasso_says_who_moved_what_was_sent_and_where_its_cycle_is():
    assert text(proving("found", "fail", paths=[LASSO])).splitlines() == [
        "Counter-example found: 1 step, then a cycle of 1 step",
        "property freed is false of this run (a.cyc:15): always eventually Printer at Free",
        "Step 2 repeats for ever.",
        "",
        " step  machine  line  edge                       message  Printer.pages",
        "    0  (start)                                                        0",
        "    1  User        7  Idle -> Using ask (n = 2)  job!(2)",
        "       Printer    12  Free -> Busy               job?(2)              2",
        "    2  User        8  Using -> Using                                  2    <- the cycle, for ever",
        "",
        " step 2: User at Using, Printer at Busy",
    ]


def test_json_holds_a_lassos_moves_and_messages():
    (path,) = result_json(proving("found", "fail", paths=[LASSO]))["paths"]
    assert (path["loop"], path["locations"][1]) == (1, {"User": "Using", "Printer": "Busy"})
    assert [[move["machine"] for move in step] for step in path["moves"]] == [[], ["User", "Printer"], ["User"]]
    assert path["messages"][1] == {"channel": "job", "values": [2], "sender": "User", "receiver": "Printer"}
    assert path["broken"] == [{"invariant": "freed", "step": 2, "property": True}]


def test_a_notebook_shows_a_lasso_as_a_table():
    html = result_html(proving("found", "fail", paths=[LASSO]), None)
    assert "<td>job?(2)</td>" in html and "&lt;- the cycle, for ever</td>" in html


def test_an_unearned_proof_gives_the_line_a_run_and_the_mend():
    doubt = Doubt(
        DoubtKind.ASSUMED,
        "a where hides it",
        Source("a.cyc", "\nint x where x >= 0;").excerpt(Span(7, 12)),
        "remove it",
        STEP,
    )
    claims = [ClaimResult(name, "proved", proof=PROOF) for name in "ab"]
    result = proving("none", "inconclusive", reason=doubt.message, doubts=[doubt], proof=PROOF, claims=claims)
    shown = text(result)
    assert shown.startswith("Inconclusive: a where hides it.\na.cyc:2:7\n") and "proved" not in shown.lower()
    assert "<1> A->B" in shown and "-1    <- thrown away" in shown and "To mend it: remove it." in shown
    assert result_json(result)["doubts"][0].items() >= {"kind": "assumed", "line": 2, "mend": "remove it"}.items()


def test_each_proof_is_shown_with_its_claims():
    other = Proof("Spacer", "checked", ["invariant lemma1 { x > 0; }"])
    claims = [ClaimResult(name, "proved", proof=proof) for name, proof in zip("abc", (PROOF, other, PROOF))]
    assert text(proving("none", "pass", proof=PROOF, claims=claims)).splitlines() == [
        "Proved for runs of every length: a, b, c",
        "a, c: by k-induction (k = 1).",
        "b: by Spacer (checked), with:",
        "  invariant lemma1 { x > 0; }",
    ]


def test_an_undecided_proof_teaches():
    step = FailedInduction("b", "A", {"x": 4, "y": 0}, [WAIT], "A", {"x": 5, "y": 0})
    unknown = ClaimResult("b", "unknown", reason="time ran out", progress=Progress(40, 1200), failed_induction=step)
    claims = [ClaimResult("a", "proved", proof=PROOF), unknown]
    result = proving("unknown", "inconclusive", reason="time ran out", claims=claims)
    shown = text(result)
    assert shown.startswith("Unknown Result: time ran out.") and "a  proved by k-induction" in shown
    assert "b  unknown: time ran out; no counter-example within 40 steps; 1,200 states seen" in shown
    assert "at A: x = 4, y = 0\n  then User: Using -> Using (line 8)\n  at A: x = 5\n" in shown
    assert result_json(result)["claims"][1]["failed_induction"]["after"] == {"x": 5, "y": 0}


def test_a_counterexample_that_may_not_be_shortest_says_so():
    claims = [ClaimResult("a", "broken", STEP, is_shortest=False)]
    assert "before this run was shown to be a shortest" in text(proving("found", "fail", paths=[STEP], claims=claims))


@pytest.mark.parametrize(("command", "known"), [("check", "no path"), ("compare", "no difference")])
def test_a_search_that_ran_out_of_time_says_how_far_it_got(command, known):
    result = Result("a.cyc", "unknown", "inconclusive", "time ran out", progress=Progress(7, 90), command=command)
    assert text(result).splitlines()[1] == f"So far: {known} within 7 steps; 90 states seen."
    assert result_json(result)["progress"] == {"depth": 7, "states": 90}


def test_a_long_real_is_rounded_visibly_in_a_table_and_exact_in_json():
    result = check("real r = 1.0; start node A {} edge { A -> A assign r = r * 2.0 / 3.0; } goal { check for 30 }")
    assert " 4/9\n" in str(result) and str(result).endswith(" ~0.000005215095")
    assert Fraction(result.to_json()["paths"][0]["values"][-1]["r"]) == Fraction(2, 3) ** 30


def test_a_long_table_of_changes_ends_with_its_last_state():
    result = check("int a[40] = 0, n = 0; start node A {} edge { A -> A assign a[n] = 1, n++; } goal { check for 9 }")
    last = str(result).partition("step 9:")[2]
    assert "a[8] = 1, a[9] = 0" in last and last.endswith("n = 9")


@pytest.mark.parametrize(
    ("wanted", "names"),
    [("x", "x"), ("a", "a[1] a[10]"), ("a[1]", "a[1]"), ("P", "P[0].x P[1].x P[1].y"), ("P.x", "P[0].x P[1].x")],
)
def test_show_picks_by_name(wanted, names):
    assert picked(["x", "xs", "a[1]", "a[10]", "P[0].x", "P[1].x", "P[1].y"], [wanted]) == names.split()


def test_show_leaves_out_other_variables_and_refuses_a_stranger():
    assert "node      sent\n" in cyclone("cover", SPECS / "retry.cyc", "--bound", 4, "--show", "sent").stdout
    run = cyclone(SPECS / "wallet.cyc", "--show", "cahs")
    assert run.returncode == 2 and "did you mean 'cash'" in run.stderr
