"""Lowers invariants, properties and asserts, and the lists of nodes that they name."""

from collections.abc import Iterable, Sequence

from cyclone_py.diagnostics import Code
from cyclone_py.model import hints
from cyclone_py.model.core import Action, Claim, ClaimMode, Property
from cyclone_py.model.expressions import DEADLOCK
from cyclone_py.model.formulas import lower_property
from cyclone_py.model.meanings import Context, Effect, Family, Instance
from cyclone_py.model.scope import Scope, span_of
from cyclone_py.model.statements import Statements
from cyclone_py.syntax import tree
from cyclone_py.terms.operators import Op


def declared_claims(scope: Scope, spec: tree.Spec, *, tests_deadlock: bool) -> tuple[Claim | Property, ...]:
    """The invariants and properties in the order of the text. Checks the names in the goal's `with` too."""
    claims: dict[str, Claim | Property] = {}
    written: list[tree.Invariant | tree.Property] = [*spec.invariants, *spec.properties]
    for each in sorted(written, key=lambda claim: claim.start):
        name = each.name.text
        if name in claims:
            noun = "a property" if isinstance(claims[name], Property) else "an invariant"
            scope.report(Code.DUPLICATE, each.name, f"there is already {noun} '{name}'")
        elif name == DEADLOCK and tests_deadlock:
            message = "'deadlock' is a built-in invariant here; rename this, or set 'option-deadlock = false;'"
            scope.report(Code.DUPLICATE, each.name, message)
        if isinstance(each, tree.Property):
            claims[name] = lower_property(scope, each)
        else:
            claims[name] = lower_claim(scope, ClaimMode.INVARIANT, each.name, each.claim, each.nodes)
    known = [*claims, DEADLOCK] if tests_deadlock else list(claims)
    offsets = {each.name.text: each.name.start for each in written}
    for chosen in spec.goal.query.invariants if spec.goal else ():
        if chosen.text in offsets:
            scope.index.refer(chosen, offsets[chosen.text])
        elif chosen.text not in known:
            hint = hints.Hint("; 'option-deadlock = true;' turns it on") if chosen.text == DEADLOCK else None
            scope.unknown("invariant or property" if spec.properties else "invariant", chosen, known, hint)
    return tuple(claims.values())


def lower_claim(
    scope: Scope, mode: ClaimMode, name: tree.Name | None, syntax: tree.Expr, nodes: Sequence[tree.NodeName]
) -> Claim:
    code = Statements(scope, Context.INVARIANT if mode is ClaimMode.INVARIANT else Context.ASSERT)
    holds = code.truth(syntax)
    if mode is ClaimMode.LAST and not code.frame.reads_state and Effect.WRITE not in code.frame.effects:
        mode = ClaimMode.INITIAL
    reading = Action(code.frame.choices, code.frame.checks)
    places = tuple(dict.fromkeys(tuple(_named(scope, each)) for each in nodes))
    return Claim(mode, name.text if name else None, holds, reading, places, span_of(syntax))


def named_nodes(scope: Scope, names: Iterable[tree.NodeName]) -> tuple[int, ...]:
    """Their indices in the model. `M.N` is that node of every instance."""
    return tuple(dict.fromkeys(node for name in names for node in _named(scope, name)))


def _named(scope: Scope, name: tree.NodeName) -> list[int]:
    if isinstance(name, tree.At):
        family, node = scope.family(name.machine) if name.machine else None, name.node
    elif scope.instance:
        family, node = scope.instance.family, name
    else:
        owned = [f"{each.name}.{name.text}" for each in scope.families.values() if name.text in each.nodes]
        advice = f"; with machines, write '{owned[0] if owned else 'MACHINE.NODE'}'"
        scope.unknown("node", name, (), hints.Hint(advice, owned[0] if len(owned) == 1 else None))
        return []
    number = scope.node(family, node) if family else None
    if family is None or number is None:
        return []
    return [instance.first_node + number for instance in _instances(scope, family, name)]


def _instances(scope: Scope, family: Family, name: tree.NodeName) -> list[Instance]:
    if not isinstance(name, tree.At) or not name.machine or not name.instance:
        return family.instances
    code = Statements(scope, Context.CONSTANT)
    position = code.instance_position(family, name.machine, name.instance)
    if position is None:
        return []
    if position.op is not Op.CONST or code.frame.reads_run or code.frame.checks:
        scope.report(Code.NOT_CONSTANT, name.instance, f"this must be a constant of {family.domain}")
        return []
    return [family.instances[position.value]]
