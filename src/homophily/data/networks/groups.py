"""Ready-made groups of people, and contacts with a time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.networks.edge_tables import read_edge_table
from homophily.data.networks.end_columns import (
    GROUP,
    PERSON,
    TIME,
    candidates,
    end_columns,
    given_ends,
    pair_that_shares_ids,
    word,
)
from homophily.data.networks.first_row import with_settled_header
from homophily.data.networks.id_lines import id_table, read_lines
from homophily.data.networks.mentions import (
    Mentions,
    all_whole_numbers,
    keys_of,
    node_keys,
    share_among,
    without_row_of_sums,
)
from homophily.data.networks.nodes import NodeFile, People, find_people, read_nodes
from homophily.data.networks.own_nodes import join_nodes
from homophily.data.networks.tie_properties import NO_PROPERTIES, TieProperties, marked
from homophily.io.files import find_files, is_path, source_name
from homophily.io.formats import is_delimited
from homophily.io.graph_files import read_hypergraph
from homophily.io.layout import NUMBER
from homophily.io.missing import Missing, missing_marks
from homophily.io.spreadsheets import SPREADSHEETS
from homophily.io.table import Table, TableInput, read_table
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import counted, listing

_MEMBER = re.compile(rf"({PERSON.pattern}|v|x)_?\d+")
"""A column of a table with a row for each group: `member1`, `member2` and so on, or R's `V1`."""


@dataclass(frozen=True, eq=False)
class Groups(People):
    """Group `k` has the distinct members `members[starts[k]:starts[k + 1]]`, which are row numbers of `nodes`."""

    members: Ints
    starts: Ints
    nodes: pd.DataFrame
    source: str
    node_file: NodeFile | None = None
    tie_properties: TieProperties = NO_PROPERTIES
    missing: tuple[str, ...] | None = None
    from_file: bool = False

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
    missing: tuple[str, ...] | None = None
    from_file: bool = False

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
    missing: Missing = None,
) -> Groups:
    """Read groups of people. Someone listed twice in a group counts once; a group listed twice counts twice.

    Args:
        source: A file with one group per line, a list of lists of ids, a table with a row per group and member, or a
            hypergraph in HIF.
        nodes: A node table, or a file whose line k holds the label of node k.
        columns: A table's group and member columns, unless they are called `group` and `member`.
        missing: Labels of nodes that mean "unknown".
    """
    people, marks, hypergraph = read_nodes(nodes, missing), missing_marks(missing), read_hypergraph(source)
    from_file = is_path(source if nodes is None else nodes)
    if hypergraph is not None:
        source, columns = Table(hypergraph.name, hypergraph.memberships), ("group", "member")
    rows = _memberships(source, columns, people, marks)
    if not len(rows.table):
        raise InputError(f"{rows.table.name} holds no groups.")
    mentions, name = Mentions.of(rows.table, [rows.member]), rows.table.name
    if hypergraph is None:
        found, frame, file = find_people(mentions, people, name)
    else:
        own = Table(name, hypergraph.nodes, missing=marks)
        found, frame, file = join_nodes(
            own, pd.Index(own.text(own.columns[0])).get_indexer(rows.table.text("member"))[:, None], people
        )
    keys = np.sort(rows.group.astype(np.int64) * len(frame) + found[:, 0])
    group, members = np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(frame))
    starts = np.append(np.flatnonzero(np.diff(group, prepend=-1)), len(group))
    properties = TieProperties.of(rows.table, besides=[rows.member])
    if properties.table.columns:
        properties = replace(properties, rows=np.unique(rows.group, return_index=True)[1], owners=rows.group)
    groups = Groups(members, starts, frame, name, file, properties, marks, from_file)
    repeats = [f"{counted(len(keys) - len(members), 'member')} listed again in a group"] * (len(keys) > len(members))
    groups.give_account(counted(len(starts) - 1, "group"), [rows.layout, *repeats])
    return groups


@dataclass(frozen=True, eq=False)
class _Memberships:
    """A row for each member of a group: their id in the column `member` of `table`, and a code for their `group`."""

    table: Table
    member: str
    group: Ints
    layout: str


