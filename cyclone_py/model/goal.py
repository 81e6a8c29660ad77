"""Lowers the goal: its asserts, its path conditions and its query."""

from collections.abc import Sequence
from functools import reduce

from cyclone_py import limits
from cyclone_py.diagnostics import Code
from cyclone_py.model.claims import lower_claim, named_nodes
from cyclone_py.model.core import Check, CheckKind, Claim, ClaimMode, Goal, GoalMode, Node, Pattern
from cyclone_py.model.hints import Hint
from cyclone_py.model.meanings import Context
from cyclone_py.model.scope import Scope, span_of
from cyclone_py.model.statements import Statements
from cyclone_py.syntax import tree
from cyclone_py.syntax.kinds import Anchor, AssertMode, LengthMode, Operator, Verb
from cyclone_py.terms.term import FALSE, TRUE, Term

_CLAIM_MODES = {AssertMode.SOME: ClaimMode.SOME, AssertMode.ALWAYS: ClaimMode.ALWAYS}


class GoalLowering:
    def __init__(self, scope: Scope, nodes: Sequence[Node]) -> None:
        self.scope, self.terms, self.nodes = scope, scope.terms, nodes
        self._formulas: dict[str, Term | None] = {}
        self._offsets: dict[str, int] = {}

    def goal(self, syntax: tree.Goal) -> Goal:
        query = syntax.query
        for item in syntax.items:
            if isinstance(item, tree.Let):
                self._let(item)
        conditions = tuple(
            Check(CheckKind.CONDITION, self._path_condition(each), span_of(each))
            for part in query.conditions
            for each in _conjuncts(part)
        )
        listed = tuple(sorted(named_nodes(self.scope, query.reach)))
        return Goal(
            mode=_mode(query),
            lengths=self._lengths(query),
            shows_length=query.mode is not LengthMode.FOR or len(query.lengths) > 1,
            targets=self._targets(listed),
            conditions=conditions,
            asserts=self._asserts([item for item in syntax.items if isinstance(item, tree.Assert)]),
            span=span_of(query),
            only=tuple(name.text for name in query.invariants),
            listed=listed,
        )

    def _asserts(self, written: list[tree.Assert]) -> tuple[Claim, ...]:
        asserts: list[Claim] = []
        labels: set[str] = set()
        for item in written:
            if item.mode and item.nodes:
                self.scope.report(Code.MISPLACED, item, f"'assert {item.mode}' takes no 'in'")
            if item.label and item.label.text in labels:
                self.scope.report(Code.DUPLICATE, item.label, f"the label '{item.label.text}' is already used")
            labels.add(item.label.text if item.label else "")
            plain = ClaimMode.IN if item.nodes else ClaimMode.LAST
            mode = _CLAIM_MODES[item.mode] if item.mode else plain
            asserts.append(lower_claim(self.scope, mode, item.label, item.claim, item.nodes))
        return tuple(asserts)

    def _targets(self, listed: tuple[int, ...]) -> tuple[int, ...]:
        if self.scope.instance is None:
            return listed
        targets = set(listed).union(number for number, node in enumerate(self.nodes) if node.is_final)
        return tuple(sorted(targets) or range(len(self.nodes)))

    def _path_condition(self, syntax: tree.Expr) -> Term:
        if self.scope.instance is None:
            message = "a path condition follows one machine; with several, write a 'property', or 'assert some M at N;'"
            return self.scope.report(Code.CONDITION, syntax, message).term
        return self._formula(syntax)

    def _lengths(self, query: tree.Query) -> Sequence[int]:
        lengths = set()
        for syntax in query.lengths:
            length = Statements(self.scope, Context.CONSTANT).constant(syntax)
            if length is not None and length < 1:
                self.scope.report(Code.BAD_RANGE, syntax, "a length counts edges and is at least 1")
            elif length is not None and length > limits.LENGTH:
                self.scope.report(Code.LIMIT, syntax, f"longer than the limit of {limits.LENGTH:,}")
            lengths.add(length or 1)
        if query.mode is not LengthMode.UPTO:
            return tuple(sorted(lengths))
        if len(query.lengths) > 1:
            self.scope.report(Code.SYNTAX, query.lengths[1], "'upto' takes one bound")
        return range(1, min(max(lengths), limits.LENGTH) + 1)

    def _let(self, syntax: tree.Let) -> None:
        name, value = syntax.name, self._path_condition(syntax.formula) if syntax.formula else None
        if syntax.declares and name.text in self._formulas:
            self.scope.report(Code.DUPLICATE, name, f"the path variable '{name.text}' is already declared")
        elif not syntax.declares and name.text not in self._formulas:
            self.scope.unknown("path variable", name, self._formulas)
        self._formulas[name.text] = value
        self.scope.index.refer(name, self._offsets.setdefault(name.text, name.start))

    def _formula(self, syntax: tree.Expr) -> Term:
        if isinstance(syntax, tree.Pattern):
            return self._pattern(syntax)
        if isinstance(syntax, tree.Literal):
            return TRUE if syntax.text == "true" else FALSE
        if isinstance(syntax, tree.Unary):
            return self.terms.not_(self._formula(syntax.operand))
        assert isinstance(syntax, tree.Chain)
        parts = [self._formula(operand) for operand in syntax.operands]
        if syntax.operators[0] is Operator.XOR:
            return reduce(lambda left, right: self.terms.not_(self.terms.eq(left, right)), parts)
        return (self.terms.and_ if syntax.operators[0] is Operator.AND else self.terms.or_)(*parts)

    def _pattern(self, syntax: tree.Pattern) -> Term:
        first, report = syntax.slots[0].name, self.scope.report
        if len(syntax.slots) == 1 and first.text == "_":
            return report(Code.CONDITION, first, "'_' is valid only inside a chain").term
        if len(syntax.slots) == 1 and first.text in self._formulas:
            self.scope.index.refer(first, self._offsets[first.text])
            if syntax.place or syntax.times:
                return report(Code.CONDITION, syntax, "a path variable takes no place or count").term
            return self._formulas[first.text] or report(Code.CONDITION, first, f"'{first.text}' has no value yet").term
        nodes = self.scope.families[""].nodes
        if len(syntax.slots) == 1 and first.text not in nodes:
            advice = "; a path condition speaks of nodes only, so test data with 'assert ...;' before the query"
            hint = Hint(advice) if self.scope.is_declared(first.text) else None
            self.scope.unknown("node or path variable", first, [*nodes, *self._formulas], hint)
            return FALSE
        slots = tuple(self._slot(slot) for slot in syntax.slots)
        parts = []
        if syntax.place:
            parts.append(Pattern(slots, offset=syntax.place[1], from_end=syntax.place[0] is Anchor.END))
        if syntax.times:
            if syntax.times[0] > syntax.times[1]:
                report(Code.CONDITION, syntax, "a count's lower bound exceeds its upper bound")
            parts.append(Pattern(slots, *syntax.times))
        return self.terms.and_(*map(self.terms.pattern, parts or [Pattern(slots)]))

    def _slot(self, slot: tree.Slot) -> tuple[bool, frozenset[int]]:
        is_named = slot.name.text != "_"
        return is_named, frozenset(named_nodes(self.scope, [slot.name] if is_named else slot.excluded))


def _mode(query: tree.Query) -> GoalMode:
    if query.verb is Verb.ENUMERATE:
        return GoalMode.ALL
    return GoalMode.EACH if query.mode is LengthMode.EACH else GoalMode.FIRST


def _conjuncts(syntax: tree.Expr) -> Sequence[tree.Expr]:
    """Kept apart so that an explanation can name one of them."""
    return syntax.operands if isinstance(syntax, tree.Chain) and syntax.operators[0] is Operator.AND else [syntax]
