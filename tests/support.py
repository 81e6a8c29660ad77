"""Short ways to write a spec and to run the command."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import cyclone_py

ROOT = Path(__file__).parent.parent
SPECS, CASES = ROOT / "specs", ROOT / "tests" / "cases"
COMMAND = [sys.executable, "-m", "cyclone_py"]
ENGINES = ("auto", "smt", "sweep")
# No solver settles this: a sum of two positive cubes is never a cube.
ENDLESS = """graph Cubes {
  int x, y, z;
  start node A { x > 0; y > 0; z > 0; x * x * x + y * y * y == z * z * z; }
  final node B {}
  edge { A -> B }
  goal { check for 1 }
}"""


def graph(body):
    return f"graph G {{\n{body}\n}}"


def check(body, **options):
    return cyclone_py.check(text=graph(body), **options)


def codes(result):
    return [each.code for each in result.diagnostics]


def headers(text, key):
    return re.findall(rf"^// {key}: (\S+)", text, re.MULTILINE)


def environment(**changes):
    """Without the settings that would change the output."""
    ignored = ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "CYCLONE_DEBUG")
    return {key: value for key, value in os.environ.items() if key not in ignored} | changes


def cyclone(*arguments, stdin="", **changes):
    """Runs in the test's own folder."""
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=environment(**changes),
        timeout=120,
    )


def cyclone_json(*arguments, **options):
    return json.loads(cyclone(*arguments, "--json", **options).stdout)


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path
