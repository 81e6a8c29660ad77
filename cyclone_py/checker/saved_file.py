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


class SavedMove(NamedTuple):
    """A plain graph's machine has no name. At the start, a machine has only a target."""

    machine: str
    target: str
    source: str | None = None
    picks: Mapping[str, Written] = {}
    # Of the edge.
    name: str | None = None
    line: int | None = None

    @property
    def place(self) -> str:
        return f"{self.machine}.{self.target}".removeprefix(".")


class Saved(NamedTuple):
    """Each list has an entry for the start, and one for each step. The step of a stuck run has no move."""

    moves: Sequence[Sequence[SavedMove]]
    initial: Mapping[str, Written]
    choices: Sequence[Sequence[Written]]
    values: Sequence[Mapping[str, Written]]
    arbitrary: Mapping[tuple[str, int | Fraction], int | Fraction]
    loop: int | None
    # The names of the claims that it broke.
    broken: Sequence[str]
    defines: Mapping[str, str]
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

    def texts(self) -> dict[str, str]:
        return {name: self[name].text() for name in self._as(dict, "an object")}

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
    paths = result["paths"].items()
    witnesses = [claim.get("witness") for claim in result.get("claims", []).items()]
    for part in (result.get("early_breach"), *witnesses):
        if part.content is not None and all(part.content != path.content for path in paths):
            paths.append(part)
    if (number or 0) >= len(paths):
        raise _refusal(f"the result holds {len(paths)} path(s), so there is no path {number or 0}")
    return [_path(path, result) for path in (paths if number is None else [paths[number]])]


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


def _path(path: _Part, result: _Part) -> Saved:
    length = len(path["nodes"].items()) - 1
    if length < 0:
        raise path["nodes"].wrong("is empty")
    if not path.content.keys() & {"values", "edges"}:
        raise _refusal("the path has no values; save it with 'cyclone check --json --values'")
    loop = path.get("loop").optional(_Part.whole)
    if loop is not None and not 0 <= loop < length:
        raise path["loop"].wrong("should be the index of a state before the last")
    return Saved(
        moves=_machines_moves(path) if "locations" in path.content else _graphs_moves(path),
        initial=path["initial"].values(),
        choices=[[choice.value() for choice in each.items()] for each in _steps(path, "choices")],
        values=[each.values() for each in _steps(path, "values")],
        arbitrary={
            (each["operation"].text(), each["dividend"].number()): each["value"].number()
            for each in path.get("arbitrary", []).items()
        },
        loop=loop,
        broken=[each["invariant"].text() for each in path.get("broken", []).items()],
        defines=result.get("defines", {}).texts(),
        ends_in_fault=result["verdict"].content == "fault",
    )


def _steps(path: _Part, key: str) -> list[_Part]:
    entries, nodes = path[key].items(), path["nodes"].content
    if len(entries) != len(nodes):
        raise path[key].wrong(f"has {len(entries)} entries for {len(nodes)} nodes")
    return entries


def _graphs_moves(path: _Part) -> list[list[SavedMove]]:
    nodes = [each.text() for each in path["nodes"].items()]
    moves = [[SavedMove("", nodes[0])]]
    for source, target, picks, edge in zip(nodes, nodes[1:], _steps(path, "picks")[1:], _steps(path, "edges")[1:]):
        moves.append([] if edge.content is None else [_move("", source, target, picks, edge)])
    return moves


def _machines_moves(path: _Part) -> list[list[SavedMove]]:
    moves = [[SavedMove(*location) for location in _steps(path, "locations")[0].texts().items()]]
    for step in _steps(path, "moves")[1:]:
        moves.append(
            [
                _move(each["machine"].text(), each["source"].text(), each["target"].text(), each["picks"], each["edge"])
                for each in step.items()
            ]
        )
    return moves


def _move(machine: str, source: str, target: str, picks: _Part, edge: _Part) -> SavedMove:
    name, line = edge.get("name").optional(_Part.text), edge.get("line").optional(_Part.whole)
    return SavedMove(machine, target, source, picks.values(), name, line)
