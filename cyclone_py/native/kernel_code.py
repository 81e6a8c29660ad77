"""Translates kernels to LLVM IR. Every value is one 64-bit word; arrays and records are their addresses."""

import ast
import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import count
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias, get_type_hints


class Elements(NamedTuple):
    bits: int


class Record(NamedTuple):
    fields: Mapping[str, "Kind"]


# None is an int.
Kind: TypeAlias = Elements | Record | None

_ARITHMETIC = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.FloorDiv: "udiv",
    ast.Mod: "urem",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.LShift: "shl",
    ast.RShift: "ashr",
}
_COMPARISONS = {ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "slt", ast.LtE: "sle", ast.Gt: "sgt", ast.GtE: "sge"}


@cache
def parameter_kinds(owner: Any) -> dict[str, Kind]:
    """Of a kernel's parameters, or a record's fields."""
    hints = get_type_hints(owner, include_extras=True)
    return {name: _kind(hint) for name, hint in hints.items() if name != "return"}


def _kind(hint: Any) -> Kind:
    if hint is int:
        return None
    return Record(parameter_kinds(hint)) if hasattr(hint, "_fields") else Elements(*hint.__metadata__[0])


def kernels_in(module: ModuleType) -> list[Callable[..., int]]:
    """The module's own functions that return an int."""
    functions = [each for each in vars(module).values() if inspect.isfunction(each)]
    return [
        each for each in functions if each.__module__ == module.__name__ and each.__annotations__.get("return") is int
    ]


def module_text(module: ModuleType) -> str:
    """All of its kernels. Those that are private, or have no loop or call, are inlined where they are called."""
    statements = ast.parse(inspect.getsource(module)).body
    definitions = {each.name: each for each in statements if isinstance(each, ast.FunctionDef)}
    texts = [_Function(kernel).text(definitions[kernel.__name__]) for kernel in kernels_in(module)]
    return "\n".join(["declare void @llvm.prefetch.p0(ptr, i32, i32, i32)", *texts])


