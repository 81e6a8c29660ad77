"""Splits the sampled states into regions, and guesses what holds in each. That makes disjunctive invariants."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeAlias, assert_never

from cyclone_py.budget import Meter
from cyclone_py.engines import costs
from cyclone_py.engines.guessing.linear import conserved_forms, is_product, is_small, monotone_forms
from cyclone_py.engines.guessing.shapes import Shape, Space
from cyclone_py.engines.guessing.vocabulary import Topic, Vocabulary
from cyclone_py.engines.guessing.walks import Samples, Walker
from cyclone_py.evaluate.compiler import State
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import TRUE, Term, variables_in
from cyclone_py.terms.types import BOOL, INT, Number

Forms: TypeAlias = list[Mapping[Term, int]]

# A number splits a region only while it has so few values there.
_MOST_VALUES = 12
_MOST_AXES, _MOST_REGIONS, _MOST_FORMS = 60, 400, 30


class Splits(Enum):
    """What regions are told apart by. Each adds to TESTS, or up to there to the one before it."""

    NOTHING = auto()
    CONTROLS = auto()
    BRANCHES = auto()
    TESTS = auto()
    EARLIER_TESTS = auto()
    VALUES = auto()


class Scheme(NamedTuple):
    """Regions are the leaves of one decision tree, or with a `width`, every combination of so many splitters."""

    splits: Splits
    width: int | None = None
    has_polynomials: bool = False
    # Whether what is constant in one region gets bounds in the others.
    borrows_forms: bool = True
    # Bounds are guessed up to so many times the spec's largest constant, and always up to 1.
    horizon: int = 4
    most_retreats: int = 2


class TooFine(Exception):
    """The scheme makes too many regions."""


class _Plan:
    """What the regions of one topic share. A row holds a point of the space, and then each observed term's value."""

    def __init__(self, walker: Walker, topic: Topic, scheme: Scheme, forms: Forms, horizon: Number) -> None:
        terms, tests = walker.system.terms, [*topic.branches, *topic.others, *topic.earlier]
        self.terms, self.width = terms, scheme.width
        self.controls = {cell: range(cell.bounds[0], cell.bounds[1] + 1) for cell in topic.controls}
        self._opposites = {each.term: each.opposite for each in tests}
        self._opposites |= {each.opposite: each.term for each in tests}
        forms = _distinct([form for form in forms if set(topic.numbers).issuperset(variables_in(form))])[:_MOST_FORMS]
        measured = list(dict.fromkeys([*topic.numbers, *topic.derived, *chain(*forms)]))[:_MOST_AXES]
        space = partial(
            Space,
            terms,
            measured,
            horizon=horizon,
            most_retreats=scheme.most_retreats,
            has_polynomials=scheme.has_polynomials,
        )
        forms += [each.form for each in tests if each.form and not any(map(is_product, each.form))]
        # Counting the machines that are at a node gives the likes of `free + (P at Busy ? 1 : 0) == 1`.
        states = [self.has_value(cell, value) for cell, values in self.controls.items() for value in values[1:]]
        counted = [terms.ite(each, terms.const(1), terms.const(0)) for each in states]
        self.space, self.whole = space((), forms), space(counted if len(counted) <= _MOST_AXES else (), forms)
        self.splitters = _splitters(topic, scheme.splits)
        observed = dict.fromkeys([*self.splitters, *topic.controls, *(each.term for each in tests)])
        self.columns = {term: column for column, term in enumerate(observed, len(self.whole.axes) + 1)}
        self.row_of = walker.compiler.terms((terms.const(1), *self.whole.axes.values(), *observed))
        self.size = 0

    def has_value(self, term: Term, value: Any) -> Term:
        if term.sort == BOOL:
            return term if value else self.opposite(term)
        return self.terms.eq(term, self.terms.const(value))

    def opposite(self, term: Term) -> Term:
        return self._opposites.get(term) or self.terms.not_(term)


def _distinct(forms: Forms) -> Forms:
    return list({frozenset(form.items()): form for form in forms}.values())


