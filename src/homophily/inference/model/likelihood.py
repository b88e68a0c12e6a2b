"""From SCI to friendship counts (geo paper 4.2.4), and their negative binomial likelihood (4.3.4)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import digamma, gammaln, logsumexp

from homophily.data.sci.definition import NOISE_VARIANCE, SCI_FLOOR, possible_pairs
from homophily.support.arrays import Bools, Floats, Ints

SUMMED = 48
"""The number of terms in the sum over the counts that a censored pair may have."""


def sci_scale(users: Floats, first: Ints, second: Ints, sci: Floats, mean_degree: float) -> float:
    """The chance of a tie per unit of SCI that gives people this mean degree."""
    return float(mean_degree * users.sum() / (2 * sci @ possible_pairs(users, first, second)))


@dataclass(frozen=True)
class Counts:
    """The friendships of the fitted pairs."""

    ties: Floats
    """[pairs]; for a censored pair, the most that it can have."""
    censored: Bools
    rounding: Floats
    """[pairs]: the relative variance that the rounding of SCI adds."""

    @classmethod
    def from_sci(cls, sci: Floats, ties_per_unit: Floats) -> Counts:
        """Read SCI as the publisher makes it: whole numbers with a floor. Other values are taken as exact."""
        published = bool(np.all(sci == np.round(sci)))
        censored = (sci <= SCI_FLOOR) & published
        rounding = np.where(censored, 0, published / (12 * np.maximum(sci, SCI_FLOOR) ** 2))
        return cls(np.where(censored, SCI_FLOOR + 0.5, sci) * ties_per_unit, censored, rounding)

    def shape(self, dispersion: Floats, rough_mean: Floats) -> Floats:
        """The negative binomial shape: 1 / (squared coefficient of variation beyond Poisson's)."""
        return 1 / (dispersion + self.rounding + NOISE_VARIANCE / np.maximum(rough_mean, 1) ** 2 + 1e-7)

    def log_density(self, log_mean: Floats, shape: Floats) -> Floats:
        """[..., pairs]: each pair's log likelihood. Counts need not be whole."""
        result = log_kernel(self.ties, log_mean, shape) + log_constant(self.ties, shape)
        if self.censored.any():
            result[..., self.censored] = logsumexp(self._below_floor(log_mean, shape)[1], axis=-1)
        return result

    def derivatives(self, log_mean: Floats, shape: Floats) -> tuple[Floats, Floats]:
        """The first derivative of each pair's log likelihood in the log mean, and minus the second."""
        ties, mean = self.expected(log_mean, shape), np.exp(log_mean)
        damping = shape / (shape + mean)
        return (ties - mean) * damping, (ties + shape) * damping * (1 - damping)

    def shape_score(self, log_mean: Floats, shape: Floats) -> Floats:
        """The derivative of each pair's log likelihood in the shape; 0 for censored pairs, which say little of it."""
        ties, mean = self.ties, np.exp(log_mean)
        score = digamma(ties + shape) - digamma(shape) - np.log1p(mean / shape) + (mean - ties) / (mean + shape)
        return np.where(self.censored, 0, score)

    def expected(self, log_mean: Floats, shape: Floats) -> Floats:
        """The counts, with each censored one replaced by its conditional mean."""
        ties = self.ties.copy()
        if self.censored.any():
            values, terms = self._below_floor(log_mean, shape)
            ties[self.censored] = (values * np.exp(terms - logsumexp(terms, axis=-1, keepdims=True))).sum(axis=-1)
        return ties

    def floor_terms(self, shape: Floats) -> tuple[Floats, Floats]:
        """[censored, SUMMED]: the counts that a censored pair may have, and the part of their log weight that is fixed.

        Every whole count up to the bound has a term where they fit. Otherwise a term stands for a run of counts.
        """
        bound = np.floor(self.ties[self.censored, None]) + 1
        steps = np.arange(SUMMED + 1)
        edges = np.minimum(np.maximum(steps, np.round(bound * (steps / SUMMED) ** 3)), bound)
        values, runs = (edges[:, 1:] + edges[:, :-1] - 1) / 2, np.diff(edges)
        log_runs = np.where(runs > 0, np.log(np.maximum(runs, 1)), -np.inf)
        return values, log_runs + log_constant(values, shape[self.censored, None])

    def _below_floor(self, log_mean: Floats, shape: Floats) -> tuple[Floats, Floats]:
        values, fixed = self.floor_terms(shape)
        return values, fixed + log_kernel(values, log_mean[..., self.censored, None], shape[self.censored, None])


def log_kernel(ties: Floats, log_mean: Any, shape: Floats, xp: Any = np) -> Any:
    """The part of the negative binomial log density that depends on the mean, in NumPy or JAX."""
    odds = log_mean - np.log(shape)
    return -ties * xp.logaddexp(0, -odds) - shape * xp.logaddexp(0, odds)


def log_constant(ties: Floats, shape: Floats) -> Floats:
    """The rest of the negative binomial log density."""
    return gammaln(ties + shape) - gammaln(shape) - gammaln(ties + 1)
