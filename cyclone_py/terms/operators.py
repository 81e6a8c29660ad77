"""The table of operators. Whatever handles them matches on all, so mypy finds each place that a new one needs."""

from enum import Enum, StrEnum, auto


class Op(Enum):
    CONST = auto()
    VAR = auto()
    # A pattern of a path condition, held in the term's `value`.
    PATTERN = auto()
    # Whether the operand holds for some values of the unknowns in the term's `value`.
    EXISTS = auto()

    NOT = auto()
    AND = auto()
    OR = auto()
    ITE = auto()
    # An index and a table, whose last entry stands in for a bad index.
    LOOKUP = auto()

    # On vectors, these compare without sign.
    EQ = auto()
    LT = auto()
    LE = auto()

    ADD = auto()
    NEG = auto()
    MUL = auto()
    DIV = auto()
    MOD = auto()
    POW = auto()
    TO_REAL = auto()
    FLOOR = auto()

    # As in SMT-LIB.
    BVADD = auto()
    BVSUB = auto()
    BVMUL = auto()
    BVUDIV = auto()
    BVUREM = auto()
    BVSHL = auto()
    BVLSHR = auto()
    BVAND = auto()
    BVOR = auto()
    BVXOR = auto()

    __hash__ = object.__hash__  # Enum's own is written in Python, and operators are in every term's key.


class Undefined(StrEnum):
    """The operations that give an arbitrary value, the same for the same operand. Saved witnesses hold these names."""

    DIV = auto()
    MOD = auto()
    REAL_DIV = auto()
    REAL_MOD = auto()
    POW = auto()
