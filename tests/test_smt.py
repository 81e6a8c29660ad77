"""SMT-LIB text, and Z3's manners: names, memory, interrupts and reasons."""

import gc
import weakref
from itertools import product

import pytest

import cyclone_py
from cyclone_py.budget import Budget, Meter, OutOfTime
from cyclone_py.engines.solver.searches import Searches
from cyclone_py.smt import unroll
from cyclone_py.smt.encoding import Logic
from cyclone_py.smt.library import z3
from cyclone_py.smt.narrow import NARROWED, NarrowPrinter
from cyclone_py.smt.printer import Printer
from cyclone_py.smt.script import Script
from cyclone_py.smt.solver import Solver
from cyclone_py.smt.text import conjunction, disjunction, numeral
from cyclone_py.system.ranges import evaluate, is_bounded
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import postorder
from cyclone_py.terms.types import INT, REAL
from tests.support import ENDLESS, check, graph
from tests.test_translations import CASES, meaning


def is_satisfiable(script):
    solver = z3.Solver()
    solver.from_string(script)
    return {"sat": True, "unsat": False}[str(solver.check())]


def is_ever_wrong(printer, term, cells, values):
    """Whether the text can have another value than the interpreter's, in a state where that has one."""
    differences = []
    for state in product(values, repeat=2):
        expected = meaning(term, cells, state)
        is_huge_power = any(part.op is Op.POW for part in postorder([term])) and abs(state[1]) > 63
        if not isinstance(expected, type) and not is_huge_power:
            names = {cell: numeral(value, printer.sort_of(cell)) for cell, value in zip(cells, state)}
            text = printer.formula([term], names.get, conjunction)
            differences.append(f"(distinct {text} {numeral(expected, printer.sort_of(term))})")
    script = Script(printer)
    script.require(disjunction(differences))
    assert differences
    return is_satisfiable(script.take())


@pytest.mark.parametrize(("cells", "values", "roots"), CASES)
def test_smt_lib_means_what_the_interpreter_does(cells, values, roots):
    for term in roots:
        assert not is_ever_wrong(Printer(()), term, cells, values), term.op


@pytest.mark.parametrize(("cells", "values", "roots"), [case for case in CASES if case[0][0].sort == INT][1:])
def test_narrowed_smt_lib_means_what_the_interpreter_does(cells, values, roots):
    tested = set()
    for term in roots:
        parts = postorder([term])
        ranges = evaluate(parts, {}, {})
        if all(part.sort != REAL and part.op is not Op.EXISTS and is_bounded(part, ranges) for part in parts):
            tested.update(part.op for part in parts)
            ranges |= {cell: cell.bounds for cell in cells}
            assert not is_ever_wrong(NarrowPrinter((), ranges), term, cells, values), term.op
    assert tested >= NARROWED


@pytest.mark.parametrize(("printer", "kind"), [(Printer, "int"), (NarrowPrinter, "int[0,9]")])
def test_a_broken_operator_gives_no_verdict(monkeypatch, printer, kind):
    body = kind + " n; start node A {} edge { A -> A where n < 3; } goal { assert n * 2 > 5; check for 1 }"
    honest = printer.operation

    def broken(self, term, args):
        return honest(self, term, args).replace("(< ", "(<= ").replace("(bvslt ", "(bvsle ")

    assert check(body, engine="smt", goal_only=True).verdict == "none"
    monkeypatch.setattr(printer, "operation", broken)
    result = check(body, engine="smt", goal_only=True)
    assert (result.exit_status, result.verdict) == (70, "error")


@pytest.mark.parametrize("name", ["live", "ends", "broken", "case", "takes", "div", "reached0", "finished", "pick0"])
def test_a_users_name_never_meets_the_encoders(name):
    body = f"int {name} = 0; start node A {{}} edge {{ A -> A assign {name}++; }} invariant I {{ {name} != 3; }}"
    assert check(body + "goal { check upto 5 }", engine="smt").paths[0].length == 3
    assert cyclone_py.prove(text=graph(body.replace("!= 3", "!= -3")), engine="smt").proved
    scripts = [cyclone_py.export(text=graph(body + f"goal {{ check upto {bound} }}")) for bound in (2, 3)]
    assert list(map(is_satisfiable, scripts)) == [False, True]


def power(kind, wanted):
    declarations = f"{kind} n = 0; int y = 0; start final node A {{ n++; y = 2 ** n; }} edge {{ A -> A }}"
    return graph(declarations + f"goal {{ assert y == {wanted}; check upto 4 }}")


def test_export_refuses_a_power_that_is_not_standard():
    with pytest.raises(cyclone_py.SpecError, match=r"standard SMT-LIB has no power.*int\[-16,64\]"):
        cyclone_py.export(text=power("int", 8))


def cvc5_answer(script):
    cvc5 = pytest.importorskip("cvc5")
    solver = cvc5.Solver(cvc5.TermManager())
    parser, answers = cvc5.InputParser(solver), []
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "export")
    while not (command := parser.nextCommand()).isNull():
        answers.append(command.invoke(solver, parser.getSymbolManager()))
    return "".join(answers).strip()


