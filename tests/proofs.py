"""What must hold of the lemmas of every proof."""

import re

import cyclone_py


def with_lemmas(text, lemmas):
    end = found.start() if (found := re.search(r"\bgoal \{", text)) else text.rindex("}")
    return "\n".join([text[:end], *lemmas, text[end:]])


def is_inductive(result):
    return bool(result.proof) and result.proof.method == "k-induction" and not result.proof.strengthening


def check_lemmas(text, result):
    """Pasted into the spec, they leave nothing to find. One that no invariant can state must say so."""
    lemmas = result.proof.strengthening if result.proof else ()
    if not lemmas:
        return
    # A goal's `with` would leave the lemmas out.
    names = [claim.name for claim in result.claims] + re.findall(r"^invariant (\w+)", "\n".join(lemmas), re.MULTILINE)
    again = cyclone_py.prove(text=with_lemmas(text, lemmas), engine="smt", only=names)
    assert again.verdict == "none", (lemmas, str(again))
    if comments := [each for each in lemmas if each.startswith("//")]:
        assert all(re.search(r"iterations\(|\w\.\d", each) for each in comments), lemmas
    else:
        assert is_inductive(again), (lemmas, again.proof)
        assert "k = " in result.proof.detail or again.proof.detail == "k = 1", (lemmas, again.proof)
