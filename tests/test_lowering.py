"""What the front end makes of machines and of the smaller additions, before any search."""

from fractions import Fraction

import pytest

from cyclone_py import limits
from cyclone_py.diagnostics import SpecError
from cyclone_py.model.build import load_model
from cyclone_py.model.core import CheckKind, Role
from cyclone_py.source import Source
from cyclone_py.terms.interpreter import Interpreter
from tests.support import check, graph

IDLE = "start node A {} edge { A -> A }"
PID = "typedef scalar[2] Pid;"


def load(body, **defines):
    return load_model(Source("<text>", body if "graph" in body else graph(body)), defines=defines)


def refusal(body, **defines):
    with pytest.raises(SpecError) as raised:
        load(body, **defines)
    (error,) = raised.value.diagnostics
    return error


def starting_values(model):
    return {cell.value.name: Interpreter({}).value(term) for cell, term in model.starting.items()}


def machine(fields="", declarations="", name="M"):
    return f"machine {name} {{ {declarations} start node A {{}} node B {{}} edge {{ A -> B {fields} }} }}"


@pytest.mark.parametrize(
    ("code", "mention", "body"),
    [
        ("E018", "carries (int, bool)", "chan c(int, bool);" + machine("sync c!(1);")),
        ("E018", "carries no values", "chan c;" + machine("sync c?(v);")),
        ("E018", "'c[...]'", "chan c[2];" + machine("sync c!;")),
        ("E018", "no buffer", "chan c;" + machine("where len(c) > 0;")),
        ("E008", "expected int", "chan c(int);" + machine("sync c!(true);")),
        ("E008", "not a channel", "int c;" + machine("sync c!;")),
        ("E008", "a channel, not a value", "chan c;" + machine("where c;")),
        ("E006", "did you mean 'ask'", "chan ask;" + machine("sync aks!;")),
        ("E007", "assign x = v", "int x; chan c(int);" + machine("sync c?(x);")),
        ("E009", "read-only", "chan c(int);" + machine("sync c?(v); assign v = 1;")),
        ("E006", "unknown name 'v'", "chan c[2](int);" + machine("sync c[v]?(v);")),
        ("E010", "pure", "int x; chan c(int);" + machine("sync c!(x++);")),
        ("E014", "no sync", "chan c;" + machine("loop(2); sync c!;")),
        ("E010", "before the machines", machine(declarations="chan c;")),
        ("E012", "at least 1", "chan c buffer 0;" + machine("sync c!;")),
        ("E004", "at most", f"chan c buffer {limits.BUFFER + 1};" + machine()),
        ("E004", "more machines", machine(name="M[i : int[0,999999999]]")),
        ("E012", "no values", machine(name="M[i : int[1,0]]")),
        ("E011", "constant", "int n;" + machine(name="M[i : int[0,n]]")),
        ("E009", "a constant", machine("assign i = 0;", name="M[i : int[0,1]]")),
        ("E009", "only 'M' itself", machine("assign M[0].x = 1;", "int x;", "M[i : int[0,1]]")),
        ("E008", "say which", machine(name="M[i : bool]") + "invariant I { M at A; }"),
        ("E008", "takes no index", machine() + "invariant I { M[0] at A; }"),
        ("E008", "'M at A'", machine() + "invariant I { M.A; }"),
        ("E006", "'M.x'", machine(declarations="bool x;") + "invariant I { x; }"),
        ("E010", "say which machine", machine() + "invariant I { at A; }"),
        ("E006", "'M.B'", machine() + "goal { check for 1 reach (B) }"),
        ("E015", "'property'", machine() + "goal { check for 1 condition (B) }"),
        ("E006", "until its declaration", machine(declarations="int x = N.y;") + machine("", "int y;", "N")),
        ("E011", "constant index", "int k;" + machine("where M[k].a[0];", "bool a[i + 1];", "M[i : int[0,1]]")),
        ("E006", "cannot be read yet", "bool b = M at A;" + machine()),
        ("E006", "cannot be read yet", "function f: int () { return M.x; } int y = f();" + machine("", "int x;")),
        ("E007", "already a machine", machine() + machine()),
        ("E013", "needs a start node", "machine M { node A {} }"),
        ("E013", "either nodes and edges or machines", "node A {}" + machine()),
        ("E003", "after the machines", "machine M { start node A {} invariant I { true; } }"),
        ("E007", "built-in", machine() + "invariant deadlock { true; }"),
        ("E006", "option-deadlock", IDLE + "goal { check for 1 with (deadlock) }"),
        ("E010", "'deadlock' can be read", machine("where deadlock;")),
        ("E010", "in an invariant", "int x;" + machine("where old(x) > 0;")),
        ("E010", "not in 'old'", "int x;" + IDLE + "invariant I { old(old(x)) > 0; }"),
        ("E010", "makes a formula", IDLE + "property P { (sum (i : bool) eventually i) > 0; }"),
        ("E004", "temporal operators", "int x;" + IDLE + "property P { forall (i : int[0,1000]) eventually x == i; }"),
        ("E004", "temporal operators", "bool p;" + IDLE + f"property P {{ {' == '.join(['(next p)'] * 40)}; }}"),
        ("E010", "no constraint", "int x;" + machine("assign { x > 0; }")),
        ("E010", "has a constraint", "int x; function f () { x > 0; }" + machine("assign { f(); }")),
        ("E010", "'fresh'", "int x;" + machine("assign { fresh(x); }")),
        ("E010", "needs a value", "int x;" + machine("assign { int v; x = v; }")),
        ("E008", "has no result", "int x; function f () { x = 1; }" + machine("where f();")),
        ("E010", "has no result", "function f () { return 1; }"),
        ("E006", "until its declaration", "function f () { f(); }"),
        ("E008", "one type", "int x = true ? 1 : false;"),
        ("E008", "one shape", "int a[2], b[3]; bool same = a == b;"),
        ("E008", "is an array", "int a[2], b[2]; bool less = a < b;"),
        ("E008", "is an array", "int a[2]; int x = a;"),
        ("E008", "not a function", "int max; int y = max(1, 2);"),
        ("E016", "one shape", PID + "bool a[Pid], b[2]; bool same = a == b;"),
        ("E016", "interchangeable", PID + "Pid p, q; Pid least = min(p, q);"),
        ("E016", "interchangeable", PID + machine("where me == 0;", name="M[me : Pid]")),
        ("E016", "interchangeable", PID + machine(name="M[me : Pid]") + "invariant I { M[0] at A; }"),
        ("E016", "start body", PID + "Pid last; machine M[me : Pid] { start node A { last = me; } }"),
        (
            "E016",
            "start body",
            PID + "machine M[me : Pid] { bool up = false; start node A { up = forall (p : Pid) !M[p].up; } }",
        ),
        (
            "E016",
            "initialiser writes",
            PID
            + "int n = 0; function ticket: int () { n++; return n; }"
            + machine("", "int t = ticket();", "M[i : Pid]"),
        ),
    ],
)
def test_misuse_gets_one_error_that_says_why(code, mention, body):
    error = refusal(body)
    assert (error.code, mention in error.message) == (code, True), error.message


