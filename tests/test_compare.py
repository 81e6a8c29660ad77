"""`compare`, on examples and against sequences that are listed by brute force."""

import random
from itertools import groupby

import pytest

import cyclone_py
from tests.support import cyclone, cyclone_json, graph, write

COUNTER = "int[0,2] n = 0; start node A {} edge { A -> A assign n = (n + 1) % 3; }"
IN_TWO_STEPS = """int[0,2] n = 0, spare = 0; start node A {} node B {}
  edge { A -> B assign spare = (n + 1) % 3; } edge { B -> A assign n = spare; }"""


def compare(first, second, **options):
    return cyclone_py.compare(*(cyclone_py.load(text=graph(body)) for body in (first, second)), **options)


def test_steps_that_change_nothing_shown_are_ignored():
    result = compare(COUNTER, IN_TWO_STEPS)
    assert (result.outcome, result.comparison.variables, result.comparison.every_length) == ("pass", ["n"], True)


@pytest.mark.parametrize("side", [0, 1])
def test_a_difference_is_a_shortest_run_of_whichever_has_it(side):
    more = COUNTER + "edge { A -> A assign n = 0; }"
    result = compare(*[more, COUNTER][:: 1 - 2 * side])
    assert (result.verdict, result.outcome, result.comparison.only_in) == ("found", "fail", side)
    assert result.comparison.sequence == list(result.paths[0].values) == [{"n": 0}, {"n": 1}, {"n": 0}]


def test_only_the_named_nodes_are_looked_at():
    detour = IN_TWO_STEPS.replace("spare = (n + 1) % 3;", "spare = (n + 1) % 3, n = 0;")
    assert (compare(COUNTER, detour).outcome, compare(COUNTER, detour, at=["A"]).outcome) == ("fail", "pass")


def test_the_bound_is_on_the_run_that_is_shown_and_not_on_its_match():
    endless = (body.replace("int[0,2]", "int").replace("% 3", "") for body in (COUNTER, IN_TWO_STEPS))
    result = compare(*endless, bound=10)
    assert (result.outcome, result.comparison.every_length) == ("pass", False)
    assert str(result).startswith("The same for runs of up to 10 steps: n")


def test_a_spec_that_may_still_catch_up_is_no_difference():
    slow = "int n = 0, t = 0; start node A {} edge { A -> A assign t++, n = t < 0 ? 1 : 0; }"
    assert compare(COUNTER, slow).verdict == "unknown"


def test_nodes_that_no_run_reaches_compare_nothing():
    body = COUNTER + "node Far {}"
    assert compare(body, body, at=["Far"]).outcome == "inconclusive"


def test_a_fault_is_reported_in_the_spec_that_has_it():
    write("a.cyc", graph(COUNTER))
    write("b.cyc", graph(COUNTER.replace("% 3", "")))
    result = cyclone_py.compare("a.cyc", "b.cyc")
    assert (result.verdict, result.file) == ("fault", "b.cyc")


@pytest.mark.parametrize(
    ("options", "message"), [({"variables": ["spare"]}, "has no variable 'spare'"), ({"at": ["B"]}, "has no node 'B'")]
)
def test_a_name_that_one_spec_lacks_is_an_error(options, message):
    assert message in compare(COUNTER, IN_TWO_STEPS, **options).diagnostics[0].message


def test_machines_compare_with_a_plain_graph():
    machines = """int[0,2] n = 0;
      machine M[i : int[0,2]] { start node A {} edge { A -> A where n == i; assign n = (i + 1) % 3; } }"""
    assert compare(COUNTER, machines).outcome == "pass"


def test_the_command_says_which_file_has_the_run():
    write("a.cyc", graph(COUNTER))
    write("b.cyc", graph(COUNTER.replace("% 3", "% 2")))
    ran = cyclone("compare", "a.cyc", "b.cyc", "--variables", "n", "--at", "A")
    assert ran.returncode == 1 and ran.stdout.startswith("Only a.cyc has this run: <2> A->A->A")
    assert "b.cyc cannot go from n = 1 to n = 2" in ran.stdout
    assert cyclone_json("compare", "a.cyc", "a.cyc")["comparison"]["every_length"]


def sequences(edges, longest):
    """Each sequence of at most `longest` values, with the length of its shortest run."""
    layer, shortest, length = {(0, (0,))}, {}, 0
    while layer := layer.difference(shortest):
        shortest |= dict.fromkeys(layer, length)
        runs = {(b, (*shown, value)) for node, shown in layer for a, b, value in edges if a == node}
        layer = {(node, tuple(value for value, _ in groupby(shown))) for node, shown in runs}
        layer, length = {each for each in layer if len(each[1]) <= longest}, length + 1
    return {shown: min(n for (_, each), n in shortest.items() if each == shown) for _, shown in shortest}


@pytest.mark.parametrize("seed", range(40))
def test_random_graphs_differ_where_their_listed_sequences_do(seed):
    chance, bound = random.Random(seed), 4
    edges = [(chance.randrange(3), chance.randrange(3), chance.randrange(3)) for _ in range(7)]
    sides = [edges, chance.sample(edges, 6)]
    nodes = "int n = 0; start node N0 {} node N1 {} node N2 {}"
    bodies = [nodes + "".join(f"edge {{ N{a} -> N{b} assign n = {n}; }}" for a, b, n in side) for side in sides]
    first, second = (sequences(side, bound + 1) for side in sides)
    lengths = [length for shown, length in (first | second).items() if (shown in first) != (shown in second)]
    expected = [length for length in sorted(lengths) if length <= bound][:1]
    assert [path.length for path in compare(*bodies, bound=bound).paths] == expected
