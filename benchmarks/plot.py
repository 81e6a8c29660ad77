"""Time against bound on the peterson workload."""

import random
from pathlib import Path

from benchmarks import measure, workloads

BOUNDS = (4, 6, 8, 10, 12, 14, 16, 32, 64, 128, 256)


def draw(folder: Path, seed: int, target: Path) -> None:
    import matplotlib.pyplot as plt

    series = {"Cyclone 1.10": {}, "cyclone --engine smt": {}, "cyclone": {}}
    for bound in BOUNDS:
        path = folder / f"peterson_{bound}.cyclone"
        path.write_text(workloads.peterson(random.Random(seed), bound))
        case = measure.Case.from_header(path)
        series["cyclone"][bound] = measure.ours(case).seconds
        series["cyclone --engine smt"][bound] = measure.ours(case, "--engine", "smt").seconds
        if max(series["Cyclone 1.10"].values(), default=0) < measure.PEER_CAP / 3:
            series["Cyclone 1.10"][bound] = measure.peer(path, 1).seconds
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cyclone"})
    figure, axes = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
    for (name, points), marker in zip(series.items(), "so^"):
        axes.loglog(list(points), list(points.values()), marker=marker, label=name)
    axes.set(xlabel="bound (check upto)", ylabel="seconds, whole process", title="Peterson's lock: no counterexample")
    axes.set_xticks([4, 8, 16, 32, 64, 128, 256], ["4", "8", "16", "32", "64", "128", "256"])
    axes.legend()
    axes.grid(alpha=0.3)
    figure.savefig(target, metadata={"Date": None, "Creator": None})
    measure.table(
        "Time against bound",
        ["bound", *series],
        ([bound, *(each.get(bound, "") for each in series.values())] for bound in BOUNDS),
    )
