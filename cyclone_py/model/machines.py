"""Makes the instances of each machine, declares their data, and keeps those over a scalar set interchangeable."""

from collections.abc import Sequence

from cyclone_py import limits
from cyclone_py.diagnostics import Code
from cyclone_py.model.core import Node, Role, Variable
from cyclone_py.model.declarations import Declarations
from cyclone_py.model.index import SymbolKind
from cyclone_py.model.meanings import LOCATION, Family, Instance, Record
from cyclone_py.model.scope import Scope, span_of
from cyclone_py.syntax import tree
from cyclone_py.syntax.kinds import Modifier
from cyclone_py.terms.term import Term, variable, variables_in
from cyclone_py.terms.types import ERROR_TYPE, Kind, Type


def start_node(family: Family) -> int | None:
    """Its number within an instance."""
    is_start = [any(each.text == Modifier.START for each in node.modifiers) for node in family.syntax.nodes]
    return is_start.index(True) if any(is_start) else None


def declare_all(spec: tree.Spec, declarations: Declarations) -> None:
    """Fills the scope's families, and declares the graph's data and then theirs."""
    scope = declarations.scope
    if not spec.machines:
        graph = tree.Machine(None, spec.name, None, (), spec.nodes, spec.edges, spec.name.start, spec.name.end)
        scope.families[""] = Family("", graph)
        scope.instance = _add_instance(declarations, scope.families[""], 0)
    else:
        _name_families(scope, spec)
    for declaration in spec.declarations:
        declarations.declare(declaration)
    if spec.machines:
        _declare_machines(declarations)
    declarations.check_functions()


def _name_families(scope: Scope, spec: tree.Spec) -> None:
    if strays := spec.nodes or spec.edges:
        message = "a graph holds either nodes and edges or machines; move this into a machine"
        scope.report(Code.GRAPH, strays[0], message)
    for machine in spec.machines:
        if machine.name.text in scope.families:
            scope.report(Code.DUPLICATE, machine.name, f"there is already a machine '{machine.name.text}'")
        else:
            scope.families[machine.name.text] = Family(machine.name.text, machine)


def _declare_machines(declarations: Declarations) -> None:
    scope, instances, nodes = declarations.scope, 0, 0
    for family in scope.families.values():
        name, parameter = family.syntax.name, family.syntax.parameter
        if isinstance(scope.find(name.text), Record):
            scope.report(Code.DUPLICATE, name, f"'{name.text}' is already a record")
        if parameter:
            family.domain = declarations.inhabited_domain(parameter.domain)
        size = (family.domain.size or 1) if family.domain else 1
        instances += size
        if instances > limits.INSTANCES:
            raise scope.problems.fatal(Code.LIMIT, name, f"more machines than the limit of {limits.INSTANCES:,}")
        scope.expand((size - 1) * (len(family.syntax.nodes) + len(family.syntax.edges)), name)
        for _ in range(size):
            _add_instance(declarations, family, nodes)
            nodes += len(family.syntax.nodes)
    for family in scope.families.values():
        for declaration in family.syntax.declarations:
            for instance in family.instances:
                with scope.within(instance):
                    declarations.declare(declaration)


def _add_instance(declarations: Declarations, family: Family, first_node: int) -> Instance:
    scope, syntax = declarations.scope, family.syntax
    instance = Instance(family, len(family.instances), first_node)
    family.instances.append(instance)
    name, kind = instance.qualified(LOCATION), Type(Kind.INT, limits=(0, max(0, len(syntax.nodes) - 1)))
    instance.variables[LOCATION] = Variable(
        name, kind, (), (variable(name, kind, span_of(syntax.name)),), Role.LOCATION
    )
    declarations.setup.frame.set(instance.location, scope.terms.const(start_node(family) or 0))
    if syntax.parameter and family.domain:
        own, domain = syntax.parameter.name, family.domain
        value = scope.terms.const(instance.position + (domain.limits[0] if domain.limits else 0), domain.sort)
        instance.variables[own.text] = Variable(own.text, domain, (), (value,), Role.CONSTANT)
        with scope.within(instance):
            scope.declare(own, instance.variables[own.text], SymbolKind.PARAMETER)
    return instance


def check_start_bodies(scope: Scope, family: Family, nodes: Sequence[Node]) -> None:
    """Start bodies run in the order of the instances, so over a scalar set none may touch what another writes."""
    start = start_node(family)
    if start is None or (family.domain or ERROR_TYPE).kind is not Kind.SCALAR:
        return
    starts = [nodes[instance.first_node + start] for instance in family.instances]
    writers: dict[Term, Node] = {cell: node for node in starts for cell in node.body.writes}
    for node in starts:
        body = node.body
        for cell in (*body.writes, *variables_in([*(check.holds for check in body.checks), *body.writes.values()])):
            if writers.get(cell, node) is not node:
                message = (
                    f"one instance's start body writes '{cell.value.name}' and another's uses it, so their order would "
                    f"tell the interchangeable values of {family.domain} apart; do this on an edge"
                )
                scope.report(Code.SYMMETRY, node.span, message)
                return
