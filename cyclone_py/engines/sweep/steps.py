"""The steps and endings of concrete states, by generated Python."""

from collections.abc import Container, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from cyclone_py import limits
from cyclone_py.budget import Meter
from cyclone_py.diagnostics import InternalError
from cyclone_py.engines import costs
from cyclone_py.evaluate.automaton import DEAD, Automaton, without_absent_patterns
from cyclone_py.evaluate.choosers import Chooser, Sampler
from cyclone_py.evaluate.compiler import ActionFunction, Compiler, State
from cyclone_py.evaluate.dispatch import Dispatcher
from cyclone_py.evaluate.renaming import Renaming, Symmetry, representative, scalar_sets
from cyclone_py.model.core import NOTHING, NOWHERE, Action
from cyclone_py.system.core import Assignment, Ending, Run, System, Transition
from cyclone_py.terms.arithmetic import TooLarge, bits
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import TRUE, Term, default_value, variable, variables_in
from cyclone_py.terms.types import BOOL, INT_TYPE

# The transition's index, the gate's choices, the effect's and then the observer's choices, and the next state.
Step: TypeAlias = tuple[int, State, State, State]
# The index of the start among the transitions.
START = -1

_NO_CHOICES: tuple[tuple[State, State], ...] = (((), ()),)
_STATES_PER_WEIGHING = 100
_BYTES_PER_STATE, _BYTES_PER_CELL, _BYTES_PER_NUMBER, _BITS_OF_A_SHARED_NUMBER = 220, 8, 32, 8


class _Entry(NamedTuple):
    transition: int
    gate: ActionFunction | None
    # Its parameters are the picks, the new locations, and the new state of the automaton if there is one.
    effect: ActionFunction | None
    targets: State
    # Where a plain graph is after the step.
    node: int


