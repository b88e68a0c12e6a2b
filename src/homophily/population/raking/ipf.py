"""Iterative proportional fitting of many regions' tables (geo paper, 4.2.2).

The fitted table x is the one nearest the seed s in Kullback-Leibler divergence among those with the given totals,
A x = t. It has the form x = s exp(A' lambda), so it keeps the seed's zeros and every odds ratio that A leaves free.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from homophily.population.raking.constraints import Margin, relative_gap
from homophily.support.arrays import Floats, Ints
from homophily.support.entropy_dual import match_moments
from homophily.support.errors import ConvergenceError
from homophily.support.feedback import Advance, unreported
from homophily.support.threads import in_threads

SWEEPS = 500
"""Sweeps before Newton's method takes over."""
NEWTON_TOTALS = 1500
"""Newton's method solves a dense system with a row per total. Past this many, sweeps go on for 40 times as long."""
_CELLS_PER_TASK = 2**21


@dataclass(frozen=True)
class FittedTables:
    """Tables [R, C], the largest relative gap between any of a table's totals and its target [R], and sweeps [R]."""

    counts: Floats
    residuals: Floats
    sweeps: Ints


def fit(
    seeds: Floats, seed_of: Ints, margins: Sequence[Margin], tolerance: float, advance: Advance = unreported
) -> FittedTables:
    """Fit each region r, starting from `seeds[seed_of[r]]` ([S, C] and [R]). A stall shows in the residual."""
    from homophily.population.raking.sweeps import fit_regions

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
    fitted = FittedTables(np.empty((regions, cells)), np.empty(regions), np.zeros(regions, np.int64))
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
    cells, totals, people = np.flatnonzero(counts), np.flatnonzero(targets), targets.max()
    column = np.tile(np.arange(len(cells)), len(bins))
    covers = csr_array((np.ones(len(column)), (bins[:, cells].ravel(), column)), (len(targets) + 1, len(cells)))[totals]
    if not covers.sum(axis=1).all():
        return counts, residual

    def table(log_scales: Floats) -> Floats:
        return counts[cells] * np.exp(np.minimum(log_scales @ covers, 300))

    def moments(log_scales: Floats) -> tuple[float, Floats, Floats]:
        shares = table(log_scales) / people
        return float(shares.sum()), covers @ shares, ((covers * shares) @ covers.T).toarray()

    target, finished = targets[totals] / people, np.zeros_like(counts)
    try:
        found = match_moments(moments, target, 0 * target, scale=target, tolerance=tolerance / 2, accepted=tolerance)
    except ConvergenceError:
        return counts, residual
    finished[cells] = table(found)
    return finished, float(relative_gap(covers @ finished[cells], targets[totals]).max())
