"""Adjacency matrices: SciPy's sparse arrays, Matrix Market files and MATLAB files."""

import io
from typing import Any

import numpy as np
import pandas as pd

from homophily.io.graphs.graph import Graph, bipartite_error, check_size, reading_as
from homophily.support.errors import InputError
from homophily.support.wording import listing

FACEBOOK100_COLUMNS = ("status", "gender", "major", "minor", "dorm", "year", "high_school")


def read_matrix_market(data: bytes, name: str, directed: bool | None) -> Graph:
    """A `.mtx` file, whose nodes are numbered from 1."""
    import scipy.io

    with reading_as("a matrix", name):
        # SciPy's parser crashes the process where a line holds a NUL or has no end.
        if b"\0" in data:
            raise ValueError("it holds NUL bytes")
        matrix = scipy.io.mmread(io.BytesIO(data + b"\n"), spmatrix=False)
    return from_matrix(matrix, name, directed, first_id=1)


def read_matlab(data: bytes, name: str, directed: bool | None) -> Graph:
    """A `.mat` file with one sparse matrix, or one named `A`. Facebook100's files bring their labels."""
    import scipy.io
    import scipy.sparse

    with reading_as("a matrix", name):
        content = scipy.io.loadmat(io.BytesIO(data), spmatrix=False)
    matrices = ["A"] if "A" in content else [key for key, value in content.items() if scipy.sparse.issparse(value)]
    if len(matrices) != 1:
        keys = [key for key in content if not key.startswith("__")]
        raise InputError(f"{name} needs one adjacency matrix, or one named 'A'. It holds {listing(keys)}.")
    graph = from_matrix(content[matrices[0]], name, directed)
    if np.shape(content.get("local_info", ())) == (len(graph.nodes), len(FACEBOOK100_COLUMNS)):
        for column, values in zip(FACEBOOK100_COLUMNS, content["local_info"].T, strict=True):
            graph.nodes[column] = np.where(values == 0, np.nan, values)
    return graph


def from_matrix(matrix: Any, name: str, directed: bool | None, *, first_id: int = 0, ids: Any = None) -> Graph:
    """A tie for each cell of a square matrix that is not 0. A cell that is NaN is no tie.

    Args:
        matrix: A sparse or dense array.
        name: What messages call it.
        directed: By default a matrix is undirected if it is symmetric, or if only one triangle is filled.
        first_id: The id of the first node, where they have no `ids`.
        ids: The names of the rows and columns.
    """
    import scipy.sparse

    if len(matrix.shape) != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"An adjacency matrix is a square of real numbers, but {name} is not.")
    if matrix.shape[0] != matrix.shape[1]:
        raise bipartite_error(name, f"its matrix is not square, but {matrix.shape[0]:,} by {matrix.shape[1]:,}")
    size = check_size(matrix.shape[0], name)
    matrix = scipy.sparse.csr_array(matrix, copy=True)
    matrix.sum_duplicates()
    if matrix.dtype.kind == "f":
        matrix.data[np.isnan(matrix.data)] = 0
    matrix.eliminate_zeros()
    symmetric = (matrix != matrix.T).nnz == 0
    entries = matrix.tocoo()
    ego, alter, values = entries.row, entries.col, entries.data
    if directed is None:
        directed = bool(not symmetric and (ego < alter).any() and (ego > alter).any())
    if symmetric and not directed:
        upper = ego <= alter
        ego, alter, values = ego[upper], alter[upper], values[upper]
    nodes = pd.DataFrame({"id": np.arange(size) + first_id if ids is None else ids})
    edges = np.stack([ego, alter], axis=1, dtype=np.int64)
    return Graph(
        edges, nodes, pd.DataFrame({"weight": values}), directed, name, ids is None, from_matrix=True, layout="a matrix"
    )
