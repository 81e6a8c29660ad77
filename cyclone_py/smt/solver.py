"""Drives Z3: limits, interruption, and reading a model."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from math import inf
from typing import Any, NamedTuple

from cyclone_py.budget import Meter, OutOfMemory, OutOfTime, TurnOver, Undecided
from cyclone_py.results import Irrational
from cyclone_py.smt.encoding import Logic
from cyclone_py.smt.library import z3
from cyclone_py.smt.printer import arbitrary_function
from cyclone_py.smt.text import numeral
from cyclone_py.terms.operators import Undefined
from cyclone_py.terms.types import BOOL, INT, Number, Sort

_LARGEST_LIMIT = 2**32 - 1
# Running over a turn by this part of it is cheaper than starting again.
_OVERRUN = 0.5
_PREPARATION = ("simplify", "propagate-values", "solve-eqs", "elim-uncnstr")


class Rates(NamedTuple):
    """What a unit of effort buys, and what a call costs. Z3's count of its resources is the same on every run."""

    characters: float
    solver_resources: float
    polynomial_resources: float
    spacer_resources: float
    call: float


class SolverGaveUp(Undecided):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the solver gave up on {cause}")


class Context:
    """All of one job's use of Z3."""

    def __init__(self, rates: Rates) -> None:
        self.rates = rates
        self._z3: Any = None

    @property
    def z3(self) -> Any:
        if self._z3 is None:
            self._z3 = z3.Context()
            # Python's collector may free this job's solvers from any thread, while this one is inside Z3.
            z3.Z3_enable_concurrent_dec_ref(self._z3.ref())
        return self._z3

    def decide(self, engine: Any, call: Callable[[], Any], meter: Meter, rate: float) -> bool:
        """Whether a call on a solver or a fixed-point engine answers sat. Raises TurnOver and Undecided.

        Z3 can lose assertions when it is stopped, so after an exception the engine must not be asked again.
        """
        budget, effort = meter.budget, max(meter.left, 0) + meter.turn * _OVERRUN
        allowed = min(int(effort * rate) + 1, _LARGEST_LIMIT) if effort < inf else 0
        # Older versions of Spacer take this limit only from the context.
        z3.Z3_update_param_value(engine.ctx.ref(), "rlimit", str(allowed))
        engine.set("ctrl_c", False)
        if not budget.has_threads:
            engine.set("timeout", int(min(max(budget.seconds_left, 0) * 1000 + 1, _LARGEST_LIMIT)))
        before = _resources(engine)
        budget.interrupt = engine.ctx.interrupt
        try:
            budget.check()
            answer, reason = _outcome(engine, call)
            budget.check()
        except OutOfTime:
            # An interrupt reaches the whole context.
            self._z3 = None
            raise
        finally:
            budget.interrupt = None
        used = _resources(engine) - before
        meter.spend(used / rate + self.rates.call)
        if answer != z3.unknown:
            return bool(answer == z3.sat)
        if allowed and (used >= allowed or "resource" in reason or "canceled" in reason):
            meter.spend(max(meter.left, 0))
            raise TurnOver
        if "memory" in reason:
            raise OutOfMemory("the solver ran out of memory")
        if "timeout" in reason:
            raise OutOfTime
        raise SolverGaveUp(_cause(reason))


def _outcome(engine: Any, call: Callable[[], Any]) -> tuple[Any, str]:
    try:
        answer = call()
    except z3.Z3Exception as error:
        return z3.unknown, str(error)
    return answer, engine.reason_unknown() if answer == z3.unknown else ""


def _cause(reason: str) -> str:
    if "quantifier" in reason:
        return "a choice with too many values to try"
    if "arithmetic" in reason:
        return "non-linear arithmetic"
    first_line = re.sub(r"^b['\"]|(\\n|\n).*", "", reason.strip("()"), flags=re.DOTALL)
    return "the formula" if first_line in ("", "ok", "unknown") else f"the formula ({first_line[:80]})"


def _resources(engine: Any) -> int:
    statistics = engine.statistics()
    return int(statistics.get_key_value("rlimit count")) if "rlimit count" in statistics.keys() else 0  # noqa: SIM118


