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
from typing import Annotated, Any, ParamSpec, TypeAlias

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


def compiled(kernel: Callable[P, int]) -> Callable[P, int]:
    """The kernel as machine code, which takes its arguments by position and runs without the GIL."""
    return _compiled(kernel)


@cache
def _library(module: str) -> Library:
    """A module's kernels are compiled together, which takes less time than one by one."""
    return Library(module_text(sys.modules[module]))


@cache
def _compiled(kernel: Callable[..., int]) -> Callable[..., int]:
    kinds = list(parameter_kinds(kernel).values())
    prototype = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * len(kinds))
    function = prototype(_library(kernel.__module__).address(kernel.__name__))

    def call(*arguments: Any) -> int:
        records: list[array[int]] = []
        words = [_word(argument, kind, records) for argument, kind in zip(arguments, kinds, strict=True)]
        return int(function(*words))

    return call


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
