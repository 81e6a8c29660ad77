"""Random specs whose claim is close to what a where, a constraint or an assert enforces, so a pass may be unearned."""

from tests.reference.random_specs.graphs import Graph


class Filters(Graph):
    DATA = 0.1

    def __init__(self, seed, **features):
        super().__init__(seed, faults=False, scalars=False, extremes=False, invariants=True, verb="check", **features)
        self.has_ranges = False
        self.limit = self.pick("x < 3", "x >= -1", "x >= -1 && x < 3")

    def assignment(self):
        return self.pick(super().assignment, "x++", "x += 2", "x -= 2")

    def statement(self, depth=2):
        write = self.assignment()
        return self.pick(
            lambda: Graph.statement(self, depth),
            f"{write}; {self.limit};",
            f"x == 0 || x == 1; {write};",
            "x" in self.free_able and f"fresh(x); {self.limit};",
        )

    def node(self, name):
        return "start final node A {}" if name == "A" else super().node(name)

    def edges(self):
        """The first one gives the goal a run, whatever the filters do to the others."""
        yield "edge { A -> A where true; }"
        yield f"edge {{ A -> {self.some_nodes()} where true; }}"
        yield from super().edges()

    def invariant(self):
        return self.limit

    def goal(self):
        yield f"goal {{ {self.pick('', f'assert always {self.limit};')} check upto {self.pick(2, 3, 4)} }}"


def random_filters(seed, **features):
    return Filters(seed, **features).spec()
