"""python -m benchmarks [SUITE...] [--seed N] [--shared DIR]"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.suites import Suites

NAMES = [name for name in vars(Suites) if not name.startswith("_")]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(NAMES)} (default: all)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the folder that holds public/index.tsv")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(NAMES):
        parser.error(f"unknown suite: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        suites = Suites(Path(folder), arguments.seed, arguments.shared.resolve())
        for name in arguments.suites or NAMES:
            getattr(suites, name)()


if __name__ == "__main__":
    main()
