"""One file in, columns out. A file's extension names its format, and each format has its library."""

import io
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import pandas as pd
import pyarrow as pa

from homophily.io.census_exports import with_joined_ids, with_plain_ids
from homophily.io.files import File
from homophily.io.labels import as_text, spell
from homophily.io.layout import SAMPLE_ROWS, TableLayout, distinct_names, find_layout
from homophily.io.missing import Missing, is_missing
from homophily.io.numerals import as_cell
from homophily.io.sheet import Sheet, without_filler
from homophily.io.spreadsheets import SPREADSHEETS, spreadsheet_rows
from homophily.io.text import (
    as_columns,
    find_separator,
    first_rows,
    read_delimited,
    read_text,
    split_cells,
    split_rows,
    without_padding,
)
from homophily.support.errors import InputError
from homophily.support.wording import listing

PARQUET = (".parquet", ".pq")
_UNSUPPORTED = {
    (".rds", ".rda", ".rdata"): "R's own format. Save the data frame with write.csv()",
    (".pkl", ".pickle"): "a Python pickle, which could run code. Load it yourself and pass the frame",
    (".pdf", ".doc", ".docx", ".html", ".htm", ".numbers"): "a document. Export its table as CSV or xlsx",
    (".tar", ".tgz", ".7z", ".rar"): "an archive of a kind that is not read. Unpack it first",
    (".db", ".sqlite", ".duckdb", ".mdb", ".accdb"): "a database. Export the table as CSV or Parquet",
    (".h5", ".hdf5", ".nc", ".npy", ".npz"): "a file of arrays. Load it yourself and pass a frame",
    (".px", ".ivt"): "a statistical office's own format. Download the table as CSV",
    (".kml", ".kmz", ".topojson", ".tif", ".tiff"): "a map of a kind that is not read. Save it as a GeoPackage",
    (".dbf", ".shx", ".prj"): "a part of a shapefile. Give the .shp file",
    (".graphml", ".gml", ".gexf", ".net", ".mtx", ".mat"): "a network, where a table is needed",
}


def is_delimited(file: File) -> bool:
    """Whether a file is read as plain text, as any is whose extension is not known."""
    known = (*_FRAMES, *SPREADSHEETS, ".json", *(suffix for suffixes in _UNSUPPORTED for suffix in suffixes))
    return file.suffix not in known


def read_sheet(
    file: File,
    *,
    header: bool | None,
    names: Collection[str] = (),
    separator: str | None = None,
    missing: Missing = None,
    unwanted: re.Pattern[str] | None = None,
) -> Sheet:
    """Read a whole file; see `read_table`. Columns with `unwanted` names may be left out."""
    if file.suffix in _FRAMES or (file.suffix == ".json" and b'"FeatureCollection"' in file.read(1000)):
        return _typed_sheet(file, missing)
    if is_delimited(file):
        data, separator = _delimited(file, separator)
        commas = separator == "," and not data.startswith(b'"')
        layout = find_layout(
            first_rows(data, separator, file.name), file.name, header=header, names=names, commas=commas
        )
        only = [name for name in layout.names if not unwanted.fullmatch(name)] if unwanted else None
        cells = split_cells(data, layout, separator, file.name, only=only)
    else:
        rows = read_rows(file, names)
        layout = _widened(find_layout(rows[:SAMPLE_ROWS], file.name, header=header, names=names), rows)
        cells, separator = as_columns(rows[layout.skip :], layout.names), None
    numbers = range(layout.skip + 1, layout.skip + 1 + len(cells))
    sheet = Sheet(cells, numbers, separator, layout.has_header, layout.descriptions, layout.header_in_doubt)
    return with_plain_ids(without_filler(sheet, file.name), file.name)


def read_rows(file: File, names: Collection[str] = (), *, separator: str | None = None) -> list[list[str]]:
    """The rows of a text file, sheet or JSON list, of any length and blank ones too. `names` pick the sheet."""
    for suffixes, what in _UNSUPPORTED.items():
        if file.suffix in suffixes:
            raise InputError(f"{file.name} is {what}.")
    if file.suffix in SPREADSHEETS:
        return spreadsheet_rows(file, names)
    if file.suffix == ".json":
        return _json_rows(file)
    return split_rows(*_delimited(file, separator), file.name)


def _delimited(file: File, separator: str | None) -> tuple[bytes, str]:
    data = read_delimited(file)
    separator = separator or find_separator(data)
    return without_padding(data, separator), separator


def _widened(layout: TableLayout, rows: list[list[str]]) -> TableLayout:
    """With a name for each cell of a sheet. Unlike in text, one beside the table cannot have shifted the others."""
    return replace(layout, names=distinct_names(layout.names + [""] * (max(map(len, rows)) - len(layout.names))))


