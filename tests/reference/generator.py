"""Small random specs over the whole language, on which listing every run is quick."""

import random

MEMBERS = ["P", "Q", "R"]


class Generator:
    """With `finite`, every int has limits, so the states are finite. With `faults`, limits may be broken."""

    def __init__(self, seed, *, finite=False, faults=None, scalars=None, invariants=None, verb=None):
        self.random = random.Random(seed)
        self.finite, self.verb = finite, verb
        self.faults = self.chance(0.3) if faults is None else faults
        self.scalars = self.chance(0.25) if scalars is None else scalars
        self.has_invariants = self.chance(0.4) if invariants is None else invariants
        self.nodes = list("ABCD")[: self.random.randint(2, 4)]
        self.variables = {kind: [] for kind in ("int", "bool", "enum", "bv", "real", "pid")}
        self.bound = {kind: [] for kind in self.variables}
        self.ranged, self.free_able, self.functions = set(), set(), set()
        self.has_array, self.names = False, 0
        # Effects are allowed only in a body, outside quantifiers and the right side of a connective.
        self.effects = self.reads_initial = False

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        option = self.random.choice([each for each in options if each is not None and each is not False])
        return option() if callable(option) else option

    def some_nodes(self, most=2):
        return ", ".join(self.random.sample(self.nodes, self.random.randint(1, most)))

    def new_name(self):
        self.names += 1
        return f"k{self.names}"

    def within(self, kind, name, make):
        self.bound[kind].append(name)
        text = self.pure(make)
        self.bound[kind].pop()
        return text

    def pure(self, make):
        outer, self.effects = self.effects, False
        text = make()
        self.effects = outer
        return text

    # Expressions

    def place(self, kind):
        name = self.random.choice(self.variables[kind])
        if name == "a":
            return f"a[{self.index()}]"
        if name in ("at_", "next"):
            return f"{name}[{self.pid(0)}]"
        return f"link[{self.pid(0)}][{self.pid(0)}]" if name == "link" else name

    def index(self):
        if self.chance(0.3):
            return str(self.random.randint(0, 2))
        inner = self.pure(lambda: self.pick(*self.bound["int"], "x", "x + 1"))
        return inner if self.faults and self.chance(0.4) else f"({inner}) % 3"

    def read(self, kind, otherwise):
        if self.bound[kind] and self.chance(0.5):
            return self.random.choice(self.bound[kind])
        if not self.variables[kind] or self.chance(0.15):
            return otherwise
        return f"initial({self.place(kind)})" if self.reads_initial and self.chance(0.1) else self.place(kind)

    def pid(self, depth=1):
        return self.pick(
            *self.bound["pid"] * 2,
            "owner",
            depth > 0 and "next" in self.variables["pid"] and (lambda: f"next[{self.pid(0)}]"),
        )

    def integer(self, depth=2):
        if depth <= 0 or self.chance(0.3):
            return self.read("int", "K") if self.chance(0.7) else str(self.random.randint(-1, 3))

        def sub():
            return self.integer(depth - 1)

        return self.pick(
            lambda: f"({sub()} + {sub()})",
            lambda: f"({sub()} - {sub()} + 1)",
            lambda: f"({self.pick('2', '-1', sub)} * {sub()})",
            lambda: f"({sub()} {self.pick('/', '%')} {self.pick('2', '3', '-2', lambda: f'({sub()} % 2 + 1)')})",
            self.chance(0.3) and (lambda: f"({sub()} ** 2)"),
            self.chance(0.4)
            and (lambda: self.quantified("sum", self.pick(lambda: self.integer, lambda: self.boolean), depth)),
            "clip" in self.functions and (lambda: f"clip({sub()})"),
            self.effects and "near" in self.functions and (lambda: f"near({sub()})"),
            self.effects and "bump" in self.functions and (lambda: f"bump({sub()})"),
            self.effects and self.may_step("x") and "x++",
            self.effects and "x" in self.free_able and self.chance(0.3) and "fresh(x)",
        )

    def may_step(self, name):
        return self.faults or name not in self.ranged

    def quantified(self, word, body, depth):
        name = self.new_name()
        kind, domain = self.pick(("int", "int[0,2]"), ("bool", "bool"), self.scalars and ("pid", "Pid"))
        return f"({word} ({name} : {domain}) {self.within(kind, name, lambda: body(depth - 1))})"

    def vector(self, depth=2):
        if depth <= 0 or self.chance(0.4):
            return self.pick("v", "v", "~v")
        return f"({self.vector(depth - 1)} {self.pick(*'+-*/%&|^', '<<', '>>')} {self.pick('0b1', '0x2', '0x0', 'v')})"

    def real(self):
        return self.pick("t", lambda: f"t + {self.integer(1)} / 2.0", "t * 0.5", "t % 1.5", "t % -2", "-t / 3")

    def boolean(self, depth=2):
        def order():
            return self.pick("==", "!=", "<", "<=", ">", ">=")

        if depth <= 0 or self.chance(0.4):
            return self.pick(
                lambda: f"({self.integer(depth)} {order()} {self.integer(0)})",
                lambda: f"({self.integer(0)} {order()} {self.random.randint(0, 2)})",
                lambda: self.read("bool", "true"),
                bool(self.variables["enum"])
                and (lambda: f"({self.read('enum', 'e')} {self.pick('==', '!=')} #{self.pick(*MEMBERS)})"),
                bool(self.variables["bv"]) and (lambda: f"({self.vector()} {order()} {self.pick('0b1', '0x2', 'v')})"),
                bool(self.variables["real"]) and (lambda: f"({self.real()} {order()} 0.5)"),
                self.scalars and (lambda: f"({self.pid()} {self.pick('==', '!=')} {self.pid()})"),
            )

        def sub():
            return self.boolean(depth - 1)

        return self.pick(
            lambda: f"({sub()} {self.pick('&&', '||', '||', '=>')} {self.pure(sub)})",
            lambda: f"({sub()} || {self.pure(sub)} && {self.pure(sub)})",
            lambda: f"({sub()} {self.pick('^', '==')} {sub()})",
            lambda: f"!{sub()}",
            self.chance(0.3) and (lambda: f"one({sub()}, {sub()}, {sub()})"),
            self.chance(0.6) and (lambda: self.quantified(self.pick("forall", "exists"), self.boolean, depth)),
        )

    # Statements

    def assignment(self):
        kind = self.random.choice([kind for kind, names in self.variables.items() if names] + ["int"])
        place = self.place(kind)
        if kind == "int":
            is_safe = self.may_step(place.partition("[")[0])
            return self.pick(
                lambda: f"{place} = {self.integer()} % 3",
                is_safe and (lambda: f"{place} {self.pick('=', '+=', '-=')} {self.integer(1)}"),
                is_safe and f"{place}{self.pick('++', '--')}",
                self.has_array and self.chance(0.2) and "a = 1",
            )
        values = {
            "bool": self.boolean,
            "bv": self.vector,
            "real": self.real,
            "pid": self.pid,
            "enum": lambda: self.pick(*self.bound["enum"], "#P", "#Q", "#R"),
        }
        return f"{place} = {values[kind]()}"

    def statement(self, depth=2):
        def block():
            return "{ " + " ".join(self.statement(depth - 1) for _ in range(self.random.randint(1, 2))) + " }"

        def repeat():
            self.bound["int"].append(name := self.new_name())
            text = f"for ({name} : int[0,1]) {block()}"
            self.bound["int"].pop()
            return text

        return self.pick(
            *[lambda: self.assignment() + ";"] * 5,
            self.chance(0.5) and (lambda: f"{self.boolean(1)} || {self.pure(lambda: self.boolean(0))};"),
            bool(self.free_able) and (lambda: f"fresh({self.pick(*sorted(self.free_able))});"),
            depth > 0
            and (
                lambda: (
                    f"if ({self.boolean(1)}) {block()}"
                    + self.pick("", f" else {block()}", f" else if ({self.boolean(1)}) {block()} else {block()}")
                )
            ),
            depth > 1 and self.chance(0.4) and repeat,
        )

    # The parts of a spec

    def int_declaration(self, name, written):
        start = self.pick(" = 0", " = 1", " = K", "")
        form = self.pick("range", "where", not self.finite and "plain")
        self.variables["int"].append(name)
        if form == "plain":
            return f"int {written}{start or ' = 0'};"
        self.free_able.add(name)
        if form == "range":
            self.ranged.add(name)
            return f"int[{self.pick(0, -1)},2] {written}{start};"
        return f"int {written}{start} where {written} >= {self.pick(0, -1)} && {written} < 3;"

    def declarations(self):
        yield f"const int K = {self.random.randint(0, 2)};"
        yield self.int_declaration("x", "x")
        if self.chance(0.3):
            yield self.pick(
                lambda: self.int_declaration("y", "y"), lambda: f"record r {{ {self.int_declaration('r.f', 'f')} }};"
            )
        extras = [
            ("bool", "b", "bool b", " = true"),
            ("enum", "e", "enum {P, Q, R} e", " = #Q"),
            ("bv", "v", "bv[2] v", " = 0b1"),
        ]
        for kind, name, head, start in extras:
            if self.chance(0.3):
                self.variables[kind].append(name)
                self.free_able.add(name)
                yield f"{head}{self.pick(start, start, '')};"
        if not self.finite and self.chance(0.15):
            self.variables["real"].append("t")
            yield "real t = 1.5;"
        if self.chance(0.35):
            self.has_array = True
            self.variables["int"].append("a")
            self.ranged.add("a")
            yield f"int[0,2] a[3] = {self.pick('0', '{1, 0, 2}', '{K, x % 3, 1}')};"
        yield from self.scalar_declarations() if self.scalars else ()
        yield from self.function_declarations()

    def scalar_declarations(self):
        self.variables["pid"].append("owner")
        self.variables["bool"].append("at_")
        self.free_able.add("owner")
        yield f"typedef scalar[{self.random.randint(2, 3)}] Pid; Pid owner; bool at_[Pid] = false;"
        for kind, name, text in (
            ("bool", "link", "bool link[Pid][Pid] = false;"),
            ("pid", "next", "Pid next[Pid] = owner;"),
        ):
            if self.chance(0.3):
                self.variables[kind].append(name)
                yield text

    def function_declarations(self):
        bodies = {
            "clip": "int m = n; if (m > 2) m = 2; else if (m < K) m = x; return m;",
            "near": "int[0,1] d; d + n != 2; return n + d;",
            "bump": "x = (x + n) % 3; return x;",
        }
        for name, body in bodies.items():
            if self.chance(0.2):
                self.functions.add(name)
                yield f"function {name}: int (n: int) {{ {body} }}"

    def node(self, name):
        self.effects = True
        body = " ".join(self.statement() for _ in range(self.pick(0, 1, 1, 2)))
        self.effects = False
        marks = ["start"] * (name == "A") + ["final"] * self.chance(0.5) + [self.pick(*["normal"] * 8, "abstract")]
        return f"{' '.join(marks)} node {name} {{ {body} }}"

    def fields(self, *, loop="", breaks="", guard_word="where"):
        bindings, outer = [], {kind: list(names) for kind, names in self.bound.items()}
        for name in self.random.sample(["i", "j"], self.pick(0, 0, 0, 1, 1, 2)):
            kind, domain = self.pick(
                (
                    "int",
                    self.pick(
                        "int[0,1]",
                        "int[0,2]",
                        lambda: f"int[{self.pick(0, 1)},{self.pick(*self.bound['int'], 'x')} % 3]",
                    ),
                ),
                ("bool", "bool"),
                bool(self.variables["enum"]) and ("enum", "enum {P, Q, R}"),
                *[("pid", "Pid")] * 3 * self.scalars,
            )
            bindings.append(f"{name} : {domain}")
            self.bound[kind].append(name)
        text = f"select {', '.join(bindings)}; " * bool(bindings) + loop
        text += f"{guard_word} {self.boolean()}; " if self.chance(0.45) else ""
        text += (
            f"assign {', '.join(self.assignment() for _ in range(self.pick(1, 1, 2)))}; " if self.chance(0.4) else ""
        )
        self.bound = outer
        return text + breaks

    def edges(self):
        heads = [node for node in self.nodes if self.chance(0.2)]
        for head in heads:
            bounds = self.pick("", "(2)", "(1, 2)", "(0, 1)", "(1, *)", "(K, 3)")
            yield f"edge L{head} {{ {head} -> {self.pick(*self.nodes)} {self.fields(loop=f'loop{bounds}; ')}}}"
        for source in [*self.nodes, *self.random.choices(self.nodes, k=self.random.randint(1, 3))]:
            breaks = f"break L{self.pick(*heads)};" if heads and self.chance(0.3) else ""
            if self.chance(0.1):
                target = self.pick(*self.nodes)
                yield f"trans {source} -> {target} {{ {self.fields(breaks=breaks, guard_word='guard')}}};"
                continue
            sources = self.some_nodes() if self.chance(0.1) else source
            targets = self.pick(
                self.some_nodes, self.some_nodes, self.some_nodes, "+", "*", lambda: f"* [{self.pick(*self.nodes)}]"
            )
            yield f"edge {{ {sources} {self.pick(*['->'] * 8, '<->')} {targets} {self.fields(breaks=breaks)}}}"

    def pattern(self):
        def slot():
            return self.pick(*self.nodes, "_", lambda: f"_[{self.some_nodes()}]")

        atom = self.pick(*self.nodes, *[lambda: f"({'->'.join(slot() for _ in range(self.pick(2, 2, 3)))})"] * 2)
        place = self.pick("", "", "", f">>{self.random.randint(0, 3)} ", f"<<{self.random.randint(0, 2)} ")
        return place + atom + self.pick("", "", "", "^{0}", "^{1}", "^{1:2}", "^{2:9}")

    def condition(self, depth=2, names=()):
        if depth == 0 or self.chance(0.4):
            return self.pick(self.pattern, self.pattern, *names)
        left, right = self.condition(depth - 1, names), self.condition(depth - 1, names)
        return self.pick(
            f"!{left}", f"({left} || {right})", f"({left} || {right})", f"({left} && {right})", f"({left} ^ {right})"
        )

    def assertion(self):
        # The read of x keeps a plain assert from being one on starting values alone.
        return self.pick(
            lambda: f"assert {self.boolean()} || x == 1;",
            lambda: f"assert initial(x) {self.pick('==', '!=', '<=')} 1;",
            lambda: f"assert some {self.boolean()};",
            lambda: f"assert always {self.boolean(1)} || {self.boolean(1)};",
            lambda: f"assert {self.boolean()} in ({self.some_nodes()});",
        )

    def goal(self):
        yield "goal {"
        yield from (self.assertion() for _ in range(self.pick(0, 0, 1, 1, 2)))
        names = ["p"] * self.chance(0.15)
        yield from (f"let p = {self.condition(1)}; p = p || {self.pattern()};" for _ in names)
        verb = self.verb or self.pick("check", "check", "enumerate")
        lengths = self.pick(
            f"for {self.random.randint(1, 4)}", f"upto {self.random.randint(2, 4)}", "for 3, 1", "each 2, 3, 4"
        )
        conditions = f" condition ({self.condition(2, names)})" if self.chance(0.35) else ""
        yield f"{verb} {lengths}{conditions}" + (f" reach ({self.some_nodes()})" if self.chance(0.4) else "") + " }"

    def spec(self):
        lines = list(self.declarations())
        self.reads_initial = True
        lines += [*map(self.node, self.nodes), *self.edges()]
        for number in range(self.pick(1, 1, 2) if self.has_invariants else 0):
            claim = " || ".join(self.boolean() for _ in range(self.random.randint(1, 3)))
            lines.append(
                f"invariant I{number} {{ {claim}; }}" + (f" in ({self.some_nodes()})" if self.chance(0.3) else "")
            )
        return "\n".join(["graph G {", *lines, *self.goal(), "}"])


def random_spec(seed, **features):
    return Generator(seed, **features).spec()
