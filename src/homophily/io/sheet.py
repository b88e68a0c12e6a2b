"""The cells of one file, and the rows among them that are no data."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from homophily.io.labels import flags
from homophily.io.layout import FOOTNOTE
from homophily.support.arrays import Bools, Ints
from homophily.support.feedback import note
from homophily.support.wording import counted, listing

_NOTE_ROWS = 100
"""The most lines of notes under a table."""


@dataclass(frozen=True)
class Sheet:
    """The cells of one file, and the number that each row has there."""

    cells: pa.Table
    rows: range | Ints
    separator: str | None = None
    has_header: bool = True
    descriptions: dict[str, str] = field(default_factory=dict)
    header_in_doubt: bool = False
    shapes: Any = None
    """Each row's geometry, in a map."""

    def keep(self, kept: Bools) -> Sheet:
        """Only the rows marked."""
        at = np.flatnonzero(kept)
        if len(at) and at[-1] - at[0] + 1 == len(at):  # One stretch needs no copy.
            return replace(self, cells=self.cells.slice(at[0], len(at)), rows=self.rows[at[0] : at[-1] + 1])
        return replace(self, cells=self.cells.filter(kept), rows=np.asarray(self.rows)[kept])


def is_empty(column: pa.ChunkedArray) -> bool:
    """Whether no cell of a column of text holds anything."""
    return not pc.max(pc.binary_length(column)).as_py()


def without_filler(sheet: Sheet, name: str) -> Sheet:
    """Drop blank rows, comments, rules, repeats of the header, notes under the table and empty unnamed columns."""
    cells = sheet.cells
    if empty := [n for n in cells.column_names if n.startswith("Unnamed: ") and is_empty(cells[n])]:
        cells = cells.drop_columns(empty)
    names = cells.column_names
    if not names or not len(cells):
        return replace(sheet, cells=sheet.cells[:0], rows=sheet.rows[:0])
    first, last = cells.column(0), cells.column(-1)
    suspect = pc.or_(pc.or_(pc.equal(last, ""), pc.equal(last, names[-1])), pc.utf8_is_space(last))
    if sheet.separator == " ":
        suspect = pc.or_(suspect, pc.equal(first, "#"))
    kept = np.ones(len(cells), dtype=bool)
    alone: set[int] = set()
    at = pc.indices_nonzero(suspect).to_numpy().astype(np.intp)
    if len(at):
        texts = [pc.utf8_trim_whitespace(column) for column in cells.filter(suspect).columns]
        lone = np.all([np.ones(len(at), bool), *(flags(pc.equal(text, "")) for text in texts[1:])], axis=0)
        blank = lone & flags(pc.equal(texts[0], ""))
        comment = lone & flags(pc.match_substring_regex(texts[0], r"^(#( |$)|```|\x1a$)"))
        comment |= flags(pc.equal(texts[0], "#")) & (sheet.separator == " ")
        repeat = np.all([flags(pc.equal(text, n)) for text, n in zip(texts, names, strict=True)], axis=0)
        kept[at[blank | comment | (repeat & (len(names) > 1))]] = False
        alone = set(at[lone][-_NOTE_ROWS:].tolist() if len(names) > 1 else ())
    ruled = not any(column[0].as_py().strip(" -=") for column in cells.itercolumns())
    if ruled and sheet.has_header and len(names) > 1:
        kept[0] = False
    _drop_footnotes(kept, alone, first, name)
    return replace(sheet, cells=cells) if kept.all() else replace(sheet, cells=cells).keep(kept)


def _drop_footnotes(kept: Bools, alone: set[int], first: pa.ChunkedArray, name: str) -> None:
    """Unmark the notes under the table: the last rows that fill one cell, from the first that is plainly no data.

    Args:
        kept: The rows that are no filler so far.
        alone: The last rows that have nothing after their first cell.
        first: The first column.
        name: What messages call the file.
    """
    end = len(kept)
    while end and (not kept[end - 1] or end - 1 in alone or FOOTNOTE.match(first[end - 1].as_py())):
        end -= 1
        if len(kept) - end > _NOTE_ROWS and kept[end]:
            return
    rows, above = np.flatnonzero(kept[end:]) + end, first[: min(end, 1000)].to_pylist()
    if not (end and len(rows)) or any(map(FOOTNOTE.match, above)):
        return
    texts = [first[row].as_py().strip() for row in rows]
    for at, (row, text) in enumerate(zip(rows, texts, strict=True)):
        set_apart = not kept[end:row].all() and kept[:end].all()
        sentence = " " in text and (set_apart or ":" in text or len(text) > 2 * max(map(len, above)))
        marked = FOOTNOTE.match(text) and (set_apart or ":" in text or row in alone)
        if sentence or marked or (set_apart and text.isalpha() and at + 1 < len(rows)):
            kept[row:] = False
            note(f"{name}: left out {counted(len(rows) - at, 'line')} under the table ({listing(texts[at:], 3)}).")
            return
