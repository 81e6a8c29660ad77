"""`cyclone simulate` on machines: handshakes, buffers, deadlocks, lassos, and the keyboard."""

import json
import os
import re
import select
import subprocess
from random import Random

import pytest

import cyclone_py
from cyclone_py.budget import Budget
from cyclone_py.checker.job import Job
from cyclone_py.checker.saved import replay_saved
from cyclone_py.checker.saved_file import read_saved
from cyclone_py.checker.simulation import Simulation
from cyclone_py.report.json_form import result_json
from tests.reference.random_specs.machines import random_machines
from tests.support import COMMAND, SPECS, cyclone, environment, graph, write

SHOP = graph("""const int N = 2;
  chan order(int[1,3]), paid buffer 1;
  machine Client[i : int[1,N]] {
    start node Idle {} node Served {} node Gone {}
    edge buy { Idle -> Served select n : int[1,3]; sync order!(n); }
    edge { Served -> Gone sync paid!; }
  }
  machine Till {
    int sold = 0;
    start node Open {}
    edge { Open -> Open sync order?(n); assign sold += n; }
  }""")
LAMP = graph("""bool lit = false;
  machine Lamp { start node A {} edge { A -> A assign lit = !lit; } }
  machine P { start node A {} node Done {} edge { A -> Done where lit; } }
  property ends { eventually P at Done; }""")


def simulate(spec, *commands, options=()):
    return cyclone("simulate", write("spec.cyc", spec), *options, stdin="\n".join(commands))


def replay(spec, saved):
    return simulate(spec, options=("--replay", saved))


def test_a_handshake_is_one_choice_and_one_step():
    output = simulate(SHOP, "Client[2] n=3").stdout
    assert "1 Client[1] -> Served (buy, line 6) with Till -> Open (line 12) on order, for example with n = 1" in output
    assert "step 1: Client[2]: Idle -> Served buy (n = 3); Till: Open -> Open  Till.sold = 3" in output
    assert "state: Client[1] at Idle, Client[2] at Served, Till at Open, Till.sold = 3, paid = []" in output


def test_a_deadlock_says_why_each_edge_is_off():
    run = simulate(SHOP, "1", "Client[2]", "Client[1].Gone")
    last = run.stdout.partition("step 3:")[2]
    assert run.returncode == 1 and "invariant deadlock breaks at step 3" in last
    assert "off Client[2] -> Gone (line 7) on paid: paid is full" in last
    assert "off Till (line 12): it waits to receive on order" in last


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("buy", "'buy' could mean step 1 or 2"),
        ("Client[1].Servd", "did you mean 'Client[1].Served'?"),
        ("randon", "did you mean 'random'?"),
        ("save", "takes the name of a file"),
    ],
)
def test_an_unclear_command_gets_a_hint(command, answer):
    run = simulate(SHOP, command)
    assert run.returncode == 2 and answer in run.stdout and "step 1:" not in run.stdout


def test_a_run_saved_by_hand_replays_with_its_constants():
    simulate(SHOP, "Client[3] n=2", "save run.json", options=("-D", "N=3"))
    run = replay(SHOP, "run.json")
    assert run.returncode == 0 and "saved run of 1 step(s)" in run.stdout and "order!(2)" in run.stdout


def test_a_random_run_is_saved_and_its_deadlock_is_checked():
    assert simulate(SHOP, options=("--random", 9, "--save", "run.json")).returncode == 1
    run = replay(SHOP, "run.json")
    assert run.returncode == 0 and "waits to send on paid, which is full" in run.stdout
    run = replay(SHOP.replace("buffer 1", "buffer 2"), "run.json")
    assert run.returncode == 1 and "invariant deadlock now holds" in run.stdout


def test_saving_never_replaces_a_spec():
    assert simulate(SHOP, "save spec.cyc", "save other.cyc").returncode == 2
    assert os.listdir() == ["spec.cyc"]


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("graph", "\ngraph", 0, "property ends is false of this run"),
        ("edge { A -> Done", "fair edge { A -> Done", 0, "Confirmed"),
        ("edge { A -> Done", "strong fair edge { A -> Done", 1, "its cycle is not fair"),
        ("P at Done;", "lit;", 1, "property ends now holds on it"),
        ("machine Lamp { start node A {} edge { A -> A assign", "machine Lamp { int n = 0; start node A {} "
         "edge { A -> A assign n++,", 1, "it has no cycle"),
    ],
)  # fmt: skip
def test_replay_checks_a_lassos_cycle_formula_and_fairness(old, new, status, message):
    saved = write("run.json", cyclone("prove", "--json", "-", stdin=LAMP).stdout)
    run = replay(LAMP.replace(old, new), saved)
    assert run.returncode == status and message in run.stdout


