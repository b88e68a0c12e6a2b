"""Delimited text: its encoding, its separator and its cells."""

import codecs
import csv
import io
import re
from collections import Counter
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from homophily.io.files import File
from homophily.io.layout import COMMENT_MARKS, FOOTNOTE, SAMPLE_ROWS, TableLayout
from homophily.support.errors import InputError
from homophily.support.wording import counted, listing

SAMPLE_BYTES = 120_000
_BLOCK_BYTES = 1 << 22
_SEPARATORS = ("\t", ";", "|", ",", " ")
_DECLARED = re.compile(r'"?sep=([^\w"\r\n])"?\s', re.ASCII)
"""Excel's first line that names the separator."""
_SIGNATURES = {
    b"PK\x03\x04": "a zip archive or an Excel workbook",
    b"\xd0\xcf\x11\xe0": "an Excel 97 workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF": "a PDF document",
    b"PAR1": "a Parquet file",
    b"<stata_dta>": "a Stata file",
    b"$FL2": "an SPSS file",
    b"SQLite format": "an SQLite database or a GeoPackage",
    b"<!DOCTYPE html": "a web page",
    b"<html": "a web page",
    b"<?xml": "an XML document",
    b"version https://git-lfs": "a pointer to a file in Git LFS",
}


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


def read_text(file: File) -> bytes:
    """A text file in UTF-8."""
    return as_utf8(file.read(), file.name)


def read_delimited(file: File) -> bytes:
    """`read_text` for a file that should hold a table, and says what it holds otherwise."""
    data = file.read()
    for signature, kind in _SIGNATURES.items():
        if data.startswith(signature):
            raise InputError(f"{file.name} is {kind}, not a table in plain text. Does it have the right extension?")
    return as_utf8(data, file.name)


def find_separator(data: bytes) -> str:
    """The character that splits most of the first lines, into the same number of cells. A space stands for any run.

    The sniffers of `csv` and CleverCSV split Eurostat's tabs and `Lee, Ann` at commas, and the first gives up on rows
    of unequal length.
    """
    text = data[:SAMPLE_BYTES].decode(errors="ignore")
    if declared := _DECLARED.match(text):
        return declared[1]
    lines = re.sub(r'"[^"\n]*"', "x", text).splitlines()[:SAMPLE_ROWS]
    lines = [line for line in lines if line.strip() and not line.startswith(COMMENT_MARKS)]
    if lines and all(re.match(r"\s*\d+ +\d+(\s|$)", line) for line in lines):  # Edge lists may mix spaces and tabs.
        return " "

    def regularity(mark: str) -> float:
        splits = Counter(len(line.split()) - 1 if mark == " " else line.count(mark) for line in lines)
        unsplit = splits.pop(0, 0)
        if mark == " " and unsplit > splits.total() and re.search(r"[^\W\d]", "".join(lines)):
            return 0  # One column of labels, some of which hold a space.
        return (splits.total() + max(splits.values(), default=0)) * (0.45 if mark == " " else 1)

    return max(_SEPARATORS, key=regularity)


def without_padding(data: bytes, separator: str) -> bytes:
    """Text without the spaces that would make cells of their own, or hide a quotation mark from the parser."""
    if separator == " ":
        data = data.replace(b"\t", b" ")
        if data.startswith(b" ") or any(run in data for run in (b"  ", b"\n ", b" \n", b" \r")):
            return re.sub(rb"(?m)^ +| (?=[ \r\n]|$)", b"", data)
    elif b' "' in data[:SAMPLE_BYTES]:
        return re.sub(b"(?<=" + re.escape(separator.encode()) + b') +(?="[^"])', b"", data)
    return data


def split_rows(data: bytes, separator: str, name: str, limit: int | None = None) -> list[list[str]]:
    """The cells of each row, for a few rows or for rows of unequal length."""
    text = data.decode(errors="ignore")
    if "\0" in text:
        raise InputError(f"{name} holds NUL bytes, so it is no text table. Save it as CSV (UTF-8), xlsx or Parquet.")
    try:
        rows = list(islice(csv.reader(io.StringIO(text, newline=None), delimiter=separator), limit))
    except csv.Error as error:
        raise InputError(f"{name} cannot be split into cells ({error}). Is a quotation mark left open?") from error
    return [[], *rows[1:]] if _DECLARED.match(text) else rows


def first_rows(data: bytes, separator: str, name: str) -> list[list[str]]:
    """Enough rows to find the header by."""
    rows = split_rows(data[:SAMPLE_BYTES], separator, name, SAMPLE_ROWS)
    return rows[:-1] if len(data) > SAMPLE_BYTES and len(rows) > 2 else rows  # The last may be cut short.


