"""Arithmetic on whole-number codes, by direct indexing where they are dense and by hashing where they are not."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from homophily.support.arrays import Floats, Ints


def rank_codes(codes: Ints) -> tuple[Ints, Ints]:
    """Each code's rank among the distinct codes, and those in rising order."""
    if codes.size and codes.min() >= 0 and (high := codes.max()) < 2 * codes.size + 1000:
        occurs = np.zeros(high + 1, dtype=bool)
        occurs[codes] = True
        return codes if occurs.all() else (np.cumsum(occurs) - 1).take(codes), np.flatnonzero(occurs)
    if codes.ndim == 1 and (codes[1:] > codes[:-1]).all():
        return np.arange(len(codes)), codes
    ranks, distinct = pd.factorize(codes.ravel(), sort=True)
    return ranks.reshape(codes.shape), distinct


def look_up(codes: Ints, known: Ints) -> Ints:
    """The position of each int64 code among the distinct `known` ones, or -1."""
    if not codes.size:
        return codes
    high = int(codes.view(np.uint64).max())  # A negative code comes out as a huge one.
    if high < len(known) and np.array_equal(known, np.arange(len(known))):
        return codes
    high = max(high, int(known.max()))
    if known.min() >= 0 and high < 8 * len(known) + codes.size:
        position = np.full(high + 1, -1)
        position[known] = np.arange(len(known))
        return position.take(codes)
    return pd.Index(known).get_indexer(codes.ravel()).reshape(codes.shape)


def sum_by(codes: Ints, values: Floats | None, size: int) -> Floats:
    """The sum of the values, or the number of rows, for each code below `size`."""
    return np.bincount(codes, values, size).astype(np.float64, copy=False)


def rows_by_code(codes: Ints, size: int) -> Sequence[Ints | slice]:
    """The rows that have each of the codes 0 to `size - 1`, all of which occur."""
    if size == 1:
        return [slice(None)]
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def varies_within(codes: Ints, values: Ints | Floats) -> bool:
    """Whether any two rows have the same code and different values."""
    if len(codes) > 1000 and varies_within(codes[:1000], values[:1000]):
        return True
    last = np.empty(codes.max() + 1, dtype=values.dtype)
    last[codes] = values
    return bool((last[codes] != values).any())
