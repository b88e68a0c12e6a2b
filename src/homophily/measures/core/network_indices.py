"""The classic indices of homophily in networks (Newman 2003; Bojanowski and Corten 2014).

They are functions of the mixing matrix, whose rows are the senders where ties have a direction.
"""

import numpy as np

from homophily.measures.core.sigma import Sigma, quotient
from homophily.support.arrays import Floats

_MOST_SCALINGS = 1000
"""Each about halves the error. Only margins that empty a cell need more than 60, and then end within 0.1%."""


def same_group_share(sigma: Sigma) -> Floats:
    """The share of ties that stay inside a group."""
    return np.trace(sigma.mixing(), axis1=-2, axis2=-1)


def random_same_group_share(sigma: Sigma) -> Floats:
    """That share under the configuration model."""
    return (sigma.ego.sum(-2) * sigma.alter_shares).sum(-1)


def modularity(sigma: Sigma) -> Floats:
    """Q, equation (S1.88) of the geo paper."""
    return same_group_share(sigma) - random_same_group_share(sigma)


def assortativity(sigma: Sigma) -> Floats:
    """Newman's nominal assortativity: modularity over its largest possible value."""
    return quotient(modularity(sigma), 1 - random_same_group_share(sigma), empty=np.nan)


def mixing_of_others(sigma: Sigma) -> Floats:
    """The mixing matrix without the pairs of a person with themselves, which a model has and observed ties lack."""
    mixing = sigma.mixing()
    mixing = np.maximum(mixing - sigma.self_pairs * np.eye(mixing.shape[-1]), 0.0)
    return quotient(mixing, mixing.sum((-1, -2), keepdims=True), empty=np.nan)


def modularity_parts(total: Floats, social: Floats, geographical: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Modularity's parts from three kinds' `mixing_of_others`, as [..., (total, social, geographical, degrees)].

    Each model is measured against its own configuration model, so a group's activity alone gives no modularity. The
    chain of equation (S1.123) gets one more link: M_AB with the observed groups' degrees, which has no preferences.

    Returns:
        The mean of both orders; that as assortativity; the order with geography first; that with preference first.
    """
    degrees = (total.sum(-1) + total.sum(-2)) / 2
    models = (total, social, geographical, _with_degrees(geographical, degrees))
    actual, by_preference, by_place, by_place_and_degrees = np.broadcast_arrays(*map(_modularity_of, models))
    by_degrees = by_place_and_degrees - by_place
    geography_first = np.stack([actual, actual - by_place_and_degrees, by_place, by_degrees], axis=-1)
    preference_first = np.stack([actual, by_preference, actual - by_preference - by_degrees, by_degrees], axis=-1)
    mean, most = (geography_first + preference_first) / 2, 1 - (degrees**2).sum(-1, keepdims=True)
    return mean, quotient(mean, most, empty=np.nan), geography_first, preference_first


def _modularity_of(mixing: Floats) -> Floats:
    return np.trace(mixing, axis1=-2, axis2=-1) - (mixing.sum(-1) * mixing.sum(-2)).sum(-1)


def _with_degrees(mixing: Floats, degrees: Floats) -> Floats:
    """A symmetric mixing matrix with each group's activity scaled until it has these margins (symmetric Sinkhorn)."""
    for _ in range(_MOST_SCALINGS):
        margins = mixing.sum(-1)
        if not (np.abs(margins - degrees) > 1e-14).any():
            break
        scale = np.sqrt(quotient(degrees, margins))
        mixing = mixing * scale[..., None] * scale[..., None, :]
    return mixing


def label_informativeness(sigma: Sigma) -> Floats:
    """The share of the entropy of an ego's group that an alter's group explains."""
    mixing = sigma.mixing()
    ego, alter, both = (
        _entropy(each) for each in (mixing.sum(-1), mixing.sum(-2), mixing.reshape(*mixing.shape[:-2], -1))
    )
    return quotient(np.maximum(ego + alter - both, 0.0), np.where(ego > 1e-13, ego, 0.0), empty=np.nan)


def _entropy(shares: Floats) -> Floats:
    return -(shares * np.log(np.where(shares > 0, shares, 1.0))).sum(-1)


def ei(sigma: Sigma) -> Floats:
    """Krackhardt and Stern's E-I index: ties between groups less ties within, as a share of all."""
    return 1 - 2 * same_group_share(sigma)


def ei_by_group(sigma: Sigma) -> Floats:
    """The same for the tie ends of each group's members."""
    return 1 - 2 * _inward(sigma)


def gupta_anderson_may(sigma: Sigma) -> Floats:
    """The sum of the groups' inward shares, less 1, over one less than the number of groups with ties."""
    inward = _inward(sigma)
    return quotient(np.nansum(inward, axis=-1) - 1, np.isfinite(inward).sum(-1) - 1.0, empty=np.nan)


def coleman_by_group(sigma: Sigma, headcount: float) -> Floats:
    """Coleman's index: a group's inward share beyond that of random choice among all others, scaled to [-1, 1]."""
    expected = np.maximum(sigma.people.sum(-2) * headcount - 1, 0.0) / (headcount - 1)
    excess = _inward(sigma) - expected
    return quotient(excess, np.where(excess >= 0, 1 - expected, expected), empty=np.nan)


def freeman(sigma: Sigma, headcount: float) -> Floats:
    """Freeman's index: the shortfall of ties between groups, relative to a random graph. Not cut off at 0."""
    return 1 - quotient(1 - same_group_share(sigma), _pairs_between(sigma) * headcount / (headcount - 1), empty=np.nan)


def odds_ratio(sigma: Sigma, headcount: float) -> Floats:
    """Moody's ratio of the odds of a tie within groups to the odds between them, for a sigma of distinct pairs."""
    within, between = sigma.density * same_group_share(sigma), sigma.density * (1 - same_group_share(sigma))
    untied_between = _pairs_between(sigma) - between
    untied_within = np.maximum(1 - 1 / headcount - _pairs_between(sigma) - within, 0.0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return within * untied_between / (np.maximum(between, 0.0) * untied_within)


def _inward(sigma: Sigma) -> Floats:
    return quotient(np.diagonal(sigma.mixing(), axis1=-2, axis2=-1), sigma.ego.sum(-2), empty=np.nan)


def _pairs_between(sigma: Sigma) -> Floats:
    return 1 - (sigma.people.sum(-2) ** 2).sum(-1)
