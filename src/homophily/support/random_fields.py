"""Made-up compositions that vary smoothly in space."""

from functools import reduce

import numpy as np

from homophily.support.arrays import Floats

WAVES = 200


def smooth_fields(points: Floats, length: float, count: int, rng: np.random.Generator) -> Floats:
    """[points, count]: standardised Gaussian random fields with a squared-exponential correlation."""
    phases = points @ rng.normal(size=(points.shape[1], WAVES)) / length + rng.uniform(0, 2 * np.pi, WAVES)
    fields = np.cos(phases) @ rng.normal(size=(WAVES, count))
    return (fields - fields.mean(axis=0)) / (fields.std(axis=0) + 1e-12)


def independent(shares: list[Floats]) -> Floats:
    """[regions, groups of each variable...] from each variable's [regions, groups]."""
    return reduce(lambda joint, more: np.einsum("r...,rb->r...b", joint, more), shares)
