"""Tables with a row for each tie or contact, and the rows among them that are no tie."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from homophily.data.ids import text_keys
from homophily.data.networks.end_columns import TIE, TIME, WEIGHT, word
from homophily.data.networks.end_labels import with_end_labels
from homophily.data.networks.label_lines import is_bare_labels
from homophily.data.networks.matrix_tables import tie_values
from homophily.data.networks.mentions import Mentions, all_whole_numbers, among, joint_codes, keys_of, node_keys, sample
from homophily.data.networks.nodes import NodeFile, find_people
from homophily.io.missing import is_missing
from homophily.io.table import Table
from homophily.support.arrays import Bools, Ints
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import counted, listing


@dataclass(frozen=True, eq=False)
class TieList:
    """Ties as a source gave them.

    Attributes:
        edges: `[m, 2]` row numbers of `nodes`.
        nodes: The ids, then the labels.
        node_file: The node table, if there was one.
        properties: The other columns of the ties.
        details: How the source was read, and what was left out.
    """

    edges: Ints
    nodes: pd.DataFrame
    node_file: NodeFile | None
    properties: Table
    details: list[str]

    def without(self, rows: Bools, cause: str) -> TieList:
        """The other rows, with a note. The people in those left out stay."""
        left_out = f"left out {counted(np.count_nonzero(rows), 'row')} {cause}"
        note(f"{self.properties.name}: {left_out}.")
        kept = np.flatnonzero(~rows)
        return replace(
            self, edges=self.edges[kept], properties=self.properties.take(kept), details=[*self.details, left_out]
        )


def read_edge_table(table: Table, ends: list[str], nodes: Table | None) -> TieList:
    """The ties in two columns. A row with a mark for a missing value at one end is a person without a tie."""
    mentions, lone = _mentions(table, ends, nodes)
    edges, frame, file = find_people(mentions, nodes, table.name)
    others = replace(table, frame=table.frame.drop(columns=ends))
    ties = TieList(edges, frame, file, others, [f"ends in {listing(ends)} of {counted(len(table), 'row')}"])
    ties = ties if lone is None else ties.without(lone, "with no one at one end")
    if nodes is None and len(ties.edges):
        frame, used = with_end_labels(frame, ties.edges, ties.properties)
        details = [*ties.details, f"the ends' labels in {listing(used)}"] if used else ties.details
        others = replace(ties.properties, frame=ties.properties.frame.drop(columns=used))
        ties = replace(ties, nodes=frame, properties=others, details=details)
    return ties


def _mentions(table: Table, ends: list[str], nodes: Table | None) -> tuple[Mentions, Bools | None]:
    """The ids at the ends, and the rows that lack one, if any do. Those have their one person at both ends."""
    marks = pd.to_numeric(pd.Series(table.missing or (), dtype=object), errors="coerce").dropna()
    numbers = all_whole_numbers(table, ends)
    if numbers is not None and not any((numbers[:, 1] == mark).any() for mark in marks):
        return Mentions(numbers), None
    codes, text = joint_codes(table, ends, allow_missing=True)
    if table.missing and not (nodes is not None and is_bare_labels(nodes)):
        codes[np.append(_marks_for_no_one(table, text, codes[:, 0], nodes), False)[codes]] = -1
    lone = codes.min(axis=1) < 0
    if not lone.any():
        return Mentions.coded(codes, text), None
    rows = table.take(lone)
    for end in ends if table.missing is None else ():
        if (empty := rows.text(end) == "").any():
            raise InputError(
                f"{rows.where(int(empty.argmax()), end)}: the cell is empty. If such rows are people without a tie, "
                "say missing=[''] (--missing '')."
            )
    if (nobody := codes.max(axis=1) < 0).any():
        raise InputError(f"{table.where(int(nobody.argmax()))} has no one at either end.")
    codes[lone] = codes[lone].max(axis=1, keepdims=True)
    return Mentions.coded(codes, text), lone


def _marks_for_no_one(table: Table, text: pa.Array, egos: Ints, nodes: Table | None) -> Bools:
    """The user's marks, which are also meant for labels, unless they are a node's id or stand at a first end."""
    listed = is_missing(text, table.missing) & np.isin(text.to_numpy(zero_copy_only=False), table.missing or ())
    listed[egos[egos >= 0]] = False
    listed[listed] = ~among(text_keys(text.filter(listed)), node_keys(nodes))
    return listed


def without_absent_ties(ties: TieList) -> TieList:
    """Leave out the rows that say there is no tie: those of weight 0, and the zeros in a table of all pairs."""
    table = ties.properties
    some = sample(table)
    columns = [name for name in table.columns[:30] if not TIME.fullmatch(word(name)) and not some.is_row_number(name)]
    weights = [name for name in columns if WEIGHT.fullmatch(word(name))]
    weights += [name for name in columns if TIE.fullmatch(word(name)) and len(keys_of(some, name)) <= 2 < len(some)]
    if not weights and not (columns and _lists_all_pairs(ties.edges, len(ties.nodes))):
        return ties
    zeros = {
        name: values[:, 0] == 0 for name in weights or columns if (values := tie_values(table, [name])) is not None
    }
    zeros = {name: rows for name, rows in zeros.items() if rows.any() and not rows.all()}
    if len(zeros) > 1 and any((rows != next(iter(zeros.values()))).any() for rows in zeros.values()):
        raise InputError(
            f"{table.name} also lists pairs without a tie, and the zeros in any of {listing(zeros)} could mark them. "
            "Name the column that says who is tied, with `weight` (--weight)."
        )
    return next((ties.without(rows, f"in which {name!r} says there is no tie") for name, rows in zeros.items()), ties)


def _lists_all_pairs(edges: Ints, size: int) -> bool:
    """Whether, as in a roster for each class, everyone is listed once with everyone else of their component."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    degrees = np.bincount(edges.ravel(), minlength=size)
    first = edges[:1000]
    if degrees.max(initial=0) < 3 or (degrees[first[:, 0]] != degrees[first[:, 1]]).any():
        return False
    ego, alter = edges[edges[:, 0] != edges[:, 1]].T
    sizes = np.bincount(connected_components(coo_array((np.ones(len(ego)), (ego, alter)), (size, size)))[1])
    pairs = len(np.unique(np.minimum(ego, alter) * size + np.maximum(ego, alter)))
    return bool(sizes.max() > 3 and pairs == (sizes * (sizes - 1) // 2).sum())
