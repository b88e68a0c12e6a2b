"""The log posterior that fitting maximises: the likelihood of the counts, and the prior of all parameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homophily.inference.fitting.variance_components import VarianceComponents
from homophily.inference.model.log_mean import Model, Tangent
from homophily.support.arrays import Floats


class JointPrior:
    """The Gaussian prior of all parameters: correlated among the named ones, independent elsewhere."""

    def __init__(self, model: Model, sds: dict[str, float]) -> None:
        self.named, self.mean = model.blocks.named, model.prior_mean
        self.named_precision = np.linalg.inv(model.prior.covariance)
        self.diagonal = np.zeros(model.size)
        self.diagonal[model.blocks.latent_values] = 1
        for name, rows in model.blocks.terms.items():
            self.diagonal[rows] = sds[name] ** -2

    def gradient(self, parameters: Floats) -> Floats:
        """The gradient of the log density."""
        away = parameters - self.mean
        gradient = -self.diagonal * away
        gradient[self.named] = -self.named_precision @ away[self.named]
        return gradient

    def log_density(self, parameters: Floats) -> float:
        """Up to a constant."""
        return float((parameters - self.mean) @ self.gradient(parameters) / 2)


@dataclass(frozen=True)
class LogPosterior:
    """The log posterior of a model's parameters, given its variance components."""

    model: Model
    variances: VarianceComponents
    weight: Floats | float = 1.0
    """[pairs]: 0 for those that are held out."""

    @cached_property
    def prior(self) -> JointPrior:
        return JointPrior(self.model, self.variances.sds)

    @cached_property
    def shape(self) -> Floats:
        return self.variances.shape(self.model)

    def value(self, at: Tangent) -> float:
        """Up to a constant that depends on the variance components."""
        densities = self.weight * self.model.unit.counts.log_density(at.log_mean, self.shape)
        return float(densities.sum()) + self.prior.log_density(at.parameters)

    def gradient(self, at: Tangent) -> Floats:
        """[parameters]"""
        score = self.weight * self.model.unit.counts.derivatives(at.log_mean, self.shape)[0]
        return at.gradient(score) + self.prior.gradient(at.parameters)

    def curvature(self, at: Tangent) -> Floats:
        """[pairs]: minus the second derivative in each pair's log mean."""
        observed = self.model.unit.counts.derivatives(at.log_mean, self.shape)[1]
        # Far above a count the curvature vanishes and steps overshoot; its expectation does not.
        return self.weight * np.maximum(observed, 0.3 / (np.exp(-at.log_mean) + 1 / self.shape))