def _memberships(
    source: Any, columns: Sequence[str] | None, people: Table | None, marks: tuple[str, ...] | None
) -> _Memberships:
    name = source_name(source, "groups")
    if columns is None and is_path(source):
        files = find_files(source, role="groups")
        if is_delimited(files[0]) or files[0].suffix in SPREADSHEETS:
            lists = read_lines(files)
            if not _has_header(lists[:30].to_pylist()):
                return _from_lines(replace(id_table(lists, name), missing=marks))
    elif columns is None and isinstance(source, list | tuple):
        lists = [list(group) for group in source]
        ids = pd.Series([member for group in lists for member in group])
        lines = np.repeat(np.arange(len(lists)), [len(group) for group in lists]) + 1
        return _present(
            _Memberships(Table(name, pd.DataFrame({"id": ids.to_numpy()}, lines)), "id", lines, "a list for each group")
        )
    header = None if columns is not None else True
    names = [*(column for column in columns or () if not str(column).isdigit()), "group", "member"]
    table = without_row_of_sums(read_table(source, role="groups", header=header, names=names, missing=marks), people)
    if columns is None and len(series := [name for name in table.columns if _MEMBER.fullmatch(word(name))]) > 1:
        ids = pd.concat([table.frame[column] for column in series])
        rows = np.tile(np.arange(len(table)), len(series))
        return _present(
            _Memberships(replace(table, frame=ids.to_frame("id")), "id", rows, f"members in {listing(series, 3)}")
        )
    group, member = _group_columns(table, columns, people)
    codes, table = table.codes(group, fold_case=False)[0], replace(table, frame=table.frame.drop(columns=group))
    return _present(_Memberships(table, member, codes, f"groups in {group!r} and members in {member!r}"))


def _from_lines(table: Table) -> _Memberships:
    lines = table.frame.index.to_numpy()
    if len(lines) % 2 == 0 and (lines[::2] == lines[1::2]).all() and (np.diff(lines[::2]) > 0).all() and len(lines):
        note(f"{table.name}: each line is read as a group of two. For a table, add the header 'group,member'.")
    return _present(_Memberships(table, "id", lines, "a group on each line"))


def _present(rows: _Memberships) -> _Memberships:
    """Without the cells that are empty or mark a missing member, as those that pad short groups do."""
    if all_whole_numbers(rows.table, [rows.member]) is not None:
        return rows
    kept = rows.table.encoded(rows.member, allow_missing=True, fold_case=False, ids=True)[0] >= 0
    if kept.all():
        return rows
    layout = f"{rows.layout}; {counted(np.count_nonzero(~kept), 'cell')} named no one"
    return _Memberships(rows.table.take(kept), rows.member, rows.group[kept], layout)


def _has_header(rows: list[list[str]]) -> bool:
    """Whether one of the first rows names columns: with the usual words, or with any words above full rows of ids."""
    rows = [cells for row in rows if len(cells := [cell.strip() for cell in row if cell.strip()]) > 1]
    for at, row in enumerate(rows[:5]):
        below, words = rows[at + 1 :], [word(cell) for cell in row]
        is_usual = any(GROUP.fullmatch(name) or PERSON.fullmatch(name) for name in words)
        is_series = sum(map(bool, map(_MEMBER.fullmatch, words))) > 1 and not any(
            _MEMBER.fullmatch(word(cell)) for other in below for cell in other
        )
        is_full = all(len(other) == len(row) and any(map(NUMBER.fullmatch, other)) for other in below or [[]])
        fits = all(len(other) <= len(row) + 1 for other in below)
        if fits and not any(map(NUMBER.fullmatch, row)) and (is_usual or is_series or is_full):
            return True
    return False