def _splitters(topic: Topic, splits: Splits) -> list[Term]:
    branches = [*topic.controls, *(each.term for each in topic.branches)]
    branches += [each for each in topic.derived if each.op is Op.MOD]
    tests = [*branches, *(each.term for each in topic.others)]
    match splits:
        case Splits.NOTHING:
            return []
        case Splits.CONTROLS:
            return list(topic.controls)
        case Splits.BRANCHES:
            return branches
        case Splits.TESTS:
            return tests
        case Splits.EARLIER_TESTS:
            return [*tests, *(each.term for each in topic.earlier)]
        case Splits.VALUES:
            return [*tests, *(each for each in topic.numbers if each.sort == INT)]
        case _:
            assert_never(splits)


class _Region:
    def __init__(self, plan: _Plan, cube: Sequence[Term], splitters: Sequence[Term], depth: int = 0) -> None:
        self._plan, self._cube, self._splitters, self._depth = plan, cube, splitters, depth
        self._batches: list[Sequence[State]] = []
        self._values: dict[Term, set[Any]] = {term: set() for term in plan.columns}
        self._parts: dict[Term, dict[Any, _Region]] = {}
        self._space = plan.space if depth else plan.whole
        self._shape, self._shaped = Shape(self._space), 0
        self._guesses: dict[Term, Term] = {}
        plan.size += 1
        if plan.size > _MOST_REGIONS:
            raise TooFine

    def add(self, rows: Sequence[State], meter: Meter) -> None:
        self._batches.append(rows)
        columns = list(zip(*rows))
        for term, values in self._values.items():
            values.update(columns[self._plan.columns[term]])
        meter.spend(costs.REGION + len(rows) * len(columns) * costs.REGION_VALUE)
        old, self._parts = self._parts, {}
        for splitter in self._chosen_splitters(old):
            self._parts[splitter] = old.get(splitter, {})
            for batch in [rows] if splitter in old else self._batches:
                self._hand_down(splitter, batch, meter)

    def _chosen_splitters(self, old: Collection[Term]) -> list[Term]:
        plan = self._plan
        useful = [
            each
            for each in self._splitters
            if len(self._values[each]) > 1 and (each in plan.controls or len(self._values[each]) <= _MOST_VALUES)
        ]
        if plan.width is None:
            return [each for each in useful if each in old] or useful[:1]
        return useful if self._depth < plan.width else []

    def _hand_down(self, splitter: Term, rows: Sequence[State], meter: Meter) -> None:
        plan, parts, groups = self._plan, self._parts[splitter], dict[Any, list[State]]()
        for row in rows:
            groups.setdefault(row[plan.columns[splitter]], []).append(row)
        for value, group in groups.items():
            if value not in parts:
                rest = self._splitters[self._splitters.index(splitter) + 1 :] if plan.width else self._splitters
                cube = (*self._cube, plan.has_value(splitter, value))
                parts[value] = _Region(plan, cube, rest, self._depth + 1)
            parts[value].add(group, meter)

    def guesses(self, inherited: Collection[Term], meter: Meter) -> Iterator[list[Term]]:
        """For this region and each of its parts: what holds there, and not already in a larger one."""
        facts = dict.fromkeys(chain(self._facts_of_values(), *(shape.facts() for shape in self._own_shape(meter))))
        for fact in facts:
            if fact not in self._guesses:
                self._guesses[fact] = self._plan.terms.or_(*map(self._plan.opposite, self._cube), fact)
                meter.spend(costs.GUESS)
        yield [self._guesses[fact] for fact in facts if fact not in inherited and self._guesses[fact] is not TRUE]
        for parts in self._parts.values():
            for part in parts.values():
                yield from part.guesses({*inherited, *facts}, meter)

    def _facts_of_values(self) -> Iterator[Term]:
        plan, terms = self._plan, self._plan.terms
        for term, values in self._values.items():
            if len(values) == 1 and (term.sort == BOOL or term in plan.controls):
                yield plan.has_value(term, *values)
            elif term in plan.controls:
                yield from [terms.not_(plan.has_value(term, x)) for x in plan.controls[term] if x not in values]
            elif term in self._parts and term.sort != BOOL:
                yield terms.or_(*[plan.has_value(term, each) for each in sorted(values)])

    def shapes(self, meter: Meter) -> Iterator[Shape]:
        yield from self._own_shape(meter)
        for parts in self._parts.values():
            for part in parts.values():
                yield from part.shapes(meter)

    def _own_shape(self, meter: Meter) -> Iterator[Shape]:
        """In a decision tree, a region that is split by a test leaves that to its parts."""
        if self._depth and self._plan.width is None and any(each.sort == BOOL for each in self._parts):
            return
        space = self._space
        for rows in self._batches[self._shaped :]:
            self._shape.add(list(dict.fromkeys([row[: len(space.axes) + 1] for row in rows])))
            meter.spend(len(space.directions) * (costs.DIRECTION + len(rows) * costs.DIRECTION_VALUE))
        self._shaped = len(self._batches)
        yield self._shape


