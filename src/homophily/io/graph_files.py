"""Graphs that bring their own nodes: GraphML, GML, Matrix Market and MATLAB files, and other libraries' objects."""

import io
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from homophily.io.files import File, as_utf8, find_files, is_path
from homophily.support.arrays import Ints
from homophily.support.errors import InputError
from homophily.support.limits import MOST_MATRIX_NODES
from homophily.support.wording import listing

FACEBOOK100_COLUMNS = ("status", "gender", "major", "minor", "dorm", "year", "high_school")


@dataclass(frozen=True, eq=False)
class Graph:
    """`edges` `[m, 2]` are row numbers of `nodes`; `ties` holds their attributes. A matrix's nodes are `numbered`."""

    edges: Ints
    nodes: pd.DataFrame
    ties: pd.DataFrame
    directed: bool
    name: str
    numbered: bool = False


def read_graph(source: Any, *, directed: bool | None) -> Graph | None:
    """The graph in a file or object, or None if the source is a table."""
    if is_path(source):
        file, *others = find_files(source, role="edges")
        if file.suffix not in (".graphml", ".xml", ".gml", ".mtx", ".mat"):
            return None
        if others:
            raise InputError(f"A network is read from one graph file, not from {file.name} and {len(others)} more.")
        return _matrix_file(file, directed) if file.suffix in (".mtx", ".mat") else _markup_file(file)
    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if "networkx" in libraries and hasattr(source, "is_multigraph"):
        return _from_networkx(source)
    if "igraph" in libraries:
        return _from_igraph(source, "the igraph graph")
    return _from_matrix(source, "the matrix", directed) if "scipy" in libraries else None


def _with_ids(ids: Any, attributes: pd.DataFrame) -> pd.DataFrame:
    name = "node" if "id" in attributes.columns else "id"
    return pd.concat([pd.DataFrame({name: ids}), attributes], axis=1)


def _from_networkx(graph: Any) -> Graph:
    row_of = {node: row for row, node in enumerate(graph)}
    ties = list(graph.edges(data=True))
    edges = np.fromiter((row_of[end] for tie in ties for end in tie[:2]), np.int64, 2 * len(ties)).reshape(-1, 2)
    nodes = _with_ids(pd.Series(list(graph)), pd.DataFrame([data for _, data in graph.nodes(data=True)]))
    attributes = [tie[2] for tie in ties]
    frame = pd.DataFrame(attributes if any(attributes) else None)
    return Graph(edges, nodes, frame, graph.is_directed(), "the networkx graph")


def _from_igraph(graph: Any, name: str, id_attributes: tuple[str, ...] = ("name", "id")) -> Graph:
    attributes = pd.DataFrame({key: graph.vs[key] for key in graph.vs.attributes()})
    key = next((key for key in id_attributes if key in attributes and attributes[key].is_unique), None)
    ids = pd.Series(np.arange(graph.vcount())) if key is None else attributes.pop(key)
    if ids.dtype.kind == "f" and (ids % 1 == 0).all():  # GML's ids arrive as floats.
        ids = ids.astype(np.int64)
    ends = (end for tie in graph.get_edgelist() for end in tie)
    edges = np.fromiter(ends, np.int64, 2 * graph.ecount()).reshape(-1, 2)
    ties = pd.DataFrame({key: graph.es[key] for key in graph.es.attributes()})
    return Graph(edges, _with_ids(ids, attributes), ties, graph.is_directed(), name)


def _markup_file(file: File) -> Graph:
    import igraph

    is_gml = file.suffix == ".gml"
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # About attributes that igraph skips, such as graphics.
        plain = Path(folder, "graph")
        plain.write_bytes(as_utf8(file.read(), file.name) if is_gml else file.read())
        try:
            graph = (igraph.Graph.Read_GML if is_gml else igraph.Graph.Read_GraphML)(str(plain))
        except igraph.InternalError as error:
            reason = str(error).partition(": ")[2] or error
            raise InputError(f"{file.name} cannot be read as {'GML' if is_gml else 'GraphML'}: {reason}") from error
    return _from_igraph(graph, file.name, ("id", "name"))


def _matrix_file(file: File, directed: bool | None) -> Graph:
    import scipy.io
    import scipy.sparse

    stream = io.BytesIO(file.read())
    try:
        if file.suffix == ".mtx":
            content = {"A": scipy.io.mmread(stream, spmatrix=False)}
        else:
            content = scipy.io.loadmat(stream, spmatrix=False)
    except Exception as error:  # SciPy's readers raise many kinds of error on a damaged file.
        raise InputError(f"{file.name} cannot be read as a matrix: {error}") from error
    matrices = ["A"] if "A" in content else [key for key, value in content.items() if scipy.sparse.issparse(value)]
    if len(matrices) != 1:
        keys = [key for key in content if not key.startswith("__")]
        raise InputError(f"{file.name} needs one adjacency matrix, or one named 'A'. It holds {listing(keys)}.")
    graph = _from_matrix(content[matrices[0]], file.name, directed, first_id=int(file.suffix == ".mtx"))
    if np.shape(content.get("local_info", ())) == (len(graph.nodes), len(FACEBOOK100_COLUMNS)):
        for name, column in zip(FACEBOOK100_COLUMNS, content["local_info"].T, strict=True):
            graph.nodes[name] = np.where(column == 0, np.nan, column)
    return graph


def _from_matrix(matrix: Any, name: str, directed: bool | None, first_id: int = 0) -> Graph:
    import scipy.sparse

    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"An adjacency matrix is square, but {name} has the shape {matrix.shape}.")
    if matrix.shape[0] > MOST_MATRIX_NODES:
        raise InputError(f"{name} has {matrix.shape[0]:,} nodes, and the limit is {MOST_MATRIX_NODES:,}.")
    matrix = scipy.sparse.csr_array(matrix, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    symmetric = (matrix != matrix.T).nnz == 0
    entries = matrix.tocoo()
    ego, alter, values = entries.row, entries.col, entries.data
    if directed is None:
        directed = bool(not symmetric and (ego < alter).any() and (ego > alter).any())
    if symmetric and not directed:
        upper = ego <= alter
        ego, alter, values = ego[upper], alter[upper], values[upper]
    nodes = pd.DataFrame({"id": np.arange(matrix.shape[0]) + first_id})
    return Graph(
        np.stack([ego, alter], axis=1, dtype=np.int64), nodes, pd.DataFrame({"weight": values}), directed, name, True
    )
