"""The maximum-entropy family fitted to observed compositions by maximum likelihood, and how well it fits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from homophily.cliques.laws.lattice import log_arrangements
from homophily.cliques.laws.one_attribute import Law
from homophily.cliques.laws.several_attributes import ListedLaw, fit_terms, same_shares
from homophily.support.arrays import Floats, Ints


@dataclass(frozen=True)
class LayerFit:
    """The fit to the cliques of one size.

    Attributes:
        law: The fitted distribution.
        shares: [group] The groups' shares of the seats.
        same: [term] The share of pairs that are alike.
        distance: The total variation distance from the observed distribution.
        divergence: The Kullback-Leibler divergence of the observed distribution from the fit, in nats.
        random_divergence: The same from random mixing at these shares.
    """

    law: Law | ListedLaw
    shares: Floats
    same: Floats
    distance: float
    divergence: float
    random_divergence: float


def fit_layer(compositions: Ints, cliques: Ints, terms: Sequence[Ints], base: str) -> LayerFit:
    """Fit to distinct `compositions` [k, group] of one size, seen `cliques` [k] > 0 times.

    In an exponential family the likelihood is highest where the mean statistics are the observed ones.
    """
    size, observed = int(compositions[0].sum()), cliques / cliques.sum()
    shares, same = observed @ compositions / size, observed @ same_shares(compositions, terms)
    law = fit_terms(size, shares, terms, same, base)
    log_fitted = law.log_probability(compositions)
    log_random = log_arrangements(compositions) + xlogy(compositions, shares).sum(axis=1)
    divergences = (max(float(observed @ (np.log(observed) - logs)), 0) for logs in (log_fitted, log_random))
    return LayerFit(law, shares, same, float(np.maximum(observed - np.exp(log_fitted), 0).sum()), *divergences)
