"""The tutorial's exercises and a sample class, marked against right and wrong answers (model-labelled)."""

import re

import pytest

import cyclone_py
from tests.marking import changed, lost
from tests.support import ROOT, SPECS

FOLDER, SUBMISSIONS = SPECS / "exercises", ROOT / "tests" / "submissions"
EXERCISES = {path.stem.partition("-")[0]: path for path in FOLDER.glob("*.checks")}

# Changes to each solution, and a check that must catch each.
WRONG = {
    "1": [
        ("goesRound", "edge { Amber -> Red }", ""),
        ("noShortcut", "Green -> Amber", "Green -> Amber, Red"),
        ("noShortcut", "Amber -> Red }", "Amber <-> Red }"),
        ("goesRound", "start node Red", "node Red", "  node Amber", "  start node Amber"),
    ],
    "2": [
        ("seesAll", "edge { Shop -> Exit }", ""),
        ("seesAll", "Lobby <-> Fossils, Gems", "Lobby <-> Fossils"),
        ("passesShop", "Fossils -> Shop", "Fossils -> Shop, Exit"),
        ("passesShop", "[Lobby, Exit]", "[Lobby]", "final node Exit", "node Exit", "node Shop", "final node Shop"),
    ],
    "3": [
        ("stopsAtTwelve", "litres < 10", "litres < 9"),
        ("stopsNowhereElse", "Measure -> Stop", "Measure -> Stop where true;"),
        ("pumpsByThrees", "litres += 3", "litres += 4"),
        ("pumpsByThrees", "Pump where litres < 10;", "Pump where true;", "-> Stop", "-> Stop where litres == 12;"),
    ],
    "4": [
        ("fits", "cars > 0", "cars >= 0"),
        ("oneAtATime", "cars < 3", "cars < 2"),
        ("oneAtATime", "cars > 0", "cars > 1"),
        ("fits", "cars < 3", "true", "int cars = 0", "int cars = 0 where cars <= 3"),
        ("neverStuck", "edge { Enter, Leave", "node Jam {} edge { Gate -> Jam where true; } edge { Enter, Leave"),
    ],
    "5": [
        ("charged", "charge >= 2", "charge > 0"),
        ("flashesTwice", "charge >= 2", "charge >= 4"),
        ("drainsByTwos", "Recharge where true;", "Recharge where false;"),
        ("charged", "charge >= 2", "true", "charge -= 2;", "charge -= 2; charge >= 0;"),
    ],
    "6": [
        ("neverOwes", "n <= pile", "pile > 0"),
        ("offersEveryMove", "n <= pile", "n < pile"),
        ("offersEveryMove", "int[1,3]", "int[1,4]"),
        ("alwaysTakes", "int[1,3]", "int[0,3]"),
    ],
    "7": [
        ("asksFirst", "loop(1, 3)", "loop(0, 3)"),
        ("asksAtMostThrice", "loop(1, 3)", "loop(1, 4)"),
        ("thirdTryCounts", "loop(1, 3)", "loop(1, 2)"),
        ("stopsOnceRight", "loop(1, 3)", "loop(2, 3)"),
        ("admitsOnlyTheRightPin", "Menu where right;", "Menu where true;"),
    ],
    "8": [
        ("writerAlone", " && forall (q : Person) doing[q] != #Writing", ""),
        ("allRead", "doing[q] != #Writing", "doing[q] == #Away"),
        ("comesAndGoes", "where forall (q : Person) doing[q] == #Away;", "where false;"),
        ("comesAndGoes", "doing[p] != #Away", "doing[p] == #Reading"),
    ],
    "9": [
        ("neverStuck", ", drillFree = true; }", "; }", "node Half", "final node Half"),
        ("sharesTools", "where sawFree;", "where true;", "where drillFree;", "where true;"),
        ("workGoesOn", "edge { Work -> Rest", "edge { Half -> Half where true; } edge { Work -> Rest"),
        ("annThenBob", "edge { Work -> Rest assign sawFree = true, drillFree = true; }", "edge { Work -> Work }"),
    ],
    "10": [
        ("apart", "Car[1 - i] at Away || last != i", "true"),
        ("served", "Car[1 - i] at Away || last != i", "last != i"),
        ("served", "fair machine", "machine"),
        ("inOrder", "Car[1 - i] at Away || last != i", "!(Car[1 - i] at Cross)", "edge en", "strong fair edge en"),
        ("firstAlone", "edge dawdle { Away -> Away where true; }", ""),
        ("bothWait", "Away -> Wait where true;", "Away -> Wait where Car[1 - i] at Away;"),
    ],
}  # fmt: skip
# Other right answers.
RIGHT = [
    ("1", "edge { Red -> RedAmber }", "trans { Red -> RedAmber }", "final node Green", "node Green"),
    ("2", "Gems -> + [Lobby, Exit]", "Gems -> Shop"),
    ("3", "litres < 10", "litres <= 9", "Measure -> Stop", "Measure -> Stop where litres >= 10;"),
    ("4", "normal node Enter { cars++; }", "node Enter {}", "cars < 3;", "cars != 3; assign cars++;"),
    ("5", "charge -= 2", "charge = charge - 2", "charge >= 2", "charge > 1"),
    ("6", "n <= pile", "pile - n >= 0"),
    ("7", "bool right;", "bool right = false;", "Prompt -> Swallowed", "Prompt -> Swallowed where !right;"),
    ("8", "forall (q : Person) doing[q] == #Away", "!(exists (q : Person) doing[q] != #Away)"),
    ("9", "saw", "other", "drill", "saw", "other", "drill"),
    ("10", "last = i", "last = 1 - i", "last != i", "last == i"),
]  # fmt: skip


