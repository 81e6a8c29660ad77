"""Runs code straight from the syntax tree. It shares only the parser with the product."""

import itertools
import math
import operator
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from cyclone_py.syntax import tree
from tests.reference.values import Bits, Part, arithmetic, is_arbitrary

# Random specs keep every free int within this window, by its type or a where or a constraint.
FREE_INTS = range(-3, 7)
# A state's keys that begin with one of these are not variables.
AT, LOOP, QUEUE, INITIAL, ARBITRARY = "@at", "@loop", "@queue", "@initial", "@arbitrary"
ONLY_MACHINE = ""


class Vanished(Exception):
    """The run does not exist."""


class Faulted(Exception):
    pass


class Kind(NamedTuple):
    name: str
    values: Sequence = ()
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


def instance_name(machine, value):
    return f"{machine}[{str(value).lower() if isinstance(value, bool) else value}]"


class Program:
    """What the declarations have declared. `dropped` holds the offsets of lines to leave out."""

    def __init__(self, is_stuck, dropped=(), undefined_faults=False):
        self.variables, self.functions, self.types, self.channels, self.parameters = {}, {}, {}, {}, {}
        self.is_stuck, self.dropped, self.undefined_faults = is_stuck, set(dropped), undefined_faults


class Execution:
    """A state maps (name, *indices) to a value. `who` is the instance that runs the code."""

    def __init__(self, program, state, choose, bound=None, who=ONLY_MACHINE):
        self.program, self.state, self.choose, self.who = program, dict(state), choose, who
        self.locals, self.local_kinds = dict(bound or {}), {}
        self.before = state
        self.increments = []
        self.is_decided = False

    def require(self, syntax, holds):
        if not holds and syntax.start not in self.program.dropped:
            raise Vanished

    def filter(self, syntax, holds):
        """A constraint or a variable's where."""
        self.require(syntax, holds)

    def kind(self, syntax):
        name, sizes = syntax.name.text, [math.floor(self.value(each)) for each in syntax.arguments]
        if name == "int" and sizes:
            return Kind("range", range(sizes[0], sizes[1] + 1))
        if name == "bv":
            # Random specs keep a free vector among its four greatest values.
            return Kind("bv", [Bits(n, sizes[0]) for n in range(2 ** sizes[0])[-4:]], sizes[0])
        if name == "enum":
            return Kind("enum", tuple(member.text for member in syntax.members))
        plain = {"int": FREE_INTS, "bool": (False, True), "real": ()}
        return Kind(name, plain[name]) if name in plain else self.program.types[name]

    def dimension(self, size):
        if isinstance(size, tree.TypeName):
            return self.kind(size).values
        is_type = isinstance(size, tree.Name) and size.text in self.program.types
        return self.program.types[size.text].values if is_type else range(self.value(size))

    def fit(self, kind, value):
        if kind.name == "real":
            return Fraction(value)
        if isinstance(value, Part):
            raise Vanished
        if kind.name == "range" and value not in kind.values:
            raise Faulted
        return Bits(value.number, kind.width) if kind.name == "bv" else value

    def declare(self, syntax):
        own = f"{self.who}." if self.who else ""
        match syntax:
            case tree.Function():
                self.program.functions[syntax.name.text] = syntax
            case tree.Typedef(name=name) if syntax.type.name.text == "scalar":
                size = self.value(syntax.type.arguments[0])
                self.program.types[name.text] = Kind("scalar", [f"{name.text}#{i}" for i in range(size)])
            case tree.Typedef():
                self.program.types[syntax.name.text] = self.kind(syntax.type)
            case tree.Channels():
                self.program.channels |= {each.name.text: each for each in syntax.channels}
            case tree.Record():
                for group in syntax.fields:
                    self.declare_variables(f"{own}{syntax.name.text}.", group)
            case tree.Variables():
                self.declare_variables(own, syntax)

    def declare_variables(self, prefix, group):
        kind = self.kind(group.type)
        for syntax in group.declarators:
            name, dimensions = prefix + syntax.name.text, list(map(self.dimension, syntax.sizes))
            self.program.variables[name] = Declared(kind, dimensions, syntax.where and (syntax.name.text, syntax.where))
            for cell in itertools.product(*dimensions):
                written = syntax.value
                for index, dimension in zip(cell, dimensions):
                    written = written.items[dimension.index(index)] if isinstance(written, tree.ListValue) else written
                self.store((name, *cell), self.value(written) if written else self.choose(kind.values))
                self.state[INITIAL, name, *cell] = self.state[name, *cell]

    def indices(self, written, dimensions):
        found = []
        for index, dimension in zip(written, dimensions):
            value = self.value(index)
            if value not in dimension and not self.is_decided:
                raise Faulted
            found.append(value if value in dimension else dimension[0])
        return tuple(found)

    def owner(self, name, instance):
        return name.text if instance is None else instance_name(name.text, self.value(instance))

    def place(self, syntax):
        if isinstance(syntax, tree.Name):
            name, written = syntax.text, ()
        else:
            name = self.owner(syntax.name, syntax.instance) + (f".{syntax.field.text}" if syntax.field else "")
            written = syntax.indices
        if f"{self.who}.{name}" in self.program.variables:
            name = f"{self.who}.{name}"
        return (name, *self.indices(written, self.program.variables[name].dimensions)) if written else (name,)

    def queue(self, name, written):
        return QUEUE, name.text, *self.indices(written, map(self.dimension, self.program.channels[name.text].sizes))

    def cells(self, place):
        """The place itself, or each cell if it is a whole array."""
        dimensions = self.program.variables[place[0]].dimensions
        return [place + rest for rest in itertools.product(*dimensions[len(place) - 1 :])]

    def load(self, place):
        name = place[0]
        for constants in (self.locals, self.program.parameters.get(self.who, ())):
            if name in constants:
                return constants[name]
        if place in self.state:
            return self.state[place]
        if name == "deadlock" and name not in self.program.variables:
            return self.program.is_stuck(self.state)
        return [self.state[cell] for cell in self.cells(place)]

    def store(self, place, value):
        if place[0] in self.locals:
            self.locals[place[0]] = self.fit(self.local_kinds[place[0]], value)
            return
        kind, _, where = self.program.variables[place[0]]
        for cell, each in zip(self.cells(place), value if isinstance(value, list) else itertools.repeat(value)):
            self.state[cell] = self.fit(kind, each)
        if where:
            bound = {where[0]: self.state[place]}
            self.filter(where[1], Execution(self.program, self.state, None, bound, self.who).value(where[1]))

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
            case tree.At():
                who = self.owner(syntax.machine, syntax.instance) if syntax.machine else self.who
                return self.state[AT, who] == syntax.node.text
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
            case tree.Conditional():
                return self.value(next((side for test, side in syntax.branches if self.value(test)), syntax.otherwise))
            case tree.Quantifier():
                values = [self.value(syntax.body) for _ in self.bindings(syntax.binding)]
                return {"forall": all, "exists": any, "sum": sum}[syntax.kind](values)
        return self.call(syntax) if syntax.name.text in self.program.functions else self.built_in(syntax)

    def chain(self, syntax):
        result = self.value(syntax.operands[0])
        for sign, operand in zip(syntax.operators, syntax.operands[1:]):
            if sign not in ("&&", "||", "=>"):
                result = self.binary(sign, result, self.value(operand))
                continue
            decides, outer = result == (sign == "||"), self.is_decided
            self.is_decided = outer or decides
            right = self.value(operand)
            self.is_decided = outer
            result = sign != "&&" if decides else right
        return result

    def binary(self, sign, a, b):
        if not is_arbitrary(sign, a, b):
            return arithmetic(sign, a, b)
        if self.program.undefined_faults and not self.is_decided:
            raise Faulted
        return self.state[ARBITRARY,]

    def bindings(self, binding):
        for value in self.kind(binding.domain).values:
            self.locals[binding.name.text] = value
            yield
        self.locals.pop(binding.name.text, None)

    def built_in(self, syntax):
        first = syntax.arguments[0]
        match syntax.name.text:
            case "initial":
                return self.state[INITIAL, *self.place(first)]
            case "old":
                return Execution(self.program, self.before, None, self.locals, self.who).value(first)
            case "fresh":
                place = self.place(first)
                self.store(place, self.choose(self.program.variables[place[0]].kind.values))
                return self.load(place)
            case "len":
                queue = self.queue(first, ()) if isinstance(first, tree.Name) else self.queue(first.name, first.indices)
                return len(self.state.get(queue, ()))
        functions = {"one": lambda *each: sum(each) == 1, "prev": lambda each: each, "abs": abs, "min": min, "max": max}
        return functions[syntax.name.text](*map(self.value, syntax.arguments))

    def call(self, syntax):
        values = [self.value(each) for each in syntax.arguments]
        function, saved = self.program.functions[syntax.name.text], (self.locals, self.local_kinds, self.increments)
        self.locals, self.local_kinds, self.increments = {}, {}, []
        for parameter, value in zip(function.parameters, values):
            self.new_local(parameter.name.text, self.kind(parameter.domain), value)
        self.run(function.body[:-1] if function.result else function.body)
        result = function.result and self.fit(self.kind(function.result), self.value(function.body[-1].value))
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
                    self.store(place, new if old is None else self.binary(statement.operator[:-1], old, new))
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
                    # A function without a result gives None.
                    self.filter(statement, self.value(statement) is not False)
            self.apply_increments()

    def settled(self, test):
        holds = self.value(test)
        self.apply_increments()
        return holds

    def apply_increments(self):
        increments, self.increments = self.increments, []
        for place, sign in increments:
            self.store(place, arithmetic(sign, self.load(place), 1))
