"""Lowers nodes and edges."""

from collections.abc import Iterable

from cyclone_py.diagnostics import Code
from cyclone_py.model.core import NOTHING, Check, CheckKind, Edge, Link, Loop, Node, Role, Variable
from cyclone_py.model.expressions import BODY, FIELD, GUARD
from cyclone_py.model.scope import Scope, span_of
from cyclone_py.model.statements import Statements
from cyclone_py.source import Span
from cyclone_py.syntax import tree
from cyclone_py.terms.term import TRUE, Term, variable
from cyclone_py.terms.types import ERROR_TYPE, INT_TYPE

_NO_FIELDS = tree.Fields()


class Graph:
    def __init__(self, scope: Scope, spec: tree.Spec) -> None:
        self.scope = scope
        self.nodes: list[Node] = []
        self.index: dict[str, int] = {}
        self.start: int | None = None
        self.links: list[Link] = []
        self._named_edges: dict[str, tree.Edge] = {}
        self._loops: dict[tree.Loop, Loop] = {}
        self._heads: set[int] = set()
        for node in spec.nodes:
            self._add_node(node)
        for edge in spec.edges:
            self._name_edge(edge)
        self.edges = [self._edge(number, edge) for number, edge in enumerate(spec.edges)]

    def resolve(self, names: Iterable[tree.Name]) -> tuple[int, ...]:
        found: dict[int, None] = {}
        for name in names:
            if name.text in self.index:
                found[self.index[name.text]] = None
            else:
                self.scope.unknown("node", name, self.index)
        return tuple(found)

    def _add_node(self, syntax: tree.Node) -> None:
        name, report, modifiers = syntax.name, self.scope.report, set()
        for modifier in syntax.modifiers:
            if modifier.text in modifiers:
                report(Code.REDUNDANT, modifier, f"'{modifier.text}' is repeated")
            modifiers.add(modifier.text)
        if {"abstract", "normal"} <= modifiers:
            report(Code.GRAPH, syntax, "a node cannot be both abstract and normal")
        if "start" in modifiers and self.start is not None:
            report(Code.GRAPH, syntax, f"'{self.nodes[self.start].name}' is already the start node")
        elif "start" in modifiers:
            self.start = len(self.nodes)
        if name.text in self.index:
            report(Code.DUPLICATE, name, f"there is already a node '{name.text}'")
        self.index.setdefault(name.text, len(self.nodes))
        runs, body = bool(modifiers) and "abstract" not in modifiers, NOTHING
        if syntax.body:
            self.scope.owner = span_of(name)
            code = Statements(self.scope, BODY)
            with self.scope.nested():
                code.run(syntax.body if runs else self._after_declarations(code, syntax.body))
            body = code.frame.action() if runs else NOTHING
        if syntax.body and not runs:
            reason = "is abstract" if modifiers else "has no modifier; mark it 'normal'"
            report(Code.SKIPPED_BODY, name, f"the body of '{name.text}' never runs, because the node {reason}")
        is_idle = bool(syntax.body) and not modifiers
        self.nodes.append(
            Node(name.text, span_of(name), body or NOTHING, "final" in modifiers, not runs, is_idle, syntax)
        )

    def _after_declarations(self, code: Statements, body: tree.Block) -> tree.Block:
        """A body that never runs may declare variables, anywhere."""
        code.declare_locals(tuple(each for each in body if isinstance(each, tree.Variables)))
        return tuple(each for each in body if not isinstance(each, tree.Variables))

    def _name_edge(self, syntax: tree.Edge) -> None:
        if syntax.name and self._named_edges.setdefault(syntax.name.text, syntax) is not syntax:
            self.scope.report(Code.DUPLICATE, syntax.name, f"there is already an edge '{syntax.name.text}'")
        if syntax.fields.loop:
            self._loops[syntax.fields.loop] = self._loop(syntax, syntax.fields.loop)

    def _loop(self, edge: tree.Edge, syntax: tree.Loop) -> Loop:
        evaluate = Statements(self.scope, FIELD).constant
        bounds = [evaluate(bound) if bound else None for bound in syntax.bounds] or [0, None]
        least, most = bounds[0] or 0, bounds[-1]
        if least < 0 or (most is not None and most < least):
            self.scope.report(Code.LOOP, syntax, "a loop's bounds must have 0 <= min <= max")
        kind = INT_TYPE._replace(limits=(0, least if most is None else most))
        counter = variable(f"iterations({edge.sources[0].text})", kind, span_of(syntax))
        self.scope.variables.append(Variable(counter.value.name, kind, (), (counter,), Role.COUNTER))
        return Loop(least, most, counter)

    def _pairs(self, syntax: tree.Edge) -> list[tuple[int, int]]:
        sources, listed = self.resolve(syntax.sources), self.resolve(syntax.targets)
        targets = [node for node in range(len(self.nodes)) if node not in listed] if syntax.closure else listed
        self.scope.expand(len(sources) * len(targets) - 1, syntax)
        pairs = [(a, b) for a in sources for b in targets if a != b or syntax.closure != "+"]
        if sources and syntax.closure and not pairs:
            self.scope.report(Code.REDUNDANT, syntax, "the exclusions leave no target, so this adds no edge")
        return list(dict.fromkeys([*pairs, *((b, a) for a, b in pairs)])) if syntax.two_way else pairs

    def _edge(self, number: int, syntax: tree.Edge) -> Edge:
        pairs, fields = self._pairs(syntax), syntax.fields
        self.links += [Link(source, target, number) for source, target in pairs]
        edge = Edge(
            syntax.name.text if syntax.name else None,
            syntax.label.text if syntax.label else None,
            span_of(syntax),
            syntax,
        )
        if fields == _NO_FIELDS and not syntax.xta:
            return edge
        if fields.loop:
            if len(syntax.sources) > 1 or len(syntax.targets) != 1 or syntax.closure or syntax.two_way:
                self.scope.report(Code.LOOP, fields.loop, "a loop edge has one source and one target")
            elif pairs and pairs[0][0] in self._heads:
                self.scope.report(Code.LOOP, fields.loop, f"'{syntax.sources[0].text}' already has a loop edge")
            self._heads.update(source for source, _ in pairs)
            edge = edge._replace(loop=self._loops[fields.loop])
        self.scope.owner = edge.span
        with self.scope.nested():
            return self._with_fields(edge, syntax)

    def _with_fields(self, edge: Edge, syntax: tree.Edge) -> Edge:
        fields, offer = syntax.fields, Statements(self.scope, FIELD)
        picks = tuple([self._pick(offer, binding) for binding in fields.select])
        # Cyclone 1.10 lets a guard hold `++` and `fresh`, to no effect.
        is_classic = not syntax.xta and fields == tree.Fields(guard=fields.guard)
        test, guard = Statements(self.scope, GUARD if is_classic else FIELD), None
        if fields.guard:
            guard = Check(CheckKind.GUARD, test.truth(fields.guard), span_of(fields.guard))
        elif syntax.xta and not fields.loop:
            guard = Check(CheckKind.GUARD, TRUE, span_of(syntax))
        update = Statements(self.scope, FIELD)
        for each in fields.updates:
            self._update(update, each)
        return edge._replace(
            picks=picks,
            offer=offer.frame.action().checks,
            guard=guard,
            guard_reading=tuple(check for check in test.frame.checks if check.is_fault),
            update=update.frame.action() or NOTHING,
            breaks=tuple(loop.counter for loop in map(self._broken_loop, fields.breaks) if loop),
        )

    def _pick(self, offer: Statements, binding: tree.Binding) -> Term:
        name, domain, terms = binding.name, binding.domain, self.scope.terms
        if domain.name.text != "int" or len(domain.arguments) != 2:
            kind = offer.domain_of(domain)
            pick = variable(name.text, kind, span_of(name))
        else:
            offer.frame.reads_run = False
            low, high = map(offer.integer, domain.arguments)
            kind, pick = ERROR_TYPE, TRUE
            if low and high:
                is_empty = low.bounds[0] > high.bounds[1]
                if is_empty and not offer.frame.reads_run:
                    self.scope.report(Code.BAD_RANGE, domain, f"int[{low.value},{high.value}] has no value to pick")
                bounds = (0, 0) if is_empty else (low.bounds[0], high.bounds[1])
                kind, pick = INT_TYPE, variable(name.text, INT_TYPE, span_of(name), bounds)
                offer.frame.require(
                    Check(
                        CheckKind.SELECT,
                        terms.between(low, pick, high),
                        Span(name.start, domain.end),
                        "the pick is out of range",
                    )
                )
        self.scope.bind(name, kind, pick, Role.PICK)
        return pick

    def _update(self, code: Statements, syntax: tree.Statement) -> None:
        if isinstance(syntax, tree.Assign):
            code.assign(syntax)
        elif isinstance(syntax, tree.Unary) and len(syntax.operator) == 2:
            if place := code.place(syntax.operand, writing=True):
                code.step(place, syntax.operator[0])
        else:
            self.scope.report(Code.MISPLACED, syntax, "an update is an assignment, '++' or '--'")

    def _broken_loop(self, name: tree.Name) -> Loop | None:
        edge = self._named_edges.get(name.text)
        if edge is None:
            self.scope.unknown("loop edge", name, [key for key, each in self._named_edges.items() if each.fields.loop])
        elif edge.fields.loop is None:
            self.scope.report(Code.LOOP, name, f"'break' names a loop edge, and '{name.text}' is not one")
        else:
            return self._loops[edge.fields.loop]
        return None
