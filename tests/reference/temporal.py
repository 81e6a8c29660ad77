"""Decides properties with no automaton: it lists lassos, and reads the formula and the fairness on each."""

import random
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

from cyclone_py.syntax import tree
from tests.reference.doubts import Doubt, blocked_steps
from tests.reference.interpreter import Execution, Faulted
from tests.reference.steps import NoAnswer, Visit, parts_of

TEMPORAL = {"always", "eventually", "next", "until", "leadsto"}
MOST_RUNS, WALKS, WALK_LENGTH = 300, 8, 24


class Atom:
    def __init__(self, reference, syntax, bound):
        self.reference, self.syntax, self.bound, self.known = reference, syntax, bound, {}

    def holds(self, point):
        if point.number not in self.known:
            self.known[point.number] = self.reference.read(self.syntax, point.visit.state, self.bound)
        if self.known[point.number] is Faulted:
            raise NoAnswer
        return self.known[point.number]


class Point(NamedTuple):
    """A visit, the number of its state, and the fair machines and edges that took part in the step to it."""

    visit: Visit
    number: int
    served: frozenset


def is_temporal(syntax):
    return any(
        (isinstance(part, tree.Unary) and part.operator in TEMPORAL)
        or (isinstance(part, tree.Chain) and part.operators[0] in TEMPORAL)
        for part in parts_of(syntax)
    )


# None is the truth of a formula that the rest of the run will decide.


def _all(values):
    values = list(values)
    return False if False in values else None if None in values else True


def _not(value):
    return None if value is None else not value


def _any(values):
    return _not(_all(map(_not, values)))


def truths(formula, run, loop):
    """The formula's truth at each point. After the last comes the one at `loop`, or with None an unknown future."""
    if isinstance(formula, Atom):
        return [formula.holds(point) for point in run]
    sign, *operands = formula
    columns = [truths(each, run, loop) for each in operands]

    def until(meanwhile, goal):
        # Once round the cycle is enough to meet every point that will ever come.
        order = [*range(len(run)), *(() if loop is None else range(loop, len(run)))]
        later, found = None if loop is None else False, {}
        for i in reversed(order):
            found[i] = later = _any([goal[i], _all([meanwhile[i], later])])
        return [found[i] for i in range(len(run))]

    match sign:
        case "!":
            return list(map(_not, columns[0]))
        case "&&" | "forall":
            return list(map(_all, zip(*columns)))
        case "||" | "exists":
            return list(map(_any, zip(*columns)))
        case "=>":
            return [_any([_not(p), q]) for p, q in zip(*columns)]
        case "next":
            return [*columns[0][1:], None if loop is None else columns[0][loop]]
        case "until":
            return until(*columns)
        case "eventually":
            return until([True] * len(run), columns[0])
        case "always":
            return list(map(_not, until([True] * len(run), list(map(_not, columns[0])))))
    assert sign == "leadsto"
    return truths(("always", ("=>", operands[0], ("eventually", operands[1]))), run, loop)


