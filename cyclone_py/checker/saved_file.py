"""Reads the paths of a result that `--json` saved. A damaged file is refused with the key that is wrong."""

import json
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias, TypeVar

from cyclone_py.diagnostics import Code, Diagnostic, SpecError
from cyclone_py.version import JSON_FORMAT

T = TypeVar("T")
Written: TypeAlias = bool | int | Fraction | str

# A tool that rewrites JSON may use exponents, but only those of a float.
_LARGEST_EXPONENT = 400


class SavedEdge(NamedTuple):
    name: str | None
    line: int | None


class Saved(NamedTuple):
    nodes: Sequence[str]
    edges: Sequence[SavedEdge | None]
    picks: Sequence[Mapping[str, Written]]
    initial: Mapping[str, Written]
    choices: Sequence[Sequence[Written]]
    values: Sequence[Mapping[str, Written]]
    arbitrary: Mapping[tuple[str, int | Fraction], int | Fraction]
    ends_in_fault: bool


def _refusal(message: str) -> SpecError:
    return SpecError(Diagnostic(Code.FILE, message))


class _Part:
    """A part of the file, which knows the keys that lead to it."""

    def __init__(self, content: Any, place: str = "") -> None:
        self.content, self.place = content, place

    def wrong(self, problem: str) -> SpecError:
        subject = f"'{self.place}'" if self.place else "the file"
        return _refusal(f"this is not one result of 'cyclone check --json': {subject} {problem}")

    def _as(self, kind: type[T], wanted: str) -> T:
        if type(self.content) is not kind:
            raise self.wrong(f"should be {wanted}")
        return self.content

    def __getitem__(self, key: str) -> "_Part":
        part = self.get(key)
        if key not in self.content:
            raise part.wrong("is missing")
        return part

    def get(self, key: str, default: object = None) -> "_Part":
        return _Part(self._as(dict, "an object").get(key, default), f"{self.place}.{key}".removeprefix("."))

    def optional(self, read: Callable[["_Part"], T]) -> T | None:
        return None if self.content is None else read(self)

    def items(self) -> list["_Part"]:
        return [_Part(each, f"{self.place}[{number}]") for number, each in enumerate(self._as(list, "a list"))]

    def text(self) -> str:
        return self._as(str, "a string")

    def whole(self) -> int:
        return self._as(int, "a whole number")

    def value(self) -> Written:
        if not isinstance(self.content, Written):
            raise self.wrong("should be a number, a string, true or false")
        if isinstance(self.content, str) and self.content.endswith("?"):
            raise _refusal(f"'{self.place}' is an irrational value, which cannot be replayed exactly")
        return self.content

    def values(self) -> dict[str, Written]:
        return {name: self[name].value() for name in self._as(dict, "an object")}

    def number(self) -> int | Fraction:
        value = self.value()
        try:
            return Fraction(*map(int, value.split("/", 1))) if isinstance(value, str) else value
        except (ValueError, ZeroDivisionError):
            raise self.wrong("should be a number") from None


def read_saved(text: str, number: int | None = None) -> list[Saved]:
    """Every path of the result, or only the numbered one. Raises SpecError."""
    result = _Part(_parsed(text))
    if (version := result["format"].whole()) > JSON_FORMAT:
        raise _refusal(f"this witness has format {version}, which needs a newer cyclone_py")
    paths = result["paths"].items() or [part for part in [result.get("early_breach")] if part.content]
    if (number or 0) >= len(paths):
        raise _refusal(f"the result holds {len(paths)} path(s), so there is no path {number or 0}")
    ends_in_fault = result["verdict"].content == "fault"
    return [_path(path, ends_in_fault) for path in (paths if number is None else [paths[number]])]


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, parse_int=_exact_number, parse_float=_exact_number)
    except json.JSONDecodeError as error:
        if text[error.pos :].startswith("{") and text[: error.pos].rstrip().endswith("}"):
            raise _Part(None).wrong("holds several results; save one spec's alone") from None
        raise _Part(None).wrong(f"is not JSON at line {error.lineno}, column {error.colno}") from None
    except RecursionError:
        raise _Part(None).wrong("nests too deeply") from None


def _exact_number(text: str) -> int | Fraction:
    """5.0 is 5, as JSON has it. Decimal has no limit on digits, as int has."""
    exponent = text.lower().partition("e")[2]
    if exponent and abs(Decimal(exponent)) > _LARGEST_EXPONENT:
        raise _Part(None).wrong(f"holds {text[:40]}, whose exponent is too large")
    number = Fraction(Decimal(text))
    return number.numerator if number.denominator == 1 else number


def _path(path: _Part, ends_in_fault: bool) -> Saved:
    nodes = [each.text() for each in path["nodes"].items()]
    if not nodes:
        raise path["nodes"].wrong("is empty")
    if not path.content.keys() & {"values", "edges"}:
        raise _refusal("the path has no values; save it with 'cyclone check --json --values'")

    def steps(key: str) -> list[_Part]:
        if len(entries := path[key].items()) != len(nodes):
            raise path[key].wrong(f"has {len(entries)} entries for {len(nodes)} nodes")
        return entries

    return Saved(
        nodes=nodes,
        edges=[each.optional(_edge) for each in steps("edges")],
        picks=[each.values() for each in steps("picks")],
        initial=path["initial"].values(),
        choices=[[choice.value() for choice in each.items()] for each in steps("choices")],
        values=[each.values() for each in steps("values")],
        arbitrary={
            (each["operation"].text(), each["dividend"].number()): each["value"].number()
            for each in path.get("arbitrary", []).items()
        },
        ends_in_fault=ends_in_fault,
    )


def _edge(edge: _Part) -> SavedEdge:
    return SavedEdge(edge.get("name").optional(_Part.text), edge.get("line").optional(_Part.whole))
