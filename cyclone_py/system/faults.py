"""The system whose answers are runs into a range or index fault.

A step that can fault gets a twin, which leads to an extra node exactly when the step would fault.
"""

from collections.abc import Sequence
from itertools import takewhile

from cyclone_py.model.core import NOTHING, Action, Check, CheckKind, Claim, ClaimMode, Model, in_sequence
from cyclone_py.system.core import BEFORE, Move, System
from cyclone_py.system.moves import Moves
from cyclone_py.system.questions import applies_at, base_system, is_precondition, monitor, requirement
from cyclone_py.terms.build import Terms
from cyclone_py.terms.term import FALSE, Term

# Where a fault is: in reading an edge's range or guard, in taking a step, or in an assert on the last node.
GUARDS, STEPS, ENDINGS = "guards", "steps", "endings"


def can_fault(checks: Sequence[Check]) -> bool:
    return any(check.is_fault for check in checks)


def fault_sites(model: Model) -> list[str]:
    asserts = model.goal.asserts if model.goal else ()
    steps = [model.setup, *(node.body for node in model.nodes), *(edge.update for edge in model.edges)]
    steps += [claim.reading for claim in (*asserts, *model.invariants) if claim.mode is not ClaimMode.LAST]
    present = {
        GUARDS: any(can_fault((*edge.offer, *edge.guard_reading)) for edge in model.edges),
        STEPS: any(can_fault(action.checks) for action in steps),
        ENDINGS: any(can_fault(claim.reading.checks) for claim in asserts if claim.mode is ClaimMode.LAST),
    }
    return [site for site, is_present in present.items() if is_present]


def claims_read_at(model: Model, node: int) -> list[Claim]:
    """In the order that they are read: preconditions first."""
    claims = [*(model.goal.asserts if model.goal else ()), *model.invariants]
    return sorted(
        (claim for claim in claims if applies_at(claim, node)), key=lambda claim: not is_precondition(model, claim)
    )


def final_asserts(model: Model) -> list[Claim]:
    return [claim for claim in (model.goal.asserts if model.goal else ()) if claim.mode is ClaimMode.LAST]


def fault_system(moves: Moves, sites: Sequence[str]) -> System:
    model, terms, faulted = moves.model, moves.terms, monitor("faulted!")
    start = moves.start(opening(moves))
    system = base_system(moves, [start], [faulted])
    pit, keys = len(model.nodes), iter(range(start.key + 1, 4 * start.key + 4))
    twins: dict[Action, Action] = {}

    def twin(move: Move, suspect: Action, is_guard: bool) -> list[Move]:
        if not can_fault(suspect.checks):
            return []
        if suspect not in twins:
            twins[suspect] = failing(terms, suspect)
        gate, effect = (twins[suspect], NOTHING) if is_guard else (move.gate, twins[suspect])
        return [Move(next(keys), move.source, pit, move.link, gate, effect, suspect)]

    groups = []
    for group in system.moves:
        extra: list[Move] = []
        for move in {move.link.edge: move for move in group if move.link}.values() if GUARDS in sites else ():
            extra += twin(move, guard_reading(moves, move), is_guard=True)
        for move in group if STEPS in sites else ():
            extra += twin(move, move.effect, is_guard=False)
        groups.append([*group, *extra])
    finish = dict.fromkeys(range(pit) if STEPS in sites else (), Action((), [Check(CheckKind.RULE, faulted)]))
    if ENDINGS in sites and model.goal:
        readings = [claim.reading for claim in final_asserts(model)]
        fails = [_first_failure_is_fault(terms, reading.checks) for reading in readings]
        ending = Check(CheckKind.RULE, terms.or_(faulted if STEPS in sites else FALSE, *fails))
        finish.update(
            dict.fromkeys(
                model.goal.targets, Action([each for reading in readings for each in reading.choices], [ending])
            )
        )
    return system._replace(
        names=[*system.names, "fault!"],
        moves=[*groups[:BEFORE], [], groups[BEFORE]],
        watch=[*_watches(model, faulted), NOTHING],
        finish=finish | {pit: NOTHING},
        is_safety=True,
    )


def opening(moves: Moves) -> Action:
    """The setup and the start node. Asserts on starting values bind before an initialiser can fault."""
    model, terms = moves.model, moves.terms
    assert model.start is not None
    asserts = [
        requirement(claim) for claim in (model.goal.asserts if model.goal else ()) if claim.mode is ClaimMode.INITIAL
    ]
    safe = in_sequence(terms, [action for action in asserts if not can_fault(action.checks)])
    setup = model.setup.then(terms, safe)
    count = len(model.setup.checks)
    free = [check for check in setup.checks[:count] if check.kind is CheckKind.DOMAIN]
    reordered = Action(setup.choices, [*free, *setup.checks[count:], *setup.checks[:count]], setup.writes)
    risky = [action for action in asserts if can_fault(action.checks)]
    return in_sequence(terms, [reordered, *risky, moves.bodies[model.start]])


def guard_reading(moves: Moves, move: Move) -> Action:
    assert move.link
    edge, terms = moves.model.edges[move.link.edge], moves.terms
    if not can_fault((*edge.offer, *edge.guard_reading)):
        return NOTHING
    if edge.loop:
        is_offered = moves.below(edge.loop, edge.loop.most)
        is_tested = [Check(CheckKind.RULE, terms.not_(moves.below(edge.loop, edge.loop.least)))]
    else:
        is_offered, is_tested = moves.exits_open.get(move.source, terms.not_(FALSE)), []
    return Action(edge.picks, [Check(CheckKind.RULE, is_offered), *edge.offer, *is_tested, *edge.guard_reading])


def _first_failure_is_fault(terms: Terms, checks: Sequence[Check]) -> Term:
    later = FALSE
    for check in reversed(checks):
        later = terms.or_(terms.not_(check.holds), later) if check.is_fault else terms.and_(check.holds, later)
    return later


def failing(terms: Terms, action: Action) -> Action:
    # These stay apart so that they can bound the choices. A free value's `where` can always be met.
    before = list(takewhile(lambda check: not check.is_fault, action.checks))
    rest = action.checks[len(before) :]
    free = [check for check in rest if check.kind is CheckKind.DOMAIN]
    return Action(action.choices, [*before, *free, Check(CheckKind.RULE, _first_failure_is_fault(terms, rest))])


def _watches(model: Model, faulted: Term) -> list[Action]:
    terms, made = model.terms, {}
    by_node = [tuple(claims_read_at(model, node)) for node in range(len(model.nodes))]
    for claims in dict.fromkeys(by_node):
        choices: list[Term] = []
        checks, fails = [], faulted
        for claim in claims:
            binds = is_precondition(model, claim)
            if binds or can_fault(claim.reading.checks):
                choices += claim.reading.choices
                fails = terms.or_(fails, _first_failure_is_fault(terms, claim.reading.checks))
            if binds:
                holds = terms.and_(*requirement(claim).conditions)
                checks.append(Check(CheckKind.RULE, holds if fails is faulted else terms.or_(fails, holds)))
        made[claims] = Action(choices, checks, {faulted: fails}) or NOTHING
    return [made[claims] for claims in by_node]
