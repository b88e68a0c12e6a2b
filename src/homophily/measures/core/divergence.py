"""Segregation S and homophily phi: how far sigma is from random mixing (geo paper, sections 4.1.4 and 4.1.5)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homophily.measures.core.generators import Divergence, Generator, as_generator
from homophily.measures.core.sigma import Rows, Sigma
from homophily.support.arrays import Floats

NEGLIGIBLE = 1e-13
"""A normaliser or share below this is rounding error."""
_CACHED_CELLS, _LEAST_REGIONS = 2**15, 4096
"""Regions are taken in runs that stay in the processor's cache, yet are long enough for fast loops."""


@dataclass(frozen=True)
class Index:
    """A divergence from a null, split by direction, with its value under complete isolation. All fields broadcast.

    The normalised properties are NaN where they do not exist: with one group, or where f(0) is infinite.
    """

    divergence: Floats
    """The unnormalised value, D of equation (S1.35)."""
    signed: Floats
    """Its homophilous part less its heterophilous part, Phi of equation (S1.84)."""
    maximum: Floats
    """The divergence of the degree-constrained social isolation model."""

    @property
    def segregation(self) -> Floats:
        """S, from 0 for random mixing to 1 for groups that never meet: equation (4)."""
        return self.divergence / self._normaliser

    @property
    def homophily(self) -> Floats:
        """phi = alpha - beta, between -S and S."""
        return self.signed / self._normaliser

    @property
    def alpha(self) -> Floats:
        """The part of S from too many ties within groups or too few between them."""
        with np.errstate(invalid="ignore"):
            return (self.segregation + self.homophily) / 2

    @property
    def beta(self) -> Floats:
        """The part of S from too few ties within groups or too many between them."""
        with np.errstate(invalid="ignore"):
            return (self.segregation - self.homophily) / 2

    def summed(self) -> Index:
        """The index whose summands lie on the last axis."""
        with np.errstate(invalid="ignore"):
            return Index(self.divergence.sum(-1), self.signed.sum(-1), self.maximum[..., 0])

    @cached_property
    def _normaliser(self) -> Floats:
        return np.where((self.maximum > NEGLIGIBLE) & (self.maximum < np.inf), self.maximum, np.nan)


def index(sigma: Sigma, divergence: Divergence = "kl") -> Index:
    """The index of a sigma against its degree configuration model, with one value for each entry of the batch axes."""
    return index_by_region(sigma, divergence).summed()


def index_by_region(sigma: Sigma, divergence: Divergence = "kl", reference: Floats | None = None) -> Index:
    """Each region's summands of the index, [..., regions].

    `reference` [..., regions, groups] says whom each region's residents are expected to meet. By default that is the
    whole's alter shares, and the summands add up to `index`.
    """
    generator = as_generator(divergence)
    reference = sigma.alter_shares[..., None, :] if reference is None else reference
    regions = sigma.shape[-2]
    step = max(_LEAST_REGIONS, _CACHED_CELLS * regions // max(math.prod(sigma.shape), 1))
    pieces = [
        _summands(sigma.rows(run), generator, reference[..., run, :] if reference.shape[-2] > 1 else reference)
        for run in (slice(at, at + step) for at in range(0, regions, step))
    ]
    total, signed = pieces[0] if len(pieces) == 1 else (np.concatenate(side, -1) for side in zip(*pieces, strict=True))
    return Index(total, signed, isolation_divergence(sigma.alter_shares, generator)[..., None])


def _summands(rows: Rows, generator: Generator, reference: Floats) -> tuple[Floats, Floats]:
    size, excess = departures(rows, generator, reference[..., None, :])
    own = excess[..., 0, :] if excess.shape[-2] == 1 else np.diagonal(excess, axis1=-2, axis2=-1)
    with np.errstate(invalid="ignore"):
        total, net = (np.einsum("...a,...ab->...", rows.weights, terms) for terms in (size, excess))
        # An excess is homophilous in an ego's own group, and heterophilous in every other.
        return total, 2 * np.einsum("...a,...a->...", rows.ego, own) - net


def departures(rows: Rows, generator: Generator, reference: Floats) -> tuple[Floats, Floats]:
    """The divergence's terms for each entry of `rows.alters`: as they are, and negated where ties are lacking."""
    size = generator.terms(rows.alters, reference)
    if np.isinf(generator.at_zero):
        size = np.where(rows.weights[..., None] > 0, size, 0.0)
    return size, np.copysign(size, rows.alters - reference)


def isolation_divergence(shares: Floats, generator: Generator) -> Floats:
    """The divergence of complete isolation from random mixing, given the groups' shares of tie ends: (S2.117).

    It is the entropy for KL, one less the sum of squared shares for TV, and one less than the number of groups for
    chi-squared.
    """
    if np.isinf(generator.at_zero):
        return np.full(shares.shape[:-1], np.inf)
    return (shares * (generator.terms(np.ones_like(shares), shares) + (1 - shares) * generator.at_zero)).sum(-1)
