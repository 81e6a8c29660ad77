"""One graph of states times one formula's automaton: its shortest bad prefix, and a fair cycle."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple, ParamSpec

from cyclone_py import limits
from cyclone_py.budget import Meter, OutOfMemory
from cyclone_py.engines import costs
from cyclone_py.engines.cycles import kernels
from cyclone_py.engines.cycles.kernels import EXCLUDED, NONE, ROOT, UNSEEN, Marks, Stacks, Tree
from cyclone_py.engines.protocol import StateGraph
from cyclone_py.engines.sweep.memory import Memory
from cyclone_py.native.kernels import compiled, int32s, int64s
from cyclone_py.temporal.automaton import AutomatonTooLarge, build_automaton
from cyclone_py.temporal.normal import Normal
from cyclone_py.terms.term import Term

P = ParamSpec("P")

WORD = 62
# What a node may come to need, in all the arrays.
_BYTES_A_NODE = 48
# Nodes between two looks at the clock.
_STRETCH, _NATIVE_STRETCH = 2_000, 500_000


class Walk(NamedTuple):
    """A path through the graph of states. With a `loop`, it ends in the state that it reached after so many edges."""

    start: int
    edges: Sequence[int]
    loop: int | None = None


class _Step(NamedTuple):
    source: int
    arrow: int
    edge: int
    target: int


class Product:
    def __init__(self, graph: StateGraph, formula: Normal, atoms: Sequence[Term], meter: Meter, memory: Memory) -> None:
        self._graph, self._meter = graph, meter
        self._stretch = _NATIVE_STRETCH if graph.is_native else _STRETCH
        letters, words = self._letters(atoms)
        self._automaton = build_automaton(formula, words, meter)
        self._width = len(self._automaton.arrows)
        self._size = graph.count * self._width
        memory.require(self._size * _BYTES_A_NODE, self)
        if self._size >= 2**31:
            raise OutOfMemory("the states times the property's automaton are too many to number")
        rows = [row for by_state in zip(*self._automaton.arrows) for row in by_state]
        self._arrows = [arrow for row in rows for arrow in row]
        self._product = kernels.Product(
            graph.offsets,
            graph.targets,
            graph.transitions,
            graph.expanded,
            letters,
            self._width,
            array("i", accumulate(map(len, rows), initial=0)),
            array("i", [arrow.target for arrow in self._arrows]),
        )
        self._tree = Tree(int32s(self._size, UNSEEN), int32s(self._size), int64s(2))

    def _kernel(self, kernel: Callable[P, int]) -> Callable[P, int]:
        return compiled(kernel) if self._graph.is_native else kernel

    def _spend(self, nodes: int) -> None:
        self._meter.spend(nodes * (costs.NATIVE_PRODUCT_NODE if self._graph.is_native else costs.PRODUCT_NODE))

    def _letters(self, atoms: Sequence[Term]) -> "tuple[array[int], Sequence[int]]":
        if len(atoms) > WORD:
            raise AutomatonTooLarge
        size = self._graph.count
        room = min(size, 2 ** len(atoms), limits.AUTOMATON_WORK)
        truths = self._graph.truth(self._meter, atoms)
        letters, words, slots = int32s(size), int64s(room), int32s(2 * room + 1, NONE)
        count = self._kernel(kernels.number_letters)(truths, letters, words, slots, room, size)
        if count == NONE:
            raise AutomatonTooLarge
        return letters, words[:count]

    def bad_prefix(self) -> Walk | None:
        """A shortest one."""
        tree = self._tree
        _plant(tree, range(0, self._graph.starts * self._width, self._width))
        last = self._grow(tree, kernels.reach, self._product, tree)
        return None if last == NONE else self._walk_to(last)

    def _grow(self, tree: Tree, kernel: Callable[..., int], *arguments: object) -> int:
        found = NONE
        while found == NONE and (head := tree.cursor[kernels.HEAD]) < tree.cursor[kernels.TAIL]:
            found = self._kernel(kernel)(*arguments, self._stretch)
            self._spend(tree.cursor[kernels.HEAD] - head)
        return found

    def _steps_from(self, node: int) -> Iterator[_Step]:
        product, state = self._product, node // self._width
        row = kernels.row_of(product, node)
        for arrow in range(product.first_arrow[row], product.first_arrow[row + 1]):
            for edge in range(product.offsets[state], product.offsets[state + 1]):
                yield _Step(node, arrow, edge, product.targets[edge] * self._width + product.arrow_targets[arrow])

    def _steps_to(self, last: int, tree: Tree) -> list[_Step]:
        nodes = [last]
        while tree.parents[nodes[-1]] != ROOT:
            nodes.append(tree.parents[nodes[-1]])
        return [
            next(step for step in self._steps_from(source) if step.target == target)
            for source, target in pairwise(reversed(nodes))
        ]

    def _walk_to(self, last: int) -> Walk:
        steps = self._steps_to(last, self._tree)
        return Walk((steps[0].source if steps else last) // self._width, [step.edge for step in steps])

    def lasso(self, fairness: Sequence[Marks], transitions: int) -> Walk | None:
        """To be called once `bad_prefix` has found none, and so has reached every node."""
        product, nodes, count = self._product, self._tree.queue, self._tree.cursor[kernels.TAIL]
        component, can_recur = int32s(self._size, EXCLUDED), array("i", self._automaton.can_recur)
        count = self._kernel(kernels.keep_candidates)(product, can_recur, nodes, component, count)
        all_marks = [
            *self._acceptance(transitions),
            *(each._replace(by_arrow=int64s(len(self._arrows))) for each in fairness),
        ]
        entry = self._fair_node(all_marks, component, count)
        if entry == NONE:
            return None
        start, stem, _ = self._walk_to(entry)
        return _tightened(Walk(start, [*stem, *self._cycle(entry, all_marks, component)], len(stem)))

    def _acceptance(self, transitions: int) -> Iterator[Marks]:
        """The eventualities as weak duties that are always enabled, and one that any edge meets."""
        every = 2**WORD - 1
        always, by_transition = int64s(self._graph.count, every), int64s(transitions)
        for first in range(0, self._automaton.eventualities + 1, WORD):
            yield Marks(
                always, every, array("q", [~arrow.postponed >> first & every for arrow in self._arrows]), by_transition
            )

    def _fair_node(self, all_marks: Sequence[Marks], component: "array[int]", count: int) -> int:
        """The nearest node of a component that meets all that it asks for. Cutting nodes out may split the others."""
        product, nodes, entry = self._product, self._tree.queue, NONE
        while count and entry == NONE:
            components = self._find_components(component, count)
            is_cut = int32s(components)
            for marks in all_marks:
                met = int64s(components)
                for first in range(0, count, self._stretch):
                    end = min(first + self._stretch, count)
                    self._kernel(kernels.gather)(product, marks, component, met, nodes, first, end)
                    self._spend(end - first)
                count = self._kernel(kernels.exclude)(product, marks, component, met, is_cut, nodes, count)
            entry = self._kernel(kernels.first_whole)(component, is_cut, nodes, count) if count else NONE
        return entry

    def _find_components(self, component: "array[int]", count: int) -> int:
        stacks = Stacks(int32s(count), int32s(count), int32s(count), int32s(count), int32s(count), int64s(5))
        arguments = (self._product, stacks, component, self._tree.queue, count, self._stretch)
        while not self._kernel(kernels.find_components)(*arguments):
            self._spend(self._stretch)
        return stacks.cursor[kernels.COMPONENTS]

    def _cycle(self, entry: int, all_marks: Sequence[Marks], component: "array[int]") -> list[int]:
        """Go to the nearest edge that meets a duty which the way so far has asked for, and when none is left, home."""
        product, tree = self._product, self._tree
        asked, met = [kernels.asked_at(marks, entry // self._width) for marks in all_marks], [0] * len(all_marks)
        edges, node = list[int](), entry
        tree.parents[:] = int32s(self._size, UNSEEN)
        while True:
            owed = [(marks, wants & ~has) for marks, wants, has in zip(all_marks, asked, met) if wants & ~has]
            if not owed and node == entry:
                return edges
            marks, wanted, home = (*owed[0], NONE) if owed else (all_marks[0], 0, entry)
            for step in self._way(node, marks, wanted, home, component):
                edges.append(step.edge)
                node = step.target
                for index, each in enumerate(all_marks):
                    asked[index] |= kernels.asked_at(each, node // self._width)
                    met[index] |= kernels.met_by(product, each, step.source // self._width, step.arrow, step.edge)

    def _way(self, node: int, marks: Marks, wanted: int, home: int, component: "array[int]") -> list[_Step]:
        product, tree = self._product, self._tree
        _plant(tree, [node])
        last = self._grow(tree, kernels.approach, product, marks, component, tree, wanted, home)
        meets = partial(kernels.met_by, product, marks, last // self._width)
        inside = [step for step in self._steps_from(last) if component[step.target] == component[last]]
        closing = next(step for step in inside if step.target == home or meets(step.arrow, step.edge) & wanted)
        steps = [*self._steps_to(last, tree), closing]
        self._kernel(kernels.clear)(tree)
        return steps


def _plant(tree: Tree, roots: Sequence[int]) -> None:
    for index, root in enumerate(roots):
        tree.parents[root], tree.queue[index] = ROOT, root
    tree.cursor[kernels.HEAD], tree.cursor[kernels.TAIL] = 0, len(roots)


def _tightened(lasso: Walk) -> Walk:
    """The automaton may enter its cycle later than the states do. The same endless run, with the shortest stem."""
    edges, loop = list(lasso.edges), lasso.loop
    while loop and edges[loop - 1] == edges[-1]:
        edges.pop()
        loop -= 1
    return Walk(lasso.start, edges, loop)
