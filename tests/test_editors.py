"""The language server in Neovim, and the files of the VS Code extension."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import cyclone_py
from cyclone_py.lsp import words
from cyclone_py.syntax.keywords import CONTEXTUAL, RESERVED
from cyclone_py.version import __version__
from tests.support import COMMAND, ROOT, environment

SPEC = """\ufeffgraph G {
\t/* 😀 */ int count = 0;
\tstart node A {}
\tedge { A -> A label "😀😀" where cuont < 5; assign count++; }
\tinvariant small { count < 2; }
\tgoal { check upto 3 }
}
""".replace("\n", "\r\n")


@pytest.mark.skipif(not shutil.which("nvim"), reason="needs Neovim")
def test_a_session_in_neovim(tmp_path):
    Path("spec.cyc").write_bytes(SPEC.encode())
    folders = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CACHE", "DATA", "STATE")}
    subprocess.run(
        ["nvim", "--headless", "--clean", "-n", "spec.cyc", "-S", ROOT / "tests" / "neovim.lua"],
        env=environment(CYCLONE_LSP=json.dumps([*COMMAND, "lsp"]), **folders),
        stdin=subprocess.DEVNULL,
        timeout=120,
        check=True,
    )
    seen = json.loads(Path("seen.json").read_text("utf-8"))
    assert "error" not in seen
    assert (seen["typo"], seen["definition"], sorted(seen["marked_lines"])) == ("cuont", "count", [4, 5])
    assert "int count" in seen["hover"]
    assert Path("spec.cyc").read_bytes().decode() == re.sub("cuont|count", "total", SPEC)


def extension_file(name):
    return json.loads((ROOT / "editors" / "vscode" / name).read_text("utf-8"))


def test_the_extension_has_the_version_of_the_product():
    assert extension_file("package.json")["version"] == __version__


def test_the_grammar_highlights_the_words_of_the_language():
    grammar = extension_file("cyclone.tmLanguage.json")

    def words_in(rules):
        patterns = [rule["match"] for rule in rules if rule.get("name", "").startswith(kinds)]
        return set(re.findall(r"[a-z_]+", re.sub(r"\\.|\[a-z\]", " ", " ".join(patterns))))

    kinds = ("keyword", "storage", "support", "constant.language")
    assert words_in(grammar["patterns"]) == RESERVED
    free = (CONTEXTUAL | words.FUNCTIONS.keys() | words.CHECKS_WORDS.keys()) - RESERVED
    assert words_in(grammar["repository"]["free-words"]["patterns"]) == free


@pytest.mark.parametrize("name", extension_file("snippets.json"))
def test_each_snippet_makes_a_sound_spec(name):
    snippet = extension_file("snippets.json")[name]
    text = re.sub(r"\$\{\d+:([^}]*)\}|\$0", r"\1", "\n".join(snippet["body"]))
    nodes = "start node From {} node To {} edge { To -> From }"
    surroundings = {
        "graph": "@",
        "machine": "graph G { @ }",
        **dict.fromkeys(("function", "record", "typedef"), f"graph G {{ @ {nodes} }}"),
    }.get(snippet["prefix"].split()[0], f"graph G {{ int count = 0; {nodes} @ }}")
    assert cyclone_py.load(text=surroundings.replace("@", text)).warnings == ()
