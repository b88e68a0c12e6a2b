"""What the publisher defines: the SCI is noisy friendships over possible pairs, scaled and rounded."""

import numpy as np

from homophily.support.arrays import Floats, Ints

SCI_FLOOR = 1.0
"""The smallest SCI that is published. It stands for every value below 1.5."""


NOISE_VARIANCE = 0.1
"""Of a published count: the mean of ten draws of standard normal noise."""


def possible_pairs(users: Floats, first: Ints, second: Ints) -> Floats:
    """The pairs of distinct people between two regions, in floating point since it passes the range of int64."""
    own = users[first] * np.maximum(users[first] - 1, 1) / 2
    return np.where(first == second, own, users[first] * users[second])
