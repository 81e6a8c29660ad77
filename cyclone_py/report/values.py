"""How values and steps are written."""

from collections.abc import Mapping
from fractions import Fraction

from cyclone_py.model.core import Model
from cyclone_py.numerals import digits, rounded
from cyclone_py.results import EdgeTaken, Irrational, Message, Move, Path, Value, Values

# A real that takes more characters than this is rounded to so many digits.
_LONGEST_REAL, _ROUNDED_DIGITS = 14, 7


def decimals(number: Fraction, places: int) -> str:
    """Cut toward zero, and padded."""
    whole, part = divmod(abs(number.numerator) * 10**places // number.denominator, 10**places)
    return f"{'-' if number < 0 else ''}{digits(whole)}.{digits(part).zfill(places)}"


def exact(value: Value) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return digits(value)
    if isinstance(value, Fraction):
        return digits(value.numerator) + (f"/{digits(value.denominator)}" if value.denominator > 1 else "")
    if isinstance(value, Irrational):
        return decimals(value.near, 10) + "?"
    return value


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class ValueWriter:
    """Follows the spec's options. A trace cuts reals to its precision; elsewhere a long one is rounded, after a `~`."""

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
            return decimals(value, self._places) if self._places else _short_real(value)
        if isinstance(value, int) and self._base != "d" and (width := self._widths.get(name)):
            return {"b": f"0b{value:0{width}b}", "o": f"{value:#o}", "h": f"{value:#x}"}[self._base]
        return exact(value)

    def equations(self, values: Values) -> list[str]:
        return [f"{name} = {self(name, value)}" for name, value in values.items()]

    def listing(self, values: Values, most: int | None = None) -> str:
        shown = self.equations(dict(list(values.items())[:most]))
        return ", ".join([*shown, "..."] if len(shown) < len(values) else shown)


def _short_real(value: Fraction) -> str:
    places = next((n for n in range(1, 7) if 10**n % value.denominator == 0), None)
    text = decimals(value, places) if places else exact(value)
    return text if len(text) <= _LONGEST_REAL else "~" + rounded(value, _ROUNDED_DIGITS)


def edge_text(edge: EdgeTaken | None, picks: Values, iteration: int | None) -> str:
    """An edge's name or label, its picks, and its iteration. Empty if it has none of them."""
    parts = []
    if edge and (edge.name or edge.label):
        parts.append(edge.name or f'"{edge.label}"')
    if picks:
        parts.append("(" + ", ".join(f"{name} = {exact(value)}" for name, value in picks.items()) + ")")
    if iteration:
        parts.append(f"iteration {iteration}")
    return " ".join(parts)


def crossing(move: Move) -> str:
    return f"{move.source} -> {move.target} {edge_text(move.edge, move.picks, move.iteration)}".rstrip()


def move_text(move: Move) -> str:
    return f"{move.machine}: {crossing(move)}" if move.machine else crossing(move)


def message_text(message: Message, machine: str | None = None) -> str:
    """As the spec writes it, at that machine's end of the channel or else at the first."""
    is_sent = message.sender is not None and machine in (None, message.sender)
    values = ", ".join(ValueWriter(None)("", value) for value in message.values)
    return message.channel + ("!" if is_sent else "?") + (f"({values})" if values else "")


def is_repeat(path: Path, step: int) -> bool:
    """Whether this is the step by which a stuck run repeats its last state."""
    return step > 0 and bool(path.edges) and path.edges[step] is None


def via(path: Path, step: int) -> str:
    """How a step was taken, on one line."""
    if is_repeat(path, step):
        return "(stuck)"
    if path.locations:
        message = path.messages[step]
        return "; ".join([*map(move_text, path.moves[step]), *([message_text(message)] if message else [])])
    edge = path.edges[step] if path.edges else None
    return edge_text(edge, path.picks[step], path.iterations[step] if path.iterations else None)


def changed(before: Values, now: Values) -> Values:
    if now is before:
        return {}
    return {name: value for name, value in now.items() if exact(value) != exact(before.get(name, ""))}


def changes(path: Path, step: int) -> Values:
    return changed(path.values[step - 1], path.values[step]) if step else path.values[0]
