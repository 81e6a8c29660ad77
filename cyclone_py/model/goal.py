"""Lowers invariants, asserts, path conditions and the query."""

from collections.abc import Sequence
from functools import reduce

from cyclone_py import limits
from cyclone_py.diagnostics import Code
from cyclone_py.model.core import Action, Check, CheckKind, Claim, ClaimMode, Goal, GoalMode, Pattern
from cyclone_py.model.expressions import CLAIM, CONSTANT
from cyclone_py.model.graph import Graph
from cyclone_py.model.scope import Scope, span_of
from cyclone_py.model.statements import Statements
from cyclone_py.syntax import tree
from cyclone_py.terms.term import FALSE, TRUE, Term


class GoalLowering:
    def __init__(self, scope: Scope, graph: Graph) -> None:
        self.scope, self.terms, self.graph = scope, scope.terms, graph
        self._formulas: dict[str, Term | None] = {}

    def invariants(self, written: Sequence[tree.Invariant], goal: tree.Goal | None) -> tuple[Claim, ...]:
        """Check and return them all, and the names in the goal's `with`."""
        claims: dict[str, Claim] = {}
        for each in written:
            if each.name.text in claims:
                self.scope.report(Code.DUPLICATE, each.name, f"there is already an invariant '{each.name.text}'")
            claims[each.name.text] = self._claim(ClaimMode.INVARIANT, each.name, each.claim, each.nodes)
        selected = goal.query.invariants if goal else ()
        for name in selected:
            if name.text not in claims:
                self.scope.unknown("invariant", name, claims)
        return tuple(claims.values())

    def _claim(self, mode: ClaimMode, name: tree.Name | None, syntax: tree.Expr, nodes: Sequence[tree.Name]) -> Claim:
        code, self.scope.owner = Statements(self.scope, CLAIM), span_of(syntax)
        holds = code.truth(syntax)
        if mode is ClaimMode.LAST and not code.frame.reads_state and not code.frame.action().writes:
            mode = ClaimMode.INITIAL
        reading = Action(code.frame.choices, code.frame.checks)
        return Claim(mode, name.text if name else None, holds, reading, self.graph.resolve(nodes), span_of(syntax))

    def goal(self, syntax: tree.Goal) -> Goal:
        asserts: list[Claim] = []
        labels: set[str] = set()
        for item in syntax.items:
            if isinstance(item, tree.Let):
                self._let(item)
            elif isinstance(item, tree.Assert):
                if item.mode and item.nodes:
                    self.scope.report(Code.MISPLACED, item, f"'assert {item.mode}' takes no 'in'")
                if item.label and item.label.text in labels:
                    self.scope.report(Code.DUPLICATE, item.label, f"the label '{item.label.text}' is already used")
                labels.add(item.label.text if item.label else "")
                mode = ClaimMode(item.mode or ("in" if item.nodes else "last"))
                asserts.append(self._claim(mode, item.label, item.claim, item.nodes))
        query, nodes = syntax.query, self.graph.nodes
        conditions = tuple(
            Check(CheckKind.CONDITION, self._formula(each), span_of(each))
            for part in query.conditions
            for each in _conjuncts(part)
        )
        targets = {number for number, node in enumerate(nodes) if node.is_final}.union(self.graph.resolve(query.reach))
        return Goal(
            mode=_mode(query),
            lengths=self._lengths(query),
            shows_length=query.mode != "for" or len(query.lengths) > 1,
            targets=tuple(sorted(targets) or range(len(nodes))),
            conditions=conditions,
            asserts=tuple(asserts),
            span=span_of(query),
            only=tuple(name.text for name in query.invariants),
        )

    def _lengths(self, query: tree.Query) -> Sequence[int]:
        lengths = set()
        for syntax in query.lengths:
            length = Statements(self.scope, CONSTANT).constant(syntax)
            if length is not None and length < 1:
                self.scope.report(Code.BAD_RANGE, syntax, "a length counts edges and is at least 1")
            elif length is not None and length > limits.LENGTH:
                self.scope.report(Code.LIMIT, syntax, f"longer than the limit of {limits.LENGTH:,}")
            lengths.add(length or 1)
        if query.mode != "upto":
            return tuple(sorted(lengths))
        if len(query.lengths) > 1:
            self.scope.report(Code.SYNTAX, query.lengths[1], "'upto' takes one bound")
        return range(1, min(max(lengths), limits.LENGTH) + 1)

    def _let(self, syntax: tree.Let) -> None:
        name, value = syntax.name, self._formula(syntax.formula) if syntax.formula else None
        if syntax.declares and name.text in self._formulas:
            self.scope.report(Code.DUPLICATE, name, f"the path variable '{name.text}' is already declared")
        elif not syntax.declares and name.text not in self._formulas:
            self.scope.unknown("path variable", name, self._formulas)
        self._formulas[name.text] = value

    def _formula(self, syntax: tree.Expr) -> Term:
        if isinstance(syntax, tree.Pattern):
            return self._pattern(syntax)
        if isinstance(syntax, tree.Literal):
            return TRUE if syntax.text == "true" else FALSE
        if isinstance(syntax, tree.Unary):
            return self.terms.not_(self._formula(syntax.operand))
        assert isinstance(syntax, tree.Chain)
        parts = [self._formula(operand) for operand in syntax.operands]
        if syntax.operators[0] == "^":
            return reduce(lambda left, right: self.terms.not_(self.terms.eq(left, right)), parts)
        return (self.terms.and_ if syntax.operators[0] == "&&" else self.terms.or_)(*parts)

    def _pattern(self, syntax: tree.Pattern) -> Term:
        first, report = syntax.slots[0].name, self.scope.report
        if len(syntax.slots) == 1 and first.text == "_":
            return report(Code.CONDITION, first, "'_' is valid only inside a chain").term
        if len(syntax.slots) == 1 and first.text in self._formulas:
            if syntax.place or syntax.times:
                return report(Code.CONDITION, syntax, "a path variable takes no place or count").term
            return self._formulas[first.text] or report(Code.CONDITION, first, f"'{first.text}' has no value yet").term
        if len(syntax.slots) == 1 and first.text not in self.graph.index:
            self.scope.unknown("node or path variable", first, [*self.graph.index, *self._formulas])
            return FALSE
        slots = tuple(self._slot(slot) for slot in syntax.slots)
        parts = []
        if syntax.place:
            parts.append(Pattern(slots, offset=syntax.place[1], from_end=syntax.place[0] == "<<"))
        if syntax.times:
            if syntax.times[0] > syntax.times[1]:
                report(Code.CONDITION, syntax, "a count's lower bound exceeds its upper bound")
            parts.append(Pattern(slots, *syntax.times))
        return self.terms.and_(*map(self.terms.pattern, parts or [Pattern(slots)]))

    def _slot(self, slot: tree.Slot) -> tuple[bool, frozenset[int]]:
        is_named = slot.name.text != "_"
        return is_named, frozenset(self.graph.resolve([slot.name] if is_named else slot.excluded))


def _mode(query: tree.Query) -> GoalMode:
    if query.verb == "enumerate":
        return GoalMode.ALL
    return GoalMode.EACH if query.mode == "each" else GoalMode.FIRST


def _conjuncts(syntax: tree.Expr) -> Sequence[tree.Expr]:
    """Kept apart so that an explanation can name one of them."""
    return syntax.operands if isinstance(syntax, tree.Chain) and syntax.operators[0] == "&&" else [syntax]
