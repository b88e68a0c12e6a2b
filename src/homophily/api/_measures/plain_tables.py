"""A shortcut for a large wide table that plainly holds nothing but one region in each row.

Spelling out and sorting the regions' ids takes several times as long as the index, which has no use for them. Anything
that the full reader might merge, drop or refuse is left to it.
"""

import math
import string
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from homophily.data.slips import refuse_shares
from homophily.data.table import Table
from homophily.data.totals import refuse_total_level
from homophily.support.arrays import Floats

MANY_ROWS = 10_000
_PLAIN = (string.ascii_lowercase + string.digits + "_-").encode()
_LONGEST_ID = 64
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_TOTAL_WORDS = (b"tot", b"sum", b"all", b"gesamt")


def plain_counts(table: Table, region: str, counts: Sequence[str]) -> Floats | None:
    """The counts [regions, groups], or None if the table needs the full reader."""
    names = [table.column(name) for name in counts]
    if len(table) <= MANY_ROWS or len({*names, region}) <= len(names) or len(names) < 2:
        return None
    columns = [table.frame[name] for name in names]
    if not all(isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf" for column in columns):
        return None
    values = np.stack([column.to_numpy() for column in columns], dtype=float)
    sums = values.sum(1)
    whole = float(sums.sum())
    if not (math.isfinite(whole) and sums.min() > 0 and values.min() >= 0):
        return None
    if values.max(1).min() <= 100:  # They may be shares.
        alike = np.zeros(len(table), dtype=np.intp)
        refuse_shares(table.name, names, values.T, np.arange(len(table)), alike, alike)
    may_hold_a_total = math.isclose(2 * sums.max(), whole, rel_tol=1e-5) or values.max(1).sum() > 0.4 * whole
    if may_hold_a_total or not _plainly_distinct(table.frame[region]):
        return None
    refuse_total_level(table.name, "the columns of counts", np.array(counts, dtype=object), sums[None])
    return values.T


def _plainly_distinct(ids: pd.Series) -> bool:
    if isinstance(ids.dtype, np.dtype) and ids.dtype.kind in "iu":
        return _distinct(ids.to_numpy())
    try:
        text = pa.array(ids, from_pandas=True)
    except pa.ArrowException, TypeError:
        return False
    text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    if text.null_count or text.type not in (pa.string(), pa.large_string()):
        return False
    lengths = pc.binary_length(text).to_numpy()
    shortest, longest = int(lengths.min()), int(lengths.max())
    if not 0 < shortest <= longest <= _LONGEST_ID:
        return False
    if _all_digits(text):
        if shortest == longest and pc.all(pc.less(text[:-1], text[1:])).as_py():
            return True
    else:
        text = pc.ascii_lower(text)
        letters = text.buffers()[2].to_pybytes()
        if letters.translate(None, _PLAIN) or any(word[:1] in letters and word in letters for word in _TOTAL_WORDS):
            return False
    return _distinct(_hashes(text, longest))


def _all_digits(text: pa.Array) -> bool:
    """Of the whole buffer at once, which in a slice of a longer column may hold more than these ids."""
    letters = np.frombuffer(text.buffers()[2], np.uint8)
    return bool(ord("0") <= letters.min() and letters.max() <= ord("9"))


def _hashes(text: pa.Array, longest: int) -> np.ndarray:
    """A number for each id, the same for those that differ only in leading zeros."""
    words = -(-longest // 8)
    padded = np.frombuffer(pc.ascii_lpad(text, 8 * words, "0").buffers()[2], np.uint64, len(text) * words)
    hashes = padded[::words]
    for word in range(1, words):
        hashes = (hashes ^ (hashes >> np.uint64(32))) * _SCRAMBLE + padded[word::words]
    return hashes


def _distinct(numbers: np.ndarray) -> bool:
    return bool((numbers[1:] > numbers[:-1]).all() or np.diff(np.sort(numbers)).all())
