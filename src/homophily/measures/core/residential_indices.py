"""The classic indices of residential segregation (Massey and Denton 1988; Reardon and Firebaugh 2002).

All are functions of a residential or kernel sigma. A `_by_group` function compares each group with everyone else.
"""

from math import comb

import numpy as np

from homophily.measures.core.divergence import Index, index
from homophily.measures.core.sigma import Ambiphilous, Sigma, quotient
from homophily.support.arrays import Floats, Ints

_RANK_ORDER_DEGREE = 4


def against_the_rest(sigma: Sigma, divergence: str, *, cumulative: bool = False) -> Index:
    """The two-group index of each group, or of each group together with all before it: [..., groups]."""

    def halves(values: Floats) -> Floats:
        part = (np.cumsum(values, axis=-1) if cumulative else values).swapaxes(-1, -2)
        rest = np.maximum(values.sum(-1)[..., None, :] - part, 0.0)
        return np.stack([part, rest], axis=-2).swapaxes(-1, -2)

    ego = halves(sigma.ego)
    return index(Ambiphilous(ego, halves(_met(sigma)), ego, sigma.density), divergence)


def exposure(sigma: Sigma) -> Floats:
    """[..., groups, groups]: the alter group's share in the region of an average member of the ego group."""
    mixing = sigma.mixing()
    return quotient(mixing, mixing.sum(-1, keepdims=True), empty=np.nan)


def isolation_by_group(sigma: Sigma) -> Floats:
    """A group's exposure to itself."""
    return quotient((sigma.ego * _met(sigma)).sum(-2), sigma.ego.sum(-2), empty=np.nan)


def correlation_ratio_by_group(sigma: Sigma) -> Floats:
    """Isolation beyond the group's own share, as a part of the most that it could be: eta squared."""
    return quotient(isolation_by_group(sigma) - sigma.alter_shares, 1 - sigma.alter_shares, empty=np.nan)


def normalised_exposure(sigma: Sigma) -> Floats:
    """P: the groups' correlation ratios, weighted by their shares."""
    return (sigma.alter_shares * np.nan_to_num(correlation_ratio_by_group(sigma))).sum(-1)


def gini(sigma: Sigma) -> Floats:
    """The multigroup Gini index."""
    return quotient(_mean_gaps(sigma).sum(-1), _variances(sigma).sum(-1), empty=np.nan)


def gini_by_group(sigma: Sigma) -> Floats:
    """The mean gap between two people's regional shares, over its largest possible value."""
    return quotient(_mean_gaps(sigma), _variances(sigma), empty=np.nan)


def atkinson_by_group(sigma: Sigma, shape: float) -> Floats:
    """Atkinson's index. A `shape` below 1/2 stresses the regions where the group is rare."""
    return 1 - _overlap(sigma, shape) ** (1 / (1 - shape))


def hutchens_by_group(sigma: Sigma) -> Floats:
    """Hutchens's square root index."""
    return 1 - _overlap(sigma, 0.5)


def rank_order(sigma: Sigma, order: Ints) -> Floats:
    """Reardon's rank-order H, for groups that rise in the given `order`.

    H is computed at each threshold, a polynomial in the share below the threshold is fitted with squared entropies
    as weights, and twice the integral of entropy times H is taken over all shares.
    """
    ego, met = sigma.ego[..., order], _met(sigma)[..., order]
    split = against_the_rest(Ambiphilous(ego, met, ego, sigma.density), "kl", cumulative=True)
    below = np.cumsum(ego.sum(-2, dtype=float), axis=-1)[..., :-1]
    powers = np.arange(min(_RANK_ORDER_DEGREE, len(order) - 2) + 1)
    design = split.maximum[..., :-1, None] * below[..., None] ** powers
    coefficients = (np.linalg.pinv(design) @ split.divergence[..., :-1, None])[..., 0]
    integrals = [
        1 / (power + 2) ** 2 + sum(comb(power, k) * (-1) ** k / (k + 2) ** 2 for k in range(power + 1))
        for power in powers.tolist()
    ]
    return 2 * coefficients @ integrals


def _met(sigma: Sigma) -> Floats:
    return sigma.alters[..., 0, :]


def _variances(sigma: Sigma) -> Floats:
    return sigma.alter_shares * (1 - sigma.alter_shares)


def _mean_gaps(sigma: Sigma) -> Floats:
    """Half the mean absolute difference of each group's share between two people's regions, by sorting."""
    shares = _met(sigma).swapaxes(-1, -2)
    groups, regions = shares.shape[-2:]
    shares = np.ascontiguousarray(shares[..., :1, :] if groups == 2 else shares)  # Two groups have the same gaps.
    sizes = np.full((*shares.shape[:-2], regions), sigma.row_weights[..., 0], dtype=float)
    starts = np.arange(0, sizes.size, regions).reshape(*shares.shape[:-2], 1, 1)
    weights = sizes.take(np.argsort(shares, axis=-1) + starts)
    below_less_above = 2 * np.cumsum(weights, axis=-1) - weights - weights.sum(-1, keepdims=True)
    gaps = (weights * np.sort(shares, axis=-1) * below_less_above).sum(-1)
    return gaps.repeat(2, axis=-1) if groups == 2 else gaps


def _overlap(sigma: Sigma, shape: float) -> Floats:
    met, shares = _met(sigma), sigma.alter_shares
    local = (sigma.row_weights * met**shape * np.maximum(1 - met, 0.0) ** (1 - shape)).sum(-2)
    return quotient(local, shares**shape * np.maximum(1 - shares, 0.0) ** (1 - shape), empty=np.nan)
