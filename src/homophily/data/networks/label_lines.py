"""Node files without ids, in which line k is the label of node k. One line too many shifts every label after it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from homophily.data.ids import id_keys
from homophily.io.layout import NUMBER, YEAR
from homophily.io.table import Table
from homophily.support.arrays import Ints, Labels
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import counted, listing


def is_bare_labels(nodes: Table) -> bool:
    """Whether a node table has only one column that holds anything, and that is no column of ids."""
    filled = (name for name in nodes.columns[1:] if nodes.frame[name].notna().any())
    return not any(filled) and nodes.repeats(nodes.columns[0])


def as_line_numbers(labels: Labels, nodes: Table, source: str) -> Ints:
    """Ids that are text as the whole numbers that they must be."""
    keys = id_keys(labels)
    words = [label for label, key in zip(labels, keys, strict=True) if not (key.isdecimal() and len(key) < 19)]
    if words:
        raise InputError(
            f"{nodes.name} has one column, in which values repeat, so line k is taken for the label of node k. But "
            f"{source} has the id {listing(words)}. Give {nodes.name} a first column of ids, each listed once."
        )
    return keys.astype(np.int64)


def numbered(nodes: Table, ids: Ints) -> pd.DataFrame:
    """Ids for a bare column of labels: a frame's index, or a file's line numbers, from 0 if that id occurs."""
    if nodes.from_file and nodes.frame.index.nlevels > 1:
        raise InputError(f"{nodes.name} have no ids, so line k is the label of node k. Join them into one file.")
    base = int(not (ids == 0).any())
    size, name = int(ids.max(initial=0)) + 1 - base, nodes.columns[0]
    if nodes.from_file and nodes.has_header and nodes.separator and name in nodes.text(name):
        # What looked like a header is the first node's label.
        first = pd.DataFrame({name: [name]}, nodes.frame.index[:1] - 1)
        nodes = replace(nodes, frame=pd.concat([first, nodes.frame[[name]].astype(object)]), has_header=False)
    elif nodes.from_file and size > 20 and len(nodes) > size and list(np.flatnonzero(nodes.text(name) == "0")) == [0]:
        note(f"{nodes.name}: took the first row, 0, as the header that pandas writes.")
        nodes = nodes.take(slice(1, None))
    frame = nodes.frame.iloc[:, :1].set_axis([name if nodes.has_header else "label"], axis=1)
    if nodes.from_file:
        frame = frame.set_axis(base + _positions(nodes, size))
        if base and ids.size and ids.max() < frame.index[-1]:
            note(f"{nodes.name} has no ids, so its first label is taken to be that of node 1.")
    return frame.reset_index(names="node" if "id" in frame else "id")


def _positions(nodes: Table, size: int) -> Ints:
    """Which of `size` nodes each label is for. A blank line is a node without a label, unless every second is blank."""
    lines = nodes.frame.index.to_numpy()
    first = 1 if lines[-1] == size and not nodes.has_header else lines[0]
    positions = np.arange(len(lines)) if (np.diff(lines) == 2).all() else lines - first
    blank = first + np.setdiff1d(np.arange(positions[-1]), positions, assume_unique=True)
    if len(blank) and positions[-1] >= size:
        raise _shifted(nodes, positions, size, f"{counted(len(blank), 'blank line')}, from line {blank[0]}")
    if cause := _stray_label(nodes, positions, size) or _label_passed_over(nodes, positions, size):
        raise _shifted(nodes, positions, size, cause)
    if len(blank):
        note(f"{nodes.name} has no ids, so a blank line (it has {len(blank):,}) stands for a node without a label.")
    return positions


def _stray_label(nodes: Table, positions: Ints, size: int) -> str:
    """What looks like a title among the labels. Without one, lines after the last node are people without ties."""
    codes, labels = nodes.codes(nodes.columns[0], allow_missing=True)
    times, excess = np.bincount(codes + 1)[codes + 1], positions[-1] + 1 - size
    lone = np.flatnonzero((times == 1) & (codes >= 0) & (positions < size))
    years = [code for code, label in enumerate(labels) if YEAR.fullmatch(label)]
    repeated_header = 1 < times[0] == excess and (times[codes != codes[0]] > excess).all()
    if codes[0] >= 0 and (repeated_header or (times[0] == 1 and (excess > 0 or years == [codes[0]]))):
        row = 0
    elif len(lone) == excess > 0 and (years == [codes[lone[0]]] or not NUMBER.fullmatch(labels[codes[lone[0]]])):
        row = lone[0]
    else:
        return ""
    return f"{labels[codes[row]]!r} in line {nodes.frame.index[row]}, which looks like a title and not a label"


def _label_passed_over(nodes: Table, positions: Ints, size: int) -> str:
    """What stands above the labels of a file that has too few, and may belong to the first nodes."""
    above, lacking = int(nodes.frame.index[0]) - 1, size - 1 - positions[-1]
    if lacking <= 0 or not above:
        return ""
    name = nodes.columns[0]
    if above > nodes.has_header:
        return f"{counted(above, 'line')} above the first label, which could stand for nodes"
    surely_header = re.fullmatch(r"(?i)(node_?)?labels?", name) or nodes.is_numeric(name)
    return "" if surely_header or lacking > 1 else f"{name!r} in line 1, which could be a header or the first label"


def _shifted(nodes: Table, positions: Ints, size: int, cause: str) -> InputError:
    return InputError(
        f"{nodes.name} has no ids, so line k is the label of node k. It has lines for {positions[-1] + 1:,} nodes and "
        f"the ids call for {size:,}; the labels may be shifted by {cause}. Remove the lines that are no nodes, or add "
        "a first column of ids."
    )
