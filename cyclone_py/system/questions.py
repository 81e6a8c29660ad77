"""Builds the system for a goal, or for a question derived from one."""

from collections.abc import Sequence
from typing import NamedTuple

from cyclone_py.model.core import NOTHING, NOWHERE, Action, Check, CheckKind, Claim, ClaimMode, Model, Role, in_sequence
from cyclone_py.system.core import BEFORE, Move, System
from cyclone_py.system.moves import Moves
from cyclone_py.terms.term import FALSE, TRUE, Term, conjuncts, variable, variables_in
from cyclone_py.terms.types import BOOL_TYPE


class Question(NamedTuple):
    """A run that meets the asserts and conditions, ends at a target, and breaks an invariant if there are any."""

    targets: Sequence[int]
    asserts: Sequence[Claim] = ()
    conditions: Sequence[Check] = ()
    invariants: Sequence[Claim] = ()


def goal_question(model: Model) -> Question:
    assert model.goal
    return Question(model.goal.targets, model.goal.asserts, model.goal.conditions, model.invariants)


def any_run(model: Model) -> Question:
    """Any run that meets the goal's preconditions."""
    asserts = [claim for claim in (model.goal.asserts if model.goal else ()) if is_precondition(model, claim)]
    return Question(range(len(model.nodes)), asserts)


def runs_of(model: Model, question: Question) -> Question:
    """The runs on which the invariants are tested. The constraints of functions that they call still bind."""
    readings = [claim._replace(holds=TRUE, mode=ClaimMode.READING) for claim in model.invariants if claim.reading]
    return question._replace(asserts=[*question.asserts, *readings], invariants=())


def is_precondition(model: Model, claim: Claim) -> bool:
    return claim.mode in (ClaimMode.INITIAL, ClaimMode.ALWAYS) or (
        claim.mode is ClaimMode.IN and claim.nodes == (model.start,)
    )


def applies_at(claim: Claim, node: int) -> bool:
    return claim.mode not in (ClaimMode.INITIAL, ClaimMode.LAST) and (not claim.nodes or node in claim.nodes)


def monitor(name: str) -> Term:
    return variable(name, BOOL_TYPE, NOWHERE)


def requirement(claim: Claim) -> Action:
    return Action(claim.reading.choices, [*claim.reading.checks, Check(CheckKind.ASSERT, claim.holds, claim.span)])


def base_system(moves: Moves, starts: Sequence[Move], monitors: Sequence[Term]) -> System:
    model = moves.model
    return System(
        terms=model.terms,
        names=[node.name for node in model.nodes],
        variables=model.variables,
        cells=[*(cell for each in model.variables for cell in each.cells), *monitors],
        monitors=monitors,
        moves=[*moves.by_source, starts],
        watch=[NOTHING] * len(model.nodes),
        finish={},
    )


def build_system(moves: Moves, question: Question) -> System:
    return _Builder(moves, question).system()


def satisfiability(model: Model, action: Action) -> System:
    """A system that has a run of length 0 if the action can pass from some state."""
    unknowns = variables_in(action.conditions)
    start = Move(0, BEFORE, 0, None, NOTHING, Action(unknowns, action.checks))
    return System(model.terms, ["any"], (), (), (), [[], [start]], [NOTHING], {0: NOTHING})


