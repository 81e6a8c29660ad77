"""Three finite models in both languages, checked exhaustively by SPIN and by `cyclone prove`."""

import re

from benchmarks.measure import Bench, Timing, WrongAnswer, expect, summary, table


def jugs(size: int) -> tuple[str, str]:
    """Both capacities are even, so no jug ever holds an odd amount."""
    small, big = 2 * size, 2 * size + 2
    moves = [
        ("true", f"a = {small}"), ("true", f"b = {big}"), ("true", "a = 0"), ("true", "b = 0"),
        (f"a + b <= {big}", "b = a + b, a = 0"), (f"a + b > {big}", f"a = a + b - {big}, b = {big}"),
        (f"a + b <= {small}", "a = a + b, b = 0"), (f"a + b > {small}", f"b = a + b - {small}, a = {small}"),
    ]  # fmt: skip
    return _both(["a", "b"], moves, f"b != {size | 1}")


def ring(size: int) -> tuple[str, str]:
    moves = [
        (f"used < {size}", f"head = (head + 1) % {size}, used = used + 1"),
        ("used > 0", f"tail = (tail + 1) % {size}, used = used - 1"),
    ]
    return _both(["head", "tail", "used"], moves, f"used >= 0 && used <= {size} && (tail + used) % {size} == head")


def lock(size: int) -> tuple[str, str]:
    stages, moves = [f"s{i}" for i in range(size)], []
    for s in stages:
        moves += [
            (f"{s} < 3", f"{s} = {s} + 1"),
            (f"{s} == 3 && locked == 0", f"locked = 1, {s} = 4"),
            (f"{s} == 4", f"locked = 0, {s} = 0"),
        ]
    pairs = [f"!({a} == 4 && {b} == 4)" for i, a in enumerate(stages) for b in stages[:i]]
    return _both([*stages, "locked"], moves, " && ".join(pairs))


def _both(variables: list[str], moves: list[tuple[str, str]], invariant: str) -> tuple[str, str]:
    edges = "".join(f"edge {{ Run -> Run where {guard}; assign {updates}; }}\n" for guard, updates in moves)
    options = "".join(
        f":: d_step {{ {guard} -> {updates.replace(',', ';')}; assert({invariant}) }}\n" for guard, updates in moves
    )
    declarations = "".join(f"int {name} = 0;\n" for name in variables)
    return (
        f"graph G {{\n{declarations}start node Run {{}}\n{edges}invariant safe {{ {invariant}; }}\n}}",
        f"{declarations}active proctype Run() {{\ndo\n{options}od\n}}",
    )


# Each size with its number of states.
SIZES = {
    jugs: {50: 202, 5_000: 20_002, 250_000: 1_000_002},
    ring: {15: 240, 200: 40_200, 1_400: 1_961_400},
    lock: {3: 112, 6: 10_240, 8: 196_608, 9: 851_968},
}


def timed(bench: Bench, promela: str, states: int) -> Timing:
    """SPIN's stack and table are sized to the model, since setting up large ones takes time."""
    folder = bench.write("spin/model.pml", promela).parent
    depth, bits = min(states + 1_000, 3_000_000), (states + 1_000).bit_length() + 1
    script = f"spin -a model.pml && gcc -O2 -w -DSAFETY -o pan pan.c && ./pan -E -m{depth} -w{bits}"
    timing = bench.median(["sh", "-c", script], 3, folder=folder)
    if "errors: 0" not in timing.output or "too small" in timing.output:
        raise WrongAnswer(f"SPIN did not finish its search: {timing.output}")
    return timing


def stored(timing: Timing) -> int:
    return int(float(re.search(r"(\S+) states, stored", timing.output)[1]))


def spin(bench: Bench) -> None:
    """`prove` beside SPIN."""
    ratios = []

    def row(family, size, states):
        cyclone, promela = family(size)
        theirs = timed(bench, promela, states)
        ours, result = bench.json("prove", bench.write("model.cyc", cyclone), repeats=3)
        expect(f"{family.__name__}_{size}", (result["proved"], stored(theirs)), (True, states))
        ratios.append(theirs.seconds / ours.seconds)
        method = result["proof"]["method"]
        return f"{family.__name__}_{size}", f"{states:,}", theirs.seconds, ours.seconds, method, f"{ratios[-1]:.1f}x"

    rows = (
        row(family, size, states)
        for family, sizes in SIZES.items()
        for size, states in sizes.items()
        if states <= bench.most_states
    )
    table("prove beside SPIN", ["model", "states", "SPIN, s", "prove, s", "by", "ratio"], rows)
    summary("prove beside SPIN", ratios)
