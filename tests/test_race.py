"""The turn-taking of searches."""

import gc
import weakref
from types import SimpleNamespace

from cyclone_py.budget import Budget, Undecided
from cyclone_py.engines.protocol import EngineName, Entrant
from cyclone_py.engines.race import Race


def give_up():
    raise Undecided("it cannot apply")


def test_a_race_that_one_search_left_is_freed_without_the_collector():
    answering = SimpleNamespace(resume=lambda meter: 7)
    race = Race(Budget(), [Entrant(EngineName.SWEEP, give_up), Entrant(EngineName.SMT, lambda: answering)])
    gc.disable()
    try:
        assert race.next() == 7
        left = weakref.ref(race)
        del race
        assert left() is None
    finally:
        gc.enable()
