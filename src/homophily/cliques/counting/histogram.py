"""Cliques counted by their size and one more number, such as their same-group pairs."""

import threading
from collections import Counter

import numpy as np

from homophily.support.arrays import Ints


class Histogram:
    """Counts that several threads add to. No clique has more than `largest` members."""

    def __init__(self, largest: int) -> None:
        self._sizes = largest + 1
        self._counts: Counter[int] = Counter()
        self._lock = threading.Lock()

    def add(self, sizes: Ints, scores: Ints) -> None:
        """Count cliques, given the size and the score of each."""
        kinds, counts = np.unique(scores * self._sizes + sizes, return_counts=True)
        with self._lock:
            self._counts.update(dict(zip(kinds.tolist(), counts.tolist(), strict=True)))

    def of_size(self, size: int) -> tuple[Ints, Ints]:
        """The scores that cliques of one size have, in increasing order, and the number of cliques with each."""
        kinds, counts = self._sorted()
        own = kinds % self._sizes == size
        return kinds[own] // self._sizes, counts[own]

    def sizes(self) -> Ints:
        """The sizes that occur, in increasing order."""
        return np.unique(self._sorted()[0] % self._sizes)

    def _sorted(self) -> tuple[Ints, Ints]:
        kinds = np.fromiter(self._counts, np.int64)
        order = np.argsort(kinds)
        return kinds[order], np.fromiter(self._counts.values(), np.int64)[order]
