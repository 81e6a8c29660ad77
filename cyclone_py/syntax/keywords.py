"""The language's words, and which uses of `chan` and the temporal words are keywords.

Such a keyword's first letter becomes a sign that cleaned text cannot hold, so every offset is kept and the
grammar needs no symbol table.
"""

import re

RESERVED = frozenset(
    """_ abstract always assert at bool bv bvdisplay char check condition const debug detect each edge else
    enum enumerate false final for fresh function global goal graph if in initial int invariant label let log
    machine native node normal on one output precision prev reach real record return some start state stop
    string timeout trace trans transition true upto via where with xor""".split()  # noqa: SIM905
)
# Keywords in some places, and otherwise free as names.
CONTEXTUAL = frozenset(
    """assign break buffer chan committed deadlock eventually exists fair forall guard leadsto loop next property
    scalar select strong sum sync typedef until""".split()  # noqa: SIM905
)
MARK = "§"
_PROPERTY = r"(\bproperty\s+\w+\s*\{)((?:[^{}]++|\{[^{}]*+\})*+)"
_OPERAND = r"\s*(?:[\w#~(]|!(?!=))"


def marked(word: str) -> str:
    return MARK + word[1:]


def mark_keywords(text: str) -> str:
    if "chan" in text and not _is_a_type("chan", text):
        text = re.sub(r"([;{}]\s*+)chan(?=\s+\w)", r"\1" + marked("chan"), text)
    if "property" not in text:
        return text
    temporal = _TemporalWords(text)
    return re.sub(_PROPERTY, lambda found: found[1] + temporal.mark(found[2]), text)


def _is_a_type(word: str, text: str) -> bool:
    return any(re.search(rf"\b{word}\s*$", typedef) for typedef in re.findall(r"\btypedef\b[^;]*", text))


class _TemporalWords:
    def __init__(self, text: str) -> None:
        self._text = text
        self._searched: dict[str, bool] = {}

    def mark(self, formula: str) -> str:
        pieces = list(formula)
        # For each open bracket, whether it holds a quantifier's bindings, which an operand follows.
        brackets: list[bool] = []
        wants_operand, previous = True, ""
        for token in re.finditer(r"\w+|\S", formula):
            word = token[0]
            if previous not in ("at", ".", "#") and self._is_operator(token, wants_operand):
                pieces[token.start()], wants_operand = MARK, True
            elif word == "(":
                brackets.append(bool(re.compile(r"\s*\w+\s*:").match(formula, token.end())))
                wants_operand = True
            elif word == ")":
                wants_operand = bool(brackets) and brackets.pop()
            else:
                wants_operand = not (word[0].isalnum() or word[0] in "_]")
            previous = word
        return "".join(pieces)

    def _is_operator(self, token: re.Match[str], wants_operand: bool) -> bool:
        word = token[0]
        if word in ("until", "leadsto"):
            return not wants_operand
        if word not in ("eventually", "next") or not wants_operand:
            return word == "always"

        def precedes(pattern: str) -> bool:
            return bool(re.compile(pattern).match(token.string, token.end()))

        # Where both readings are possible, a declaration of the word decides.
        if precedes(r"\s*\("):
            return not self._occurs(rf"function\s+{word}\b")
        if precedes(r"\s+at\b"):
            return not self._occurs(rf"machine\s+{word}\b")
        if precedes(r"\s*[-+]"):
            return not self._occurs(rf"\b{word}\s*(?:=(?![=>])|[;,:]|where\b)")
        return precedes(_OPERAND) and not precedes(rf"\s+(?:until|leadsto)\b{_OPERAND}")

    def _occurs(self, pattern: str) -> bool:
        if pattern not in self._searched:
            self._searched[pattern] = bool(re.search(pattern, self._text))
        return self._searched[pattern]
