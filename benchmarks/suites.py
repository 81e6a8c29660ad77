"""Suites of specs with one graph: the workloads, the published specs and the examples."""

import csv
import random
import shlex
import sys

from benchmarks import families, measure, workloads
from benchmarks.measure import Bench, Case, summary, table

SUBMISSIONS = 200


def _workloads(bench: Bench, scale: str) -> list[Case]:
    sizes = {family: each[workloads.SCALES.index(scale)] for family, each in workloads.SIZES.items()}
    return [
        bench.case(f"{family.__name__}_{size}", family(random.Random(bench.seed), size))
        for family, size in sizes.items()
    ]


def _published(bench: Bench, prefix: str) -> list[Case]:
    public = bench.shared / "public"
    with open(public / "index.tsv", newline="") as index:
        rows = [row for row in csv.DictReader(index, delimiter="\t") if row["file"].startswith(prefix)]
    return [Case(public / row["file"], row["expect"], int(row["count"]) if row["count"] else None) for row in rows]


def _beside_peer(bench: Bench, title: str, cases: list[Case], engines: tuple[str, ...]) -> None:
    ratios = {engine: [] for engine in engines}

    def rows():
        for case in cases:
            theirs = bench.peer(case.path)
            flaw = " (stopped)" if theirs.seconds >= measure.PEER_CAP else " (no right answer)"
            note = "" if measure.is_right(case, theirs) else flaw
            row = [case.path.stem, f"{theirs.seconds:.2f}{note}"]
            for engine in engines:
                seconds = bench.ours(case, "--engine", engine).seconds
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


def usual(bench: Bench) -> None:
    _beside_peer(bench, "Workloads, usual", _workloads(bench, "usual"), ("auto", "smt"))


def tutorial(bench: Bench) -> None:
    _beside_peer(bench, "Published tutorial", _published(bench, "tutorial"), ("auto",))


def elevator(bench: Bench) -> None:
    _beside_peer(bench, "Published elevators", _published(bench, "elevator"), ("auto",))


def verdicts(bench: Bench) -> None:
    """Every published spec on Z3 alone and by default. Needs no peer."""
    rows = (
        [case.path.stem, case.verdict, bench.ours(case).seconds, bench.ours(case, "--engine", "smt").seconds]
        for case in _published(bench, "")
    )
    table("Published specs", ["spec", "verdict", "auto, s", "smt, s"], rows)


def large(bench: Bench) -> None:
    allowed = bench.peer(bench.case("yardstick", workloads.jugs(random.Random(0), 14)).path).seconds
    rows = (
        [
            case.path.stem,
            (timing := bench.ours(case)).seconds,
            f"{timing.seconds / allowed:.1%}",
            round(timing.megabytes),
        ]
        for case in _workloads(bench, "large")
    )
    table(
        f"Workloads, large (Cyclone 1.10 takes {allowed:.1f} s for jugs_14)",
        ["spec", "s", "of that time", "MB"],
        rows,
    )
    cases = [
        bench.case(f"walks_{length}", workloads.all_walks(random.Random(0), length)) for length in (12, 16, 19, 22)
    ]
    table(
        "Listing",
        ["paths", "s", "MB"],
        ([f"{case.paths:,}", (timing := bench.ours(case)).seconds, round(timing.megabytes)] for case in cases),
    )


def checkout(bench: Bench) -> None:
    """Beside another version of this project, whose command is --other. A ratio above 1 means that ours is faster."""
    if not bench.other:
        raise SystemExit("Give the other version's command with --other.")
    groups = {
        "usual workloads": _workloads(bench, "usual"),
        "large workloads": _workloads(bench, "large"),
        "elevators": _published(bench, "elevator"),
        "tutorial": _published(bench, "tutorial"),
    }
    trials = {name: [("check", case.path) for case in cases] for name, cases in groups.items()}
    safe = [
        case.path
        for case in groups["usual workloads"]
        if case.verdict == "none" and "invariant" in case.path.read_text()
    ]
    trials["proofs"] = [("prove", path) for path in safe]
    for name, group in trials.items():
        rows, ratios = [], []
        for word, path in group:
            theirs = bench.median([*shlex.split(bench.other), word, str(path)])
            ours = bench.command(word, path, statuses=(0, 1, 3))
            ratios.append(theirs.seconds / ours.seconds)
            change = "" if theirs.status == ours.status else f"from {theirs.status} to {ours.status}"
            rows.append([path.stem, theirs.seconds, ours.seconds, f"{ratios[-1]:.2f}x", change])
        table(f"Beside the other version: {name}", ["spec", "other, s", "ours, s", "ratio", "exit status"], rows)
        summary(name, ratios)


