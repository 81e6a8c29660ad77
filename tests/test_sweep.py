"""The sweep's shared state space, its plans of choices, and the side conditions of its short cuts."""

from itertools import pairwise

import pytest

import cyclone_py
from cyclone_py.budget import OutOfMemory
from cyclone_py.engines.sweep.memory import Memory
from cyclone_py.engines.sweep.store import PythonStore
from cyclone_py.evaluate.choosers import Chooser
from cyclone_py.evaluate.compiler import Compiler
from cyclone_py.evaluate.plan import plan_choices
from cyclone_py.model.core import NOWHERE, Action, Check, CheckKind
from cyclone_py.terms.build import Terms
from cyclone_py.terms.term import variable
from cyclone_py.terms.types import INT_TYPE
from tests.support import check, codes, graph

terms = Terms()


def ints(names, bounds=None):
    return [variable(name, INT_TYPE, NOWHERE, bounds) for name in names]


def rules(*tests):
    return [Check(CheckKind.RULE, test) for test in tests]


def less(low, high):
    return terms.less(low, high, or_equal=False)


def test_the_worked_example_is_planned_as_described():
    a, b, c, d, n, x = ints("abcdnx")
    tests = [less(terms.const(0), n), less(terms.const(-1), a), less(a, n), less(n, terms.mul(c, c))]
    action = Action([a, b, c, d], rules(*tests, terms.eq(b, terms.add(a, terms.const(1)))), {x: terms.add(a, b)})
    plan = plan_choices(action)
    assert plan.first_tests == tests[:1]
    assert [(stage.choice, stage.one_suffices) for stage in plan.stages] == [(a, False), (b, True), (c, True)]
    assert [state for state, _ in Compiler([n, x]).action(action)((3, 0), (), Chooser(9))] == [(3, 1), (3, 3), (3, 5)]


@pytest.mark.parametrize(("first_only", "ways"), [(False, 41), (True, 1)])
def test_an_action_may_have_more_loops_than_python_nests(first_only, ways):
    choices = ints("c" * 40, (0, 1))
    ascending = [terms.less(low, high, or_equal=True) for low, high in pairwise(choices)]
    function = Compiler([]).action(Action(choices, rules(*ascending)), first_only=first_only)
    assert len(function((), (), Chooser(1_000))) == ways


def test_faults_claims_and_unused_edges_share_one_exploration(monkeypatch):
    expanded, honest = [], PythonStore._expand
    monkeypatch.setattr(PythonStore, "_expand", lambda store, *rest: expanded.append(rest[0]) or honest(store, *rest))
    body = """int[0,9] x = 0, y = 0; start node A {} edge { A -> A where x + y < 9; assign x++; }
      edge { A -> A where x > y; assign y++, x--; } edge { A -> A where x + y == 10; }
      invariant total { x + y < 10; } invariant area { x * y < 21; }"""
    result = cyclone_py.prove(text=graph(body), engine="sweep")
    assert result.proved and codes(result) == ["W007"]
    assert expanded == list(range(35))


def test_each_instance_of_a_symmetric_family_takes_its_own_edges():
    body = """typedef scalar[3] P; bool busy = false;
      machine M[me : P] { start node Idle {} node Work {}
        edge { Idle -> Work where !busy; assign busy = true; } edge { Work -> Idle where busy; assign busy = false; } }
      invariant alone { forall (p : P, q : P) M[p] at Work && M[q] at Work => p == q; }"""
    result = cyclone_py.prove(text=graph(body), engine="sweep")
    assert (result.proof.detail, codes(result)) == ("all 2 distinct states", [])


def test_a_free_slot_of_a_buffer_keeps_its_value_under_renaming():
    body = """typedef scalar[3] P; chan q(P) buffer 2;
      machine Sender { start node A {} edge { A -> A select p : P; sync q!(p); } }
      machine Receiver { start node A {} edge { A -> A sync q?(p); where exists (r : P) r == p; } }
      invariant short { len(q) <= 2; }"""
    # Empty, one message, and two that are equal or differ.
    assert cyclone_py.prove(text=graph(body), engine="sweep").proof.detail == "all 4 distinct states"


def test_a_failure_past_the_answer_does_not_hide_it():
    body = """int x = 0; start node A {} edge { A -> A where x < 2; assign x++; }
      edge { A -> A where x == 2; assign x = 1 / (x - 2); } invariant low { x < 2; } goal { check upto 9 }"""
    assert check(body, engine="sweep", goal_only=True).paths[0].length == 2


class Kept:
    def __init__(self, size):
        self.bytes = size

    def clear(self):
        self.bytes = 0


def test_older_spaces_make_room_before_memory_runs_out():
    memory = Memory(1)
    memory.caches += [Kept(400_000), Kept(300_000), Kept(100_000)]
    memory.require(600_000, memory.caches[2])
    assert [each.bytes for each in memory.caches] == [0, 300_000, 100_000]
    with pytest.raises(OutOfMemory):
        memory.require(1_000_001, memory.caches[2])
