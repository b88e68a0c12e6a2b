"""Node tables, and finding in them the people that ties, groups and contacts mention."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from homophily.data.ids import match_ids, unique_ids
from homophily.data.networks.label_lines import as_line_numbers, is_bare_labels, numbered, read_label_lines
from homophily.data.networks.mentions import Mentions, among, counts_rows, keys_of, whole_numbers, without_row_of_sums
from homophily.data.networks.tie_properties import HasTies
from homophily.io.files import is_path
from homophily.io.graph_files import read_node_attributes
from homophily.io.labels import as_labels, as_text, spell, tidy
from homophily.io.layout import column_key
from homophily.io.missing import Missing, is_missing
from homophily.io.table import Table, TableInput, read_table
from homophily.support.arrays import Ints, Labels
from homophily.support.codes import look_up, rank_codes
from homophily.support.errors import InputError
from homophily.support.feedback import account, note
from homophily.support.wording import counted, listing

_ID_WORDS = {"id", "node", "vertex", "name", "user", "person"}
_SAVED_COUNTERS = ("X", "...1", "level_0")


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
    missing: tuple[str, ...] | None = None
    from_file: bool = False
    """Whether the labels came from a file, in which `NA` may mark a missing value."""

    @property
    def table(self) -> Table:
        """The nodes as a `Table`, for reading a column as numbers or resolving its name."""
        frame = self.nodes.set_axis([spell(column) for column in self.nodes.columns], axis=1)
        name = f"the node table of {self.source}"
        if self.node_file is not None and len(self.node_file.rows) == len(frame):
            name, frame = self.node_file.name, frame.set_axis(self.node_file.rows)
        elif self.node_file is not None:
            name = f"the node table made from {self.node_file.name}"
        has_header = not {"column1", "column2"} & set(frame.columns)
        return Table(name, frame, has_header=has_header, from_file=self.from_file, missing=self.missing)

    def labels(self, column: str) -> tuple[Ints, Labels]:
        """Each node's code in a column (-1 where it has no label), and the labels in natural order."""
        return self.table.codes(column, allow_missing=True)

    def give_account(self, ties: str, details: list[str]) -> None:
        """Say in one line what was read: so many `ties`, the `details` of how, and the nodes' columns."""
        ids, *labels = self.nodes.columns
        if self.node_file is not None:
            details = [*details, f"ids of nodes from {str(ids)!r} in {self.node_file.name}"]
        details = [*details, f"labels {listing(labels, 8)}" if labels else "no labels"]
        account(f"{self.source}: {ties} among {counted(len(self.nodes), 'node')}; {'; '.join(details)}.")


def read_nodes(source: TableInput | None, missing: Missing) -> Table | None:
    """A node table as it stands. Its header and its column of ids are settled by the ties; see `find_people`."""
    if source is None:
        return None
    if is_path(source):
        if declared := read_node_attributes(source):
            return read_table(Table(*declared), role="nodes", missing=missing)
        source = read_label_lines(source) or source
    return read_table(source, role="nodes", header=None, names=("id", "name", "node", "label"), missing=missing)


def settled(nodes: Table, mentions: Mentions) -> Table:
    """A node table without a row of totals. A doubtful first row is its header, unless it is like a node's row."""
    if is_bare_labels(nodes):
        return nodes
    if nodes.header_in_doubt:
        first, rest = nodes.take([0]), nodes.take(slice(1, None))
        recurs = any(among(keys_of(first, name), keys_of(rest, name)).any() for name in nodes.columns)
        if len(rest) and not recurs and not mentions.includes(first.text(nodes.id_column(distinct=True))[0]):
            nodes = nodes.with_header()
    return without_row_of_sums(replace(nodes, header_in_doubt=False), mentions)


def node_frame(nodes: Table) -> pd.DataFrame:
    """The cells of a table whose ids are first: a file's numbers as numbers, and the user's missing marks empty."""
    frame = nodes.frame.copy(deep=False)
    for place, name in enumerate(nodes.columns):
        if place and nodes.missing:
            codes, labels = nodes.encoded(name, allow_missing=True, fold_case=False, ids=True)
            frame[name] = frame[name].mask(np.append(is_missing(labels, nodes.missing), True)[codes])
        if isinstance(frame[name].dtype, pd.ArrowDtype) and nodes.from_file:
            frame[name] = _typed(replace(nodes, frame=frame), name)
    return frame.reset_index(drop=True)


