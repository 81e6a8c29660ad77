"""Gives a spec's names spellings that mean something to an encoder, to SMT-LIB, to Python or to LLVM."""

import re

# What an encoder might call its own variables.
TEMPTING = ["live", "ends", "live", "ends", "done", "step", "length", "fault"]
AWKWARD = """
    at_A at_0 loop_A iterations x_0 x_1 k1 c0 s0 t0 v0 lemma1 inv init_x initial_x
    and or not ite div mod rem distinct as par match store Int Bool Real Array BitVec bvadd concat to_int push pi
    None True False lambda def class self len print range int_ Fraction __builtins__ __class__ _x out
    entry ret br i64 phi ptr undef null
    chan sync buffer fair strong committed property deadlock eventually next until leadsto old abs min max
""".split()  # noqa: SIM905
OURS = re.compile(r"[ABCDKMNabeijnstuvwxy]|I\d|owner|heir|link|clip|Pid")


def renamed(text, random):
    words = dict.fromkeys(re.findall(r"\b[A-Za-z_]\w*", text))
    ours = [word for word in words if OURS.fullmatch(word)]
    # With machines, a claim of that name would clash with the built-in one.
    taken = {*words, "deadlock"} if "machine" in words else words
    spellings = dict(zip(ours, random.sample([each for each in AWKWARD if each not in taken], len(ours))))
    # Every spec reads and writes x, so it meets the most clashes.
    if random.random() < 0.6:
        spellings["x"] = random.choice(TEMPTING)
    return re.sub(r"\b[A-Za-z_]\w*", lambda word: spellings.get(word[0], word[0]), text)
