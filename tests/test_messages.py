"""A slip gets one message, which names its mend; where the message comes with a fix, the fix works."""

import re

import pytest

import cyclone_py
from cyclone_py.diagnostics import SpecError, closest
from cyclone_py.model.build import load_model
from cyclone_py.source import Source
from cyclone_py.syntax import habits
from tests.support import ROOT, headers

SAMPLES = sorted((ROOT / "tests" / "messages").glob("*.cyc"))
PARTS = {
    "declare": "",
    "body": "x = 1;",
    "edge": "A -> B",
    "item": "",
    "claim": "p",
    "formula": "p",
    "goal": "check for 1",
}
TEMPLATE = """graph G {{
  typedef enum {{Red, Green}} Colour;
  int x = 0, grid[2][2] = 0; bool p = true, q = true; real r = 0.5; Colour c = #Red; bv[2] v = 0b1;
  {declare}
  start node A {{ {body} }}
  final node B {{}}
  edge {{ {edge} }}
  {item}
  invariant safe {{ {claim}; }}
  property live {{ {formula}; }}
  goal {{ {goal} }}
}}
"""
# The part, the slip, a piece of the message, and what the fix makes of the slip.
SLIPS = [
    ("edge", "A --> B", "'->'", "A -> B"),
    ("edge", "A => B", "'->'", "A -> B"),
    ("edge", "A to B", "'->'", "A -> B"),
    ("edge", "A <=> B", "'<->'", "A <-> B"),
    ("edge", "B <- A", "'A -> B'", "A -> B"),
    ("edge", "A -> B when p;", "'where'", "A -> B where p;"),
    ("edge", "A -> B if p;", "'where'", "A -> B where p;"),
    ("edge", "A -> B were p;", "'where'", "A -> B where p;"),
    ("edge", "A -> B where p; do x = 1;", "'assign'", "A -> B where p; assign x = 1;"),
    ("edge", "A -> B where p; x = 1;", "'assign'", "A -> B where p; assign x = 1;"),
    ("edge", "A -> B assign x = 1; p = q;", "','", "A -> B assign x = 1, p = q;"),
    ("edge", "A -> B -> A", "one arrow", None),
    ("edge", "A -> ", "expected a node", None),
    ("edge", "A -> B;", "no ';'", "A -> B"),
    ("edge", "A -> B label 'go'", "double quotes", None),
    ("edge", "A -> B where x = 1;", "'=='", "A -> B where x == 1;"),
    ("edge", "A -> B where x;", "'x != 0'", None),
    ("edge", "A -> B where eventually p;", "property", None),
    ("edge", "A -> B where always p;", "property", None),
    ("edge", "A -> B where p until q;", "property", None),
    ("edge", "A -> B where next(p);", "property", None),
    ("item", "B -> A;", "'edge { B -> A }'", "edge { B -> A }"),
    ("item", "edge B -> A;", "'edge { B -> A }'", "edge { B -> A }"),
    ("item", "egde { B -> A }", "'edge'", "edge { B -> A }"),
    ("item", "node C;", "'{}'", "node C {}"),
    ("item", "node Pay Out {}", "space", "node Pay_Out {}"),
    ("item", "node pay-out {}", "'pay_out'", "node pay_out {}"),
    ("item", "accept node C {}", "'final'", "final node C {}"),
    ("item", "initial node C {}", "'start'", None),
    ("item", "node C { x = 2; }", "'normal'", "normal node C { x = 2; }"),
    ("item", "invariant { p; }", "NAME", None),
    ("item", "process P { start node A {} }", "'machine'", None),
    ("declare", "option-trace = true;", "before the graph", None),
    ("declare", "struct s { int a; };", "'record", "record s { int a; };"),
    ("declare", "enum Size {S, L};", "typedef", "typedef enum {S, L} Size;"),
    ("declare", "#define N 3", "'const int N = 3;'", "const int N = 3;"),
    ("declare", "final int N = 3;", "'const'", "const int N = 3;"),
    ("declare", "private int n;", "its type", "int n;"),
    ("declare", "int[] a;", "'int a[3]'", None),
    ("declare", "var n: int = 0;", "'int n'", "int n = 0;"),
    ("declare", "int twice(int n) { return 2 * n; }", "'function twice", None),
    ("declare", "def twice(n):", "'function twice", None),
    ("declare", "function f: int (int n) { return n; }", "'n: int'", "function f: int (n: int) { return n; }"),
    ("declare", "function f (n: int): int { return n; }", "'function f: int", None),
    ("declare", "function f () { return; }", "just ends", None),
    ("declare", "int a[2] = [1, 2];", "braces", "int a[2] = {1, 2};"),
    ("declare", "double d;", "'real'", "real d;"),
    ("declare", "Integer n;", "'int'", "int n;"),
    ("declare", "var n = 1;", "its type", None),
    ("declare", "# a note", "'//'", "// a note"),
    ("declare", "int caf\xe9;", "'e'", "int cafe;"),
    ("goal", "check 5", "'check upto N'", "check upto 5"),
    ("goal", "check up to 5", "'upto'", "check upto 5"),
    ("goal", "check for 1 reach B", "'reach (B)'", "check for 1 reach (B)"),
    ("goal", "check for 1 condition (x == 1)", "assert", None),
    ("goal", "check for 1 condition (p)", "assert", None),
    ("goal", "assert p check for 1", "';'", "assert p; check for 1"),
    ("body", "assert x > 0;", "invariant", None),
    ("body", "while (p) x++;", "edge", None),
    ("body", "switch (x) { }", "'if", None),
    ("body", "if (p) x = 1; elif (q) x = 2;", "'else if'", "if (p) x = 1; else if (q) x = 2;"),
    ("body", "for i in range(3): x++;", "'for (i : int[0,2])'", None),
    ("body", "x = 1 if p else 2;", "? a : b", None),
    ("body", "x = if p then 1 else 2;", "? a : b", None),
    ("body", "if (p) then x = 1;", "follows a condition", None),
    ("body", "if (p) then { x = 1; }", "no 'then'", "if (p)  { x = 1; }"),
    ("body", "if x > 0 { x = 1; }", "parentheses", "if (x > 0) { x = 1; }"),
    ("body", "++x;", "'x++'", "x++;"),
    ("body", "x %= 2;", "'x = x % ...'", None),
    ("body", "x' = x + 1;", "primed", None),
    ("body", "x := 1;", "'='", "x = 1;"),
    ("body", "x \u2190 1;", "'='", "x = 1;"),
    ("body", "x =- 1;", "'-='", "x -= 1;"),
    ("body", "x == x + 1;", "'x = x + 1'", "x = x + 1;"),
    ("body", "x = 1\uff1b", "';'", "x = 1;"),
    ("body", "x = x ^ 2;", "'**'", "x = x ** 2;"),
    ("body", "x = x\xb2;", "'** 2'", "x = x** 2;"),
    ("body", "x = pow(x, 2);", "**", None),
    ("body", "x = x mod 2;", "'%'", "x = x % 2;"),
    ("body", "x = x div 2;", "'/'", "x = x / 2;"),
    ("body", "x = 2x;", "'2 * x'", "x = 2 * x;"),
    ("body", "x = 2(x + 1);", "'2 * ('", "x = 2 * (x + 1);"),
    ("body", "x = 1_000;", "plain digits", None),
    ("body", "r = 1e5;", "plain digits", None),
    ("body", "r = .5;", "'0.5'", "r = 0.5;"),
    ("body", "r = 5.;", "'5.0'", "r = 5.0;"),
    ("body", "x = grid[0, 1];", "'[0][1]'", "x = grid[0][1];"),
    ("body", "x = grid.length;", "constant", None),
    ("body", "x = len(grid);", "constant", None),
    ("body", "c = Colour.Green;", "'#Green'", "c = #Green;"),
    ("body", 'c = "Green";', "#Red", None),
    ("body", "c = None;", "no null", None),
    ("body", "print(x);", "witness", None),
    ("claim", "p or q", "'||'", "p || q"),
    ("claim", "p | q", "'||'", "p || q"),
    ("claim", "p /\\ q", "'&&'", "p && q"),
    ("claim", "p \u2227 q", "'&&'", "p && q"),
    ("claim", "not p", "'!'", "!p"),
    ("claim", "not(p)", "'!'", "!(p)"),
    ("claim", "~p", "'!'", "!p"),
    ("claim", "!x > 0", "'!(x > 0)'", None),
    ("claim", "p xor q", "'^'", "p ^ q"),
    ("claim", "p <=> q", "'=='", "p == q"),
    ("claim", "p <-> q", "'=='", "p == q"),
    ("claim", "p ==> q", "'=>'", "p => q"),
    ("claim", "p implies q", "'=>'", "p => q"),
    ("claim", "p \u2192 q", "'=>'", "p => q"),
    ("claim", "p => q => p", "'(a => b) => c'", "p => (q => p)"),
    ("claim", "x <> 1", "'!='", "x != 1"),
    ("claim", "x !== 1", "'!='", "x != 1"),
    ("claim", "x === 1", "'=='", "x == 1"),
    ("claim", "x =< 1", "'<='", "x <= 1"),
    ("claim", "x => 1", "'>='", "x >= 1"),
    ("claim", "x \u2264 1", "'<='", "x <= 1"),
    ("claim", "0 < x + 1 < 9", "'&&'", "0 < x + 1 && x + 1 < 9"),
    ("claim", "v & 0b1 == 0b1", "'(a & b) == c'", None),
    ("claim", "p == 1", "never a number", None),
    ("claim", "c < #Green", "no order", None),
    ("claim", "p == FALSE", "'false'", "p == false"),
    ("claim", "forall i in 0..1: p", "'forall (i : int[0,2])", None),
    ("claim", "forall (i : 0..1) p", "'int[0,1]'", "forall (i : int[0,1]) p"),
    ("claim", "B => p", "'at B'", "at B => p"),
    ("claim", "x >= prev(x)", "'old'", None),
    ("formula", "[] p", "'always'", "always  p"),
    ("formula", "<> p", "'eventually'", "eventually  p"),
    ("formula", "G(p)", "'always'", "always(p)"),
    ("formula", "p U q", "'until'", "p until q"),
    ("formula", "p ~> q", "'leadsto'", "p leadsto q"),
    ("formula", "eventualy p", "'eventually'", "eventually p"),
    ("formula", "always p and q", "'&&'", "always p && q"),
    ("formula", "always (p", "expected ')'", None),
    ("formula", "p leadsto", "expected an expression", None),
]