def _typed(table: Table, name: str) -> Any:
    """A column of a file as numbers, unless that would lose a leading zero, a digit, or what tells 1.1 from 1.10."""
    if (whole := whole_numbers(table.frame[name])) is not None:
        return whole
    if table.head().is_numeric(name):
        spellings = pc.unique(tidy(pc.unique(as_text(table.frame[name]))))
        spellings = spellings.filter(~is_missing(spellings, ids=True))
        with suppress(InputError):
            values = table.numbers(name, allow_missing=True)
            is_code = pc.any(pc.match_substring_regex(spellings, r"^0\d|^\d{16}|[^\d.,eE+-]")).as_py()
            if not is_code and pd.Series(values).nunique() == len(spellings):
                is_whole = (np.abs(values) < 2**53).all() and (values % 1 == 0).all()
                return values.astype(np.int64) if is_whole else values
    codes, labels = table.encoded(name, allow_missing=True, fold_case=False, ids=True)
    return np.append(as_labels(labels), np.array([None]))[codes]


def find_people(mentions: Mentions, nodes: Table | None, source: str) -> tuple[Ints, pd.DataFrame, NodeFile | None]:
    """Turn ids into row numbers of the node frame. People whom the node table lacks are added, without labels.

    Args:
        mentions: The ids.
        nodes: The node table, if there is one.
        source: Where the ids come from, for messages.
    """
    ids, labels = mentions.ids, mentions.labels
    if nodes is None:
        rows, distinct = rank_codes(ids) if labels is None else (ids, labels)
        return rows, pd.DataFrame({"id": distinct}), None
    if is_bare_labels(nodes := settled(nodes, mentions)):
        ids, labels = ids if labels is None else as_line_numbers(labels, nodes, source)[ids], None
        nodes = numbered(nodes, ids)
    else:
        nodes = _ids_first(nodes, mentions)
    frame = node_frame(nodes)
    known = whole_numbers(frame.iloc[:, 0])
    if labels is None and known is not None and pd.Index(known).is_unique:
        rows = look_up(ids, known)
        if not rows.size or rows.min() >= 0:
            return rows, frame, NodeFile.of(nodes)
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
    frame = _with_strangers(frame, strangers, rows, nodes.name, source) if len(strangers) else frame
    return rows, frame, NodeFile.of(nodes)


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


def _ids_first(nodes: Table, mentions: Mentions) -> Table:
    column = _id_column(nodes, mentions)
    if column == nodes.columns[0]:
        return nodes
    others = [name for name in nodes.columns if name != column and not nodes.head().is_row_number(name)]
    return replace(nodes, frame=nodes.frame[[column, *others]])


def _id_column(nodes: Table, mentions: Mentions) -> str:
    """The first column, unless another holds twice as many of the ids mentioned, or the first only counts the rows."""
    head = nodes.head()
    first, *others = [name for name in nodes.columns if not head.is_row_number(name)] or nodes.columns
    # R's and pandas' row names are ids only where no other column is.
    rivals = [name for name in [*others, nodes.columns[0]] if name != first and _could_be_ids(nodes, name)]
    if not rivals:
        return first
    wanted = mentions.keys(1000)
    known = {name: int(among(wanted, keys_of(nodes, name)).sum()) for name in [first, *rivals]}
    best = max(rivals, key=lambda name: (known[name], name != nodes.columns[0], _is_id_name(name)))
    if known[best] > 2 * known[first] or (head.repeats(first) and known[best] >= known[first]):
        return best
    if known[best] < known[first] or not counts_rows(nodes, first) or _is_id_name(first) or best == nodes.columns[0]:
        return first
    if _is_id_name(best) and (known[best] > known[first] or first in _SAVED_COUNTERS):
        return best
    if (known[best] == known[first] and not _is_id_name(best)) or (nodes.text(first) == nodes.text(best)).all():
        return first
    raise InputError(
        f"{nodes.name}: the ids of the ties fit both {first!r}, which counts the rows, and {best!r}. Make the right "
        "one the first column, and call it 'id'."
    )


def _could_be_ids(nodes: Table, name: str) -> bool:
    column = nodes.frame[name]
    if nodes.head().repeats(name) or (column.dtype.kind == "f" and whole_numbers(column) is None):
        return False
    return not nodes.repeats(name)


def _is_id_name(name: str) -> bool:
    return column_key(name).rpartition("_")[2] in _ID_WORDS or name.endswith(("ID", "Id"))
