"""`cyclone simulate`: by hand, at random, and from a saved witness."""

import json
import re

import pytest

import cyclone_py
from cyclone_py.budget import Budget
from cyclone_py.checker.job import Job
from cyclone_py.checker.saved import replay_saved
from cyclone_py.checker.saved_file import read_saved
from cyclone_py.checker.simulation import Simulation
from tests.reference.random_specs.graphs import random_graph
from tests.support import ROOT, SPECS, cyclone, cyclone_json, graph, write

WALLET, STORED = SPECS / "wallet.cyc", ROOT / "tests" / "stored"


def simulate(spec, *commands):
    return cyclone("simulate", spec, stdin="\n".join(commands))


def test_a_broken_invariant_shows_at_once_and_undo_takes_it_back():
    steps = ["buy price=4", "Idle", "1 price = 5"]
    run = simulate(WALLET, *steps)
    assert run.returncode == 1 and "invariant solvent breaks at step 3" in run.stdout
    run = simulate(WALLET, *steps, "undo 2")
    assert run.returncode == 0 and "step 1: Pay  cash = 5" in run.stdout.partition("> undo")[2]


def test_each_edge_that_is_off_says_why():
    body = """int n = 0; start node A {} node B {} node C {} normal node D { n > 0; }
      edge { A -> B where n > 5; }
      edge { A -> C }
      edge { A -> D where n == 0; }"""
    output = simulate(write("spec.cyc", graph(body))).stdout
    assert "off -> B (line 3): the guard n > 5 (line 3) does not hold" in output
    assert "off -> C (line 4): it is the else branch, and a guard holds" in output
    assert "off -> D (line 5): the constraint n > 0 (line 2) does not hold" in output


def test_an_else_edge_is_off_while_one_pick_of_a_million_passes():
    body = "start node A {} node B {} final node C {} edge { A -> B select i : int[1,1000000]; where %s; }"
    spec = graph(body + "edge { A -> C } goal { check for 1 }")
    saved = write("run.json", cyclone("--json", "-", stdin=spec % "i * 2 == 15").stdout)
    assert cyclone("simulate", write("open.cyc", spec % "i * 2 == 15"), "--replay", saved).returncode == 0
    shut = write("shut.cyc", spec % "i * 2 == 14")
    assert "Not taken: it is the else branch" in simulate(shut, "C").stdout
    assert "at step 1 (C): it is the else branch" in cyclone("simulate", shut, "--replay", saved).stdout


def test_a_random_run_finds_no_fault_that_a_precondition_excludes():
    body = "int y; int[0,3] x = y; start node A {} edge { A -> A } goal { assert initial(y) == 2; check for 1 }"
    assert cyclone("simulate", write("spec.cyc", graph(body)), "--random", 1).stdout.startswith("Run: A->A\n")


def test_an_irrational_witness_is_refused_and_not_blamed_on_the_model():
    spec = write("spec.cyc", graph("real y; start node A { y = 2.0 ** 0.5; } edge { A -> A } goal { check for 1 }"))
    run = cyclone("simulate", spec, "--replay", write("run.json", cyclone("--json", spec).stdout))
    assert run.returncode == 2 and "irrational" in run.stderr


def test_the_user_sets_starting_and_fresh_values():
    spec = write("spec.cyc", graph("int x, y; start node A {} normal node B { fresh(y); y > x; } edge { A -> B }"))
    run = simulate(spec, "start x=40", "B y=40", "B y=42")
    assert "Not taken: the constraint y > x" in run.stdout and "state: x = 40, y = 42" in run.stdout


@pytest.mark.parametrize("command", ["7", "buy price=9", "buy price=many", "buy cost=4", "undo all", "\x00[/]"])
def test_a_refused_command_changes_nothing(command):
    run = simulate(WALLET, command, "buy price=6")
    assert run.returncode == 2 and "Not taken" in run.stdout and "step 1: Pay  cash = 3" in run.stdout


def test_a_step_that_can_fault_is_flagged():
    spec = graph("int[0,2] n = 0; start node A {} edge { A -> A select i : int[1,3]; assign n += i; }")
    assert "can fault: n = 3 is outside int[0,2]" in simulate(write("spec.cyc", spec)).stdout


