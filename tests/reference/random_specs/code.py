"""Random expressions and statements over the names that are in scope."""

import random
from contextlib import contextmanager

MEMBERS = ["P", "Q", "R"]
KINDS = ("int", "bool", "enum", "bv", "real", "pid")


class Code:
    """With `faults`, limits may be broken."""

    def __init__(self, seed, *, faults=None, scalars=None):
        self.random = random.Random(seed)
        self.faults = self.chance(0.3) if faults is None else faults
        self.scalars = self.chance(0.25) if scalars is None else scalars
        self.variables = {kind: [] for kind in KINDS}
        self.bound = {kind: [] for kind in KINDS}
        self.ranged, self.free_able, self.functions = set(), set(), set()
        self.has_array, self.names = False, 0
        # Makers of the further ints, bools and updates that some declaration has made possible.
        self.more_ints, self.more_bools, self.more_updates = [], [], []
        # Effects are allowed only in a body, outside quantifiers and the right side of a connective.
        self.effects = self.reads_initial = False

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        option = self.random.choice([each for each in options if each is not None and each is not False])
        return option() if callable(option) else option

    def order(self):
        return self.pick("==", "!=", "<", "<=", ">", ">=")

    def new_name(self):
        self.names += 1
        return f"k{self.names}"

    @contextmanager
    def scope(self):
        """The names that are bound inside end with it."""
        outer = {kind: list(names) for kind, names in self.bound.items()}
        yield
        self.bound = outer

    def within(self, kind, name, make):
        with self.scope():
            self.bound[kind].append(name)
            return self.pure(make)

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
        if name in ("at_", "heir"):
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
            depth > 0 and "heir" in self.variables["pid"] and (lambda: f"heir[{self.pid(0)}]"),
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
            *self.more_ints,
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
        if depth <= 0 or self.chance(0.4):
            return self.pick(
                lambda: f"({self.integer(depth)} {self.order()} {self.integer(0)})",
                lambda: f"({self.integer(0)} {self.order()} {self.random.randint(0, 2)})",
                lambda: self.read("bool", "true"),
                bool(self.variables["enum"])
                and (lambda: f"({self.read('enum', 'e')} {self.pick('==', '!=')} #{self.pick(*MEMBERS)})"),
                bool(self.variables["bv"])
                and (lambda: f"({self.vector()} {self.order()} {self.pick('0b1', '0x2', 'v')})"),
                bool(self.variables["real"]) and (lambda: f"({self.real()} {self.order()} 0.5)"),
                self.scalars and (lambda: f"({self.pid()} {self.pick('==', '!=')} {self.pid()})"),
                *self.more_bools,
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
        if self.more_updates and self.chance(0.3):
            return self.pick(*self.more_updates)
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
