"""Random declarations, with the numbers on which a checker is likeliest to go wrong."""

from tests.reference.random_specs.code import Code

# Where machine words end, and where floats stop being exact or finite.
WORD_EDGES = [2**bits for bits in (7, 8, 15, 16, 31, 31, 32, 32, 53, 62, 63, 63, 63, 64, 64)]
HUGE = [2**512, 2**1030]
WIDTHS = [8, 31, 32, 33, 63, 64, 64, 65, 512, 512]


class Data(Code):
    """With `finite`, every int has limits, so the states are finite. With `extremes`, some numbers are huge."""

    # The chance of each further variable.
    DATA = 0.3

    def __init__(self, seed, *, finite=False, extremes=None, **features):
        super().__init__(seed, **features)
        self.finite, self.has_ranges = finite, True
        self.extremes = self.chance(0.2) if extremes is None else extremes

    def int_declaration(self, name, written):
        start = self.pick(" = 0", " = 1", " = K", "")
        form = self.pick(self.has_ranges and "range", "where", not self.finite and "plain")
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
        if self.chance(self.DATA):
            yield self.pick(
                lambda: self.int_declaration("y", "y"), lambda: f"record r {{ {self.int_declaration('r.f', 'f')} }};"
            )
        extras = [
            ("bool", "b", "bool b", " = true"),
            ("enum", "e", "enum {P, Q, R} e", " = #Q"),
            ("bv", "v", "bv[2] v", " = 0b1"),
        ]
        for kind, name, head, start in extras:
            if self.chance(self.DATA):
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
        if self.extremes:
            yield from self.pick(self.big_int, self.big_int, self.wide_vector)

    def scalar_declarations(self):
        self.variables["pid"].append("owner")
        self.variables["bool"].append("at_")
        self.free_able.add("owner")
        yield f"typedef scalar[{self.random.randint(2, 3)}] Pid; Pid owner; bool at_[Pid] = false;"
        for kind, name, text in (
            ("bool", "link", "bool link[Pid][Pid] = false;"),
            ("pid", "heir", "Pid heir[Pid] = owner;"),
        ):
            if self.chance(self.DATA):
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

    def big_int(self):
        """An int that stays within two of the edge of a word."""
        is_huge = self.chance(0.25)
        edge = self.pick(*HUGE if is_huge else WORD_EDGES) * self.pick(1, 1, -1) + self.pick(0, 0, -2)
        yield f"const int EDGE = {edge};"
        yield self.pick(
            *["int[EDGE - 1, EDGE + 1] w;"] * (6 if is_huge else 1),
            "int[EDGE - 1, EDGE + 1] w = EDGE - 1;",
            f"int[{min(0, edge - 1)}, {max(0, edge + 1)}] w = EDGE;",
            not self.finite and "int w = EDGE - 1;",
        )

        def huge():
            return self.pick(
                "w", "(w + 2)", "(w + w)", "(w * w)", "(-w)", "(w / -1)", "(w * 3 - 1)", "(w / 2)", "(w * x)", "(1 - w)"
            )

        self.more_ints += ["(w - EDGE)", lambda: f"({huge()} % {self.pick(2, 3, -3)})"]
        self.more_bools += [lambda: f"({huge()} {self.order()} {self.pick('EDGE', '-EDGE', '0', huge)})"] * 2
        self.more_updates += [
            lambda: f"w = EDGE - 1 + {self.pick(huge, self.integer)} % 3",
            "w = 2 * EDGE - w",
            self.faults and not self.finite and self.pick("w++", "w--", "w += w", "w *= -1"),
        ]

    def wide_vector(self):
        """Random specs keep a free one among its four greatest values."""
        width = self.pick(*WIDTHS)
        top, half = 2**width - 1, 2 ** (width - 1)
        start = self.pick(top, half, half - 1)
        is_free = self.chance(0.3)
        yield f"bv[{width}] u where u >= {top - 2:#x};" if is_free else f"bv[{width}] u = {start:#x};"

        def literal():
            return f"{self.pick(0, 1, 3, half, top, width - 1, width):#x}"

        def mixed():
            signs = [*"+-&|^", "<<", ">>", *("*/%" if width <= 65 and not is_free else "")]
            return self.pick("u", "~u", *[lambda: f"(u {self.pick(*signs)} {literal()})"] * 4)

        self.more_bools += [lambda: f"({mixed()} {self.order()} {self.pick('u', literal)})"] * 2
        self.more_updates += ["u = u ^ 0x1", not is_free and "u = ~u", not self.finite and (lambda: f"u = {mixed()}")]
