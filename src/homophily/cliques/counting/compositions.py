"""The distribution F_c of the cliques' compositions: how many members each group has."""

import threading

import numpy as np

from homophily.cliques.search.batch import BEGIN, END, FIRST, OPTIONAL, Batch, members_of
from homophily.cliques.search.bits import count_bits, lowest_bit
from homophily.support.arrays import Ints
from homophily.support.compiled import compiled
from homophily.support.errors import InputError
from homophily.support.limits import MOST_COUNTED_CELLS


class Compositions:
    """A tally. A composition is known by the sum of its members' random 64-bit group keys."""

    def __init__(self, codes: Ints, groups: int) -> None:
        self._codes, self._groups = codes, groups
        self._keys = np.random.default_rng(0).integers(-(2**63), 2**63, groups)[codes]
        self._slots = np.full((1 << 10, 3), -1)
        self._found: list[Ints] = []
        self._distinct = 0
        self._lock = threading.Lock()

    def __call__(self, batch: Batch) -> None:
        keys, sizes, new = np.empty((3, len(batch.masks)), np.int64)
        _sum_keys(*batch, self._keys, keys, sizes)
        with self._lock:
            self._make_room(len(keys))
            new = new[: _count_keys(self._slots, keys, np.ones_like(keys), self._distinct, new)]
            self._distinct += len(new)
            if self._distinct * self._groups > MOST_COUNTED_CELLS:
                raise InputError(
                    f"With {self._groups:,} groups the cliques have over {MOST_COUNTED_CELLS // self._groups:,} "
                    "different compositions, too many for a table. Merge some groups."
                )
            cells = np.repeat(np.arange(len(new)) * self._groups, sizes[new])
            cells += self._codes[members_of(batch, new, len(cells))]
            self._found.append(np.bincount(cells, minlength=len(new) * self._groups).astype(np.int32))

    def _make_room(self, more: int) -> None:
        if 2 * (self._distinct + more) > len(self._slots):
            keys, counts = self._by_arrival()
            self._slots = np.full((1 << (4 * (self._distinct + more)).bit_length(), 3), -1)
            _count_keys(self._slots, keys, counts, 0, np.empty_like(keys))

    def _by_arrival(self) -> tuple[Ints, Ints]:
        used = self._slots[self._slots[:, 2] >= 0]
        order = np.argsort(used[:, 2])
        return used[order, 0], used[order, 1]

    def result(self) -> tuple[Ints, Ints]:
        """The compositions [k, group], sorted by size and then by each group's count, and their cliques [k]."""
        compositions = np.concatenate(self._found).reshape(-1, self._groups)
        order = np.lexsort([*compositions.T[::-1], compositions.sum(axis=1)])
        return compositions[order], self._by_arrival()[1][order]


@compiled(_nrt=False)
def _sum_keys(families: Ints, people: Ints, masks: Ints, person_keys: Ints, keys: Ints, sizes: Ints) -> None:
    for family in families:
        key = before = 0
        for person in people[family[FIRST] : family[OPTIONAL]]:
            key += person_keys[person]
        for clique in range(family[BEGIN], family[END]):
            mask = masks[clique]
            changed, before = mask ^ before, mask
            while changed:
                bit = lowest_bit(changed)
                key += person_keys[people[family[OPTIONAL] + bit]] * (2 * (mask >> bit & 1) - 1)
                changed &= changed - 1
            keys[clique], sizes[clique] = key, family[OPTIONAL] - family[FIRST] + count_bits(mask)


@compiled(_nrt=False)
def _count_keys(slots: Ints, keys: Ints, counts: Ints, known: int, new: Ints) -> int:
    """Add to a hash table of (key, count, number in order of arrival). `new` gets the places of first arrivals."""
    added = 0
    for place in range(len(keys)):
        slot = (keys[place] >> 24) & (len(slots) - 1)
        while slots[slot, 2] >= 0 and slots[slot, 0] != keys[place]:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot, 2] < 0:
            slots[slot, 0], slots[slot, 1], slots[slot, 2] = keys[place], 0, known + added
            new[added] = place
            added += 1
        slots[slot, 1] += counts[place]
    return added
