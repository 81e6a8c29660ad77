"""Reads expressions by precedence climbing, as one element of the grammar.

pyparsing's `infix_notation` is hundreds of times too slow for the guards of real specs, and too deep.
"""

import re
from typing import Any, NamedTuple

import pyparsing as pp

from cyclone_py import limits
from cyclone_py.diagnostics import Code
from cyclone_py.syntax import tree
from cyclone_py.syntax.elements import WORD, Mistake, checked_name, mistake
from cyclone_py.syntax.keywords import MARK, RESERVED, marked
from cyclone_py.syntax.kinds import ASSIGNMENTS, LiteralKind, Operator, QuantifierKind, UnaryOperator
from cyclone_py.syntax.lexical import CHAR, STRING
from cyclone_py.syntax.tree import Expr, Name

EXPRESSION = "an expression"
# Loosest first. Assignments parse as operators so that a misplaced one gets its own message.
_LEVELS = (
    " ".join(ASSIGNMENTS), "leadsto", "?", "=>", "||", "&&", "until", "|", "&", "^", "== !=", "< <= > >=", "+ -",
    "* / %", "**", "<< >>",
)  # fmt: skip
_LEVEL = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs.split()}
_BINARY = {marked(each) if each.isalpha() else each.value: (each, _LEVEL[each]) for each in Operator}
_PREFIXES = {marked(each) if each.isalpha() else each.value: each for each in UnaryOperator}
_BUILT_IN = ("one", "initial", "fresh", "prev")

_OPERAND = re.compile(
    rf"\s*+(?:(?P<word>{WORD})|(?P<number>(?>0x[0-9a-fA-F]+|0b[01]+|\d+(?:\.\d+)?)(?!\w))|(?P<group>\()"
    rf"|(?P<sign>[!~]|\+(?!\+)|-(?![->]))|(?P<literal>#\s*{WORD}|{STRING}|{CHAR})|(?P<temporal>{MARK}\w+))"
)
# An operator, or whatever else can follow an operand.
_FOLLOWER = re.compile(rf"\s*+(\|\|?|&&?|=[=>]?|!=|<<?=?|>>?=?|\*[*=]?|/=?|\+[+=]?|-[-=>]?|{MARK}?\w+|.|)")
_SUFFIXES = frozenset(("(", "[", ".", "at", "++", "--"))


class Expression(pp.Token):
    """Yields one expression. `bindings` reads what stands in a quantifier's parentheses."""

    def __init__(self, bindings: pp.ParserElement) -> None:
        super().__init__()
        self.set_name(EXPRESSION)
        self.bindings = bindings
        self.mayIndexError = False

    def recurse(self) -> list[pp.ParserElement]:
        return [self.bindings]

    def parseImpl(self, instring: str, loc: int, do_actions: bool = True) -> tuple[int, Any]:
        if not _OPERAND.match(instring, loc):
            raise pp.ParseException(instring, loc, self.errmsg, self)
        reader = _Reader(instring, loc, self.bindings)
        expression = reader.expression()
        return reader.last_end, [expression]


class _OpenChain(NamedTuple):
    """Operators of one level whose last operand is still to come."""

    level: int
    operands: list[Expr]
    operators: list[Operator]

    def closed(self, last: Expr) -> Expr:
        return tree.Chain((*self.operands, last), tuple(self.operators), self.operands[0].start, last.end)


def prefixed(text: str, prefixes: list[Name], operand: Expr) -> Expr:
    if len(prefixes) > limits.NESTING:
        message = f"more prefix operators than the nesting limit of {limits.NESTING}"
        raise mistake(text, prefixes[0].start, message, Code.LIMIT)
    for prefix in reversed(prefixes):
        operand = tree.Unary(_PREFIXES[prefix.text], operand, prefix.start, operand.end)
    return operand


def _literal_kind(text: str) -> LiteralKind:
    if text.isdigit():
        return LiteralKind.INT
    if not text[0].isdigit():
        return {"#": LiteralKind.MEMBER, '"': LiteralKind.STRING, "'": LiteralKind.CHAR}[text[0]]
    return {"0x": LiteralKind.HEX, "0b": LiteralKind.BINARY}.get(text[:2], LiteralKind.REAL)


