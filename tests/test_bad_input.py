"""Errors, limits, and files as people save them. docs/diagnostics.md holds an example of each code."""

import random
import re
from pathlib import Path

import pytest

import cyclone_py
from cyclone_py import limits
from tests.support import CASES, SPECS, check, codes, cyclone, graph

TAIL = "start final node A {} edge { A -> A } goal { check for 1 }"
WALLET = (SPECS / "wallet.cyc").read_text()


def test_independent_errors_come_in_one_run_without_follow_ons():
    result = check(
        "int count = 0;\n"
        "int broken = ;\n"
        "start node A { cuont = 1; broken = 2; }\n"
        "normal node B { count = true; count = missing + 1; }\n"
        "edge { A -> Bee }\n"
        "goal { check for 1 }"
    )
    places = [(each.code, each.line, each.column) for each in result.diagnostics]
    assert places == [("E003", 3, 14), ("E006", 4, 16), ("E008", 5, 17), ("E006", 5, 39), ("E006", 6, 13)]
    assert "did you mean 'count'?" in result.diagnostics[1].message


@pytest.mark.parametrize(
    ("body", "hint"),
    [
        ("enum {Red, Green} e; start node A { e = Red; }", "did you mean '#Red'?"),
        ("strat node A {}", "did you mean 'start'?"),
        ("int x; start node A { for (int i = 0; i < 3; i++) { x++; } }", "'for (i : int[0,2])'"),
        ('string s = "a";', "a string cannot be stored"),
    ],
)
def test_a_common_slip_gets_one_error_with_a_hint(body, hint):
    (error,) = check(body).diagnostics
    assert hint in error.message


def test_a_mistyped_command_gets_a_hint():
    assert "did you mean 'prove'?" in cyclone("porve", SPECS / "wallet.cyc").stderr


def test_the_caret_lines_up_after_tabs():
    lines = str(check("\tint x =\ty;" + TAIL)).splitlines()
    assert lines[0].startswith("<text>:2:10: error E006")
    assert lines[2].index("^") == lines[1].index("y")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: b"\xfe\xff" + text.encode("utf-16-be"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("  ", "\t").encode(),
        lambda text: text.replace("the fee", "la taxe \xe0 payer").encode("cp1252"),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace(" ", "\xa0").replace(";", ";\u200b").encode(),
    ],
    ids=["mark", "utf-16", "utf-16-be", "crlf", "cr", "tabs", "cp1252 comment", "no final newline", "slides"],
)
def test_a_file_as_people_save_it_gives_the_clean_result(saved):
    Path("spec.cyc").write_text(WALLET)
    clean = cyclone_py.check("spec.cyc").to_json()
    Path("spec.cyc").write_bytes(saved(WALLET))
    assert cyclone_py.check("spec.cyc").to_json() == clean and clean["verdict"] == "found"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (WALLET.encode("utf-16-le"), "UTF-16"),
        (WALLET.replace("->", "\u2192").encode(), "RIGHTWARDS ARROW"),
        (b"", "the file ends"),
        (WALLET.replace("// the fee", "/* the fee").encode(), "never closed"),
    ],
)
def test_an_unreadable_file_gets_its_cause_named(data, cause):
    Path("spec.cyc").write_bytes(data)
    result = cyclone_py.check("spec.cyc")
    assert result.exit_status == 2 and cause.lower() in result.diagnostics[0].message.lower()


WITHIN_LIMITS = {
    "100 parentheses": f"int x = {'(' * 100}1{')' * 100};" + TAIL,
    "100 ifs": "int x;" + TAIL.replace("{}", f"{{ {'if (x > 0) ' * 100} x = 1; }}"),
    "5,000 &&": "int x;" + TAIL.replace("check", f"assert {' && '.join(f'x != {i}' for i in range(5000))}; check"),
    "400 KB": "start node N0 {}"
    + "".join(f"node N{i + 1} {{}}\n" for i in range(10_000))
    + "".join(f"edge {{ N{i} -> N{i + 1} }}\n" for i in range(10_000))
    + "goal { check for 50 }",
    "length 100,000": TAIL.replace("for 1", "for 100000"),
    "1,000 digits": f"int x = {'9' * 1000};" + TAIL,
}
PAST_LIMITS = {
    "nesting": f"int x = {'(' * 5000}1{')' * 5000};" + TAIL,
    "length": TAIL.replace("for 1", f"for {limits.LENGTH + 1}"),
    "array": "int a[1000][1000];" + TAIL,
    "quantifiers": "bool b = forall (i : int[0,999]) forall (j : int[0,999]) i != j;" + TAIL,
    "digits": f"int x = {'9' * 1001};" + TAIL,
    "constant": "const int K = 9 ** 999999999;" + TAIL,
    "vector": "bv[5000] v;" + TAIL,
}


