"""Iterative proportional fitting of many regions' tables (geo paper, 4.2.2).

The fitted table x is the one nearest the seed s in Kullback-Leibler divergence among those with the given totals,
A x = t. It has the form x = s exp(A' lambda), so it keeps the seed's zeros and every odds ratio that A leaves free.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from homophily.population.constraints import Margin, relative_gap
from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import in_threads
from homophily.support.feedback import Advance, unreported

SWEEPS = 500
"""Sweeps before Newton's method takes over."""
NEWTON_TOTALS = 1500
"""Newton's method solves a dense system with a row per total. Past this many, sweeps go on for 40 times as long."""
_CELLS_PER_TASK = 2**21


@dataclass(frozen=True)
class Fitted:
    """Tables [R, C], the largest relative gap between any of a table's totals and its target [R], and sweeps [R]."""

    counts: Floats
    residuals: Floats
    sweeps: Ints


def fit(
    seeds: Floats, seed_of: Ints, margins: Sequence[Margin], tolerance: float, advance: Advance = unreported
) -> Fitted:
    """Fit each region r, starting from `seeds[seed_of[r]]` ([S, C] and [R]). A stall shows in the residual."""
    from homophily.population.sweeps import fit_regions

    regions, cells = len(seed_of), seeds.shape[1]
    offsets = np.cumsum([0, *(margin.size for margin in margins)])
    spare = int(offsets[-1])
    bins = np.array(
        [
            np.where(margin.bins < 0, spare, margin.bins + start)
            for margin, start in zip(margins, offsets, strict=False)
        ],
        dtype=np.uint32,
    )
    limit = SWEEPS if spare <= NEWTON_TOTALS else 40 * SWEEPS
    fitted = Fitted(np.empty((regions, cells)), np.empty(regions), np.zeros(regions, np.int64))
    step = max(1, _CELLS_PER_TASK // cells)

    def fit_from(start: int) -> None:
        rows = slice(start, start + step)
        counts, residuals = fitted.counts[rows], fitted.residuals[rows]
        np.take(seeds, seed_of[rows], axis=0, out=counts, mode="clip")
        targets = np.ascontiguousarray(np.hstack([margin.targets[rows] for margin in margins]), dtype=float)
        lanes = 16 if len(counts) >= 8 else 1
        fit_regions(counts, bins, offsets, targets, float(tolerance), limit, lanes, residuals, fitted.sweeps[rows])
        if spare <= NEWTON_TOTALS:
            for slow in np.flatnonzero(residuals > tolerance):
                counts[slow], residuals[slow] = _finish(counts[slow], residuals[slow], bins, targets[slow], tolerance)
        advance(len(counts))

    in_threads(fit_from, range(0, regions, step))
    return fitted


def _finish(counts: Floats, residual: float, bins: Ints, targets: Floats, tolerance: float) -> tuple[Floats, float]:
    """Newton's method on lambda for one region; returns its input if that does not reach the tolerance.

    Where the totals force some cells to zero without any total being zero, the error of sweeps falls only as 1/n.
    Newton's steps shrink such cells by a factor of e each.
    """
    size = len(targets) + 1
    bins = bins.astype(np.int64)
    pairs = (bins[:, None] * size + bins[None, :]).ravel()
    table, best, idle = counts, np.inf, 0
    while idle < 8:
        hessian = np.bincount(pairs, np.tile(table, len(bins) ** 2), size * size).reshape(size, size)[:-1, :-1]
        sums = hessian.diagonal().astype(float)
        gap = float(relative_gap(sums, targets).max())
        if gap <= tolerance:
            return table, gap
        if (targets[sums == 0] > 0).any():
            break
        best, idle = (gap, 0) if gap < 0.9 * best else (best, idle + 1)
        # Overlapping margins repeat some constraints, which makes the Hessian singular: hence the ridge.
        scale = np.where(sums > 0, sums, 1.0) ** -0.5
        system = hessian * scale * scale[:, None] + 1e-14 * np.eye(size - 1)
        step = scale * np.linalg.solve(system, scale * (targets - sums))
        change = np.append(step, 0.0)[bins].sum(axis=0) * (table > 0)
        # A step that lets no cell grow more than e-fold always improves the dual objective.
        table = table * np.exp(change / max(1.0, change.max()))
    return counts, residual
