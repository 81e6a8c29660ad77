"""The values that `-D` puts in the place of constants."""

from collections.abc import Mapping

from cyclone_py.diagnostics import Code, Diagnostic, Problems, SpecError, did_you_mean
from cyclone_py.model.index import SymbolIndex
from cyclone_py.model.meanings import Context
from cyclone_py.model.scope import Scope
from cyclone_py.model.statements import Statements
from cyclone_py.source import Source
from cyclone_py.syntax import tree
from cyclone_py.syntax.parser import parse_value
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import Term
from cyclone_py.terms.types import Type


class Defines:
    """A machine's constant is named `M.N`, or `N` if the graph has none of that name. Raises SpecError."""

    def __init__(self, spec: tree.Spec, written: Mapping[str, str]) -> None:
        self._spec, self._written = spec, written
        # The key that replaces each constant, by the constant's name in the text.
        self._keys: dict[tree.Name, str] = {}
        constants = _declared(spec, constant=True)
        for key in sorted(written, key=lambda each: "." in each):
            if key in constants:
                self._keys.update(dict.fromkeys(constants[key], key))
            elif key in _declared(spec, constant=False):
                raise self._refusal(key, f"'{key}' is a variable; only a 'const' can be replaced")
            elif not spec.skipped_words:
                listed = f"; it has {', '.join(list(constants)[:10])}" if constants else ""
                raise self._refusal(key, f"the spec has no constant '{key}'" + (did_you_mean(key, constants) or listed))

    def _refusal(self, key: str, reason: str) -> SpecError:
        return SpecError(Diagnostic(Code.REQUEST, f"-D {key}={self._written[key][:40]}: {reason}"))

    def value(self, scope: Scope, name: tree.Name, kind: Type) -> Term | None:
        """What replaces the constant that is declared with this name, if anything does."""
        key = self._keys.get(name)
        if key is None:
            return None
        text = self._written[key].strip()
        problems = Problems(Source(key, f"#{text}" if text in kind.members else text))
        try:
            term = self._evaluated(problems, kind)
        except SpecError as error:
            raise self._refusal(key, error.diagnostics[0].message) from None
        if term.op is not Op.CONST or (kind.limits and not kind.limits[0] <= term.value <= kind.limits[1]):
            raise self._refusal(key, f"this is not a value of {kind}")
        return scope.terms.const(term.value, term.sort)

    def _evaluated(self, problems: Problems, kind: Type) -> Term:
        """The value is a text of its own, which sees none of the spec's names."""
        syntax = parse_value(problems)
        code = Statements(
            Scope(problems, self._spec._replace(declarations=()), lambda: None, SymbolIndex()), Context.CONSTANT
        )
        value = code.typed(syntax, kind)
        if not problems.errors:
            value = value._replace(term=code.frame.fitted(value.term, kind.unranged, "it", syntax))
        if code.frame.checks:
            problems.add(Code.TYPE, syntax, f"this is not a value of {kind}")
        if problems.errors:
            raise SpecError(*problems.sorted())
        return value.term


def _declared(spec: tree.Spec, *, constant: bool) -> dict[str, list[tree.Name]]:
    """The constants or the variables that each key names."""

    def names(declarations: tuple[tree.Declaration, ...]) -> list[tree.Name]:
        groups = [each for each in declarations if isinstance(each, tree.Variables) and each.constant == constant]
        return [each.name for group in groups for each in group.declarators]

    found: dict[str, list[tree.Name]] = {}
    for machine in spec.machines:
        for name in names(machine.declarations):
            found[f"{machine.name.text}.{name.text}"] = [name]
            found.setdefault(name.text, []).append(name)
    return found | {name.text: [name] for name in names(spec.declarations)}
