"""Labels that stand beside the ends of each tie, as in `t i j role_i role_j`, where there is no node table."""

import re
from itertools import combinations

import numpy as np
import pandas as pd

from homophily.data.networks.mentions import among, keys_of
from homophily.data.networks.nodes import node_frame
from homophily.io.labels import encode_text
from homophily.io.layout import column_key
from homophily.io.table import Table
from homophily.support.arrays import Ints
from homophily.support.codes import varies_within

_SIDES = (
    *("source target", "from to", "src dst", "ego alter", "caller callee", "sender receiver", "sender recipient"),
    *("i j", "u v", "a b", "x y", "1 2"),
)


def with_end_labels(nodes: pd.DataFrame, edges: Ints, ties: Table) -> tuple[pd.DataFrame, list[str]]:
    """The nodes with a label from each pair of columns that gives every person one value, and those columns.

    `role_i` and `role_j` give `role`. Without a header, the labels are `label`, `label2` and so on.
    """
    labels: dict[str, pd.Series] = {}
    used: list[str] = []
    for one, other in combinations(ties.columns[:30], 2):
        name = _stem(one, other) if ties.has_header else f"label{len(labels) + 1 if labels else ''}"
        if not name or name in nodes or one in used or other in used:
            continue
        head = ties.head()
        if not ties.has_header and not among(keys_of(head, one), keys_of(head, other)).any():
            continue
        for part in (head, ties):
            cells, people = pd.concat([part.frame[one], part.frame[other]]), edges[: len(part)].T.ravel()
            if varies_within(people, encode_text(cells, fold_case=True)[0]):
                break
        else:
            place = np.full(len(nodes), -1)
            place[people] = np.arange(len(people))
            labels[name] = pd.Series(cells.array.take(place, allow_fill=True))
            used += [one, other]
    if not labels:
        return nodes, used
    table = Table(ties.name, nodes.assign(**labels), ties.separator, from_file=ties.from_file, missing=ties.missing)
    return node_frame(table), used


def _stem(one: str, other: str) -> str | None:
    """What two names share, if the first is for a tie's first end and the other for its second."""
    for sides in map(str.split, _SIDES):
        found = [
            re.fullmatch(rf"{side}_(.+)|(.+?)_?{side}", column_key(name))
            for side, name in zip(sides, (one, other), strict=True)
        ]
        if found[0] and found[1] and found[0].groups() == found[1].groups():
            return found[0][1] or found[0][2]
    return None