class Stepper:
    """A state has a value for each cell. With a path condition, the state of its automaton comes last."""

    def __init__(
        self,
        system: System,
        condition: Term = TRUE,
        lengths: Sequence[int] | None = None,
        *,
        sampler: Sampler | None = None,
        uses_symmetry: bool = False,
    ) -> None:
        self.system, self.chooser = system, sampler or Chooser(0)
        self.transitions = [*system.transitions, Transition(START, (), NOTHING, system.start)]
        if condition is not TRUE:
            condition = without_absent_patterns(condition, system)
        self.automaton = None if condition is TRUE else Automaton(condition, lengths)
        self._automaton_cells = [variable("condition", INT_TYPE, NOWHERE)] if self.automaton else []
        self.compiler = Compiler([*system.cells, *self._automaton_cells])
        sets = scalar_sets(system.variables) if uses_symmetry else []
        self.renamings = [Renaming(Symmetry(kind, system.variables), self.compiler.slots) for kind in sets]
        gates = [(each.sources, each.gate) for each in system.transitions]
        self._dispatcher = Dispatcher(system, self.compiler, gates, self._entry)
        self._effects: dict[tuple[Action, tuple[Term, ...], tuple[int, ...]], ActionFunction | None] = {}
        self._observer = self.compiler.action(system.observer) if system.observer else None
        self._may_skip_observer = not self.renamings and _is_idempotent(system.observer)
        self._expansions = self._paid_for = 0.0
        self._weigh(())

    def steps(self, state: State | None, meter: Meter) -> list[Step]:
        """The steps from a state, or with None the ways to start. Raises Undetermined and TooLarge."""
        return self._steps(state, meter, (), ())

    def successors(self, state: State | None, meter: Meter, known: Container[State]) -> list[Step]:
        """Enough steps to reach every successor's representative, which each holds in the place of the next state."""
        if not self.renamings:
            return self._steps(state, meter, known if self._may_skip_observer else (), ())
        redundant = [(each, each.redundant_values(state)) for each in self.renamings] if state else []
        steps = self._steps(state, meter, (), redundant)
        return [(index, picks, more, representative(self.renamings, after)) for index, picks, more, after in steps]

    def _steps(
        self, state: State | None, meter: Meter, known: Container[State], redundant: Sequence[tuple[Renaming, set[int]]]
    ) -> list[Step]:
        chooser, automaton, observer, found = self.renewed_chooser(meter), self.automaton, self._observer, list[Step]()
        if state is None:
            state, entries = self._blank(), [self._entry(START)]
        else:
            entries = self._dispatcher.entries(state, chooser)
        for index, gate, effect, targets, node in entries:
            if automaton:
                targets += (automaton.after(state[-1], node),)
                if targets[-1] == DEAD:
                    continue
            ways = gate(state, (), chooser) if gate else _NO_CHOICES
            for _, picks in self._thinned(ways, index, redundant) if gate and redundant else ways:
                for after, choices in effect(state, picks + targets, chooser) if effect else ((state, ()),):
                    if observer is None or after in known:
                        found.append((index, picks, choices, after))
                    else:
                        found += [(index, picks, choices + more, last) for last, more in observer(after, (), chooser)]
        self._pay(meter, state, len(found))
        return found

    def renewed_chooser(self, meter: Meter) -> Chooser:
        """No state's choices may outlast a turn. What an earlier turn allowed stays allowed."""
        chooser = self.chooser
        chooser.given = 0
        if chooser.allowance < meter.turn and not isinstance(chooser, Sampler):
            chooser.allowance = min(meter.turn, costs.MOST_VALUES)
        return chooser

    def _blank(self) -> State:
        starts = {machine.location: self.system.start_of(i) for i, machine in enumerate(self.system.machines)}
        return tuple([starts[cell] if cell in starts else default_value(cell) for cell in self.compiler.slots])

    def _entry(self, index: int) -> _Entry:
        transition = self.transitions[index]
        gate, moves = transition.gate, [move for move in transition.moves if move.source != move.target]
        key = (transition.effect, gate.choices, tuple([move.machine for move in moves]))
        if key not in self._effects:
            self._effects[key] = self._effect(*key)
        return _Entry(
            index,
            self.compiler.action(gate, every_choice=True) if gate.choices else None,
            self._effects[key],
            tuple([move.target for move in moves]),
            self._node_after(transition) if self.automaton else 0,
        )

    def _node_after(self, transition: Transition) -> int:
        return transition.moves[0].target if transition.moves else self.system.start_of(0)

    def _effect(self, effect: Action, picks: tuple[Term, ...], movers: Sequence[int]) -> ActionFunction | None:
        """Targets are parameters, so that the many transitions with one effect share its code."""
        cells = [*(self.system.machines[machine].location for machine in movers), *self._automaton_cells]
        targets = {cell: variable("target", INT_TYPE, NOWHERE) for cell in cells}
        whole = Action(effect.choices, effect.checks, effect.writes | targets)
        return self.compiler.action(whole, (*picks, *targets.values())) if whole else None

    def _thinned(
        self, ways: Sequence[tuple[State, State]], index: int, redundant: Sequence[tuple[Renaming, set[int]]]
    ) -> Sequence[tuple[State, State]]:
        """A swap renames the later picks too, so only each set's first pick is thinned out."""
        kinds = [pick.value.type for pick in self.transitions[index].gate.choices]
        for renaming, values in redundant:
            if renaming.symmetry.scalars in kinds:
                first = kinds.index(renaming.symmetry.scalars)
                ways = [way for way in ways if way[1][first] not in values]
        return ways

    def _pay(self, meter: Meter, state: State, successors: int) -> None:
        self._expansions += 1
        if self._expansions % _STATES_PER_WEIGHING == 0:
            self._weigh(state)
        total = self._dispatcher.guards_tested * costs.GUARD
        total += self.compiler.characters_compiled * costs.CHARACTER_COMPILED
        if self.automaton:
            total += len(self.automaton.transitions) * self.automaton.size
        owed, self._paid_for = total - self._paid_for, total
        meter.spend(costs.STATE + owed + successors * self._successor_effort + self.chooser.given * costs.VALUE)

    def _weigh(self, state: State) -> None:
        """Fractions and long numbers make a state dearer. Looking at one state now and then is enough."""
        cells, lengths = len(self.compiler.slots), [bits(value) for value in state]
        if max(lengths, default=0) > limits.VALUE_BITS:
            raise TooLarge
        fractions = sum(isinstance(value, Fraction) for value in state)
        numbers = 3 * fractions + sum(length > _BITS_OF_A_SHARED_NUMBER for length in lengths)
        self.bytes_per_state = _BYTES_PER_STATE + cells * _BYTES_PER_CELL + numbers * _BYTES_PER_NUMBER
        self.bytes_per_state += sum(lengths) // 4
        self._successor_effort = costs.SUCCESSOR + cells * costs.CELL + fractions * costs.FRACTION
        self._successor_effort += sum(int(length * costs.BIT) for length in lengths)
        self._successor_effort += sum(
            costs.SCALAR_SET + each.symmetry.size * costs.SCALAR_VALUE for each in self.renamings
        )

    def steps_through(self, chain: Sequence[State], meter: Meter, transitions: Sequence[int] = ()) -> list[Step]:
        """The steps of a run whose states have these representatives, by the transitions if they are given."""
        taken: list[Step] = []
        # These rename the run's latest state to its representative.
        orders = [each.identity for each in self.renamings]
        for position, wanted in enumerate(chain):
            for step in self.steps(taken[-1][3] if taken else None, meter):
                state, new_orders = step[3], []
                for renaming, order in zip(self.renamings, orders):
                    state = renaming.rename(state, order)
                for renaming, order in zip(self.renamings, orders):
                    further = renaming.order(state)
                    state = renaming.rename(state, further)
                    new_orders.append(tuple([order[value] for value in further]))
                if state == wanted and (not transitions or step[0] == transitions[position]):
                    taken.append(step)
                    orders = new_orders
                    break
            else:
                raise InternalError("a state that the search found has no step into it")
        return taken

    def run_of(self, steps: Sequence[Step]) -> Run:
        """The first step is a way to start."""
        inputs = []
        for index, picks, choices, _ in steps:
            transition = self.transitions[index]
            unknowns = (*transition.gate.choices, *transition.effect.choices, *self.system.observer.choices)
            inputs.append(assignment(unknowns, picks + choices))
        return Run([self.transitions[step[0]].key for step in steps[1:]], inputs)


