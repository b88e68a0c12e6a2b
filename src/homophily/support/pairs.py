"""Pairs of people or regions: as single numbers, which sort fast, and as dependent observations."""

import numpy as np

from homophily.support.arrays import Floats, Ints


def pair_keys(first: Ints, second: Ints, people: int, *, directed: bool = False) -> Ints:
    """A number for each pair. Unless pairs are `directed`, it is the same for both orders."""
    if not directed:
        first, second = np.minimum(first, second), np.maximum(first, second)
    return first.astype(np.int64, copy=False) * people + second


def distinct_pairs(keys: Ints, people: int) -> Ints:
    """[pairs, 2] The different pairs, in order. Sorting is several times as fast here as the hashing of `np.unique`."""
    keys = np.sort(keys)
    return np.column_stack(np.divmod(keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]], people))


def dyadic_covariance(influence: Floats, first: Ints, second: Ints) -> Floats:
    """[values, values]: the sum of the outer products of `influence` [pairs, values] over pairs that share an end."""
    ends = int(max(first.max(), second.max())) + 1
    block, of_pair = np.unique(pair_keys(first, second, ends), return_inverse=True)
    sums = np.column_stack([np.bincount(of_pair, values) for values in influence.T])
    low, high = np.divmod(block, ends)
    across, touching = sums[low != high], np.zeros((ends, influence.shape[1]))
    np.add.at(touching, low, sums)
    np.add.at(touching, high[low != high], across)
    # Pairs with both ends in common are in the sums of both ends, and must count once.
    return touching.T @ touching - across.T @ across