@pytest.mark.parametrize(
    "body",
    [
        PID + "bool ready[Pid] = false; machine M[me : Pid] { int n; start node A { ready[me] = true; n = 1; } }",
        "int last; machine M[i : int[0,1]] { start node A { last = i; } }",
        machine("select j : int[0,i-1]; where forall (k : int[0,i-1]) k <= j;", name="M[i : int[0,2]]"),
        machine("assign M[i].x = 1;", "int x;", "M[i : int[0,1]]"),
        "function idle: bool () { return N at A && N.y > 0; }" + machine("where idle();") + machine("", "int y;", "N"),
        "option-deadlock = false; graph G {" + machine() + "invariant deadlock { !deadlock; } }",
    ],
)
def test_what_only_looks_like_misuse_draws_nothing(body):
    assert load(body).warnings == ()


def test_instances_over_a_scalar_set_share_each_variable_so_that_renaming_moves_them():
    model = load(
        PID + "machine M[me : Pid] { int x; bool seen[Pid] = false; start node A {} node B {}"
        " edge { A -> B loop(2); } edge { B -> A where x > initial(x); } }"
        " invariant I { forall (p : Pid) old(M[p] at A) => M[p].x >= old(M[p].x); }"
    )
    roles = [Role.LOCATION, Role.VARIABLE, Role.VARIABLE, Role.COUNTER, Role.FIXED, Role.HISTORY, Role.HISTORY]
    assert [each.role for each in model.variables] == roles
    assert {str(each.dimensions[0]) for each in model.variables} == {"Pid"}
    assert [cell.value.name for cell in model.variables[2].cells[1:3]] == [
        "M[Pid#0].seen[Pid#1]",
        "M[Pid#1].seen[Pid#0]",
    ]


