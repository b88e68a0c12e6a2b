"""Listing and numbering compositions: the vectors that say how many of a clique's members each group has."""

from math import comb

import numpy as np
from scipy.special import gammaln

from homophily.support.arrays import Floats, Ints
from homophily.support.errors import InputError
from homophily.support.limits import MOST_LISTED_CELLS


def compositions_of(size: int, groups: int) -> Ints:
    """[k, group] Every composition of one size, in increasing order of the first group's count, then the second's."""
    count = comb(size + groups - 1, size)
    if count * groups > MOST_LISTED_CELLS:
        raise InputError(
            f"Cliques of {size} from {groups} groups have {count:,} compositions, and at most "
            f"{MOST_LISTED_CELLS // groups:,} can be listed. Merge some groups, or use smaller cliques."
        )
    left, steps = np.array([size]), []
    for _ in range(groups - 1):
        parent, taken = expand(left + 1)
        left = left[parent] - taken
        steps.append((parent, taken))
    compositions = np.empty((count, groups), np.int32)
    row: Ints = np.arange(count)
    compositions[:, -1] = left
    for group, (parent, taken) in reversed(list(enumerate(steps))):
        compositions[:, group], row = taken[row], parent[row]
    return compositions


def expand(lengths: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths laid end to end: each entry's run, and its place in the run."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) - (np.cumsum(lengths) - lengths)[run]


def rank_of(compositions: Ints) -> Ints:
    """A number for each composition [..., group], from 0 without gaps, and higher for larger sizes."""
    tails = np.cumsum(compositions[..., ::-1], axis=-1)
    ranks, below = np.zeros(tails.shape[:-1], np.int64), np.arange(tails.max(initial=0) + 1)
    for group in range(tails.shape[-1]):
        ranks += below[tails[..., group]]
        below = np.cumsum(below)
    return ranks


def log_arrangements(compositions: Ints) -> Floats:
    """The logarithm of the multinomial coefficient of each composition [..., group]."""
    return gammaln(compositions.sum(axis=-1) + 1) - gammaln(compositions + 1).sum(axis=-1)
