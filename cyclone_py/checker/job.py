"""What the searches of one command share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING

from cyclone_py import limits
from cyclone_py.budget import Budget, NumberTooLarge, OutOfMemory, Undecided
from cyclone_py.checker.findings import Finding, Stopped
from cyclone_py.checker.outcome import Request, result_of
from cyclone_py.checker.witness import Witnesses
from cyclone_py.diagnostics import Code, Diagnostic, InternalError, SpecError
from cyclone_py.engines.portfolio import Portfolio
from cyclone_py.engines.protocol import Answer, EngineName, Found, Unknown
from cyclone_py.model.core import Claim, Model
from cyclone_py.results import Result
from cyclone_py.source import Spanned
from cyclone_py.system.core import Query, System
from cyclone_py.system.hazards import all_runs
from cyclone_py.system.questions import Question, any_run, breach_endings, build_query, is_pure, runs_of
from cyclone_py.system.transitions import Transitions
from cyclone_py.terms.arithmetic import TooLarge

# Most specs have no property, and start sooner without these.
if TYPE_CHECKING:
    from cyclone_py.checker.lassos import EndlessRuns
    from cyclone_py.engines.liveness import Liveness


class Job:
    def __init__(
        self,
        model: Model,
        budget: Budget,
        engine: EngineName | None = None,
        megabytes: int = limits.MEMORY,
        on_poll: Callable[[Budget], None] | None = None,
    ) -> None:
        self.model, self.budget, self._on_poll = model, budget, on_poll
        self.portfolio = Portfolio(budget, engine, megabytes)
        budget.patience = model.options.timeout or inf

    @cached_property
    def transitions(self) -> Transitions:
        return Transitions(self.model)

    @cached_property
    def runs(self) -> System:
        """Every run that meets the goal's preconditions. Most queries are on this system, and share one search."""
        return all_runs(self.transitions)

    @cached_property
    def tested_runs(self) -> System:
        """Those of `runs` that the constraints in the invariants' functions leave."""
        question = runs_of(self.model, any_run(self.model))
        return self.runs if question == any_run(self.model) else self.query(question).system

    @cached_property
    def endless_runs(self) -> "EndlessRuns":
        from cyclone_py.checker.lassos import EndlessRuns

        return EndlessRuns(self.transitions, self.runs)

    @cached_property
    def liveness(self) -> "Liveness":
        from cyclone_py.engines.liveness import Liveness

        runs = self.endless_runs
        return Liveness(self.portfolio, runs.system, runs.duties, runs.visible)

    def query(self, question: Question) -> Query:
        return build_query(self.transitions, question)

    def breach_query(self, invariants: Sequence[Claim]) -> Query:
        """Whether a run that meets the preconditions breaks one of them."""
        if all(map(is_pure, self.model.invariants)):
            return Query(self.runs, breach_endings(self.transitions, invariants), is_safety=True)
        others = self.model._replace(invariants=tuple(each for each in self.model.invariants if each not in invariants))
        return self.query(runs_of(others, any_run(self.model))._replace(invariants=invariants))

    def confirmed(self, query: Query, lengths: Sequence[int] | None, effort: float = inf) -> Answer:
        """A run that is never shown is replayed too, since an outcome rests on it."""
        answer = self.portfolio.first(query, lengths, effort)
        if isinstance(answer, Found):
            Witnesses(self.model, query).confirm(answer.run)
        return answer

    def diagnostic(self, code: Code, span: Spanned, message: str) -> Diagnostic:
        return Diagnostic(code, message, self.model.source.excerpt(span))

    def result(self, findings: Iterator[Finding], request: Request) -> Result:
        """Gather the findings within the deadline, and say what they add up to."""
        gathered: list[Finding] = []

        def gather() -> None:
            with closing(self.portfolio.sweep):
                for finding in findings:
                    gathered.append(finding)

        try:
            self.budget.supervise(gather, self._on_poll)
        except Undecided as cause:
            return self._stopped(gathered, cause, request)
        except TooLarge as cause:
            return self._stopped(gathered, NumberTooLarge(cause), request)
        except MemoryError:
            return self._stopped(gathered, OutOfMemory("memory ran out"), request)
        except SpecError as error:
            return Result(self.model.source.name, "error", "error", diagnostics=error.diagnostics)
        except InternalError as error:
            return internal_error(self.model.source.name, error)
        return result_of(self.model, gathered, request)

    def _stopped(self, findings: list[Finding], cause: Undecided, request: Request) -> Result:
        return result_of(self.model, [*findings, Stopped(Unknown(cause))], request)


def internal_error(file: str, error: BaseException) -> Result:
    message = f"this is a bug in cyclone_py, not in the spec: {type(error).__name__}: {error}"
    return Result(file, "error", "error", diagnostics=[Diagnostic(Code.INTERNAL, message)])


def up_to(bound: int | None) -> range | None:
    """The lengths from 0 to the bound; without one, every length."""
    return None if bound is None else range(bound + 1)