def checks(bench: Bench) -> None:
    """What the default checks add to a passing run."""
    examples = [Case.from_header(path) for path in sorted(families.SPECS.glob("*.cyc"))]
    passing = [
        case for case in (*_workloads(bench, "usual"), *_workloads(bench, "large"), *examples) if case.verdict == "none"
    ]
    for engine in ("auto", "smt"):
        ratios = [
            bench.ours(case, "--engine", engine).seconds / bench.ours(case, "--engine", engine, "--goal-only").seconds
            for case in passing
        ]
        summary(f"Default checks against --goal-only on {len(passing)} passing specs, {engine}", ratios, max)


def extensions(bench: Bench) -> None:
    scalar, plain = (
        bench.ours(bench.case(f"workers_{each}", families.workers(8, is_scalar=each))).seconds for each in (True, False)
    )
    five, billion = (
        bench.ours(bench.case(f"select_{values}", families.wide_select(values))).seconds for values in (5, 10**9)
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


def wide(bench: Bench) -> None:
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
            cases = [bench.case(f"wide_{size}", family(size)) for size in sizes]
            if words == api:
                timings = [bench.median([sys.executable, "-c", api, str(case.path)]) for case in cases]
            else:
                timings = [
                    bench.ours(case) if words == "check" else bench.command(*words.split(), case.path) for case in cases
                ]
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


def classroom(bench: Bench) -> None:
    cases = [bench.case(f"class/wallet_{number:03}", families.submission(number)) for number in range(SUBMISSIONS)]
    checks, folder = bench.folder / "wallet.checks", bench.folder / "class"
    checks.write_text(families.SUBMISSION_CHECKS)
    theirs = sum(bench.peer(case.path, 1).seconds for case in cases)
    right = sum(case.verdict == "none" for case in cases)
    timings = {
        "check FOLDER": bench.command(folder),
        "test FOLDER --checks": bench.command("test", folder, "--checks", checks),
    }
    for timing, tally in zip(
        timings.values(), (f"{right} passed, {SUBMISSIONS - right} failed", f"{right} of {SUBMISSIONS} passed")
    ):
        if tally not in timing.output:
            raise measure.WrongAnswer(timing.output[-300:])
    rows = (
        [f"`{name}`", theirs, timing.seconds, f"{theirs / timing.seconds:.0f}x"] for name, timing in timings.items()
    )
    table(f"{SUBMISSIONS} files", ["command", "runs of Cyclone 1.10, s", "ours, s", "ratio"], rows)


def tools(bench: Bench) -> None:
    def rows():
        for case in _published(bench, "elevator/elevator_id"):
            start = bench.command("simulate", case.path, repeats=3).seconds
            # Each command takes one step and then works out every edge's state, as an interactive step does.
            steps = bench.command("simulate", case.path, stdin="random\n" * 50, repeats=3).seconds
            drawn = bench.command("draw", case.path, repeats=3).seconds
            page = bench.command("draw", case.path, "-o", "page.html", repeats=3).seconds
            yield (
                case.path.stem,
                drawn,
                page,
                bench.command("cover", case.path, repeats=3).seconds,
                start,
                max(0.0, steps - start) * 20,
            )

    table(
        "Tools on the elevators",
        ["spec", "draw, s", "draw HTML, s", "cover, s", "simulator start, s", "a step, ms"],
        rows(),
    )
