"""Each suite prints Markdown tables, and raises if one of our answers is wrong."""

import csv
import random
import sys
from pathlib import Path

from benchmarks import families, measure, plot, spin, workloads
from benchmarks.measure import Case, command, ours, peer, summary, table

SUBMISSIONS = 200


class Suites:
    def __init__(self, folder: Path, seed: int, shared: Path) -> None:
        self.folder, self.seed, self.shared = folder, seed, shared

    def _written(self, name: str, text: str) -> Case:
        path = self.folder / f"{name}.cyclone"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return Case.from_header(path)

    def _workloads(self, scale: str) -> list[Case]:
        sizes = {family: each[workloads.SCALES.index(scale)] for family, each in workloads.SIZES.items()}
        return [
            self._written(f"{family.__name__}_{size}", family(random.Random(self.seed), size))
            for family, size in sizes.items()
        ]

    def _published(self, prefix: str) -> list[Case]:
        public = self.shared / "public"
        with open(public / "index.tsv", newline="") as index:
            rows = [row for row in csv.DictReader(index, delimiter="\t") if row["file"].startswith(prefix)]
        return [Case(public / row["file"], row["expect"], int(row["count"]) if row["count"] else None) for row in rows]

    def _beside_peer(self, title: str, cases: list[Case], engines: tuple[str, ...]) -> None:
        ratios = {engine: [] for engine in engines}

        def rows():
            for case in cases:
                theirs = peer(case.path)
                flaw = " (stopped)" if theirs.seconds >= measure.PEER_CAP else " (no right answer)"
                note = "" if measure.is_right(case, theirs) else flaw
                row = [case.path.stem, f"{theirs.seconds:.2f}{note}"]
                for engine in engines:
                    seconds = ours(case, "--engine", engine).seconds
                    ratios[engine].append(theirs.seconds / seconds)
                    row += [seconds, f"{ratios[engine][-1]:.1f}x"]
                yield row

        table(
            title,
            ["spec", "Cyclone 1.10, s", *(text for engine in engines for text in (f"{engine}, s", "ratio"))],
            rows(),
        )
        for engine in engines:
            summary(f"{title}, {engine}", ratios[engine])

    def usual(self) -> None:
        self._beside_peer("Workloads, usual", self._workloads("usual"), ("auto", "smt"))

    def tutorial(self) -> None:
        self._beside_peer("Published tutorial", self._published("tutorial"), ("auto",))

    def elevator(self) -> None:
        self._beside_peer("Published elevators", self._published("elevator"), ("auto",))

    def verdicts(self) -> None:
        """Every published spec on Z3 alone and by default. Needs no peer."""
        rows = (
            [case.path.stem, case.verdict, ours(case).seconds, ours(case, "--engine", "smt").seconds]
            for case in self._published("")
        )
        table("Published specs", ["spec", "verdict", "auto, s", "smt, s"], rows)

    def large(self) -> None:
        allowed = peer(self._written("yardstick", workloads.jugs(random.Random(0), 14)).path).seconds
        rows = (
            [case.path.stem, (timing := ours(case)).seconds, f"{timing.seconds / allowed:.1%}", round(timing.megabytes)]
            for case in self._workloads("large")
        )
        table(
            f"Workloads, large (Cyclone 1.10 takes {allowed:.1f} s for jugs_14)",
            ["spec", "s", "of that time", "MB"],
            rows,
        )
        cases = [
            self._written(f"walks_{length}", workloads.all_walks(random.Random(0), length))
            for length in (12, 16, 19, 22)
        ]
        table(
            "Listing",
            ["paths", "s", "MB"],
            ([f"{case.paths:,}", (timing := ours(case)).seconds, round(timing.megabytes)] for case in cases),
        )

    def checks(self) -> None:
        """What the default checks add to a passing run."""
        examples = [Case.from_header(path) for path in sorted(families.SPECS.glob("*.cyc"))]
        passing = [
            case for case in (*self._workloads("usual"), *self._workloads("large"), *examples) if case.verdict == "none"
        ]
        for engine in ("auto", "smt"):
            ratios = [
                ours(case, "--engine", engine).seconds / ours(case, "--engine", engine, "--goal-only").seconds
                for case in passing
            ]
            summary(f"Default checks against --goal-only on {len(passing)} passing specs, {engine}", ratios)

    def extensions(self) -> None:
        scalar, plain = (
            ours(self._written(f"workers_{each}", families.workers(8, is_scalar=each))).seconds
            for each in (True, False)
        )
        five, billion = (
            ours(self._written(f"select_{values}", families.wide_select(values))).seconds for values in (5, 10**9)
        )
        rows = [
            ("8 processes: int[0,7] against scalar[8]", plain, scalar),
            ("select: a billion values against five", billion, five),
        ]
        table(
            "Extensions",
            ["comparison", "first, s", "second, s", "ratio"],
            ([name, a, b, f"{a / b:.1f}x"] for name, a, b in rows),
        )

    def wide(self) -> None:
        """Every command and the API, on a small and a large input."""
        flips = {size: families.coin_flips(size) for size in (4, 100)}
        sized = {
            name: lambda size, name=name: families.resized(name, size)
            for name in ("philosophers", "mutex", "lift", "retry", "queens")
        }
        api = "import sys, cyclone_py; assert cyclone_py.check(sys.argv[1]).outcome == 'pass'"
        trials = [
            ("check", sized["philosophers"], (5, 12)),
            ("check", sized["mutex"], (4, 40)),
            ("check", sized["lift"], (6, 30)),
            ("check", sized["retry"], (3, 100)),
            ("check", sized["queens"], (8, 16)),
            ("check", families.sorting, (4, 6)),
            ("check", families.long_count, (10_000, 100_000)),
            ("check", families.guarded_chain, (500, 5_000)),
            ("cover", families.guarded_chain, (500, 5_000)),
            ("check --json", families.long_count, (10_000, 100_000)),
            ("check --color", sized["queens"], (8, 16)),
            ("check --count", flips.get, (4, 100)),
            ("prove", sized["mutex"], (4, 40)),
            ("prove", sized["lift"], (6, 30)),
            ("explain", families.overbooked, (3, 8)),
            ("export", sized["lift"], (6, 60)),
            (api, sized["lift"], (6, 30)),
        ]

        def rows():
            for words, family, sizes in trials:
                cases = [self._written(f"wide_{size}", family(size)) for size in sizes]
                if words == api:
                    timings = [
                        measure.median(lambda case=case: measure.run([sys.executable, "-c", api, str(case.path)]))
                        for case in cases
                    ]
                else:
                    timings = [ours(case) if words == "check" else command(*words.split(), case.path) for case in cases]
                if words == api and any(timing.status for timing in timings):
                    raise measure.WrongAnswer("the API's check did not pass")
                name = family(sizes[0]).split("graph ")[1].split()[0]
                yield [
                    "Python API" if words == api else f"`{words}`",
                    name,
                    *(cell for size, timing in zip(sizes, timings) for cell in (f"{size:,}", timing.seconds)),
                    round(timings[1].megabytes),
                ]

        table("Beyond the workloads", ["command", "model", "size", "s", "size", "s", "MB"], rows())

    def classroom(self) -> None:
        cases = [
            self._written(f"class/wallet_{number:03}", families.submission(number)) for number in range(SUBMISSIONS)
        ]
        checks, folder = self.folder / "wallet.checks", self.folder / "class"
        checks.write_text(families.SUBMISSION_CHECKS)
        theirs = sum(peer(case.path, 1).seconds for case in cases)
        right = sum(case.verdict == "none" for case in cases)
        timings = {"check FOLDER": command(folder), "test FOLDER --checks": command("test", folder, "--checks", checks)}
        for timing, tally in zip(
            timings.values(), (f"{right} passed, {SUBMISSIONS - right} failed", f"{right} of {SUBMISSIONS} passed")
        ):
            if tally not in timing.output:
                raise measure.WrongAnswer(timing.output[-300:])
        rows = (
            [f"`{name}`", theirs, timing.seconds, f"{theirs / timing.seconds:.0f}x"] for name, timing in timings.items()
        )
        table(f"{SUBMISSIONS} files", ["command", "runs of Cyclone 1.10, s", "ours, s", "ratio"], rows)

    def tools(self) -> None:
        def rows():
            for case in self._published("elevator/elevator_id"):
                start = command("simulate", case.path, repeats=3).seconds
                # Each command takes one step and then works out every edge's state, as an interactive step does.
                steps = command("simulate", case.path, stdin="random\n" * 50, repeats=3).seconds
                drawn = command("draw", case.path, repeats=3).seconds
                page = command("draw", case.path, "-o", "page.html", repeats=3).seconds
                yield (
                    case.path.stem,
                    drawn,
                    page,
                    command("cover", case.path, repeats=3).seconds,
                    start,
                    max(0.0, steps - start) * 20,
                )

        table(
            "Tools on the elevators",
            ["spec", "draw, s", "draw HTML, s", "cover, s", "simulator start, s", "a step, ms"],
            rows(),
        )

    def spin(self) -> None:
        table("Beside SPIN", ["model", "states", "SPIN, s", "prove, s", "by", "ratio", "sweep alone, s"], spin.rows())

    def plot(self) -> None:
        plot.draw(self.folder, self.seed, Path("docs/time-against-bound.svg"))
