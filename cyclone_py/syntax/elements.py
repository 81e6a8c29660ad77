"""Small pyparsing building blocks that the grammars share."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

import pyparsing as pp

from cyclone_py.diagnostics import Code
from cyclone_py.syntax.keywords import RESERVED, marked
from cyclone_py.syntax.tree import Broken, Missing, Name, Refused

WORD = r"[A-Za-z_]\w*+"
# The names of two terminals, whose absence has a mend.
SEMICOLON, CLOSING_BRACE = "';'", "'}'"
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


class _Terminal(pp.Token):
    """Yields a Name, so that the token's place is known, or nothing. It costs a third of a Regex with an action."""

    def __init__(self, pattern: str, name: str, *, is_kept: bool, is_name: bool = False) -> None:
        super().__init__()
        self.set_name(name)
        self.pattern, self.is_kept, self.is_name = pattern, is_kept, is_name
        self.mayIndexError = False

    @cached_property
    def regex(self) -> re.Pattern[str]:
        # Compiling would be most of what building the grammar costs, and a spec uses few of the terminals.
        return re.compile(self.pattern)

    def parseImpl(self, instring: str, loc: int, do_actions: bool = True) -> tuple[int, Any]:
        found = self.regex.match(instring, loc)
        if not found:
            raise pp.ParseException(instring, loc, self.errmsg, self)
        if not self.is_kept:
            return found.end(), []
        name = Name(found[0], loc, found.end())
        return name.end, [checked_name(instring, name) if self.is_name else name]


def skip(text: str) -> pp.ParserElement:
    return _Terminal(re.escape(text), f"'{text}'", is_kept=False)


def skip_match(pattern: str, name: str) -> pp.ParserElement:
    return _Terminal(pattern, name, is_kept=False)


def skip_word(choices: str) -> pp.ParserElement:
    return skip_match(rf"(?:{choices})\b", f"'{choices.split('|')[0]}'")


def token(pattern: str, name: str) -> pp.ParserElement:
    return _Terminal(pattern, name, is_kept=True)


def mark(text: str) -> pp.ParserElement:
    """A punctuation token."""
    return token(re.escape(text), f"'{text}'")


def word(choices: str) -> pp.ParserElement:
    return token(rf"(?:{choices})\b", "'" + choices.replace("|", "' or '") + "'")


def plain_name() -> pp.ParserElement:
    return _Terminal(WORD, "a name", is_kept=True, is_name=True)


def _first_terminal(element: pp.ParserElement) -> _Terminal | None:
    while isinstance(element, pp.And | pp.OneOrMore):
        element = element.recurse()[0]
    return element if isinstance(element, _Terminal) else None


class _Optional(pp.Opt):
    """Looks at the first token before it tries, since pyparsing finds a part absent by a costly exception."""

    def __init__(self, element: pp.ParserElement, absent: list[object]) -> None:
        super().__init__(element, *absent)
        self.set_name("an optional part")
        self.first, self.absent = _first_terminal(element), absent

    def parseImpl(self, instring: str, loc: int, do_actions: bool = True) -> tuple[int, Any]:
        if self.first and not self.first.regex.match(instring, loc):
            return loc, self.absent
        return super().parseImpl(instring, loc, do_actions)


def maybe(element: pp.ParserElement, default: object = None) -> pp.ParserElement:
    return _Optional(element, [default])


def repeated(element: pp.ParserElement) -> pp.ParserElement:
    """Yields the tokens of each occurrence, if there is any."""
    return _Optional(pp.OneOrMore(element), [])


def many(element: pp.ParserElement) -> pp.ParserElement:
    """Yields one tuple."""
    return build(repeated(element), "a sequence", lambda *items: items)


def listed(element: pp.ParserElement) -> pp.ParserElement:
    """One or more, with commas between. Yields one tuple."""
    return build(element + repeated((skip(",") - element).set_name("more")), element.name, lambda *items: items)


def refuse(pattern: str, message: str) -> pp.ParserElement:
    """Text that is recognised only to explain why it is wrong."""

    def fail(text: str, at: int, _tokens: pp.ParseResults) -> None:
        raise mistake(text, at, message)

    return pp.Regex(pattern).set_name("a mistake").set_parse_action(fail)


def checked_name(text: str, name: Name) -> Name:
    if name.text in RESERVED:
        raise mistake(text, name.start, f"'{name.text}' is reserved and cannot be a name")
    return name


class Recover(pp.ParseElementEnhance):
    """Turns a syntax error into a Broken node and skips ahead, so that later errors are found too.

    Text that matches `ends` is no error: it ends the enclosing sequence. If skipping leads to text that
    matches `lost`, the enclosing element cannot end well, so the error is handed up as its cause.
    """

    def __init__(
        self, element: pp.ParserElement, ends: str, resume: Callable[[str, int, int], int], lost: str = "(?!)"
    ) -> None:
        super().__init__(element)
        self.set_name(element.name)
        self.ends, self.resume, self.lost = ends, resume, lost

    def parseImpl(self, instring: str, loc: int, do_actions: bool = True) -> tuple[int, Any]:
        if re.compile(self.ends).match(instring, loc):
            raise pp.ParseException(instring, loc, self.errmsg, self)
        try:
            return super().parseImpl(instring, loc, do_actions)  # type: ignore[no-any-return, no-untyped-call]
        except pp.ParseBaseException as error:
            end = self.resume(instring, loc, error.loc)
            if re.compile(self.lost).match(instring, end):
                raise Mistake(instring, error_of(error)) from None
            return end, [Broken(error_of(error), loc, end)]


def after_statement(text: str, start: int, error: int) -> int:
    """Where the statement that begins at `start` seems to end."""
    depth, header = 0, re.compile(r"for\s*\([^(){}]*\)").match(text, start)
    start = header.end() - 1 if header else start
    for found in re.compile(
        rf"[;{{}}]|(?m:^[ \t]*(?:{ITEM_WORDS})\b)|\b(?:check|enumerate)\s+(?:for|each|upto)\b"
    ).finditer(text, start + 1):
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
