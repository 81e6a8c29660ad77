"""What the searches of one command share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from math import inf

from cyclone_py.budget import Budget, Undecided
from cyclone_py.checker.witness import Witnesses
from cyclone_py.diagnostics import Code, Diagnostic, InternalError, SpecError
from cyclone_py.engines.choice import Engines
from cyclone_py.model.core import Model
from cyclone_py.results import Result
from cyclone_py.source import Spanned
from cyclone_py.system.core import System
from cyclone_py.system.moves import Moves
from cyclone_py.system.questions import Question, any_run, build_system
from cyclone_py.terms.arithmetic import TooLarge


class Job:
    def __init__(self, model: Model, budget: Budget, engine: str = "auto") -> None:
        self.model, self.budget = model, budget
        self.engines = Engines(budget, engine)
        budget.patience = model.options.timeout or inf
        # What to report if the job is stopped now.
        self.so_far = Result(model.source.name, "unknown", "inconclusive", diagnostics=model.warnings)

    @cached_property
    def moves(self) -> Moves:
        if self.model.start is None:
            raise SpecError(self.diagnostic(Code.GRAPH, self.model.syntax.name, "the graph needs a start node"))
        return Moves(self.model)

    @cached_property
    def runs(self) -> System:
        """Every run that meets the goal's preconditions."""
        return self.system(any_run(self.model))

    def system(self, question: Question) -> System:
        return build_system(self.moves, question)

    def has_run(self, system: System, lengths: Sequence[int], effort: float = inf, choice: str | None = None) -> bool:
        """A run that is never shown is replayed too, since an outcome rests on it."""
        run = self.engines.first(system, lengths, effort, choice)
        if run:
            Witnesses(self.model, system).confirm(run)
        return run is not None

    def diagnostic(self, code: Code, span: Spanned, message: str) -> Diagnostic:
        return Diagnostic(code, message, self.model.source.excerpt(span))

    def run(self, work: Callable[["Job"], Result], on_poll: Callable[[Budget], None] | None = None) -> Result:
        """Do the work within the deadline. A search that ends without an answer leaves `so_far` as the result."""
        try:
            return self.budget.supervise(lambda: work(self), on_poll)
        except (Undecided, TooLarge, MemoryError) as stop:
            if self.so_far.outcome != "inconclusive":
                return self.so_far
            reason = "memory ran out" if isinstance(stop, MemoryError) else str(stop)
            return replace(self.so_far, reason=self.so_far.reason or reason)
        except SpecError as error:
            return Result(self.model.source.name, "error", "error", diagnostics=error.diagnostics)
        except InternalError as error:
            return internal_error(self.model.source.name, error)


def internal_error(file: str, error: BaseException) -> Result:
    message = f"this is a bug in cyclone_py, not in the spec: {type(error).__name__}: {error}"
    return Result(file, "error", "error", diagnostics=[Diagnostic(Code.INTERNAL, message)])


def with_bound(model: Model, bound: int | None) -> Model:
    """The model with `upto bound` in the place of its goal's lengths."""
    if bound is None or model.goal is None:
        return model
    return model._replace(goal=model.goal._replace(lengths=range(1, bound + 1), shows_length=True))


def from_length(lengths: Sequence[int], least: int) -> Sequence[int]:
    return lengths if isinstance(lengths, range) else [length for length in lengths if length >= least]
