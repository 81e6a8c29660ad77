"""The closed sets of words and signs in the syntax tree. Each value is the member's spelling."""

from enum import StrEnum


class Operator(StrEnum):
    ASSIGN = "="
    ADD_ASSIGN = "+="
    SUBTRACT_ASSIGN = "-="
    MULTIPLY_ASSIGN = "*="
    DIVIDE_ASSIGN = "/="
    SHIFT_LEFT_ASSIGN = "<<="
    SHIFT_RIGHT_ASSIGN = ">>="
    LEADS_TO = "leadsto"
    IMPLIES = "=>"
    OR = "||"
    AND = "&&"
    UNTIL = "until"
    BIT_OR = "|"
    BIT_AND = "&"
    XOR = "^"
    EQUAL = "=="
    UNEQUAL = "!="
    LESS = "<"
    AT_MOST = "<="
    GREATER = ">"
    AT_LEAST = ">="
    ADD = "+"
    SUBTRACT = "-"
    MULTIPLY = "*"
    DIVIDE = "/"
    REMAINDER = "%"
    POWER = "**"
    SHIFT_LEFT = "<<"
    SHIFT_RIGHT = ">>"


# Each assignment, with the operator that it applies first.
ASSIGNMENTS = {
    Operator.ASSIGN: None,
    Operator.ADD_ASSIGN: Operator.ADD,
    Operator.SUBTRACT_ASSIGN: Operator.SUBTRACT,
    Operator.MULTIPLY_ASSIGN: Operator.MULTIPLY,
    Operator.DIVIDE_ASSIGN: Operator.DIVIDE,
    Operator.SHIFT_LEFT_ASSIGN: Operator.SHIFT_LEFT,
    Operator.SHIFT_RIGHT_ASSIGN: Operator.SHIFT_RIGHT,
}


class UnaryOperator(StrEnum):
    PLUS = "+"
    MINUS = "-"
    NOT = "!"
    INVERT = "~"
    # These two follow their operand.
    INCREMENT = "++"
    DECREMENT = "--"
    ALWAYS = "always"
    EVENTUALLY = "eventually"
    NEXT = "next"


class LiteralKind(StrEnum):
    INT = "int"
    REAL = "real"
    HEX = "hex"
    BINARY = "binary"
    BOOL = "bool"
    MEMBER = "member"
    STRING = "string"
    CHAR = "char"


class QuantifierKind(StrEnum):
    FORALL = "forall"
    EXISTS = "exists"
    SUM = "sum"


class Modifier(StrEnum):
    START = "start"
    FINAL = "final"
    ABSTRACT = "abstract"
    NORMAL = "normal"
    COMMITTED = "committed"


class Closure(StrEnum):
    EVERY_NODE = "*"
    OTHER_NODES = "+"


class Fairness(StrEnum):
    WEAK = "fair"
    STRONG = "strong fair"


class Direction(StrEnum):
    SEND = "!"
    RECEIVE = "?"


class Anchor(StrEnum):
    START = ">>"
    END = "<<"


class AssertMode(StrEnum):
    SOME = "some"
    ALWAYS = "always"


class Verb(StrEnum):
    CHECK = "check"
    ENUMERATE = "enumerate"


class LengthMode(StrEnum):
    FOR = "for"
    EACH = "each"
    UPTO = "upto"


class Expectation(StrEnum):
    """What earns a check's points."""

    FOUND = "found"
    NONE = "none"
    PROOF = "proof"
    SAME = "same"
