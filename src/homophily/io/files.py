"""Finding the files that a path, glob, list or zip archive stands for, and opening them as bytes or text."""

import bz2
import codecs
import glob
import gzip
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path, PurePosixPath
from typing import IO, Any

from homophily.support.errors import InputError

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".json", ".parquet", ".xlsx", ".edges", ".gml", ".graphml", ".mtx"}
_NOT_DATA = ("readme", "license", "-column-metadata.csv", "-table-notes.txt")
_watchers: list[Callable[[Path], object]] = []


@dataclass(frozen=True)
class File:
    """A file on disk, or one member of a zip archive."""

    path: Path
    member: str | None = None

    @property
    def name(self) -> str:
        """What messages call it."""
        return str(self.path) if self.member is None else f"{self.path} ({self.member})"

    @property
    def compression(self) -> str:
        """`.gz`, `.bz2`, `.xz` or nothing."""
        last = PurePosixPath(self.member or self.path.name).suffix.lower()
        return last if last in _DECOMPRESSORS else ""

    @property
    def suffix(self) -> str:
        """The suffix of the format, in lower case: `.tsv` for `GA.TSV.gz`."""
        return PurePosixPath((self.member or self.path.name).lower().removesuffix(self.compression)).suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The decompressed bytes, as a stream."""
        try:
            with self._open_stored() as stored:
                yield _DECOMPRESSORS[self.compression](stored) if self.compression else stored
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
            raise InputError(f"{self.name} cannot be read: {getattr(error, 'strerror', None) or error}.") from error

    def read(self, size: int = -1) -> bytes:
        """The decompressed bytes, or the first `size` of them."""
        with self.open() as stream:
            return stream.read(size)

    def _open_stored(self) -> IO[bytes]:
        if self.member is None:
            return self.path.open("rb")
        with zipfile.ZipFile(self.path) as archive:
            try:
                return archive.open(self.member)
            except RuntimeError as error:  # A password, or a compression method that Python lacks.
                raise InputError(f"{self.name} cannot be read: {error}. Unzip it first.") from error


def is_path(source: object) -> bool:
    """Whether a source names files: a path or glob, or a list of them."""
    if isinstance(source, list | tuple):
        return bool(source) and all(isinstance(item, str | os.PathLike) for item in source)
    return isinstance(source, str | os.PathLike)


def source_name(source: Any, role: str) -> str:
    """What messages call a source: its path, or "the population frame"."""
    if not is_path(source):
        return f"the {role} frame"
    if isinstance(source, list | tuple):
        return os.fspath(source[0]) + (f" and {len(source) - 1} more" if len(source) > 1 else "")
    return os.fspath(source)


@contextmanager
def watching_reads(watcher: Callable[[Path], object]) -> Iterator[None]:
    """Tell `watcher` of each path that is found as an input, on any thread, while the block runs."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def find_files(source: Any, *, role: str) -> list[File]:
    """The files of a path, a glob, a zip archive or a list of these, each once and in a fixed order."""
    items: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    paths = {path.resolve(): path for item in items for path in _expand(os.fspath(item), role)}
    for watcher, path in product(_watchers, paths.values()):
        watcher(path)
    return [file for path in paths.values() for file in _members(path)]


def _expand(pattern: str, role: str) -> list[Path]:
    pattern = os.path.expanduser(pattern)
    if os.path.isdir(pattern):
        raise InputError(
            f"{pattern} is a folder. Give the {role} file, or a pattern such as {Path(pattern) / '*.csv'}."
        )
    found = [pattern] if os.path.exists(pattern) else sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True)))
    if not found:
        raise InputError(f"The {role} file {pattern} does not exist.")
    return [Path(path) for path in found]


def _members(path: Path) -> list[File]:
    if path.suffix.lower() != ".zip":
        return [File(path)]
    try:
        with zipfile.ZipFile(path) as archive:
            members = [File(path, name) for name in sorted(archive.namelist()) if _holds_data(name)]
    except zipfile.BadZipFile as error:
        raise InputError(f"{path} cannot be read: {error}.") from error
    tables = [member for member in members if member.suffix in _TABLE_SUFFIXES]
    if not tables:
        raise InputError(f"{path} holds no table.")
    return tables


def _holds_data(member: str) -> bool:
    name = PurePosixPath(member).name.lower()
    return not name.startswith((".", *_NOT_DATA)) and not name.endswith(_NOT_DATA)


def as_utf8(data: bytes, name: str) -> bytes:
    """Text in UTF-8, UTF-16 or Windows-1252 as UTF-8 without byte-order marks."""
    data = data.removeprefix(codecs.BOM_UTF8)
    if data.isascii():
        return data
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10, preemptive_behaviour=False)
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if match is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV (UTF-8).")
    return str(match).replace("\ufeff", "").encode()  # Files that were joined have a mark each.
