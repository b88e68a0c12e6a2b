"""For each tie and clique size, the number of cliques that hold the tie. Any labelling's h follows from these."""

from collections.abc import Callable

import numpy as np

from homophily.cliques.counting.shuffles import shuffled_labels
from homophily.cliques.counting.tables import SharedTable, ragged_entries
from homophily.cliques.search.batch import BEGIN, END, FIRST, OPTIONAL, Batch
from homophily.cliques.search.bits import WORD, count_bits, lowest_bit
from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled, subroutine
from homophily.support.feedback import Advance
from homophily.support.forecast import forecasting
from homophily.support.pairs import distinct_pairs, pair_keys
from homophily.support.threads import in_threads

_BYTE_BITS = np.arange(256) >> np.arange(8)[:, None] & 1
"""[bit, byte] Whether the byte has that bit."""


class TieSums:
    """A tally. Entry `offsets[t] + c - 2` of its table counts the c-cliques with tie t, which is `ends[t]`.

    `ties` [m, 2] and `room` [n] are those of the source.
    """

    def __init__(self, ties: Ints, room: Ints) -> None:
        self.ends = distinct_pairs(pair_keys(ties[:, 0], ties[:, 1], len(room)), len(room))
        self.offsets = np.append(0, np.cumsum(np.minimum(*room[self.ends].T)))
        scratch = [(WORD, WORD, WORD + 1), (WORD + 1, 2), (WORD, 2)]
        self._tables = SharedTable((int(self.offsets[-1]),), scratch)
        self._first_tie = np.searchsorted(self.ends[:, 0], np.arange(len(room) + 1))
        self._sizes = int(room.max()) + 2
        self._tied = np.flatnonzero(np.bincount(self.ends.ravel()))

    def __call__(self, batch: Batch) -> None:
        with self._tables.borrowed() as memory:
            _add_to_ties(*batch, self._first_tie, self.ends, self.offsets, *memory)

    def layers(self, codes: Ints) -> tuple[Ints, Ints]:
        """[c] The distinct ties in cliques of each size, and how many of them are within a group."""
        tie, size, _ = ragged_entries(self._tables.total(), self.offsets)
        alike = np.equal(*codes[self.ends].T)
        return np.bincount(size, minlength=self._sizes), np.bincount(size[alike[tie]], minlength=self._sizes)

    def apportioned(self) -> Floats:
        """[c] The ties of each size, when every tie is divided equally among the cliques that hold it."""
        tie, size, cliques = ragged_entries(self._tables.total(), self.offsets)
        return np.bincount(size, cliques / np.bincount(tie, cliques)[tie], self._sizes).astype(float)

    def shuffled_pairs(
        self, codes: Ints, strata: Ints | None, draws: int, rng: np.random.Generator, advance: Advance
    ) -> Floats:
        """[c, draw] The same-group pairs in all c-cliques, with the labels shuffled inside `strata` [n]."""
        table, digits, everyone = self._tables.total(), int(codes.max()).bit_length(), np.full(len(codes), -1)

        def count_pairs(shuffles: Ints) -> Floats:
            return self._alike(table, self._as_words(shuffles, digits), everyone)[:, : len(shuffles)]

        return self._over_shuffles(count_pairs, codes, strata, draws, rng, advance)

    def shuffled_exposures(
        self, codes: Ints, groups: Ints, strata: Ints | None, draws: int, rng: np.random.Generator, advance: Advance
    ) -> Floats:
        """[group, c, draw] Likewise, each group's share of its members' clique-mates; missing where it has no seat."""
        table, everyone = self._tables.total(), np.full(len(codes), -1)
        pairs = self._alike(table, np.zeros((len(codes), 1), np.int64), everyone)

        def exposures(shuffles: Ints) -> Floats:
            found = []
            for group in groups:
                inside = self._as_words(shuffles == group, 1)
                own, mixed = self._alike(table, inside, inside[:, 0]), pairs - self._alike(table, inside, everyone)
                found.append(2 * own / np.where(own + mixed > 0, 2 * own + mixed, np.nan))
            return np.array(found)[..., : len(shuffles)]

        return self._over_shuffles(exposures, codes, strata, draws, rng, advance)

    def _over_shuffles(
        self,
        measure: Callable[[Ints], Floats],
        codes: Ints,
        strata: Ints | None,
        draws: int,
        rng: np.random.Generator,
        advance: Advance,
    ) -> Floats:
        """[..., draw] `measure` of each block of shuffles. Only those who have ties take part."""
        advance = forecasting(draws, advance, option="permutations", steps=1)

        def counted(shuffles: Ints) -> Floats:
            values = measure(shuffles)
            advance(len(shuffles) / draws)
            return values

        stratum = np.zeros_like(self._tied) if strata is None else strata[self._tied]
        return np.concatenate(in_threads(counted, shuffled_labels(codes[self._tied], stratum, draws, rng)), axis=-1)

    def _as_words(self, shuffles: Ints, digits: int) -> Ints:
        words = np.zeros((len(self._first_tie) - 1, digits), np.int64)
        words[self._tied] = _digits_as_words(shuffles, digits)
        return words

    def _alike(self, table: Ints, digits: Ints, among: Ints) -> Floats:
        """[c, 64 draws] The pairs in c-cliques with the same `digits`, of the people whose bit is set in `among`."""
        by_byte = np.zeros((8, 256, self._sizes), np.int64)
        _sum_alike(self.ends, self.offsets, table, digits, among, by_byte)
        return np.einsum("kv,bvc->cbk", _BYTE_BITS, by_byte).reshape(-1, WORD).astype(float)


