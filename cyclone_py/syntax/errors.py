"""Words a syntax error, with its mend where one is likely."""

import re

from cyclone_py.diagnostics import Code, Edit, Problems, closest
from cyclone_py.source import Span
from cyclone_py.syntax import tree
from cyclone_py.syntax.elements import CLOSING_BRACE, SEMICOLON
from cyclone_py.syntax.keywords import CONTEXTUAL, MARK, RESERVED

# Reserved words that no rule of the grammar has.
_UNUSED = frozenset("_ bvdisplay char debug detect global log native output precision timeout trace xor".split())  # noqa: SIM905


class SyntaxErrors:
    """`text` is the cleaned text. A line with a stray character has been reported already."""

    def __init__(self, problems: Problems, text: str, stray_lines: set[int]) -> None:
        self.problems, self.source, self.text, self.stray_lines = problems, problems.source, text, stray_lines

    def report(self, error: tree.Missing | tree.Refused) -> None:
        from cyclone_py.syntax.habits import recognise

        found = re.compile(rf"\s*({MARK}?\w+|[-+*/=<>!&|]+|\S)").match(self.text, error.at)
        gap = Span(*[len(self.text[: error.at].rstrip())] * 2)
        token = Span(*found.span(1)) if found else gap
        if self.source.line_of(token.start) in self.stray_lines:
            return
        if isinstance(error, tree.Refused) and (error.code is not Code.SYNTAX or self._is_sign(token)):
            self.problems.add(error.code, token, error.message)
        elif habit := recognise(self.text, self.source.text, token.start):
            edit = None if habit.mend is None else Edit(habit.span, habit.mend)
            self.problems.add(Code.SYNTAX, habit.span, habit.message, edit)
        elif isinstance(error, tree.Refused):
            self.problems.add(error.code, token, error.message)
        else:
            self._missing(error.wanted, token, gap)

    def _is_sign(self, token: Span) -> bool:
        return self.text[token.start : token.end] in ("->", "=>")

    def _missing(self, wanted: str, token: Span, gap: Span) -> None:
        """`gap` is the empty place after the last token that fitted."""
        add, shown = self.problems.add, self.source.quote(token, 40)
        comment = re.compile(r"[ \t]*(//)[ \t]*[\w(][^\r\n;]{0,20};").match(self.source.text, gap.end)
        if wanted == SEMICOLON and comment:
            slashes = Span(*comment.span(1))
            message = "'//' begins a comment, which hides the rest of the line; '/' divides ints and rounds down"
            add(Code.SYNTAX, slashes, message, Edit(slashes, "/"))
        elif not shown:
            edit = Edit(gap, "\n}") if wanted == CLOSING_BRACE else None
            add(Code.SYNTAX, gap, f"expected {wanted}, but the file ends", edit)
        elif shown == '"' and not re.compile('"~*"').match(self.text, token.start):
            add(Code.SYNTAX, token, "this string is never closed")
        elif keyword := self._misspelt(before := self._word_before(gap)):
            message = f"expected {wanted}, found '{shown}'; did you mean '{keyword}' before it?"
            add(Code.SYNTAX, before, message, Edit(before, keyword))
        elif keyword := self._misspelt(token):
            add(
                Code.SYNTAX,
                token,
                f"expected {wanted}, found '{shown}'; did you mean '{keyword}'?",
                Edit(token, keyword),
            )
        elif wanted == SEMICOLON:
            is_line_end = self.source.line_of(token.start) > self.source.line_of(gap.start)
            is_likely = is_line_end or shown == "}" or shown in RESERVED | CONTEXTUAL
            edit = Edit(gap, ";") if is_likely else None
            add(Code.SYNTAX, gap if is_line_end else token, f"expected {wanted}, found '{shown}'", edit)
        else:
            add(Code.SYNTAX, token, f"expected {wanted}, found '{shown}'")

    def _word_before(self, gap: Span) -> Span:
        found = re.compile(rf"{MARK}?\w*$").search(self.text, max(0, gap.end - 40), gap.end)
        return Span(*found.span()) if found else gap

    def _misspelt(self, token: Span) -> str | None:
        """The keyword that was meant. A word that the spec uses as a name is none."""
        word, keywords = self.source.quote(token), RESERVED | CONTEXTUAL
        if len(word) < 4 or not word.isalpha() or word in keywords:
            return None
        if re.search(rf"\b{word}\s*[-+*/=<>;,.)\[]|(?:node|state)\s+{word}\b", self.text):
            return None
        return closest(word, sorted(each for each in keywords - _UNUSED if abs(len(each) - len(word)) < 2))
