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

INSTALL_HINT = 'laying out a picture needs pygraphviz; install it with: pip install "pygraphviz>=2"'
_LONGEST_FIELD, _UPDATES_NAMED, _STEPS_NAMED = 40, 2, 6
# Past this many edges a layered layout takes minutes and helps nobody.
_MOST_EDGES_LAYERED = 350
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


def link_id(model: Model, link: int) -> str:
    """The id of a link's element in the SVG. A loop is a cell of a table, to whose id Graphviz adds a prefix."""
    source, target, _ = model.links[link]
    return f"a_e{link}" if source == target else f"e{link}"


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
        layout = "rankdir=TB, nslimit=4, mclimit=0.5, ranksep=0.3"
        if largest > _MOST_EDGES_LAYERED:
            # Only fdp draws boxes around machines.
            layout = f"layout={'fdp' if model.has_machines else 'sfdp'}, overlap=prism, outputorder=edgesfirst"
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
        for upper, lower in zip(machines, machines[abreast:]):
            for node in upper.nodes:
                yield f"{self._name(node)} -> {_start(lower)} [style=invis];"

    def _machine(self, machine: Machine) -> Iterator[str]:
        yield from map(self._node, machine.nodes)
        if machine.start is not None:
            yield f'{_start(machine)} [shape=point, width=0.12, fillcolor=black, class="start"];'
            yield f"{_start(machine)} -> {self._name(machine.start)};"
        for node in machine.nodes:
            yield from self._edges(node)

    def _name(self, number: int) -> str:
        node = self.model.nodes[number]
        machine = self.model.machines[node.machine].name
        return _quoted(f"{machine}.{node.name}" if machine else node.name)

    def _node(self, number: int) -> str:
        node = self.model.nodes[number]
        label = _quoted(f"{node.name} (committed)" if node.is_committed else node.name)
        looks = [f'id="{node_id(number)}"', f"label={label}"]
        if node.is_final:
            looks.append("peripheries=2")
        if node.is_committed:
            looks.append('style="filled"')
        if colours := self.marks.nodes.get(number):
            looks += [f'color="{colours.line}"', f'fillcolor="{colours.fill}"', "penwidth=2"]
        return f"{self._name(number)} [{', '.join(looks)}];"

    def _edges(self, node: int) -> Iterator[str]:
        """Graphviz nests a node's loops and strikes through their labels, so they share one arrow, with a row each."""
        links, rows, loop_colours = self.model.links, [], []
        has_guard = any(_is_branch(edge) and edge.guard for edge in map(self._edge, self.leaving[node]))
        for link in self.leaving[node]:
            edge, colours = self._edge(link), self.marks.links.get(link)
            otherwise = ["[else]"] if has_guard and _is_branch(edge) and not edge.guard else []
            text = [*self.fields[links[link].edge], *otherwise, *self.marks.captions(link)]
            if links[link].target == node:
                rows.append(_row(link, text or [f"line {self.model.source.line_of(edge.span.start)}"], colours))
                loop_colours += [colours] if colours else []
            else:
                label = [f"label={_flush_left(text)}"] if text else []
                yield self._arrow(node, links[link].target, [f'id="e{link}"', *label], colours)
        if rows:
            table = f'<TABLE BORDER="0" CELLBORDER="1" CELLSPACING="3" CELLPADDING="4">{"".join(rows)}</TABLE>'
            yield self._arrow(node, node, [f"label=<{table}>"], next(iter(loop_colours), None))

    def _edge(self, link: int) -> Edge:
        return self.model.edges[self.model.links[link].edge]

    def _arrow(self, source: int, target: int, looks: list[str], colours: _Colours | None) -> str:
        marking = [f'color="{colours.line}"', "penwidth=2"] if colours else []
        if colours and source != target:
            marking.append(f'fontcolor="{colours.line}"')
        return f"{self._name(source)} -> {self._name(target)} [{', '.join([*looks, *marking])}];"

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
        if fields.updates:
            yield _listed([quote(each) for each in fields.updates[: _UPDATES_NAMED + 1]], _UPDATES_NAMED)
        if fields.breaks:
            yield "break " + ", ".join(name.text for name in fields.breaks)


def _is_branch(edge: Edge) -> bool:
    """Whether the else rule applies to it."""
    return not edge.loop and not edge.sync


def _row(link: int, text: Sequence[str], colours: _Colours | None) -> str:
    # Graphviz gives a cell its id only if it has a title too.
    line, fill = colours or _PLAIN
    cell = f'ID="e{link}" TITLE=" " ALIGN="LEFT" BALIGN="LEFT" COLOR="{line}" BGCOLOR="{fill}"'
    escaped = (escape(printable(each)).replace("\\", "\\\\") for each in text)
    return f"<TR><TD {cell}>{'<BR/>'.join(escaped)}</TD></TR>"


def _start(machine: Machine) -> str:
    return _quoted(f"{machine.name}(start)")


def _step_list(steps: Sequence[int]) -> str:
    noun = "steps" if len(steps) > 1 else "step"
    return f"{noun} {_listed([str(step) for step in steps], _STEPS_NAMED)}"


def _listed(items: list[str], most: int) -> str:
    return ", ".join([*items[:most], "..."] if len(items) > most else items)


def _flush_left(lines: Sequence[str]) -> str:
    """A label stands to the right of its edge, and centred lines would drift toward the next one."""
    return '"' + "".join(f" {_escaped(each)}  \\l" for each in lines) + '"'


def _quoted(text: str) -> str:
    return f'"{_escaped(text)}"'


def _escaped(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
