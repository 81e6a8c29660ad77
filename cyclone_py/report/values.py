"""How values and steps are written."""

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction

from cyclone_py.model.core import Model
from cyclone_py.results import Irrational, Path, Value, Values


def digits(number: int) -> str:
    # Decimal has no limit on digits, as str has.
    return str(number) if number.bit_length() < 2000 else f"{Decimal(number):f}"


def decimals(number: Fraction, places: int) -> str:
    """Cut toward zero, and padded."""
    whole, part = divmod(abs(number.numerator) * 10**places // number.denominator, 10**places)
    return f"{'-' * (number < 0)}{digits(whole)}.{part:0{places}}"


def exact(value: Value) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Fraction):
        return digits(value.numerator) + (f"/{digits(value.denominator)}" if value.denominator > 1 else "")
    if isinstance(value, Irrational):
        return decimals(value.near, 10) + "?"
    return digits(value) if isinstance(value, int) else value


class ValueWriter:
    """Follows the spec's options. With `is_trace`, reals are cut to its precision; otherwise they stay exact."""

    def __init__(self, model: Model | None, *, is_trace: bool = False) -> None:
        self._widths: Mapping[str, int] = (
            {cell.value.name: cell.value.type.width for cell in model.starting} if model else {}
        )
        self._base = model.options.bvdisplay if model else "d"
        self._places = model.options.precision if model and is_trace else None

    def __call__(self, name: str, value: Value) -> str:
        if isinstance(value, Irrational) and self._places:
            return decimals(value.near, self._places)
        if isinstance(value, Fraction):
            places = self._places or next((n for n in range(1, 7) if 10**n % value.denominator == 0), None)
            return decimals(value, places) if places else exact(value)
        if isinstance(value, int) and self._base != "d" and (width := self._widths.get(name)):
            return {"b": f"0b{value:0{width}b}", "o": f"{value:#o}", "h": f"{value:#x}"}[self._base]
        return exact(value)

    def listing(self, values: Values, most: int | None = None) -> str:
        shown = [f"{name} = {self(name, value)}" for name, value in list(values.items())[:most]]
        return ", ".join(shown + ["..."] * (len(shown) < len(values)))


def via(path: Path, step: int) -> str:
    """The edge into a step: its name or label, its picks, and its iteration."""
    edge = path.edges[step] if path.edges else None
    iteration = path.iterations[step] if path.iterations else None
    parts = [edge.name or (f'"{edge.label}"' if edge.label else "") if edge else ""]
    if path.picks[step]:
        parts.append("(" + ", ".join(f"{name} = {exact(value)}" for name, value in path.picks[step].items()) + ")")
    if iteration:
        parts.append(f"iteration {iteration}")
    return " ".join(filter(None, parts))


def changes(path: Path, step: int) -> Values:
    now = path.values[step]
    if step == 0:
        return now
    before = path.values[step - 1]
    return (
        {}
        if now is before
        else {name: value for name, value in now.items() if exact(value) != exact(before.get(name, ""))}
    )
