"""Compiles terms and actions to Python functions of a state, each when it is first needed."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from cyclone_py.evaluate.action_code import ActionWriter
from cyclone_py.evaluate.choosers import Chooser
from cyclone_py.evaluate.plan import quantifier_action
from cyclone_py.evaluate.term_code import Writer, helpers, tuple_text
from cyclone_py.model.core import Action
from cyclone_py.terms.term import Term

# A value for each cell, or for each of some unknowns. A bool may be 0 or 1.
State: TypeAlias = tuple[Any, ...]
# (state, parameters, chooser) -> each way through, as (next state, values of the choices)
ActionFunction: TypeAlias = Callable[[State, State, Chooser], Sequence[tuple[State, State]]]
# (state, parameters, chooser) -> the value of each term
TermsFunction: TypeAlias = Callable[[State, State, Chooser], State]


class Compiler:
    """The functions raise Undetermined and TooLarge."""

    def __init__(self, cells: Sequence[Term]) -> None:
        self.slots = {cell: slot for slot, cell in enumerate(cells)}
        self.characters_compiled = 0
        self._namespace = helpers()
        self._actions: dict[tuple[Action, tuple[Term, ...], bool, bool], ActionFunction] = {}
        self._terms: dict[tuple[Term, ...], TermsFunction] = {}
        self._searches: dict[Term, ActionFunction] = {}

    def action(
        self, action: Action, parameters: tuple[Term, ...] = (), *, every_choice: bool = False, first_only: bool = False
    ) -> ActionFunction:
        key = (action, parameters, every_choice, first_only)
        if key not in self._actions:
            writer = ActionWriter(self.slots, parameters, self._namespace, self._search_for)
            writer.write(action, every_choice=every_choice, first_only=first_only)
            self._actions[key] = self._finish(writer)
        return self._actions[key]

    def terms(self, terms: tuple[Term, ...]) -> TermsFunction:
        if terms not in self._terms:
            writer = Writer(self.slots, (), self._namespace, self._search_for)
            writer.count_uses(terms)
            writer.line(f"return {tuple_text([writer.text(term) for term in terms])}")
            self._terms[terms] = self._finish(writer)
        return self._terms[terms]

    def _search_for(self, quantifier: Term, outer: tuple[Term, ...]) -> ActionFunction:
        if quantifier not in self._searches:
            self._searches[quantifier] = self.action(quantifier_action(quantifier), outer, first_only=True)
        return self._searches[quantifier]

    def _finish(self, writer: Writer) -> Callable[..., Any]:
        self.characters_compiled += sum(map(len, writer.lines))
        return writer.function()
