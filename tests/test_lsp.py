"""`cyclone lsp` while a file is edited, through a client and the real command."""

import subprocess
import sys

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from cyclone_py.lsp import words
from cyclone_py.model.core import Options
from cyclone_py.syntax.keywords import CONTEXTUAL, RESERVED
from tests.editor import running_editor
from tests.support import environment, graph

SHOP = """option-trace = false;
graph Shop {
  const int N = 1 + 2;
  typedef int[0,N-1] Shelf;
  int[0,9] stock[Shelf] = 0;
  enum {Open, Shut} door = #Shut;
  record till { int cash = 0; bool busy = false; };
  function twice: int (stock2: int) { int result = 2 * stock2; return result; }
  start node Idle {}  // Idle is where it begins
  normal node Sell { till.cash += twice(1); }
  edge fill { Idle -> Idle label "Idle" select s : Shelf; where stock[s] < 9; assign stock[s]++, door = #Open; }
  edge { Idle -> Sell where door == #Open; }
  edge { Sell -> Idle }
  invariant sane { forall (i : Shelf) stock[i] >= 0; }
  goal { let sold = Idle->Sell; check upto 4 condition (sold) with (sane) reach (Idle) }
}
"""
PRINTING = """graph Printing {
  typedef scalar[3] Client;
  chan ask(Client), done;
  fair machine User[me : Client] {
    int jobs = 0;
    start node Idle {}  node Using {}
    edge { Idle -> Using sync ask!(me); }
    edge { Using -> Idle sync done!; assign jobs = 1; }
  }
  machine Printer {
    Client owner;
    start node Idle {}  node Busy {}
    edge { Idle -> Busy sync ask?(who); assign owner = who; }
    edge { Busy -> Idle sync done?; }
  }
  invariant owned { forall (u : Client) User[u] at Using => Printer.owner == u; }
  property freed { Printer at Busy leadsto Printer at Idle; }
  goal { check upto 20 with (owned, freed) reach (Printer.Idle) }
}
"""


@pytest.fixture(scope="module")
def editor():
    with running_editor() as running:
        yield running


def names(items):
    keywords = words.KEYWORDS | words.FUNCTIONS
    return {item.label for item in items if item.label not in keywords}


def test_diagnostics_follow_the_text_and_have_fixes(editor):
    assert editor.open(SHOP) == []
    editor.change(SHOP.replace("till.cash +=", "till.csah +="))
    (problem,) = editor.diagnostics()
    assert (problem.code, problem.severity) == ("E006", types.DiagnosticSeverity.Error)
    assert editor.text_in(problem.range) == "csah"
    (fix,) = editor.actions(problem.range)
    assert editor.edited(fix.edit) == SHOP
    assert editor.actions(types.Range(types.Position(0, 0), types.Position(0, 0))) == []
    editor.change(SHOP)
    assert editor.diagnostics() == []


def test_a_missing_semicolon_is_inserted(editor):
    (problem,) = editor.open(SHOP.replace("1 + 2;", "1 + 2"))
    assert editor.edited(editor.actions(problem.range)[0].edit) == SHOP


def test_a_warning_is_a_warning(editor):
    (problem,) = editor.open(SHOP.replace("normal node Sell", "node Sell"))
    assert (problem.code, problem.severity) == ("W001", types.DiagnosticSeverity.Warning)


def assert_places_are_right(editor, text):
    (problem,) = editor.open(text)
    assert editor.text_in(problem.range) == "cuont"
    assert editor.definition("= |count") == [editor.position("int |count")]
    assert editor.renamed("int |count", "n") == text.replace("count", "n")


AWKWARD = "\ufeffgraph G { /* 😀é */ int count;\n// \u2028 \f \x85\n\tstart node A { /* 😀😀 */\tcuont = count; }\n}"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_places_in_awkward_text(editor, newline):
    assert_places_are_right(editor, AWKWARD.replace("\n", newline))


def test_places_for_an_editor_that_counts_bytes():
    with running_editor("utf-8") as editor:
        assert_places_are_right(editor, AWKWARD.replace("\n", "\r\n"))


