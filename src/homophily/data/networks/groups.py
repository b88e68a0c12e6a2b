"""Ready-made groups of people, and contacts with a time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from homophily.data.networks.edge_tables import end_columns, time_column
from homophily.data.networks.nodes import NodeFile, People, find_people, mentioned_ids, read_nodes
from homophily.data.networks.tie_properties import NO_PROPERTIES, TieProperties, marked
from homophily.data.totals import without_total_row
from homophily.io.files import File, find_files, is_path, source_name
from homophily.io.formats import PARQUET
from homophily.io.layout import FOOTNOTE, column_key
from homophily.io.spreadsheets import SPREADSHEETS, spreadsheet_rows
from homophily.io.text import as_utf8, split_rows
from homophily.io.table import Table, TableInput, read_table
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import counted, listing

_GROUP_NAMES = ("group", "group_id", "clique", "hyperedge", "event", "team")
_MEMBER_NAMES = ("member", "member_id", "node", "node_id", "person", "person_id", "user", "user_id")


@dataclass(frozen=True, eq=False)
class Groups(People):
    """Group `k` has the distinct members `members[starts[k]:starts[k + 1]]`, which are row numbers of `nodes`."""

    members: Ints
    starts: Ints
    nodes: pd.DataFrame
    source: str
    node_file: NodeFile | None = None
    tie_properties: TieProperties = NO_PROPERTIES

    @property
    def sizes(self) -> Ints:
        """Each group's number of members."""
        return np.diff(self.starts)

    def take_ties(self, mask: Bools) -> Groups:
        """The same nodes, with only the groups that a mask marks."""
        kept = marked(mask, len(self.sizes))
        members, starts = self.members[np.repeat(mask, self.sizes)], np.append(0, self.sizes[kept].cumsum())
        return replace(self, members=members, starts=starts, tie_properties=self.tie_properties.take(kept))


@dataclass(frozen=True, eq=False)
class Contacts(People):
    """Contacts in order of time: `edges` `[m, 2]` are row numbers of `nodes`. Dates give `times` in seconds."""

    times: Floats
    edges: Ints
    nodes: pd.DataFrame
    source: str
    node_file: NodeFile | None = None
    tie_properties: TieProperties = NO_PROPERTIES

    def take_ties(self, mask: Bools) -> Contacts:
        """The same nodes, with only the contacts that a mask over `edges` marks."""
        kept = marked(mask, len(self.edges))
        properties = self.tie_properties.take(kept)
        return replace(self, times=self.times[kept], edges=self.edges[kept], tie_properties=properties)


def read_groups(
    source: TableInput,
    nodes: TableInput | None = None,
    *,
    columns: Sequence[str] | None = None,
    missing: Sequence[Any] | None = None,
) -> Groups:
    """Read groups of people. Someone listed twice in a group counts once; a group listed twice counts twice.

    Args:
        source: A file with one group per line, a list of lists of ids, or a table with a row per group and member.
        nodes: A node table, or a file whose line k holds the label of node k.
        columns: A table's group and member columns; by default `group` and `member`, or else the first two.
        missing: Labels of nodes that mean "unknown".
    """
    name = source_name(source, "groups")
    lists = _lists_of_members(source, name) if columns is None else None
    properties = NO_PROPERTIES
    if lists is not None:
        group = pc.list_parent_indices(lists).to_numpy()
        flat = (
            pd.arrays.ArrowExtensionArray(lists.flatten())
            if pa.types.is_string(lists.type.value_type)
            else lists.flatten().to_numpy(zero_copy_only=False)
        )
        table, member = Table(name, pd.DataFrame({"member": flat}, index=group + 1)), "member"
        if pa.types.is_string(lists.type.value_type):
            filled = (table.frame[member] != "").to_numpy(dtype=bool)
            table, group = table.take(filled), group[filled]
    else:
        table = without_total_row(read_table(source, role="groups", header=None))
        group_column, member = _group_columns(table, columns)
        group = table.codes(group_column, fold_case=False)[0]
        others = TieProperties.of(table, besides=[group_column, member]).table
        if others.columns:
            properties = TieProperties(others, np.unique(group, return_index=True)[1], group)
    if not len(table):
        raise InputError(f"{name} holds no groups.")
    people = None if nodes is None else read_nodes(nodes, missing=missing)
    rows, frame = find_people(*mentioned_ids(table, [member]), people, name)
    keys = np.sort(group.astype(np.int64) * len(frame) + rows[:, 0])
    group, members = np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(frame))
    starts = np.append(np.flatnonzero(np.diff(group, prepend=-1)), len(group))
    return Groups(members, starts, frame, name, NodeFile.of(people), properties)


def _group_columns(table: Table, columns: Sequence[str] | None) -> tuple[str, str]:
    if columns is not None and (isinstance(columns, str) or len(columns) != 2):
        raise InputError(f"`columns` must name the group and member columns of {table.name}, not {columns!r}.")
    if columns is not None:
        return table.column(columns[0]), table.column(columns[1])
    member = table.find(*_MEMBER_NAMES)
    group = table.find(*_GROUP_NAMES) or table.id_column(besides=[member] if member else [])
    return group, member or table.id_column(besides=[group])


