"""Random loops over unbounded ints, with a claim that holds at first and may break late or rarely."""

import itertools

from tests.reference.explorer import Explorer
from tests.reference.random_specs.code import Code

NAMES = ["x", "y", "z"]


class Loops(Code):
    def term(self):
        a, b = self.random.sample(NAMES, 2)
        return self.pick(a, a, f"{a} + {b}", f"{a} - {b}", f"{a} - 2 * {b}", f"{a} - n", f"{a} * {a} - {b}")

    def comparison(self):
        limit = self.pick(0, 0, 1, 3, 40, 150)
        return self.pick(
            f"{self.term()} {self.order()} {limit}",
            f"{self.term()} {self.order()} {limit}",
            f"({self.term()}) % {self.pick(2, 3, 4)} {self.pick('==', '!=')} {self.pick(0, 1)}",
        )

    def update(self, name):
        step = self.pick("1", "1", "2", "-1", "i", "2 * i", self.pick(*NAMES), "2 * x + 1")
        # Sampled runs seldom meet these.
        rare = self.pick(f"x == {self.pick(7, 30, 120)}", "n == 5 && i == 0", "n == 123456")
        return f"{name} += " + self.pick(step, step, step, f"({rare} ? {self.pick(1, -3)} : {step})")

    def edge(self, source, target):
        guard = self.pick("true", "x < n", "x >= n", f"x {self.pick('<', '>=')} {self.pick(5, 50)}", "y % 2 == 0")
        updates = ", ".join(map(self.update, self.random.sample(NAMES, self.pick(2, 3, 3, 3))))
        return f"edge {{ {source} -> {target} select i : int[0,1]; where {guard}; assign {updates}; }}"

    def spec(self):
        pairs = self.pick([("A", "A")], [("A", "A"), ("A", "A")], [("A", "A"), ("A", "B"), ("B", self.pick("A", "B"))])
        lines = [
            f"int x = 0, y = {self.pick(0, 1)}, z = 0, n {self.pick('where n >= 0', 'where n >= 4', '= 60')};",
            "start node A {} node B {}",
            *itertools.starmap(self.edge, pairs),
        ]
        text = "\n".join(["graph G {", *lines, "goal { check upto 12 }", "}"])
        reference = Explorer(text)
        early = [visit for layer in reference.layers(3) for visit in layer]
        while True:
            claim = self.pick(self.comparison, lambda: f"{self.comparison()} || {self.comparison()}")
            claimed = text.replace("goal {", f"invariant I {{ {claim}; }}\ngoal {{")
            syntax = Explorer(claimed).invariants[0].claim
            if all(reference.holds(syntax, visit) for visit in early):
                return claimed


def random_loops(seed):
    return Loops(seed).spec()
