"""For each person and clique size: the cliques that the person is in, and the same-group pairs in those cliques."""

from typing import NamedTuple

import numpy as np

from homophily.cliques.counting.histogram import Histogram
from homophily.cliques.counting.tables import SharedTable, ragged_entries
from homophily.cliques.search.batch import BEGIN, END, FIRST, LAST, OPTIONAL, Batch, sizes_and_pairs
from homophily.cliques.search.bits import WORD, count_bits, lowest_bit, prefetch
from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled, subroutine

_COUNT_BITS = 20
"""Within a batch, one word holds a number of cliques in its low bits and their pairs in the others."""


class SizeSums(NamedTuple):
    """Sums over people, indexed by clique size c. m is a person's number of cliques of that size."""

    cliques: Ints
    same_pairs: Ints
    seats: Ints
    """[c, group] The sum of m in each group."""
    people: Ints
    """[c, group] Those with m > 0."""
    squares: Floats
    """The sum of m^2."""


class PersonSums:
    """A tally. Row `offsets[v] + c - 2` of `table()` holds person v's cliques of size c, and their same-group pairs.

    With `histogram`, it also counts the cliques by (size, same-group pairs).
    """

    def __init__(self, room: Ints, codes: Ints, groups: int, *, histogram: bool = False) -> None:
        self.codes, self.groups, self.largest = codes.astype(np.int32), groups, int(room.max(initial=0)) + 1
        self.offsets = np.append(0, np.cumsum(room, dtype=np.int64))
        self.histogram = Histogram(self.largest) if histogram else None
        self._tables = SharedTable((int(self.offsets[-1]), 2), [(WORD + 1, WORD), (WORD + 1, 3)])

    def __call__(self, batch: Batch) -> None:
        sizes, pairs = sizes_and_pairs(batch, self.codes, self.groups)
        self.add(batch, pairs)
        if self.histogram is not None:
            self.histogram.add(sizes, pairs)

    def add(self, batch: Batch, scores: Ints) -> None:
        """Count a batch, with any whole number for each clique in place of its same-group pairs."""
        with self._tables.borrowed() as memory:
            _add_to_people(*batch, scores, self.offsets, *memory)

    def table(self) -> Ints:
        """[rows, 2] The sums, once the census is over."""
        return self._tables.total()

    def by_size(self) -> SizeSums:
        """The sums over people."""
        sizes = np.maximum(np.arange(self.largest + 1), 1)
        seats, people = np.zeros((2, len(sizes), self.groups), np.int64)
        pairs, squares = np.zeros_like(sizes), np.zeros(len(sizes))
        _sum_over_people(self.table(), self.offsets, self.codes, seats, pairs, people, squares)
        return SizeSums(seats.sum(axis=1) // sizes, pairs // sizes, seats, people, squares)

    def tight_room(self) -> Ints:
        """[n] One less than the size of each person's largest clique."""
        person, size, _ = ragged_entries(self.table()[:, 0], self.offsets)
        room = np.zeros(len(self.codes), np.int64)
        np.maximum.at(room, person, size - 1)
        return room


@compiled(_nrt=False)
def _add_to_people(
    families: Ints, people: Ints, masks: Ints, pairs: Ints, offsets: Ints, table: Ints, shares: Ints, runs: Ints
) -> None:
    """Successive cliques of one size differ in few members, so only those who come or go are touched.

    `runs[k]` holds, for the cliques with k optional members, the running total, the last mask and the union of masks.
    A member's entry in `shares[k]` is the total when they went less the total when they came, summed over their stays.
    """
    at = np.uint64
    for family in families:
        for place in range(family[FIRST] + 16, min(family[LAST] + 16, len(people) - 16)):
            prefetch(offsets, people[place + 16])
            prefetch(table, offsets[people[place]])
        least, most = WORD, 0
        for clique in range(family[BEGIN], family[END]):
            mask = masks[at(clique)]
            k = count_bits(mask)
            least, most = min(least, k), max(most, k)
            total, changed = runs[k, 0], mask ^ runs[k, 1]
            runs[k, 0], runs[k, 1] = total + (pairs[at(clique)] << _COUNT_BITS | 1), mask
            runs[k, 2] |= mask
            while changed:
                shares[k, lowest_bit(changed)] = total - shares[k, lowest_bit(changed)]
                changed &= changed - 1
        first, optional = family[FIRST], family[OPTIONAL]
        for k in range(least, most + 1):
            total, staying, union = runs[k, 0], runs[k, 1], runs[k, 2]
            if total == 0:
                continue
            runs[k, 0] = runs[k, 1] = runs[k, 2] = 0
            column = optional - first + k - 2
            for place in range(first, optional):
                _credit(table, offsets[at(people[at(place)])] + column, total)
            while union:
                bit = lowest_bit(union)
                share = total - shares[k, bit] if staying >> bit & 1 else shares[k, bit]
                _credit(table, offsets[at(people[at(optional + bit)])] + column, share)
                shares[k, bit] = 0
                union &= union - 1


@subroutine(_nrt=False, forceinline=True)
def _credit(table: Ints, row: int, packed: int) -> None:
    table[np.uint64(row), 0] += packed & ((1 << _COUNT_BITS) - 1)
    table[np.uint64(row), 1] += packed >> _COUNT_BITS


@compiled(_nrt=False)
def _sum_over_people(
    table: Ints, offsets: Ints, codes: Ints, seats: Ints, pairs: Ints, people: Ints, squares: Floats
) -> None:
    for person in range(len(codes)):
        for row in range(offsets[person], offsets[person + 1]):
            size, cliques = row - offsets[person] + 2, table[row, 0]
            seats[size, codes[person]] += cliques
            pairs[size] += table[row, 1]
            people[size, codes[person]] += cliques > 0
            squares[size] += float(cliques) * cliques
