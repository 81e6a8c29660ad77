"""Holds generated Python and LLVM IR to the interpreter, operator by operator, at the edges of machine words too."""

import random
from contextlib import suppress
from fractions import Fraction
from itertools import product

import pytest

from cyclone_py.engines import costs
from cyclone_py.evaluate import term_code
from cyclone_py.evaluate.choosers import Chooser
from cyclone_py.evaluate.compiler import Compiler
from cyclone_py.model.core import NOTHING, NOWHERE
from cyclone_py.native import jit
from cyclone_py.native import term_code as native_term_code
from cyclone_py.native.function import DONE
from cyclone_py.native.kernels import int64s
from cyclone_py.native.layout import WORD, Layout, Unsupported
from cyclone_py.native.packed import PackedStates
from cyclone_py.native.program import Program
from cyclone_py.native.system_code import SystemModule
from cyclone_py.system.core import System
from cyclone_py.terms.arithmetic import TooLarge, Undetermined
from cyclone_py.terms.build import Terms
from cyclone_py.terms.interpreter import Interpreter
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import postorder, variable
from cyclone_py.terms.types import BOOL, BOOL_TYPE, INT_TYPE, REAL_TYPE, Kind, Type
from tests.support import check

needs_llvm = pytest.mark.skipif(not jit.is_available(), reason="llvmlite has no wheel for this platform")

LEAST, MOST = WORD
INTS = [LEAST, LEAST + 1, -(2**32), -(2**31) - 1, -7, -2, -1, 0, 1, 2, 3, 7, 63, 2**31, 3037000500, MOST - 1, MOST]
REALS = [Fraction(-7, 2), -2, -1, 0, Fraction(1, 4), 1, 2, 9]
VECTOR_OPERATORS = [op for op in Op if op.name.startswith("BV")]
terms = Terms()


def unknowns(kind, bounds=None):
    return [variable(name, kind, NOWHERE, bounds) for name in "ab"]


def comparisons(a, b):
    return [terms.eq(a, b), terms.less(a, b, or_equal=False), terms.less(a, b, or_equal=True)]


def on_ints(a, b):
    two, real_a, real_b = terms.const(2), terms.to_real(a), terms.to_real(b)
    bound = variable("i", INT_TYPE, NOWHERE, (-3, 3))
    return [
        *comparisons(a, b),
        *(terms.binary(op, a, divisor) for op in (Op.DIV, Op.MOD) for divisor in (b, two, terms.const(-2))),
        terms.add(a, b),
        terms.add(a, b, terms.const(-1)),
        terms.neg(a),
        terms.mul(a, b),
        terms.mul(two, a),
        terms.ite(terms.less(a, b, or_equal=False), a, terms.neg(b)),
        terms.lookup(a, two, terms.const(LEAST), terms.const(5)),
        terms.lookup(a, b, a, b),
        terms.lookup(a, two, terms.neg(b), b),
        terms.floor(terms.binary(Op.DIV, real_a, real_b)),
        terms.floor(terms.binary(Op.POW, terms.to_real(two), real_b)),
        terms.exists((bound,), terms.eq(terms.add(a, bound), b)),
    ]


def cases():
    """Each is two unknowns, values for them, and terms over them."""
    for bounds in (None, (0, MOST), (-7, 7), (1, 63), (-7, -1)):
        a, b = unknowns(INT_TYPE, bounds)
        yield (a, b), [each for each in INTS if a.bounds[0] <= each <= a.bounds[1]], on_ints(a, b)
    for width in (1, 5, 32, 63, 64, 70):
        a, b = unknowns(Type(Kind.BV, width))
        values = {each % 2**width for each in (0, 1, 2, 5, width - 1, width, 64, 2 ** (width - 1), -2, -1)}
        yield (a, b), sorted(values), [*comparisons(a, b), *(terms.binary(op, a, b) for op in VECTOR_OPERATORS)]
    a, b = unknowns(BOOL_TYPE)
    yield (a, b), [False, True], [terms.not_(a), terms.and_(a, b), terms.or_(a, b), terms.eq(a, b), terms.ite(a, b, a)]
    a, b = unknowns(REAL_TYPE)
    divisions = [terms.binary(op, a, b) for op in (Op.DIV, Op.MOD, Op.POW)]
    yield (a, b), REALS, [*comparisons(a, b), *divisions, terms.add(a, b), terms.mul(a, b), terms.floor(a)]


CASES = list(cases())


def outcome(compute):
    try:
        return compute()
    except (Undetermined, TooLarge) as error:
        return type(error)


def meaning(term, cells, state):
    return outcome(lambda: Interpreter(dict(zip(cells, state))).value(term))


def test_the_cases_have_every_operator():
    used = {term.op for _, _, roots in CASES for term in postorder(roots)}
    assert used == set(Op) - {Op.PATTERN}


@pytest.mark.parametrize(("cells", "values", "roots"), CASES)
def test_python_means_what_the_interpreter_does(cells, values, roots):
    for term in roots:
        function = Compiler(cells).terms((term,))
        for state in product(values, repeat=2):
            found = outcome(lambda state=state, function=function: function(state, (), Chooser(100))[0])
            assert found == meaning(term, cells, state), (term.op, state)


