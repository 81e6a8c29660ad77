"""The files in a folder or a zip, as one kind of list. A zip is read in memory, never unpacked to disk."""

import io
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, NamedTuple

from cyclone_py import limits

_UTF_8_NAMES, _ENCRYPTED = 0x800, 0x1
# zipfile unpacks the other methods without a bound on memory.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError)
_ENTRY_SIGNATURE = b"PK\x01\x02"
_LITTER = re.compile(r"(?is)\..*|__MACOSX|Thumbs\.db|desktop\.ini|Icon\r|~\$.*|.*~")
# Moodle gives a student with one name the first name '.'.
_DOTTED_STUDENT = re.compile(r"\. .*_assignsubmission_")


class Entry(NamedTuple):
    """A file, or with nothing to open a folder. `parts` lead to it from the folder or zip that `root` names."""

    root: str
    parts: tuple[str, ...]
    open: Callable[[], IO[bytes]] | None = None

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def path(self) -> str:
        return os.path.join(self.root, *self.parts)

    @property
    def is_zip(self) -> bool:
        return self.open is not None and self.name.lower().endswith(".zip")

    def read(self, most: int) -> bytes:
        """At most so many bytes. Raises OSError."""
        assert self.open
        try:
            with self.open() as stream:
                return stream.read(most)
        except _DAMAGE:
            raise OSError("it is damaged") from None


def named_entries(path: str) -> list[Entry]:
    """A file, or a folder and all that is in it, as seen from the folder around it. Raises OSError."""
    root, name = os.path.split(os.path.normpath(path))
    if not os.path.isdir(path):
        return [Entry(root, (name,), partial(_open_file, path))]
    return [Entry(root, (name,)), *_entries_below(root, (name,))]


def _open_file(path: str) -> IO[bytes]:
    return open(path, "rb")


def _refuse(reason: str) -> IO[bytes]:
    raise OSError(reason)


def _is_litter(name: str) -> bool:
    return bool(_LITTER.fullmatch(name)) and not _DOTTED_STUDENT.match(name)


def folder_entries(root: str) -> list[Entry]:
    """Raises OSError."""
    return list(_entries_below(root, ()))


def _entries_below(root: str, top: tuple[str, ...]) -> Iterator[Entry]:
    """A link in a subfolder is a student's, and could lead to anyone's file, so it is not followed."""
    waiting = [top]
    while waiting:
        folder = waiting.pop()
        try:
            with os.scandir(os.path.join(root, *folder)) as listing:
                found = [each for each in listing if not _is_litter(each.name)]
        except OSError as error:
            if not folder:
                raise
            yield Entry(root, folder, partial(_refuse, error.strerror or "it cannot be listed"))
            continue
        for each in found:
            parts = (*folder, each.name)
            if each.is_symlink() and folder:
                yield Entry(root, parts, partial(_refuse, "it is a link"))
            elif each.is_dir():
                waiting.append(parts)
                yield Entry(root, parts)
            elif each.is_file():
                yield Entry(root, parts, partial(_open_file, each.path))
            else:
                yield Entry(root, parts, partial(_refuse, "it is not a plain file"))


def inner_entries(root: str, data: bytes) -> list[Entry]:
    """Of a student's zip, whose entries are counted before any is built. Raises OSError."""
    if data.count(_ENTRY_SIGNATURE) > limits.STUDENT_FILES:
        raise OSError(f"it holds more than the limit of {limits.STUDENT_FILES:,} files")
    return zip_entries(root, io.BytesIO(data))


def zip_entries(root: str, stream: IO[bytes]) -> list[Entry]:
    """They can be read while the stream is open. Raises OSError."""
    try:
        archive = zipfile.ZipFile(stream)
    except _DAMAGE:
        raise OSError("it is damaged, or is not a zip") from None
    if len(archive.infolist()) > limits.CLASS_FILES:
        raise OSError(f"it holds more than the limit of {limits.CLASS_FILES:,} files")
    entries = []
    for member in archive.infolist():
        name = _name_of(member).replace("\\", "/")
        parts = [part for part in name.split("/") if part not in ("", ".", "..")]
        kept = next((number for number, part in enumerate(parts) if _is_litter(part)), len(parts))
        # Litter still shows that its folder exists.
        is_folder = kept < len(parts) or name.endswith("/")
        if kept:
            entries.append(
                Entry(root, tuple(parts[:kept]), None if is_folder else partial(_open_member, archive, member))
            )
    return entries


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without saying so, and splits accents from their letters."""
    name = member.filename
    if not member.flag_bits & _UTF_8_NAMES:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    return unicodedata.normalize("NFC", name)


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & _ENCRYPTED:
        raise OSError("it needs a password")
    if member.compress_type not in _METHODS:
        raise OSError("it is compressed by a method other than deflate")
    return archive.open(member)
