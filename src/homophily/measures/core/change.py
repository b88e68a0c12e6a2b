"""The Shapley decomposition of a change in M into margins, structure, additions and removals (Elbers 2021)."""

from itertools import product

import numpy as np

from homophily.measures.core.counterfactuals import residential
from homophily.measures.core.divergence import index
from homophily.support.arrays import Floats
from homophily.support.entropy_dual import match_moments

COMPONENTS = ("first", "second", "change", "removals", "additions", "region_margins", "group_margins", "structure")
_EMPTY_ONCE, _EMPTY_TWICE = 1e-4, 1e-9
"""What stands in for a cell that is empty in one table, or in both, as a share of the smallest count."""


def shapley_split(first: Floats, second: Floats) -> Floats:
    """The `COMPONENTS` for two tables [regions, groups] on the same axes. The last five add up to `change`."""
    before, after = _mutual_information(first), _mutual_information(second)
    common = _in_common(first, second)
    if not common[0].size:
        return np.array([before, after, after - before, -before, after, 0.0, 0.0, 0.0])
    # M with the odds ratios of one table, the region sizes of one, and the group sizes of one.
    value = np.empty((2, 2, 2))
    for structure, regions, groups in product(range(2), repeat=3):
        table = common[structure]
        if not structure == regions == groups:
            stand_in = table[table > 0].min() * np.where(common[1 - structure] > 0, _EMPTY_ONCE, _EMPTY_TWICE)
            table = with_margins(np.where(table > 0, table, stand_in), common[regions].sum(1), common[groups].sum(0))
        value[structure, regions, groups] = _mutual_information(table)
    return np.array(
        [
            before,
            after,
            after - before,
            value[0, 0, 0] - before,
            after - value[1, 1, 1],
            (value[:, 1] - value[:, 0]).mean(),
            (value[:, :, 1] - value[:, :, 0]).mean(),
            (value[1] - value[0]).diagonal().mean(),
        ]
    )


def with_margins(table: Floats, region_sizes: Floats, group_sizes: Floats) -> Floats:
    """Shares with the odds ratios of a positive table, and the given margins.

    Iterative proportional fitting crawls when cells are nearly empty, so this solves for each group's log scale.
    """
    sizes, target, logarithm = region_sizes / region_sizes.sum(), group_sizes / group_sizes.sum(), np.log(table.T)

    def compositions(log_scale: Floats) -> tuple[float, Floats]:
        tilted = logarithm + log_scale[:, None]
        weights = np.exp(tilted - tilted.max(0))
        return float(sizes @ (np.log(weights.sum(0)) + tilted.max(0))), weights / weights.sum(0)

    def moments(log_scale: Floats) -> tuple[float, Floats, Floats]:
        log_z, shares = compositions(log_scale)
        return log_z, shares @ sizes, np.diag(shares @ sizes) - (shares * sizes) @ shares.T

    return (compositions(match_moments(moments, target, np.log(target / table.sum(0))))[1] * sizes).T


def _in_common(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Both tables without the regions and groups that are empty in either. Dropping one may empty another."""
    while True:
        regions, groups = (first.any(axis) & second.any(axis) for axis in (1, 0))
        if regions.all() and groups.all():
            return first, second
        first, second = first[np.ix_(regions, groups)], second[np.ix_(regions, groups)]


def _mutual_information(table: Floats) -> float:
    return float(index(residential(table)).divergence)
