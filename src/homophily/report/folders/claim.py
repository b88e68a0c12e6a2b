"""A command's claim on its folder: it replaces what it wrote there before, and neither an input nor any other file."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from homophily.io.checksums import sha256, stamp
from homophily.io.files import watching_reads
from homophily.io.staging import Displaced, PathLike, check_writable, guard_of, guarding, refuse_folder, write_error
from homophily.report.folders.ownership import PAGE_WRITER, is_repeated, resembles, writer_of
from homophily.report.folders.record import PAGE, RECORD, Record, read_record
from homophily.support.errors import InputError
from homophily.support.feedback import note

_SHARE_A_PAGE = {"network", "cliques", "percolation"}
"""Their tables have different names and each stands alone, so they may share a folder. Its page is of the last run."""
_VARYING_FILES = {
    "generate": ("edges.csv", "nodes.csv", "edges.parquet", "nodes.parquet"),
    "population": ("population.csv", "population.parquet", "users.csv", "users.parquet", "residuals.csv", "usage.csv"),
    "percolation": ("percolation.png",),
}
"""What one run writes and the next may not. For `infer` and `study`, the record lists these."""


@contextmanager
def claim_folder(
    directory: PathLike, command: str, names: Iterable[str] = (), inputs: Iterable[Path] = ()
) -> Iterator[None]:
    """Guard every write into `directory` while the block runs, and refuse at once what would be refused then.

    Args:
        directory: The folder, which need not exist.
        command: Whose files these are.
        names: The files that are sure to be written. Others are checked when they are.
        inputs: Files that must not be replaced, beside those that `find_files` finds inside the block.
    """
    directory = Path(directory).expanduser()
    outer = guard_of(directory)
    claim = outer if isinstance(outer, _Claim) else _Claim(directory, command)
    claim.names |= dict.fromkeys(names)
    claim.inputs += inputs
    check_writable(directory)
    claim.check(claim.names)
    with guarding(directory, claim), watching_reads(claim.add_input):
        yield


@dataclass
class _Claim:
    directory: Path
    command: str
    names: dict[str, None] = field(default_factory=dict)
    inputs: list[Path] = field(default_factory=list)

    def add_input(self, path: Path) -> None:
        self.inputs.append(path)
        for name in self.names:
            self._refuse_input(self.directory / name, [path])

    def check(self, names: Iterable[str]) -> list[str]:
        """Refuse the files that may not be replaced, and return those that only resemble the command's own."""
        record, paths = read_record(self.directory), [self.directory / name for name in names]
        for path in paths:
            self._refuse_input(path, self.inputs)
        if record and self.directory / RECORD in paths and not self._may_replace(RECORD, record.command):
            raise self._taken(f"{self.directory} holds the results of", record.command)
        return [path.name for path in paths if os.path.lexists(path) and not self._is_own(path, record)]

    @contextmanager
    def __call__(self, finished: Mapping[str, Path]) -> Iterator[Displaced]:
        """The `Guard` of the folder."""
        unproven = [name for name in self.check(finished) if sha256(self.directory / name) != sha256(finished[name])]
        if unproven and not is_repeated(self.directory, dict(finished), self.command):
            raise self._foreign(self.directory / unproven[0])
        kept, stale = self._place_for(unproven), self._stale(finished)
        for path in finished.values():
            stamp(path, self.command)
        self.names |= dict.fromkeys(finished)
        yield {name: kept / name for name in unproven} | dict.fromkeys(stale)
        if unproven:
            note(f"Moved the earlier {', '.join(unproven)} to {kept}, in case you had made changes.")
        if stale:
            note(f"Deleted {', '.join(stale)} in {self.directory}, which only an earlier run wrote.")

    def _is_own(self, path: Path, record: Record | None) -> bool:
        """False if the file only resembles one of the command's. Any other is refused."""
        refuse_folder(path)
        if path.is_file() and not path.stat().st_mode & 0o222:
            raise write_error(path, "it is read-only")
        if (writer := writer_of(path, record)) is not None:
            if not self._may_replace(path.name, writer):
                raise self._taken(f"{path} is a result of", writer)
            return True
        if path.is_file() and not path.stat().st_size:
            return True  # Such as the file that `tempfile` makes for a caller to name.
        if not resembles(path, self.command, record):
            raise self._foreign(path)
        return False

    def _may_replace(self, name: str, writer: str) -> bool:
        both = {writer, self.command}
        return len(both) == 1 or PAGE_WRITER in both or (name in (PAGE, RECORD) and both <= _SHARE_A_PAGE)

    def _stale(self, finished: Mapping[str, Path]) -> list[str]:
        """The files of an earlier run that would pass for this one's. One that was edited or read is left alone."""
        record, names = read_record(self.directory), _VARYING_FILES.get(self.command, ())
        if record and RECORD in finished and self.command not in _SHARE_A_PAGE:
            names = tuple(name for name in record.tables if name == Path(name).name)
        paths = (self.directory / name for name in names if name not in finished and name not in self.names)
        own = (path for path in paths if writer_of(path, record) == self.command and path.stat().st_mode & 0o222)
        return [path.name for path in own if not any(_same_file(path, read) for read in self.inputs)]

    def _place_for(self, names: list[str]) -> Path:
        """The first folder `earlier-N` in which these files take the place of nothing else."""

        def has_room(folder: Path) -> bool:
            if os.path.lexists(folder) and not folder.is_dir():
                return False
            taken = (name for name in names if os.path.lexists(folder / name))
            return all((folder / n).is_file() and sha256(folder / n) == sha256(self.directory / n) for n in taken)

        return next(filter(has_room, (self.directory / f"earlier-{number}" for number in count(1))))

    def _refuse_input(self, path: Path, inputs: Iterable[Path]) -> None:
        if os.path.lexists(path) and (read := next((read for read in inputs if _same_file(path, read)), None)):
            alias = "" if os.path.abspath(read) == os.path.abspath(path) else f", which is {path}"
            raise InputError(
                f"The results in {self.directory} would overwrite the input {read}{alias}. Choose another folder."
            )

    def _taken(self, what: str, writer: str) -> InputError:
        return InputError(
            f"{what} `homophily {writer}`, which `homophily {self.command}` does not replace. Choose another folder."
        )

    def _foreign(self, path: Path) -> InputError:
        return InputError(
            f"{path} would be overwritten, and it is not a file that `homophily {self.command}` wrote, or no longer "
            "is. Move or delete it, or write somewhere else."
        )


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError, ValueError:
        return False
