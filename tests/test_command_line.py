"""The real command: arguments, streams, exit statuses, signals and the files that it writes."""

import json
import os
import re
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pygraphviz
import pytest

from benchmarks import families
from cyclone_py import __version__
from tests.support import COMMAND, ENDLESS, SPECS, cyclone, cyclone_json, environment, graph, write

FOUND = graph("start node A {} final node B {} edge { A -> B } goal { check for 1 }")
NONE = FOUND.replace("for 1", "for 2")
NO_GOAL, BAD = graph("node A {}"), graph("node")
TRACED = """option-trace = true; option-precision = 3; option-bvdisplay = 'h'; %s
graph G {
  record r { int f = 0; };
  int x = 1; real y = 0.5; bv[8] v = 0x2a; enum {P, Q} e = #P;
  start node A { x++; }
  abstract node C {}
  final node B { x = x * 3; y = y / 3.0; e = #Q; }
  edge { A -> B, C } edge { C -> B }
  invariant I { x < 5; } in (A, B)
  goal { @label:a assert x > 0 in (B); %s condition (A->C) reach (B) }
}"""

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs signals or a pseudo-terminal")


@pytest.mark.parametrize(
    ("spec", "status", "first_line"),
    [
        (FOUND, 0, "Path found: A->B"),
        (FOUND.replace("for 1", "upto 3"), 0, "Path found: <1> A->B"),
        (FOUND.replace("for 1", "each 1, 2"), 0, "Path 0: <1> A->B"),
        (NONE, 1, "No Path found."),
        (BAD, 2, "1 error(s); nothing was checked."),
        (NO_GOAL, 3, "Inconclusive: the spec has no goal, so nothing was checked."),
    ],
)
def test_result_line_and_status(spec, status, first_line):
    run = cyclone("-", stdin=spec)
    assert (run.returncode, run.stdout.splitlines()[0]) == (status, first_line)
    assert bool(run.stderr) == (status == 2)


@pytest.mark.parametrize(
    ("specs", "status"), [((FOUND, NO_GOAL), 3), ((NO_GOAL, NONE, FOUND), 1), ((NONE, BAD, NO_GOAL, FOUND), 2)]
)
def test_several_files_give_the_gravest_status(specs, status):
    assert cyclone(*(write(f"{number}.txt", spec) for number, spec in enumerate(specs))).returncode == status


def test_a_folder_means_its_specs_in_order_whatever_the_number_of_jobs():
    names = [f"class/{name}" for name in ("a.cyc", "b.cyclone", "c.cyc", "late/d.cyc", "z.cyc")]
    for name in [*names, "class/notes.txt"]:
        write(name, BAD if "b." in name else FOUND)
    alone, together = (cyclone("class", "--json", "--jobs", jobs).stdout for jobs in (1, 3))
    assert alone == together
    assert [Path(json.loads(line)["file"]) for line in alone.splitlines()] == list(map(Path, names))


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        ("missing.cyc",),
        (".",),
        ("-", "--bound", "0"),
        ("-", "--timeout", "nan"),
        ("-", "--engine", "x"),
        ("-", "-z"),
        ("--json", "prove", "-"),
    ],
)
def test_bad_arguments_give_a_message_and_status_2(arguments):
    run = cyclone(*arguments, stdin=FOUND)
    assert run.returncode == 2 and "error" in run.stderr and "Traceback" not in run.stderr


def test_version():
    assert cyclone("--version").stdout == f"cyclone_py {__version__}\n"


def test_colour_is_off_in_a_pipe_unless_asked_for():
    plain, coloured = (cyclone(flag, SPECS / "wallet.cyc").stdout for flag in ("--nocolor", "--color"))
    assert plain == cyclone(SPECS / "wallet.cyc").stdout == re.sub(r"\x1b\[[\d;]*m", "", coloured) != coloured


