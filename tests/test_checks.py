"""What each kind of check asks of a submission, and what it forgives."""

import re

import pytest

from cyclone_py import SpecError
from tests.marking import changed, lost, rows_of
from tests.support import write

COUNTER = """graph Counter {
  const int TOP = 3;
  int n = 0;
  start final node Idle {}
  normal node Up { n++; }
  normal node Down { n--; }
  edge { Idle -> Up where n < TOP; }
  edge { Idle -> Down where n > 0; }
  edge { Up, Down -> Idle }
  invariant own { n <= TOP; }
  goal { check upto 4 }
}"""
BOUNDED = "check low expect none { invariant low { n <= 3; } goal { check upto 6 } }"
PROVED = "check low expect proof { invariant low { n <= 3; } }"
SAME = 'check same expect same { compare "solution.cyc" on (n) %s }'
STUCK = """graph Stuck {
  chan c;
  machine P { start node A {} node B {} node C {} edge { A -> B } edge { B -> C sync c!; } }
  machine Q { start node A {} node B {} edge { B -> A sync c?; } }
}"""


def test_a_bounded_pass_says_so_and_a_proof_goes_past_the_bound():
    late = changed(COUNTER, "TOP = 3", "TOP = 9")
    row = rows_of(late, BOUNDED)["low"]
    assert (row.status, row.bound) == ("pass", 6) and "up to 6 steps" in row.feedback
    assert lost(late, PROVED) == {"low": "fail"}
    assert (rows_of(COUNTER, PROVED)["low"].bound, rows_of(COUNTER, PROVED)["low"].feedback) == (None, "")


def test_a_proof_keeps_to_its_goals_preconditions():
    free = changed(COUNTER, "int n = 0", "int n")
    assert lost(free, PROVED) == {"low": "fail"}
    assert lost(free, PROVED.replace("} }", "} goal { assert initial(n) == 0; check upto 1 } }")) == {}


def test_a_property_is_held_to_fair_runs():
    checks = "check top expect proof { property top { always eventually n == 3; } }"
    assert "repeating from step" in rows_of(COUNTER, checks)["top"].feedback
    assert lost(changed(COUNTER, "n > 0", "n == TOP"), checks) == {}


def test_only_a_check_that_asks_tests_deadlock():
    checks = """check safe expect proof { invariant apart { !(Q at B); } }
    check named expect none { goal { check upto 5 with (deadlock) } }
    check moves expect proof { invariant moves { !deadlock; } }"""
    assert lost(STUCK, checks) == {"named": "fail", "moves": "fail"}
    assert "P at B waits to send on c" in rows_of(STUCK, checks)["moves"].feedback
    assert lost(STUCK.replace("node", "final node"), checks) == {"moves": "fail"}


def test_with_machines_a_final_mark_adds_no_target():
    checks = "check ends expect found { goal { check upto 5 reach (P.C) } }"
    assert lost(STUCK.replace("node", "final node"), checks) == {"ends": "fail"}
    assert lost(changed(STUCK, "B -> A sync", "A -> B sync"), checks) == {}


def test_a_comparison_finds_a_run_too_many_or_too_few():
    write("solution.cyc", COUNTER)
    more, fewer = (changed(COUNTER, "TOP = 3", f"TOP = {top}") for top in (4, 2))
    assert "only own.cyc has this run" in rows_of(more, SAME % "")["same"].feedback
    assert "only the solution has this run" in rows_of(fewer, SAME % "")["same"].feedback
    assert (rows_of(more, SAME % "upto 4")["same"].bound, rows_of(COUNTER, SAME % "upto 99")["same"].bound) == (4, None)
    assert lost(more, SAME % "", defines={"TOP": "5"}) == {}


def test_a_comparison_looks_only_at_its_nodes_and_not_through_the_students_goal():
    write("solution.cyc", COUNTER)
    detour = changed(COUNTER, "n++;", "n += 9;", "edge { Up, Down", "edge { Up -> Idle assign n -= 8; } edge { Down")
    assert (lost(detour, SAME % ""), lost(detour, SAME % "at (Idle)")) == ({"same": "fail"}, {})
    hidden = changed(COUNTER, "TOP = 3", "TOP = 4", "check upto", "assert always n <= 3; check upto")
    assert lost(hidden, SAME % "") == {"same": "fail"}


def test_a_fault_in_the_solution_fails_no_student():
    write("solution.cyc", changed(COUNTER, "int n", "int[0,2] n"))
    row = rows_of(COUNTER, SAME % "")["same"]
    assert row.status == "inconclusive" and "the solution itself has a fault" in row.feedback


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        (SAME.replace("solution", "absent") % "", "cannot read the solution"),
        (SAME.replace("(n)", "(m)") % "", "no variable 'm'"),
        (SAME % "at (Idel)", "did you mean 'Idle'"),
        (SAME % "upto 0", "a bound"),
        (PROVED + PROVED, "already a check 'low'"),
        (PROVED.replace("expect", "worth -1 expect"), "a number of points"),
        (PROVED.replace("proof", "proved"), "'found', 'none', 'proof' or 'same'"),
        ("check empty expect proof {}", "an invariant or a property"),
    ],
)
def test_a_slip_in_the_checks_is_refused_before_any_marking(checks, message):
    write("solution.cyc", COUNTER)
    with pytest.raises(SpecError, match=message):
        rows_of("", checks)


