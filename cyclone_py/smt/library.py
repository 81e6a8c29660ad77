"""Z3's Python module, bound to the shared library that was installed with it.

Left alone, the module first tries the current folder, which may hold an old Cyclone or a student's files.
"""

import builtins
import os
import sys
from importlib.util import find_spec

__all__ = ["z3"]


def _installed_folders() -> list[str]:
    spec = find_spec("z3")
    packages = (spec and spec.submodule_search_locations) or []
    return [*(os.path.join(package, "lib") for package in packages), os.path.join(sys.prefix, "lib")]


# This builtin is Z3's own way to be told where to look. A host program's setting stands.
_folders = _installed_folders()
vars(builtins).setdefault("Z3_LIB_DIRS", _folders)
try:
    import z3
finally:
    if vars(builtins)["Z3_LIB_DIRS"] is _folders:
        del vars(builtins)["Z3_LIB_DIRS"]
