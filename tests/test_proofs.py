"""Proofs that need lemmas, and what `prove` says when it has no proof."""

import re
from fractions import Fraction

import pytest

import cyclone_py
from cyclone_py.budget import Inapplicable
from cyclone_py.engines.guessing import houdini, search
from cyclone_py.engines.guessing.linear import Equations, Lattice
from cyclone_py.engines.solver import induction
from cyclone_py.engines.solver.cases import Induction
from cyclone_py.engines.solver.searches import Searches
from cyclone_py.terms.term import FALSE
from tests.proofs import check_lemmas, is_inductive, with_lemmas
from tests.support import cyclone_json, graph, write

LOOP = "start node L {} final node Done {} edge { L -> Done }"
# Each needs a different kind of guess.
PROVABLE = {
    "sum": f"""int n where n >= 0; int i = 0, s = 0; {LOOP} edge {{ L -> L where i < n; assign i++, s += i; }}
      invariant gauss {{ 2 * s == n * (n + 1); }} in (Done)""",
    "squares": f"""int n where n >= 0; int i = 0, s = 0; {LOOP} edge {{ L -> L where i < n; assign i++, s += i * i; }}
      invariant closed {{ 6 * s == n * (n + 1) * (2 * n + 1); }} in (Done)""",
    "root": f"""int n where n >= 0; int r = 0, sq = 1, odd = 1; {LOOP}
      edge {{ L -> L where sq <= n; assign r++, odd += 2, sq += odd; }}
      invariant root {{ r * r <= n && n < (r + 1) * (r + 1); }} in (Done)""",
    "product": f"""int a; int b where b >= 0; int i = 0, p = 0; {LOOP}
      edge {{ L -> L where i != b; assign i++, p += a; }} invariant times {{ p == a * b; }} in (Done)""",
    "congruence": """int x = 3, y = 0; start node A {} edge { A -> A select i : int[1,4]; assign x += 6 * i, y += x; }
      invariant never { y != 1000000; }""",
    "distant phase": """int t = 0, up = 0; start node A {}
      edge { A -> A assign up += t < 70000000 ? 2 : -1, t++; } invariant back { t == 210000000 => up == 0; }""",
    "conserved": f"""int gap where gap >= 0 && gap < 900; int n = 0; {LOOP}
      edge {{ L -> L where gap > 0; assign gap -= 3, n++; }} invariant few {{ n <= 300; }} in (Done)""",
    "stored choice": """int next, x = 0, y = 0; start normal node A { fresh(next); }
      edge { A -> A where next == x + 1001 || next == x - 1001; assign y += 3 * (next - x), x = next; }
      invariant thrice { x == 5005 => y == 15015; }""",
    "reals": """real t = 0.0, d = 0.5; start node A {} edge { A -> A assign t += 0.25, d += 0.75; }
      invariant far { t == 1000.0 => d == 3000.5; }""",
    "enums and bools": """enum {Up, Down} way = #Up; bool odd = false; int x = 0, steps = 0; start node A {}
      edge { A -> A where way == #Up; assign x += 2, way = #Down, odd = !odd, steps++; }
      edge { A -> A where way == #Down; assign x--, way = #Up, odd = !odd, steps++; }
      invariant half { !odd && steps == 1000 => x == 500; }""",
    "starting values": f"""int x where x >= 0; int y = 0; {LOOP} edge {{ L -> L where x > 0; assign x--, y += 2; }}
      invariant twice {{ y == 2 * initial(x); }} in (Done)""",
    "machines": """int ticket = 0, served = 0;
      machine P[i : int[0,1]] { int mine = 0; start node Idle {} node Wait {} node Busy {}
        edge { Idle -> Wait assign mine = ticket, ticket++; } edge { Wait -> Busy where mine == served; }
        edge { Busy -> Idle assign served++; } }
      invariant alone { !(P[0] at Busy && P[1] at Busy); }""",
    "scalar array": """typedef scalar[3] Pid; int n[Pid] = 0, m[Pid] = 0; start node A {}
      edge { A -> A select p : Pid; assign n[p]++, m[p] += 2; }
      invariant twice { forall (p : Pid) n[p] == 50 => m[p] == 100; }""",
    "scalar machines": """typedef scalar[2] Pid; bool held = false; Pid owner; int uses = 0;
      machine U[me : Pid] { start node Out {} node In {}
        edge { Out -> In where !held; assign held = true, owner = me, uses++; }
        edge { In -> Out assign held = false; } }
      invariant owned { forall (u : Pid) U[u] at In && uses > 99 => owner == u; }""",
    "enum array": """typedef enum {Left, Right} Side; int n[Side] = 0; int lemma1 = 0; start node A {}
      edge { A -> A select s : Side; assign n[s]++, lemma1++; } invariant sum { lemma1 == 40 => n[#Left] <= 40; }""",
    "vectors": """bv[8] a = 0x1, b = 0x1; int n = 0; start node A {}
      edge { A -> A assign a = a * 0x3 + 0x1, b = b * 0x3 + 0x1, n++; } invariant same { n == 777 => a == b; }""",
}


