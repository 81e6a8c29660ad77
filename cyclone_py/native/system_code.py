"""Writes the functions that the search kernels call: a state's successors, its endings, and its renamings."""

from collections.abc import Callable, Sequence

from cyclone_py.evaluate.dispatch import at_later_sources, group_by_source
from cyclone_py.native.action_code import ActionWriter, search_for
from cyclone_py.native.function import DONE, FOUND, USED
from cyclone_py.native.layout import WORD_BITS, Layout, Unsupported
from cyclone_py.native.symmetry_terms import SymmetryTerms
from cyclone_py.native.term_code import TermModule
from cyclone_py.system.core import Ending, Location, System
from cyclone_py.terms.intervals import hull
from cyclone_py.terms.term import Term

_LINES_PER_FUNCTION = 1_200


class SystemModule(TermModule):
    """Each method adds a function, and gives its name. They raise Unsupported."""

    def __init__(self, system: System, layout: Layout) -> None:
        super().__init__(layout, search_for)
        self.system = system

    def successors(self) -> str:
        """For each step, it appends a record to `out`: the next state's words, and then the transition's index."""
        system, terms, observer = self.system, self.system.terms, None
        if system.observer:
            code = ActionWriter(self, 1)
            with code.ways_through(system.observer):
                self._append(code, system.observer.writes, code.extras[0])
            observer = code.finish()

        def write_transition(code: ActionWriter, index: int) -> None:
            each = system.transitions[index]
            moved = [move for move in each.moves if move.source != move.target]
            writes = each.effect.writes | {system.machines[m.machine].location: terms.const(m.target) for m in moved}
            at_sources = at_later_sources(system, each.sources)
            with code.ways_through(each.gate, at_sources, every_choice=True), code.ways_through(each.effect):
                if observer is None:
                    self._append(code, writes, index)
                    return
                state = code.scratch
                code.write_state(writes, state)
                code.give_up_if(code.apply("icmp ne", code.call(observer, [str(index)], state), DONE))

        return self._dispatch([each.sources for each in system.transitions], write_transition)

    def _append(self, code: ActionWriter, writes: dict[Term, Term], transition: int | str) -> None:
        used = code.load("%cursor", USED)
        record = code.address("%out", used)
        code.write_state(writes, record)
        code.store(transition, record, self.layout.words)
        code.store(code.apply("add", used, self.layout.words + 1), "%cursor", USED)

    def endings(self, endings: Sequence[Ending]) -> str:
        """It returns FOUND if the state has one."""

        def write_ending(code: ActionWriter, index: int) -> None:
            with code.ways_through(endings[index].test, at_later_sources(self.system, endings[index].sources)):
                code.return_now(FOUND)

        return self._dispatch([each.sources for each in endings], write_ending)

    def truth(self, terms: Sequence[Term]) -> str:
        """It sets bit i of `out[0]` if term i holds."""

        def write_term(code: ActionWriter, index: int) -> None:
            with code.skippable() as failed:
                code.require(terms[index], failed)
                code.store(code.apply("or", code.load("%out"), 1 << index), "%out")

        return self._dispatch([()] * len(terms), write_term)

    def profiles(self, symmetry: SymmetryTerms) -> tuple[str, int]:
        """It writes each value's profile to `out`, packed into words that compare as it does; also says how many."""
        code, count = ActionWriter(self), 0
        intervals = [hull([self.facts(term).interval for term in column]) for column in zip(*symmetry.profiles)]
        for profile in symmetry.profiles:
            words, used = ["0"], 0
            for term, (low, high) in zip(profile, intervals):
                width = (high - low).bit_length()
                if width >= WORD_BITS:
                    raise Unsupported("a profile does not fit a word")
                if used + width >= WORD_BITS:
                    words, used = [*words, "0"], 0
                bits = code.apply("sub", code.exact(term), low, neutral=0)
                words[-1] = code.apply("or", code.apply("shl", words[-1], width), bits) if used else bits
                used += width
            for word in words:
                code.store(word, "%out", count)
                count += 1
        return code.finish(), count // len(symmetry.profiles)

    def renaming(self, symmetry: SymmetryTerms) -> str:
        """It writes the renamed state to `out`. In the cursor's place it takes the symmetry's parameters."""
        code = ActionWriter(self)
        for position, parameter in enumerate(symmetry.parameters):
            code.bind(parameter, code.load("%cursor", position))
        code.write_state(symmetry.writes, "%out")
        return code.finish()

    def _dispatch(self, sources: Sequence[Sequence[Location]], write_item: Callable[[ActionWriter, int], None]) -> str:
        """Runs the items at the state's locations until one returns. Long functions compile slowly, so it has parts."""
        parts, code = [], ActionWriter(self)
        for cell, by_node in group_by_source(self.system, sources).items():
            pending = [(node, index) for node, indices in by_node.items() for index in indices][::-1]
            while pending:
                if len(code.lines) > _LINES_PER_FUNCTION:
                    parts.append(code.finish())
                    code = ActionWriter(self)
                self._switch(code, cell, pending, write_item)
        if not parts:
            return code.finish()
        whole = ActionWriter(self)
        for part in [*parts, code.finish()]:
            status = whole.call(part)
            with whole.skippable() as onwards:
                whole.leave_unless(whole.apply("icmp ne", status, DONE), True, onwards)
                whole.return_now(status)
        return whole.finish()

    def _switch(
        self,
        code: ActionWriter,
        cell: Term | None,
        pending: list[tuple[int, int]],
        write_item: Callable[[ActionWriter, int], None],
    ) -> None:
        """Takes items off the end of `pending`, until the function is long enough."""
        location = code.exact(cell) if cell else "0"
        with code.skippable() as after:
            place, cases = len(code.lines), list[str]()
            code.lines.append("")
            while pending and (not cases or len(code.lines) <= _LINES_PER_FUNCTION):
                node, label = pending[-1][0], code.new_label()
                cases.append(f"i64 {node}, label %{label}")
                code.lines.append(f"br label %{after}\n{label}:" if cases[1:] else f"{label}:")
                with code.skippable():
                    write_item(code, pending.pop()[1])
                    while pending and pending[-1][0] == node and len(code.lines) <= _LINES_PER_FUNCTION:
                        write_item(code, pending.pop()[1])
            code.lines[place] = f"switch i64 {location}, label %{after} [{' '.join(cases)}]"
