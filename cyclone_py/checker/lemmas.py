"""A proof in the user's terms: its method, and the facts that it needs as invariants."""

from collections.abc import Sequence
from typing import assert_never

from cyclone_py.engines.protocol import Method, Proved
from cyclone_py.model.core import Model
from cyclone_py.results import Proof
from cyclone_py.terms.notation import written
from cyclone_py.terms.term import FALSE, Term, conjuncts, variables_in


def proof_of(model: Model, proofs: Sequence[Proved]) -> Proof:
    """Of several claims, by the method of the first."""
    first = proofs[0]
    lemmas = _declarations(model, [lemma for each in proofs for lemma in each.lemmas]) if model.invariants else []
    checked = "an inductive invariant, checked again by a separate query"
    match first.method:
        case Method.EXHAUSTION:
            return Proof("exhaustive search", f"all {first.size:,} distinct states", lemmas)
        case Method.INDUCTION:
            return Proof("k-induction", f"k = {first.size}", lemmas)
        case Method.SPACER:
            return Proof("Spacer", checked, lemmas)
        case Method.GUESSING:
            return Proof("guessed invariants", checked, lemmas)
        case Method.ABSTRACTION:
            return Proof("predicate abstraction", f"all {first.size:,} abstract states", lemmas)
        case _:
            assert_never(first.method)


def _declarations(model: Model, lemmas: Sequence[Term]) -> list[str]:
    """One invariant for each set of nodes that share some facts."""
    terms, holders = model.terms, dict[Term, list[str]]()
    cells = {cell for each in model.variables for cell in each.cells}
    monitors = {each: FALSE for each in variables_in(lemmas) if each not in cells}
    for number, node in enumerate(model.nodes):
        for fact in conjuncts(terms.substitute(lemmas, monitors | {model.machines[0].location: terms.const(number)})):
            holders.setdefault(fact, []).append(node.name)
    groups: dict[tuple[str, ...], list[Term]] = {}
    for fact, names in holders.items():
        groups.setdefault(tuple(names), []).append(fact)
    return [
        f"invariant lemma{number} {{ {written(terms.and_(*facts))}; }}"
        + (f" in ({', '.join(names)})" if len(names) < len(model.nodes) else "")
        for number, (names, facts) in enumerate(groups.items(), 1)
    ]
