"""How soon `cyclone lsp` answers."""

import statistics
import time

from benchmarks.measure import Bench, WrongAnswer, table

_NODES, _EDITS = 98, 30


def _spec() -> str:
    """300 lines, none of them blank or a comment."""
    numbers = range(_NODES)
    lines = [
        "graph Ring {",
        "  const int MOST = 9;",
        *(f"  int[0,MOST] x{i} = 0;" for i in numbers),
        *(f"  {'normal' if i else 'start'} node N{i} {{ x{i} = (x{i} + 1) % MOST; }}" for i in numbers),
        *(
            f"  edge {{ N{i} -> N{(i + 1) % _NODES} select k : int[0,3]; where x{i} + k < MOST; assign x{i} += k; }}"
            for i in numbers
        ),
        "  invariant low { x0 <= MOST; }",
        "  invariant high { x1 >= 0; }",
        "  goal { check upto 10 }",
        "}",
    ]
    return "\n".join(lines)


def lsp(_bench: Bench) -> None:
    """From the client's message to its reading of the answer. Needs the extra `lsp`."""
    from tests.editor import running_editor

    text = _spec()

    def row(name, ask, edited=None):
        times = []
        for number in range(_EDITS):
            started = time.perf_counter()
            if edited:
                editor.change(edited + " " * number)
            if not ask():
                raise WrongAnswer(f"{name}: no answer")
            times.append((time.perf_counter() - started) * 1000)
        return name, round(statistics.median(times)), round(max(times))

    with running_editor() as editor:
        editor.open(text)
        rows = [
            row("hover", lambda: editor.hover("where |x50")),
            row("completion", lambda: editor.completions("where |x50")),
            row("definition", lambda: editor.definition("where |x50")),
            row("references", lambda: editor.references("int |MOST")),
            row("rename", lambda: editor.renamed("where |x50", "y")),
            row("outline", editor.outline),
            row("an edit, then its diagnostics", editor.diagnostics, text.replace("where x50", "where y50")),
            row("an edit, then completion", lambda: editor.completions("N50 -> |"), text.replace("-> N51", "-> ")),
        ]
    table(f"The language server on {len(text.splitlines())} lines", ["request", "median, ms", "worst, ms"], rows)
