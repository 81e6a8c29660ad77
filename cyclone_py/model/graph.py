"""Lowers the nodes and edges of every instance into one list of each."""

from collections.abc import Iterable

from cyclone_py.diagnostics import Code, Edit
from cyclone_py.model.core import NOTHING, Action, Edge, Fairness, Link, Loop, Machine, Node, Role, Variable
from cyclone_py.model.fields import with_fields
from cyclone_py.model.machines import check_start_bodies, start_node
from cyclone_py.model.meanings import Context, Instance
from cyclone_py.model.scope import Scope, span_of
from cyclone_py.model.statements import Statements
from cyclone_py.source import Span
from cyclone_py.syntax import kinds, tree
from cyclone_py.syntax.kinds import Closure, Modifier
from cyclone_py.terms.term import variable
from cyclone_py.terms.types import INT_TYPE

_NO_FIELDS = tree.Fields()
_FAIRNESS = {None: Fairness.NONE, kinds.Fairness.WEAK: Fairness.WEAK, kinds.Fairness.STRONG: Fairness.STRONG}


class Graph:
    def __init__(self, scope: Scope) -> None:
        self.machines: list[Machine] = []
        self.nodes: list[Node] = []
        self.edges: list[Edge] = []
        self.links: list[Link] = []
        for family in scope.families.values():
            for instance in family.instances:
                with scope.within(instance):
                    _InstanceLowering(scope, instance, self).lower()
            check_start_bodies(scope, family, self.nodes)


