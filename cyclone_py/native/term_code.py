"""Turns terms into LLVM IR: as values, computed without branches, or as tests that leave as soon as they fail."""

from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple

from cyclone_py.evaluate.plan import free_unknowns, is_quantifier
from cyclone_py.native.function import FOUND, GAVE_UP, Function, Module
from cyclone_py.native.layout import WORD, WORD_BITS, Field, Layout, Unsupported, is_within, signed
from cyclone_py.native.operators import Value, strict_operation, type_of
from cyclone_py.terms import intervals
from cyclone_py.terms.intervals import EITHER, Interval
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, postorder
from cyclone_py.terms.types import BOOL

# A test is split into branches down to this depth. Those over so many terms become functions of about that size.
_MOST_BRANCH_DEPTH, _TERMS_PER_FUNCTION = 6, 400
_MOST_CONSTANTS = 4_096


class Facts(NamedTuple):
    # Given the layout's ranges.
    interval: Interval
    # As a tree, but with an array's entry as one term.
    size: int
    reads_only_cells: bool


class TermModule(Module):
    def __init__(self, layout: Layout, search_for: Callable[["TermModule", Term, Sequence[Term]], str]) -> None:
        super().__init__(layout)
        # Writes a function that finds whether a quantifier holds, given the unknowns that it reads.
        self.search_for = search_for
        self.functions: dict[object, str] = {}
        self._facts: dict[Term, Facts] = {}
        self._arrays: dict[Term, tuple[list[tuple[Term, int]], list[Term]] | None] = {}

    def facts(self, root: Term) -> Facts:
        known = self._facts
        for term in () if root in known else postorder([root], known.__contains__):
            if term in known:
                continue
            if not term.args:
                field = self.layout.fields.get(term)
                known[term] = Facts(field.shape if field else term.bounds, 1, bool(field) or term.op is Op.CONST)
                continue
            args = [known[arg] for arg in term.args]
            interval = intervals.apply(term.op, term.sort, [arg.interval for arg in args])
            size = 1 + sum([arg.size for arg in (args[:1] if self.array(term) else args)])
            known[term] = Facts(interval, min(size, 2**30), all(arg.reads_only_cells for arg in args))
        return known[root]

    def array(self, term: Term) -> tuple[list[tuple[Term, int]], list[Term]] | None:
        """If the term indexes constants, or cells of one shape: each index with its size, and the entries by row."""
        if term.op is not Op.LOOKUP:
            return None
        if term not in self._arrays:
            indices, entries = list[tuple[Term, int]](), [term]
            # Lookups among lookups may share so many terms that their entries would never end.
            most = max(len(self.layout.fields), _MOST_CONSTANTS, len(term.args))
            while _are_rows(entries) and len(entries) * (len(entries[0].args) - 1) <= most:
                indices.append((entries[0].args[0], len(entries[0].args) - 1))
                entries = [entry for each in entries for entry in each.args[1:]]
            fields = self.layout.fields
            is_stored = all(each in fields for each in entries) and len({fields[each].shape for each in entries}) == 1
            is_table = all(each.op is Op.CONST and _fits(each) for each in entries)
            self._arrays[term] = (indices, entries) if is_stored or is_table else None
        return self._arrays[term]


def _are_rows(terms: Sequence[Term]) -> bool:
    """Whether all are lookups by one index, in tables of one length."""
    return all(each.op is Op.LOOKUP for each in terms) and len({(each.args[0], len(each.args)) for each in terms}) == 1


def _fits(constant: Term) -> bool:
    if constant.sort.width:
        return constant.sort.width <= WORD_BITS
    return constant.value.denominator == 1 and is_within(constant.bounds, WORD)