def _json_rows(file: File) -> list[list[str]]:
    """A list of rows, as the Census API replies, or a list of records."""
    try:
        rows = json.loads(read_text(file))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is not valid JSON: {error}.") from error
    if isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows):
        names = list(dict.fromkeys(key for row in rows for key in row))
        rows = [names, *([row.get(name) for name in names] for row in rows)]
    if not isinstance(rows, list) or not rows or not all(isinstance(row, list) for row in rows):
        raise InputError(f"{file.name} must hold a list of rows, the first being the header, or a list of records.")
    return with_joined_ids([[as_cell(cell).encode(errors="replace").decode() for cell in row] for row in rows])


def _typed_sheet(file: File, missing: Missing) -> Sheet:
    """A file that knows its own columns and their types."""
    kind, read = _FRAMES.get(file.suffix, _FRAMES[".geojson"])
    try:
        found = read(file)
    except InputError, MemoryError:
        raise
    except Exception as error:  # These libraries raise many kinds of error on a damaged file.
        raise InputError(f"{file.name} cannot be read as {kind}: {error}") from error
    if isinstance(found, pa.Table):
        return Sheet(found, range(1, len(found) + 1))
    for name, labels in found.attrs.pop("labels", {}).items():
        found[name] = _labelled(found[name], labels, missing)
    shapes = found.geometry.array if hasattr(found, "crs") else None
    columns = {
        spell(name): pa.array(column) if column.dtype.kind in "iufb" else as_text(column)
        for name, column in found.items()
        if column.dtype.name != "geometry"
    }
    return Sheet(pa.table(columns), range(1, len(found) + 1), shapes=shapes)


def _extra(package: str, extra: str, file: File) -> Any:
    if find_spec(package) is None:
        raise InputError(f"Reading {file.name} needs {package}. Install it, or this package's extra `{extra}`.")
    return import_module(package)


def _parquet(file: File) -> pa.Table | pd.DataFrame:
    from pyarrow import parquet

    data = file.read()
    stored = parquet.ParquetFile(pa.BufferReader(data))
    if b"geo" in (stored.schema_arrow.metadata or {}) and find_spec("geopandas"):
        return import_module("geopandas").read_parquet(io.BytesIO(data))
    cells = stored.read()
    index = [name for name in (cells.schema.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)]
    return cells.select([n for n in dict.fromkeys([*index, *cells.column_names]) if not n.startswith("__index_level_")])


def _map(file: File) -> pd.DataFrame:
    geopandas = _extra("geopandas", "maps", file)
    path = f"/vsizip/{file.path.resolve()}/{file.member}" if file.member else file.path.resolve()
    source = file.read() if file.compression else path
    layers = geopandas.list_layers(source).dropna()["name"].tolist()
    if len(layers) > 1 and file.part is None:
        raise InputError(
            f"{file.name} has the layers {listing(layers, 20)}. Choose one, as in {file.path}#{layers[0]}."
        )
    return geopandas.read_file(source, layer=file.part)


def _stata(file: File) -> pd.DataFrame:
    with pd.read_stata(io.BytesIO(file.read()), iterator=True, convert_categoricals=False) as reader:
        frame, labels = reader.read(), reader.value_labels()
        names = zip(frame.columns, reader._lbllist, strict=True)  # pandas has no public way to a column's labels.
        frame.attrs["labels"] = {column: labels[name] for column, name in names if name in labels}
    return frame


def _spss(file: File) -> pd.DataFrame:
    frame, about = _extra("pyreadstat", "spss", file).read_sav(io.BytesIO(file.read()))
    frame.attrs["labels"] = about.variable_value_labels
    return frame


def _labelled(column: pd.Series, labels: Mapping[Any, str], missing: Missing) -> pd.Series:
    """The labels of the codes, if all have one. Codes that mark a missing value get none, and namesakes stay apart."""
    codes = column.dropna().unique()
    codes = codes[~is_missing(as_text(codes), missing)]
    if not len(codes) or not labels.keys() >= set(codes):
        return column
    uses = Counter(labels[code] for code in codes)
    return column.map({code: labels[code] + f" ({spell(code)})" * (uses[labels[code]] > 1) for code in codes})


_FRAMES: dict[str, tuple[str, Callable[[File], pa.Table | pd.DataFrame]]] = {
    **dict.fromkeys(PARQUET, ("Parquet", _parquet)),
    **dict.fromkeys((".feather", ".arrow"), ("Arrow", lambda file: pa.ipc.open_file(file.read()).read_all())),
    **dict.fromkeys((".sav", ".zsav"), ("an SPSS file", _spss)),
    **dict.fromkeys((".gpkg", ".geojson", ".shp"), ("a map", _map)),
    ".dta": ("a Stata file", _stata),
    ".sas7bdat": ("a SAS file", lambda file: pd.read_sas(io.BytesIO(file.read()), format="sas7bdat", encoding="infer")),
}
