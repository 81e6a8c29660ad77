"""Lowers statements and inlines calls."""

from collections.abc import Callable, Sequence

from cyclone_py.diagnostics import Code
from cyclone_py.model import operators
from cyclone_py.model.core import Check, CheckKind, Role
from cyclone_py.model.expressions import CLAIM, FUNCTION, Expressions
from cyclone_py.model.frame import Place
from cyclone_py.model.scope import ERROR, Function, Value, span_of
from cyclone_py.source import Spanned
from cyclone_py.syntax import tree
from cyclone_py.terms.term import FALSE, TRUE, Term
from cyclone_py.terms.types import ERROR_TYPE, INT_TYPE, Kind, Type

_PARTS_PER_CALL = 10


class Statements(Expressions):
    def run(self, block: tree.Block) -> None:
        for statement in block:
            if self.copying:
                self.scope.expand(1, statement)
            self._statement(statement)
            self._apply_increments()

    def _statement(self, statement: tree.Statement) -> None:
        if isinstance(statement, tree.Assign):
            self.assign(statement)
        elif isinstance(statement, tree.If):
            self._if(statement)
        elif isinstance(statement, tree.For):
            self._for(statement)
        elif isinstance(statement, tree.Return):
            self.scope.report(Code.MISPLACED, statement, "'return' is only the last statement of a function")
        elif isinstance(statement, tree.Variables):
            place = "before a function's statements" if self.context == FUNCTION else "before the nodes"
            self.scope.report(Code.MISPLACED, statement, f"declare variables {place}")
            for each in statement.declarators:
                self.scope.locals[each.name.text] = self.frame.local(each.name.text, ERROR_TYPE, each.name, FALSE)
        elif not isinstance(statement, tree.Broken):
            self._expression(statement)

    def _expression(self, syntax: tree.Expr) -> None:
        value = self.value(syntax)
        is_effect = _is_fresh(syntax) or (isinstance(syntax, tree.Unary) and len(syntax.operator) == 2)
        if is_effect or value is ERROR:
            return
        if value.type.kind is not Kind.BOOL:
            message = f"a statement is an assignment or a bool constraint, and this is {value.type}"
            self.scope.report(Code.TYPE, syntax, message)
            return
        self.frame.impurity = self.frame.impurity or "has a constraint"
        self.frame.require(Check(CheckKind.CONSTRAINT, value.term, span_of(syntax)))

    def assign(self, syntax: tree.Assign) -> None:
        if _is_fresh(syntax.target):
            self.value(syntax.target)
            self.value(syntax.value)
            self.scope.report(
                Code.NO_EFFECT, syntax, "an assignment to fresh(...) is dropped; the variable gets any value"
            )
            return
        place = self.place(syntax.target, writing=True)
        old = self.read(place) if place and syntax.operator != "=" else ERROR
        value = self.value(syntax.value)
        if syntax.operator != "=":
            value = operators.binary(self.scope, syntax.operator[:-1], old, value, syntax)
        if place:
            self._store(place, value, syntax)

    def step(self, place: Place, sign: str) -> None:
        """Add or subtract 1."""
        value = operators.unary(self.scope, sign * 2, self.read(place), place.span)
        one = Value(INT_TYPE, self.terms.const(1))
        self._store(place, operators.binary(self.scope, sign, value, one, place.span), place.span)

    def _store(self, place: Place, value: Value, span: Spanned) -> None:
        target = place.variable
        if target.role is Role.VARIABLE:
            self.frame.impurity = "writes a global"
        value = operators.convert(self.scope, value, target.type, span)
        if value is not ERROR:
            term = self.frame.fitted(value.term, target.type, target.name, span)
            self.frame.obey_where(target, term, is_free=False)
            self.frame.write(place, term)

    def _apply_increments(self) -> None:
        increments, self.increments = self.increments, []
        for place, sign in increments:
            self.step(place, sign)

    def _if(self, syntax: tree.If) -> None:
        frame, arms = self.frame, []

        def ladder() -> None:
            for test, block in syntax.branches:
                condition = self.truth(test)
                self._apply_increments()
                arms.append((condition, frame.pending() | frame.branch(condition, self._runner(block))))
                frame.narrow(self.terms.not_(condition))
            self.run(syntax.otherwise)

        written = frame.branch(TRUE, ladder)
        for condition, then in reversed(arms):
            written = frame.merge(condition, then, written)
        for cell, value in written.items():
            frame.set(cell, value)

    def _runner(self, block: tree.Block) -> Callable[[], None]:
        return lambda: self.run(block)

    def _for(self, syntax: tree.For) -> None:
        domain = self.domain_of(syntax.binding.domain)
        if domain.kind is Kind.SCALAR:
            message = f"'for' runs in order, and the values of the scalar set {domain} have none"
            domain = self.scope.report(Code.SYMMETRY, syntax.binding.domain, message).type
        for is_real in self.bindings(syntax.binding, domain):
            if is_real:
                self.run(syntax.body)
            else:
                self.frame.branch(FALSE, self._runner(syntax.body))

    # Functions

    def inline(self, function: Function, arguments: list[Term], call: tree.Call) -> Term | None:
        if self.context == CLAIM and function.impurity == "writes a global":
            message = f"'{call.name.text}' writes a global, which {CLAIM} forgets once it has been read"
            self.scope.report(Code.NO_EFFECT, call, message)
        saved = self.context, self.in_quantifier, self.increments, self.frame.open_chains
        self.context, self.in_quantifier, self.increments = FUNCTION, False, []
        if function.impurity:
            # Its effects happen whatever the left side of a connective decides, so its faults count too.
            self.frame.open_chains = []
        self.scope.expand(_PARTS_PER_CALL, call)
        self.scope.inlining += 1
        self.copying += 1
        result = self.function_body(function, arguments, call.arguments)
        self.copying -= 1
        self.scope.inlining -= 1
        self.context, self.in_quantifier, self.increments, self.frame.open_chains = saved
        return result

    def function_body(self, function: Function, arguments: list[Term], spans: Sequence[Spanned]) -> Term | None:
        """The result, or None after an error."""
        syntax, frame = function.syntax, self.frame
        with self.scope.nested(hide_locals=True):
            for parameter, kind, argument, span in zip(syntax.parameters, function.parameters, arguments, spans):
                self._declare_local(parameter.name, kind, frame.fitted(argument, kind, parameter.name.text, span))
            rest = self.declare_locals(syntax.body)
            last = rest[-1] if rest else None
            self.run(rest[:-1] if isinstance(last, tree.Return) else rest)
            if not isinstance(last, tree.Return):
                if not any(isinstance(each, tree.Broken | tree.Return) for each in rest):
                    self.scope.report(Code.MISPLACED, syntax.name, "a function ends with 'return'")
                return None
            value = self.typed(last.value, function.result)
            if value is ERROR:
                return None
            result = frame.fitted(value.term, function.result, f"the result of {syntax.name.text}", last)
            self._apply_increments()
            return result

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
        name, initialiser = syntax.name, syntax.value
        if syntax.sizes or syntax.where or is_constant or isinstance(initialiser, tree.ListValue):
            value = self.scope.report(Code.MISPLACED, name, "a local cannot be constant, be an array or have a where")
        elif initialiser:
            value = self.typed(initialiser, kind)
        else:
            self.frame.impurity = self.frame.impurity or "has a free local"
            value = Value(kind, self.frame.choose(name.text, kind, name))
        term = FALSE if value is ERROR else self.frame.fitted(value.term, kind, name.text, name)
        self._declare_local(name, value.type, term)
        self._apply_increments()

    def _declare_local(self, name: tree.Name, kind: Type, value: Term) -> None:
        if name.text in self.scope.locals:
            self.scope.report(Code.DUPLICATE, name, f"'{name.text}' is already declared in this function")
        self.scope.locals[name.text] = self.frame.local(name.text, kind, name, value)

    def stored_type(self, syntax: tree.TypeName) -> Type:
        kind = self.type_of(syntax)
        if kind.limits and kind.limits[0] > kind.limits[1]:
            return self.scope.report(Code.BAD_RANGE, syntax, f"{kind} has no values").type
        return kind

    def local_type(self, syntax: tree.TypeName) -> Type:
        """The type of a constant, parameter, result or local."""
        if syntax.name.text in ("enum", "string"):
            hint = "; give the enum a name with typedef" * (syntax.name.text == "enum")
            return self.scope.report(Code.TYPE, syntax, f"only a variable can be of type {syntax.name.text}{hint}").type
        return self.stored_type(syntax)


def _is_fresh(syntax: tree.Expr) -> bool:
    return isinstance(syntax, tree.Call) and syntax.name.text == "fresh"