def test_json_holds_the_whole_witness():
    spec = graph(
        "real r = 1.0; int[4,4] n; start node A {} normal node B { r = r / 3.0; fresh(n); }\n"
        "edge go { A -> B select i : int[7,7]; } invariant big { r > 0.5; } goal { check for 1 }"
    )
    result = cyclone_json("-", stdin=spec)
    assert result.items() >= {"file": "<stdin>", "verdict": "found", "outcome": "fail", "count": 1}.items()
    wanted = {
        "nodes": ["A", "B"],
        "edges": [None, {"name": "go", "line": 3}],
        "picks": [{}, {"i": 7}],
        "initial": {"r": "1", "n": 4},
        "choices": [[], [4]],
        "values": [{"r": "1", "n": 4}, {"r": "1/3", "n": 4}],
        "broken": [{"invariant": "big", "step": 1}],
    }
    assert result["paths"][0].items() >= wanted.items()


def test_json_holds_diagnostics():
    run = cyclone("--json", "-", stdin=graph("int x = y;"))
    wanted = {"code": "E006", "severity": "error", "message": "unknown name 'y'", "line": 2, "column": 9}
    assert (json.loads(run.stdout)["diagnostics"], run.stderr) == ([wanted], "")


def test_enumerate_gives_nodes_and_picks_unless_asked_for_more():
    dice = SPECS / "dice.cyc"
    assert [set(path) for path in cyclone_json(dice)["paths"]] == [{"nodes", "picks"}] * 4
    assert [path["values"][-1] for path in cyclone_json(dice, "--values")["paths"]] == [{"total": 9}] * 4
    assert cyclone_json(dice, "--count").items() >= {"count": 4, "paths": []}.items()
    assert cyclone_json(dice, "--limit", 3).items() >= {"count": 3, "truncated": True}.items()
    assert cyclone_json(dice, "--limit", 4).items() >= {"count": 4, "truncated": False}.items()


def test_bound_replaces_the_goals_lengths():
    assert cyclone("--bound", 5, "-", stdin=NONE).stdout == "Path found: <1> A->B\n"


def test_a_model_too_wide_for_the_terminal_shows_changes():
    spec = graph("""enum {Thinking, Hungry} phase[5] = #Thinking; bool taken[5] = false; start node A {}
        edge { A -> A assign phase[0] = #Hungry, taken[0] = true; } goal { check for 1 }""")
    output = cyclone("-", stdin=spec, COLUMNS="100").stdout
    assert "changes" in output and "phase[0] = Hungry, taken[0] = true" in output


def started(*arguments, **streams):
    return subprocess.Popen([*COMMAND, *arguments], env=environment(TERM="xterm"), start_new_session=True, **streams)


