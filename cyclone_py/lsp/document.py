"""One version of an open file, and the map between the editor's positions and offsets."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property

from lsprotocol import types
from pygls.workspace import PositionCodec

from cyclone_py.source import Excerpt, Source, Span, Spanned
from cyclone_py.syntax.elements import WORD
from cyclone_py.syntax.lexical import PROSE
from cyclone_py.syntax.tree import Name

_BYTE_ORDER_MARK = "\ufeff"
# Stands for each character of a comment or a string. Regular expressions take it for a space.
_FILLER = "\x1f"


class Document:
    def __init__(self, uri: str, text: str, version: int | None, codec: PositionCodec) -> None:
        self.uri, self.text, self.version, self.codec = uri, text, version, codec
        # An editor that sends the mark also counts it, so it becomes a space and every offset is kept.
        self.source = Source(uri, " " + text[1:] if text.startswith(_BYTE_ORDER_MARK) else text)

    @property
    def is_checks_file(self) -> bool:
        return self.uri.lower().endswith(".checks")

    @cached_property
    def _lines(self) -> list[str]:
        # Those of pygls also end at a form feed or U+2028, which the protocol's do not.
        first, *others = self.source.lines
        return [line + "\n" for line in (self.text[: len(first)], *others)]

    def offset(self, position: types.Position) -> int:
        if position.line >= len(self._lines):
            return len(self.text)
        column = self.codec.position_from_client_units(self._lines, position).character
        return self.source.start_of(position.line + 1) + min(column, len(self.source.lines[position.line]))

    def range(self, span: Spanned) -> types.Range:
        return self.range_of(self.source.excerpt(span))

    def range_of(self, at: Excerpt) -> types.Range:
        return types.Range(self._position(at.line, at.column), self._position(at.end_line, at.end_column))

    def _position(self, line: int, column: int) -> types.Position:
        position = types.Position(line - 1, column - 1)
        # The codec walks along the line, and a generated spec may be one long line.
        if self._lines[position.line].isascii():
            return position
        return self.codec.position_to_client_units(self._lines, position)

    @cached_property
    def code(self) -> str:
        """The text with its comments and strings blanked."""
        return re.sub(PROSE, lambda found: _FILLER * len(found[0]), self.source.text)

    def follows_prose(self, offset: int) -> bool:
        return self.code.endswith(_FILLER, 0, offset)

    def word_at(self, offset: int) -> Name | None:
        """The word of code that the offset is in or next to."""
        words = self._words
        after = bisect_right(words, offset, key=lambda word: word.start)
        return words[after - 1] if after and offset <= words[after - 1].end else None

    @cached_property
    def _words(self) -> list[Name]:
        return [Name(found[0], *found.span()) for found in re.finditer(rf"\b{WORD}", self.code)]

    def block_at(self, offset: int) -> Span:
        """The innermost pair of braces around the offset. One that is never closed reaches to the end."""
        braces, openings, closings = self._blocks
        start = openings[bisect_left(braces, offset)]
        return Span(max(start, 0), closings.get(start, len(self.code)))

    @cached_property
    def _blocks(self) -> tuple[list[int], list[int], dict[int, int]]:
        """Where the braces are, which is open in each stretch between them (-1 for none), and where each closes."""
        braces = [found.start() for found in re.finditer("[{}]", self.code)]
        stack, openings, closings = [-1], [-1], dict[int, int]()
        for brace in braces:
            if self.code[brace] == "{":
                stack.append(brace)
            elif len(stack) > 1:
                closings[stack.pop()] = brace
            openings.append(stack[-1])
        return braces, openings, closings