def refuse(*_, **__):
    raise Inapplicable("it is left out of this test")


@pytest.fixture
def only_guessing(monkeypatch):
    monkeypatch.setattr(Searches, "induction", refuse)
    monkeypatch.setattr(Searches, "spacer", refuse)


def prove(body):
    return cyclone_py.prove(text=graph(body), engine="smt")


@pytest.mark.parametrize("name", PROVABLE)
def test_guessed_lemmas_can_be_pasted(monkeypatch, only_guessing, name):
    result = prove(PROVABLE[name])
    assert (result.outcome, result.proof.method) == ("pass", "guessed invariants")
    assert result.proof.strengthening and all(len(each) < 120 for each in result.proof.strengthening)
    monkeypatch.undo()
    check_lemmas(graph(PROVABLE[name]), result)


@pytest.mark.parametrize(
    "body",
    [
        PROVABLE["scalar machines"],
        PROVABLE["scalar array"].replace("[3]", "[2]").replace("n[p] == 50 => m[p] == 100", "n[p] > 0 => m[p] > 1"),
        """enum {A, B, C, D} e = #A; int n = 0; start node S {} edge { S -> S where e == #A; assign e = #B; }
          edge { S -> S where e == #B; assign e = #A; } edge { S -> S where e == #C || e == #D; assign n--; }
          invariant up { n >= 0; }""",
    ],
)
def test_spacers_lemmas_can_be_pasted(monkeypatch, body):
    monkeypatch.setattr(Searches, "induction", refuse)
    monkeypatch.setattr(Searches, "guessing", refuse)
    result = prove(body)
    assert result.proof.method == "Spacer"
    monkeypatch.undo()
    check_lemmas(graph(body), result)


@pytest.mark.parametrize("name", ["sum", "distant phase", "starting values"])
def test_no_lemma_can_be_left_out(monkeypatch, name):
    lemmas = prove(PROVABLE[name]).proof.strengthening
    monkeypatch.setattr(Searches, "guessing", refuse)
    monkeypatch.setattr(Searches, "spacer", refuse)
    monkeypatch.setattr(induction.KInduction, "resume", one_plain_step)
    assert is_inductive(cyclone_py.prove(text=with_lemmas(graph(PROVABLE[name]), lemmas), engine="smt"))
    for left_out in lemmas:
        text = with_lemmas(graph(PROVABLE[name]), [each for each in lemmas if each != left_out])
        assert cyclone_py.prove(text=text, engine="smt").verdict == "unknown"


def one_plain_step(induction, meter):
    proof = induction._proof_at(1, meter)
    return proof if proof and not proof.lemmas else refuse()


def test_instances_over_a_scalar_set_share_one_lemma(only_guessing):
    (lemma,) = prove(PROVABLE["scalar array"]).proof.strengthening
    assert re.fullmatch(r"invariant lemma1 \{ forall \(q : Pid\) .*\[q\].*; \}", lemma)


def test_a_lemma_about_a_loops_count_is_a_comment(only_guessing):
    body = """int x, n = 0; start node A {} node B {} edge { A -> A loop(900); assign n += 2; } edge { A -> B }
      invariant all { n == 1800; } in (B)"""
    assert any(each.startswith("//") and "iterations(A)" in each for each in prove(body).proof.strengthening)


def test_a_wrong_guess_is_no_proof(monkeypatch, only_guessing):
    monkeypatch.setattr(houdini.Houdini, "resume", lambda *_: [FALSE])
    monkeypatch.setattr(search.Guessing, "_hand_over", refuse)
    monkeypatch.setattr(search, "_DEEP_WALKS", [])
    body = "int n = 0; start node A {} edge { A -> A assign n++; } invariant low { n < 1000000000; }"
    assert prove(body).verdict == "unknown"


