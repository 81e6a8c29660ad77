"""The language's types, and the sorts that the core reduces them to."""

from fractions import Fraction
from typing import NamedTuple, TypeAlias

Number: TypeAlias = int | Fraction

# A positive sort is a bit vector of that width. Enums and scalar sets are ints that count from 0.
BOOL, INT, REAL = -1, -2, -3


class Type(NamedTuple):
    """Besides the declarable kinds there are `bits` and `member` for literals that have yet to meet a
    type, and `error` for an expression that has already been reported."""

    kind: str
    width: int = 0
    members: tuple[str, ...] = ()
    limits: tuple[int, int] | None = None
    name: str = ""

    @property
    def sort(self) -> int:
        return self.width or {"bool": BOOL, "real": REAL}.get(self.kind, INT)

    @property
    def size(self) -> int | None:
        """How many values there are, if the type can be ranged over."""
        if self.kind == "bool":
            return 2
        return self.limits[1] - self.limits[0] + 1 if self.limits else None

    @property
    def unranged(self) -> "Type":
        """The type of a value read from a variable of this type."""
        return INT_TYPE if self.kind == "int" else self

    def label(self, position: int) -> str:
        """How the value at this position of a finite type is written."""
        if self.kind == "enum":
            return self.members[position]
        if self.kind == "scalar":
            return f"{self.name}#{position}"
        return str(self.limits[0] + position) if self.limits else ("false", "true")[position]

    def __str__(self) -> str:
        if self.kind == "enum":
            return f"enum {{{', '.join(self.members)}}}"
        if self.kind == "int" and self.limits:
            return f"int[{self.limits[0]},{self.limits[1]}]"
        if self.width:
            return f"bv[{self.width}]"
        return f"#{self.name}" if self.kind == "member" else self.name or self.kind


BOOL_TYPE, INT_TYPE, REAL_TYPE = Type("bool"), Type("int"), Type("real")
STRING_TYPE, ERROR_TYPE = Type("string"), Type("error")
