"""Node tables, and finding in them the people that ties, groups and contacts mention."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from homophily.data.ids import encoded_ids, id_keys, match_ids, unique_ids
from homophily.data.networks.label_lines import as_line_numbers, is_bare_labels, numbered
from homophily.data.networks.tie_properties import HasTies
from homophily.data.totals import without_total_row
from homophily.io.files import is_path
from homophily.io.labels import as_labels, encode_text, spell
from homophily.io.table import Table, TableInput, read_table
from homophily.support.arrays import Ints, Labels
from homophily.support.codes import look_up, rank_codes
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import counted, listing


@dataclass(frozen=True, eq=False)
class NodeFile:
    """What messages call a node table that was given apart from the ties, and its rows."""

    name: str
    rows: pd.Index

    @classmethod
    def of(cls, nodes: Table | None) -> NodeFile | None:
        """That of a node table, if there is one."""
        return None if nodes is None else cls(nodes.name, nodes.frame.index)


class People(HasTies):
    """What networks, ready-made groups and contacts share: a frame of nodes, with their ids in its first column."""

    nodes: pd.DataFrame
    source: str
    node_file: NodeFile | None = None

    @property
    def table(self) -> Table:
        """The nodes as a `Table`, for reading a column as numbers or resolving its name."""
        frame = self.nodes.set_axis([spell(column) for column in self.nodes.columns], axis=1)
        name = f"the node table of {self.source}"
        if self.node_file is not None and len(self.node_file.rows) == len(frame):
            name, frame = self.node_file.name, frame.set_axis(self.node_file.rows)
        elif self.node_file is not None:
            name = f"the node table made from {self.node_file.name}"
        return Table(name, frame, has_header="column1" not in frame.columns)

    def labels(self, column: str) -> tuple[Ints, Labels]:
        """Each node's code in a column (-1 where it has no label), and the labels in natural order."""
        return self.table.codes(column, allow_missing=True)


def read_nodes(source: TableInput, *, missing: Sequence[Any] | None) -> Table:
    """A node table. Columns of a file that hold plain numbers become numeric, and the labels in `missing` empty."""
    table = without_total_row(read_table(source, role="nodes", header=None))
    if not is_path(source):
        return blank_out(table, missing or ())
    table = blank_out(table, missing) if missing is not None else _without_r_missing(table)
    return replace(table, frame=pd.DataFrame({name: _typed(table, name) for name in table.columns}, table.frame.index))


def blank_out(table: Table, missing: Sequence[Any], columns: Sequence[str] | None = None) -> Table:
    """Empty the cells that hold one of the `missing` labels, except among the ids."""
    labels = [spell(label) for label in ([missing] if isinstance(missing, str) else missing)]
    if not labels:
        return table
    if columns is None:
        columns = table.columns[table.columns.index(table.id_column()) + 1 :]
    frame = table.frame.copy(deep=False)
    for name in columns:
        frame[name] = frame[name].mask(pd.Index(table.text(name), dtype=object).isin(labels))
    return replace(table, frame=frame)


def _without_r_missing(table: Table) -> Table:
    """`NA` means "unknown" where it stands in several columns, one of them numeric, but never among country codes."""
    found = {}
    for name in table.columns[1:]:
        if table.frame[name].dtype.kind not in "iufbM" and (table.frame[name] == "NA").any():
            found[name] = [label for label in table.codes(name, allow_missing=True)[1] if label != "NA"]
    columns = [name for name, rest in found.items() if not (rest and all(len(v) == 2 and v.isalpha() for v in rest))]
    if len(columns) > 1 and any(all(v.replace(".", "").isdigit() for v in found[name]) for name in columns):
        note(f"{table.name}: 'NA' stands among numbers, so it is read as unknown in {listing(columns, 10)}.")
        return blank_out(table, ["NA"], columns)
    if columns:
        note(f"{table.name}: 'NA' in {listing(columns)} is a label like any other. If it means unknown, set `missing`.")
    return table


def _typed(table: Table, name: str) -> Any:
    column = table.frame[name]
    if not isinstance(column.dtype, pd.ArrowDtype):
        return column
    whole = whole_numbers(column)
    if whole is not None:
        return whole
    codes, labels = table.codes(name, allow_missing=True, fold_case=False)
    codelike = pc.match_substring_regex(pa.array(labels, pa.string()), r"^0\d|^\d{16}|[^\d.,eE+-]")
    if not pc.any(codelike).as_py() and table.is_numeric(name):
        values = table.numbers(name, allow_missing=True)
        if len(np.unique(values[codes >= 0])) == len(labels):  # Else codes such as 1.1 and 1.10 would merge.
            return values.astype(np.int64) if (np.abs(values) < 2**53).all() and (values % 1 == 0).all() else values
    return np.append(labels, np.array([None]))[codes]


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
        if pc.any(pc.and_(pc.starts_with(text, "0"), pc.not_equal(text, "0"))).as_py():
            return None
        return np.asarray(text.cast(pa.int64()))
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        return None


