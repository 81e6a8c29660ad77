"""Each file in cases/ states its right answer in its header. Adding a file adds a test."""

import pytest

import cyclone_py
from tests.support import CASES, ENGINES, headers

FILES = sorted(CASES.glob("*/*.cyc"))


def test_every_group_has_cases():
    assert {path.parent.name for path in FILES} == {"paths", "data", "select", "models", "loop", "types"}


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_case(path):
    text = path.read_text("utf-8-sig", "replace")
    for engine in ENGINES:
        result = cyclone_py.check(path, engine=engine)
        if engine == "sweep" and "the sweep cannot apply" in (result.reason or "") and result.verdict == "unknown":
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
