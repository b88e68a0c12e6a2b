"""Writing a folder of results, with `report.json`: the tables that a command wrote, and what else its report needs."""

import hashlib
import io
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from homophily.io.checksums import sha256
from homophily.io.labels import FORMULA
from homophily.io.output import csv_text
from homophily.io.staging import Writers
from homophily.support.errors import InputError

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
    files: dict[str, str] = field(default_factory=dict)
    """By name, the SHA-256 of each file that is not a table. Release 0.2.0 listed none."""

    def unchanged(self, directory: Path, name: str) -> bool:
        """Whether this run wrote the file, and it is still as written."""
        digest = self.files.get(name) or self.tables.get(name, {}).get("sha256")
        return digest is not None and (directory / name).is_file() and sha256(directory / name) == digest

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
    command: str,
    tables: Mapping[str, pd.DataFrame],
    page: str,
    *,
    more: Writers | None = None,
    inside: tuple[str, ...] = (),
    **about: Any,
) -> dict[str, Callable[[Path], object]]:
    """Writers of the tables, the page, `more` files, and then their record. Tables named in `inside` get no file."""
    contents, entries = {PAGE: page.encode()}, {}
    for name, frame in tables.items():
        text = csv_text(frame)
        columns = [(str(key), str(kind) if kind.kind in "iuf" else "str") for key, kind in frame.dtypes.items()]
        if name in inside:
            entries[name] = {"columns": columns, "csv": text}
        else:
            contents[name] = text.encode()
            entries[name] = {"columns": columns, "sha256": hashlib.sha256(contents[name]).hexdigest()}
    texts: Writers = {name: partial(Path.write_bytes, data=data) for name, data in contents.items()}
    writers = {**texts, **(more or {})}

    def write_record(path: Path) -> None:
        files = {name: sha256(path.with_name(name)) for name in writers if name not in tables}
        path.write_bytes(json.dumps(asdict(Record(command, entries, files=files, **about))).encode())

    return {**writers, RECORD: write_record}


def stored_file(path: Path, name: str, command: str) -> Path:
    """`path`, or its file `name` if it is a folder. A folder stands only for the last command that reported in it."""
    if not path.is_dir():
        return path
    if (record := read_record(path)) and record.command != command:
        older = f" Its {name} is from another run: to use that one, name {path / name}." * (path / name).exists()
        raise InputError(f"{path} holds the results of `homophily {record.command}`, not of {command}.{older}")
    return path / name


def file_name(source: object) -> str:
    """A file's name alone. Pages get passed around, and a full path would tell readers of the author's folders."""
    return Path(str(source)).name
