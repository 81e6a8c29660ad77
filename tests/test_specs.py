"""The example specs and the benchmarks' families."""

import random

import pytest

import cyclone_py
from benchmarks import german, workloads
from tests.support import SPECS, codes, headers

EXAMPLES = sorted(SPECS.glob("*.cyc"))
SAFE = [path for path in EXAMPLES if headers(path.read_text(), "expect") == ["none"]]
# For each protocol, a slip that breaks its safety and one that breaks its liveness.
PROTOCOLS = {
    "alternating_bit": [("if (b == bit)", "if (true)", "inOrder"), ("strong fair", "fair", "delivered")],
    "two_phase_commit": [("inFavour == N", "inFavour > 0", "atomic"), ("Working, Voted ->", "Voted ->", "decided")],
    "leader_election": [("id == me", "id >= me", "greatestLeads"), ("greatest = id", "greatest = me", "elected")],
    "train_gate": [
        ("Opening -> Taken", "Opening -> Free", "noCollision"),
        ("first = train", "first = first", "everyTrainCrosses"),
    ],
    "peterson": [
        ("level[p] < level[me]", "level[p] <= level[me]", "exclusive"),
        ("fair machine", "machine", "noStarvation"),
    ],
}


def assert_as_its_header_says(text, **options):
    result = cyclone_py.check(text=text, **options)
    assert [result.verdict] == headers(text, "expect"), str(result)
    assert result.outcome in ("pass", "fail")
    assert headers(text, "count") in ([], [str(result.count)])
    return result


def test_there_are_examples_of_both_verdicts():
    assert 0 < len(SAFE) < len(EXAMPLES)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_example_is_short_and_right_and_draws_no_warning(path):
    assert len(path.read_text().splitlines()) < 60
    assert not assert_as_its_header_says(path.read_text()).diagnostics


@pytest.mark.parametrize("path", SAFE, ids=lambda path: path.stem)
def test_safe_example_is_proved(path):
    result = cyclone_py.prove(path, timeout=None)
    assert result.proved and not result.diagnostics


@pytest.mark.parametrize("name", ["philosophers", "mutex", "mutex_bug", "lift", "retry", "queens", *PROTOCOLS])
@pytest.mark.parametrize("engine", ["smt", "sweep"])
def test_example_is_sized_by_one_constant(name, engine):
    size = {"queens": 4, "alternating_bit": 1}.get(name, 2)
    text = (SPECS / f"{name}.cyc").read_text()
    assert f"const int N = {size};" not in text
    assert_as_its_header_says(text, engine=engine, defines={"N": size})


@pytest.mark.parametrize(
    ("name", "right", "wrong", "broken"),
    [(name, *slip) for name, slips in PROTOCOLS.items() for slip in slips],
)
def test_a_slip_in_a_protocol_breaks_its_claim(name, right, wrong, broken):
    result = cyclone_py.prove(text=(SPECS / f"{name}.cyc").read_text().replace(right, wrong), only=[broken])
    assert [claim.status for claim in result.claims] == ["broken"]


def test_germans_protocol_is_proved():
    result = cyclone_py.prove(german.SPEC, timeout=None)
    assert (result.proved, result.outcome) == (True, "pass")


def test_germans_protocol_is_refuted_if_a_sharer_is_not_invalidated():
    text = german.SPEC.read_text().replace(" && forall (j : Node) !shrSet[j]", "")
    assert cyclone_py.prove(text=text, only=["ctrl"]).paths[0].length == 8


@pytest.mark.parametrize("family", workloads.SIZES, ids=lambda family: family.__name__)
@pytest.mark.parametrize(("scale", "engine"), [(0, "smt"), (0, "auto"), (1, "auto")])
def test_workload(family, scale, engine):
    result = assert_as_its_header_says(family(random.Random(3), workloads.SIZES[family][scale]), engine=engine)
    # The random graphs do have nodes that nothing leads to.
    assert not result.diagnostics or (family is workloads.wide_graph and set(codes(result)) == {"W007"})


@pytest.mark.parametrize("name", ["ring_buffer", "peterson", "thermostat", "multiply_loop"])
@pytest.mark.parametrize("engine", ["auto", "smt"])
def test_safe_workload_is_proved(name, engine):
    assert cyclone_py.prove(text=getattr(workloads, name)(random.Random(3), 5), engine=engine, timeout=None).proved


@pytest.mark.parametrize("engine", ["auto", "smt"])
def test_deep_bug_is_refuted_at_its_depth(engine):
    result = cyclone_py.prove(text=workloads.deep_bug(random.Random(3), 12), engine=engine, timeout=None)
    assert (result.verdict, result.proved, result.paths[0].length) == ("found", False, 12)
