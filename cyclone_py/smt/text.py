"""Pieces of SMT-LIB text, which Z3 parses many times faster than its Python operators build formulas."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from cyclone_py.terms.types import BOOL, INT, REAL, Sort

_MOST_PAIRED = 4


def conjunction(parts: Sequence[str]) -> str:
    return _joined("and", parts) if parts else "true"


def disjunction(parts: Sequence[str]) -> str:
    return _joined("or", parts) if parts else "false"


def _joined(connective: str, parts: Sequence[str]) -> str:
    return f"({connective} {' '.join(parts)})" if len(parts) > 1 else parts[0]


def table_lookup(tests: Sequence[str], values: Sequence[str]) -> str:
    return "".join(f"(ite {test} {value} " for test, value in zip(tests, values)) + values[-1] + ")" * len(tests)


def none_together(literals: Sequence[str]) -> str:
    return conjunction([f"(not (and {a} {b}))" for i, a in enumerate(literals) for b in literals[:i]])


def at_most(count: int, literals: Sequence[str], *, is_standard: bool = False) -> str:
    if count < 0:
        return "false"
    if count >= len(literals):
        return "true"
    if count == 0:
        return f"(not {disjunction(literals)})"
    if count == 1 and len(literals) <= _MOST_PAIRED:
        return none_together(literals)
    if is_standard:
        return f"(<= (+ {' '.join(f'(ite {each} 1 0)' for each in literals)}) {count})"
    return f"((_ at-most {count}) {' '.join(literals)})"


def at_least(count: int, literals: Sequence[str], *, is_standard: bool = False) -> str:
    return disjunction(literals) if count == 1 else f"(not {at_most(count - 1, literals, is_standard=is_standard)})"


def numeral(value: Any, sort: Sort) -> str:
    if sort == BOOL:
        return "true" if value else "false"
    if sort.width:
        # Decimal has no limit on digits, as str has.
        return f"(_ bv{Decimal(value % (1 << sort.width)):f} {sort.width})"
    if value < 0:
        return f"(- {numeral(-value, sort)})"
    digits = f"{Decimal(value.numerator):f}"
    if sort == INT:
        return digits
    return f"{digits}.0" if value.denominator == 1 else f"(/ {digits}.0 {Decimal(value.denominator):f}.0)"


def sort_name(sort: Sort) -> str:
    return {BOOL: "Bool", INT: "Int", REAL: "Real"}.get(sort) or f"(_ BitVec {sort.width})"
