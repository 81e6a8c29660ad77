"""Radek Pelánek's BEEM benchmarks, read in place and held to their published figures and answers."""

import csv
from pathlib import Path
from typing import NamedTuple

from benchmarks import plot, spin
from benchmarks.measure import Bench, WrongAnswer, expect, summary, table

FIGURES = ("states", "steps", "depth", "dead_ends")
SMT_BOUND, SMT_SECONDS = 10, 20
NO_TIME_LIMIT = ("--timeout", 0)


class Instance(NamedTuple):
    path: Path
    figures: dict[str, int]
    # For each claim `proved`, `broken`, or the length of its shortest counterexample.
    answers: dict[str, str]
    promela: Path | None

    @property
    def states(self) -> int:
        return self.figures["states"]


def _instances(bench: Bench) -> list[Instance]:
    folder = bench.shared / "public" / "beem"
    with open(folder / "index.tsv", newline="") as index:
        return [
            Instance(
                folder / row["file"],
                {key: int(row[key]) for key in FIGURES if row[key]},
                dict(each.split("=") for each in row["answers"].split()),
                folder / row["promela"] if row["promela"] else None,
            )
            for row in csv.DictReader(index, delimiter="\t")
            if int(row["states"]) <= bench.most_states
        ]


def _explored(bench: Bench, instance: Instance, repeats: int = 3):
    timing, result = bench.json("explore", instance.path, repeats=repeats)
    expect(instance.path.name, {key: result.get(key) for key in instance.figures}, instance.figures)
    return timing


def _proved(bench: Bench, instance: Instance, only: str | None = None, repeats: int = 3):
    answers = {only: instance.answers[only]} if only else instance.answers
    options = ["--only", only] if only else []
    timing, result = bench.json("prove", instance.path, *NO_TIME_LIMIT, *options, repeats=repeats)
    got = {}
    for claim in result["claims"]:
        wants_length = answers[claim["name"]].isdigit() and claim["status"] == "broken"
        got[claim["name"]] = str(len(claim["witness"]["nodes"]) - 1) if wants_length else claim["status"]
    expect(instance.path.name, got, answers)
    return timing


def beem(bench: Bench) -> None:
    """Every instance's figures by `explore`, and its answers by `prove`."""
    peaks = []

    def row(instance):
        timings = [_explored(bench, instance, 1), *([_proved(bench, instance, repeats=1)] if instance.answers else [])]
        peaks.append(max(timing.megabytes for timing in timings))
        proof = timings[1].seconds if instance.answers else ""
        return (
            instance.path.stem,
            f"{instance.states:,}",
            timings[0].seconds,
            len(instance.answers),
            proof,
            round(peaks[-1]),
        )

    table("BEEM", ["instance", "states", "explore, s", "claims", "prove, s", "MB"], map(row, _instances(bench)))
    print(f"\nAll {len(peaks)} instances gave their published figures and answers, in at most {max(peaks):.0f} MB.")


def beem_smt(bench: Bench) -> None:
    """Z3 alone on each family's smallest instance: the published answers, and the sweep's lassos, within a bound."""
    smallest = {}
    for instance in sorted(_instances(bench), key=lambda each: each.states):
        smallest.setdefault(instance.path.name.split(".")[0], instance)

    def shortest(path, name, engine):
        timing, result = bench.json(
            "check", path, "--only", name, "--engine", engine, "--goal-only", "--timeout", SMT_SECONDS, repeats=1
        )
        return timing, len(result["paths"][0]["nodes"]) - 1 if result["paths"] else result["verdict"]

    def row(instance, name):
        text = instance.path.read_text().rstrip().removesuffix("}")
        path = bench.write(instance.path.name, f"{text}goal {{ check upto {SMT_BOUND} }} }}")
        published = instance.answers[name]
        if published == "broken":
            right = shortest(path, name, "sweep")[1]
        else:
            # A goal's paths have at least one step.
            right = max(1, int(published)) if published.isdigit() and int(published) <= SMT_BOUND else "none"
        timing, got = shortest(path, name, "smt")
        if got not in (right, "unknown"):
            raise WrongAnswer(f"{instance.path.name} {name}: {got}, but the right answer is {right}")
        return instance.path.stem, name, published, got, timing.seconds

    rows = (row(instance, name) for instance in sorted(smallest.values()) for name in instance.answers)
    table(f"BEEM by Z3, to {SMT_BOUND} steps", ["instance", "claim", "published", "within the bound", "s"], rows)


def beem_spin(bench: Bench) -> None:
    """`explore` beside SPIN, on the instances that have a Promela file."""
    series, ratios = {"SPIN, compile included": {}, "cyclone explore": {}}, []

    def row(instance):
        theirs, ours = spin.timed(bench, instance.promela.read_text(), instance.states), _explored(bench, instance)
        for points, timing in zip(series.values(), (theirs, ours)):
            points[instance.states] = timing.seconds
        ratios.append(theirs.seconds / ours.seconds)
        sizes = f"{instance.states:,}", f"{spin.stored(theirs):,}"
        return instance.path.stem, *sizes, theirs.seconds, ours.seconds, f"{ratios[-1]:.1f}x", round(ours.megabytes)

    headings = ["instance", "states", "stored by SPIN", "SPIN, s", "explore, s", "ratio", "MB"]
    table("explore beside SPIN", headings, (row(each) for each in _instances(bench) if each.promela))
    summary("explore beside SPIN", ratios)
    if bench.plots:
        target = bench.plots / "time-against-states.svg"
        plot.draw(target, series, is_joined=False, xlabel="states", title="BEEM: every reachable state")


def beem_claims(bench: Bench) -> None:
    """`prove --only` one claim beside our own `explore`, on the same instances."""
    ratios = {"invariant": [], "property": []}

    def rows(instance):
        explored = _explored(bench, instance).seconds
        for name, answer in instance.answers.items():
            kind = "property" if f"property {name} " in instance.path.read_text() else "invariant"
            timing = _proved(bench, instance, name)
            ratios[kind].append(timing.seconds / explored)
            ratio = f"{ratios[kind][-1]:.2f}x"
            yield instance.path.stem, name, answer, explored, timing.seconds, ratio, round(timing.megabytes)

    table(
        "prove --only beside explore",
        ["instance", "claim", "answer", "explore, s", "prove, s", "times as long", "MB"],
        (row for each in _instances(bench) if each.promela and each.answers for row in rows(each)),
    )
    for kind, values in ratios.items():
        summary(f"One {kind} against explore", values, max)
