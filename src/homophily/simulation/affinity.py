"""Place affinity: ties between regions that resemble each other, whatever their residents prefer."""

import numpy as np
from scipy.spatial.distance import cdist

from homophily.simulation.settlements import Land, Settlements
from homophily.support.arrays import Floats

SD_PER_MEAN = 1.4
"""Of the strengths of traits: among US counties their mean is about 0.035 and their deviation 0.05."""
TRAIT_BOUND = 3.0
"""In deviations."""
FADE = 0.5
"""The share of the affinity that is lost at no distance."""


def draw_affinity(land: Land, settlements: Settlements, mean: float, rng: np.random.Generator) -> Floats:
    """[regions, regions]: a factor on each pair's ties, which is 1 inside a region.

    Its log is the sum over traits of g z_r z_s, with a random strength g. Traits are bounded and the nearest pairs
    have less of it, so that a fit's bilinear term is only an approximation, as it is for real places.
    """
    z = _traits(settlements)
    strengths = rng.normal(mean, SD_PER_MEAN * mean, z.shape[1])
    position, width = land.plane_km(), np.sqrt(land.area_km2.mean())
    log_factor = (z * strengths) @ z.T * (1 - FADE * np.exp(-cdist(position, position) / (2 * width)))
    np.fill_diagonal(log_factor, 0)
    return np.exp(log_factor)


def _traits(settlements: Settlements) -> Floats:
    """[regions, traits]: log population and the share of all groups but each variable's largest, standardised."""
    people = settlements.people.sum(axis=1, keepdims=True)
    columns = [np.log(people)]
    for shares in settlements.shares:
        counts = np.einsum("rk,rkg->rg", settlements.people, shares)
        columns.append(np.delete(counts, counts.sum(axis=0).argmax(), axis=1) / people)
    traits = np.hstack(columns)
    # The small constant keeps rounding errors from becoming a trait where all regions are alike.
    z = (traits - traits.mean(axis=0)) / (traits.std(axis=0) + 1e-9)
    return TRAIT_BOUND * np.tanh(z / TRAIT_BOUND)