@pytest.mark.parametrize("name", WITHIN_LIMITS)
def test_large_input_within_the_limits_is_answered(name):
    assert check(WITHIN_LIMITS[name]).outcome == "pass"


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_input_past_a_limit_is_refused(name):
    assert codes(check(PAST_LIMITS[name])) == ["E004"]


def test_a_file_past_the_size_limit_is_refused():
    Path("big.cyc").write_text(" " * limits.FILE_BYTES + graph(TAIL))
    assert "larger than the limit" in str(cyclone_py.check("big.cyc"))


def test_a_users_text_stays_text_on_a_terminal():
    spec = graph('int x = 0; start node A {} node B {} edge { A -> B label "[red]\x1b[2Jhi" } goal { check for 1 }')
    output = cyclone("--color", "-", stdin=spec).stdout
    assert "\x1b[1" in output and "[red]?[2Jhi" in output


def mutated(text, chance):
    tokens = re.findall(r"\w+|\s+|.", re.sub(r"//.*", "", text))
    odd = ["", "0", "-1", "0x", "1.5", "#", '"', "/*", "[", "}", "(", "**", "_", "\0", "fresh", "loop", "*", "initial"]
    places = [i for i, token in enumerate(tokens) if not token.isspace()]
    for _ in range(chance.randint(1, 2)):
        at, other = chance.choice(places), tokens[chance.choice(places)]
        # Swapping a word for a word often gets past the parser.
        words = [each for each in tokens if each[:1].isalnum() == tokens[at][:1].isalnum() and each.strip()]
        tokens[at] = chance.choice([other, chance.choice(odd), f"{tokens[at]} {other}", *chance.choices(words, k=4)])
    return "".join(tokens)


@pytest.mark.parametrize("seed", range(8))
def test_mutated_text_never_causes_a_traceback(seed):
    chance = random.Random(seed)
    files = sorted([*CASES.glob("*/*.cyc"), *SPECS.glob("*.cyc")])
    verdicts = set()
    for count, path in enumerate(chance.choices(files, k=2_000)):
        # Few mutants still have a path, so this goes on until one has.
        if count >= 250 and "found" in verdicts:
            break
        text = mutated(path.read_text("utf-8-sig", "replace"), chance)
        result = cyclone_py.check(text=text, timeout=2, limit=20)
        assert result.exit_status != 70 and str(result) and result.to_json(), text
        verdicts.add(result.verdict)
    assert verdicts >= {"error", "found"}


def test_too_many_handshakes_are_refused():
    machine = "machine M[i : int[1,1000]] { start node A {} edge { A -> A sync c!; } edge { A -> A sync c?; } }"
    result = cyclone_py.check(text=f"graph G {{ chan c; {machine} goal {{ check for 1 }} }}")
    assert result.verdict == "error" and "more handshakes than the limit" in result.diagnostics[0].message


@pytest.mark.parametrize(("index", "verdict"), [("i", "found"), ("n", "error")])
def test_a_sync_counts_the_buffers_that_it_may_use(index, verdict):
    machine = f"machine M[i : int[0,199]] {{ start node A {{}} edge {{ A -> A sync q[{index}]!(true); }} }}"
    text = f"graph G {{ int n = 0; chan q[200](bool) buffer 15; {machine} goal {{ check for 1 }} }}"
    result = cyclone_py.check(text=text, goal_only=True)
    assert result.verdict == verdict
    assert ("expands past the limit" in str(result)) == (verdict == "error")
