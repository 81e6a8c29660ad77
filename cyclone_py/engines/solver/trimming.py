"""Cuts a proof down to the lemmas that it needs, and checks what is left."""

from contextlib import suppress

from cyclone_py.budget import Inapplicable, Meter, TurnOver
from cyclone_py.engines import costs
from cyclone_py.engines.protocol import Method, Proved
from cyclone_py.engines.solver.cases import Induction, briefly, lemma_encoding
from cyclone_py.smt.encoding import Logic
from cyclone_py.smt.solver import Context, SolverGaveUp
from cyclone_py.system.core import Query
from cyclone_py.system.replay import Replay
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term, postorder


def trimmed(context: Context, query: Query, claimed: Proved, meter: Meter) -> Proved:
    """The proof with only the lemmas that it needs, as far as a limited effort can tell."""
    trimming = _Trimming(context, query, claimed)
    for stage, effort in ((trimming.select, costs.SELECTING), (trimming.polish, costs.POLISHING)):
        with suppress(TurnOver, SolverGaveUp), briefly(meter, effort) as brief:
            stage(brief)
    return claimed._replace(lemmas=trimming.lemmas)


def checked(context: Context, query: Query, claimed: Proved, meter: Meter) -> Proved:
    """By a solver of its own, which takes nothing on trust. Raises Inapplicable if it is no proof."""
    depth, lemmas, encoding = claimed.size, claimed.lemmas, lemma_encoding(query, claimed.lemmas)
    check = Induction(
        context, query, encoding if claimed.method is Method.GUESSING else encoding._replace(logic=Logic.GENERAL)
    )
    # Finding it may have used up the turn.
    with briefly(meter, max(meter.turn, costs.GUESSED_PROOF)) as brief:
        if not check.holds_at_first(depth, lemmas, brief) or not check.is_preserved(depth, lemmas, brief):
            raise Inapplicable("an invariant did not pass its second check")
    return Proved(claimed.method if lemmas else Method.INDUCTION, depth, lemmas)


class _Trimming:
    """`lemmas` are enough for the proof at all times, so the work can stop anywhere."""

    def __init__(self, context: Context, query: Query, proof: Proved) -> None:
        self._system, self._depth = query.system, proof.size
        self._induction = Induction(context, query, lemma_encoding(query, proof.lemmas))
        hidden = {cell for each in query.system.variables if each.is_hidden for cell in each.cells}
        parts = {lemma: postorder([lemma]) for lemma in proof.lemmas}
        # The best come first: those that a spec can state, and of those the shortest.
        self.lemmas = sorted(parts, key=lambda lemma: (not hidden.isdisjoint(parts[lemma]), len(parts[lemma])))

    def select(self, meter: Meter) -> None:
        """Start from none, and answer each counterexample to induction with the best lemma that rules it out."""
        chosen: list[Term] = []
        replay = Replay(self._system)
        while True:
            meter.checkpoint()
            with briefly(meter, costs.GUESS_CHECK) as brief:
                if self._induction.is_preserved(self._depth, chosen, brief):
                    break
            states = [replay.interpreter(self._induction.step.state(step), {}) for step in range(self._depth)]
            broken = (lemma for lemma in self.lemmas if any(replay.truth(each, lemma) is False for each in states))
            lemma = next(broken, None)
            meter.spend(len(self.lemmas) * costs.LEMMA_READ)
            if lemma is None or lemma in chosen:
                return
            chosen.append(lemma)
        self.lemmas = [each for each in self.lemmas if each in chosen]

    def _adopt_if_enough(self, lemmas: list[Term], meter: Meter) -> None:
        meter.checkpoint()
        new = [each for each in lemmas if each not in self.lemmas]
        with suppress(TurnOver, SolverGaveUp), briefly(meter, costs.LEMMA_CHECK) as brief:
            holds_at_first = not new or self._induction.holds_at_first(self._depth, new, brief)
            if holds_at_first and self._induction.is_preserved(self._depth, lemmas, brief):
                self.lemmas = lemmas

    def polish(self, meter: Meter) -> None:
        self._drop_lemmas(meter)
        for position in range(len(self.lemmas)):
            for option in self.lemmas[position].args if self.lemmas[position].op is Op.OR else ():
                self._drop_option(position, option, meter)
        self.lemmas = list(dict.fromkeys(self.lemmas))
        self._drop_lemmas(meter)

    def _drop_lemmas(self, meter: Meter) -> None:
        """One that goes may be all that another was needed for."""
        count = None
        while count != (count := len(self.lemmas)):
            for lemma in self.lemmas[::-1]:
                self._adopt_if_enough([each for each in self.lemmas if each is not lemma], meter)

    def _drop_option(self, position: int, option: Term, meter: Meter) -> None:
        lemma = self.lemmas[position]
        if lemma.op is Op.OR:
            shorter = self._system.terms.or_(*[each for each in lemma.args if each is not option])
            self._adopt_if_enough([*self.lemmas[:position], shorter, *self.lemmas[position + 1 :]], meter)
