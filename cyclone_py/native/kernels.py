"""Runs a kernel as machine code. A kernel is a plain Python function, so a loop is written once for both speeds.

Its parameters are ints, arrays of the types below, and NamedTuples of those; its locals and its result are ints.
It may use `if`, `while`, `for` over a `range` with step 1, `+ - * & | ^ << >> ~`, `//` and `%` of numbers that are
not negative, comparisons, `and`, `or` and `not` of conditions, its module's int constants, other kernels,
and as an argument `a[i:]`, which is a view as it is of a memoryview.
Machine code checks nothing: every number must fit 64 bits, and every index its array.
"""

import ctypes
import sys
from array import array
from collections.abc import Callable, MutableSequence, Sequence
from functools import cache
from typing import Annotated, Any, ParamSpec, TypeAlias, cast

from cyclone_py.native.jit import Library
from cyclone_py.native.kernel_code import Elements, Kind, Record, module_text, parameter_kinds

P = ParamSpec("P")

Int32s: TypeAlias = Annotated[MutableSequence[int], Elements(32)]
Int64s: TypeAlias = Annotated[MutableSequence[int], Elements(64)]

# The addresses of functions that take three arrays. Only machine code can call them.
Functions: TypeAlias = Annotated[Sequence[Any], Elements(64)]


def prefetch(_elements: Sequence[int], _position: int) -> int:
    """A hint that the element will soon be read."""
    return 0


def int32s(length: int, value: int = 0) -> "array[int]":
    return array("i", [value]) * length


def int64s(length: int, value: int = 0) -> "array[int]":
    return array("q", [value]) * length


class Compiled:
    """A kernel as machine code, which takes its arguments by position and runs without the GIL.

    Those that are given first are turned into words once, and not at every call.
    """

    def __init__(self, kernel: Callable[..., int], *first: Any) -> None:
        kinds = list(parameter_kinds(kernel).values())
        self._function, self._kinds = _function(kernel), kinds[len(first) :]
        # The words are addresses within these.
        self._first, self._records = first, list["array[int]"]()
        self._words = [_word(argument, kind, self._records) for argument, kind in zip(first, kinds)]

    def __call__(self, *rest: Any) -> int:
        records: list[array[int]] = []
        words = [_word(argument, kind, records) for argument, kind in zip(rest, self._kinds, strict=True)]
        return int(self._function(*self._words, *words))


def compiled(kernel: Callable[P, int]) -> Callable[P, int]:
    return cast(Callable[P, int], Compiled(kernel))


@cache
def _library(module: str) -> Library:
    """A module's kernels are compiled together, which takes less time than one by one."""
    return Library(module_text(sys.modules[module]))


@cache
def _function(kernel: Callable[..., int]) -> Callable[..., int]:
    prototype = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * len(parameter_kinds(kernel)))
    return prototype(_library(kernel.__module__).address(kernel.__name__))


def _word(argument: Any, kind: Kind, records: "list[array[int]]") -> int:
    """An array is passed as its address, and a record as the address of its fields' words, which `records` keeps."""
    if isinstance(kind, Record):
        records.append(array("q", [_word(*field, records) for field in zip(argument, kind.fields.values())]))
        return records[-1].buffer_info()[0]
    if isinstance(kind, Elements):
        if argument.itemsize * 8 != kind.bits:
            raise TypeError(f"a kernel wants an array of {kind.bits}-bit ints")
        if isinstance(argument, memoryview):
            return ctypes.addressof(ctypes.c_char.from_buffer(argument))
        return int(argument.buffer_info()[0])
    return int(argument)