class _InstanceLowering:
    def __init__(self, scope: Scope, instance: Instance, graph: Graph) -> None:
        self.scope, self.instance, self.family, self.graph = scope, instance, instance.family, graph
        self._start = start_node(self.family)
        self._named_edges: dict[str, tree.Edge] = {}
        self._loops: dict[tree.Loop, Loop] = {}
        self._heads: set[int] = set()

    def lower(self) -> None:
        instance, syntax, graph = self.instance, self.family.syntax, self.graph
        graph.nodes += [self._node(number, node) for number, node in enumerate(syntax.nodes)]
        for edge in syntax.edges:
            self._name_edge(edge)
        for edge in syntax.edges:
            graph.edges.append(self._edge(len(graph.edges), edge))
        nodes = range(instance.first_node, len(graph.nodes))
        start = None if self._start is None else nodes[self._start]
        span, fairness = span_of(syntax.name), _FAIRNESS[syntax.fairness]
        graph.machines.append(Machine(instance.name, self.family.name, span, instance.location, nodes, start, fairness))

    def _resolve(self, names: Iterable[tree.Name]) -> list[int]:
        numbers = dict.fromkeys(self.scope.node(self.family, name) for name in names)
        return [number for number in numbers if number is not None]

    def _node(self, number: int, syntax: tree.Node) -> Node:
        name, report, modifiers = syntax.name, self.scope.report, self._modifiers(syntax)
        if Modifier.START in modifiers and self._start is not None and self._start != number:
            report(Code.GRAPH, syntax, f"'{self.family.syntax.nodes[self._start].name.text}' is already the start node")
        if self.family.nodes[name.text] != number:
            report(Code.DUPLICATE, name, f"there is already a node '{name.text}'")
        runs = bool(modifiers) and Modifier.ABSTRACT not in modifiers
        if syntax.body and not runs:
            reason = "is abstract" if modifiers else "has no modifier; mark it 'normal'"
            mend = None if modifiers else Edit(Span(syntax.start, syntax.start), "normal ")
            report(Code.SKIPPED_BODY, name, f"the body of '{name.text}' never runs, because the node {reason}", mend)
        return Node(
            name=name.text,
            span=span_of(name),
            body=self._body(syntax, runs=runs) if syntax.body else NOTHING,
            is_final=Modifier.FINAL in modifiers,
            is_abstract=not runs,
            holds_idle_code=bool(syntax.body) and not modifiers,
            syntax=syntax,
            machine=len(self.graph.machines),
            is_committed=Modifier.COMMITTED in modifiers,
        )

    def _modifiers(self, syntax: tree.Node) -> set[Modifier]:
        modifiers: set[Modifier] = set()
        for word in syntax.modifiers:
            if Modifier(word.text) in modifiers:
                self.scope.report(Code.REDUNDANT, word, f"'{word.text}' is repeated", Edit(word, ""))
            modifiers.add(Modifier(word.text))
        if {Modifier.ABSTRACT, Modifier.NORMAL} <= modifiers:
            self.scope.report(Code.GRAPH, syntax, "a node cannot be both abstract and normal")
        return modifiers

    def _body(self, syntax: tree.Node, *, runs: bool) -> Action:
        code = Statements(self.scope, Context.BODY)
        if runs:
            code.run(syntax.body)
            return code.frame.action() or NOTHING
        with self.scope.nested():
            # A body that never runs may declare variables, anywhere.
            code.declare_locals(tuple(each for each in syntax.body if isinstance(each, tree.Variables)))
            code.run(tuple(each for each in syntax.body if not isinstance(each, tree.Variables)))
        return NOTHING

    def _name_edge(self, syntax: tree.Edge) -> None:
        if syntax.name and self._named_edges.setdefault(syntax.name.text, syntax) is not syntax:
            self.scope.report(Code.DUPLICATE, syntax.name, f"there is already an edge '{syntax.name.text}'")
        if syntax.fields.loop:
            self._loops[syntax.fields.loop] = self._loop(syntax, syntax.fields.loop)

    def _loop(self, edge: tree.Edge, syntax: tree.Loop) -> Loop:
        evaluate = Statements(self.scope, Context.FIELD).constant
        bounds = [evaluate(bound) if bound else None for bound in syntax.bounds] or [0, None]
        least, most = bounds[0] or 0, bounds[-1]
        if least < 0 or (most is not None and most < least):
            self.scope.report(Code.LOOP, syntax, "a loop's bounds must have 0 <= min <= max")
        name, kind = (
            f"iterations({edge.sources[0].text})",
            INT_TYPE._replace(limits=(0, least if most is None else most)),
        )
        counter = variable(self.scope.qualified(name), kind, span_of(syntax))
        self.scope.keep(name, Variable(counter.value.name, kind, (), (counter,), Role.COUNTER))
        return Loop(least, most, counter)

    def _pairs(self, syntax: tree.Edge) -> list[tuple[int, int]]:
        sources, targets = self._resolve(syntax.sources), self._resolve(syntax.targets)
        if syntax.closure:
            targets = sorted(set(range(len(self.family.syntax.nodes))).difference(targets))
        self.scope.expand(len(sources) * len(targets) - 1, syntax)
        pairs = [(a, b) for a in sources for b in targets if a != b or syntax.closure is not Closure.OTHER_NODES]
        if sources and syntax.closure and not pairs:
            self.scope.report(Code.REDUNDANT, syntax, "the exclusions leave no target, so this adds no edge")
        return list(dict.fromkeys([*pairs, *((b, a) for a, b in pairs)])) if syntax.two_way else pairs

    def _edge(self, number: int, syntax: tree.Edge) -> Edge:
        pairs, fields, first = self._pairs(syntax), syntax.fields, self.instance.first_node
        self.graph.links += [Link(first + source, first + target, number) for source, target in pairs]
        name, label = syntax.name.text if syntax.name else None, syntax.label.text if syntax.label else None
        edge = Edge(name, label, span_of(syntax), syntax, fairness=_FAIRNESS[syntax.fairness])
        if fields == _NO_FIELDS and not syntax.xta:
            return edge
        if fields.loop:
            self._check_loop(syntax, fields.loop, pairs)
            edge = edge._replace(loop=self._loops[fields.loop])
        if fields.breaks:
            edge = edge._replace(breaks=tuple(loop.counter for loop in map(self._broken_loop, fields.breaks) if loop))
        return with_fields(self.scope, edge)

    def _check_loop(self, edge: tree.Edge, loop: tree.Loop, pairs: list[tuple[int, int]]) -> None:
        if len(edge.sources) > 1 or len(edge.targets) != 1 or edge.closure or edge.two_way:
            self.scope.report(Code.LOOP, loop, "a loop edge has one source and one target")
        elif pairs and pairs[0][0] in self._heads:
            self.scope.report(Code.LOOP, loop, f"'{edge.sources[0].text}' already has a loop edge")
        if edge.fields.sync:
            self.scope.report(Code.LOOP, edge.fields.sync, "a loop edge has no sync; put it on an edge inside the loop")
        self._heads.update(source for source, _ in pairs)

    def _broken_loop(self, name: tree.Name) -> Loop | None:
        edge = self._named_edges.get(name.text)
        if edge is None:
            self.scope.unknown("loop edge", name, [key for key, each in self._named_edges.items() if each.fields.loop])
        elif edge.fields.loop is None:
            self.scope.report(Code.LOOP, name, f"'break' names a loop edge, and '{name.text}' is not one")
        else:
            self.scope.index.refer(name, (edge.name or name).start)
            return self._loops[edge.fields.loop]
        return None
