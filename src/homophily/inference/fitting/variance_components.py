"""Variance components: the dispersion of counts and the prior sd of each term, learned by empirical Bayes."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.optimize import minimize

from homophily.inference.fitting.runtime import blas_threads
from homophily.inference.model.log_mean import Model
from homophily.support.arrays import Floats


@dataclass(frozen=True)
class VarianceComponents:
    """The variances of a model, which the parameters' posterior is conditional on."""

    sds: dict[str, float]
    """The prior sd of each term."""
    features: Floats
    """[pairs, features]: what the log of a pair's dispersion is linear in."""
    coefficients: Floats
    rough_mean: Floats
    """[pairs]: expected friendships under geography alone."""

    def shape(self, model: Model) -> Floats:
        """[pairs]: the negative binomial shape."""
        return model.unit.counts.shape(np.exp(self.features @ self.coefficients), self.rough_mean)


def learn_variances(
    model: Model,
    variances: VarianceComponents,
    parameters: Floats,
    log_mean: Floats,
    cholesky: Floats,
    weight: Floats,
    curvature: Floats,
) -> tuple[VarianceComponents, float]:
    """MacKay's fixed point for the terms' sds, one round of it, and restricted maximum likelihood for the dispersion.

    Returns the new variances, and the largest relative change of an sd.
    """
    with blas_threads(len(cholesky)):
        inverse = dtrtri(cholesky.T)[0]
    variance = np.einsum("ij,ij->i", inverse, inverse)
    sds, freedom, changes = dict(variances.sds), float(len(model.prior.names)), [0.0]
    for term in model.terms:
        rows = model.blocks.terms[term.name]
        determined = max(float((1 - variance[rows] / sds[term.name] ** 2).sum()), 1e-6)
        freedom += determined
        if term.least_sd is not None:
            sd = max(np.sqrt(np.square(parameters[rows]).sum() / determined), term.least_sd)
            # An sd that few coefficients bear on is too loosely known to wait for.
            changes.append(abs(np.log(sd / sds[term.name])) * min(1.0, np.sqrt(determined / 200)))
            sds[term.name] = float(sd)

    counts, features, mean = model.unit.counts, variances.features, np.exp(log_mean)
    leverage = np.minimum(freedom * curvature / curvature.sum(), 0.9)
    known = weight * ~counts.censored

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        dispersion = np.exp(np.minimum(features @ coefficients, 5))
        shape = counts.shape(dispersion, variances.rough_mean)
        value = counts.log_density(log_mean, shape) + leverage / 2 * np.log(1 / mean + 1 / shape)
        slope = (leverage / 2 / (1 / mean + 1 / shape) - shape**2 * counts.shape_score(log_mean, shape)) * dispersion
        ridge = np.append(0, coefficients[1:])
        return (ridge @ ridge / 2 - known @ value) / len(mean), (ridge - (known * slope) @ features) / len(mean)

    bounds = [(-14, 3)] + [(-6, 6)] * (features.shape[1] - 1)
    found = minimize(loss, variances.coefficients, jac=True, method="L-BFGS-B", bounds=bounds, options={"gtol": 1e-3}).x
    learned = VarianceComponents(sds, features, found, variances.rough_mean)
    moved = np.log((1 / mean + 1 / learned.shape(model)) / (1 / mean + 1 / variances.shape(model)))
    return learned, max(*changes, float(np.sqrt(np.mean(moved**2))) / 2)
