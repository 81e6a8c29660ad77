"""Runs a comparison with the reference over seeded random specs. CYCLONE_SEEDS=first:last runs other seeds."""

import os

import pytest

from tests.reference.explorer import Explorer
from tests.reference.steps import NoAnswer, picks_as_text

FIRST, LAST = map(int, os.environ.get("CYCLONE_SEEDS", "0:30").split(":"))
BATCH = 10


def over_seeds(share=1):
    return pytest.mark.parametrize("first", range(FIRST, FIRST + (LAST - FIRST) // share, BATCH))


def hold(first, compare, random_spec, **features):
    """`compare` returns False for a spec that has nothing to compare; most of a batch may not."""
    compared = 0
    for seed in range(first, first + BATCH):
        text = random_spec(seed, **features)
        try:
            compared += compare(text, Explorer(text)) is not False
        except NoAnswer:
            continue
        except BaseException as error:
            error.add_note(f"seed {seed}:\n{text}")
            raise
    assert compared


def steps_of(path):
    """In the form of `Explorer.paths`."""
    if path.nodes[0].startswith("("):
        return tuple(
            tuple((each.machine, each.target, picks_as_text(each.picks)) for each in moves) for moves in path.moves
        )
    return tuple((node, picks_as_text(picks)) for node, picks in zip(path.nodes, path.picks))
