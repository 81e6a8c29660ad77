"""What a command's options and the built-in `deadlock` invariant make of a model's claims and lengths."""

from collections.abc import Sequence

from cyclone_py.diagnostics import Code, Diagnostic, SpecError, did_you_mean
from cyclone_py.model.core import NOTHING, NOWHERE, Claim, ClaimMode, Model, Property
from cyclone_py.system.predicates import is_final

DEADLOCK = "deadlock"


def with_bound(model: Model, bound: int | None) -> Model:
    """The model with `upto bound` in the place of its goal's lengths."""
    if bound is None or model.goal is None:
        return model
    return model._replace(goal=model.goal._replace(lengths=range(1, bound + 1), shows_length=True))


def is_built_in(claim: Claim | Property) -> bool:
    return claim.span == NOWHERE


def with_claims(model: Model, only: Sequence[str] = (), *, is_proof: bool = False) -> Model:
    """The model with the claims that are tested: those of `only`, or else of the goal's `with`, or else all.

    Raises SpecError for an unknown name.
    """
    holds = model.terms.or_(is_final(model), model.terms.not_(model.deadlock))
    built_in = Claim(ClaimMode.INVARIANT, DEADLOCK, holds, NOTHING, (), NOWHERE)
    known = {claim.name or "": claim for claim in model.claims}
    tests_deadlock = model.has_machines if model.options.deadlock is None else model.options.deadlock
    by_default = [*known, DEADLOCK] if tests_deadlock and (is_proof or known) else list(known)
    known.setdefault(DEADLOCK, built_in)
    for name in only:
        if name not in known:
            message = f"the spec has no invariant or property '{name}'" + did_you_mean(name, known)
            raise SpecError(Diagnostic(Code.REQUEST, message))
    names = only or (model.goal.only if model.goal else ()) or by_default
    chosen = [claim for name, claim in known.items() if name in names]
    return model._replace(
        invariants=tuple(claim for claim in chosen if isinstance(claim, Claim)),
        properties=tuple(claim for claim in chosen if isinstance(claim, Property)),
    )