class _Function:
    """Each local has a stack slot, which LLVM turns into a register."""

    def __init__(self, kernel: Callable[..., int]) -> None:
        self._kernel, self._parameters = kernel, parameter_kinds(kernel)
        self._locals = kernel.__code__.co_varnames
        self._lines: list[str] = []
        self._numbers = count()
        # Where `continue` and `break` go in each enclosing loop.
        self._loops: list[tuple[str, str]] = []
        self._is_simple = True

    def text(self, definition: ast.FunctionDef) -> str:
        self._lines += [f"%local.{name} = alloca i64" for name in self._locals]
        self._lines += [f"store i64 %given.{name}, ptr %local.{name}" for name in self._parameters]
        self._block(definition.body)
        parameters = ", ".join([f"i64 %given.{name}" for name in self._parameters])
        is_private = definition.name.startswith("_")
        linkage, inlining = "internal" if is_private else "", "alwaysinline" if is_private or self._is_simple else ""
        head = f"define {linkage} i64 @{definition.name}({parameters}) nounwind {inlining}"
        return "\n".join([head + " {", *self._lines, "ret i64 0", "}"])

    def _emit(self, instruction: str) -> str:
        name = f"%v{next(self._numbers)}"
        self._lines.append(f"{name} = {instruction}")
        return name

    def _label(self) -> str:
        return f"b{next(self._numbers)}"

    def _jump(self, target: str, then: str) -> None:
        """End the current block with a jump, and begin the one called `then`."""
        self._lines += [f"br label %{target}", f"{then}:"]

    def _block(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def _statement(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
                for target, word in zip(targets, [self._value(value) for value in values], strict=True):
                    self._store(target, word)
            case ast.Assign(targets=[target], value=value):
                self._store(target, self._value(value))
            case ast.AugAssign(target=target, op=operator, value=value):
                self._store(target, self._value(ast.BinOp(target, operator, value)))
            case ast.If(test=test, body=body, orelse=otherwise):
                yes, no, after = self._label(), self._label(), self._label()
                self._branch(test, yes, no, yes)
                self._block(body)
                self._jump(after, no)
                self._block(otherwise)
                self._jump(after, after)
            case ast.While(test=test, body=body, orelse=[]):
                head, inside, after = self._label(), self._label(), self._label()
                self._jump(head, head)
                self._branch(test, inside, after, inside)
                self._loop_body(body, head, after)
                self._jump(head, after)
            case ast.For(target=target, iter=ast.Call(func=ast.Name(id="range"), args=bounds), body=body, orelse=[]):
                self._for(target, [self._value(bound) for bound in bounds], body)
            case ast.Continue():
                self._jump(self._loops[-1][0], self._label())
            case ast.Break():
                self._jump(self._loops[-1][1], self._label())
            case ast.Return(value=ast.expr() as value):
                self._lines += [f"ret i64 {self._value(value)}", f"{self._label()}:"]
            case ast.Expr(value=ast.Constant(value=str())):
                pass
            case ast.Expr(value=value):
                self._value(value)
            case _:
                raise self._unsupported(statement)

    def _loop_body(self, body: Sequence[ast.stmt], again: str, after: str) -> None:
        self._is_simple = False
        self._loops.append((again, after))
        self._block(body)
        self._loops.pop()

    def _for(self, target: ast.expr, bounds: Sequence[str], body: Sequence[ast.stmt]) -> None:
        first, end = bounds if len(bounds) > 1 else ("0", *bounds)
        before, head, inside, again, after = [self._label() for _ in range(5)]
        self._jump(before, before)
        self._jump(head, head)
        counter = self._emit(f"phi i64 [{first}, %{before}], [%next.{head}, %{again}]")
        is_within = self._emit(f"icmp slt i64 {counter}, {end}")
        self._lines += [f"br i1 {is_within}, label %{inside}, label %{after}", f"{inside}:"]
        self._store(target, counter)
        self._loop_body(body, again, after)
        self._jump(again, again)
        self._lines.append(f"%next.{head} = add i64 {counter}, 1")
        self._jump(head, after)

    def _branch(self, test: ast.expr, yes: str, no: str, then: str) -> None:
        match test:
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                self._branch(operand, no, yes, then)
            case ast.BoolOp(op=operator, values=[*earlier, last]):
                for operand in earlier:
                    rest = self._label()
                    if isinstance(operator, ast.And):
                        self._branch(operand, rest, no, rest)
                    else:
                        self._branch(operand, yes, rest, rest)
                self._branch(last, yes, no, then)
            case _:
                holds = self._emit(f"icmp ne i64 {self._value(test)}, 0")
                self._lines += [f"br i1 {holds}, label %{yes}, label %{no}", f"{then}:"]

    def _value(self, expression: ast.expr) -> str:
        match expression:
            case ast.Constant(value=int(number)):
                return str(int(number))
            case ast.Name(id=name) if name in self._locals:
                return self._emit(f"load i64, ptr %local.{name}")
            case ast.Name(id=name):
                return str(int(self._kernel.__globals__[name]))
            case ast.Subscript(value=owner, slice=ast.Slice(lower=ast.expr() as start, upper=None, step=None)):
                address, _ = self._address(ast.Subscript(owner, start))
                return self._emit(f"ptrtoint ptr {address} to i64")
            case ast.Call(func=ast.Name(id="prefetch"), args=[elements, position]):
                address, _ = self._address(ast.Subscript(elements, position))
                self._lines.append(f"call void @llvm.prefetch.p0(ptr {address}, i32 0, i32 3, i32 1)")
                return "0"
            case ast.Attribute() | ast.Subscript():
                address, bits = self._address(expression)
                # No kernel changes a record, so LLVM may keep its fields in registers.
                note = ", !invariant.load !{}" if isinstance(expression, ast.Attribute) else ""
                word = self._emit(f"load i{bits}, ptr {address}{note}")
                return word if bits == 64 else self._emit(f"sext i{bits} {word} to i64")
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._emit(f"sub i64 0, {self._value(operand)}")
            case ast.UnaryOp(op=ast.Invert(), operand=operand):
                return self._emit(f"xor i64 -1, {self._value(operand)}")
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _ARITHMETIC:
                return self._emit(f"{_ARITHMETIC[type(operator)]} i64 {self._value(left)}, {self._value(right)}")
            case ast.Compare(left=left, ops=[relation], comparators=[right]) if type(relation) in _COMPARISONS:
                holds = self._emit(f"icmp {_COMPARISONS[type(relation)]} i64 {self._value(left)}, {self._value(right)}")
                return self._emit(f"zext i1 {holds} to i64")
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in self._kernel.__globals__:
                self._is_simple = False
                return self._emit(f"call i64 @{name}({', '.join([f'i64 {self._value(each)}' for each in arguments])})")
            case ast.Call(func=ast.Subscript() as function, args=arguments, keywords=[]):
                words = [self._value(each) for each in (function, *arguments)]
                address, *pointers = [self._emit(f"inttoptr i64 {word} to ptr") for word in words]
                return self._emit(f"call i64 {address}({', '.join([f'ptr {each}' for each in pointers])})")
        raise self._unsupported(expression)

    def _store(self, target: ast.expr, word: str) -> None:
        address, bits = self._address(target)
        narrowed = word if bits == 64 else self._emit(f"trunc i64 {word} to i{bits}")
        self._lines.append(f"store i{bits} {narrowed}, ptr {address}")

    def _address(self, place: ast.expr) -> tuple[str, int]:
        """Where a local, a field or an element is, and its size in bits."""
        match place:
            case ast.Name(id=name):
                return f"%local.{name}", 64
            case ast.Attribute(value=owner, attr=name) if isinstance(record := self._kind_of(owner), Record):
                bits, index = 64, str(list(record.fields).index(name))
            case ast.Subscript(value=owner, slice=position) if isinstance(elements := self._kind_of(owner), Elements):
                bits, index = elements.bits, self._value(position)
            case _:
                raise self._unsupported(place)
        base = self._emit(f"inttoptr i64 {self._value(owner)} to ptr")
        return self._emit(f"getelementptr i{bits}, ptr {base}, i64 {index}"), bits

    def _kind_of(self, expression: ast.expr) -> Kind:
        match expression:
            case ast.Name(id=name):
                return self._parameters.get(name)
            case ast.Attribute(value=owner, attr=name) if isinstance(record := self._kind_of(owner), Record):
                return record.fields[name]
        return None

    def _unsupported(self, node: ast.AST) -> TypeError:
        return TypeError(f"the kernel {self._kernel.__name__} cannot use `{ast.unparse(node)}`")
