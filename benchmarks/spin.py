"""Three finite models in both languages, checked exhaustively by SPIN and by `cyclone prove`."""

import re
import tempfile
from pathlib import Path

from benchmarks import measure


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


SIZES = {jugs: (50, 5_000, 250_000), ring: (15, 200, 1_400), lock: (3, 6, 8, 9)}
_SPIN = "spin -a model.pml && gcc -O2 -DSAFETY -o pan pan.c && ./pan -m{depth} -w{table}"


def rows():
    for family, sizes in SIZES.items():
        for size in sizes:
            with tempfile.TemporaryDirectory() as name:
                folder, (cyclone, promela) = Path(name), family(size)
                (folder / "model.cyc").write_text(cyclone)
                (folder / "model.pml").write_text(promela)
                # Its stack and table are sized to the model, since setting up large ones takes time.
                is_large = size > sizes[1]
                script = _SPIN.format(depth=4_000_000 if is_large else 100_000, table=24 if is_large else 18)
                spin = measure.median(
                    lambda script=script, folder=folder: measure.run(["sh", "-c", script], folder=folder), 3
                )
                if "errors: 0" not in spin.output or "too small" in spin.output:
                    raise measure.WrongAnswer(spin.output)
                states = int(float(re.search(r"(\S+) states, stored", spin.output)[1]))
                auto = measure.command("prove", folder / "model.cyc", statuses=(0, 3), repeats=3)
                swept = measure.command("prove", "--engine", "sweep", folder / "model.cyc", statuses=(0, 3), repeats=3)
                method = re.search(r"By (\S+)", auto.output)
                yield (
                    f"{family.__name__}_{size}",
                    f"{states:,}",
                    spin.seconds,
                    auto.seconds if method else "unknown",
                    method[1] if method else "",
                    f"{spin.seconds / auto.seconds:.2f}x" if method else "",
                    swept.seconds if swept.status == 0 else "too many states",
                )