def split_cells(
    data: bytes, layout: TableLayout, separator: str, name: str, *, only: list[str] | None = None
) -> pa.Table:
    """Whole lines of text as columns of text, with a row for each line below the header, even a blank one.

    Short rows end in empty cells, and long ones are refused. `only` names the columns wanted.
    """
    width, quoted = len(layout.names), b'"' in data
    spare = [f" {position}" for position in range(layout.spare)]  # No column's name starts with a space.
    names = layout.names + spare
    uneven: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven.append(row)
        return "skip"

    def parse(use_threads: bool) -> pa.Table:
        uneven.clear()
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                use_threads=use_threads, block_size=_BLOCK_BYTES, column_names=names, skip_rows_after_names=layout.skip
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=only and only + spare,
                check_utf8=not data.isascii(),
            ),
        )

    try:
        cells = parse(use_threads=len(data) > 2 * _BLOCK_BYTES)
        if any(row.number is None for row in uneven):  # Only one thread can number them.
            cells = parse(use_threads=False)
    except pa.ArrowInvalid as error:
        raise InputError(f"{name} cannot be split into cells ({error}). Is a quotation mark left open?") from error
    if uneven:
        places = np.array([row.number - layout.skip - 1 for row in uneven])
        rows = [_fitted(row.text, separator, width, f"{name}, row {row.number}") for row in uneven]
        cells = _inserted(cells, places, as_columns(rows, names).select(cells.column_names))
    for column in spare:
        if (row := pc.index(pc.not_equal(pc.utf8_trim_whitespace(cells[column]), ""), True).as_py()) >= 0:
            raise _too_long(
                f"{name}, row {layout.skip + row + 1}", list(cells[row:][:1].to_pylist()[0].values()), width
            )
    if quoted:
        _refuse_swallowed_rows(cells, layout, separator, name)
    return cells.drop_columns(spare)


def as_columns(rows: list[list[str]], names: list[str]) -> pa.Table:
    """Rows of any length as columns. Short rows end in empty cells."""
    columns = [[row[at] if at < len(row) else "" for row in rows] for at in range(len(names))]
    return pa.table([pa.array(column, pa.string()) for column in columns], names=names)


def _fitted(text: str, separator: str, width: int, where: str) -> list[str]:
    """The cells of a row that is shorter or longer than the others. A comment or a footnote is one cell."""
    row = next(iter(split_rows(text.encode(), separator, where)), [])
    if text.startswith(COMMENT_MARKS) or FOOTNOTE.match(text):
        return [separator.join(row)] if len(row) > width else row
    if any(map(str.strip, row[width:])):
        raise _too_long(where, row, width)
    return [*row[:-1], row[-1] + "\n"] if text.count('"') % 2 and separator in row[-1] else row


def _too_long(where: str, row: list[str], width: int) -> InputError:
    return InputError(
        f"{where}: {len(row)} cells where the table has {counted(width, 'column')} ({listing(row, 8)}). "
        "A value that holds the separator, such as 1,234, needs quotes."
    )


def _inserted(cells: pa.Table, places: np.ndarray, rows: pa.Table) -> pa.Table:
    """The table in which `rows` stand at `places`, and `cells` around them."""
    order = np.insert(np.arange(len(cells)), places - np.arange(len(places)), len(cells) + np.arange(len(places)))
    return pa.concat_tables([cells, rows]).take(order)


def _refuse_swallowed_rows(cells: pa.Table, layout: TableLayout, separator: str, name: str) -> None:
    """Refuse a cell of several lines that are whole rows of the table: a stray quotation mark has joined them."""
    separators = len(layout.names) + layout.spare - 1
    for column_name, column in zip(cells.column_names, cells.columns, strict=True):
        if not any(b"\n" in (chunk.buffers()[2] or pa.py_buffer(b"")).to_pybytes() for chunk in column.chunks):
            continue
        before = separator * layout.names.index(column_name) if column_name in layout.names else ""
        for row in pc.indices_nonzero(pc.match_substring(column, "\n")).to_pylist():
            lines = (before + column[row].as_py()).split("\n")[:-1]  # The last line goes on in the next cells.
            whole = sum(line.count(separator) == separators for line in lines)
            if 2 * whole > len(lines) and (separator in column[row].as_py() or not separators):
                raise InputError(
                    f"{name}, row {layout.skip + row + 1}: a quotation mark is opened and not closed in its line, so "
                    "the rows below it would become one cell."
                )
