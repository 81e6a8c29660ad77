"""The searches that say whether a pass was earned. One that does not finish is itself a doubt."""

from collections.abc import Iterator, Sequence

from cyclone_py.checker.findings import Finding, unfinished
from cyclone_py.checker.hazards import HazardSearch, Hit
from cyclone_py.checker.job import Job, up_to
from cyclone_py.checker.selection import is_built_in
from cyclone_py.checker.witness import Replayed, Witnesses
from cyclone_py.diagnostics import Code, Diagnostic
from cyclone_py.engines.protocol import Found, Unknown
from cyclone_py.model.core import NOTHING, CheckKind
from cyclone_py.model.lints import equations, mistyped_message
from cyclone_py.results import Doubt, DoubtKind
from cyclone_py.system.assumptions import Assumptions
from cyclone_py.system.core import Ending, Query, System
from cyclone_py.system.hazards import is_undefined
from cyclone_py.system.predicates import location_of
from cyclone_py.system.questions import entry_endings, goal_question, runs_of
from cyclone_py.system.ranges import without_impossible_endings
from cyclone_py.terms.term import FALSE

_MENDS = {
    Code.NO_EFFECT: "write what is meant; in an invariant, old(x) is the value one step earlier",
    Code.CHAINED_IMPLICATION: "put in the brackets that are meant",
    Code.SWAPPED_SIGN: "write the sign before the '='",
    Code.MISTYPED_ASSIGNMENT: "write '=' to assign, or move the test into the edge's guard",
}
_FILTERS = {
    CheckKind.WHERE: ("this where", "remove the where, or make the variable an int[lo,hi]"),
    CheckKind.CONSTRAINT: ("this constraint", "remove the constraint"),
    CheckKind.ASSERT: ("this assert", "remove the assert"),
}


