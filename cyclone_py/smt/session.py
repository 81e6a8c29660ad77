"""An unrolling that is kept in step with a solver, and the runs that it finds."""

from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any

from cyclone_py.budget import Meter
from cyclone_py.smt.encoding import Encoding
from cyclone_py.smt.printer import conjunction, disjunction, numeral
from cyclone_py.smt.solver import Solver
from cyclone_py.smt.unroll import Unrolling
from cyclone_py.system.core import BEFORE, Label, Move, Run, System, label_kind, pick_label
from cyclone_py.terms.term import Term

_CHARACTERS_PER_EFFORT = 4
_LONG = 500


class Session:
    def __init__(
        self,
        context: Any,
        system: System,
        encoding: Encoding,
        meter: Meter,
        lengths: Sequence[int] | None = None,
        *,
        from_anywhere: bool = False,
    ) -> None:
        self.system, self.printer, self.meter = system, encoding.printer, meter
        self.unrolling = Unrolling(system, encoding.printer, lengths, from_anywhere=from_anywhere)
        is_one_long_query = lengths is not None and len(lengths) == 1 and lengths[0] >= _LONG
        self.solver = Solver(context, encoding.logic, preprocesses=is_one_long_query)
        self._literals = 0

    def reach(self, step: int) -> Generator[None, None, None]:
        size = 0
        while len(self.unrolling.possible) <= step:
            added = self.unrolling.extend()
            size += added
            if size > 1_000_000:
                size = 0
                self.solver.add(self.unrolling.take_script())
            if self.meter.spend(added / _CHARACTERS_PER_EFFORT):
                yield None

    def assumption(self, formula: str) -> str:
        self._literals += 1
        return self.unrolling.literal(f"case {self._literals}", formula)

    def check(self, *assumptions: str) -> Generator[None, None, bool]:
        self.solver.add(self.unrolling.take_script())
        return (yield from self.solver.check(assumptions, self.meter))

    def run(self, length: int, preferred: Callable[[Move], bool] = bool) -> Run:
        """The run in the solver's latest model, which may allow several parallel moves for a step."""
        found, text, system = self.solver.solution(), self.unrolling.text, self.system
        moves, inputs, node = [], [], BEFORE

        def value(term: Term, step: int) -> Any:
            sort = self.printer.sort_of(term)
            return found.value(text.symbol(term, step), sort, is_signed=sort != term.sort)

        def is_taken(move: Move, step: int) -> bool:
            literal = text.taken(move, step, None) if text.has_own_literal(move) else text.node(move.target, step)
            return literal in found.true

        for step in range(length + 1):
            taken = [move for move in system.moves[node] if is_taken(move, step)]
            move = next(filter(preferred, taken), taken[0])
            node = move.target
            unknowns = [*move.gate.choices, *move.effect.choices, *system.watch[node].choices]
            if step == length and node in system.finish:
                unknowns += system.finish[node].choices
            moves.append(move.key)
            inputs.append({term: value(term, step) for term in unknowns})
        return Run(moves, inputs, found.arbitrary, value)

    def same_step(self, move: Move, inputs: Mapping[Term, Any], step: int) -> str:
        """That the step has the move's target and named picks, by this move or a parallel one."""
        text = self.unrolling.text
        twins = [other for other in self.system.moves[move.source] if other.target == move.target]
        if not any(other.gate.choices for other in twins):
            return text.node(move.target, step)
        wanted, ways = pick_label(move, [inputs[pick] for pick in move.gate.choices]), []
        for other in twins:
            values = _values_for(other, wanted)
            if values is not None:
                equal = [self._is(pick, value, step) for pick, value in zip(other.gate.choices, values)]
                ways.append(conjunction([self.unrolling.taken(other, step), *equal]))
        return disjunction(ways)

    def _is(self, pick: Term, value: int, step: int) -> str:
        sort, (low, high) = self.printer.sort_of(pick), self.printer.bounds_of(pick)
        if not low <= value <= high:
            return "false"
        text = numeral(value % (1 << sort.width) if sort.width else value, sort)
        return f"(= {self.unrolling.text.symbol(pick, step)} {text})"


def _values_for(move: Move, label: Label) -> list[int] | None:
    """The move's picks that give this label, if there are any."""
    named = {name: (kind, value) for name, kind, value in label}
    values: list[Any] = []
    for pick in move.gate.choices:
        kind, value = named.get(pick.value.name, (None, None))
        members = pick.value.type.members
        if kind != label_kind(pick) or (members and value not in members):
            return None
        values.append(members.index(value) if members else value)
    return values if len(values) == len(named) else None
