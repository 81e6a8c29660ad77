"""Under Pyodide, with its own Python and Z3, no threads and no native code, every case must get the same answer."""

from editors.playground.build import HERE, ROOT, SITE, install, run


def test_the_cases_give_the_same_verdicts(tmp_path):
    install(tmp_path, "pytest>=8")
    folders = {"here": HERE / "tests", "site": SITE, "pytest": tmp_path, "project/tests": ROOT / "tests"}
    run("node", "python.js", *(f"{name}={folder}" for name, folder in folders.items()), "--", "/here/in_pyodide.py")
