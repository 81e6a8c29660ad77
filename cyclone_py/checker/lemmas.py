"""A proof in the user's terms: its method, and the facts that it needs as invariants that can be pasted."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, count
from math import prod
from typing import assert_never

from cyclone_py.engines.protocol import Method, Proved
from cyclone_py.model.core import NOWHERE, Machine, Model, Variable
from cyclone_py.results import Proof
from cyclone_py.terms.build import Terms
from cyclone_py.terms.notation import Binding, NoNotation, Phrase, written
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import FALSE, Term, conjuncts, postorder, variable, variables_in
from cyclone_py.terms.types import BOOL, Kind, Type

_MOST_CASES = 256
_WORD, _INDEX = re.compile(r"\w+"), re.compile(r"\[([^\]]*)\]")


class Lemmas:
    """Gives each of a job's lemmas one name, in however many proofs it appears."""

    def __init__(self, model: Model) -> None:
        self._model, self._terms = model, model.terms
        self._variables = {cell: each for each in model.variables for cell in each.cells}
        self._words = set(_WORD.findall(model.source.text))
        self._unused = (name for number in count(1) if (name := f"lemma{number}") not in self._words)
        self._declarations: dict[tuple[str, str], str] = {}

    def proof(self, proofs: Sequence[Proved]) -> Proof:
        """Of several claims, by the method of the first that needs lemmas, or else of the first."""
        main = next((each for each in proofs if each.lemmas), proofs[0])
        lemmas = list(dict.fromkeys(self._declared([lemma for each in proofs for lemma in each.lemmas])))
        checked = "an inductive invariant, checked again by a separate query"
        match main.method:
            case Method.EXHAUSTION:
                return Proof("exhaustive search", f"all {main.size:,} distinct states", lemmas)
            case Method.INDUCTION:
                return Proof("k-induction", f"k = {main.size}", lemmas)
            case Method.SPACER:
                return Proof("Spacer", checked, lemmas)
            case Method.GUESSING:
                return Proof("guessed invariants", checked if main.size == 1 else f"k = {main.size}", lemmas)
            case Method.ABSTRACTION:
                return Proof("predicate abstraction", f"all {main.size:,} abstract states", lemmas)
            case _:
                assert_never(main.method)

    def _declared(self, lemmas: Sequence[Term]) -> Iterator[str]:
        # The only monitor says that a claim has been broken.
        unbroken = {each: FALSE for each in variables_in(lemmas) if each not in self._variables}
        for fact, nodes in self._by_node(conjuncts(self._terms.substitute(lemmas, unbroken))).items():
            try:
                text = _Wording(self._model, self._variables, self._words).sentence(fact)
            except NoNotation:
                yield "// and a fact that no invariant can state"
                continue
            place = f" in ({', '.join(nodes)})" if nodes else ""
            if (text, place) not in self._declarations:
                self._declarations[text, place] = self._declaration(fact, text, place)
            yield self._declarations[text, place]

    def _declaration(self, fact: Term, text: str, place: str) -> str:
        if any(self._variables[cell].is_hidden for cell in variables_in([fact])):
            return f"// and, though an invariant cannot read a loop's count or a buffer's messages: {text}{place}"
        return f"invariant {next(self._unused)} {{ {text}; }}{place}"

    def _by_node(self, facts: Sequence[Term]) -> dict[Term, list[str]]:
        """In a plain graph, `at N => fact` is the fact with `in (N)`. With no nodes, a fact holds everywhere."""
        model, terms, location = self._model, self._terms, self._model.machines[0].location
        places: dict[Term, list[str]] = {}
        for fact in facts:
            guards = [each for each in fact.args if each.op is Op.NOT and each.args[0].args[:1] == (location,)]
            if model.has_machines or fact.op is not Op.OR or not guards:
                places.setdefault(fact, [])
                continue
            node = guards[0].args[0].args[1]
            there = terms.substitute([fact], {location: node})[0]
            if there is FALSE:
                places.setdefault(guards[0], [])
            elif there not in facts:
                places.setdefault(there, []).append(model.nodes[node.value].name)
        return places


