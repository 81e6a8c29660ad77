"""LLVM IR as text: a module, and the instructions of one of its functions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from cyclone_py.native.layout import Layout, Unsupported, signed

# Every function takes a state's words, an array to write to, and a cursor, whose entries these number.
PARAMETERS = "ptr %state, ptr %out, ptr %cursor"
USED, FUEL = range(2)
# What a function returns. It gives up where machine words cannot be trusted, or its loops have burnt all the fuel.
DONE, FOUND, GAVE_UP = range(3)

_DECLARATIONS = [
    "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)",
    *(f"declare {{i64, i1}} @llvm.s{name}.with.overflow.i64(i64, i64)" for name in ("add", "sub", "mul")),
]
_MOST_LINES = 1_000_000
# LLVM's optimiser takes time that grows faster than a function does.
_MOST_LINES_OPTIMISED = 6_000
_MOST_WORDS_PRELOADED = 4


class Module:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.parts = list(_DECLARATIONS)
        self.line_count = 0
        self._tables: dict[tuple[int, ...], str] = {}
        self._functions = 0

    def table(self, numbers: Sequence[int]) -> str:
        """The name of a constant array of words."""
        key = tuple(numbers)
        if key not in self._tables:
            name = self._tables[key] = f"@table{len(self._tables)}"
            entries = ", ".join([f"i64 {signed(number)}" for number in key])
            self.parts.append(f"{name} = private constant [{len(key)} x i64] [{entries}]")
        return self._tables[key]

    def new_name(self) -> str:
        self._functions += 1
        return f"f{self._functions}"

    def text(self) -> str:
        return "\n".join(self.parts)


class Function:
    """`known` holds what has been computed on every way to the current instruction."""

    def __init__(self, module: Module, extra_parameters: int = 0) -> None:
        self.module, self.layout, self.name = module, module.layout, module.new_name()
        self.extras = [f"%extra{i}" for i in range(extra_parameters)]
        self.lines: list[str] = []
        self.known: dict[Any, Any] = {}
        self._allocations: list[str] = []
        for word in range(self.layout.words if self.layout.words <= _MOST_WORDS_PRELOADED else 0):
            self.word(word)

    def finish(self) -> str:
        """Add the function to its module, and give its name. Running off its end returns DONE."""
        parameters = ", ".join([PARAMETERS, *(f"i64 {each}" for each in self.extras)])
        effort = " optnone" if len(self.lines) > _MOST_LINES_OPTIMISED else ""
        self.module.parts += [
            f"define i64 @{self.name}({parameters}) nounwind noinline{effort} {{",
            *self._allocations,
            *self.lines,
            f"ret i64 {DONE}\ngive_up:\nret i64 {GAVE_UP}\n}}",
        ]
        self.module.line_count += len(self.lines)
        return self.name

    def emit(self, instruction: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def check_size(self) -> None:
        if self.module.line_count + len(self.lines) > _MOST_LINES:
            raise Unsupported("the code would be too long")

    def new_label(self) -> str:
        self.lines.append("")
        return f"b{len(self.lines)}"

    def jump(self, target: str, then: str) -> None:
        """End the current block with a jump, and begin the one called `then`."""
        self.lines.append(f"br label %{target}\n{then}:")

    def leave_unless(self, condition: str, wanted: bool, target: str) -> None:
        onwards = f"c{len(self.lines)}"
        yes, no = (onwards, target) if wanted else (target, onwards)
        self.lines.append(f"br i1 {condition}, label %{yes}, label %{no}\n{onwards}:")

    def give_up_if(self, condition: str | None) -> None:
        if condition:
            self.leave_unless(condition, False, "give_up")

    def return_now(self, status: int | str) -> None:
        self.lines.append(f"ret i64 {status}\nc{len(self.lines)}:")

    @contextmanager
    def skippable(self) -> Iterator[str]:
        """Code that may jump to the given label, which follows it. What it computes is forgotten there."""
        after, count = self.new_label(), len(self.known)
        yield after
        while len(self.known) > count:
            self.known.popitem()
        self.jump(after, after)

    def call(self, name: str, extras: Sequence[str] = (), state: str = "%state") -> str:
        arguments = "".join([f", i64 {each}" for each in extras])
        return self.emit(f"call i64 @{name}(ptr {state}, ptr %out, ptr %cursor{arguments})")

    @cached_property
    def scratch(self) -> str:
        """Room for a state and a word to spare."""
        self._allocations.append(f"%scratch = alloca [{self.layout.words + 1} x i64]")
        return "%scratch"

    def address(self, array: str, index: int | str) -> str:
        return self.emit(f"getelementptr i64, ptr {array}, i64 {index}") if index else array

    def load(self, array: str, index: int | str = 0) -> str:
        return self.emit(f"load i64, ptr {self.address(array, index)}")

    def store(self, value: int | str, array: str, index: int | str = 0) -> None:
        address = self.address(array, index)
        self.lines.append(f"store i64 {value}, ptr {address}")

    def word(self, index: int) -> str:
        """One of the state's words."""
        if index not in self.known:
            self.known[index] = self.load("%state", index)
        return str(self.known[index])

    def apply(self, operation: str, left: str, right: int | str, neutral: int | None = None) -> str:
        """An instruction on two words, unless the second is its neutral value."""
        if right == neutral:
            return left
        return self.emit(f"{operation} i64 {left}, {signed(right) if isinstance(right, int) else right}")

    def select(self, condition: str, then: int | str, otherwise: int | str, kind: str = "i64") -> str:
        return self.emit(f"select i1 {condition}, {kind} {then}, {kind} {otherwise}")

    def either(self, *conditions: str | None) -> str | None:
        """None stands for a condition that never holds."""
        found = None
        for condition in dict.fromkeys(conditions):
            if condition:
                found = self.emit(f"or i1 {found}, {condition}") if found else condition
        return found
