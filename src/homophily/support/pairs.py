"""Pairs of people as single numbers, which sort fast."""

import numpy as np

from homophily.support.arrays import Ints


def pair_keys(first: Ints, second: Ints, people: int, *, directed: bool = False) -> Ints:
    """A number for each pair. Unless pairs are `directed`, it is the same for both orders."""
    if not directed:
        first, second = np.minimum(first, second), np.maximum(first, second)
    return first.astype(np.int64, copy=False) * people + second


def distinct_pairs(keys: Ints, people: int) -> Ints:
    """[pairs, 2] The different pairs, in order. Sorting is several times as fast here as the hashing of `np.unique`."""
    keys = np.sort(keys)
    return np.column_stack(np.divmod(keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]], people))