class Runs:
    """The endless runs of a spec in which nothing faults."""

    def __init__(self, reference):
        self.reference, self.numbers, self.known, self.could = reference, {}, {}, {}
        # Each fair machine is (instance, None) and each fair edge (instance, its offset).
        self.fairness = {
            (who, offset): part.fairness
            for who, machine in reference.instances.items()
            for offset, part in [(None, machine), *((edge.start, edge) for edge in machine.edges)]
            if getattr(part, "fairness", None)
        }
        self.starts = [self.point(visit) for visit in reference.admitted(reference.starts)]
        self.formulas = {each.name.text: self.expanded(each.formula, {}) for each in reference.properties}

    def expanded(self, syntax, bound):
        """Atoms, and tuples of a sign with its operands."""
        if not is_temporal(syntax):
            return Atom(self.reference, syntax, bound)
        if isinstance(syntax, tree.Unary):
            return syntax.operator, self.expanded(syntax.operand, bound)
        if isinstance(syntax, tree.Chain):
            operands = [self.expanded(each, bound) for each in syntax.operands]
            return reduce(lambda left, right: (syntax.operators[0], left, right), operands)
        name, domain = syntax.binding
        values = Execution(self.reference.program, {}, None).kind(domain).values
        return syntax.kind, *(self.expanded(syntax.body, bound | {name.text: value}) for value in values)

    def point(self, visit):
        if visit is Faulted:
            raise NoAnswer
        number = self.numbers.setdefault(self.reference.visible(visit.state), len(self.numbers))
        parts = {(move.who, offset) for move in visit.moves for offset in (None, move.edge.start)}
        return Point(visit, number, frozenset(parts & self.fairness.keys()))

    def after(self, point):
        """A stuck run repeats its last state."""
        if point.number not in self.known:
            state = point.visit.state
            visits = self.reference.after(state) or [Visit(state, state)]
            self.known[point.number] = list(map(self.point, self.reference.admitted(visits)))
            # The goal's asserts do not change who could take part.
            self.could[point.number] = {part for visit in visits for part in self.point(visit).served}
        return self.known[point.number]

    def could_take_part(self, part, point):
        self.after(point)
        return part in self.could[point.number]

    def is_fair(self, cycle):
        """`cycle` has each point that a step of the cycle leads to."""
        for part, fairness in self.fairness.items():
            could = [self.could_take_part(part, point) for point in cycle]
            is_due = all(could) if fairness == "fair" else any(could)
            if is_due and not any(part in point.served for point in cycle):
                return False
        return True

    def is_fair_lasso(self, run, loop):
        return loop < len(run) - 1 and run[loop].number == run[-1].number and self.is_fair(run[loop + 1 :])

    def refutes(self, name, run, loop):
        """Whether the lasso, or with no `loop` the path whatever follows it, is a counterexample."""
        if loop is None:
            return truths(self.formulas[name], run, None)[0] is False
        return self.is_fair_lasso(run, loop) and not truths(self.formulas[name], run[:-1], loop)[0]

    def is_refuted_by(self, name, run):
        return any(self.refutes(name, run, loop) for loop in [None, *range(len(run) - 1)])

    def runs(self, longest):
        """Every run of up to that length, shortest first."""
        runs = [[point] for point in self.starts]
        for _ in range(longest + 1):
            if len(runs) > MOST_RUNS:
                raise NoAnswer
            yield from runs
            longer = ([*run, point] for run in runs for point in self.after(run[-1]))
            runs = list({tuple(point[1:] for point in run): run for run in longer}.values())

    def shortest(self, name, longest):
        """The length of a shortest counterexample, if it is at most `longest`."""
        return next((len(run) - 1 for run in self.runs(longest) if self.is_refuted_by(name, run)), None)

    def samples(self):
        """All short runs, then random ones that are long enough for every machine to have its turn."""
        with suppress(NoAnswer):
            yield from self.runs(8)
        chooser = random.Random(0)
        for _ in range(WALKS if self.starts else 0):
            run = [chooser.choice(self.starts)]
            while len(run) < WALK_LENGTH and self.after(run[-1]):
                yield (run := [*run, chooser.choice(self.after(run[-1]))])

    def finds_counterexample(self, name):
        return any(self.is_refuted_by(name, run) for run in self.samples())

    def finds_fair_run(self):
        return any(self.is_fair_lasso(run, loop) for run in self.samples() for loop in range(len(run)))

    def doubt(self, name, longest):
        """That there is no fair run, that a filter assumes it, or that the left side of a `leadsto` never holds."""
        if not self.starts:
            return Doubt.CERTAIN
        # Only an assert can cut off every way in which a run might go on fairly.
        may_have_none = any(each.mode == "always" for each in self.reference.asserts) and not self.finds_fair_run()
        # What a property says of every state can be assumed, as an invariant can.
        signs = {part[0] for part in parts_of(self.formulas[name]) if isinstance(part, tuple)}
        may_be_assumed = bool(signs & {"always", "!"}) and any(blocked_steps(self.reference, longest))
        doubt = Doubt.ARGUABLE if may_have_none or may_be_assumed else Doubt.NONE
        return max(doubt, self.doubt_about_premises(name, longest))

    def doubt_about_premises(self, name, longest):
        near, every = (
            [self.point(visit) for layer in self.reference.layers(limit) for visit in layer]
            for limit in (longest, None)
        )
        by_place = {}
        for part in parts_of(self.formulas[name]):
            if isinstance(part, tuple) and part[0] == "leadsto":
                left = part[1]
                if not isinstance(left, Atom):
                    by_place[part] = [Doubt.ARGUABLE]
                    continue
                doubt = Doubt.ARGUABLE if any(map(left.holds, every)) else Doubt.CERTAIN
                by_place.setdefault(left.syntax, []).append(Doubt.NONE if any(map(left.holds, near)) else doubt)
        # Under a quantifier, it is certain only if that is so for every value.
        return max((max(min(each), min(max(each), Doubt.ARGUABLE)) for each in by_place.values()), default=Doubt.NONE)
