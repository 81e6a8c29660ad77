"""The graph as DOT, with a witness marked, and its layout as SVG."""

from collections.abc import Iterator, Sequence
from html import escape
from math import ceil, sqrt
from typing import NamedTuple

from cyclone_py.model.core import Edge, Fairness, Machine, Model
from cyclone_py.report.lines import printable
from cyclone_py.report.route import route
from cyclone_py.report.shown import Witness, witnesses
from cyclone_py.results import Result
from cyclone_py.source import Spanned
from cyclone_py.syntax import tree

INSTALL_HINT = 'laying out a picture needs pygraphviz; install it with: pip install "pygraphviz>=2"'
_LONGEST_FIELD, _UPDATES_NAMED, _STEPS_NAMED = 40, 3, 6
# Past so many edges a layered layout is cut short; past so many in one machine it takes minutes and helps nobody.
_MOST_EDGES_POLISHED, _MOST_EDGES_LAYERED = 100, 350
# Up to this many machines stand in one row.
_MACHINES_ABREAST = 4
_FAIRNESS = {Fairness.NONE: "", Fairness.WEAK: "fair", Fairness.STRONG: "strong fair"}


class NoLayout(Exception):
    """pygraphviz is not installed."""


class _Colours(NamedTuple):
    line: str
    fill: str


_TAKEN, _CYCLE, _BROKEN = _Colours("#1a73e8", "#e8f0fe"), _Colours("#8234c9", "#f3e8fd"), _Colours("#d93025", "#fce8e6")
_PLAIN = _Colours("#b0b7bf", "#ffffff")


def dot(model: Model, result: Result | None = None) -> str:
    """With the result's first path marked."""
    marks = _Marks(model, next(iter(witnesses(result)), None))
    return "\n".join(_Drawing(model, marks).lines()) + "\n"


def svg(dot_text: str) -> str:
    """An `<svg>` element. Raises NoLayout."""
    try:
        import pygraphviz
    except ImportError:
        raise NoLayout(INSTALL_HINT) from None
    graph = pygraphviz.AGraph(string=dot_text)
    drawn: str = graph.draw(format="svg", prog=graph.graph_attr.get("layout") or "dot").decode()
    return drawn[drawn.index("<svg") :]


def node_id(node: int) -> str:
    """The id of a node's element in the SVG."""
    return f"n{node}"


def link_ids(model: Model, link: int) -> list[str]:
    """The ids of a link's elements in the SVG. A loop has a shared arrow, and a row to whose id Graphviz adds `a_`."""
    source, target, _ = model.links[link]
    return [f"a_e{link}", f"l{source}"] if source == target else [f"e{link}"]


class _Marks:
    """The colours of the nodes and links that a path uses."""

    def __init__(self, model: Model, witness: Witness | None) -> None:
        self.nodes: dict[int, _Colours] = {}
        self.links: dict[int, _Colours] = {}
        self._steps: dict[int, list[int]] = {}
        self._loop = witness.path.loop if witness else None
        if witness is None:
            return
        path, stops = witness.path, route(model, witness.path)
        for step, stop in enumerate(stops):
            colours = _CYCLE if path.loop is not None and step > path.loop else _TAKEN
            self.nodes |= dict.fromkeys(stop.nodes, colours)
            for link in stop.moves:
                self.links[link] = colours
                self._steps.setdefault(link, []).append(step)
        # A lasso is wrong as a whole, and at no one step.
        breaches = [each.step for each in path.broken if not each.is_property or path.loop is None]
        for step in (*breaches, *(alarm.step for alarm in witness.alarms)):
            self.nodes |= dict.fromkeys(stops[step].nodes, _BROKEN)

    def captions(self, link: int) -> Iterator[str]:
        steps = self._steps.get(link, [])
        repeated = [step for step in steps if self._loop is not None and step > self._loop]
        if once := steps[: len(steps) - len(repeated)]:
            yield _step_list(once)
        if repeated:
            yield f"{_step_list(repeated)} (cycle)"


