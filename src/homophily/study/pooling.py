"""A random-effects model of the units' social parameters, from their separate fits (geo paper 4.4).

    theta_u ~ N(mu, T)                  the unit's true parameters; mu has the prior of a single fit
    m_u     ~ N(A_u theta_u, N_u)       its posterior mean, which its own prior has shrunk by A_u

Modelling that shrinkage keeps the prior from being counted once per unit, and lets a unit say nothing of a group that
it lacks.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components

from homophily.inference.model.gaussian import Gaussian, balanced_normal
from homophily.support.arrays import Floats

VARIATION_SCALE = 0.5
"""Of the half-normal prior on the deviations between units, as a share of the prior deviation of a single fit."""


@dataclass(frozen=True)
class Evidence:
    """A unit's posterior of the social parameters, under a prior with mean 0."""

    mean: Floats
    covariance: Floats
    """Under the model alone."""
    excess: Floats
    """The covariance of `mean` that dependence among pairs adds."""


@dataclass(frozen=True)
class Pool:
    """The fitted random-effects model."""

    prior: Gaussian
    variation: Floats
    """T: the covariance of true parameters between units."""
    precisions: Floats
    """[units, parameters, parameters]: each unit's information on mu."""
    scores: Floats
    """[units, parameters]: that times its own estimate of mu."""

    def centre(self, without: int | None = None) -> Gaussian:
        """The posterior of mu, from all units or all but one."""
        others = np.arange(len(self.scores)) != without
        covariance = np.linalg.inv(np.linalg.inv(self.prior.covariance) + self.precisions[others].sum(axis=0))
        return Gaussian(self.prior.names, covariance @ self.scores[others].sum(axis=0), _symmetric(covariance))

    def prior_for(self, unit: int | None) -> Gaussian:
        """What the other units predict of one unit's parameters. None is a unit that gave no evidence."""
        centre = self.centre(unit)
        return Gaussian(centre.names, centre.mean, centre.covariance + self.variation)

    def leaning(self, unit: int | None) -> Floats:
        """[parameters, parameters]: how a unit's pooled estimate moves with mu, from 0 (not at all) to the identity."""
        identity = np.eye(len(self.variation))
        return identity if unit is None else identity - self.variation @ self.precisions[unit]


def fit_pool(prior: Gaussian, evidence: Sequence[Evidence]) -> Pool:
    """Estimate T by its posterior mode on the log scale, with mu integrated out.

    T has two deviations for each block of the prior, such as one variable's distances: one moves the block's
    parameters together, and one moves each alone.
    """
    prior_precision, size = np.linalg.inv(prior.covariance), len(prior.names)
    means, covariances, excess = (
        np.array([getattr(unit, name) for unit in evidence]) for name in ("mean", "covariance", "excess")
    )
    shrinkage = np.eye(size) - covariances @ prior_precision
    noise = _positive(shrinkage @ covariances) + _positive(excess) + 1e-8 * prior.covariance
    components = _components(prior.covariance)

    def conditional(log_sds: Floats) -> tuple[Pool, Floats]:
        variation = np.tensordot(np.exp(2 * log_sds), components, 1)
        marginal = shrinkage @ variation @ shrinkage.mT + noise
        weighted = np.linalg.solve(marginal, shrinkage).mT
        return Pool(
            prior, variation, _symmetric(weighted @ shrinkage), np.einsum("uab,ub->ua", weighted, means)
        ), marginal

    def cost(log_sds: Floats) -> tuple[float, Floats]:
        """Minus twice the log posterior, and its gradient."""
        fitted, marginal = conditional(log_sds)
        centre, relative = fitted.centre(), np.exp(2 * log_sds) / VARIATION_SCALE**2
        value = np.linalg.slogdet(marginal)[1].sum() - np.linalg.slogdet(centre.covariance)[1]
        value += (means * np.linalg.solve(marginal, means[..., None])[..., 0]).sum() - centre.mean @ fitted.scores.sum(
            0
        )
        residuals = fitted.scores - fitted.precisions @ centre.mean
        slope = (fitted.precisions - fitted.precisions @ centre.covariance @ fitted.precisions).sum(axis=0)
        gradient = 2 * np.exp(2 * log_sds) * np.tensordot(components, slope - residuals.T @ residuals, 2)
        return value + (relative - 2 * log_sds).sum(), gradient + 2 * relative - 2

    # Units may differ by no more than a single fit's prior allows. Strong preference leaves the likelihood flat, and a
    # wider prior would let refits run off along it.
    start = np.full(len(components), np.log(VARIATION_SCALE / 2))
    return conditional(minimize(cost, start, jac=True, method="L-BFGS-B", bounds=[(-7, 0)] * len(start)).x)[0]


def discount(plain: Gaussian, evidence: Evidence, pooled: Gaussian) -> tuple[Floats, Floats]:
    """How far to trust a refit under the prior `pooled`, given the unit's fit under `plain`.

    The likelihood takes pairs as independent, so a refit leaves its prior further than the data warrant. With D the
    covariance that it removes from the prior, and E the excess, the gain is D (D + E)^-1.

    Returns:
        The gain, by which to multiply the refit's departure from the prior mean; and the posterior covariance.
    """
    precision = np.linalg.inv(evidence.covariance)
    information = _positive(precision - np.linalg.inv(plain.covariance))
    covariance = np.linalg.inv(np.linalg.inv(pooled.covariance) + information)
    removed, carried = pooled.covariance - covariance, covariance @ precision
    gain = removed @ np.linalg.inv(removed + carried @ evidence.excess @ carried.T + 1e-8 * pooled.covariance)
    return gain, _symmetric(pooled.covariance - gain @ removed)


def linked_draws(posterior: Gaussian, names: Sequence[str], shared: Floats, rng: np.random.Generator) -> Floats:
    """[draws, parameters] from a unit's posterior, of which `shared` [draws, names] is the part that all units share.

    Independent draws would let the error of mu average out over the units, and it does not.
    """
    common = np.zeros((len(shared), len(posterior.names)))
    common[:, [posterior.names.index(name) for name in names]] = shared
    own = posterior.covariance - common.T @ common / len(common)
    return posterior.mean + common + balanced_normal(own, len(common), rng)


def _components(covariance: Floats) -> Floats:
    """[components, parameters, parameters], whose weighted sum is T."""
    count, block = connected_components(covariance != 0, directed=False)
    sds = np.sqrt(np.diag(covariance) / 2) * (block == np.arange(count)[:, None])
    together = [np.outer(own, own) for own in sds if np.count_nonzero(own) > 1]
    return np.array([*(np.diag(own**2) for own in sds), *together])


def _symmetric(matrices: Floats) -> Floats:
    return (matrices + matrices.mT) / 2


def _positive(matrices: Floats) -> Floats:
    """Without the negative eigenvalues that rounding leaves."""
    values, vectors = np.linalg.eigh(_symmetric(matrices))
    return vectors * np.maximum(values, 0)[..., None, :] @ vectors.mT
