"""The sweep in machine code gives what the sweep in Python does, and hands over where words do not suffice."""

import math
import subprocess
import sys

import pytest

import cyclone_py
from cyclone_py.engines import costs
from cyclone_py.engines.sweep.space import StateSpace
from cyclone_py.native import arrays, jit, packed, system_code
from tests.support import SPECS, graph

pytestmark = pytest.mark.skipif(not jit.is_available(), reason="llvmlite has no wheel for this platform")

LOOP = "start final node A {}"


@pytest.fixture
def both(monkeypatch):
    """Runs a command in Python and then natively. Gives the result, and whether it stayed native."""
    is_native, honest = [], StateSpace.grow

    def watched(space, *arguments):
        honest(space, *arguments)
        is_native.append(space.store.is_native)

    monkeypatch.setattr(StateSpace, "grow", watched)

    def run(command, body, **options):
        results = []
        for start in (math.inf, 0):
            monkeypatch.setattr(costs, "NATIVE_START", start)
            results.append(command(text=graph(body), **options))
        assert results[0].to_json() == results[1].to_json()
        assert results[1].verdict in ("found", "none", "fault"), str(results[1])
        return results[1], is_native[-1]

    return run


def counters(count, top):
    return f"""int[0,{top}] c[{count}] = 0; {LOOP}
      edge {{ A -> A select i : int[0,{count - 1}]; where c[i] < {top}; assign c[i]++; }}"""


@pytest.mark.parametrize(
    "body",
    [
        # Stores by index: two that overlap, under a condition, in two dimensions, of bools, to two arrays at once.
        "int[0,2] a[7] = 0; {} edge {{ A -> A select i : int[0,6], j : int[2,5]; assign a[i] = 1, a[j] = 2; }}",
        """int[0,2] a[6] = 0; {}
           edge {{ A -> A select i : int[0,5]; assign {{ if (a[i] < 2) a[i]++; else a[5 - i] = 0; }} }}""",
        "bool a[3][3] = false; {} edge {{ A -> A select i : int[0,2], j : int[0,2]; assign a[i][j] = !a[j][i]; }}",
        "bool a[8] = false; {} edge {{ A -> A select i : int[1,7]; assign a[i] = true, a[i - 1] = false; }}",
        "int[-1,1] a[6] = 0, b[6] = 0; {} edge {{ A -> A select i : int[0,5]; assign a[i] = -1, b[i] = -1; }}",
        # An array that spans words, and one that is read after it is written.
        "int a[6] = 0; {} edge {{ A -> A select i : int[0,5]; assign a[i] = -5000000000 - a[i]; }}",
        "int[0,1] a[6] = 1, x = 0; {} edge {{ A -> A select i : int[0,5]; assign a[i] = x, x = a[5 - i]; }}",
        # Choices: bounded by the state, pinned, merely possible, and in the else rule.
        "int n = 1; {} edge {{ A -> A select i : int[-n,n]; where n < 9; assign n = i + 2; }}",
        """int x = 0, y = 0; start node A {{}} normal node B {{ fresh(y); y == x + 1; x = y % 9; }}
           edge {{ A -> B }} edge {{ B -> A }}""",
        """int x = 1; int[0,9] y = 0; start node A {{}} normal node B {{ fresh(y); y * y == x; x += 3; y = 0; }}
           edge {{ A -> B }} edge {{ B -> B }}""",
        """int[0,9] x = 0; start node A {{}} node B {{}} edge {{ A -> B }}
           edge {{ A -> A select i : int[0,999]; where i * i == x; assign x += 1; }}""",
        # A division that its guard keeps from zero, a power, and the widest vector.
        "int x = 9; {} edge {{ A -> A where x != 0 && 100 / x != 0; assign x = x > -9 ? x - 2 : 0; }}",
        "int k = 0, x = 0; {} edge {{ A -> A where k < 62; assign k++, x = 2 ** k; }}",
        "bv[64] v = 0x1; {} edge {{ A -> A assign v = v + v; }}",
    ],
)
def test_machine_code_explores_the_same_states(both, body):
    result, is_native = both(cyclone_py.explore, body.format(LOOP))
    assert is_native and result.exploration.states > 2


@pytest.mark.parametrize(
    ("top", "stays_native"), [(2**30, True), (2**31, True), (2**62, True), (2**63, False), (2**70, False)]
)
def test_a_value_that_outgrows_its_field_gets_a_wider_one_and_then_python(both, top, stays_native):
    body = f"int x = 1, n = 0; {LOOP} edge {{ A -> A where n < {top.bit_length() - 1}; assign x += x, n++; }}"
    result, is_native = both(cyclone_py.prove, f"{body} invariant low {{ x - 1 != {top - 1}; }}", engine="sweep")
    assert (result.paths[0].values[-1]["x"], is_native) == (top, stays_native)


