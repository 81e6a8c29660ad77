"""Time and memory where an input is large in one way: states, files, paths, a bound, an array or the text."""

from benchmarks import families
from benchmarks.measure import Bench, expect, table


def states(bench: Bench) -> None:
    """The memory for 100 million small states."""
    side = int(min(10**8, bench.most_states) ** 0.25)
    timing, result = bench.json("explore", bench.write("dials.cyc", families.dials(side)), repeats=1)
    expect("the dials' states", result.get("states"), side**4)
    row = f"{side**4:,}", timing.seconds, round(timing.megabytes), f"{timing.megabytes * 2**20 / side**4:.0f}"
    table("Many states", ["states", "explore, s", "MB", "bytes for each"], [row])


def files(bench: Bench) -> None:
    """Memory stays flat over many files that need Z3, and over several that each list a million paths."""

    def row(name, text, copies, *words):
        paths = [bench.write(f"{name}_{copies}/{number}.cyc", text) for number in range(copies)]
        timing = bench.command(*words, paths[0].parent, statuses=(0,), repeats=1)
        return name, f"`{' '.join(words)}`", copies, timing.seconds, round(timing.megabytes)

    def rows():
        for copies in (10, 100, 1_000):
            yield row("needs_z3", families.NEEDS_Z3, copies, "test", "--jobs", "1")
        yield row("needs_z3", families.NEEDS_Z3, 1_000, "check", "--expect", "found", "--jobs", "1")
        for copies in (1, 3):
            yield row("million_paths", families.coin_flips(20), copies, "check")

    table("Many files", ["spec", "command", "files", "s", "MB of the largest process"], rows())


def growth(bench: Bench) -> None:
    """Inputs on which time or memory could grow faster than the job needs, each at two sizes."""
    trials = [
        (families.free_array_sum, (30, 300)),
        (families.deep_free_start, (100, 1_000)),
        (families.free_chain, (200, 2_000)),
        (families.long_text, (200_000, 2_000_000)),
    ]

    def row(family, sizes):
        cells = [family.__name__]
        for size in sizes:
            timing = bench.ours(bench.case(f"{family.__name__}_{size}", family(size)))
            cells += [f"{size:,}", timing.seconds, round(timing.megabytes)]
        return cells

    table("Growth", ["spec", *["size", "s", "MB"] * 2], (row(*trial) for trial in trials))
