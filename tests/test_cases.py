"""Each file in cases/ states its right answers in its header. Adding a file adds a test."""

import re

import pytest

import cyclone_py
from tests.support import CASES, ENGINES, cyclone, headers

FILES = sorted(CASES.glob("*/*.cyc"))
# Seconds, for a case whose header says that no engine need decide it.
PATIENCE = 1


def text_of(path):
    return path.read_text("utf-8-sig", "replace")


def pairs(path, key):
    """A header such as `// explore: states=3 steps=2`."""
    return dict(
        each.split("=") for line in re.findall(rf"^// {key}: (.*)", text_of(path), re.M) for each in line.split()
    )


def cases(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: f"{path.parent.name}/{path.stem}")


def having(key):
    return [path for path in FILES if headers(text_of(path), key)]


def cannot_apply(engine, reason):
    return engine == "sweep" and "the sweep cannot apply" in (reason or "")


def test_every_group_has_cases_and_every_case_an_answer():
    groups = {"paths", "data", "select", "models", "loop", "types", "passes", "machines", "faults"}
    assert {path.parent.name for path in FILES} == groups
    assert {*having("expect"), *having("explore"), *having("prove")} == set(FILES)


@cases(having("expect"))
def test_case(path):
    text = text_of(path)
    for engine in ENGINES:
        result = cyclone_py.check(path, engine=engine)
        if cannot_apply(engine, result.reason) and result.verdict == "unknown":
            continue
        assert [result.verdict] == headers(text, "expect"), (engine, str(result))
        assert result.exit_status != 70
        if paths := headers(text, "path"):
            assert sorted(map(str, result.paths)) == sorted(paths), engine
        for count in headers(text, "count"):
            assert len(result.paths) == result.count == int(count), engine
        for lengths in headers(text, "lengths"):
            assert ",".join(str(each.length) for each in result.paths) == lengths, engine
        for outcome in headers(text, "outcome"):
            assert result.outcome == outcome, engine


@cases(having("explore"))
def test_explore_gives_the_figures(path):
    figures = cyclone_py.explore(path).exploration._asdict()
    assert {key: str(figures[key]) for key in pairs(path, "explore")} == pairs(path, "explore")


@cases(having("prove"))
@pytest.mark.parametrize("engine", ENGINES)
def test_prove_gives_each_claims_answer(path, engine):
    answers = pairs(path, "prove")
    result = cyclone_py.prove(path, engine=engine, timeout=PATIENCE if "unproved" in answers.values() else 60)
    claims = {claim.name: claim for claim in result.claims}
    if result.verdict == "unknown" and cannot_apply(engine, result.reason):
        return
    for name, answer in answers.items():
        claim = claims[name]
        if answer.isdigit():
            assert (claim.status, claim.witness and claim.witness.length) == ("broken", int(answer)), str(result)
        else:
            assert claim.status in (("broken", "unknown") if answer == "unproved" else (answer,)), str(result)


PASSES = sorted(CASES.glob("passes/*.cyc"))
CLAIMS = [path for path in PASSES if headers(text_of(path), "expect") == ["none"]]


def is_earned(path):
    return headers(text_of(path), "outcome") == ["pass"]


@cases(CLAIMS)
@pytest.mark.parametrize("engine", ENGINES)
def test_only_an_earned_pass_has_the_headline_of_one(path, engine):
    for command, headline in ((cyclone_py.check, "No Counter-example found."), (cyclone_py.prove, "Proved")):
        # Some have infinitely many states, of which a forced sweep sees as many as it has room for.
        result = command(path, engine=engine, memory=1 if engine == "sweep" else None)
        if engine == "sweep" and result.verdict == "unknown":
            assert result.outcome == "inconclusive"
            continue
        assert (result.verdict, [result.outcome]) == ("none", headers(text_of(path), "outcome")), str(result)
        assert any(line.startswith(headline) for line in str(result).splitlines()) == is_earned(path)
        assert bool(result.doubts) != is_earned(path)
        assert all(doubt.at and doubt.mend for doubt in result.doubts)


@cases(CLAIMS)
def test_goal_only_gives_the_answer_of_cyclone(path):
    assert cyclone_py.check(path, goal_only=True).outcome == "pass"


def test_the_command_test_passes_only_what_was_earned():
    rows = [line.split(",") for line in cyclone("test", CASES / "passes", "--format", "csv").stdout.splitlines()[1:]]
    assert [row[1] for row in rows] == [headers(text_of(path), "outcome")[0] for path in PASSES]