def test_a_run_that_is_no_longer_stuck_is_no_lasso():
    spec = graph("start node A {} node B {} node C {} edge { A -> B } %s property p { eventually at C; }")
    saved = write("run.json", cyclone("prove", "--json", "-", stdin=spec % "").stdout)
    assert replay(spec % "", saved).returncode == 0
    assert "no longer stuck" in replay(spec % "edge { B -> C }", saved).stdout


def test_a_deadlock_behind_an_endless_choice_is_decided():
    spec = graph("int x = 0; machine P { start node A {} normal node B { fresh(x); x > 5; x < %d; } edge { A -> B } }")
    assert simulate(spec % 9).returncode == 0
    assert simulate(spec % 6).returncode == 1


def test_random_values_vary_where_few_pass():
    spec = graph("int x; start node A { fresh(x); x >= 1000 && x < 1050; } edge { A -> A }")
    simulation = Simulation(Job(cyclone_py.load(text=spec).core, Budget()))
    simulation.take_random(Random(0), 10)
    values = {each["x"] for each in simulation.path().values}
    assert len(values) > 3 and values <= set(range(1000, 1050))


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_keyboard_has_completion_history_and_editing():
    screen, terminal = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)

    changes = environment(TERM="xterm", NO_COLOR="1", PROMPT_TOOLKIT_NO_CPR="1")
    # The prompt turns bracketed paste on when it is ready for keys.
    tab, up, backspace, prompt = "\t", "\x1b[A", "\x7f", r".*\x1b\[\?2004h"
    with subprocess.Popen([*COMMAND, "simulate", SPECS / "wallet.cyc"], env=changes, **streams) as process:
        try:
            for keys, answer in (
                ("", prompt),
                (f"bu{tab}", "y"),
                (" price=4\r", "cash = 5" + prompt),
                ("undo\r", "step 0" + prompt),
                (up + up, "price=4"),
                (f"{backspace}6\r", "cash = 3"),
            ):
                os.write(screen, keys.encode())
                shown = b""
                while not re.search(answer.encode(), shown, re.DOTALL):
                    assert select.select([screen], [], [], 60)[0], shown
                    shown += os.read(screen, 4096)
        finally:
            process.kill()


NAMESAKES = graph("""chan c;
  machine P { start node A {} edge { A -> A select i : int[0,1]; sync c!; } }
  machine Q { start node A {} edge { A -> A select i : int[5,5]; sync c?; } edge { A -> A } }
  goal { enumerate for 1 }""")


def test_both_ends_of_a_handshake_may_pick_one_name():
    output = simulate(NAMESAKES, "c P.i=1").stdout
    assert "for example with P.i = 0, Q.i = 5" in output and "P: A -> A (i = 1); Q: A -> A (i = 5)" in output


def test_listed_paths_of_machines_differ_in_who_moved_and_what_each_picked():
    listed = cyclone("-", stdin=NAMESAKES).stdout.splitlines()[:-1]
    notes = ["(1: P and Q, P.i = 0, Q.i = 5)", "(1: P and Q, P.i = 1, Q.i = 5)", "(1: Q)"]
    assert sorted(each.partition("  ")[2] for each in listed) == notes


def test_every_witness_and_random_run_of_random_machines_replays_from_its_json():
    lassos = 0
    for seed in range(40):
        result = cyclone_py.prove(text=random_machines(seed), engine="sweep", timeout=20)
        simulation = Simulation(Job(result.model.core, Budget()))
        simulation.take_random(Random(seed), 8)
        forms = [result.to_json()] if result.paths else []
        forms += [result_json(simulation.result())] if simulation.taken else []
        for saved in (saved for form in forms for saved in read_saved(json.dumps(form))):
            rerun = replay_saved(simulation, saved)
            assert rerun.is_confirmed, (seed, rerun.stop, rerun.flaw)
            lassos += saved.loop is not None
    assert lassos > 1
