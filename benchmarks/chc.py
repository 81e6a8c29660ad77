"""Integer loops from CHC-COMP, read in place: how many `prove` settles in a fixed time."""

from collections import Counter

from benchmarks.measure import Bench, Case, WrongAnswer, table

SECONDS = 10


def chc(bench: Bench) -> None:
    """`prove` on each task, with 10 s."""
    tally = Counter()

    def row(case):
        timing, result = bench.json("prove", case.path, "--timeout", SECONDS, repeats=1)
        tally[case.verdict, result["verdict"]] += 1
        method = (result.get("proof") or {}).get("method", "")
        return case.path.stem, case.verdict, result["verdict"], result["outcome"], method, timing.seconds

    cases = [Case.from_header(path) for path in sorted((bench.shared / "public" / "chc").glob("*.cyc"))]
    table("CHC-COMP", ["task", "right", "verdict", "outcome", "by", "s"], map(row, cases))
    totals = Counter(case.verdict for case in cases)
    wrong = sum(count for (right, got), count in tally.items() if got not in (right, "unknown"))
    print(
        f"\nProved {tally['none', 'none']} of {totals['none']} safe tasks, and refuted {tally['found', 'found']}"
        f" of {totals['found']} unsafe ones. Wrong answers: {wrong}."
    )
    if wrong:
        raise WrongAnswer("see the table")
