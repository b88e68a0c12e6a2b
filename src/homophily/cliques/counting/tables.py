"""Tables of counts that several threads add to, with a row for each person or tie and clique size."""

import queue
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import prod

import numpy as np

from homophily.support.arrays import Ints
from homophily.support.threads import thread_count

_SPARE_BYTES = 1 << 27


class SharedTable:
    """Threads get copies of their own as far as these fit in `_SPARE_BYTES`, and beyond that take turns.

    Each copy comes with zeroed scratch arrays of the given shapes.
    """

    def __init__(self, shape: tuple[int, ...], scratch: Sequence[tuple[int, ...]]) -> None:
        self._free: queue.LifoQueue[list[Ints]] = queue.LifoQueue()
        for _ in range(min(thread_count(), 1 + _SPARE_BYTES // (8 * prod(shape) + 1))):
            self._free.put([np.zeros(own, np.int64) for own in (shape, *scratch)])

    @contextmanager
    def borrowed(self) -> Iterator[list[Ints]]:
        """A copy and its scratch arrays, which no other thread is using."""
        memory = self._free.get()
        try:
            yield memory
        finally:
            self._free.put(memory)

    def total(self) -> Ints:
        """The sum of the copies, once no thread is adding."""
        with self.borrowed() as (table, *_):
            while not self._free.empty():
                table += self._free.get()[0]
        return table


def ragged_entries(table: Ints, offsets: Ints) -> tuple[Ints, Ints, Ints]:
    """The owner, clique size and value of each entry that is not zero, where owner k's sizes start at `offsets[k]`."""
    rows = np.flatnonzero(table)
    owner = np.repeat(np.arange(len(offsets) - 1), np.diff(np.searchsorted(rows, offsets)))
    return owner, rows - offsets[owner] + 2, table[rows]
