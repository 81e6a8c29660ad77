"""`cyclone test` on a folder of specs."""

import csv
import io
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support import CASES, ENDLESS, ROOT, cyclone, graph, write

CHECKS = ROOT / "tests" / "stored" / "wallet.checks"
CORRECT = (CASES / "models" / "student_correct.cyc").read_text()


def marks(*arguments):
    run = cyclone("test", *arguments, "--format", "csv")
    return list(csv.DictReader(io.StringIO(run.stdout)))


def results(*arguments):
    return {Path(row["file"]).stem: row["result"] for row in marks(*arguments)}


def test_only_the_correct_student_passes():
    graded = results(*(CASES / "models").glob("student_*"), "--checks", CHECKS)
    assert graded.pop("student_correct") == "pass"
    assert list(graded.values()) == ["fail"] * 5


def test_feedback_holds_the_counterexample():
    feedback = marks(CASES / "models" / "student_small_bound.cyc", "--checks", CHECKS)[0]["feedback"]
    assert "solvent breaks at step 5: cash >= 0, but cash = -1" in feedback and "Idle->Buy->Idle->Buy" in feedback


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("int cash = 5;", "int cash = 5 where cash >= 0;"),
        ("state Idle {}", "state Idle { false; }"),
        ("normal state Buy", "state Buy"),
        ("invariant solvent { cash >= 0; }", "invariant solvent { true; }"),
    ],
)
def test_hiding_the_bug_earns_no_pass(old, new):
    hidden = write("hidden.cyc", CORRECT.replace("cash >= 2", "cash >= 1").replace(old, new))
    assert marks(hidden, "--checks", CHECKS)[0]["status"] in ("fail", "inconclusive")


def test_a_model_that_cannot_move_earns_no_pass_for_having_no_path():
    checks = write("no.checks", "check never expect none { goal { assert cash < 0; check upto 9 } }")
    stuck = write("stuck.cyc", CORRECT.replace("Idle {}", "Idle { false; }"))
    assert results(stuck, write("right.cyc", CORRECT), "--checks", checks) == {"stuck": "inconclusive", "right": "pass"}


def test_neither_a_final_mark_nor_a_division_by_zero_reaches_the_answer():
    checks = write("x.checks", "check answer expect found { goal { assert x == 42; check for 1 reach (B) } }")
    body = "int x = 0; start node A {} normal node B { x = %s; } final node C { x = 42; } edge { A -> B, C }"
    files = [write(f"{name}.cyc", graph(body % code)) for name, code in zip("abc", ("42", "41", "1 / x"))]
    assert results(*files, "--checks", checks) == {"a": "pass", "b": "fail", "c": "inconclusive"}


def test_a_mistyped_folder_is_not_graded():
    assert cyclone("test", "clas", "--checks", CHECKS).returncode == 2


def test_a_broken_submission_cannot_stop_the_rest_and_none_writes_a_file():
    cubes = "int cash = 5; int x, y, z;"
    submissions = {
        "endless": CORRECT.replace("int cash = 5;", cubes).replace(
            "Idle {}", "Idle { x > 0; y > 0; z > 0; x * x * x + y * y * y == z * z * z; }"
        ),
        "renamed": CORRECT.replace("cash", "money"),
        "syntax": CORRECT.replace("int cash = 5;", "int cash = 5"),
        "traced": "option-trace = true; option-debug = true;" + CORRECT,
    }
    files = {write(f"class/{name}.cyc", text) for name, text in submissions.items()}
    graded = results("class", "--checks", CHECKS, "--timeout", 4)
    assert graded == {"endless": "inconclusive", "renamed": "error", "syntax": "error", "traced": "pass"}
    assert set(Path().rglob("*.*")) == files


@pytest.mark.skipif(sys.platform != "linux", reason="the memory limit needs Linux")
def test_a_submission_is_held_to_the_memory_limit():
    write(
        "class/greedy.cyc",
        "// expect: found\n" + graph("int a[450000] = 0; start node A {} edge { A -> A } goal { check for 1 }"),
    )
    write("class/modest.cyc", CORRECT)
    greedy, modest = marks("class", "--memory", 128, "--timeout", 100, "--jobs", 1)
    assert (greedy["status"], modest["status"]) == ("inconclusive", "pass") and "memory" in greedy["feedback"]


def test_without_checks_each_file_is_held_to_its_comment():
    write("class/right.cyc", CORRECT)
    write("class/wrong.cyc", CORRECT.replace("expect: none", "expect: found"))
    write("class/silent.cyc", CORRECT.replace("expect:", "guess:"))
    write("class/vacuous.cyc", CORRECT.replace("check upto", "assert false; check upto"))
    write("class/slow.cyc", "// expect: none\n" + ENDLESS)
    write("class/invalid.cyc", "// expect: error\ngraph")
    assert results("class", "--timeout", 3) == {
        "right": "pass", "wrong": "fail", "silent": "error", "vacuous": "inconclusive", "slow": "inconclusive",
        "invalid": "pass",
    }  # fmt: skip


def test_a_file_name_stays_text_in_csv_and_xml():
    name = write("=1+1,&'x.cyc", CORRECT.replace("cash >= 2", "cash >= 1"))
    assert marks(name, "--checks", CHECKS)[0]["file"] == f"'{name}"
    assert cyclone("test", name, "--checks", CHECKS, "-o", "marks.xml").returncode == 1
    (suite,) = ElementTree.parse("marks.xml").getroot()
    assert suite.attrib == {"name": str(name), "tests": "2", "failures": "1", "errors": "0"}
    assert "solvent breaks" in suite.find("testcase[@name='solvent']/failure").text


def test_a_malformed_checks_file_stops_before_grading():
    run = cyclone("test", write("a.cyc", CORRECT), "--checks", write("bad.checks", "check a expect maybe {}"))
    assert (run.returncode, run.stdout) == (2, "") and "bad.checks:1:16: error E003" in run.stderr
