"""Lowers expressions to terms, recording their side effects in a frame."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, assert_never

from cyclone_py.diagnostics import Code, Edit
from cyclone_py.model import hints, operators
from cyclone_py.model.frame import Operands, Place
from cyclone_py.model.index import SymbolKind
from cyclone_py.model.meanings import ERROR, Array, Context, Value
from cyclone_py.model.places import Places
from cyclone_py.model.scope import Scope
from cyclone_py.model.type_names import named_type
from cyclone_py.source import Span, Spanned
from cyclone_py.syntax import tree
from cyclone_py.syntax.kinds import ASSIGNMENTS, Operator, QuantifierKind, UnaryOperator
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import TRUE, Term
from cyclone_py.terms.types import BOOL_TYPE, INT_TYPE, Kind, Type

STEPS = {UnaryOperator.INCREMENT: Operator.ADD, UnaryOperator.DECREMENT: Operator.SUBTRACT}
CLAIMS = frozenset([Context.ASSERT, Context.INVARIANT])
_PURE = frozenset([Context.FIELD, Context.CONSTANT, Context.PROPERTY])
_CONNECTIVES = frozenset([Operator.AND, Operator.OR])
DEADLOCK = "deadlock"


class Increment(NamedTuple):
    """A `++` or `--` that waits for the end of its statement, and happens if its side of a `?:` was chosen."""

    place: Place
    operator: UnaryOperator
    when: Term


class Expressions(Places):
    def __init__(self, scope: Scope, context: Context) -> None:
        super().__init__(scope, context)
        self.increments: list[Increment] = []
        # Above 0 in code that is lowered many times.
        self.copying = int(scope.instance is not None and scope.instance.position > 0)
        # The innermost quantifier or `old`.
        self.enclosure: Context | None = None
        # That the sides of `?:` around this code were chosen.
        self.chosen = TRUE
        # In a guard: by their text, the conditions already lowered that check nothing and draw no diagnostic.
        self.known_truths: dict[str, Term] | None = None
        # The product of the sizes of the domains being ranged over, and whether each is at its first value.
        self._values_bound, self._is_first_copy = 1, True

    @abstractmethod
    def call(self, syntax: tree.Call) -> Value | Array: ...

    @property
    def pure_context(self) -> Context | None:
        return self.enclosure or (self.context if self.context in _PURE else None)

    def operand(self, syntax: tree.Expr) -> Value | Array:
        if self.copying:
            self.scope.expand(1, syntax)
        match syntax:
            case tree.Chain():
                return self._chain(syntax)
            case tree.Literal():
                return operators.literal(self.scope, syntax)
            case tree.Name() if syntax.text == DEADLOCK and not self.scope.hides_built_in(syntax):
                return self._deadlock(syntax)
            case tree.Name() | tree.Access():
                place = self.place(syntax)
                return self.read(place) if place else ERROR
            case tree.Unary() if syntax.operator in STEPS:
                return self._increment(syntax)
            case tree.Unary():
                return operators.unary(self.scope, syntax.operator, self.value(syntax.operand), syntax)
            case tree.At():
                return self.is_at(syntax)
            case tree.Conditional():
                return self._conditional(syntax)
            case tree.Quantifier():
                return self._quantifier(syntax)
            case tree.Call():
                return self.call(syntax)
            case tree.Pattern():
                raise ValueError("only a path condition holds a pattern")
            case _:
                assert_never(syntax)

    def value(self, syntax: tree.Expr) -> Value:
        return self.single(self.operand(syntax), syntax)

    def truth(self, syntax: tree.Expr) -> Term:
        if self.known_truths is None or self.scope.locals or self.scope.inlining:
            return self._truth(syntax)
        text = self.scope.problems.source.text[syntax.start : syntax.end]
        if text in self.known_truths:
            return self.known_truths[text]
        before = self.frame.requirements, self.scope.problems.count
        term = self._truth(syntax)
        if before == (self.frame.requirements, self.scope.problems.count):
            self.known_truths[text] = term
        return term

    def _truth(self, syntax: tree.Expr) -> Term:
        value = self.value(syntax)
        return value.term if value.type is BOOL_TYPE else operators.convert(self.scope, value, BOOL_TYPE, syntax).term

    def integer(self, syntax: tree.Expr) -> Term | None:
        value = self.typed(syntax, INT_TYPE)
        return None if value is ERROR else self.terms.floor(value.term)

    def constant(self, syntax: tree.Expr) -> int | None:
        """An int that is known when compiling."""
        inner = type(self)(self.scope, Context.CONSTANT)
        for local in self.scope.locals.values():
            inner.frame.set(local.cells[0], self.frame.get(local.cells[0]))
        term = inner.integer(syntax)
        if term and (term.op is not Op.CONST or inner.frame.reads_run or inner.frame.checks):
            message = (
                "this must be a compile-time constant, so it cannot depend on a variable, a pick or a division by zero"
            )
            self.scope.report(Code.NOT_CONSTANT, syntax, message)
            return None
        return term.value if term else None

    def _deadlock(self, name: tree.Name) -> Value:
        if self.context not in (*CLAIMS, Context.PROPERTY) or self.reads_earlier:
            where = Context.OLD if self.reads_earlier else self.context
            message = f"'deadlock' can be read in invariants, asserts and properties, but not in {where}"
            return self.scope.report(Code.MISPLACED, name, message)
        self.frame.reads_state = self.frame.reads_run = True
        return Value(BOOL_TYPE, self.scope.deadlock)

    # Operators

    def _chain(self, chain: tree.Chain) -> Value:
        if chain.operators[0] in _CONNECTIVES:
            return self._connectives(chain)
        if chain.operators[0] in ASSIGNMENTS:
            return operators.misplaced_assignment(self.scope, chain)
        if len(chain.operators) > 1:
            self.warn_of_grouping(chain)
        first = previous = chain.operands[0]
        result = self.operand(first)
        for operator, operand in zip(chain.operators, chain.operands[1:]):
            span = Span(first.start, operand.end)
            right = self._conclusion(result, operand) if operator is Operator.IMPLIES else self.operand(operand)
            if isinstance(result, Array) or isinstance(right, Array):
                result = self._on_arrays(operator, result, right, span)
            elif previous is not first and _is_chained(operator, result, right):
                message = f"'{operator}' does not apply to bool and {right.type}{hints.CHAINED.advice}"
                mend = Edit(previous, " && ".join([self.scope.problems.source.quote(previous, 10_000)] * 2))
                result = self.scope.report(Code.TYPE, span, message, mend)
            else:
                gap = Span(previous.end, operand.start)
                result = operators.binary(self.frame, operator, result, right, span, gap)
            if self.context in CLAIMS:
                self.scope.operation_types[span] = result.type.kind
            previous = operand
        assert isinstance(result, Value)
        return result

    def warn_of_grouping(self, chain: tree.Chain) -> None:
        if chain.operators[:2] == (Operator.IMPLIES, Operator.IMPLIES):
            parts = [self.scope.problems.source.quote(operand, 10_000) for operand in chain.operands]
            mend = " => (".join(parts[:-1]) + f" => {parts[-1]}" + ")" * (len(parts) - 2)
            message = "'a => b => c' means '(a => b) => c'; write those brackets, or 'a => (b => c)'"
            inner = Span(chain.operands[0].start, chain.operands[-1].end)
            self.scope.report(Code.CHAINED_IMPLICATION, inner, message, Edit(inner, mend))

    def _connectives(self, chain: tree.Chain) -> Value:
        connect = self.terms.and_ if chain.operators[0] is Operator.AND else self.terms.or_
        return Value(BOOL_TYPE, connect(*self.connected(chain)))

    def connected(self, chain: tree.Chain) -> Iterator[Term]:
        """Lowers the operands of `&&` or `||` one by one."""
        so_far = Operands(chain.operators[0] is Operator.AND, [])
        self.frame.open_chains.append(so_far)
        for operand in chain.operands:
            so_far.terms.append(self.truth(operand))
            yield so_far.terms[-1]
        self.frame.open_chains.pop()

    def _conclusion(self, premise: Value | Array, syntax: tree.Expr) -> Value | Array:
        premises = [premise.term] if isinstance(premise, Value) and premise.type.kind is Kind.BOOL else []
        self.frame.open_chains.append(Operands(True, premises))
        conclusion = self.operand(syntax)
        self.frame.open_chains.pop()
        return conclusion

    def _on_arrays(self, operator: Operator, left: Value | Array, right: Value | Array, span: Span) -> Value:
        if ERROR in (left, right):
            return ERROR
        if not (isinstance(left, Array) and isinstance(right, Array) and operator in operators.EQUALITIES):
            return self.single(left if isinstance(left, Array) else right, span)
        if not self.has_shape(right, left.dimensions, span):
            return ERROR
        pairs = [(Value(left.type, a), Value(right.type, b)) for a, b in zip(left.terms, right.terms)]
        equal = self.terms.and_(*[operators.binary(self.frame, Operator.EQUAL, *pair, span).term for pair in pairs])
        return Value(BOOL_TYPE, equal if operator is Operator.EQUAL else self.terms.not_(equal))

    def _conditional(self, syntax: tree.Conditional) -> Value:
        """Each side runs as the branch of an `if` does."""
        frame, terms, outer = self.frame, self.terms, self.chosen
        tests: list[Term] = []
        values: list[Value] = []

        def side(expression: tree.Expr, when: Term) -> None:
            rest, self.chosen = self.chosen, terms.and_(self.chosen, when)
            values.append(self.value(expression))
            self.chosen = terms.and_(rest, terms.not_(when))

        def test(expression: tree.Expr) -> Term:
            tests.append(self.truth(expression))
            return tests[-1]

        arms = [
            (partial(test, condition), lambda then=then: side(then, tests[-1])) for condition, then in syntax.branches
        ]
        frame.ladder(arms, partial(side, syntax.otherwise, TRUE))
        self.chosen, result = outer, values.pop()
        for condition, then in zip(reversed(tests), reversed(values)):
            result = operators.choice(self.scope, condition, then, result, syntax)
        return result

    def _increment(self, syntax: tree.Unary) -> Value:
        has_effect = self.context in (Context.BODY, Context.BLOCK, Context.FUNCTION) and not self.enclosure
        place = self.place(syntax.operand, writing=True)
        value = self.single(self.read(place), syntax.operand) if place else ERROR
        value = operators.unary(self.scope, syntax.operator, value, syntax)
        if place and value is not ERROR and has_effect:
            self.increments.append(Increment(place, syntax.operator, self.chosen))
        elif value is not ERROR:
            self.report_idle(syntax, f"'{syntax.operator}'")
        return value

    def report_idle(self, span: Spanned, what: str) -> None:
        if self.pure_context:
            self.scope.report(Code.MISPLACED, span, f"{what} is not allowed in {self.pure_context}, which must be pure")
        else:
            message = f"{what} only reads the variable in {self.context}; it changes nothing"
            self.scope.report(Code.NO_EFFECT, span, message)

    # Types and bound names

    def type_of(self, syntax: tree.TypeName) -> Type:
        return named_type(self.scope, syntax, self.constant)

    def domain_of(self, syntax: tree.TypeName) -> Type:
        domain = self.type_of(syntax)
        if domain.size is None and domain.kind is not Kind.ERROR:
            message = f"cannot range over {domain}; use int[lo,hi], bool, an enum or a typedef"
            return self.scope.report(Code.TYPE, syntax, message).type
        return domain

    def bindings(self, binding: tree.Binding, domain: Type) -> Iterator[bool]:
        """Bind the name to each value in turn. For an empty domain, yields False once so that types are checked."""
        size, first = max(0, domain.size or 0), domain.limits[0] if domain.limits else 0
        if not size and domain.kind is not Kind.ERROR and not self.copying and not self.scope.is_in_family:
            self.scope.report(Code.REDUNDANT, binding.domain, f"{domain} is empty")
        self.scope.expand(size, binding.domain)
        errors, outer = self.scope.problems.errors, self._values_bound
        self._values_bound *= max(size, 1)
        if self._is_first_copy:
            self.scope.foresee(self._values_bound, binding.domain)
        self.copying += 1
        for number in range(first, first + max(size, 1)):
            with self.scope.nested():
                self.scope.bind(binding.name, domain, self.terms.const(number, domain.sort), SymbolKind.BOUND)
                yield size > 0
            self._is_first_copy = False
            if self.scope.problems.errors > errors:
                break
        self.copying -= 1
        self._values_bound, self._is_first_copy = outer, outer == 1

    def _quantifier(self, syntax: tree.Quantifier) -> Value:
        domain, values, is_sum = self.domain_of(syntax.binding.domain), [], syntax.kind is QuantifierKind.SUM
        outer, self.enclosure = self.enclosure, Context.QUANTIFIER
        for is_real in self.bindings(syntax.binding, domain):
            checks = len(self.frame.checks)
            value = self.value(syntax.body) if is_sum else Value(BOOL_TYPE, self.truth(syntax.body))
            if is_real:
                values.append(value.term)
            else:
                del self.frame.checks[checks:]
        self.enclosure = outer
        match syntax.kind:
            case QuantifierKind.FORALL:
                return Value(BOOL_TYPE, self.terms.and_(*values))
            case QuantifierKind.EXISTS:
                return Value(BOOL_TYPE, self.terms.or_(*values))
            case QuantifierKind.SUM:
                return self._sum(value, values, syntax.body)
            case _:
                assert_never(syntax.kind)

    def _sum(self, sample: Value, terms: list[Term], span: Spanned) -> Value:
        if sample.type.kind is Kind.BOOL:
            return Value(INT_TYPE, self.terms.add(self.terms.const(0), *map(self.tally, terms)))
        if operators.unary(self.scope, UnaryOperator.PLUS, sample, span) is ERROR:
            return ERROR
        if sample.type.kind is Kind.REAL or len({term.sort for term in terms}) > 1:
            terms = [self.terms.to_real(term) for term in terms]
        return Value(sample.type, self.terms.add(*terms) if terms else self.terms.const(0, sample.type.sort))


def _is_chained(operator: Operator, left: Value, right: Value) -> bool:
    """Whether this continues a comparison, as in `0 <= x <= 9`."""
    return operator in operators.COMPARISONS and left.type is BOOL_TYPE and right.type.kind in operators.NUMBERS
