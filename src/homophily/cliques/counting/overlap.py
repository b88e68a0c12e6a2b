"""Clique overlap: how many members the cliques of one size share, from a small sample of them."""

import threading

import numpy as np

from homophily.cliques.search.batch import BEGIN, END, FIRST, OPTIONAL, SALT, Batch, members_of
from homophily.cliques.search.bits import count_bits
from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled, subroutine

_SHARED_MEMBERS = 5000
"""The sample of size c is thinned until its pairs share about c times this many members in all."""


class OverlapSample:
    """A tally. A hash gives every clique a key in [0, 1), and those with the lowest keys are kept.

    So the sample is the same on any number of threads, and needs no seed.
    """

    def __init__(self, room: Ints) -> None:
        self._people = len(room)
        sizes = np.maximum(np.arange(room.max(initial=0) + 2), 1)
        self._wanted = np.maximum(25 * np.sqrt(np.count_nonzero(room) / sizes), 400)
        self._seen = np.zeros(len(sizes))
        self._kept: list[tuple[Floats, Ints, Ints]] = []
        self._lock = threading.Lock()

    def __call__(self, batch: Batch) -> None:
        count, before = len(batch.masks), self._seen.copy()
        keys, picks, sizes, seen = np.empty(count), np.empty(count, np.int64), np.empty(count, np.int64), before.copy()
        picked = _pick(batch.families, batch.masks, self._wanted, seen, keys, picks, sizes)
        members = members_of(batch, picks[:picked], int(sizes[:picked].sum()))
        with self._lock:
            self._seen += seen - before
            self._kept.append((keys[:picked].copy(), sizes[:picked].copy(), members))

    def pairs(self, squares: Floats) -> Floats:
        """[c, 3] Over ordered pairs of c-cliques that share j members, the sums of j, j^2 and j^3.

        A clique is paired with itself too. `squares` [c] is the sum over people of their squared numbers of cliques,
        which is the first sum exactly.
        """
        size = np.arange(len(squares))
        shared = squares - size * self._seen
        rate = np.minimum(
            self._wanted / np.maximum(self._seen, 1), np.sqrt(_SHARED_MEMBERS * size / np.maximum(shared, 1))
        )
        keys, sizes, members = (np.concatenate(part) for part in zip(*self._kept, strict=True))
        first, chosen = np.cumsum(sizes) - sizes, np.flatnonzero(keys < rate[sizes])
        chosen = chosen[np.argsort(sizes[chosen], kind="stable")]
        sums, links = np.zeros((len(size), 3)), np.empty((sizes[chosen].sum(), 2), np.int64)
        shared_by, met = np.zeros((2, len(chosen) + 1), np.int64)
        _sum_overlaps(members, first[chosen], sizes[chosen], np.full(self._people, -1), links, shared_by, met, sums)
        sums[sums[:, 0] == 0] = 1
        return shared[:, None] * sums / sums[:, :1] + self._seen[:, None] * size[:, None] ** np.arange(1.0, 4)


@compiled(_nrt=False)
def _pick(families: Ints, masks: Ints, wanted: Floats, seen: Floats, keys: Floats, picks: Ints, sizes: Ints) -> int:
    """Pick every clique that could be among the `wanted` lowest keys of its size, given how many were `seen`."""
    picked = 0
    for family in families:
        fixed, salt = family[OPTIONAL] - family[FIRST], _scramble(np.uint64(family[SALT] + 1))
        for clique in range(family[BEGIN], family[END]):
            mask = masks[np.uint64(clique)]
            size = np.uint64(fixed + count_bits(mask))
            key = np.int64(_scramble(salt ^ np.uint64(mask)) >> np.uint64(11)) * 2.0**-53
            seen[size] += 1
            if key * seen[size] <= wanted[size]:
                keys[picked], picks[picked], sizes[picked] = key, clique, size
                picked += 1
    return picked


@subroutine(_nrt=False, forceinline=True)
def _scramble(word: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64 (Steele, Lea and Flood 2014)."""
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return word ^ word >> np.uint64(31)


@compiled(_nrt=False)
def _sum_overlaps(
    members: Ints, first: Ints, sizes: Ints, latest: Ints, links: Ints, shared: Ints, met: Ints, sums: Floats
) -> None:
    """Cliques come sorted by size. `latest` and `links` chain each person's earlier cliques, newest first."""
    written = 0
    for clique in range(len(sizes)):
        size, others = sizes[clique], 0
        for person in members[first[clique] : first[clique] + size]:
            link = latest[person]
            links[written, 0], links[written, 1], latest[person] = clique, link, written
            written += 1
            while link >= 0 and sizes[links[link, 0]] == size:
                other, link = links[link, 0], links[link, 1]
                met[others] = other
                others += shared[other] == 0
                shared[other] += 1
        for other in met[:others]:
            j, shared[other] = float(shared[other]), 0
            sums[size, 0] += j
            sums[size, 1] += j * j
            sums[size, 2] += j * j * j
