"""Builds the query for a goal, or for a question derived from one. Asserts and invariants become an observer."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple, assert_never

from cyclone_py.model.core import (
    NOTHING,
    NOWHERE,
    Action,
    Check,
    CheckKind,
    Claim,
    ClaimMode,
    Machine,
    Model,
    Role,
    in_sequence,
)
from cyclone_py.system.core import Ending, Location, Query, System
from cyclone_py.system.predicates import at_any, is_final, location_of
from cyclone_py.system.transitions import Transitions
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import FALSE, TRUE, Term, conjuncts, postorder, variable, variables_in
from cyclone_py.terms.types import BOOL_TYPE, INT_TYPE


class Question(NamedTuple):
    """A run that meets the asserts and conditions, ends as asked, and breaks an invariant if there are any."""

    asserts: Sequence[Claim] = ()
    conditions: Sequence[Check] = ()
    invariants: Sequence[Claim] = ()
    ends_at_target: bool = False


def asserts_of(model: Model) -> Sequence[Claim]:
    return model.goal.asserts if model.goal else ()


def is_precondition(model: Model, claim: Claim) -> bool:
    if claim.mode is ClaimMode.IN:
        return len(claim.places) == 1 and {machine.start for machine in model.machines}.issuperset(claim.nodes)
    return claim.mode in (ClaimMode.INITIAL, ClaimMode.ALWAYS)


def is_read_in_each_state(claim: Claim) -> bool:
    return claim.mode not in (ClaimMode.INITIAL, ClaimMode.LAST)


def is_pure(claim: Claim) -> bool:
    """Reading it chooses nothing and removes no run, short of a fault."""
    reading = claim.reading
    return not reading.choices and all(check.is_fault or check.kind is CheckKind.DEFINED for check in reading.checks)


def goal_question(model: Model) -> Question:
    assert model.goal
    return Question(model.goal.asserts, model.goal.conditions, model.invariants, ends_at_target=True)


def any_run(model: Model) -> Question:
    """Any run that meets the goal's preconditions."""
    return Question([claim for claim in asserts_of(model) if is_precondition(model, claim)])


def runs_of(model: Model, question: Question) -> Question:
    """The runs on which the invariants are tested. The constraints of functions that they call still bind."""
    readings = [claim._replace(holds=TRUE, mode=ClaimMode.READING) for claim in model.invariants if not is_pure(claim)]
    return question._replace(asserts=[*question.asserts, *readings], invariants=())


def applies(model: Model, claim: Claim) -> Term:
    """That the state is one in which the claim is read."""
    return at_any(model, claim.nodes) if claim.nodes else TRUE


def only_if(model: Model, condition: Term, action: Action) -> Action:
    """An action that writes nothing, with checks that bind only under the condition."""
    if condition is TRUE:
        return action
    checks = [check._replace(holds=model.terms.implies(condition, check.holds)) for check in action.checks]
    return Action(action.choices, checks)


def requirement(claim: Claim) -> Action:
    return Action(claim.reading.choices, [*claim.reading.checks, Check(CheckKind.ASSERT, claim.holds, claim.span)])


def rule(holds: Term) -> Action:
    return Action((), [Check(CheckKind.RULE, holds)])


def at_targets(model: Model, test: Action) -> list[Ending]:
    """The test, wherever the goal's paths may end."""
    assert model.goal
    targets = model.goal.targets
    if len(targets) == len(model.nodes):
        return [Ending(0, (), test)]
    endings = [Ending(key, (location_of(model, node),), test) for key, node in enumerate(targets)]
    if not model.has_machines or not model.goal.ends_when_final:
        return endings
    final = is_final(model)
    if final is FALSE:
        return endings or [Ending(0, (), test)]
    return [*endings, Ending(len(endings), (), rule(final).then(model.terms, test))]


def breach_endings(transitions: Transitions, invariants: Sequence[Claim]) -> list[Ending]:
    """For pure invariants, which need no observer: the state breaks one."""
    model, endings = transitions.model, list[Ending]()
    for claim in invariants:
        test = rule(model.terms.not_(transitions.resolved(claim.holds)))
        places: list[tuple[Location, ...]] = [(location_of(model, node),) for node in claim.nodes]
        for sources in places or [()]:
            endings.append(Ending(len(endings), sources, test))
    return endings


def entry_endings(model: Model, runs: System, nodes: Collection[int]) -> list[Ending]:
    """An edge into one of the nodes is on, whether or not a run then gets through that node's code."""
    entries = [each for each in runs.transitions if any(model.links[move.link].target in nodes for move in each.moves)]
    return [Ending(key, each.sources, each.gate) for key, each in enumerate(entries)]


def satisfiability(model: Model, action: Action) -> Query:
    """A query that has a run of length 0 if the action can pass from some state."""
    location = variable("at", INT_TYPE._replace(limits=(0, 0)), NOWHERE)
    parts = postorder(action.conditions)
    bound = {each for term in parts if term.op is Op.EXISTS for each in term.value}
    start = Action([term for term in parts if term.op is Op.VAR and term not in bound], action.checks)
    machine = Machine("", "", NOWHERE, location, range(1), 0)
    system = System(model.terms, [machine], (), [location], (), start, (), NOTHING, is_symmetric=False)
    return Query(system, [Ending(0, (), NOTHING)])


