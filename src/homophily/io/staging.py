"""Replacing files whole: they are written in a scratch folder, and then renamed into place together or not at all."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from types import MappingProxyType

from homophily.support.errors import InputError

type PathLike = str | os.PathLike[str]
type Writers = Mapping[str, Callable[[Path], object]]
"""By the name of each file, a function that writes it to the path that it is given."""
type Displaced = Mapping[str, Path | None]
"""By name, files that must leave a folder, and where each goes. `None` deletes it."""
type Guard = Callable[[Mapping[str, Path]], AbstractContextManager[Displaced]]
"""Is shown the finished files by name, and raises if they may not go in. They are renamed inside its block."""

_guards: ContextVar[Mapping[str, Guard]] = ContextVar("guards", default=MappingProxyType({}))


class WriteError(InputError, OSError):
    """A file or folder could not be written."""

    reason = ""


def write_error(path: PathLike, reason: str) -> WriteError:
    """The error for a path that cannot be written, and why."""
    error = WriteError(f"Cannot write {os.fspath(path)}: {reason}.")
    error.reason = reason
    return error


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Report a failure under the user's path, and not under the temporary one that was being written."""
    try:
        yield
    except WriteError as error:
        raise write_error(path, error.reason) from error.__cause__
    except OSError as error:
        raise write_error(path, os.strerror(error.errno).lower() if error.errno else str(error)) from error


@contextmanager
def guarding(directory: Path, guard: Guard) -> Iterator[None]:
    """Put every write into `directory` before `guard`, while the block runs."""
    with _guards.set({**_guards.get(), os.path.realpath(directory): guard}):
        yield


def guard_of(directory: Path) -> Guard | None:
    """The guard that a folder is under."""
    return _guards.get().get(os.path.realpath(directory))


@contextmanager
def _scratch(directory: Path) -> Iterator[Path]:
    """An empty folder inside `directory`. If that had to be made and gets no file, it is removed again."""
    absent = [folder for folder in (directory, *directory.parents) if not os.path.lexists(folder)]
    nearest = absent[-1].parent if absent else directory
    if not os.path.isdir(nearest):
        what = "a file" if os.path.exists(nearest) else "a broken link"
        raise write_error(directory, f"{nearest if absent else 'it'} is {what}, not a folder")
    try:
        with _naming(directory):
            directory.mkdir(parents=True, exist_ok=True)
            scratch = Path(tempfile.mkdtemp(prefix=".homophily-", dir=directory))
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    finally:
        with suppress(OSError):
            for folder in absent:
                folder.rmdir()


def check_writable(directory: Path) -> None:
    """Refuse a folder that cannot be written, and leave no trace. Call it before long work."""
    with _scratch(directory.expanduser()):
        pass


def refuse_folder(path: Path) -> None:
    """Refuse to write a file where a folder is."""
    if path.is_dir():
        raise write_error(path, "it is a folder")


@contextmanager
def atomic_file(path: PathLike) -> Iterator[Path]:
    """Give a temporary path with the same name, and move that file to `path` if the block succeeds."""
    path = Path(path).expanduser()
    refuse_folder(path)
    if path.exists() and not path.is_file():  # A pipe or device cannot be replaced.
        with _naming(path):
            yield path
        return
    target = path.resolve() if path.is_symlink() and not guard_of(path.parent) else path
    with _scratch(target.parent) as scratch:
        with _naming(path):
            yield scratch / path.name
            _flush(scratch / path.name)
        _put_in_place(target.parent, {target.name: scratch / path.name})


def write_files(directory: PathLike, writers: Writers) -> None:
    """Call each writer, in order, with a temporary path. Then replace all of these files in `directory`, or none."""
    directory = Path(directory).expanduser()
    for name in writers:
        refuse_folder(directory / name)
    with _scratch(directory) as scratch:
        for name, write in writers.items():
            with _naming(directory / name):
                write(scratch / name)
                _flush(scratch / name)
        _put_in_place(directory, {name: scratch / name for name in writers})


def _flush(path: Path) -> None:
    """Without this, a power cut can leave a renamed file with zeros at its end."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _put_in_place(directory: Path, finished: Mapping[str, Path]) -> None:
    if guard := guard_of(directory):
        with guard(finished) as displaced:
            _swap(directory, finished, displaced)
    else:
        _swap(directory, finished, {})


def _swap(directory: Path, finished: Mapping[str, Path], displaced: Displaced) -> None:
    arrivals = [(path, directory / name, directory / name) for name, path in finished.items()]
    if len(arrivals) == 1 and not displaced:
        return _rename_all(arrivals)
    # The earlier files wait outside the scratch folder, which would take them along if they could not be put back.
    with _naming(directory):
        waiting = Path(tempfile.mkdtemp(prefix=".homophily-earlier-", dir=directory))
    leaving = [name for name in {**finished, **displaced} if os.path.lexists(directory / name)]
    departures = [(directory / name, displaced.get(name) or waiting / name, directory / name) for name in leaving]
    try:
        _rename_all(departures + arrivals)
    except BaseException:
        with suppress(OSError):
            waiting.rmdir()
        raise
    shutil.rmtree(waiting, ignore_errors=True)


def _rename_all(moves: Sequence[tuple[Path, Path, Path]]) -> None:
    """Each move is a source, a destination, and the path that a message names. After a failure, all are undone."""
    done: list[tuple[Path, Path, Path]] = []
    try:
        for source, destination, shown in moves:
            with _naming(shown):
                destination.parent.mkdir(exist_ok=True)
                os.replace(source, destination)
            done.append((source, destination, shown))
    except BaseException:
        for source, destination, _ in reversed(done):
            with suppress(OSError):
                os.replace(destination, source)
        raise
