"""Sources that bring their own nodes, such as graph files and surveys, and a node table joined to those."""

from dataclasses import replace

import numpy as np
import pandas as pd

from homophily.data.networks.label_lines import is_bare_labels
from homophily.data.networks.mentions import Mentions, among, keys_of, node_keys, whole_numbers
from homophily.data.networks.nodes import NodeFile, find_people, node_frame, settled
from homophily.io.table import Table
from homophily.support.arrays import Ints


def join_nodes(
    own: Table, rows: Ints, nodes: Table | None, *, numbered: bool = False
) -> tuple[Ints, pd.DataFrame, NodeFile | None]:
    """`find_people` for a source with its own nodes. Of two columns of one name, the node table's is kept.

    Args:
        own: The source's nodes, with their ids first.
        rows: The rows of `own` that ties or groups mention, in any shape.
        nodes: The node table, if there is one.
        numbered: Whether the ids of `own` are only positions.
    """
    own = replace(own, frame=node_frame(own))
    if nodes is None:
        return rows, own.frame, None
    mentions = Mentions.of(own, [_shared_id(own, nodes)])
    nodes = settled(nodes, mentions)
    if numbered and len(nodes) == len(own) and not (nodes.from_file and is_bare_labels(nodes)):
        column = nodes.id_column(distinct=True)
        given = whole_numbers(nodes.frame[column])
        if given is not None and given.min() in (0, 1) and (np.sort(given) == given.min() + np.arange(len(own))).all():
            mentions = Mentions(np.sort(given)[:, None])
        else:
            return rows, _joined(_in_order(nodes, column, own), own.frame, np.arange(len(own))), NodeFile.of(nodes)
    found, frame, file = find_people(mentions, nodes, own.name)
    return found[:, 0][rows], _joined(frame, own.frame, found[:, 0]), file


def _shared_id(own: Table, nodes: Table) -> str:
    """The column of `own` that the node table knows best. networkx and igraph save their ids as `label` or `name`."""
    named = [name for name in ("label", "name") if name in own.columns[1:]]
    named = [name for name in named if len(keys_of(own, name)) == len(own)]
    if not named:
        return own.columns[0]
    known = node_keys(nodes)
    return max(
        [*named, own.columns[0]] if len(known) else own.columns[:1],
        key=lambda name: among(keys_of(own, name), known).sum(),
    )


def _in_order(nodes: Table, column: str, own: Table) -> pd.DataFrame:
    """The nodes of a table whose row k is node k. They keep their numbers as ids if no column tells them apart."""
    frame = nodes.frame.copy(deep=False)
    if nodes.repeats(column):
        frame.insert(0, "node" if "id" in frame else "id", own.frame.iloc[:, 0].to_numpy())
    else:
        frame.insert(0, column, frame.pop(column))
    return node_frame(replace(nodes, frame=frame))


def _joined(frame: pd.DataFrame, own: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    return frame.join(own[[name for name in own.columns[1:] if name not in frame.columns]].set_axis(rows))
