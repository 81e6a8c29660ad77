"""Runs the examples in the README and in docs/.

A `cyclone` block is a whole spec; if its first line is `// NAME`, it is saved under that name for later commands.
In a `console` block each `$` line is run by the shell, and `...` stands for any output. `pycon` blocks are doctests.
"""

import doctest
import os
import re
import shutil
import subprocess
import sysconfig

import pytest

import cyclone_py
from cyclone_py import limits
from cyclone_py.cli.arguments import COMMANDS
from cyclone_py.diagnostics import Code
from tests.support import ROOT, SPECS, cyclone, environment, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND_AND_OUTPUT = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def shell(command):
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    output = subprocess.run(command, shell=True, text=True, env=environment(PATH=path), timeout=120, **streams).stdout
    # Graphviz's own Fontconfig may grumble about the machine's settings, and a slow machine shows claims early.
    return re.sub(r"(?m)^(Fontconfig|So far: ) .*\n", "", output)


def save_or_load(spec):
    if name := re.match(r"// (\S+\.(?:cyc|checks))\n", spec):
        write(name[1], spec)
    else:
        cyclone_py.load(text=spec)


@pytest.mark.skipif(os.name != "posix", reason="the examples use a POSIX shell")
@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_examples_and_links(path):
    shutil.copytree(SPECS, "specs")
    text = path.read_text("utf-8")
    for kind, block in BLOCK.findall(text):
        if kind == "cyclone":
            save_or_load(block)
        for command, shown in COMMAND_AND_OUTPUT.findall(block) if kind == "console" else ():
            output = shell(command)
            assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), output, re.DOTALL), (command, output)
    session = "\n".join(block for kind, block in BLOCK.findall(text) if kind == "pycon")
    examples = doctest.DocTestParser().get_doctest(session, {}, path.name, None, 0)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text)):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            assert re.search(rf"(?mi)^#+ {anchor.replace('-', '[-, ]+')}$", linked.read_text("utf-8")), anchor


DIAGNOSTICS = re.findall(r"^\| ([EW]\d+) \|.*?\| (?:`(.*)`)? *\|$", page("diagnostics.md"), re.MULTILINE)


def test_every_code_is_documented():
    assert [code for code, _ in DIAGNOSTICS] == list(Code)


@pytest.mark.parametrize(("code", "example"), [row for row in DIAGNOSTICS if row[1]])
def test_each_example_draws_its_code(code, example):
    text = example if "graph" in example else f"graph G {{ {example} }}"
    assert code in [each.code for each in cyclone_py.check(text=text).diagnostics]


def test_every_limit_is_documented():
    stated = re.findall(r"\| ([\d,]+)", page("diagnostics.md").partition("## Limits")[2])
    assert sorted(stated) == sorted(f"{value:,}" for name, value in vars(limits).items() if name.isupper())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_documented(command):
    options = set(re.findall(r"--[a-z-]+", cyclone(command, "--help").stdout))
    assert set(re.findall(r"--[a-z-]+", page("command-line.md"))) >= options > {"--help"}