def build_query(transitions: Transitions, question: Question) -> Query:
    return _Builder(transitions, question).query()


class _Builder:
    def __init__(self, transitions: Transitions, question: Question) -> None:
        self.transitions, self.question = transitions, question
        self.model, self.terms = transitions.model, transitions.terms
        self.monitors: list[Term] = []
        self.opening: list[Action] = []
        self.observing: list[Action] = []
        self.closing: list[Action] = []
        self.broken = self._monitor("broken") if question.invariants else None

    def _monitor(self, name: str) -> Term:
        self.monitors.append(variable(name, BOOL_TYPE, NOWHERE))
        return self.monitors[-1]

    def _prepared(self, action: Action) -> Action:
        return self.transitions.edges.relaxed(self.transitions.resolved_action(action))

    def query(self) -> Query:
        model, terms, edges = self.model, self.terms, self.transitions.edges
        for claim in (*self.question.asserts, *self.question.invariants):
            self._add(claim._replace(holds=self.transitions.resolved(claim.holds)))
        closing = in_sequence(terms, [*self.closing, rule(self.broken or TRUE)])
        locations = [machine.location for machine in model.machines]
        cells = dict.fromkeys([*locations, *(cell for each in model.variables for cell in each.cells), *self.monitors])
        system = System(
            terms=terms,
            machines=model.machines,
            variables=model.variables,
            cells=list(cells),
            monitors=self.monitors,
            start=self.transitions.start(edges.relaxed(model.setup), *self.opening),
            transitions=self.transitions.all,
            observer=in_sequence(terms, self.observing),
        )
        return Query(
            replace(system, observed=self._observed()),
            at_targets(model, closing) if self.question.ends_at_target else [Ending(0, (), closing)],
            terms.and_(*[edges.relaxed_check(check).holds for check in self.question.conditions]),
            is_safety=self.broken is not None,
            alarm=self.broken,
        )

    def _observed(self) -> list[Term]:
        return variables_in([claim.holds for claim in self.model.invariants])

    def _add(self, claim: Claim) -> None:
        model, terms = self.model, self.terms
        here = applies(model, claim)
        match claim.mode:
            case ClaimMode.INITIAL:
                self.opening.append(self._prepared(requirement(claim)))
            case ClaimMode.LAST:
                self.closing.append(self._prepared(requirement(claim)))
                self._hoist_fixed_parts(claim)
            case ClaimMode.INVARIANT:
                assert self.broken
                self._note(claim, {self.broken: terms.and_(here, terms.not_(claim.holds))})
            case ClaimMode.SOME:
                met = self._monitor("met")
                self._note(claim, {met: claim.holds})
                self._require_at_the_end(claim, met)
            case ClaimMode.IN if len(claim.places) > 1:
                self._add_for_some_node(claim)
            case ClaimMode.IN | ClaimMode.ALWAYS | ClaimMode.READING:
                self.observing.append(only_if(model, here, self._prepared(requirement(claim))))
            case _:
                assert_never(claim.mode)

    def _note(self, claim: Claim, events: dict[Term, Term]) -> None:
        """Each monitor is set by its event, and stays set."""
        reading = only_if(self.model, applies(self.model, claim), self._prepared(claim.reading))
        writes = {monitor: self.terms.or_(monitor, event) for monitor, event in events.items()}
        self.observing.append(Action(reading.choices, reading.checks, writes))

    def _require_at_the_end(self, claim: Claim, holds: Term) -> None:
        self.closing.append(self._prepared(Action((), [Check(CheckKind.ASSERT, holds, claim.span)])))

    def _add_for_some_node(self, claim: Claim) -> None:
        terms, events, seen_nodes, good_nodes = self.terms, dict[Term, Term](), [], []
        for nodes in claim.places:
            seen, failed, here = self._monitor("seen"), self._monitor("failed"), at_any(self.model, nodes)
            events |= {seen: here, failed: terms.and_(here, terms.not_(claim.holds))}
            seen_nodes.append(seen)
            good_nodes.append(terms.and_(seen, terms.not_(failed)))
        self._note(claim, events)
        self._require_at_the_end(claim, terms.or_(terms.not_(terms.or_(*seen_nodes)), *good_nodes))

    def _hoist_fixed_parts(self, claim: Claim) -> None:
        """What a final assert says of starting values alone can be required at once."""
        fixed = {cell for each in self.model.variables if each.role is Role.FIXED for cell in each.cells}
        parts = [part for part in conjuncts([claim.holds]) if fixed and fixed.issuperset(variables_in([part]))]
        early = Action((), [Check(CheckKind.ASSERT, self.terms.and_(*parts), claim.span)])
        self.opening.append(self._prepared(early))
