"""The patterns of a path condition, over the Bools of a plain graph's nodes."""

from collections.abc import Callable

from cyclone_py.model.core import Pattern
from cyclone_py.smt.script import Script
from cyclone_py.smt.text import at_least, at_most, conjunction

_MOST_COUNTED = 8


class Patterns:
    """With `keeps_counters`, small counts are kept from step to step, so that the text for many lengths is linear."""

    def __init__(
        self, script: Script, at_any: Callable[[frozenset[int], int], str], *, keeps_counters: bool, is_standard: bool
    ) -> None:
        self._script, self._at_any = script, at_any
        self._keeps_counters, self._is_standard = keeps_counters, is_standard
        # For a pattern and a count, whether it has occurred that often before each index.
        self._counters: dict[tuple[Pattern, int], list[str]] = {}

    def holds(self, pattern: Pattern, length: int) -> str:
        last = length + 1 - len(pattern.slots)
        if pattern.offset is not None:
            start = last - pattern.offset if pattern.from_end else pattern.offset
            return self._occurs(pattern, start) if 0 <= start <= last else "false"
        most = None if pattern.most is None or pattern.most > last else pattern.most
        if self._keeps_counters and last >= _MOST_COUNTED >= (pattern.least if most is None else most + 1):
            enough = self._has_occurred(pattern, pattern.least, last + 1)
            return enough if most is None else f"(and {enough} (not {self._has_occurred(pattern, most + 1, last + 1)}))"
        occurrences = [text for start in range(last + 1) if (text := self._occurs(pattern, start)) != "false"]
        enough = at_least(pattern.least, occurrences, is_standard=self._is_standard)
        return enough if most is None else f"(and {enough} {at_most(most, occurrences, is_standard=self._is_standard)})"

    def _occurs(self, pattern: Pattern, start: int) -> str:
        parts = [
            self._at_any(nodes, step) if wanted else f"(not {self._at_any(nodes, step)})"
            for step, (wanted, nodes) in enumerate(pattern.slots, start)
        ]
        return "false" if "false" in parts else conjunction(parts)

    def _has_occurred(self, pattern: Pattern, times: int, before: int) -> str:
        if times == 0:
            return "true"
        counters = self._counters.setdefault((pattern, times), ["false"])
        for start in range(len(counters) - 1, before):
            grows = f"(and {self._has_occurred(pattern, times - 1, start)} {self._occurs(pattern, start)})"
            counters.append(f"|count {self._script.size}|")
            self._script.write(f"(declare-const {counters[-1]} Bool)")
            self._script.require(f"(= {counters[-1]} (or {counters[-2]} {grows}))")
        return counters[before]
