"""Lowers an edge's picks, sync, guard and updates."""

from cyclone_py.diagnostics import Code
from cyclone_py.model.channels import lower_sync
from cyclone_py.model.core import NOTHING, Action, Check, CheckKind, Edge
from cyclone_py.model.expressions import STEPS
from cyclone_py.model.index import SymbolKind
from cyclone_py.model.meanings import Context
from cyclone_py.model.scope import Scope, span_of
from cyclone_py.model.statements import Statements
from cyclone_py.source import Span
from cyclone_py.syntax import tree
from cyclone_py.terms.term import TRUE, Term, variable
from cyclone_py.terms.types import ERROR_TYPE, INT_TYPE


def with_fields(scope: Scope, edge: Edge) -> Edge:
    syntax, fields, offer = edge.syntax, edge.syntax.fields, Statements(scope, Context.FIELD)
    with scope.nested():
        picks = tuple([_pick(offer, binding) for binding in fields.select])
        sync = lower_sync(scope, fields.sync) if fields.sync else None
        guard: Check | None = None
        reading: tuple[Check, ...] = ()
        if fields.guard:
            guard, reading = _guard(scope, syntax, fields.guard)
        elif syntax.xta and not fields.loop:
            guard = Check(CheckKind.GUARD, TRUE, span_of(syntax))
        update = _update(scope, fields) if fields.updates else NOTHING
    offered = tuple(offer.frame.checks)
    return edge._replace(picks=picks, offer=offered, guard=guard, guard_reading=reading, update=update, sync=sync)


def _pick(offer: Statements, binding: tree.Binding) -> Term:
    name, domain, scope = binding.name, binding.domain, offer.scope
    if domain.name.text != "int" or len(domain.arguments) != 2:
        kind = offer.domain_of(domain)
        pick = variable(name.text, kind, span_of(name))
    else:
        offer.frame.reads_run = False
        low, high = map(offer.integer, domain.arguments)
        kind, pick = ERROR_TYPE, TRUE
        if low and high:
            is_empty = low.bounds[0] > high.bounds[1]
            if is_empty and not offer.frame.reads_run and not scope.is_in_family:
                scope.report(Code.BAD_RANGE, domain, f"int[{low.value},{high.value}] has no value to pick")
            bounds = (0, 0) if is_empty else (low.bounds[0], high.bounds[1])
            kind, pick = INT_TYPE, variable(name.text, INT_TYPE, span_of(name), bounds)
            within, span = scope.terms.between(low, pick, high), Span(name.start, domain.end)
            offer.frame.require(Check(CheckKind.SELECT, within, span, "the pick is out of range"))
    scope.bind(name, kind, pick, SymbolKind.PICK)
    return pick


def _guard(scope: Scope, edge: tree.Edge, syntax: tree.Expr) -> tuple[Check, tuple[Check, ...]]:
    """The guard, and what reading it checks. A guard that stores a fraction in an int does not hold."""
    # Cyclone 1.10 lets a guard hold `++` and `fresh`, to no effect.
    is_classic = not edge.xta and edge.fields == tree.Fields(guard=syntax)
    code, terms = Statements(scope, Context.GUARD if is_classic else Context.FIELD), scope.terms
    if scope.instance and not scope.index.is_wanted:
        code.known_truths = scope.instance.known_truths
    holds, is_whole, reading = code.truth(syntax), TRUE, []
    for check in code.frame.checks:
        if check.kind is CheckKind.RULE:
            is_whole = terms.and_(is_whole, check.holds)
        else:
            reading.append(check._replace(holds=terms.implies(is_whole, check.holds)))
    return Check(CheckKind.GUARD, terms.and_(is_whole, holds), span_of(syntax)), tuple(reading)


def _update(scope: Scope, fields: tree.Fields) -> Action:
    code = Statements(scope, Context.BLOCK if fields.is_block else Context.FIELD)
    if fields.is_block:
        code.run(fields.updates)
        return code.frame.action() or NOTHING
    for syntax in fields.updates:
        if isinstance(syntax, tree.Assign):
            code.assign(syntax)
        elif isinstance(syntax, tree.Unary) and syntax.operator in STEPS:
            if place := code.place(syntax.operand, writing=True):
                code.step(place, syntax.operator)
        elif isinstance(syntax, tree.Call) and code.has_no_result(syntax):
            code.context = Context.BLOCK
            code.run((syntax,))
            code.context = Context.FIELD
        else:
            scope.report(Code.MISPLACED, syntax, "an update is an assignment, '++', '--' or a call without a result")
    return code.frame.action() or NOTHING