def mentioned_ids(table: Table, columns: Sequence[str]) -> tuple[Ints, Labels | None]:
    """The ids in some columns `[rows, columns]`: whole numbers themselves, or else codes and their labels."""
    wholes = [whole_numbers(table.frame[column]) for column in columns]
    if all(whole is not None for whole in wholes):
        return np.stack(wholes, axis=1), None  # type: ignore[arg-type]
    coded = [encoded_ids(table, column, fold_case=False) for column in columns]
    joint, text = encode_text(pa.concat_arrays([labels for _, labels in coded]).to_pandas(), fold_case=False)
    starts = np.cumsum([0, *(len(labels) for _, labels in coded)])
    ids = np.stack([joint[start + codes] for start, (codes, _) in zip(starts, coded, strict=False)], axis=1)
    numbers = whole_numbers(pd.Series(pd.arrays.ArrowExtensionArray(text)))
    return (ids, as_labels(text)) if numbers is None else (numbers[ids], None)


def find_people(ids: Ints, labels: Labels | None, nodes: Table | None, source: str) -> tuple[Ints, pd.DataFrame]:
    """Turn ids into row numbers of the node frame. People whom the node table lacks are added, without labels.

    Args:
        ids: Whole-number ids, or codes for `labels`, in any shape.
        labels: The text ids that the codes stand for, if they are codes.
        nodes: The node table, if there is one.
        source: Where the ids come from, for messages.
    """
    if nodes is None:
        rows, distinct = rank_codes(ids) if labels is None else (ids, labels)
        return rows, pd.DataFrame({"id": distinct})
    if is_bare_labels(nodes):
        ids, labels = ids if labels is None else as_line_numbers(labels, nodes, source)[ids], None
        nodes = replace(nodes, frame=numbered(nodes, ids))
    else:
        nodes = _ids_first(nodes, ids, labels)
    frame, known = nodes.frame.reset_index(drop=True), whole_numbers(nodes.frame.iloc[:, 0])
    if labels is None and known is not None and pd.Index(known).is_unique:
        rows = look_up(ids, known)
        if not rows.size or rows.min() >= 0:
            return rows, frame
        absent = rows < 0
        extra, strangers = rank_codes(ids[absent])
        rows[absent] = len(frame) + extra
    else:
        codes, distinct = rank_codes(ids) if labels is None else (ids, labels)
        distinct = distinct.astype(str).astype(object) if labels is None else distinct
        found = match_ids(distinct, unique_ids(nodes, nodes.columns[0], fold_case=False), names=(source, nodes.name))
        strangers = distinct[found < 0]
        found[found < 0] = len(frame) + np.arange(len(strangers))
        rows = found[codes]
    return rows, _with_strangers(frame, strangers, rows, nodes.name, source) if len(strangers) else frame


def _with_strangers(frame: pd.DataFrame, strangers: Any, rows: Ints, name: str, source: str) -> pd.DataFrame:
    if rows.min() >= len(frame):
        raise InputError(
            f"{source} and {name} have no id in common. The first has {listing(strangers[:3])}; the second has "
            f"{listing(frame.iloc[:3, 0])} in its first column, {frame.columns[0]!r}."
        )
    note(f"{name} lacks {counted(len(strangers), 'node')} of {source} ({listing(strangers)}); they have no labels.")
    extended = frame.reindex(range(len(frame) + len(strangers)))
    extended[frame.columns[0]] = np.concatenate([frame.iloc[:, 0].to_numpy(), strangers])
    return extended


def _ids_first(nodes: Table, ids: Ints, labels: Labels | None) -> Table:
    """The node table with its ids in the first column.

    They are in the first column or in one called `id`, whichever matches better; if neither matches at all, in any.
    """
    start = nodes.columns[:2] if nodes.is_counter(nodes.columns[0]) else ()
    usual = list(dict.fromkeys([*start, nodes.id_column(distinct=True), *filter(None, [nodes.find("id")])]))
    first = usual[0] if len(usual) == 1 else max(usual, key=lambda name: _known(nodes, name, ids, labels))
    if nodes.repeats(first):
        distinct = [name for name in nodes.columns if not nodes.repeats(name) and not nodes.is_row_number(name)]
        known = {name: _known(nodes, name, ids, labels) for name in [first, *distinct]}
        first = max(known, key=lambda name: known[name] * (2 if name == first else 1))
    if first == nodes.columns[0]:
        return nodes
    others = [name for name in nodes.columns if name != first and not nodes.head().is_row_number(name)]
    return replace(nodes, frame=nodes.frame[[first, *others]])


def _known(nodes: Table, column: str, ids: Ints, labels: Labels | None) -> int:
    """How many of the first ids mentioned are in a column."""
    some = ids.ravel()[:100]
    return len(set(id_keys(some if labels is None else labels[some])).intersection(id_keys(nodes.text(column))))