class _Drawing:
    def __init__(self, model: Model, marks: _Marks) -> None:
        self.model, self.marks = model, marks
        self.leaving: list[list[int]] = [[] for _ in model.nodes]
        for number, link in enumerate(model.links):
            self.leaving[link.source].append(number)
        self.fields = [list(self._fields(edge)) for edge in model.edges]

    def lines(self) -> Iterator[str]:
        model = self.model
        largest = max(sum(len(self.leaving[node]) for node in machine.nodes) for machine in model.machines)
        layout = "ranksep=0.3" if len(model.links) <= _MOST_EDGES_POLISHED else "ranksep=0.3, nslimit=4, mclimit=0.5"
        if largest > _MOST_EDGES_LAYERED:
            # Only fdp draws boxes around machines.
            layout = f"layout={'fdp' if model.has_machines else 'sfdp'}, overlap=scale, outputorder=edgesfirst"
        yield f"digraph {_quoted(model.syntax.name.text)} {{"
        yield f'  graph [{layout}, fontname="Helvetica", pad=0.15];'
        yield '  node [shape=box, style="rounded,filled", fillcolor=white, fontname="Helvetica", height=0.4];'
        yield '  edge [fontname="Helvetica", fontsize=11];'
        for number, machine in enumerate(model.machines):
            yield from (f"  {each}" for each in self._boxed(number, machine))
        yield from (f"  {each}" for each in self._rows())
        yield "}"

    def _boxed(self, number: int, machine: Machine) -> Iterator[str]:
        if not self.model.has_machines:
            yield from self._machine(machine)
            return
        title = f"{_FAIRNESS[machine.fairness]} {machine.name}".lstrip()
        yield f"subgraph cluster_{number} {{"
        yield f'  graph [label={_quoted(title)}, style=rounded, color="{_PLAIN.line}"];'
        yield from (f"  {each}" for each in self._machine(machine))
        yield "}"

    def _rows(self) -> Iterator[str]:
        """Unseen edges put a machine below another, so that many do not form one long row."""
        machines = self.model.machines
        abreast = max(_MACHINES_ABREAST, ceil(sqrt(2 * len(machines))))
        abreast = ceil(len(machines) / ceil(len(machines) / abreast))
        for number, lower in enumerate(machines[abreast:]):
            foot = _quoted(f"{machines[number].name}(foot)")
            yield f"subgraph cluster_{number} {{ {{ rank=sink; {foot} [shape=point, style=invis]; }} }}"
            yield f"{foot} -> {_start(lower)} [style=invis];"

    def _machine(self, machine: Machine) -> Iterator[str]:
        if machine.start is not None:
            yield f'{_start(machine)} [shape=point, width=0.12, fillcolor=black, class="start"];'
        yield from map(self._node, machine.nodes)
        if machine.start is not None:
            yield f"{_start(machine)} -> {self._name(machine.start)};"
        for node in machine.nodes:
            yield from self._arrows(node)

    def _name(self, number: int) -> str:
        node = self.model.nodes[number]
        machine = self.model.machines[node.machine].name
        return _quoted(f"{machine}.{node.name}" if machine else node.name)

    def _node(self, number: int) -> str:
        """Graphviz strikes through the labels of loops, so they are listed inside their node, as UML lists them."""
        node = self.model.nodes[number]
        title = f"{node.name} (committed)" if node.is_committed else node.name
        rows = [_row(link, text, self.marks.links.get(link)) for link, text in self._labels(number, loops=True) if text]
        looks = [f'id="{node_id(number)}"', f"label={_table(title, rows) if rows else _quoted(title)}"]
        if rows:
            looks.append("margin=0.04")
        if node.is_final:
            looks.append("peripheries=2")
        if node.is_committed:
            looks.append('style="filled"')
        if colours := self.marks.nodes.get(number):
            looks += [f'color="{colours.line}"', f'fillcolor="{colours.fill}"', "penwidth=2"]
        return f"{self._name(number)} [{', '.join(looks)}];"

    def _arrows(self, node: int) -> Iterator[str]:
        """A node's loops share one."""
        for link, text in self._labels(node, loops=False):
            looks = [f'id="e{link}"', f"label={_flush_left(text)}"] if text else [f'id="e{link}"']
            yield self._arrow(node, self.model.links[link].target, looks, self.marks.links.get(link))
        if loops := [self.marks.links.get(link) for link, _ in self._labels(node, loops=True)]:
            yield self._arrow(node, node, [f'id="l{node}"'], next(filter(None, loops), None))

    def _arrow(self, source: int, target: int, looks: list[str], colours: _Colours | None) -> str:
        marking = [f'color="{colours.line}"', f'fontcolor="{colours.line}"', "penwidth=2"] if colours else []
        return f"{self._name(source)} -> {self._name(target)} [{', '.join([*looks, *marking])}];"

    def _labels(self, node: int, *, loops: bool) -> Iterator[tuple[int, list[str]]]:
        """The links from a node to itself, or else those to other nodes, each with the lines of its label."""
        model = self.model
        edges = {link: model.edges[model.links[link].edge] for link in self.leaving[node]}
        has_guard = any(edge.is_branch and edge.guard for edge in edges.values())
        for link, edge in edges.items():
            if (model.links[link].target == node) == loops:
                otherwise = ["[else]"] if has_guard and edge.is_branch and not edge.guard else []
                yield link, [*self.fields[model.links[link].edge], *otherwise, *self.marks.captions(link)]

    def _fields(self, edge: Edge) -> Iterator[str]:
        """An edge's label, line by line."""
        fields = edge.syntax.fields

        def quote(syntax: Spanned | None) -> str:
            return self.model.source.quote(syntax, _LONGEST_FIELD) if syntax else "*"

        label = edge.syntax.label and f'"{edge.syntax.label.text[:_LONGEST_FIELD]}"'
        if heading := " ".join(filter(None, [_FAIRNESS[edge.fairness], edge.name, label])):
            yield heading
        if fields.select:
            yield "select " + ", ".join(f"{each.name.text} : {quote(each.domain)}" for each in fields.select)
        if fields.loop:
            yield f"loop({', '.join(map(quote, fields.loop.bounds))})" if fields.loop.bounds else "loop"
        if fields.guard:
            yield f"[{quote(fields.guard)}]"
        if fields.sync:
            yield quote(fields.sync)
        for update in fields.updates[:_UPDATES_NAMED]:
            # The span of an `if` or a `for` ends inside its head.
            yield f"{quote(update)}) ..." if isinstance(update, tree.If | tree.For) else quote(update)
        if fields.updates[_UPDATES_NAMED:]:
            yield "..."
        if fields.breaks:
            yield "break " + ", ".join(name.text for name in fields.breaks)


