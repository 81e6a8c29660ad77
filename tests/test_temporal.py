"""Random formulas on random graphs: the automaton and the tableau against the formula read on every short path."""

import random
from unittest import mock

import pytest

import cyclone_py
from cyclone_py.budget import Budget, Inapplicable
from cyclone_py.checker.job import Job
from cyclone_py.engines import costs
from cyclone_py.engines.cycles import kernels, product
from cyclone_py.engines.solver.abstraction import Abstraction
from cyclone_py.model.build import load_model
from cyclone_py.source import Source
from cyclone_py.temporal.meaning import holds_on_lasso, is_bad_prefix, is_fair
from cyclone_py.terms.interpreter import Interpreter

BOUND = 5


def random_formula(rng, nodes, depth):
    if depth == 0 or rng.random() < 0.1:
        return "(" + " || ".join(f"at {node}" for node in rng.sample(nodes, rng.randint(1, 2))) + ")"
    word = rng.choice(["!", "next", "always", "always", "eventually", "eventually", "until", "until", "&&", "||", "=>"])
    if word in ("until", "&&", "||", "=>"):
        return f"({random_formula(rng, nodes, depth - 1)} {word} {random_formula(rng, nodes, depth - 1)})"
    return f"({word} {random_formula(rng, nodes, depth - 1)})"


def random_spec(seed):
    rng = random.Random(seed)
    nodes = list("ABCD"[: rng.randint(2, 4)])
    edges = [
        f"{rng.choice(['', '', 'fair', 'strong fair'])} edge {{ {source} -> {target} }}"
        for source in nodes
        for target in rng.sample(nodes, rng.choice([0, 1, 2, 2, 2] if source != "A" else [2]))
    ]
    declared = "start " + " ".join(f"node {node} {{}}" for node in nodes)
    formula = random_formula(rng, nodes, rng.randint(2, 4))
    return f"graph G {{ {declared} {' '.join(edges)} property p {{ {formula}; }} goal {{ check upto {BOUND} }} }}"


def shortest_counterexamples(text):
    """The lengths of a shortest bad prefix and of a shortest fair lasso, of those within the bound."""
    job = Job(load_model(Source("random", text)), Budget())
    runs, formula, location = job.endless_runs, job.model.properties[0].formula, job.model.machines[0].location
    *real, stuck = runs.system.transitions
    paths, prefixes, lassos = [([0], [])], [], []
    for nodes, keys in paths:

        def holds(term, index, nodes=nodes):
            return Interpreter({location: nodes[index]}).value(term)

        length = len(keys)
        if is_bad_prefix(formula, holds, length):
            prefixes.append(length)
        for loop in [index for index in range(length) if nodes[index] == nodes[-1]]:
            if is_fair(runs.duties, holds, keys, loop) and not holds_on_lasso(formula, holds, length, loop):
                lassos.append(length)
        steps = [(each.moves[0].target, each.key) for each in real if each.moves[0].source == nodes[-1]]
        if length < BOUND:
            paths += [([*nodes, node], [*keys, key]) for node, key in steps or [(nodes[-1], stuck.key)]]
    return min(prefixes, default=None), min(lassos, default=None)


def compare(seed, engine):
    text = random_spec(seed)
    prefix, lasso = shortest_counterexamples(text)
    shortest = sorted(length for length in (prefix, lasso) if length is not None)[:1]
    checked = cyclone_py.check(text=text, engine=engine)
    assert checked.verdict in ("found", "none") and [path.length for path in checked.paths] == shortest, text
    # A witness has been read directly, so only a wrong proof or a long prefix is left to catch.
    (claim,) = cyclone_py.prove(text=text, engine=engine).claims
    assert claim.status == "broken" or (claim.status == "proved" and not shortest), text
    if prefix is not None:
        assert (claim.witness.length, claim.witness.loop) == (prefix, None), text


@pytest.mark.parametrize("first", range(0, 240, 40))
def test_on_concrete_states(first):
    for seed in range(first, first + 40):
        compare(seed, "sweep")


def test_in_machine_code(monkeypatch):
    pytest.importorskip("llvmlite")
    monkeypatch.setattr(costs, "NATIVE_START", 0)
    compiled = mock.Mock(wraps=product.compiled)
    monkeypatch.setattr(product, "compiled", compiled)
    for seed in range(20):
        compare(seed, "sweep")
    assert mock.call(kernels.approach) in compiled.call_args_list


@pytest.mark.parametrize("has_abstraction", [True, False])
def test_with_z3(monkeypatch, has_abstraction):
    if not has_abstraction:
        monkeypatch.setattr(Abstraction, "grow", mock.Mock(side_effect=Inapplicable))
    for seed in range(20):
        compare(seed, "smt")
