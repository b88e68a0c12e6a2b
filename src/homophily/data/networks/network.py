"""An observed or generated network: ties as row numbers of a frame of nodes."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.networks.mirrors import mirror_rows, share_reversed
from homophily.data.networks.nodes import People, read_nodes
from homophily.data.networks.tie_properties import TieProperties, marked
from homophily.data.networks.tie_sources import Options, read_ties
from homophily.io.files import is_path
from homophily.io.missing import Missing, missing_marks
from homophily.io.table import Table, TableInput
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.options import flag
from homophily.support.wording import counted


class Network(People):
    """People and the ties between them.

    Repeated ties count as often as they are listed, and loops are kept. Where an undirected list gives all or nearly
    all ties in both directions, each is kept once. People whom the node table lacks are added, unlabelled.

    Args:
        edges: An `(m, 2)` array or list of ids; an edge list, a survey's nominations or an adjacency matrix, as a
            frame or path; an adjacency list; a GraphML, GML, GEXF, Pajek, UCINET DL, node-link JSON, Matrix Market or
            Facebook100 `.mat` file; or a networkx graph, igraph graph or SciPy sparse matrix.
        nodes: A table with the ids in its first column, and labels in the others.
        weight: The column or attribute of weights (`"weight"` for a matrix's values), or an array of them. Weights
            count only when named.
        directed: Whether ties have a direction. By default lists of ties have none, nominations have one, and graphs
            and matrices keep their own.
        ends: The two columns of ids, where neither their names nor their values show them. More than two are a
            respondent and the people they named.
        header: Whether an edge file has a header row, where neither it nor the node table shows that.
        missing: Labels that mean "unknown", such as `[0]`, besides the usual marks.

    Attributes:
        edges: `(m, 2)` row numbers of `nodes`, as int64.
        nodes: A frame, with the ids in its first column.
        weights: `(m,)` weights, or None.
        directed: Whether ties lead from their first end to their second.

    Examples:
        >>> net = Network([("ann", "bo"), ("bo", "cy")], {"name": ["cy", "bo", "ann"], "team": ["x", "y", "y"]})
        >>> net.edges.tolist()
        [[2, 1], [1, 0]]
    """

    edges: Ints
    weights: Floats | None
    directed: bool

    def __init__(
        self,
        edges: TableInput,
        nodes: TableInput | None = None,
        *,
        weight: str | Sequence[float] | Floats | None = None,
        directed: bool | None = None,
        ends: Sequence[str] | None = None,
        header: bool | None = None,
        missing: Missing = None,
    ) -> None:
        directed = None if directed is None else flag(directed, "directed")
        header = None if header is None else flag(header, "header")
        self.missing, self.from_file = missing_marks(missing), is_path(edges if nodes is None else nodes)
        options = Options(weight, directed, ends, header, self.missing)
        ties, self.directed = read_ties(edges, read_nodes(nodes, self.missing), options)
        self.edges, self.nodes, self.node_file, self.source = (
            ties.edges,
            ties.nodes,
            ties.node_file,
            ties.properties.name,
        )
        self.weights = _weights(ties.properties, weight, len(self.edges))
        self.tie_properties = TieProperties(ties.properties)
        details = [*ties.details, *[f"weights in {weight!r}"] * isinstance(weight, str)]
        details += [] if self.directed else self._merge_mirrors()
        self.give_account(counted(len(self.edges), "directed tie" if self.directed else "undirected tie"), details)

    def _merge_mirrors(self) -> list[str]:
        """Keep one row for each tie of a mirrored list. Returns what the account should say of reversed rows."""
        share = share_reversed(self.edges, len(self.nodes))
        if share >= 0.5:
            counts = slice(None) if self.weights is None else self.weights > 0
            mirrors = np.zeros(len(self.edges), dtype=bool)
            weights = None if self.weights is None else self.weights[counts]
            mirrors[counts] = mirror_rows(self.edges[counts], weights, len(self.nodes))
            if merged := np.count_nonzero(mirrors):
                once = np.count_nonzero((self.edges[:, 0] != self.edges[:, 1])[counts]) - 2 * merged
                but = f" but {once:,}" if once else ""
                note(f"{self.source} lists every tie{but} in both directions; each counts once.")
                if self.tie_properties.table.columns:
                    self.tie_properties = replace(self.tie_properties, mirrored=self.edges)
                self._keep(np.flatnonzero(~mirrors))
                return [f"left out {counted(merged, 'row')} for mirroring another"]
        return [f"about {share:.0%} also stand the other way round, and count both times"] * (share >= 0.01)

    def _keep(self, ties: Ints) -> None:
        self.edges, self.weights = self.edges[ties], None if self.weights is None else self.weights[ties]
        self.tie_properties = self.tie_properties.take(ties)

    def take_ties(self, mask: Bools) -> Network:
        """The same nodes, with only the ties that a mask over `edges` marks."""
        network = copy.copy(self)
        network._keep(marked(mask, len(self.edges)))
        return network

    @classmethod
    def from_rows(
        cls, edges: Ints, nodes: pd.DataFrame, *, weights: Floats | None = None, directed: bool = False
    ) -> Network:
        """Wrap `(m, 2)` row numbers of `nodes` as they are, without a check or a copy."""
        network = cls.__new__(cls)
        network.edges, network.nodes, network.weights = edges, nodes, weights
        network.directed, network.source = flag(directed, "directed"), "the network"
        return network

    def __repr__(self) -> str:
        tie = "directed " * self.directed + "weighted " * (self.weights is not None) + "tie"
        columns = ", ".join(map(str, self.nodes.columns))
        return f"<Network of {counted(len(self.nodes), 'node')} ({columns}) and {counted(len(self.edges), tie)}>"

    def edge_table(self) -> pd.DataFrame:
        """The ties as a frame of ids: `source`, `target` and, if there are weights, `weight`."""
        ids = self.nodes.iloc[:, 0].to_numpy()
        frame = pd.DataFrame({"source": ids[self.edges[:, 0]], "target": ids[self.edges[:, 1]]})
        return frame if self.weights is None else frame.assign(weight=self.weights)

    def to_networkx(self) -> Any:
        """A networkx graph keyed by the nodes' ids, with their columns as attributes; a multigraph if ties repeat."""
        import networkx as nx

        pairs = self.edges if self.directed else np.sort(self.edges, axis=1)
        repeats = not pd.Index(pairs[:, 0].astype(np.int64) * len(self.nodes) + pairs[:, 1]).is_unique
        graph = ((nx.Graph, nx.MultiGraph), (nx.DiGraph, nx.MultiDiGraph))[self.directed][repeats]()
        ids = self.nodes.iloc[:, 0].tolist()
        graph.add_nodes_from(ids)
        for name, column in self.nodes.iloc[:, 1:].items():
            nx.set_node_attributes(graph, column.set_axis(ids).dropna().to_dict(), name)
        ties = zip(*(column.tolist() for _, column in self.edge_table().items()), strict=True)
        (graph.add_edges_from if self.weights is None else graph.add_weighted_edges_from)(ties)
        return graph

    def to_igraph(self) -> Any:
        """An igraph graph whose vertices are the rows of `nodes`, with its columns as attributes."""
        import igraph

        graph = igraph.Graph(len(self.nodes), self.edges if len(self.edges) else None, directed=self.directed)
        for name, column in self.nodes.items():
            graph.vs[str(name)] = column.tolist()
        if self.weights is not None:
            graph.es["weight"] = self.weights.tolist()
        return graph


def _weights(ties: Table, weight: Any, size: int) -> Floats | None:
    if weight is None:
        return None
    if not isinstance(weight, str):
        if np.shape(weight) != (size,):
            raise InputError(f"`weight` must name a column, or hold one number for each of the {size:,} ties.")
        ties, weight = Table("the weights", pd.DataFrame({"weight": np.asarray(weight)})), "weight"
    return ties.numbers(weight, minimum=0)
