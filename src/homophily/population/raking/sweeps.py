"""The compiled loop of iterative proportional fitting (Deming and Stephan 1940).

Several regions are fitted side by side, one in each *lane* of a table [C, L], so that the innermost loops run over
contiguous memory and vectorise whatever the margins' shapes. A lane whose region is done takes the next region. No
arithmetic crosses lanes, so a region's result does not depend on its company.

All margins' totals are numbered in one range: margin m owns `offsets[m]` to `offsets[m + 1]`, and one spare total
after the last collects the cells that a margin does not cover.
"""

import numpy as np

from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled, subroutine


@subroutine(error_model="numpy", forceinline=True)
def _gap(fitted: float, target: float) -> float:
    return abs(fitted - target) / max(fitted, target, 1e-300)


@subroutine(error_model="numpy")
def _residual(cells: Floats, bins: Ints, targets: Floats, sums: Floats) -> float:
    """The largest relative gap of one region's table over every total of every margin."""
    for total in range(len(sums)):
        sums[total] = 0.0
    for cell in range(len(cells)):
        for margin in range(len(bins)):
            sums[bins[margin, cell]] += cells[cell]
    worst = 0.0
    for total in range(len(targets)):
        worst = max(worst, _gap(sums[total], targets[total]))
    return worst


@subroutine(error_model="numpy")
def _scale_and_sum(table: Floats, factors: Floats, scale_by: Ints, sums: Floats, sum_into: Ints) -> None:
    """Scale to one margin and, in the same pass over the table, add up the next."""
    if table.shape[1] == 1:  # A loop over one lane would cost more than its arithmetic.
        for cell in range(table.shape[0]):
            table[cell, 0] *= factors[scale_by[cell], 0]
            sums[sum_into[cell], 0] += table[cell, 0]
        return
    for cell in range(table.shape[0]):
        source, sink = scale_by[cell], sum_into[cell]
        for lane in range(table.shape[1]):
            value = table[cell, lane] * factors[source, lane]
            table[cell, lane] = value
            sums[sink, lane] += value


@subroutine(error_model="numpy")
def _sweep(
    table: Floats, bins: Ints, offsets: Ints, goals: Floats, sums: Floats, factors: Floats, moved: Floats
) -> None:
    """Scale to each margin in turn. `sums` holds the first margin's sums on entry and on exit."""
    for lane in range(len(moved)):
        moved[lane] = 0.0
    for margin in range(len(bins)):
        for total in range(offsets[margin], offsets[margin + 1]):
            for lane in range(len(moved)):
                fitted, target = sums[total, lane], goals[total, lane]
                factors[total, lane] = target / fitted if fitted > 1e-290 else 0.0
                moved[lane] = max(moved[lane], _gap(fitted, target))
                sums[total, lane] = 0.0
        _scale_and_sum(table, factors, bins[margin], sums, bins[(margin + 1) % len(bins)])


@compiled(error_model="numpy")
def fit_regions(
    counts: Floats,
    bins: Ints,
    offsets: Ints,
    targets: Floats,
    tolerance: float,
    limit: int,
    lanes: int,
    residuals: Floats,
    sweeps: Ints,
) -> None:
    """Turn the seeds in `counts` [R, C] into tables with the totals `targets` [R, K], in at most `limit` sweeps.

    `bins` is [M, C]. Fills `residuals` [R], always measured on the table that is returned, and `sweeps` [R].
    """
    (regions, cells), totals = counts.shape, targets.shape[1]
    table, goals = np.zeros((cells, lanes)), np.zeros((totals, lanes))
    sums, factors = np.zeros((totals + 1, lanes)), np.ones((totals + 1, lanes))
    moved, scratch, held = np.zeros(lanes), np.zeros(totals + 1), np.full(lanes, -1)
    waiting, busy = 0, 0
    while waiting < regions or busy:
        for lane in range(lanes):
            while held[lane] < 0 and waiting < regions:
                residuals[waiting] = _residual(counts[waiting], bins, targets[waiting], scratch)
                if residuals[waiting] > tolerance:
                    held[lane] = waiting
                    busy += 1
                    for cell in range(cells):
                        table[cell, lane] = counts[waiting, cell]
                    for total in range(totals):
                        goals[total, lane] = targets[waiting, total]
                        sums[total, lane] = scratch[total] if total < offsets[1] else 0.0
                waiting += 1
        _sweep(table, bins, offsets, goals, sums, factors, moved)
        for lane in range(lanes):
            region = held[lane]
            if region < 0:
                continue
            sweeps[region] += 1
            if moved[lane] <= tolerance or sweeps[region] >= limit:
                for cell in range(cells):
                    counts[region, cell] = table[cell, lane]
                residuals[region] = _residual(counts[region], bins, targets[region], scratch)
                if residuals[region] <= tolerance or sweeps[region] >= limit:
                    held[lane] = -1
                    busy -= 1
