"""A margin as arrays: which cells of a table each of its totals covers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from homophily.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Margin:
    """Known totals over the cells of a flattened table, for many regions.

    Attributes:
        bins: [C] the total that each cell counts towards, or -1 where the margin does not cover the cell.
        targets: [R, K] the totals.
    """

    bins: Ints
    targets: Floats

    @property
    def size(self) -> int:
        """K, the number of totals in a region."""
        return int(self.targets.shape[1])

    def of_regions(self, regions: Ints) -> Margin:
        """The same margin for some of the regions."""
        return Margin(self.bins, self.targets[regions])


def cell_bins(shape: Sequence[int], axes: Sequence[int], categories: Sequence[Ints], sizes: Sequence[int]) -> Ints:
    """`Margin.bins` for a margin that crosses some of a table's variables.

    Args:
        shape: The table's shape.
        axes: For each variable of the margin, the axis of the table that it describes.
        categories: For each, the margin's category of every position along that axis; -1 for none.
        sizes: For each, the margin's number of categories.
    """
    bins = np.zeros([1] * len(shape), np.int64)
    covered: Bools | bool = True
    for axis, category, size in zip(axes, categories, sizes, strict=True):
        along = category.reshape([-1 if other == axis else 1 for other in range(len(shape))])
        bins = bins * size + along
        covered = covered if category.min() >= 0 else covered & (along >= 0)
    return np.full(shape, np.where(covered, bins, -1)).ravel()


def sum_into_bins(values: Floats, bins: Ints, size: int) -> Floats:
    """Sum the columns of `values` [R, C] into `size` bins, leaving out those whose bin is -1. Returns [R, size]."""
    if len(values) == 1:
        return np.bincount(bins + 1, values[0], size + 1)[None, 1:].astype(float, copy=False)
    rows = max(1, min(len(values), 2**16 // len(bins)))
    places = (bins + 1 + (size + 1) * np.arange(rows)[:, None]).ravel()
    sums = np.empty((len(values), size))
    for start in range(0, len(values), rows):
        part = values[start : start + rows]
        summed = np.bincount(places[: part.size], part.ravel(), len(part) * (size + 1))
        sums[start : start + rows] = summed.reshape(len(part), -1)[:, 1:]
    return sums


def relative_gap(first: Floats, second: Floats) -> Floats:
    """|a - b| / max(a, b) of non-negative numbers, and 0 where both are 0."""
    return np.abs(first - second) / np.maximum(np.maximum(first, second), np.finfo(float).tiny)
