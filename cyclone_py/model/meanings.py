"""What names and expressions stand for while a spec is lowered."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple, TypeAlias

from cyclone_py.model.core import Channel, Variable
from cyclone_py.syntax import tree
from cyclone_py.terms.term import FALSE, Term
from cyclone_py.terms.types import ERROR_TYPE, Type


class Value(NamedTuple):
    """An int that involves `**` may have a real term, since its value is the real power."""

    type: Type
    term: Term


ERROR = Value(ERROR_TYPE, FALSE)


class Array(NamedTuple):
    """A whole array, or one of its rows. `type` is that of its cells."""

    name: str
    type: Type
    dimensions: tuple[Type, ...]
    terms: tuple[Term, ...]


class Context(StrEnum):
    """Where code stands, as messages name it."""

    BODY = "a node's body"
    BLOCK = "an assign block"
    FUNCTION = "a function"
    INITIALISER = "an initialiser"
    GUARD = "a guard"
    FIELD = "an edge's field"
    ASSERT = "an assert"
    INVARIANT = "an invariant"
    PROPERTY = "a property"
    WHERE = "a variable's where"
    CONSTANT = "a compile-time constant"
    QUANTIFIER = "a quantifier"
    OLD = "'old'"


class Effect(StrEnum):
    """Why a function is not pure, as messages say it."""

    WRITE = "writes a global"
    CONSTRAINT = "has a constraint"
    CHOICE = "has a free local"


class Signature(NamedTuple):
    """What checking a function's body showed."""

    parameters: tuple[Type, ...]
    result: Type | None
    effects: frozenset[Effect]
    is_sound: bool


class Function:
    """Its body may name a later machine, so it is checked at its first call or after all declarations."""

    def __init__(self, syntax: tree.Function, home: Instance | None) -> None:
        self.syntax, self.home = syntax, home
        self.signature: Signature | None = None


class Record(NamedTuple):
    fields: dict[str, Variable]
    # Where each field is declared.
    offsets: dict[str, int]


class DeclaredChannel(NamedTuple):
    """`number` is its index in the model's channels."""

    number: int
    channel: Channel


Meaning: TypeAlias = Variable | Function | Record | Type | DeclaredChannel


class Namespace:
    """The data names of the graph or of one instance."""

    def __init__(self, declarations: tuple[tree.Declaration, ...]) -> None:
        self.meanings: dict[str, Meaning] = {}
        # Where each name is or will be declared, to tell one that is used too early from an unknown one.
        self.offsets = {name.text: name.start for item in reversed(declarations) for name in _declared(item)}


def _declared(item: tree.Declaration) -> list[tree.Name]:
    if isinstance(item, tree.Variables):
        return [each.name for each in item.declarators]
    return [each.name for each in item.channels] if isinstance(item, tree.Channels) else [item.name]


class Family:
    """A `machine` block and its instances. A plain graph is a family of one, whose name is empty."""

    def __init__(self, name: str, syntax: tree.Machine) -> None:
        self.name, self.syntax = name, syntax
        self.domain: Type | None = None
        self.instances: list[Instance] = []
        # Each node's number within an instance.
        self.nodes: dict[str, int] = {}
        for number, node in enumerate(syntax.nodes):
            self.nodes.setdefault(node.name.text, number)
        self._joined: dict[str, Variable | None] = {}

    def joined(self, name: str) -> Variable | None:
        """The instances' variables of this name as one array, if they all have the same type, shape and role."""
        if name not in self._joined:
            parts = [instance.variables.get(name) for instance in self.instances]
            if None in parts:
                return None
            self._joined[name] = self._join(name, [part for part in parts if part])
        return self._joined[name]

    def _join(self, name: str, parts: list[Variable]) -> Variable | None:
        if self.domain is None:
            return parts[0]
        if len({(part.type, part.dimensions, part.role, part.cells[0].op) for part in parts}) != 1:
            return None
        cells = tuple(cell for part in parts for cell in part.cells)
        return parts[0]._replace(
            name=f"{self.name}.{name}", dimensions=(self.domain, *parts[0].dimensions), cells=cells
        )

    def variables(self) -> list[Variable]:
        """Those of all instances, joined where they can be."""
        found: list[Variable] = []
        for name in dict.fromkeys(name for instance in self.instances for name in instance.variables):
            whole = self.joined(name)
            found += [whole] if whole else [each.variables[name] for each in self.instances if name in each.variables]
        return found


# The name of an instance's location among its variables. It is reserved, so no spec declares it.
LOCATION = "at"


class Instance:
    """`position` counts it within its family, and `first_node` is the index of its first node in the model."""

    def __init__(self, family: Family, position: int, first_node: int) -> None:
        self.family, self.position, self.first_node = family, position, first_node
        self.name = f"{family.name}[{family.domain.label(position)}]" if family.domain else family.name
        self.names = Namespace(family.syntax.declarations)
        # By their names within the machine: its variables, constants, fields, loop counters and location.
        self.variables: dict[str, Variable] = {}
        # Generated guards repeat the same conditions thousands of times.
        self.known_truths: dict[str, Term] = {}

    def qualified(self, name: str) -> str:
        return f"{self.name}.{name}" if self.name else name

    @property
    def location(self) -> Term:
        return self.variables[LOCATION].cells[0]
