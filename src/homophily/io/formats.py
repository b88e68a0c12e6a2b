"""One file in, columns out: delimited text, spreadsheets, JSON and Parquet."""

import io
import json
import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.csv

from homophily.io.census_exports import with_joined_ids, with_plain_ids
from homophily.io.files import File, as_utf8
from homophily.io.labels import spell
from homophily.io.layout import COMMENT_MARKS, FOOTNOTE, SAMPLE_ROWS, TableLayout, find_layout, sample_rows, split_rows
from homophily.io.sheet import Sheet, is_empty, without_filler
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import counted, listing

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
PARQUET = (".parquet", ".pq")
_BLOCK_BYTES = 1 << 22


def read_sheet(
    file: File, *, header: bool | None, keyed: bool = False, unwanted: re.Pattern[str] | None = None
) -> Sheet:
    """Read a whole file. Cells are text, except in Parquet. Columns with `unwanted` names may be left out."""
    if file.suffix in PARQUET:
        return _parquet(file)
    if file.suffix in SPREADSHEETS:
        sheet = _from_rows(spreadsheet_rows(file), file.name, header)
    elif file.suffix == ".json":
        sheet = _from_rows(_json_rows(file), file.name, header)
    else:
        data = as_utf8(file.read(), file.name)
        separator, sample = sample_rows(data, file.name, keyed=keyed)
        layout = find_layout(sample, file.name, header=header)
        only = [name for name in layout.names if not unwanted.fullmatch(name)] if unwanted else None
        # Arrow counts lines, not rows, when it skips the top of a file.
        plain_top = not any("\n" in "".join(row) for row in sample[: layout.skip])
        sheet = _sheet(split_cells(data, layout, separator, file.name, only=only, quick=plain_top), layout, separator)
    return with_plain_ids(without_filler(sheet, file.name), file.name)


def split_cells(
    data: bytes, layout: TableLayout, separator: str, name: str, *, only: list[str] | None = None, quick: bool = True
) -> pa.Table:
    """Delimited text as columns of text, one row for each line, even a blank one.

    Args:
        data: Whole lines.
        layout: The columns' names, and the rows to pass over.
        separator: What stands between cells.
        name: What messages call the text.
        only: The columns wanted; by default all.
        quick: Whether to try Arrow's reader, which needs rows of equal length.
    """
    quotes, padded = _quotes(data, separator)
    # Arrow takes a quotation mark after a space literally, and one that is never closed to the end of its block.
    if quick and not (quotes % 2 or padded):
        spare = [f" {position}" for position in range(layout.spare)]  # No column's name starts with a space.
        names = layout.names + spare
        options = {"column_names": names, "skip_rows": layout.skip, "use_threads": len(data) > 2 * _BLOCK_BYTES}
        with suppress(pa.ArrowInvalid):
            cells = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(**options, block_size=_BLOCK_BYTES),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values=quotes > 0),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    include_columns=only and only + spare,
                    check_utf8=not data.isascii(),
                ),
            )
            if all(is_empty(cells[name]) for name in spare):
                return cells.drop_columns(spare)
    rows = split_rows(as_utf8(data, name).decode(), separator, name)
    if quotes % 2 and any("\n" in cell for cell in rows[-1]):
        raise InputError(f"{name}, row {len(rows)}: a quotation mark is opened and never closed.")
    return _columns(rows, layout, name).select(only or layout.names)


def _quotes(data: bytes, separator: str) -> tuple[int, bool]:
    """The number of quotation marks, and whether a space stands between a separator and one."""
    if b'"' not in data:
        return 0, False
    codes = np.frombuffer(data, np.uint8)
    quote = codes == ord('"')
    after_space = np.flatnonzero(quote[2:] & (codes[1:-1] == ord(" ")))
    return int(np.count_nonzero(quote)), bool((codes[after_space] == ord(separator)).any())


def _from_rows(rows: list[list[str]], name: str, header: bool | None) -> Sheet:
    layout = find_layout(rows[:SAMPLE_ROWS], name, header=header)
    return _sheet(_columns(rows, layout, name), layout, None)


def _sheet(cells: pa.Table, layout: TableLayout, separator: str | None) -> Sheet:
    rows = range(layout.skip + 1, layout.skip + 1 + len(cells))
    return Sheet(cells, rows, separator, layout.has_header, layout.descriptions)


def _columns(rows: list[list[str]], layout: TableLayout, name: str) -> pa.Table:
    """Rows of any length as columns. Short rows end in empty cells; long ones are refused."""
    width, body = len(layout.names), rows[layout.skip :]
    for index, row in enumerate(body):
        if len(row) > width and any(map(str.strip, row[width:])):
            if not (row[0].startswith(COMMENT_MARKS) or FOOTNOTE.match(row[0])):
                raise InputError(
                    f"{name}, row {layout.skip + index + 1}: {len(row)} cells where the table has "
                    f"{counted(width, 'column')} ({listing(row, 8)}). A value that holds the separator needs quotes."
                )
            row = row[:1]
        if len(row) != width:
            body[index] = (row + [""] * width)[:width]
    columns = [pa.array([row[position] for row in body], pa.string()) for position in range(width)]
    return pa.table(columns, names=layout.names)


def spreadsheet_rows(file: File) -> list[list[str]]:
    """The cells, as text, of the visible sheet that has the most of them. Merged rows share their value."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.read()))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        merges = file.suffix != ".ods"  # Calamine cannot tell them there.
        sheets = [sheet for name in names if (sheet := book.get_sheet_by_name(name, load_merged_cells=merges)).height]
    except CalamineError as error:
        raise InputError(f"{file.name} cannot be read as a spreadsheet: {error}. Save it as xlsx or CSV.") from error
    if not sheets:
        raise InputError(f"{file.name} is empty.")
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if len(sheets) > 1:
        note(f"{file.name} has the sheets {listing(sheet.name for sheet in sheets)}; read {largest.name!r}.")
    assert largest.start is not None
    top, left = largest.start
    rows = [list(map(spell, row)) for row in [*[[]] * top, *largest.to_python()]]
    for (first, column), (last, end) in largest.merged_cell_ranges if merges else ():
        if column == end and top <= first and 0 <= column - left < largest.width:
            for row in rows[first + 1 : last + 1]:
                row[column - left] = rows[first][column - left]
    return rows


def _json_rows(file: File) -> list[list[str]]:
    """A list of rows, as the Census API replies, or a list of records."""
    try:
        rows = json.loads(as_utf8(file.read(), file.name))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is not valid JSON: {error}.") from error
    if isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows):
        names = list(dict.fromkeys(key for row in rows for key in row))
        rows = [names, *([row.get(name) for name in names] for row in rows)]
    if not isinstance(rows, list) or not rows or not all(isinstance(row, list) for row in rows):
        raise InputError(f"{file.name} must hold a list of rows, the first being the header, or a list of records.")
    return with_joined_ids([[spell(cell) for cell in row] for row in rows])


def _parquet(file: File) -> Sheet:
    from pyarrow import parquet

    try:
        cells = parquet.ParquetFile(pa.BufferReader(file.read())).read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.name} cannot be read as Parquet: {error}") from error
    index = [name for name in (cells.schema.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)]
    names = [name for name in dict.fromkeys([*index, *cells.column_names]) if not name.startswith("__index_level_")]
    return Sheet(cells.select(names), range(1, len(cells) + 1))
