"""Lists of undirected ties that give each tie twice, once from each end."""

from math import isqrt

import numpy as np
import pandas as pd

from homophily.support.arrays import Bools, Floats, Ints

LEAST_MIRRORED_SHARE = 0.75
"""Of the pairs of people: so many must be listed equally often in both directions for a list to count as mirrored."""


def share_reversed(edges: Ints, size: int) -> float:
    """About what share of the rows also stand the other way round. If all do, the sample holds 200 such pairs."""
    rows = len(edges)
    if rows > (most := max(5000, 20 * isqrt(rows))):
        places = np.random.default_rng(0).geometric(most / rows, 2 * most).cumsum() - 1
        edges = edges.take(places[places < rows], axis=0)
    ego, alter = edges[edges[:, 0] != edges[:, 1]].T
    there, back = np.sort(ego * size + alter), np.sort(alter * size + ego)
    found = np.count_nonzero(back.take(back.searchsorted(there), mode="clip") == there)
    return min(int(found) * rows / (len(ego) * len(edges)), 1.0) if found else 0.0


def mirror_rows(
    edges: Ints, values: Floats | Ints | None, size: int, least_share: float = LEAST_MIRRORED_SHARE
) -> Bools:
    """The rows that repeat another from its other end, with the same value; none unless the list is mirrored."""
    ego, alter = edges.T
    forward, backward = ego < alter, ego > alter
    pairs = np.minimum(ego, alter) * size + np.maximum(ego, alter)
    if values is not None:
        codes, distinct = pd.factorize(values)
        pairs = (pairs if size**2 * len(distinct) < 2**63 else pd.factorize(pairs)[0]) * len(distinct) + codes
    there, back = pairs[forward], pairs[backward]
    there.sort()
    back.sort()
    if np.array_equal(there, back):
        return backward
    distinct, pair = np.unique(np.concatenate([there, back]), return_inverse=True)
    surplus = np.bincount(pair, np.repeat([1, -1], [len(there), len(back)]))
    if np.mean(surplus == 0) < least_share:
        return np.zeros(len(edges), dtype=bool)
    return np.where(np.isin(pairs, distinct[surplus < 0]), forward, backward)
