"""Which lines of a census table are totals of others, as its counts show."""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from homophily.data.census_lines import table_and_line
from homophily.support.arrays import Bools, Floats


def subtotal_lines(columns: Sequence[str], labels: Sequence[str], values: Floats) -> Bools:
    """Mark the totals and subtotals of each table whose first line is the sum of its finest lines.

    Tables of medians or percentages, and those of which only some lines are there, keep all their lines.

    Args:
        columns: The lines' codes.
        labels: Their labels, with `!!` between levels; empty where they are unknown.
        values: `[columns, regions]`, NaN where one is withheld.
    """
    marked = np.zeros(len(columns), dtype=bool)
    places = sorted((line, at) for at, column in enumerate(columns) if (line := table_and_line(column)))
    for _, members in groupby(places, key=lambda place: place[0][0]):
        lines = [at for _, at in members]
        counts = values[lines][:, ~np.isnan(values[lines]).any(axis=0)]
        own = [labels[at] for at in lines]
        sums = _deeper_next(own) if all(own) else _sums_of_next(counts)
        if sums[0] and counts.size and np.array_equal(counts[~sums].sum(axis=0), counts[0]):
            marked[lines] = sums
    return marked


def _deeper_next(labels: Sequence[str]) -> Bools:
    """The Bureau lists a total just ahead of its parts, whose labels have a level more. Line 1 is that of all."""
    return np.array([len(labels) > 1, *(a.count("!!") < b.count("!!") for a, b in pairwise([*labels[1:], ""]))])


def _sums_of_next(counts: Floats) -> Bools:
    """The same without labels: from the last line up, one that is the sum of the next few takes their place."""
    sums, loose = np.zeros(len(counts), dtype=bool), list[int]()
    for line in reversed(range(len(counts))):
        parts = np.flatnonzero((counts[loose].cumsum(axis=0) == counts[line]).all(axis=1))
        if len(parts) and counts[line].any():
            sums[line], loose = True, loose[parts[-1] + 1 :]
        loose = [line, *loose]
    return sums
