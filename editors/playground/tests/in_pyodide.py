"""Runs the project's own test of its cases, on the packages that the playground serves."""

import shutil
import sys

shutil.unpack_archive("/site/packages.zip", "/packages")
sys.path += ["/packages", "/pytest"]
sys.dont_write_bytecode = True

import pytest  # noqa: E402

tests = ("test_case", "test_explore_gives_the_figures", "test_prove_gives_each_claims_answer")
options = ("-q", "--tb=short", "--capture=sys", "-p", "no:cacheprovider")
status = pytest.main([*(f"/project/tests/test_cases.py::{name}" for name in tests), *options])
if status != pytest.ExitCode.OK:
    raise SystemExit(status)