HANDSHAKE = graph("""chan c(int); machine P { start node A {} edge { A -> A sync c!(2); } }
  machine Q { int n = 0; start node A {} edge { A -> A sync c?(v); assign n += v; } }
  invariant even { Q.n % 2 == 0; } goal { check upto 4 }""")


def test_another_solver_reads_an_export():
    assert [cvc5_answer(cyclone_py.export(text=power("int[0,9]", each))) for each in (8, 9)] == ["sat", "unsat"]
    assert cvc5_answer(cyclone_py.export(text=HANDSHAKE)) == "unsat"
    faulty = graph(
        "int[0,2] n = 0; int z; start node A {} edge { A -> A assign z = 1 / z, n++; } goal { check upto 3 }"
    )
    assert [cvc5_answer(cyclone_py.export(text=faulty, bound=each, faults=True)) for each in (2, 3)] == ["unsat", "sat"]


@pytest.mark.parametrize(
    "body",
    [
        "int n = 0; start final node A { n++; } edge { A -> A } invariant no { n > 20 => x ** x != 3.0; }",
        "start node A {} final node B {} edge { A -> B } invariant no { 2.0 ** x != 3.0; }",
    ],
)
def test_unknown_gives_the_true_reason(body):
    result = check(f"real x where x > 0.0; {body} goal {{ check upto 30 }}")
    assert result.reason == "the solver gave up on non-linear arithmetic: a power whose exponent is not a small int"


@pytest.mark.parametrize("command", [cyclone_py.check, cyclone_py.prove, cyclone_py.cover])
def test_no_context_outlives_the_next_job(monkeypatch, command):
    contexts, honest = weakref.WeakSet(), z3.Context.__init__

    def watched(context):
        honest(context)
        contexts.add(context)

    monkeypatch.setattr(z3.Context, "__init__", watched)
    text = graph("int x; start node A {} edge { A -> A assign x++; } invariant I { x != 7; } goal { check upto 3 }")
    gc.disable()
    try:
        counts = [(command(text=text, engine="smt").engine, len(contexts)) for _ in range(4)]
    finally:
        gc.enable()
    assert all(engine == "smt" and count <= 1 for engine, count in counts)


def test_z3_is_never_left_to_handle_ctrl_c(monkeypatch):
    settings = {}
    for kind in (z3.Solver, z3.Fixedpoint):

        def watched(engine, /, *pairs, honest=kind.set, **named):
            settings.setdefault(type(engine), {}).update(zip(pairs[::2], pairs[1::2]))
            honest(engine, *pairs, **named)

        monkeypatch.setattr(kind, "set", watched)
    body = "int x = 0, y = 0; start node A {} edge { A -> A assign x++, y += 2; } invariant I { x == 99 => y == 198; }"
    assert cyclone_py.prove(text=graph(body), engine="smt").proved
    assert [each["ctrl_c"] for each in settings.values()] == [False, False]


def test_the_deadline_holds_without_a_thread():
    budget = Budget(0.3)
    budget.has_threads = False
    solver = Solver(Searches().context, Logic.GENERAL)
    solver.add(cyclone_py.export(text=ENDLESS).replace("(check-sat)", "") + "(assert (> |x@0| 1000))")
    with pytest.raises(OutOfTime):
        solver.check((), Meter(budget))


def test_a_counter_is_an_offset_from_its_start_and_no_chain():
    body = "int x; real r; start node A {} edge { A -> A assign x += 2; } goal { assert x == 0; check for 40 }"
    assert "(define-fun |x@40| () Int (+ |x@0| 80))" in cyclone_py.export(text=graph(body))
    assert check(body, engine="smt").paths[0].initial["x"] == -80


def test_an_offset_starts_again_after_a_choice_of_effects():
    body = """int x; start node A {} node B {} node C {} final node D {} edge { A -> B assign x++; }
      edge { B -> C assign x += 10; } edge { B -> C assign x *= 2; } edge { C -> D assign x++; }
      goal { assert initial(x) >= 20 && initial(x) <= 20 && x == 43; check for 3 }"""
    assert [each["x"] for each in check(body, engine="smt").paths[0].values] == [20, 21, 42, 43]


@pytest.mark.parametrize(("size", "printer"), [(30, NarrowPrinter), (300, Printer)])
def test_a_long_sum_is_left_to_arithmetic(monkeypatch, size, printer):
    printers, honest = [], unroll.Unrolling.__init__

    def watched(unrolling, query, printer, *rest, **options):
        printers.append(type(printer))
        honest(unrolling, query, printer, *rest, **options)

    monkeypatch.setattr(unroll.Unrolling, "__init__", watched)
    claim = f"(sum (k : int[0,{size - 1}]) a[k]) == 5"
    body = f"int[0,9] a[{size}]; start node A {{}} edge {{ A -> A }} goal {{ assert {claim}; check for 1 }}"
    assert (check(body, engine="smt").verdict, printers[0]) == ("found", printer)
