"""Finding the files that a path, glob, list or zip archive stands for, and opening them as bytes or text."""

import bz2
import glob
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from compression import zstd
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path, PurePosixPath
from typing import IO, Any

from homophily.support.errors import InputError
from homophily.support.limits import MOST_EXPANSION, UNPACKED_BYTES
from homophily.support.wording import listing

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
_DATA = re.compile(
    r"\.(csv|tsv|txt|dat|json|parquet|xlsx|dta|sav|shp|gpkg|geojson"
    r"|edges|gml|graphml|gexf|net|paj|dl|hif|adj|adjlist|mtx|mat)"
)
"""The extensions of the members of an archive that are read."""
_NOT_DATA = re.compile(r"(\.|readme|licen[cs]e|metadata).*|.*(codebook\.txt|-column-metadata\.csv|-table-notes\.txt)")
_BLOCK_BYTES = 1 << 20
_watchers: list[Callable[[Path], object]] = []


@dataclass(frozen=True)
class File:
    """A file on disk, or one member of a zip archive. `part` is the sheet or layer that the user chose."""

    path: Path
    member: str | None = None
    part: str | None = None

    @property
    def name(self) -> str:
        """What messages call it."""
        inside = self.member or self.part
        return str(self.path) if inside is None else f"{self.path} ({inside})"

    @property
    def compression(self) -> str:
        """`.gz`, `.bz2`, `.xz`, `.zst` or nothing."""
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
        except (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile) as error:
            raise InputError(f"{self.name} cannot be read: {getattr(error, 'strerror', None) or error}.") from error

    def read(self, size: int = -1) -> bytes:
        """The decompressed bytes, or the first `size` of them."""
        with self.open() as stream:
            if size >= 0 or not (self.member or self.compression):
                return stream.read(size)
            whole = io.BytesIO()
            while whole.write(stream.read(_BLOCK_BYTES)):
                self.check_unpacked_size(whole.tell())
            return whole.getvalue()

    def check_unpacked_size(self, size: int = 0) -> None:
        """Refuse a file that has unpacked to `size` so far, or that is a workbook and says how far it would."""
        if not size and zipfile.is_zipfile(self.path):
            with suppress(zipfile.BadZipFile), zipfile.ZipFile(self.path) as archive:
                size = sum(member.file_size for member in archive.infolist())
        if size > max(UNPACKED_BYTES, MOST_EXPANSION * self.path.stat().st_size):
            raise InputError(
                f"{self.name} unpacks to more than {UNPACKED_BYTES // 10**6} MB and {MOST_EXPANSION} times its size, "
                "which is the limit. If it is a real table, unpack it first."
            )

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
    """The files of a path, a glob, a zip archive or a list of these, each once and in a fixed order.

    After `#`, a path may name a sheet of a workbook, a layer of a map or members of an archive.
    """
    items: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    found = {(path.resolve(), part): path for item in items for path, part in _expand(os.fspath(item), role)}
    for watcher, path in product(_watchers, found.values()):
        watcher(path)
    return [file for (_, part), path in found.items() for file in _members(path, part)]


def _expand(pattern: str, role: str) -> list[tuple[Path, str | None]]:
    pattern = os.path.expanduser(pattern)
    if not os.path.exists(pattern) and (chosen := re.fullmatch(r"(.+\.\w+)#(.+)", pattern)):
        return [(path, chosen[2]) for path, _ in _expand(chosen[1], role)]
    if os.path.isdir(pattern):
        raise InputError(
            f"{pattern} is a folder. Give the {role} file, or a pattern such as {Path(pattern) / '*.csv'}."
        )
    found = [pattern] if os.path.exists(pattern) else sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True)))
    if not found:
        raise InputError(f"The {role} file {pattern} does not exist.")
    return [(Path(path), None) for path in found]


def _members(path: Path, part: str | None) -> list[File]:
    if path.suffix.lower() != ".zip":
        return [File(path, part=part)]
    try:
        with zipfile.ZipFile(path) as archive:
            names = sorted(name for name in archive.namelist() if not name.endswith("/"))
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read: {error}.") from error
    if part is None:
        chosen = [name for name in names if _holds_data(File(path, name))]
    else:
        chosen = [name for name in names if name == part or PurePosixPath(name).match(part)]
    if not chosen:
        raise InputError(
            f"{path} holds no {'table' if part is None else repr(part)}, but {listing(names) or 'nothing'}."
        )
    return [File(path, name) for name in chosen]


def _holds_data(file: File) -> bool:
    return bool(_DATA.fullmatch(file.suffix)) and not _NOT_DATA.fullmatch(PurePosixPath(file.member or "").name.lower())
