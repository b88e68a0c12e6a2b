"""Numeric assortativity: the correlation across ties of a number, such as age, that needs no groups."""

import numpy as np

from homophily.measures.core.network_bootstrap import Resample, WeightedTies
from homophily.measures.core.resampling import Measured, replicate
from homophily.measures.core.sigma import quotient
from homophily.measures.sources.base import Plan
from homophily.measures.sources.network import bootstrap
from homophily.support.arrays import Floats, Ints

_CHUNK = 2**16


def numeric_assortativity(
    edges: Ints, weights: Floats | None, values: Floats, *, directed: bool, resample: str, plan: Plan
) -> Measured:
    """The correlation of `values` [people] across ties, as [1, 1]. The null shuffles the values among the people."""
    centred = values - (np.median(values) if len(values) else 0.0)

    ties = WeightedTies(edges[:, 0], edges[:, 1], weights, len(values))

    def resampled(sample: Resample) -> Floats:
        return _correlation(edges, ties.weights_in(sample), centred, directed)

    def shuffled(_: int, generator: np.random.Generator) -> Floats:
        return _correlation(edges, weights, generator.permutation(centred), directed)[None]

    estimate = _correlation(edges, weights, centred, directed)
    if not plan.draws:
        return Measured(estimate)
    draws, of_pairs = bootstrap(resampled, len(values), resample, plan)
    null = replicate(shuffled, plan.draws, 1, plan.generator, plan.advance)
    return Measured(estimate, draws, null, pair_draws=of_pairs)


def _correlation(edges: Ints, weights: Floats | None, values: Floats, directed: bool) -> Floats:
    total, sums, products = 0.0, np.zeros(2), np.zeros((2, 2))
    for start in range(0, len(edges), _CHUNK):
        ends = values.take(edges[start : start + _CHUNK])
        amounts = np.ones(len(ends)) if weights is None else weights[start : start + _CHUNK]
        total, sums = total + float(amounts.sum()), sums + amounts @ ends
        products += (ends.T if weights is None else ends.T * amounts) @ ends
    if not directed:
        total, sums, products = 2 * total, sums + sums[::-1], products + products[::-1, ::-1]
    scatter = products * total - np.outer(sums, sums)
    spreads = np.where(scatter.diagonal() > 1e-12 * total * products.diagonal(), scatter.diagonal(), 0.0)
    return quotient(scatter[:1, 1:], np.sqrt(spreads.prod()), empty=np.nan)
