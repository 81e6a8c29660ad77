"""Runs code straight from the syntax tree. It shares only the parser with the product."""

import itertools
import math
import operator
from fractions import Fraction
from typing import NamedTuple

from cyclone_py.syntax import tree

# Random specs keep every free int within this window, by its type or a where or a constraint.
FREE_INTS = range(-3, 7)
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
VECTOR_OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a // b if b else -1,
    "%": lambda a, b: a % b if b else a,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


class Vanished(Exception):
    """The run does not exist."""


class Faulted(Exception):
    pass


class Bits(NamedTuple):
    number: int
    width: int


class Kind(NamedTuple):
    name: str
    values: tuple = ()
    width: int = 0


class Declared(NamedTuple):
    kind: Kind
    dimensions: list
    where: tuple | None = None


def every_way(code):
    """Call code(choose) once for each sequence of choices. Yields its results, and Faulted for a fault."""
    pending = [[]]
    while pending:
        script, made = pending.pop(), []

        def choose(values, script=script, made=made):
            if not values:
                raise Vanished
            if len(made) >= len(script):
                pending.extend([*made, i] for i in range(1, len(values)))
            made.append(script[len(made)] if len(made) < len(script) else 0)
            return values[made[-1]]

        try:
            yield code(choose)
        except Vanished:
            pass
        except Faulted:
            yield Faulted


def arithmetic(sign, a, b):
    if sign in COMPARISONS:
        return COMPARISONS[sign](*(each.number if isinstance(each, Bits) else each for each in (a, b)))
    if isinstance(a, Bits):
        width = max(a.width, b.width)
        return Bits(VECTOR_OPERATORS[sign](a.number, b.number) % 2**width, width)
    if sign in ("/", "%"):
        whole = math.floor(Fraction(a) / abs(b))
        if sign == "%":
            return (a - whole * abs(b)) * (1 if b > 0 else -1)
        return a / Fraction(b) if Fraction in (type(a), type(b)) else whole * (1 if b > 0 else -1)
    return {"+": operator.add, "-": operator.sub, "*": operator.mul, "**": operator.pow, "^": operator.ne}[sign](a, b)


class Program:
    """What the declarations have declared. `dropped` holds the offsets of lines to leave out."""

    def __init__(self, dropped=()):
        self.variables, self.functions, self.types, self.dropped = {}, {}, {}, set(dropped)


