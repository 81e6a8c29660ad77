"""Lowers the temporal formula of a property."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from cyclone_py import limits
from cyclone_py.diagnostics import Code
from cyclone_py.model.core import Action, Connective, Formula, Property
from cyclone_py.model.frame import Operands
from cyclone_py.model.meanings import Context
from cyclone_py.model.scope import Scope, span_of
from cyclone_py.model.statements import Statements
from cyclone_py.source import Span, Spanned
from cyclone_py.syntax import tree
from cyclone_py.syntax.kinds import Operator, QuantifierKind, UnaryOperator
from cyclone_py.terms.term import TRUE, Term

Part: TypeAlias = Formula | Term
_TEMPORAL = (UnaryOperator.ALWAYS, UnaryOperator.EVENTUALLY, UnaryOperator.NEXT, Operator.UNTIL, Operator.LEADS_TO)
_CONNECTIVES = (Operator.AND, Operator.OR, Operator.IMPLIES, Operator.XOR, Operator.EQUAL, Operator.UNEQUAL)


def lower_property(scope: Scope, syntax: tree.Property) -> Property:
    formulas = _Formulas(scope)
    formula = formulas.lower(syntax.formula)
    reading = Action((), formulas.code.frame.checks)
    return Property(syntax.name.text, formula, reading, tuple(formulas.premises), span_of(syntax.formula))


def _is_temporal(syntax: tree.Expr) -> bool:
    """Whether connectives lead down to a temporal word. One that stands deeper is an error in its atom."""
    match syntax:
        case tree.Unary(operator, operand):
            return operator in _TEMPORAL or (operator is UnaryOperator.NOT and _is_temporal(operand))
        case tree.Chain(operands, operators):
            return operators[0] in _TEMPORAL or (operators[0] in _CONNECTIVES and any(map(_is_temporal, operands)))
        case tree.Conditional(branches, otherwise):
            return any(_is_temporal(part) for branch in (*branches, [otherwise]) for part in branch)
        case tree.Quantifier(kind, _, body):
            return kind is not QuantifierKind.SUM and _is_temporal(body)
    return False


class _Formulas:
    def __init__(self, scope: Scope) -> None:
        self.scope, self.terms, self.code = scope, scope.terms, Statements(scope, Context.PROPERTY)
        self.premises: list[tuple[Part, Span]] = []
        self._operators = 0

    def lower(self, syntax: tree.Expr) -> Part:
        if not _is_temporal(syntax):
            return self.code.truth(syntax)
        match syntax:
            case tree.Unary(UnaryOperator.NOT, operand):
                return self._not(self.lower(operand))
            case tree.Unary(UnaryOperator.NEXT, operand):
                return self._temporal(Connective.NEXT, syntax, self._later(operand))
            case tree.Unary(UnaryOperator.EVENTUALLY, operand):
                return self._eventually(self._later(operand), syntax)
            case tree.Unary(_, operand):
                return self._always(self._later(operand), syntax)
            case tree.Chain() if syntax.operators[0] in (Operator.AND, Operator.OR):
                return self._junction(syntax.operators[0], [partial(self.lower, each) for each in syntax.operands])
            case tree.Chain():
                return self._chain(syntax)
            case tree.Conditional():
                return self._conditional(syntax.branches, syntax.otherwise)
        assert isinstance(syntax, tree.Quantifier)
        return self._quantifier(syntax)

    def _later(self, syntax: tree.Expr) -> Part:
        """An operand that is read in other states, where nothing to its left protects it from a fault."""
        frame = self.code.frame
        outer, frame.open_chains = frame.open_chains, []
        part = self.lower(syntax)
        frame.open_chains = outer
        return part

    def _chain(self, chain: tree.Chain) -> Part:
        self.code.warn_of_grouping(chain)
        first, before = chain.operands[0], self._operators
        left = self._later(first) if chain.operators[0] in _TEMPORAL else self.lower(first)
        for operator, previous, operand in zip(chain.operators, chain.operands, chain.operands[1:]):
            if operator is Operator.UNTIL:
                left = self._temporal(Connective.UNTIL, chain, left, self._later(operand))
            elif operator is Operator.LEADS_TO:
                self.premises.append((left, Span(first.start, previous.end)))
                answer = self._eventually(self._later(operand), chain)
                left = self._always(self._joined(Operator.OR, [self._not(left), answer]), chain)
            elif operator is Operator.IMPLIES:
                left = self._junction(Operator.OR, [partial(self._not, left), partial(self.lower, operand)])
            else:
                right = self.lower(operand)
                # Both sides appear twice.
                self._count(self._operators - before, chain)
                same = self._either(left, right, self._not(right))
                left = same if operator is Operator.EQUAL else self._not(same)
        return left

    def _conditional(self, branches: Sequence[tuple[tree.Expr, tree.Expr]], otherwise: tree.Expr) -> Part:
        if not branches:
            return self.lower(otherwise)
        (test, then), before = branches[0], self._operators
        condition = self.lower(test)
        # The test appears twice, and each branch makes the formula deeper, as an operator does.
        self._count(self._operators - before + 1, test)
        chosen = self._junction(Operator.AND, [lambda: condition, partial(self.lower, then)])
        rest = partial(self._conditional, branches[1:], otherwise)
        return self._joined(Operator.OR, [chosen, self._junction(Operator.AND, [partial(self._not, condition), rest])])

    def _quantifier(self, syntax: tree.Quantifier) -> Part:
        parts, checks = [], self.code.frame.checks
        for is_real in self.code.bindings(syntax.binding, self.code.domain_of(syntax.binding.domain)):
            read, premises = len(checks), len(self.premises)
            part = self.lower(syntax.body)
            if is_real:
                parts.append(part)
            else:
                del checks[read:], self.premises[premises:]
        return self._joined(Operator.AND if syntax.kind is QuantifierKind.FORALL else Operator.OR, parts)

    def _junction(self, operator: Operator, operands: Sequence[Callable[[], Part]]) -> Part:
        """Lowers the operands in order, so that an atom protects the atoms to its right."""
        so_far, parts = Operands(operator is Operator.AND, []), []
        self.code.frame.open_chains.append(so_far)
        for operand in operands:
            parts.append(part := operand())
            if isinstance(part, Term):
                so_far.terms.append(part)
        self.code.frame.open_chains.pop()
        return self._joined(operator, parts)

    def _joined(self, operator: Operator, parts: Sequence[Part]) -> Part:
        connect = self.terms.and_ if operator is Operator.AND else self.terms.or_
        atom = connect(*[part for part in parts if isinstance(part, Term)])
        formulas = [part for part in parts if isinstance(part, Formula)]
        if not formulas or atom is self.terms.not_(connect()):
            return atom
        operands: list[Part] = [*formulas] if atom is connect() else [atom, *formulas]
        connective = Connective.AND if operator is Operator.AND else Connective.OR
        return operands[0] if len(operands) == 1 else Formula(connective, tuple(operands))

    def _either(self, condition: Part, then: Part, otherwise: Part) -> Part:
        cases = [[condition, then], [self._not(condition), otherwise]]
        return self._joined(Operator.OR, [self._joined(Operator.AND, case) for case in cases])

    def _not(self, part: Part) -> Part:
        if isinstance(part, Term):
            return self.terms.not_(part)
        return part.operands[0] if part.connective is Connective.NOT else Formula(Connective.NOT, (part,))

    def _eventually(self, part: Part, span: Spanned) -> Part:
        return self._temporal(Connective.UNTIL, span, TRUE, part)

    def _always(self, part: Part, span: Spanned) -> Part:
        return self._not(self._eventually(self._not(part), span))

    def _temporal(self, connective: Connective, span: Spanned, *operands: Part) -> Part:
        self._count(1, span)
        return Formula(connective, operands)

    def _count(self, operators: int, span: Spanned) -> None:
        self._operators += operators
        if self._operators > limits.TEMPORAL_OPERATORS:
            message = f"this property expands past the limit of {limits.TEMPORAL_OPERATORS:,} temporal operators"
            raise self.scope.problems.fatal(Code.LIMIT, span, message)