@pytest.mark.parametrize(
    ("body", "values"),
    [
        ("int x = abs(-3) + min(4, 2, 3) * max(-1, 0 - 2);", {"x": 1}),
        ("real x = false ? 1 : true ? 0.5 : 2;", {"x": Fraction(1, 2)}),
        ("enum {A, B, C} x = false ? #A : false ? #B : #C;", {"x": 2}),
        ("enum {A, B, C} e = #C; bool x = e == (e != #A ? #C : #B);", {"x": True}),
        ("bool p = true; bv[8] x = p ? 0b11 : 0b1;", {"x": 3}),
        ("int x = sum (i : int[1,3], j : int[1,i]) j;", {"x": 10}),
        ("function max: int (a: int, b: int) { return a; } int x = max(1, 2);", {"x": 1}),
        ("int a[2][2] = {{1, 2}, {3, 4}}; real b[2] = a[1]; bool x = b != a[0];", {"b[0]": 3, "b[1]": 4, "x": True}),
        (
            "int n = 1; function g: int () { return n; }"
            + machine("", "int n = i + 5; int m = g() + n;", "M[i : int[2,2]]"),
            {"M[2].m": 8},
        ),
    ],
)
def test_an_expression_has_its_value(body, values):
    assert starting_values(load(body)).items() >= values.items()


@pytest.mark.parametrize(
    ("statements", "claim"),
    [
        ("x = y > 0 ? y++ : z++;", "x == 1 && y == 2 && z == 0"),
        ("x = z == 0 ? 7 : a[5];", "x == 7"),
        ("x = y == 0 ? never() : 3;", "x == 3"),
        ("b = a; a[0] = 9;", "b[0] == 1 && b[1] == 2 && a != b"),
        ("bump(2); bump(3);", "z == 5"),
    ],
)
def test_a_body_has_its_effect(statements, claim):
    result = check(
        "int x = 0, y = 1, z = 0, a[2] = {1, 2}, b[2] = 0; function never: int () { false; return 0; }"
        f" function bump (by: int) {{ z += by; }} start node A {{ {statements} }} final node B {{}} edge {{ A -> B }}"
        f" goal {{ assert {claim}; check for 1 }}"
    )
    assert result.verdict == "found"


@pytest.mark.parametrize(
    ("statements", "follows"),
    [
        ("x > 0; x -= 1;", False),
        ("x -= 1; x > 0;", True),
        ("x -= 1; y > 0;", False),
        ("fresh(x) > 0;", False),
        ("fresh(x); y = x; y > 0;", False),
        ("fresh(x); y -= x; y > 0;", True),
        ("x -= 1; if (x > 0) y > 0;", True),
        ("if (y > 0) x = 1; else x > 0;", False),
        ("if (y > 5) x = 1; if (x > 0) x = 2; y > 0;", False),
        ("x -= 1; need(x);", True),
        ("x -= 1; need(y);", False),
    ],
)
def test_a_constraint_knows_whether_it_follows_a_write(statements, follows):
    model = load(f"int x, y; function need (v: int) {{ int w = v; w > 0; }} start node A {{ {statements} }}")
    (constraint,) = [each for each in model.nodes[0].body.checks if each.kind is CheckKind.CONSTRAINT]
    assert constraint.follows_write == follows


@pytest.mark.parametrize(
    "edge",
    ["where id(2 ** k) == 0;", "where id(2 ** k) != 0;", "select i : int[0,id(2 ** k)];", "assign k = id(2 ** k);"],
)
def test_a_fraction_in_an_int_gives_no_step_in_any_field(edge):
    body = "function id: int (n: int) { return n; } start node A {} final node B {}"
    body += f" edge {{ A -> B {edge} }} goal {{ check for 1 }}"
    assert check("int k = -1;" + body).verdict == "none"


@pytest.mark.parametrize("declared", ["const real", "real"])
@pytest.mark.parametrize(("exponent", "verdict"), [("0.5", "found"), ("1.0 / 3", "none"), ("2.0", "none")])
def test_only_an_even_root_of_a_negative_number_is_arbitrary(declared, exponent, verdict):
    body = f"{declared} h = {exponent}; real x = -8.0, r = 0.0; start node A {{ r = x ** h; }} edge {{ A -> A }}"
    assert check(body + " goal { assert r == 7.0; check for 1 }").verdict == verdict