@pytest.mark.parametrize(
    ("text", "place", "expected"),
    [
        (SHOP, "int[0,|N", "const int N = 3"),
        (SHOP, "where |stock", "int[0,9] stock[3]"),
        (SHOP, "s : She|lf", "typedef int[0,2] Shelf"),
        (SHOP, "stock[s|] <", "s : int[0,2]"),
        (SHOP, "till.|cash", "Field of `till`, declared on line 7."),
        (SHOP, "+= |twice", "function twice: int (stock2: int)"),
        (SHOP, "== #|Open", "enum {Open, Shut}"),
        (SHOP, "-> |Sell", "normal node Sell"),
        (SHOP, "|where stock", "*else* branch"),
        (SHOP, "option-|trace", "trace file"),
        (PRINTING, "sync |ask!", "chan ask(Client)"),
        (PRINTING, "owner = |who", "who : Client"),
        (PRINTING, "Printer.|owner", "Client owner"),
        (PRINTING, "Client) |User", "fair machine User[me : Client]"),
        (PRINTING, "|leadsto", "eventually q"),
        (graph("int next; start node A { next = 1; }"), "{ |next", "int next"),
    ],
)
def test_hover(editor, text, place, expected):
    editor.open(text)
    assert expected in editor.hover(place)


def test_comments_and_strings_hold_no_names(editor):
    editor.open(SHOP)
    for place in ("// I|dle", "is wh|ere it", '"I|dle"'):
        assert editor.hover(place) is None
        assert editor.completions(place) == editor.definition(place) == []


def test_every_word_has_a_meaning():
    assert all(words.meaning(word, is_option=False, in_checks_file=False) for word in RESERVED)
    assert set(words.KEYWORDS | words.FUNCTIONS | words.CHECKS_WORDS) >= CONTEXTUAL
    assert set(words.OPTIONS) == set(Options._fields)


SHOP_DATA = {"N", "Shelf", "stock", "door", "till", "twice"}


@pytest.mark.parametrize(
    ("text", "old", "typed", "expected"),
    [
        (SHOP, "Sell -> Idle }", "Sell -> | }", {"Idle", "Sell"}),
        (SHOP, "Sell -> Idle }", "Sell -> Idle, S|", {"Idle", "Sell"}),
        (SHOP, "{ Sell -> Idle }", "{ |", {"Idle", "Sell"}),
        (SHOP, "till.cash += twice(1);", "till.|", {"cash", "busy"}),
        (SHOP, "== #Open;", "== #|", {"Open", "Shut"}),
        (SHOP, "stock[s] < 9;", "stock[|", SHOP_DATA | {"s"}),
        (SHOP, "door == #Open", "|", SHOP_DATA),
        (SHOP, "return result;", "return |", SHOP_DATA | {"stock2", "result"}),
        (SHOP, "stock[i] >= 0", "stock[|]", SHOP_DATA | {"i"}),
        (SHOP, "Shelf] = 0", "Shelf] = |", {"N", "Shelf", "stock"}),
        (SHOP, "(sold)", "(sold && !|)", {"sold", "Idle", "Sell"}),
        (SHOP, "(sane)", "(|", {"sane"}),
        (SHOP, "reach (Idle)", "reach (Idle, |)", {"Idle", "Sell"}),
        (SHOP, "trace = false;", "|", set(words.OPTIONS) - {"deadlock"}),
        (PRINTING, "Busy -> Idle sync done?;", "Busy -> |", {"Idle", "Busy"}),
        (PRINTING, "sync done?;", "sync |", {"ask", "done"}),
        (PRINTING, "owner = who;", "owner = |", {"who", "owner", "Client", "ask", "done", "User", "Printer"}),
        (PRINTING, "jobs = 1;", "jobs = |", {"me", "jobs", "Client", "ask", "done", "User", "Printer"}),
        (PRINTING, "jobs = 1;", "jobs = at |", {"Idle", "Using"}),
        (PRINTING, "User[u] at Using", "User[u] at |", {"Idle", "Using"}),
        (PRINTING, "Printer.owner", "User[u].|", {"jobs"}),
        (PRINTING, "(Printer.Idle)", "(Printer.|)", {"Idle", "Busy"}),
        (PRINTING, "(Printer.Idle)", "(Printer.Idle, |)", {"User", "Printer"}),
        (PRINTING, "(owned, freed)", "(owned, |)", {"owned", "freed"}),
    ],
)
def test_completion_of_half_typed_text(editor, text, old, typed, expected):
    editor.open(text)
    marked = text.replace(old, typed)
    editor.change(marked.replace("|", ""))
    assert names(editor.completions(marked)) == expected


def test_completion_offers_keywords_but_not_after_every_sign(editor):
    editor.open(SHOP)
    assert {"invariant", "initial"} <= {item.label for item in editor.completions("  inv|ariant")}
    assert editor.completions("stock[i] >|=", trigger=">") == []
    assert names(editor.completions("Sell ->| Idle", trigger=">")) == {"Idle", "Sell"}


def test_definition_and_references_keep_machines_apart(editor):
    editor.open(PRINTING)
    declaration = editor.position("node |Idle {}  node Busy")
    uses = ["{ |Idle -> Busy", "Busy -> |Idle", "Printer at |Idle", "Printer.|Idle"]
    assert editor.definition("Printer at Idle|") == [declaration]
    assert editor.references("Printer.|Idle") == [declaration, *map(editor.position, uses)]
    assert editor.references("Printer.|Idle", with_declaration=False) == list(map(editor.position, uses))


