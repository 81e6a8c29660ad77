"""Finds the type that a declaration or a binding names."""

from collections.abc import Callable

from cyclone_py import limits
from cyclone_py.diagnostics import Code
from cyclone_py.model.hints import Sought
from cyclone_py.model.index import SymbolKind
from cyclone_py.model.scope import Scope
from cyclone_py.syntax import tree
from cyclone_py.terms.types import BOOL_TYPE, ERROR_TYPE, INT_TYPE, REAL_TYPE, STRING_TYPE, Kind, Type

_PLAIN_TYPES = {"int": INT_TYPE, "real": REAL_TYPE, "bool": BOOL_TYPE, "string": STRING_TYPE}


def named_type(scope: Scope, syntax: tree.TypeName, constant: Callable[[tree.Expr], int | None]) -> Type:
    name, count = syntax.name.text, len(syntax.arguments)
    if name == "enum":
        members = tuple(member.text for member in syntax.members)
        seen: dict[str, None] = {}
        for member in syntax.members:
            if member.text in seen:
                scope.report(Code.DUPLICATE, member, f"'{member.text}' is already a member")
            seen[member.text] = None
        scope.enum_members |= seen
        kind = Type(Kind.ENUM, members=members, limits=(0, len(members) - 1))
        for member in syntax.members:
            scope.index.declare(member, SymbolKind.MEMBER, kind)
        return kind
    if name in _PLAIN_TYPES and not count:
        return _PLAIN_TYPES[name]
    if (name, count) in (("int", 2), ("bv", 1)):
        sizes = [size for size in map(constant, syntax.arguments) if size is not None]
        if len(sizes) < count:
            return ERROR_TYPE
        if name == "int":
            return Type(Kind.INT, limits=(sizes[0], sizes[1]))
        if 1 <= sizes[0] <= limits.VECTOR_BITS:
            return Type(Kind.BV, sizes[0])
        code = Code.LIMIT if sizes[0] > 0 else Code.BAD_RANGE
        return scope.report(code, syntax, f"a bit vector has 1 to {limits.VECTOR_BITS:,} bits").type
    if count or name in ("bv", "char"):
        hints = {"int": "write int[lo,hi]", "bv": "write bv[width]", "scalar": "a scalar set needs a typedef"}
        return scope.report(Code.TYPE, syntax, hints.get(name, "'char' is not a type")).type
    found = scope.lookup(syntax.name, Sought.TYPE)
    if found and not isinstance(found, Type):
        scope.report(Code.TYPE, syntax, f"'{name}' is not a type")
    return found if isinstance(found, Type) else ERROR_TYPE
