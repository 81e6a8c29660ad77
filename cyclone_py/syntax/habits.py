"""Syntax errors that are habits from Java, Python, C or mathematics, each with its mend."""

import re
from typing import NamedTuple

from cyclone_py.source import Span

# How far to either side of an error a habit is looked for.
_REACH = 300
# Just after the end of a statement or an item.
_FIRST = r"(?:(?<=[;{}])|^)\s*"
_EDGE = r"\b(?:edge|trans|transition)\b[\w\s]*\{"


class Habit(NamedTuple):
    """The pattern must reach the error. Its group `x` is the slip, which `mend` replaces.

    The message and the mend are templates over the pattern's groups.
    """

    pattern: str
    message: str
    mend: str | None = None


class Recognised(NamedTuple):
    span: Span
    message: str
    mend: str | None


def _spelling(pattern: str, meaning: str, sign: str) -> Habit:
    return Habit(rf"(?P<x>{pattern})", rf"{meaning} is written '{sign}', not '\g<x>'", sign)


_EDGES = (
    Habit(rf"{_EDGE}[\w\s,]*?(?P<x>--+>|==?>|-\s+>|\bto\b)", r"an edge's arrow is '->', not '\g<x>'", "->"),
    Habit(rf"{_EDGE}[\w\s,]*(?P<x><=+>|<--+>)", r"a two-way arrow is '<->', not '\g<x>'", "<->"),
    Habit(
        rf"{_EDGE}\s*(?P<x>(?P<a>\w+)\s*<-\s*(?P<b>\w+))",
        "an arrow points right: write '\\g<b> -> \\g<a>'",
        r"\g<b> -> \g<a>",
    ),
    Habit(
        rf"{_EDGE}[^{{}};]*->[\w\s,]*?\s(?P<x>if|when|provided)\b", r"a guard begins with 'where', not '\g<x>'", "where"
    ),
    Habit(
        rf"{_EDGE}[^{{}}]*?[\w;]\s+(?P<x>do|then|update|set)\s", r"updates begin with 'assign', not '\g<x>'", "assign"
    ),
    Habit(
        r"->[^{}]*\bassign\b[^{};]*(?P<x>;)\s*(?=[\w.\[\]]+\s*(?:[-+*/]?=|\+\+|--))",
        "an edge's updates are separated by ',', or stand in a block: 'assign { a = 1; b = 2; }'",
        ",",
    ),
    Habit(
        rf"{_EDGE}[^{{}}]*;\s*(?P<x>\w+)(?=[\w.\[\]]*\s*(?:[-+*/]?=(?![=>])|\+\+|--))",
        "an edge's updates begin with 'assign'",
        r"assign \g<x>",
    ),
    Habit(rf"{_EDGE}[\w\s,]*<?->\s*\w+\s*(?P<x>;)", "no ';' follows an edge's target", ""),
    Habit(r"\b(?:label|on)\s+(?P<x>')", 'a label stands in double quotes, as in label "pay"'),
    Habit(
        rf"{_FIRST}(?P<x>(?:edge\s+)?(?P<a>\w+)\s*->\s*(?P<b>\w+)\s*;)",
        r"an edge is written 'edge { \g<a> -> \g<b> }'",
        r"edge { \g<a> -> \g<b> }",
    ),
)
_ITEMS = (
    Habit(rf"{_FIRST}(?P<x>option\s*-\s*\w+)", "options come before the graph, at the top of the file"),
    Habit(
        r"\b(?:graph|machine|node|state|edge|invariant|property)\s+(?P<x>(?P<a>\w+)(?: +|-)(?P<b>\w+))(?=\s*\{)",
        r"a name cannot hold a space or a '-'; write '\g<a>_\g<b>'",
        r"\g<a>_\g<b>",
    ),
    Habit(r"\b(?:node|state)\s+\w+\s*(?P<x>;)", "a node has a body, even an empty one: write '{}'", " {}"),
    Habit(
        rf"{_FIRST}(?P<x>initial|init|begin)\s+(?=node|state)",
        r"the first node is marked 'start', not '\g<x>'",
        "start",
    ),
    Habit(
        rf"{_FIRST}(?P<x>end|accept|accepting)\s+(?=node|state)", r"a last node is marked 'final', not '\g<x>'", "final"
    ),
    Habit(r"\b(?P<x>invariant|property)\s*[{(]", r"this needs a name and braces: '\g<x> NAME { ...; }'"),
    Habit(
        rf"{_FIRST}(?P<x>process|proctype|thread)\s+\w+\s*[\[({{]",
        r"a process is a 'machine', not a '\g<x>'",
        "machine",
    ),
    Habit(
        rf"{_FIRST}(?P<x>struct|class)\s+\w+\s*\{{",
        r"fields are grouped by 'record NAME { ... };', not '\g<x>'",
        "record",
    ),
    Habit(
        r"(?P<x>\benum\s+(?P<name>\w+)\s*(?P<members>\{[\w\s,]*\});?)",
        r"an enum is named by a typedef: 'typedef enum {...} \g<name>;'",
        r"typedef enum \g<members> \g<name>;",
    ),
    Habit(
        r"(?P<x>#\s*define[ \t]+(?P<name>\w+)[ \t]+(?P<value>\d+))",
        r"a constant is declared as 'const int \g<name> = \g<value>;'",
        r"const int \g<name> = \g<value>;",
    ),
    Habit(
        rf"{_FIRST}(?P<x>(?:static\s+)?final)\s+(?:int|real|bool)\b",
        r"a constant is marked 'const', not '\g<x>'",
        "const",
    ),
    Habit(
        rf"{_FIRST}(?P<x>(?:public|private|static|unsigned)\s+)\w+",
        "a declaration begins with its type, or 'const'",
        "",
    ),
    Habit(
        r"(?P<x>\b(?P<type>int|real|bool)\s*\[\s*\]\s*(?P<name>\w+))",
        r"an array's size follows its name, as in '\g<type> \g<name>[3]'",
    ),
    Habit(
        rf"{_FIRST}(?P<x>(?:(?:var|let)\s+)?(?P<name>\w+)\s*:\s*(?P<type>int|real|bool)\b)(?=\s*[=;])",
        r"the type comes first in a declaration: '\g<type> \g<name>'",
        r"\g<type> \g<name>",
    ),
    Habit(
        rf"{_FIRST}(?:(?:int|real|bool|void|def)\s+(?P<x>\w+)\s*\()",
        r"a function is declared as 'function \g<x>: int (n: int) { ... }', without ': int' if it has no result",
    ),
    Habit(
        r"\bfunction\b[^{};]*?[(,]\s*(?P<x>(?P<type>int|real|bool)\s+(?P<name>\w+))",
        r"a parameter is written '\g<name>: \g<type>'",
        r"\g<name>: \g<type>",
    ),
    Habit(
        r"\bfunction\s+(?P<x>\w+)\s*\([^{};]*\)\s*(?::|->)",
        r"the result's type follows the name: 'function \g<x>: int (...)'",
    ),
    Habit(r"=\s*(?P<x>\[(?P<items>[^\[\];]*)\])", "a list of values stands in braces", r"{\g<items>}"),
)
_GOALS = (
    Habit(
        r"\b(?:condition|via)\s*\([^;{}]*?\w\s*(?P<x>[<>]=?|[=!]=|=)(?![<>])",
        "a path condition speaks of nodes only; to test data, put 'assert ...;' before the query",
    ),
    Habit(r"\b(?P<x>check|enumerate)\s+\d", r"say which lengths: '\g<x> for N' or '\g<x> upto N'", r"\g<x> upto"),
    Habit(r"\b(?:check|enumerate)\s+(?P<x>up\s+to)\b", "'upto' is one word", "upto"),
    Habit(
        r"\b(?P<x>(?P<word>reach|stop|with|in)\s+(?P<name>\w+))(?=\s*[;}])",
        r"the names stand in parentheses: '\g<word> (\g<name>)'",
        r"\g<word> (\g<name>)",
    ),
    Habit(
        r"\b(?:node|state|function)\b[^{}]*\{(?:[^{}]*;)?\s*(?P<x>assert)\b",
        "'assert' belongs in the goal; to test a claim, write an invariant",
    ),
)
_STATEMENTS = (
    Habit(
        rf"{_FIRST}(?P<x>while|do|repeat)\b[^;{{}}]*[{{;]?",
        r"there is no '\g<x>': repeat with an edge that leads back to the node, as in 'edge { A -> A where n > 0; }'",
    ),
    Habit(
        rf"{_FIRST}(?P<x>switch|match)\b[^;{{}}]*\{{", r"there is no '\g<x>'; write 'if (...) ... else if (...) ...'"
    ),
    Habit(r"\b(?P<x>elif|elsif|elseif)\b[^;{}]*[{;]?", r"write 'else if', not '\g<x>'", "else if"),
    Habit(r"\b(?P<x>for)\s*\(?\s*(?:int\s+)?\w+\s+in\b", "'for' ranges over a domain, as in 'for (i : int[0,2])'"),
    Habit(
        r"\b(?P<x>forall|exists|sum)\s*\(?\s*\w+\s*(?::|,|in\b)", r"a quantifier is written '\g<x> (i : int[0,2]) ...'"
    ),
    Habit(r"[\w)\]]\s+(?P<x>if)\b[^;{}]*\belse\b", "a choice of values is written 'condition ? a : b'"),
    Habit(r"=\s*(?P<x>if)\b", "a choice of values is written 'condition ? a : b'"),
    Habit(
        r"\bif\s*\([^;{}]*\)\s*(?P<x>then\b|:)\s*\w*",
        r"no '\g<x>' follows a condition; the statement or '{' comes next",
        "",
    ),
    Habit(
        r"\bif\s+(?P<x>[^\s(][^;{}:]*?)(?=\s*(?:[{:]|then\b))",
        "the condition of an 'if' stands in parentheses",
        r"(\g<x>)",
    ),
    Habit(
        rf"{_FIRST}(?P<x>(?P<sign>\+\+|--)(?P<name>[A-Za-z]\w*))",
        r"'\g<sign>' follows its variable: '\g<name>\g<sign>'",
        r"\g<name>\g<sign>",
    ),
    Habit(
        r"(?:[;{)]|assign)\s*(?P<x>(?P<name>\w+)\s*(?P<sign>%|\*\*|[&|^])=)",
        r"there is no '\g<sign>='; write '\g<name> = \g<name> \g<sign> ...'",
    ),
    Habit(
        r"(?P<x>\w+')\s*=",
        "there are no primed names: 'x = x + 1;' assigns, and in an invariant 'old(x)' is the earlier value",
    ),
    Habit(rf"{_FIRST}(?P<x>#|--(?=\s))", r"a comment begins with '//', not '\g<x>'", "//"),
    Habit(r"\breturn\s*(?P<x>;)", "'return' needs a value; a function without a result just ends"),
)
_EXPRESSIONS = (
    _spelling(":=", "an assignment", "="),
    _spelling(r"\b(?:and|AND)\b|/\\", "conjunction", "&&"),
    _spelling(r"\b(?:or|OR)\b|\\/", "disjunction", "||"),
    Habit(r"\b(?P<x>(?:not|NOT)\s+)\w", "negation is written '!', not 'not'", "!"),
    _spelling(r"\bxor\b", "exclusive or", "^"),
    _spelling(r"<[-=]+>|\biff\b", "equivalence", "=="),
    _spelling(r"(?:-+>|==>|\bimplies\b)(?=\s*[A-Za-z(!]|\s+\d)", "implication", "=>"),
    _spelling(r"\bmod\b", "the remainder", "%"),
    _spelling(r"\bdiv\b", "division", "/"),
    _spelling(r"!==|~=|\bis\s+not\b|(?<=[\w)\]])<>|(?<=[\w)\]] )<>", "inequality", "!="),
    _spelling(r"===|\bis\b|\bequals\b", "equality", "=="),
    _spelling("=<", "'at most'", "<="),
    Habit(r"[{(!&|>]\s*(?P<x>\[\])", "in a property, write 'always' for '[]'", "always "),
    Habit(r"(?P<x><>)", "in a property, write 'eventually' for '<>'", "eventually "),
    Habit(r"[\w)]\s+(?P<x>U)\s", "in a property, write 'until' for 'U'", "until"),
    _spelling(r"~>|\bleads\s+to\b", "in a property, 'leads to'", "leadsto"),
    Habit(
        r"(?<!assert )\b(?P<x>always|eventually|next|until|leadsto)[ \t]+(?=[\w(!])",
        r"'\g<x>' speaks of whole runs, so it belongs in a formula of 'property NAME { ...; }'",
    ),
    Habit(
        r"\w(?<!\bint)\[(?P<x>(?P<a>[\w+ -]+),\s*(?P<b>[\w+ -]+))\]",
        r"each index has its own brackets: '[\g<a>][\g<b>]'",
        r"\g<a>][\g<b>",
    ),
    Habit(r"(?<![\w.])(?P<x>(?P<a>\d+)\.\.(?P<b>\d+))", r"a range is written 'int[\g<a>,\g<b>]'", r"int[\g<a>,\g<b>]"),
    Habit(r"(?<![\w.\]])(?P<x>\.\d+)", r"a real has a digit on each side of its point: '0\g<x>'", r"0\g<x>"),
    Habit(r"(?<![\w.])(?P<x>\d+\.)(?![\d.])", r"a real has a digit on each side of its point: '\g<x>0'", r"\g<x>0"),
    Habit(
        r"(?<![\w.])(?P<x>\d[\d.]*(?:[eE][-+]?\d+|[fL]|(?:_\d+)+))\b",
        r"a number is written in plain digits, not as '\g<x>'",
    ),
    Habit(
        r"(?<![\w.])(?P<x>(?!0[xb])(?P<a>\d+)(?P<b>[A-Za-z]\w*|\())",
        r"a product needs its '*': '\g<a> * \g<b>'",
        r"\g<a> * \g<b>",
    ),
)
# The first that fits is taken.
HABITS = (*_EDGES, *_ITEMS, *_GOALS, *_STATEMENTS, *_EXPRESSIONS)


def recognise(text: str, written: str, at: int) -> Recognised | None:
    """The habit behind an error at this offset of the cleaned text, whose source is `written`."""
    for habit in HABITS:
        for found in re.compile(habit.pattern).finditer(text, max(0, at - _REACH), at + _REACH):
            slip = Span(*found.span("x"))
            if found.start() <= at <= found.end() and not text[at : slip.start].count(";"):
                mend = None if habit.mend is None else _filled(habit.mend, found, written)
                return Recognised(slip, " ".join(_filled(habit.message, found, written).split()), mend)
    return None


def _filled(template: str, found: re.Match[str], written: str) -> str:
    return re.sub(r"\\g<(\w+)>", lambda group: written[slice(*found.span(group[1]))], template)