class Endings:
    """Tests states for a query's endings."""

    def __init__(self, stepper: Stepper, endings: Sequence[Ending]) -> None:
        self.stepper, self.endings = stepper, endings
        tests = [(each.sources, each.test) for each in endings]
        self._dispatcher = Dispatcher(stepper.system, stepper.compiler, tests, self._entry)

    def _entry(self, index: int) -> tuple[Ending, ActionFunction | None]:
        ending = self.endings[index]
        return ending, self.stepper.compiler.action(ending.test, first_only=True) if ending.test.choices else None

    def of(self, state: State, meter: Meter) -> tuple[Ending, State] | None:
        """An ending that the state has, and the values of its choices."""
        automaton = self.stepper.automaton
        if automaton and not automaton.accepts(state[-1]):
            return None
        chooser, tested = self.stepper.renewed_chooser(meter), self._dispatcher.guards_tested
        for ending, test in self._dispatcher.entries(state, chooser):
            if ways := test(state, (), chooser) if test else _NO_CHOICES:
                return ending, ways[0][1]
        tested = self._dispatcher.guards_tested - tested
        meter.spend(costs.STATE + tested * costs.GUARD + chooser.given * costs.VALUE)
        return None

    def run_through(self, chain: Sequence[State], meter: Meter) -> Run:
        return self.run_of(self.stepper.steps_through(chain, meter), meter)

    def run_of(self, steps: Sequence[Step], meter: Meter) -> Run:
        found = self.of(steps[-1][3], meter)
        if found is None:
            raise InternalError("the state that the search found has no ending")
        ending, values = found
        return self.stepper.run_of(steps)._replace(
            ending=ending.key, ending_inputs=assignment(ending.test.choices, values)
        )


def assignment(unknowns: Sequence[Term], values: Sequence[Any]) -> Assignment:
    return {each: bool(value) if each.sort == BOOL else value for each, value in zip(unknowns, values)}


def _is_idempotent(observer: Action) -> bool:
    """Whether it passes, and changes nothing, in a state that it has left. Its monitors may only turn true."""
    events = list(observer.conditions)
    for cell, value in observer.writes.items():
        events += [each for each in value.args if each is not cell] if value.op is Op.OR else [value]
    return not observer.choices and observer.writes.keys().isdisjoint(variables_in(events))
