"""Lowers statements and inlines calls."""

from collections.abc import Iterable, Sequence
from functools import partial

from cyclone_py.diagnostics import Code, Edit
from cyclone_py.model import operators
from cyclone_py.model.calls import BuiltIn, Calls
from cyclone_py.model.core import Check, CheckKind, Role
from cyclone_py.model.expressions import CLAIMS, STEPS
from cyclone_py.model.frame import Place
from cyclone_py.model.index import SymbolKind
from cyclone_py.model.meanings import ERROR, Array, Context, Effect, Function, Signature, Value
from cyclone_py.model.scope import span_of
from cyclone_py.source import Span, Spanned
from cyclone_py.syntax import tree
from cyclone_py.syntax.kinds import ASSIGNMENTS, Operator, UnaryOperator
from cyclone_py.terms.term import FALSE, TRUE, Term, variable
from cyclone_py.terms.types import BOOL_TYPE, ERROR_TYPE, INT_TYPE, Kind, Type

_PARTS_PER_CALL = 10
# What a call of a function without a result gives.
_DONE = Value(BOOL_TYPE, TRUE)
_SWAPPED = {UnaryOperator.PLUS: "+=", UnaryOperator.MINUS: "-="}


class Statements(Calls):
    def run(self, block: tree.Block) -> None:
        is_conditioned = self.frame.reads_written
        with self.scope.nested():
            for statement in block:
                if self.copying:
                    self.scope.expand(1, statement)
                self._statement(statement)
                self._apply_increments()
                self.frame.reads_written = is_conditioned

    def _statement(self, statement: tree.Statement) -> None:
        match statement:
            case tree.Assign():
                self.assign(statement)
            case tree.If():
                arms = [
                    (partial(self._condition, test), partial(self.run, block)) for test, block in statement.branches
                ]
                self.frame.ladder(arms, partial(self.run, statement.otherwise))
            case tree.For():
                self._for(statement)
            case tree.Return():
                self.scope.report(Code.MISPLACED, statement, "'return' is only the last statement of a function")
            case tree.Variables() if self.context is Context.BLOCK:
                self.declare_locals((statement,))
            case tree.Variables():
                place = "before a function's statements" if self.context is Context.FUNCTION else "before the nodes"
                if self.type_of(statement.type) is not ERROR_TYPE:
                    self.scope.report(Code.MISPLACED, statement, f"declare variables {place}")
                for each in statement.declarators:
                    local = self.frame.local(each.name.text, ERROR_TYPE, each.name, FALSE)
                    self.scope.declare_local(each.name, local, SymbolKind.LOCAL)
            case tree.Broken():
                pass
            case tree.Call() if self.has_no_result(statement):
                self.declared_call(statement, is_statement=True)
            case tree.Chain() if statement.operators[0] is Operator.AND:
                self._constraint(statement, self.connected(statement))
            case _:
                self._expression(statement)

    def has_no_result(self, call: tree.Call) -> bool:
        function = self.scope.find(call.name.text)
        return isinstance(function, Function) and function.syntax.result is None

    def _expression(self, syntax: tree.Expr) -> None:
        value = self.value(syntax)
        if value is ERROR or _is_fresh(syntax) or (isinstance(syntax, tree.Unary) and syntax.operator in STEPS):
            return
        if value.type.kind is not Kind.BOOL:
            message = f"a statement is an assignment or a bool constraint, and this is {value.type}"
            self.scope.report(Code.TYPE, syntax, message)
        else:
            self._constraint(syntax, [value.term])

    def _constraint(self, syntax: tree.Expr, conjuncts: Iterable[Term]) -> None:
        """Each conjunct is a check of its own, since one may be a guard while another tests a result."""
        frame, checks = self.frame, []
        is_conditioned = frame.reads_written
        for holds in conjuncts:
            checks.append(Check(CheckKind.CONSTRAINT, holds, span_of(syntax), follows_write=frame.reads_written))
            frame.reads_written = is_conditioned
        if self.context is Context.BLOCK:
            message = "an assign block takes no constraint; put the test in the edge's guard, or assign with '='"
            self.scope.report(Code.MISPLACED, syntax, message)
            return
        frame.effects.add(Effect.CONSTRAINT)
        for check in checks:
            frame.require(check)

    def assign(self, syntax: tree.Assign) -> None:
        if _is_fresh(syntax.target):
            self.value(syntax.target)
            self.value(syntax.value)
            message = "an assignment to fresh(...) is dropped; the variable gets any value"
            self.scope.report(Code.NO_EFFECT, syntax, message)
            return
        place, operator = self.place(syntax.target, writing=True), ASSIGNMENTS[syntax.operator]
        if operator:
            old = self.single(self.read(place), syntax.target) if place else ERROR
            value: Value | Array = operators.binary(self.frame, operator, old, self.value(syntax.value), syntax)
        else:
            value = self.operand(syntax.value)
            self._warn_of_swapped_sign(syntax)
        if place and isinstance(value, Array) and place.open_dimensions:
            if self.has_shape(value, place.open_dimensions, syntax):
                for cell, term in zip(place.cells(self.terms), value.terms):
                    self._store(cell, Value(value.type, term), syntax)
        elif place:
            self._store(place, self.single(value, syntax.value), syntax)

    def _warn_of_swapped_sign(self, syntax: tree.Assign) -> None:
        """`x =+ 1`, spaced like `x += 1`."""
        signs = Span(syntax.value.start - 1, syntax.value.start + 1)
        written = self.scope.problems.source.text[signs.start : signs.end + 1]
        for sign, meant in _SWAPPED.items():
            if written == f"={sign} ":
                message = f"'={sign}' assigns a signed value; did you mean '{meant}'?"
                self.scope.report(Code.SWAPPED_SIGN, signs, message, Edit(signs, meant))

    def step(self, place: Place, operator: UnaryOperator) -> None:
        """Add or subtract 1."""
        value = operators.unary(self.scope, operator, self.single(self.read(place), place.span), place.span)
        one = Value(INT_TYPE, self.terms.const(1))
        self._store(place, operators.binary(self.frame, STEPS[operator], value, one, place.span), place.span)

    def _store(self, place: Place, value: Value, span: Spanned) -> None:
        target = place.variable
        if target.role is Role.VARIABLE:
            self.frame.effects.add(Effect.WRITE)
        value = operators.convert(self.scope, value, target.type, span)
        if value is not ERROR:
            term = self.frame.fitted(value.term, target.type, target.name, span)
            self.frame.obey_where(target, term, is_free=False)
            self.frame.write(place, term)

    def _apply_increments(self) -> None:
        increments, self.increments = self.increments, []
        for place, operator, when in increments:
            written = self.frame.branch(when, partial(self.step, place, operator))
            self.frame.commit(self.frame.merge(when, written, {}))

    def _condition(self, syntax: tree.Expr) -> Term:
        condition = self.truth(syntax)
        self._apply_increments()
        return condition

    def _for(self, syntax: tree.For) -> None:
        domain = self.domain_of(syntax.binding.domain)
        if domain.kind is Kind.SCALAR:
            message = f"'for' runs in order, and the values of the scalar set {domain} have none"
            domain = self.scope.report(Code.SYMMETRY, syntax.binding.domain, message).type
        for is_real in self.bindings(syntax.binding, domain):
            if is_real:
                self.run(syntax.body)
            else:
                self.frame.branch(FALSE, partial(self.run, syntax.body))

    # Functions

    def signature(self, function: Function) -> Signature:
        """Checks the body once, on unknown arguments."""
        if function.signature is None:
            syntax, scope, errors = function.syntax, self.scope, self.scope.problems.errors
            inlining, scope.inlining = scope.inlining, 0
            with scope.within(function.home, syntax.start):
                trial = Statements(scope, Context.FUNCTION)
                parameters = tuple(trial.local_type(each.domain) for each in syntax.parameters)
                result = trial.local_type(syntax.result) if syntax.result else None
                names = [each.name for each in syntax.parameters]
                unknowns = [variable(name.text, kind, span_of(name)) for name, kind in zip(names, parameters)]
                value = trial._function_body(syntax, Signature(parameters, result, frozenset(), True), unknowns, names)
            scope.inlining = inlining
            is_sound = errors == scope.problems.errors and value is not ERROR
            function.signature = Signature(parameters, result, frozenset(trial.frame.effects), is_sound)
        return function.signature

    def inline(self, function: Function, arguments: list[Term], call: tree.Call) -> Value:
        signature = self.signature(function)
        if self.context in CLAIMS and Effect.WRITE in signature.effects:
            message = f"'{call.name.text}' writes a global, which {self.context} forgets once it has been read"
            self.scope.report(Code.NO_EFFECT, call, message)
        saved = self.context, self.enclosure, self.increments, self.chosen, self.frame.open_chains
        self.context, self.enclosure, self.increments, self.chosen = Context.FUNCTION, None, [], TRUE
        if signature.effects:
            # Its effects happen whatever the left side of a connective decides, so its faults count too.
            self.frame.open_chains = []
        self.scope.expand(_PARTS_PER_CALL, call)
        self.scope.inlining += 1
        self.copying += 1
        with self.scope.within(function.home, function.syntax.start):
            result = self._function_body(function.syntax, signature, arguments, call.arguments)
        self.copying -= 1
        self.scope.inlining -= 1
        self.context, self.enclosure, self.increments, self.chosen, self.frame.open_chains = saved
        return result

    def _function_body(
        self, syntax: tree.Function, signature: Signature, arguments: list[Term], spans: Sequence[Spanned]
    ) -> Value:
        frame, result = self.frame, signature.result
        for parameter, kind, argument, span in zip(syntax.parameters, signature.parameters, arguments, spans):
            passed = frame.fitted(argument, kind, parameter.name.text, span)
            self._declare_local(parameter.name, kind, passed, SymbolKind.PARAMETER)
        rest = self.declare_locals(syntax.body)
        last = rest[-1] if rest else None
        self.run(rest[:-1] if isinstance(last, tree.Return) else rest)
        if not isinstance(last, tree.Return):
            if result and not any(isinstance(each, tree.Broken | tree.Return) for each in rest):
                self.scope.report(Code.MISPLACED, syntax.name, "a function ends with 'return'")
            return ERROR if result else _DONE
        if result is None:
            message = f"'{syntax.name.text}' has no result; give it a type, as in 'function {syntax.name.text}: int'"
            return self.scope.report(Code.MISPLACED, last, message)
        value = self.typed(last.value, result)
        if value is ERROR:
            return ERROR
        term = frame.fitted(value.term, result, f"the result of {syntax.name.text}", last)
        self._apply_increments()
        return Value(result.unranged, term)

    def declare_locals(self, block: tree.Block) -> tree.Block:
        """Declare the block's leading variables, and return the rest of it."""
        for position, statement in enumerate(block):
            if isinstance(statement, tree.Variables):
                kind = self.local_type(statement.type)
                for declarator in statement.declarators:
                    self._local(declarator, kind, statement.constant)
            elif not isinstance(statement, tree.Broken) or position == len(block) - 1:
                return block[position:]
        return ()

    def _local(self, syntax: tree.Declarator, kind: Type, is_constant: bool) -> None:
        name, initialiser, is_conditioned = syntax.name, syntax.value, self.frame.reads_written
        if syntax.sizes or syntax.where or is_constant or isinstance(initialiser, tree.ListValue):
            value = self.scope.report(Code.MISPLACED, name, "a local cannot be constant, be an array or have a where")
        elif initialiser:
            value = self.typed(initialiser, kind)
        elif self.context is Context.BLOCK:
            message = f"a local of an assign block needs a value; for any value, write 'select {name.text} : ...;'"
            value = self.scope.report(Code.MISPLACED, name, message)
        else:
            self.frame.effects.add(Effect.CHOICE)
            value = Value(kind, self.frame.choose(name.text, kind, name))
        term = FALSE if value is ERROR else self.frame.fitted(value.term, kind, name.text, name)
        self._declare_local(name, value.type, term, SymbolKind.LOCAL)
        self._apply_increments()
        self.frame.reads_written = is_conditioned

    def _declare_local(self, name: tree.Name, kind: Type, value: Term, symbol: SymbolKind) -> None:
        if name.text in self.scope.locals:
            where = "on this edge" if self.context is Context.BLOCK else "in this function"
            self.scope.report(Code.DUPLICATE, name, f"'{name.text}' is already declared {where}")
        self.scope.declare_local(name, self.frame.local(name.text, kind, name, value), symbol)

    def stored_type(self, syntax: tree.TypeName) -> Type:
        kind = self.type_of(syntax)
        if kind.limits and kind.limits[0] > kind.limits[1]:
            return self.scope.report(Code.BAD_RANGE, syntax, f"{kind} has no values").type
        return kind

    def local_type(self, syntax: tree.TypeName) -> Type:
        """The type of a constant, parameter, result or local."""
        if syntax.name.text in ("enum", "string"):
            hint = "; give the enum a name with typedef" if syntax.members else ""
            return self.scope.report(Code.TYPE, syntax, f"only a variable can be of type {syntax.name.text}{hint}").type
        return self.stored_type(syntax)


def _is_fresh(syntax: tree.Expr) -> bool:
    return isinstance(syntax, tree.Call) and syntax.name.text == BuiltIn.FRESH
