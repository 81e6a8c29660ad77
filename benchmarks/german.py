"""German's cache protocol with symmetry, proved by Rumur and by `cyclone prove`."""

import re
from pathlib import Path

from benchmarks.measure import Bench, WrongAnswer, expect, summary, table

SPEC, TWIN = (Path(__file__).with_name(f"german.{suffix}") for suffix in ("cyc", "m"))
# Each number of nodes with about the number of states that Rumur keeps.
SIZES = {3: 64_000, 4: 720_000, 5: 6_000_000}
# The compiler's flags are those that rumur-run chooses.
_RUMUR = (
    "rumur --deadlock-detection off -o model.c model.m"
    " && cc -std=c11 -O3 -march=native -flto -fwhole-program -mcx16 -o model model.c -lpthread && ./model"
)


def german(bench: Bench) -> None:
    """`prove` beside Rumur, which uses every core."""
    ratios = []

    def row(nodes):
        folder = bench.write("rumur/model.m", TWIN.read_text().replace("const N : 3;", f"const N : {nodes};")).parent
        theirs = bench.median(["sh", "-c", _RUMUR], 3, folder=folder)
        if "No error found" not in theirs.output:
            raise WrongAnswer(f"Rumur did not finish its search: {theirs.output[-300:]}")
        ours, result = bench.json("prove", SPEC, "-D", f"N={nodes}", "--timeout", 0, repeats=3)
        expect(f"German's protocol with {nodes} nodes is proved", result["proved"], True)
        ratios.append(theirs.seconds / ours.seconds)
        states = int(re.search(r"(\d+) states, \d+ rules fired", theirs.output)[1])
        return nodes, f"{states:,}", theirs.seconds, ours.seconds, f"{ratios[-1]:.1f}x", round(ours.megabytes)

    rows = (row(nodes) for nodes, states in SIZES.items() if states <= bench.most_states)
    table("German's protocol", ["nodes", "Rumur's states", "Rumur, s", "prove, s", "ratio", "MB"], rows)
    summary("prove beside Rumur", ratios)