def _table(title: str, rows: Sequence[str]) -> str:
    head = f'<TR><TD BORDER="0">{title}</TD></TR>'
    return f'<<TABLE BORDER="0" CELLBORDER="1" CELLSPACING="3" CELLPADDING="3">{head}{"".join(rows)}</TABLE>>'


def _row(link: int, text: Sequence[str], colours: _Colours | None) -> str:
    """Graphviz gives a cell its id only if it has a title too."""
    line, fill = colours or _PLAIN
    cell = f'ID="e{link}" TITLE=" " ALIGN="LEFT" BALIGN="LEFT" COLOR="{line}" BGCOLOR="{fill}"'
    lines = (escape(printable(each)).replace("\\", "\\\\") for each in text)
    return f'<TR><TD {cell}><FONT POINT-SIZE="11">{"<BR/>".join(lines)}</FONT></TD></TR>'


def _start(machine: Machine) -> str:
    return _quoted(f"{machine.name}(start)")


def _step_list(steps: Sequence[int]) -> str:
    noun = "steps" if len(steps) > 1 else "step"
    named = ", ".join(map(str, steps[:_STEPS_NAMED]))
    return f"{noun} {named}, ..." if steps[_STEPS_NAMED:] else f"{noun} {named}"


def _flush_left(lines: Sequence[str]) -> str:
    """A label stands to the right of its edge, and centred lines would drift toward the next one."""
    return '"' + "".join(f" {_escaped(each)}  \\l" for each in lines) + '"'


def _quoted(text: str) -> str:
    return f'"{_escaped(text)}"'


def _escaped(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
