"""The lines of a census table that count everyone once, as its counts show."""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from homophily.data.census_lines import table_and_line
from homophily.support.arrays import Bools, Floats

_RACE_AND_ORIGIN = {"B03002": [*range(3, 10), 12], "P9": [2, *range(5, 12)], "P2": [2, *range(5, 12)]}
"""The lines of the usual eight groups: Hispanic of any race, and among the rest six single races and two or more."""


def overlapping_lines(columns: Sequence[str], labels: Sequence[str], values: Floats) -> Bools:
    """Mark the lines to leave out so that the rest of each table adds up to its first line.

    What stays are the finest lines or, in a table of Hispanic origin by race, the usual eight groups.
    Tables of medians or percentages, and those of which only some lines are there, keep all their lines.

    Args:
        columns: The lines' codes.
        labels: Their labels, with `!!` between levels; empty where they are unknown.
        values: `[columns, regions]`, NaN where one is withheld.
    """
    marked = np.zeros(len(columns), dtype=bool)
    places = sorted((line, at) for at, column in enumerate(columns) if (line := table_and_line(column)))
    for table, members in groupby(places, key=lambda place: place[0][0]):
        numbers, lines = map(list, zip(*((number, at) for (_, number), at in members), strict=True))
        counts = values[lines][:, ~np.isnan(values[lines]).any(axis=0)]
        own = [labels[at] for at in lines]
        finest = ~(_deeper_next(own) if all(own) else _sums_of_next(counts))
        for kept in (np.isin(numbers, _RACE_AND_ORIGIN.get(table, [])), finest):
            if counts.any() and not kept[0] and np.array_equal(counts[kept].sum(axis=0), counts[0]):
                marked[lines] = ~kept
                break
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
