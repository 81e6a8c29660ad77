"""Answers a goal by listing every run."""

from functools import reduce

from cyclone_py.syntax import tree
from tests.reference.interpreter import AT, ONLY_MACHINE, Faulted
from tests.reference.steps import NoAnswer, Steps, modifiers, picks_as_text

MOST_RUNS = 4_000
DEADLOCK = "deadlock"


def places(names):
    """The (instance, node) pairs that an `in` or a `reach` lists."""
    return {
        (each.machine.text, each.node.text) if isinstance(each, tree.At) else (ONLY_MACHINE, each.text)
        for each in names
    }


def occupied(visit, names):
    return {(who, node) for who, node in places(names) if visit.state[AT, who] == node}


def anywhere(_visit):
    return True


class Explorer(Steps):
    def __init__(self, text, dropped=(), **options):
        super().__init__(text, dropped, **options)
        self.text, self.goal = text, self.spec.goal
        self.invariants, self.properties = self.spec.invariants, self.spec.properties
        written = sorted({int(each.text) for each in self.goal.query.lengths})
        self.lengths = range(1, written[0] + 1) if self.goal.query.mode == "upto" else written
        options = {each.name.text: each.value.text == "true" for each in self.spec.options}
        self.forbids_deadlock = options.get(DEADLOCK, bool(self.spec.machines))
        self.has_claims = bool(self.invariants or self.properties)

    def is_target(self, visit):
        reach = self.goal.query.reach
        can_end = all(any("final" in modifiers(node) for node in each.nodes) for each in self.instances.values())
        return self.is_final(visit.state) or bool(occupied(visit, reach)) or not (reach or can_end)

    def is_precondition(self, assertion):
        is_at_start = not self.spec.machines and places(assertion.nodes) == {
            (ONLY_MACHINE, self.start_node(ONLY_MACHINE))
        }
        return assertion.mode == "always" or is_at_start

    def applies(self, claim, visit):
        return not claim.nodes or bool(occupied(visit, claim.nodes))

    def preconditions(self, visit):
        return [each for each in self.asserts if self.is_precondition(each) and self.applies(each, visit)]

    def admitted(self, visits):
        """Those that meet the preconditions, with Faulted for any on which one faults."""
        for visit in visits:
            results = () if visit is Faulted else (self.holds(each.claim, visit) for each in self.preconditions(visit))
            first_failure = next((result for result in results if result is not True), None)
            if first_failure is not False:
                yield first_failure or visit

    def holds(self, claim, visit):
        return claim.start in self.program.dropped or self.read(claim, visit.state, before=visit.before)

    def next_visits(self, visit):
        return list(self.admitted(self.after(visit.state)))

    def runs_by_length(self, longest):
        """Runs that meet the preconditions. One that faults ends in Faulted."""
        runs = [[visit] for visit in self.admitted(self.starts)]
        for length in range(longest + 1):
            yield runs
            if length < longest:
                runs = [[*run, visit] for run in runs if run[-1] is not Faulted for visit in self.next_visits(run[-1])]
            if len(runs) > MOST_RUNS:
                raise NoAnswer

    def layers(self, longest=None):
        """The steps from the states that are first met at each length; those into known states are included."""
        layer, seen, length = list(self.admitted(self.starts)), set(), 0
        while layer:
            yield layer
            if length == longest:
                return
            new = {visit.key: visit for visit in layer if visit is not Faulted and visit.key not in seen}
            seen.update(new)
            layer, length = [each for visit in new.values() for each in self.next_visits(visit)], length + 1

    def shortest_fault(self):
        longest = self.lengths[-1]
        for length, runs in enumerate(self.runs_by_length(longest)):
            for *_, visit in runs:
                if visit is Faulted or self.claims_fault(
                    visit, is_last=length in self.lengths and self.is_target(visit)
                ):
                    return length
                if length < longest and self.has_faulting_guard(visit.state):
                    return length
        return None

    def shortest_fault_ever(self):
        """Over runs of every length."""
        for length, layer in enumerate(self.layers()):
            for visit in layer:
                if visit is Faulted or self.claims_fault(visit, is_last=False) or self.has_faulting_guard(visit.state):
                    return length
        return None

    def claims_fault(self, visit, *, is_last):
        claims = [each for each in self.asserts if each.mode or each.nodes or is_last] + list(self.invariants)
        return any(self.holds(each.claim, visit) is Faulted for each in claims if self.applies(each, visit))

    def meets(self, assertion, run):
        if assertion.mode == "some":
            return any(self.holds(assertion.claim, visit) for visit in run)
        if not assertion.nodes:
            return self.holds(assertion.claim, run[-1])
        visited = {place for visit in run for place in occupied(visit, assertion.nodes)}
        return not visited or any(
            all(self.holds(assertion.claim, visit) for visit in run if visit.state[AT, who] == node)
            for who, node in visited
        )

    def broken(self, visit):
        """The names of the invariants that are false there, the built-in one included."""
        names = {
            each.name.text
            for each in self.invariants
            if self.applies(each, visit) and not self.holds(each.claim, visit)
        }
        is_deadlock = self.forbids_deadlock and not self.is_final(visit.state) and self.is_stuck(visit.state)
        return names | {DEADLOCK} if is_deadlock else names

    def shortest_breaches(self):
        """Over runs of every length, for each invariant, the length of its shortest counterexample or None."""
        found = dict.fromkeys(
            [each.name.text for each in self.invariants] + ([DEADLOCK] if self.forbids_deadlock else [])
        )
        for length, layer in enumerate(self.layers()):
            found |= {name: length for visit in layer for name in self.broken(visit) if found[name] is None}
        return found

    def answers(self, *, lengths=None, is_target=None, with_invariants=True):
        """The runs that meet the goal, and break an invariant if there are claims."""
        lengths, is_target = lengths or self.lengths, is_target or self.is_target
        for length, runs in enumerate(self.runs_by_length(lengths[-1])):
            for run in runs if length in lengths else ():
                if run[-1] is Faulted or not is_target(run[-1]):
                    continue
                is_answer = all(self.meets(each, run) for each in self.asserts) and self.meets_conditions(run)
                if is_answer and (not with_invariants or not self.has_claims or any(map(self.broken, run))):
                    yield run

    def paths(self, **query):
        """Each answer as a tuple of steps: (node, picks), or with machines each mover's (name, target, picks)."""

        def step(visit):
            if self.spec.machines:
                return tuple((move.who, move.target, picks_as_text(move.picks)) for move in visit.moves)
            return visit.node, visit.picks

        return {tuple(map(step, run)) for run in self.answers(**query)}

    def figures(self):
        """What `explore` gives; None if a run faults."""
        layer, seen, steps, depth, dead_ends = list(self.admitted(self.starts)), set(), 0, -1, 0
        while Faulted not in layer:
            new = {key: each.state for each in layer if (key := self.visible(each.state)) not in seen}
            if not new:
                return {"states": len(seen), "steps": steps, "depth": max(depth, 0), "dead_ends": dead_ends}
            if any(map(self.has_faulting_guard, new.values())):
                break
            seen.update(new)
            layer = [each for state in new.values() for each in self.admitted(self.after(state))]
            steps, depth = steps + len(layer), depth + 1
            dead_ends += sum(not any(self.admitted(self.after(state))) for state in new.values())
        return None

    def meets_conditions(self, run):
        if not self.goal.query.conditions:
            return True
        nodes, known = [visit.node for visit in run], {}
        for item in self.goal.items:
            if isinstance(item, tree.Let) and item.formula:
                known[item.name.text] = self.formula(item.formula, nodes, known)
        parts = [
            part
            for each in self.goal.query.conditions
            for part in (each.operands if getattr(each, "operators", "-")[0] == "&&" else [each])
        ]
        return all(part.start in self.program.dropped or self.formula(part, nodes, known) for part in parts)

    def formula(self, syntax, nodes, known):
        if isinstance(syntax, tree.Literal):
            return syntax.text == "true"
        if isinstance(syntax, tree.Unary):
            return not self.formula(syntax.operand, nodes, known)
        if isinstance(syntax, tree.Chain):
            parts = [self.formula(each, nodes, known) for each in syntax.operands]
            return {"&&": all, "||": any, "^": lambda each: reduce(bool.__ne__, each)}[syntax.operators[0]](parts)
        slots = syntax.slots
        if len(slots) == 1 and slots[0].name.text in known:
            return known[slots[0].name.text]
        starts = [i for i in range(len(nodes) + 1 - len(slots)) if all(map(matches, slots, nodes[i:]))]
        if syntax.times and not syntax.times[0] <= len(starts) <= syntax.times[1]:
            return False
        if syntax.place:
            side, offset = syntax.place
            return (offset if side == ">>" else len(nodes) - len(slots) - offset) in starts
        return bool(syntax.times or starts)


def matches(slot, node):
    return node == slot.name.text or (slot.name.text == "_" and node not in [name.text for name in slot.excluded])
