"""The hidden variables that `initial` and `old` read.

The instances of a machine get one copy between them, so that renaming a scalar set's values moves it as a whole.
"""

from cyclone_py.model.core import Role, Variable
from cyclone_py.model.meanings import Family
from cyclone_py.model.scope import Scope, span_of
from cyclone_py.terms.term import Term, variable
from cyclone_py.terms.types import BOOL_TYPE


def initial_copy(scope: Scope, original: Variable) -> Variable:
    if original.cells[0] not in scope.initial_cells:
        whole = _whole(scope, original)
        cells = [_copied(cell, "initial", scope.starting[cell]) for cell in whole.cells]
        scope.copies.append(Variable(f"initial({whole.name})", whole.type, whole.dimensions, tuple(cells), Role.FIXED))
        scope.initial_cells.update(zip(whole.cells, cells))
    return _view(original, scope.initial_cells, Role.FIXED)


def old_copy(scope: Scope, original: Variable) -> Variable:
    if original.cells[0] not in scope.old_cells:
        whole = _whole(scope, original)
        cells = [_copied(cell, "old", cell) for cell in whole.cells]
        scope.copies.append(Variable(f"old({whole.name})", whole.type, whole.dimensions, tuple(cells), Role.HISTORY))
        scope.old_cells.update(zip(whole.cells, cells))
    return _view(original, scope.old_cells, Role.HISTORY)


def old_tests(scope: Scope, family: Family, node: int, tests: list[Term]) -> list[Term]:
    """Whether each instance was at the node, given whether each is."""
    if len(family.nodes) == 1:
        return tests
    if tests[0] not in scope.old_cells:
        name = family.syntax.nodes[node].name
        cells = [variable(_was_at(each.name, name.text), BOOL_TYPE, span_of(name)) for each in family.instances]
        dimensions = (family.domain,) if family.domain else ()
        scope.copies.append(
            Variable(_was_at(family.name, name.text), BOOL_TYPE, dimensions, tuple(cells), Role.HISTORY)
        )
        scope.old_cells.update(zip(tests, cells))
    return [scope.old_cells[test] for test in tests]


def _was_at(machine: str, node: str) -> str:
    return f"old({machine} at {node})"


def _copied(cell: Term, word: str, source: Term) -> Term:
    return variable(f"{word}({cell.value.name})", cell.value.type, cell.value.span, source.bounds)


def _whole(scope: Scope, part: Variable) -> Variable:
    if part.cells[0] not in scope.wholes:
        scope.wholes = {cell: each for each in scope.all_variables() for cell in each.cells}
    return scope.wholes.get(part.cells[0], part)


def _view(original: Variable, copied: dict[Term, Term], role: Role) -> Variable:
    return original._replace(cells=tuple([copied[cell] for cell in original.cells]), role=role, where=None)