@on_posix
def test_enumerate_streams_and_stops_quietly_when_its_reader_does():
    with started(
        write("flips.cyc", families.coin_flips(80)), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.stdout.readline().startswith(b"Path 0: A->A")
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (141, b"")


@on_posix
@pytest.mark.parametrize("files", [1, 5])
def test_progress_shows_on_a_terminal_and_ctrl_c_leaves_nothing_behind(files):
    names = [write(f"{number}.cyc", "option-trace = true; option-debug = true;" + ENDLESS) for number in range(files)]
    screen, terminal = os.openpty()
    shown = b""
    with started(*names, stdout=subprocess.DEVNULL, stderr=terminal) as process:
        try:
            while not re.search(rb"looking for a path|0 of 5 files", shown):
                assert select.select([screen], [], [], 60)[0], shown
                shown += os.read(screen, 4096)
            os.killpg(process.pid, signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
    while select.select([screen], [], [], 0)[0]:
        shown += os.read(screen, 4096)
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l") and b"Traceback" not in shown
    assert sorted(Path().iterdir()) == names
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_a_timeout_holds_even_when_the_solver_ignores_it():
    deaf = "import time, z3; z3.Solver.check = lambda *_: time.sleep(999); from cyclone_py.cli import run; run()"
    spec = write("spec.cyc", "option-trace = true;" + ENDLESS)
    run = subprocess.run([sys.executable, "-c", deaf, "--timeout", "1", spec], capture_output=True, timeout=120)
    assert (run.returncode, run.stdout.strip()) == (3, b"Unknown Result: time ran out.")
    assert list(Path().iterdir()) == [spec]


def test_trace_file_has_the_layout_of_cyclone_1_10():
    run = cyclone(write("dir/Name.cyclone", TRACED % ("", "check for 2")))
    trace = Path("trace/Name.trace").resolve()
    assert run.stdout.endswith(f"Trace Generated:{trace}\n")
    lines = trace.read_text().split("\n")
    assert time.strptime(lines.pop(1), "[Time Stamp]:%H:%M:%S, %b-%d-%Y")
    assert lines == [
        "Trace for G", f"[Location]:{Path('dir/Name.cyclone')}", "[States]:3 ", "A B C ", "[Trans]:3",
        "[Start State]:A", "[Final State(s)]:B ", "[Trace Length]:2", "",
        "[Invariant]:", "I { (< x,5)->bool  } in { A , B }", "",
        "[Goal]:", "@label:a assert ((> x,0)->bool) in (B )", "", "[Path Condition]: ((A->C) )",
        "[Reach State(s)]:B ", "[Mode]:Standard  - [2]", "", "", "",
        "[1].@A", "r.f:0", "e:P", "v:0x2a", "x:2", "y:0.500", "", "",
        "[2].@C [abstract]", "r.f:0", "e:P", "v:0x2a", "x:2", "y:0.500", "", "",
        "[3].@B", "r.f:0", "e:Q", "v:0x2a", "x:6", "y:0.166", "", "", "",
    ]  # fmt: skip


def test_dot_trace_holds_every_enumerated_path():
    cyclone(write("Dice.cyc", 'option-trace = true; option-output = "dot";' + (SPECS / "dice.cyc").read_text()))
    drawn = pygraphviz.AGraph("trace/Dice.dot")
    assert (len(drawn.nodes()), len(drawn.edges())) == (12, 8)
    assert b"roll (die = 6)" in drawn.draw(format="svg", prog="dot")


def test_traces_show_picks_iterations_and_cells():
    body = """int a[2] = 0; start node A {}
      edge { A -> A select i : int[1,1]; loop(2); assign a[i]++; } goal { check for 2 }"""
    cyclone(write("Loop.cyc", "option-trace = true;" + graph(body)))
    assert "[3].@A\n[via]:(i = 1) iteration 2\na[0]:0\na[1]:2\n" in Path("trace/Loop.trace").read_text()


def test_nothing_found_writes_no_trace_and_namesakes_keep_their_own():
    cyclone(
        *(
            write(f"{folder}/Name.cyc", "option-trace = true;" + spec)
            for folder, spec in zip("abc", (FOUND, FOUND, NONE))
        )
    )
    assert sorted(os.listdir("trace")) == ["Name.trace", "Name_2.trace"]


def test_debug_logs_the_formula():
    cyclone("-", stdin="option-debug = true;" + FOUND)
    (log,) = Path("log").glob("G_*.log")
    assert log.read_text() == cyclone("export", "-", stdin=FOUND).stdout


def test_debug_keeps_the_answer_of_a_spec_that_cannot_be_exported():
    spec = """option-debug = true;
    graph G { int n = 0, y = 0; start final node A { n++; y = 2 ** n; } edge { A -> A }
              goal { assert y == 8; check upto 4 } }"""
    assert cyclone("-", stdin=spec).stdout.startswith("Path found")
    (log,) = Path("log").glob("G_*.log")
    assert log.read_text().startswith("; no formula: line 2: standard SMT-LIB has no power")


def test_a_trace_that_cannot_be_written_is_an_error_that_keeps_the_answer():
    write("trace", "a file in the way")
    run = cyclone("-", stdin="option-trace = true;" + FOUND)
    assert (run.returncode, run.stdout) == (2, "Path found: A->B\n") and "cannot make the folder" in run.stderr


@pytest.mark.parametrize("command", ["export", "draw", "test"])
def test_output_never_replaces_an_input(command):
    spec = write("spec.dot", FOUND)
    assert cyclone(command, spec, "-o", spec).returncode == 2
    assert spec.read_text() == FOUND


RING = graph("""const int N = 2; int[0,N] token = 0;
  machine P[i : int[0,N-1]] { start node A {} final node B {} edge { A -> B where token == i; assign token++; } }
  invariant small { token < 3; }
  property ends { eventually token == N; }
  goal { check upto 5 }""")


def test_explore_counts_and_shows_the_constants_that_were_replaced():
    wanted = {"states": 5, "steps": 4, "depth": 4, "dead_ends": 1, "defines": {"N": "4"}}
    assert cyclone_json("explore", "-", "-DN=4", stdin=RING).items() >= wanted.items()
    assert cyclone("explore", "-", "-D", "N = 4", stdin=RING).stdout.splitlines() == [
        "Explored 5 states and 4 steps.",
        "The depth is 4, with 1 dead end.",
        "With N = 4.",
    ]


@pytest.mark.parametrize("command", ["check", "prove", "explain", "cover", "simulate", "draw", "export"])
def test_a_constant_can_be_replaced_in_every_command(command):
    spec = write("ring.cyc", RING)
    assert "P[2]" in cyclone(command, spec, "-D", "N=3").stdout
    for wrong in ("M=3", "N=true", "N"):
        run = cyclone(command, spec, "-D", wrong)
        assert run.returncode == 2 and "-D" in run.stderr


def test_only_picks_the_claims():
    def statuses(*options):
        claims = cyclone_json("prove", "-", "-D", "N=3", *options, stdin=RING)["claims"]
        return {claim["name"]: claim["status"] for claim in claims}

    assert statuses() == {"small": "broken", "ends": "proved", "deadlock": "proved"}
    assert statuses("--only", "ends,deadlock") == {"ends": "proved", "deadlock": "proved"}
    for command in ("check", "prove", "simulate", "draw", "export"):
        run = cyclone(command, write("ring.cyc", RING), "--only", "smal")
        assert run.returncode == 2 and "did you mean 'small'" in run.stderr


def test_prove_can_be_strict_about_warnings():
    spec = write("spec.cyc", graph("int x = 0; start node A {} edge { A -> A where x > 0; } invariant I { x == 0; }"))
    assert (cyclone("prove", spec).returncode, cyclone("prove", spec, "--strict").returncode) == (0, 3)


def test_a_search_that_fills_its_memory_says_how_far_it_got():
    spec = graph("int x = 0; start node A {} edge { A -> A select i : int[1,50]; assign x += i; }")
    run = cyclone("explore", "-", "--memory", 2, stdin=spec)
    assert run.returncode == 3 and "memory" in run.stdout and "states seen" in run.stdout


def test_a_claim_is_shown_while_the_others_are_still_open():
    cubes = "x <= 0 || y <= 0 || z <= 0 || x * x * x + y * y * y != z * z * z"
    body = f"int x, y, z, n = 0; start node A {{}} invariant easy {{ n == 1; }} invariant hard {{ {cubes}; }}"
    with started("prove", write("spec.cyc", graph(body)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            assert any(line.startswith(b"So far:  easy  broken") for line in process.stderr)
            assert process.poll() is None
        finally:
            process.kill()


@pytest.mark.parametrize("output", ["trace", "dot"])
def test_a_trace_shows_machines_and_a_lassos_cycle(output):
    body = """chan c(bool); machine P[i : int[0,0]] { start node A {} edge { A -> A sync c!(true); } }
      machine Q { start node A {} node B {} edge { A -> A sync c?(b); } }
      property ends { eventually Q at B; } invariant I { true; } in (Q.A) goal { check upto 2 }"""
    cyclone(write("Loop.cyc", f'option-trace = true; option-output = "{output}";' + graph(body)))
    text = Path(f"trace/Loop.{output}").read_text()
    if output == "dot":
        drawn = pygraphviz.AGraph(string=text)
        assert drawn.has_edge("n1", "n0") and b"c!(true)" in drawn.draw(format="svg", prog="dot")
    else:
        assert "[2].@(P[0].A, Q.A)\n[via]:P[0]: A -> A; Q: A -> A; c!(true)\n[loop]:the same state as [1]" in text
