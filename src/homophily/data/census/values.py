"""The numbers in the US Census Bureau's cells, and the annotations that stand in their place."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from homophily.io.labels import as_text
from homophily.io.table import Table
from homophily.support.arrays import Floats
from homophily.support.feedback import note

_UNAVAILABLE_CODES = (-222222222, -333333333, -666666666, -888888888, -999999999)
# An estimate that is controlled to an independent total has no sampling error.
_CONTROLLED, _CONTROLLED_CODE = "*****", -555555555
_ANNOTATIONS = pa.array([_CONTROLLED, "(X)", "N", "-", "**", "***", "null", ""])


def census_numbers(table: Table, columns: Sequence[str]) -> Floats:
    """Numbers `[columns, rows]`, with NaN where the Bureau gives an annotation in place of a value."""
    values, texts = np.empty((len(columns), len(table))), {}
    for at, column in enumerate(columns):
        cells = table.frame[column]
        if cells.dtype.kind in "iuf":
            values[at] = _decoded(table.numbers(column, allow_missing=True))
        else:
            texts[at] = as_text(cells)
    if not texts:
        return values
    # The Bureau's own spelling, with at most two decimals, is read once for each distinct value of all columns.
    coded = pa.concat_arrays(list(texts.values())).dictionary_encode()
    distinct, codes = _unannotated(coded.dictionary), coded.indices.to_numpy().reshape(len(texts), -1)
    plain = pc.match_substring_regex(distinct, r"^-?\d+(\.\d\d?)?$").fill_null(True)
    numbers = pc.if_else(plain, distinct, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    values[list(texts)] = _decoded(numbers)[codes]
    if not pc.all(plain).as_py():
        formatted = list(compress(texts, ~plain.to_numpy(zero_copy_only=False)[codes].all(axis=1)))
        bounds = {columns[at]: _as_bounds(_unannotated(texts[at]), table.name, columns[at]) for at in formatted}
        frame = pd.DataFrame({name: pd.arrays.ArrowExtensionArray(text) for name, text in bounds.items()})
        written = replace(table, frame=frame.set_axis(table.frame.index))
        values[formatted] = _decoded(written.matrix([columns[at] for at in formatted], allow_missing=True).T)
    return values


def _decoded(values: Floats) -> Floats:
    """Numbers without the large negative ones that stand for annotations in API replies."""
    return np.where(np.isin(values, _UNAVAILABLE_CODES), np.nan, np.where(values == _CONTROLLED_CODE, 0.0, values))


def _unannotated(text: pa.Array) -> pa.Array:
    text = pc.utf8_trim_whitespace(text)
    return pc.if_else(pc.is_in(text, _ANNOTATIONS), pc.if_else(pc.equal(text, _CONTROLLED), "0", None), text)


def _as_bounds(text: pa.Array, name: str, column: str) -> pa.Array:
    """Open-ended values, such as the median `250,000+`, as their bounds."""
    bounded = text.filter(pc.or_(pc.ends_with(text, "+"), pc.ends_with(text, "-")))
    if not len(bounded):
        return text
    note(f"{name}: open-ended values of {column}, such as {bounded[0].as_py()!r}, are read as their bounds.")
    return pc.replace_substring_regex(text, r"(\d)[+-]$", r"\1")
