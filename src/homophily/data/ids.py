"""Matching the ids of one table to those of another, after spreadsheets have had their way with them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from homophily.data.census_exports import PREFIX
from homophily.data.labels import as_labels, as_text, tidy
from homophily.data.table import Table
from homophily.data.wording import counted, listing
from homophily.support.arrays import Ints, Labels
from homophily.support.errors import InputError

_ROUNDED = r"^\d([.,]\d+)?[eE]\+\d+$"


def text_keys(text: pa.Array) -> pa.Array:
    """What the spellings of one id share: `01001`, `1001.0`, `1,001` and `0500000US01001` all give `1001`."""
    if not pc.all(pc.ascii_is_decimal(text)).as_py():
        text = pc.replace_substring_regex(pc.utf8_lower(tidy(text)), PREFIX + r"(\w+)$", r"\1")
        grouped = pc.match_substring_regex(text, r"^\d{1,3}([,. ']\d{3})+$")
        text = pc.if_else(grouped, pc.replace_substring_regex(text, r"\D", ""), text)
    return pc.if_else(pc.ascii_is_decimal(text), pc.ascii_lpad(pc.ascii_ltrim(text, "0"), 1, "0"), text)


def id_keys(ids: Labels | Sequence[Any]) -> Labels:
    """`text_keys` for ids of any type."""
    return as_labels(text_keys(as_text(np.asarray(ids, dtype=object))))


def match_ids(wanted: Labels | Sequence[Any], available: Labels | Sequence[Any], *, names: tuple[str, str]) -> Ints:
    """The position of each wanted id among the available ones, or -1.

    Equal spellings match first. The rest match if they differ only in leading zeros, a decimal `.0`, padding or case,
    and only one id could be meant.

    Args:
        wanted: Ids, which may repeat.
        available: Distinct ids.
        names: The sources of the two, for messages.
    """
    codes, asked = pd.factorize(np.asarray(wanted, dtype=object), use_na_sentinel=False)
    offered = pd.Index(np.asarray(available, dtype=object), dtype=object)
    if not offered.is_unique:
        raise InputError(f"{names[1]} lists the id {listing(offered[offered.duplicated()].unique())} more than once.")
    found = offered.get_indexer(pd.Index(asked, dtype=object))
    left = np.flatnonzero(found < 0)
    if len(left) and len(offered):
        keys, offered_keys = id_keys(asked[left]), pd.Index(id_keys(offered.to_numpy()), dtype=object)
        repeated = offered_keys.duplicated()
        unclear = pd.Index(keys, dtype=object).isin(offered_keys[repeated])
        if unclear.any():
            at = unclear.argmax()
            raise InputError(
                f"The id {asked[left[at]]!r} of {names[0]} could be any of "
                f"{listing(offered[offered_keys == keys[at]])} in {names[1]}. Write the ids alike in both."
            )
        found[left] = np.append(np.flatnonzero(~repeated), -1)[offered_keys[~repeated].get_indexer(keys)]
        _refuse_shared(found, asked, offered, names)
    return found[codes]


def labels_by_id(
    table: Table, listed: Labels, wanted: Labels, columns: Sequence[str], source: str
) -> dict[str, Labels]:
    """Some columns' labels for each region `wanted` by `source`. All must be among `listed`, the ids of the rows."""
    rows = match_ids(wanted, listed, names=(source, table.name))
    if len(absent := wanted[rows < 0]):
        raise InputError(f"{table.name} lacks {counted(len(absent), 'region')} of {source}: {listing(absent)}.")
    coded = {name: table.take(rows).codes(name) for name in columns}
    return {name: labels[codes] for name, (codes, labels) in coded.items()}


def _refuse_shared(found: Ints, asked: Labels, offered: pd.Index, names: tuple[str, str]) -> None:
    shared = np.flatnonzero(np.bincount(found + 1)[1:] > 1)
    if len(shared):
        raise InputError(
            f"The ids {listing(asked[found == shared[0]])} of {names[0]} could both be "
            f"{offered[shared[0]]!r} in {names[1]}. Write the ids alike in both."
        )


def encoded_ids(
    table: Table, column: str, *, allow_missing: bool = False, fold_case: bool = True
) -> tuple[Ints, pa.Array]:
    """The codes and labels of a column of ids, refusing those that a spreadsheet has rounded, such as 6.06E+09."""
    codes, labels = table.encoded(column, allow_missing=allow_missing, fold_case=fold_case)
    if not pc.all(pc.ascii_is_alnum(labels)).as_py() and len(labels):
        rounded = pc.indices_nonzero(pc.match_substring_regex(labels, _ROUNDED))
        if len(rounded):
            reason = "is an id that a spreadsheet has rounded. Export the ids again, as text"
            raise table.refusal(int((codes == rounded[0].as_py()).argmax()), table.column(column), reason)
    return codes, labels


def read_ids(table: Table, column: str, *, allow_missing: bool = False, fold_case: bool = True) -> tuple[Ints, Labels]:
    """`encoded_ids` with the labels as an array of `str`."""
    codes, labels = encoded_ids(table, column, allow_missing=allow_missing, fold_case=fold_case)
    return codes, as_labels(labels)


def refuse_mixed_zeros(ids: pa.Array, name: str) -> None:
    """Refuse distinct ids in natural order of which some are the same but for their leading zeros."""
    lengths = pc.binary_length(ids).to_numpy()
    steps = np.flatnonzero(lengths[1:] != lengths[:-1])
    if not len(steps):
        return
    one, other = ids.take(steps), ids.take(steps + 1)
    twins = pc.and_(pc.equal(pc.ascii_ltrim(one, "0"), pc.ascii_ltrim(other, "0")), pc.ascii_is_decimal(one))
    if pc.any(twins).as_py():
        raise InputError(
            f"{name} has both {listing(one.filter(twins)[:1])} and {listing(other.filter(twins)[:1])} as regions. If "
            "they are one, write them alike; if not, tell them apart by more than leading zeros."
        )


def unique_ids(table: Table, column: str, *, fold_case: bool = True) -> Labels:
    """Each row's id, where no id may be listed twice."""
    codes, labels = encoded_ids(table, column, fold_case=fold_case)
    if len(labels) < len(codes):
        row = int(pd.Index(codes).duplicated().argmax())
        earlier = table.where(int((codes == codes[row]).argmax())).removeprefix(f"{table.name}, ")
        raise table.refusal(row, table.column(column), f"is listed twice (also in {earlier})")
    return as_labels(labels.take(codes))