class TermWriter(Function):
    module: TermModule

    def __init__(self, module: TermModule, extra_parameters: int = 0) -> None:
        super().__init__(module, extra_parameters)
        self._split: set[Term] = set()

    def bind(self, unknown: Term, word: str) -> None:
        self.known[unknown] = Value(self._from_word(unknown, word), unknown.bounds)

    def _from_word(self, term: Term, word: str) -> str:
        return self.apply("icmp ne", word, 0) if term.sort == BOOL else word

    def exact(self, term: Term) -> str:
        """The term's value as a word. The function gives up if that is poisoned."""
        value = self.value(term)
        self.give_up_if(value.poison)
        return self.emit(f"zext i1 {value.text} to i64") if term.sort == BOOL else value.text

    def value(self, root: Term) -> Value:
        known: dict[Term, Value] = self.known
        pending = [root]
        while pending:
            term = pending[-1]
            if term in known:
                pending.pop()
            elif missing := [each for each in self._operands(term) if each not in known]:
                pending += reversed(missing)
            else:
                known[term] = self._computed(term)
        self.check_size()
        return known[root]

    def constant(self, term: Term) -> int | None:
        low, high = self.module.facts(term).interval
        return low if low == high and term.op is not Op.VAR else None

    def _operands(self, term: Term) -> Sequence[Term]:
        if not term.args or self.constant(term) is not None:
            return ()
        if is_quantifier(term):
            return self._outer_unknowns(term)
        array = self.module.array(term)
        return [index for index, _ in array[0]] if array else term.args

    def _outer_unknowns(self, quantifier: Term) -> list[Term]:
        return [each for each in free_unknowns(quantifier) if each not in self.layout.fields]

    def _computed(self, term: Term) -> Value:
        interval = self.module.facts(term).interval
        if term.sort.width > WORD_BITS or (not term.sort.width and (interval[0] > WORD[1] or interval[1] < WORD[0])):
            raise Unsupported("a number is too long for a word")
        if (number := self.constant(term)) is not None:
            if number.denominator != 1:
                raise Unsupported("a fraction")
            return Value(str(bool(number)).lower() if term.sort == BOOL else str(signed(int(number))), interval)
        args = [self.known[each] for each in self._operands(term)]
        if term.op is Op.VAR:
            field = self.layout.fields[term]
            return Value(self._extracted(term, field, self.word(field.word), field.shift), interval)
        if is_quantifier(term):
            return self._quantifier(term)
        if term.op is Op.AND or term.op is Op.OR:
            return self._connective(term.op, args)
        if term.op is Op.ITE:
            return self._choice(term, args[0].text, args[1], args[2], args[0].poison)
        if term.op is Op.LOOKUP:
            return self._entry(term, args)
        text, poison = strict_operation(self, term, args, interval)
        if poison:
            text = self.select(poison, min(max(0, interval[0]), interval[1]), text)
        return Value(text, interval, self.either(poison, *(arg.poison for arg in args)))

    def _extracted(self, term: Term, field: Field, word: str, shift: int | str) -> str:
        bits = self.apply("and", self.apply("lshr", word, shift, neutral=0), field.mask)
        return self._from_word(term, self.apply("add", bits, field.low, neutral=0))

    def _quantifier(self, term: Term) -> Value:
        outer = self._outer_unknowns(term)
        if term not in self.module.functions:
            self.module.functions[term] = self.module.search_for(self.module, term, outer)
        status = self.call(self.module.functions[term], [self.exact(each) for each in outer])
        return Value(self.apply("icmp eq", status, FOUND), EITHER, self.apply("icmp eq", status, GAVE_UP))

    def _connective(self, op: Op, args: Sequence[Value]) -> Value:
        """An operand's poison counts only if those before it leave the answer open."""
        text, _, poison = args[0]
        for arg in args[1:]:
            if arg.poison:
                read = (arg.poison, "false") if op is Op.AND else ("false", arg.poison)
                poison = self.either(poison, self.select(text, *read, "i1"))
            text = self.emit(f"{op.name.lower()} i1 {text}, {arg.text}")
        return Value(text, EITHER, poison)

    def _choice(self, term: Term, condition: str, then: Value, otherwise: Value, poison: str | None) -> Value:
        if then.poison or otherwise.poison:
            chosen = self.select(condition, then.poison or "false", otherwise.poison or "false", "i1")
            poison = self.either(poison, chosen)
        text = self.select(condition, then.text, otherwise.text, type_of(term))
        return Value(text, self.module.facts(term).interval, poison)

    def _entry(self, term: Term, args: Sequence[Value]) -> Value:
        if not (array := self.module.array(term)):
            index, *options, value = args
            for position, option in enumerate(options):
                value = self._choice(term, self.apply("icmp eq", index.text, position), option, value, None)
            return value._replace(poison=self.either(index.poison, value.poison))
        indices, entries = array
        row = ""
        for (_, size), index in zip(indices, args):
            clipped = index.text
            if not is_within(index.interval, (0, size - 1)):
                clipped = self.select(self.apply("icmp ult", clipped, size), clipped, size - 1)
            row = self.apply("add", self.apply("mul", row, size), clipped) if row else clipped
        if entries[0].op is Op.CONST:
            text = self._from_word(term, self.load(self.module.table([int(each.value) for each in entries]), row))
        else:
            fields = [self.layout.fields[each] for each in entries]
            text = self._extracted(term, fields[0], *self._located(fields, row))
        return Value(text, self.module.facts(term).interval, self.either(*(index.poison for index in args)))

    def _located(self, fields: Sequence[Field], position: str) -> tuple[str, str]:
        """The word that holds the field at a position, and the field's shift."""
        first, stride = fields[0], fields[1].offset - fields[0].offset
        is_in_one_word = all(each.word == first.word for each in fields)
        start = first.shift if is_in_one_word else first.offset
        if all(each.offset == first.offset + i * stride for i, each in enumerate(fields)):
            offset = self.apply("add", self.apply("mul", position, stride, neutral=1), start, neutral=0)
        else:
            offset = self.load(self.module.table([each.offset - first.offset + start for each in fields]), position)
        if is_in_one_word:
            return self.word(first.word), offset
        return self.load("%state", self.apply("lshr", offset, 6)), self.apply("and", offset, WORD_BITS - 1)

    def require_all(self, tests: Sequence[Term], otherwise: str, wanted: bool = True, depth: int = 0) -> None:
        """Go on if each test has the wanted value. Those that fix fields of one word take one comparison together."""
        fixed: dict[int, tuple[int, int]] = {}
        others = []
        for test in tests:
            field, number = self._fixed_field(test, wanted)
            mask, bits = fixed.get(field.word, (0, 0)) if field else (0, 0)
            if field and not mask & field.mask << field.shift:
                fixed[field.word] = (mask | field.mask << field.shift, bits | number - field.low << field.shift)
            else:
                others.append(test)
        for word, (mask, bits) in fixed.items():
            self.leave_unless(self.apply("icmp eq", self.apply("and", self.word(word), mask), bits), True, otherwise)
        for test in others:
            self.require(test, otherwise, wanted, depth)

    def _fixed_field(self, test: Term, wanted: bool) -> tuple[Field | None, int]:
        if test.op is Op.NOT:
            test, wanted = test.args[0], not wanted
        cell, number = test, int(wanted)
        if wanted and test.op is Op.EQ and test.args[1].op is Op.CONST:
            cell, number = test.args[0], test.args[1].value
        field = self.layout.fields.get(cell)
        return (field, number) if field and field.low <= number <= field.high else (None, 0)

    def require(self, test: Term, otherwise: str, wanted: bool = True, depth: int = 0) -> None:
        """Go on if the test has the wanted value, and otherwise jump."""
        if test.op is Op.NOT:
            self.require(test.args[0], otherwise, not wanted, depth)
            return
        facts = self.module.facts(test)
        is_connective = (test.op is Op.AND or test.op is Op.OR) and self.constant(test) is None
        is_repeated = test in self._split and facts.size > _TERMS_PER_FUNCTION // 10
        if is_connective and depth < _MOST_BRANCH_DEPTH and test not in self.known and not is_repeated:
            self._split.add(test)
            is_large = facts.size > _TERMS_PER_FUNCTION and facts.reads_only_cells
            self._require_parts(test, otherwise, wanted, depth + 1, is_large)
            return
        value = self.value(test)
        self.give_up_if(value.poison)
        self.leave_unless(value.text, wanted, otherwise)

    def _require_parts(self, test: Term, otherwise: str, wanted: bool, depth: int, is_large: bool) -> None:
        neutral = test.op is Op.AND
        require_neutral = self._require_by_calls if is_large else self.require_all
        if wanted == neutral:
            require_neutral(test.args, otherwise, neutral, depth)
            return
        with self.skippable() as decided:
            require_neutral(test.args, decided, neutral, depth)
            self.jump(otherwise, self.new_label())

    def _require_by_calls(self, tests: Sequence[Term], otherwise: str, wanted: bool, depth: int) -> None:
        groups, size = list[list[Term]](), inf
        for test in tests:
            size += self.module.facts(test).size
            if size > _TERMS_PER_FUNCTION:
                groups.append([])
                size = self.module.facts(test).size
            groups[-1].append(test)
        for group in groups:
            key = (wanted, *group)
            if key not in self.module.functions:
                part = TermWriter(self.module)
                with part.skippable() as failed:
                    part.require_all(group, failed, wanted, depth)
                    part.return_now(FOUND)
                self.module.functions[key] = part.finish()
            status = self.call(self.module.functions[key])
            self.give_up_if(self.apply("icmp eq", status, GAVE_UP))
            self.leave_unless(self.apply("icmp eq", status, FOUND), True, otherwise)
