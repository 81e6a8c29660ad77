"""The loops over a product of states and an automaton, as kernels: they run as Python or as machine code.

A node is `state * width + automaton state`. Its successors pair each of the state's edges with each of the
automaton's arrows for the state's letter. Each kernel does a stretch of its work, and is called again for the next.
"""

from typing import NamedTuple

from cyclone_py.native.kernels import Int32s, Int64s
from cyclone_py.temporal.automaton import FINISHED

NONE = -1
# In `parents`, besides a node.
UNSEEN, ROOT = -1, -2
# In `component`: a node that is on no fair cycle, and one that has yet to be placed. A node on the stack has its
# height there, from 1, and one in component c has `FIRST_COMPONENT - c`.
EXCLUDED, FRESH, FIRST_COMPONENT = -1, 0, -2
# In a `cursor`.
HEAD, TAIL = 0, 1
NEXT_ROOT, DEPTH, HEIGHT, BOUNDARIES, COMPONENTS = 0, 1, 2, 3, 4


class Product(NamedTuple):
    offsets: Int64s
    targets: Int32s
    transitions: Int32s
    expanded: int
    letters: Int32s
    width: int
    # The arrows of a letter and an automaton state begin at `first_arrow[letter * width + state]`.
    first_arrow: Int32s
    arrow_targets: Int32s


class Tree(NamedTuple):
    """A breadth-first search."""

    parents: Int32s
    queue: Int32s
    cursor: Int64s


class Stacks(NamedTuple):
    """A depth-first search. Its path holds nodes, and for each the arrow and the edge, from its first, to try next."""

    nodes: Int32s
    arrows: Int32s
    edges: Int32s
    unplaced: Int32s
    boundaries: Int32s
    cursor: Int64s


class Marks(NamedTuple):
    """One bit for each of some duties. A cycle must meet every weak one, and each strong one enabled on it."""

    enabled: Int64s
    weak: int
    by_arrow: Int64s
    by_transition: Int64s


def number_letters(truths: Int64s, letters: Int32s, words: Int64s, slots: Int32s, room: int, size: int) -> int:
    """Number the different truths, and return how many there are, or NONE if more than `room`."""
    count = 0
    for state in range(size):
        slot = truths[state] % (2 * room + 1)
        while slots[slot] != NONE and words[slots[slot]] != truths[state]:
            slot = (slot + 1) % (2 * room + 1)
        if slots[slot] == NONE:
            if count == room:
                return NONE
            slots[slot], words[count] = count, truths[state]
            count += 1
        letters[state] = slots[slot]
    return count


