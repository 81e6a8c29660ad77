"""Large arrays of ints, whose pages cost nothing until they are touched."""

import mmap
import sys
from collections.abc import MutableSequence
from contextlib import suppress
from typing import Literal, TypeAlias, cast

Typecode: TypeAlias = Literal["i", "q"]

_BYTES = {"i": 4, "q": 8}
_FIRST_LENGTH, _GROWTH = 1 << 23, 8


def zeros(typecode: Typecode, length: int, *, fills_up: bool = False) -> MutableSequence[int]:
    """A memoryview. Raises MemoryError."""
    size = max(length, 1) * _BYTES[typecode]
    try:
        if sys.platform == "win32":
            pages = mmap.mmap(-1, size)
        else:
            pages = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    except OSError as error:
        raise MemoryError from error
    if sys.platform == "linux" and fills_up:
        # Huge pages spare it most page faults and TLB misses. A kernel may be built without them.
        with suppress(OSError):
            pages.madvise(mmap.MADV_HUGEPAGE)
    return cast(MutableSequence[int], memoryview(pages).cast(typecode))


class Growing:
    """It grows in a few large steps, the last of them early, so that no copy nearly doubles the memory in use."""

    def __init__(self, typecode: Typecode, most_length: int) -> None:
        self._typecode, self._most_length = typecode, most_length
        self.view = zeros(typecode, min(_FIRST_LENGTH, most_length), fills_up=True)

    def reserve(self, length: int, used: int) -> None:
        if length > len(self.view):
            roomy = _GROWTH * length
            if _GROWTH * roomy >= self._most_length:
                roomy = max(self._most_length, length)
            view = zeros(self._typecode, roomy, fills_up=True)
            view[:used] = self.view[:used]
            self.view = view
