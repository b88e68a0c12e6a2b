"""From any source of a network to its ties: which layout it has, and how that is read."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.networks.edge_tables import TieList, read_edge_table, without_absent_ties
from homophily.data.networks.end_columns import end_columns, given_ends
from homophily.data.networks.first_row import with_settled_header
from homophily.data.networks.id_lines import read_adjacency_list
from homophily.data.networks.matrix_tables import read_matrix_table, refuse_other_matrices
from homophily.data.networks.mentions import Mentions, without_row_of_sums
from homophily.data.networks.mirrors import mirror_rows
from homophily.data.networks.nodes import find_people
from homophily.data.networks.nominations import find_nominations, read_nominations, with_cells_split
from homophily.data.networks.own_nodes import join_nodes
from homophily.io.files import find_files, is_path
from homophily.io.graph_files import first_bytes, read_graph
from homophily.io.graphs.graph import Graph
from homophily.io.labels import spell
from homophily.io.table import Table, read_table
from homophily.support.errors import InputError
from homophily.support.feedback import note


@dataclass(frozen=True)
class Options:
    """The options of `Network` that bear on reading."""

    weight: Any
    directed: bool | None
    ends: Sequence[str] | None
    header: bool | None
    missing: tuple[str, ...] | None


def read_ties(source: Any, nodes: Table | None, options: Options) -> tuple[TieList, bool]:
    """A source's ties, and whether they have a direction."""
    graph = read_graph(source, directed=options.directed)
    if graph is None and is_path(source) and options.ends is None:
        graph = read_adjacency_list(source)
    if graph is not None:
        return _from_graph(graph, Table(graph.name, graph.nodes, missing=options.missing), nodes, options)
    in_order = isinstance(source, Sequence | Set | Iterator | np.ndarray) and not is_path(source)
    if in_order and not isinstance(source, np.ndarray):
        source = pd.DataFrame(list(source))
    if (pairs := _whole_pairs(source)) is not None:
        ties = TieList(
            *find_people(Mentions(pairs), nodes, "the edge list"), Table("the edge list", pd.DataFrame()), []
        )
        return ties, bool(options.directed)
    names = [name for name in [*(options.ends or ()), options.weight] if isinstance(name, str) and not name.isdigit()]
    names += ["source", "target", "from", "to"]
    table = read_table(source, role="edges", header=options.header, names=names, missing=options.missing)
    if is_path(source) and re.match(rb"%\s*a?sym\b", first_bytes(find_files(source, role="edges")[0])):  # KONECT
        options = replace(options, ends=options.ends or table.columns[:2], header=False)
    return _from_table(table, nodes, options, in_order=in_order)


def _whole_pairs(source: Any) -> np.ndarray | None:
    """The ids of an array of whole numbers, or of a source without ties."""
    if isinstance(source, pd.DataFrame) and source.empty:
        return np.empty((0, 2), dtype=np.int64)
    if not isinstance(source, np.ndarray):
        return None
    if source.ndim != 2 or source.shape[1] != 2:
        raise InputError(
            f"An array of ties has the shape (m, 2), not {source.shape}. Give weights as `weight`. An adjacency matrix "
            "is square, and sparse if it has under four nodes."
        )
    return np.require(source, np.int64, ["C", "W"]) if np.can_cast(source.dtype, np.int64) or not len(source) else None


def _from_table(table: Table, nodes: Table | None, options: Options, *, in_order: bool) -> tuple[TieList, bool]:
    if options.ends is None and (graph := read_matrix_table(table, options.directed, options.header)):
        if graph.numbered and nodes is not None and abs(len(nodes) - len(graph.nodes)) > (not nodes.has_header):
            raise InputError(
                f"{table.name} is a matrix of {len(graph.nodes):,} nodes without names, so {nodes.name} needs a row "
                f"for each, and has {len(nodes):,}."
            )
        return _from_graph(graph, replace(table, frame=graph.nodes), nodes, options)
    table = without_row_of_sums(with_settled_header(table, nodes) if options.header is None else table, nodes)
    ends = find_nominations(table, nodes) if options.ends is None else given_ends(table, options.ends)
    if ends is None:
        if not in_order:
            refuse_other_matrices(table)
        besides = [table.column(options.weight)] if isinstance(options.weight, str) else []
        ends = end_columns(table, nodes, besides, in_order=in_order)
    if len(ends) == 2 and not in_order:
        table, ends = with_cells_split(table, ends[0], ends[1], nodes) or (table, ends)
    if len(ends) > 2:
        graph = read_nominations(table, ends, nodes)
        return _from_graph(graph, replace(table, frame=graph.nodes), nodes, options)
    ties = read_edge_table(table, ends, nodes)
    return ties if options.weight is not None else without_absent_ties(ties), bool(options.directed)


def _from_graph(graph: Graph, own: Table, nodes: Table | None, options: Options) -> tuple[TieList, bool]:
    directed = graph.directed if options.directed is None else options.directed
    edges = graph.edges
    if graph.from_both_ends and not directed:
        edges = edges[~mirror_rows(edges, None, len(graph.nodes), least_share=0)]
    if graph.from_matrix and options.weight is None and (graph.ties["weight"] != 1).any():
        note(f"{graph.name} holds values other than 1. Each is one tie, unless you ask for the weight 'weight'.")
    own = replace(own, frame=own.frame.rename(columns=spell), has_header=True)
    properties = Table(graph.name, graph.ties.rename(columns=spell), missing=options.missing)
    return TieList(*join_nodes(own, edges, nodes, numbered=graph.numbered), properties, [graph.layout]), directed