def _group_columns(table: Table, columns: Sequence[str] | None, people: Table | None) -> tuple[str, str]:
    """The columns of groups and members: those named, those with usual names, or those that the node table shows."""
    if columns is not None and (isinstance(columns, str) or len(columns) != 2):
        raise InputError(f"`columns` must name the group and member columns of {table.name}, not {columns!r}.")
    if columns is not None:
        return table.column(columns[0]), table.column(columns[1])
    free = [name for name in table.columns if not table.head().is_row_number(name) and not table.is_counter(name)]
    groups = [name for name in free if word(name) == "group"] or [name for name in free if GROUP.fullmatch(word(name))]
    members = [name for name in free if word(name) == "member"] or [
        name for name in free if PERSON.fullmatch(word(name))
    ]
    if len(members) != 1 and len(known := node_keys(people)):
        members = [
            name for name in members or free if name not in groups and share_among(keys_of(table, name), known) > 0.5
        ]
    if len(groups) == 1 and len(members) != 1:
        members = [name for name in free if name not in groups]
    elif not groups and len(members) == 1:
        groups = [name for name in free if name not in members]
    if len(groups) != 1 or len(members) != 1:
        raise InputError(
            f"{table.name} has the columns {listing(table.columns, 10)}. Head those of the groups and their members "
            "'group' and 'member'. If each row is a group, head its columns 'member1', 'member2' and so on."
        )
    return table.column(groups[0]), table.column(members[0])


def read_contacts(
    source: TableInput,
    nodes: TableInput | None = None,
    *,
    time: str | None = None,
    ends: Sequence[str] | None = None,
    missing: Missing = None,
) -> Contacts:
    """Read timed contacts, such as SocioPatterns' `t i j` files, which may go on with the labels of both people.

    Args:
        source: A table, with or without a header.
        nodes: A node table.
        time: The column of numbers or ISO dates, unless its name or its values show it.
        ends: The two columns of ids, likewise.
        missing: Labels of nodes that mean "unknown".
    """
    people = read_nodes(nodes, missing)
    names = [name for name in (time, *(ends or ()), "time", "source", "target") if name and not name.isdigit()]
    table = read_table(source, role="contacts", header=None, names=names, missing=missing)
    table = without_row_of_sums(with_settled_header(table, people), people)
    if len(table.columns) < 3:
        raise InputError(f"{table.name} needs three columns: the time and the two people in contact.")
    time, columns = _contact_columns(table, time, None if ends is None else given_ends(table, ends)[:2], people)
    ties = read_edge_table(table, columns, people)
    times = _times(ties.properties, time)
    order = np.argsort(times, kind="stable")
    properties, from_file = TieProperties(ties.properties, order), is_path(source if nodes is None else nodes)
    contacts = Contacts(
        times[order], ties.edges[order], ties.nodes, table.name, ties.node_file, properties, table.missing, from_file
    )
    contacts.give_account(counted(len(times), "contact"), [f"times in {time!r}", *ties.details])
    return contacts


def _contact_columns(
    table: Table, time: str | None, ends: list[str] | None, people: Table | None
) -> tuple[str, list[str]]:
    """The columns of the time and the two people. Where the ids leave it open, the times are those that never fall."""
    head = table.head()
    free = [name for name in table.columns if not head.is_row_number(name) and not head.is_counter(name)]
    time = table.column(time) if time else next((name for name in free if TIME.fullmatch(word(name))), None)
    if time is not None:
        return time, ends or end_columns(table, people, [time])
    if ends is None and len(columns := candidates(table, people)) == 2:
        ends = columns
    elif ends is None:
        ends = pair_that_shares_ids(table, columns, (columns[1], columns[2]))
        rising = [name for name in columns[:3:2] if head.is_numeric(name) and (np.diff(table.numbers(name)) >= 0).all()]
        ends = ends or (rising and [name for name in columns[:3] if name != rising[0]])
    if not ends or not (others := [name for name in free if name not in ends]):
        raise InputError(f"{table.name} does not show which column holds the times. Head the columns 't', 'i' and 'j'.")
    return others[0], ends


def _times(table: Table, column: str) -> Floats:
    if not len(table) or not re.search(r"\d[-/:]\d", table.take([0]).text(column)[0].replace("e-", "")):
        return table.numbers(column)
    codes, labels = table.codes(column)
    moments = pd.to_datetime(labels, format="ISO8601", utc=True, errors="coerce")
    unread = np.asarray(moments.isna())[codes]
    if unread.any():
        raise table.refusal(int(unread.argmax()), column, "is no number, nor a date written as 2024-12-31 23:59:00")
    return np.asarray((moments - pd.Timestamp(0, tz="UTC")).total_seconds())[codes]
