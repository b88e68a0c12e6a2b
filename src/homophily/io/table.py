"""The one type through which every table is read, whether it came from files or from a frame."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from homophily.io.files import find_files, is_path, source_name
from homophily.io.formats import read_sheet
from homophily.io.labels import as_labels, as_text, encode_text, spell
from homophily.io.layout import column_key, distinct_names
from homophily.io.missing import Missing, UnclearMark, beside_numbers, is_missing, missing_marks
from homophily.io.numerals import UnclearNumber, parse_numbers
from homophily.io.sheet import Sheet
from homophily.support.arrays import Bools, Floats, Ints, Labels
from homophily.support.errors import InputError
from homophily.support.wording import listing

type TableInput = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | pd.DataFrame | Any
"""A path, a glob or a list of them; a pandas frame; or any frame that exports Arrow, such as one from Polars."""

_ID_NAME = re.compile(r"(\w+_)?(id|fips|geoid|geo_id|code)|region|zcta5?|zip|tract|county|nuts\d?|node")
_UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)?")


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns, read on request as labels or as numbers. Every error names the file, row and column.

    Attributes:
        name: What messages call the table.
        frame: The cells as they came. Its index holds each row's number in its file, or its label in the frame.
        separator: That of the text file, if it was one.
        has_header: If not, the columns are named `column1`, `column2`, ...
        descriptions: A second header row, by column.
        from_file: Whether the frame's index holds the rows' numbers in a file.
        header_in_doubt: Whether the first row, though taken for data, could be a header.
        missing: The marks for a missing value that the user has listed.
        geometry: The column of shapes, in a map.
    """

    name: str
    frame: pd.DataFrame
    separator: str | None = None
    has_header: bool = True
    descriptions: Mapping[str, str] = field(default_factory=dict)
    from_file: bool = False
    header_in_doubt: bool = False
    missing: tuple[str, ...] | None = None
    geometry: str | None = None

    @property
    def shapes(self) -> Any:
        """The GeoSeries of a map file or a GeoDataFrame; otherwise None."""
        if self.geometry not in self.frame:
            return None
        import geopandas

        return geopandas.GeoSeries(self.frame[self.geometry])

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns."""
        return tuple(self.frame.columns.tolist())

    def __len__(self) -> int:
        return len(self.frame)

    def _matches(self, name: object) -> list[str]:
        name = spell(name)
        if name in self.frame.columns:
            return [name]
        wanted = column_key(name) if self.has_header or not name.isdigit() else f"column{name}"
        return [column for column in self.columns if column_key(column) == wanted]

    def has(self, name: str) -> bool:
        """Whether there is such a column, in any case or padding."""
        return bool(self._matches(name))

    def find(self, *names: str) -> str | None:
        """The table's spelling of the first of these columns that it has."""
        return next((self.column(name) for name in names if self.has(name)), None)

    def column(self, name: str) -> str:
        """The table's own spelling of a column's name."""
        matches = self._matches(name)
        if not matches:
            raise InputError(f"{self.name} has no column {name!r}. Its columns are {listing(self.columns, 30)}.")
        if len(matches) > 1:
            raise InputError(f"{self.name} has several columns that could be {name!r}: {listing(matches)}.")
        twin = f"{matches[0]}.1"
        if twin in self.frame.columns and not self.frame[twin].equals(self.frame[matches[0]]):
            raise InputError(f"{self.name} has two columns named {name!r}, which differ. Rename or remove one.")
        return matches[0]

    def id_column(self, *, besides: Collection[str] = (), distinct: bool = False) -> str:
        """The column of ids: the first, not counting the row numbers that pandas and R save.

        Where the first is among `besides`, or repeats itself though ids must be `distinct`, it is the column with a
        usual name such as `id` or `fips`.
        """
        free = [column for column in self.columns if column not in besides]
        if not free:
            raise InputError(f"{self.name} has no column of ids. Its columns are {listing(self.columns, 30)}.")
        if len(free) > 1 and _ID_NAME.fullmatch(column_key(free[1])) and self.is_counter(free[0]):
            return free[1]
        first = next((column for column in self.columns if not self.is_row_number(column)), free[0])
        if first in free and not (distinct and self.repeats(first)):
            return first
        usual = [column for column in free if _ID_NAME.fullmatch(column_key(column))]
        return next((column for column in usual if not (distinct and self.repeats(column))), free[0])

    def repeats(self, name: str) -> bool:
        """Whether a value stands twice in a column, as far as its first rows show."""
        return bool(self.frame[name].iloc[:100_000].duplicated().any())

    def is_counter(self, name: str) -> bool:
        """Whether the first column counts the rows, under a name that pandas or R gives it on the way."""
        if name != self.columns[0] or name not in ("index", "level_0", "X", "...1") or self.has("Y"):
            return False
        start = self.head().text(name).tolist()
        return len(start) > 2 and start in ([str(row + base) for row in range(len(start))] for base in (0, 1))

    def is_row_number(self, name: str) -> bool:
        """Whether a column has no name and holds distinct whole numbers."""
        if not _UNNAMED.fullmatch(name):
            return False
        labels = self.codes(name, allow_missing=True)[1]
        return len(labels) == len(self) and all(label.isdigit() and label == str(int(label)) for label in labels)

    def where(self, row: int, column: str | None = None) -> str:
        """The place of a row (by position) or cell, for the start of a message."""
        label = self.frame.index[row]
        name, label = label if self.frame.index.names == ["file", "row"] else (self.name, label)
        return f"{name}, row {label}" + ("" if column is None else f", column {column!r}")

    def codes(self, name: str, *, allow_missing: bool = False, fold_case: bool = True) -> tuple[Ints, Labels]:
        """Each row's code and the labels, as text in natural order.

        Spellings that differ only in padding or, with `fold_case`, in case are one label. With `allow_missing`, an
        empty cell or a mark for a missing value has the code -1.
        """
        codes, labels = self.encoded(name, allow_missing=allow_missing, fold_case=fold_case)
        return codes, as_labels(labels)

    def encoded(
        self, name: str, *, allow_missing: bool = False, fold_case: bool = True, ids: bool = False
    ) -> tuple[Ints, pa.Array]:
        """`codes` with the labels left in Arrow, where many of them are checked faster. See `is_missing` for `ids`."""
        name = self.column(name)
        codes, labels = encode_text(self.frame[name], fold_case=fold_case)
        if not allow_missing and len(codes) and codes.min() < 0:
            raise InputError(f"{self.where(int(codes.argmin()), name)}: the cell is empty.")
        try:
            if allow_missing and (absent := is_missing(labels, self.missing, ids=ids, typed=not self.from_file)).any():
                return np.append(np.where(absent, -1, np.cumsum(~absent) - 1), -1)[codes], labels.filter(~absent)
        except UnclearMark:
            raise UnclearMark(f"{self.name}, column {name!r}") from None
        return codes, labels

    def text(self, name: str) -> Labels:
        """Each row's value as text without padding; marks for a missing value stay."""
        codes, labels = encode_text(self.frame[self.column(name)], fold_case=False)
        return np.append(as_labels(labels), "")[codes]

    def numbers(
        self, name: str, *, minimum: float | None = None, allow_missing: bool = False, strict: bool = True
    ) -> Floats:
        """A column as finite float64 numbers.

        Args:
            name: The column.
            minimum: The smallest value allowed.
            allow_missing: Whether an empty cell or a mark for a missing value is NaN, or an error.
            strict: If false, text that is no number, such as `(X)`, counts as an empty cell.
        """
        return self.matrix([name], minimum=minimum, allow_missing=allow_missing, strict=strict)[:, 0]

    def matrix(
        self, names: Sequence[str], *, minimum: float | None = None, allow_missing: bool = False, strict: bool = True
    ) -> Floats:
        """Columns of one kind `[rows, columns]`, as in `numbers`. All must use the same decimal mark."""
        names = [self.column(name) for name in names]
        values, marks = np.empty((len(names), len(self))), beside_numbers(self.missing) or ()
        cells = [self.frame[name] for name in names]
        written = [at for at, column in enumerate(cells) if column.dtype.kind not in "iufb"]
        for at in set(range(len(names))).difference(written):
            values[at] = cells[at].to_numpy(dtype=np.float64, na_value=np.nan)
        if written:
            parts = [as_text(cells[at]) for at in written]
            text = pa.concat_arrays(parts) if len(parts) > 1 else parts[0]
            try:
                parsed = parse_numbers(text, separator=self.separator, strict=strict, missing=marks)
                values[written] = parsed.reshape(len(written), -1)
            except UnclearNumber as unclear:
                at, row = divmod(unclear.row, len(self))
                raise self.refusal(row, names[written[at]], unclear.reason) from None
        if codes := [float(mark) for mark in marks if re.fullmatch(r"-?\d+(\.\d+)?", mark)]:
            values[np.isin(values, codes)] = np.nan
        faults = [(np.isinf(values) if allow_missing else ~np.isfinite(values), "is not a finite number")]
        if minimum is not None:
            faults.append((values < minimum, "is negative" if minimum == 0 else f"is below {minimum:g}"))
        for wrong, reason in faults:
            if wrong.any():
                row, at = np.argwhere(wrong.T)[0]
                raise self.refusal(row, names[at], reason)
        return values.T

    def is_numeric(self, name: str) -> bool:
        """Whether a column holds numbers and, apart from empty cells, nothing else."""
        try:
            return all(np.isfinite(part.numbers(name, allow_missing=True)).any() for part in (self.head(), self))
        except InputError:
            return False

    def refusal(self, row: int, column: str, reason: str) -> InputError:
        """The error for one cell: its place, its value and what is wrong with it."""
        value = spell(self.frame[column].iloc[row]).strip()
        return InputError(f"{self.where(row, column)}: " + (f"{value!r} {reason}." if value else "the cell is empty."))

    def take(self, rows: Ints | Bools | Sequence[int] | slice) -> Table:
        """Some rows, by position or by mask. They keep their numbers in messages."""
        return replace(self, frame=self.frame.iloc[rows])

    def with_header(self) -> Table:
        """The table whose first row has become its header."""
        names = distinct_names([spell(cell) for cell in self.frame.iloc[0]])
        return replace(self, frame=self.frame.iloc[1:].set_axis(names, axis=1), has_header=True, header_in_doubt=False)

    def head(self) -> Table:
        """The first rows, enough to judge a column by."""
        return self.take(slice(1000))


