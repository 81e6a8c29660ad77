"""From a source to a Model."""

from collections.abc import Callable, Mapping
from types import MappingProxyType

from cyclone_py.diagnostics import Code, Problems, SpecError
from cyclone_py.model.claims import declared_claims
from cyclone_py.model.core import Action, Claim, Model, Options, Property, Role, Variable
from cyclone_py.model.declarations import Declarations
from cyclone_py.model.defines import Defines
from cyclone_py.model.goal import GoalLowering
from cyclone_py.model.graph import Graph
from cyclone_py.model.index import SymbolIndex
from cyclone_py.model.lints import lint
from cyclone_py.model.machines import declare_all
from cyclone_py.model.options import read_options
from cyclone_py.model.scope import Scope
from cyclone_py.source import Source
from cyclone_py.syntax import tree
from cyclone_py.syntax.parser import parse
from cyclone_py.terms.arithmetic import TooLarge
from cyclone_py.terms.operators import Op

NO_DEFINES: Mapping[str, str] = MappingProxyType({})


def load_model(
    source: Source, check_time: Callable[[], None] = lambda: None, defines: Mapping[str, str] = NO_DEFINES
) -> Model:
    """Raises SpecError with every independent error.

    `check_time` may raise to stop a long expansion. `defines` gives constants other values, written as in a spec.
    """
    problems = Problems(source)
    return lower(parse(problems), problems, check_time, defines)


def lower(
    spec: tree.Spec,
    problems: Problems,
    check_time: Callable[[], None] = lambda: None,
    defines: Mapping[str, str] = NO_DEFINES,
    index: SymbolIndex | None = None,
    options: Options | None = None,
) -> Model:
    """`index` learns what each name means, even if this raises SpecError. `options` replace the spec's own."""
    scope = Scope(problems, spec, check_time, index or SymbolIndex(is_wanted=False))
    try:
        model = _lower(spec, scope, defines, options or read_options(spec.options, problems))
    except RecursionError:
        raise problems.fatal(Code.LIMIT, spec.name, "calls and brackets together nest too deeply") from None
    except TooLarge:
        raise problems.fatal(Code.LIMIT, spec.name, "the constants give a number that is too large") from None
    if problems.errors:
        raise SpecError(*problems.sorted())
    lint(model, problems)
    return model._replace(warnings=problems.sorted())


def _lower(spec: tree.Spec, scope: Scope, defines: Mapping[str, str], options: Options) -> Model:
    declarations = Declarations(scope, Defines(spec, defines))
    declare_all(spec, declarations)
    graph = Graph(scope)
    tests_deadlock = bool(spec.machines) if options.deadlock is None else options.deadlock
    claims = declared_claims(scope, spec, tests_deadlock=tests_deadlock)
    goal = GoalLowering(scope, graph.nodes).goal(spec.goal) if spec.goal else None
    if not spec.skipped_words:
        _check_graph(spec, scope, graph)
    tested = [claim for claim in claims if not goal or not goal.only or claim.name in goal.only]
    variables = [each for each in scope.all_variables() if each.cells[0].op is Op.VAR]
    return Model(
        source=scope.problems.source,
        syntax=spec,
        terms=scope.terms,
        options=options,
        variables=(*variables, *scope.copies),
        setup=_with_hidden_cells(declarations.setup.frame.action(), variables, scope),
        starting=scope.starting,
        machines=tuple(graph.machines),
        nodes=tuple(graph.nodes),
        edges=tuple(graph.edges),
        links=tuple(graph.links),
        invariants=tuple(claim for claim in tested if isinstance(claim, Claim)),
        goal=goal,
        warnings=(),
        operation_types=scope.operation_types,
        deadlock=scope.deadlock,
        claims=claims,
        properties=tuple(claim for claim in tested if isinstance(claim, Property)),
        channels=tuple(scope.channels),
        history={copy: original for original, copy in scope.old_cells.items()},
        defines=dict(defines),
    )


def _check_graph(spec: tree.Spec, scope: Scope, graph: Graph) -> None:
    for machine in graph.machines:
        if machine.start is None and machine.name:
            scope.report(Code.GRAPH, machine.span, f"'{machine.family}' needs a start node")
        elif machine.start is None and spec.goal:
            scope.report(Code.GRAPH, spec.name, "a graph with a goal needs a start node")
    if spec.goal and (not graph.edges or not (graph.links or scope.problems.errors)):
        scope.report(Code.GRAPH, spec.name, "a graph with a goal needs at least one edge")


def _with_hidden_cells(setup: Action, variables: list[Variable], scope: Scope) -> Action:
    counters = {cell: scope.terms.const(0) for each in variables if each.role is Role.COUNTER for cell in each.cells}
    copies = {copy: scope.starting[cell] for cell, copy in scope.initial_cells.items()}
    return Action(setup.choices, setup.checks, setup.writes | counters | copies)