def solution(number):
    return (FOLDER / "solutions" / f"{EXERCISES[number].stem}.cyc").read_text()


def test_every_lesson_has_an_exercise_that_is_tested():
    tutorial = (ROOT / "docs" / "tutorial.md").read_text()
    assert len(EXERCISES) == tutorial.count("\n## ")
    assert all(f"{path.stem}.cyc" in tutorial for path in EXERCISES.values())
    assert EXERCISES.keys() == WRONG.keys() == {number for number, *_ in RIGHT}


@pytest.mark.parametrize("number", sorted(EXERCISES))
def test_the_solution_passes_and_the_starter_fails(number):
    starter = EXERCISES[number].with_suffix(".cyc").read_text()
    assert lost(solution(number), EXERCISES[number]) == {}
    assert "fail" in lost(starter, EXERCISES[number]).values()
    assert "expect:" not in starter


@pytest.mark.parametrize(("number", "answer"), [(number, each) for number in WRONG for each in WRONG[number]])
def test_a_wrong_answer_is_caught(number, answer):
    check, *changes = answer
    assert lost(changed(solution(number), *changes), EXERCISES[number]).get(check) in ("fail", "inconclusive")


@pytest.mark.parametrize("answer", RIGHT, ids=lambda answer: answer[0])
def test_another_right_answer_passes(answer):
    number, *changes = answer
    assert lost(changed(solution(number), *changes), EXERCISES[number]) == {}


@pytest.mark.parametrize("path", sorted(SUBMISSIONS.glob("*.cyc")), ids=lambda path: path.stem)
def test_a_submission_is_marked_as_its_name_says(path):
    exercise, label, *_ = path.stem.split("_")
    statuses = set(lost(path.read_text(), EXERCISES.get(exercise, SUBMISSIONS / "vending.checks")).values())
    assert statuses == ({"fail"} if label == "wrong" else set())


@pytest.mark.parametrize(
    ("name", "search", "changes"),
    [
        ("door", cyclone_py.check, ("upto 5", "for 3")),
        (
            "town",
            cyclone_py.check,
            ("enumerate for 5", "check upto 20", "Bakery, Home^{1}, !Park->Station", "!Station"),
        ),
        ("shop", cyclone_py.prove, ("Served sync goods?", "Served sync pay!", "Idle sync pay!", "Idle sync goods?")),
        ("spoon", cyclone_py.prove, ("fair machine", "strong fair machine")),
    ],
)
def test_a_change_that_a_lesson_suggests_leaves_nothing_to_find(name, search, changes):
    spec = re.search(rf"(?s)// {name}\.cyc\n.*?(?=```)", (ROOT / "docs" / "tutorial.md").read_text())[0]
    assert [search(text=each).verdict for each in (spec, changed(spec, *changes))] == ["found", "none"]
