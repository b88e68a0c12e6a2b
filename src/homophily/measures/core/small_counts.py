"""Score intervals (95%) with a continuity correction, which keep their coverage down to a single observation."""

from statistics import NormalDist

import numpy as np

from homophily.measures.core.resampling import TAILS
from homophily.measures.core.sigma import quotient
from homophily.support.arrays import Floats

FEW = 20
"""With fewer observations than this in a cell, its bootstrap interval is too short."""
_Z = NormalDist().inv_cdf(TAILS[1])


def share_bound(share: Floats, count: Floats, side: int) -> Floats:
    """The lower (`side` -1) or upper (1) end of Wilson's interval for a share of `count` observations."""
    hits = np.clip(share * count + side / 2, 0, count)
    variance = quotient(hits * (count - hits), count, empty=np.nan)
    return np.clip((hits + _Z**2 / 2 + side * _Z * np.sqrt(variance + _Z**2 / 4)) / (count + _Z**2), 0, 1)


def count_bound(count: Floats, side: int) -> Floats:
    """The same for the mean of a Poisson count."""
    hits = np.maximum(count + side / 2, 0)
    return np.maximum(hits + _Z**2 / 2 + side * _Z * np.sqrt(hits + _Z**2 / 4), 0)
