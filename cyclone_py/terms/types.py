"""The language's types, and the sorts that terms reduce them to."""

from enum import Enum, StrEnum, auto
from fractions import Fraction
from typing import NamedTuple, TypeAlias

Number: TypeAlias = int | Fraction


class SortKind(Enum):
    BOOL = auto()
    INT = auto()
    REAL = auto()
    VECTOR = auto()

    __hash__ = object.__hash__  # Enum's own is written in Python, and sorts are in every term's key.


class Sort(NamedTuple):
    """Enums, scalar sets and locations are ints that count from 0. Only a vector has a width."""

    kind: SortKind
    width: int = 0


BOOL, INT, REAL = Sort(SortKind.BOOL), Sort(SortKind.INT), Sort(SortKind.REAL)


def vector_sort(width: int) -> Sort:
    return Sort(SortKind.VECTOR, width)


class Kind(StrEnum):
    BOOL = auto()
    INT = auto()
    REAL = auto()
    BV = auto()
    ENUM = auto()
    SCALAR = auto()
    STRING = auto()
    # Literals that have yet to meet a type.
    BITS = auto()
    MEMBER = auto()
    # An expression that has already been reported.
    ERROR = auto()


_SORTS = {Kind.BOOL: BOOL, Kind.REAL: REAL}


class Type(NamedTuple):
    kind: Kind
    width: int = 0
    members: tuple[str, ...] = ()
    limits: tuple[int, int] | None = None
    name: str = ""

    @property
    def sort(self) -> Sort:
        return vector_sort(self.width) if self.width else _SORTS.get(self.kind, INT)

    @property
    def size(self) -> int | None:
        """How many values there are, if the type can be ranged over."""
        if self.kind is Kind.BOOL:
            return 2
        return self.limits[1] - self.limits[0] + 1 if self.limits else None

    @property
    def unranged(self) -> "Type":
        """The type of a value read from a variable of this type."""
        return INT_TYPE if self.kind is Kind.INT else self

    def label(self, position: int) -> str:
        """How the value at this position of a finite type is written."""
        if self.kind is Kind.ENUM:
            return self.members[position]
        if self.kind is Kind.SCALAR:
            return f"{self.name}#{position}"
        return str(self.limits[0] + position) if self.limits else ("false", "true")[position]

    def __str__(self) -> str:
        if self.kind is Kind.ENUM:
            return f"enum {{{', '.join(self.members)}}}"
        if self.kind is Kind.INT and self.limits:
            return f"int[{self.limits[0]},{self.limits[1]}]"
        if self.width:
            return f"bv[{self.width}]"
        return f"#{self.name}" if self.kind is Kind.MEMBER else self.name or self.kind.value


BOOL_TYPE, INT_TYPE, REAL_TYPE = Type(Kind.BOOL), Type(Kind.INT), Type(Kind.REAL)
STRING_TYPE, ERROR_TYPE = Type(Kind.STRING), Type(Kind.ERROR)
