"""The permutation test: labels shuffled over people, inside strata if there are any."""

from collections.abc import Iterator

import numpy as np

from homophily.cliques.counting.intervals import TAIL
from homophily.cliques.search.bits import WORD
from homophily.support.arrays import Floats, Ints


def shuffled_labels(codes: Ints, strata: Ints, draws: int, rng: np.random.Generator) -> Iterator[Ints]:
    """Blocks [at most 64 draws, person] of `codes` [person], each draw shuffled among those who share a stratum."""
    _, stratum, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    order = np.lexsort((stratum, sizes[stratum]))
    lengths, starts = np.unique(sizes[stratum][order], return_index=True)
    # Strata of one size make one array [stratum, person], so that many small ones take no longer than a large one.
    arrays = [people.reshape(-1, size) for size, people in zip(lengths, np.split(order, starts[1:]), strict=True)]
    place = np.argsort(order)
    for done in range(0, draws, WORD):
        count = min(WORD, draws - done)
        parts = [rng.permuted(np.tile(codes[people], (count, 1, 1)), axis=2).reshape(count, -1) for people in arrays]
        yield np.hstack(parts).take(place, axis=1)


def against_chance(observed: Floats, shuffled: Floats) -> dict[str, Floats]:
    """The mean and 95% range of `shuffled` [row, draw], and the two-sided p-value of `observed` [row].

    The p-value is twice the smaller tail, with the data counted in. Draws without a value are left out.
    """
    known = np.isfinite(shuffled).sum(axis=1)
    tail = np.minimum((shuffled <= observed[:, None]).sum(axis=1), (shuffled >= observed[:, None]).sum(axis=1))
    chance, low, high = np.full((3, len(observed)), np.nan)
    chance[known > 0] = np.nanmean(shuffled[known > 0], axis=1)
    low[known > 0], high[known > 0] = np.nanquantile(shuffled[known > 0], [TAIL, 1 - TAIL], axis=1).reshape(2, -1)
    p_value = np.minimum(2 * (tail + 1) / (known + 1), 1)
    return {"chance": chance, "chance_low": low, "chance_high": high, "p_value": p_value}
