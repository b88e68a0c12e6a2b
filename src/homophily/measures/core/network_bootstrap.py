"""Bootstrap weights for the people and ties of a network.

The variance of a statistic of ties is, to first order, the sum of the covariances of all pairs of ties that share a
person (Aronow, Samii and Assenova 2015). Drawing people and multiplying the copies of a tie's two ends counts each
tie's own noise three times: once for each end, and once for their product. No single set of weights counts it once. So
two sets are drawn, and `Measured` combines them:

- People: each is kept with the chance 1 / sqrt(2), so a tie is kept with the chance 1/2 and then counts twice. That
  counts a tie's own noise once, and the part `SHARED` of all that ties have in common through a person.
- Pairs: each pair of people is kept with the chance 1/2 and then counts twice. That counts only a tie's own noise.

The second variance, and the first's excess over it divided by `SHARED`, count everything once. So it is for the bias.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from homophily.support.arrays import Floats, Ints
from homophily.support.pairs import pair_keys

type Unit = Literal["people", "pairs", "ties"]
"""What is drawn. `ties` is the plain bootstrap, in which each tie has a Poisson number of copies."""

SHARED = np.sqrt(2) - 1
"""The variance of a person's weight, which is the covariance of the weights of two of their ties."""
_MIXER = np.uint64(0x9E3779B97F4A7C15)
"""Fibonacci hashing: a product with this spreads any pattern of keys over the high bits."""
_CHUNK = 2**15


def repeated_pairs(first: Ints, second: Ints, people: int) -> tuple[Ints, Ints]:
    """The ties whose two people have another tie, in either direction, and for each its pair's number among them.

    Short hashes of the pairs sort several times as fast as positions do. Only ties that share one are compared exactly.
    """
    hashes = np.empty(len(first), dtype=np.uint32)
    for start in range(0, len(first), _CHUNK):
        run = slice(start, start + _CHUNK)
        hashes[run] = (pair_keys(first[run], second[run], people).view(np.uint64) * _MIXER) >> 32
    ordered, recurs = np.sort(hashes), np.zeros(2**20, dtype=bool)
    recurs[ordered[1:][ordered[1:] == ordered[:-1]] >> 12] = True
    ties = np.flatnonzero(recurs[hashes >> 12])
    _, pair, sizes = np.unique(pair_keys(first[ties], second[ties], people), return_inverse=True, return_counts=True)
    return ties[sizes[pair] > 1], (np.cumsum(sizes > 1) - 1)[pair[sizes[pair] > 1]]


@dataclass(frozen=True)
class Resample:
    """One bootstrap sample. Without a generator, it is the data as they are."""

    generator: np.random.Generator | None = None
    unit: Unit = "ties"
    copies: Floats | None = None
    """[people]: how much each counts, if people are drawn."""

    @classmethod
    def of(cls, unit: Unit, people: int, generator: np.random.Generator) -> Resample:
        """Draw a sample."""
        weight = 1 + SHARED
        return cls(generator, unit, weight * (generator.random(people) * weight < 1) if unit == "people" else None)


@dataclass(frozen=True)
class WeightedTies:
    """Ties from `first` to `second` [ties], among so many `people`."""

    first: Ints
    second: Ints
    weights: Floats | None
    people: int

    def weights_in(self, sample: Resample) -> Floats | None:
        """[ties]: their weights in a bootstrap sample."""
        if sample.generator is None:
            return self.weights
        if sample.copies is not None:
            drawn = sample.copies.take(self.first) * sample.copies.take(self.second)
        elif sample.unit == "ties":
            drawn = sample.generator.poisson(1.0, len(self.first)).astype(float)
        else:
            drawn = 2.0 * sample.generator.integers(2, size=len(self.first), dtype=bool)
            ties, pair = self._repeated
            drawn[ties] = drawn[ties[self._first_of_pair][pair]]
        return drawn if self.weights is None else drawn * self.weights

    def typical_weight(self) -> float:
        """The weight for which a count of equal, independent ties would vary as much as the total of these pairs."""
        weights = np.ones(len(self.first)) if self.weights is None else self.weights
        ties, pair = self._repeated
        merged = np.bincount(pair, weights[ties])
        return float((weights @ weights - weights[ties] @ weights[ties] + merged @ merged) / weights.sum())

    @cached_property
    def _repeated(self) -> tuple[Ints, Ints]:
        return repeated_pairs(self.first, self.second, self.people)

    @cached_property
    def _first_of_pair(self) -> Ints:
        return np.unique(self._repeated[1], return_index=True)[1]
