"""Matching the ids of one table to those of another, after spreadsheets have had their way with them."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from homophily.io.census_exports import PREFIX
from homophily.io.labels import as_labels, as_text, spell, tidy
from homophily.io.table import Table
from homophily.support.arrays import Ints, Labels
from homophily.support.errors import InputError
from homophily.support.wording import counted, listing

_ROUNDED = r"^\d([.,]\d+)?[eE]\+\d+$"


def text_keys(text: pa.Array) -> pa.Array:
    """What the spellings of one id share: `01001`, `1001.0`, `1,001` and `0500000US01001` all give `1001`."""
    if not pc.all(pc.ascii_is_decimal(text)).as_py():
        text = pc.replace_substring_regex(
            pc.utf8_lower(pc.utf8_normalize(tidy(text), "NFKC")), PREFIX + r"(\w+)$", r"\1"
        )
        grouped = pc.match_substring_regex(text, r"^\d{1,3}([,. ']\d{3})+$")
        text = pc.if_else(grouped, pc.replace_substring_regex(text, r"\D", ""), text)
    return pc.if_else(pc.ascii_is_decimal(text), pc.ascii_lpad(pc.ascii_ltrim(text, "0"), 1, "0"), text)


def id_keys(ids: Labels | Sequence[Any]) -> Labels:
    """`text_keys` for ids of any type."""
    return as_labels(text_keys(as_text(np.asarray(ids, dtype=object))))


def find_labels(wanted: Iterable[Any], available: Iterable[Any], *, names: tuple[str, str]) -> Ints:
    """The position of each wanted label among the available ones, or -1.

    Equal spellings match first. The rest match if they differ only in leading zeros, a decimal `.0`, padding or case,
    and only one label could be meant.

    Args:
        wanted: Labels or ids, which may repeat.
        available: Distinct ones.
        names: The sources of the two, for messages.
    """
    asked, offered = _spelled(wanted), _spelled(available)
    if not offered.is_unique:
        raise InputError(f"{names[1]} lists the id {listing(offered[offered.duplicated()].unique())} more than once.")
    found = offered.get_indexer(asked)
    left = np.flatnonzero(found < 0)
    if len(left) and len(offered):
        keys, offered_keys = (pd.Index(id_keys(labels), dtype=object) for labels in (asked[left], offered))
        repeated = offered_keys.duplicated()
        if (unclear := keys.isin(offered_keys[repeated])).any():
            at = unclear.argmax()
            raise InputError(
                f"The id {asked[left[at]]!r} of {names[0]} could be any of "
                f"{listing(offered[offered_keys == keys[at]])} in {names[1]}. Write the ids alike in both."
            )
        found[left] = np.append(np.flatnonzero(~repeated), -1)[offered_keys[~repeated].get_indexer(keys)]
    return found


def _spelled(labels: Iterable[Any]) -> pd.Index:
    index = pd.Index(labels if isinstance(labels, np.ndarray) else list(labels), dtype=object, tupleize_cols=False)
    return index if index.inferred_type == "string" else pd.Index(map(spell, index), dtype=object)


def match_ids(wanted: Labels | Sequence[Any], available: Labels | Sequence[Any], *, names: tuple[str, str]) -> Ints:
    """`find_labels` for ids, of which no two different ones may match the same."""
    codes, asked = pd.factorize(np.asarray(wanted, dtype=object), use_na_sentinel=False)
    found = find_labels(asked, available, names=names)
    if len(shared := np.flatnonzero(np.bincount(found + 1)[1:] > 1)):
        raise InputError(
            f"The ids {listing(asked[found == shared[0]])} of {names[0]} could both be "
            f"{list(available)[shared[0]]!r} in {names[1]}. Write the ids alike in both."
        )
    return found[codes]


def find_groups(wanted: Collection[Any], groups: Collection[Any], name: str) -> Ints:
    """`find_labels` for the labels in the option `name`, all of which must be among the groups."""
    found = find_labels(wanted, groups, names=(name, "the groups"))
    if unknown := [spell(label) for label, place in zip(wanted, found, strict=True) if place < 0]:
        raise InputError(f"{name} has {listing(unknown)}, but the groups are {listing(groups, 20)}.")
    return found


def labels_by_id(
    table: Table, listed: Labels, wanted: Labels, columns: Sequence[str], source: str
) -> dict[str, Labels]:
    """Some columns' labels for each region `wanted` by `source`. All must be among `listed`, the ids of the rows."""
    rows = match_ids(wanted, listed, names=(source, table.name))
    if len(absent := wanted[rows < 0]):
        raise InputError(f"{table.name} lacks {counted(len(absent), 'region')} of {source}: {listing(absent)}.")
    coded = {name: table.take(rows).codes(name) for name in columns}
    return {name: labels[codes] for name, (codes, labels) in coded.items()}


def encoded_ids(
    table: Table, column: str, *, allow_missing: bool = False, fold_case: bool = True
) -> tuple[Ints, pa.Array]:
    """The codes and labels of a column of ids. Marks for a missing value count only among numbers."""
    codes, labels = table.encoded(column, allow_missing=allow_missing, fold_case=fold_case, ids=True)
    refuse_rounded(table, column, codes, labels)
    return codes, labels


def refuse_rounded(table: Table, column: str, codes: Ints, ids: pa.Array) -> None:
    """Refuse ids that a spreadsheet has rounded, such as 6.06E+09."""
    if not pc.all(pc.ascii_is_alnum(ids)).as_py() and len(ids):
        rounded = pc.indices_nonzero(pc.match_substring_regex(ids, _ROUNDED))
        if len(rounded):
            reason = "is an id that a spreadsheet has rounded. Export the ids again, as text"
            raise table.refusal(int((codes == rounded[0].as_py()).argmax()), table.column(column), reason)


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