def native_answers(term, cells, states):
    """For each state, whether machine code finds the interpreter's value and no other, or None if it gives up."""
    kind = Type(Kind.BV, term.sort.width) if term.sort.width else INT_TYPE
    expected = variable("expected", BOOL_TYPE if term.sort == BOOL else kind, NOWHERE)
    ranges = {cell: cell.bounds if cell.sort.width else fitted(cell.bounds) for cell in (*cells, expected)}
    layout, values = Layout(ranges), [meaning(term, cells, state) for state in states]
    is_storable = [isinstance(value, int) and ranges[expected][0] <= value <= ranges[expected][1] for value in values]
    module = SystemModule(System(terms, [], [], [], [], NOTHING, [], NOTHING), layout)
    program = Program(module, module.truth([terms.eq(term, expected)]))
    code = program.compiled(is_worth_optimising=len(states) % 2 == 0)
    rows = [(*state, value if fits else 0) for state, value, fits in zip(states, values, is_storable)]
    packed, out = PackedStates(code, 1, 10**7, keeps_edges=False), int64s(len(rows))
    packed.start([word for row in rows for word in layout.pack(row)], -1, may_repeat=True)
    for number, fits in enumerate(is_storable):
        status = packed.scan(code, range(number, number + 1), out)[1]
        yield None if status != DONE else out[number] == fits and not isinstance(values[number], type)


def fitted(bounds):
    return max(bounds[0], LEAST), min(bounds[1], MOST)


def fits_words(term, cells, state):
    """Whether all of its parts have a whole value, well within a word."""
    parts = [*cells, term] if term.op is Op.EXISTS else postorder([term])
    values = [meaning(part, cells, state) for part in parts]
    limit = 2**64 if cells[0].sort.width else 2**62
    return all(not isinstance(value, type) and value.denominator == 1 and abs(value) < limit for value in values)


@needs_llvm
@pytest.mark.parametrize(("cells", "values", "roots"), [case for case in CASES[:-1] if case[0][0].sort.width <= 64])
def test_machine_code_means_what_the_interpreter_does_or_gives_up(cells, values, roots):
    states = list(product(values, repeat=2))
    for term in roots:
        for state, answer in zip(states, native_answers(term, cells, states)):
            assert answer or (answer is None and not fits_words(term, cells, state)), (term.op, state)


def random_int(chance, cells, depth):
    if not depth:
        return chance.choice([*cells, *cells, terms.const(chance.choice(INTS))])
    a, b = random_int(chance, cells, depth - 1), random_int(chance, cells, chance.randrange(depth))
    match chance.randrange(7):
        case 0:
            return terms.add(a, terms.neg(b))
        case 1:
            return terms.mul(a, b)
        case 2 | 3:
            return terms.binary(chance.choice([Op.DIV, Op.MOD]), a, b)
        case 4:
            return terms.lookup(a, b, *cells)
    return terms.ite(random_test(chance, cells, depth - 1), a, b)


def random_test(chance, cells, depth):
    if depth and chance.random() < 0.6:
        parts = [random_test(chance, cells, depth - 1) for _ in range(3)]
        return chance.choice([terms.and_, terms.or_])(terms.not_(parts[0]), *parts[1:])
    return chance.choice(comparisons(random_int(chance, cells, depth), random_int(chance, cells, 0)))


@needs_llvm
@pytest.mark.parametrize("seed", range(4))
def test_machine_code_is_never_wrong_on_nested_terms(seed, monkeypatch):
    monkeypatch.setattr(native_term_code, "_TERMS_PER_FUNCTION", 30)
    chance, answered = random.Random(seed), 0
    for _ in range(25):
        cells = unknowns(INT_TYPE, chance.choice([None, (-7, 7), (0, 2**31)]))
        values = [each for each in INTS if cells[0].bounds[0] <= each <= cells[0].bounds[1]]
        term = chance.choice([random_int, random_test])(chance, cells, 3)
        # Intervals may fold away an operation whose value is arbitrary.
        states = [(chance.choice(values), chance.choice(values)) for _ in range(30)]
        states = [state for state in states if meaning(term, cells, state) is not Undetermined]
        with suppress(Unsupported):
            answers = list(native_answers(term, cells, states))
            assert False not in answers
            answered += answers.count(True)
    assert answered > 200


SAFE = "int[0,9] n = 0; start node A {} edge { A -> A where n < 3; assign n++; } invariant low { n <= 3; }"


def test_a_broken_operator_in_python_gives_no_verdict(monkeypatch):
    honest = term_code.template
    assert check(SAFE + "goal { check upto 9 }").outcome == "pass"
    monkeypatch.setattr(term_code, "template", lambda term: honest(term).replace(" < ", " <= "))
    result = check(SAFE + "goal { check upto 9 }")
    assert (result.exit_status, result.verdict) == (70, "error")


@needs_llvm
@pytest.mark.parametrize(("right", "wrong"), [("icmp slt", "icmp sle"), ("icmp sle", "icmp slt")])
def test_a_broken_operator_in_machine_code_gives_no_verdict(monkeypatch, right, wrong):
    honest = SystemModule.text
    monkeypatch.setattr(costs, "NATIVE_START", 0)
    assert check(SAFE + "goal { check upto 9 }").outcome == "pass"
    monkeypatch.setattr(SystemModule, "text", lambda module: honest(module).replace(right, wrong))
    result = check(SAFE + "goal { check upto 9 }")
    assert (result.exit_status, result.verdict) == (70, "error")