class _Wording:
    """One lemma's words. A scalar value has no literal, but what holds of one holds of all, so it is quantified."""

    def __init__(self, model: Model, variables: Mapping[Term, Variable], taken: set[str]) -> None:
        self._model, self._terms, self._variables = model, model.terms, variables
        self._machines = {machine.location: machine for machine in model.machines}
        candidates = (letter + suffix for suffix in ("", *map(str, range(1, 1000))) for letter in "pqrs")
        self._unused = (name for name in candidates if name not in taken)
        self._quantified: dict[tuple[Type, str], Term] = {}

    def sentence(self, fact: Term) -> str:
        terms, fact = self._terms, _by_cases(self._terms, fact)
        text = written(fact, self._phrase)
        bound = list(self._quantified.values())
        same = [terms.eq(a, b) for a, b in combinations(bound, 2) if a.value.type == b.value.type]
        if same:
            text = written(terms.or_(*same, fact), self._phrase)
        names = ", ".join(f"{each.value.name} : {each.value.type.name}" for each in bound)
        return f"forall ({names}) {text}" if bound else text

    def _phrase(self, term: Term) -> Phrase | None:
        if term.op is Op.VAR:
            return Phrase(self._name(term))
        if term.op is not Op.EQ or term.args[0].op is not Op.VAR or term.args[1].op is not Op.CONST:
            return None
        cell, value = term.args[0], term.args[1].value
        if cell in self._machines:
            return Phrase(self._at(self._machines[cell], value), Binding.PRODUCT)
        if not _is_symbolic(cell):
            return None
        if value >= (cell.value.type.size or 0):
            raise NoNotation
        name, label = self._name(cell), self._label(cell.value.type, cell.value.type.label(value))
        return Phrase(f"{name} == {label}", Binding.COMPARISON, f"{name} != {label}")

    def _at(self, machine: Machine, node: int) -> str:
        instance = self._indexed(machine.name, self._variables[machine.location].dimensions)
        return f"{instance} at {self._model.nodes[machine.nodes[node]].name}".lstrip()

    def _name(self, cell: Term) -> str:
        if cell in self._machines:
            raise NoNotation
        declared = self._variables.get(cell)
        return self._indexed(cell.value.name, declared.dimensions if declared else ())

    def _indexed(self, name: str, dimensions: Sequence[Type]) -> str:
        kinds = iter(dimensions)
        return _INDEX.sub(lambda index: f"[{self._label(next(kinds), index[1])}]", name)

    def _label(self, kind: Type, label: str) -> str:
        if kind.kind is not Kind.SCALAR:
            return f"#{label}" if kind.kind is Kind.ENUM else label
        if (kind, label) not in self._quantified:
            self._quantified[kind, label] = variable(next(self._unused), kind, NOWHERE)
        return str(self._quantified[kind, label].value.name)


def _is_symbolic(term: Term) -> bool:
    return term.op is Op.VAR and term.value.type.kind in (Kind.ENUM, Kind.SCALAR)


def _by_cases(terms: Terms, fact: Term) -> Term:
    """Spacer computes with enums and scalars as numbers, but a spec can only test them for equality."""
    cases = {}
    for test in postorder([fact]):
        if test.op in (Op.EQ, Op.LT, Op.LE) and not _is_plain_equality(test):
            cells = list(filter(_is_symbolic, postorder(test.args, lambda term: term.sort == BOOL)))
            if prod(cell.bounds[1] + 1 for cell in cells) > _MOST_CASES:
                raise NoNotation
            cases[test] = _expanded(terms, test, cells)
    return terms.substitute([fact], {test: new for test, new in cases.items() if new is not test})[0]


def _is_plain_equality(test: Term) -> bool:
    left, right = test.args
    if test.op is not Op.EQ or left.op is not Op.VAR:
        return False
    return right.op is Op.CONST or (right.op is Op.VAR and left.value.type == right.value.type)


def _expanded(terms: Terms, test: Term, cells: Sequence[Term]) -> Term:
    if not cells:
        return test
    values = [terms.const(value) for value in range(cells[0].bounds[1] + 1)]
    rests = [_expanded(terms, terms.substitute([test], {cells[0]: value})[0], cells[1:]) for value in values]
    pairs = [(terms.eq(cells[0], value), rest) for value, rest in zip(values, rests)]
    if rests.count(FALSE) > len(rests) / 2:
        return terms.or_(*[terms.and_(*pair) for pair in pairs])
    return terms.and_(*[terms.implies(*pair) for pair in pairs])
