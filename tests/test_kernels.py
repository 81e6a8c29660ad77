"""A kernel gives the same result, and leaves the same arrays, in Python and as machine code."""

import importlib
import random
from array import array
from typing import NamedTuple

import pytest

from cyclone_py.native.kernels import Int32s, Int64s, compiled, int32s, int64s

pytest.importorskip("llvmlite")

LIMIT = 40


class Inner(NamedTuple):
    narrow: Int32s
    length: int


class Outer(NamedTuple):
    wide: Int64s
    inner: Inner


def mixed(a: int, b: int) -> int:
    return ((a * b - (a << 3)) ^ (~b >> 1)) + (a & b | -a) + (a * a) // 7 + (b * b) % 5 + (a < b) + (a >= b) * 2


def every_form(data: Outer, skip: int) -> int:
    """A docstring is no code."""
    total, other = 0, 1
    for index in range(1, data.inner.length):
        value = data.inner.narrow[index]
        if value == skip or (value > LIMIT and not index & 1):
            continue
        elif value <= -LIMIT and data.wide[index] != 0:
            break
        else:
            total, other = other, total + value
        data.wide[index] += mixed(value, data.inner.narrow[index - 1]) << 33
        data.inner.narrow[index] = -value
    while True:
        for index in range(3):
            total += index
        if total > 0:
            return total + other


def test_machine_code_agrees_with_python():
    rng = random.Random(1)
    for _ in range(200):
        narrow = [rng.randint(-45, 45) for _ in range(rng.randint(0, 12))]
        wide = [rng.randint(-1, 1) for _ in narrow]
        plain, native = [Outer(array("q", wide), Inner(array("i", narrow), len(narrow))) for _ in range(2)]
        assert compiled(every_form)(native, 3) == every_form(plain, 3)
        assert native == plain


def test_an_array_of_the_wrong_width_is_refused():
    with pytest.raises(TypeError, match="64-bit"):
        compiled(every_form)(Outer(int32s(2), Inner(int32s(2), 2)), 0)
    assert compiled(every_form)(Outer(int64s(2), Inner(int32s(2), 2)), 0) == 4


def test_other_python_is_refused(tmp_path, monkeypatch):
    (tmp_path / "halving.py").write_text("def halved(a: int) -> int:\n    return a / 2\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(TypeError, match="cannot use `a / 2`"):
        compiled(importlib.import_module("halving").halved)
