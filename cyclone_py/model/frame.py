"""Symbolic execution: records what a stretch of code chooses, checks and writes, as one Action."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from cyclone_py.model.core import Action, Check, CheckKind, Role, Variable
from cyclone_py.model.meanings import Effect
from cyclone_py.model.scope import Scope, span_of
from cyclone_py.source import Spanned
from cyclone_py.terms.build import Terms
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import TRUE, Term, variable, variables_in
from cyclone_py.terms.types import INT, Kind, Type


class Place(NamedTuple):
    """A variable with positions, counted from 0, for some or all of its dimensions."""

    variable: Variable
    positions: tuple[Term, ...]
    span: Spanned

    @property
    def open_dimensions(self) -> tuple[Type, ...]:
        return self.variable.dimensions[len(self.positions) :]

    def cells(self, terms: Terms) -> list["Place"]:
        """A place for each cell, in row order."""
        rows = [[terms.const(row) for row in range(each.size or 1)] for each in self.open_dimensions]
        return [self._replace(positions=self.positions + rest) for rest in product(*rows)]


class Operands:
    """The operands so far of a chain of `&&` or `||`, which decide whether a later index or division matters."""

    def __init__(self, is_and: bool, terms: list[Term]) -> None:
        self.is_and, self.terms = is_and, terms
        self.undecided, self.counted = TRUE, 0


class Frame:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.terms = scope, scope.terms
        self.choices: list[Term] = []
        self.checks: list[Check] = []
        # Counts those too that are left out because of where they stand.
        self.requirements = 0
        self.open_chains: list[Operands] = []
        self.reads_state = False
        # It reads something that is not known when compiling.
        self.reads_run = False
        self.effects: set[Effect] = set()
        # The current statement, or an `if` around it, reads a value that this frame has written.
        self.reads_written = False
        # A value that is only drawn is an input, and no result of the step.
        self._inputs: set[Term] = set()
        self._written_locals: set[Term] = set()
        self._values: dict[Term, Term] = {}
        self._overwritten: dict[Term, Term] = {}
        self._local_cells: set[Term] = set()
        self._reached = TRUE

    def action(self) -> Action:
        writes = {cell: value for cell, value in self._values.items() if cell not in self._local_cells}
        return Action(self.choices, self.checks, writes)

    def get(self, cell: Term) -> Term:
        return self._values.get(cell, cell)

    def _read_cell(self, cell: Term) -> Term:
        value = self._values.get(cell, cell)
        if cell in self._local_cells:
            self.reads_written |= cell in self._written_locals
        elif value is not cell and value not in self._inputs:
            self.reads_written = True
        return value

    def set(self, cell: Term, value: Term) -> None:
        if self.reads_written and cell in self._local_cells:
            self._written_locals.add(cell)
        self._overwritten.setdefault(cell, self.get(cell))
        self._values[cell] = value

    def choose(self, name: str, kind: Type, span: Spanned) -> Term:
        self.choices.append(variable(name, kind, span_of(span)))
        self._inputs.add(self.choices[-1])
        return self.choices[-1]

    def local(self, name: str, kind: Type, span: Spanned, value: Term) -> Variable:
        cell = variable(name, kind, span_of(span))
        self._local_cells.add(cell)
        self._values[cell] = value
        if self.reads_written:
            self._written_locals.add(cell)
        return Variable(name, kind, (), (cell,), Role.LOCAL)

    def require(self, check: Check, when: Term = TRUE) -> None:
        self.requirements += 1
        holds = self.terms.implies(self.terms.and_(self._reached, when), check.holds)
        if holds is not TRUE:
            self.checks.append(check._replace(holds=holds))

    def require_defined(self, is_defined: Term, span: Spanned) -> None:
        if is_defined is not TRUE:
            self.require(Check(CheckKind.DEFINED, is_defined, span_of(span)), self._undecided())

    def require_within(
        self, kind: CheckKind, value: Term, limits: tuple[int, int], subject: str, span: Spanned, *, lazy: bool = False
    ) -> None:
        if limits[0] <= value.bounds[0] and value.bounds[1] <= limits[1]:
            return
        holds = self.terms.between(self.terms.const(limits[0]), value, self.terms.const(limits[1]))
        if holds is not TRUE:
            self.require(Check(kind, holds, span_of(span), subject, value, limits), self._undecided() if lazy else TRUE)

    def _undecided(self) -> Term:
        for chain in self.open_chains:
            new = chain.terms[chain.counted :]
            chain.undecided = self.terms.and_(chain.undecided, *(new if chain.is_and else map(self.terms.not_, new)))
            chain.counted = len(chain.terms)
        return self.terms.and_(*[chain.undecided for chain in self.open_chains])

    def fitted(self, value: Term, kind: Type, subject: str, span: Spanned) -> Term:
        """The value as it is stored in the type, with the checks that storing it needs."""
        if kind.sort == INT and value.sort != INT:
            whole = self.terms.floor(value)
            self.require(
                Check(
                    CheckKind.RULE,
                    self.terms.eq(self.terms.to_real(whole), value),
                    span_of(span),
                    f"{subject} needs a whole number",
                )
            )
            value = whole
        if kind.kind is Kind.INT and kind.limits:
            self.require_within(CheckKind.RANGE, value, kind.limits, subject, span)
        return value

    def obey_where(self, target: Variable, value: Term, *, is_free: bool) -> None:
        if not target.where:
            return
        reading = self.scope.where_readings[target.cells[0]]
        tests = [target.where.holds, *(check.holds for check in reading)]
        current = {cell: self.get(cell) for cell in variables_in(tests)}
        holds, *are_defined = self.terms.substitute(tests, current | {target.cells[0]: value})
        for check, is_defined in zip(reading, are_defined):
            self.require(check._replace(holds=is_defined))
        if is_free:
            # Safe on every branch, since the old value shows that the `where` can hold.
            self.checks.append(target.where._replace(kind=CheckKind.DOMAIN, holds=holds))
        else:
            self.require(target.where._replace(holds=holds))

    def read(self, place: Place) -> Term:
        cells = place.variable.cells
        return self._entry(cells, 0, len(cells), place, 0) if place.positions else self._read_cell(cells[0])

    def _entry(self, cells: Sequence[Term], first: int, count: int, place: Place, depth: int) -> Term:
        if depth == len(place.positions):
            return self._read_cell(cells[first])
        position, size = place.positions[depth], place.variable.dimensions[depth].size or 1
        stride = count // size
        if position.op is Op.CONST:
            row = position.value if 0 <= position.value < size else size - 1
            return self._entry(cells, first + row * stride, stride, place, depth + 1)
        self.scope.expand(size, place.span)
        rows = [self._entry(cells, first + row * stride, stride, place, depth + 1) for row in range(size)]
        return self.terms.lookup(position, *rows)

    def write(self, place: Place, value: Term) -> None:
        """Dimensions without a position are filled."""
        selected = [(0, TRUE)]
        for depth, dimension in enumerate(place.variable.dimensions):
            size = dimension.size or 1
            if depth >= len(place.positions):
                rows = [(row, TRUE) for row in range(size)]
            else:
                position = place.positions[depth]
                possible = range(max(0, position.bounds[0]), min(size, position.bounds[1] + 1))
                rows = [(row, self.terms.eq(position, self.terms.const(row))) for row in possible]
            self.scope.expand(len(selected) * len(rows), place.span)
            selected = [(at * size + row, self.terms.and_(a, b)) for at, a in selected for row, b in rows]
        for at, is_chosen in selected:
            cell = place.variable.cells[at]
            self.set(cell, self.terms.ite(is_chosen, value, self.get(cell)))

    def branch(self, condition: Term, code: Callable[[], object]) -> dict[Term, Term]:
        """Run code as if the condition held, undo its writes, and return them."""
        outer, reached = self._overwritten, self._reached
        self._overwritten, self._reached = {}, self.terms.and_(reached, condition)
        code()
        written = self._pending()
        self._values.update(self._overwritten)
        self._overwritten, self._reached = outer, reached
        return written

    def ladder(
        self, arms: Sequence[tuple[Callable[[], Term], Callable[[], object]]], otherwise: Callable[[], object]
    ) -> None:
        """Run the code of the first arm whose test holds. A test is read only if those before it fail."""
        taken: list[tuple[Term, dict[Term, Term]]] = []

        def climb() -> None:
            for test, code in arms:
                condition = test()
                taken.append((condition, self._pending() | self.branch(condition, code)))
                self._reached = self.terms.and_(self._reached, self.terms.not_(condition))
            otherwise()

        written = self.branch(TRUE, climb)
        for condition, then in reversed(taken):
            written = self.merge(condition, then, written)
        self.commit(written)

    def _pending(self) -> dict[Term, Term]:
        """What the current branch has written so far."""
        return {cell: self._values[cell] for cell in self._overwritten}

    def merge(self, condition: Term, then: dict[Term, Term], otherwise: dict[Term, Term]) -> dict[Term, Term]:
        return {
            cell: self.terms.ite(condition, then.get(cell, self.get(cell)), otherwise.get(cell, self.get(cell)))
            for cell in then | otherwise
        }

    def commit(self, written: dict[Term, Term]) -> None:
        for cell, value in written.items():
            self.set(cell, value)
