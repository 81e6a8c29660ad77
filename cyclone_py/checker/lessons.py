"""Why an invariant is not inductive: a state in which all claims hold, and a step that breaks it."""

from collections.abc import Sequence
from contextlib import suppress

from cyclone_py.budget import Undecided
from cyclone_py.checker.job import Job
from cyclone_py.checker.narration import Narrator
from cyclone_py.checker.values import named
from cyclone_py.diagnostics import InternalError
from cyclone_py.model.core import Claim, Model, Role
from cyclone_py.results import FailedInduction, Values
from cyclone_py.system.core import Query
from cyclone_py.system.questions import applies, breach_endings, is_pure
from cyclone_py.system.replay import Refused, Replay, State, Trace
from cyclone_py.terms.term import Term

_REMEMBERED = (Role.FIXED, Role.HISTORY, Role.COUNTER)


def as_facts(job: Job, claims: Sequence[Claim]) -> list[Term]:
    """Those that are about the state alone."""
    model, resolved = job.model, job.transitions.resolved
    return [model.terms.implies(applies(model, each), resolved(each.holds)) for each in claims if is_pure(each)]


def failed_induction(job: Job, claim: Claim, assumed: Sequence[Claim]) -> FailedInduction | None:
    """None if there is no such step, or if the solver does not soon find one."""
    if not all(map(is_pure, job.model.invariants)):
        return None
    query, facts = Query(job.runs, breach_endings(job.transitions, [claim])), as_facts(job, assumed)
    found = None
    with suppress(Undecided):
        found = job.portfolio.step_to_ending(query, facts)
    if found is None:
        return None
    before, run = found
    replay, narrator = Replay(job.runs, run), Narrator(job.model)
    transition = next(each for each in job.runs.transitions if each.key == run.keys[0])
    try:
        after = replay.take(before, transition, run.inputs[1])
        replay.end(query, Trace([transition], run.inputs, [before, after]))
    except Refused as reason:
        raise InternalError(f"a step that should break an invariant does not replay: {reason}") from reason
    return FailedInduction(
        claim.name or "",
        narrator.place(narrator.nodes(before)),
        {**narrator.values(before), **_unshown(job.model, before)},
        [narrator.move(move, run.inputs[1]) for move in transition.moves],
        narrator.place(narrator.nodes(after)),
        {**narrator.values(after), **_unshown(job.model, after)},
    )


def _unshown(model: Model, state: State) -> Values:
    """The rest of the state. A run shows these by its history, but one step has none."""
    kept = [cell for each in model.variables if each.role in _REMEMBERED for cell in each.cells]
    return named([cell for cell in kept if cell not in model.starting], state)
