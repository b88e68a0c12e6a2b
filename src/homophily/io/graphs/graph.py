"""The one type in which every graph file and every other library's graph arrives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from homophily.support.arrays import Ints
from homophily.support.errors import InputError
from homophily.support.limits import MOST_MATRIX_NODES


@dataclass(frozen=True, eq=False)
class Graph:
    """Ties with the nodes that they came with.

    Attributes:
        edges: `[m, 2]` row numbers of `nodes`.
        nodes: The ids, then the nodes' attributes.
        ties: The attributes of the ties, if they have any.
        directed: What the source says, or what its matrix shows.
        name: What messages call the source.
        numbered: Whether the ids are only positions, as in a matrix without names.
        from_matrix: Whether the ties are the cells of a matrix that are not 0, with their values as `weight`.
        from_both_ends: Whether an undirected tie may be listed by either of its ends, or by both.
        layout: What kind of source it was, for the account of what was read.
    """

    edges: Ints
    nodes: pd.DataFrame
    ties: pd.DataFrame
    directed: bool
    name: str
    numbered: bool = False
    from_matrix: bool = False
    from_both_ends: bool = False
    layout: str = "a graph"


def with_ids(ids: Any, attributes: pd.DataFrame) -> pd.DataFrame:
    """A frame of nodes: a column of ids, under a name that no attribute has, and then the attributes."""
    name = "id"
    while name in attributes.columns:
        name = "node" if name == "id" else f"{name}_id"
    return pd.concat([pd.DataFrame({name: ids}), attributes], axis=1)


def typed(text: pa.Array) -> pd.Series:
    """Text as whole numbers, with every digit kept, or else as decimals. It stays text unless all of it is numbers."""
    for kind in (pa.int64(), pa.float64()):
        try:
            text[:20].cast(kind)  # A cast that fails is slow.
            numbers = text.cast(kind)
        except pa.ArrowInvalid:
            continue
        values = numbers.to_numpy(zero_copy_only=False)
        if values.dtype.kind == "i" or not ((np.abs(values) >= 2**53) & np.isfinite(values)).any():
            return pd.Series(values)
    return text.to_pandas()


def check_size(nodes: int, name: str) -> int:
    """A number of nodes that a file declares, if it is within the limit."""
    if nodes > MOST_MATRIX_NODES:
        raise InputError(f"{name} has {nodes:,} nodes, and the limit is {MOST_MATRIX_NODES:,}.")
    return nodes


def bipartite_error(name: str, evidence: str) -> InputError:
    """The refusal of a two-mode network, whose ties join people to clubs, events or papers."""
    return InputError(
        f"{name} is a bipartite (two-mode) network: {evidence}. Ties between two kinds of node say nothing of who is "
        "tied to whom among people. Give the ties between the people, or a table with the columns 'group' and "
        "'member' to the clique measures, with the layout 'groups'."
    )


@contextmanager
def reading_as(kind: str, name: str) -> Iterator[None]:
    """Turn whatever a library's parser raises on a damaged file into an `InputError`."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        reason = str(error).partition(": ")[2] if str(error).startswith("Error at ") else str(error)
        reason = f"{reason} is missing or unknown" if isinstance(error, KeyError) else reason
        raise InputError(f"{name} cannot be read as {kind}: {reason.rstrip('.')[:300]}.") from error
