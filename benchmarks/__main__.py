"""python -m benchmarks [SUITE...]. Each suite prints Markdown tables, and raises if one of our answers is wrong."""

import argparse
import math
import tempfile
from pathlib import Path

from benchmarks import beem, chc, editor, german, plot, scale, spin, suites
from benchmarks.measure import Bench

SUITES = {
    suite.__name__: suite
    for group in (
        (suites.usual, suites.tutorial, suites.elevator, suites.large, suites.classroom, plot.bounds),
        (suites.verdicts, suites.checkout, suites.checks, suites.extensions, suites.wide, suites.tools),
        (beem.beem, beem.beem_smt, beem.beem_spin, beem.beem_claims, spin.spin, german.german, chc.chc),
        (scale.states, scale.files, scale.growth, editor.lsp),
    )
    for suite in group
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("suites", nargs="+", metavar="SUITE", choices=SUITES, help=f"any of {', '.join(SUITES)}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the folder that holds public/")
    parser.add_argument("--quick", action="store_true", help="time one run of each command, not the median of several")
    parser.add_argument("--most-states", type=int, default=math.inf, metavar="N", help="leave out larger models")
    parser.add_argument("--other", metavar="COMMAND", help="another version of this project, for the suite checkout")
    parser.add_argument("--plots", type=Path, metavar="FOLDER", help="where bounds and beem_spin draw their plots")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(
            folder=Path(folder),
            seed=arguments.seed,
            shared=arguments.shared.resolve(),
            most_repeats=1 if arguments.quick else 5,
            most_states=arguments.most_states,
            other=arguments.other,
            plots=arguments.plots,
        )
        for name in arguments.suites:
            SUITES[name](bench)


if __name__ == "__main__":
    main()