class _Reader:
    """After each operand, `ahead` is the token that follows it, which ends at `ahead_end`."""

    def __init__(self, text: str, at: int, bindings: pp.ParserElement) -> None:
        self.text, self.bindings = text, bindings
        self.last_end, self.ahead, self.ahead_end = at, "", at

    def _move_to(self, end: int) -> None:
        found = _FOLLOWER.match(self.text, end)
        assert found
        self.last_end, self.ahead, self.ahead_end = end, found[1], found.end()

    def _missing(self, wanted: str, at: int) -> Mistake:
        return Mistake(self.text, tree.Missing(wanted, at))

    def _close(self, bracket: str) -> int:
        if self.ahead != bracket:
            raise self._missing(f"'{bracket}'", self.ahead_end - len(self.ahead))
        self._move_to(self.ahead_end)
        return self.last_end

    def expression(self, loosest: int = 0) -> Expr:
        """Reads on from `ahead_end`, through the operators of this level and the tighter ones."""
        chains: list[_OpenChain] = []
        operand = self._operand()
        while True:
            operator, level = _BINARY.get(self.ahead) or (None, _LEVEL["?"] if self.ahead == "?" else -1)
            while chains and chains[-1].level > level:
                operand = chains.pop().closed(operand)
            if level < loosest:
                return operand
            if operator is None:
                operand = self._conditional(operand)
                continue
            if chains and chains[-1].level == level:
                chains[-1].operands.append(operand)
                chains[-1].operators.append(operator)
            else:
                chains.append(_OpenChain(level, [operand], [operator]))
            operand = self._operand()

    def _conditional(self, last: Expr) -> Expr:
        branches = []
        while self.ahead == "?":
            branches.append((last, self.expression()))
            if self.ahead != ":":
                raise self._missing("':'", self.ahead_end - len(self.ahead))
            last = self.expression(_LEVEL["?"] + 1)
        return tree.Conditional(tuple(branches), last, branches[0][0].start, last.end)

    def _operand(self) -> Expr:
        found = _OPERAND.match(self.text, self.ahead_end)
        if not found:
            raise self._missing(EXPRESSION, self.ahead_end)
        kind = found.lastgroup or ""
        text, (start, end) = found[kind], found.span(kind)
        if kind == "word":
            self._move_to(end)
            if self.ahead in _SUFFIXES or text in RESERVED:
                return self._stepped(self._after_word(Name(text, start, end)))
            return Name(text, start, end)
        if kind in ("number", "literal"):
            self._move_to(end)
            return tree.Literal(_literal_kind(text), text, start, end)
        self.ahead_end = end
        if kind == "group":
            return self._stepped(self.expression()._replace(start=start, end=self._close(")")))
        if kind == "sign":
            return self._signed(Name(text, start, end))
        if text not in _PREFIXES:
            raise self._missing(EXPRESSION, start)
        return prefixed(self.text, [Name(text, start, end)], self.expression(_LEVEL[Operator.UNTIL] + 1))

    def _signed(self, first: Name) -> Expr:
        signs = [first]
        while (found := _OPERAND.match(self.text, self.ahead_end)) and found["sign"]:
            signs.append(Name(found["sign"], *found.span("sign")))
            self.ahead_end = found.end()
        return prefixed(self.text, signs, self._operand())

    def _stepped(self, operand: Expr) -> Expr:
        if self.ahead not in ("++", "--"):
            return operand
        return tree.Unary(UnaryOperator(self.ahead), operand, operand.start, self._close(self.ahead))

    def _name(self, at: int) -> Name:
        found = _OPERAND.match(self.text, at)
        if not found or not found["word"]:
            raise self._missing("a name", at)
        self._move_to(found.end())
        return checked_name(self.text, Name(found["word"], *found.span("word")))

    def _after_word(self, word: Name) -> Expr:
        if word.text in ("true", "false"):
            return tree.Literal(LiteralKind.BOOL, *word)
        if word.text == "at":
            return tree.At(None, None, self._name(word.end), word.start, self.last_end)
        if word.text in RESERVED and (word.text not in _BUILT_IN or self.ahead != "("):
            raise self._missing(EXPRESSION, word.start)
        if self.ahead != "(":
            return self._access(word)
        if word.text in tuple(QuantifierKind) and re.compile(rf"\s*{WORD}\s*:").match(self.text, self.ahead_end):
            return self._quantifier(word)
        return tree.Call(word, self._arguments(), word.start, self._close(")"))

    def _arguments(self) -> tuple[Expr, ...]:
        if not _OPERAND.match(self.text, self.ahead_end):
            self._move_to(self.ahead_end)
            return ()
        arguments = [self.expression()]
        while self.ahead == ",":
            arguments.append(self.expression())
        return tuple(arguments)

    def _indices(self) -> tuple[Expr, ...]:
        indices = []
        while self.ahead == "[":
            indices.append(self.expression())
            self._close("]")
        return tuple(indices)

    def _access(self, name: Name) -> Expr:
        """A name with its indices, and then a field with its own, or `at` and a node."""
        indices = self._indices()
        if self.ahead not in (".", "at"):
            return tree.Access(name, None, indices, name.start, self.last_end) if indices else name
        if len(indices) > 1:
            raise mistake(self.text, name.start, "a machine's instances have one index")
        instance = indices[0] if indices else None
        if self.ahead == "at":
            return tree.At(name, instance, self._name(self.ahead_end), name.start, self.last_end)
        return tree.Access(name, self._name(self.ahead_end), self._indices(), name.start, self.last_end, instance)

    def _quantifier(self, head: Name) -> Expr:
        # The public `try_parse` gives only the end, and drops what was read.
        end, (bindings,) = self.bindings._parse(self.text, self.ahead_end)
        self.ahead_end = end
        body = self.expression()
        for binding in reversed(bindings):
            body = tree.Quantifier(QuantifierKind(head.text), binding, body, head.start, body.end)
        return body