def row_of(product: Product, node: int) -> int:
    return product.letters[node // product.width] * product.width + node % product.width


def edges_from(product: Product, state: int) -> int:
    """How many there are. A state that has not been expanded has none, and a dead end's edge to itself is no step."""
    if state >= product.expanded or product.transitions[product.offsets[state]] == NONE:
        return 0
    return product.offsets[state + 1] - product.offsets[state]


def reach(product: Product, tree: Tree, stretch: int) -> int:
    """Extend the tree. Return the first node that can leave the automaton with no obligation, or NONE."""
    head, tail = tree.cursor[HEAD], tree.cursor[TAIL]
    end = head + stretch
    while head < tail and head < end:
        node = tree.queue[head]
        state, row = node // product.width, row_of(product, node)
        head += 1
        for arrow in range(product.first_arrow[row], product.first_arrow[row + 1]):
            if product.arrow_targets[arrow] == FINISHED:
                return node
            for offset in range(edges_from(product, state)):
                target = product.targets[product.offsets[state] + offset] * product.width + product.arrow_targets[arrow]
                if tree.parents[target] == UNSEEN:
                    tree.parents[target], tree.queue[tail] = node, target
                    tail += 1
    tree.cursor[HEAD], tree.cursor[TAIL] = head, tail
    return NONE


def keep_candidates(product: Product, can_recur: Int32s, nodes: Int32s, component: Int32s, count: int) -> int:
    """Keep, in their order, the nodes that could lie on an accepted cycle, and return how many."""
    kept = 0
    for index in range(count):
        node = nodes[index]
        row = row_of(product, node)
        is_blocked = product.first_arrow[row] == product.first_arrow[row + 1]
        if can_recur[node % product.width] and not is_blocked and edges_from(product, node // product.width):
            nodes[kept], component[node] = node, FRESH
            kept += 1
    return kept


def enter(product: Product, stacks: Stacks, component: Int32s, node: int) -> int:
    depth, height = stacks.cursor[DEPTH], stacks.cursor[HEIGHT] + 1
    stacks.nodes[depth], stacks.edges[depth] = node, 0
    stacks.arrows[depth] = product.first_arrow[row_of(product, node)]
    stacks.unplaced[height - 1], component[node] = node, height
    stacks.boundaries[stacks.cursor[BOUNDARIES]] = height
    stacks.cursor[DEPTH], stacks.cursor[HEIGHT] = depth + 1, height
    stacks.cursor[BOUNDARIES] += 1
    return node


def leave(stacks: Stacks, component: Int32s, node: int) -> int:
    height = component[node]
    stacks.cursor[DEPTH] -= 1
    if stacks.boundaries[stacks.cursor[BOUNDARIES] - 1] == height:
        for index in range(height - 1, stacks.cursor[HEIGHT]):
            component[stacks.unplaced[index]] = FIRST_COMPONENT - stacks.cursor[COMPONENTS]
        stacks.cursor[HEIGHT] = height - 1
        stacks.cursor[BOUNDARIES] -= 1
        stacks.cursor[COMPONENTS] += 1
    return node


def next_fresh(product: Product, stacks: Stacks, component: Int32s) -> int:
    """The next fresh successor of the path's last node, or NONE. An edge back merges the components that it spans."""
    top = stacks.cursor[DEPTH] - 1
    node, first = stacks.nodes[top], stacks.edges[top]
    state = node // product.width
    first_edge = product.offsets[state]
    for arrow in range(stacks.arrows[top], product.first_arrow[row_of(product, node) + 1]):
        for edge in range(first_edge + first, product.offsets[state + 1]):
            target = product.targets[edge] * product.width + product.arrow_targets[arrow]
            height = component[target]
            if height == FRESH:
                stacks.arrows[top], stacks.edges[top] = arrow, edge + 1 - first_edge
                return target
            while height > FRESH and stacks.boundaries[stacks.cursor[BOUNDARIES] - 1] > height:
                stacks.cursor[BOUNDARIES] -= 1
        first = 0
    return NONE


def find_components(
    product: Product, stacks: Stacks, component: Int32s, nodes: Int32s, count: int, stretch: int
) -> int:
    """Gabow's path-based search for the strongly connected components of the fresh nodes. Return whether it is done."""
    for _ in range(stretch):
        if stacks.cursor[DEPTH]:
            target = next_fresh(product, stacks, component)
        elif stacks.cursor[NEXT_ROOT] < count:
            target = nodes[stacks.cursor[NEXT_ROOT]]
            stacks.cursor[NEXT_ROOT] += 1
        else:
            return 1
        if target == NONE:
            leave(stacks, component, stacks.nodes[stacks.cursor[DEPTH] - 1])
        elif component[target] == FRESH:
            enter(product, stacks, component, target)
    return 0


def asked_at(marks: Marks, state: int) -> int:
    return marks.weak | marks.enabled[state]


def met_by(product: Product, marks: Marks, state: int, arrow: int, edge: int) -> int:
    return marks.by_arrow[arrow] | marks.by_transition[product.transitions[edge]] | (marks.weak & ~marks.enabled[state])


def gather(product: Product, marks: Marks, component: Int32s, met: Int64s, nodes: Int32s, first: int, end: int) -> int:
    """Note in `met` the duties that the edges within each component meet."""
    for index in range(first, end):
        node = nodes[index]
        state, row, own = node // product.width, row_of(product, node), component[node]
        for arrow in range(product.first_arrow[row], product.first_arrow[row + 1]):
            for edge in range(product.offsets[state], product.offsets[state + 1]):
                new = met_by(product, marks, state, arrow, edge) & ~met[FIRST_COMPONENT - own]
                if new and component[product.targets[edge] * product.width + product.arrow_targets[arrow]] == own:
                    met[FIRST_COMPONENT - own] |= new
    return end


def exclude(
    product: Product, marks: Marks, component: Int32s, met: Int64s, is_cut: Int32s, nodes: Int32s, count: int
) -> int:
    """Exclude each node that asks for a duty which its component never meets. Keep the rest, and return how many."""
    kept = 0
    for index in range(count):
        node = nodes[index]
        own = FIRST_COMPONENT - component[node]
        if asked_at(marks, node // product.width) & ~met[own]:
            component[node], is_cut[own] = EXCLUDED, 1
        else:
            nodes[kept] = node
            kept += 1
    return kept


def first_whole(component: Int32s, is_cut: Int32s, nodes: Int32s, count: int) -> int:
    """The first node whose component has lost none. If there is no such node, make them all fresh and return NONE."""
    for index in range(count):
        if not is_cut[FIRST_COMPONENT - component[nodes[index]]]:
            return nodes[index]
    for index in range(count):
        component[nodes[index]] = FRESH
    return NONE


def approach(
    product: Product, marks: Marks, component: Int32s, tree: Tree, wanted: int, home: int, stretch: int
) -> int:
    """Extend the tree in its component. Return the first node with an edge that meets a wanted duty or goes home."""
    head, tail = tree.cursor[HEAD], tree.cursor[TAIL]
    end, found = head + stretch, NONE
    while head < tail and head < end and found == NONE:
        node = tree.queue[head]
        state, row = node // product.width, row_of(product, node)
        head += 1
        for arrow in range(product.first_arrow[row], product.first_arrow[row + 1]):
            for edge in range(product.offsets[state], product.offsets[state + 1]):
                target = product.targets[edge] * product.width + product.arrow_targets[arrow]
                if component[target] != component[node]:
                    continue
                if target == home or met_by(product, marks, state, arrow, edge) & wanted:
                    found = node
                if tree.parents[target] == UNSEEN:
                    tree.parents[target], tree.queue[tail] = node, target
                    tail += 1
    tree.cursor[HEAD], tree.cursor[TAIL] = head, tail
    return found


def clear(tree: Tree) -> int:
    for index in range(tree.cursor[TAIL]):
        tree.parents[tree.queue[index]] = UNSEEN
    return 0
