"""Holds the sweep's machine code against the reference, on every construct and at the edges of machine words."""

from functools import partial

import pytest

from cyclone_py.engines import costs
from cyclone_py.native.jit import is_available
from tests.reference.comparisons import compare_check, compare_explore, compare_proof
from tests.reference.random_specs.graphs import random_graph
from tests.reference.random_specs.machines import random_machines
from tests.reference.seeds import hold, over_seeds

pytestmark = pytest.mark.skipif(not is_available(), reason="llvmlite has no wheel for this platform")


@pytest.fixture(autouse=True)
def _in_machine_code(monkeypatch):
    """Each search is compiled as soon as it has its starting states. Fails a test in which none was."""
    from cyclone_py.engines.sweep.native_store import NativeStore

    grow, calls = NativeStore.grow, []
    monkeypatch.setattr(costs, "NATIVE_START", 0)
    monkeypatch.setattr(NativeStore, "grow", lambda *arguments: calls.append(1) or grow(*arguments))
    yield
    assert calls


@over_seeds(3)
@pytest.mark.parametrize("extremes", [False, True])
def test_explore(first, extremes):
    hold(first, compare_explore, random_machines, extremes=extremes)


@over_seeds(3)
def test_check_on_numbers_that_outgrow_a_word(first):
    hold(first, partial(compare_check, engines=["sweep"]), random_graph, extremes=True, invariants=True, verb="check")


@over_seeds(3)
def test_prove_on_one_graph(first):
    hold(first, partial(compare_proof, engines=["sweep"]), random_graph, finite=True, invariants=True)


@over_seeds(6)
@pytest.mark.parametrize(
    "features",
    [{"scalars": True, "properties": False}, {"properties": True, "faults": False}],
    ids=["symmetry", "properties"],
)
def test_prove_on_machines(first, features):
    hold(first, partial(compare_proof, engines=["sweep"]), random_machines, invariants=True, **features)
