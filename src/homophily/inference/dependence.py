"""Widens the posterior for dependence among pairs that the model's own terms leave over, and for a second mode."""

import numpy as np
from scipy.linalg import cho_solve, eigh
from scipy.special import expit

from homophily.inference.geography import spread_out
from homophily.inference.mode import Mode
from homophily.support.arrays import Floats

REGIONS_PER_CLUSTER = 8
MOST_CLUSTERS = 60


def laplace_columns(mode: Mode) -> Floats:
    """[parameters, leading]: the columns of the Laplace covariance that belong to the leading parameters."""
    return cho_solve((mode.root.T, False), np.eye(len(mode.root), mode.model.leading), check_finite=False)


def excess_covariance(mode: Mode) -> Floats:
    """[leading, leading]: what the Laplace covariance lacks.

    A rival mode adds its squared distance, times its chance. Dependence tempers the gap in height between the two.
    """
    columns = laplace_columns(mode)
    covariance, excess = columns[: mode.model.leading], _sandwich_excess(mode, columns)
    if mode.rival is None:
        return excess
    away, gap = mode.rival
    narrow, wide = (away @ np.linalg.solve(matrix, away) + 1e-12 for matrix in (covariance, covariance + excess))
    return excess + expit(-gap * wide / narrow) * np.outer(away, away)


def _sandwich_excess(mode: Mode, columns: Floats) -> Floats:
    """[leading, leading]: what a dyadic cluster-robust sandwich finds beyond the model's own covariance.

    Regions are grouped into compact clusters, and two pairs may be dependent in any way if they touch a common
    cluster. Only directions in which the sandwich is wider count, so the sum is never narrower than the model's.
    """
    model = mode.model
    counts, geography, shape = model.unit.counts, model.unit.geography, mode.spread.shape(model)
    sensitivity = mode.move(columns)
    influence = sensitivity * counts.derivatives(mode.log_mean, shape)[0][:, None]
    # The scores sum to the prior's pull, not to 0. That is no noise, so each pair gives up its share of it.
    weighted = sensitivity / (np.exp(-mode.log_mean) + 1 / shape)[:, None]
    information = weighted * sensitivity
    influence -= information / (information.sum(axis=0) + 1e-300) * influence.sum(axis=0)
    clusters = int(np.clip(geography.size // REGIONS_PER_CLUSTER, min(10, geography.size), MOST_CLUSTERS))
    cluster = spread_out(geography.points[: geography.size], clusters)
    low, high = np.sort([cluster[model.dyads.first], cluster[model.dyads.second]], axis=0)
    blocks = np.zeros((clusters, clusters, model.leading))
    np.add.at(blocks, (low, high), influence)
    across = blocks[np.triu_indices(clusters, 1)]
    touching = blocks.sum(axis=0) + blocks.sum(axis=1) - blocks[np.diag_indices(clusters)]
    # A block between two clusters is in the sums of both, and must count once.
    sandwich = (touching.T @ touching - across.T @ across) * clusters / max(clusters - 2, 1)
    assumed = weighted.T @ sensitivity
    covariance = columns[: model.leading]
    ratios, directions = eigh(sandwich - assumed, covariance)
    root = covariance @ directions * np.sqrt(np.maximum(ratios, 0))
    return root @ root.T
