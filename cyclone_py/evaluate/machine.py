"""Compiles a system's actions on demand, and gives generated code its helpers."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import inf
from typing import Any, TypeAlias

from cyclone_py import limits
from cyclone_py.evaluate.action_code import ActionWriter
from cyclone_py.evaluate.offers import Offer
from cyclone_py.evaluate.term_code import Writer
from cyclone_py.model.core import Action, Check, CheckKind
from cyclone_py.terms import arithmetic
from cyclone_py.terms.arithmetic import TooLarge, Undetermined
from cyclone_py.terms.interpreter import apply
from cyclone_py.terms.term import Term, default_value, variables_in
from cyclone_py.terms.types import Number

State: TypeAlias = tuple[Any, ...]
# (state, picks, offer) -> each way through, as (next state, choices made)
Step: TypeAlias = Callable[[State, State, Offer], list[tuple[State, State]]]
Reading: TypeAlias = Callable[[State, State, Offer], State]

_DIVISIONS: dict[str, Callable[[Any, Any], Number]] = {
    "div": lambda a, b: a // b if b > 0 else -(a // -b),
    "real_div": lambda a, b: Fraction(a) / b,
    "mod": lambda a, b: a % b if b > 0 else -(a % -b),
    "real_mod": lambda a, b: a % b if b > 0 else -(a % -b),
}


def _undetermined(_operation: str, _dividend: Number) -> Any:
    raise Undetermined("a division by zero has no one value")


class Machine:
    def __init__(self, cells: Sequence[Term]) -> None:
        self.slots = {cell: slot for slot, cell in enumerate(cells)}
        self.blank: State = tuple(map(default_value, cells))
        # Gives the value of `x / 0`, `x % 0` or `0 ** 0`.
        self.arbitrary: Callable[[str, Number], Any] = _undetermined
        self.characters_compiled = 0
        self._compiled: dict[tuple[Any, ...], Any] = {}
        self._namespace: dict[str, Any] = {
            "inf": inf,
            "clip": lambda index, size: index if 0 <= index < size else size - 1,
            "vector": apply,
            "multiply": _multiply,
            "divide": self._divide,
            "power": self._power,
        }

    def step(self, action: Action, picks: tuple[Term, ...] = (), *, is_gate: bool = False) -> Step:
        key = (action, picks, is_gate)
        if key not in self._compiled:
            writer = ActionWriter(self.slots, picks, self._namespace, self._search_for)
            writer.write(action, every_choice=is_gate)
            self._compiled[key] = self._finish(writer)
        return self._compiled[key]  # type: ignore[no-any-return]

    def reading(self, terms: tuple[Term, ...], unknowns: tuple[Term, ...] = ()) -> Reading:
        """A function that gives the terms' values. The unknowns' values go in the place of the picks."""
        key = (terms, unknowns)
        if key not in self._compiled:
            writer = Writer(self.slots, unknowns, self._namespace, self._search_for)
            writer.count_uses(terms)
            writer.line("return (" + "".join([writer.text(term) + ", " for term in terms]) + ")")
            self._compiled[key] = self._finish(writer)
        return self._compiled[key]  # type: ignore[no-any-return]

    def _search_for(self, quantifier: Term) -> object:
        if any(each not in self.slots and each not in quantifier.value for each in variables_in(quantifier.args)):
            raise Undetermined("whether some pick passes depends on values that are still to be chosen")
        writer = ActionWriter(self.slots, (), self._namespace, self._search_for)
        writer.write(Action(quantifier.value, [Check(CheckKind.RULE, quantifier.args[0])]), first_only=True)
        return self._finish(writer)

    def _finish(self, writer: Writer) -> Callable[..., Any]:
        self.characters_compiled += sum(map(len, writer.lines))
        return writer.function()

    def _divide(self, operation: str, dividend: Number, divisor: Number) -> Any:
        return _DIVISIONS[operation](dividend, divisor) if divisor else self.arbitrary(operation, dividend)

    def _power(self, base: Number, exponent: Number) -> Any:
        if base == 0 and exponent <= 0:
            return self.arbitrary("real_div", 1) if exponent else self.arbitrary("pow", 0)
        return arithmetic.power(base, exponent, limits.VALUE_BITS)


def _multiply(left: Number, right: Number) -> Number:
    product = left * right
    if arithmetic.bits(product) > limits.VALUE_BITS:
        raise TooLarge
    return product
