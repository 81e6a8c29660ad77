"""From a source to a Model."""

from collections.abc import Callable

from cyclone_py.diagnostics import Code, Problems, SpecError
from cyclone_py.model.core import NOWHERE, Action, Machine, Model, Role
from cyclone_py.model.declarations import Declarations
from cyclone_py.model.goal import GoalLowering
from cyclone_py.model.graph import Graph
from cyclone_py.model.lints import lint
from cyclone_py.model.options import read_options
from cyclone_py.model.scope import Scope, span_of
from cyclone_py.source import Source
from cyclone_py.syntax import tree
from cyclone_py.syntax.parser import parse
from cyclone_py.terms.arithmetic import TooLarge
from cyclone_py.terms.term import variable
from cyclone_py.terms.types import BOOL_TYPE, INT_TYPE


def load_model(source: Source, check_time: Callable[[], None] = lambda: None) -> Model:
    """Raises SpecError with every independent error. `check_time` may raise to stop a long expansion."""
    problems = Problems(source)
    return lower(parse(problems), problems, check_time)


def lower(spec: tree.Spec, problems: Problems, check_time: Callable[[], None] = lambda: None) -> Model:
    try:
        model = _lower(spec, Scope(problems, spec, check_time))
    except RecursionError:
        raise problems.fatal(Code.LIMIT, spec.name, "calls and brackets together nest too deeply") from None
    except TooLarge:
        raise problems.fatal(Code.LIMIT, spec.name, "the constants give a number that is too large") from None
    if problems.errors:
        raise SpecError(*problems.sorted())
    lint(model, problems)
    return model._replace(warnings=problems.sorted())


def _lower(spec: tree.Spec, scope: Scope) -> Model:
    options = read_options(spec.options, scope.problems)
    declarations = Declarations(scope)
    for declaration in spec.declarations:
        declarations.declare(declaration)
    graph = Graph(scope, spec)
    lowering = GoalLowering(scope, graph)
    invariants = lowering.invariants(spec.invariants, spec.goal)
    goal = lowering.goal(spec.goal) if spec.goal else None
    if goal and not spec.skipped_words:
        if graph.start is None:
            scope.report(Code.GRAPH, spec.name, "a graph with a goal needs a start node")
        if not spec.edges or not (graph.links or scope.problems.errors):
            scope.report(Code.GRAPH, spec.name, "a graph with a goal needs at least one edge")
    location = variable("at", INT_TYPE._replace(limits=(0, max(0, len(graph.nodes) - 1))), span_of(spec.name))
    only = goal.only if goal else ()
    return Model(
        source=scope.problems.source,
        syntax=spec,
        terms=scope.terms,
        options=options,
        variables=(*scope.variables, *scope.initial_copies.values()),
        setup=_with_hidden_cells(declarations.setup.frame.action(), scope),
        starting=scope.starting,
        nodes=tuple(graph.nodes),
        machines=(Machine("", "", span_of(spec.name), location, range(len(graph.nodes)), graph.start),),
        edges=tuple(graph.edges),
        links=tuple(graph.links),
        invariants=tuple(claim for claim in invariants if not only or claim.name in only),
        claims=invariants,
        deadlock=variable("deadlock", BOOL_TYPE, NOWHERE),
        goal=goal,
        warnings=(),
        operation_types=scope.operation_types,
        divisions=scope.divisions,
    )


def _with_hidden_cells(setup: Action, scope: Scope) -> Action:
    writes = dict(setup.writes)
    for each in scope.variables:
        if each.role is Role.COUNTER:
            writes[each.cells[0]] = scope.terms.const(0)
        elif copy := scope.initial_copies.get(each.name):
            writes.update(zip(copy.cells, (scope.starting[cell] for cell in each.cells)))
    return Action(setup.choices, setup.checks, writes)
