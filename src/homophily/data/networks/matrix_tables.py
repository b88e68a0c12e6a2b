"""Adjacency matrices that come as a text file, a sheet or a frame, with or without the nodes' names."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from homophily.data.ids import id_keys
from homophily.data.networks.end_columns import named_ends
from homophily.data.networks.mentions import sample
from homophily.data.totals import called_total
from homophily.io.graphs.graph import Graph, bipartite_error
from homophily.io.graphs.matrices import from_matrix
from homophily.io.labels import encode_text, spell
from homophily.io.layout import column_key
from homophily.io.missing import MARK
from homophily.io.table import Table
from homophily.support.arrays import Floats
from homophily.support.errors import InputError

_WORDS = dict.fromkeys(("true", "yes", "x", "y"), 1.0) | dict.fromkeys(("false", "no", "n", ""), 0.0)


def tie_values(table: Table, columns: list[str]) -> Floats | None:
    """Cells as the values of ties `[rows, columns]`, with 0 for no, empty and missing; None if some are other text."""
    if all(table.frame[name].dtype.kind in "iufb" for name in columns):
        values = np.nan_to_num(table.frame[columns].to_numpy(dtype=float, na_value=0))
        return np.where(np.isin(values, pd.to_numeric(list(table.missing or ()), errors="coerce")), 0, values)
    codes, labels = encode_text(pd.concat([table.frame[name] for name in columns]), fold_case=False)
    words = ["" if MARK.fullmatch(label) or label in (table.missing or ()) else label for label in labels.to_pylist()]
    numbers = replace(
        table, frame=pd.DataFrame({"value": [spell(_WORDS.get(word.lower(), word)) for word in [*words, ""]]})
    )
    try:
        return numbers.numbers("value")[codes].reshape(len(columns), -1).T
    except InputError:
        return None


def read_matrix_table(table: Table, directed: bool | None, header: bool | None) -> Graph | None:
    """The graph of a table whose cells form a square, with the same names across and down if it has any."""
    if not 3 <= len(table) <= len(table.columns) + 1 or len(table.columns) < 3:
        return None
    if not table.has_header and len(table.columns) > len(table) and (table.text(table.columns[-1]) == "").all():
        shorter = replace(table, frame=table.frame.iloc[:, :-1])  # Each line ends in a separator.
        if graph := read_matrix_table(shorter, directed, header):
            return graph
    if table.has_header:
        return None if named_ends(table.columns) and not _named_both_ways(table, directed) else _square(table, directed)
    top = table.frame.iloc[0].map(spell)
    return (_square(table.with_header(), directed) if header is None and top.iloc[1:].is_unique else None) or _square(
        table, directed
    )


def _square(table: Table, directed: bool | None) -> Graph | None:
    if table.has_header and (graph := _named_both_ways(table, directed)):
        return graph
    size, columns = len(table), list(table.columns)
    if len(columns) - size not in (0, 1) or (values := tie_values(table, columns[-size:])) is None:
        return None
    if not _has_gaps(values) or (size == 3 and np.diag(values).any()):
        return None
    if size > 4 and values[0, 1:].all() and len(set(values[0, 1:])) == size - 1 and (values[1:, 1:] == 0).mean() > 0.5:
        raise bipartite_error(table.name, "its first row looks like the names of columns, which are not its rows'")
    across = columns[-size:] if table.has_header and not _are_numbers(columns[-size:]) else None
    down = table.text(columns[0]).tolist() if len(columns) > size else None
    if down is not None and (len(set(down) - {""}) < size or (across and not _are_numbers(down))):
        return None
    if table.has_header and down and all(map(str.isdecimal, [*down, *columns[-size:]])) and columns[-size] != "0":
        return None  # Both margins hold ids, and they differ.
    ids = across or down
    if ids is None and table.has_header and _key(columns[-1]) == columns[-1] == str(size):
        ids = columns[-size:]
    return _graph(table, values, ids, [], directed)


def _named_both_ways(table: Table, directed: bool | None) -> Graph | None:
    """A matrix whose last columns are named as its rows are, in any order. Columns between are attributes."""
    size, names = len(table), table.columns[: -len(table)]
    columns = list(table.columns[-size:])
    across = pd.Index(map(_key, columns))
    for name in names[:2] or [None]:
        down = table.text(name).tolist() if name else [spell(label) for label in table.frame.index]
        if (
            (name or not table.from_file)
            and len(across) == size
            and set(map(_key, down)) == set(across)
            and across.is_unique
        ):
            break
    else:
        return None
    if (values := tie_values(table, columns)) is None:
        return None
    values = values[:, across.get_indexer(pd.Index(map(_key, down)))]
    attributes = [other for other in names if other != name and not table.is_row_number(other)]
    if any(_key(other).isdecimal() for other in attributes) or (name is None and not _has_gaps(values)):
        return None
    if called_total(pa.array(down[-1:]))[0] and np.allclose(values[-1, :-1], values[:-1, :-1].sum(axis=0)):
        table, values, down = table.take(slice(-1)), values[:-1, :-1], down[:-1]
    return _graph(
        table, values, None if name is None and down[0] == "0" and _are_numbers(down) else down, attributes, directed
    )


def _graph(table: Table, values: Floats, ids: list[str] | None, attributes: list[str], directed: bool | None) -> Graph:
    graph = from_matrix(values, table.name, directed, ids=ids)
    nodes = graph.nodes.join(table.frame[attributes].reset_index(drop=True), suffixes=("", "_attribute"))
    layout = f"an adjacency matrix {'without' if ids is None else 'with'} names"
    return replace(graph, nodes=nodes, layout=layout)


def _key(name: str) -> str:
    """A name as both margins have it. R turns `101` into `X101` or `V101`, and `Ann Lee` into `Ann.Lee`."""
    return column_key(id_keys([re.sub(r"^[XV](?=\d+$)", "", name)])[0])


def _are_numbers(names: list[str]) -> bool:
    return any(list(map(_key, names)) == [str(base + at) for at in range(len(names))] for base in (0, 1))


def _has_gaps(values: Floats) -> bool:
    """Whether cells are 0 as in a matrix: on the diagonal, or in nearly every column. Lists of ids have few zeros."""
    return not np.diag(values).any() or np.mean(values == 0) >= 0.3


def refuse_other_matrices(table: Table) -> None:
    """Refuse a table of zeros and ones, or mostly of zeros, whose rows and columns are not the same people."""
    if len(table.columns) < 3 or len(table) < 3 or named_ends(table.columns):
        return
    values = tie_values(sample(table).take(slice(1, 200)), list(table.columns[1:50]))
    if values is None or values.all():
        return
    # In a list of ties with further columns, the second holds ids, of which at most one is 0.
    is_sparse = np.mean(values == 0) >= 0.5 and (values.shape[1] > 7 or np.mean(values[:, 0] == 0) >= 0.25)
    if np.isin(values, (0, 1)).all() or (is_sparse and values.shape[1] > 2):
        shape = f"{len(table):,} rows by {len(table.columns):,} columns"
        raise bipartite_error(table.name, f"it is a matrix of {shape}, and its rows are not its columns")
