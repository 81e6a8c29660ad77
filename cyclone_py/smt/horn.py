"""A system as Horn clauses for Z3's Spacer, and Spacer's invariant as core terms."""

from collections.abc import Generator, Sequence
from functools import partial, reduce
from typing import Any

from cyclone_py.budget import Meter, Undecided
from cyclone_py.smt.library import z3
from cyclone_py.smt.printer import Printer, conjunction, sort_name
from cyclone_py.smt.solver import Attempt, metered, plain_number
from cyclone_py.smt.step import NOW, THEN, StepText, at_step
from cyclone_py.system.core import BEFORE, Move, System
from cyclone_py.terms.build import Terms
from cyclone_py.terms.operators import Op
from cyclone_py.terms.term import TRUE, Term
from cyclone_py.terms.types import BOOL, INT, REAL, vector_sort

# These are turned off: each node's relation must survive, so that its invariant can be read back.
_REWRITES = ("slice", "inline_linear", "inline_eager", "subsumption_checker", "tail_simplifier_pve")
# Spacer does more work than a solver does for each unit that it counts.
_RESOURCES_PER_EFFORT = 1.5


def find_invariant(context: Any, system: System, meter: Meter) -> Generator[None, None, list[Term]]:
    """For each node, a condition on its states that rules out every finish. Raises Undecided."""
    text = StepText(system, Printer())
    sorts = " ".join(sort_name(cell.sort) for cell in system.cells)
    lines = [f"(declare-rel node{node} ({sorts}))" for node in range(len(system.names))] + ["(declare-rel finished ())"]
    unknowns = [each for action in system.actions() for each in action.choices]
    symbols = {text.symbol(term, step): term.sort for term in (*system.cells, *unknowns) for step in (0, 1)}
    lines += [f"(declare-var {symbol} {sort_name(sort)})" for symbol, sort in symbols.items()]
    rules = [_rule(text, move) for move in system.all_moves()]
    for node, action in system.finish.items():
        body = [_relation(text, node, NOW), *_bounded(text, action.choices, NOW), text.action(action, "finish")]
        rules.append(f"(rule (=> {conjunction(body)} finished))")
    if text.printer.needs_arbitrary:
        raise Undecided("Spacer cannot reason about a division by zero")
    script = "\n".join([*lines, *(at_step(rule, 1) for rule in rules), "(query finished)"])
    spacer: Any = None

    def prepare() -> Attempt:
        nonlocal spacer
        spacer = z3.Fixedpoint(ctx=context)
        spacer.set(engine="spacer", **{f"xform.{name}": False for name in _REWRITES})
        return spacer, partial(spacer.query, *spacer.parse_string(script))

    if (yield from metered(context, meter, prepare, _RESOURCES_PER_EFFORT)):
        raise Undecided("Spacer found that an invariant can break")
    return _read_answer(spacer.get_answer(), system)


def _relation(text: StepText, node: int, step: str) -> str:
    arguments = " ".join(text.symbol(cell, step) for cell in text.system.cells)
    return f"(node{node} {arguments})" if arguments else f"node{node}"


def _bounded(text: StepText, unknowns: Sequence[Term], step: str) -> list[str]:
    return [part for each in unknowns for part in text.printer.within(each, text.symbol(each, step), each.bounds)]


def _rule(text: StepText, move: Move) -> str:
    system, watch = text.system, text.system.watch[move.target]
    if move.source == BEFORE:
        body, kept = [f"(not {text.symbol(cell, THEN)})" for cell in system.monitors], system.monitors
    else:
        body, kept = [_relation(text, move.source, THEN), *_bounded(text, system.cells, THEN)], text.changing
    body += _bounded(text, [*move.gate.choices, *move.effect.choices, *watch.choices], NOW)
    body += [text.action(move.gate, "move"), text.action(move.effect, "move"), text.action(watch, "watch")]
    body += [
        f"(= {text.symbol(cell, NOW)} {text.symbol(cell, THEN)})"
        for cell in kept
        if cell not in move.effect.writes and cell not in watch.writes
    ]
    return f"(rule (=> {conjunction(body)} {_relation(text, move.target, NOW)}))"