class Guesses:
    """What holds of the samples and of all the states that are added, in one scheme's words. Raises TooFine.

    Bounds are also guessed for the `forms`, and for those that the samples' strides conserve or move only one way.
    """

    def __init__(self, walker: Walker, vocabulary: Vocabulary, scheme: Scheme, samples: Samples, forms: Forms) -> None:
        self._walker, self._vocabulary, self._scheme = walker, vocabulary, scheme
        self._samples, self._forms = samples, forms
        system = self._system = walker.system
        # Each node of a plain graph is a topic. Several machines have one, in which their locations are controls.
        self._location = system.machines[0].location if len(system.machines) == 1 else None
        self._topics: dict[int | None, tuple[_Plan, _Region]] = {}

    def add(self, states: Collection[State], meter: Meter) -> None:
        walker, groups = self._walker, dict[int | None, list[State]]()
        for state in states:
            node = state[walker.compiler.slots[self._location]] if self._location else None
            groups.setdefault(node, []).append(state)
        for node, group in groups.items():
            if node not in self._topics:
                self._topics[node] = self._new_topic(node)
            plan, region = self._topics[node]
            region.add(list(dict.fromkeys([plan.row_of(state, (), walker.chooser) for state in group])), meter)

    def _new_topic(self, node: int | None) -> tuple[_Plan, _Region]:
        topic = self._vocabulary.topic(node, () if node is None else self._samples.free_at.get((node,), ()))
        forms = [*self._forms, *self._forms_of_strides(node, topic.numbers)]
        horizon = max(1, self._scheme.horizon * self._vocabulary.largest_constant)
        plan = _Plan(self._walker, topic, self._scheme, forms, horizon)
        return plan, _Region(plan, [] if node is None else [self._at(node)], plan.splitters)

    def _forms_of_strides(self, node: int | None, cells: Sequence[Term]) -> Iterator[Mapping[Term, int]]:
        """The node's own come first. Those of other nodes' loops may have to be carried through this one."""
        slots = [self._walker.compiler.slots[cell] for cell in cells]
        by_kind = sorted(self._samples.strides.items(), key=lambda each: each[0][0][0] != node)
        for _, strides in by_kind[:_MOST_FORMS] if node is not None else ():
            moves = [[stride[slot] for slot in slots] for stride in strides]
            yield from conserved_forms(cells, moves)
            yield from monotone_forms(cells, moves)

    def _at(self, node: int) -> Term:
        return self._system.terms.eq(self._system.machines[0].location, self._system.terms.const(node))

    def current(self, meter: Meter) -> list[list[Term]]:
        """In groups, most of which stay the same when a state is added."""
        nodes = range(len(self._system.machines[0].nodes)) if self._location else ()
        unreached = [self._system.terms.not_(self._at(node)) for node in nodes if node not in self._topics]
        groups = [unreached, *(group for _, region in self._topics.values() for group in region.guesses((), meter))]
        return [group for group in groups if group]

    def constant_forms(self, meter: Meter) -> Forms:
        """What is constant in one region is often bounded in the next."""
        shapes = [shape for _, region in self._topics.values() for shape in region.shapes(meter)]
        forms = [form for shape in shapes for form, _ in shape.equations() if len(form) > 1 and is_small(form)]
        return _distinct([form for form in forms if all(axis.op in (Op.VAR, Op.MUL) for axis in form)])[
            : _MOST_FORMS // 2
        ]
