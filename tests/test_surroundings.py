"""Odd streams, folders and host programs must not change an answer or hide a failure."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from benchmarks import families
from tests.support import COMMAND, ROOT, SPECS, cyclone, environment, graph, write

WALLET = SPECS / "wallet.cyc"
LABELLED = graph('int n = 0; start node A {} edge { A -> A label "开门 é" assign n++; } goal { check for 1 }')

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")


def python(program, *arguments):
    run = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, timeout=120)
    assert run.returncode == 0, run.stderr
    return run.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="uses a Linux library as the stranger")
def test_a_library_in_the_current_folder_is_not_taken_for_z3s():
    import _ctypes

    import z3

    for library in Path(z3.__file__).with_name("lib").glob("libz3*"):
        shutil.copy(_ctypes.__file__, library.name)
    program = "import builtins, sys, cyclone_py; print(cyclone_py.check(sys.argv[1], engine='smt').verdict)"
    assert python(program + "; assert not hasattr(builtins, 'Z3_LIB_DIRS')", WALLET) == "found\n"


def test_a_module_in_the_current_folder_is_not_run():
    for name in ("z3", "pyparsing", "argparse"):
        write(f"{name}.py", "raise SystemExit(99)")
    assert cyclone(WALLET, "--engine", "smt").stdout.startswith("Counter-example found")


@pytest.mark.parametrize(
    "setting",
    [
        "ParserElement.set_default_whitespace_chars('')",
        "ParserElement.set_default_whitespace_chars(' \\t;x')",
        "Keyword.set_default_keyword_chars(' ')",
        "ParserElement.inline_literals_using(pp.Suppress)",
        "ParserElement.enable_packrat()",
    ],
)
def test_a_hosts_settings_for_pyparsing_have_no_effect(setting):
    program = "import sys, cyclone_py\nfor spec in sys.argv[1:]: print(cyclone_py.check(spec))"
    specs = WALLET, SPECS / "retry.cyc", write("bad.cyc", graph("int x = ;\nstart node A { x = 1 }\nedge { A -> }"))
    assert python(f"import pyparsing as pp; pp.{setting}\n{program}", *specs) == python(program, *specs)


@pytest.mark.parametrize(
    ("system", "machine", "version", "newest_wheel", "without_wheel"),
    [
        ("linux", "x86_64", "#1 SMP", "5.5.0.0", None),
        ("win32", "AMD64", "10.0.22631", "5.5.0.0", None),
        ("darwin", "arm64", "Darwin Kernel Version 23.1.0", "5.5.0.0", None),
        ("linux", "aarch64", "#1 SMP", "4.15.4.0", "4.15.8.0"),
        ("darwin", "x86_64", "Darwin Kernel Version 21.6.0", "4.13.0.0", "4.13.1.0"),
        ("emscripten", "wasm32", "#1", "5.3.3.0", "5.4.0.0"),
    ],
)
def test_each_platform_is_sent_to_a_z3_that_has_a_wheel(system, machine, version, newest_wheel, without_wheel):
    platform = {"sys_platform": system, "platform_machine": machine, "platform_version": version}
    listed = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    ranges = [
        each.specifier
        for each in listed
        if each.name == "z3-solver" and (each.marker is None or each.marker.evaluate(platform))
    ]
    assert all(newest_wheel in each for each in ranges)
    assert without_wheel is None or not all(without_wheel in each for each in ranges)


def test_marks_are_not_written_under_the_name_of_another_format():
    run = cyclone("test", WALLET, "-o", "marks.xlsx")
    assert run.returncode == 2 and ".csv" in run.stderr and ".xml" in run.stderr and not os.listdir()


def shell(line, *arguments, **changes):
    """`line` has {} where the command goes."""
    command = line.format(shlex.join([*COMMAND, *map(str, arguments)]))
    return subprocess.run(command, shell=True, capture_output=True, text=True, env=environment(**changes), timeout=120)


@on_posix
@pytest.mark.parametrize("arguments", [(), ("--color",), ("--json",), ("--help",)])
def test_a_reader_that_has_gone_gives_141(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([*COMMAND, WALLET, *arguments], stdout=writer, stderr=subprocess.PIPE, timeout=120)
    os.close(writer)
    assert (run.returncode, run.stderr) == (141, b"")


@on_posix
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_short_write_is_an_error(unbuffered):
    changes = {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"}
    run = shell("ulimit -f 1; {} > out", "export", WALLET, **changes)
    assert run.returncode == 2 and "cannot write the output" in run.stderr


@on_posix
@pytest.mark.parametrize(
    ("line", "arguments", "message"),
    [
        ("{} >&-", [WALLET], "standard output is closed"),
        ("{} <&-", ["-"], "cannot read standard input"),
        ("{} <&-", ["simulate", WALLET], "cannot read standard input"),
    ],
)
def test_a_closed_stream_is_a_plain_error(line, arguments, message):
    run = shell(line, *arguments)
    assert run.returncode == 2 and message in run.stderr and len(run.stderr.splitlines()) == 1


@on_posix
def test_streams_that_are_not_needed_may_be_closed():
    run = shell("{} <&- 2>&-", write("bad.cyc", graph("node")))
    assert (run.returncode, run.stdout) == (2, "1 error(s); nothing was checked.\n")


@pytest.mark.parametrize("arguments", [["check"], ["draw"], ["test", "--format", "csv"]])
def test_a_pipe_gets_utf_8_whatever_the_locale(arguments):
    spec = write("开门 é.cyc", "// expect: found\n" + LABELLED)
    assert "开门 é" in cyclone(*arguments, spec, PYTHONIOENCODING="cp1252").stdout


def test_colour_that_is_asked_for_overrides_the_environment():
    assert "\x1b[1;31m" in cyclone(WALLET, "--color", TERM="dumb", NO_COLOR="1").stdout


def test_wide_characters_keep_columns_and_carets_aligned():
    *_, heading, _, row = cyclone("-", stdin=LABELLED).stdout.splitlines()
    assert row.index("A") + len("开门") == heading.index("node")
    _, source, caret = cyclone("-", stdin=graph("/* 开门 */ int x = y;")).stderr.splitlines()
    assert source.index("y") + len("开门") == caret.index("^")


@on_posix
def test_a_terminal_gets_a_ruled_table_in_which_markup_stays_text():
    screen, terminal = os.openpty()
    spec = write("spec.cyc", LABELLED.replace("开门 é", "[/bold] :smile:"))
    subprocess.run([*COMMAND, spec], stdout=terminal, env=environment(TERM="xterm", PYTHONUTF8="1"), timeout=120)
    shown = re.sub(r"\x1b\[[\d;]*m", "", os.read(screen, 4096).decode())
    assert "─────" in shown and '"[/bold] :smile:"' in shown


def test_a_pipe_does_not_load_rich():
    imported = cyclone(WALLET, PYTHONPROFILEIMPORTTIME="1").stderr
    assert "cyclone_py.report.table" in imported and "rich" not in imported


def test_long_listings_come_whole_from_workers_and_leave_no_file():
    specs = [write(f"{number}.cyc", families.coin_flips(9 + number)) for number in range(2)]
    os.mkdir("scratch")
    together = cyclone(*specs, "--jobs", 2, TMPDIR=os.path.abspath("scratch")).stdout
    assert together == cyclone(*specs, "--jobs", 1).stdout and "Path 1023:" in together
    assert not os.listdir("scratch")