@pytest.mark.parametrize("name", ["p", "max", "deadlock", "low", "visit", "old", "eventually", "sum"])
def test_a_checks_own_names_never_clash(name):
    checks = """check low expect none {
      invariant low { forall (p : int[0,1]) max(n, p) <= 3 && !deadlock && old(n) <= (sum (q : int[0,2]) q); }
      property back { always eventually at Idle; }
      goal { let visit = Up; check upto 6 condition (visit) }
    }"""
    assert lost(changed(COUNTER, "int n = 0;", f"int n = 0; bool {name} = true;"), checks) == {}


def test_a_stored_check_still_tests_the_submissions_own_max_and_deadlock():
    checks = """check larger expect none { invariant larger { max(n, 9) == 9; } goal { check upto 4 } }
      check flag expect none { invariant flag { !deadlock; } goal { check upto 4 } }"""
    own = "int n = 0; bool deadlock = true; function max: int (a: int, b: int) { return a; }"
    assert lost(changed(COUNTER, "int n = 0;", own), checks) == {"larger": "fail", "flag": "fail"}


def test_a_variable_named_deadlock_hides_no_deadlock():
    stuck = changed(COUNTER, "int n = 0;", "int n = 0; bool deadlock = false;", "Up, Down ->", "Up ->")
    assert lost(stuck, "check moves expect proof { invariant moves { !deadlock; } }") == {"moves": "fail"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("check upto 4", "check up to 4"),
        ("check upto 4 }", "check upto 4"),
        ("check upto 4 }", "check upto 4 } }"),
        ("goal {", "Goal {"),
        ("goal { check upto 4 }", "goal { check upto 4 } goal { check for 1 }"),
        ("n <= TOP; }", "n \u2264 TOP }"),
        ("n <= TOP; }", "n <= TOP;"),
        ("{ n <= TOP; }", "n <= TOP;"),
        ("n <= TOP; }", "n <= TOP; } in (Idle;"),
        ("n <= TOP; }", "m <= TOP; }"),
        ("  edge { Up", "  invariant early { true; }\n  edge { Up"),
        ("invariant own { n <= TOP; }", "property own { G(n -> ; }"),
        ("graph", "option-trace = ;\ngraph"),
    ],
)
def test_a_slip_in_what_the_checks_replace_costs_nothing_and_hides_nothing(old, new):
    slipped = changed(COUNTER, old, new)
    assert lost(slipped, PROVED) == {}
    assert lost(changed(slipped, "n < TOP", "n <= TOP"), PROVED) == {"low": "fail"}


@pytest.mark.parametrize(
    ("old", "new"),
    [("n++;", "n++"), ("int n = 0;", "int n = 0; int goal;"), ("  goal {", "  egde { Idle -> Up }\n  goal {")],
)
def test_any_other_slip_is_an_error(old, new):
    assert lost(changed(COUNTER, old, new, "upto", "up to"), PROVED) == {"low": "error"}


@pytest.mark.parametrize(
    ("extra", "status"),
    [
        ("node Spare { n = 0; }", "pass"),
        ("node Spare { n = 0; } edge { Idle -> Spare where n > 7; }", "pass"),
        ("node Spare { n = 0; } edge { Idle -> Spare where n > 2; }", "inconclusive"),
        ("normal node Spare { n == n + 1; }", "pass"),
        ("normal node Spare { n == n + 1; } edge { Idle -> Spare where true; }", "inconclusive"),
        ("node Spare {} edge { Spare -> Idle assign n =+ 1; }", "pass"),
        ("function spare (v: int) { n =+ v; }", "pass"),
    ],
)
def test_a_slip_that_no_run_can_reach_costs_nothing_but_is_told(extra, status):
    row = rows_of(changed(COUNTER, "int n = 0;", f"int n = 0; {extra}"), PROVED)["low"]
    assert row.status == status and "line 3: " in row.feedback


def test_a_doubt_gives_its_line_its_run_and_its_mend():
    row = rows_of(changed(COUNTER, "n < TOP", "true", "n++;", "n++; n <= 3;"), PROVED)["low"]
    assert row.status == "inconclusive"
    assert all(part in row.summary for part in ("line 5: this constraint", "Idle->Up->Idle", "remove the constraint"))
    assert "own.cyc:5:" in row.details and "thrown away" in row.details


def test_feedback_never_points_into_the_checks():
    renamed = rows_of(COUNTER.replace(" n ", " m ").replace("n++", "m++").replace("n--", "m--"), PROVED)["low"]
    assert renamed.summary.startswith("the check does not fit this spec: unknown")
    broken = rows_of(changed(COUNTER, "TOP = 3", "TOP = 4"), PROVED)["low"]
    assert "breaks at step 7" in broken.details and not re.search(r"own\.cyc:\d", renamed.details + broken.details)
