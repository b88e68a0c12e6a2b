"""Predictive checks of the fitted pairs (geo paper, Extended Data Fig. 6)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from homophily.inference.analysis.model_fit import FittedPairs
from homophily.inference.space.geography import build_geography
from homophily.inference.space.observed import Observed
from homophily.measures.core.resampling import TAILS
from homophily.support.arrays import Floats, Ints

STATISTICS = ("coverage", "variation", "autocorrelation")
BINS = 10
WINDOW = 50
"""The fewest pairs from which a local coefficient of variation is taken."""
NEAREST_SOURCES = 400
"""At most this many regions' rows of residuals enter Moran's I, which keeps it quick in large units."""


@dataclass(frozen=True)
class Check:
    """A statistic by bins, in the data and in their replicates."""

    position: Floats
    """[bins]"""
    observed: Floats
    replicated: Floats
    """[draws, bins]"""


def predictive_check(
    observed: Observed, pairs: FittedPairs, statistic: str, log_means: Floats, rng: np.random.Generator
) -> pd.DataFrame:
    """One of `STATISTICS` in the data, and in one replicate of the counts for each row of `log_means`."""
    replicates = replicate_counts(log_means, pairs.shape, rng)
    if statistic == "autocorrelation":
        regions = len(observed.regions)
        km = build_geography(observed.lat, observed.lon, observed.area_km2, regions).km[:, :regions]
        axis, found = "km", autocorrelation(pairs, replicates, km)
    else:
        axis, found = "friendships", (coverage if statistic == "coverage" else variation)(pairs, replicates)
    low, median, high = np.quantile(found.replicated, [TAILS[0], 0.5, TAILS[1]], axis=0)
    numbers = {axis: found.position, "observed": found.observed, "median": median, "low": low, "high": high}
    return pd.DataFrame({"statistic": statistic, **numbers})


def replicate_counts(log_mean: Floats, shape: Floats, rng: np.random.Generator) -> Floats:
    """Negative binomial counts, one for each log mean [draws, pairs]."""
    rate = rng.gamma(np.broadcast_to(shape, log_mean.shape)) / shape * np.exp(np.minimum(log_mean, 35))
    return rng.poisson(np.minimum(rate, 1e17)).astype(float)


def posterior_log_means(pairs: FittedPairs, draws: int, rng: np.random.Generator) -> Floats:
    """[draws, pairs], from each pair's own posterior."""
    return pairs.log_mean + pairs.log_mean_sd * rng.standard_normal((draws, len(pairs.km)))


def coverage(pairs: FittedPairs, replicates: Floats) -> Check:
    """The share of pairs inside their 95% predictive interval, by the predictive median."""
    low, median, high = np.quantile(replicates, [0.025, 0.5, 0.975], axis=0, method="weibull")
    bins = _equal_bins(median, BINS)
    # Published counts are not whole, so each stands for the half unit around it.
    ties = pairs.counts.ties
    inside = (low <= ties + 0.5) & ((ties - 0.5 <= high) | pairs.counts.censored)
    return Check(_means(median, bins), _means(inside, bins), _means((low <= replicates) & (replicates <= high), bins))


def variation(pairs: FittedPairs, replicates: Floats) -> Check:
    """The coefficient of variation of counts about their fitted mean, among pairs with a similar mean."""
    mean = np.exp(pairs.log_mean)
    bins = _equal_bins(mean, int(np.clip(len(mean) // WINDOW, 1, 4 * BINS)))
    ties = pairs.counts.expected(pairs.log_mean, pairs.shape)
    observed, replicated = (np.sqrt(_means((counts / mean - 1) ** 2, bins)) for counts in (ties, replicates))
    return Check(_means(mean, bins), observed, replicated)


def autocorrelation(pairs: FittedPairs, replicates: Floats, km: Floats) -> Check:
    """Moran's I of the residuals of pairs that share a region, by the distance [regions, regions] of the other two."""
    mean, regions = np.exp(pairs.log_mean), len(km)
    ties = np.vstack([pairs.counts.expected(pairs.log_mean, pairs.shape), replicates])
    residuals = (ties - mean) / np.sqrt(mean + mean**2 / pairs.shape)
    residuals = (residuals - residuals.mean(axis=1, keepdims=True)) / residuals.std(axis=1, keepdims=True)
    sources = np.unique(np.linspace(0, regions - 1, NEAREST_SOURCES).astype(int))

    def products(values: Floats) -> Floats:
        matrix = np.zeros((regions, regions), np.float32)
        matrix[pairs.first, pairs.second] = matrix[pairs.second, pairs.first] = values
        return matrix[sources].T @ matrix[sources]

    shared = products(np.ones(len(mean)))
    one, other = np.nonzero(np.triu(shared, 1))
    apart = np.log1p(km[one, other])
    edges = np.linspace(np.quantile(apart, 0.002), apart.max() + 1e-9, BINS + 1)
    bins = np.unique(np.searchsorted(edges[1:], apart), return_inverse=True)[1]
    found = np.array([np.bincount(bins, products(row)[one, other]) for row in residuals], float)
    found /= np.bincount(bins, shared[one, other])
    return Check(np.expm1(_means(apart, bins)), found[0], found[1:])


def _equal_bins(values: Floats, count: int) -> Ints:
    return np.argsort(np.argsort(values, kind="stable")) * count // len(values)


def _means(values: np.ndarray, bins: Ints) -> Floats:
    """[..., bins] from [..., pairs]."""
    return values @ (np.eye(bins.max() + 1)[bins] / np.bincount(bins))
