"""The index on other distributions, coordinate spaces and nulls (geo paper, supplement sections 1.3 to 1.9)."""

from dataclasses import dataclass, replace

import numpy as np

from homophily.measures.core.divergence import Index
from homophily.measures.core.generators import Generator
from homophily.measures.core.sigma import Sigma, quotient
from homophily.support.arrays import Floats, Ints

DISTRIBUTIONS = ("sigma", "tau", "xi")
SPACES = ("egocentric", "social", "full")
NULLS = ("configuration", "erdos_renyi", "hb", "hb_ab")
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Coordinates:
    """A network model on any pair of coordinate spaces, egos by alters."""

    ties: Floats
    """[..., egos, alters]: sigma."""
    egos: Floats
    """[..., egos]: shares of people."""
    alters: Floats
    """[..., alters]: shares of people."""
    density: Floats
    """[...]"""
    ego_groups: Ints
    alter_groups: Ints

    @property
    def same(self) -> np.ndarray:
        """[egos, alters]: whether the two are of one group."""
        return self.ego_groups[:, None] == self.alter_groups

    @property
    def pairs(self) -> Floats:
        """The share of all pairs of people."""
        return self.egos[..., None] * self.alters[..., None, :]

    def probability(self) -> Floats:
        """The chance of a tie."""
        return quotient(self.ties * self.density[..., None, None], self.pairs)

    def layers(self, distribution: str) -> list[Floats]:
        """Sigma, xi, or the two halves of tau: (S1.16) to (S1.19). NaN where a probability above 1 rules one out."""
        if distribution == "sigma":
            return [self.ties]
        density = self.density[..., None, None]
        tied = self.ties * density
        untied = np.where(tied > self.pairs * (1 + _ROUNDING), np.nan, np.maximum(self.pairs - tied, 0.0))
        return [tied, untied] if distribution == "tau" else [quotient(untied, 1 - density, empty=np.nan)]

    def configuration(self) -> Coordinates:
        """M_DC, equation (S1.27): the same degrees, mixed at random."""
        return replace(self, ties=self.ties.sum(-1, keepdims=True) * self.ties.sum(-2, keepdims=True))

    def isolation(self) -> Coordinates:
        """M_DSI, equation (S1.28): the same degrees, with every tie inside a group."""
        own_group = self.ties.sum(-2) @ self.same.T
        return replace(self, ties=quotient(self.configuration().ties * self.same, own_group[..., None]))

    def erdos_renyi(self) -> Coordinates:
        """M_ER, equation (S1.29): one probability for all."""
        return replace(self, ties=self.pairs)


def from_sigma(sigma: Sigma, space: str) -> Coordinates:
    """A sigma on the `egocentric` space, (region, group) by group, or on the `social` one, group by group."""
    regions, groups = sigma.ego.shape[-2:]
    shares, codes, density = sigma.people.sum(-2), np.arange(groups), np.asarray(sigma.density)
    if space == "social":
        return Coordinates(sigma.mixing(), shares, shares, density, codes, codes)
    ties = sigma.ties.reshape(*sigma.ties.shape[:-3], -1, groups)
    egos = sigma.people.reshape(*sigma.people.shape[:-2], -1)
    return Coordinates(ties, egos, shares, density, np.tile(codes, regions), codes)


def from_cell_pairs(people: Floats, probability: Floats) -> Coordinates:
    """A block model on the full space, (region, group) by (region, group)."""
    shares, codes = people.ravel(), np.tile(np.arange(people.shape[1]), people.shape[0])
    tied = shares[:, None] * probability.reshape(people.size, people.size) * shares
    return Coordinates(quotient(tied, tied.sum()), shares, shares, np.asarray(tied.sum()), codes, codes)


def without_preferences(even: Coordinates) -> Coordinates:
    """M_HB-AB from M_HB, equation (S1.24): each pair of regions keeps its ties, and spreads them over all groups."""
    groups = even.ego_groups.max() + 1
    shape = (*even.ties.shape[:-2], even.ties.shape[-2] // groups, groups, even.ties.shape[-1] // groups, groups)
    ties, pairs = even.ties.reshape(shape), np.broadcast_to(even.pairs, even.ties.shape).reshape(shape)
    rate = quotient(ties.sum((-3, -1), keepdims=True), pairs.sum((-3, -1), keepdims=True))
    return replace(even, ties=(rate * pairs).reshape(even.ties.shape))


def index_against(model: Coordinates, null: Coordinates | None, generator: Generator, distribution: str) -> Index:
    """Equation (S1.37). Only the default null, the configuration model, has a maximum to normalise by."""
    reference = model.configuration() if null is None else null

    def terms(of: Coordinates) -> Floats:
        layers = zip(of.layers(distribution), reference.layers(distribution), strict=True)
        return np.sum([generator.terms(observed, expected) for observed, expected in layers], axis=0)

    size = terms(model)
    with np.errstate(invalid="ignore"):
        signed = (np.copysign(size, model.ties - reference.ties) * np.where(model.same, 1, -1)).sum((-1, -2))
    maximum = terms(model.isolation()).sum((-1, -2)) if null is None else np.full_like(signed, np.nan)
    return Index(size.sum((-1, -2)), signed, maximum)


def largest_probabilities(model: Coordinates) -> dict[str, float]:
    """The highest chance of a tie in a model and in its two references. Admissible means at most 1: Remark 1.4."""
    models = {"model": model, "random_mixing": model.configuration(), "isolation": model.isolation()}
    return {name: float(each.probability().max()) for name, each in models.items()}
