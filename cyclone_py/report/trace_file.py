"""The `.trace` and `.dot` files of `option-trace`, in Cyclone 1.10's layout."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from html import escape
from typing import assert_never

from cyclone_py.model.core import Model
from cyclone_py.report.lines import printable
from cyclone_py.report.values import ValueWriter, via
from cyclone_py.results import Path
from cyclone_py.syntax import tree
from cyclone_py.syntax.kinds import LengthMode, Operator, UnaryOperator, Verb

_BOOL_OPERATORS = (Operator.AND, Operator.OR)


class TraceText:
    """A trace is the header, each path in turn, and the footer."""

    def __init__(self, model: Model, when: datetime) -> None:
        assert model.syntax.goal
        self.model, self.goal = model, model.syntax.goal
        self.is_dot = model.options.output == "dot"
        self._stamp = when.strftime("%H:%M:%S, %b-%d-%Y")
        self._write = ValueWriter(model, is_trace=True)
        self._nodes = list(map(model.node_name, model.nodes))
        self._abstract = {node.name for node in model.nodes if node.is_abstract}
        self._paths = self._boxes = 0

    def header(self, first: Path, location: str) -> str:
        model, name = self.model, self.model.syntax.name.text
        states = _spaced(sorted(self._nodes))
        finals = _spaced(sorted(name for name, node in zip(self._nodes, model.nodes) if node.is_final))
        edges = len({link[:2] for link in model.links})
        start = " ".join(self._nodes[machine.start or 0] for machine in model.machines)
        if self.is_dot:
            return (
                f"/*\n* Dot trace for {name}\n* [Time Stamp]:{self._stamp}\n* "
                f"[Location]:{printable(location).replace('*/', '* /')}\n"
                f"* [States]:{len(model.nodes)}\n* {states}\n* [Trans]:{edges}\n* [Start State]:{start}\n"
                f"* [Final State(s)]:\n*{finals or ' '}\n* [Trace Length]:{len(first.nodes)} \n*/\n\n"
                f'digraph {_dot_name(name)} {{ \n\t rankdir="LR"\n'
                f'label="{name} \\n {self._stamp}"\nlabelloc=" b " ;\nlabeljust=" c ";\n'
            )
        return (
            f"Trace for {name}\n[Time Stamp]:{self._stamp}\n[Location]:{printable(model.source.name)}\n"
            f"[States]:{len(model.nodes)} \n{states}\n[Trans]:{edges}\n[Start State]:{start}\n"
            f"[Final State(s)]:{finals}\n[Trace Length]:{first.length}\n\n" + "\n".join(self._query()) + "\n\n\n\n"
        )

    def path(self, path: Path) -> str:
        self._paths += 1
        if self.is_dot:
            return "".join(self._boxes_of(path))
        query = self.goal.query
        is_numbered = query.verb is Verb.ENUMERATE or query.mode is LengthMode.EACH
        text = [f"========TRACE ({self._paths - 1})========\n"] if is_numbered else []
        for step, name in enumerate(path.nodes):
            text.append(f"[{step + 1}].@{name}{' [abstract]' if name in self._abstract else ''}\n")
            text += [f"{key}:{value}\n" for key, value in self._rows(path, step)] + ["\n\n"]
        return "".join(text)

    def footer(self) -> str:
        return " } \n" if self.is_dot else ""

    def _rows(self, path: Path, step: int) -> Iterator[tuple[str, str]]:
        values = path.values[step]
        if path.picks[step] or path.iterations[step] or (step and path.locations):
            yield "[via]", printable(via(path, step))
        if step == path.length:
            if path.loop is not None:
                yield "[loop]", f"the same state as [{path.loop if self.is_dot else path.loop + 1}]"
            yield from (("[stuck]", f"{each.machine} {each.reason}".strip()) for each in path.waiting)
        for name in sorted(values, key=lambda name: ("." not in name, name)):
            yield name, self._write(name, values[name])

    def _boxes_of(self, path: Path) -> Iterator[str]:
        first, self._boxes = self._boxes, self._boxes + len(path.nodes)
        for step, name in enumerate(path.nodes):
            colour = "springgreen" if name in self._abstract else "orange"
            if name == path.nodes[0]:
                colour = "pink"
            yield f'\tn{first + step} [color="black", style="rounded, filled" , '
            yield f'fillcolor="{colour}" , shape="rect", label= < \n'
            yield " \t\t <table border='0' cellborder='0' style='rounded'> \n"
            yield f'\t\t\t <tr><td align="center" colspan="2" > <b>[{step}] @{_html(name)}</b></td></tr>\n'
            for key, value in self._rows(path, step):
                yield f'\t\t\t <tr><td align="center">{_html(key)} : </td><td>{_html(value)}</td></tr> \n'
            yield "\t\t </table> > ]\n"
        yield "\n\t" + "->".join(f"n{number}" for number in range(first, self._boxes)) + "\n"
        if path.loop is not None:
            yield f"\tn{self._boxes - 1}->n{first + path.loop} [style=dashed]\n"

    def _claims(self) -> Iterator[str]:
        model, quote = self.model, self.model.source.quote
        if model.syntax.invariants:
            yield "[Invariant]:"
            for each in model.syntax.invariants:
                nodes = f" in {{ {' , '.join(map(quote, each.nodes))} }}" if each.nodes else ""
                yield f"{each.name.text} {{ {self._prefix(each.claim)}  }}{nodes}"
            yield ""
        if model.properties:
            yield "[Property]:"
            yield from (f"{each.name} {{ {quote(each.span, 10_000)} }}" for each in model.properties)
            yield ""

    def _query(self) -> Iterator[str]:
        query, quote = self.goal.query, self.model.source.quote
        yield from self._claims()
        yield "[Goal]:"
        for item in self.goal.items:
            if isinstance(item, tree.Assert):
                label = f"@label:{item.label.text} " if item.label else ""
                nodes = f" in ({_spaced(map(quote, item.nodes))})" if item.nodes else ""
                yield f"{label}assert ({self._prefix(item.claim)}){nodes}"
        if query.conditions:
            yield f"\n[Path Condition]: ({''.join(self._condition(each) for each in query.conditions)})"
        yield f"[Reach State(s)]:{_spaced(map(quote, query.reach))}" if query.reach else ""
        lengths = self.model.goal.lengths if self.model.goal else ()
        is_list = len(query.lengths) > 1 or query.mode is LengthMode.EACH
        yield f"[Mode]:{_mode_name(query)}  - [{_spaced(map(str, lengths)) if is_list else lengths[-1]}]"

    def _prefix(self, syntax: tree.Expr) -> str:
        """Cyclone 1.10's notation: `(> x,5)->bool`."""
        if isinstance(syntax, tree.Chain):
            operations = [
                f",{self._prefix(operand)})->{self._kind(syntax.operands[0], operand, operator)}"
                for operator, operand in zip(syntax.operators, syntax.operands[1:])
            ]
            return (
                "".join(f"({each} " for each in reversed(syntax.operators))
                + self._prefix(syntax.operands[0])
                + "".join(operations)
            )
        if isinstance(syntax, tree.Unary):
            inner = self._prefix(syntax.operand)
            forms = {
                UnaryOperator.NOT: f"(! {inner})->bool",
                UnaryOperator.INVERT: f"(~ {inner})->bv",
                UnaryOperator.MINUS: f"(* -1,{inner})->{self._kind(syntax, syntax, Operator.SUBTRACT)}",
            }
            return forms.get(syntax.operator, inner)
        if isinstance(syntax, tree.Call):
            return f"{syntax.name.text}({','.join(map(self._prefix, syntax.arguments))})"
        return syntax.text if isinstance(syntax, tree.Name | tree.Literal) else self.model.source.quote(syntax, 10_000)

    def _kind(self, first: tree.Expr, last: tree.Expr, operator: Operator) -> str:
        return "bool" if operator in _BOOL_OPERATORS else self.model.operation_types.get((first.start, last.end), "int")

    def _condition(self, syntax: tree.Expr) -> str:
        if isinstance(syntax, tree.Chain):
            return "(" + f" {syntax.operators[0]} ".join(map(self._condition, syntax.operands)) + ")"
        if isinstance(syntax, tree.Unary):
            return f"(! {self._condition(syntax.operand)})"
        if (
            isinstance(syntax, tree.Pattern)
            and not syntax.place
            and not syntax.times
            and not any(slot.excluded for slot in syntax.slots)
        ):
            chain = "->".join(slot.name.text for slot in syntax.slots)
            return f"({chain}) " if syntax.slots[1:] else f"{chain} "
        return self.model.source.quote(syntax, 10_000) + " "


def _mode_name(query: tree.Query) -> str:
    if query.verb is Verb.ENUMERATE:
        return "Enumeration"
    match query.mode:
        case LengthMode.UPTO:
            return "Range"
        case LengthMode.EACH:
            return "Separation"
        case LengthMode.FOR:
            return "Combo" if len(query.lengths) > 1 else "Standard"
        case _:
            assert_never(query.mode)


def _html(text: str) -> str:
    return escape(text).replace("]", "&#93;")


def _spaced(words: Iterable[str]) -> str:
    return "".join(f"{word} " for word in words)


def _dot_name(name: str) -> str:
    return f'"{name}"' if name.lower() in ("node", "edge", "graph", "digraph", "subgraph", "strict") else name
