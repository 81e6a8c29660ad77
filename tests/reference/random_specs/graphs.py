"""Random specs with one graph."""

from tests.reference.random_specs.data import Data
from tests.reference.random_specs.names import renamed


class Graph(Data):
    """With `partial`, the spec has powers, roots or divisions that do not always give a value of their type."""

    def __init__(self, seed, *, invariants=None, verb=None, partial=False, awkward=False, **features):
        super().__init__(seed, **features)
        self.verb, self.partial, self.awkward = verb, partial, awkward
        self.has_invariants = self.chance(0.4) if invariants is None else invariants
        self.nodes = list("ABCD")[: self.random.randint(2, 4)]
        # Makes a bool that can remove a run, and so has a meaning in a guard but none in a claim.
        self.code_only = None

    def some_nodes(self, most=2):
        return ", ".join(self.random.sample(self.nodes, self.random.randint(1, most)))

    def powers(self):
        yield "function same: int (n: int) { return n; }"

        def power():
            return f"({self.pick('2', '2', '-2', '(x % 2 + 1)')} ** (x % 3 - 1))"

        self.more_ints += [lambda: f"({power()} {self.pick('/', '%')} 2)"]
        self.more_bools += [lambda: f"({power()} {self.order()} {self.pick(0, 1)})"]
        self.code_only = lambda: f"(same({power()}) {self.order()} 1)"
        self.more_updates += [lambda: f"x = same({power()}) % 3"]

    def divisions(self):
        """One dividend, of whose quotient only the parity counts, so the reference has two arbitrary values to try."""
        yield "// arbitrary: 0 1"
        quotient = f"6 {self.pick('/', '%')}"
        self.more_ints += [lambda: f"({quotient} (x - {self.pick(0, 1, 2)}) % 2)"]
        self.more_bools += [f"(x != 0 && {quotient} x % 2 == 0)", f"(x == 1 || {quotient} (x - 1) % 2 == 1)"]

    def roots(self):
        yield "// arbitrary: 0 1"
        yield f"real base = {self.pick('-4.0', '4.0', '1.0')}, half = 0.5;"
        self.more_bools += [lambda: f"(base ** half {self.pick('==', '!=')} 1.0)"] * 2
        self.more_updates += ["base = -4.0"]

    def node(self, name):
        self.effects = True
        body = " ".join(self.statement() for _ in range(self.pick(0, 1, 1, 2)))
        self.effects = False
        marks = ["start"] * (name == "A") + ["final"] * self.chance(0.5) + [self.pick(*["normal"] * 8, "abstract")]
        return f"{' '.join(marks)} node {name} {{ {body} }}"

    def selection(self):
        bindings = []
        for name in self.random.sample(["i", "j"], self.pick(0, 0, 0, 1, 1, 2)):
            kind, domain = self.pick(
                ("int", self.pick("int[0,1]", "int[0,2]", self.varying_range)),
                ("bool", "bool"),
                bool(self.variables["enum"]) and ("enum", "enum {P, Q, R}"),
                *[("pid", "Pid")] * 3 * self.scalars,
            )
            bindings.append(f"{name} : {domain}")
            self.bound[kind].append(name)
        return f"select {', '.join(bindings)}; " if bindings else ""

    def varying_range(self):
        return f"int[{self.pick(0, 1)},{self.pick(*self.bound['int'], 'x')} % 3]"

    def guard(self, word):
        return f"{word} {self.pick(self.boolean, self.code_only)}; " if self.chance(0.45) else ""

    def updates(self):
        if self.chance(0.6):
            return ""
        return f"assign {', '.join(self.assignment() for _ in range(self.pick(1, 1, 2)))}; "

    def fields(self, *, loop="", breaks="", guard_word="where"):
        with self.scope():
            return self.selection() + loop + self.guard(guard_word) + self.updates() + breaks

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

    def invariant(self):
        return " || ".join(self.boolean() for _ in range(self.random.randint(1, 3)))

    def spec(self):
        lines = list(self.declarations())
        lines += self.pick(self.powers, self.powers, self.divisions, self.divisions, self.roots) if self.partial else ()
        self.reads_initial = True
        lines += [*map(self.node, self.nodes), *self.edges()]
        for number in range(self.pick(1, 1, 2) if self.has_invariants else 0):
            claim = self.invariant()
            lines.append(
                f"invariant I{number} {{ {claim}; }}" + (f" in ({self.some_nodes()})" if self.chance(0.3) else "")
            )
        text = "\n".join(["graph G {", *lines, *self.goal(), "}"])
        return renamed(text, self.random) if self.chance(0.4) or self.awkward else text


def random_graph(seed, **features):
    return Graph(seed, **features).spec()
