"""Numbers of any size as text. `str` and `repr` refuse an int past a limit that belongs to the host program."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any, TypeVar

Record = TypeVar("Record", bound=type)

# No host can set its limit below 640 digits.
_BITS_ALWAYS_ALLOWED = 2000


def digits(number: int) -> str:
    return str(number) if number.bit_length() < _BITS_ALWAYS_ALLOWED else f"{Decimal(number):f}"


def rounded(number: Fraction, significant: int) -> str:
    context = Context(significant, Emin=-(10**9), Emax=10**9)
    return f"{context.divide(number.numerator, number.denominator):g}"


def unlimited_repr(kind: Record) -> Record:
    """Gives a named tuple or a dataclass its usual repr, whatever the size of the numbers in it."""
    kind.__repr__ = _record_repr  # type: ignore[method-assign, assignment]
    return kind


def _record_repr(record: Any) -> str:
    names = [each.name for each in fields(record) if each.repr] if is_dataclass(record) else record._fields
    return f"{type(record).__name__}({', '.join(f'{name}={_repr(getattr(record, name))}' for name in names)})"


def _repr(value: object) -> str:
    match value:
        case int():
            return digits(value)
        case Fraction():
            return f"Fraction({digits(value.numerator)}, {digits(value.denominator)})"
        case Mapping():
            return "{" + ", ".join(f"{key!r}: {_repr(each)}" for key, each in value.items()) + "}"
        case list():
            return f"[{', '.join(map(_repr, value))}]"
        case tuple() if hasattr(value, "_fields"):
            return _record_repr(value)
        case tuple():
            return f"({', '.join(map(_repr, value))}{',' if len(value) == 1 else ''})"
        case _:
            return repr(value)