def _read_answer(answer: Any, system: System) -> list[Term]:
    invariants = [TRUE] * len(system.names)
    for definition in answer.children() if z3.is_and(answer) else [answer]:
        body = definition.body() if z3.is_quantifier(definition) else definition
        if z3.is_eq(body):
            head, meaning = body.children()
        elif z3.is_not(body):
            head, meaning = body.arg(0), z3.BoolVal(False, body.ctx)
        else:
            continue
        name = head.decl().name() if z3.is_app(head) else ""
        if name.startswith("node"):
            cells = {z3.get_var_index(argument): cell for argument, cell in zip(head.children(), system.cells)}
            invariants[int(name[4:])] = _Reader(system.terms, cells).term(meaning)
    return invariants


class _Reader:
    def __init__(self, terms: Terms, cells: dict[int, Term]) -> None:
        self.terms, self.cells = terms, cells
        self._read: dict[int, Term] = {}

    def term(self, expression: Any) -> Term:
        if expression.get_id() not in self._read:
            self._read[expression.get_id()] = self._convert(expression)
        return self._read[expression.get_id()]

    def _convert(self, expression: Any) -> Term:
        terms = self.terms
        if z3.is_var(expression):
            return self.cells[z3.get_var_index(expression)]
        if z3.is_true(expression) or z3.is_false(expression):
            return terms.const(z3.is_true(expression), BOOL)
        if z3.is_bv_value(expression):
            return terms.const(expression.as_long(), vector_sort(expression.size()))
        if z3.is_int_value(expression) or z3.is_rational_value(expression):
            return terms.const(plain_number(expression), INT if expression.is_int() else REAL)
        name = expression.decl().name() if z3.is_app(expression) else "a quantifier"
        args = [self.term(child) for child in expression.children()] if z3.is_app(expression) else []
        if args and all(arg.sort.width for arg in args):
            width = max((arg.sort for arg in args), key=lambda sort: sort.width)
            args = [terms.const(arg.value, width) if arg.op is Op.CONST else arg for arg in args]
            if any(arg.sort != width for arg in args):
                raise Undecided("Spacer's invariant mixes vectors of different widths, so it cannot be checked again")
            if name in ("extract", "concat", "bvnot"):
                return self._bits(name, expression, args)
        if name in ("<=", "<", ">=", ">", "bvule", "bvult", "bvuge", "bvugt"):
            low, high = args if name in ("<=", "<", "bvule", "bvult") else args[::-1]
            return terms.less(low, high, or_equal=name[-1] in "=e")
        if name == "-":
            return terms.add(args[0], *map(terms.neg, args[1:])) if args[1:] else terms.neg(args[0])
        if name in ("div", "mod") and args[1].bounds[0] > 0:
            return terms.binary(Op[name.upper()], *args)
        if name == "*":
            return reduce(terms.mul, args)
        if name in ("bvadd", "bvsub", "bvmul", "bvand", "bvor", "bvxor", "bvshl", "bvlshr"):
            return reduce(lambda left, right: terms.binary(Op[name.upper()], left, right), args)
        methods = {
            "and": "and_", "or": "or_", "not": "not_", "=>": "implies", "=": "eq", "if": "ite", "+": "add",
            "to_real": "to_real",
        }  # fmt: skip
        if name not in methods:
            raise Undecided(f"Spacer's invariant uses {name}, which cannot be checked again")
        return getattr(terms, methods[name])(*args)  # type: ignore[no-any-return]

    def _bits(self, name: str, expression: Any, args: Sequence[Term]) -> Term:
        """The core has no slices, so these shift and mask in place. The second check catches any lost bit."""
        vector, width = self.terms.binary, args[0].sort

        def const(value: int) -> Term:
            return self.terms.const(value % (1 << width.width), width)

        mask = const((1 << expression.size()) - 1)
        if name == "bvnot":
            return vector(Op.BVXOR, args[0], mask)
        if name == "extract":
            return vector(Op.BVAND, vector(Op.BVLSHR, args[0], const(expression.params()[1])), mask)
        joined = args[0]
        for part, child in zip(args[1:], expression.children()[1:]):
            joined = vector(Op.BVOR, vector(Op.BVSHL, joined, const(child.size())), part)
        return joined