def test_a_sampled_run_is_a_counterexample_however_deep(monkeypatch, only_guessing):
    monkeypatch.setattr(Searches, "shortest", refuse)
    body = """int next, n = 0; start normal node A { fresh(next); }
      edge { A -> A where next == n + 7; assign n = next; } invariant low { n < 7000; }"""
    (claim,) = prove(body).claims
    assert (claim.status, claim.witness.length, claim.witness.values[-1]["n"]) == ("broken", 1000, 7000)
    assert not claim.is_shortest


def test_a_sampled_counterexample_is_shortened(only_guessing):
    body = "int n = 0; start node A {} edge { A -> A select i : int[0,50]; assign n += i; } invariant low { n < 200; }"
    (claim,) = prove(body).claims
    assert (claim.witness.length, claim.is_shortest) == (4, True)


def test_guessing_settles_a_large_bound():
    body = PROVABLE["stored choice"].replace("5005", "1001000").replace("15015", "3003000")
    assert cyclone_py.check(text=graph(body + "goal { check upto 100000 }"), goal_only=True).verdict == "none"


def test_proofs_are_the_same_on_every_run():
    spec = write("root.cyc", graph(PROVABLE["root"]))
    proofs = [cyclone_json("prove", spec, PYTHONHASHSEED=seed)["proof"] for seed in "12"]
    assert proofs[0] == proofs[1] and proofs[0]["strengthening"]


COUNTERS = "int x = 0, y = 0, z = 0; start node A {} edge { A -> A assign x++, y += 2, z += 3; }"


@pytest.fixture
def only_one_step(monkeypatch):
    monkeypatch.setattr(Searches, "guessing", refuse)
    monkeypatch.setattr(Searches, "spacer", refuse)
    monkeypatch.setattr(induction.KInduction, "resume", one_plain_step)


def test_an_undecided_claim_gets_the_step_that_breaks_it(only_one_step):
    claims = """invariant near { x == 50 => y == 100; } invariant thrice { z == 3 * x; }
      invariant far { x == 60 => y == 120; }"""
    first, thrice, far = prove(COUNTERS + claims).claims
    assert (first.status, thrice.status, far.status) == ("unknown", "proved", "unknown")
    step = first.failed_induction
    assert (step.before["x"], step.before["z"], step.after["x"], step.moves[0].target) == (49, 147, 50, "A")
    assert step.after["y"] == step.before["y"] + 2 != 100


def test_claims_that_help_each_other_are_proved_beside_one_that_is_not(only_one_step):
    claims = """invariant hard { x == 60 => z == 180; } invariant first { x == 50 => y == 100; }
      invariant twice { y == 2 * x; }"""
    assert [each.status for each in prove(COUNTERS + claims).claims] == ["unknown", "proved", "proved"]


def test_a_proved_claim_is_assumed_for_the_others(monkeypatch):
    known, honest = [], Searches.induction

    def watched(searches, query):
        known.append(len(query.known))
        return honest(searches, query) if len(query.endings) == 1 else refuse()

    monkeypatch.setattr(Searches, "induction", watched)
    monkeypatch.setattr(Searches, "guessing", refuse)
    monkeypatch.setattr(Searches, "spacer", refuse)
    result = prove(COUNTERS + "invariant twice { y == 2 * x; } invariant far { x == 5000 => y == 10000; }")
    assert result.proved and not result.proof.strengthening and known[-1] == 1


def test_an_unknown_claim_says_how_deep_it_holds(monkeypatch):
    honest = Induction.has_answer_at

    def up_to_four(cases, length, meter):
        return honest(cases, length, meter) if length <= 4 else refuse()

    monkeypatch.setattr(Induction, "has_answer_at", up_to_four)
    monkeypatch.setattr(Searches, "guessing", refuse)
    monkeypatch.setattr(Searches, "spacer", refuse)
    (claim,) = prove(COUNTERS + "invariant far { x == 50 => y == 100; }").claims
    assert (claim.status, claim.progress.depth) == ("unknown", 4)


def test_equations_are_those_that_all_points_satisfy():
    equations = Equations(4)
    for t in (0, 1, Fraction(5, 2)):
        equations.add((1, t, 3 * t + 2, t * t))
    assert equations.rows == {2: {0: -2, 1: -3, 2: 1}}


def test_a_lattice_has_joint_congruences():
    lattice = Lattice((1, 0))
    for point in [(2, 1), (4, 0), (7, 3), (1, -3)]:
        lattice.add(point)
    assert lattice.congruences() == [([1, -1], 1, 3)]
