"""The small, reused buffer in which cliques pass from where they are found to where they are counted."""

from typing import NamedTuple

import numpy as np

from homophily.cliques.search.bits import WORD, count_bits, lowest_bit, prefetch
from homophily.support.arrays import Ints
from homophily.support.compiled import compiled

CAPACITY = 1 << 16
"""The most cliques in a batch."""

FIRST, OPTIONAL, LAST, BEGIN, END, SALT = range(6)
"""The columns of `Batch.families`."""


class Batch(NamedTuple):
    """Cliques in families, at one word each.

    All cliques of a family hold `people[FIRST:OPTIONAL]`. Each of `masks[BEGIN:END]` is one clique, and says which
    of the at most 64 `people[OPTIONAL:LAST]` it holds too. `SALT` tells the family from all others in the census.
    """

    families: Ints
    people: Ints
    masks: Ints


def batch_of_groups(start: Ints, members: Ints, first: int, last: int) -> Batch:
    """Ready-made groups `first` to `last`, each a family of one. Group k is `members[start[k]:start[k + 1]]`."""
    bounds = start[first : last + 1] - start[first]
    rows = np.arange(last - first)
    families = np.column_stack([bounds[:-1], bounds[1:], bounds[1:], rows, rows + 1, rows + first]).astype(np.int64)
    return Batch(families, members[start[first] : start[last]].astype(np.int32), np.zeros(len(rows), np.int64))


def sizes_and_pairs(batch: Batch, codes: Ints, groups: int) -> tuple[Ints, Ints]:
    """Each clique's size, and its number of same-group pairs. `codes` [people] is int32."""
    sizes, pairs = np.empty(len(batch.masks), np.int64), np.empty(len(batch.masks), np.int64)
    _count_pairs(*batch, codes, np.zeros((groups, 2), np.int64), np.empty(WORD, np.int64), sizes, pairs)
    return sizes, pairs


@compiled(_nrt=False)
def _count_pairs(
    families: Ints, people: Ints, masks: Ints, codes: Ints, by_group: Ints, seen: Ints, sizes: Ints, pairs: Ints
) -> None:
    """`by_group` [groups, 2] holds, within a family, each group's fixed members and the bits of its optional ones."""
    for family in families:
        first, optional, last = family[FIRST], family[OPTIONAL], family[LAST]
        for person in people[first + 32 : last + 32]:
            prefetch(codes, person)
        fixed_pairs = distinct = 0
        for place in range(first, optional):
            group = codes[people[place]]
            fixed_pairs += by_group[group, 0]
            by_group[group, 0] += 1
        for place in range(optional, last):
            group = codes[people[place]]
            seen[distinct] = group
            distinct += by_group[group, 1] == 0
            by_group[group, 1] |= 1 << (place - optional)
        own = slice(family[BEGIN], family[END])
        own_masks, own_sizes, own_pairs = masks[own], sizes[own], pairs[own]
        for k in range(len(own_masks)):
            own_sizes[k] = optional - first + count_bits(own_masks[k])
            own_pairs[k] = fixed_pairs
        for group in seen[:distinct]:
            fixed, bits = by_group[group, 0], by_group[group, 1]
            by_group[group, 1] = 0
            if fixed or bits & (bits - 1):
                for k in range(len(own_masks)):
                    more = count_bits(own_masks[k] & bits)
                    own_pairs[k] += (more * (more - 1 + 2 * fixed)) >> 1
        for place in range(first, optional):
            by_group[codes[people[place]], 0] = 0


def sizes_and_members(batch: Batch, inside: Ints) -> tuple[Ints, Ints]:
    """Each clique's size, and how many of its people are in a group. `inside` [people] is int8: 1 for those."""
    sizes, members = np.empty(len(batch.masks), np.int64), np.empty(len(batch.masks), np.int64)
    _count_members(*batch, inside, sizes, members)
    return sizes, members


@compiled(_nrt=False)
def _count_members(families: Ints, people: Ints, masks: Ints, inside: Ints, sizes: Ints, members: Ints) -> None:
    for family in families:
        first, optional = family[FIRST], family[OPTIONAL]
        fixed = bits = 0
        for place in range(first, optional):
            fixed += inside[people[place]]
        for place in range(optional, family[LAST]):
            bits |= inside[people[place]] << (place - optional)
        for clique in range(family[BEGIN], family[END]):
            sizes[clique] = optional - first + count_bits(masks[clique])
            members[clique] = fixed + count_bits(masks[clique] & bits)


def members_of(batch: Batch, picks: Ints, total: int) -> Ints:
    """The `total` members of the cliques at the increasing places `picks`, one clique after another."""
    members = np.empty(total, np.int32)
    _list_members(*batch, picks, members)
    return members


@compiled(_nrt=False)
def _list_members(families: Ints, people: Ints, masks: Ints, picks: Ints, members: Ints) -> None:
    row = filled = 0
    for pick in picks:
        while families[row, END] <= pick:
            row += 1
        optional = families[row, OPTIONAL]
        for place in range(families[row, FIRST], optional):
            members[filled] = people[place]
            filled += 1
        mask = masks[pick]
        while mask:
            members[filled] = people[optional + lowest_bit(mask)]
            filled += 1
            mask &= mask - 1
