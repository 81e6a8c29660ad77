"""Plots of time against size."""

import random
from pathlib import Path

from benchmarks import measure, workloads
from benchmarks.measure import Bench

BOUNDS = (4, 6, 8, 10, 12, 14, 16, 32, 64, 128, 256)


def draw(target: Path, series: dict[str, dict[int, float]], *, is_joined: bool, **labels) -> None:
    """Seconds against size, both on logarithmic scales."""
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cyclone"})
    figure, axes = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
    for (name, points), marker in zip(series.items(), "so^"):
        axes.loglog(list(points), list(points.values()), marker + ("-" if is_joined else ""), label=name)
    axes.set(ylabel="seconds, whole process", **labels)
    axes.legend()
    axes.grid(alpha=0.3)
    figure.savefig(target, metadata={"Date": None, "Creator": None})


def bounds(bench: Bench) -> None:
    """Time against bound on the peterson workload."""
    series = {"Cyclone 1.10": {}, "cyclone --engine smt": {}, "cyclone": {}}
    for bound in BOUNDS:
        case = bench.case(f"peterson_{bound}", workloads.peterson(random.Random(bench.seed), bound))
        series["cyclone"][bound] = bench.ours(case).seconds
        series["cyclone --engine smt"][bound] = bench.ours(case, "--engine", "smt").seconds
        if max(series["Cyclone 1.10"].values(), default=0) < measure.PEER_CAP / 3:
            series["Cyclone 1.10"][bound] = bench.peer(case.path, 1).seconds
    rows = ([bound, *(each.get(bound, "") for each in series.values())] for bound in BOUNDS)
    measure.table("Time against bound", ["bound", *series], rows)
    if bench.plots:
        ticks = [2**power for power in range(2, 9)]
        draw(
            bench.plots / "time-against-bound.svg",
            series,
            is_joined=True,
            xlabel="bound (check upto)",
            title="Peterson's lock: no counterexample",
            xticks=ticks,
            xticklabels=ticks,
        )