class Execution:
    """A state maps (name, *indices) to a value; it holds the starting values under ("initial", ...)."""

    def __init__(self, program, state, choose, bound=None):
        self.program, self.state, self.choose = program, dict(state), choose
        self.locals, self.local_kinds = dict(bound or {}), {}
        self.increments = []
        self.is_decided = False

    def require(self, syntax, holds):
        if not holds and syntax.start not in self.program.dropped:
            raise Vanished

    def kind(self, syntax):
        name, sizes = syntax.name.text, [self.value(each) for each in syntax.arguments]
        if name == "int" and sizes:
            return Kind("range", tuple(range(sizes[0], sizes[1] + 1)))
        if name == "bv":
            return Kind("bv", tuple(Bits(n, sizes[0]) for n in range(2 ** sizes[0])), sizes[0])
        if name == "enum":
            return Kind("enum", tuple(member.text for member in syntax.members))
        plain = {"int": tuple(FREE_INTS), "bool": (False, True), "real": ()}
        return Kind(name, plain[name]) if name in plain else self.program.types[name]

    def fit(self, kind, value):
        if kind.name == "range" and value not in kind.values:
            raise Faulted
        return (
            Bits(value.number, kind.width) if kind.name == "bv" else Fraction(value) if kind.name == "real" else value
        )

    def declare(self, syntax):
        if isinstance(syntax, tree.Function):
            self.program.functions[syntax.name.text] = syntax
        elif isinstance(syntax, tree.Typedef) and syntax.type.name.text == "scalar":
            size = self.value(syntax.type.arguments[0])
            self.program.types[syntax.name.text] = Kind("scalar", tuple(f"{syntax.name.text}#{i}" for i in range(size)))
        elif isinstance(syntax, tree.Typedef):
            self.program.types[syntax.name.text] = self.kind(syntax.type)
        else:
            is_record = isinstance(syntax, tree.Record)
            for group in syntax.fields if is_record else [syntax]:
                for each in group.declarators:
                    self.declare_variable(f"{syntax.name.text}." if is_record else "", each, self.kind(group.type))

    def declare_variable(self, prefix, syntax, kind):
        name, types = prefix + syntax.name.text, self.program.types
        dimensions = [
            types[size.text].values if getattr(size, "text", None) in types else range(self.value(size))
            for size in syntax.sizes
        ]
        self.program.variables[name] = Declared(kind, dimensions, syntax.where and (syntax.name.text, syntax.where))
        for cell in itertools.product(*dimensions):
            written = syntax.value
            for index, dimension in zip(cell, dimensions):
                written = written.items[dimension.index(index)] if isinstance(written, tree.ListValue) else written
            self.store((name, *cell), self.value(written) if written else self.choose(kind.values))
            self.state["initial", name, *cell] = self.state[name, *cell]

    def place(self, syntax):
        if isinstance(syntax, tree.Name):
            return (syntax.text,)
        name = syntax.name.text + (f".{syntax.field.text}" if syntax.field else "")
        cell = [name]
        for index, dimension in zip(syntax.indices, self.program.variables[name].dimensions):
            value = self.value(index)
            if value not in dimension and not self.is_decided:
                raise Faulted
            cell.append(value if value in dimension else dimension[0])
        return tuple(cell)

    def load(self, place):
        return self.locals[place[0]] if place[0] in self.locals else self.state[place]

    def store(self, place, value):
        if place[0] in self.locals:
            self.locals[place[0]] = self.fit(self.local_kinds[place[0]], value)
            return
        kind, dimensions, where = self.program.variables[place[0]]
        value = self.fit(kind, value)
        if where:
            self.require(where[1], Execution(self.program, self.state, None, {where[0]: value}).value(where[1]))
        for rest in itertools.product(*dimensions[len(place) - 1 :]):
            self.state[place + rest] = value

    def value(self, syntax):
        match syntax:
            case tree.Literal(kind="int" | "real"):
                return int(syntax.text) if syntax.kind == "int" else Fraction(syntax.text)
            case tree.Literal(kind="hex" | "binary"):
                number = int(syntax.text, 0)
                return Bits(number, len(syntax.text) - 2 if syntax.kind == "binary" else max(1, number.bit_length()))
            case tree.Literal():
                return syntax.text == "true" if syntax.kind == "bool" else syntax.text[1:]
            case tree.Name() | tree.Access():
                return self.load(self.place(syntax))
            case tree.Unary(operator="++" | "--"):
                self.increments.append((self.place(syntax.operand), syntax.operator[0]))
                return self.load(self.increments[-1][0])
            case tree.Unary():
                operand = self.value(syntax.operand)
                if syntax.operator == "~":
                    return Bits(2**operand.width - 1 - operand.number, operand.width)
                return {"!": operator.not_, "-": operator.neg, "+": operator.pos}[syntax.operator](operand)
            case tree.Chain():
                return self.chain(syntax)
            case tree.Quantifier():
                values = [self.value(syntax.body) for _ in self.bindings(syntax.binding)]
                return {"forall": all, "exists": any, "sum": sum}[syntax.kind](values)
        return self.call(syntax)

    def chain(self, syntax):
        result = self.value(syntax.operands[0])
        for sign, operand in zip(syntax.operators, syntax.operands[1:]):
            if sign not in ("&&", "||", "=>"):
                result = arithmetic(sign, result, self.value(operand))
                continue
            decides, outer = result == (sign == "||"), self.is_decided
            self.is_decided = outer or decides
            right = self.value(operand)
            self.is_decided = outer
            result = sign != "&&" if decides else right
        return result

    def bindings(self, binding):
        for value in self.kind(binding.domain).values:
            self.locals[binding.name.text] = value
            yield
        self.locals.pop(binding.name.text, None)

    def call(self, syntax):
        name, arguments = syntax.name.text, syntax.arguments
        if name == "initial":
            return self.state["initial", *self.place(arguments[0])]
        if name == "fresh":
            place = self.place(arguments[0])
            self.store(place, self.choose(self.program.variables[place[0]].kind.values))
            return self.load(place)
        values = [self.value(each) for each in arguments]
        if name in ("one", "prev"):
            return sum(values) == 1 if name == "one" else values[0]
        function, saved = self.program.functions[name], (self.locals, self.local_kinds, self.increments)
        self.locals, self.local_kinds, self.increments = {}, {}, []
        for parameter, value in zip(function.parameters, values):
            self.new_local(parameter.name.text, self.kind(parameter.domain), value)
        self.run(function.body[:-1])
        result = self.fit(self.kind(function.result), self.value(function.body[-1].value))
        self.locals, self.local_kinds, self.increments = saved
        return result

    def new_local(self, name, kind, value):
        self.locals[name], self.local_kinds[name] = self.fit(kind, value), kind

    def run(self, block):
        for statement in block:
            match statement:
                case tree.Assign():
                    place = self.place(statement.target)
                    old = self.load(place) if statement.operator != "=" else None
                    new = self.value(statement.value)
                    self.store(place, new if old is None else arithmetic(statement.operator[:-1], old, new))
                case tree.If():
                    self.run(
                        next((body for test, body in statement.branches if self.settled(test)), statement.otherwise)
                    )
                case tree.For():
                    for _ in self.bindings(statement.binding):
                        self.run(statement.body)
                case tree.Variables():
                    kind = self.kind(statement.type)
                    for each in statement.declarators:
                        self.new_local(
                            each.name.text, kind, self.value(each.value) if each.value else self.choose(kind.values)
                        )
                case tree.Call(name=tree.Name(text="fresh")) | tree.Unary(operator="++" | "--"):
                    self.value(statement)
                case _:
                    self.require(statement, self.value(statement))
            self.apply_increments()

    def settled(self, test):
        holds = self.value(test)
        self.apply_increments()
        return holds

    def apply_increments(self):
        increments, self.increments = self.increments, []
        for place, sign in increments:
            self.store(place, arithmetic(sign, self.load(place), 1))
