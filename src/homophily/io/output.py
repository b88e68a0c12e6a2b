"""Writing results: never half a file, never a rounded number, never a cell that a spreadsheet would run."""

import gzip
import io
import json
import os
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from homophily.io.labels import FORMULA, as_text
from homophily.io.staging import PathLike as PathLike
from homophily.io.staging import atomic_file as atomic_file
from homophily.io.staging import write_files as write_files
from homophily.support.arrays import Floats
from homophily.support.errors import InputError
from homophily.support.wording import listing

TABLE_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".json", ".parquet")


def _guarded(text: pa.Array) -> pa.Array:
    is_number = pc.match_substring_regex(text, r"^[+-]\d*\.?\d+([eE][+-]?\d+)?$")
    return pc.if_else(is_number, text, pc.replace_substring_regex(text, f"(?s)^{FORMULA}", r"'\0"))


def _csv_column(column: pd.Series) -> pa.Array:
    """Numbers as they are, and anything else as guarded text. The work on text is done on the distinct values."""
    if column.dtype.kind not in "iuf":
        codes, distinct = pd.factorize(column.map(str, na_action="ignore") if column.dtype == object else column)
        text = _guarded(as_text(np.asarray(distinct, dtype=object)))
        empty = np.append(pc.binary_length(text).to_numpy() == 0, True)[codes]
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=empty), text)
    numbers = pa.array(column, from_pandas=True)
    if column.dtype.kind == "f" and _all_whole(column.to_numpy(float, na_value=np.nan)):
        # Arrow writes 2.0 as 2, and a column of nothing else would be read back as whole numbers.
        return pc.replace_substring_regex(numbers.cast(pa.string()), r"^(-?\d+)$", r"\1.0")
    return numbers


def _all_whole(values: Floats) -> bool:
    """Whether no value has a fraction, and some are small enough to be written without an exponent."""
    return not (np.trunc(values) != values)[~np.isnan(values)].any() and bool((np.abs(values) < 1e15).any())


def _write_csv(frame: pd.DataFrame, file: Any, separator: str) -> None:
    """Arrow quotes all text or none. A semicolon needs quotes too, since many spreadsheets split cells at it."""

    def quoting(*texts: pa.Array) -> str:
        special = f'["\r\n;{separator}]'
        return "needed" if any(pc.match_substring_regex(text, special).true_count for text in texts) else "none"

    names = _guarded(pa.array(map(str, frame.columns), pa.string()))
    columns = [_csv_column(column) for _, column in frame.items()]
    texts = [column.dictionary for column in columns if isinstance(column, pa.DictionaryArray)]
    options = pa.csv.WriteOptions(
        delimiter=separator, quoting_header=quoting(names), quoting_style=quoting(*texts), batch_size=2**16
    )
    pa.csv.write_csv(pa.table(columns, names=names.to_pylist()), file, options)


def csv_text(frame: pd.DataFrame, *, separator: str = ",") -> str:
    """A frame as CSV, at full precision and without its index. Text such as `=1+1` is written as `'=1+1`."""
    buffer = io.BytesIO()
    _write_csv(frame, buffer, separator)
    return buffer.getvalue().decode()


def json_text(frame: pd.DataFrame) -> str:
    """A frame as a JSON list of records, at full precision. Missing values are null, infinite ones "inf"."""
    plain = frame.astype(object).where(frame.notna(), None).replace({np.inf: "inf", -np.inf: "-inf"})
    records = (json.dumps(record, default=_plain, ensure_ascii=False) for record in plain.to_dict("records"))
    return "[" + ",\n ".join(records) + "]\n"


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def write_csv(frame: pd.DataFrame, path: PathLike, *, separator: str = ",") -> None:
    """Write `csv_text` atomically, gzipped if the name ends in `.gz`."""
    with atomic_file(path) as temporary, temporary.open("wb") as file:
        if temporary.suffix.lower() == ".gz":
            with gzip.GzipFile(fileobj=file, mode="wb", compresslevel=3, mtime=0) as packed:
                _write_csv(frame, packed, separator)
        else:
            _write_csv(frame, file, separator)


def table_suffix(path: PathLike) -> str:
    """The format that a file's name asks for. Call it before long work, to refuse a bad name early."""
    suffix = next((suffix for suffix in TABLE_SUFFIXES if os.fspath(path).lower().endswith(suffix)), None)
    if suffix is None:
        raise InputError(f"Cannot tell which format to write {path} in. End its name in {listing(TABLE_SUFFIXES, 9)}.")
    return suffix


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    """Write a frame atomically as CSV, TSV (either perhaps gzipped), JSON or Parquet, by the suffix of `path`."""
    suffix = table_suffix(path)
    if suffix not in (".json", ".parquet"):
        write_csv(frame, path, separator="\t" if suffix.startswith(".tsv") else ",")
        return
    with atomic_file(path) as temporary:
        if suffix == ".json":
            temporary.write_text(json_text(frame), encoding="utf-8")
        else:
            frame.to_parquet(temporary, index=False)
