"""Small pyparsing building blocks that the grammars share."""

import re
from collections.abc import Callable
from typing import Any

import pyparsing as pp

from cyclone_py.diagnostics import Code
from cyclone_py.syntax.keywords import RESERVED, marked
from cyclone_py.syntax.tree import Broken, Missing, Name, Refused

WORD = r"[A-Za-z_]\w*+"
ITEM_WORDS = "abstract|normal|start|final|node|state|edge|trans|transition|invariant|goal|function|record|machine"
FAIRNESS = r"(?:(?:strong\s+)?fair\s+)"
# The starts of items whose first word is not reserved.
_FREE_ITEM = rf"(?:property|fair|strong|committed|{marked('chan')})(?=\s+\w)"


class Mistake(pp.ParseSyntaxException):
    """Raised by a parse action that knows what is wrong."""

    def __init__(self, text: str, error: Missing | Refused) -> None:
        super().__init__(text, error.at, "")
        self.error = error


def mistake(text: str, at: int, message: str, code: Code = Code.SYNTAX) -> Mistake:
    return Mistake(text, Refused(code, message, at))


def error_of(raised: pp.ParseBaseException) -> Missing | Refused:
    if isinstance(raised, Mistake):
        return raised.error
    # pyparsing hands over the wanted element's name only inside its own message.
    return Missing(raised.msg.removeprefix("Expected "), raised.loc)


def build(element: pp.ParserElement, name: str, make: Callable[..., Any]) -> pp.ParserElement:
    """Call `make` with the element's tokens, and put its result in their place."""
    return element.set_name(name).set_parse_action(lambda _text, _at, tokens: [make(*tokens)])


def forward(name: str) -> pp.Forward:
    element = pp.Forward()
    element.set_name(name)
    return element


def skip(text: str) -> pp.ParserElement:
    return pp.Literal(text).set_name(f"'{text}'").suppress()


def token(pattern: str, name: str) -> pp.ParserElement:
    """Yields a Name, so that the token's place is known."""
    return _located(pp.Regex(pattern).set_name(name))


def mark(text: str) -> pp.ParserElement:
    """A punctuation token."""
    return _located(pp.Literal(text).set_name(f"'{text}'"))


def _located(element: pp.ParserElement) -> pp.ParserElement:
    return element.set_parse_action(lambda _text, at, found: Name(found[0], at, at + len(found[0])))


def _keyword(choices: str) -> pp.ParserElement:
    # Compiling regular expressions is most of what building the grammar costs.
    return pp.Keyword(choices, pp.alphanums + "_$") if choices.isidentifier() else pp.Regex(rf"(?:{choices})\b")


def word(choices: str) -> pp.ParserElement:
    return _located(_keyword(choices).set_name("'" + choices.replace("|", "' or '") + "'"))


def skip_word(choices: str) -> pp.ParserElement:
    return _keyword(choices).set_name(f"'{choices.split('|')[0]}'").suppress()


def maybe(element: pp.ParserElement, default: object = None) -> pp.ParserElement:
    return pp.Opt(element, default=default).set_name("an optional part")


def many(element: pp.ParserElement) -> pp.ParserElement:
    """Yields one tuple."""
    return build(pp.ZeroOrMore(element), "a sequence", lambda *items: items)


def listed(element: pp.ParserElement) -> pp.ParserElement:
    """One or more, with commas between. Yields one tuple."""
    more = pp.ZeroOrMore((skip(",") - element).set_name("more"))
    return build(element + more, element.name, lambda *items: items)


def refuse(pattern: str, message: str) -> pp.ParserElement:
    """Text that is recognised only to explain why it is wrong."""

    def fail(text: str, at: int, _tokens: pp.ParseResults) -> None:
        raise mistake(text, at, message)

    return pp.Regex(pattern).set_name("a mistake").set_parse_action(fail)


def checked_name(text: str, name: Name) -> Name:
    if name.text in RESERVED:
        raise mistake(text, name.start, f"'{name.text}' is reserved and cannot be a name")
    return name


def plain_name() -> pp.ParserElement:
    def make(text: str, at: int, found: pp.ParseResults) -> Name:
        return checked_name(text, Name(found[0], at, at + len(found[0])))

    return pp.Regex(WORD).set_name("a name").set_parse_action(make)


class Recover(pp.ParseElementEnhance):
    """Turns a syntax error into a Broken node and skips ahead, so that later errors are found too.

    Text that matches `ends` is no error: it ends the enclosing sequence.
    """

    def __init__(self, element: pp.ParserElement, ends: str, resume: Callable[[str, int, int], int]) -> None:
        super().__init__(element)
        self.set_name(element.name)
        self.ends = ends
        self.resume = resume

    def parseImpl(self, instring: str, loc: int, do_actions: bool = True) -> tuple[int, Any]:
        if re.compile(self.ends).match(instring, loc):
            raise pp.ParseException(instring, loc, self.errmsg, self)
        try:
            return super().parseImpl(instring, loc, do_actions)  # type: ignore[no-any-return, no-untyped-call]
        except pp.ParseBaseException as error:
            end = self.resume(instring, loc, error.loc)
            return end, [Broken(error_of(error), loc, end)]


def after_statement(text: str, start: int, error: int) -> int:
    """Where the statement that begins at `start` seems to end."""
    depth, header = 0, re.compile(r"for\s*\([^(){}]*\)").match(text, start)
    start = header.end() - 1 if header else start
    for found in re.compile(rf"[;{{}}]|(?m:^[ \t]*(?:{ITEM_WORDS}|check|enumerate)\b)").finditer(text, start + 1):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if depth < 0 or len(found[0]) > 1:
            return found.start()
        if depth == 0 and found.end() > error and not re.compile(r"\s*else\b").match(text, found.end()):
            return found.end()
    return len(text)


def after_item(text: str, start: int, error: int) -> int:
    """Where the next declaration, node, edge, invariant or goal seems to begin."""
    return _next_item(text, start, error, in_machine=False)


def after_member(text: str, start: int, error: int) -> int:
    """Likewise inside a machine, whose closing brace ends the search."""
    return _next_item(text, start, error, in_machine=True)


def _next_item(text: str, start: int, error: int, *, in_machine: bool) -> int:
    starts = rf"(?:(?<=[;}}])|(?m:^))\s*+(?=({ITEM_WORDS}|const|{_FREE_ITEM})\b|(?:int|real|bool|bv|enum|typedef)\b)"
    # After an error in a machine's heading, its members are no items of the graph.
    skips_block = bool(re.compile(rf"{FAIRNESS}?machine\b").match(text, start))
    depth = 0
    for found in re.compile(rf"[{{}}]|{starts}").finditer(text, start):
        if found[0] in ("{", "}"):
            depth += 1 if found[0] == "{" else -1
            if depth < 0 and in_machine:
                return found.start()
        elif found.end() >= max(error, start + 1) and (depth <= 0 or (found[1] and not skips_block)):
            return found.end()
    last_brace = text.rfind("}")
    return last_brace if last_brace > start and last_brace >= error else len(text)
