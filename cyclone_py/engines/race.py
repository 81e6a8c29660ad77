"""Lets several engines take turns at one question, with twice the effort each round."""

from collections.abc import Callable, Iterator, Mapping
from math import inf
from typing import Any, Generic, TypeVar

from cyclone_py.budget import Budget, Meter, OutOfTime, Undecided
from cyclone_py.terms.arithmetic import TooLarge, Undetermined

T = TypeVar("T")

# About what it costs to load Z3 and build a small formula.
FIRST_TURN = 130_000
_PROMISING_SHARE = 4


class OutOfEffort(Undecided):
    def __init__(self) -> None:
        super().__init__("the search was cut short")


class Race(Generic[T]):
    """Iterating gives what the engines find, until one of them is done.

    An engine that cannot go on drops out; if the last one does, its reason is raised as Undecided.
    """

    def __init__(
        self, budget: Budget, engines: Mapping[str, Callable[[Meter], Iterator[T | None]]], effort: float = inf
    ) -> None:
        self.budget, self.effort = budget, effort
        self._meters = {name: Meter(budget, 0) for name in engines}
        self._running = {name: start(self._meters[name]) for name, start in engines.items()}
        # The engine whose turn it is, or was last.
        self.engine = next(iter(engines))

    @property
    def spent(self) -> float:
        return sum(meter.spent for meter in self._meters.values())

    def __iter__(self) -> Iterator[T]:
        turn: float = FIRST_TURN
        self.budget.renew_patience()
        while True:
            for name, steps in list(self._running.items()):
                left = self.effort - self.spent
                if left <= 0:
                    raise OutOfEffort
                self.engine, meter = name, self._meters[name]
                share = turn * (_PROMISING_SHARE if meter.is_promising else 1)
                meter.left = meter.grant = left if len(self._running) == 1 else min(share, left / 2 + 1000)
                try:
                    for found in steps:
                        if found is None:
                            break
                        self.budget.renew_patience()
                        yield found
                    else:
                        return
                except OutOfTime:
                    raise
                except TooLarge as reason:
                    raise Undecided(str(reason)) from None
                except (Undecided, Undetermined) as reason:
                    del self._running[name]
                    if not self._running:
                        raise Undecided(_explained(name, reason)) from None
            turn *= 2


def _explained(engine: str, reason: Exception) -> str:
    return f"the sweep cannot apply: {reason}" if engine == "sweep" else str(reason)


class Z3Context:
    """One job's Z3 context. Z3 is imported when this is first called."""

    def __init__(self) -> None:
        self._context: Any = None

    def __call__(self) -> Any:
        if self._context is None:
            from cyclone_py.smt.solver import new_context

            self._context = new_context()
        return self._context
