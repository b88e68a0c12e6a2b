"""Gaussian distributions over named parameters."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from homophily.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Gaussian:
    """A prior or posterior over named parameters."""

    names: tuple[str, ...]
    mean: Floats
    covariance: Floats

    def widen(self, covariance: Floats) -> Gaussian:
        """This distribution, with more covariance."""
        return Gaussian(self.names, self.mean, self.covariance + covariance)

    def take(self, rows: Ints) -> Gaussian:
        """The marginal distribution of some parameters."""
        return Gaussian(tuple(self.names[row] for row in rows), self.mean[rows], self.covariance[np.ix_(rows, rows)])

    def joined(self, other: Gaussian) -> Gaussian:
        """This distribution and an independent one, as one."""
        mean, covariance = np.append(self.mean, other.mean), block_diag(self.covariance, other.covariance)
        return Gaussian((*self.names, *other.names), mean, covariance)

    def replace(self, other: Gaussian) -> Gaussian:
        """This distribution, with the parameters that `other` also names taken from it, independent of the rest."""
        theirs = [row for row, name in enumerate(other.names) if name in self.names]
        ours = [self.names.index(other.names[row]) for row in theirs]
        mean, covariance = self.mean.copy(), self.covariance.copy()
        covariance[ours], covariance[:, ours] = 0, 0
        mean[ours], covariance[np.ix_(ours, ours)] = other.mean[theirs], other.covariance[np.ix_(theirs, theirs)]
        return Gaussian(self.names, mean, covariance)


def balanced_normal(covariance: Floats, count: int, rng: np.random.Generator) -> Floats:
    """[count, size]: centred draws, whitened so that their covariance is exact, or as near as their number allows."""
    size = len(covariance)
    noise = rng.standard_normal((count, size))
    left, _, right = np.linalg.svd(noise - noise.mean(axis=0), full_matrices=False)
    rank = min(count - 1, size)
    unit = left[:, :rank] @ right[:rank] * np.sqrt(count * size / rank)
    values, vectors = np.linalg.eigh(covariance)
    # The symmetric root does not depend on the signs of the eigenvectors, which rounding can flip.
    return unit @ (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
