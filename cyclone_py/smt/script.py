"""A script that grows."""

from cyclone_py.smt.printer import Printer, arbitrary_function
from cyclone_py.smt.text import sort_name


class Script:
    def __init__(self, printer: Printer) -> None:
        self._printer = printer
        self._lines: list[str] = []
        self._functions: set[str] = set()
        self._literals: dict[str, str] = {}
        # The characters written so far.
        self.size = 0

    def write(self, *lines: str) -> None:
        self._lines += lines
        self.size += sum(map(len, lines))

    def require(self, formula: str) -> None:
        self.write(f"(assert {formula})")

    def literal(self, formula: str) -> str:
        """A Bool that implies the formula, and the same one each time."""
        if formula not in self._literals:
            literal = self._literals[formula] = f"|case {len(self._literals)}|"
            self.write(f"(declare-const {literal} Bool)", f"(assert (=> {literal} {formula}))")
        return self._literals[formula]

    def take(self) -> str:
        """The commands since the last call."""
        head = []
        for name, sort in map(arbitrary_function, self._printer.undefined):
            if name not in self._functions:
                self._functions.add(name)
                head.append(f"(declare-fun {name} ({sort_name(sort)}) {sort_name(sort)})")
        lines, self._lines = self._lines, []
        return "\n".join([*head, *lines])
