"""Replays a saved witness against a model that may have been edited since."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from cyclone_py.checker.narration import recorded_choices
from cyclone_py.checker.saved_file import Saved, SavedMove, Written
from cyclone_py.checker.selection import DEADLOCK, with_claims
from cyclone_py.checker.simulation import Simulation, read_value
from cyclone_py.checker.stepping import Blocked, unknowns
from cyclone_py.checker.values import free_starts
from cyclone_py.model.core import Model, Property
from cyclone_py.results import Path
from cyclone_py.system.core import Assignment, Transition
from cyclone_py.temporal.meaning import holds_on_lasso, is_bad_prefix, is_fair
from cyclone_py.terms.term import Term, default_value


class Stop(NamedTuple):
    """The first step that the model does not repeat. `is_saved_fault` if it faults there, as it did."""

    step: int
    reason: str
    is_saved_fault: bool = False


class Rerun(NamedTuple):
    """`path` is as much of the run as the model repeats. `flaw` says why the whole is no longer a counterexample."""

    path: Path | None
    stop: Stop | None = None
    flaw: str | None = None

    @property
    def is_confirmed(self) -> bool:
        return self.flaw is None and (self.stop is None or self.stop.is_saved_fault)


def with_saved_claims(model: Model, paths: Sequence[Saved]) -> Model:
    """The model, also testing each of its claims that one of the paths broke."""
    tested = [claim.name or "" for claim in model.invariants] + [claim.name for claim in model.properties]
    known = {DEADLOCK, *(claim.name for claim in model.claims)}
    broken = [name for path in paths for name in path.broken if name in known]
    return with_claims(model, [*tested, *broken]) if broken else model


def replay_saved(simulation: Simulation, saved: Saved) -> Rerun:
    """Leaves the simulation after the last step that the model repeats."""
    simulation.clear(lambda operation, operand: saved.arbitrary.get((operation.value, operand), 0))
    for step in range(len(saved.moves)):
        if reason := _repeat(simulation, saved, step):
            is_saved_fault = saved.ends_in_fault and step == len(saved.moves) - 1 and reason.is_fault
            return Rerun(simulation.path() if step else None, Stop(step, str(reason), is_saved_fault))
    path = simulation.path()
    properties = [each for each in simulation.model.properties if each.name in saved.broken]
    flaw = next(_flaws(simulation, saved, properties), None)
    if flaw is None:
        breaches = [simulation.job.endless_runs.breach(each, simulation.trace()) for each in properties]
        path = path._replace(broken=[*path.broken, *breaches], loop=saved.loop)
    return Rerun(path, flaw=flaw)


def _repeat(simulation: Simulation, saved: Saved, step: int) -> Blocked | None:
    """Take the saved step, or say why not."""
    reasons = []
    for transition in _candidates(simulation, saved.moves[step], is_start=step == 0):
        try:
            simulation.advance(transition, _inputs(simulation, saved, step, transition))
        except Blocked as reason:
            reasons.append(reason if saved.moves[step] else Blocked("the run is no longer stuck there"))
            continue
        difference = next(_differences(simulation, saved.values[step]), None)
        if difference is None:
            return None
        simulation.taken.pop()
        reasons.append(Blocked(difference))
    return reasons[0] if reasons else Blocked(_missing(saved.moves[step], is_start=step == 0))


def _missing(moves: Sequence[SavedMove], *, is_start: bool) -> str:
    if is_start:
        return "the start is not " + ", ".join(move.place for move in moves)
    routes = [f"{move.machine} from {move.source} to {move.target}".lstrip() for move in moves]
    return f"no {'handshake' if moves[1:] else 'edge'} with those picks leads {' and '.join(routes)}"


def _candidates(simulation: Simulation, moves: Sequence[SavedMove], *, is_start: bool) -> Sequence[Transition | None]:
    """Lines move when a file is edited, so a saved edge's name and line only rank the parallel edges."""
    narrator = simulation.narrator
    if is_start:
        starts = narrator.locations(narrator.nodes(simulation.state))
        return [None] if all(starts.get(move.machine) == move.target for move in moves) else []
    if not moves:
        return simulation.job.endless_runs.system.transitions[-1:]
    wanted, ranked = [(move.machine, move.target, set(move.picks)) for move in moves], []
    for transition in simulation.candidates():
        own = [narrator.move(move, {}) for move in transition.moves]
        if [(move.machine, move.target, set(move.picks)) for move in own] == wanted:
            unlikeness = [(a.edge.name != b.name, a.edge.line != b.line) for a, b in zip(own, moves)]
            ranked.append((unlikeness, transition))
    return [transition for _, transition in sorted(ranked, key=lambda each: each[0])]


def _inputs(simulation: Simulation, saved: Saved, step: int, transition: Transition | None) -> Assignment:
    model, nodes = simulation.model, simulation.narrator.nodes(simulation.state)
    written: list[tuple[Term, Written]] = []
    if transition is None:
        starts = free_starts(model).values()
        written += [(start, saved.initial[start.value.name]) for start in starts if start.value.name in saved.initial]
    for move, saved_move in zip(transition.moves if transition else (), saved.moves[step]):
        written += [(pick, saved_move.picks[pick.value.name]) for pick in move.picks]
        nodes[move.machine] = model.links[move.link].target
    written += zip(recorded_choices(model, transition, nodes, is_last=False), saved.choices[step])
    inputs = {each: default_value(each) for each in unknowns(simulation.step(transition))}
    return inputs | {choice: read_value(choice, value) for choice, value in written}


def _differences(simulation: Simulation, values: Mapping[str, Written]) -> Iterator[str]:
    for name, value in simulation.narrator.values(simulation.state).items():
        if name in values and str(value) != str(values[name]):
            now, before = (str(each).lower() if isinstance(each, bool) else each for each in (value, values[name]))
            yield f"{name} is now {now}, and the saved run has {before}"


def _flaws(simulation: Simulation, saved: Saved, properties: Sequence[Property]) -> Iterator[str]:
    """No engine vouches for a saved run, so an atom that plain values cannot compute is solved, not trusted."""
    (transitions, _, states), loop = simulation.trace(), saved.loop

    @cache
    def holds(term: Term, index: int) -> bool:
        return simulation.stepper(states[index]).holds(term)

    if loop is not None:
        if simulation.job.endless_runs.differing(states[loop], states[-1]):
            yield f"its last state is not that of step {loop}, so it has no cycle"
        if not is_fair(simulation.job.endless_runs.duties, holds, [each.key for each in transitions], loop):
            yield "its cycle is not fair"
    for each in properties:
        formula = simulation.job.endless_runs.resolved(each.formula)
        if loop is None and not is_bad_prefix(formula, holds, simulation.length):
            yield f"it no longer shows that property {each.name} is false"
        if loop is not None and holds_on_lasso(formula, holds, simulation.length, loop):
            yield f"property {each.name} now holds on it"
    unbroken = set(saved.broken) - {breach.invariant for step in simulation.taken for breach in step.broken}
    yield from (
        f"invariant {each.name} now holds on it" for each in simulation.model.invariants if each.name in unbroken
    )
