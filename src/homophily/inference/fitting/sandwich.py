"""Dyadic cluster-robust covariance (Aronow, Samii and Assenova 2015), and the allowance for a second mode.

The likelihood takes pairs of regions as independent. Where they are not, its posterior is too narrow, and this module
says by how much. Regions are grouped into compact clusters, and two pairs may be dependent in any way if they touch a
common cluster.
"""

import numpy as np
from scipy.linalg import eigh
from scipy.special import expit

from homophily.inference.fitting.mode import Mode
from homophily.inference.space.geography import compact_clusters
from homophily.support.arrays import Floats
from homophily.support.pairs import dyadic_covariance

REGIONS_PER_CLUSTER = 8
MOST_CLUSTERS = 60


def excess_covariance(mode: Mode) -> Floats:
    """[named, named]: what the Laplace covariance lacks.

    A second mode adds its squared distance, times its chance. Dependence tempers the gap in log posterior between them.
    """
    covariance, excess = mode.gaussian.covariance, sandwich_excess(mode)
    if mode.second_mode is None:
        return excess
    away, gap = mode.second_mode
    narrow, wide = (away @ np.linalg.solve(matrix, away) + 1e-12 for matrix in (covariance, covariance + excess))
    return excess + expit(-gap * wide / narrow) * np.outer(away, away)


def sandwich_excess(mode: Mode, block: slice | None = None) -> Floats:
    """How much more a block of the estimate, by default the named one, varies by the sandwich than the model assumes.

    Only directions in which the sandwich is wider count, so the sum is never narrower than the model's own covariance.
    """
    model = mode.model
    columns, block = (mode.covariance_columns, model.blocks.named) if block is None else (mode.columns(block), block)
    counts, geography, shape = model.unit.counts, model.unit.geography, mode.variances.shape(model)
    sensitivity = mode.move(columns)
    influence = sensitivity * counts.derivatives(mode.log_mean, shape)[0][:, None]
    # At the mode the scores balance the prior's gradient, and do not sum to 0. That is no noise, so each pair gives up
    # its share of the sum.
    weighted = sensitivity / (np.exp(-mode.log_mean) + 1 / shape)[:, None]
    information = weighted * sensitivity
    influence -= information / (information.sum(axis=0) + 1e-300) * influence.sum(axis=0)
    clusters = int(np.clip(geography.size // REGIONS_PER_CLUSTER, min(10, geography.size), MOST_CLUSTERS))
    cluster = compact_clusters(geography.points[: geography.size], clusters)
    sandwich = dyadic_covariance(influence, cluster[model.dyads.first], cluster[model.dyads.second])
    sandwich *= clusters / max(clusters - 2, 1)  # The correction for few clusters.
    covariance = columns[block]
    ratios, directions = eigh(sandwich - weighted.T @ sensitivity, covariance)
    wider = covariance @ directions * np.sqrt(np.maximum(ratios, 0))
    return wider @ wider.T
