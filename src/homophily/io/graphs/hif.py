"""The Hypergraph Interchange Format, which XGI, HyperNetX and Hypergraphx write."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from homophily.io.graphs.graph import reading_as, with_ids
from homophily.io.labels import spell


@dataclass(frozen=True, eq=False)
class Hypergraph:
    """`memberships` has a row for each `group` and `member`, with the group's attributes. `nodes` has theirs."""

    memberships: pd.DataFrame
    nodes: pd.DataFrame
    name: str


def read_hif(content: dict[str, Any], name: str) -> Hypergraph:
    """The groups in a parsed HIF file. The head and tail of a directed hyperedge are one group."""
    with reading_as("HIF", name):
        groups, members = ([spell(item[key]) for item in content["incidences"]] for key in ("edge", "node"))
        nodes = {spell(item["node"]): dict(item.get("attrs", {})) for item in content.get("nodes", ())}
        nodes |= {member: {} for member in members if member not in nodes}
        edges = {spell(item["edge"]): dict(item.get("attrs", {})) for item in content.get("edges", ())}
        properties = pd.DataFrame(list(edges.values()), list(edges)).reindex(groups).reset_index(drop=True)
        memberships = pd.DataFrame({"group": groups, "member": members}).join(properties, suffixes=("", "_attribute"))
        return Hypergraph(memberships, with_ids(list(nodes), pd.DataFrame(list(nodes.values()))), name)