class _Builder:
    def __init__(self, moves: Moves, question: Question) -> None:
        self.moves, self.question, self.model, self.terms = moves, question, moves.model, moves.terms
        self.monitors: list[Term] = []
        self.opening: list[Action] = []
        self.closing: list[Action] = []
        # What each claim does at the nodes where it applies; a pair for one that tells those nodes apart.
        self.watches: dict[int | tuple[int, int], Action] = {}
        self.claims = [*question.asserts, *question.invariants]
        self.broken = self._monitor("broken!") if question.invariants else None

    def _monitor(self, name: str) -> Term:
        self.monitors.append(monitor(name))
        return self.monitors[-1]

    def system(self) -> System:
        terms, moves = self.terms, self.moves
        for number, claim in enumerate(self.claims):
            self._add(number, claim)
        if self.broken:
            self.closing.append(Action((), [Check(CheckKind.RULE, self.broken)]))
        watch = self._watch_by_node()
        assert self.model.start is not None
        # Repeating the first watch here lets its conditions narrow the starting values.
        first = watch[self.model.start]
        hint = (
            NOTHING
            if first.choices
            else Action((), first.checks).substituted(terms, dict.fromkeys(self.monitors, FALSE))
        )
        start = in_sequence(
            terms, [moves.setup, in_sequence(terms, self.opening), moves.bodies[self.model.start], hint]
        )
        conditions = [moves.relaxed_check(check).holds for check in self.question.conditions]
        return base_system(moves, [moves.start(start)], self.monitors)._replace(
            watch=watch,
            finish=dict.fromkeys(self.question.targets, in_sequence(terms, self.closing)),
            condition=terms.and_(*conditions),
            alarm=self.broken,
            is_safety=self.broken is not None,
        )

    def _add(self, number: int, claim: Claim) -> None:
        terms, relaxed = self.terms, self.moves.relaxed
        reading = relaxed(claim.reading)

        def noting(cell: Term, event: Term) -> Action:
            return reading.then(terms, Action(writes={cell: terms.or_(cell, event)}))

        def at_the_end(holds: Term) -> None:
            self.closing.append(relaxed(Action((), [Check(CheckKind.ASSERT, holds, claim.span)])))

        if claim.mode is ClaimMode.INITIAL:
            self.opening.append(relaxed(requirement(claim)))
        elif claim.mode is ClaimMode.LAST:
            self.closing.append(relaxed(requirement(claim)))
            self._hoist_fixed_parts(claim)
        elif claim.mode is ClaimMode.INVARIANT and self.broken:
            self.watches[number] = noting(self.broken, terms.not_(claim.holds))
        elif claim.mode is ClaimMode.SOME:
            met = self._monitor(f"met!{number}")
            self.watches[number] = noting(met, claim.holds)
            at_the_end(met)
        elif len(claim.nodes) <= 1 or claim.mode is ClaimMode.READING:
            self.watches[number] = relaxed(requirement(claim))
        else:
            marks = {
                node: (self._monitor(f"seen!{number}!{node}"), self._monitor(f"failed!{number}!{node}"))
                for node in claim.nodes
            }
            for node, (seen, failed) in marks.items():
                self.watches[number, node] = noting(failed, terms.not_(claim.holds)).then(
                    terms, Action(writes={seen: TRUE})
                )
            none_seen = terms.not_(terms.or_(*[seen for seen, _ in marks.values()]))
            at_the_end(terms.or_(none_seen, *[terms.and_(seen, terms.not_(failed)) for seen, failed in marks.values()]))

    def _hoist_fixed_parts(self, claim: Claim) -> None:
        """What a final assert says of starting values alone can be required at once."""
        fixed = {cell for each in self.model.variables if each.role is Role.FIXED for cell in each.cells}
        parts = [part for part in conjuncts([claim.holds]) if fixed and fixed.issuperset(variables_in([part]))]
        early = Action((), [Check(CheckKind.ASSERT, self.terms.and_(*parts), claim.span)])
        self.opening.append(self.moves.relaxed(early))

    def _watch_by_node(self) -> list[Action]:
        combined: dict[tuple[Action, ...], Action] = {}
        by_node = []
        for node in range(len(self.model.nodes)):
            numbers = [number for number, claim in enumerate(self.claims) if applies_at(claim, node)]
            parts = tuple(
                [self.watches[(number, node) if (number, node) in self.watches else number] for number in numbers]
            )
            if parts not in combined:
                combined[parts] = in_sequence(self.terms, parts)
            by_node.append(combined[parts])
        return by_node
