"""Finds the code of a submission that no run can reach, where a slip changes nothing and so costs no marks."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from cyclone_py.budget import Budget, Undecided
from cyclone_py.checker.job import Job
from cyclone_py.diagnostics import Diagnostic
from cyclone_py.engines.protocol import NoneWithin, Proved
from cyclone_py.model.core import Model, Node
from cyclone_py.source import Span
from cyclone_py.syntax import tree
from cyclone_py.system.core import Query
from cyclone_py.system.questions import entry_endings


class DeadCode(NamedTuple):
    spans: Sequence[Span] = ()

    def holds(self, offset: int) -> bool:
        return any(span.start <= offset < span.end for span in self.spans)

    def excusing(self, model: Model) -> tuple[Model, list[Diagnostic]]:
        """The model with no doubt left in this code, and the warnings that were taken from it."""
        excused = [each for each in model.warnings if self.holds(_offset(model, each))]
        nodes = [node._replace(holds_idle_code=False) if self.holds(node.span.start) else node for node in model.nodes]
        warnings = tuple(each for each in model.warnings if each not in excused)
        return model._replace(nodes=tuple(nodes), warnings=warnings), excused


def dead_code(model: Model, budget: Budget) -> DeadCode:
    """Only code with a warning is looked into, and it counts as dead only once that is proved."""
    warned = [_offset(model, each) for each in model.warnings]
    spans = list(_uncalled_functions(model)) if warned else []
    suspects = {
        span: nodes for span, nodes in _ways_in(model).items() if any(span.start <= at < span.end for at in warned)
    }

    def search() -> None:
        job = Job(model, budget)
        for span, nodes in suspects.items():
            if _is_never_entered(job, nodes):
                spans.append(span)

    if suspects:
        with suppress(Undecided):
            budget.supervise(search)
    return DeadCode(list(spans))


def _offset(model: Model, warning: Diagnostic) -> int:
    return model.source.start_of(warning.at.line) + warning.at.column - 1 if warning.at else -1


def _whole(node: Node) -> Span:
    return Span(node.span.start, max([node.span.end, *(statement.end for statement in node.syntax.body)]))


def _ways_in(model: Model) -> dict[Span, set[int]]:
    """For the text of each node and edge, the nodes of which a run must enter one to get to it."""
    ways: dict[Span, set[int]] = {}
    for number, node in enumerate(model.nodes):
        ways.setdefault(_whole(node), set()).add(number)
    for link in model.links:
        edge = model.edges[link.edge].syntax
        ways.setdefault(Span(edge.start, edge.end), set()).add(link.source)
    return ways


def _is_never_entered(job: Job, nodes: set[int]) -> bool:
    """A step that a node's own constraint stops has still run its code."""
    if any(machine.start in nodes for machine in job.model.machines):
        return False
    endings = entry_endings(job.model, job.runs, nodes)
    return isinstance(job.portfolio.first(Query(job.runs, endings), None, needs_shortest=False), Proved | NoneWithin)


def _uncalled_functions(model: Model) -> Iterator[Span]:
    spec = model.syntax
    for each in (*spec.declarations, *(each for machine in spec.machines for each in machine.declarations)):
        if isinstance(each, tree.Function) and len(re.findall(rf"\b{each.name.text}\b", model.source.text)) == 1:
            yield Span(each.start, max([each.end, *(statement.end for statement in each.body)]))
