"""The posterior mode, by L-BFGS preconditioned with the Gauss-Newton matrix.

That matrix is nearly the Hessian, so steps are few. It costs a pass per parameter where a gradient costs one, so it is
rebuilt only between rounds of steps, when the variance components are learned anew.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.sparse import csr_array

from homophily.inference.fitting.lbfgs import maximise
from homophily.inference.fitting.log_posterior import JointPrior, LogPosterior
from homophily.inference.fitting.runtime import blas_threads
from homophily.inference.fitting.variance_components import VarianceComponents, learn_variances
from homophily.inference.model.gaussian import Gaussian
from homophily.inference.model.log_mean import Model
from homophily.support.arrays import Bools, Floats
from homophily.support.errors import ConvergenceError

MOST_ROUNDS = 30
STALE = 0.3
"""How far a named parameter may move before the derivatives in the matrix are taken again."""


@dataclass(frozen=True)
class Tolerance:
    """When the search ends."""

    step: float
    """The squared length of the remaining step, in posterior sds, per named parameter."""
    variances: float
    """The variance components are held once a round changes no sd by more than this share."""


FINE = Tolerance(0.005, 0.03)
ROUGH = Tolerance(0.03, 0.12)
"""For a starting point, or a placebo, which is one random draw anyway."""


class SecondMode(NamedTuple):
    """Where a search from another start ended."""

    away: Floats
    """[named]: its parameters less the mode's."""
    gap: float
    """How much lower its log posterior is."""


@dataclass(frozen=True)
class Mode:
    """The mode, and the Laplace approximation there."""

    model: Model
    variances: VarianceComponents
    parameters: Floats
    log_mean: Floats
    dense: Floats
    """With `sparse`, the derivatives of the log mean."""
    sparse: csr_array
    cholesky: Floats
    """The lower Cholesky factor of the posterior precision."""
    steps: int
    log_posterior: float
    second_mode: SecondMode | None = None

    @cached_property
    def covariance_columns(self) -> Floats:
        """[parameters, named]: the columns of the Laplace covariance that belong to the named parameters."""
        return self.columns(self.model.blocks.named)

    def columns(self, block: slice) -> Floats:
        """[parameters, block]: some columns of the Laplace covariance."""
        identity = np.eye(self.model.size, block.stop - block.start, -block.start)
        return linalg.cho_solve((self.cholesky.T, False), identity, check_finite=False)

    @property
    def gaussian(self) -> Gaussian:
        """The Laplace posterior of the named parameters, under the model alone."""
        named = self.model.blocks.named
        return Gaussian(self.model.prior.names, self.parameters[named], self.covariance_columns[named])

    def move(self, change: Floats) -> Floats:
        """[pairs, ...]: the first-order change in the log mean for changes [parameters, ...]."""
        return self.dense @ change[: self.dense.shape[1]] + self.sparse @ change[self.dense.shape[1] :]

    def gradients(self, changes: Floats) -> Floats:
        """[changes, parameters]: the gradient of the log posterior after each of the changes [changes, parameters]."""
        target = LogPosterior(self.model, self.variances)
        return np.array([target.gradient(self.model.tangent(self.parameters + change)) for change in changes])


def find_mode(
    model: Model,
    start: Floats,
    variances: VarianceComponents,
    *,
    used: Bools | None = None,
    tolerance: Tolerance = FINE,
    learn: bool = True,
) -> Mode:
    """Maximise the log posterior on the `used` pairs. If `learn`, update the variance components until they settle.

    Raises:
        ConvergenceError: if the remaining step does not shrink to the `tolerance`.
    """
    weight = np.ones(len(model.dyads.x)) if used is None else used.astype(float)
    at, remaining, steps = model.tangent(start), np.inf, 0
    dense, taken_at, cholesky = at.dense(), start, None
    enough = min(tolerance.step * len(model.prior.names), 1.0)
    for number in range(MOST_ROUNDS):
        moved = np.abs(at.parameters - taken_at)[model.blocks.named].max()
        arrived = remaining < enough and not learn
        if moved > (STALE / 3 if arrived else STALE):
            dense, taken_at, cholesky = at.dense(), at.parameters, None
        target = LogPosterior(model, variances, weight)
        curvature = target.curvature(at)
        if cholesky is None or model.options.latent:
            cholesky = _precision_cholesky(dense, at.sparse, curvature, target.prior)
        if arrived:
            return Mode(
                model, variances, at.parameters, at.log_mean, dense, at.sparse, cholesky, steps, target.value(at)
            )
        at, remaining, taken = maximise(target, at, cholesky, max(3.0, model.size / 300) if learn else enough)
        steps += taken
        if learn:
            learned, change = learn_variances(model, variances, at.parameters, at.log_mean, cholesky, weight, curvature)
            learn = (change > tolerance.variances or remaining > 30) and number < MOST_ROUNDS // 2
            if learn:
                variances, remaining, cholesky = learned, np.inf, None
    raise ConvergenceError(
        f"The fit did not converge: after {steps} steps it is {remaining**0.5:.2g} posterior deviations from its mode."
    )


def _precision_cholesky(dense: Floats, sparse: csr_array, curvature: Floats, prior: JointPrior) -> Floats:
    split = dense.shape[1]
    weighted = dense * curvature[:, None]
    precision = np.zeros((len(prior.mean),) * 2)
    precision[:split, :split] = dense.T @ weighted
    precision[split:, :split] = sparse.T @ weighted
    precision[split:, split:] = (sparse.T.tocsr() @ (sparse * curvature[:, None]).tocsr()).toarray()
    precision[prior.named, prior.named] += prior.named_precision
    precision[np.diag_indices_from(precision)] += prior.diagonal
    try:
        with blas_threads(len(precision)):
            return linalg.cholesky(precision.T, overwrite_a=True).T
    except (np.linalg.LinAlgError, ValueError) as error:
        raise ConvergenceError("The fit did not converge: its curvature is not finite and positive.") from error
