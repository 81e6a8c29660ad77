"""Rewrites that keep a system's answers and make it cheaper to search."""

from cyclone_py.model.core import NOTHING, Action, Check, CheckKind
from cyclone_py.system.core import BEFORE, System
from cyclone_py.system.ranges import without_impossible_faults
from cyclone_py.system.shape import visit_limits
from cyclone_py.system.symmetry import is_symmetric
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import FALSE, TRUE, Term, conjuncts, postorder
from cyclone_py.terms.types import REAL, Kind


def simplify(system: System) -> System:
    return without_unread_cells(
        _without_dead_moves(without_impossible_faults(_with_constants(_with_pinned_start(system))))
    )


def _with_pinned_start(system: System) -> System:
    """Put in the starting values that asserts and constraints fix."""
    terms, starts = system.terms, []
    for move in system.moves[BEFORE]:
        pins, equations, choices = {}, [], set(move.effect.choices)
        for part in conjuncts(move.effect.conditions):
            sides = part.args if part.op is Op.EQ else (part.args[0], FALSE) if part.op is Op.NOT else (part, TRUE)
            if sides[0].op is Op.VAR and sides[1].op is Op.CONST and sides[0] in choices and sides[0] not in pins:
                pins[sides[0]] = sides[1]
                equations.append(Check(CheckKind.RULE, part))
        pinned = move.effect.substituted(terms, pins)
        starts.append(move._replace(effect=Action(pinned.choices, [*equations, *pinned.checks], pinned.writes)))
    return system._replace(moves=[*system.moves[:BEFORE], starts])


def _with_constants(system: System) -> System:
    """Replace each cell that only ever holds one value."""
    values: dict[Term, Term | None] = dict.fromkeys(system.monitors, FALSE)
    for action in system.actions():
        for cell, value in action.writes.items():
            values[cell] = value if value.op is Op.CONST and values.get(cell, value) is value else None
    for each in system.variables:
        if is_symmetric(each) and (each.type.kind is Kind.SCALAR or len({values.get(cell) for cell in each.cells}) > 1):
            values.update(dict.fromkeys(each.cells))
    constants = {cell: value for cell, value in values.items() if value}
    if not constants:
        return system
    roots = system.roots()
    new = dict(zip(roots, system.terms.substitute(roots, constants)))

    def change(action: Action) -> Action:
        checks = [Check(check.kind, new[check.holds]) for check in action.checks]
        writes = {cell: new[value] for cell, value in action.writes.items() if cell not in constants}
        return Action(action.choices, checks, writes) or NOTHING

    alarm = system.alarm and constants.get(system.alarm, system.alarm)
    return _keeping(system.with_actions(change), set(system.cells) - set(constants))._replace(alarm=alarm)


def _without_dead_moves(system: System) -> System:
    barred = {node for node, (_, most) in visit_limits(system)[0].items() if most == 0}
    dead = {action for action in system.actions() if FALSE in action.conditions}
    if system.condition is FALSE:
        return system._replace(finish={})
    if not dead and not barred:
        return system
    barred.update(node for node, action in enumerate(system.watch) if action in dead)
    return system._replace(
        moves=[
            [move for move in group if move.target not in barred and move.gate not in dead and move.effect not in dead]
            for group in system.moves
        ],
        finish={node: action for node, action in system.finish.items() if action not in dead},
    )


def without_unread_cells(system: System) -> System:
    """Drop the cells that no condition depends on. Replay computes them afterwards."""
    if not system.cells:
        return system
    actions = system.actions()
    sources: dict[Term, list[Term]] = {cell: [] for cell in system.cells}
    for action in actions:
        for cell, value in action.writes.items():
            sources[cell].append(value)
    # Replay cannot compute with irrational values, so where they can arise the solver keeps every cell.
    if any(term.sort == REAL and is_nonlinear(term) for term in postorder(system.roots())):
        return system
    for each in filter(is_symmetric, system.variables):
        for cell, following in zip(each.cells, (*each.cells[1:], each.cells[0])):
            if cell in sources:
                sources[cell].append(following)
    pending = [*(term for action in actions for term in action.conditions), *([system.alarm] if system.alarm else [])]
    seen = set(pending)
    while pending:
        term = pending.pop()
        for part in sources.get(term, term.args):
            if part not in seen:
                seen.add(part)
                pending.append(part)
    if seen.issuperset(system.cells):
        return system

    def change(action: Action) -> Action:
        if seen.issuperset(action.writes):
            return action
        writes = {cell: value for cell, value in action.writes.items() if cell in seen}
        return Action(action.choices, action.checks, writes) or NOTHING

    return _keeping(system.with_actions(change), seen)


def is_nonlinear(term: Term) -> bool:
    if term.op is Op.MUL:
        return all(arg.op is not Op.CONST for arg in term.args)
    return term.op is Op.POW or (term.op in (Op.DIV, Op.MOD) and term.args[1].op is not Op.CONST)


def _keeping(system: System, kept: set[Term]) -> System:
    return system._replace(
        cells=[cell for cell in system.cells if cell in kept],
        monitors=[cell for cell in system.monitors if cell in kept],
        variables=[each for each in system.variables if kept.issuperset(each.cells)],
    )
