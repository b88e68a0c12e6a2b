"""An observed or generated network: ties as row numbers of a frame of nodes."""

import copy
from collections.abc import Iterator, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.ids import id_keys
from homophily.data.networks.edge_tables import end_columns, has_usual_names, one_of_each_mirror
from homophily.data.networks.nodes import (
    NodeFile,
    People,
    blank_out,
    find_people,
    mentioned_ids,
    read_nodes,
    whole_numbers,
)
from homophily.data.networks.tie_properties import TieProperties, marked
from homophily.data.totals import without_total_row
from homophily.io.files import is_path
from homophily.io.graph_files import read_graph
from homophily.io.graphs.graph import Graph
from homophily.io.table import Table, TableInput, read_table
from homophily.support.arrays import Bools, Floats, Ints, Labels
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.options import flag
from homophily.support.wording import counted, listing


class Network(People):
    """People and the ties between them.

    Every row is a tie: repeated ties count as often as they are listed, and loops are kept. Only where an undirected
    list gives every tie in both directions is each kept once. People whom the node table lacks are added, unlabelled.

    Args:
        edges: An `(m, 2)` array or list of ids; a table, as a frame or path; a GraphML, GML, Matrix Market or
            Facebook100 `.mat` file; or a networkx graph, igraph graph or SciPy sparse matrix.
        nodes: A table with the ids in its first column, and labels in the others.
        weight: The column or attribute of weights (`"weight"` for a matrix's values), or an array of them. Weights
            count only when named.
        directed: Whether ties have a direction. By default tables have none, and graphs and matrices keep their own.
        ends: The two columns of ids. By default a pair with usual names (`source`, `target`), or else the first two.
        header: Whether an edge file has a header row. By default that is decided from its first rows.
        missing: Labels of nodes that mean "unknown", such as `["NA"]` or `[0]`.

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
        missing: Sequence[Any] | None = None,
    ) -> None:
        directed = None if directed is None else flag(directed, "directed")
        header = None if header is None else flag(header, "header")
        people = None if nodes is None else read_nodes(nodes, missing=missing)
        graph = read_graph(edges, directed=directed)
        self.directed = bool(graph.directed if graph is not None and directed is None else directed)
        if graph is not None:
            ties = Table(graph.name, graph.ties.rename(columns=str))
            self.edges, self.nodes = _graph_rows(graph, people, missing)
            self.tie_properties = TieProperties(ties)
            if graph.from_matrix and weight is None and (graph.ties["weight"] != 1).any():
                note(
                    f"{graph.name} holds values other than 1. Each is one tie, unless you ask for the weight 'weight'."
                )
        else:
            ties, ids, labels = _tie_ids(edges, weight, ends, header, people)
            self.tie_properties = TieProperties(ties)
            self.edges, self.nodes = find_people(ids, labels, people, ties.name)
        self.source, self.node_file = ties.name, NodeFile.of(people)
        self.weights = _weights(ties, weight, len(self.edges))
        kept = None if self.directed else one_of_each_mirror(self.edges, self.weights, len(self.nodes))
        if kept is not None:
            note(f"{self.source} lists every tie in both directions; each counts once.")
            self._keep(np.flatnonzero(kept))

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


def _tie_ids(
    edges: Any, weight: Any, ends: Sequence[str] | None, header: bool | None, people: Table | None
) -> tuple[Table, Ints, Labels | None]:
    """An edge table, and the ids at its ends as `mentioned_ids` gives them."""
    name = "the edge list"
    if isinstance(edges, Sequence | Set | Iterator) and not is_path(edges):
        edges = pd.DataFrame(list(edges))
    if isinstance(edges, np.ndarray):
        if edges.ndim != 2 or edges.shape[1] != 2:
            raise InputError(
                f"An array of ties has the shape (m, 2), not {edges.shape}. Give weights as `weight`, and an adjacency "
                "matrix as a SciPy sparse array."
            )
        if np.can_cast(edges.dtype, np.int64) or not len(edges):
            return Table(name, pd.DataFrame()), np.require(edges, np.int64, ["C", "W"]), None
    if isinstance(edges, pd.DataFrame) and edges.empty:
        return Table(name, edges), np.empty((0, 2), dtype=np.int64), None
    table = without_total_row(read_table(edges, role="edges", header=header))
    columns = end_columns(table, ends, besides=[table.column(weight)] if isinstance(weight, str) else [])
    ids, labels = mentioned_ids(table, columns)
    guessed = header is None and ends is None and is_path(edges) and table.has_header and not has_usual_names(columns)
    if guessed and (labels is not None or columns == ["0", "1"]):
        if labels is not None and any(
            (labels == column).any() or (people is not None and column in people.text(people.columns[0]))
            for column in columns
        ):
            return _tie_ids(edges, weight, ends, False, None)
        note(f"{table.name}: took the first row ({listing(columns)}) as the header. If it is a tie, say header=False.")
    elif header is None and table.separator == "," and not table.has_header and _starts_like_pandas(table):
        note(f"{table.name}: took the first row (0, 1) as a tie. If it is a header from pandas, say header=True.")
    return TieProperties.of(table, besides=columns).table, ids, labels


def _starts_like_pandas(table: Table) -> bool:
    return table.frame.iloc[0].tolist() == list(map(str, range(len(table.columns))))


def _graph_rows(graph: Graph, people: Table | None, missing: Sequence[Any] | None) -> tuple[Ints, pd.DataFrame]:
    """A graph's ties and nodes, with a node table joined to its own attributes."""
    own = blank_out(Table(graph.name, graph.nodes.rename(columns=str)), missing or ())
    if people is None:
        return graph.edges, own.frame
    ids, labels = mentioned_ids(own, [_shared_id(own, people)])
    if graph.numbered and len(people) == len(own):
        given = whole_numbers(people.frame.iloc[:, 0])
        if (
            given is not None
            and given.min() in (0, 1)
            and np.array_equal(np.sort(given), ids[:, 0] - ids[0] + given.min())
        ):
            ids = ids - ids[0] + given.min()
        else:
            return graph.edges, _joined(people.frame.reset_index(drop=True), own.frame, np.arange(len(own)))
    rows, frame = find_people(ids, labels, people, graph.name)
    return rows[:, 0][graph.edges], _joined(frame, own.frame, rows[:, 0])


def _shared_id(own: Table, people: Table) -> str:
    """The graph's column that the node table knows best. networkx and igraph save their ids as `label` or `name`."""
    named = [name for name in ("label", "name") if name in own.columns[1:] and own.frame[name].is_unique]
    if not named:
        return own.columns[0]
    known = set(id_keys(people.text(people.id_column(distinct=True))))
    return max([*named, own.columns[0]], key=lambda name: len(known.intersection(id_keys(own.text(name)))))


def _joined(frame: pd.DataFrame, own: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    return frame.join(own[[name for name in own.columns[1:] if name not in frame.columns]].set_axis(rows))


def _weights(ties: Table, weight: Any, size: int) -> Floats | None:
    if weight is None:
        return None
    if not isinstance(weight, str):
        if np.shape(weight) != (size,):
            raise InputError(f"`weight` must name a column, or hold one number for each of the {size:,} ties.")
        ties, weight = Table("the weights", pd.DataFrame({"weight": np.asarray(weight)})), "weight"
    return ties.numbers(weight, minimum=0)
