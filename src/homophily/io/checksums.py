"""Telling whether a file is still as it was written: by a seal at its end, or by a stamp in its time."""

import hashlib
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

_SEAL = b"\nhomophily sha256 "
_SEAL_LENGTH = len(_SEAL) + 64
_TICK_NS, _TICKS = 100, 100_000
"""Windows keeps times to 100 ns. A stamp takes the place of a time's digits below a hundredth of a second."""


def sha256(path: Path) -> str:
    """The digest of a file. Asking again costs nothing while the file is untouched."""
    status = path.stat()
    return _sha256(os.path.abspath(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(256)
def _sha256(path: str, *_version: int) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seal(path: Path) -> None:
    """End a file with the digest of all that is in it. Readers of HDF5 and zip pass over such an ending."""
    with path.open("r+b") as file:
        file.write(_SEAL + hashlib.file_digest(file, "sha256").hexdigest().encode())


def seal_holds(path: Path) -> bool | None:
    """Whether a file matches the seal at its end, or None if it has none."""
    with path.open("rb") as file:
        size = file.seek(max(path.stat().st_size - _SEAL_LENGTH, 0))
        if not (ending := file.read()).startswith(_SEAL):
            return None
        digest = hashlib.sha256()
        for start in range(0, size, 2**20):
            file.seek(start)
            digest.update(file.read(min(2**20, size - start)))
    return ending == _SEAL + digest.hexdigest().encode()


def stamp(path: Path, writer: str) -> None:
    """Mark a file as `writer`'s, in the last digits of its time of modification.

    A plain table has no room for a mark, and this one needs no other file. Saving the file again wipes it out. So does
    a copy that drops times, or a disk that rounds them: a file without a stamp may still be the writer's.
    """
    status = path.stat()
    whole = status.st_mtime_ns - status.st_mtime_ns % (_TICK_NS * _TICKS)
    with suppress(OSError):  # Some network disks let nobody set a time.
        os.utime(path, ns=(status.st_atime_ns, whole + _stamp_ns(path, writer)))


def has_stamp(path: Path, writer: str) -> bool:
    """Whether `writer` stamped this file, with these contents. Another file passes once in 100,000 times."""
    return path.stat().st_mtime_ns % (_TICK_NS * _TICKS) == _stamp_ns(path, writer)


def _stamp_ns(path: Path, writer: str) -> int:
    """Never 0, which every file has on a disk that rounds."""
    mixed = hashlib.sha256(f"{writer} {sha256(path)}".encode()).digest()
    return (1 + int.from_bytes(mixed) % (_TICKS - 1)) * _TICK_NS
