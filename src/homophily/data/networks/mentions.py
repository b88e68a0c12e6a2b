"""The ids that ties, groups and contacts mention, and what they show about a table's columns and rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from homophily.data.ids import encoded_ids, text_keys
from homophily.data.totals import without_total_row
from homophily.io.labels import as_labels, as_text, encode_text, spell
from homophily.io.table import Table
from homophily.support.arrays import Bools, Ints, Labels
from homophily.support.codes import rank_codes


@dataclass(frozen=True, eq=False)
class Mentions:
    """`ids`, of any shape, are whole-number ids themselves, or else codes for `labels`."""

    ids: Ints
    labels: Labels | None = None

    @classmethod
    def coded(cls, codes: Ints, text: pa.Array) -> Mentions:
        """From codes for ids that are text, not all of which need occur."""
        codes, used = rank_codes(codes)
        text = text if len(used) == len(text) else text.take(used)
        numbers = whole_numbers(pd.Series(pd.arrays.ArrowExtensionArray(text)))
        return cls(codes, as_labels(text)) if numbers is None else cls(numbers[codes])

    @classmethod
    def of(cls, table: Table, columns: Sequence[str]) -> Mentions:
        """The ids in some columns, `[rows, columns]`. No cell may be empty."""
        if (numbers := all_whole_numbers(table, columns)) is not None:
            return cls(numbers)
        return cls.coded(*joint_codes(table, columns))

    def keys(self, most: int | None = None) -> pa.Array:
        """The distinct ids as `keys_of` gives them; from about `most` mentions, if that is set."""
        some = np.unique(self.ids.ravel()[:: 1 + self.ids.size // most if most else 1])
        return text_keys(as_text(some if self.labels is None else self.labels[some]))

    def includes(self, cell: object) -> bool:
        """Whether a cell's value is among the ids."""
        (key,) = text_keys(pa.array([spell(cell)])).to_pylist()
        if self.labels is not None:
            return bool(among(pa.array([key]), self.keys())[0])
        return bool(re.fullmatch(r"-?[0-9]{1,19}", key) and (self.ids == int(key)).any())


def whole_numbers(column: pd.Series) -> Ints | None:
    """A column as int64, if it is complete and that loses nothing, not even a leading zero."""
    if column.dtype.kind in "iuf":
        values = column.to_numpy(dtype=None if isinstance(column.dtype, np.dtype) or not column.hasnans else float)
        if values.dtype.kind == "i" or ((np.abs(values) < 2**53).all() and (values == np.round(values)).all()):
            return values.astype(np.int64, copy=False)
        return None
    if not isinstance(column.dtype, pd.ArrowDtype | pd.StringDtype) or column.hasnans:
        return None
    text = pa.array(column)
    try:
        text[:100].cast(pa.int64())
        if pc.any(pc.not_equal(text.filter(pc.starts_with(text, "0")), "0")).as_py():
            return None
        return np.asarray(text.cast(pa.int64()))
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        return None


def all_whole_numbers(table: Table, columns: Sequence[str]) -> Ints | None:
    """`whole_numbers` of several columns, `[rows, columns]`."""
    numbers = []
    for column in columns:
        if (whole := whole_numbers(table.frame[column])) is None:
            return None
        numbers.append(whole)
    return np.stack(numbers, axis=1)


def counts_rows(table: Table, column: str) -> bool:
    """Whether a column numbers the rows from 0 or 1, as far as the first show."""
    numbers = whole_numbers(table.head().frame[column])
    return numbers is not None and numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def joint_codes(table: Table, columns: Sequence[str], *, allow_missing: bool = False) -> tuple[Ints, pa.Array]:
    """Codes `[rows, columns]` for the ids in several columns, -1 where one is missing, and the ids as text."""
    coded = [encoded_ids(table, column, allow_missing=allow_missing, fold_case=False) for column in columns]
    joint, text = encode_text(pa.concat_arrays([labels for _, labels in coded]).to_pandas(), fold_case=False)
    parts = np.split(joint, np.cumsum([len(labels) for _, labels in coded]))
    return np.stack([np.append(part, -1)[codes] for part, (codes, _) in zip(parts, coded, strict=False)], axis=1), text


def sample(table: Table) -> Table:
    """Rows from all over a table: enough that two columns of ends share hundreds of ids, however sparse the ties."""
    return table.take(slice(None, None, 1 + len(table) // max(20_000, 30 * isqrt(len(table)))))


def keys_of(table: Table, *columns: str) -> pa.Array:
    """The distinct values of some columns, spelled so that ids which would match are equal."""
    keys = pc.unique(text_keys(pa.concat_arrays([pc.unique(as_text(table.frame[column])) for column in columns])))
    return keys.filter(pc.not_equal(keys, ""))


def node_keys(nodes: Table | None) -> pa.Array:
    """`keys_of` a node table's ids. None are known without one, or from a bare column of labels."""
    if nodes is None or nodes.repeats(column := nodes.id_column(distinct=True)):
        return pa.array([], pa.string())
    return keys_of(nodes, column)


def among(keys: pa.Array, others: pa.Array) -> Bools:
    """Which keys are among the others."""
    if len(others) > 10 * len(keys):  # Hash the few, not the many.
        others = others.filter(pc.is_in(others, keys))
    return np.array(pc.is_in(keys, others).to_numpy(zero_copy_only=False), dtype=bool)


def share_among(keys: pa.Array, others: pa.Array) -> float:
    """The share of keys that are among the others."""
    return float(among(keys, others).mean()) if len(keys) else 0.0


def without_row_of_sums(table: Table, nodes: Table | Mentions | None = None) -> Table:
    """Leave out a row of totals, but never one of `nodes` that happens to be called `Total`."""

    def is_node(word: str) -> bool:
        return nodes.includes(word) if isinstance(nodes, Mentions) else word.lower() in node_keys(nodes).to_pylist()

    return without_total_row(table, is_node)