class Solver:
    def __init__(self, context: Context, logic: Logic, *, preprocesses: bool = False) -> None:
        """Preprocessing takes time to set up, and serves only a first check without assumptions."""
        self._context, self._logic, self._preprocesses = context, logic, preprocesses
        self._scripts: list[str] = []
        # The incremental solver, for as long as it has answered every check.
        self._sound: Any = self._built()
        self._answered: Any = None

    def _built(self, *, with_tactics: bool = False) -> Any:
        if self._logic is Logic.FINITE and not with_tactics:
            solver = z3.SolverFor("QF_FD", ctx=self._context.z3)
        else:
            solver = (z3.Solver if with_tactics or self._preprocesses else z3.SimpleSolver)(ctx=self._context.z3)
        for script in self._scripts:
            solver.from_string(script)
        return solver

    def add(self, script: str) -> None:
        if not script:
            return
        self._scripts.append(script)
        if self._is_sound():
            self._sound.from_string(script)

    def _is_sound(self) -> bool:
        return self._sound is not None and self._sound.ctx is self._context.z3

    def check(self, assumptions: Sequence[str], meter: Meter) -> bool:
        """Whether the script and the named Bools can hold. Raises TurnOver and Undecided."""
        meter.checkpoint()
        context, rate = self._context, self._context.rates.solver_resources
        literals = [z3.Bool(name.strip("|"), context.z3) for name in assumptions]
        solver = self._answered = self._sound if self._is_sound() else self._built()
        self._sound = None
        try:
            is_sat = context.decide(solver, lambda: solver.check(*literals), meter, rate)
        except SolverGaveUp:
            # Z3's tactics decide some problems that its incremental core cannot.
            solver = self._answered = self._built(with_tactics=True)
            solver.add(*literals)
            return context.decide(solver, solver.check, meter, rate)
        self._sound = solver
        return is_sat

    def check_multiplied_out(self, assumptions: Sequence[str], meter: Meter) -> bool:
        """The same, but equations are first solved and put in, and products are written as sums of monomials."""
        meter.checkpoint()
        context = self._context
        self._sound = self._sound if self._is_sound() else self._built()
        steps = [z3.Tactic(name, context.z3) for name in _PREPARATION]
        expansion = z3.With(z3.Tactic("simplify", context.z3), som=True)
        # Z3's complete method for polynomials can run for minutes without counting its work.
        search = z3.With(z3.Tactic("smt", context.z3), **{"arith.nl.nra": False})
        solver = self._answered = z3.Then(*steps, *steps, expansion, search).solver()
        solver.add(z3.And(self._sound.assertions()), *[z3.Bool(name.strip("|"), context.z3) for name in assumptions])
        return context.decide(solver, solver.check, meter, context.rates.polynomial_resources)

    def core(self) -> set[str] | None:
        """After unsat: assumptions that suffice for it, if the solver kept track."""
        if self._sound is not self._answered:
            return None
        return {f"|{each.decl().name()}|" for each in self._sound.unsat_core()}

    def solution(self) -> "Solution":
        """Only after sat."""
        return Solution(self._answered.model())


class Solution:
    def __init__(self, model: Any) -> None:
        self._model, self._context = model, model.ctx
        found = re.findall(r"\(define-fun (\|[^|]*\||\S+) \(\) Bool\s+true\)", model.sexpr())
        self.true = {name if name[0] == "|" else f"|{name}|" for name in found}

    def value(self, symbol: str, sort: Sort, *, is_signed: bool = False) -> Any:
        if sort == BOOL:
            return symbol in self.true
        value = self._number(z3.Const(symbol.strip("|"), self._sort(sort)))
        return value - (1 << sort.width) if is_signed and value >> sort.width - 1 else value

    def arbitrary(self, operation: Undefined, argument: Number) -> Any:
        name, sort = arbitrary_function(operation)
        script = f"(assert (= {numeral(argument, sort)} 0))"
        constant = z3.simplify(z3.parse_smt2_string(script, ctx=self._context)[0].arg(0))
        return self._number(z3.Function(name.strip("|"), self._sort(sort), self._sort(sort))(constant))

    def _sort(self, sort: Sort) -> Any:
        if sort.width:
            return z3.BitVecSort(sort.width, self._context)
        return z3.IntSort(self._context) if sort == INT else z3.RealSort(self._context)

    def _number(self, expression: Any) -> Any:
        value = self._model.eval(expression, model_completion=True)
        if z3.is_algebraic_value(value):
            return Irrational(Fraction(plain_number(value.approx(30))))
        if not (z3.is_int_value(value) or z3.is_rational_value(value) or z3.is_bv_value(value)):
            raise SolverGaveUp("a number that it cannot compute")
        return plain_number(value)


def plain_number(value: Any) -> Number:
    """A Z3 numeral. Decimal has no limit on digits, as int has."""
    numerator, _, denominator = value.as_string().partition("/")
    return Fraction(int(Decimal(numerator)), int(Decimal(denominator))) if denominator else int(Decimal(numerator))
