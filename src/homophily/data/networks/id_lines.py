"""Files with any number of ids on each line: ready-made groups, and adjacency lists."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from homophily.data.networks.mentions import Mentions
from homophily.data.networks.nodes import find_people
from homophily.io.files import File, find_files, source_name
from homophily.io.formats import is_delimited, read_rows
from homophily.io.graph_files import first_bytes
from homophily.io.graphs.graph import Graph
from homophily.io.labels import matching
from homophily.io.layout import FOOTNOTE
from homophily.io.missing import MARK
from homophily.io.table import Table
from homophily.io.text import SAMPLE_BYTES, find_separator, read_delimited, split_rows, without_padding
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import counted, listing

_NUMBER = r"^-?\d+(\.0+)?:?$"


def read_lines(files: list[File]) -> pa.ListArray:
    """The cells of each line or row."""
    return pa.concat_arrays([_cells(file) for file in files])


def _cells(file: File) -> pa.ListArray:
    if not is_delimited(file):
        return pa.array(read_rows(file), pa.list_(pa.string()))
    data = read_delimited(file)
    # Lines with one id tell nothing of the separator, and files that are sorted by size start with them.
    some = (line for part in (data[:SAMPLE_BYTES], data[-SAMPLE_BYTES:]) for line in part.splitlines())
    separator = find_separator(b"\n".join(line for line in some if re.search(rb"\S[\t;|, ]", line)))
    data = without_padding(data, separator)
    if b'"' in data or b"\0" in data or data.startswith(b"sep="):
        return pa.array(split_rows(data, separator, file.name), pa.list_(pa.string()))
    return pc.split_pattern(pa.array(data.splitlines(), pa.string()), separator)


def id_table(lists: pa.ListArray, name: str) -> Table:
    """A column `id` with a row for each id, indexed by its line. Comments, titles, notes and blanks are left out."""
    cells, lines = lists.flatten(), pc.list_parent_indices(lists).to_numpy()
    kept = np.array(pc.ascii_is_decimal(cells).to_numpy(zero_copy_only=False))
    if not kept.all():
        cells = pc.utf8_trim(cells, " \t\xa0\x1a")
        filled = pc.binary_length(cells).to_numpy() > 0
        cells, lines, kept = cells.filter(filled), lines[filled], kept[filled]
        kept = ~np.isin(lines, _lines_of_text(cells, lines, kept, name))
        cells, lines = cells.filter(kept), lines[kept]
    return Table(name, pd.DataFrame({"id": pd.arrays.ArrowExtensionArray(cells)}, index=lines + 1), from_file=True)


def _lines_of_text(cells: pa.Array, lines: np.ndarray, is_number: np.ndarray, name: str) -> list[int]:
    """Comments, lines that start like `Source:` and, among ids that are numbers, lines that start with a word."""
    starts = np.flatnonzero(np.diff(lines, prepend=-1))
    wordy = starts[~is_number[starts]]
    wordy = wordy[~matching(cells.take(wordy), _NUMBER)]
    among_numbers = 2 * len(wordy) < len(starts)
    if not among_numbers:
        wordy = wordy[matching(cells.take(wordy), r"^[^\pL\d]|:")]
    first = dict(zip(lines[wordy].tolist(), cells.take(wordy).to_pylist(), strict=True))
    comments = [
        line for line, cell in first.items() if re.match(r"#( |$)|%|```" + "|#(?![A-Z/0]+[!?]?$)" * among_numbers, cell)
    ]
    prose = {line: cell for line, cell in first.items() if line not in comments and not MARK.fullmatch(cell)}
    prose = {
        line: cell
        for line, cell in prose.items()
        if FOOTNOTE.match(cell) or (among_numbers and not re.fullmatch(r"\w+\d", cell))
    }
    mostly_ids = np.bincount(lines, 2 * is_number - 1) >= 0
    prose = {line: cell for line, cell in prose.items() if FOOTNOTE.match(cell) or not mostly_ids[line]}
    if prose:
        note(f"{name}: left out {counted(len(prose), 'line')} of text ({listing(prose.values(), 3)}).")
    return [*comments, *prose]


def read_adjacency_list(source: Any) -> Graph | None:
    """The graph of lines that hold a node and then its neighbours, or None if the source is a table.

    Such a file ends in `.adjlist` or `.adj`, or has lines of numbers in several lengths and a line for most nodes.
    """
    files, name = find_files(source, role="edges"), source_name(source, "edges")
    is_declared = files[0].suffix in (".adjlist", ".adj")
    if not is_declared:
        rows = [
            re.findall(rb"[^\s,;]+", line) for line in first_bytes(files[0]).splitlines() if not line.startswith(b"#")
        ]
        rows = list(filter(None, rows))
        is_ragged = len({len(row) for row in rows[:-1] or rows}) > 2 or all(
            row[0].endswith(b":") for row in rows[:-1] or [[b""]]
        )
        if not is_ragged or not all(cell.rstrip(b":").isdigit() for row in rows for cell in row):
            return None
    table = id_table(read_lines(files), name)
    if not len(table):
        raise InputError(f"{name} is empty.")
    is_ego = np.diff(table.frame.index, prepend=0) > 0
    table.frame["id"] = table.frame["id"].str.rstrip(":")
    found, nodes, _ = find_people(Mentions.of(table, ["id"]), None, name)
    egos = found[is_ego, 0]
    if not is_declared and not 0.8 * len(nodes) <= len(egos) == len(set(egos)):
        return None
    edges = np.column_stack([egos[np.cumsum(is_ego) - 1], found[:, 0]])[~is_ego]
    return Graph(edges, nodes, pd.DataFrame(), False, name, layout="an adjacency list", from_both_ends=True)