def test_random_runs_depend_on_the_seed_alone():
    first, again, other = (
        cyclone("simulate", SPECS / "lift.cyc", "--random", 30, "--seed", seed) for seed in (1, 1, 2)
    )
    assert first.stdout == again.stdout != other.stdout
    assert first.returncode == 0 and first.stdout.splitlines()[0].count("->") == 30


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("graph", "\n\n\ngraph", 0, "Confirmed"),
        ("price <= cash", "price < cash", 1, "at step 3 (Pay): the guard price < cash"),
        ("cash -= 1", "cash -= 2", 1, "at step 1 (Pay): cash is now 4, and the saved run has 5"),
        ("edge { Pay -> Idle }", "", 1, "at step 2 (Idle): no edge"),
    ],
)
def test_replay_confirms_or_names_the_step(old, new, status, message):
    saved = write("run.json", cyclone("--json", WALLET).stdout)
    run = cyclone("simulate", write("edited.cyc", WALLET.read_text().replace(old, new)), "--replay", saved)
    assert run.returncode == status and message in run.stdout


def test_a_witness_of_format_1_still_replays():
    run = cyclone("simulate", STORED / "shop.cyc", "--replay", STORED / "format-1.json")
    assert run.returncode == 0 and "invariant stocked breaks at step 2" in run.stdout


def test_a_witness_redirected_by_powershell_replays():
    write("run.json", "").write_text(cyclone("--json", WALLET).stdout, "utf-16", newline="\r\n")
    assert cyclone("simulate", WALLET, "--replay", "run.json").returncode == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 2}, "needs a newer"), ({"paths": []}, "no path 0"), ({"paths": [{"values": 3}]}, "not one result")],
)
def test_an_unusable_witness_is_refused(change, message):
    run = cyclone("simulate", WALLET, "--replay", write("run.json", json.dumps(cyclone_json(WALLET) | change)))
    assert run.returncode == 2 and message in run.stderr


@pytest.mark.parametrize("engine", ["smt", "sweep"])
def test_every_witness_replays_from_its_json_alone(engine):
    replayed = 0
    for seed in range(120):
        model = cyclone_py.load(text=random_graph(seed))
        result = cyclone_py.check(model, engine=engine, values=True, limit=1)
        if result.paths or result.early_breach:
            rerun = replay_saved(
                Simulation(Job(result.model.core, Budget())), read_saved(json.dumps(result.to_json()))[0]
            )
            assert rerun.is_confirmed, (seed, rerun.stop, rerun.flaw)
            replayed += 1
    assert replayed > 30


def test_every_path_of_a_cover_is_replayed():
    body = "start node A {} node B {} node C {} edge { A -> B } edge { A -> C } goal { check for 1 }"
    saved = write("run.json", cyclone("cover", "--json", "-", stdin=graph(body)).stdout)
    assert cyclone("simulate", write("same.cyc", graph(body)), "--replay", saved).stdout.count("Confirmed") == 2
    for edge in ("edge { A -> B }", "edge { A -> C }"):
        edited = write("edited.cyc", graph(body.replace(edge, "")))
        assert cyclone("simulate", edited, "--replay", saved).returncode == 1
    assert {cyclone("simulate", edited, "--replay", saved, "--path", path).returncode for path in (0, 1)} == {0, 1}


def places(part, place=""):
    """Every part of a JSON value, as its container, its key and its name."""
    for key in range(len(part)) if isinstance(part, list) else list(part):
        name = f"{place}[{key}]" if isinstance(part, list) else f"{place}.{key}"
        yield part, key, name
        if isinstance(part[key], list | dict):
            yield from places(part[key], name)


@pytest.mark.parametrize("damage", [None, 1.5, "x", [], [[]], {}, {"x": {}}])
def test_damage_anywhere_in_a_witness_is_harmless_or_named(damage):
    result, refused = json.loads((STORED / "format-1.json").read_text()), 0
    simulation = Simulation(Job(cyclone_py.load(STORED / "shop.cyc").core, Budget()))
    for container, key, name in places(result["paths"][0], "paths[0]"):
        kept, container[key] = container[key], damage
        try:
            replay_saved(simulation, read_saved(json.dumps(result))[0])
        except cyclone_py.SpecError as error:
            assert f"'{name}" in error.diagnostics[0].message or "entries for" in error.diagnostics[0].message
            refused += 1
        container[key] = kept
    assert refused > 5


def test_a_witness_whose_numbers_became_floats_replays():
    rewritten = re.sub(r"(?<=[ \[])(\d+)(?=[,}\]])", r"\1.0", (STORED / "format-1.json").read_text())
    assert '"stock": 7.0' in rewritten
    assert cyclone("simulate", STORED / "shop.cyc", "--replay", write("run.json", rewritten)).returncode == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "is not JSON"), ("[]", "should be an object"), ("{}\n{}", "several results"), ("1e999999999", "exponent")],
)
def test_a_file_that_is_no_result_is_refused(text, message):
    with pytest.raises(cyclone_py.SpecError, match=message):
        read_saved(text)