@pytest.mark.parametrize("damage", ["edge { Sell -> ", "edge { Sell -> Idle where door", "/* never closed", "é {{{"])
def test_half_typed_text_keeps_its_names_and_outline(editor, damage):
    editor.open(SHOP)
    editor.change(SHOP.replace("edge { Sell -> Idle }", damage))
    assert editor.diagnostics()
    assert editor.definition("where |door") == [editor.position("} |door")]
    assert "stock" in [each.name for each in editor.outline()[0].children]


def test_every_prefix_of_a_spec_is_answered(editor):
    editor.open("")
    for end in range(0, len(PRINTING) - 2, 7):
        editor.change(PRINTING[:end])
        assert "E070" not in [each.code for each in editor.diagnostics()]
        assert editor.completions(PRINTING[:end] + "|") is not None
        assert editor.outline() is not None
    assert editor.messages == []


def test_rename_changes_code_only(editor):
    editor.open(SHOP)
    renamed = editor.renamed("-> |Idle", "Wait")
    assert renamed == SHOP.replace("Idle", "Wait").replace("// Wait", "// Idle").replace('"Wait"', '"Idle"')
    assert editor.renamed("#|Open", "Ajar") == SHOP.replace("Open", "Ajar")
    assert editor.renamed("till.|cash", "door") == SHOP.replace("cash", "door")


@pytest.mark.parametrize(
    ("text", "place", "name", "reason"),
    [
        (SHOP, "-> |Sell", "node", "reserved"),
        (SHOP, "-> |Sell", "two words", "ASCII letters"),
        (SHOP, "-> |Sell", "Café", "ASCII letters"),
        (SHOP, "-> |Sell", "Idle", "clash"),
        (SHOP, "select |s", "door", "clash"),
        (SHOP, "|invariant", "claim", "Only a name"),
        (SHOP.replace("Sell -> Idle", "Sell -> -> Idle"), "node |Sell", "Buy", "line 13"),
        # Each of these would leave a valid spec that means something else.
        (graph("int x; function f: int (y: int) { return x + y; }"), "(|y", "x", "something else"),
        (SHOP.replace("(sold)", "(sold, Idle)"), "let |sold", "Idle", "something else"),
        (graph("enum {A, B} p; enum {C, D} q;"), "{|C", "A", "something else"),
        (graph("function f: int (y: int) { return y; } int x = abs(1);"), "|f:", "abs", "something else"),
    ],
)
def test_rename_is_refused(editor, text, place, name, reason):
    editor.open(text)
    with pytest.raises(JsonRpcException, match=reason):
        editor.renamed(place, name)


def test_rename_works_beside_an_unrelated_error(editor):
    editor.open(SHOP.replace("twice(1)", "twice(1) +"))
    assert editor.renamed("} |door", "gate") == editor.text.replace("door", "gate")


def test_outline(editor):
    editor.open(PRINTING)
    (top,) = editor.outline()
    assert [each.name for each in top.children] == "Client ask done User Printer owned freed goal".split()  # noqa: SIM905
    printer = top.children[4]
    assert [each.name for each in printer.children] == ["owner", "Idle", "Busy", "Idle -> Busy", "Busy -> Idle"]
    assert editor.text_in(printer.selection_range) == "Printer"
    assert editor.text_in(printer.children[1].range) == "start node Idle {}"


def test_a_checks_file(editor):
    checks = "check fits expect none {\n  invariant fits { cars <= 3; }\n  goal { check upto 20 }\n}\n"
    assert editor.open(checks, "park.checks") == []
    assert [(each.name, each.detail) for each in editor.outline()] == [("fits", "none")]
    assert "no counterexample" in editor.hover("|none")
    with pytest.raises(JsonRpcException, match="cyclone test"):
        editor.run("check")
    editor.change(checks.replace("none", "nothing"))
    assert [editor.text_in(each.range) for each in editor.diagnostics()] == ["nothing"]


def test_the_server_ends_cleanly():
    with running_editor() as editor:
        editor.open(SHOP)
        editor.run("check")
    assert editor.client._server.returncode == 0


def test_a_missing_extra_is_named():
    program = "import sys; sys.modules['pygls'] = None; from cyclone_py.cli import run; run()"
    done = subprocess.run([sys.executable, "-c", program, "lsp"], capture_output=True, text=True, env=environment())
    assert (done.returncode, done.stdout) == (2, "")
    assert "pip install" in done.stderr
    assert "Traceback" not in done.stderr