class Doubts:
    def __init__(self, job: Job, lengths: Sequence[int] | None) -> None:
        """Without lengths, the pass is about runs of every length."""
        self.job, self.model, self.lengths = job, job.model, lengths
        self.bound = lengths[-1] if lengths else None
        self.within = f" within {self.bound} steps" if lengths else ""

    def search(self, *, found_none: bool) -> Iterator[Finding]:
        """A path that is shown speaks for itself, so most of these are only for a pass that found none."""
        model = self.model
        self.job.budget.stage = "testing the pass"
        has_claims = found_none and bool(model.invariants or model.properties)
        no_run = list(self._no_run()) if has_claims else []
        yield from no_run
        yield from self._idle_code()
        yield from (_misleading(each) for each in model.warnings if each.code in _MENDS)
        yield from self._undefined_values()
        if found_none:
            yield from self._blocking_equations()
        if has_claims and not no_run:
            yield from self._assumed_claims()
            yield from self._unread_invariants()
            yield from self._property_doubts()

    def _no_run(self) -> Iterator[Doubt]:
        model, job = self.model, self.job
        if self.lengths and not all(map(is_built_in, model.invariants)):
            answer = job.confirmed(job.query(runs_of(model, goal_question(model))), self.lengths)
            message = "the goal describes no run at all, so nothing was tested; 'cyclone explain' says why"
        else:
            answer = job.confirmed(Query(job.tested_runs, [Ending(0, (), NOTHING)]), range(1))
            message = "no run meets the goal's preconditions, so nothing was tested"
        if isinstance(answer, Unknown):
            yield unfinished("a run of the goal", answer)
        elif not isinstance(answer, Found):
            yield Doubt(DoubtKind.NO_RUN, message)

    def _idle_code(self) -> Iterator[Doubt]:
        for node in [node for node in self.model.nodes if node.holds_idle_code][:1]:
            message = f"the code in '{node.name}' never ran, because the node has no modifier"
            yield Doubt(DoubtKind.IDLE_CODE, message, self.model.source.excerpt(node.span), "mark the node 'normal'")

    def _undefined_values(self) -> Iterator[Doubt]:
        found = HazardSearch(self.job, is_undefined, self.lengths).search()
        if isinstance(found, Unknown):
            yield unfinished("divisions by zero", found)
        elif isinstance(found, Hit):
            message = "a run divides by zero or takes an undefined power, whose value is arbitrary"
            mend = "rule that case out first, in the edge's guard or with an 'if'"
            yield Doubt(
                DoubtKind.DIVISION_BY_ZERO, message, self.model.source.excerpt(found.check.span), mend, found.path
            )

    def _before_a_step(self) -> range | None:
        return None if self.bound is None else range(self.bound)

    def _assumed_claims(self) -> Iterator[Doubt]:
        assumptions = Assumptions(self.job.transitions)
        query = Query(self.job.tested_runs, [each.ending for each in assumptions.filtered], is_safety=True)
        answer = self.job.portfolio.first(without_impossible_endings(query), self._before_a_step())
        if isinstance(answer, Unknown):
            yield unfinished("assumed claims", answer)
        if not isinstance(answer, Found):
            return
        transition, filters, unfiltered, ending = assumptions.filtered[answer.run.ending or 0]
        witnesses = Witnesses(self.model, query, assumptions.invariants)
        trace, replay = witnesses.confirm(answer.run)
        state, inputs = trace.states[-1], replay.chosen(ending.test.choices, answer.run.ending_inputs)
        interpreter = replay.interpreter(state, inputs)
        culprit = next((each for each in filters if replay.truth(interpreter, each.holds) is False), filters[0])
        path = witnesses.describe(
            Replayed(trace.then(transition, inputs, replay.apply(unfiltered, state, inputs)), replay)
        )
        subject, mend = _FILTERS[culprit.kind]
        properties = {each.name for each in self.model.properties}
        path = path._replace(broken=[each._replace(is_property=each.invariant in properties) for each in path.broken])
        names = (f"{'property' if each.is_property else 'invariant'} {each.invariant}" for each in path.broken)
        claim = next(names, "an invariant")
        yield Doubt(
            DoubtKind.ASSUMED,
            f"{subject} throws away a step that would break {claim}, so the claim is assumed and not tested",
            self.model.source.excerpt(culprit.span),
            f"{mend}; if the step should not happen, say so in its edge's guard",
            path,
        )

    def _unread_invariants(self) -> Iterator[Doubt]:
        placed = [claim for claim in self.model.invariants if claim.nodes and claim.holds is not FALSE]
        unreached = self._unreached(self.job.tested_runs, [claim.nodes for claim in placed])
        if isinstance(unreached, Unknown):
            yield unfinished("runs that reach each invariant's nodes", unreached)
            return
        for claim in placed:
            if claim.nodes in unreached:
                nodes = " or ".join(dict.fromkeys(f"'{self.model.nodes[node].name}'" for node in claim.nodes))
                bound = "raise the bound, or " if self.bound else ""
                yield Doubt(
                    DoubtKind.UNREAD,
                    f"invariant {claim.name} was never read, because no run{self.within} reaches {nodes}",
                    self.model.source.excerpt(claim.span),
                    f"{bound}mend the guards that lead there; to claim that none does, make the invariant 'false'",
                )

    def _blocking_equations(self) -> Iterator[Finding]:
        """A constraint `x == e` in a node whose edge is on in some run, and that no run gets through."""
        model, source = self.model, self.model.source
        known = {each.at for each in model.warnings}
        claimed = {node for claim in model.invariants if claim.holds is FALSE for node in claim.nodes}
        # The instances of a machine share their text.
        copies: dict[int, list[int]] = {}
        for number, node in enumerate(model.nodes):
            if not node.is_abstract and number not in claimed and any(equations(node.syntax.body)):
                copies.setdefault(node.span.start, []).append(number)
        unreached = self._unreached(self.job.runs, [tuple(nodes) for nodes in copies.values()])
        if isinstance(unreached, Unknown):
            yield unfinished("constraints that no run gets through", unreached)
            return
        for nodes in unreached:
            node = model.nodes[nodes[0]]
            endings = entry_endings(model, self.job.runs, nodes)
            answer = self.job.confirmed(Query(self.job.runs, endings), self._before_a_step())
            if isinstance(answer, Unknown):
                yield unfinished("constraints that no run gets through", answer)
            for equation in equations(node.syntax.body) if isinstance(answer, Found) else ():
                if source.excerpt(equation) not in known:
                    message = mistyped_message(source, equation, f"no run{self.within} gets through '{node.name}'")
                    warning = self.job.diagnostic(Code.MISTYPED_ASSIGNMENT, equation, message)
                    yield from (warning, _misleading(warning))

    def _unreached(self, runs: System, groups: Sequence[tuple[int, ...]]) -> list[tuple[int, ...]] | Unknown:
        """The groups of nodes of which no run reaches any. One run may cross off many."""
        left = list(dict.fromkeys(groups))
        while left:
            nodes = dict.fromkeys(node for group in left for node in group)
            endings = [Ending(node, (location_of(self.model, node),), NOTHING) for node in nodes]
            query = Query(runs, endings, is_safety=True)
            answer = self.job.portfolio.first(query, up_to(self.bound), needs_shortest=False)
            if not isinstance(answer, Found):
                return answer if isinstance(answer, Unknown) else left
            witnesses = Witnesses(self.model, query)
            reached = {
                node for state in witnesses.confirm(answer.run).trace.states for node in witnesses.narrator.nodes(state)
            }
            left = [group for group in left if reached.isdisjoint(group)]
        return left

    def _property_doubts(self) -> Sequence[Doubt]:
        if not self.model.properties:
            return ()
        from cyclone_py.checker.properties import property_doubts

        return property_doubts(self.job, self.model.properties, self.lengths)


def _misleading(warning: Diagnostic) -> Doubt:
    message = f"the spec may not mean what it looks like: {warning.message}"
    return Doubt(DoubtKind.MISLEADING, message, warning.at, _MENDS[warning.code])
