"""Samples runs, guesses what they have in common, and keeps what is inductive, in ever richer schemes."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress

from cyclone_py.budget import Inapplicable, Meter, TurnOver
from cyclone_py.engines import costs
from cyclone_py.engines.guessing.houdini import Hopeless, Houdini
from cyclone_py.engines.guessing.regions import Forms, Guesses, Scheme, Splits, TooFine
from cyclone_py.engines.guessing.vocabulary import Vocabulary
from cyclone_py.engines.guessing.walks import Manner, Samples, Walk, Walker
from cyclone_py.engines.protocol import Answer, Found, Method, Proved
from cyclone_py.engines.solver.cases import Induction, alarm_query, briefly, lemma_encoding
from cyclone_py.engines.solver.induction import Spacer
from cyclone_py.engines.solver.trimming import checked, trimmed
from cyclone_py.smt.solver import Context, SolverGaveUp
from cyclone_py.system.core import Query, roots
from cyclone_py.system.ranges import are_ranges_cheap, is_bounded, is_wide, prove_ranges
from cyclone_py.terms.arithmetic import TooLarge, Undetermined
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import TRUE, Term, postorder

_SHORT_WALKS = [
    Manner(150, scale, persistence) for scale in (2, 4, 9, 20, 60) for persistence in (0, 0.5, 0.8, 0.95)
] * 2
_LONG_WALKS = [Manner(3_000, 300, 0.99), Manner(3_000, 9, 1)]
_DEEP_WALKS = [Manner(30_000, 9, 0), Manner(30_000, 3_000, 0.9999), Manner(300_000, 60, 1)]
_DEEPER_INDUCTIONS = (2, 3, 4)


def _schemes(vocabulary: Vocabulary) -> list[Scheme]:
    """Cheap and likely ones first."""
    # Pairs of splitters make many rare regions, whose accidental bounds would each cost a counterexample.
    by_controls = [Scheme(Splits.CONTROLS, width=2, horizon=0)] if vocabulary.has_controls else []
    linear = [
        Scheme(Splits.NOTHING),
        *by_controls,
        Scheme(Splits.BRANCHES),
        Scheme(Splits.TESTS),
        Scheme(Splits.VALUES),
    ]
    polynomial = [
        Scheme(Splits.NOTHING, has_polynomials=True, borrows_forms=False, horizon=0),
        Scheme(Splits.BRANCHES, has_polynomials=True, borrows_forms=False),
        Scheme(Splits.NOTHING, has_polynomials=True),
    ]
    wide = [
        Scheme(Splits.TESTS, width=2, horizon=0),
        Scheme(Splits.EARLIER_TESTS),
        Scheme(Splits.BRANCHES, most_retreats=12),
        Scheme(Splits.VALUES, width=1, horizon=10_000),
    ]
    first = [*polynomial, *linear, *wide] if vocabulary.is_nonlinear else [*linear, *wide, *polynomial]
    return [*first, Scheme(Splits.VALUES, most_retreats=12)]


class Guessing:
    """Guesses cost nothing in trust: a proof is checked by a separate query, and a run is replayed."""

    def __init__(self, context: Context, query: Query, *, is_short_cut: bool) -> None:
        """As a short-cut to a bounded query, it gives only proofs, and does not try as hard."""
        self._is_short_cut, self._gives_runs = is_short_cut, not is_short_cut and query.condition is TRUE
        self._context, self._query = context, query if self._gives_runs else alarm_query(query)
        if any(term.op is Op.POW and not is_bounded(term.args[1]) for term in postorder(roots(query.actions()))):
            raise Inapplicable("no guess speaks of a power")
        ranges = prove_ranges(query) if are_ranges_cheap(query.system) else {}
        self._is_finite = not any(is_wide(ranges.get(cell, cell.bounds)) for cell in query.system.cells)
        self._vocabulary = Vocabulary(self._query)
        self._walker = Walker(self._query, self._vocabulary.landmarks)
        self._samples = Samples()
        self._walks = deque(Walk(self._walker, manner) for manner in (*_SHORT_WALKS, *_LONG_WALKS))
        self._deep_walks = deque(Walk(self._walker, manner) for manner in _DEEP_WALKS if self._gives_runs)
        self._schemes = deque(_schemes(self._vocabulary))
        self._houdini: Houdini | None = None
        # The guesses that have turned out to hold, unless some run has an ending.
        self._facts: dict[Term, None] = {}
        self._spacer: Spacer | None = None

    def resume(self, meter: Meter) -> Answer:
        if self._is_finite and meter.share > costs.FINITE_GUESSING_SHARE:
            meter.share = costs.FINITE_GUESSING_SHARE
            raise TurnOver
        try:
            return (
                self._walk(self._walks, meter)
                or self._guess(meter)
                or self._walk(self._deep_walks, meter)
                or self._hand_over(meter)
            )
        except (Undetermined, TooLarge) as reason:
            raise Inapplicable("the sampled runs cannot be computed") from reason

    def _walk(self, walks: deque[Walk], meter: Meter) -> Found | None:
        while walks:
            walks[0].finish(meter)
            walk = walks.popleft()
            if walk.ending and self._gives_runs:
                return Found(walk.run(), is_shortest=False)
            if walk.ending:
                raise Inapplicable("a sampled run breaks a claim, so there is no invariant to guess")
            self._samples.absorb(walk.samples)
        return None

    def _guess(self, meter: Meter) -> Proved | None:
        while self._schemes:
            with suppress(Hopeless, TooFine):
                self._houdini = self._houdini or self._begin(self._schemes[0], meter)
                self._facts |= dict.fromkeys(self._houdini.resume(meter))
                if proof := self._proof([1], meter):
                    return proof
            if self._schemes.popleft().splits is Splits.VALUES:
                # What is left is less likely to work.
                meter.share = min(meter.share, costs.GUESSING_SHARE / 2)
            self._houdini = None
        return None

    def _begin(self, scheme: Scheme, meter: Meter) -> Houdini:
        guesses = self._guesses(scheme, [], meter)
        if scheme.borrows_forms:
            guesses = self._guesses(scheme, guesses.constant_forms(meter), meter)
        return Houdini(self._context, self._walker, guesses, is_persistent=scheme.splits is Splits.NOTHING)

    def _guesses(self, scheme: Scheme, forms: Forms, meter: Meter) -> Guesses:
        guesses = Guesses(self._walker, self._vocabulary, scheme, self._samples, forms)
        guesses.add(self._samples.states, meter)
        return guesses

    def _proof(self, depths: Sequence[int], meter: Meter) -> Proved | None:
        facts = list(self._facts)
        induction = Induction(self._context, self._query, lemma_encoding(self._query, facts))
        with suppress(TurnOver, SolverGaveUp, Inapplicable), briefly(meter, costs.GUESSED_PROOF) as brief:
            for depth in depths:
                if induction.step_case_holds(depth, facts, brief):
                    proof = Proved(Method.GUESSING, depth, facts)
                    if not self._is_short_cut:
                        proof = trimmed(self._context, self._query, proof, brief)
                    return checked(self._context, self._query, proof, brief)
        return None

    def _hand_over(self, meter: Meter) -> Answer:
        """The facts may be what k-induction or Spacer lacked."""
        if self._spacer is None:
            if proof := self._proof(_DEEPER_INDUCTIONS, meter):
                return proof
            if self._is_short_cut:
                raise Inapplicable("no guess is enough")
            self._spacer = Spacer(self._context, self._query, list(self._facts))
            meter.share = min(meter.share, 1)
        return self._spacer.resume(meter)
