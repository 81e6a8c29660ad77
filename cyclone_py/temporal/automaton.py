"""A small automaton for a formula, built only for the combinations of atoms that occur.

A state is the set of obligations: formulas that must hold from here on. A run is accepted if it comes to have none,
or if it does not put off any one `until` for ever. This is the construction of Couvreur (1999).
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, assert_never

from cyclone_py import limits
from cyclone_py.budget import Meter, Undecided
from cyclone_py.temporal.normal import Form, Normal, subformulas
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term

# The target of a move that leaves no obligation.
FINISHED = -1


class AutomatonTooLarge(Undecided):
    def __init__(self) -> None:
        super().__init__(f"the property's automaton takes more than {limits.AUTOMATON_WORK:,} steps to build")


class Arrow(NamedTuple):
    """Bit i of `postponed` says that the automaton's i-th eventuality is put off."""

    target: int
    postponed: int


class Automaton(NamedTuple):
    """It starts in state 0. `arrows[state][i]` are the ways to read the i-th letter."""

    arrows: Sequence[Sequence[Sequence[Arrow]]]
    eventualities: int
    # Whether an accepted run can be in each state again and again.
    can_recur: Sequence[bool]


def _positive(term: Term) -> Term:
    return term.args[0] if term.op is Op.NOT else term


def atoms_of(formula: Normal) -> list[Term]:
    """A letter is a number whose bit i is the truth of the i-th of these."""
    terms = [_positive(each.term) for each in subformulas([formula]) if each.form is Form.ATOM]
    return [term for term in dict.fromkeys(terms) if term.op is not Op.CONST]


def build_automaton(formula: Normal, letters: Sequence[int], meter: Meter) -> Automaton:
    return _Builder(formula, meter).automaton(letters)


class _Builder:
    """A way to meet a formula in one state is a set of bits: the eventualities put off, then the obligations left."""

    def __init__(self, root: Normal, meter: Meter) -> None:
        self._root, self._meter, self._work = root, meter, 0
        self._atoms = {term: 1 << index for index, term in enumerate(atoms_of(root))}
        formulas = subformulas([root])
        # Only what lies under a `release` is asked for again and again.
        self._recurring = set(subformulas([each for each in formulas if each.form is Form.RELEASE]))
        eventualities = [each for each in formulas if each.form is Form.UNTIL and each in self._recurring]
        self._postponing = {each: 1 << index for index, each in enumerate(eventualities)}
        self._owing = {each: 1 << index for index, each in enumerate(formulas, len(eventualities))}
        self._implying = {self._owing[each]: self._implied(each) for each in formulas if each.form is Form.RELEASE}
        self._ways: dict[tuple[Normal, int], list[int]] = {}

    def _implied(self, formula: Normal) -> int:
        """The obligations that meeting this one meets on the way."""
        parts = {Form.RELEASE: formula.operands[1:], Form.AND: formula.operands}.get(formula.form, ())
        bits = 0
        for part in parts:
            bits |= self._owing[part] | self._implied(part)
        return bits

    def automaton(self, letters: Sequence[int]) -> Automaton:
        states = [self._owing[self._root]]
        numbers = {0: FINISHED, states[0]: 0}
        postponed = (1 << len(self._postponing)) - 1

        def arrow(way: int) -> Arrow:
            state = self._reduced(way & ~postponed)
            if state not in numbers:
                numbers[state] = len(states)
                states.append(state)
            return Arrow(numbers[state], way & postponed)

        arrows, can_recur = [], []
        for state in states:
            owed = [formula for formula, bit in self._owing.items() if state & bit]
            arrows.append([list(dict.fromkeys(map(arrow, self._all(owed, letter)))) for letter in letters])
            can_recur.append(self._recurring.issuperset(owed))
        return Automaton(arrows, len(self._postponing), can_recur)

    def _reduced(self, state: int) -> int:
        for bit, implied in self._implying.items():
            if state & bit:
                state &= ~implied
        return state

    def _meeting(self, formula: Normal, letter: int) -> list[int]:
        if (formula, letter) not in self._ways:
            self._ways[formula, letter] = self._expanded(formula, letter)
        return self._ways[formula, letter]

    def _expanded(self, formula: Normal, letter: int) -> list[int]:
        operands = formula.operands
        match formula.form:
            case Form.ATOM:
                return [0] if self._is_true(formula.term, letter) else []
            case Form.AND:
                return self._all(operands, letter)
            case Form.OR:
                return self._least([way for each in operands for way in self._meeting(each, letter)])
            case Form.NEXT:
                return [self._owing[operands[0]]]
            case Form.UNTIL:
                later = self._owing[formula] | self._postponing.get(formula, 0)
                waiting = [way | later for way in self._meeting(operands[0], letter)]
                return self._least([*self._meeting(operands[1], letter), *waiting])
            case Form.RELEASE:
                endings = [*self._meeting(operands[0], letter), self._owing[formula]]
                return self._both(self._meeting(operands[1], letter), endings)
            case _:
                assert_never(formula.form)

    def _is_true(self, term: Term, letter: int) -> bool:
        if term.op is Op.CONST:
            return bool(term.value)
        return bool(letter & self._atoms[_positive(term)]) != (term.op is Op.NOT)

    def _all(self, formulas: Iterable[Normal], letter: int) -> list[int]:
        ways = [0]
        for formula in formulas:
            ways = self._both(ways, self._meeting(formula, letter))
        return ways

    def _both(self, left: Sequence[int], right: Sequence[int]) -> list[int]:
        self._spend(len(left) * len(right))
        return self._least([one | other for one in left for other in right])

    def _least(self, ways: Sequence[int]) -> list[int]:
        """A way that asks for all that another does, and more, is never needed."""
        kept: list[int] = []
        for way in sorted(set(ways)):
            self._spend(len(kept))
            if all(other & ~way for other in kept):
                kept.append(way)
        return kept

    def _spend(self, work: int) -> None:
        self._work += work + 1
        self._meter.spend(work / 10 + 1)
        if self._work > limits.AUTOMATON_WORK:
            raise AutomatonTooLarge
