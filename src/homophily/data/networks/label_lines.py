"""Node files without ids, in which line k is the label of node k. One line too many shifts every label after it."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from homophily.data.ids import id_keys
from homophily.io.files import find_files
from homophily.io.formats import is_delimited, read_rows
from homophily.io.graph_files import first_bytes
from homophily.io.layout import FOOTNOTE, NUMBER, YEAR
from homophily.io.spreadsheets import SPREADSHEETS
from homophily.io.table import Table
from homophily.io.text import find_separator
from homophily.support.arrays import Ints, Labels
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import listing

_LINE = "line"


def read_label_lines(source: Any) -> Table | None:
    """Every line of a file that has one cell in each, and values that repeat; None for a node table."""
    file, *others = find_files(source, role="nodes")
    separator = None
    if is_delimited(file):
        head = first_bytes(file)
        lines = [line for line in head.splitlines() if line.strip(b" \t,;")]
        if len(set(lines)) >= 0.9 * len(lines):
            return None
        separator = find_separator(head).replace(" ", "\t")  # A label may hold spaces.
    elif file.suffix not in SPREADSHEETS:
        return None
    rows = [[" ".join(cell.split()) for cell in row if cell.strip()] for row in read_rows(file, separator=separator)]
    lines = pd.Series(["".join(row) for row in rows], np.arange(len(rows)) + 1, dtype=object)
    kept = ~(lines.str.startswith(("# ", "```")) | lines.str.match(FOOTNOTE))
    if max(map(len, compress(rows, kept)), default=0) != 1 or lines[kept & (lines != "")].is_unique:
        return None
    if others:
        raise InputError(f"{file.name} has no ids, so line k is the label of node k. Join the files into one.")
    return Table(file.name, lines[kept].to_frame(_LINE), has_header=False, from_file=True)


def is_bare_labels(nodes: Table) -> bool:
    """Whether a node table has only one column, and that is no column of ids."""
    return len(nodes.columns) == 1 and nodes.repeats(nodes.columns[0])


def as_line_numbers(labels: Labels, nodes: Table, source: str) -> Ints:
    """Ids that are text as the whole numbers that they must be."""
    keys = id_keys(labels)
    if words := [label for label, key in zip(labels, keys, strict=True) if not (key.isdecimal() and len(key) < 19)]:
        raise InputError(
            f"{nodes.name} has one column, in which values repeat, so line k is taken for the label of node k. But "
            f"{source} has the id {listing(words)}. Give {nodes.name} a first column of ids, each listed once."
        )
    return keys.astype(np.int64)


def numbered(nodes: Table, ids: Ints) -> Table:
    """Bare labels with ids: a frame's index, or a file's line numbers, from 0 if that id occurs."""
    frame, base = nodes.frame, int(not (ids == 0).any())
    if nodes.from_file:
        size = int(ids.max(initial=0)) + 1 - base
        if nodes.columns == (_LINE,) and not nodes.has_header:
            name, labels = _without_header(nodes, size)
            frame = pd.DataFrame({name: pd.arrays.ArrowExtensionArray(pa.array(labels, pa.string()))})
        if base and len(frame) > size:
            note(f"{nodes.name} has no ids, so its first label is taken to be that of node 1.")
        frame = frame.set_axis(base + np.arange(len(frame)))
    return replace(nodes, frame=frame.reset_index(names="node" if "id" in frame else "id"), has_header=True)


def _without_header(nodes: Table, size: int) -> tuple[str, list[str]]:
    """The name of the labels, and one for each node. Unless they number `size`, nothing may have shifted them."""
    column = nodes.frame[_LINE]
    filled = np.flatnonzero(column != "")
    lines, name = column.iloc[filled[0] : filled[-1] + 1], "label"
    lines = lines if (lines.iloc[1::2] != "").any() else lines.iloc[::2]
    is_word = ~lines.str.fullmatch(NUMBER) & (lines != "")
    is_title = (is_word | lines.str.fullmatch(YEAR)) & ~lines.duplicated(keep=False)
    first, excess = lines.iloc[0], len(lines) - size
    if is_word.iloc[0] and is_title.iloc[0] and (excess > 0 or is_word.sum() == 1 or "label" in first.lower()):
        name, lines = first, lines.iloc[1:]
    elif first == "0" and excess == 1 == (lines == "0").sum():  # The header that pandas writes.
        lines = lines.iloc[1:]
    elif excess:  # Blank lines at either end may be nodes too.
        lines = column.iloc[: max(size, filled[-1] + 1)] if len(lines) > filled[-1] - filled[0] else lines
    doubtful = (is_title.reindex(lines.index, fill_value=True) | (lines == "")).iloc[:size]
    doubtful.iloc[0] |= 1 < excess == (lines == first).sum() < lines[lines != first].value_counts().min()
    if doubtful.any() and (len(lines) != size or (lines.iloc[0] and doubtful.iloc[0])):
        line = doubtful.idxmax()
        held = listing([lines[line]]) if lines[line] else "blank"
        raise InputError(
            f"{nodes.name} has no ids, so line k is the label of node k. It has lines for {len(lines):,} nodes and the "
            f"ids call for {size:,}; the labels may be shifted by line {line} ({held}). "
            "Remove the lines that are no nodes, or add a first column of ids."
        )
    return name, lines.tolist()
