"""Random specs with machines, channels and properties, and with the smaller additions that came with them."""

import itertools
from typing import NamedTuple

from tests.reference.random_specs.graphs import Graph
from tests.reference.random_specs.names import renamed

KIND_OF = {"int[0,1]": "int", "int[0,2]": "int", "bool": "bool", "Color": "enum", "Pid": "pid"}
MOST_INSTANCES = 4


class Channel(NamedTuple):
    name: str
    index: str | None
    payload: list
    size: int


class Machine(NamedTuple):
    """A plain graph has no name."""

    name: str | None
    domain: str | None
    nodes: list
    has_counter: bool


class Machines(Graph):
    """Some are plain graphs, since properties and `deadlock` are for those too."""

    DATA = 0.15

    def __init__(self, seed, *, properties=None, faults=None, **features):
        super().__init__(seed, finite=True, faults=faults, **features)
        self.has_properties = self.chance(0.5) if properties is None else properties
        self.is_plain = self.chance(0.15)
        self.machines, self.channels, self.current = [], [], None
        # A start node's body runs before the later machines have begun, so bodies do not ask about them.
        self.sees_others = False

    def seeing_others(self, make):
        self.sees_others = True
        text = make()
        self.sees_others = False
        return text

    # Expressions

    def value_of(self, domain):
        match domain:
            case "bool":
                return self.boolean(0)
            case "Color":
                return self.pick(*self.bound["enum"], "e", "#P", "#Q")
            case "Pid":
                return self.pid(0)
        return f"({self.integer(1)} % {2 if domain == 'int[0,1]' else 3})"

    def instance(self, machine):
        return f"{machine.name}[{self.value_of(machine.domain)}]" if machine.domain else machine.name

    def location(self):
        if not self.sees_others:
            return self.boolean(0)
        if self.is_plain or (self.current and self.chance(0.1)):
            return f"(at {self.pick(*self.nodes)})"
        machine = self.pick(*self.machines)
        return f"{self.instance(machine)} at {self.pick(*machine.nodes)}"

    def foreign_int(self):
        counters = [each for each in self.machines if each.has_counter and each.name]
        buffers = [each for each in self.channels if each.size]
        return self.pick(
            "x",
            self.sees_others and bool(counters) and (lambda: f"{self.instance(self.pick(*counters))}.own"),
            self.sees_others and bool(buffers) and (lambda: f"len({self.end_of(self.pick(*buffers))})"),
        )

    def end_of(self, channel):
        return f"{channel.name}[{self.value_of(channel.index)}]" if channel.index else channel.name

    def smaller_additions(self):
        def small():
            return self.pure(lambda: self.integer(0))

        def pair():
            with self.scope():
                self.bound["int"] += (names := [self.new_name(), self.new_name()])
                body = self.pure(lambda: self.boolean(0))
            return f"({self.pick('forall', 'exists')} ({names[0]} : int[0,1], {names[1]} : int[1,2]) {body})"

        self.more_ints += [
            lambda: f"({self.pure(lambda: self.boolean(0))} ? {small()} : {small()})",
            lambda: self.pick(f"abs({small()})", f"min({small()}, {small()})", f"max({small()}, {small()})"),
            *[self.foreign_int] * 2,
        ]
        self.more_bools += [self.location, self.location, lambda: self.pick(pair, self.location)]
        yield "function turn (n: int) { x = (x + n) % 3; }"
        if self.has_array:
            yield "int[0,2] copy[3] = 1;"
            self.more_bools.append(lambda: f"(copy {self.pick('==', '!=')} a)")
            self.more_updates.append(lambda: self.pick("copy = a", "a = copy"))
        if self.scalars:
            yield "bool seen[Pid] = false;"
            self.more_bools.append(lambda: f"(seen {self.pick('==', '!=')} at_)")
            self.more_updates.append(lambda: self.pick("seen = at_", "at_ = seen"))

    def formula(self, depth=2):
        if depth == 0:
            return (
                f"({self.pick(self.location, self.location, lambda: self.boolean(1), self.chance(0.2) and 'deadlock')})"
            )

        def sub():
            return self.formula(self.random.randint(0, depth - 1))

        def over_instances():
            name, domain = self.new_name(), self.pick("int[0,1]", *["Pid"] * 2 * self.scalars)
            return f"({self.pick('forall', 'exists')} ({name} : {domain}) {self.within(KIND_OF[domain], name, sub)})"

        return self.pick(
            *[lambda: f"({self.pick('always', 'eventually', 'eventually', 'next', '!')} {sub()})"] * 2,
            lambda: f"({self.pick('always eventually', 'eventually always')} {sub()})",
            *[lambda: f"({sub()} {self.pick('until', 'leadsto', 'leadsto')} {sub()})"] * 2,
            lambda: f"({self.formula(depth - 1)} {self.pick('&&', '||', '=>')} {self.formula(depth - 1)})",
            depth > 1 and over_instances,
        )

    # Edges

    def guard(self, word):
        return f"{word} {self.boolean(1)}; " if self.chance(0.25) else ""

    def updates(self):
        if self.chance(0.85):
            return super().updates()
        name = self.new_name()
        local = f"int {name} = {self.integer(1)};"
        with self.scope():
            self.bound["int"].append(name)
            first, second = self.assignment(), self.assignment()
            middle = self.pick(
                f"if ({self.boolean(1)}) {first}; else {{ {second}; }}",
                f"for ({self.new_name()} : int[0,1]) {first};",
                f"turn({name}); {first};",
            )
        return f"assign {{ {local} {middle} }} "

    def synced_fields(self, channel, sign, guard_word):
        with self.scope():
            selection, end = self.selection(), self.end_of(channel)
            if sign == "!":
                parts = [self.sent(domain) for domain in channel.payload]
            else:
                parts = [self.new_name() for _ in channel.payload]
                for name, domain in zip(parts, channel.payload):
                    self.bound[KIND_OF[domain]].append(name)
            sync = f"sync {end}{sign}" + (f"({', '.join(parts)}); " if parts else "; ")
            guard = self.guard(guard_word)
            return selection + self.pick(guard + sync, sync + guard) + self.updates()

    def sent(self, domain):
        may_fault = self.faults and KIND_OF[domain] == "int" and self.chance(0.3)
        return "x + 1" if may_fault else self.value_of(domain)

    def fairness(self):
        return self.pick("", "", "fair ", "strong fair ") if self.has_properties else ""

    def machine_edges(self, syncs):
        if self.chance(0.15):
            bounds = self.pick("", "(2)", "(1, 2)", "(1, *)")
            fields = self.fields(loop=f"loop{bounds}; ")
            yield f"edge {{ {self.pick(*self.nodes)} -> {self.pick(*self.nodes)} {fields}}}"
        pairs = list(zip(self.nodes, [*self.nodes[1:], "A"]))
        pairs += [(self.pick(*self.nodes), self.some_nodes()) for _ in range(len(syncs) or self.pick(0, 1, 2))]
        syncs = [None] * (len(pairs) - len(syncs)) + syncs
        # Where the ring itself waits for a partner, the machines soon get stuck.
        if self.chance(0.3):
            self.random.shuffle(syncs)
        for (source, targets), sync in zip(pairs, syncs):
            is_xta = "," not in targets and self.chance(0.1)
            word = "guard" if is_xta else "where"
            fields = self.synced_fields(*sync, word) if sync else self.fields(guard_word=word)
            if is_xta:
                yield f"trans {source} -> {targets} {{ {fields}}};"
            else:
                yield f"{self.fairness() if self.chance(0.4) else ''}edge {{ {source} -> {targets} {fields}}}"

    # The parts of a spec

    def machine_node(self, name):
        # Start bodies that write a global would tell interchangeable instances apart.
        if name == "A" and self.current.domain == "Pid":
            body = "own = (own + 1) % 3;" if self.current.has_counter else ""
        else:
            self.effects = True
            body = self.statement(1) if self.chance(0.25) else ""
            self.effects = False
        marks = [
            "start" if name == "A" else "normal",
            "final" if self.chance(0.4) else "",
            "committed" if not self.is_plain and self.chance(0.12) else "",
        ]
        return f"{' '.join(filter(None, marks))} node {name} {{ {body} }}"

    def machine(self, machine, syncs):
        self.current, self.nodes, lines = machine, machine.nodes, []
        with self.scope():
            if machine.domain:
                self.bound[KIND_OF[machine.domain]] += ["me"] * 2
            if machine.has_counter:
                lines.append(f"int[0,2] own = {self.pick('0', 'K', machine.domain == 'int[0,1]' and 'me')};")
                self.variables["int"].append("own")
                self.ranged.add("own")
            parts = [*map(self.machine_node, self.nodes), *self.seeing_others(lambda: list(self.machine_edges(syncs)))]
            lines += self.random.sample(parts, len(parts)) if self.chance(0.2) else parts
            if machine.has_counter:
                self.variables["int"].remove("own")
        self.current = None
        if self.is_plain:
            return lines
        domain = f"[me : {machine.domain}]" if machine.domain else ""
        return [f"{self.fairness()}machine {machine.name}{domain} {{", *lines, "}"]

    def plan(self):
        """Machines may name later ones, so all are chosen before any is written."""
        if self.is_plain:
            self.machines = [Machine(None, None, self.nodes, False)]
            return
        domains = ["int[0,1]", "bool", *["Color"] * bool(self.variables["enum"]), *["Pid"] * 4 * self.scalars]
        room = MOST_INSTANCES
        names = ["M", "N", "O"][: self.pick(1, 2, 2, 2, 2, 3)]
        for name in names:
            domain = self.pick(*domains) if room >= 3 and (len(names) == 1 or self.chance(0.4)) else None
            room -= {None: 1, "Color": 3, "Pid": 3}.get(domain, 2)
            self.machines.append(Machine(name, domain, list("ABC")[: self.pick(2, 2, 3)], self.chance(0.3)))
        for name in ["c", "q"][: self.pick(0, 1, 1, 1, 2, 2)]:
            payload = self.random.choices([*domains, "int[0,2]"], k=self.pick(0, 1, 1, 2))
            index = self.pick(*domains) if self.chance(0.3) else None
            self.channels.append(Channel(name, index, payload, self.pick(0, 0, 0, 0, 1, 2)))

    def channel_declarations(self):
        if self.variables["enum"]:
            yield "typedef enum {P, Q, R} Color;"
        for name, index, payload, size in self.channels:
            parts = [index and f"[{index}]", payload and f"({', '.join(payload)})", size and f" buffer {size}"]
            yield f"chan {name}{''.join(filter(None, parts))};"

    def node_names(self):
        if self.is_plain:
            return self.some_nodes()
        names = [f"{each.name}.{node}" for each in self.machines if not each.domain for node in each.nodes]
        return ", ".join(self.random.sample(names, self.pick(1, 1, 2))) if names else None

    def claims(self):
        for number in range(self.pick(1, 1, 2) if self.has_invariants else 0):
            other = self.pick(
                self.boolean,
                self.boolean,
                self.location,
                f"x {self.order()} old(x)",
                "!deadlock",
                not self.faults and (lambda: f"old({self.location()})"),
            )
            nodes = self.chance(0.2) and self.node_names()
            yield f"invariant I{number} {{ {self.boolean(1)} || {other}; }}" + (f" in ({nodes})" if nodes else "")
        for number in range(self.pick(1, 2) if self.has_properties else 0):
            yield f"property L{number} {{ {self.formula(self.pick(1, 2, 2, 3))}; }}"

    def goal(self):
        yield "goal {"
        if self.has_properties:
            if self.chance(0.3):
                yield self.pick("assert initial(x) != 1;", f"assert always {self.boolean(0)} || {self.location()};")
            yield f"check upto {self.random.randint(3, 5)} }}"
            return
        if self.chance(0.4):
            yield self.pick(self.assertion, "assert deadlock;", "assert some !deadlock;")
        nodes = self.chance(0.3) and self.node_names()
        lengths = self.pick("for 3", "upto 3", "upto 4", "each 2, 3")
        yield (
            f"{self.verb or self.pick('check', 'check', 'enumerate')} {lengths}"
            + (f" reach ({nodes})" if nodes else "")
            + " }"
        )

    def assertion(self):
        return self.pick(
            f"assert {self.boolean(1)} || x == 1;",
            f"assert some {self.boolean(1)};",
            f"assert always {self.boolean(1)} || {self.boolean(1)};",
        )

    def spec(self):
        lines = [*self.declarations(), *self.smaller_additions()]
        self.plan()
        lines += self.channel_declarations()
        syncs = {machine.name: [] for machine in self.machines}
        for channel in self.channels:
            users = itertools.cycle(self.random.sample(self.machines, len(self.machines)))
            for sign, user in zip("!?" + self.pick("", "!", "?", "?!"), users):
                syncs[user.name].append((channel, sign))
        for machine in self.machines:
            lines += self.machine(machine, syncs[machine.name])
        lines += self.seeing_others(lambda: [*self.claims(), *self.goal()])
        option = self.pick("", "", f"option-deadlock = {'true' if self.is_plain else 'false'};")
        text = "\n".join([option, "graph G {", *lines, "}"])
        return renamed(text, self.random) if self.chance(0.25) else text


def random_machines(seed, **features):
    return Machines(seed, **features).spec()