def read_table(
    source: TableInput,
    *,
    role: str,
    header: bool | None = True,
    names: Collection[str] = (),
    separator: str | None = None,
    missing: Missing = None,
) -> Table:
    """Open a table.

    Args:
        source: A path, glob, zip archive or list of paths; a frame; or a `Table`.
        role: What the table is for, such as "population". It names a frame in messages.
        header: Whether files have a header row; None to decide from their first rows.
        names: Columns that are expected. They pick the header among titles, and the sheet of a workbook.
        separator: That of text files, where the caller knows better than their first lines tell.
        missing: The user's marks for a missing value.
    """
    if isinstance(source, Table):
        table = source
    elif is_path(source):
        files = find_files(source, role=role)
        read = partial(read_sheet, header=header, names=names, separator=separator, missing=missing)
        sheets = {file.name: read(file) for file in files}
        table = join_sheets(source_name(source, role), sheets)
    else:
        geometry = getattr(source, "active_geometry_name", None) if hasattr(type(source), "crs") else None
        table = Table(source_name(source, role), _plain_frame(source, role), geometry=geometry)
    if not len(table) and table is not source:
        raise InputError(f"{table.name} has no rows.")
    return table if missing is None else replace(table, missing=missing_marks(missing))


def join_sheets(name: str, sheets: Mapping[str, Sheet]) -> Table:
    """One table from the sheets of one or more files that have the same columns."""
    (first_name, first), *_ = sheets.items()
    form: dict[str, Any] = {
        "separator": first.separator,
        "has_header": first.has_header,
        "descriptions": first.descriptions,
        "header_in_doubt": first.header_in_doubt,
        "geometry": None if first.shapes is None else "geometry",
    }
    if len(sheets) == 1:
        return Table(first_name, _frame(first), **form, from_file=True)
    spelling = {column_key(column): column for column in first.cells.column_names}
    frames = {}
    for file_name, sheet in sheets.items():
        columns = sheet.cells.column_names
        if sorted(map(column_key, columns)) != sorted(map(column_key, first.cells.column_names)):
            raise InputError(
                f"{file_name} has the columns {listing(columns, 10)}, "
                f"but {first_name} has {listing(first.cells.column_names, 10)}. To read one member of an archive, "
                "name it after #, as in data.zip#people.csv."
            )
        frame = _frame(sheet)
        frames[file_name] = frame if sheet is first else frame.rename(columns=lambda c: spelling[column_key(c)])
    return Table(name, pd.concat(frames, names=["file", "row"]), **form, from_file=True)


