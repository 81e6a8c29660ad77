"""The grammar of an instructor's checks file."""

from functools import cache

import pyparsing as pp

from cyclone_py.syntax import tree
from cyclone_py.syntax.elements import build, listed, many, maybe, skip, skip_word, token, word
from cyclone_py.syntax.goals import goal_grammar
from cyclone_py.syntax.grammar import file_end, finished
from cyclone_py.syntax.kinds import Expectation
from cyclone_py.syntax.lexical import STRING
from cyclone_py.syntax.parts import shared_parts


def _comparison() -> pp.ParserElement:
    def names(kind: str) -> pp.ParserElement:
        return skip("(") + listed(token(r"[A-Za-z_][\w.\[\]]*", kind)) + skip(")")

    return build(
        skip_word("compare")
        - token(STRING, "the solution's file, in quotes")
        + skip_word("on")
        + names("a variable")
        + maybe(skip_word("at") - names("a node"), ())
        + maybe(skip_word("upto") - token(r"[1-9]\d{0,5}\b", "a bound from 1 to 999999")),
        "'compare'",
        tree.Comparison,
    )


@cache
def checks_grammar() -> pp.ParserElement:
    """Yields the entries of the file."""
    parts = shared_parts()
    claim, goal = goal_grammar(parts)

    def expecting(words: str, body: pp.ParserElement) -> pp.ParserElement:
        return word(words) - skip("{") + body + skip("}")

    some_claims = build(claim + many(claim), "an invariant or a property", lambda first, more: (first, *more))
    body = (
        expecting(f"{Expectation.FOUND}|{Expectation.NONE}", many(claim) + goal)
        | expecting(Expectation.PROOF, some_claims + maybe(goal))
        | expecting(Expectation.SAME, _comparison()).set_parse_action(lambda read: [read[0], (), None, read[1]])
    ).set_name("'found', 'none', 'proof' or 'same'")
    points = token(r"\d{1,6}(?:\.\d{1,3})?(?![\w.])", "a number of points, such as 2 or 0.5")
    entry = build(
        skip_word("check") - parts.name + maybe(skip_word("worth") - points) + skip_word("expect") + body,
        "'check'",
        tree.Requirement,
    )
    return finished(build(entry + many(entry), "'check'", lambda first, more: (first, *more)) + file_end(""))
