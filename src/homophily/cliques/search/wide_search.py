"""The same search on sets of many words. It runs only until a branch's candidates fit in one word.

A root's neighbours are numbered locally, the later ones first. `rows[i]` is the set of later neighbours to which
neighbour i is adjacent. Level d of the search is `levels[d]`, with three sets: its candidates, the branches still to
take and the excluded neighbours. `path[:reach[d]]` are the local numbers of its clique, without the root.
"""

from typing import Any, NamedTuple

import numpy as np

from homophily.cliques.search.bits import WORD, count_bits, lowest_bit, pack_bits
from homophily.support.arrays import Ints
from homophily.support.compiled import subroutine

CANDIDATES, BRANCHES, EXCLUDED = range(3)


class Wide(NamedTuple):
    """The memory of a search. `extent` holds the words of a set of later neighbours, and of all neighbours."""

    rows: Ints
    levels: Ints
    path: Ints
    reach: Ints
    extent: Ints


def wide_memory(later: int, degree: int) -> Wide:
    """Room for roots with at most this many later neighbours, and neighbours in all."""
    rows, levels = (degree, later // WORD + 1), (later + 2, 3, degree // WORD + 1)
    return Wide(*(np.empty(shape, np.int64) for shape in (rows, levels, later + 1, later + 2, 2)))


@subroutine(_nrt=False, forceinline=True)
def word_of(neighbours: Ints, first: int, last: int, slot: Ints, word: int) -> int:
    """One word of the set of the root's later neighbours that are in `neighbours[first:last]`."""
    at, bits = np.uint64, 0
    while first < last:
        local: Any = np.int64(slot[at(neighbours[at(first)])]) - 1 - 64 * word
        bits |= int(at(local) < at(64)) << (local & 63)
        first += 1
    return bits


@subroutine(_nrt=False)
def begin_wide(start: Ints, split: Ints, neighbours: Ints, root: int, slot: Ints, wide: Wide) -> bool:
    """Fill `rows` and level 0. `slot` is 1 + the local number of a later neighbour. False if there is no clique."""
    rows, level = wide.rows, wide.levels[0]
    later, degree = split[root] - start[root], start[root + 1] - start[root]
    wide.extent[0], wide.extent[1], wide.reach[0] = (later + 63) >> 6, (degree + 63) >> 6, 0
    for word in range(wide.extent[1]):
        level[CANDIDATES, word] = level[EXCLUDED, word] = 0
    for i in range(degree):
        level[CANDIDATES if i < later else EXCLUDED, i >> 6] |= 1 << (i & 63)
    for i in range(degree - 1, -1, -1):
        node, shared = neighbours[start[root] + i], 0
        for word in range(wide.extent[0]):
            rows[i, word] = word_of(neighbours, start[node], split[node], slot, word)
            shared += count_bits(rows[i, word])
        if shared == later:
            return False
    for i in range(later):  # So far each tie among the later neighbours is only in the row of its earlier end.
        for word in range(wide.extent[0]):
            rest = rows[i, word]
            while rest:
                rows[word << 6 | lowest_bit(rest), i >> 6] |= 1 << (i & 63)
                rest &= rest - 1
    return True


@subroutine(_nrt=False)
def size_of(words: Ints, length: int) -> int:
    """The number of members of a set."""
    size = 0
    for word in range(length):
        size += count_bits(words[word])
    return size


@subroutine(_nrt=False)
def choose_branches(wide: Wide, depth: int) -> None:
    """Let candidates that are adjacent to all others join the clique or, if there is none, pick the pivot.

    In the first case the one branch is the first such candidate, and the others have joined already.
    """
    rows, level, words = wide.rows, wide.levels[depth], wide.extent[0]
    others = size_of(level[CANDIDATES], words) - 1
    pivot, most, joined = 0, -1, wide.reach[depth]
    for kind in range(CANDIDATES, EXCLUDED + 1, EXCLUDED):
        for word in range(wide.extent[1] if kind == EXCLUDED else words):
            rest = level[kind, word]
            while rest:
                i, degree = word << 6 | lowest_bit(rest), 0
                rest &= rest - 1
                for other in range(words):
                    degree += count_bits(rows[i, other] & level[CANDIDATES, other])
                if degree > most:
                    pivot, most = i, degree
                if kind == CANDIDATES and degree == others and i != pivot:
                    wide.path[joined] = i
                    joined += 1
    for word in range(words):
        level[BRANCHES, word] = level[CANDIDATES, word] & ~rows[pivot, word]
    if most == others:
        for i in wide.path[wide.reach[depth] : joined]:
            level[CANDIDATES, i >> 6] ^= 1 << (i & 63)
            _keep_adjacent(wide, level[EXCLUDED], i, level[EXCLUDED])
        wide.reach[depth] = joined


@subroutine(_nrt=False)
def take_branch(wide: Wide, depth: int) -> bool:
    """Fill the next level with this level's first branch, and exclude that node from the rest. False if it has none."""
    level, child = wide.levels[depth], wide.levels[depth + 1]
    for word in range(wide.extent[0]):
        if level[BRANCHES, word]:
            i = word << 6 | lowest_bit(level[BRANCHES, word])
            for other in range(wide.extent[0]):
                child[CANDIDATES, other] = level[CANDIDATES, other] & wide.rows[i, other]
            _keep_adjacent(wide, level[EXCLUDED], i, child[EXCLUDED])
            for kind in range(3):
                level[kind, word] ^= 1 << (i & 63)
            wide.path[wide.reach[depth]] = i
            wide.reach[depth + 1] = wide.reach[depth] + 1
            return True
    return False


@subroutine(_nrt=False)
def _keep_adjacent(wide: Wide, nodes: Ints, i: int, kept: Ints) -> None:
    for word in range(wide.extent[1]):
        rest, adjacent = nodes[word], 0
        while rest:
            bit = lowest_bit(rest)
            adjacent |= (wide.rows[word << 6 | bit, i >> 6] >> (i & 63) & 1) << bit
            rest &= rest - 1
        kept[word] = adjacent


@subroutine(_nrt=False)
def narrow_down(wide: Wide, depth: int, chosen: Ints, adjacent: Ints, excluded: Ints) -> int:
    """Restate a level of at most 64 candidates in single words. Returns the number of excluded words.

    `chosen` gets the candidates' local numbers.
    """
    level, candidates, written = wide.levels[depth], 0, 0
    for kind in range(CANDIDATES, EXCLUDED + 1, EXCLUDED):
        written = 0
        for word in range(wide.extent[1] if kind == EXCLUDED else wide.extent[0]):
            rest = level[kind, word]
            while rest:
                i = word << 6 | lowest_bit(rest)
                rest &= rest - 1
                packed = offset = 0
                for other in range(wide.extent[0]):
                    among = level[CANDIDATES, other]
                    packed |= pack_bits(wide.rows[i, other], among) << (offset & 63)
                    offset += count_bits(among)
                if kind == CANDIDATES:
                    chosen[candidates], adjacent[candidates] = i, packed
                    candidates += 1
                else:
                    excluded[written] = packed
                    written += 1
    return written
