"""The graph as DOT, with a witness marked, and its layout as SVG."""

from collections.abc import Iterator, Sequence

from cyclone_py.model.core import Model
from cyclone_py.report.lines import printable
from cyclone_py.results import Path
from cyclone_py.syntax import tree

INSTALL_HINT = 'laying out a picture needs pygraphviz; install it with: pip install "pygraphviz>=2"'
_MARK, _BREACH = "#1a73e8", "#d93025"
_LONGEST_FIELD, _STEPS_NAMED = 40, 6
# Past this many edges a layered layout takes minutes and helps nobody.
_MOST_EDGES_LAYERED = 350


class NoLayout(Exception):
    """pygraphviz is not installed."""


def _quoted(*lines: str) -> str:
    return (
        '"'
        + "\\n".join(printable(each).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for each in lines)
        + '"'
    )


def links_taken(model: Model, path: Path) -> list[int | None]:
    """For each step, the number of its link."""
    places = [model.source.excerpt(edge.span)[:2] for edge in model.edges]
    numbers = {
        (model.nodes[a].name, model.nodes[b].name, *places[edge]): number
        for number, (a, b, edge) in enumerate(model.links)
    }
    return [
        None,
        *(
            edge and numbers[a, b, edge.line, edge.column]
            for a, b, edge in zip(path.nodes, path.nodes[1:], path.edges[1:])
        ),
    ]


def _captions(model: Model, edge: tree.Edge) -> Iterator[str]:
    fields = edge.fields

    def quote(syntax: tree.Statement | tree.TypeName | None) -> str:
        return model.source.quote(syntax, _LONGEST_FIELD) if syntax else "*"

    if edge.name or edge.label:
        yield " ".join(
            [
                *([edge.name.text] if edge.name else []),
                *([f'"{edge.label.text[:_LONGEST_FIELD]}"'] if edge.label else []),
            ]
        )
    if fields.select:
        yield "select " + ", ".join(f"{each.name.text} : {quote(each.domain)}" for each in fields.select)
    if fields.loop:
        yield f"loop({', '.join(map(quote, fields.loop.bounds))})" if fields.loop.bounds else "loop"
    if fields.guard:
        yield f"[{quote(fields.guard)}]"
    if fields.updates:
        yield ", ".join(map(quote, fields.updates[:2])) + ", ..." * (len(fields.updates) > 2)
    if fields.breaks:
        yield "break " + ", ".join(name.text for name in fields.breaks)


def dot(model: Model, path: Path | None = None, fault_step: int | None = None) -> str:
    steps: dict[int | None, list[int]] = {}
    for step, number in enumerate(links_taken(model, path) if path else ()):
        steps.setdefault(number, []).append(step)
    visited = set(path.nodes) if path else set()
    failed = (
        {path.nodes[step] for step in (*(each.step for each in path.broken), fault_step) if step is not None}
        if path
        else set()
    )
    is_layered = len(model.links) <= _MOST_EDGES_LAYERED
    layout = (
        "rankdir=TB, nslimit=4, mclimit=0.5" if is_layered else "layout=sfdp, overlap=prism, outputorder=edgesfirst"
    )
    lines = [
        f"digraph {_quoted(model.syntax.name.text)} {{",
        f'  graph [{layout}, fontname="Helvetica", pad=0.2];',
        '  node [shape=box, style="rounded,filled", fillcolor=white, fontname="Helvetica"];',
        '  edge [fontname="Helvetica", fontsize=10];',
    ]
    for number, node in enumerate(model.nodes):
        looks = [f'id="n{number}"', *["peripheries=2"] * node.is_final]
        if node.name in visited:
            looks += [
                f'color="{_BREACH if node.name in failed else _MARK}"',
                f'fillcolor="{"#fce8e6" if node.name in failed else "#e8f0fe"}"',
                "penwidth=2",
            ]
        lines.append(f"  {_quoted(node.name)} [{', '.join(looks)}];")
    if model.start is not None:
        lines += [
            '  "(start)" [shape=point, width=0.12, fillcolor=black, id="start"];',
            f'  "(start)" -> {_quoted(model.nodes[model.start].name)};',
        ]
    captions = [list(_captions(model, edge)) for edge in model.syntax.edges]
    branching = {
        link.source for link in model.links if model.edges[link.edge].guard and not model.edges[link.edge].loop
    }
    for number, (source, target, edge) in enumerate(model.links):
        is_else = source in branching and not model.edges[edge].guard and not model.edges[edge].loop
        text = [*captions[edge], *["[else]"] * is_else, *([_step_list(steps[number])] if number in steps else [])]
        looks = [f'id="e{number}"', *([f"label={_quoted(*(f' {each} ' for each in text))}"] if text else [])]
        looks += [f'color="{_MARK}"', f'fontcolor="{_MARK}"', "penwidth=2"] * (number in steps)
        lines.append(
            f"  {_quoted(model.nodes[source].name)} -> {_quoted(model.nodes[target].name)} [{', '.join(looks)}];"
        )
    return "\n".join([*lines, "}\n"])


def _step_list(steps: Sequence[int]) -> str:
    return (
        f"step{'s' * (len(steps) > 1)} "
        + ", ".join(map(str, steps[:_STEPS_NAMED]))
        + ", ..." * (len(steps) > _STEPS_NAMED)
    )


def svg(dot_text: str) -> str:
    """An `<svg>` element. Raises NoLayout."""
    try:
        import pygraphviz
    except ImportError:
        raise NoLayout(INSTALL_HINT) from None
    graph = pygraphviz.AGraph(string=dot_text)
    drawn: str = graph.draw(format="svg", prog=graph.graph_attr.get("layout") or "dot").decode()
    return drawn[drawn.index("<svg") :]
