"""An unrolling that is kept in step with a solver: what a search can say of a run, and the runs that it finds."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, partial
from typing import Any, TypeAlias

from cyclone_py.budget import Meter
from cyclone_py.smt.encoding import Encoding, Logic
from cyclone_py.smt.solver import Context, Solution, Solver, SolverGaveUp
from cyclone_py.smt.step import locations_in, targets_of
from cyclone_py.smt.symbols import live
from cyclone_py.smt.text import conjunction, disjunction
from cyclone_py.smt.unroll import Offset, Unrolling
from cyclone_py.system.core import Location, Query, Run, StepLabel, Transition, pick_label
from cyclone_py.terms.term import TRUE, Term

# A statement about a run that a check can assume. Asking for the same one again adds nothing to the script.
Literal: TypeAlias = str

_LONG_RUN, _MOST_UNPARSED, _MOST_CASES = 500, 1_000_000, 20


class Session:
    """`reach` a step before saying anything of it. What is `known` is taken to hold in every state."""

    def __init__(
        self,
        context: Context,
        query: Query,
        encoding: Encoding,
        lengths: Sequence[int] | None = None,
        *,
        from_anywhere: bool = False,
        known: Term = TRUE,
    ) -> None:
        self._context, self._system, self._printer = context, query.system, encoding.printer
        self._unrolling = Unrolling(query, encoding.printer, lengths, from_anywhere=from_anywhere)
        self._script, self._symbols = self._unrolling.script, self._unrolling.symbols
        is_one_long_query = lengths is not None and len(lengths) == 1 and lengths[0] >= _LONG_RUN
        self._solver = Solver(context, encoding.logic, preprocesses=is_one_long_query)
        self._known, self._parsed = known, 0
        self._logic, self._paid_for = encoding.logic, 0
        self._holds: dict[tuple[Term, int], Literal] = {}
        self._required: set[str] = set()
        # So that a search which is resumed gets back to where it was at no cost.
        self._refuted: dict[tuple[Literal, ...], Collection[Literal]] = {}
        self.shape = self._unrolling.shape

    def reach(self, step: int, meter: Meter) -> None:
        while len(self._unrolling.places) <= step:
            meter.checkpoint()
            self._unrolling.extend()
            self.require(live(0))
            if self._known is not TRUE:
                last = len(self._unrolling.places) - 1
                self._script.require(f"(=> {live(last)} {self.holds(self._known, last)})")
            self._pay(meter)
            if self._script.size > self._parsed + _MOST_UNPARSED:
                self._parse()

    def _pay(self, meter: Meter) -> None:
        size, self._paid_for = self._script.size - self._paid_for, self._script.size
        meter.spend(size / self._context.rates.characters)

    def _parse(self) -> None:
        self._solver.add(self._script.take())
        self._parsed = self._script.size

    def is_possible(self, assumptions: Iterable[Literal], meter: Meter) -> bool:
        return self.conflict(assumptions, meter) is None

    def conflict(self, assumptions: Iterable[Literal], meter: Meter) -> Collection[Literal] | None:
        """Some of the assumptions that cannot hold together, or None if all can. Raises TurnOver and Undecided."""
        key = tuple(assumptions)
        if key not in self._refuted:
            if self._check(key, meter):
                return None
            core = self._solver.core() if key else None
            self._refuted[key] = key if core is None else core
        return self._refuted[key]

    def _check(self, assumptions: Sequence[Literal], meter: Meter) -> bool:
        cases = self._first_steps() if self._logic is Logic.POLYNOMIAL else []
        self._pay(meter)
        self._parse()
        try:
            if cases:
                return any(self._solver.check_multiplied_out([*assumptions, case], meter) for case in cases)
            return self._solver.check(assumptions, meter)
        except SolverGaveUp as reason:
            if self._printer.has_z3_power:
                raise SolverGaveUp("non-linear arithmetic: a power whose exponent is not a small int") from reason
            raise

    def _first_steps(self) -> list[Literal]:
        """Cases that cover all runs. In each, the first step's writes are plain equations."""
        if len(self._unrolling.places) == 1 or len(self._system.transitions) > _MOST_CASES:
            return [live(0)]
        taken = [self.takes_one_of([each], 1) for each in self._system.transitions]
        return [*filter(None, taken), self._script.literal(f"(not {live(1)})")]

    def require(self, formula: Literal) -> None:
        if formula not in self._required:
            self._required.add(formula)
            self._script.require(formula)

    def any_of(self, literals: Sequence[Literal]) -> Literal:
        return literals[0] if len(literals) == 1 else self._script.literal(disjunction(literals))

    def ends_at(self, length: int) -> Literal:
        return self._unrolling.finish(length).literal

    def does_not_end_at(self, length: int) -> Literal:
        return self._script.literal(f"(not {self._unrolling.finish(length).formula})")

    def holds(self, term: Term, step: int) -> Literal:
        """That the run gets to the step, and that the term holds there."""
        if (term, step) not in self._holds:
            self._holds[term, step] = self._script.literal(f"(and {live(step)} {self._unrolling.holds(term, step)})")
        return self._holds[term, step]

    def is_on(self, switch: Term) -> Literal:
        return self._symbols.unknown(switch, 0)

    def takes_one_of(self, transitions: Iterable[Transition], step: int) -> Literal | None:
        """None if the graphs alone rule that out."""
        ways = [way for each in transitions if (way := self._unrolling.taken(each, step)) != "false"]
        return self._script.literal(f"(and {live(step)} {disjunction(ways)})") if ways else None

    def begins_with(self, transitions: Iterable[Transition]) -> Literal:
        return self._script.literal(
            conjunction([self._unrolling.taken(each, i) for i, each in enumerate(transitions, 1)])
        )

    def forbid(self, path: Sequence[StepLabel]) -> None:
        """No further answer of its length has this path."""
        steps = [self._has_label(label, step) for step, label in enumerate(path, 1)]
        self._script.require(f"(not {conjunction([self.ends_at(len(path)), *steps])})")

    def forbid_step(self, case: Literal, transition: Transition, after: Term, step: int) -> None:
        """When the case is assumed, the step does not take the transition to a state in which the term holds."""
        unrolling = self._unrolling
        self._script.require(f"(not (and {case} {unrolling.taken(transition, step)} {unrolling.holds(after, step)}))")

    def transition_into(self, step: int) -> Transition:
        """One that the latest check's run takes."""
        found, text, places = self._solver.solution(), self._unrolling.text, self._unrolling.places
        possible = text.between(places[step - 1], places[step])
        return next(each for each in possible if found.true.issuperset(text.conditions_of_taking(each, step, step - 1)))

    @cached_property
    def _by_targets(self) -> dict[tuple[Location, ...], list[Transition]]:
        groups: dict[tuple[Location, ...], list[Transition]] = {}
        for each in self._system.transitions:
            groups.setdefault(targets_of(each), []).append(each)
        return groups

    def _has_label(self, label: StepLabel, step: int) -> str:
        targets = tuple([(machine, target) for machine, target, _ in label])
        alike = self._by_targets[targets]
        if self._unrolling.text.is_plain and not any(each.moves[0].picks for each in alike):
            return self._symbols.node(targets[0], step)
        ways = []
        for each in alike:
            taken, picks = self._unrolling.taken(each, step), _picks_for(each, label)
            if taken != "false" and picks is not None:
                values = [
                    self._printer.has_value(pick, self._symbols.unknown(pick, step), picks[pick]) for pick in picks
                ]
                ways.append(conjunction([taken, *values]))
        return disjunction(ways)

    def answer(self, length: int) -> Run:
        """The run that the latest check found, which assumed that it ends at this length."""
        found, text = self._solver.solution(), self._unrolling.text
        groups = self._unrolling.finish(length).groups
        endings = next(group for literal, group in groups.items() if literal in found.true)
        ending = next(each for each in endings if found.true.issuperset(text.at_all(each.sources, length)))
        inputs = {each: self._read(found, each, f"{length}.end") for each in ending.test.choices}
        return self._run(found, length, ())._replace(ending=ending.key, ending_inputs=inputs)

    def state(self, step: int) -> dict[Term, Any]:
        """A state of that run, with the cells in their order."""
        found, system = self._solver.solution(), self._system
        nodes = dict(zip([machine.location for machine in system.machines], self._nodes(found, step)))
        return {cell: nodes[cell] if cell in nodes else self._cell_value(found, cell, step) for cell in system.cells}

    def _nodes(self, found: Solution, step: int) -> list[int]:
        places = locations_in(self._unrolling.places[step])
        return [node for machine, node in places if self._symbols.node((machine, node), step) in found.true]

    def run(self, length: int, preferred: Collection[int]) -> Run:
        """The first steps of that run. Where it allows several parallel transitions, a preferred one is taken."""
        return self._run(self._solver.solution(), length, preferred)

    def _run(self, found: Solution, length: int, preferred: Collection[int]) -> Run:
        text = self._unrolling.text
        nodes, transitions = self._nodes(found, 0), []
        for step in range(1, length + 1):
            onward = text.transitions.within(tuple([frozenset([node]) for node in nodes]))
            taken = [each for each in onward if found.true.issuperset(text.conditions_of_taking(each, step, step - 1))]
            transition = next((each for each in taken if each.key in preferred), taken[0])
            for move in transition.moves:
                nodes[move.machine] = move.target
            transitions.append(transition)
        return self._run_along(found, transitions)

    def run_along(self, transitions: Sequence[Transition]) -> Run:
        """The run that the latest check found, which assumed that it begins with these."""
        return self._run_along(self._solver.solution(), transitions)

    def _run_along(self, found: Solution, transitions: Sequence[Transition]) -> Run:
        system, keys = self._system, [each.key for each in transitions]
        choices = [system.start.choices, *((*each.gate.choices, *each.effect.choices) for each in transitions)]
        inputs = [
            {each: self._read(found, each, step) for each in (*own, *system.observer.choices)}
            for step, own in enumerate(choices)
        ]
        return Run(keys, inputs, arbitrary=found.arbitrary, solved=partial(self._cell_value, found))

    def _cell_value(self, found: Solution, cell: Term, step: int) -> Any:
        offset = self._unrolling.offsets[step].get(cell, Offset(cell, step, 0))
        value = self._read(found, cell, offset.step)
        return value + offset.constant if offset.constant else value

    def _read(self, found: Solution, unknown: Term, step: object) -> Any:
        sort = self._printer.sort_of(unknown)
        return found.value(self._symbols.unknown(unknown, step), sort, is_signed=sort != unknown.sort)


def _picks_for(transition: Transition, label: StepLabel) -> dict[Term, Any] | None:
    """The values of its picks that give a transition this label, if there are any."""
    values: dict[Term, Any] = {}
    for move, (_, _, wanted) in zip(transition.moves, label):
        named = {each[0]: each for each in wanted}
        if set(named) != {pick.value.name for pick in move.picks}:
            return None
        for pick in move.picks:
            members, shown = pick.value.type.members, named[pick.value.name]
            if members and shown[-1] not in members:
                return None
            values[pick] = members.index(shown[-1]) if members else shown[-1]
            if pick_label(pick, values[pick]) != shown:
                return None
    return values
