"""UCINET's DL files, of ties or of attributes. igraph's reader takes neither weighted matrices nor most headers."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.io.graphs.graph import Graph, bipartite_error, check_size, reading_as
from homophily.io.graphs.matrices import from_matrix
from homophily.support.arrays import Floats
from homophily.support.feedback import note

SIGNATURE = re.compile(rb"(?i)\s*dl[\s,:]+(n|nr|nc|nm|format)\b[\s=]")
_WORD = re.compile(r'"([^"\n]*)"|([^\s,"]+)')
_LIST = re.compile(r"(?i)\b(?:(row|col|column|level|matrix)[ \t]+)?labels[ \t]*(:|embedded\b:?)")
_SETTING = re.compile(r"(?i)\b(nr|nc|nm|n|format|diagonal)\b[\s=]*(\w+)")
_FORMATS = {"fm": "fullmatrix", "uh": "upperhalf", "lh": "lowerhalf"} | {
    f"{short}{modes}": f"{kind}{modes}" for short, kind in (("el", "edgelist"), ("nl", "nodelist")) for modes in "12"
}


@dataclass(frozen=True)
class _Header:
    """What stands before `DATA:`. `labels` and `embedded` go by "row", "col" and "level"."""

    rows: int
    columns: int
    levels: int
    format: str
    diagonal: bool
    labels: dict[str, list[str]]
    embedded: set[str]


def _words(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in _WORD.findall(text)]


def _split(data: bytes, name: str) -> tuple[_Header, str]:
    head, *body = re.split(r"(?i)\bdata[ \t]*:", data.decode(), maxsplit=1)
    if not body:
        raise ValueError("it has no line `DATA:`")
    settings, *lists = _LIST.split(head)
    labels: dict[str, list[str]] = {}
    embedded: set[str] = set()
    for side, kind, text in zip(lists[::3], lists[1::3], lists[2::3], strict=True):
        sides = {"": ["row", "col"], "r": ["row"], "c": ["col"]}.get((side or "")[:1].lower(), ["level"])
        if kind == ":":
            labels |= dict.fromkeys(sides, _words(text))
        else:
            embedded.update(sides)
            settings += " " + text
    said = {key.lower(): value.lower() for key, value in _SETTING.findall(settings)}
    rows, columns = (check_size(int(said.get(key) or said["n"]), name) for key in ("nr", "nc"))
    form = said.get("format", "fullmatrix")
    if _FORMATS.get(form, form) not in _FORMATS.values():
        raise ValueError(f"its format is {form!r}, and those known are {', '.join(_FORMATS.values())}")
    levels, diagonal = int(said.get("nm", 1)), said.get("diagonal") != "absent"
    return _Header(rows, columns, levels, _FORMATS.get(form, form), diagonal, labels, embedded), body[0]


def read_dl(data: bytes, name: str, directed: bool | None) -> Graph:
    """A network. Whatever its layout, a DL file describes a matrix, which is directed unless it shows otherwise."""
    with reading_as("UCINET DL", name):
        header, body = _split(data, name)
        if header.rows != header.columns or header.format.endswith("2"):
            raise bipartite_error(
                name, f"it is a {header.format} of {header.rows:,} rows by {header.columns:,} columns"
            )
        matrices, rows, columns = _lists(header, body) if "list" in header.format else _matrices(header, body)
        ids = rows or columns or None
        if rows and columns and rows != columns:
            if set(rows) != set(columns):
                raise bipartite_error(name, "its rows and columns have different labels")
            matrices = [matrix[:, pd.Index(columns).get_indexer(rows)] for matrix in matrices]
        if ids is not None and not len(ids) == len(set(ids)) == matrices[0].shape[0]:
            raise ValueError(f"it has {len(set(ids)):,} different labels for {header.rows:,} nodes")
        layers = [from_matrix(matrix, name, directed, first_id=1, ids=ids) for matrix in matrices]
        if len(layers) == 1:
            return layers[0]
        directed = any(layer.directed for layer in layers)
        layers = [from_matrix(matrix, name, directed, first_id=1, ids=ids) for matrix in matrices]
        relations = header.labels.get("level") or range(1, len(layers) + 1)
        ties = [layer.ties.assign(relation=relation) for layer, relation in zip(layers, relations, strict=True)]
    note(f"{name} holds several relations, and the ties of all count. Their column 'relation' tells them apart.")
    edges = np.concatenate([layer.edges for layer in layers])
    return replace(layers[0], edges=edges, ties=pd.concat(ties, ignore_index=True))


def read_dl_attributes(data: bytes, name: str) -> pd.DataFrame:
    """A matrix with a row for each node. The ids are the rows' labels, or else their numbers from 1."""
    with reading_as("UCINET DL", name):
        header, body = _split(data, name)
        if header.format != "fullmatrix" or header.levels != 1:
            raise ValueError("a file of the nodes' attributes is one full matrix")
        (values,), rows, columns = _matrices(header, body)
        frame = pd.DataFrame(values, columns=columns or [f"column{place + 2}" for place in range(header.columns)])
        if frame.columns.has_duplicates:
            raise ValueError("two columns have the same label")
        frame.insert(0, "node" if "id" in frame else "id", rows or np.arange(header.rows) + 1)
        return frame


