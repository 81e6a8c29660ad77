"""Queries as a script in standard SMT-LIB 2, for any solver."""

import re
from collections.abc import Sequence

from cyclone_py.smt.encoding import locations_of
from cyclone_py.smt.printer import Printer
from cyclone_py.smt.text import disjunction
from cyclone_py.smt.unroll import Unrolling
from cyclone_py.system.core import Query


class TooLong(Exception):
    pass


class NotStandard(Exception):
    """A query has a power that only Z3 can read."""


def export_script(
    queries: Sequence[tuple[Query, Sequence[int]]], node_names: Sequence[str], most_characters: int
) -> str:
    """Satisfiable when some query has an answer of one of its lengths. Raises TooLong and NotStandard."""
    scripts, answers = list[str](), []
    for query, lengths in queries:
        if query.endings and lengths:
            script, answer = _unrolled(query, lengths, node_names, most_characters - sum(map(len, scripts)))
            # Each query has a run of its own.
            renamed = rf"|\1 in run {len(scripts) + 1}|" if scripts else r"|\1|"
            scripts.append(re.sub(r"\|([^|]*)\|", renamed, script))
            answers.append(re.sub(r"\|([^|]*)\|", renamed, answer))
    return "\n".join(["(set-logic ALL)", *scripts, f"(assert {disjunction(answers)})", "(check-sat)\n"])


def _unrolled(query: Query, lengths: Sequence[int], node_names: Sequence[str], most_characters: int) -> tuple[str, str]:
    printer = Printer(locations_of(query.system))
    unrolling, answers = Unrolling(query, printer, lengths, is_standard=True, node_names=node_names), []
    for length in lengths:
        while len(unrolling.places) <= length:
            unrolling.extend()
            if unrolling.script.size > most_characters:
                raise TooLong
        answers.append(unrolling.finish(length).literal)
    if printer.has_z3_power:
        raise NotStandard
    return unrolling.script.take(), disjunction(answers)
