"""The classic indices of homophily in networks (Newman 2003; Bojanowski and Corten 2014).

They are functions of the mixing matrix, whose rows are the senders where ties have a direction.
"""

import numpy as np

from homophily.measures.core.sigma import Sigma, quotient
from homophily.support.arrays import Floats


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


def same_group_shares(sigma: Sigma) -> Floats:
    """[..., 3]: the share of ties inside groups, and what it is under M_DC and under M_HB-AB."""
    even = (sigma.people.sum(-2) ** 2).sum(-1)
    # The observed ties join different people, so those of a model that is compared with them must too.
    inside = (same_group_share(sigma) - sigma.self_pairs) / (1 - sigma.self_pairs)
    return np.stack(np.broadcast_arrays(inside, random_same_group_share(sigma), even), axis=-1)


def modularity_parts(total: Floats, social: Floats, geographical: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Equation (S1.123) from the `same_group_shares` of three kinds, as [..., (total, social, geographical, degrees)].

    Returns:
        The mean of both orders; that as assortativity; and the orders M_HB-AB, M_AB, M and M_HB-AB, M_HB, M.
    """
    actual, random, even = np.moveaxis(total, -1, 0)
    by_preference, by_place = social[..., 0], geographical[..., 0]
    geography_first = np.stack([actual - random, actual - by_place, by_place - even, even - random], axis=-1)
    preference_first = np.stack([actual - random, by_preference - even, actual - by_preference, even - random], axis=-1)
    mean = (geography_first + preference_first) / 2
    return mean, quotient(mean, 1 - random[..., None], empty=np.nan), geography_first, preference_first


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
