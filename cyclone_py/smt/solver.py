"""Drives Z3: limits, interruption, and reading a model."""

import re
from collections.abc import Callable, Generator, Sequence
from decimal import Decimal
from fractions import Fraction
from math import inf
from typing import Any, TypeAlias

from cyclone_py.budget import Meter, OutOfTime, Undecided
from cyclone_py.results import Irrational
from cyclone_py.smt.library import z3
from cyclone_py.smt.printer import ARBITRARY, numeral
from cyclone_py.terms.types import BOOL, INT, REAL, Number, Sort

# Z3 counts its own work, which unlike time is the same on every run.
_RESOURCES_PER_EFFORT = 4
_LARGEST_LIMIT = 2**32 - 1
_OVERRUN = 0.5

# A solver or a fixed-point engine, and the call to make on it.
Attempt: TypeAlias = tuple[Any, Callable[[], Any]]


def new_context() -> Any:
    return z3.Context()


def metered(
    context: Any, meter: Meter, prepare: Callable[[], Attempt], rate: float = _RESOURCES_PER_EFFORT
) -> Generator[None, None, bool]:
    """Whether the call answers sat. Pauses whenever the meter runs out, and raises Undecided in place of `unknown`.

    Z3 can lose assertions when it is stopped, so each try must come from `prepare` with an engine that never was.
    """
    budget = meter.budget
    while True:
        if meter.spend(0):
            yield None
        budget.check()
        engine, call = prepare()
        # Running over the turn is cheaper than starting again.
        effort = max(meter.left, 0) + meter.grant * _OVERRUN
        allowed = min(int(effort * rate) + 1, _LARGEST_LIMIT) if effort < inf else 0
        engine.set("rlimit", allowed)
        before = _resources(engine) if allowed else 0
        budget.interrupt = context.interrupt
        try:
            answer = call()
            reason = engine.reason_unknown() if answer == z3.unknown else ""
        except z3.Z3Exception as error:
            answer, reason = z3.unknown, str(error)
        finally:
            budget.interrupt = None
        budget.check()
        used = _resources(engine) - before if allowed else 0
        meter.spend(used / rate + 100)
        if answer != z3.unknown:
            return bool(answer == z3.sat)
        if allowed and (used >= allowed or "resource" in reason or "canceled" in reason):
            meter.spend(max(meter.left, 0))
        elif "memory" in reason:
            raise MemoryError
        else:
            cause = re.sub(r"^b['\"]|(\\n|\n).*", "", reason.strip("()"), flags=re.DOTALL)
            raise Undecided(f"the solver gave up ({cause[:80]})")


def _resources(engine: Any) -> int:
    statistics = engine.statistics()
    return int(statistics.get_key_value("rlimit count")) if "rlimit count" in statistics.keys() else 0  # noqa: SIM118


class Solver:
    def __init__(self, context: Any, logic: str, *, preprocesses: bool = False) -> None:
        """Preprocessing takes time to set up, and serves only a first check without assumptions."""
        self.context, self._logic, self._preprocesses = context, logic, preprocesses
        self._scripts: list[str] = []
        # The incremental solver, for as long as it has answered every check.
        self._sound: Any = self._built()
        self._answered: Any = None

    def _built(self, *, with_tactics: bool = False) -> Any:
        if self._logic == "finite" and not with_tactics:
            solver = z3.SolverFor("QF_FD", ctx=self.context)
        else:
            solver = (z3.Solver if with_tactics or self._preprocesses else z3.SimpleSolver)(ctx=self.context)
        solver.set("ctrl_c", False)
        for script in self._scripts:
            solver.from_string(script)
        return solver

    def add(self, script: str) -> None:
        if script:
            self._scripts.append(script)
            if self._sound is not None:
                self._sound.from_string(script)

    def check(self, assumptions: Sequence[str], meter: Meter) -> Generator[None, None, bool]:
        """Whether the script and the named Bools can hold. Raises Undecided."""
        literals = [z3.Bool(name.strip("|"), self.context) for name in assumptions]

        def incrementally() -> Attempt:
            solver = self._answered = self._built() if self._sound is None else self._sound
            self._sound = None
            return solver, lambda: solver.check(*literals)

        def with_tactics() -> Attempt:
            solver = self._answered = self._built(with_tactics=True)
            solver.add(*literals)
            return solver, solver.check

        try:
            is_sat = yield from metered(self.context, meter, incrementally)
        except OutOfTime:
            raise
        except Undecided:
            # Z3's tactics decide some problems that its incremental core cannot.
            return (yield from metered(self.context, meter, with_tactics))
        self._sound = self._answered
        return is_sat

    def core(self) -> set[str] | None:
        """After unsat: assumptions that suffice for it, if the solver kept track."""
        if self._sound is None:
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

    def arbitrary(self, operation: str, argument: Number) -> Any:
        sort = self._sort(ARBITRARY[operation])
        script = f"(assert (= {numeral(argument, ARBITRARY[operation])} 0))"
        constant = z3.simplify(z3.parse_smt2_string(script, ctx=self._context)[0].arg(0))
        return self._number(z3.Function(f"{operation}!0", sort, sort)(constant))

    def _sort(self, sort: Sort) -> Any:
        return (
            z3.BitVecSort(sort.width, self._context)
            if sort.width
            else {INT: z3.IntSort, REAL: z3.RealSort}[sort](self._context)
        )

    def _number(self, expression: Any) -> Any:
        value = self._model.eval(expression, model_completion=True)
        if z3.is_algebraic_value(value):
            return Irrational(Fraction(plain_number(value.approx(30))))
        if not (z3.is_int_value(value) or z3.is_rational_value(value) or z3.is_bv_value(value)):
            raise Undecided("the solver's answer holds a number that it cannot compute")
        return plain_number(value)


def plain_number(value: Any) -> Number:
    """A Z3 numeral. Decimal has no limit on digits, as int has."""
    numerator, _, denominator = value.as_string().partition("/")
    return Fraction(int(Decimal(numerator)), int(Decimal(denominator))) if denominator else int(Decimal(numerator))