@pytest.mark.parametrize(
    ("code", "steps_with_b", "steps_without"),
    [
        ("fresh(x);", 4, 4),
        ("fresh(x); x = x % 2;", 4, 4),
        ("fresh(x); x = 0;", 1, 1),
        ("if (b) fresh(x);", 4, 1),
        ("if (b) { fresh(x); x > 1; } else { fresh(x); x > 0; }", 2, 3),
        ("fresh(x); if (x == 3) fresh(b);", 5, 5),
        ("if (b) fresh(y);", 3, 1),
    ],
)
def test_a_free_value_counts_as_steps_only_where_it_is_stored(both, code, steps_with_b, steps_without):
    body = f"""int[0,3] x = 0; int y = 5 where y > 4 && y < 8; bool b;
      start node A {{}} normal node B {{ {code} }} edge {{ A -> B }}"""
    assert both(cyclone_py.explore, body)[0].exploration.steps == steps_with_b + steps_without


def test_an_overflow_in_a_claim_is_settled_by_python(both):
    body = f"int[0,9] x = 0; {LOOP} edge {{ A -> A where x < 9; assign x++; }}"
    result, is_native = both(
        cyclone_py.prove, body + f"invariant i {{ x * {2**62} % 3 != 2 || x < 5; }}", engine="sweep"
    )
    assert (result.paths[0].length, is_native) == (5, True)


def test_reals_stay_in_python(both):
    result, is_native = both(
        cyclone_py.explore, f"real x = 0.0; {LOOP} edge {{ A -> A where x < 2.0; assign x += 0.5; }}"
    )
    assert (result.exploration.states, is_native) == (5, False)


def test_a_run_may_come_back_to_its_start(both):
    body = f"int[0,2] x = 0; {LOOP} edge {{ A -> A assign x = (x + 1) % 3; }} goal {{ assert x == 0; check upto 9 }}"
    assert both(cyclone_py.check, body)[0].paths[0].length == 3


def test_two_threads_number_states_as_one_does(both, monkeypatch):
    # Small sizes make the table and arrays grow, batches fill up, and functions split.
    for name, value in {"_LEAST_SHARED_LAYER": 8, "_MOST_CHUNK": 16, "_BATCH_WORDS": 64, "_FIRST_SLOTS": 4}.items():
        monkeypatch.setattr(packed, name, value)
    monkeypatch.setattr(arrays, "_FIRST_LENGTH", 4)
    monkeypatch.setattr(system_code, "_LINES_PER_FUNCTION", 10)
    claims = "invariant i { c[0] + c[2] + c[3] < 13; } property p { eventually c[1] == 5; }"
    result, is_native = both(cyclone_py.prove, counters(4, 5) + claims, engine="sweep")
    assert is_native and [each.status for each in result.claims] == ["broken", "proved"]
    assert both(cyclone_py.explore, counters(4, 5))[0].exploration == (6**4, 4 * 5 * 6**3, 20, 1)


@pytest.mark.parametrize("claim", ["true", "!(exists (p : P) next[p] != p && next[next[p]] == p && has[p][owner])"])
def test_symmetry_keeps_the_same_representatives(both, claim):
    body = f"""typedef scalar[3] P; typedef scalar[2] D; P owner; P next[P] = owner; D last; D data[P] = last;
      bool has[P][P] = false; {LOOP}
      edge {{ A -> A select p : P, q : P; where p == owner; assign next[p] = q, owner = q; }}
      edge {{ A -> A select p : P; where forall (q : P) !has[q][p]; assign has[p][owner] = true; }}
      edge {{ A -> A select d : D; assign data[owner] = d, last = d; }}
      invariant i {{ {claim} && (data[owner] == last || data[owner] != last || has[owner][owner]); }}"""
    assert both(cyclone_py.prove, body, engine="sweep")[1]


@pytest.mark.parametrize("start", [0, math.inf])
def test_the_memory_limit_says_how_far_the_search_got(monkeypatch, start):
    monkeypatch.setattr(costs, "NATIVE_START", start)
    result = cyclone_py.explore(text=graph(counters(9, 9)), memory=5)
    assert result.verdict == "unknown" and "5 MB" in result.reason
    assert result.progress.depth > 3 and result.progress.states > 10_000


def test_a_timeout_stops_machine_code():
    result = cyclone_py.explore(text=graph(counters(12, 9)), timeout=0.5)
    assert (result.verdict, result.reason) == ("unknown", "time ran out")


def modules_loaded(text):
    script = "import sys, cyclone_py; assert cyclone_py.prove(text=sys.argv[1]).proved; print(*sys.modules)"
    return {"z3", "llvmlite"} & set(subprocess.check_output([sys.executable, "-c", script, text], text=True).split())


def test_only_a_large_search_loads_llvm_and_only_a_huge_one_z3():
    claim = "invariant i { c[0] + c[1] < 19; }"
    assert modules_loaded((SPECS / "retry.cyc").read_text()) == set()
    assert modules_loaded(graph(counters(6, 9) + claim)) == {"llvmlite"}
    assert modules_loaded(graph(counters(30, 9) + "invariant i { c[0] * c[1] != 11; }")) == {"llvmlite", "z3"}


def test_starting_states_may_outnumber_the_first_table(both, monkeypatch):
    monkeypatch.setattr(packed, "_FIRST_SLOTS", 4)
    result, is_native = both(cyclone_py.explore, f"int[0,99] x; {LOOP} edge {{ A -> A assign x = x / 2; }}")
    assert (result.exploration.states, is_native) == (100, True)