def _digits_as_words(shuffles: Ints, digits: int) -> Ints:
    """[person, digit] From labels [at most 64 draws, person]: one binary digit of each draw's label, a bit a draw."""
    words = np.zeros((digits, shuffles.shape[1]), np.int64)
    for draw, labels in enumerate(shuffles.astype(np.int64, copy=False)):
        words |= (labels >> np.arange(digits)[:, None] & 1) << draw
    return words.T


@compiled(_nrt=False)
def _add_to_ties(
    families: Ints,
    people: Ints,
    masks: Ints,
    first_tie: Ints,
    ends: Ints,
    offsets: Ints,
    table: Ints,
    together: Ints,
    runs: Ints,
    seen: Ints,
) -> None:
    """`together[a, b, k]` counts a family's cliques of k optional members that hold a and b, for a <= b.

    `seen[a]` holds the members who were present when a came or went, and a bit k - 1 for each k at which a did.
    """
    for family in families:
        least, most, union = WORD, 0, 0
        for mask in masks[family[BEGIN] : family[END]]:
            k = count_bits(mask)
            least, most, union = min(least, k), max(most, k), union | mask
            _change_members(together, seen, k, runs[k, 1], mask, runs[k, 0])
            runs[k, 0], runs[k, 1] = runs[k, 0] + 1, mask
        fixed, optional = people[family[FIRST] : family[OPTIONAL]], people[family[OPTIONAL] :]
        for k in range(least, most + 1):
            _change_members(together, seen, k, runs[k, 1], 0, runs[k, 0])
            for second in range(len(fixed) if runs[k, 0] else 0):
                for person in fixed[:second]:
                    table[offsets[_find_tie(first_tie, ends, person, fixed[second])] + len(fixed) + k - 2] += runs[k, 0]
            runs[k, 0] = runs[k, 1] = 0
        while union:
            a = lowest_bit(union)
            union &= union - 1
            for person in fixed:  # A family with optional members has a fixed one too: its root.
                row = offsets[_find_tie(first_tie, ends, person, optional[a])]
                _move_counts(together[a, a], seen[a, 1], person != fixed[-1], table, row + len(fixed) - 2)
            rest = union
            while rest:
                b = lowest_bit(rest)
                rest &= rest - 1
                if (seen[a, 0] >> b | seen[b, 0] >> a) & 1:
                    row = offsets[_find_tie(first_tie, ends, optional[a], optional[b])]
                    _move_counts(together[a, b], seen[a, 1] & seen[b, 1], False, table, row + len(fixed) - 2)
            seen[a, 0] = seen[a, 1] = 0


@subroutine(_nrt=False, forceinline=True)
def _move_counts(counts: Ints, sizes: int, stay: bool, table: Ints, row: int) -> None:
    """Add `counts[k]` to `table[row + k]` for each bit k - 1 of `sizes`. Unless they are to `stay`, clear them."""
    while sizes:
        k = lowest_bit(sizes) + 1
        table[np.uint64(row + k)] += counts[k]
        counts[k] *= stay
        sizes &= sizes - 1


@subroutine(_nrt=False)
def _change_members(together: Ints, seen: Ints, k: int, before: int, after: int, total: int) -> None:
    """Note the running total at every pair that forms or breaks, as `person_sums` does for single members."""
    for present, changed in ((before, before & ~after), (after, after & ~before)):
        while changed:
            a, rest = lowest_bit(changed), present
            seen[a, 0] |= present
            seen[a, 1] |= 1 << (k - 1)
            while rest:
                low, high = min(a, lowest_bit(rest)), max(a, lowest_bit(rest))
                together[low, high, k] = total - together[low, high, k]
                rest &= rest - 1
            present ^= changed & -changed
            changed &= changed - 1


@subroutine(_nrt=False)
def _find_tie(first_tie: Ints, ends: Ints, u: int, v: int) -> int:
    low, count = first_tie[min(u, v)], first_tie[min(u, v) + 1] - first_tie[min(u, v)]
    while count > 1:
        half = count >> 1
        low += half * (ends[low + half, 1] <= max(u, v))
        count -= half
    return low


@compiled(_nrt=False)
def _sum_alike(ends: Ints, offsets: Ints, table: Ints, digits: Ints, among: Ints, by_byte: Ints) -> None:
    """Eight draws share one addition: `by_byte[b, v]` sums the ties that are alike in just the draws v of byte b."""
    at = np.uint64
    for tie in range(len(ends)):
        alike = among[ends[tie, 0]]
        for digit in range(digits.shape[1]):
            alike &= ~(digits[ends[tie, 0], digit] ^ digits[ends[tie, 1], digit])
        for row in range(offsets[tie], offsets[tie + 1]):
            cliques, size = table[at(row)], at(row - offsets[tie] + 2)
            if cliques:
                for byte in range(8):
                    by_byte[byte, at(alike >> 8 * byte & 255), size] += cliques