def _frame(sheet: Sheet) -> pd.DataFrame:
    """A sheet's cells by row number. Text stays in Arrow."""
    columns = {
        name: pd.arrays.ArrowExtensionArray(cells) if pa.types.is_string(cells.type) else cells.to_pandas().array
        for name, cells in zip(sheet.cells.column_names, sheet.cells.columns, strict=True)
    }
    shapes = {} if sheet.shapes is None else {"geometry": sheet.shapes}
    return pd.DataFrame(columns | shapes, pd.Index(sheet.rows), copy=False)


def _plain_frame(source: Any, role: str) -> pd.DataFrame:
    """A pandas frame with text for column names, whose named index levels have become its first columns."""
    if isinstance(source, pd.Series):
        source = source.to_frame() if source.name is not None else source.to_frame("value")
    if isinstance(source, pd.DataFrame):
        frame = pd.DataFrame(source, copy=False)
    elif hasattr(source, "__arrow_c_stream__"):
        frame = pa.table(source).to_pandas()
    else:
        try:
            frame = pd.DataFrame(source if isinstance(source, Mapping | list | np.ndarray) else 0)
        except ValueError as error:
            raise InputError(f"The {role} must be a path or a frame, not this {type(source).__name__}.") from error
    if not all(isinstance(column, str) for column in frame.columns.tolist()):
        frame = frame.set_axis([spell(column) for column in frame.columns], axis=1)
    if frame.columns.has_duplicates:
        raise InputError(f"The {role} frame repeats the column {listing(frame.columns[frame.columns.duplicated()])}.")
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    if levels:
        return frame.reset_index(levels).rename(columns=spell).reset_index(drop=True)
    if frame.index.name is None and pd.api.types.infer_dtype(frame.index) == "string" and "Unnamed: 0" not in frame:
        return frame.reset_index(names="Unnamed: 0")
    return frame
