"""Writing a folder of results, with `report.json`: the tables that a command wrote, and what else its report needs."""

import hashlib
import io
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from homophily.io.labels import FORMULA
from homophily.io.output import csv_text, write_files

RECORD, PAGE = "report.json", "report.html"


@dataclass(frozen=True)
class Record:
    """One run of a command."""

    command: str
    tables: dict[str, dict[str, Any]]
    """By file name: its `sha256` and its `columns` with their types. One that has no file holds its own `csv`."""
    show: str = ""
    scope: str = ""
    settings: dict[str, Any] = field(default_factory=dict)

    def unchanged(self, directory: Path, name: str) -> bool:
        """Whether this run wrote the file, and it is still as written."""
        path = directory / name
        return name in self.tables and path.is_file() and _digest(path.read_bytes()) == self.tables[name].get("sha256")

    def read(self, directory: Path, name: str) -> pd.DataFrame:
        """A table exactly as it was before it was written: labels such as `NA`, `01` and `=1+1` stay as they are."""
        entry = self.tables[name]
        types = dict(entry["columns"])
        source = io.StringIO(entry["csv"]) if "csv" in entry else directory / name
        frame = pd.read_csv(source, header=0, names=list(types), dtype=str, na_filter=False)
        for column, kind in types.items():
            if kind == "str":
                frame[column] = frame[column].str.replace(f"(?s)^'({FORMULA})", r"\1", regex=True)
            else:
                frame[column] = pd.Series([float(cell or "nan") for cell in frame[column]], dtype=float).astype(kind)
        return frame


def read_record(directory: Path) -> Record | None:
    """The folder's record, if it has one of ours."""
    try:
        return Record(**json.loads((directory / RECORD).read_bytes()))
    except OSError, ValueError, TypeError:
        return None


def recorded_files(
    command: str, tables: Mapping[str, pd.DataFrame], page: str, *, inside: tuple[str, ...] = (), **about: Any
) -> dict[str, Callable[[Path], object]]:
    """Writers, for `write_files`, of the tables, the page and their record. Tables named in `inside` get no file."""
    contents, entries = {}, {}
    for name, frame in tables.items():
        text = csv_text(frame)
        columns = [(str(key), str(kind) if kind.kind in "iuf" else "str") for key, kind in frame.dtypes.items()]
        if name in inside:
            entries[name] = {"columns": columns, "csv": text}
        else:
            contents[name] = text.encode()
            entries[name] = {"columns": columns, "sha256": _digest(contents[name])}
    contents |= {PAGE: page.encode(), RECORD: json.dumps(asdict(Record(command, entries, **about))).encode()}
    return {name: partial(Path.write_bytes, data=data) for name, data in contents.items()}


def check_folder(directory: Path) -> None:
    """Refuse a folder that cannot be written before the long work, not after it."""
    directory = directory.expanduser()
    made = [folder for folder in (directory, *directory.parents) if not folder.exists()]
    write_files(directory, {})
    for folder in made:
        folder.rmdir()


def replace_results(directory: Path, writers: Mapping[str, Callable[[Path], object]], optional: Iterable[str]) -> None:
    """Write all of the files or none, then delete the `optional` tables that only an earlier run wrote.

    Those would pass for this run's. A file that the user made or edited is not ours to delete.
    """
    earlier = read_record(directory)
    stale = [name for name in optional if name not in writers and earlier and earlier.unchanged(directory, name)]
    write_files(directory, writers)
    for name in stale:
        (directory / name).unlink(missing_ok=True)


def file_name(source: object) -> str:
    """A file's name alone. Pages get passed around, and a full path would tell readers of the author's folders."""
    return Path(str(source)).name


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
