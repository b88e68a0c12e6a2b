"""Passing over the unwanted lines of a national SCI file before they are split into cells.

One state is a few thousandths of such a file. This only thins out blocks that are plainly regular: what it keeps, and
every other block, is read and checked in the usual way.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from homophily.support.arrays import Ints
from homophily.support.compiled import compiled

_SLOTS = 1 << 20
_WANTED, _PROBE = 1, 2
_LF, _CR, _QUOTE, _ZERO = b'\n\r"0'


def id_marks(wanted: Iterable[str], probes: Iterable[str]) -> NDArray[np.uint8]:
    """A table of the numeric ids by their last bits. Ids that share a slot only let a few more lines through."""
    marks = np.zeros(_SLOTS, dtype=np.uint8)
    for mark, ids in ((_WANTED, wanted), (_PROBE, probes)):
        marks[[int(id) % _SLOTS for id in ids if id.isdecimal()]] = mark
    return marks


def thin_out(
    block: bytes, separator: str, width: int, ends: tuple[int, int], marks: NDArray[np.uint8]
) -> tuple[int, Ints, bytes] | None:
    """Keep the first line, and those of two wanted regions, of a region with itself, or of a probe.

    Args:
        block: Whole lines.
        separator: What stands between cells.
        width: The number of cells in a line.
        ends: The positions of the two ids among them.
        marks: From `id_marks`.

    Returns:
        The number of lines, and the positions and text of those kept. None unless every line has `width` cells, no
        quotation mark, and digits for ids.
    """
    if not block.endswith(b"\n"):
        block += b"\n"
    text, lines = np.empty(len(block), dtype=np.uint8), np.empty(len(block) // 4 + 1, dtype=np.intp)
    count, kept, size = _thin_out(np.frombuffer(block, np.uint8), ord(separator), width, *ends, marks, text, lines)
    return None if count < 0 else (count, lines[:kept].copy(), text[:size].tobytes())


@compiled()
def _thin_out(
    block: NDArray[np.uint8],
    separator: int,
    width: int,
    ego_at: int,
    alter_at: int,
    marks: NDArray[np.uint8],
    text: NDArray[np.uint8],
    lines: Ints,
) -> tuple[int, int, int]:
    """Fill `text` and `lines`. Returns how many lines there are (-1 if one is irregular), and how much of both."""
    one = np.uint64(1)  # Unsigned positions spare Numba the test for negative ones.
    at, count, kept, size = np.uint64(0), 0, 0, 0
    while at < len(block):
        start, ego, alter, byte = at, 0, 0, _LF
        for cell in range(width):
            begin, byte = at, block[at]
            if cell in (ego_at, alter_at):
                number = 0
                while _ZERO <= byte <= _ZERO + 9:
                    number = (10 * number + byte - _ZERO) & (_SLOTS - 1)
                    at += one
                    byte = block[at]
                if at == begin:
                    return -1, 0, 0
                ego, alter = (number, alter) if cell == ego_at else (ego, number)
            else:
                while byte != separator and (byte > _QUOTE or (byte != _LF and byte != _CR and byte != _QUOTE)):
                    at += one
                    byte = block[at]
            at += one
            if (byte == separator) != (cell < width - 1):
                return -1, 0, 0
        if byte == _CR:
            byte = block[at]
            at += one
        if byte != _LF:
            return -1, 0, 0
        if count == 0 or ego == alter or marks[ego] == _PROBE or (marks[ego] and marks[alter]):
            for position in range(start, at):
                text[size] = block[position]
                size += 1
            lines[kept] = count
            kept += 1
        count += 1
    return count, kept, size
