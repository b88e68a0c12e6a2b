"""The graphs of networkx and igraph, and the formats that networkx reads whole: GEXF and node-link JSON."""

import io
import tempfile
import warnings
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from homophily.io.graphs.graph import Graph, reading_as, with_ids
from homophily.support.arrays import Ints
from homophily.support.feedback import note
from homophily.support.wording import listing


def from_networkx(graph: Any, name: str = "the networkx graph") -> Graph:
    """A networkx graph. The defaults that its file declared fill the attributes that are absent."""
    row_of = {node: row for row, node in enumerate(graph)}
    ties = list(graph.edges(data=True))
    edges = np.fromiter((row_of[end] for tie in ties for end in tie[:2]), np.int64, 2 * len(ties)).reshape(-1, 2)
    nodes = _attributes([data for _, data in graph.nodes(data=True)], graph.graph.get("node_default"))
    properties = _attributes([tie[2] for tie in ties], graph.graph.get("edge_default"))
    return Graph(edges, with_ids(pd.Series(list(graph)), nodes), properties, graph.is_directed(), name)


def _attributes(records: list[dict[Any, Any]], defaults: Any) -> pd.DataFrame:
    if defaults and isinstance(defaults, dict):
        records = [defaults | record for record in records]
    frame = pd.DataFrame(records if any(records) else None)
    for name, column in frame.select_dtypes(float).items():
        if (column.abs() >= 2**53).any():  # Long whole numbers beside gaps have been rounded.
            frame[name] = pd.Series([record.get(name) for record in records], dtype=object)
    return frame


def from_igraph(graph: Any) -> Graph:
    """An igraph graph, whose ids are its attribute `name` or `id`, or else the vertices' numbers."""
    attributes = pd.DataFrame({key: graph.vs[key] for key in graph.vs.attributes()})
    key = next((key for key in ("name", "id") if key in attributes and attributes[key].is_unique), None)
    ids = pd.Series(np.arange(graph.vcount())) if key is None else attributes.pop(key)
    if ids.dtype.kind == "f" and (ids % 1 == 0).all():  # igraph reads GML's ids as floats.
        ids = ids.astype(np.int64)
    ties = pd.DataFrame({key: graph.es[key] for key in graph.es.attributes()})
    return Graph(igraph_edges(graph), with_ids(ids, attributes), ties, graph.is_directed(), "the igraph graph")


def igraph_edges(graph: Any) -> Ints:
    """The `[m, 2]` ends of an igraph graph's edges."""
    return np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64, 2 * graph.ecount()).reshape(-1, 2)


def parse_with_igraph(reader: str, *parts: bytes | memoryview) -> Any:
    """Run one of igraph's readers, which take only files on disk, on some bytes."""
    import igraph

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # About what igraph skips, such as graphics.
        with Path(folder, "graph").open("wb") as stream:
            stream.writelines(parts)
        return getattr(igraph.Graph, reader)(stream.name)


def read_gexf(data: bytes, name: str) -> Graph:
    """Gephi's format. Attributes that change over time are left out: a node has one label."""
    import networkx as nx

    with reading_as("GEXF", name):
        graph = nx.read_gexf(io.BytesIO(data))
    changing: set[str] = set()
    records = [item[-1] for item in chain(graph.nodes(data=True), graph.edges(data=True))]
    for record in records:
        for drawn in ("viz", "spells", "slices", "parents"):
            record.pop(drawn, None)
        for key, spells in record.items():
            if isinstance(spells, list):
                record[key] = spells[0][0]
                changing.update(key for value, _, _ in spells if value != record[key])
    if changing:
        note(f"{name}: left out the attributes that change over time ({listing(sorted(changing))}).")
        for record in records:
            for key in changing:
                record.pop(key, None)
    return from_networkx(graph, name)


def read_node_link(content: dict[str, Any], name: str) -> Graph:
    """The JSON of networkx and D3: a list `nodes`, and a list `edges` or `links`."""
    import networkx as nx

    with reading_as("node-link JSON", name):
        edges = "links" if "links" in content else "edges"
        return from_networkx(nx.node_link_graph(content | {"multigraph": True, "graph": {}}, edges=edges), name)