def _lists_of_members(source: Any, name: str) -> pa.Array | None:
    """One list of ids for each line of a file or item of a list; None for a group-member table."""
    if not is_path(source):
        if not isinstance(source, list | tuple):
            return None
        lists = [list(group) for group in source]
        try:
            return pa.array(lists or [[]])
        except pa.ArrowException, OverflowError:  # Numbers mixed with text.
            return pa.array([list(map(str, group)) for group in lists])
    files = find_files(source, role="groups")
    if files[0].suffix in (*PARQUET, ".json"):
        return None
    texts = [line for file in files for line in _lines(file)] or [""]
    lines = pc.utf8_trim(pa.array(texts), " \t,;|\xa0\x1a")
    lines = pc.if_else(pc.match_substring_regex(lines, "^(#|```|sep=)"), "", lines)
    prose = _prose(lines)
    body = pc.if_else(prose, "", lines)
    separator = next((mark for mark in "\t;,|" if pc.any(pc.match_substring(body, mark)).as_py()), " ")
    if _is_table(split_rows("\n".join(lines[:200].to_pylist()).encode(), separator, name), prose):
        return None
    if prose.any():
        note(f"{name}: left out {counted(prose.sum(), 'line')} of text ({listing(lines.filter(prose), 3)}).")
    if pc.any(pc.match_substring(body, '"')).as_py():
        lists = pa.array(split_rows("\n".join(body.to_pylist()).encode(), separator, name), pa.list_(pa.string()))
    else:
        lists = pc.split_pattern(body, separator)
    if set(pc.unique(pc.list_value_length(lists.filter(pc.not_equal(body, "")))).to_pylist()) == {2}:
        note(f"{name}: each line is read as a group of two. For a table, add the header 'group,member'.")
    return pa.ListArray.from_arrays(lists.offsets, pc.utf8_trim_whitespace(lists.flatten()))


def _lines(file: File) -> list[str]:
    if file.suffix in SPREADSHEETS:
        return ["\t".join(" ".join(cell.split()) for cell in row if cell) for row in spreadsheet_rows(file)]
    return as_utf8(file.read(), file.name).decode().splitlines()


def _prose(lines: pa.Array) -> Bools:
    """The titles and notes around groups: lines that start like `Source:`, or words around ids that are all numbers."""
    filled = np.flatnonzero(pc.binary_length(lines).to_numpy())
    wordy = pc.indices_nonzero(pc.match_substring_regex(lines, r"\pL\pL|___")).to_numpy()
    top, bottom = filled[:10], filled[-10:]
    if 2 * len(wordy) > len(filled) or not np.isin(wordy, [*top, *bottom]).all():
        wordy = [row for row in bottom if FOOTNOTE.match(lines[row].as_py())]
    prose = np.zeros(len(lines), dtype=bool)
    # A line of numbers with a word among them is a group.
    prose[[row for row in wordy if not re.match(r'"?\d+"?([\t;,|]| \d)', lines[row].as_py())]] = True
    return prose


def _is_table(rows: list[list[str]], prose: Bools) -> bool:
    """A table has a header: usual names, or words above rows of the same length that hold numbers."""
    filled = [at for at, row in enumerate(rows) if any(row)]
    usual = {*_GROUP_NAMES, *_MEMBER_NAMES}
    titles = next((count for count, at in enumerate(filled) if not prose[at]), 0)
    head = [rows[at] for at in filled[: titles + 5]]
    if any(len(row) > 1 and usual & set(map(column_key, row)) for row in head):
        return True
    rows = [rows[at] for at in filled[max(titles - 1, 0) :] if not prose[at] or at < filled[titles]]
    digits = [bool(re.search(r"\d", "".join(row))) for row in rows]
    return len(rows) > 1 and len(set(map(len, rows))) == 1 and not digits[0] and all(digits[1:])


def read_contacts(
    source: TableInput,
    nodes: TableInput | None = None,
    *,
    time: str | None = None,
    ends: Sequence[str] | None = None,
    missing: Sequence[Any] | None = None,
) -> Contacts:
    """Read timed contacts, such as SocioPatterns' `t i j` files.

    Args:
        source: A table, with or without a header.
        nodes: A node table.
        time: The column of numbers or ISO dates; by default `time`, `t` or `timestamp`, or else the first.
        ends: The two columns of ids; by default a pair with usual names, or else the first two others.
        missing: Labels of nodes that mean "unknown".
    """
    table = without_total_row(read_table(source, role="contacts", header=None))
    if len(table.columns) < 3:
        raise InputError(f"{table.name} needs three columns: the time and the two people in contact.")
    taken = [table.column(end) for end in ends or ()]
    free = [name for name in table.columns if name not in taken and not table.head().is_row_number(name)]
    time = table.column(time or time_column(table, free) or table.id_column(besides=taken))
    people = None if nodes is None else read_nodes(nodes, missing=missing)
    ends = end_columns(table, ends, besides=[time])
    edges, frame = find_people(*mentioned_ids(table, ends), people, table.name)
    times = _times(table, time)
    order = np.argsort(times, kind="stable")
    properties = TieProperties.of(table, besides=ends).take(order)
    return Contacts(times[order], edges[order], frame, table.name, NodeFile.of(people), properties)


def _times(table: Table, column: str) -> Floats:
    codes, first = table.head().codes(column)
    if not re.search(r"\d[-/:]\d", first[codes[0]]):
        return table.numbers(column)
    codes, labels = table.codes(column)
    moments = pd.to_datetime(labels, format="ISO8601", utc=True, errors="coerce")
    unread = np.asarray(moments.isna())[codes]
    if unread.any():
        raise table.refusal(int(unread.argmax()), column, "is no number, nor a date written as 2024-12-31 23:59:00")
    return np.asarray((moments - pd.Timestamp(0, tz="UTC")).total_seconds())[codes]
