"""Elbers's (2021) split of a change in M into margins, structure, and regions or groups added and removed."""

from itertools import product

import numpy as np

from homophily.measures.counterfactuals import residential
from homophily.measures.divergence import index
from homophily.support.arrays import Floats
from homophily.support.errors import ConvergenceError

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

    Iterative proportional fitting crawls when cells are nearly empty, so this is Newton's method on its convex dual.
    """
    sizes, target, logarithm = region_sizes / region_sizes.sum(), group_sizes / group_sizes.sum(), np.log(table.T)

    def fit(scale: Floats) -> tuple[float, Floats]:
        tilted = logarithm + scale[:, None]
        peak = tilted.max(0)
        rows = np.exp(tilted - peak)
        totals = rows.sum(0)
        return float(sizes @ (np.log(totals) + peak) - target @ scale), rows / totals

    scale = np.log(target / table.sum(0))
    loss, rows = fit(scale)
    for _ in range(500):
        fitted = rows @ sizes
        if np.abs(fitted - target).max() < 1e-12:
            return (rows * sizes).T
        curvature = np.diag(fitted) - (rows * sizes) @ rows.T
        step = np.linalg.solve(curvature + 1e-13 * np.eye(len(target)), target - fitted)
        step /= max(1.0, np.abs(step).max() / 4)
        while (trial := fit(scale + step))[0] > loss + 1e-13 * (1 + abs(loss)):
            step /= 2
        scale, (loss, rows) = scale + step, trial
    raise ConvergenceError("Adjusting one table to the other's margins did not converge.")


def _in_common(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Both tables without the regions and groups that are empty in either. Dropping one may empty another."""
    while True:
        regions, groups = (first.any(axis) & second.any(axis) for axis in (1, 0))
        if regions.all() and groups.all():
            return first, second
        first, second = first[np.ix_(regions, groups)], second[np.ix_(regions, groups)]


def _mutual_information(table: Floats) -> float:
    return float(index(residential(table)).divergence)
