"""Turns actions into LLVM IR: loops over their choices, and the writing of the next state."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import product

from cyclone_py.evaluate.plan import Stage, plan_choices, quantifier_action
from cyclone_py.model.core import Action
from cyclone_py.native.function import FOUND, FUEL
from cyclone_py.native.layout import WORD, WORD_BITS, Field, Unsupported, is_within, signed
from cyclone_py.native.stores import Store, split_writes
from cyclone_py.native.term_code import TermModule, TermWriter
from cyclone_py.terms.term import Term
from cyclone_py.terms.types import REAL

_MOST_WORDS_COPIED_SINGLY = 1


def search_for(module: TermModule, quantifier: Term, outer: Sequence[Term]) -> str:
    code = ActionWriter(module, len(outer))
    for unknown, word in zip(outer, code.extras):
        code.bind(unknown, word)
    with code.ways_through(quantifier_action(quantifier)):
        code.return_now(FOUND)
    return code.finish()


class ActionWriter(TermWriter):
    @contextmanager
    def ways_through(self, action: Action, first: Sequence[Term] = (), *, every_choice: bool = False) -> Iterator[None]:
        """The code written inside runs once for each way through the action, if the `first` tests pass too."""
        plan = plan_choices(action, every_choice=every_choice)
        with self.skippable() as failed, ExitStack() as loops:
            self.require_all([*first, *plan.first_tests], failed)
            for stage in plan.stages:
                failed = loops.enter_context(self._loop(stage, failed))
            yield

    @contextmanager
    def _loop(self, stage: Stage, exhausted: str) -> Iterator[str]:
        """Gives the label at which the search goes on when a later test fails."""
        if stage.choice.sort == REAL or stage.choice.sort.width >= WORD_BITS:
            raise Unsupported("a choice does not fit a word")
        low, high = self._limit(stage, is_lower=True), self._limit(stage, is_lower=False)
        before, head, again = self.new_label(), self.new_label(), self.new_label()
        self.jump(before, before)
        self.jump(head, head)
        value = self.emit(f"phi i64 [{low}, %{before}], [%next.{head}, %{again}]")
        self.leave_unless(self.apply("icmp sle", value, high), True, exhausted)
        fuel = self.apply("sub", self.load("%cursor", FUEL), 1)
        self.store(fuel, "%cursor", FUEL)
        self.give_up_if(self.apply("icmp slt", fuel, 0))
        self.bind(stage.choice, value)
        self.require_all(stage.tests, again)
        onwards = exhausted if stage.one_suffices else again
        yield onwards
        self.jump(onwards, again)
        self.lines.append(f"%next.{head} = add i64 {value}, 1")
        self.jump(head, self.new_label())

    def _limit(self, stage: Stage, *, is_lower: bool) -> str:
        """The end of a word stands for any limit at or beyond it, and the function gives up on meeting that."""
        end = WORD[0 if is_lower else 1]
        widest = min(max(stage.choice.bounds[0 if is_lower else 1], WORD[0]), WORD[1])
        if widest == WORD[1 if is_lower else 0]:
            raise Unsupported("a choice does not fit a word")
        limit = str(widest)
        for bound in stage.bounds:
            if bound.is_lower == is_lower:
                word = self.apply("add" if is_lower else "sub", self.exact(bound.limit), bound.gap, neutral=0)
                for excuse in bound.excuses:
                    word = self.select(self.apply("icmp ne", self.exact(excuse), 0), widest, word)
                limit = self.select(self.apply("icmp sgt" if is_lower else "icmp slt", word, limit), word, limit)
        if widest == end:
            self.give_up_if(self.apply("icmp eq", limit, end))
        return limit

    def write_state(self, writes: Mapping[Term, Term], target: str) -> None:
        """Put the state after the writes at the target, which has one word to spare."""
        plain, stores = split_writes(writes, self.layout)
        by_word: dict[int, list[tuple[Term, Term]]] = {}
        for cell, value in plain.items():
            by_word.setdefault(self.layout.fields[cell].word, []).append((cell, value))
        if self.layout.words - len(by_word) > _MOST_WORDS_COPIED_SINGLY:
            size = 8 * self.layout.words
            self.lines.append(f"call void @llvm.memcpy.p0.p0.i64(ptr {target}, ptr %state, i64 {size}, i1 false)")
        else:
            by_word = {word: by_word.get(word, []) for word in range(self.layout.words)}
        for word, pairs in by_word.items():
            self.store(self._new_word(word, pairs), target, word)
        for store in stores:
            self._store_by_index(store, target)

    def _new_word(self, index: int, writes: Sequence[tuple[Term, Term]]) -> str:
        cleared, constants, parts = 0, 0, []
        for cell, value in writes:
            field, number = self.layout.fields[cell], self.constant(value)
            cleared |= field.mask << field.shift
            if number is not None and field.low <= number <= field.high:
                constants |= number - field.low << field.shift
            else:
                parts.append(self.apply("shl", self._bits(value, cell, field), field.shift, neutral=0))
        word = self.apply("or", self.apply("and", self.word(index), ~cleared, neutral=-1), constants, neutral=0)
        for part in parts:
            word = self.apply("or", word, part)
        return word

    def _bits(self, value: Term, cell: Term, field: Field) -> str:
        """What the cell's field holds for the value. The action's checks have kept that within the cell's bounds."""
        bits = self.apply("sub", self.exact(value), field.low, neutral=0)
        if not is_within(self.module.facts(value).interval, field.shape) and not is_within(cell.bounds, field.shape):
            self.give_up_if(self.apply("icmp ugt", bits, field.high - field.low))
        return bits

    def _store_by_index(self, store: Store, target: str) -> None:
        """A table gives each cell's offset. Where the indices choose none, it gives that of the spare word."""
        fields, cell = self.layout.fields, next(iter(store.cells.values()))
        places = product(*[range(low, high + 1) for low, high in store.box])
        spare = self.layout.words * WORD_BITS
        table = self.module.table([fields[store.cells[at]].offset if at in store.cells else spare for at in places])
        with self.skippable() as skipped:
            for test, wanted in store.conditions:
                self.require(test, skipped, wanted)
            row = ""
            for index, (low, high) in zip(store.indices, store.box):
                position = self.apply("sub", self.exact(index), low, neutral=0)
                if not is_within(self.module.facts(index).interval, (low, high)):
                    self.leave_unless(self.apply("icmp ule", position, high - low), True, skipped)
                row = self.apply("add", self.apply("mul", row, high - low + 1), position) if row else position
            offset, mask = self.load(table, row), str(signed(fields[cell].mask))
            address, shift = (
                self.address(target, self.apply("lshr", offset, 6)),
                self.apply("and", offset, WORD_BITS - 1),
            )
            bits = self.apply("and", self._bits(store.value, cell, fields[cell]), mask)
            others = self.apply("and", self.load(address), self.apply("xor", self.apply("shl", mask, shift), -1))
            self.store(self.apply("or", others, self.apply("shl", bits, shift)), address)