def _matrices(header: _Header, body: str) -> tuple[list[Floats], list[str], list[str]]:
    """The matrices that are written cell by cell, and the labels of their rows and columns."""
    words = np.array(_words(body), dtype=object)
    if len(words) < header.rows * (header.columns - 1) // 2 or min(header.rows, header.columns, header.levels) < 1:
        raise ValueError(f"it has {len(words):,} values for {header.rows:,} rows and {header.columns:,} columns")
    row, column = np.ogrid[: header.rows, : header.columns]
    written = {"upperhalf": row <= column, "lowerhalf": row >= column}.get(header.format, np.True_)
    written = written & ((row != column) | header.diagonal)
    across, down = header.columns * ("col" in header.embedded), "row" in header.embedded
    cells = np.column_stack([np.full(header.rows, down), written])
    if len(words) != (expected := header.levels * (across + int(cells.sum()))):
        raise ValueError(f"it has {len(words):,} values, where its header calls for {expected:,}")
    matrices = []
    for level in words.reshape(header.levels, -1):
        grid = np.full(cells.shape, "0", dtype=object)
        grid[cells] = level[across:]
        matrices.append(np.where(np.isin(grid[:, 1:], (".", "NA")), "nan", grid[:, 1:]).astype(float))
        matrices[-1][matrices[-1] > 1e37] = np.nan  # UCINET's mark for a missing value is 1e38.
        if header.format != "fullmatrix":
            matrices[-1] = np.where(written, matrices[-1], matrices[-1].T)
    rows = list(grid[:, 0]) if down else header.labels.get("row", [])
    return matrices, rows, list(words[:across]) or header.labels.get("col", [])


def _lists(header: _Header, body: str) -> tuple[list[Any], list[str], list[str]]:
    """The matrices of lines `ego alter value` or `ego alter alter ...`, between which stands `!`."""
    import scipy.sparse

    labels = header.labels.get("row") or header.labels.get("col", [])
    place = {label: at for at, label in enumerate(labels)}
    matrices = []
    for level in filter(str.strip, re.split(r"(?m)^[ \t]*!", body)):
        lines = [words for line in level.splitlines() if (words := _words(line))]
        if header.format == "edgelist1":
            if wrong := [line for line in lines if len(line) > 3]:
                raise ValueError(f"the line {' '.join(wrong[0])!r} has more than two nodes and a value")
            ties = [(*line, "1")[:3] for line in lines if len(line) > 1]
        else:
            ties = [(ego, alter, "1") for ego, *alters in lines for alter in alters]
        if header.embedded:
            for word in (word for line in lines for word in line[: 2 if header.format == "edgelist1" else None]):
                place.setdefault(word, len(place))
        ends = np.array([place[end] if header.embedded else int(end) - 1 for tie in ties for end in tie[:2]], dtype=int)
        if len(place) > header.rows or (len(ends) and not 0 <= ends.min() <= ends.max() < header.rows):
            raise ValueError(f"it names nodes other than the {header.rows:,} that its header declares")
        values = np.array([tie[2] for tie in ties], dtype=float)
        size = len(place) if header.embedded else header.rows
        matrices.append(scipy.sparse.coo_array((values, (ends[::2], ends[1::2])), shape=(size, size)))
    if len(matrices) != header.levels:
        raise ValueError(f"it has {len(matrices)} lists of ties, where its header calls for {header.levels}")
    for matrix in matrices:
        matrix.resize(matrices[-1].shape)
    return [matrix.tocsr() for matrix in matrices], list(place), []
