"""A model checker for the Cyclone graph language. docs/python.md describes this API."""

from typing import TYPE_CHECKING, Any

from cyclone_py.version import __version__

if TYPE_CHECKING:
    from cyclone_py.api import Model, Result, check, compare, cover, explain, explore, export, load, prove
    from cyclone_py.diagnostics import Diagnostic, SpecError
    from cyclone_py.results import Path

__all__ = [
    "Diagnostic", "Model", "Path", "Result", "SpecError", "__version__", "check", "compare", "cover",
    "explain", "explore", "export", "load", "prove",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line starts quickly.
    if name not in __all__:
        raise AttributeError(f"module 'cyclone_py' has no attribute '{name}'")
    from cyclone_py import api

    return getattr(api, name)
