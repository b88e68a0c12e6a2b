"""Graphs that bring their own nodes. A file's format is what its suffix or its first line declares."""

import json
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.io.files import File, find_files, is_path
from homophily.io.graphs import pajek, ucinet
from homophily.io.graphs.gml import read_gml
from homophily.io.graphs.graph import Graph, bipartite_error, reading_as
from homophily.io.graphs.graphml import read_graphml
from homophily.io.graphs.hif import Hypergraph, read_hif
from homophily.io.graphs.libraries import from_igraph, from_networkx, read_gexf, read_node_link
from homophily.io.graphs.matrices import from_matrix, read_matlab, read_matrix_market
from homophily.io.text import read_text
from homophily.support.errors import InputError
from homophily.support.feedback import note

_BY_SUFFIX = {
    ".graphml": "GraphML",
    ".xml": "GraphML",
    ".gexf": "GEXF",
    ".gml": "GML",
    ".paj": "Pajek",
    ".dl": "DL",
    ".mtx": "Matrix Market",
    ".mat": "MATLAB",
    ".hif": "JSON",
}
_BY_FIRST_LINES = {
    "DL": ucinet.SIGNATURE,
    "Pajek": pajek.SIGNATURE,
    "GEXF": re.compile(rb"(?s)\s*<.*<gexf\b"),
    "JSON": re.compile(rb'(?s)\s*\{.*"(nodes|links|edges|incidences|network-type|metadata)"\s*:'),
    "Matrix Market": re.compile(rb"%%MatrixMarket"),
    "two-mode KONECT": re.compile(rb"%\s*bip\b"),
}


def first_bytes(file: File) -> bytes:
    """The start of a file, without what UTF-16 and byte-order marks add to ASCII. Empty for a pipe, to use none up."""
    return file.read(8192).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe") if file.path.is_file() else b""


def _declared(source: Any, role: str) -> tuple[File, str | None]:
    """A source's first file, and its format unless it is a table."""
    file, *others = find_files(source, role=role)
    head = first_bytes(file)
    form = next((form for form, start in _BY_FIRST_LINES.items() if start.match(head)), _BY_SUFFIX.get(file.suffix))
    if form and others:
        raise InputError(f"A network is read from one graph file, not from {file.name} and {len(others)} more.")
    return file, form


def read_graph(source: Any, *, directed: bool | None) -> Graph | None:
    """The graph in a file or object, or None if the source is a table."""
    if is_path(source):
        file, form = _declared(source, "edges")
        graph = None if form is None else replace(_graph_file(file, form, directed), layout=f"read as {form}")
        if graph is not None and _is_bipartite(graph):
            raise bipartite_error(graph.name, "every tie joins nodes that differ in their attribute 'bipartite'")
        return graph
    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if "networkx" in libraries and hasattr(source, "is_multigraph"):
        graph = from_networkx(source)
        if _is_bipartite(graph):
            note(f"{graph.name} is bipartite. Both kinds of node are taken for people.")
        return graph
    if "igraph" in libraries:
        return from_igraph(source)
    is_dense = isinstance(source, np.ndarray) and source.ndim == 2 and source.shape[0] == source.shape[1] > 3
    return from_matrix(source, "the matrix", directed) if "scipy" in libraries or is_dense else None


def _graph_file(file: File, form: str, directed: bool | None) -> Graph:
    match form:
        case "GraphML":
            return read_graphml(file.read(), file.name)
        case "GEXF":
            return read_gexf(file.read(), file.name)
        case "GML":
            return read_gml(read_text(file), file.name)
        case "Pajek":
            return pajek.read_pajek(read_text(file), file.name)
        case "DL":
            return ucinet.read_dl(read_text(file), file.name, directed)
        case "Matrix Market":
            return read_matrix_market(read_text(file), file.name, directed)
        case "MATLAB":
            return read_matlab(file.read(), file.name, directed)
        case "two-mode KONECT":
            raise bipartite_error(file.name, "its first line says `bip`, so its two columns number different things")
    if "incidences" in (content := _json(file)):
        raise InputError(f"{file.name} is a hypergraph. Give it to the clique measures, with the layout 'groups'.")
    return read_node_link(content, file.name)


def _json(file: File) -> dict[str, Any]:
    with reading_as("JSON", file.name):
        return {**json.loads(read_text(file))}


def _is_bipartite(graph: Graph) -> bool:
    """Whether the nodes are marked as networkx marks the two sides, and no tie lies within a side."""
    if "bipartite" not in graph.nodes.columns or not len(graph.edges):
        return False
    sides = pd.factorize(graph.nodes["bipartite"].astype(str))[0]
    return bool(sides.max() == 1 and (sides[graph.edges[:, 0]] != sides[graph.edges[:, 1]]).all())


def read_hypergraph(source: Any) -> Hypergraph | None:
    """The groups of a HIF file or dictionary, or None if the source is lines or a table."""
    if not is_path(source):
        return read_hif(source, "the hypergraph") if isinstance(source, dict) and "incidences" in source else None
    file, form = _declared(source, "groups")
    if form not in (None, "JSON"):
        raise InputError(f"{file.name} is a {form} file. Groups come as lines of ids, a table or HIF.")
    return None if form is None else read_hif(_json(file), file.name)


def read_node_attributes(source: Any) -> tuple[str, pd.DataFrame] | None:
    """The name and nodes of a UCINET DL matrix or a Pajek partition, or None if the source is a table."""
    file, form = _declared(source, "nodes")
    if form not in (None, "DL", "Pajek"):
        raise InputError(f"{file.name} is a {form} file, not a table of nodes. Give it as the ties.")
    read = ucinet.read_dl_attributes if form == "DL" else pajek.read_partition
    return None if form is None else (file.name, read(read_text(file), file.name))