def diagnostics(text):
    try:
        return load_model(Source("<text>", text)).warnings
    except SpecError as error:
        return error.diagnostics


def fixed(text, fix):
    starts = [0, *(line.end() for line in re.finditer("\n", text))]
    start, end = starts[fix.at.line - 1] + fix.at.column - 1, starts[fix.at.end_line - 1] + fix.at.end_column - 1
    return text[:start] + fix.text + text[end:]


def spec(part, text):
    return TEMPLATE.format_map(PARTS | {part: text})


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_a_beginners_slip_gets_its_mend_named(path):
    text = path.read_text("utf-8")
    if not headers(text, "mentions"):
        assert [cyclone_py.check(path).verdict] == headers(text, "expect")
        return
    (found,) = diagnostics(text)
    assert text.splitlines()[0].removeprefix("// mentions: ") in found.message
    assert not found.fix or found.code not in [each.code for each in diagnostics(fixed(text, found.fix))]


@pytest.mark.parametrize(("part", "slip", "mention", "mended"), SLIPS, ids=[row[1] for row in SLIPS])
def test_a_habit_gets_one_message_and_a_fix_that_works(part, slip, mention, mended):
    text = spec(part, slip)
    (found,) = diagnostics(text)
    assert mention in found.message
    if mended:
        assert fixed(text, found.fix) == spec(part, mended)
        assert not diagnostics(spec(part, mended))


def test_every_habit_has_a_slip_above():
    texts = [spec(part, slip) for part, slip, *_ in SLIPS] + [path.read_text("utf-8") for path in SAMPLES]
    messages = [each.message for text in texts for each in diagnostics(text)]
    for habit in habits.HABITS:
        shape = ".*".join(map(re.escape, re.split(r"\\g<\w+>", habit.message)))
        assert any(re.fullmatch(shape, message) for message in messages), habit.message


@pytest.mark.parametrize(
    ("typed", "meant"), [("cuont", "count"), ("Count", "count"), ("cont", "count"), ("cash", None)]
)
def test_only_a_likely_word_is_suggested(typed, meant):
    assert closest(typed, ["count", "each", "char", "const"]) == meant
