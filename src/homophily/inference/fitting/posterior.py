"""The posterior of a fit, and what it leaves of the prior."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve_triangular

from homophily.inference.fitting.mode import Mode
from homophily.inference.fitting.sandwich import excess_covariance
from homophily.inference.model.gaussian import Gaussian, balanced_normal
from homophily.inference.model.log_mean import Model
from homophily.inference.model.parameters import FactorParameters
from homophily.support.arrays import Floats, Ints

UNINFORMED = 0.9
"""A variable is unidentified if its distances keep more than this share of their prior variance."""
TIGHT = 0.1
"""Distances that are known this well have a posterior with one mode and little skew."""
MOST_SKEWED = 10
"""With more loosely known distances than this, a third-order expansion no longer finds the mean."""
PREDICTIVE_DRAWS = 200


@dataclass(frozen=True)
class Posterior:
    """What is known of the named parameters and of each fitted pair, by any method."""

    gaussian: Gaussian
    """Under the model alone."""
    excess: Floats
    """[named, named]: the covariance that dependence among pairs and a second mode add."""
    samples: Floats | None
    """[draws, named]: under the model alone, where the method samples."""
    log_mean: Floats
    """[pairs]: the posterior mean of each pair's log mean."""
    log_mean_sd: Floats
    diagnostics: dict[str, float]

    @property
    def widened(self) -> Gaussian:
        """The named parameters, allowing for dependence."""
        return self.gaussian.widen(self.excess)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """[count, named], allowing for dependence."""
        if self.samples is None:
            return self.gaussian.mean + balanced_normal(self.widened.covariance, count, rng)
        return self.samples[rng.choice(len(self.samples), count)] + balanced_normal(self.excess, count, rng)


def laplace(mode: Mode, rng: np.random.Generator) -> Posterior:
    """The Laplace approximation."""
    sd = log_mean_sd(mode, rng)
    return Posterior(skew_corrected(mode), excess_covariance(mode), None, mode.log_mean, sd, {"steps": mode.steps})


def skew_corrected(mode: Mode) -> Gaussian:
    """The Laplace posterior of the named parameters. Its mean is corrected if a few distances are loosely known."""
    gaussian = mode.gaussian
    rows = loose_rows(mode.model, gaussian)
    return replace(gaussian, mean=gaussian.mean + _skew(mode, rows)) if 0 < len(rows) <= MOST_SKEWED else gaussian


def _skew(mode: Mode, rows: list[int]) -> Floats:
    """[named]: the mean less the mode, to third order in these parameters.

    It is one Newton step on the mean gradient under the Gaussian, which differences along its axes give. The
    expansion fails for a long step, so one of m deviations is divided by 1 + m^2.
    """
    columns = mode.covariance_columns
    variances, axes = np.linalg.eigh(columns[np.ix_(rows, rows)])
    steps = (columns[:, rows] @ axes / np.sqrt(variances)).T
    centre, *around = mode.gradients(np.vstack([np.zeros(mode.model.size), steps, -steps]))
    shift = (centre + (around - centre).sum(axis=0) / 2) @ columns
    return shift / (1 + (shift**2 / np.diag(columns)).max())


def log_mean_sd(mode: Mode, rng: np.random.Generator) -> Floats:
    """[pairs]: the Laplace sd of each pair's log mean, from draws."""
    noise = rng.standard_normal((mode.model.size, PREDICTIVE_DRAWS))
    return np.sqrt(np.square(mode.move(solve_triangular(mode.cholesky, noise, lower=True, trans="T"))).mean(axis=1))


@dataclass(frozen=True)
class _Distances:
    """One variable's distance parameters, weighted by how many pairs of people each bears on."""

    variable: str
    rows: Ints
    weights: Floats


def _distance_blocks(model: Model) -> list[_Distances]:
    blocks = []
    for part, rows in zip(model.parts, model.part_rows, strict=True):
        factor = part.form.factor
        joint = np.asarray(part.residents.average, float).reshape([variable.size for variable in factor.variables])
        own = factor.blocks(FactorParameters.of(rows).social)
        for axis, (name, variable) in enumerate(zip(part.variables, factor.variables, strict=True)):
            shares = np.einsum(joint, list(range(joint.ndim)), [axis])
            weights = np.einsum("a,b,abk->k", shares, shares, variable.loadings)
            blocks.append(_Distances(name, own[axis], weights))
    return blocks


def loose_rows(model: Model, known: Gaussian) -> list[int]:
    """The distance parameters of the variables whose typical distance is known to less than `TIGHT`."""
    variance = np.diag(known.covariance)
    loose = [b for b in _distance_blocks(model) if b.weights @ variance[b.rows] > TIGHT**2 * b.weights.sum()]
    return [int(row) for block in loose for row in block.rows]


def remaining_variance(model: Model, posterior: Gaussian) -> dict[str, float]:
    """By variable, the posterior variance of its typical distance, over that distance's mean squared prior error."""
    shares = {}
    for block in _distance_blocks(model):
        after, before = (
            block.weights @ known.covariance[np.ix_(block.rows, block.rows)] @ block.weights
            for known in (posterior, model.prior)
        )
        moved = block.weights @ (posterior.mean - model.prior.mean)[block.rows]
        shares[block.variable] = float(after / (before + moved**2)) if before else 1.0
    return shares
