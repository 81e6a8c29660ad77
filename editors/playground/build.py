"""Builds the playground as a folder of static files: python -m editors.playground.build"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from editors.playground.content import content

HERE = Path(__file__).resolve().parent
ROOT, SITE = HERE.parent.parent, HERE / "dist"
_PYODIDE = ["--platform=pyemscripten_2026_0_wasm32", "--python-version=3.14", "--only-binary=:all:"]
_RUNTIME = ("pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip")


def run(program: str, *arguments: object) -> None:
    found = shutil.which(program) or sys.exit(f"building the playground needs {program}, which is not on the path")
    subprocess.run([found, *map(str, arguments)], cwd=HERE, check=True)


def install(folder: Path, *requirements: str) -> None:
    """Installs Python packages for Pyodide."""
    run(sys.executable, "-m", "pip", "install", "-q", "--no-compile", *_PYODIDE, "--target", folder, *requirements)


def bundle_scripts() -> None:
    entries = ("src/main.ts", "src/worker.ts", "src/playground.css")
    options = ("--bundle", "--minify", "--format=esm", "--external:node:*", "--external:ws", "--log-level=warning")
    run("npx", "--no", "--", "esbuild", *entries, *options, "--tsconfig=tsconfig.json", f"--outdir={SITE}")
    shutil.copy(HERE / "src" / "index.html", SITE)


def bundle_python(packages: Path) -> None:
    install(packages, "--no-deps", "--requirement=requirements.txt")
    shutil.copytree(ROOT / "cyclone_py", packages / "cyclone_py", ignore=shutil.ignore_patterns("__pycache__"))
    # Z3 ships its C headers, and its library twice.
    shutil.rmtree(packages / "z3" / "include")
    for copy in packages.glob("z3/lib/libz3.so.*"):
        copy.unlink()
    (SITE / "pyodide").mkdir()
    for name in _RUNTIME:
        shutil.copy(HERE / "node_modules" / "pyodide" / name, SITE / "pyodide")
    run("node", "python.js", f"here={HERE}", f"site={SITE}", f"packages={packages}", "--", "/here/precompile.py")


def main() -> None:
    run("npm", "ci", "--ignore-scripts", "--loglevel=error")
    shutil.rmtree(SITE, ignore_errors=True)
    bundle_scripts()
    (SITE / "content.json").write_text(json.dumps(content(ROOT)), "utf-8")
    with tempfile.TemporaryDirectory() as packages:
        bundle_python(Path(packages))
    print(f"Built. To try it: python -m http.server --bind 127.0.0.1 --directory {SITE}")


if __name__ == "__main__":
    main()
