"""Runs under Pyodide, whose bytecode no other Python can write. Compiling in the browser would double the wait."""

import py_compile
import shutil
import tempfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile


def pack(folder: Path, archive: Path) -> None:
    """Each module goes in as bytecode, and each other file as it is."""
    with ZipFile(archive, "w", ZIP_DEFLATED, strict_timestamps=False) as packed:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            name = path.relative_to(folder).as_posix()
            if path.suffix == ".py":
                packed.write(str(py_compile.compile(str(path), "/tmp/module.pyc", name, doraise=True)), name + "c")
            else:
                packed.write(path, name)


library, unpacked = Path("/site/pyodide/python_stdlib.zip"), Path(tempfile.mkdtemp())
shutil.unpack_archive(library, unpacked)
pack(unpacked, library)
pack(Path("/packages"), Path("/site/packages.zip"))
