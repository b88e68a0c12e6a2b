"""Bron-Kerbosch search with Tomita's pivot, for at most 64 candidates. Nearly all of a census is spent here.

The candidates are the bits of one word. An excluded node, which would make a clique not maximal, is only the word of
its neighbours among them. Each level of the search has its own list of such words, on one stack.
"""

import numpy as np

from homophily.cliques.search.bits import count_bits, lowest_bit
from homophily.support.arrays import Ints
from homophily.support.compiled import subroutine

CANDIDATES, BRANCHES, CLIQUE, LOW, HIGH = range(5)
"""The columns of `frames`. The excluded nodes of a level are `excluded[LOW:HIGH]`."""
FINISHED = -1
MOST_PAIRS = 8
SLACK = 1 << MOST_PAIRS
"""The most cliques that one step writes."""


@subroutine(_nrt=False, forceinline=True)
def begin_word(frames: Ints, candidates: int, excluded: int) -> None:
    """Set up a search among this many candidates and excluded nodes. It starts at depth 0."""
    frames[0, CANDIDATES] = -1 if candidates == 64 else (1 << candidates) - 1
    frames[0, BRANCHES] = frames[0, CLIQUE] = frames[0, LOW] = 0
    frames[0, HIGH] = excluded


@subroutine(_nrt=False)
def search_word(adjacent: Ints, excluded: Ints, frames: Ints, depth: int, masks: Ints, filled: int) -> tuple[int, int]:
    """Write maximal cliques into `masks` from `filled` on, until all are found or it is nearly full.

    Returns the depth from which to go on, or `FINISHED`, and the new `filled`.
    """
    at = np.uint64  # An unsigned index needs no check for counting from the end.
    candidates, joined, clique = frames[depth, CANDIDATES], frames[depth, BRANCHES], frames[depth, CLIQUE]
    low, high = frames[depth, LOW], frames[depth, HIGH]
    while filled <= len(masks) - SLACK:
        # Candidates adjacent to all others are in every clique below, and join at once.
        others, universal, best, least, rest = count_bits(candidates) - 1, 0, -1, 64, candidates
        while rest:
            node = lowest_bit(rest)
            degree = count_bits(adjacent[node] & candidates)
            universal |= (degree == others) << node
            best = max(best, -1 if degree == others else degree << 6 | node)
            least = min(least, degree)
            rest &= rest - 1
        candidates ^= universal
        clique |= universal
        joined |= universal

        top, blocked, widest = high + 1, 0, 0
        for place in range(low, high):
            word = excluded[at(place)]
            stays = word & joined == joined
            excluded[at(top)] = word & candidates
            top += stays & (word & candidates != 0)
            blocked |= stays & (word & candidates == candidates)

        if candidates == 0 or blocked:
            masks[at(filled)] = clique
            filled += 1 - blocked
        elif least == others - 1 and count_bits(candidates) <= 2 * MOST_PAIRS:
            filled = _close_pairs(adjacent, candidates, clique, excluded, high + 1, top, masks, filled)
        else:
            pivot, most = adjacent[best & 63], (best >> 6) - count_bits(universal)
            for place in range(high + 1, top):
                widest = max(widest, count_bits(excluded[at(place)]) << 32 | place - high)
            if widest >> 32 >= most and top > high + 1:
                pivot = excluded[high + (widest & 0xFFFFFFFF)]
            frame = frames[at(depth)]
            frame[CANDIDATES], frame[BRANCHES], frame[CLIQUE] = candidates, candidates & ~pivot, clique
            frame[LOW], frame[HIGH] = high + 1, top
            depth += 1

        if depth == 0:
            return FINISHED, filled
        frame = frames[at(depth - 1)]
        branches, low, high = frame[BRANCHES], frame[LOW], frame[HIGH]
        joined = branches & -branches
        excluded[at(high)] = adjacent[lowest_bit(branches)]
        candidates, clique = frame[CANDIDATES] & excluded[at(high)], frame[CLIQUE] | joined
        frame[CANDIDATES] ^= joined
        frame[BRANCHES], frame[HIGH] = branches ^ joined, high + 1
        depth -= branches == joined  # The last branch takes its parent's frame.

    frames[depth, CANDIDATES], frames[depth, BRANCHES], frames[depth, CLIQUE] = candidates, joined, clique
    frames[depth, LOW], frames[depth, HIGH] = low, high
    return depth, filled


@subroutine(_nrt=False, forceinline=True)
def _close_pairs(
    adjacent: Ints, candidates: int, clique: int, excluded: Ints, low: int, high: int, masks: Ints, filled: int
) -> int:
    """Finish a branch in which each candidate misses exactly one other: a clique takes one of each such pair."""
    at = np.uint64
    masks[at(filled)] = clique
    found, rest = 1, candidates
    while rest:
        one = rest & -rest
        pair = candidates & ~adjacent[lowest_bit(rest)]
        for place in range(filled, filled + found):
            masks[at(place + found)] = masks[at(place)] | pair ^ one
            masks[at(place)] |= one
        found *= 2
        rest ^= pair
    if low == high:
        return filled + found
    for place in range(filled, filled + found):
        mask, maximal = masks[at(place)], True
        for other in range(low, high):
            maximal &= mask & candidates & ~excluded[at(other)] != 0
        masks[at(filled)] = mask
        filled += maximal
    return filled
