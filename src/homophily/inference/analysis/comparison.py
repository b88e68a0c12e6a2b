"""PSIS-LOO scores of fitted models, the standard errors of their differences, and stacking weights."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, ndtri, softmax

from homophily.inference.analysis.model_fit import FittedPairs
from homophily.inference.model.likelihood import Counts
from homophily.support.arrays import Floats, Ints
from homophily.support.pairs import dyadic_covariance

QUANTILES = ndtri((np.arange(400) + 0.5) / 400)
"""Evenly spread draws of a standard normal. A pointwise score needs only each pair's own posterior."""


@dataclass(frozen=True)
class Scores:
    """Each pair's log predictive density when it is left out."""

    pointwise: Floats
    pareto_k: Floats | None = None


def densities(counts: Counts, log_mean: Floats, sd: Floats, shape: Floats) -> Floats:
    """[draws, pairs]: the log likelihood over a normal posterior of each pair's log mean."""
    runs = np.array_split(QUANTILES[:, None], 10)
    return np.concatenate([counts.log_density(log_mean + run * sd, shape) for run in runs])


def leave_one_out(pairs: FittedPairs) -> Scores:
    """PSIS-LOO (Vehtari, Gelman and Gabry 2017)."""
    from arviz_stats.base import array_stats

    log_likelihood = densities(pairs.counts, pairs.log_mean, pairs.log_mean_sd, pairs.shape).T
    log_weights, pareto_k = -log_likelihood, np.zeros(len(log_likelihood))
    # Weights that differ by less than a factor of e have no tail to smooth.
    uneven = np.ptp(log_likelihood, axis=1) > 1
    if uneven.any():
        log_weights[uneven], pareto_k[uneven] = array_stats.psislw(log_likelihood[uneven], axis=-1)
    return Scores(logsumexp(log_weights + log_likelihood, axis=1) - logsumexp(log_weights, axis=1), pareto_k)


def error_of_sum(values: Floats, first: Ints, second: Ints) -> tuple[float, float]:
    """The standard error of a sum over pairs: as if they were independent, and allowing for shared regions."""
    centred = values - values.mean()
    independent = float(centred @ centred)
    return np.sqrt(independent), np.sqrt(max(dyadic_covariance(centred[:, None], first, second).item(), independent))


def stacking_weights(pointwise: Floats) -> Floats:
    """The mixture of models [pairs, models] with the best predictive score (Yao and others 2018)."""
    # Scores near -1,000 would underflow. Only their differences within a pair matter.
    density = np.exp(pointwise - pointwise.max(axis=1, keepdims=True))

    def loss(logits: Floats) -> tuple[float, Floats]:
        weights = softmax(logits)
        mixed = density @ weights + 1e-300
        return -float(np.log(mixed).mean()), weights - weights * (density / mixed[:, None]).mean(axis=0)

    options = {"gtol": 1e-9, "ftol": 1e-14}
    return softmax(minimize(loss, np.zeros(density.shape[1]), jac=True, method="L-BFGS-B", options=options).x)