@pytest.mark.parametrize(
    ("statement", "is_defined"),
    [
        ("x = 1 / n;", False),
        ("x /= n;", False),
        ("x = 1 % (n + 1);", True),
        ("n != 0 && 1 / n > 0;", True),
        ("n == 0 || 1 % n > 0;", True),
        ("n != 0 => 1 / n > 0;", True),
        ("1 / n > 0 && n != 0;", False),
        ("x = n == 0 ? 0 : 1 / n;", True),
        ("if (n != 0) x = 1 / n;", True),
        ("r = n ** n;", False),
        ("r = n ** -1;", False),
        ("r = (n - 1) ** 0.5;", False),
        ("r = (n - 1) ** n;", True),
        ("w = n;", False),
    ],
)
def test_a_division_is_checked_as_lazily_as_an_index(statement, is_defined):
    model = load(f"int n, x; real r; int w = 1 where 6 / w > 0; start node A {{ {statement} }}")
    at_zero = Interpreter(dict.fromkeys(model.starting, 0))
    checks = [each for each in model.nodes[0].body.checks if each.kind is CheckKind.DEFINED]
    assert all(at_zero.value(each.holds) for each in checks) == is_defined


def test_a_condition_that_guards_repeat_keeps_its_own_checks_and_names():
    model = load(
        "int i, a[2]; start node A {} edge { A -> A where false && a[i] > 0; } edge { A -> A where a[i] > 0; }"
        " edge { A -> A select k : int[0,5]; where k > 0; } edge { A -> A select k : int[0,5]; where k > 0; }"
    )
    assert [len(edge.guard_reading) for edge in model.edges] == [0, 1, 0, 0]
    assert all(edge.picks[0] in edge.guard.holds.args for edge in model.edges[2:])
    first, second = load(machine("where x > 0;", "int x;", "M[i : bool]")).edges
    assert first.guard.holds is not second.guard.holds


CONSTANTS = """typedef enum {Red, Green} Colour;
const int N = 2, TWICE = 2 * N; const int[0,3] SMALL = 1; const real R = 1.0; const Colour C = #Red;
const bool B = true; int a[TWICE] = N; real r = R; Colour c = C; bool b = B;""" + machine(
    declarations="const int K = 1; int k = K;"
)


@pytest.mark.parametrize(
    ("defines", "values"),
    [
        ({"N": "3"}, {"a[5]": 3}),
        ({"N": "2 * 2", "R": "-0.5", "B": "false"}, {"a[7]": 4, "r": Fraction(-1, 2), "b": False}),
        ({"C": "Green", "K": "7"}, {"c": 1, "M.k": 7}),
        ({"C": "#Green", "M.K": "8", "K": "7"}, {"c": 1, "M.k": 8}),
    ],
)
def test_a_define_replaces_a_constant(defines, values):
    model = load(CONSTANTS, **defines)
    assert starting_values(model).items() >= values.items() and model.defines == defines


@pytest.mark.parametrize(
    ("name", "value", "mention"),
    [
        ("TWIEC", "1", "did you mean 'TWICE'"),
        ("Z", "1", "it has"),
        ("r", "1", "is a variable"),
        ("N", "1.5", "expected int, found real"),
        ("N", "", "expected an expression"),
        ("N", "1; int z", "the end of the value"),
        ("N", "SMALL", "unknown name"),
        ("N", "1 / 0", "not a value of int"),
        ("N", "2 ** -1", "not a value of int"),
        ("N", "9 ** 999999", "limit"),
        ("SMALL", "4", "not a value of int[0,3]"),
        ("C", "Blue", "Blue"),
    ],
)
def test_a_define_that_does_not_fit_is_refused(name, value, mention):
    error = refusal(CONSTANTS, **{name: value})
    assert error.code == "E017" and error.message.startswith(f"-D {name}=") and mention in error.message


@pytest.mark.parametrize("fields", ["sync c[0]!(id(2 ** k));", "sync c[id(2 ** k)]!(0);"])
@pytest.mark.parametrize(("k", "verdict"), [(-1, "none"), (0, "found")])
def test_a_fraction_in_a_sync_gives_no_step(fields, k, verdict):
    declared = f"int k = {k}; chan c[2](int); function id: int (n: int) {{ return n; }}"
    receiver = machine("select i : int[0,1]; sync c[i]?(v);", name="R")
    assert check(declared + machine(fields) + receiver + "goal { check for 1 }").verdict == verdict
